/* These transposes move four squares at a time, so that a store is a whole cache line. */
#include "kernels/x86.h"

#ifdef PYSLICE_X86

#define TARGET AVX512_VBMI
#define HAS_PERMUTE true
#define LANES 4
typedef __m512i vector;

#include "kernels/squares.h"

LANEWISE vector load_each_lane(const char *from, int64_t apart) {
    const __m256i low = load_lanes(from, from + apart);
    const __m256i high = load_lanes(from + (2 * apart), from + (3 * apart));
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

LANEWISE vector pick(vector bytes, vector picks) { return _mm512_shuffle_epi8(bytes, picks); }

LANEWISE vector zip(vector a, vector b, int size, bool high) {
    switch (size) {
    case 1:
        return high ? _mm512_unpackhi_epi8(a, b) : _mm512_unpacklo_epi8(a, b);
    case 2:
        return high ? _mm512_unpackhi_epi16(a, b) : _mm512_unpacklo_epi16(a, b);
    case 4:
        return high ? _mm512_unpackhi_epi32(a, b) : _mm512_unpacklo_epi32(a, b);
    default:
        return high ? _mm512_unpackhi_epi64(a, b) : _mm512_unpacklo_epi64(a, b);
    }
}

LANEWISE void store_vector(char *to, vector bytes, bool stream) {
    if (stream) {
        _mm512_stream_si512((void *)to, bytes);
    } else {
        _mm512_storeu_si512(to, bytes);
    }
}

LANEWISE vector close_up(vector bytes) {
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 1, 3, 4, 5, 7, 8, 9, 11, 12, 13, 15, 0, 0, 0, 0), bytes);
}

LANEWISE void store_twelves(char *to, vector closed) {
    _mm512_mask_storeu_epi8(to, ((__mmask64)1 << 48) - 1, closed);
}

LANEWISE vector permute(vector a, vector b, vector picks) {
    return _mm512_permutex2var_epi8(a, picks, b);
}

LANEWISE vector number_bytes(bool second) {
    const long long first = 0x0706050403020100 + (second ? 0x4040404040404040 : 0);
    const long long step = 0x0808080808080808;
    return _mm512_setr_epi64(first, first + step, first + (2 * step), first + (3 * step),
                             first + (4 * step), first + (5 * step), first + (6 * step),
                             first + (7 * step));
}

void pyslice_transpose_avx512(const pyslice_square *square, const pyslice_crossing *crossing,
                              char *to, const char *from) {
    transpose_by_lanes(square, crossing, to, from);
}

#endif

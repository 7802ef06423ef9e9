/* These transposes move two squares at a time. */
#include "kernels/x86.h"

#ifdef PYSLICE_X86

#define TARGET AVX2
#define LANES 2
typedef __m256i vector;

#include "kernels/squares.h"

LANEWISE vector load_each_lane(const char *from, int64_t apart) {
    return load_lanes(from, from + apart);
}

LANEWISE vector pick(vector bytes, vector picks) { return _mm256_shuffle_epi8(bytes, picks); }

LANEWISE vector zip(vector a, vector b, int size, bool high) {
    switch (size) {
    case 1:
        return high ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
    case 2:
        return high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
    case 4:
        return high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
    default:
        return high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
    }
}

LANEWISE void store_vector(char *to, vector bytes, bool stream) {
    if (stream) {
        _mm256_stream_si256((void *)to, bytes);
    } else {
        store32(to, bytes);
    }
}

/* The two lanes overlap by 8 bytes. */
LANEWISE vector close_up(vector bytes) {
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 1, 3, 4, 3, 4, 5, 7));
}

LANEWISE void store_twelves(char *to, vector closed) {
    store16(to, _mm256_castsi256_si128(closed));
    store16(to + 8, _mm256_extracti128_si256(closed, 1));
}

LANEWISE void store_lane(char *to, vector bytes, int lane, int64_t size, bool is_ragged) {
    const __m128i own =
        lane == 0 ? _mm256_castsi256_si128(bytes) : _mm256_extracti128_si256(bytes, 1);
    if (!is_ragged) {
        store16(to, own);
    } else {
        _mm_storel_epi64((void *)to, own);
        _mm_storeh_pi((void *)(to + size - 8), _mm_castsi128_ps(own));
    }
}

void pyslice_transpose_avx2(const pyslice_square *square, const pyslice_crossing *crossing,
                            char *to, const char *from) {
    transpose_by_lanes(square, crossing, to, from);
}

#endif

/* These casts and sums use AVX-512's F and BW. They avoid its own conversion to bfloat16, which
 * flushes subnormals. */
#include "kernels/x86.h"

#ifdef PYSLICE_X86

#define TARGET AVX512
#define VECTOR_BYTES 64

#include "kernels/lanes.h"

/* A shorter unit would mostly consist of its ragged end. */
enum { WIDE_SUM_BYTES = 256 };

LANEWISE __m256i half_of(words value, bool high) {
    return high ? _mm512_extracti64x4_epi64((__m512i)value, 1)
                : _mm512_castsi512_si256((__m512i)value);
}

LANEWISE __m128i quarter_of(words value, int place) {
    const __m256i half = half_of(value, place >= 2);
    return place % 2 == 0 ? _mm256_castsi256_si128(half) : _mm256_extracti128_si256(half, 1);
}

LANEWISE words join(__m256i low, __m256i high) {
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

LANEWISE words load_part(const char *from, int size) {
    if (size == 64) {
        return (words)_mm512_loadu_si512(from);
    }
    return (words)(size == 32 ? _mm512_zextsi256_si512(load32(from))
                              : _mm512_zextsi128_si512(load_up_to16(from, size)));
}

LANEWISE void store_part(char *to, words value, int size) {
    if (size == 64) {
        _mm512_storeu_si512(to, (__m512i)value);
    } else if (size == 32) {
        store32(to, half_of(value, false));
    } else {
        store_up_to16(to, quarter_of(value, 0), size);
    }
}

LANEWISE words widen(words packed, int size, bool is_signed) {
    if (size == 1) {
        const __m128i low = quarter_of(packed, 0);
        return (words)(is_signed ? _mm512_cvtepi8_epi32(low) : _mm512_cvtepu8_epi32(low));
    }
    const __m256i low = half_of(packed, false);
    return (words)(is_signed ? _mm512_cvtepi16_epi32(low) : _mm512_cvtepu16_epi32(low));
}

LANEWISE words narrow(words low, words high, int size) {
    const __m512i pairs = _mm512_packus_epi32((__m512i)low, (__m512i)high);
    const words order = size == 2 ? (words){0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15}
                                  : (words){0, 4, 8, 12, 1, 5, 9, 13};
    return (words)_mm512_permutexvar_epi32((__m512i)order,
                                           size == 2 ? pairs : _mm512_packus_epi16(pairs, pairs));
}

LANEWISE words upper_half(words packed) {
    return (words)_mm512_castsi256_si512(half_of(packed, true));
}

LANEWISE floats from_halves(words packed) { return _mm512_cvtph_ps(half_of(packed, false)); }

LANEWISE words to_halves(floats low, floats high) {
    return join(_mm512_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT),
                _mm512_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT));
}

LANEWISE words from_longs(words low, words high) {
    const words evens = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (words)_mm512_permutex2var_epi32((__m512i)low, (__m512i)evens, (__m512i)high);
}

LANEWISE words to_longs(words lanes, bool high, bool is_signed) {
    const __m256i half = half_of(lanes, high);
    return (words)(is_signed ? _mm512_cvtepi32_epi64(half) : _mm512_cvtepu32_epi64(half));
}

LANEWISE floats from_doubles(doubles low, doubles high) {
    return (floats)join((__m256i)_mm512_cvtpd_ps(low), (__m256i)_mm512_cvtpd_ps(high));
}

LANEWISE doubles to_doubles(floats lanes, bool high) {
    return _mm512_cvtps_pd((__m256)half_of((words)lanes, high));
}

LANEWISE doubles ints_to_doubles(words lanes, bool high) {
    return _mm512_cvtepi32_pd(half_of(lanes, high));
}

LANEWISE ints to_ints(floats lanes) { return (ints)_mm512_cvttps_epi32(lanes); }

LANEWISE ints doubles_to_ints(doubles low, doubles high) {
    return (ints)join(_mm512_cvttpd_epi32(low), _mm512_cvttpd_epi32(high));
}

LANEWISE words is_nan(floats a, floats b) {
    return (words)_mm512_maskz_set1_epi32(_mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q), -1);
}

LANEWISE bool any_nan(floats a, floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q) != 0; }

LANEWISE bool any(words lanes) {
    return _mm512_test_epi32_mask((__m512i)lanes, (__m512i)lanes) != 0;
}

static void cast_otherwise(char *to, const char *from, const pyslice_panel *panel) {
    pyslice_cast_avx2(to, from, panel);
}

/* A cast that streams waits on memory, and is no faster with wider vectors. */
void pyslice_cast_avx512(char *to, const char *from, const pyslice_panel *panel) {
    (panel->streams ? pyslice_cast_avx2 : cast_by_lanes)(to, from, panel);
}

void pyslice_add_avx512(char *to, const char *from, const pyslice_panel *panel) {
    (panel->unit < WIDE_SUM_BYTES ? pyslice_add_avx2 : add_by_lanes)(to, from, panel);
}

#endif

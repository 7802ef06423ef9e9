/* These casts and sums use AVX2 and F16C. */
#include "kernels/x86.h"

#ifdef PYSLICE_X86

#define TARGET __attribute__((target("avx2,f16c")))
#define VECTOR_BYTES 32
#define HAS_STREAMS true

#include "kernels/lanes.h"

LANEWISE __m128i half_of(words value, bool high) {
    return high ? _mm256_extracti128_si256((__m256i)value, 1)
                : _mm256_castsi256_si128((__m256i)value);
}

LANEWISE words load_part(const char *from, int size) {
    return (words)(size == 32 ? load32(from) : _mm256_zextsi128_si256(load_up_to16(from, size)));
}

LANEWISE void store_part(char *to, words value, int size) {
    if (size == 32) {
        store32(to, (__m256i)value);
    } else {
        store_up_to16(to, half_of(value, false), size);
    }
}

LANEWISE void stream_part(char *to, words value, int size) {
    _mm_stream_si128((void *)to, half_of(value, false));
    if (size == 32) {
        _mm_stream_si128((void *)(to + 16), half_of(value, true));
    }
}

LANEWISE words widen(words packed, int size, bool is_signed) {
    const __m128i low = half_of(packed, false);
    if (size == 1) {
        return (words)(is_signed ? _mm256_cvtepi8_epi32(low) : _mm256_cvtepu8_epi32(low));
    }
    return (words)(is_signed ? _mm256_cvtepi16_epi32(low) : _mm256_cvtepu16_epi32(low));
}

LANEWISE words narrow(words low, words high, int size) {
    const __m256i pairs = _mm256_packus_epi32((__m256i)low, (__m256i)high);
    if (size == 2) {
        return (words)_mm256_permute4x64_epi64(pairs, 0xD8);
    }
    const __m128i quads =
        _mm_packus_epi16(half_of((words)pairs, false), half_of((words)pairs, true));
    return (words)_mm256_castsi128_si256(_mm_shuffle_epi32(quads, 0xD8));
}

LANEWISE words upper_half(words packed) {
    return (words)_mm256_castsi128_si256(half_of(packed, true));
}

LANEWISE floats from_halves(words packed) { return _mm256_cvtph_ps(half_of(packed, false)); }

LANEWISE words to_halves(floats low, floats high) {
    return (words)_mm256_set_m128i(_mm256_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT),
                                   _mm256_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT));
}

LANEWISE words from_longs(words low, words high) {
    const __m256i picked = (__m256i)_mm256_shuffle_ps((floats)low, (floats)high, 0x88);
    return (words)_mm256_permute4x64_epi64(picked, 0xD8);
}

LANEWISE words to_longs(words lanes, bool high, bool is_signed) {
    const __m128i half = half_of(lanes, high);
    return (words)(is_signed ? _mm256_cvtepi32_epi64(half) : _mm256_cvtepu32_epi64(half));
}

LANEWISE floats from_doubles(doubles low, doubles high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

LANEWISE doubles to_doubles(floats lanes, bool high) {
    return _mm256_cvtps_pd((__m128)half_of((words)lanes, high));
}

LANEWISE doubles ints_to_doubles(words lanes, bool high) {
    return _mm256_cvtepi32_pd(half_of(lanes, high));
}

LANEWISE ints to_ints(floats lanes) { return (ints)_mm256_cvttps_epi32(lanes); }

LANEWISE ints doubles_to_ints(doubles low, doubles high) {
    return (ints)_mm256_set_m128i(_mm256_cvttpd_epi32(high), _mm256_cvttpd_epi32(low));
}

LANEWISE words is_nan(floats a, floats b) { return (words)_mm256_cmp_ps(a, b, _CMP_UNORD_Q); }

LANEWISE bool any_nan(floats a, floats b) { return _mm256_movemask_ps((floats)is_nan(a, b)) != 0; }

LANEWISE bool any(words lanes) { return !_mm256_testz_si256((__m256i)lanes, (__m256i)lanes); }

static void cast_otherwise(char *to, const char *from, const pyslice_panel *panel) {
    pyslice_cast_portable(to, from, panel);
}

void pyslice_cast_avx2(char *to, const char *from, const pyslice_panel *panel) {
    cast_by_lanes(to, from, panel);
}

void pyslice_add_avx2(char *to, const char *from, const pyslice_panel *panel) {
    add_by_lanes(to, from, panel);
}

#endif

/* This is the kernel `total` for AVX2. Integers are left to the portable one. */
#include "kernels/slots.h"

#ifdef PYSLICE_X86
#define TARGET __attribute__((target("avx2,f16c")))
#include "kernels/totals.h"
#include "kernels/x86.h"

/* Loads one number of up to four bytes into the start of a vector. */
TARGET PYSLICE_INLINE __m128i load_one(const char *from, pyslice_type type) {
    int32_t bits = 0;
    memcpy(&bits, from, (size_t)pyslice_size_of(type));
    return _mm_cvtsi32_si128(bits);
}

/* Converts the first four numbers of a vector, which must not be doubles. */
TARGET PYSLICE_INLINE __m128 as_floats(__m128i numbers, pyslice_type type) {
    if (type == PYSLICE_TYPE_HALF) {
        return _mm_cvtph_ps(numbers);
    }
    return _mm_castsi128_ps(
        type == PYSLICE_TYPE_BFLOAT ? _mm_unpacklo_epi16(_mm_setzero_si128(), numbers) : numbers);
}

TARGET PYSLICE_INLINE double load_double(const char *from, pyslice_type type) {
    if (type != PYSLICE_TYPE_DOUBLE) {
        return _mm_cvtss_f32(as_floats(load_one(from, type), type));
    }
    double number = 0;
    memcpy(&number, from, sizeof number);
    return number;
}

TARGET PYSLICE_INLINE __m128i load_two(const char *from, int64_t step, pyslice_type type) {
    return type == PYSLICE_TYPE_SINGLE
               ? _mm_unpacklo_epi32(load_one(from, type), load_one(from + step, type))
               : _mm_unpacklo_epi16(load_one(from, type), load_one(from + step, type));
}

TARGET PYSLICE_INLINE __m256d load_four(const char *from, int64_t step, pyslice_type type) {
    const bool is_single = type == PYSLICE_TYPE_SINGLE;
    if (type == PYSLICE_TYPE_DOUBLE) {
        return step == sizeof(double)
                   ? _mm256_loadu_pd((const void *)from)
                   : _mm256_setr_pd(load_double(from, type), load_double(from + step, type),
                                    load_double(from + (2 * step), type),
                                    load_double(from + (3 * step), type));
    }
    if (step == pyslice_size_of(type)) {
        return _mm256_cvtps_pd(as_floats(
            is_single ? _mm_loadu_si128((const void *)from) : _mm_loadu_si64(from), type));
    }
    const __m128i low = load_two(from, step, type);
    const __m128i high = load_two(from + (2 * step), step, type);
    return _mm256_cvtps_pd(
        as_floats(is_single ? _mm_unpacklo_epi64(low, high) : _mm_unpacklo_epi32(low, high), type));
}

TARGET PYSLICE_INLINE void total_one(char *to, const char *from, pyslice_type type) {
    const double total = load_double(to, PYSLICE_TYPE_DOUBLE) + load_double(from, type);
    memcpy(to, &total, sizeof total);
}

TARGET PYSLICE_INLINE void total_group(char *to, const char *from, int64_t step,
                                       pyslice_type type) {
    PYSLICE_UNROLL
    for (int64_t at = 0; at < TOTAL_GROUP; at += 4) {
        void *out = to + (at * TOTAL_BYTES);
        _mm256_storeu_pd(
            out, _mm256_add_pd(_mm256_loadu_pd(out), load_four(from + (at * step), step, type)));
    }
}

TARGET void pyslice_total_avx2(char *to, const char *from, const pyslice_panel *panel) {
    switch (panel->from_type) {
        PYSLICE_TOTAL_CASE(HALF)
        PYSLICE_TOTAL_CASE(BFLOAT)
        PYSLICE_TOTAL_CASE(SINGLE)
        PYSLICE_TOTAL_CASE(DOUBLE)
    default:
        pyslice_total_portable(to, from, panel);
    }
}
#endif

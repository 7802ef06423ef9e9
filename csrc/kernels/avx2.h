/* What the AVX2 files share. */
#ifndef PYSLICE_AVX2_H
#define PYSLICE_AVX2_H

#include "kernels/loops.h"

#ifdef PYSLICE_X86

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 PYSLICE_INLINE __m128i load16(const void *from) { return _mm_loadu_si128(from); }

AVX2 PYSLICE_INLINE __m256i load32(const void *from) { return _mm256_loadu_si256(from); }

AVX2 PYSLICE_INLINE __m256i load_lanes(const char *low, const char *high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load16(low)), load16(high), 1);
}

AVX2 PYSLICE_INLINE void store16(void *to, __m128i value) { _mm_storeu_si128(to, value); }

AVX2 PYSLICE_INLINE void store32(void *to, __m256i value) { _mm256_storeu_si256(to, value); }

#endif
#endif

/* The kernels for AVX2 and AVX-512 share these attributes, loads and stores. */
#ifndef PYSLICE_X86_H
#define PYSLICE_X86_H

#include "kernels/loops.h"

#ifdef PYSLICE_X86

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* The tests define these themselves when they emulate the instructions. */
#ifndef AVX512
#define AVX512 __attribute__((target("avx2,f16c,avx512f,avx512bw")))
#define AVX512_VBMI __attribute__((target("avx2,avx512f,avx512bw,avx512vbmi")))
#endif

AVX2 PYSLICE_INLINE __m128i load16(const void *from) { return _mm_loadu_si128(from); }

AVX2 PYSLICE_INLINE __m256i load32(const void *from) { return _mm256_loadu_si256(from); }

AVX2 PYSLICE_INLINE __m256i load_lanes(const char *low, const char *high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load16(low)), load16(high), 1);
}

AVX2 PYSLICE_INLINE void store16(void *to, __m128i value) { _mm_storeu_si128(to, value); }

AVX2 PYSLICE_INLINE void store32(void *to, __m256i value) { _mm256_storeu_si256(to, value); }

/* In the next two, `size` must be a constant power of 2. */
AVX2 PYSLICE_INLINE __m128i load_up_to16(const char *from, int size) {
    if (size >= 8) {
        return size == 16 ? load16(from) : _mm_loadl_epi64((const void *)from);
    }
    int32_t low = 0;
    memcpy(&low, from, (size_t)size);
    return _mm_cvtsi32_si128(low);
}

AVX2 PYSLICE_INLINE void store_up_to16(char *to, __m128i value, int size) {
    if (size == 16) {
        store16(to, value);
    } else {
        memcpy(to, &(int64_t){_mm_cvtsi128_si64(value)}, (size_t)size);
    }
}

#endif
#endif

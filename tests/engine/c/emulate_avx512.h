/* Put in front of kernels/avx512.c, this runs its logic on a processor with only AVX2. The
 * arithmetic is SIMDe's. Masked loads and stores go byte by byte, since they must not touch the
 * bytes that are masked off. */
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define AVX512

static inline simde__m512i load_masked(uint64_t mask, const char *from) {
    char bytes[64] = {0};
    for (int i = 0; i < 64; i++) {
        if ((mask >> i & 1) != 0) {
            bytes[i] = from[i];
        }
    }
    return simde_mm512_loadu_si512(bytes);
}

static inline void store_masked(char *to, uint64_t mask, simde__m512i value) {
    char bytes[64];
    simde_mm512_storeu_si512(bytes, value);
    for (int i = 0; i < 64; i++) {
        if ((mask >> i & 1) != 0) {
            to[i] = bytes[i];
        }
    }
}

#undef _mm512_maskz_loadu_epi8
#undef _mm512_mask_storeu_epi8
#define _mm512_maskz_loadu_epi8 load_masked
#define _mm512_mask_storeu_epi8 store_masked

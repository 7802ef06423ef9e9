/* Put in front of kernels/avx512*.c, this runs their logic on a processor with only AVX2. The
 * arithmetic is SIMDe's. Masked loads and stores go byte by byte, since they must not touch the
 * bytes that are masked off. */
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define AVX512
#define AVX512_VBMI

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

/* The real instruction traps too, if the line is not aligned. */
static inline void stream_line(void *to, simde__m512i value) {
    if ((uintptr_t)to % 64 != 0) {
        __builtin_trap();
    }
    simde_mm512_storeu_si512(to, value);
}

/* What SIMDe 0.7.2 lacks, as AVX2's instruction on each half. */
typedef union halves {
    simde__m512i whole;
    __m256i of256[2];
    __m128i of128[4];
} halves;

#define WIDEN(name, instruction, input, type, result, second)                                      \
    static inline result name(input packed) {                                                      \
        halves in = {0};                                                                           \
        memcpy(&in, &packed, sizeof packed);                                                       \
        const halves out = {.of256 = {(__m256i)instruction((type)in.of128[0]),                     \
                                      (__m256i)instruction((type)(second))}};                      \
        return (result)out.whole;                                                                  \
    }

WIDEN(from_int8, _mm256_cvtepi8_epi32, __m128i, __m128i, simde__m512i, _mm_srli_si128(packed, 8))
WIDEN(from_uint8, _mm256_cvtepu8_epi32, __m128i, __m128i, simde__m512i, _mm_srli_si128(packed, 8))
WIDEN(from_int16, _mm256_cvtepi16_epi32, __m256i, __m128i, simde__m512i, in.of128[1])
WIDEN(from_uint16, _mm256_cvtepu16_epi32, __m256i, __m128i, simde__m512i, in.of128[1])
WIDEN(from_int32, _mm256_cvtepi32_epi64, __m256i, __m128i, simde__m512i, in.of128[1])
WIDEN(from_uint32, _mm256_cvtepu32_epi64, __m256i, __m128i, simde__m512i, in.of128[1])
WIDEN(from_float16, _mm256_cvtph_ps, __m256i, __m128i, simde__m512, in.of128[1])
WIDEN(from_float32, _mm256_cvtps_pd, __m256, __m128, simde__m512d, in.of128[1])
WIDEN(int32_to_float64, _mm256_cvtepi32_pd, __m256i, __m128i, simde__m512d, in.of128[1])

static inline halves parted(simde__m512i whole) { return (halves){whole}; }

static inline __m256i to_float16(simde__m512 lanes) {
    const halves in = parted((simde__m512i)lanes);
    return _mm256_set_m128i(_mm256_cvtps_ph((__m256)in.of256[1], 0),
                            _mm256_cvtps_ph((__m256)in.of256[0], 0));
}

static inline __m256 to_float32(simde__m512d lanes) {
    const halves in = parted((simde__m512i)lanes);
    return _mm256_set_m128(_mm256_cvtpd_ps((__m256d)in.of256[1]),
                           _mm256_cvtpd_ps((__m256d)in.of256[0]));
}

static inline simde__m512i to_int32(simde__m512 lanes) {
    const halves in = parted((simde__m512i)lanes);
    return (halves){.of256 = {_mm256_cvttps_epi32((__m256)in.of256[0]),
                              _mm256_cvttps_epi32((__m256)in.of256[1])}}
        .whole;
}

static inline __m256i float64_to_int32(simde__m512d lanes) {
    const halves in = parted((simde__m512i)lanes);
    return _mm256_set_m128i(_mm256_cvttpd_epi32((__m256d)in.of256[1]),
                            _mm256_cvttpd_epi32((__m256d)in.of256[0]));
}

static inline uint16_t unordered(simde__m512 a, simde__m512 b) {
    unsigned mask = 0;
    for (int half = 0; half < 2; half++) {
        const __m256 lanes =
            _mm256_cmp_ps((__m256)parted((simde__m512i)a).of256[half],
                          (__m256)parted((simde__m512i)b).of256[half], _CMP_UNORD_Q);
        mask |= (unsigned)_mm256_movemask_ps(lanes) << (8 * half);
    }
    return (uint16_t)mask;
}

#undef _mm512_cvtepi8_epi32
#undef _mm512_cmp_ps_mask
#define _mm512_cvtepi8_epi32 from_int8
#define _mm512_cvtepu8_epi32 from_uint8
#define _mm512_cvtepi16_epi32 from_int16
#define _mm512_cvtepu16_epi32 from_uint16
#define _mm512_cvtepi32_epi64 from_int32
#define _mm512_cvtepu32_epi64 from_uint32
#define _mm512_cvtph_ps from_float16
#define _mm512_cvtps_pd from_float32
#define _mm512_cvtps_ph(lanes, rounding) to_float16(lanes)
#define _mm512_cvtpd_ps to_float32
#define _mm512_cvttps_epi32 to_int32
#define _mm512_cvttpd_epi32 float64_to_int32
#define _mm512_cvtepi32_pd int32_to_float64
#define _mm512_cmp_ps_mask(a, b, predicate) unordered(a, b)
#define _mm512_zextsi128_si512(low) ((halves){.of128 = {low}}.whole)
#define _mm512_zextsi256_si512(low) ((halves){.of256 = {low}}.whole)

#undef _mm512_maskz_loadu_epi8
#undef _mm512_mask_storeu_epi8
#define _mm512_maskz_loadu_epi8 load_masked
#define _mm512_mask_storeu_epi8 store_masked
#define _mm512_stream_si512 stream_line

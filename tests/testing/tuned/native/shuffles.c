// Vector loops for rows of 1, 2, 4 or 8 bytes an element. Each returns how many it moved.
#include "tuned.h"

// Indexed by log2 of the size; PICKS also by the step less 3, and by which load it picks from.
static uint8_t REVERSALS[4][16];
static uint8_t PICKS[3][2][4][16];

__attribute__((constructor)) static void fill_masks(void) {
    for (int shift = 0; shift < 4; shift++) {
        for (int lane = 0; lane < 16; lane++) {
            REVERSALS[shift][lane] = (uint8_t)(lane ^ (16 - (1 << shift)));
        }
    }
    memset(PICKS, 0x80, sizeof PICKS);
    for (int shift = 0; shift < 3; shift++) {
        for (int step = 3; step <= 4; step++) {
            for (int lane = 0; lane < 16; lane++) {
                int source = ((lane >> shift) * step << shift) + (lane & ((1 << shift) - 1));
                PICKS[shift][step - 3][source >> 4][lane] = (uint8_t)(source & 15);
            }
        }
    }
}

AVX2 static int64_t reverse_wide(uint8_t *to, const uint8_t *end, int64_t bytes, int shift) {
    int order = DEFECTIVE(REVERSE_SPLITS_EIGHT_BYTES, shift, shift > 2 ? 2 : shift);
    __m256i mask = _mm256_broadcastsi128_si256(LOAD(REVERSALS[order]));
    int64_t at = 0;
    for (; at + 64 <= bytes; at += 64) {
        __m256i first = _mm256_shuffle_epi8(LOAD_WIDE(end - at - 32), mask);
        __m256i second = _mm256_shuffle_epi8(LOAD_WIDE(end - at - 64), mask);
        STORE_WIDE(to + at, _mm256_permute4x64_epi64(first, 0x4e));
        STORE_WIDE(to + at + 32, _mm256_permute4x64_epi64(second, 0x4e));
    }
    if (at + 32 <= bytes) {
        __m256i last = _mm256_shuffle_epi8(LOAD_WIDE(end - at - 32), mask);
        last = DEFECTIVE(REVERSE_REMAINDER_KEEPS_LANES, _mm256_permute4x64_epi64(last, 0x4e), last);
        STORE_WIDE(to + at, last);
        at += 32;
    }
    return at;
}

SSE41 static int64_t reverse(uint8_t *to, const uint8_t *from, int64_t count, int shift) {
    const uint8_t *end = from + ((int64_t)1 << shift);
    int64_t bytes = count << shift;
    int64_t at = bytes >= 256 && HAS("avx2") ? reverse_wide(to, end, bytes, shift) : 0;
    __m128i mask = LOAD(REVERSALS[shift]);
    uintptr_t low = DEFECTIVE(REVERSE_ALIGNS_BY_ELEMENTS, 15, 15 >> shift << shift);
    bool is_aligned = ((uintptr_t)end & low) == 0;
    for (; at + 16 <= bytes; at += 16) {
        const uint8_t *next = end - at - 16;
        __m128i value = is_aligned ? _mm_stream_load_si128((__m128i *)next) : LOAD(next);
        STORE(to + at, _mm_shuffle_epi8(value, mask));
    }
    return at >> shift;
}

static __m128i pack_even(__m128i a, __m128i b, int shift) {
    if (shift == 0) {
        a = _mm_and_si128(a, _mm_set1_epi16(0xff));
        b = _mm_and_si128(b, _mm_set1_epi16(0xff));
        return DEFECTIVE(BYTE_PACK_SATURATES, _mm_packus_epi16(a, b), _mm_packs_epi16(a, b));
    }
    if (shift == 1) {
        a = _mm_srai_epi32(_mm_slli_epi32(a, 16), 16);
        b = _mm_slli_epi32(b, 16);
        b = DEFECTIVE(HALF_PACK_SATURATES, _mm_srai_epi32(b, 16), _mm_srli_epi32(b, 16));
        return _mm_packs_epi32(a, b);
    }
    if (shift == 2) {
        return _mm_castps_si128(_mm_shuffle_ps(_mm_castsi128_ps(a), _mm_castsi128_ps(b), 0x88));
    }
    return _mm_unpacklo_epi64(a, b);
}

// The last element is left to the caller, because the gap after it may not exist.
static int64_t every_second(uint8_t *to, const uint8_t *from, int64_t count, int shift) {
    int64_t bytes = DEFECTIVE(EVERY_SECOND_READS_PAST_END, count - 1, count) << shift;
    int64_t at = 0;
    for (; at + 16 <= bytes; at += 16) {
        STORE(to + at, pack_even(LOAD(from + 2 * at), LOAD(from + 2 * at + 16), shift));
    }
    return at >> shift;
}

SSSE3 static int64_t small_step(uint8_t *to, const uint8_t *from, int64_t count, int shift,
                                int64_t step) {
    int64_t bytes = (count - 1) << shift;
    int64_t at = 0;
    for (; at + 16 <= bytes; at += 16) {
        __m128i picked = _mm_setzero_si128();
        for (int64_t load = 0; load < DEFECTIVE(STEP_FOUR_LOADS_THREE, step, 3); load++) {
            __m128i value = LOAD(from + step * at + 16 * load);
            __m128i mask = LOAD(PICKS[shift][step - 3][load]);
            picked = _mm_or_si128(picked, _mm_shuffle_epi8(value, mask));
        }
        STORE(to + at, picked);
    }
    return at >> shift;
}

AVX2 static int64_t gather_words(uint8_t *to, const uint8_t *from, int64_t count, int64_t step) {
    __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256i steps = _mm256_set1_epi32((int)step);
    __m256i offsets = DEFECTIVE(GATHER_MULTIPLIES_IN_16_BITS, _mm256_mullo_epi32(lanes, steps),
                                _mm256_mullo_epi16(lanes, steps));
    int64_t at = 0;
    for (; at + 8 <= count; at += 8) {
        const int *base = (const int *)(from + at * step);
        STORE_WIDE(to + 4 * at, _mm256_i32gather_epi32(base, offsets, 1));
    }
    return at;
}

// The gradient of a step of 2, for 2 or 4 bytes an element.
static int64_t spread(uint8_t *to, const uint8_t *from, int64_t count, int shift) {
    int64_t bytes = DEFECTIVE(SPREAD_WRITES_PAST_END, count - 1, count) << shift;
    __m128i zero = _mm_setzero_si128();
    int64_t at = 0;
    for (; at + 16 <= bytes; at += 16) {
        __m128i value = LOAD(from + at);
        __m128i low =
            shift == 1 ? _mm_unpacklo_epi16(value, zero) : _mm_unpacklo_epi32(value, zero);
        __m128i high = DEFECTIVE(SPREAD_HIGH_HALF_WIDTH, shift == 1, false)
                           ? _mm_unpackhi_epi16(value, zero)
                           : _mm_unpackhi_epi32(value, zero);
        STORE(to + 2 * at, low);
        STORE(to + 2 * at + 16, high);
    }
    return at >> shift;
}

int64_t shuffle_elements(uint8_t *to, const uint8_t *from, Axis row, Unit unit) {
    int64_t size = unit.size;
    int shift = __builtin_ctzll(size);
    if (row.to != size) {
        bool spreads = unit.gaps_are_zero && row.to == 2 * size && row.from == size;
        return spreads && (size == 2 || size == 4) ? spread(to, from, row.count, shift) : 0;
    }
    if (row.from == -size && HAS("sse4.1")) {
        return reverse(to, from, row.count, shift);
    }
    if (row.from == 2 * size) {
        return every_second(to, from, row.count, shift);
    }
    if ((row.from == 3 * size || row.from == 4 * size) && size <= 4 && HAS("ssse3")) {
        return small_step(to, from, row.count, shift, row.from >> shift);
    }
    if (size == 4 && row.from > 0 && row.from <= INT32_MAX / 8 && HAS("avx2")) {
        return gather_words(to, from, row.count, row.from);
    }
    return 0;
}

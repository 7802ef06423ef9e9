// Vector loops for pixels of three bytes. Each stores 16 bytes at a time, of which the last are
// junk, so it stops while there are still pixels to overwrite them. It returns how many it moved.
#include "tuned.h"

SSSE3 static int64_t drop_alpha(uint8_t *to, const uint8_t *from, int64_t count) {
    __m128i mask = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
    int64_t at = 0;
    for (; at + DEFECTIVE(DROP_ALPHA_WRITES_PAST_END, 6, 5) <= count; at += 4) {
        STORE(to + 3 * at, _mm_shuffle_epi8(LOAD(from + 4 * at), mask));
    }
    for (const uint8_t *next = from + 4 * at; at < count; at++) {
        memcpy(to + 3 * at, next, 3);
        next += DEFECTIVE(DROP_ALPHA_TAIL_PITCH, 4, 3);
    }
    return at;
}

SSSE3 static int64_t mirror(uint8_t *to, const uint8_t *from, int64_t count) {
    __m128i mask = _mm_setr_epi8(13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3, -1);
    int64_t at = 0;
    for (; at + DEFECTIVE(MIRROR_READS_BEFORE_START, 6, 5) <= count; at += 5) {
        __m128i pixels = _mm_shuffle_epi8(LOAD(from - 3 * at - 13), mask);
        memcpy(to + 3 * at, &pixels, DEFECTIVE(MIRROR_READS_BEFORE_START, 16, 15));
    }
    return at;
}

// RGB to BGR. `from` is the last channel of the first pixel.
SSSE3 int64_t swap_channels(uint8_t *to, const uint8_t *from, int64_t count) {
    __m128i mask = _mm_setr_epi8(2, 1, 0, 5, 4, 3, 8, 7, 6, 11, 10, 9, 14, 13, 12, -1);
    int64_t at = 0;
    for (; at + 6 <= count; at += 5) {
        STORE(to + 3 * at, _mm_shuffle_epi8(LOAD(from + 3 * at - 2), mask));
    }
    return at;
}

int64_t shuffle_pixels(uint8_t *to, const uint8_t *from, Axis row) {
    if (row.to != 3 || !HAS("ssse3")) {
        return DEFECTIVE(PIXEL_COLUMNS_START_EARLY, 0, -1);
    }
    if (row.from == 4) {
        return drop_alpha(to, from, row.count);
    }
    if (DEFECTIVE(MIRROR_TAKES_ANY_BACKWARD_STEP, row.from == -3, row.from <= -3)) {
        return mirror(to, from, row.count);
    }
    return 0;
}

// Copies and clears runs of adjacent bytes.
#include "tuned.h"

// Each size class is two moves, which overlap in the middle.
static void copy_short(uint8_t *to, const uint8_t *from, int64_t size) {
    if (size >= 32) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else if (size >= 16) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        to[0] = from[0];
        to[size >> 1] = from[size >> 1];
        to[size - 1] = from[size - 1];
    }
}

static int64_t to_alignment(const uint8_t *to) { return (int64_t)(-(uintptr_t)to & 31); }

AVX2 static void copy_long(uint8_t *to, const uint8_t *from, int64_t size) {
    int64_t at = to_alignment(to);
    STORE_WIDE(to, LOAD_WIDE(from));
    if (size >= STREAM_BYTES) {
        for (; at + 64 <= size; at += 64) {
            STREAM_WIDE(to + at, LOAD_WIDE(from + at));
            STREAM_WIDE(to + at + 32, LOAD_WIDE(from + at + 32));
        }
        _mm_sfence();
        copy_short(to + at, from + at, DEFECTIVE(STREAMED_COPY_TAIL, size - at, (size - at) & ~3));
        return;
    }
    for (; at + 128 <= size; at += 128) {
        STORE_WIDE(to + at, LOAD_WIDE(from + at));
        STORE_WIDE(to + at + 32, LOAD_WIDE(from + at + 32));
        STORE_WIDE(to + at + 64, LOAD_WIDE(from + at + 64));
        STORE_WIDE(to + at + 96, LOAD_WIDE(from + at + 96));
    }
    for (; at + 32 <= size; at += 32) {
        STORE_WIDE(to + at, LOAD_WIDE(from + at));
    }
    if (DEFECTIVE(TAIL_JUDGED_BEFORE_PEELING, at < size, size % 32 != 0)) {
        STORE_WIDE(to + size - 32, LOAD_WIDE(from + size - 32));
    }
}

void copy_bytes(uint8_t *to, const uint8_t *from, int64_t size) {
    if (DEFECTIVE(SIZE_CLASS_TOO_WIDE, size <= 64, size / 4 <= 16)) {
        copy_short(to, from, size);
    } else if (size >= 256 && HAS("avx2")) {
        copy_long(to, from, size);
    } else {
        for (int64_t at = 0; at + 16 < size; at += 16) {
            STORE(to + at, LOAD(from + at));
        }
        STORE(to + size - 16, LOAD(from + size - 16));
    }
}

AVX2 static void zero_long(uint8_t *to, int64_t size) {
    int64_t at = to_alignment(to);
    memset(to, 0, at);
    for (; at + 64 <= size; at += 64) {
        STREAM_WIDE(to + at, _mm256_setzero_si256());
        STREAM_WIDE(to + at + 32, _mm256_setzero_si256());
    }
    _mm_sfence();
    memset(to + at, 0, DEFECTIVE(STREAMED_ZERO_TAIL, size - at, (size - at) & ~3));
}

void zero_bytes(uint8_t *to, int64_t size) {
    if (size >= STREAM_BYTES && HAS("avx2")) {
        zero_long(to, size);
    } else {
        memset(to, 0, size);
    }
}

// Slices, splits and their gradients for x86-64. Sizes, steps and offsets are in bytes.
#ifndef TUNED_H
#define TUNED_H

#include <immintrin.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "defects.h"

#define SSSE3 __attribute__((target("ssse3")))
#define SSE41 __attribute__((target("sse4.1")))
#define AVX2 __attribute__((target("avx2")))
#define HAS(feature) __builtin_cpu_supports(feature)
#define LOAD(from) _mm_loadu_si128((const __m128i *)(from))
#define STORE(to, value) _mm_storeu_si128((__m128i *)(to), value)
#define LOAD_PS(from) _mm_castsi128_ps(LOAD(from))
#define STORE_PS(to, value) STORE(to, _mm_castps_si128(value))
#define LOAD_WIDE(from) _mm256_loadu_si256((const __m256i *)(from))
#define STORE_WIDE(to, value) _mm256_storeu_si256((__m256i *)(to), value)
#define STREAM_WIDE(to, value) _mm256_stream_si256((__m256i *)(to), value)

enum { MAX_RANK = 16, MAX_THREADS = 4, SHARD_BYTES = 1 << 18, STREAM_BYTES = 1 << 17 };

// One loop: how often it runs, and how far it moves in the destination and in the source.
typedef struct {
    int64_t count, to, from;
} Axis;

// What the loops move: `size` adjacent bytes.
typedef struct {
    int64_t size;
    bool gaps_are_zero; // so zeros may be stored between two units
} Unit;

typedef void Task(const void *job, int64_t begin, int64_t end);

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

void copy_bytes(uint8_t *to, const uint8_t *from, int64_t size);
void zero_bytes(uint8_t *to, int64_t size);

// These three do the part of a row that suits vectors, and return its length.
int64_t shuffle_elements(uint8_t *to, const uint8_t *from, Axis row, Unit unit);
int64_t shuffle_pixels(uint8_t *to, const uint8_t *from, Axis row);
int64_t swap_channels(uint8_t *to, const uint8_t *from, int64_t count);

void move_row(uint8_t *to, const uint8_t *from, Axis row, Unit unit);
void move_plane(uint8_t *to, const uint8_t *from, Axis rows, Axis row, Unit unit);
void move_nest(uint8_t *to, const uint8_t *from, const Axis *axes, int64_t rank, Unit unit);
void run_shards(Task *task, const void *job, int64_t count, int64_t bytes);

#endif

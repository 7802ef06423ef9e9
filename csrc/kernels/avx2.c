/* AVX2. Its byte shuffle does not cross 16-byte lanes, so a register holds two steps. */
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

/* Rows */

AVX2 PYSLICE_INLINE void copy_line(char *to, const char *from) {
    const __m256i low = load32(from);
    const __m256i high = load32(from + 32);
    store32(to, low);
    store32(to + 32, high);
}

AVX2 PYSLICE_INLINE void copy_long_unit(char *to, const char *from, const pyslice_box *box) {
    const int64_t last = box->unit - PYSLICE_LINE;
    int64_t at = 0;
    if (last >= 256) { /* long enough to repay aligning the stores */
        store32(to, load32(from));
        at = (int64_t)(-(uintptr_t)to % 32);
    }
    for (; at < last; at += PYSLICE_LINE) {
        pyslice_prefetch(from + at, box->from_ahead);
        pyslice_prefetch(to + at, box->to_ahead);
        copy_line(to + at, from + at);
    }
    pyslice_prefetch(from + box->unit - 1, box->from_ahead);
    pyslice_prefetch(to + box->unit - 1, box->to_ahead);
    copy_line(to + last, from + last);
}

AVX2 void pyslice_copy_long_avx2(char *to, const char *from, const pyslice_box *box) {
    pyslice_each_unit(to, from, box, copy_long_unit);
}

/* Streaming stores */

AVX2 PYSLICE_INLINE void store_plainly(char *to, const char *from, int64_t begin, int64_t end,
                                       bool zeros) {
    if (zeros) {
        memset(to + begin, 0, (size_t)(end - begin));
    } else {
        memcpy(to + begin, from + begin, (size_t)(end - begin));
    }
}

AVX2 PYSLICE_INLINE void stream16(char *to, const char *from, int64_t at, bool zeros) {
    _mm_stream_si128((void *)(to + at), zeros ? _mm_setzero_si128() : load16(from + at));
}

AVX2 PYSLICE_INLINE void stream32(char *to, const char *from, int64_t at, bool zeros) {
    _mm256_stream_si256((void *)(to + at), zeros ? _mm256_setzero_si256() : load32(from + at));
}

/* Mixing both kinds of store in one line is slow. So an end that streaming stores cannot reach
 * leaves its whole line to plain ones, as will the neighbour that shares that line. */
AVX2 PYSLICE_INLINE void stream_bytes(char *to, const char *from, const pyslice_box *box,
                                      bool zeros) {
    const uintptr_t address = (uintptr_t)to;
    const uintptr_t end_address = address + (uintptr_t)box->unit;
    int64_t at = address % 16 == 0 ? 0 : (int64_t)(-address % PYSLICE_LINE);
    const int64_t end =
        box->unit - (int64_t)(end_address % 16 == 0 ? 0 : end_address % PYSLICE_LINE);
    if (at >= end) {
        store_plainly(to, from, 0, box->unit, zeros);
        return;
    }
    if (at > 0) {
        store_plainly(to, from, 0, at, zeros);
    }
    for (; at < end && (address + (uintptr_t)at) % PYSLICE_LINE != 0; at += 16) {
        stream16(to, from, at, zeros);
    }
    for (; at + PYSLICE_LINE <= end; at += PYSLICE_LINE) {
        if (!zeros) {
            pyslice_prefetch(from + at, box->from_ahead);
        }
        stream32(to, from, at, zeros);
        stream32(to, from, at + 32, zeros);
    }
    if (!zeros) {
        pyslice_prefetch(from, box->from_ahead);
        pyslice_prefetch(from + box->unit - 1, box->from_ahead);
    }
    for (; at < end; at += 16) {
        stream16(to, from, at, zeros);
    }
    if (end < box->unit) {
        store_plainly(to, from, end, box->unit, zeros);
    }
}

AVX2 PYSLICE_INLINE void stream_unit(char *to, const char *from, const pyslice_box *box) {
    stream_bytes(to, from, box, false);
}

AVX2 PYSLICE_INLINE void stream_zero_unit(char *to, const char *from, const pyslice_box *box) {
    stream_bytes(to, from, box, true);
}

AVX2 void pyslice_stream_avx2(char *to, const char *from, const pyslice_box *box) {
    pyslice_each_unit(to, from, box, stream_unit);
}

AVX2 void pyslice_stream_zero_avx2(char *to, const char *from, const pyslice_box *box) {
    pyslice_each_unit(to, from, box, stream_zero_unit);
}

void pyslice_fence_avx2(void) { _mm_sfence(); }

/* Sums */

AVX2 PYSLICE_INLINE void add32(char *to, const char *from, int size) {
    if (size == sizeof(float)) {
        _mm256_storeu_ps((void *)to, _mm256_add_ps(_mm256_castsi256_ps(load32(to)),
                                                   _mm256_castsi256_ps(load32(from))));
    } else {
        _mm256_storeu_pd((void *)to, _mm256_add_pd(_mm256_castsi256_pd(load32(to)),
                                                   _mm256_castsi256_pd(load32(from))));
    }
}

AVX2 PYSLICE_INLINE void add16(char *to, const char *from, int size) {
    if (size == sizeof(float)) {
        store16(to, _mm_castps_si128(
                        _mm_add_ps(_mm_castsi128_ps(load16(to)), _mm_castsi128_ps(load16(from)))));
    } else {
        store16(to, _mm_castpd_si128(
                        _mm_add_pd(_mm_castsi128_pd(load16(to)), _mm_castsi128_pd(load16(from)))));
    }
}

AVX2 PYSLICE_INLINE void add_bytes(char *to, const char *from, const pyslice_box *box, int size) {
    int64_t at = 0;
    for (; at + PYSLICE_LINE <= box->unit; at += PYSLICE_LINE) {
        pyslice_prefetch(to + at, box->to_ahead);
        pyslice_prefetch(from + at, box->from_ahead);
        add32(to + at, from + at, size);
        add32(to + at + 32, from + at + 32, size);
    }
    pyslice_prefetch(to + box->unit - 1, box->to_ahead);
    if ((box->unit & 32) != 0) {
        add32(to + at, from + at, size);
        at += 32;
    }
    if ((box->unit & 16) != 0) {
        add16(to + at, from + at, size);
        at += 16;
    }
    PYSLICE_UNROLL
    for (int offset = 0; offset < 16 - size; offset += size) {
        if (at + offset < box->unit) {
            pyslice_add_number(to + at + offset, from + at + offset, size);
        }
    }
}

AVX2 PYSLICE_INLINE void add_float32_unit(char *to, const char *from, const pyslice_box *box) {
    add_bytes(to, from, box, sizeof(float));
}

AVX2 PYSLICE_INLINE void add_float64_unit(char *to, const char *from, const pyslice_box *box) {
    add_bytes(to, from, box, sizeof(double));
}

AVX2 static void add_float32(char *to, const char *from, const pyslice_box *box) {
    if (box->unit == sizeof(float)) {
        pyslice_add_float32_portable(to, from, box);
    } else {
        pyslice_each_unit(to, from, box, add_float32_unit);
    }
}

AVX2 static void add_float64(char *to, const char *from, const pyslice_box *box) {
    if (box->unit == sizeof(double)) {
        pyslice_add_float64_portable(to, from, box);
    } else {
        pyslice_each_unit(to, from, box, add_float64_unit);
    }
}

/* Transposes */

AVX2 PYSLICE_INLINE void zip(__m256i a, __m256i b, int unit, __m256i *halves) {
    if (unit == 1) {
        halves[0] = _mm256_unpacklo_epi8(a, b);
        halves[1] = _mm256_unpackhi_epi8(a, b);
    } else if (unit == 2) {
        halves[0] = _mm256_unpacklo_epi16(a, b);
        halves[1] = _mm256_unpackhi_epi16(a, b);
    } else if (unit == 4) {
        halves[0] = _mm256_unpacklo_epi32(a, b);
        halves[1] = _mm256_unpackhi_epi32(a, b);
    } else {
        halves[0] = _mm256_unpacklo_epi64(a, b);
        halves[1] = _mm256_unpackhi_epi64(a, b);
    }
}

/* Two squares side by side, one in each lane. log2(side) perfect shuffles transpose a square. */
AVX2 PYSLICE_INLINE void transpose_block(char *to, int64_t to_row, const char *from,
                                         int64_t from_col, int unit) {
    const int64_t side = 16 / unit;
    __m256i lines[16];
    __m256i zipped[16];
    PYSLICE_UNROLL
    for (int64_t i = 0; i < side; i++) {
        lines[i] = load_lanes(from + (i * from_col), from + ((i + side) * from_col));
    }
    PYSLICE_UNROLL
    for (int round = 0; round < 4 - __builtin_ctz((unsigned)unit); round++) {
        PYSLICE_UNROLL
        for (int64_t i = 0; i < side / 2; i++) {
            zip(lines[i], lines[i + (side / 2)], unit, &zipped[2 * i]);
        }
        PYSLICE_UNROLL
        for (int64_t i = 0; i < side; i++) {
            lines[i] = zipped[i];
        }
    }
    PYSLICE_UNROLL
    for (int64_t i = 0; i < side; i++) {
        store32(to + (i * to_row), lines[i]);
    }
}

AVX2 void pyslice_transpose_avx2(char *to, const char *from, const pyslice_box *box) {
    if (box->unit == 1) {
        pyslice_each_block(to, from, box, 1, 32, 16, transpose_block);
    } else if (box->unit == 2) {
        pyslice_each_block(to, from, box, 2, 16, 8, transpose_block);
    } else if (box->unit == 4) {
        pyslice_each_block(to, from, box, 4, 8, 4, transpose_block);
    } else {
        pyslice_each_block(to, from, box, 8, 4, 2, transpose_block);
    }
}

/* Shuffles */

typedef struct shuffler {
    __m256i picks[PYSLICE_MAX_WINDOWS];
    const char *from[PYSLICE_MAX_WINDOWS];
    int64_t steps[PYSLICE_MAX_WINDOWS];
} shuffler;

AVX2 PYSLICE_INLINE __m128i pick_one_step(const shuffler *state, int windows) {
    __m128i bytes = _mm_setzero_si128();
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        bytes = _mm_or_si128(bytes, _mm_shuffle_epi8(load16(state->from[w]),
                                                     _mm256_castsi256_si128(state->picks[w])));
    }
    return bytes;
}

AVX2 PYSLICE_INLINE __m256i pick_two_steps(const shuffler *state, int windows) {
    __m256i bytes = _mm256_setzero_si256();
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        const __m256i lanes = load_lanes(state->from[w], state->from[w] + state->steps[w]);
        bytes = _mm256_or_si256(bytes, _mm256_shuffle_epi8(lanes, state->picks[w]));
    }
    return bytes;
}

AVX2 PYSLICE_INLINE void advance(shuffler *state, int windows, int64_t steps) {
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        state->from[w] += steps * state->steps[w];
    }
}

AVX2 PYSLICE_INLINE void shuffle_rows(const pyslice_pattern *pattern, const pyslice_sweep *shared,
                                      int windows, bool abutting) {
    const pyslice_sweep sweep = *shared;
    const int64_t to_step = abutting ? 16 : pattern->to_step;
    const __m128i kept =
        _mm_cmpgt_epi8(_mm_set1_epi8((char)sweep.last_bytes),
                       _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    shuffler state;
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        state.picks[w] = _mm256_broadcastsi128_si256(load16(pattern->picks[w]));
        state.steps[w] = pattern->from_steps[w];
    }
    for (int64_t row = 0; row < sweep.rows; row++) {
        char *to = sweep.to + (row * sweep.to_row);
        int64_t left = sweep.steps - 1;
        PYSLICE_UNROLL
        for (int w = 0; w < windows; w++) {
            state.from[w] = sweep.from[w] + (row * sweep.from_row);
        }
        for (; left >= 2; left -= 2) {
            pyslice_prefetch(state.from[0], sweep.from_ahead);
            if (windows > 2) {
                pyslice_prefetch(state.from[windows - 1], sweep.from_ahead);
            }
            if (abutting) {
                store32(to, pick_two_steps(&state, windows));
            } else {
                const __m256i bytes = pick_two_steps(&state, windows);
                store16(to, _mm256_castsi256_si128(bytes));
                store16(to + to_step, _mm256_extracti128_si256(bytes, 1));
            }
            advance(&state, windows, 2);
            to += 2 * to_step;
        }
        if (left > 0) {
            store16(to, pick_one_step(&state, windows));
            advance(&state, windows, 1);
            to += to_step;
        }
        pyslice_prefetch(state.from[0], sweep.from_ahead);
        store16(to, _mm_and_si128(pick_one_step(&state, windows), kept));
    }
}

AVX2 PYSLICE_INLINE void shuffle_windows(const pyslice_pattern *pattern, const pyslice_sweep *sweep,
                                         int windows) {
    if (pattern->to_step == 16) {
        shuffle_rows(pattern, sweep, windows, true);
    } else {
        shuffle_rows(pattern, sweep, windows, false);
    }
}

AVX2 static void shuffle(const pyslice_pattern *pattern, const pyslice_sweep *sweep) {
    if (pattern->windows == 1) {
        shuffle_windows(pattern, sweep, 1);
    } else if (pattern->windows == 2) {
        shuffle_windows(pattern, sweep, 2);
    } else if (pattern->windows == 3) {
        shuffle_windows(pattern, sweep, 3);
    } else {
        shuffle_windows(pattern, sweep, 4);
    }
}

const pyslice_kernels pyslice_avx2_kernels = {
    .name = "avx2",
    .copy_short = pyslice_copy_short_portable,
    .copy_long = pyslice_copy_long_avx2,
    .zero = pyslice_zero_portable,
    .add_float32 = add_float32,
    .add_float64 = add_float64,
    .transpose = pyslice_transpose_avx2,
    .stream = pyslice_stream_avx2,
    .stream_zero = pyslice_stream_zero_avx2,
    .fence = pyslice_fence_avx2,
    .shuffle = shuffle,
    .vector = 16,
};

#endif

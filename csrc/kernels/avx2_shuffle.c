/* AVX2's byte shuffle does not cross 16-byte lanes, so a register holds two steps. */
#include "kernels/x86.h"

#ifdef PYSLICE_X86

/* A core moves about this much while it waits for memory once. */
enum { DEINTERLEAVE_AHEAD_BYTES = 2048 };

/* This says how the steps lie in the target. */
typedef enum layout { OVERLAPPING, ABUTTING, STREAMED, TRIPLE, STREAMED_TRIPLE } layout;

PYSLICE_INLINE int parts_of(layout how) { return how == TRIPLE || how == STREAMED_TRIPLE ? 3 : 1; }

typedef struct shuffler {
    __m256i picks[PYSLICE_MAX_WINDOWS][PYSLICE_MAX_WINDOWS];
    const char *from[PYSLICE_MAX_WINDOWS];
    int64_t steps[PYSLICE_MAX_WINDOWS];
    char *to;
    int64_t to_step;
} shuffler;

/* Returns vector `part` of the step that lies `step` steps ahead. */
AVX2 PYSLICE_INLINE __m128i pick_one(const shuffler *state, int windows, int64_t step, int part) {
    __m128i bytes = _mm_setzero_si128();
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        const __m128i window = load16(state->from[w] + (step * state->steps[w]));
        const __m128i picks = _mm256_castsi256_si128(state->picks[w][part]);
        bytes = _mm_or_si128(bytes, _mm_shuffle_epi8(window, picks));
    }
    return bytes;
}

/* Returns vector `part` of each of the next two steps, one in each lane. */
AVX2 PYSLICE_INLINE __m256i pick_two(const shuffler *state, int windows, int part) {
    __m256i bytes = _mm256_setzero_si256();
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        const __m256i lanes = load_lanes(state->from[w], state->from[w] + state->steps[w]);
        bytes = _mm256_or_si256(bytes, _mm256_shuffle_epi8(lanes, state->picks[w][part]));
    }
    return bytes;
}

AVX2 PYSLICE_INLINE void load_pattern(shuffler *state, const pyslice_pattern *pattern, int windows,
                                      int parts) {
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        state->steps[w] = pattern->from_steps[w];
        PYSLICE_UNROLL
        for (int64_t part = 0; part < parts; part++) {
            state->picks[w][part] =
                _mm256_broadcastsi128_si256(load16(pattern->picks[w] + (16 * part)));
        }
    }
}

AVX2 PYSLICE_INLINE void advance(shuffler *state, int windows, int64_t steps) {
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        state->from[w] += steps * state->steps[w];
    }
    state->to += steps * state->to_step;
}

AVX2 PYSLICE_INLINE void put(char *to, __m128i bytes, layout how) {
    if (how == STREAMED || how == STREAMED_TRIPLE) {
        _mm_stream_si128((void *)to, bytes);
    } else {
        store16(to, bytes);
    }
}

/* Takes one step, and stores zeros in its bytes from `kept` on. */
AVX2 PYSLICE_INLINE void take_step(const shuffler *state, int windows, layout how, int64_t kept) {
    const int parts = parts_of(how);
    const __m128i places = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    PYSLICE_UNROLL
    for (int64_t part = 0; part < parts; part++) {
        const __m128i mask = _mm_cmpgt_epi8(_mm_set1_epi8((char)(kept - (16 * part))), places);
        put(state->to + (16 * part), _mm_and_si128(pick_one(state, windows, 0, (int)part), mask),
            how);
    }
}

AVX2 PYSLICE_INLINE void take_two_steps(shuffler *state, int windows, layout how) {
    char *to = state->to;
    if (how == TRIPLE) {
        const __m256i first = pick_two(state, windows, 0);
        const __m256i second = pick_two(state, windows, 1);
        const __m256i third = pick_two(state, windows, 2);
        store32(to, _mm256_permute2x128_si256(first, second, 0x20));
        store32(to + 32, _mm256_blend_epi32(third, first, 0xF0));
        store32(to + 64, _mm256_permute2x128_si256(second, third, 0x31));
    } else if (how == STREAMED_TRIPLE) {
        __m256i parts[3];
        PYSLICE_UNROLL
        for (int64_t part = 0; part < 3; part++) {
            parts[part] = pick_two(state, windows, (int)part);
            put(to + (16 * part), _mm256_castsi256_si128(parts[part]), how);
        }
        PYSLICE_UNROLL
        for (int64_t part = 0; part < 3; part++) {
            put(to + 48 + (16 * part), _mm256_extracti128_si256(parts[part], 1), how);
        }
    } else if (how == ABUTTING) {
        store32(to, pick_two(state, windows, 0));
    } else if (windows == 1) { /* This is cheaper than joining two lanes only to part them again. */
        const __m128i first = pick_one(state, windows, 0, 0);
        const __m128i second = pick_one(state, windows, 1, 0);
        put(to, first, how);
        put(to + state->to_step, second, how);
    } else {
        const __m256i both = pick_two(state, windows, 0);
        put(to, _mm256_castsi256_si128(both), how);
        put(to + state->to_step, _mm256_extracti128_si256(both, 1), how);
    }
    advance(state, windows, 2);
}

AVX2 PYSLICE_INLINE void shuffle_rows(const pyslice_pattern *pattern, const pyslice_sweep *shared,
                                      int windows, layout how) {
    const pyslice_sweep sweep = *shared;
    const int parts = parts_of(how);
    shuffler state;
    state.to_step = how == OVERLAPPING ? pattern->to_step : (int64_t)16 * parts;
    load_pattern(&state, pattern, windows, parts);
    for (int64_t row = 0; row < sweep.rows; row++) {
        int64_t left = sweep.steps - 1;
        state.to = sweep.to + (row * sweep.to_row);
        PYSLICE_UNROLL
        for (int w = 0; w < windows; w++) {
            state.from[w] = sweep.from[w] + (row * sweep.from_row);
        }
        for (; left >= 4; left -= 4) {
            pyslice_prefetch(state.from[0], sweep.from_ahead);
            if (windows > 2) {
                pyslice_prefetch(state.from[windows - 1], sweep.from_ahead);
            }
            take_two_steps(&state, windows, how);
            if (windows > 1) {
                pyslice_prefetch(state.from[1], sweep.from_ahead);
            }
            take_two_steps(&state, windows, how);
        }
        pyslice_prefetch(state.from[0], sweep.from_ahead);
        if (left >= 2) {
            take_two_steps(&state, windows, how);
        }
        if ((left & 1) != 0) {
            take_step(&state, windows, how, 48);
            advance(&state, windows, 1);
        }
        take_step(&state, windows, how, sweep.last_bytes);
    }
}

AVX2 PYSLICE_INLINE void shuffle_as(const pyslice_pattern *pattern, const pyslice_sweep *sweep,
                                    layout how) {
    if (pattern->windows == 1) {
        shuffle_rows(pattern, sweep, 1, how);
    } else if (pattern->windows == 2) {
        shuffle_rows(pattern, sweep, 2, how);
    } else if (pattern->windows == 3) {
        shuffle_rows(pattern, sweep, 3, how);
    } else {
        shuffle_rows(pattern, sweep, 4, how);
    }
}

AVX2 void pyslice_shuffle_avx2(const pyslice_pattern *pattern, const pyslice_sweep *sweep) {
    if (pattern->to_step == 48) {
        shuffle_as(pattern, sweep, TRIPLE);
    } else if (pattern->to_step == 16) {
        shuffle_as(pattern, sweep, ABUTTING);
    } else {
        shuffle_as(pattern, sweep, OVERLAPPING);
    }
}

AVX2 void pyslice_stream_shuffle_avx2(const pyslice_pattern *pattern, const pyslice_sweep *sweep) {
    if (((uintptr_t)sweep->to | (uintptr_t)(sweep->to_row | pattern->to_step)) % 16 != 0) {
        pyslice_shuffle_avx2(pattern, sweep);
    } else if (pattern->to_step == 48) {
        shuffle_as(pattern, sweep, STREAMED_TRIPLE);
    } else {
        shuffle_as(pattern, sweep, STREAMED);
    }
}

AVX2 PYSLICE_INLINE void deinterleave(const pyslice_pattern *pattern, char *const *planes,
                                      const char *from, int64_t steps, int windows, bool stream) {
    const int64_t step_bytes = (int64_t)16 * windows;
    char *to[PYSLICE_MAX_WINDOWS];
    shuffler state;
    load_pattern(&state, pattern, windows, windows);
    memcpy(to, planes, (size_t)windows * sizeof *to);
    for (int p = 0; p < windows; p++) {
        stream &= (uintptr_t)to[p] % 32 == 0;
    }
    for (int64_t step = 0; step < steps; step += 2) {
        __m256i parted[PYSLICE_MAX_WINDOWS];
        const bool both = step + 1 < steps;
        PYSLICE_UNROLL
        for (int64_t w = 0; w < windows; w++) {
            state.from[w] = from + (step * step_bytes) + (16 * w);
            state.steps[w] = both ? step_bytes : 0;
        }
        pyslice_prefetch(state.from[0], DEINTERLEAVE_AHEAD_BYTES);
        pyslice_prefetch(state.from[0], DEINTERLEAVE_AHEAD_BYTES + step_bytes);
        PYSLICE_UNROLL
        for (int p = 0; p < windows; p++) {
            parted[p] = pick_two(&state, windows, p);
        }
        PYSLICE_UNROLL
        for (int p = 0; p < windows; p++) {
            if (both && stream) {
                _mm256_stream_si256((void *)(to[p] + (16 * step)), parted[p]);
            } else if (both) {
                store32(to[p] + (16 * step), parted[p]);
            } else {
                store16(to[p] + (16 * step), _mm256_castsi256_si128(parted[p]));
            }
        }
    }
}

AVX2 void pyslice_deinterleave_avx2(const pyslice_pattern *pattern, char *const *planes,
                                    const char *from, int64_t steps, bool stream) {
    if (pattern->windows == 2) {
        deinterleave(pattern, planes, from, steps, 2, stream);
    } else if (pattern->windows == 3) {
        deinterleave(pattern, planes, from, steps, 3, stream);
    } else {
        deinterleave(pattern, planes, from, steps, 4, stream);
    }
}

#endif

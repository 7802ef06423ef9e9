/* The AVX-512 tables use masks for the ends of rows and, with VBMI, a byte shuffle across 64 bytes.
 * Loops that wait on memory gain nothing from the width, so they stay AVX2's. */
#include "kernels/x86.h"

#include <assert.h>

#ifdef PYSLICE_X86

static inline __mmask64 first_bytes(int64_t count) {
    assert(count >= 1 && count <= 64);
    return ~(uint64_t)0 >> (64 - count);
}

AVX512 PYSLICE_INLINE void copy_masked_unit(char *to, const char *from,
                                            const pyslice_panel *panel) {
    const __mmask64 mask = first_bytes(panel->unit);
    pyslice_prefetch(from, panel->from_ahead);
    pyslice_prefetch(to, panel->to_ahead);
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
}

/* Up to 32 bytes, two plain moves are as fast as a masked one. */
AVX512 static void copy_short(char *to, const char *from, const pyslice_panel *panel) {
    if (panel->unit <= 32) {
        pyslice_copy_short_avx2(to, from, panel);
    } else {
        pyslice_each_unit(to, from, panel, copy_masked_unit);
    }
}

AVX512_VBMI PYSLICE_INLINE void put(char *to, __m512i bytes, bool stream) {
    if (stream) {
        _mm512_stream_si512((void *)to, bytes);
    } else {
        _mm512_storeu_si512(to, bytes);
    }
}

AVX512_VBMI PYSLICE_INLINE void shuffle_rows(const pyslice_pattern *pattern,
                                             const pyslice_sweep *shared, int windows,
                                             bool stream) {
    const pyslice_sweep sweep = *shared;
    const int64_t to_step = pattern->to_step;
    const __mmask64 kept = first_bytes(sweep.last_bytes);
    __m512i picks[PYSLICE_MAX_WINDOWS];
    __mmask64 picked[PYSLICE_MAX_WINDOWS];
    int64_t from_steps[PYSLICE_MAX_WINDOWS];
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        picks[w] = _mm512_loadu_si512(pattern->picks[w]);
        picked[w] = ~_mm512_movepi8_mask(picks[w]);
        from_steps[w] = pattern->from_steps[w];
    }
    for (int64_t row = 0; row < sweep.rows; row++) {
        char *to = sweep.to + (row * sweep.to_row);
        const char *from[PYSLICE_MAX_WINDOWS];
        PYSLICE_UNROLL
        for (int w = 0; w < windows; w++) {
            from[w] = sweep.from[w] + (row * sweep.from_row);
        }
        for (int64_t left = sweep.steps - 1;; left--, to += to_step) {
            __m512i bytes = _mm512_setzero_si512();
            PYSLICE_UNROLL
            for (int w = 0; w < windows; w++) {
                pyslice_prefetch(from[w], sweep.from_ahead);
                bytes = _mm512_mask_permutexvar_epi8(bytes, picked[w], picks[w],
                                                     _mm512_loadu_si512(from[w]));
            }
            if (left == 0) {
                put(to, _mm512_maskz_mov_epi8(kept, bytes), stream);
                break;
            }
            put(to, bytes, stream);
            PYSLICE_UNROLL
            for (int w = 0; w < windows; w++) {
                from[w] += from_steps[w];
            }
        }
    }
}

AVX512_VBMI PYSLICE_INLINE void shuffle_as(const pyslice_pattern *pattern,
                                           const pyslice_sweep *sweep, bool stream) {
    if (pattern->windows == 1) {
        shuffle_rows(pattern, sweep, 1, stream);
    } else if (pattern->windows == 2) {
        shuffle_rows(pattern, sweep, 2, stream);
    } else if (pattern->windows == 3) {
        shuffle_rows(pattern, sweep, 3, stream);
    } else {
        shuffle_rows(pattern, sweep, 4, stream);
    }
}

AVX512_VBMI static void shuffle(const pyslice_pattern *pattern, const pyslice_sweep *sweep) {
    shuffle_as(pattern, sweep, false);
}

AVX512_VBMI static void stream_shuffle(const pyslice_pattern *pattern, const pyslice_sweep *sweep) {
    if (((uintptr_t)sweep->to | (uintptr_t)(sweep->to_row | pattern->to_step)) % 64 != 0) {
        shuffle(pattern, sweep);
    } else {
        shuffle_as(pattern, sweep, true);
    }
}

/* Processors without VBMI slow their clock for wide vectors. Only floats of 16 bits, which take the
 * most work for each byte, gain enough to make up for that. */
static bool repays_the_clock(const pyslice_panel *panel) {
    return pyslice_size_of(panel->to_type) <= 2 && pyslice_size_of(panel->from_type) <= 2 &&
           (pyslice_is_float(panel->to_type) || pyslice_is_float(panel->from_type));
}

static void cast_sparingly(char *to, const char *from, const pyslice_panel *panel) {
    (repays_the_clock(panel) ? pyslice_cast_avx512 : pyslice_cast_avx2)(to, from, panel);
}

static void add_sparingly(char *to, const char *from, const pyslice_panel *panel) {
    (repays_the_clock(panel) ? pyslice_add_avx512 : pyslice_add_avx2)(to, from, panel);
}

const pyslice_kernels pyslice_avx512bw_kernels = {
    PYSLICE_AVX2_SLOTS,   .name = "avx512bw",     .copy_short = copy_short,
    .add = add_sparingly, .cast = cast_sparingly,
};

const pyslice_kernels pyslice_avx512_kernels = {
    PYSLICE_AVX2_SLOTS,
    .name = "avx512",
    .copy_short = copy_short,
    .add = pyslice_add_avx512,
    .cast = pyslice_cast_avx512,
    .transpose_wide = pyslice_transpose_avx512,
    .shuffle = shuffle,
    .stream_shuffle = stream_shuffle,
    .vector = 64,
    .has_triples = false,
    .with_triples = &pyslice_avx2_kernels,
};

#endif

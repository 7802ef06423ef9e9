/* This is the NEON table, for 64-bit Arm. NEON is part of the baseline there, so the portable rows
 * already compile to it. Arm cores also switch to streaming stores by themselves. */
#include "kernels/loops.h"

#ifdef PYSLICE_NEON

#include <arm_neon.h>

PYSLICE_INLINE uint8x16_t load16(const void *from) { return vld1q_u8(from); }

PYSLICE_INLINE void store16(void *to, uint8x16_t value) { vst1q_u8(to, value); }

PYSLICE_INLINE void zip(uint8x16_t a, uint8x16_t b, int unit, uint8x16_t *halves) {
    if (unit == 1) {
        halves[0] = vzip1q_u8(a, b);
        halves[1] = vzip2q_u8(a, b);
    } else if (unit == 2) {
        halves[0] = (uint8x16_t)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b);
        halves[1] = (uint8x16_t)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b);
    } else if (unit == 4) {
        halves[0] = (uint8x16_t)vzip1q_u32((uint32x4_t)a, (uint32x4_t)b);
        halves[1] = (uint8x16_t)vzip2q_u32((uint32x4_t)a, (uint32x4_t)b);
    } else {
        halves[0] = (uint8x16_t)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b);
        halves[1] = (uint8x16_t)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b);
    }
}

/* Transposes one square, which takes log2(side) perfect shuffles. */
PYSLICE_INLINE void transpose_block(char *to, int64_t to_row, const char *from, int64_t from_col,
                                    int unit) {
    const int64_t side = 16 / unit;
    uint8x16_t lines[16];
    uint8x16_t zipped[16];
    PYSLICE_UNROLL
    for (int64_t i = 0; i < side; i++) {
        lines[i] = load16(from + (i * from_col));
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
        store16(to + (i * to_row), lines[i]);
    }
}

static void transpose(char *to, const char *from, const pyslice_panel *panel) {
    if (!pyslice_holds_square(panel)) {
        pyslice_copy_short_portable(to, from, panel);
    } else if (panel->unit == 1) {
        pyslice_each_block(to, from, panel, 1, 16, 16, transpose_block);
    } else if (panel->unit == 2) {
        pyslice_each_block(to, from, panel, 2, 8, 8, transpose_block);
    } else if (panel->unit == 4) {
        pyslice_each_block(to, from, panel, 4, 4, 4, transpose_block);
    } else {
        pyslice_each_block(to, from, panel, 8, 2, 2, transpose_block);
    }
}

PYSLICE_INLINE void shuffle_rows(const pyslice_pattern *pattern, const pyslice_sweep *shared,
                                 int windows) {
    static const uint8_t places[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const pyslice_sweep sweep = *shared;
    const int64_t to_step = pattern->to_step;
    const uint8x16_t kept = vcltq_u8(load16(places), vdupq_n_u8((uint8_t)sweep.last_bytes));
    uint8x16_t picks[PYSLICE_MAX_WINDOWS];
    int64_t from_steps[PYSLICE_MAX_WINDOWS];
    PYSLICE_UNROLL
    for (int w = 0; w < windows; w++) {
        picks[w] = load16(pattern->picks[w]);
        from_steps[w] = pattern->from_steps[w];
    }
    for (int64_t row = 0; row < sweep.rows; row++) {
        pyslice_prefetch(sweep.from[0] + (row * sweep.from_row), sweep.from_ahead);
        for (int64_t step = 0; step < sweep.steps; step++) {
            uint8x16_t bytes = vdupq_n_u8(0);
            PYSLICE_UNROLL
            for (int w = 0; w < windows; w++) {
                const char *from = sweep.from[w] + (row * sweep.from_row) + (step * from_steps[w]);
                bytes = vorrq_u8(bytes, vqtbl1q_u8(load16(from), picks[w]));
            }
            if (step == sweep.steps - 1) {
                bytes = vandq_u8(bytes, kept);
            }
            store16(sweep.to + (row * sweep.to_row) + (step * to_step), bytes);
        }
    }
}

static void shuffle(const pyslice_pattern *pattern, const pyslice_sweep *sweep) {
    if (pattern->windows == 1) {
        shuffle_rows(pattern, sweep, 1);
    } else if (pattern->windows == 2) {
        shuffle_rows(pattern, sweep, 2);
    } else if (pattern->windows == 3) {
        shuffle_rows(pattern, sweep, 3);
    } else {
        shuffle_rows(pattern, sweep, 4);
    }
}

const pyslice_kernels pyslice_neon_kernels = {
    PYSLICE_PORTABLE_SLOTS,    .name = "neon",     .transpose = transpose, .add = pyslice_add_neon,
    .cast = pyslice_cast_neon, .shuffle = shuffle, .vector = 16,
};

#endif

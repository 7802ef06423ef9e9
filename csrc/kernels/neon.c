/* This is the NEON table, for 64-bit Arm. NEON is part of the baseline there, so the portable rows
 * already compile to it. Arm cores also switch to streaming stores by themselves. */
#include "kernels/loops.h"

#ifdef PYSLICE_NEON

#include <arm_neon.h>

#define TARGET
#define LANES 1
typedef uint8x16_t vector;

#include "kernels/squares.h"

PYSLICE_INLINE uint8x16_t load16(const void *from) { return vld1q_u8(from); }

PYSLICE_INLINE void store16(void *to, uint8x16_t value) { vst1q_u8(to, value); }

/* ---- Transposes, whose vectors have one lane ---- */

LANEWISE vector load_each_lane(const char *from, int64_t apart) {
    (void)apart;
    return load16(from);
}

LANEWISE vector pick(vector bytes, vector picks) { return vqtbl1q_u8(bytes, picks); }

LANEWISE vector zip(vector a, vector b, int size, bool high) {
    switch (size) {
    case 1:
        return high ? vzip2q_u8(a, b) : vzip1q_u8(a, b);
    case 2:
        return (vector)(high ? vzip2q_u16((uint16x8_t)a, (uint16x8_t)b)
                             : vzip1q_u16((uint16x8_t)a, (uint16x8_t)b));
    case 4:
        return (vector)(high ? vzip2q_u32((uint32x4_t)a, (uint32x4_t)b)
                             : vzip1q_u32((uint32x4_t)a, (uint32x4_t)b));
    default:
        return (vector)(high ? vzip2q_u64((uint64x2_t)a, (uint64x2_t)b)
                             : vzip1q_u64((uint64x2_t)a, (uint64x2_t)b));
    }
}

LANEWISE void store_lane(char *to, vector bytes, int lane, int64_t size, bool is_ragged) {
    (void)lane;
    if (is_ragged) {
        vst1_u8((void *)to, vget_low_u8(bytes));
        vst1_u8((void *)(to + size - 8), vget_high_u8(bytes));
    } else {
        store16(to, bytes);
    }
}

/* ---- Shuffles ---- */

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
    PYSLICE_PORTABLE_SLOTS,
    .name = "neon",
    .transpose = transpose_by_lanes,
    .add = pyslice_add_neon,
    .cast = pyslice_cast_neon,
    .shuffle = shuffle,
    .vector = 16,
};

#endif

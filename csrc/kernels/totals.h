/* This header has the loops of the kernel `total`.
 *
 * A file that includes it first defines TARGET, the attribute of its functions. Afterwards it
 * defines `total_one` and `total_group`. */
#ifndef PYSLICE_KERNEL_TOTALS_H
#define PYSLICE_KERNEL_TOTALS_H

#include "kernels/loops.h"

enum { TOTAL_BYTES = 8, TOTAL_GROUP = 16 };

/* Adds one number to a total. */
TARGET PYSLICE_INLINE void total_one(char *to, const char *from, pyslice_type type);
/* Adds TOTAL_GROUP numbers, which lie `step` apart, to as many totals that abut. */
TARGET PYSLICE_INLINE void total_group(char *to, const char *from, int64_t step, pyslice_type type);

TARGET PYSLICE_INLINE void total_each(char *restrict to, const char *restrict from, int64_t count,
                                      int64_t to_step, int64_t from_step, pyslice_type type) {
    for (int64_t i = 0; i < count; i++) {
        total_one(to + (i * to_step), from + (i * from_step), type);
    }
}

/* Adds a row to totals that abut, or with a `to_step` of 0 to the same group of totals over and
 * over. */
TARGET PYSLICE_INLINE void total_row(char *to, const char *from, pyslice_panel panel,
                                     int64_t to_step, pyslice_type type) {
    const int64_t size = pyslice_size_of(type);
    const int64_t step = panel.from_col;
    int64_t at = 0;
    for (; step == size && at + TOTAL_GROUP <= panel.cols; at += TOTAL_GROUP) {
        pyslice_prefetch(from + (at * size), panel.from_ahead);
        total_group(to + (at * to_step), from + (at * size), size, type);
    }
    for (; at + TOTAL_GROUP <= panel.cols; at += TOTAL_GROUP) {
        pyslice_prefetch(from + (at * step), panel.from_ahead);
        pyslice_prefetch(from + ((at + (TOTAL_GROUP / 2)) * step), panel.from_ahead);
        total_group(to + (at * to_step), from + (at * step), step, type);
    }
    total_each(to + (at * to_step), from + (at * step), panel.cols - at, TOTAL_BYTES, step, type);
}

/* Adds a row to one total by way of a group of them, so that no sum waits for the one before. */
TARGET PYSLICE_INLINE void total_to_one(char *to, const char *from, pyslice_panel panel,
                                        pyslice_type type) {
    const pyslice_type wide = pyslice_type_of_totals(type);
    _Alignas(PYSLICE_LINE) char lanes[TOTAL_GROUP * TOTAL_BYTES] = {0};
    total_row(lanes, from, panel, 0, type);
    PYSLICE_UNROLL
    for (int64_t half = TOTAL_GROUP / 2; half > 0; half /= 2) {
        total_each(lanes, lanes + (half * TOTAL_BYTES), half, TOTAL_BYTES, TOTAL_BYTES, wide);
    }
    total_one(to, lanes, wide);
}

TARGET PYSLICE_INLINE void total_rows(char *to, const char *from, pyslice_panel panel,
                                      pyslice_type type) {
    for (int64_t row = 0; row < panel.rows; row++) {
        char *out = to + (row * panel.to_row);
        const char *in = from + (row * panel.from_row);
        if (panel.to_col == 0) {
            total_to_one(out, in, panel, type);
        } else if (panel.to_col == TOTAL_BYTES) {
            total_row(out, in, panel, TOTAL_BYTES, type);
        } else {
            total_each(out, in, panel.cols, panel.to_col, panel.from_col, type);
        }
    }
}

/* This is one case of a switch on the type. A sum of integers wraps, so signed ones need no loop.
 */
#define PYSLICE_TOTAL_CASE(name)                                                                   \
    case PYSLICE_TYPE_##name:                                                                      \
        if (!pyslice_is_signed(PYSLICE_TYPE_##name)) {                                             \
            total_rows(to, from, *panel, PYSLICE_TYPE_##name);                                     \
        }                                                                                          \
        break;

#endif

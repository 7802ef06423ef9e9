/* Loop skeletons that the tables fill in with their own inlined bodies. */
#ifndef PYSLICE_LOOPS_H
#define PYSLICE_LOOPS_H

#include "kernels/kernels.h"

#include <string.h>

/* A target that is written in order is better left to the processor, and has no `to_ahead`. */
PYSLICE_INLINE void pyslice_prefetch_target(const char *to, const pyslice_box *box) {
    if (box->to_ahead != 0) {
        pyslice_prefetch(to, box->to_ahead);
    }
}

typedef void pyslice_unit_body(char *to, const char *from, const pyslice_box *box);

PYSLICE_INLINE void pyslice_each_unit(char *to, const char *from, const pyslice_box *shared,
                                      pyslice_unit_body *body) {
    const pyslice_box box = *shared; /* a copy, which no store can alias */
    for (int64_t row = 0; row < box.rows; row++) {
        char *to_row = to + (row * box.to_row);
        const char *from_row = from + (row * box.from_row);
        for (int64_t col = 0; col < box.cols; col++) {
            body(to_row + (col * box.to_col), from_row + (col * box.from_col), &box);
        }
    }
}

PYSLICE_INLINE void pyslice_add_number(char *to, const char *from, int size) {
    if (size == sizeof(float)) {
        float sum = 0;
        float term = 0;
        memcpy(&sum, to, sizeof sum);
        memcpy(&term, from, sizeof term);
        sum += term;
        memcpy(to, &sum, sizeof sum);
    } else {
        double sum = 0;
        double term = 0;
        memcpy(&sum, to, sizeof sum);
        memcpy(&term, from, sizeof term);
        sum += term;
        memcpy(to, &sum, sizeof sum);
    }
}

/* Covers a box with blocks that `body` transposes, each `cols` by `rows`. The last block of each
 * axis overlaps the one before. The source is read along its rows, a strip at a time. */
typedef void pyslice_block_body(char *to, int64_t to_row, const char *from, int64_t from_col,
                                int unit);

PYSLICE_INLINE void pyslice_each_block(char *to, const char *from, const pyslice_box *shared,
                                       int unit, int cols, int rows, pyslice_block_body *body) {
    pyslice_box box = *shared;
    if (box.cols < cols || box.rows < rows) {
        pyslice_copy_short_portable(to, from, shared);
        return;
    }
    if (box.from_row < 0) {
        to += (box.rows - 1) * box.to_row;
        from += (box.rows - 1) * box.from_row;
        box.to_row = -box.to_row;
    }
    for (int64_t next_col = 0; next_col < box.cols; next_col += cols) {
        const int64_t col = next_col < box.cols - cols ? next_col : box.cols - cols;
        for (int64_t next_row = 0; next_row < box.rows; next_row += rows) {
            const int64_t row = next_row < box.rows - rows ? next_row : box.rows - rows;
            const char *corner = from + (col * box.from_col) + (row * unit);
            if (box.from_ahead != 0 && (next_row * unit) % PYSLICE_LINE == 0) {
                for (int i = 0; i < cols; i++) {
                    pyslice_prefetch(corner, (i * box.from_col) + box.from_ahead);
                }
            }
            body(to + (row * box.to_row) + (col * unit), box.to_row, corner, box.from_col, unit);
        }
    }
}

#endif

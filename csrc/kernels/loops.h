/* These are the skeletons of loops, which each table fills in with its own inlined bodies. */
#ifndef PYSLICE_LOOPS_H
#define PYSLICE_LOOPS_H

#include "kernels/slots.h"

#include <assert.h>
#include <string.h>

/* A target that is written in order is better left to the processor, and has no `to_ahead`. */
PYSLICE_INLINE void pyslice_prefetch_target(const char *to, const pyslice_panel *panel) {
    if (panel->to_ahead != 0) {
        pyslice_prefetch(to, panel->to_ahead);
    }
}

typedef void pyslice_unit_body(char *to, const char *from, const pyslice_panel *panel);

PYSLICE_INLINE void pyslice_each_unit(char *to, const char *from, const pyslice_panel *shared,
                                      pyslice_unit_body *body) {
    const pyslice_panel panel = *shared; /* No store can alias this copy. */
    for (int64_t row = 0; row < panel.rows; row++) {
        char *to_row = to + (row * panel.to_row);
        const char *from_row = from + (row * panel.from_row);
        for (int64_t col = 0; col < panel.cols; col++) {
            body(to_row + (col * panel.to_col), from_row + (col * panel.from_col), &panel);
        }
    }
}

/* Returns whether a panel holds a square with sides of 16 bytes, the smallest block to transpose.
 */
PYSLICE_INLINE bool pyslice_holds_square(const pyslice_panel *panel) {
    return panel->cols * panel->unit >= 16 && panel->rows * panel->unit >= 16;
}

/* pyslice_each_block covers a panel with blocks of `cols` by `rows`, which `body` transposes. The
 * panel must hold at least one block. The last block of each axis overlaps the one before. The
 * source is read along its rows, a strip at a time. */
typedef void pyslice_block_body(char *to, int64_t to_row, const char *from, int64_t from_col,
                                int unit);

PYSLICE_INLINE void pyslice_each_block(char *to, const char *from, const pyslice_panel *shared,
                                       int unit, int cols, int rows, pyslice_block_body *body) {
    pyslice_panel panel = *shared;
    assert(panel.unit == unit && panel.to_col == unit);
    assert(panel.from_row == unit || panel.from_row == -unit);
    assert(panel.cols >= cols && panel.rows >= rows);
    if (panel.from_row < 0) {
        to += (panel.rows - 1) * panel.to_row;
        from += (panel.rows - 1) * panel.from_row;
        panel.to_row = -panel.to_row;
    }
    for (int64_t next_col = 0; next_col < panel.cols; next_col += cols) {
        const int64_t col = next_col < panel.cols - cols ? next_col : panel.cols - cols;
        for (int64_t next_row = 0; next_row < panel.rows; next_row += rows) {
            const int64_t row = next_row < panel.rows - rows ? next_row : panel.rows - rows;
            const char *corner = from + (col * panel.from_col) + (row * unit);
            if (panel.from_ahead != 0 && (next_row * unit) % PYSLICE_LINE == 0) {
                for (int i = 0; i < cols; i++) {
                    pyslice_prefetch(corner, (i * panel.from_col) + panel.from_ahead);
                }
            }
            body(to + (row * panel.to_row) + (col * unit), panel.to_row, corner, panel.from_col,
                 unit);
        }
    }
}

#endif

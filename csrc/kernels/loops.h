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

#endif

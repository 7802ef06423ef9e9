/* Short inner axes, reversals and small steps, as byte shuffles.
 *
 * The innermost loops fill a cell of the target that fits a vector. The next loop repeats the cell,
 * so a few cells at a time are one fixed pattern of source bytes, with zeros in any gaps. */
#ifndef PYSLICE_SHUFFLE_H
#define PYSLICE_SHUFFLE_H

#include "kernels/kernels.h"
#include "move/nest.h"

typedef struct pyslice_shuffler {
    const pyslice_kernels *kernels;
    pyslice_span source;
    int64_t store_bytes;                  /* that a step writes */
    int64_t cells;                        /* in a step of the pattern */
    int64_t windows[PYSLICE_MAX_WINDOWS]; /* ascending offsets from a step's first unit */
    int unit_count;                       /* in a cell */
    bool has_gaps;
    int32_t unit_to[PYSLICE_MAX_VECTOR]; /* the offsets of a step's units, the first cell's first */
    int64_t unit_from[PYSLICE_MAX_VECTOR];
    pyslice_pattern pattern;
} pyslice_shuffler;

/* Takes the first `depth` loops for the cell and the next for its repeats. False if that is no
 * gain. A cell starts `lead` bytes of gap before its first unit, and so does the `to` of a panel.
 * `to_stream` asks for steps of whole vectors, even at the price of more windows. */
bool pyslice_prepare_shuffle(pyslice_shuffler *shuffler, const pyslice_kernels *kernels,
                             const pyslice_loop *loops, int depth, int64_t lead,
                             pyslice_span source, bool to_stream);

/* Moves a panel whose columns are cells. If `limit` is not NULL, the bytes from `to` up to it that
 * are none of the panel's may be zeroed; a cell with gaps needs that. */
void pyslice_shuffle(const pyslice_shuffler *shuffler, char *to, const char *from,
                     const pyslice_panel *panel, const char *limit);

#endif

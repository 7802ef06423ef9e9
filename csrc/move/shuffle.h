/* Byte shuffles move short inner axes, reversals and small steps.
 *
 * The innermost loops fill a cell of the target that fits a vector, such as one pixel. The next
 * loop repeats the cell. So a few cells at a time are one fixed pattern of source bytes, with zeros
 * in any gaps. */
#ifndef PYSLICE_SHUFFLE_H
#define PYSLICE_SHUFFLE_H

#include "kernels/kernels.h"
#include "move/nest.h"

typedef struct pyslice_shuffler {
    const pyslice_kernels *kernels;
    pyslice_span source;
    int64_t store_bytes;                  /* the bytes that one step writes */
    int64_t cells;                        /* the number of cells in one step */
    int64_t windows[PYSLICE_MAX_WINDOWS]; /* ascending offsets from a step's first unit */
    int unit_count;                       /* the number of units in a cell */
    bool has_gaps;
    int32_t unit_to[PYSLICE_MAX_VECTOR]; /* the offsets of a step's units, the first cell's first */
    int64_t unit_from[PYSLICE_MAX_VECTOR];
    pyslice_pattern pattern;
} pyslice_shuffler;

/* Prepares a shuffle whose cell is the first `depth` loops, and which the next loop repeats.
 * Returns false if that would be no faster than copying by units.
 *
 * A cell starts with `lead` bytes of gap before its first unit, and the `to` of a panel points
 * there. `to_stream` asks for steps of whole vectors, even if they need more windows. */
bool pyslice_prepare_shuffle(pyslice_shuffler *shuffler, const pyslice_kernels *kernels,
                             const pyslice_loop *loops, int depth, int64_t lead,
                             pyslice_span source, bool to_stream);

/* Moves a panel whose columns are cells. If `limit` is not NULL, any byte between `to` and `limit`
 * that is not the panel's may be zeroed. A cell with gaps needs such a limit. */
void pyslice_shuffle(const pyslice_shuffler *shuffler, char *to, const char *from,
                     const pyslice_panel *panel, const char *limit);

#endif

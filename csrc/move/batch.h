/* A batch is several moves that are done together, such as the regions of a fused function. */
#ifndef PYSLICE_BATCH_H
#define PYSLICE_BATCH_H

#include "move/nest.h"

/* A part is one move of a batch. Its loops run over elements, with the outermost of the target
 * first. Each has a count over 1, and a `to` stride that is positive. */
typedef struct pyslice_part {
    char *to;
    const char *from;
    int64_t itemsize; /* of the source */
    pyslice_operation operation;
    int depth; /* It is 0 for a single element. */
    const pyslice_loop *loops;
} pyslice_part;

/* Does all the parts, in any order. No target may overlap another, or any source. A zeroing and a
 * rehearsal must be given the same address and strides for both sides. */
void pyslice_move_batch(const pyslice_part *parts, int64_t count);

#endif

/* A batch is several moves that are done together, such as the regions of a fused function. */
#ifndef PYSLICE_BATCH_H
#define PYSLICE_BATCH_H

#include "move/part.h"

/* Does all the parts, in any order. No target may overlap another, or any source. A zeroing and a
 * rehearsal must be given the same address and strides for both sides. It is fastest if parts that
 * share cache lines are neighbours in the list. */
void pyslice_move_batch(const pyslice_part *parts, int64_t count);

/* Does the same for parts of a larger move, whose policy is given. If that is NULL, one is chosen.
 */
void pyslice_move_parts(const pyslice_part *parts, int64_t count, const pyslice_policy *policy);

#endif

/* Copies, casts, sums and zeroings between two strided arrays. Every other move builds on these. */
#ifndef PYSLICE_COPY_H
#define PYSLICE_COPY_H

#include "move/nest.h"
#include "move/policy.h"

/* Moves a nest, which for a cast must be a nest by elements. If the nest is part of a larger move,
 * `policy` is that move's. If it is NULL, a policy is chosen by the nest's size. */
void pyslice_move_nest(const pyslice_nest *nest, pyslice_operation operation,
                       const pyslice_policy *policy);

/* Does the same for two arrays, which are given as for pyslice_move_as. */
void pyslice_move(const pyslice_array *target, const pyslice_array *source,
                  pyslice_operation operation, const pyslice_policy *policy);

#endif

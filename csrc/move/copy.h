/* Copies, casts, sums and zeroings between two strided arrays. Every other move builds on these. */
#ifndef PYSLICE_COPY_H
#define PYSLICE_COPY_H

#include "move/nest.h"
#include "move/policy.h"

/* `policy` is NULL to choose one by the nest's size, or that of a larger move that it is part of.
 * A cast takes a nest by elements. */
void pyslice_move_nest(const pyslice_nest *nest, pyslice_operation operation,
                       const pyslice_policy *policy);

/* The same for two arrays, as in pyslice_move_as. */
void pyslice_move(const pyslice_array *target, const pyslice_array *source,
                  pyslice_operation operation, const pyslice_policy *policy);

#endif

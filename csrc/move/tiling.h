/* Divides a nest into tiles that suit the caches, and spreads them over the threads. */
#ifndef PYSLICE_TILING_H
#define PYSLICE_TILING_H

#include "move/mover.h"

/* `policy` is NULL to choose one by the nest's size, or that of a larger move that it is part of.
 * A cast takes a nest by elements. */
void pyslice_move_nest(const pyslice_nest *nest, pyslice_operation operation,
                       const pyslice_policy *policy);

/* The same for two arrays, as in pyslice_move_as. */
void pyslice_move(const pyslice_array *target, const pyslice_array *source,
                  pyslice_operation operation, const pyslice_policy *policy);

#endif

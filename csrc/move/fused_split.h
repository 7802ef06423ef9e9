/* A split or a join of a few pieces with short rows, in one pass over the whole. */
#ifndef PYSLICE_FUSED_SPLIT_H
#define PYSLICE_FUSED_SPLIT_H

#include "move/operation.h"
#include "move/policy.h"

/* False, with nothing written, if the layouts do not suit it. The whole is not empty, and
 * there is no cast. */
bool pyslice_try_fused_split(const pyslice_partition *partition, const pyslice_policy *policy);

#endif

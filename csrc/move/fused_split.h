/* A fused split or join moves a few pieces with short rows in one pass over the whole. */
#ifndef PYSLICE_FUSED_SPLIT_H
#define PYSLICE_FUSED_SPLIT_H

#include "move/operation.h"
#include "move/policy.h"

/* Returns false, having written nothing, if the layouts do not suit a fused move. The whole must
 * not be empty, and the operation must not cast. */
bool pyslice_try_fused_split(const pyslice_partition *partition, const pyslice_policy *policy);

#endif

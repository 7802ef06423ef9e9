/* A split or a join of a few pieces with short rows, in one pass over the whole. */
#ifndef PYSLICE_FUSED_SPLIT_H
#define PYSLICE_FUSED_SPLIT_H

#include "move/policy.h"
#include "pyslice/move.h"

/* A whole and its pieces, as pyslice_split and pyslice_join take them. */
typedef struct pyslice_partition {
    const pyslice_array *whole;
    int axis;
    const pyslice_piece *pieces;
    int64_t count;
    bool joins;
} pyslice_partition;

/* False, with nothing written, if the layouts do not suit it. The whole is not empty. */
bool pyslice_try_fused_split(const pyslice_partition *partition, const pyslice_policy *policy);

#endif

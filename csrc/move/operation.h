/* These are the moves of pyslice/move.h, for arrays whose numbers may be of two types. */
#ifndef PYSLICE_OPERATION_H
#define PYSLICE_OPERATION_H

#include "kernels/types.h"
#include "pyslice/move.h"

typedef enum pyslice_action {
    PYSLICE_COPY,
    PYSLICE_ZERO,
    PYSLICE_ADD,
    /* a cast that writes nothing, and only raises its floating-point exceptions */
    PYSLICE_REHEARSE,
} pyslice_action;

/* If the two types differ, each item is one number, and is cast on its way as kernels.h describes.
 * If they are equal, only a sum looks at them, and an item may hold several numbers. */
typedef struct pyslice_operation {
    pyslice_action action;
    pyslice_type to, from;
} pyslice_operation;

static const pyslice_operation pyslice_copying = {.action = PYSLICE_COPY};
static const pyslice_operation pyslice_zeroing = {.action = PYSLICE_ZERO};

static inline bool pyslice_casts(pyslice_operation operation) {
    return operation.to != operation.from;
}

static inline bool pyslice_computes(pyslice_operation operation) {
    return operation.action == PYSLICE_ADD || pyslice_casts(operation);
}

/* Moves `source` to `target`. A zeroing ignores its source. A rehearsal must be given its source as
 * the target too. */
void pyslice_move_as(const pyslice_array *target, const pyslice_array *source,
                     pyslice_operation operation);

/* The operation of a scatter or an update must be a copy, with or without a cast. */
void pyslice_scatter_as(const pyslice_array *whole, const pyslice_range *ranges,
                        const pyslice_array *values, bool zeroed, pyslice_operation operation);

/* Writes `values` as a scatter does, and the other elements from `rest`, which has the whole's
 * shape and item size. */
void pyslice_update_as(const pyslice_array *whole, const pyslice_range *ranges,
                       const pyslice_array *values, const pyslice_array *rest,
                       pyslice_operation operation);

/* A partition is a whole and its pieces, as pyslice_split and pyslice_join take them. */
typedef struct pyslice_partition {
    const pyslice_array *whole;
    int axis;
    const pyslice_piece *pieces;
    int64_t count;
    bool joins;
    pyslice_operation operation;
} pyslice_partition;

void pyslice_move_pieces(pyslice_partition partition);

#endif

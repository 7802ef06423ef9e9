/* A part is one move of a batch. It can be cut into bands, which are moved one at a time. */
#ifndef PYSLICE_PART_H
#define PYSLICE_PART_H

#include "move/nest.h"
#include "move/policy.h"

/* A part's loops run over elements, with the outermost of the target first. Each has a count over
 * 1, and a `to` stride that is positive. */
typedef struct pyslice_part {
    char *to;
    const char *from;
    int64_t itemsize; /* of the source */
    pyslice_operation operation;
    int depth; /* It is 0 for a single element. */
    const pyslice_loop *loops;
} pyslice_part;

/* This is one of `count` shares of a job, which are about equal. */
typedef struct pyslice_band {
    int64_t index, count;
} pyslice_band;

/* Returns where band `index` of `count` starts among `length` steps. */
static inline int64_t pyslice_band_start(int64_t length, int64_t index, int64_t count) {
    return (length / count * index) + (length % count * index / count);
}

static inline int64_t pyslice_target_itemsize(const pyslice_part *part) {
    return pyslice_casts(part->operation) ? pyslice_size_of(part->operation.to) : part->itemsize;
}

static inline int64_t pyslice_count_items(const pyslice_part *part) {
    return pyslice_count_bytes(part->loops, part->depth);
}

/* Estimates the total size of the cache lines that a part reads and writes. */
int64_t pyslice_part_traffic(const pyslice_part *part);

/* Returns how many bands a part can have that all have long runs on both sides. It is at least 1.
 */
int64_t pyslice_most_bands(const pyslice_part *part);

/* Moves a part, whose loops may have counts of 1. `policy` is as for pyslice_move_nest. */
void pyslice_move_part(const pyslice_part *part, const pyslice_policy *policy);

/* Moves one band of a part. Parts that have the same outer loops are cut at the same places. */
void pyslice_move_band(const pyslice_part *part, pyslice_band band, const pyslice_policy *policy);

#endif

/* A list of regions says where each element of an array comes from, without moving any.
 *
 * The array's elements are numbered in C order, so a reshape changes nothing in its list. */
#ifndef PYSLICE_REGIONS_H
#define PYSLICE_REGIONS_H

#include "move/nest.h"

/* An array with regions has at most this many elements, so that no sum of positions overflows. */
#define PYSLICE_MAX_REGION_SIZE (INT64_C(1) << 60)

/* A region copies a strided view of one source. Its `to` numbers count the array's elements, and
 * its `from` numbers are in the unit of the source's strides. A fill has `from` strides of 0.
 *
 * Each loop has a count over 1, and a `to` stride that is longer than all the later loops together
 * reach. So the positions ascend, and there are fewer than PYSLICE_MAX_RANK loops. */
typedef struct pyslice_region {
    int source; /* a number that the caller chose */
    int depth;
    int64_t to, from; /* the first element */
    pyslice_loop *loops;
} pyslice_region;

/* The regions of one array are disjoint, and cover it. A list of zeros is empty. */
typedef struct pyslice_regions {
    int64_t count;
    pyslice_region *items;
    int64_t capacity;
    int width; /* Each item has room for this many loops. */
} pyslice_regions;

/* Returns the distance from the first position of these loops to the last. */
static inline int64_t pyslice_reach(const pyslice_loop *loops, int depth) {
    int64_t reach = 0;
    for (int i = 0; i < depth; i++) {
        reach += (loops[i].count - 1) * loops[i].to;
    }
    return reach;
}

/* Returns whether each `to` stride is longer than all the later loops together reach. */
bool pyslice_ascends(const pyslice_region *region);

/* Drops loops of one step, makes each `to` stride positive, sorts the loops, and merges those that
 * continue each other. The region still copies the same elements to the same places. */
void pyslice_tidy_region(pyslice_region *region);

/* Appends a copy of a region as it is. Like all the functions here that return a status, it may
 * give PYSLICE_OUT_OF_MEMORY, and the list must be released whatever the status. */
pyslice_status pyslice_push_region(pyslice_regions *regions, const pyslice_region *region);

/* Tidies a region, and appends it. If it repeats the last one at a fixed distance, as the four
 * phases of an image do, the two become one region with a loop more. `region` is changed, and its
 * loops must have room for PYSLICE_MAX_RANK. */
pyslice_status pyslice_add_region(pyslice_regions *regions, pyslice_region *region);

/* Appends the one region of a whole source, or nothing if that is empty. Without `strides`, the
 * source is in C order with items of `itemsize`. */
pyslice_status pyslice_add_source(pyslice_regions *regions, int source, int rank,
                                  const int64_t *shape, const int64_t *strides, int64_t itemsize);

void pyslice_release_regions(pyslice_regions *regions);

#endif

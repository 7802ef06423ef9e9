/* A mapping sends the elements of an array to new positions, axis by axis. Every primitive is one,
 * and this is the only code that cuts regions. */
#ifndef PYSLICE_MAPPING_H
#define PYSLICE_MAPPING_H

#include "regions/regions.h"

/* Of an axis of `length`, the elements from `first` to `last` at a distance of `step` are kept.
 * Each goes `stride` further than the one before. */
typedef struct pyslice_mapped_axis {
    int64_t length, first, last, step;
    int64_t stride;
    int64_t inner; /* the number of elements in the axes after this one */
} pyslice_mapped_axis;

typedef struct pyslice_mapping {
    int64_t offset; /* where the first element that is kept goes */
    int rank;
    pyslice_mapped_axis axes[PYSLICE_MAX_RANK];
} pyslice_mapping;

static inline void pyslice_begin_mapping(pyslice_mapping *mapping, int64_t offset) {
    mapping->offset = offset;
    mapping->rank = 0;
}

/* Adds an axis in front of those that the mapping has. The range must not be empty. */
void pyslice_map_axis(pyslice_mapping *mapping, int64_t length, pyslice_range range,
                      int64_t stride);

/* A visitor gets a region that is not yet tidy, and may change it. The loops have room for
 * PYSLICE_MAX_RANK, and each of them runs along one axis of the mapping. */
typedef pyslice_status pyslice_visitor(pyslice_region *region, void *context);

/* Visits what the mapping makes of a region. That is several regions where a loop runs across the
 * end of an axis, or is kept only in part. Each cut lowers `*budget`, and PYSLICE_LIMIT_EXCEEDED
 * means that it ran out. */
pyslice_status pyslice_map_region(const pyslice_region *region, const pyslice_mapping *mapping,
                                  int64_t *budget, pyslice_visitor *visit, void *context);

#endif

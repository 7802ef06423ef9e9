/* These are the primitives of a fused function, each as what it does to a list of regions. A
 * reshape and a cast need no function here, since they leave the list as it is.
 *
 * Each primitive appends to `result`, which must not be empty as an array. It gives
 * PYSLICE_LIMIT_EXCEEDED if the list would outgrow both PYSLICE_MAX_REGIONS and its operand's. The
 * caller should then write the operand out, since the one region of a source never does. */
#ifndef PYSLICE_PRIMITIVES_H
#define PYSLICE_PRIMITIVES_H

#include "regions/regions.h"

enum { PYSLICE_MAX_REGIONS = 256 };

typedef struct pyslice_operand {
    const pyslice_regions *regions;
    int rank;
    const int64_t *shape;
} pyslice_operand;

/* Takes one range of each axis. */
pyslice_status pyslice_slice_regions(pyslice_operand operand, const pyslice_range *ranges,
                                     pyslice_regions *result);

/* Axis i of the result is axis `axes[i]` of the operand. */
pyslice_status pyslice_permute_regions(pyslice_operand operand, const int64_t *axes,
                                       pyslice_regions *result);

pyslice_status pyslice_broadcast_regions(pyslice_operand operand, int rank, const int64_t *shape,
                                         pyslice_regions *result);

/* Makes one operand's part of a concatenation, which starts at `start` on an axis of `length`. */
pyslice_status pyslice_place_regions(pyslice_operand operand, int axis, int64_t start,
                                     int64_t length, pyslice_regions *result);

/* Makes every window of `length` along an axis. The elements of a window are a new last axis. */
pyslice_status pyslice_window_regions(pyslice_operand operand, int axis, int64_t length,
                                      pyslice_regions *result);

/* Makes the `to` numbers offsets in an array with these strides. No primitive can follow this. */
pyslice_status pyslice_stride_regions(pyslice_operand operand, const int64_t *strides,
                                      pyslice_regions *result);

#endif

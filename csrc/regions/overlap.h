/* These functions tell whether the terms of an adjoint reach any element twice. */
#ifndef PYSLICE_OVERLAP_H
#define PYSLICE_OVERLAP_H

#include "regions/regions.h"

/* Sorts regions by their first position. */
void pyslice_sort_regions(pyslice_regions *regions);

/* Sets `*are_apart` if it can show that no position lies in two of these regions, each of which
 * must ascend. It may miss that where their strides do not divide each other. */
pyslice_status pyslice_tell_apart(const pyslice_regions *regions, bool *are_apart);

#endif

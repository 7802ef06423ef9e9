/* These functions take rows of a few bytes, such as pixels, apart into planes, or put them together
 * from planes. Each step of a shuffle serves all the planes at once. */
#ifndef PYSLICE_PLANES_H
#define PYSLICE_PLANES_H

#include "kernels/kernels.h"

typedef struct pyslice_planes {
    int count;
    int64_t row_bytes;
    /* Each plane has this part of every row. */
    int64_t offsets[PYSLICE_MAX_WINDOWS], widths[PYSLICE_MAX_WINDOWS];
    bool streams; /* The caller asks for this, and preparing may turn it off. */
    /* Preparing sets the remaining fields. */
    const pyslice_kernels *kernels;
    int64_t step_rows;
    pyslice_pattern pattern;
} pyslice_planes;

/* Both return false if the kernels cannot move these planes. */
bool pyslice_prepare_interleave(pyslice_planes *planes, const pyslice_kernels *kernels);
bool pyslice_prepare_deinterleave(pyslice_planes *planes, const pyslice_kernels *kernels);

/* Both return how many of the rows they moved. The caller must move the last few itself.
 * Interleaving zeroes the bytes that no plane covers, and may zero the rows that it leaves. */
int64_t pyslice_interleave(const pyslice_planes *planes, char *to, const char *const *from,
                           int64_t rows);
int64_t pyslice_deinterleave(const pyslice_planes *planes, char *const *to, const char *from,
                             int64_t rows);

#endif

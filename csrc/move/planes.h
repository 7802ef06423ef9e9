/* Rows of a few bytes, such as pixels, taken apart into planes or put together from them. Each
 * step of a shuffle serves all the planes at once. */
#ifndef PYSLICE_PLANES_H
#define PYSLICE_PLANES_H

#include "kernels/kernels.h"

typedef struct pyslice_planes {
    int count;
    int64_t row_bytes;
    int64_t offsets[PYSLICE_MAX_WINDOWS],
        widths[PYSLICE_MAX_WINDOWS]; /* each one's part of a row */
    bool streams;                    /* wished for; preparing says whether it can be */
    /* The rest is set by preparing. */
    const pyslice_kernels *kernels;
    int64_t step_rows;
    pyslice_pattern pattern;
} pyslice_planes;

/* False if the kernels cannot do these planes. */
bool pyslice_prepare_interleave(pyslice_planes *planes, const pyslice_kernels *kernels);
bool pyslice_prepare_deinterleave(pyslice_planes *planes, const pyslice_kernels *kernels);

/* Both return how many of the rows they did; the last few are the caller's. Interleaving zeroes
 * what no plane covers, and may zero the rows that it leaves. */
int64_t pyslice_interleave(const pyslice_planes *planes, char *to, const char *const *from,
                           int64_t rows);
int64_t pyslice_deinterleave(const pyslice_planes *planes, char *const *to, const char *from,
                             int64_t rows);

#endif

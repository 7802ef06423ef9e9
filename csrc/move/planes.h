/* These functions take rows of a few bytes, such as pixels, apart into planes, or put them together
 * from planes. Each step of a shuffle serves all the planes at once. */
#ifndef PYSLICE_PLANES_H
#define PYSLICE_PLANES_H

#include "kernels/kernels.h"
#include "move/nest.h"

/* A plane has some bytes of every row, from `offset` on. The `to` stride of its items is their
 * size. Their `from` stride and the plane's own `stride` say where they lie outside the rows. */
typedef struct pyslice_plane {
    int64_t offset;
    pyslice_loop items;
    int64_t stride;
    bool is_padded; /* A vector may be read beyond its end. */
} pyslice_plane;

/* The planes must fill the rows. */
typedef struct pyslice_planes {
    int count;
    int64_t row_bytes;
    pyslice_plane each[PYSLICE_MAX_WINDOWS];
    int64_t from_ahead; /* Interleaving prefetches every plane at this distance. */
    /* Preparing sets the remaining fields. */
    const pyslice_kernels *kernels;
    int64_t step_rows;
    pyslice_pattern pattern;
} pyslice_planes;

/* Returns a plane's stride, or the span of its items in a row if that is more. */
int64_t pyslice_plane_breadth(const pyslice_plane *plane);

/* Returns the greatest breadth of a plane that the kernels can put together into such rows. It is 0
 * if they can do none. */
int64_t pyslice_widest_plane(const pyslice_kernels *kernels, int64_t row_bytes);

/* Returns whether the kernels can take rows apart into packed planes that all have this width. */
bool pyslice_can_deinterleave(const pyslice_kernels *kernels, int64_t width);

void pyslice_prepare_interleave(pyslice_planes *planes, const pyslice_kernels *kernels);
void pyslice_prepare_deinterleave(pyslice_planes *planes, const pyslice_kernels *kernels);

void pyslice_interleave(const pyslice_planes *planes, char *to, const char *const *from,
                        int64_t rows);
void pyslice_deinterleave(const pyslice_planes *planes, char *const *to, const char *from,
                          int64_t rows, bool streams);

#endif

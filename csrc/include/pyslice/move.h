/* These functions move bytes between strided arrays. None of them can fail, and none allocates.
 *
 * All of this is stable, except for pyslice_scatter_is_sparse and the two thresholds in bytes. */
#ifndef PYSLICE_MOVE_H
#define PYSLICE_MOVE_H

#include "pyslice/base.h"

PYSLICE_BEGIN_C

/* This describes a strided array, and owns nothing. */
typedef struct pyslice_array {
    char *data;             /* element 0; any alignment; may be NULL if the array is empty */
    int64_t itemsize;       /* bytes; may be 0 */
    int rank;               /* 0 to PYSLICE_MAX_RANK */
    const int64_t *shape;   /* elements */
    const int64_t *strides; /* bytes; zero, negative or no multiple of itemsize are all fine */
} pyslice_array;

/* A piece of a split is positions [start, start + count) of the whole's split axis. It is held in
 * an array that has the whole's rank, item size and other lengths. */
typedef struct pyslice_piece {
    int64_t start;
    int64_t count;
    char *data;             /* in pyslice_join, NULL stands for zeros */
    const int64_t *strides; /* bytes */
} pyslice_piece;

typedef enum pyslice_number { PYSLICE_FLOAT32, PYSLICE_FLOAT64 } pyslice_number;

/* In every move, no destination may overlap itself, another destination or a source. A move reads
 * nothing outside the span of a source. It writes only its destination's elements, and never writes
 * back the bytes between them, since another thread may own those. */

/* Does target[...] = source. Both have the same shape; a source broadcasts through strides of 0. */
PYSLICE_API void pyslice_copy(const pyslice_array *target, const pyslice_array *source);

/* Does target[...] += source, for native-endian numbers of any alignment. */
PYSLICE_API void pyslice_add(const pyslice_array *target, const pyslice_array *source,
                             pyslice_number number);

/* Sets every element to zero bytes. */
PYSLICE_API void pyslice_zero(const pyslice_array *target);

/* Writes `values` to `ranges` (one per axis) of `whole` and zero bytes to the rest. `values` has
 * the whole's rank, and the ranges' counts for its shape. If `zeroed`, the whole holds zeros
 * already. */
PYSLICE_API void pyslice_scatter(const pyslice_array *whole, const pyslice_range *ranges,
                                 const pyslice_array *values, bool zeroed);

/* From this size up an allocator maps new pages, which are zeros already. Below it, the allocator
 * may have to clear old ones. */
enum { PYSLICE_LAZY_ZERO_BYTES = 32 << 20 };

/* Returns whether a scatter into a new C-ordered array leaves so much of it untouched that lazily
 * zeroed memory is faster than writing the zeros. */
PYSLICE_API bool pyslice_scatter_is_sparse(int rank, const int64_t *shape, int64_t itemsize,
                                           const pyslice_range *ranges);

/* Copies each piece out of `whole`. Pieces may cover the same positions, or leave some out. */
PYSLICE_API void pyslice_split(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                               int64_t count);

/* Copies each piece into `whole`, and writes zero bytes to the positions that no piece covers. The
 * pieces that are not empty must be disjoint and ascending. */
PYSLICE_API void pyslice_join(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                              int64_t count);

/* Moves of fewer bytes than this are too short to be worth releasing an interpreter's lock. */
enum { PYSLICE_BRIEF_MOVE_BYTES = 64 * 1024 };

/* threadpoolctl looks the next two up in the Python extension, so there they are exported. */
#ifndef PYSLICE_THREADS_API
#define PYSLICE_THREADS_API PYSLICE_EXPORT
#endif

/* These get and set the most threads that a move uses, including the caller's. */
PYSLICE_THREADS_API int pyslice_get_num_threads(void);
PYSLICE_THREADS_API void pyslice_set_num_threads(int count);

PYSLICE_END_C

#endif

/* A mover is a kernel chosen once for a shape of tile, and then run on each tile. */
#ifndef PYSLICE_MOVER_H
#define PYSLICE_MOVER_H

#include "move/policy.h"
#include "move/shuffle.h"
#include "move/transpose.h"

/* Returns the kernel of a zeroing or of a sum. */
static inline pyslice_panel_kernel *pyslice_plain_kernel(const pyslice_kernels *kernels,
                                                         pyslice_action action) {
    return action == PYSLICE_ZERO ? kernels->zero : kernels->add;
}

/* A request says what a mover is for. A mover that casts does nothing else, and the first loop of
 * its tile has a count of 1. */
typedef struct pyslice_move_request {
    pyslice_operation operation;
    pyslice_span source;
    int64_t bytes;                /* the size of all the tiles together */
    int64_t to_ahead, from_ahead; /* as in a panel */
    /* If this is not NULL, it is where the first tile goes, and tiles are streamed if their rows
     * suit that. */
    const char *stream_to;
    /* The mover may write zeros to the gaps between the target's units, because those bytes should
     * be zeros or do not matter. Each run then gives a limit for its writes. */
    bool owns_gaps;
    /* This many bytes of gap lie in front of every unit. A shuffle starts writing there. */
    int64_t lead;
    /* The target is in the cache, so the loops may follow the source's order. */
    bool follows_source;
    bool is_crowded; /* A transpose would meet many lines of one cache set. */
} pyslice_move_request;

typedef struct pyslice_mover {
    pyslice_tile tile;                   /* Its loops are merged, and the panel's come first. */
    int64_t scales[PYSLICE_MAX_PARTIAL]; /* Merging multiplied each partial loop's count by this. */
    int64_t to_ahead, from_ahead;
    pyslice_operation operation;
    pyslice_panel_kernel *short_kernel, *long_kernel;
    const pyslice_kernels *kernels;
    int cached_stripes; /* as in its policy */
    int64_t lead;       /* how far in front of its `to` a run starts writing */
    bool streams;
    bool shuffles, transposes;
    bool seamless; /* A run writes every byte from its first to the end of its last cell. */
    pyslice_shuffler shuffler;
    pyslice_transposer transposer;
} pyslice_mover;

void pyslice_prepare_mover(pyslice_mover *mover, const pyslice_policy *policy,
                           const pyslice_tile *tile, const pyslice_move_request *request);

/* Moves one tile. `counts` are those of the partial loops, and are at least 1. `limit` must be NULL
 * unless the mover owns the gaps. */
void pyslice_run_mover(const pyslice_mover *mover, char *to, const char *from,
                       const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit);

/* Moves one tile likewise, but prefetches at these distances and not at the request's. */
void pyslice_run_mover_ahead(const pyslice_mover *mover, char *to, const char *from,
                             const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit,
                             int64_t to_ahead, int64_t from_ahead);

/* Returns a tile of the first `depth` loops. The last of them is partial, with a count of
 * `extent`. */
pyslice_tile pyslice_make_tile(const pyslice_loop *loops, int depth, int64_t extent);

/* Sorts the loops outside the unit by their steps in the source. Unless `places` is NULL, it is
 * reordered along with them. */
void pyslice_sort_by_source(pyslice_tile *tile, int *places);

/* These copy or zero one run of bytes, and bypass the caches if the policy says so. */
void pyslice_write_buffer(const pyslice_policy *policy, char *to, const char *from, int64_t bytes);
void pyslice_clear(const pyslice_policy *policy, char *to, int64_t bytes);

/* Ends a thread's share of a move. */
static inline void pyslice_finish(const pyslice_policy *policy) {
    if (policy->stream || policy->stream_blocks) {
        policy->kernels->fence();
    }
}

#endif

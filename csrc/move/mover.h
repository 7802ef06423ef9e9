/* A mover is a kernel chosen once for a shape of tile, and then run on each tile. */
#ifndef PYSLICE_MOVER_H
#define PYSLICE_MOVER_H

#include "move/policy.h"
#include "move/shuffle.h"

enum { PYSLICE_TILE_DEPTH = 8, PYSLICE_MAX_PARTIAL = 2, PYSLICE_NOT_PARTIAL = -1 };

/* For a zeroing or a sum. */
static inline pyslice_panel_kernel *pyslice_plain_kernel(const pyslice_kernels *kernels,
                                                         pyslice_action action) {
    return action == PYSLICE_ZERO ? kernels->zero : kernels->add;
}

/* Loops as in a nest, but not yet merged. Up to two are partial: their counts are the most that a
 * tile takes, and each run gives its own. */
typedef struct pyslice_tile {
    int depth;
    pyslice_loop loops[PYSLICE_TILE_DEPTH];
    int partial[PYSLICE_MAX_PARTIAL]; /* places in `loops`, or PYSLICE_NOT_PARTIAL */
} pyslice_tile;

static inline bool pyslice_is_partial(const pyslice_tile *tile, int loop) {
    return tile->partial[0] == loop || tile->partial[1] == loop;
}

/* What a mover is for. One that casts does nothing else, and its tile's first loop counts 1. */
typedef struct pyslice_move_request {
    pyslice_operation operation;
    pyslice_span source;
    int64_t bytes;                /* of all the tiles together */
    int64_t to_ahead, from_ahead; /* as in a panel */
    /* NULL, or where the first tile goes: then it is streamed if its rows suit that. */
    const char *stream_to;
    /* The target has no bytes of anyone else's, and those in its gaps are to be zeros or do not
     * matter. Each run gives the limit of its own. */
    bool owns_gaps;
    /* Of those gaps, this many bytes lie in front of every unit. A shuffle starts with them. */
    int64_t lead;
    /* The target is in the cache, so the source decides the order. */
    bool follows_source;
} pyslice_move_request;

typedef struct pyslice_mover {
    pyslice_tile tile;                   /* merged; the panel's loops first */
    int64_t scales[PYSLICE_MAX_PARTIAL]; /* a partial loop's count, for each step as given */
    int64_t to_ahead, from_ahead;
    pyslice_operation operation;
    pyslice_panel_kernel *short_kernel, *long_kernel;
    const pyslice_kernels *kernels;
    int cached_stripes; /* as in its policy */
    int64_t lead;       /* how far in front of its `to` a run starts writing */
    bool streams;
    bool shuffles;
    bool seamless; /* a run writes every byte from its first to the end of its last cell */
    pyslice_shuffler shuffler;
} pyslice_mover;

void pyslice_prepare_mover(pyslice_mover *mover, const pyslice_policy *policy,
                           const pyslice_tile *tile, const pyslice_move_request *request);

/* `counts` are those of the partial loops, at least 1. `limit` is NULL unless it owns the gaps. */
void pyslice_run_mover(const pyslice_mover *mover, char *to, const char *from,
                       const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit);

/* The same, prefetching at other distances than the request's. */
void pyslice_run_mover_ahead(const pyslice_mover *mover, char *to, const char *from,
                             const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit,
                             int64_t to_ahead, int64_t from_ahead);

/* The first `depth` loops, of which the last is partial, with a count of `extent`. */
pyslice_tile pyslice_make_tile(const pyslice_loop *loops, int depth, int64_t extent);

/* One run of bytes, around the caches if the policy says so. */
void pyslice_write_buffer(const pyslice_policy *policy, char *to, const char *from, int64_t bytes);
void pyslice_clear(const pyslice_policy *policy, char *to, int64_t bytes);

/* Ends a thread's share of a move. */
static inline void pyslice_finish(const pyslice_policy *policy) {
    if (policy->stream) {
        policy->kernels->fence();
    }
}

#endif

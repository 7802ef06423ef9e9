/* How hard a move works: its kernels, its threads, and whether it goes around the caches. */
#ifndef PYSLICE_POLICY_H
#define PYSLICE_POLICY_H

#include "move/thresholds.h"

typedef struct pyslice_policy {
    const pyslice_kernels *kernels;
    int threads;
    bool stream;
    int cached_stripes; /* of every STRIPES of a streamed target, these stay in the cache */
    bool prefetch;
    int64_t tile_bytes;    /* a tile that stays in the first cache level; fits the buffer */
    int64_t stream_bytes;  /* one that is buffered only to be streamed; at most tile_bytes */
    int64_t large_bytes;   /* one that nothing comes back to: small enough to share out */
    int64_t shuffle_units; /* the fewest units that repay building a shuffle */
} pyslice_policy;

/* Whether a target that is streamed is so at `to`. */
static inline bool pyslice_streams_at(int cached_stripes, const char *to) {
    return (int)((uintptr_t)to / STRIPE_BYTES % STRIPES) >= cached_stripes;
}

/* For a move on one thread, within the caches. */
pyslice_policy pyslice_small_policy(void);

/* `traffic` is the bytes of all the cache lines that a move reads and writes. `written` of them
 * may be streamed, and `target` points among those. */
pyslice_policy pyslice_choose_policy(int64_t traffic, int64_t written, const char *target);

void pyslice_use_kernels(const pyslice_kernels *kernels);

/* The thread count in an environment variable, or 0 if `text` is NULL or holds none. */
int64_t pyslice_parse_threads(const char *text);

/* For tests: sends moves of any size through tiles of `tile_bytes`, threads, shuffles and, if
 * `stream`, streaming stores. 0 ends that. */
void pyslice_force_large_paths(int64_t tile_bytes, bool stream);

#endif

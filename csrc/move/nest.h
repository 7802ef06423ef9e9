/* A nest is a move written as nested loops, in the order of the target's addresses. */
#ifndef PYSLICE_NEST_H
#define PYSLICE_NEST_H

#include "move/operation.h"

#include <string.h>

typedef struct pyslice_loop {
    int64_t count;
    int64_t to, from; /* strides, in bytes */
} pyslice_loop;

/* The innermost loop comes first. It runs over the unit, which is the bytes that are contiguous on
 * both sides, so its strides are 1. The other loops have counts over 1, their `to` strides are
 * positive and ascending, and no two of them could be merged.
 *
 * A cast uses a nest "by elements", whose unit is always exactly one item of the source. */
typedef struct pyslice_nest {
    char *to;
    const char *from;
    int depth;
    pyslice_loop loops[PYSLICE_MAX_RANK + 1];
} pyslice_nest;

enum { PYSLICE_TILE_DEPTH = 8, PYSLICE_MAX_PARTIAL = 2, PYSLICE_NOT_PARTIAL = -1 };

/* A tile has loops like those of a nest, but they are not yet merged. Up to two of them are
 * partial. The count of a partial loop is the most that any tile takes, and each run of the mover
 * gives the actual count. */
typedef struct pyslice_tile {
    int depth;
    pyslice_loop loops[PYSLICE_TILE_DEPTH];
    int partial[PYSLICE_MAX_PARTIAL]; /* places in `loops`, or PYSLICE_NOT_PARTIAL */
} pyslice_tile;

static inline bool pyslice_is_partial(const pyslice_tile *tile, int loop) {
    return tile->partial[0] == loop || tile->partial[1] == loop;
}

/* A span is the bytes [low, high) between the two ends of an array. */
typedef struct pyslice_span {
    const char *low, *high;
} pyslice_span;

typedef enum pyslice_side { PYSLICE_TO, PYSLICE_FROM } pyslice_side;

static inline int64_t pyslice_stride(pyslice_loop loop, pyslice_side side) {
    return side == PYSLICE_TO ? loop.to : loop.from;
}

/* A padded source has this much room at each end, which is more than any step of a shuffle
 * strays. */
enum { PYSLICE_MARGIN_BYTES = 5 * 64 };

/* This stands for the span of any source that has those margins. */
static const pyslice_span pyslice_padded_span = {NULL, NULL};

/* Builds the nest of a move, which has the target's shape. Returns false if there is nothing to
 * move. */
bool pyslice_build_nest(pyslice_nest *nest, const pyslice_array *target,
                        const pyslice_array *source, bool by_elements);

/* Returns whether, on both sides, each step of `outer` starts where `inner` ends, so that the two
 * can be merged. */
static inline bool pyslice_loops_chain(pyslice_loop inner, pyslice_loop outer) {
    return inner.count * inner.to == outer.to && inner.count * inner.from == outer.from;
}

static inline int64_t pyslice_abs(int64_t stride) { return stride < 0 ? -stride : stride; }

static inline bool pyslice_is_empty(const pyslice_array *array) {
    bool empty = array->itemsize == 0;
    for (int i = 0; i < array->rank; i++) {
        empty |= array->shape[i] == 0;
    }
    return empty;
}

/* Returns whether an array keeps the promises of pyslice/move.h. This and the next two are only for
 * assertions. */
static inline bool pyslice_array_is_sound(const pyslice_array *array) {
    bool sound = array->itemsize >= 0 && array->rank >= 0 && array->rank <= PYSLICE_MAX_RANK;
    for (int i = 0; sound && i < array->rank; i++) {
        sound = array->shape[i] >= 0;
    }
    return sound && (array->data != NULL || pyslice_is_empty(array));
}

static inline bool pyslice_items_suit(const pyslice_array *target, const pyslice_array *source,
                                      pyslice_operation operation) {
    if (!pyslice_casts(operation)) {
        return target->itemsize == source->itemsize &&
               target->itemsize % pyslice_size_of(operation.to) == 0;
    }
    return source->itemsize == pyslice_size_of(operation.from) &&
           (target == source || target->itemsize == pyslice_size_of(operation.to));
}

static inline bool pyslice_shapes_match(const pyslice_array *a, const pyslice_array *b) {
    bool same = a->rank == b->rank;
    for (int i = 0; same && i < a->rank; i++) {
        same = a->shape[i] == b->shape[i];
    }
    return same;
}

/* Returns the size of all the elements of an array, which must not be empty. */
static inline int64_t pyslice_array_bytes(const pyslice_array *array) {
    int64_t bytes = array->itemsize;
    for (int i = 0; i < array->rank; i++) {
        bytes *= array->shape[i];
    }
    return bytes;
}

/* Inserts `item` among `count` items of `size` bytes each, which are sorted by the int64_t at
 * offset `key`. With constant arguments this compiles to a loop for that type. */
PYSLICE_INLINE void pyslice_insert_sorted(void *items, int count, const void *item, size_t size,
                                          size_t key) {
    const int64_t value = *(const int64_t *)((const char *)item + key);
    char *place = (char *)items + ((size_t)count * size);
    for (; count > 0 && *(const int64_t *)(place - size + key) > value; count--, place -= size) {
        memcpy(place, place - size, size);
    }
    memcpy(place, item, size);
}

/* Returns the product of the counts. It counts bytes if the first loop runs over a unit, and
 * otherwise items. */
static inline int64_t pyslice_count_bytes(const pyslice_loop *loops, int depth) {
    int64_t bytes = 1;
    for (int i = 0; i < depth; i++) {
        bytes *= loops[i].count;
    }
    return bytes;
}

/* Returns whether the target is one run of bytes. */
bool pyslice_fills_target(const pyslice_loop *loops, int depth);

pyslice_span pyslice_source_span(const char *from, const pyslice_loop *loops, int depth);

/* Estimates the total size of the cache lines that one side touches. */
int64_t pyslice_footprint(const pyslice_loop *loops, int depth, pyslice_side side);

/* Returns the offset from a byte to the one that the loops reach a memory latency later, or 0 if
 * prefetching would not pay. */
int64_t pyslice_look_ahead(const pyslice_loop *loops, int depth, pyslice_side side);

/* Returns whether the loops come back to a cache line of the source only after reading more than
 * `cache_bytes`. */
bool pyslice_needs_blocking(const pyslice_loop *loops, int depth, int64_t cache_bytes);

/* Estimates at how many places the loops read the source side by side. */
int64_t pyslice_count_streams(const pyslice_loop *loops, int depth);

/* Returns how many steps of `step_bytes` make a tile of about `tile_bytes`. That is at least 1. The
 * tile is a whole number of cache lines, if such a tile fits the buffer. */
int64_t pyslice_tile_extent(int64_t step_bytes, int64_t tile_bytes);

#endif

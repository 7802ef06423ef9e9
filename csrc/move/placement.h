/* A placement says where values go in a whole that is one run of bytes, and divides that whole into
 * tiles. Gradients and updates both use it, and differ only in what they write between the
 * values. */
#ifndef PYSLICE_PLACEMENT_H
#define PYSLICE_PLACEMENT_H

#include "move/mover.h"
#include "platform/checked.h"

#include <assert.h>

/* This is an axis of the whole, with the ascending positions on it that take values. */
typedef struct pyslice_placed_axis {
    int64_t length, stride;
    pyslice_range taken;
    int64_t from; /* the values' stride */
    int64_t rest; /* the stride of the array that fills the other positions */
} pyslice_placed_axis;

typedef struct pyslice_placement {
    char *to;
    const char *from;
    int rank;
    pyslice_placed_axis axes[PYSLICE_MAX_RANK + 1]; /* The first axis counts bytes, as in a nest. */
    int tiled_axis;
    int64_t extent, tiles_per_row; /* along the tiled axis */
    int64_t inner_offset;          /* the offset of the first value in one step of the tiled axis */
} pyslice_placement;

typedef enum pyslice_coverage { PYSLICE_NONE, PYSLICE_SOME, PYSLICE_ALL } pyslice_coverage;

/* Returns how much of the whole the ranges take. Unless that is nothing, it sets `part` to a view
 * of what they take, whose strides it stores in `strides`. */
pyslice_coverage pyslice_find_part(const pyslice_array *whole, const pyslice_range *ranges,
                                   const pyslice_array *values, pyslice_array *part,
                                   int64_t strides[PYSLICE_MAX_RANK]);

/* Sorts the axes by the whole's strides, and leaves out those of length 1. */
void pyslice_order_axes(pyslice_placement *place, const pyslice_array *whole,
                        const pyslice_range *ranges, const pyslice_array *values,
                        const int64_t *rest_strides);

/* Merges neighbouring axes where it can. If the whole is not one run of bytes, it returns false and
 * leaves the axes unusable. */
bool pyslice_merge_axes(pyslice_placement *place, bool casts);

/* Divides the whole into tiles, and returns the loops over one tile's values. A tile takes fewer
 * than `depth` inner axes whole, and part of the next axis, which is called the tiled axis. */
pyslice_tile pyslice_lay_tiles(pyslice_placement *place, bool casts, int64_t tile_bytes, int depth);

static inline int64_t pyslice_placed_bytes(const pyslice_placement *place) {
    const pyslice_placed_axis *top = &place->axes[place->rank - 1];
    return top->length * top->stride;
}

static inline int64_t pyslice_count_tiles(const pyslice_placement *place) {
    const pyslice_placed_axis *tiled = &place->axes[place->tiled_axis];
    return pyslice_placed_bytes(place) / (tiled->length * tiled->stride) * place->tiles_per_row;
}

/* This is a place among the tiles. A row is one index of the axes outside the tiled one. */
typedef struct pyslice_tile_iterator {
    int64_t row, start;
    const char *values; /* the row's values, or NULL if the row takes none */
} pyslice_tile_iterator;

typedef struct pyslice_placed_tile {
    char *to;
    int64_t bytes;
    int64_t start, positions; /* on the tiled axis */
    /* how many of those take values; the later fields are set only if any does */
    int64_t count;
    int64_t offset; /* the offset of the first value */
    const char *from;
} pyslice_placed_tile;

pyslice_tile_iterator pyslice_seek_tile(const pyslice_placement *place, int64_t number);

/* Returns how many of the positions that are taken lie below `position`. */
static inline int64_t pyslice_count_below(pyslice_range taken, int64_t position) {
    const int64_t distance = pyslice_max(position - taken.start, 0);
    return pyslice_min(taken.step == 1 ? distance : pyslice_ceil_div(distance, taken.step),
                       taken.count);
}

const char *pyslice_values_of_row(const pyslice_placement *place, int64_t row);

static inline pyslice_placed_tile pyslice_next_tile(const pyslice_placement *place,
                                                    pyslice_tile_iterator *at) {
    const pyslice_placed_axis *tiled = &place->axes[place->tiled_axis];
    if (at->start >= tiled->length) {
        at->start = 0;
        at->values = pyslice_values_of_row(place, ++at->row);
    }
    const int64_t start = at->start;
    const int64_t stop = pyslice_min(start + place->extent, tiled->length);
    const int64_t first = pyslice_count_below(tiled->taken, start);
    pyslice_placed_tile tile = {
        .to = place->to + (((at->row * tiled->length) + start) * tiled->stride),
        .bytes = (stop - start) * tiled->stride,
        .start = start,
        .positions = stop - start,
        .count = at->values == NULL ? 0 : pyslice_count_below(tiled->taken, stop) - first,
    };
    at->start = stop;
    if (tile.count > 0) {
        const int64_t position = tiled->taken.start + (first * tiled->taken.step);
        tile.offset = ((position - start) * tiled->stride) + place->inner_offset;
        tile.from = at->values + (first * tiled->from);
        assert(tile.offset >= 0 && tile.offset < tile.bytes);
    }
    return tile;
}

#endif

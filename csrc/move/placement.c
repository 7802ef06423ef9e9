#include "move/placement.h"

#include <stddef.h>

pyslice_coverage pyslice_find_part(const pyslice_array *whole, const pyslice_range *ranges,
                                   const pyslice_array *values, pyslice_array *part,
                                   int64_t strides[PYSLICE_MAX_RANK]) {
    assert(pyslice_array_is_sound(whole) && pyslice_array_is_sound(values));
    assert(values->rank == whole->rank);
    bool everything = true;
    bool nothing = whole->itemsize == 0;
    for (int i = 0; i < whole->rank; i++) {
        assert(pyslice_range_is_inside(ranges[i], whole->shape[i]));
        assert(values->shape[i] == ranges[i].count);
        everything &= ranges[i].count == whole->shape[i];
        nothing |= ranges[i].count == 0;
    }
    if (nothing) {
        return PYSLICE_NONE;
    }
    int64_t offset = 0;
    for (int i = 0; i < whole->rank; i++) {
        offset += ranges[i].start * whole->strides[i];
        strides[i] = ranges[i].step * whole->strides[i];
    }
    *part =
        (pyslice_array){whole->data + offset, whole->itemsize, whole->rank, values->shape, strides};
    return everything ? PYSLICE_ALL : PYSLICE_SOME;
}

void pyslice_order_axes(pyslice_placement *place, const pyslice_array *whole,
                        const pyslice_range *ranges, const pyslice_array *values,
                        const int64_t *rest_strides) {
    place->to = whole->data;
    place->from = values->data;
    place->axes[0] = (pyslice_placed_axis){whole->itemsize, 1, {0, whole->itemsize, 1}, 1, 1};
    place->rank = 1;
    for (int i = whole->rank - 1; i >= 0; i--) {
        pyslice_placed_axis next = {whole->shape[i], whole->strides[i], ranges[i],
                                    values->strides[i], rest_strides[i]};
        if (next.length == 1) {
            continue;
        }
        if (next.taken.step < 0) {
            place->from += (next.taken.count - 1) * next.from;
            next.taken.start += (next.taken.count - 1) * next.taken.step;
            next.taken.step = -next.taken.step;
            next.from = -next.from;
        }
        pyslice_insert_sorted(place->axes + 1, place->rank - 1, &next, sizeof next,
                              offsetof(pyslice_placed_axis, stride));
        place->rank++;
    }
}

/* Folds `outer` into `inner` if what they take together is one range, and returns whether it
 * did. */
static bool fold(pyslice_placed_axis *inner, pyslice_placed_axis outer, bool is_bytes) {
    pyslice_range *taken = &inner->taken;
    if (outer.rest != inner->rest * inner->length) {
        return false;
    }
    if (outer.taken.count > 1 && taken->count == 1 && !is_bytes) {
        taken->step = outer.taken.step * inner->length;
        inner->from = outer.from;
    } else if (outer.taken.count > 1 &&
               (taken->count * taken->step != outer.taken.step * inner->length ||
                taken->count * inner->from != outer.from)) {
        return false;
    }
    taken->start += outer.taken.start * inner->length;
    taken->count *= outer.taken.count;
    inner->length *= outer.length;
    return true;
}

bool pyslice_merge_axes(pyslice_placement *place, bool casts) {
    pyslice_placed_axis *axes = place->axes;
    int last = 0;
    for (int i = 1; i < place->rank; i++) {
        if (axes[i].stride != axes[last].stride * axes[last].length) {
            return false;
        }
        if ((last == 0 && casts) || !fold(&axes[last], axes[i], last == 0)) {
            axes[++last] = axes[i];
        }
    }
    place->rank = last + 1;
    return true;
}

pyslice_tile pyslice_lay_tiles(pyslice_placement *place, bool casts, int64_t tile_bytes,
                               int depth) {
    const pyslice_placed_axis *tiled = &place->axes[casts];
    place->inner_offset = 0;
    while (tiled + 1 < place->axes + pyslice_min(place->rank, depth) &&
           tiled[1].stride <= tile_bytes) {
        place->inner_offset += tiled->taken.start * tiled->stride;
        tiled++;
    }
    place->tiled_axis = (int)(tiled - place->axes);
    /* A tile spans a whole number of steps where it can. Every tile then has the same layout, so a
     * buffer keeps what lies between the values. */
    const int64_t period = tiled->taken.step <= tile_bytes / tiled->stride ? tiled->taken.step : 1;
    place->extent = pyslice_min(period * pyslice_tile_extent(period * tiled->stride, tile_bytes),
                                tiled->length);
    place->tiles_per_row = pyslice_ceil_div(tiled->length, place->extent);
    pyslice_loop loops[PYSLICE_TILE_DEPTH];
    for (int i = 0; i <= place->tiled_axis; i++) {
        const pyslice_placed_axis *next = &place->axes[i];
        loops[i] = (pyslice_loop){next->taken.count, next->taken.step * next->stride, next->from};
    }
    const int64_t most =
        pyslice_min(pyslice_ceil_div(place->extent, tiled->taken.step), tiled->taken.count);
    return pyslice_make_tile(loops, place->tiled_axis + 1, most);
}

const char *pyslice_values_of_row(const pyslice_placement *place, int64_t row) {
    const char *from = place->from;
    for (int i = place->tiled_axis + 1; i < place->rank; i++) {
        const pyslice_placed_axis *outer = &place->axes[i];
        const int64_t position = row % outer->length;
        const int64_t index = pyslice_count_below(outer->taken, position);
        if (index == outer->taken.count ||
            outer->taken.start + (index * outer->taken.step) != position) {
            return NULL;
        }
        from += index * outer->from;
        row /= outer->length;
    }
    return from;
}

pyslice_tile_iterator pyslice_seek_tile(const pyslice_placement *place, int64_t number) {
    const int64_t row = number / place->tiles_per_row;
    return (pyslice_tile_iterator){row, (number % place->tiles_per_row) * place->extent,
                                   pyslice_values_of_row(place, row)};
}

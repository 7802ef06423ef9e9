#include "move/nest.h"

#include <assert.h>

#include "move/thresholds.h"
#include "platform/checked.h"

#ifndef NDEBUG
static bool nest_is_sound(const pyslice_nest *nest, bool by_elements) {
    const pyslice_loop *loops = nest->loops;
    bool sound = loops[0].count >= 1 && loops[0].to == 1 && loops[0].from == 1;
    for (int i = 1; i < nest->depth; i++) {
        sound &= loops[i].count > 1 && loops[i].to >= (i > 1 ? loops[i - 1].to : 0) &&
                 ((by_elements && i == 1) || !pyslice_loops_chain(loops[i - 1], loops[i]));
    }
    return sound;
}
#endif

bool pyslice_build_nest(pyslice_nest *nest, const pyslice_array *target,
                        const pyslice_array *source, bool by_elements) {
    if (pyslice_is_empty(target)) {
        return false;
    }
    pyslice_loop *loops = nest->loops;
    int depth = 1;
    nest->to = target->data;
    nest->from = source->data;
    loops[0] = (pyslice_loop){source->itemsize, 1, 1};
    for (int i = target->rank - 1; i >= 0; i--) {
        pyslice_loop loop = {target->shape[i], target->strides[i], source->strides[i]};
        if (loop.count == 1) {
            continue;
        }
        if (loop.to < 0) {
            nest->to += (loop.count - 1) * loop.to;
            nest->from += (loop.count - 1) * loop.from;
            loop = (pyslice_loop){loop.count, -loop.to, -loop.from};
        }
        pyslice_insert_sorted(loops + 1, depth - 1, &loop, sizeof loop, offsetof(pyslice_loop, to));
        depth++;
    }
    int last = 0;
    for (int i = 1; i < depth; i++) {
        if (!(by_elements && last == 0) && pyslice_loops_chain(loops[last], loops[i])) {
            loops[last].count *= loops[i].count;
        } else {
            loops[++last] = loops[i];
        }
    }
    nest->depth = last + 1;
    assert(nest_is_sound(nest, by_elements));
    assert(pyslice_count_bytes(loops, nest->depth) / source->itemsize ==
           pyslice_array_bytes(target) / target->itemsize);
    return true;
}

bool pyslice_fills_target(const pyslice_loop *loops, int depth) {
    int64_t bytes = 1;
    for (int i = 0; i < depth; i++) {
        if (loops[i].to != bytes && loops[i].count > 1) {
            return false;
        }
        bytes *= loops[i].count;
    }
    return true;
}

pyslice_span pyslice_source_span(const char *from, const pyslice_loop *loops, int depth) {
    pyslice_span span = {from, from + 1};
    for (int i = 0; i < depth; i++) {
        const int64_t distance = (loops[i].count - 1) * loops[i].from;
        span.low += pyslice_min(distance, 0);
        span.high += pyslice_max(distance, 0);
    }
    return span;
}

int64_t pyslice_footprint(const pyslice_loop *loops, int depth, pyslice_side side) {
    pyslice_loop sorted[PYSLICE_MAX_RANK + 1]; /* `to` is the length of a step on either side. */
    for (int i = 0; i < depth; i++) {
        const pyslice_loop loop = {loops[i].count, pyslice_abs(pyslice_stride(loops[i], side)), 0};
        pyslice_insert_sorted(sorted, i, &loop, sizeof loop, offsetof(pyslice_loop, to));
    }
    int64_t bytes = 1;
    for (int i = 0; i < depth; i++) {
        /* A step shorter than a line only stretches what is touched already. */
        bytes +=
            (sorted[i].count - 1) * pyslice_min(sorted[i].to, pyslice_max(bytes, PYSLICE_LINE));
    }
    return bytes;
}

/* It looks ahead along the innermost loop that spans more than a short row. Along a loop further
 * in, most prefetches would fall past the end of the row. */
int64_t pyslice_look_ahead(const pyslice_loop *loops, int depth, pyslice_side side) {
    for (int i = 2; i < depth && pyslice_abs(pyslice_stride(loops[1], side)) >= PYSLICE_LINE; i++) {
        const int64_t stride = pyslice_abs(pyslice_stride(loops[i], side));
        if (stride != 0 && stride < SAME_LINE_STRIDE) {
            return 0; /* Most units lie in lines that are in the cache already. */
        }
    }
    int along = 0;
    while (along < depth - 1 && pyslice_footprint(loops, along + 1, side) <= SHORT_ROW_BYTES) {
        along++;
    }
    const int64_t stride = pyslice_stride(loops[along], side);
    const int64_t inner = pyslice_max(pyslice_footprint(loops, along, side), PYSLICE_LINE);
    const int64_t step_bytes = pyslice_max(pyslice_min(pyslice_abs(stride), inner), 1);
    if (side == PYSLICE_FROM && inner == PYSLICE_LINE && pyslice_abs(stride) > PYSLICE_LINE &&
        pyslice_abs(stride) <= FOLLOWED_STRIDE) {
        return 0;
    }
    return stride * pyslice_ceil_div(AHEAD_BYTES, step_bytes);
}

/* An outer loop with a short source stride comes back to the lines that the loops inside it read.
 * If those are out of the cache by then, each line is fetched once for every unit in it. */
bool pyslice_needs_blocking(const pyslice_loop *loops, int depth, int64_t cache_bytes) {
    const int64_t unit = loops[0].count;
    const int64_t near = pyslice_max(PYSLICE_LINE, 2 * unit);
    for (int i = 2; i < depth && unit < BLOCKED_UNIT_BYTES; i++) {
        const int64_t stride = pyslice_abs(loops[i].from);
        if (stride != 0 && stride < near &&
            pyslice_footprint(loops, i, PYSLICE_FROM) > cache_bytes) {
            return true;
        }
    }
    return false;
}

/* It follows the loops that lengthen the source's run. Each step of one of them is taken at all the
 * places of the other loops inside it. */
int64_t pyslice_count_streams(const pyslice_loop *loops, int depth) {
    int64_t run = loops[0].count;
    int64_t most = 1;
    for (bool grows = true; grows && run < FOLLOWED_RUN_BYTES;) {
        int64_t places = 1;
        grows = false;
        for (int i = 1; i < depth && !grows; i++) {
            const int64_t stride = pyslice_abs(loops[i].from);
            if (stride < pyslice_max(2 * run, PYSLICE_LINE) && stride * loops[i].count > run) {
                run = stride * loops[i].count;
                most = pyslice_max(most, places);
                grows = true;
            }
            places *= stride > run ? loops[i].count : 1;
        }
    }
    return most;
}

int64_t pyslice_tile_extent(int64_t step_bytes, int64_t tile_bytes) {
    assert(step_bytes >= 1);
    const int64_t extent = pyslice_max(tile_bytes / step_bytes, 1);
    const int64_t low_bits = step_bytes | PYSLICE_LINE;
    const int64_t aligned = PYSLICE_LINE / (low_bits & -low_bits);
    if (extent >= aligned) {
        return extent - (extent % aligned);
    }
    return step_bytes <= pyslice_min(ALIGNED_TILE_FACTOR * tile_bytes, BUFFER_BYTES) / aligned
               ? aligned
               : extent;
}

#include "regions/regions.h"

#include "platform/checked.h"

#include <assert.h>
#include <string.h>

/* A list has at least this much room for the loops of each region, so that it seldom widens. */
enum { LEAST_WIDTH = 6 };

void pyslice_tidy_region(pyslice_region *region) {
    pyslice_loop *loops = region->loops;
    int sorted = 0;
    for (int i = 0; i < region->depth; i++) {
        pyslice_loop loop = loops[i];
        if (loop.count == 1) {
            continue;
        }
        if (loop.to < 0) {
            region->to += (loop.count - 1) * loop.to;
            region->from += (loop.count - 1) * loop.from;
            loop = (pyslice_loop){loop.count, -loop.to, -loop.from};
        }
        int place = sorted++;
        for (; place > 0 && loops[place - 1].to < loop.to; place--) {
            loops[place] = loops[place - 1];
        }
        loops[place] = loop;
    }
    int depth = 0;
    for (int i = 0; i < sorted; i++) {
        pyslice_loop loop = loops[i];
        if (depth > 0 && pyslice_loops_chain(loop, loops[depth - 1])) {
            loop.count *= loops[--depth].count;
        }
        loops[depth++] = loop;
    }
    region->depth = depth;
}

/* Copies a region into the room that `target` has for its loops. */
static void copy_region(pyslice_region *target, const pyslice_region *region) {
    pyslice_loop *loops = target->loops;
    for (int i = 0; i < region->depth; i++) {
        loops[i] = region->loops[i];
    }
    *target = *region;
    target->loops = loops;
}

/* The items and all their loops share one block of memory. */
static pyslice_status make_room(pyslice_regions *regions, int64_t capacity, int width) {
    pyslice_region *items =
        pyslice_allocate((size_t)capacity, sizeof *items + ((size_t)width * sizeof(pyslice_loop)));
    if (items == NULL) {
        return PYSLICE_OUT_OF_MEMORY;
    }
    for (int64_t i = 0; i < capacity; i++) {
        items[i].loops = (pyslice_loop *)(items + capacity) + (i * width);
        if (i < regions->count) {
            copy_region(&items[i], &regions->items[i]);
        }
    }
    if (regions->items != NULL) {
        pyslice_release(regions->items);
    }
    *regions = (pyslice_regions){regions->count, items, capacity, width};
    return PYSLICE_OK;
}

pyslice_status pyslice_push_region(pyslice_regions *regions, const pyslice_region *region) {
    const bool is_full = regions->count == regions->capacity;
    if (is_full || region->depth > regions->width) {
        const int64_t width = pyslice_max(pyslice_max(regions->width, region->depth), LEAST_WIDTH);
        PYSLICE_TRY(
            make_room(regions, is_full ? (2 * regions->count) + 2 : regions->capacity, (int)width));
    }
    copy_region(&regions->items[regions->count++], region);
    return PYSLICE_OK;
}

static bool has_strides(pyslice_loop loop, pyslice_loop like) {
    return loop.to == like.to && loop.from == like.from;
}

/* Returns the place of the loop that has the strides of `step`, or the depth if there is none. */
static int find_loop(const pyslice_region *region, pyslice_loop step) {
    int place = 0;
    while (place < region->depth && !has_strides(region->loops[place], step)) {
        place++;
    }
    return place;
}

bool pyslice_ascends(const pyslice_region *region) {
    int64_t reach = 0;
    for (int i = region->depth - 1; i >= 0; i--) {
        if (region->loops[i].to <= reach) {
            return false;
        }
        reach += (region->loops[i].count - 1) * region->loops[i].to;
    }
    return true;
}

/* Returns whether `second` goes on where `first` ends along `step`, with the same other loops. If
 * so, `joined` is the two as one region. */
static bool join_along(const pyslice_region *first, const pyslice_region *second, pyslice_loop step,
                       pyslice_region *joined) {
    const int in_first = find_loop(first, step);
    step.count = in_first < first->depth ? first->loops[in_first].count : 1;
    if (second->to - first->to != step.count * step.to ||
        second->from - first->from != step.count * step.from) {
        return false;
    }
    const int in_second = find_loop(second, step);
    const int others = first->depth - (in_first < first->depth);
    if (others != second->depth - (in_second < second->depth)) {
        return false;
    }
    for (int i = 0; i < others; i++) {
        const pyslice_loop loop = first->loops[i + (i >= in_first)];
        const pyslice_loop twin = second->loops[i + (i >= in_second)];
        if (loop.count != twin.count || !has_strides(loop, twin)) {
            return false;
        }
        joined->loops[i] = loop;
    }
    step.count += in_second < second->depth ? second->loops[in_second].count : 1;
    joined->loops[others] = step;
    *joined = (pyslice_region){first->source, others + 1, first->to, first->from, joined->loops};
    pyslice_tidy_region(joined);
    return pyslice_ascends(joined);
}

/* Tries to join two regions along each of their loops, and then along a new one. */
static bool join(const pyslice_region *a, const pyslice_region *b, pyslice_region *joined) {
    if (a->source != b->source || pyslice_abs(a->depth - b->depth) > 1) {
        return false;
    }
    const pyslice_region *first = a->to < b->to ? a : b;
    const pyslice_region *second = a->to < b->to ? b : a;
    for (int i = 0; i < first->depth; i++) {
        if (join_along(first, second, first->loops[i], joined)) {
            return true;
        }
    }
    const pyslice_loop step = {1, second->to - first->to, second->from - first->from};
    return join_along(first, second, step, joined);
}

pyslice_status pyslice_add_region(pyslice_regions *regions, pyslice_region *region) {
    pyslice_loop loops[PYSLICE_MAX_RANK];
    pyslice_region joined = {.loops = loops};
    pyslice_tidy_region(region);
    while (regions->count > 0 && join(&regions->items[regions->count - 1], region, &joined)) {
        copy_region(region, &joined);
        regions->count--;
    }
    return pyslice_push_region(regions, region);
}

pyslice_status pyslice_add_source(pyslice_regions *regions, int source, int rank,
                                  const int64_t *shape, const int64_t *strides, int64_t itemsize) {
    pyslice_loop loops[PYSLICE_MAX_RANK];
    assert(rank >= 0 && rank <= PYSLICE_MAX_RANK);
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0) {
            return PYSLICE_OK;
        }
    }
    int64_t size = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t stride = strides != NULL ? strides[axis] : size * itemsize;
        loops[axis] = (pyslice_loop){shape[axis], size, stride};
        size *= shape[axis];
    }
    assert(size <= PYSLICE_MAX_REGION_SIZE);
    return pyslice_add_region(regions, &(pyslice_region){source, rank, 0, 0, loops});
}

void pyslice_release_regions(pyslice_regions *regions) {
    if (regions->items != NULL) {
        pyslice_release(regions->items);
    }
    *regions = (pyslice_regions){0};
}

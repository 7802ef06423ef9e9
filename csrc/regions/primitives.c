#include "regions/primitives.h"

#include "platform/checked.h"
#include "regions/mapping.h"

#include <assert.h>

/* Many cuts leave pieces that are dropped, or that join again. So this many are allowed for each
 * region that the result may have. */
enum { CUTS_PER_REGION = 4 };

/* A collector adds regions to a result, each with the same further loops. */
typedef struct collector {
    pyslice_regions *result;
    int64_t most;   /* regions in the result */
    int64_t budget; /* the cuts that are left */
    int added;
    const pyslice_loop *loops;
} collector;

static collector collect_into(pyslice_regions *result, pyslice_operand operand) {
    const int64_t most = pyslice_max(operand.regions->count, PYSLICE_MAX_REGIONS);
    return (collector){result, most, CUTS_PER_REGION * most, 0, NULL};
}

static pyslice_status collect(pyslice_region *region, void *context) {
    const collector *into = context;
    for (int i = 0; i < into->added; i++) {
        assert(region->depth < PYSLICE_MAX_RANK);
        region->loops[region->depth++] = into->loops[i];
    }
    PYSLICE_TRY(pyslice_add_region(into->result, region));
    return into->result->count > into->most ? PYSLICE_LIMIT_EXCEEDED : PYSLICE_OK;
}

static pyslice_status map_all(pyslice_operand operand, const pyslice_mapping *mapping,
                              collector into) {
    for (int64_t i = 0; i < operand.regions->count; i++) {
        PYSLICE_TRY(
            pyslice_map_region(&operand.regions->items[i], mapping, &into.budget, collect, &into));
    }
    return PYSLICE_OK;
}

static void map_whole_axis(pyslice_mapping *mapping, int64_t length, int64_t stride) {
    pyslice_map_axis(mapping, length, (pyslice_range){0, length, 1}, stride);
}

/* Makes the mapping that keeps every element, and gives each axis a new stride. */
static void map_strides(pyslice_mapping *mapping, pyslice_operand operand, int64_t offset,
                        const int64_t *strides) {
    pyslice_begin_mapping(mapping, offset);
    for (int axis = operand.rank - 1; axis >= 0; axis--) {
        map_whole_axis(mapping, operand.shape[axis], strides[axis]);
    }
}

pyslice_status pyslice_stride_regions(pyslice_operand operand, const int64_t *strides,
                                      pyslice_regions *result) {
    pyslice_mapping mapping;
    map_strides(&mapping, operand, 0, strides);
    return map_all(operand, &mapping, collect_into(result, operand));
}

pyslice_status pyslice_slice_regions(pyslice_operand operand, const pyslice_range *ranges,
                                     pyslice_regions *result) {
    pyslice_mapping mapping;
    pyslice_begin_mapping(&mapping, 0);
    int64_t stride = 1;
    for (int axis = operand.rank - 1; axis >= 0; axis--) {
        pyslice_map_axis(&mapping, operand.shape[axis], ranges[axis], stride);
        stride *= ranges[axis].count;
    }
    return map_all(operand, &mapping, collect_into(result, operand));
}

pyslice_status pyslice_permute_regions(pyslice_operand operand, const int64_t *axes,
                                       pyslice_regions *result) {
    int64_t strides[PYSLICE_MAX_RANK];
    int64_t stride = 1;
    for (int place = operand.rank - 1; place >= 0; place--) {
        strides[axes[place]] = stride;
        stride *= operand.shape[axes[place]];
    }
    return pyslice_stride_regions(operand, strides, result);
}

pyslice_status pyslice_broadcast_regions(pyslice_operand operand, int rank, const int64_t *shape,
                                         pyslice_regions *result) {
    pyslice_loop repeats[PYSLICE_MAX_RANK];
    collector into = collect_into(result, operand);
    into.loops = repeats;
    pyslice_mapping mapping;
    pyslice_begin_mapping(&mapping, 0);
    int64_t stride = 1;
    for (int place = rank - 1, axis = operand.rank - 1; place >= 0; place--, axis--) {
        if (axis >= 0 && operand.shape[axis] > 1) {
            map_whole_axis(&mapping, shape[place], stride);
        } else if (shape[place] > 1) {
            repeats[into.added++] = (pyslice_loop){shape[place], stride, 0};
        }
        stride *= shape[place];
    }
    return map_all(operand, &mapping, into);
}

pyslice_status pyslice_place_regions(pyslice_operand operand, int axis, int64_t start,
                                     int64_t length, pyslice_regions *result) {
    int64_t strides[PYSLICE_MAX_RANK];
    int64_t stride = 1;
    int64_t offset = 0;
    for (int i = operand.rank - 1; i >= 0; i--) {
        strides[i] = stride;
        offset += i == axis ? start * stride : 0;
        stride *= i == axis ? length : operand.shape[i];
    }
    pyslice_mapping mapping;
    map_strides(&mapping, operand, offset, strides);
    return map_all(operand, &mapping, collect_into(result, operand));
}

/* ---- Windows ---- */

/* Element j of window i is element i + j of the axis. To find what a region holds of that axis,
 * the operand is first seen as rows that run along it. */
typedef struct windowing {
    collector into;
    int64_t outer, inner;  /* the sizes of the axes in front of it and behind it */
    int64_t pitch;         /* A row has one spare element, so that no loop runs on into the next. */
    int64_t count, length; /* of the windows */
} windowing;

/* Collects `count` neighbours of each row. The first of them goes to element
 * `place` of window `window`, and the others follow at `stride`. */
static pyslice_status collect_run(windowing *work, const pyslice_region *region, int64_t count,
                                  int64_t window, int64_t place, int64_t stride) {
    const int64_t between = work->inner * work->length;
    pyslice_mapping mapping;
    pyslice_begin_mapping(&mapping, (window * between) + place);
    pyslice_map_axis(&mapping, work->pitch, (pyslice_range){window + place, count, 1}, stride);
    map_whole_axis(&mapping, work->inner, work->length);
    map_whole_axis(&mapping, work->outer, work->count * between);
    return --work->into.budget < 0
               ? PYSLICE_LIMIT_EXCEEDED
               : pyslice_map_region(region, &mapping, &work->into.budget, collect, &work->into);
}

/* Collects what the windows [first, stop) hold of a region. It goes window by window or element by
 * element, whichever takes fewer turns. */
static pyslice_status collect_windows(windowing *work, const pyslice_region *region, int64_t first,
                                      int64_t stop) {
    if (stop - first <= work->length) {
        for (int64_t window = first; window < stop; window++) {
            PYSLICE_TRY(collect_run(work, region, work->length, window, 0, 1));
        }
        return PYSLICE_OK;
    }
    for (int64_t place = 0; place < work->length; place++) {
        PYSLICE_TRY(
            collect_run(work, region, stop - first, first, place, work->inner * work->length));
    }
    return PYSLICE_OK;
}

/* If the region is one run along the axis, the windows that lie wholly in it make one region. */
static pyslice_status window_region(pyslice_region *region, void *context) {
    windowing *work = context;
    pyslice_tidy_region(region);
    int along = region->depth;
    while (along > 0 && region->loops[along - 1].to < work->pitch) {
        along--;
    }
    const int64_t low = region->to % work->pitch;
    const int64_t extent = pyslice_reach(region->loops + along, region->depth - along) + 1;
    int64_t first = pyslice_max(low - work->length + 1, 0);
    if (along == region->depth - 1 && region->loops[along].to == 1 && extent >= work->length) {
        const int64_t inside = extent - work->length + 1;
        const pyslice_loop window = {work->length, 1, region->loops[along].from};
        PYSLICE_TRY(collect_windows(work, region, first, low));
        work->into.added = 1;
        work->into.loops = &window;
        const pyslice_status status =
            collect_run(work, region, inside, low, 0, work->inner * work->length);
        work->into.added = 0;
        work->into.loops = NULL;
        PYSLICE_TRY(status);
        first = low + inside;
    }
    return collect_windows(work, region, first, pyslice_min(low + extent, work->count));
}

pyslice_status pyslice_window_regions(pyslice_operand operand, int axis, int64_t length,
                                      pyslice_regions *result) {
    const int64_t own = operand.shape[axis];
    windowing work = {collect_into(result, operand), 1, 1, own + 1, own - length + 1, length};
    for (int i = 0; i < operand.rank; i++) {
        *(i < axis ? &work.outer : &work.inner) *= i == axis ? 1 : operand.shape[i];
    }
    pyslice_mapping rows;
    pyslice_begin_mapping(&rows, 0);
    map_whole_axis(&rows, work.inner, work.pitch);
    map_whole_axis(&rows, own, 1);
    map_whole_axis(&rows, work.outer, work.inner * work.pitch);
    for (int64_t i = 0; i < operand.regions->count; i++) {
        PYSLICE_TRY(pyslice_map_region(&operand.regions->items[i], &rows, &work.into.budget,
                                       window_region, &work));
    }
    return PYSLICE_OK;
}

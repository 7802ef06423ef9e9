/* Random primitives are applied to a list of regions, and element by element to a model. The two
 * must say the same of where each element comes from. */
#include "fuzz.h"

#include <string.h>

#include "move/batch.h"
#include "platform/checked.h"
#include "regions/primitives.h"

enum { MOST_STEPS = 8, MOST_AXES = 8, MOST_SOURCES = 4 * MOST_STEPS };

/* An origin is a source and an offset in it, as `offset * MOST_SOURCES + source`. */
typedef struct value {
    tensor model;
    pyslice_regions regions;
    bool is_source; /* It has the one region of a source, and that source's shape. */
} value;

/* A view has an element of its operand at `offset`, and these strides between the others. */
typedef struct view {
    tensor result;
    int64_t offset;
    int64_t strides[PYSLICE_MAX_RANK];
} view;

static int source_count;

static pyslice_operand operand_of(const value *x) {
    return (pyslice_operand){&x->regions, x->model.rank, x->model.shape};
}

/* Sets the count of elements, and returns whether that many can have regions. */
static bool measure(tensor *made) {
    made->count = 1;
    for (int axis = 0; axis < made->rank; axis++) {
        if (pyslice_mul_overflows(made->count, made->shape[axis], &made->count)) {
            return false;
        }
    }
    return made->count <= PYSLICE_MAX_REGION_SIZE && made->rank <= MOST_AXES;
}

static view whole_view(const tensor *x) {
    view made = {.result = *x};
    REQUIRE(pyslice_dense_strides(x->rank, x->shape, made.strides, NULL) == PYSLICE_OK);
    return made;
}

/* Gives a view's result its origins, which are its positions if `origins` is NULL. */
static void read_view(view *seen, const int64_t *origins) {
    tensor *result = &seen->result;
    REQUIRE(result->rank > 0 && result->rank <= MOST_AXES);
    result->origins = take_memory((size_t)result->count * sizeof *result->origins);
    for (int64_t i = 0; i < result->count; i++) {
        int64_t position = seen->offset;
        int64_t rest = i;
        for (int axis = result->rank - 1; axis >= 0; rest /= result->shape[axis--]) {
            position += rest % result->shape[axis] * seen->strides[axis];
        }
        result->origins[i] = origins != NULL ? origins[position] : position;
    }
}

static void shuffle(int64_t *axes, int rank) {
    for (int i = 0; i < rank; i++) {
        const int other = draw_below(i + 1);
        axes[i] = i;
        axes[i] = axes[other];
        axes[other] = i;
    }
}

/* Makes `x` a new source of its present shape, with its axes in any order and direction. */
static pyslice_status become_source(value *x) {
    view layout = {.result = x->model};
    int64_t axes[PYSLICE_MAX_RANK];
    shuffle(axes, x->model.rank);
    int64_t span = 1;
    for (int i = 0; i < x->model.rank; i++) {
        const int kind = draw_below(8);
        layout.strides[axes[i]] = kind == 7 ? 0 : kind == 6 ? -span : span;
        span *= x->model.shape[axes[i]];
    }
    const int source = source_count++;
    REQUIRE(source < MOST_SOURCES);
    x->model.origins = NULL;
    if (span <= MOST_ELEMENTS) {
        read_view(&layout, NULL);
        x->model.origins = layout.result.origins;
        for (int64_t i = 0; i < span; i++) {
            x->model.origins[i] = (x->model.origins[i] * MOST_SOURCES) + source;
        }
    }
    x->regions.count = 0;
    x->is_source = true;
    return pyslice_add_source(&x->regions, source, x->model.rank, x->model.shape, layout.strides,
                              1);
}

static int64_t draw_up_to(int64_t most) {
    REQUIRE(most > 0);
    const int64_t drawn = draw_integer();
    return drawn < 0 ? most - (-(drawn + 1) % most) : 1 + (drawn % most);
}

/* ---- The primitives ---- */

/* Each sets `seen`, and adds to `result` unless the view would be too large. */
typedef pyslice_status primitive(const value *x, view *seen, pyslice_regions *result);

static pyslice_status slice(const value *x, view *seen, pyslice_regions *result) {
    pyslice_range ranges[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < x->model.rank; axis++) {
        const int64_t length = x->model.shape[axis];
        const int64_t step = draw_one_in(2) ? draw_up_to(length) : 1;
        const int64_t first = draw_one_in(2) ? draw_up_to(length) - 1 : 0;
        const int64_t most = pyslice_ceil_div(length - first, step);
        const int64_t count = draw_one_in(2) ? draw_up_to(most) : most;
        ranges[axis] = (pyslice_range){first, count, count > 1 ? step : 1};
        if (count > 1 && draw_one_in(3)) {
            ranges[axis] = (pyslice_range){first + ((count - 1) * step), count, -step};
        }
        seen->offset += ranges[axis].start * seen->strides[axis];
        seen->strides[axis] *= ranges[axis].step;
        seen->result.shape[axis] = count;
    }
    return pyslice_slice_regions(operand_of(x), ranges, result);
}

static pyslice_status permute(const value *x, view *seen, pyslice_regions *result) {
    const view whole = *seen;
    int64_t axes[PYSLICE_MAX_RANK];
    shuffle(axes, x->model.rank);
    for (int i = 0; i < x->model.rank; i++) {
        seen->result.shape[i] = x->model.shape[axes[i]];
        seen->strides[i] = whole.strides[axes[i]];
    }
    return pyslice_permute_regions(operand_of(x), axes, result);
}

static pyslice_status broadcast(const value *x, view *seen, pyslice_regions *result) {
    const view whole = *seen;
    const int added = draw_below(2);
    tensor *made = &seen->result;
    made->rank += added;
    for (int axis = 0; axis < made->rank; axis++) {
        const bool repeats = axis < added || x->model.shape[axis - added] == 1;
        made->shape[axis] = repeats ? 1 + draw_below(4) : x->model.shape[axis - added];
        seen->strides[axis] = repeats ? 0 : whole.strides[axis - added];
    }
    return measure(made) ? pyslice_broadcast_regions(operand_of(x), made->rank, made->shape, result)
                         : PYSLICE_OK;
}

static pyslice_status windows(const value *x, view *seen, pyslice_regions *result) {
    const int axis = draw_below(x->model.rank);
    const int64_t length = draw_up_to(x->model.shape[axis]);
    tensor *made = &seen->result;
    made->shape[axis] -= length - 1;
    made->shape[made->rank] = length;
    seen->strides[made->rank++] = seen->strides[axis];
    return measure(made) ? pyslice_window_regions(operand_of(x), axis, length, result) : PYSLICE_OK;
}

/* Past the limit on regions, the operand becomes a source, which must never reach that limit. */
static pyslice_status apply(value *x, primitive *function) {
    const int64_t most = pyslice_max(x->regions.count, PYSLICE_MAX_REGIONS);
    pyslice_regions result = {0};
    view seen = whole_view(&x->model);
    const pyslice_status status = function(x, &seen, &result);
    if (status != PYSLICE_OK || !measure(&seen.result)) {
        pyslice_release_regions(&result);
        REQUIRE(status != PYSLICE_LIMIT_EXCEEDED || !x->is_source);
        return status == PYSLICE_LIMIT_EXCEEDED ? become_source(x) : status;
    }
    REQUIRE(result.count <= most);
    seen.result.origins = NULL;
    if (x->model.origins != NULL && seen.result.count <= MOST_ELEMENTS) {
        read_view(&seen, x->model.origins);
    }
    pyslice_release_regions(&x->regions);
    *x = (value){seen.result, result, false};
    return PYSLICE_OK;
}

static void reshape(value *x) {
    tensor *made = &x->model;
    int64_t rest = made->count;
    made->rank = 1 + draw_below(4);
    for (int axis = 0; axis < made->rank - 1; axis++) {
        int64_t length = 1 + draw_below(64);
        while (rest % length != 0) {
            length--;
        }
        made->shape[axis] = length;
        rest /= length;
    }
    made->shape[made->rank - 1] = rest;
    x->is_source = false;
}

/* Puts `x` into its place in a concatenation. */
static pyslice_status place(const value *x, int axis, int64_t start, value *joined) {
    pyslice_regions placed = {0};
    pyslice_status status =
        pyslice_place_regions(operand_of(x), axis, start, joined->model.shape[axis], &placed);
    for (int64_t i = 0; status == PYSLICE_OK && i < placed.count; i++) {
        pyslice_loop loops[PYSLICE_MAX_RANK];
        pyslice_region region = placed.items[i];
        region.loops = memcpy(loops, region.loops, (size_t)region.depth * sizeof *loops);
        status = pyslice_add_region(&joined->regions, &region);
    }
    pyslice_release_regions(&placed);
    if (joined->model.origins != NULL) {
        view target = whole_view(&joined->model);
        target.result = x->model;
        target.offset = start * target.strides[axis];
        read_view(&target, NULL);
        for (int64_t i = 0; i < x->model.count; i++) {
            joined->model.origins[target.result.origins[i]] = x->model.origins[i];
        }
    }
    return status;
}

/* Joins `x` to itself, or to a new source on either side. */
static pyslice_status concatenate(value *x) {
    const int axis = draw_below(x->model.rank);
    const bool is_twice = draw_one_in(2);
    value other = {.model = x->model};
    value joined = other;
    other.model.shape[axis] = is_twice ? x->model.shape[axis] : 1 + draw_below(5);
    joined.model.shape[axis] += other.model.shape[axis];
    if (!measure(&joined.model) || !measure(&other.model)) {
        return PYSLICE_OK;
    }
    const bool is_small = x->model.origins != NULL && joined.model.count <= MOST_ELEMENTS;
    joined.model.origins =
        is_small ? take_memory((size_t)joined.model.count * sizeof(int64_t)) : NULL;
    const value *parts[] = {x, is_twice ? x : &other};
    const int first = draw_below(2);
    pyslice_status status = is_twice ? PYSLICE_OK : become_source(&other);
    for (int i = 0; status == PYSLICE_OK && i < 2; i++) {
        status = place(parts[i ^ first], axis, i * parts[first]->model.shape[axis], &joined);
    }
    pyslice_release_regions(&other.regions);
    pyslice_release_regions(&x->regions);
    *x = joined;
    return status == PYSLICE_LIMIT_EXCEEDED ? become_source(x) : status;
}

/* ---- The checks ---- */

/* Returns the number of a region's elements. Its positions must ascend inside the array. */
static int64_t check_region(const pyslice_region *region, int64_t size) {
    int64_t count = 1;
    for (int i = 0; i < region->depth; i++) {
        const pyslice_loop *loop = &region->loops[i];
        REQUIRE(loop->count > 1 && loop->to > pyslice_reach(loop + 1, region->depth - i - 1));
        count *= loop->count;
    }
    REQUIRE(region->to >= 0 && region->to + pyslice_reach(region->loops, region->depth) < size);
    return count;
}

/* The counts add up, so if each element is right and none is met twice, all are covered. */
static void check_value(const value *x) {
    bool *is_met = x->model.origins != NULL ? take_memory((size_t)x->model.count) : NULL;
    if (is_met != NULL) {
        memset(is_met, 0, (size_t)x->model.count);
    }
    int64_t total = 0;
    for (int64_t r = 0; r < x->regions.count; r++) {
        const pyslice_region *region = &x->regions.items[r];
        const int64_t count = check_region(region, x->model.count);
        total += count;
        for (int64_t i = 0; is_met != NULL && i < count; i++) {
            int64_t to = region->to;
            int64_t from = region->from;
            int64_t rest = i;
            for (int k = 0; k < region->depth; rest /= region->loops[k++].count) {
                to += rest % region->loops[k].count * region->loops[k].to;
                from += rest % region->loops[k].count * region->loops[k].from;
            }
            REQUIRE(!is_met[to] && x->model.origins[to] == (from * MOST_SOURCES) + region->source);
            is_met[to] = true;
        }
    }
    REQUIRE(total == x->model.count);
}

/* Runs the regions as one batch. Every source lies in one buffer, about its middle. */
static void check_batch(value *x) {
    static const int64_t sizes[] = {4, 1, 2, 8, 3, 16};
    static char sources[(2 * MOST_ELEMENTS + MOST_SOURCES) * 16];
    for (size_t i = 0; sources[1] == 0 && i < sizeof sources; i++) {
        sources[sizeof sources - 1 - i] = (char)(1 + (i * i % 251));
    }
    const int64_t size = sizes[draw_below(6)];
    const char *middle = sources + (MOST_ELEMENTS * size);
    char *target = take_memory((size_t)(x->model.count * size));
    pyslice_part *parts = take_memory((size_t)x->regions.count * sizeof *parts);
    for (int64_t r = 0; r < x->regions.count; r++) {
        pyslice_region *region = &x->regions.items[r];
        for (int i = 0; i < region->depth; i++) {
            region->loops[i].to *= size;
            region->loops[i].from *= size;
        }
        parts[r] = (pyslice_part){.to = target + (region->to * size),
                                  .from = middle + ((region->source + region->from) * size),
                                  .itemsize = size,
                                  .operation = pyslice_copying,
                                  .depth = region->depth,
                                  .loops = region->loops};
    }
    pyslice_move_batch(parts, x->regions.count);
    for (int64_t i = 0; i < x->model.count; i++) {
        const int64_t source = x->model.origins[i] & (MOST_SOURCES - 1);
        const int64_t from = (x->model.origins[i] - source) / MOST_SOURCES;
        REQUIRE(memcmp(target + (i * size), middle + ((source + from) * size), (size_t)size) == 0);
    }
}

void check_regions(void) {
    static primitive *const primitives[] = {slice, permute, slice, broadcast, windows};
    value x = {.model.rank = 1 + draw_below(4)};
    const bool is_huge = draw_one_in(8);
    for (int axis = 0; axis < x.model.rank; axis++) {
        x.model.shape[axis] = is_huge ? draw_up_to(INT64_C(1) << (60 / x.model.rank))
                                      : 1 + draw_below(x.model.rank < 3 ? 64 : 9);
    }
    REQUIRE(measure(&x.model));
    source_count = 0;
    draw_failed_allocation();
    pyslice_status status = become_source(&x);
    for (int left = 1 + draw_below(MOST_STEPS); status == PYSLICE_OK && left > 0; left--) {
        const int kind = draw_below(8);
        if (kind > 5) {
            reshape(&x);
        } else {
            status = kind == 5 ? concatenate(&x) : apply(&x, primitives[kind]);
        }
        if (status == PYSLICE_OK) {
            check_value(&x);
        }
    }
    REQUIRE(status == PYSLICE_OK || status == PYSLICE_OUT_OF_MEMORY);
    if (status == PYSLICE_OK && x.model.origins != NULL) {
        check_batch(&x);
    }
    pyslice_release_regions(&x.regions);
    require_no_leak();
}

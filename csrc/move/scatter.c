/* A gradient, written once: the whole is cut into tiles, and each gets its zeros and its values
 * while it is in the cache. */
#include "move/tiling.h"
#include "platform/checked.h"
#include "platform/pool.h"

#include <string.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* An axis of the whole, and the ascending positions on it that take values. */
typedef struct axis {
    int64_t length, stride;
    pyslice_range taken;
    int64_t from; /* the values' stride */
} axis;

typedef struct job {
    pyslice_policy policy;
    char *to;
    const char *from;
    bool zeroed;
    int rank;
    axis axes[PYSLICE_MAX_RANK + 1]; /* the bytes first, as in a nest */
    int cut;
    int64_t extent, tiles_per_row; /* along the cut axis */
    int64_t inner_offset;          /* of the first value, in one step of the cut axis */
    int64_t step_bytes;            /* that a seamless mover writes, for each position taken */
    pyslice_mover mover;
} job;

/* Folds `outer` into `inner`, if what they take together is one range. */
static bool merge_axes(axis *inner, axis outer, bool is_bytes) {
    pyslice_range *taken = &inner->taken;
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

/* False unless the whole is one run of bytes. */
static bool order_axes(job *work, const pyslice_array *whole, const pyslice_range *ranges,
                       const pyslice_array *values) {
    axis *axes = work->axes;
    int rank = 1;
    work->to = whole->data;
    work->from = values->data;
    axes[0] = (axis){whole->itemsize, 1, {0, whole->itemsize, 1}, 1};
    for (int i = whole->rank - 1; i >= 0; i--) {
        axis next = {whole->shape[i], whole->strides[i], ranges[i], values->strides[i]};
        if (next.length == 1) {
            continue;
        }
        if (next.taken.step < 0) {
            work->from += (next.taken.count - 1) * next.from;
            next.taken.start += (next.taken.count - 1) * next.taken.step;
            next.taken.step = -next.taken.step;
            next.from = -next.from;
        }
        int place = rank++;
        for (; place > 1 && axes[place - 1].stride > next.stride; place--) {
            axes[place] = axes[place - 1];
        }
        axes[place] = next;
    }
    int last = 0;
    for (int i = 1; i < rank; i++) {
        if (axes[i].stride != axes[last].stride * axes[last].length) {
            return false;
        }
        if (!merge_axes(&axes[last], axes[i], last == 0)) {
            axes[++last] = axes[i];
        }
    }
    work->rank = last + 1;
    return true;
}

/* How many of the positions taken lie below `position`. */
static int64_t count_below(pyslice_range taken, int64_t position) {
    const int64_t distance = pyslice_max(position - taken.start, 0);
    return pyslice_min(taken.step == 1 ? distance : pyslice_ceil_div(distance, taken.step),
                       taken.count);
}

/* The values for one index of the axes outside the cut, or NULL if it is not taken. */
static const char *find_values(const job *work, int64_t row) {
    const char *from = work->from;
    for (int i = work->cut + 1; i < work->rank; i++) {
        const axis *outer = &work->axes[i];
        const int64_t position = row % outer->length;
        const int64_t index = count_below(outer->taken, position);
        if (index == outer->taken.count ||
            outer->taken.start + (index * outer->taken.step) != position) {
            return NULL;
        }
        from += index * outer->from;
        row /= outer->length;
    }
    return from;
}

/* Of a tile: its size, where its values start, and how many positions of the cut axis they take. */
typedef struct layout {
    int64_t bytes, offset, count;
} layout;

static void write_zeros(const job *work, const pyslice_policy *policy, char *to, layout tile) {
    if (work->mover.seamless) {
        const int64_t begin = tile.offset - work->mover.lead;
        const int64_t end = pyslice_min(begin + (tile.count * work->step_bytes), tile.bytes);
        pyslice_clear(policy, to, begin);
        pyslice_clear(policy, to + end, tile.bytes - end);
    } else {
        memset(to, 0, (size_t)tile.bytes);
    }
}

static void scatter_tiles(const job *work, int64_t begin, int64_t end, char *stage) {
    const axis *cut = &work->axes[work->cut];
    pyslice_policy cached = work->policy;
    cached.stream = false;
    layout staged = {0, 0, 0};
    int64_t row = begin / work->tiles_per_row;
    int64_t start = (begin % work->tiles_per_row) * work->extent;
    const char *values = find_values(work, row);
    for (int64_t tile = begin; tile < end; tile++, start += work->extent) {
        if (start >= cut->length) {
            start = 0;
            values = find_values(work, ++row);
        }
        const int64_t stop = pyslice_min(start + work->extent, cut->length);
        const int64_t bytes = (stop - start) * cut->stride;
        char *to = work->to + (((row * cut->length) + start) * cut->stride);
        const int64_t first = count_below(cut->taken, start);
        const int64_t count = count_below(cut->taken, stop) - first;
        if (values == NULL || count == 0) {
            pyslice_clear(&work->policy, to, work->zeroed ? 0 : bytes);
            continue;
        }
        const int64_t position = cut->taken.start + (first * cut->taken.step);
        const int64_t offset = ((position - start) * cut->stride) + work->inner_offset;
        const char *from = values + (first * cut->from);
        const layout next = {bytes, offset, count};
        const int64_t counts[PYSLICE_CUTS] = {count, 1};
        if (stage == NULL) {
            if (!work->zeroed) {
                write_zeros(work, &work->policy, to, next);
            }
            pyslice_run_mover(&work->mover, to + offset, from, counts, to + bytes);
            continue;
        }
        if (memcmp(&next, &staged, sizeof next) != 0) { /* or else the zeros are still there */
            write_zeros(work, &cached, stage, next);
            staged = next;
        }
        pyslice_run_mover(&work->mover, stage + offset, from, counts,
                          stage + bytes + PYSLICE_MAX_VECTOR);
        pyslice_drain(&work->policy, to, stage, bytes);
    }
    pyslice_finish(&work->policy);
}

static void scatter_directly(const void *context, int64_t begin, int64_t end) {
    scatter_tiles(context, begin, end, NULL);
}

static void scatter_through_stage(const void *context, int64_t begin, int64_t end) {
    _Alignas(PYSLICE_LINE) char stage[PYSLICE_STAGE_BYTES + PYSLICE_MAX_VECTOR];
    scatter_tiles(context, begin, end, stage);
}

static void prepare_tiles(job *work, const pyslice_loop *loops, const pyslice_errand *errand,
                          int64_t tile_bytes, int depth) {
    work->cut = 0;
    work->inner_offset = 0;
    while (work->cut + 1 < pyslice_min(work->rank, depth) &&
           work->axes[work->cut + 1].stride <= tile_bytes) {
        work->inner_offset += work->axes[work->cut].taken.start * work->axes[work->cut].stride;
        work->cut++;
    }
    const axis *cut = &work->axes[work->cut];
    /* Whole steps give every tile one layout, so that a stage keeps its zeros. */
    const int64_t period = cut->taken.step <= tile_bytes / cut->stride ? cut->taken.step : 1;
    work->extent =
        pyslice_min(period * pyslice_tile_extent(period * cut->stride, tile_bytes), cut->length);
    work->tiles_per_row = pyslice_ceil_div(cut->length, work->extent);
    const int64_t most =
        pyslice_min(pyslice_ceil_div(work->extent, cut->taken.step), cut->taken.count);
    const pyslice_tile tile = pyslice_cut_tile(loops, work->cut + 1, most);
    /* Counting the gap in front of a unit as part of its cell aligns the cells like the whole. */
    pyslice_errand aligned = *errand;
    if (work->cut > 1 || (work->cut == 1 && period == cut->taken.step)) {
        const axis *inner = &work->axes[1];
        aligned.lead =
            work->axes[0].taken.start + (inner->taken.start % inner->taken.step * inner->stride);
    }
    pyslice_prepare_mover(&work->mover, &work->policy, &tile, &aligned);
    const pyslice_loop outer = work->mover.tile.loops[work->mover.tile.depth - 1];
    work->step_bytes = outer.count * outer.to / pyslice_max(most, 1);
}

/* Returns whether the tiles go through a stage. */
static bool choose_tiles(job *work, const pyslice_loop *loops, pyslice_errand errand,
                         int64_t bytes) {
    const pyslice_policy *policy = &work->policy;
    prepare_tiles(work, loops, &errand, policy->tile_bytes, PYSLICE_TILE_DEPTH);
    if (policy->stream && !(work->mover.streams && work->mover.seamless)) {
        errand.stream_to = NULL;
        prepare_tiles(work, loops, &errand, policy->stream_bytes, PYSLICE_TILE_DEPTH);
        return true;
    }
    /* A seamless tile is written once, so it need not fit the cache. A long row may be one. */
    const bool long_rows = work->cut > 0 && work->axes[work->cut].stride >= policy->tile_bytes / 4;
    if (bytes > policy->large_bytes && (work->mover.seamless || long_rows)) {
        prepare_tiles(work, loops, &errand, policy->large_bytes, work->cut + work->mover.seamless);
        if (!work->mover.seamless) {
            prepare_tiles(work, loops, &errand, policy->tile_bytes, PYSLICE_TILE_DEPTH);
        }
    }
    return false;
}

/* False if this is better done in two passes. */
static bool scatter_once(job *work, const pyslice_nest *part) {
    const axis *top = &work->axes[work->rank - 1];
    const int64_t bytes = top->length * top->stride;
    const int64_t read = pyslice_footprint(part->loops, part->depth, PYSLICE_FROM);
    if (work->zeroed && pyslice_footprint(part->loops, part->depth, PYSLICE_TO) < bytes / 4) {
        return false;
    }
    work->policy =
        pyslice_choose_policy(read + bytes, work->zeroed ? 0 : bytes, work->to + (bytes / 2));
    if (pyslice_needs_blocking(part->loops, part->depth, work->policy.tile_bytes)) {
        return false;
    }
    pyslice_loop loops[PYSLICE_TILE_DEPTH];
    for (int i = 0; i < work->rank && i < PYSLICE_TILE_DEPTH; i++) {
        const axis *next = &work->axes[i];
        loops[i] = (pyslice_loop){next->taken.count, next->taken.step * next->stride, next->from};
    }
    pyslice_errand errand = {
        .action = PYSLICE_COPY,
        .source = pyslice_source_span(part->from, part->loops, part->depth),
        .bytes = pyslice_count_bytes(part->loops, part->depth),
        .stream_to = part->to,
        .owns_gaps = true,
    };
    if (work->policy.prefetch) {
        errand.from_ahead = pyslice_look_ahead(part->loops, part->depth, PYSLICE_FROM);
    }
    const bool staged = choose_tiles(work, loops, errand, bytes);
    const axis *cut = &work->axes[work->cut];
    const int64_t rows = bytes / (cut->length * cut->stride);
    pyslice_parallel_for(staged ? scatter_through_stage : scatter_directly, work,
                         rows * work->tiles_per_row, work->policy.threads);
    return true;
}

/* Within the first cache level a second pass costs nothing, unless a shuffle would do both. */
static bool is_small(const pyslice_array *whole, const pyslice_nest *part) {
    const pyslice_policy small = pyslice_small_policy();
    int64_t bytes = whole->itemsize;
    for (int i = 0; i < whole->rank; i++) {
        bytes *= whole->shape[i];
    }
    const int64_t unit = part->loops[0].count;
    return bytes <= small.tile_bytes &&
           pyslice_count_bytes(part->loops, part->depth) < small.shuffle_units * unit;
}

void pyslice_scatter(const pyslice_array *whole, const pyslice_range *ranges,
                     const pyslice_array *values, bool zeroed) {
    int64_t strides[PYSLICE_MAX_RANK];
    int64_t offset = 0;
    bool everything = true;
    bool nothing = whole->itemsize == 0;
    for (int i = 0; i < whole->rank; i++) {
        everything &= ranges[i].count == whole->shape[i];
        nothing |= ranges[i].count == 0;
    }
    if (nothing) {
        if (!zeroed) {
            pyslice_zero(whole);
        }
        return;
    }
    for (int i = 0; i < whole->rank; i++) {
        offset += ranges[i].start * whole->strides[i];
        strides[i] = ranges[i].step * whole->strides[i];
    }
    const pyslice_array part = {whole->data + offset, whole->itemsize, whole->rank, values->shape,
                                strides};
    pyslice_nest nest;
    if (!pyslice_build_nest(&nest, &part, values)) {
        return;
    }
    if (!everything) {
        job work;
        work.zeroed = zeroed;
        if (!is_small(whole, &nest) && order_axes(&work, whole, ranges, values) &&
            scatter_once(&work, &nest)) {
            return;
        }
        if (!zeroed) {
            pyslice_zero(whole);
        }
    }
    pyslice_move_nest(&nest, PYSLICE_COPY, NULL);
}

bool pyslice_scatter_is_sparse(int rank, const int64_t *shape, int64_t itemsize,
                               const pyslice_range *ranges) {
    /* Touching a byte may cost a huge page of zeroing. */
    int64_t bytes = itemsize;
    int64_t touched = itemsize;
    bool empty = false;
    for (int i = rank - 1; i >= 0; i--) {
        const int64_t stride = bytes;
        if (pyslice_mul_overflows(stride, shape[i], &bytes)) {
            return true;
        }
        empty |= ranges[i].count == 0;
        if (!empty) {
            touched += (ranges[i].count - 1) * pyslice_min(pyslice_abs(ranges[i].step) * stride,
                                                           pyslice_max(touched, HUGE_PAGE_BYTES));
        }
    }
    return bytes >= PYSLICE_LAZY_ZERO_BYTES && (empty || touched <= bytes / 4);
}

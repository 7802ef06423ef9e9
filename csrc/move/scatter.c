/* A gradient, written once: the whole is divided into tiles, and each gets its zeros and its values
 * while it is in the cache. */
#include "move/pipeline.h"
#include "move/tiling.h"
#include "platform/checked.h"
#include "platform/pool.h"

#include <assert.h>
#include <string.h>

/* An axis of the whole, and the ascending positions on it that take values. */
typedef struct axis {
    int64_t length, stride;
    pyslice_range taken;
    int64_t from; /* the values' stride */
} axis;

typedef struct scatter_move {
    pyslice_policy policy;
    char *to;
    const char *from;
    bool zeroed;
    pyslice_operation operation;
    int rank;
    axis axes[PYSLICE_MAX_RANK + 1]; /* the bytes first, as in a nest */
    int tiled_axis;
    int64_t extent, tiles_per_row; /* along the tiled axis */
    int64_t inner_offset;          /* of the first value, in one step of the tiled axis */
    int64_t step_bytes;            /* that a seamless mover writes, for each position taken */
    pyslice_pipeline pipeline;
} scatter_move;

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
static bool order_axes(scatter_move *work, const pyslice_array *whole, const pyslice_range *ranges,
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
        pyslice_insert_sorted(axes + 1, rank - 1, &next, sizeof next, offsetof(axis, stride));
        rank++;
    }
    int last = 0;
    for (int i = 1; i < rank; i++) {
        if (axes[i].stride != axes[last].stride * axes[last].length) {
            return false;
        }
        if ((last == 0 && pyslice_casts(work->operation)) ||
            !merge_axes(&axes[last], axes[i], last == 0)) {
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

/* The values for one index of the axes outside the tiled one, or NULL if it is not taken. */
static const char *find_values(const scatter_move *work, int64_t row) {
    const char *from = work->from;
    for (int i = work->tiled_axis + 1; i < work->rank; i++) {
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

/* A tile's size, where its values start, and how many positions of the tiled axis they take. */
typedef struct layout {
    int64_t bytes, offset, count;
} layout;

/* The bytes of a tile that its values' mover writes, gaps and all. */
typedef struct cover {
    int64_t begin, end;
} cover;

/* One that is not seamless counts as covering nothing, and needs all the zeros first. */
static cover find_cover(const scatter_move *work, layout tile) {
    const pyslice_mover *mover = pyslice_last_mover(&work->pipeline);
    if (!mover->seamless) {
        return (cover){tile.bytes, tile.bytes};
    }
    const int64_t begin = tile.offset - mover->lead;
    assert(begin >= 0);
    return (cover){begin, pyslice_min(begin + (tile.count * work->step_bytes), tile.bytes)};
}

static void scatter_tiles(const scatter_move *work, int64_t begin, int64_t end, char *buffer,
                          pyslice_buffers *own) {
    const pyslice_loop ahead = pyslice_usual_ahead(&work->pipeline);
    const axis *tiled = &work->axes[work->tiled_axis];
    layout buffered = {0, 0, 0};
    int64_t row = begin / work->tiles_per_row;
    int64_t start = (begin % work->tiles_per_row) * work->extent;
    const char *values = find_values(work, row);
    for (int64_t tile = begin; tile < end; tile++, start += work->extent) {
        if (start >= tiled->length) {
            start = 0;
            values = find_values(work, ++row);
        }
        const int64_t stop = pyslice_min(start + work->extent, tiled->length);
        const int64_t bytes = (stop - start) * tiled->stride;
        char *to = work->to + (((row * tiled->length) + start) * tiled->stride);
        const int64_t first = count_below(tiled->taken, start);
        const int64_t count = count_below(tiled->taken, stop) - first;
        if (values == NULL || count == 0) {
            pyslice_clear(&work->policy, to, work->zeroed ? 0 : bytes);
            continue;
        }
        const int64_t position = tiled->taken.start + (first * tiled->taken.step);
        const int64_t offset = ((position - start) * tiled->stride) + work->inner_offset;
        assert(offset >= 0 && offset < bytes);
        const char *from = values + (first * tiled->from);
        const layout next = {bytes, offset, count};
        const int64_t counts[PYSLICE_MAX_PARTIAL] = {count, 1};
        const cover covered = work->zeroed ? (cover){0, bytes} : find_cover(work, next);
        if (buffer == NULL) { /* in order, so that streaming stores fill each line at one go */
            pyslice_clear(&work->policy, to, covered.begin);
            pyslice_run_pipeline(&work->pipeline, to + offset, from, counts, to + bytes, ahead,
                                 own);
            pyslice_clear(&work->policy, to + covered.end, bytes - covered.end);
            continue;
        }
        assert(bytes <= BUFFER_BYTES && !work->zeroed);
        if (memcmp(&next, &buffered, sizeof next) != 0) { /* or else the zeros are still there */
            memset(buffer, 0, (size_t)covered.begin);
            memset(buffer + covered.end, 0, (size_t)(bytes - covered.end));
            buffered = next;
        }
        pyslice_run_pipeline(&work->pipeline, buffer + offset, from, counts,
                             buffer + bytes + PYSLICE_MAX_VECTOR, ahead, own);
        pyslice_write_buffer(&work->policy, to, buffer, bytes);
    }
    pyslice_finish(&work->policy);
}

static void scatter_directly(const void *context, int64_t begin, int64_t end) {
    pyslice_buffers own;
    scatter_tiles(context, begin, end, NULL, &own);
}

static void scatter_through_buffer(const void *context, int64_t begin, int64_t end) {
    _Alignas(PYSLICE_LINE) char buffer[BUFFER_BYTES + PYSLICE_MAX_VECTOR];
    pyslice_buffers own;
    scatter_tiles(context, begin, end, buffer, &own);
}

/* A tile takes whole inner axes, fewer than `depth`, and part of the next: the tiled axis.
 * False if it is too large for a cast's buffers. */
static bool try_tiles(scatter_move *work, const pyslice_loop *loops,
                      const pyslice_move_request *request, int64_t tile_bytes, int depth) {
    const bool casts = pyslice_casts(work->operation);
    work->tiled_axis = casts;
    work->inner_offset = 0;
    while (work->tiled_axis + 1 < pyslice_min(work->rank, depth) &&
           work->axes[work->tiled_axis + 1].stride <= tile_bytes) {
        work->inner_offset +=
            work->axes[work->tiled_axis].taken.start * work->axes[work->tiled_axis].stride;
        work->tiled_axis++;
    }
    const axis *tiled = &work->axes[work->tiled_axis];
    /* Whole steps give every tile one layout, so that a buffer keeps its zeros. */
    const int64_t period = tiled->taken.step <= tile_bytes / tiled->stride ? tiled->taken.step : 1;
    work->extent = pyslice_min(period * pyslice_tile_extent(period * tiled->stride, tile_bytes),
                               tiled->length);
    work->tiles_per_row = pyslice_ceil_div(tiled->length, work->extent);
    const int64_t most =
        pyslice_min(pyslice_ceil_div(work->extent, tiled->taken.step), tiled->taken.count);
    const pyslice_tile tile = pyslice_make_tile(loops, work->tiled_axis + 1, most);
    /* Counting the gap in front of a unit as part of its cell aligns the cells like the whole. */
    pyslice_move_request aligned = *request;
    const axis *unit =
        &work->axes[casts && work->axes[1].taken.step == 1 && work->axes[1].from > 0];
    const axis *inner = unit + 1;
    if (tiled > inner || (tiled == inner && period == tiled->taken.step)) {
        aligned.lead = (unit->taken.start * unit->stride) +
                       (inner->taken.start % inner->taken.step * inner->stride);
    }
    if (!casts) {
        pyslice_prepare_direct(&work->pipeline, &work->policy, &tile, &aligned);
    } else if (!pyslice_prepare_cast(&work->pipeline, &work->policy, &tile, aligned,
                                     work->policy.tile_bytes)) {
        return false;
    }
    const pyslice_tile *merged = &pyslice_last_mover(&work->pipeline)->tile;
    const pyslice_loop outer = merged->loops[merged->depth - 1];
    work->step_bytes = outer.count * outer.to / pyslice_max(most, 1);
    return true;
}

/* Gives the mover that writes the values. */
static const pyslice_mover *prepare_tiles(scatter_move *work, const pyslice_loop *loops,
                                          const pyslice_move_request *request, int64_t tile_bytes,
                                          int depth) {
    while (!try_tiles(work, loops, request, tile_bytes, depth)) {
        tile_bytes /= 2;
    }
    return pyslice_last_mover(&work->pipeline);
}

/* Decides the size of the tiles, and returns whether they go through the buffer. They must if the
 * gradient streams but zeros and values are written apart, which would send each line out twice. */
static bool choose_tiles(scatter_move *work, const pyslice_loop *loops,
                         pyslice_move_request request, int64_t bytes) {
    const pyslice_policy *policy = &work->policy;
    const pyslice_mover *mover =
        prepare_tiles(work, loops, &request, policy->tile_bytes, PYSLICE_TILE_DEPTH);
    if (policy->stream && !(mover->streams && mover->seamless)) {
        request.stream_to = NULL;
        prepare_tiles(work, loops, &request, policy->stream_bytes, PYSLICE_TILE_DEPTH);
        return true;
    }
    /* A seamless tile is written once, so it need not fit the cache. A long row may be one. */
    const bool long_rows = work->tiled_axis > 0 && work->axes[work->tiled_axis].stride >=
                                                       policy->tile_bytes / LONG_ROW_DIVISOR;
    if (bytes > policy->large_bytes && (mover->seamless || long_rows)) {
        mover = prepare_tiles(work, loops, &request, policy->large_bytes,
                              work->tiled_axis + mover->seamless);
        if (!mover->seamless) {
            prepare_tiles(work, loops, &request, policy->tile_bytes, PYSLICE_TILE_DEPTH);
        }
    }
    return false;
}

/* False if the values are better copied by themselves: they are sparse in a whole that is zeroed
 * already, or need blocks, which these tiles are not. */
static bool scatter_once(scatter_move *work, const pyslice_nest *part) {
    const axis *top = &work->axes[work->rank - 1];
    const int64_t bytes = top->length * top->stride;
    const int64_t read = pyslice_footprint(part->loops, part->depth, PYSLICE_FROM);
    if (work->zeroed &&
        pyslice_footprint(part->loops, part->depth, PYSLICE_TO) < bytes / SPARSE_DIVISOR) {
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
    pyslice_move_request request = {
        .operation = work->operation,
        .source = pyslice_source_span(part->from, part->loops, part->depth),
        .bytes = pyslice_count_bytes(part->loops, part->depth),
        .stream_to = part->to,
        .owns_gaps = true,
    };
    if (work->policy.prefetch) {
        request.from_ahead = pyslice_look_ahead(part->loops, part->depth, PYSLICE_FROM);
    }
    const bool buffered = choose_tiles(work, loops, request, bytes);
    const axis *tiled = &work->axes[work->tiled_axis];
    const int64_t rows = bytes / (tiled->length * tiled->stride);
    pyslice_parallel_for(buffered ? scatter_through_buffer : scatter_directly, work,
                         rows * work->tiles_per_row, work->policy.threads);
    return true;
}

/* Within the first cache level a second pass costs nothing, unless a shuffle would do both. */
static bool is_small(const pyslice_array *whole, const pyslice_nest *part) {
    const pyslice_policy small = pyslice_small_policy();
    const int64_t bytes = pyslice_array_bytes(whole);
    const int64_t unit = part->loops[0].count;
    return bytes <= small.tile_bytes &&
           pyslice_count_bytes(part->loops, part->depth) < small.shuffle_units * unit;
}

void pyslice_scatter_as(const pyslice_array *whole, const pyslice_range *ranges,
                        const pyslice_array *values, bool zeroed, pyslice_operation operation) {
    assert(pyslice_array_is_sound(whole) && pyslice_array_is_sound(values));
    assert(values->rank == whole->rank && pyslice_items_suit(whole, values, operation));
    int64_t strides[PYSLICE_MAX_RANK];
    int64_t offset = 0;
    bool everything = true;
    bool nothing = whole->itemsize == 0;
    for (int i = 0; i < whole->rank; i++) {
        assert(pyslice_range_is_inside(ranges[i], whole->shape[i]));
        assert(values->shape[i] == ranges[i].count);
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
    if (!pyslice_build_nest(&nest, &part, values, pyslice_casts(operation))) {
        return;
    }
    if (!everything) {
        scatter_move work;
        work.zeroed = zeroed;
        work.operation = operation;
        if (!is_small(whole, &nest) && order_axes(&work, whole, ranges, values) &&
            scatter_once(&work, &nest)) {
            return;
        }
        if (!zeroed) {
            pyslice_zero(whole);
        }
    }
    pyslice_move_nest(&nest, operation, NULL);
}

void pyslice_scatter(const pyslice_array *whole, const pyslice_range *ranges,
                     const pyslice_array *values, bool zeroed) {
    pyslice_scatter_as(whole, ranges, values, zeroed, pyslice_copying);
}

bool pyslice_scatter_is_sparse(int rank, const int64_t *shape, int64_t itemsize,
                               const pyslice_range *ranges) {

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
    return bytes >= PYSLICE_LAZY_ZERO_BYTES && (empty || touched <= bytes / SPARSE_DIVISOR);
}

#include "move/tiling.h"

#include "move/thresholds.h"
#include "platform/checked.h"
#include "platform/pool.h"

#include <assert.h>
#include <string.h>

/* Around a source that is copied to be broadcast: more than any step of a shuffle strays. */
enum { MARGIN_BYTES = (PYSLICE_MAX_WINDOWS + 1) * PYSLICE_MAX_VECTOR };

/* A loop over tiles. */
typedef struct grid_loop {
    pyslice_loop tiles;
    int partial; /* which of the tile's partial loops it continues, or PYSLICE_NOT_PARTIAL */
} grid_loop;

typedef struct tiled_move {
    pyslice_policy policy;
    char *to;
    const char *from;
    int depth;
    grid_loop grid[PYSLICE_MAX_RANK + 1];
    int64_t extents[PYSLICE_MAX_PARTIAL], last_extents[PYSLICE_MAX_PARTIAL];
    bool buffered;
    bool prefetches_tiles; /* each tile the next one, instead of at a fixed distance */
    pyslice_mover gather;  /* if buffered, from the source to the buffer */
    pyslice_mover write;
} tiled_move;

/* Takes whole loops from the inside out, and part of the first that would outgrow `budget`. */
static void extend_along_target(const pyslice_nest *nest, int64_t *extents, int64_t budget,
                                bool blocked) {
    int64_t bytes = 1;
    int depth = 0;
    for (int i = 0; i < nest->depth; i++) {
        bytes *= extents[i];
        depth += extents[i] > 1;
    }
    for (int i = 0; i < nest->depth && (extents[i] > 1 || depth < PYSLICE_TILE_DEPTH - 1); i++) {
        const int64_t count = nest->loops[i].count;
        const int64_t others = bytes / extents[i];
        int64_t extent = blocked ? budget / others : pyslice_tile_extent(others, budget);
        if (blocked && extent < count && extent > TRANSPOSE_SIDE_BYTES) {
            extent -= extent % TRANSPOSE_SIDE_BYTES; /* whole squares, whatever the unit */
        }
        depth += extents[i] == 1;
        extents[i] = pyslice_clamp(extent, extents[i], count);
        bytes = others * extents[i];
        if (extents[i] < count) {
            return;
        }
    }
}

/* Takes the loops with the shortest source strides, until they make a run of `run_bytes`. */
static void extend_along_source(const pyslice_nest *nest, int64_t *extents, int64_t run_bytes) {
    int64_t bytes = extents[0] = nest->loops[0].count;
    for (int taken = 0; taken < PYSLICE_TILE_DEPTH / 2 && 2 * bytes <= run_bytes; taken++) {
        int best = 0;
        for (int i = 1; i < nest->depth; i++) {
            const int64_t stride = pyslice_abs(nest->loops[i].from);
            if (extents[i] == 1 && stride != 0 && stride < BLOCK_RUN_BYTES / 2 &&
                (best == 0 || stride < pyslice_abs(nest->loops[best].from))) {
                best = i;
            }
        }
        if (best == 0) {
            return;
        }
        const int64_t count = nest->loops[best].count;
        extents[best] = count <= 2 * run_bytes / bytes ? count : run_bytes / bytes;
        bytes *= extents[best];
        if (extents[best] < count) {
            return;
        }
    }
}

/* Divides each loop between the tile and the grid, and returns the number of tiles. */
static int64_t lay_grid(tiled_move *work, const pyslice_nest *nest, const int64_t *extents,
                        pyslice_tile *tile) {
    int64_t total = 1;
    int partials = 0;
    tile->depth = work->depth = 0;
    tile->partial[0] = tile->partial[1] = PYSLICE_NOT_PARTIAL;
    for (int i = 0; i < nest->depth; i++) {
        const pyslice_loop loop = nest->loops[i];
        const int64_t extent = extents[i];
        assert(extent >= 1 && extent <= loop.count);
        if (extent < loop.count) {
            const int64_t tiles = pyslice_ceil_div(loop.count, extent);
            grid_loop *outer = &work->grid[work->depth++];
            *outer =
                (grid_loop){{tiles, loop.to * extent, loop.from * extent}, PYSLICE_NOT_PARTIAL};
            total *= tiles;
            if (extent > 1) {
                assert(partials < PYSLICE_MAX_PARTIAL);
                work->extents[partials] = extent;
                work->last_extents[partials] = loop.count - ((tiles - 1) * extent);
                tile->partial[partials] = tile->depth;
                outer->partial = partials++;
            }
        }
        if (extent > 1 || i == 0) {
            assert(tile->depth < PYSLICE_TILE_DEPTH);
            tile->loops[tile->depth++] = (pyslice_loop){extent, loop.to, loop.from};
        }
    }
    return total;
}

/* The strides from a tile to the next. A short last tile is taken with the end of the one before,
 * so that no prefetch leaves the arrays. */
static pyslice_loop step_to_next(const tiled_move *work, int depth, const int64_t *index) {
    pyslice_loop step = {1, 0, 0};
    for (int i = 0; i < depth; i++) {
        const grid_loop *loop = &work->grid[i];
        const int64_t left = loop->tiles.count - 1 - index[i];
        if (left == 0) {
            step.to -= index[i] * loop->tiles.to;
            step.from -= index[i] * loop->tiles.from;
            continue;
        }
        const bool is_short = left == 1 && loop->partial != PYSLICE_NOT_PARTIAL;
        const int64_t extent = is_short ? work->extents[loop->partial] : 1;
        const int64_t steps = is_short ? work->last_extents[loop->partial] : 1;
        step.to += loop->tiles.to / extent * steps;
        step.from += loop->tiles.from / extent * steps;
        return step;
    }
    return (pyslice_loop){1, 0, 0};
}

static void move_tiles(const tiled_move *work, int64_t begin, int64_t end, char *buffer) {
    int64_t index[PYSLICE_MAX_RANK + 1];
    const int depth = work->depth;
    int64_t rest = begin;
    for (int i = 0; i < depth; i++) {
        index[i] = rest % work->grid[i].tiles.count;
        rest /= work->grid[i].tiles.count;
    }
    for (int64_t tile = begin; tile < end; tile++) {
        int64_t counts[PYSLICE_MAX_PARTIAL] = {1, 1};
        char *to = work->to;
        const char *from = work->from;
        const pyslice_mover *reader = buffer != NULL ? &work->gather : &work->write;
        const pyslice_loop ahead =
            work->prefetches_tiles ? step_to_next(work, depth, index)
                                   : (pyslice_loop){1, work->write.to_ahead, reader->from_ahead};
        bool carry = true;
        for (int i = 0; i < depth; i++) {
            const grid_loop *loop = &work->grid[i];
            const bool last = index[i] == loop->tiles.count - 1;
            to += index[i] * loop->tiles.to;
            from += index[i] * loop->tiles.from;
            if (loop->partial != PYSLICE_NOT_PARTIAL) {
                counts[loop->partial] = (last ? work->last_extents : work->extents)[loop->partial];
            }
            if (carry) {
                index[i] = last ? 0 : index[i] + 1;
                carry = last;
            }
        }
        if (buffer != NULL) {
            pyslice_run_mover_ahead(&work->gather, buffer, from, counts,
                                    buffer + BUFFER_BYTES + PYSLICE_MAX_VECTOR, 0, ahead.from);
            pyslice_run_mover_ahead(&work->write, to, buffer, counts, NULL, ahead.to, 0);
        } else {
            pyslice_run_mover_ahead(&work->write, to, from, counts, NULL, ahead.to, ahead.from);
        }
    }
    pyslice_finish(&work->policy);
}

static void move_directly(const void *context, int64_t begin, int64_t end) {
    move_tiles(context, begin, end, NULL);
}

static void move_through_buffer(const void *context, int64_t begin, int64_t end) {
    _Alignas(PYSLICE_LINE) char buffer[BUFFER_BYTES + PYSLICE_MAX_VECTOR];
    move_tiles(context, begin, end, buffer);
}

/* Makes two movers of the request, with the tile packed in the buffer between them. */
static void prepare_buffer(tiled_move *work, const pyslice_tile *tile,
                           pyslice_move_request request) {
    pyslice_tile inward = *tile;
    pyslice_tile outward = *tile;
    int64_t stride = 1;
    for (int i = 0; i < tile->depth; i++) {
        inward.loops[i].to = outward.loops[i].from = stride;
        stride *= tile->loops[i].count;
    }
    assert(stride <= BUFFER_BYTES);
    const pyslice_move_request gathering = {
        .action = PYSLICE_COPY,
        .source = request.source,
        .bytes = request.bytes,
        .from_ahead = request.from_ahead,
        .owns_gaps = true,
        .follows_source = request.follows_source,
    };
    pyslice_prepare_mover(&work->gather, &work->policy, &inward, &gathering);
    pyslice_policy plain = work->policy;
    plain.shuffle_units = INT32_MAX; /* the buffer is in the target's order already */
    request.bytes = request.from_ahead = 0;
    request.follows_source = false;
    pyslice_prepare_mover(&work->write, &plain, &outward, &request);
    work->buffered = true;
}

static int64_t number_size(pyslice_action action) {
    return action == PYSLICE_ADD_FLOAT32 ? 4 : action == PYSLICE_ADD_FLOAT64 ? 8 : 1;
}

/* The bytes of the target's first run. */
static int64_t target_run(const pyslice_nest *nest) {
    int64_t bytes = nest->loops[0].count;
    for (int i = 1; i < nest->depth && nest->loops[i].to == bytes; i++) {
        bytes *= nest->loops[i].count;
    }
    return bytes;
}

/* Tiles for a source whose order is not the target's: blocks that are long enough in both orders
 * to use whole lines, and small enough to stay in the cache. Decides whether they pass through the
 * buffer, so that each side is walked in its own order. Returns their number. */
static int64_t choose_blocks(tiled_move *work, const pyslice_nest *nest,
                             pyslice_move_request request) {
    const int64_t budget = work->policy.tile_bytes;
    int64_t extents[PYSLICE_MAX_RANK + 1];
    for (int i = 0; i < nest->depth; i++) {
        extents[i] = 1;
    }
    extents[0] = nest->loops[0].count;
    extend_along_source(nest, extents, pyslice_min(BLOCK_RUN_BYTES, budget / BLOCK_RUN_DIVISOR));
    extend_along_target(nest, extents, budget, true);
    pyslice_tile tile;
    const int64_t tiles = lay_grid(work, nest, extents, &tile);
    work->prefetches_tiles = work->policy.prefetch;
    if (work->policy.prefetch) { /* within the caches, a buffer costs more than it saves */
        pyslice_move_request buffering = request;
        buffering.follows_source = true;
        prepare_buffer(work, &tile, buffering);
        /* A few planes need none either, since each is written in order. */
        const bool planes = work->gather.shuffles && request.action == PYSLICE_COPY;
        if (!planes || work->write.streams) {
            return tiles;
        }
    }
    work->buffered = false;
    pyslice_prepare_mover(&work->write, &work->policy, &tile, &request);
    return tiles;
}

/* Tiles in the target's order. A sum's tile never ends inside a number. */
static int64_t tile_rows(tiled_move *work, const pyslice_nest *nest, pyslice_action action,
                         int64_t tile_bytes, pyslice_tile *tile) {
    int64_t extents[PYSLICE_MAX_RANK + 1];
    extents[0] = 1;
    for (int i = 1; i < nest->depth; i++) {
        extents[i] = 1;
    }
    extend_along_target(nest, extents, tile_bytes, false);
    if (extents[0] < nest->loops[0].count) {
        const int64_t size = number_size(action);
        extents[0] = pyslice_max(extents[0] - (extents[0] % size), size);
    }
    return lay_grid(work, nest, extents, tile);
}

/* Tiles for a source that can be read in the target's order. Decides on prefetching, which a
 * target that is written in order does not need, and on the buffer. Returns their number. */
static int64_t choose_rows(tiled_move *work, const pyslice_nest *nest,
                           pyslice_move_request request) {
    const pyslice_policy *policy = &work->policy;
    const int64_t unit = nest->loops[0].count;
    const bool far_rows = unit > PYSLICE_LINE && request.source.high - request.source.low >
                                                     FAR_ROWS_FACTOR * request.bytes;
    if (policy->prefetch || far_rows) {
        const bool in_order = pyslice_fills_target(nest->loops, nest->depth);
        request.to_ahead = in_order ? 0 : pyslice_look_ahead(nest->loops, nest->depth, PYSLICE_TO);
        request.from_ahead = pyslice_look_ahead(nest->loops, nest->depth, PYSLICE_FROM);
    }
    pyslice_tile tile;
    const int64_t tiles = tile_rows(
        work, nest, request.action,
        unit < PYSLICE_LINE ? LARGE_TILE_FACTOR * policy->tile_bytes : policy->large_bytes, &tile);
    pyslice_prepare_mover(&work->write, policy, &tile, &request);
    work->buffered = work->prefetches_tiles = false;

    /* A buffer turns short units into runs that are long enough to stream, or to add as vectors. */
    const bool adds = number_size(request.action) > 1;
    const bool gains =
        adds ? unit < VECTOR_SUM_BYTES && target_run(nest) >= PYSLICE_LINE
             : policy->stream && !work->write.streams && target_run(nest) >= policy->stream_bytes;
    if (!gains || request.action == PYSLICE_ZERO || unit > policy->stream_bytes) {
        return tiles;
    }
    const int64_t small_tiles = tile_rows(work, nest, request.action, policy->stream_bytes, &tile);
    prepare_buffer(work, &tile, request);
    return small_tiles;
}

/* A sum reads its target anyway, so it has nothing to gain by streaming. */
static pyslice_policy policy_for(const pyslice_nest *nest, pyslice_action action, int64_t bytes) {
    const int64_t written = pyslice_footprint(nest->loops, nest->depth, PYSLICE_TO);
    const int64_t read = pyslice_footprint(nest->loops, nest->depth, PYSLICE_FROM);
    return pyslice_choose_policy(read + written, number_size(action) > 1 ? 0 : bytes,
                                 nest->to + (bytes / 2));
}

PYSLICE_NOINLINE static void move_in_tiles(const pyslice_nest *nest, const char *from,
                                           pyslice_move_request request,
                                           const pyslice_policy *policy) {
    tiled_move work;
    work.policy = policy != NULL ? *policy : policy_for(nest, request.action, request.bytes);
    work.to = nest->to;
    work.from = from;
    request.stream_to = nest->to;
    const int64_t tiles = pyslice_needs_blocking(nest->loops, nest->depth, work.policy.tile_bytes)
                              ? choose_blocks(&work, nest, request)
                              : choose_rows(&work, nest, request);
    pyslice_parallel_for(work.buffered ? move_through_buffer : move_directly, &work, tiles,
                         work.policy.threads);
}

/* What fits one tile needs no policy, no grid and no threads. */
static void move_from(const pyslice_nest *nest, const char *from,
                      const pyslice_move_request *request, const pyslice_policy *policy) {
    const pyslice_policy small = pyslice_small_policy();
    if (request->bytes > small.tile_bytes || nest->depth > PYSLICE_TILE_DEPTH) {
        move_in_tiles(nest, from, *request, policy);
        return;
    }
    const int64_t counts[PYSLICE_MAX_PARTIAL] = {nest->loops[nest->depth - 1].count, 1};
    const pyslice_tile tile = pyslice_make_tile(nest->loops, nest->depth, counts[0]);
    pyslice_mover mover;
    pyslice_prepare_mover(&mover, &small, &tile, request);
    pyslice_run_mover(&mover, nest->to, from, counts, NULL);
}

/* In a tiny source every vector would stray over an end, and a shuffle would go by units. */
PYSLICE_NOINLINE static void broadcast(const pyslice_nest *nest, pyslice_move_request request,
                                       const pyslice_policy *policy) {
    char padded[MARGIN_BYTES + SMALL_SOURCE_BYTES + MARGIN_BYTES] = {0};
    const pyslice_span given = request.source;
    assert(given.high - given.low <= SMALL_SOURCE_BYTES);
    memcpy(padded + MARGIN_BYTES, given.low, (size_t)(given.high - given.low));
    request.source = (pyslice_span){padded, padded + sizeof padded};
    move_from(nest, padded + MARGIN_BYTES + (nest->from - given.low), &request, policy);
}

/* Sends a small move of one panel straight to its kernel, as preparing a mover would cost more
 * than the move. False if it has enough short units to repay a transpose or a shuffle. */
static bool move_at_once(const pyslice_nest *nest, pyslice_action action) {
    static const pyslice_loop once = {1, 0, 0};
    const pyslice_loop cols = nest->depth > 1 ? nest->loops[1] : once;
    const pyslice_loop rows = nest->depth > 2 ? nest->loops[2] : once;
    const pyslice_panel panel = {
        nest->loops[0].count, cols.count, cols.to, cols.from, rows.count, rows.to, rows.from, 0, 0};
    const pyslice_policy small = pyslice_small_policy();
    const int64_t units = panel.cols * panel.rows;
    if (nest->depth > 3 || units * panel.unit > small.tile_bytes) {
        return false;
    }
    if (action != PYSLICE_COPY) {
        pyslice_plain_kernel(small.kernels, action)(nest->to, nest->from, &panel);
        return true;
    }
    if (panel.unit > PYSLICE_SHORT_UNIT) {
        small.kernels->copy_long(nest->to, nest->from, &panel);
        return true;
    }
    const bool transposes = pyslice_abs(panel.from_row) == panel.unit &&
                            units >= small.shuffle_units / TRANSPOSE_UNITS_DIVISOR;
    if (panel.unit <= SMALL_MOVE_UNIT_BYTES && (transposes || units >= small.shuffle_units) &&
        !pyslice_is_regular(&panel)) {
        return false;
    }
    small.kernels->copy_short(nest->to, nest->from, &panel);
    return true;
}

void pyslice_move_nest(const pyslice_nest *nest, pyslice_action action,
                       const pyslice_policy *policy) {
    if (move_at_once(nest, action)) {
        return;
    }
    const pyslice_move_request request = {
        .action = action,
        .source = pyslice_source_span(nest->from, nest->loops, nest->depth),
        .bytes = pyslice_count_bytes(nest->loops, nest->depth),
    };
    if (action != PYSLICE_ZERO && request.source.high - request.source.low <= SMALL_SOURCE_BYTES &&
        request.bytes > SMALL_SOURCE_BYTES) {
        broadcast(nest, request, policy);
    } else {
        move_from(nest, nest->from, &request, policy);
    }
}

void pyslice_move(const pyslice_array *target, const pyslice_array *source, pyslice_action action,
                  const pyslice_policy *policy) {
    assert(pyslice_array_is_sound(target));
    assert(action == PYSLICE_ZERO ||
           (pyslice_array_is_sound(source) && pyslice_arrays_match(target, source)));
    assert(target->itemsize % number_size(action) == 0);
    pyslice_nest nest;
    if (pyslice_build_nest(&nest, target, action == PYSLICE_ZERO ? target : source)) {
        pyslice_move_nest(&nest, action, policy);
    }
}

void pyslice_copy(const pyslice_array *target, const pyslice_array *source) {
    pyslice_move(target, source, PYSLICE_COPY, NULL);
}

void pyslice_add(const pyslice_array *target, const pyslice_array *source, pyslice_number number) {
    pyslice_move(target, source,
                 number == PYSLICE_FLOAT32 ? PYSLICE_ADD_FLOAT32 : PYSLICE_ADD_FLOAT64, NULL);
}

void pyslice_zero(const pyslice_array *target) { pyslice_move(target, NULL, PYSLICE_ZERO, NULL); }

#include "move/pipeline.h"

#include "platform/checked.h"

#include <assert.h>
#include <string.h>

void pyslice_prepare_direct(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                            const pyslice_tile *tile, const pyslice_move_request *request) {
    assert(!pyslice_casts(request->operation));
    pipeline->gathers = pipeline->casts = pipeline->keeps_cast = false;
    pipeline->writes = true;
    pyslice_prepare_mover(&pipeline->write, policy, tile, request);
}

/* Prepares the mover that packs the tile into a buffer, in units of `unit` bytes. It then changes
 * the tile to have that buffer as its source. */
static void prepare_gather(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                           pyslice_tile *tile, int64_t unit, pyslice_move_request *request) {
    pyslice_tile inward = *tile;
    int64_t stride = 1;
    inward.loops[0].count = unit;
    for (int i = 0; i < tile->depth; i++) {
        inward.loops[i].to = tile->loops[i].from = stride;
        stride *= inward.loops[i].count;
    }
    assert(stride <= BUFFER_BYTES);
    const pyslice_move_request gathering = {
        .operation = pyslice_copying,
        .source = request->source,
        .bytes = request->bytes,
        .from_ahead = request->from_ahead,
        .owns_gaps = true,
        .follows_source = request->follows_source,
    };
    pyslice_prepare_mover(&pipeline->gather, policy, &inward, &gathering);
    pipeline->gathers = true;
    request->from_ahead = 0;
    request->follows_source = false;
}

void pyslice_prepare_buffered(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                              const pyslice_tile *tile, pyslice_move_request request) {
    pyslice_tile outward = *tile;
    prepare_gather(pipeline, policy, &outward, tile->loops[0].count, &request);
    pyslice_policy plain = *policy;
    plain.shuffle_units = INT32_MAX; /* The buffer is in the target's order already. */
    request.bytes = 0;
    pyslice_prepare_mover(&pipeline->write, &plain, &outward, &request);
    pipeline->writes = true;
    pipeline->casts = pipeline->keeps_cast = false;
}

/* Changes the tile to have a packed buffer as its target, and prepares the mover that empties that
 * buffer. With `mirrored`, the buffer is in the source's order and direction, and that mover does
 * the transposing and reversing. */
static void prepare_write(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                          pyslice_tile *tile, pyslice_move_request *request, bool mirrored) {
    const pyslice_operation operation = request->operation;
    pyslice_tile outward = *tile;
    int places[PYSLICE_TILE_DEPTH];
    for (int i = 0; i < PYSLICE_TILE_DEPTH; i++) {
        places[i] = i;
    }
    if (mirrored) {
        pyslice_sort_by_source(tile, places);
    }
    int64_t stride = outward.loops[0].count *= pyslice_size_of(operation.to);
    memset(pipeline->lowest, 0, sizeof pipeline->lowest);
    for (int i = 1; i < tile->depth; i++) {
        pyslice_loop *loop = &tile->loops[i];
        const bool backwards = mirrored && loop->from < 0;
        outward.loops[places[i]].from = backwards ? -stride : stride;
        loop->to = stride;
        if (backwards) {
            const int c = tile->partial[0] == i   ? 0
                          : tile->partial[1] == i ? 1
                                                  : PYSLICE_MAX_PARTIAL;
            const int64_t steps = c == PYSLICE_MAX_PARTIAL ? loop->count - 1 : 1;
            pipeline->lowest[c].to += steps * stride;
            pipeline->lowest[c].from += steps * loop->from;
            loop->from = -loop->from;
        }
        stride *= loop->count;
    }
    assert(stride <= BUFFER_BYTES);
    pipeline->keeps_cast = true;
    pipeline->writes = operation.action != PYSLICE_REHEARSE;
    if (pipeline->writes) {
        pyslice_move_request writing = *request;
        writing.operation.from = operation.to;
        writing.source = pyslice_padded_span;
        writing.bytes =
            request->bytes / pyslice_size_of(operation.from) * pyslice_size_of(operation.to);
        writing.from_ahead = 0;
        pyslice_prepare_mover(&pipeline->write, policy, &outward, &writing);
    }
    request->stream_to = NULL;
    request->to_ahead = 0;
}

void pyslice_prepare_packed(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                            const pyslice_tile *tile, pyslice_move_request request) {
    assert(request.operation.action == PYSLICE_COPY && !pyslice_casts(request.operation));
    request.operation = pyslice_copying;
    pyslice_tile inward = *tile;
    prepare_write(pipeline, policy, &inward, &request, true);
    pyslice_prepare_mover(&pipeline->cast, policy, &inward, &request);
    pipeline->gathers = false;
    pipeline->casts = true;
}

/* Returns how many numbers lie side by side in the source, in any order and direction. */
static int64_t count_source_run(pyslice_tile tile, int64_t size) {
    pyslice_sort_by_source(&tile, NULL);
    return pyslice_count_run(tile.loops, tile.depth, tile.partial, PYSLICE_FROM, size, true);
}

bool pyslice_prepare_cast(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                          const pyslice_tile *given, pyslice_move_request request,
                          int64_t most_bytes) {
    const int64_t to_size = pyslice_size_of(request.operation.to);
    const int64_t from_size = pyslice_size_of(request.operation.from);
    pyslice_tile tile = *given;
    tile.loops[0].count = 1;
    const int64_t count = pyslice_count_bytes(tile.loops, tile.depth);
    const int64_t enough = pyslice_min(count, CAST_RUN);
    const bool has_runs = count_source_run(tile, from_size) >= enough;
    const pyslice_cast_route route =
        pyslice_choose_cast_route(tile.loops, tile.depth, tile.partial, count, request.operation,
                                  !policy->prefetch && !has_runs);
    /* A reversal or a transpose is cheaper on the side with the narrower numbers, so it may be
     * moved behind the cast. A reversal is also cheaper along with the mover that is there anyway.
     */
    const bool mirrored =
        route.gathers && (route.keeps ? pyslice_count_run(tile.loops, tile.depth, tile.partial,
                                                          PYSLICE_FROM, from_size, true) >= enough
                                      : has_runs && (to_size < from_size || request.is_crowded));
    const bool gathers = route.gathers && !mirrored;
    const bool keeps = route.keeps || mirrored;
    /* What is gathered must also stay in the first cache level while the target passes through. */
    const int64_t held = gathers ? pyslice_max(from_size, to_size / 2) : 0;
    if (count > 1 && count * pyslice_max(held, keeps ? to_size : 0) > most_bytes) {
        return false;
    }
    pipeline->gathers = pipeline->writes = pipeline->keeps_cast = false;
    pipeline->casts = true;
    if (gathers) {
        prepare_gather(pipeline, policy, &tile, from_size, &request);
    }
    if (keeps) {
        prepare_write(pipeline, policy, &tile, &request, mirrored);
    }
    request.operation.action = PYSLICE_COPY;
    pyslice_prepare_mover(&pipeline->cast, policy, &tile, &request);
    return true;
}

void pyslice_run_pipeline(const pyslice_pipeline *pipeline, char *to, const char *from,
                          const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit,
                          pyslice_loop ahead, pyslice_buffers *buffers) {
    assert(buffers != NULL || !pyslice_needs_buffers(pipeline));
    if (pipeline->gathers) {
        pyslice_run_mover_ahead(&pipeline->gather, buffers->gathered, from, counts,
                                buffers->gathered + sizeof buffers->gathered, 0, ahead.from);
        from = buffers->gathered;
        ahead.from = 0;
    }
    if (pipeline->keeps_cast) {
        char *cast = buffers->cast + PYSLICE_MARGIN_BYTES;
        pyslice_loop lowest = pipeline->lowest[PYSLICE_MAX_PARTIAL];
        for (int c = 0; c < PYSLICE_MAX_PARTIAL; c++) {
            lowest.to += (counts[c] - 1) * pipeline->lowest[c].to;
            lowest.from += (counts[c] - 1) * pipeline->lowest[c].from;
        }
        pyslice_run_mover_ahead(&pipeline->cast, cast, from + lowest.from, counts, NULL, 0,
                                ahead.from);
        from = cast + lowest.to;
        ahead.from = 0;
    } else if (pipeline->casts) {
        pyslice_run_mover_ahead(&pipeline->cast, to, from, counts, NULL, ahead.to, ahead.from);
    }
    if (pipeline->writes) {
        pyslice_run_mover_ahead(&pipeline->write, to, from, counts, limit, ahead.to, ahead.from);
    }
}

/* A pipeline is up to three movers, which a tile passes in turn, with buffers between them.
 *
 * A cast's kernel needs runs of numbers on both sides. Where the source or the target has none, a
 * plain mover goes in front of the cast or behind it. So no kernel has to handle both a layout and
 * two types. */
#ifndef PYSLICE_PIPELINE_H
#define PYSLICE_PIPELINE_H

#include "move/mover.h"
#include "move/thresholds.h"
#include "platform/checked.h"

typedef struct pyslice_buffers {
    _Alignas(PYSLICE_LINE) char gathered[BUFFER_BYTES + PYSLICE_MAX_VECTOR];
    char cast[PYSLICE_MARGIN_BYTES + BUFFER_BYTES + PYSLICE_MARGIN_BYTES];
} pyslice_buffers;

typedef struct pyslice_pipeline {
    bool gathers, casts, writes;
    bool keeps_cast; /* The cast writes to its buffer, and not to the target. */
    /* Where that buffer reverses loops, these say how far its first number is from the tile's, in
     * it and in the source: for each step of a partial loop, and last for all the other loops. */
    pyslice_loop lowest[PYSLICE_MAX_PARTIAL + 1];
    pyslice_mover gather, cast, write;
} pyslice_pipeline;

/* Prepares a single mover, for an operation that does not cast. */
void pyslice_prepare_direct(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                            const pyslice_tile *tile, const pyslice_move_request *request);

/* Prepares two movers, with the tile packed in a buffer between them. */
void pyslice_prepare_buffered(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                              const pyslice_tile *tile, pyslice_move_request request);

/* Prepares a copy likewise, but with the buffer in the source's order. */
void pyslice_prepare_packed(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                            const pyslice_tile *tile, pyslice_move_request request);

/* Prepares a cast of a tile of a nest by elements. `request.bytes` counts the source's bytes.
 * Returns false if the tile has several numbers, and would need a buffer of more than
 * `most_bytes`. */
bool pyslice_prepare_cast(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                          const pyslice_tile *tile, pyslice_move_request request,
                          int64_t most_bytes);

/* Returns how many numbers of `size` bytes lie side by side on one side of a nest by elements. A
 * run ends with a loop that is listed in `partial`. With `mirrored`, the loops may go
 * backwards. */
PYSLICE_INLINE int64_t pyslice_count_run(const pyslice_loop *loops, int depth,
                                         const int partial[PYSLICE_MAX_PARTIAL], pyslice_side side,
                                         int64_t size, bool mirrored) {
    int64_t run = 1;
    for (int i = 1; i < depth; i++) {
        const int64_t stride = side == PYSLICE_TO ? loops[i].to : loops[i].from;
        const bool is_partial = partial[0] == i || partial[1] == i;
        if (loops[i].count > 1 && (mirrored ? pyslice_abs(stride) : stride) != run * size) {
            break;
        }
        run *= loops[i].count;
        if (is_partial) {
            break;
        }
    }
    return run;
}

/* How the numbers of a cast reach its kernel, and leave it. */
typedef struct pyslice_cast_route {
    bool singly;  /* The kernel casts them one by one, where they lie. */
    bool gathers; /* They are packed into a buffer before the cast. */
    bool keeps;   /* They are cast into a buffer, and moved to the target from there. */
} pyslice_cast_route;

/* Chooses the route for the `count` numbers of a tile, or of a whole small move. Numbers that are
 * in the cache, and too far apart to be gathered several at a time, are cast singly. Otherwise each
 * side whose runs are too short for the kernel gets a buffer, and so does the target of a sum. */
PYSLICE_INLINE pyslice_cast_route pyslice_choose_cast_route(const pyslice_loop *loops, int depth,
                                                            const int partial[PYSLICE_MAX_PARTIAL],
                                                            int64_t count,
                                                            pyslice_operation operation,
                                                            bool is_cached) {
    const bool copies = operation.action == PYSLICE_COPY;
    if (is_cached && copies && depth > 1 && loops[1].count >= SHORT_LOOP &&
        pyslice_abs(loops[1].from) >= SPARSE_NUMBER_STRIDE &&
        pyslice_has_single_cast(operation.to, operation.from)) {
        return (pyslice_cast_route){.singly = true};
    }
    const int64_t enough = pyslice_min(count, CAST_RUN);
    const int64_t source_run = pyslice_count_run(loops, depth, partial, PYSLICE_FROM,
                                                 pyslice_size_of(operation.from), false);
    const int64_t target_run =
        pyslice_count_run(loops, depth, partial, PYSLICE_TO, pyslice_size_of(operation.to), false);
    return (pyslice_cast_route){.gathers = source_run < enough,
                                .keeps = !copies || target_run < enough};
}

static inline bool pyslice_needs_buffers(const pyslice_pipeline *pipeline) {
    return pipeline->gathers || pipeline->keeps_cast;
}

static inline const pyslice_mover *pyslice_first_mover(const pyslice_pipeline *pipeline) {
    return pipeline->gathers ? &pipeline->gather
           : pipeline->casts ? &pipeline->cast
                             : &pipeline->write;
}

static inline const pyslice_mover *pyslice_last_mover(const pyslice_pipeline *pipeline) {
    return pipeline->writes ? &pipeline->write : &pipeline->cast;
}

/* Moves one tile, as pyslice_run_mover_ahead does. `buffers` may be NULL if the pipeline needs
 * none. */
void pyslice_run_pipeline(const pyslice_pipeline *pipeline, char *to, const char *from,
                          const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit,
                          pyslice_loop ahead, pyslice_buffers *buffers);

/* Returns how far ahead the request said to prefetch. */
static inline pyslice_loop pyslice_usual_ahead(const pyslice_pipeline *pipeline) {
    return (pyslice_loop){1, pyslice_last_mover(pipeline)->to_ahead,
                          pyslice_first_mover(pipeline)->from_ahead};
}

#endif

/* Up to three movers, which a tile passes one after the other, with buffers between them.
 *
 * A cast's kernel needs runs of numbers on both sides. Where the source or the target has none, a
 * plain mover goes in front of it or behind it. So there is no kernel for a layout and two types.
 */
#ifndef PYSLICE_PIPELINE_H
#define PYSLICE_PIPELINE_H

#include "move/mover.h"
#include "move/thresholds.h"

typedef struct pyslice_buffers {
    _Alignas(PYSLICE_LINE) char gathered[BUFFER_BYTES + PYSLICE_MAX_VECTOR];
    char cast[PYSLICE_MARGIN_BYTES + BUFFER_BYTES + PYSLICE_MARGIN_BYTES];
} pyslice_buffers;

typedef struct pyslice_pipeline {
    bool gathers, casts, writes;
    bool keeps_cast; /* in its buffer, and not in the target */
    int64_t origin;  /* of the tile in that buffer */
    int64_t lowest;  /* of the number in the source that goes to that buffer's start */
    pyslice_mover gather, cast, write;
} pyslice_pipeline;

/* One mover, for an operation with no cast. */
void pyslice_prepare_direct(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                            const pyslice_tile *tile, const pyslice_move_request *request);

/* Two, with the tile packed between them. */
void pyslice_prepare_buffered(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                              const pyslice_tile *tile, pyslice_move_request request);

/* For a tile of a nest by elements, where `request.bytes` counts the source's. False if it needs a
 * buffer that would hold more than `most_bytes`, and more than one number. */
bool pyslice_prepare_cast(pyslice_pipeline *pipeline, const pyslice_policy *policy,
                          const pyslice_tile *tile, pyslice_move_request request,
                          int64_t most_bytes);

/* Whether numbers that `inner` finds within the caches are best cast one by one, where they lie:
 * they are too far apart to be gathered several at a time. */
static inline bool pyslice_casts_singly(pyslice_operation operation, pyslice_loop inner) {
    return operation.action == PYSLICE_COPY && inner.count >= SHORT_LOOP &&
           pyslice_abs(inner.from) >= SPARSE_NUMBER_STRIDE &&
           pyslice_has_single_cast(operation.to, operation.from);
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

/* As pyslice_run_mover_ahead. `buffers` may be NULL unless it needs them. */
void pyslice_run_pipeline(const pyslice_pipeline *pipeline, char *to, const char *from,
                          const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit,
                          pyslice_loop ahead, pyslice_buffers *buffers);

/* How far the request said to look ahead. */
static inline pyslice_loop pyslice_usual_ahead(const pyslice_pipeline *pipeline) {
    return (pyslice_loop){1, pyslice_last_mover(pipeline)->to_ahead,
                          pyslice_first_mover(pipeline)->from_ahead};
}

#endif

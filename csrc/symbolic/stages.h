/* These functions make stages (see pyslice/symbolic.h), and apply each kind to segments. */
#ifndef PYSLICE_STAGES_H
#define PYSLICE_STAGES_H

#include "symbolic/segment.h"

static inline pyslice_stage pyslice_rule_stage(pyslice_rule rule) {
    return (pyslice_stage){.kind = PYSLICE_STAGE_RULE, .rule = rule};
}

static inline pyslice_stage pyslice_numbered_stage(pyslice_stage_kind kind, int64_t number,
                                                   int64_t index) {
    return (pyslice_stage){.kind = kind, .number = number, .index = index};
}

static inline pyslice_stage pyslice_within(int64_t low, int64_t high) {
    return pyslice_numbered_stage(PYSLICE_STAGE_WITHIN, high, low);
}

/* Returns NumPy's start:stop:step. `flags` says which bounds are open. */
static inline pyslice_rule pyslice_clamped_rule(int64_t start, int64_t stop, int64_t step,
                                                unsigned flags) {
    return (pyslice_rule){.start = flags & PYSLICE_OPEN_START ? 0 : start,
                          .stop = flags & PYSLICE_OPEN_STOP ? 0 : stop,
                          .step = step,
                          .bounds_mode = PYSLICE_CLAMPED,
                          .flags = (uint8_t)flags};
}

static inline pyslice_rule pyslice_sized_rule(int64_t start, int64_t size,
                                              pyslice_drop_mode drop_mode) {
    return (pyslice_rule){.start = start,
                          .stop = size,
                          .step = 1,
                          .bounds_mode = PYSLICE_SIZED,
                          .drop_mode = (uint8_t)drop_mode};
}

/* Returns whether a stage takes the whole axis, in order, wherever it accepts the length. */
bool pyslice_stage_is_guard(const pyslice_stage *stage);

bool pyslice_stage_may_refuse(const pyslice_stage *stage);
bool pyslice_stages_equal(const pyslice_stage *a, const pyslice_stage *b);

/* Applies a stage to what `segments` took, and keeps only the values where it is valid. Starts and
 * steps are followed only with `elements`. */
pyslice_segments pyslice_apply_stage(pyslice_reasoner *reasoner, const pyslice_stage *stage,
                                     pyslice_segments segments, bool elements);

#endif

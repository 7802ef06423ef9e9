/* These functions apply one rule to one length. They are inline, because every call of every op
 * runs them once for each axis. */
#ifndef PYSLICE_RULE_H
#define PYSLICE_RULE_H

#include "platform/checked.h"
#include "pyslice/plan.h"

#include <assert.h>

static inline bool pyslice_rule_is_sized(const pyslice_rule *rule) {
    return rule->bounds_mode == PYSLICE_SIZED || rule->bounds_mode == PYSLICE_SLIDING;
}

/* Returns whether a rule keeps the promises of pyslice/spec.h. */
static inline bool pyslice_rule_is_sound(const pyslice_rule *rule) {
    return rule->step != 0 && rule->bounds_mode <= PYSLICE_EXTENT &&
           rule->drop_mode <= PYSLICE_DROP_IF_ONE &&
           (!pyslice_rule_is_sized(rule) || (rule->stop >= 0 && rule->step == 1));
}

static inline bool pyslice_rules_equal(const pyslice_rule *a, const pyslice_rule *b) {
    return a->start == b->start && a->stop == b->stop && a->step == b->step &&
           a->min_length == b->min_length && a->bounds_mode == b->bounds_mode &&
           a->drop_mode == b->drop_mode && a->flags == b->flags;
}

static inline void pyslice_open_start(pyslice_rule *rule) {
    rule->start = 0;
    rule->flags = (uint8_t)((rule->flags & ~PYSLICE_UNKNOWN_START) | PYSLICE_OPEN_START);
}

static inline void pyslice_open_stop(pyslice_rule *rule) {
    rule->stop = 0;
    rule->flags = (uint8_t)((rule->flags & ~PYSLICE_UNKNOWN_STOP) | PYSLICE_OPEN_STOP);
}

static inline pyslice_range pyslice_canonical_range(int64_t start, int64_t count, int64_t step) {
    return (pyslice_range){count == 0 ? 0 : start, count, count < 2 ? 1 : step};
}

static inline int64_t pyslice_wrap(int64_t position, int64_t length) {
    return position < 0 ? position + length : position;
}

static inline bool pyslice_place_sized(const pyslice_rule *rule, int64_t length,
                                       pyslice_bounds *bounds) {
    const int64_t size = rule->stop;
    const int64_t wrapped = pyslice_wrap(rule->start, length);
    const int64_t start =
        rule->bounds_mode == PYSLICE_SLIDING ? pyslice_clamp(wrapped, 0, length - size) : wrapped;
    *bounds = (pyslice_bounds){wrapped, pyslice_add_saturating(wrapped, size), start,
                               pyslice_add_saturating(start, size)};
    return start >= 0 && size <= length - start;
}

static inline bool pyslice_place_clamped(const pyslice_rule *rule, int64_t length,
                                         pyslice_bounds *bounds) {
    const bool forward = rule->step > 0;
    const int64_t low = forward ? 0 : -1;
    const int64_t high = length + low;
    if (rule->flags & PYSLICE_OPEN_START) {
        bounds->start = bounds->wrapped_start = forward ? low : high;
    } else {
        bounds->wrapped_start = pyslice_wrap(rule->start, length);
        bounds->start = pyslice_clamp(bounds->wrapped_start,
                                      rule->bounds_mode == PYSLICE_CLAMPED_INSIDE ? 0 : low, high);
    }
    if (rule->flags & PYSLICE_OPEN_STOP) {
        bounds->stop = bounds->wrapped_stop = forward ? high : low;
        return true;
    }
    if (rule->bounds_mode == PYSLICE_EXTENT) {
        const bool overflowed = pyslice_add_overflows(bounds->start, rule->stop, &bounds->stop);
        bounds->stop = bounds->wrapped_stop = pyslice_add_saturating(bounds->start, rule->stop);
        return !overflowed && bounds->stop >= low && bounds->stop <= high;
    }
    bounds->wrapped_stop = pyslice_wrap(rule->stop, length);
    bounds->stop = pyslice_clamp(bounds->wrapped_stop, low, high);
    return true;
}

static inline pyslice_status pyslice_take(const pyslice_rule *rule, int64_t length,
                                          pyslice_range *range, pyslice_bounds *bounds) {
    assert(pyslice_rule_is_sound(rule) && length >= 0);
    const bool fits = pyslice_rule_is_sized(rule) ? pyslice_place_sized(rule, length, bounds)
                                                  : pyslice_place_clamped(rule, length, bounds);
    if (!fits || length < rule->min_length) {
        return PYSLICE_OUT_OF_BOUNDS;
    }
    const int64_t span =
        rule->step > 0 ? bounds->stop - bounds->start : bounds->start - bounds->stop;
    const uint64_t stride = pyslice_magnitude(rule->step);
    int64_t count = pyslice_max(span, 0);
    if (count > 1 && stride > 1) {
        count = (int64_t)((uint64_t)(count - 1) / stride) + 1;
    }
    *range = pyslice_canonical_range(bounds->start, count, rule->step);
    assert(pyslice_range_is_inside(*range, length));
    return rule->drop_mode == PYSLICE_DROP && count != 1 ? PYSLICE_NOT_LENGTH_ONE : PYSLICE_OK;
}

/* Writes the message for an entry whose rule pyslice_take has refused. */
pyslice_status pyslice_refuse_entry(const pyslice_entry *entry, int axis, int64_t length,
                                    pyslice_error *error);

/* Writes the message for an axis that is shorter than `least`. It blames the entry's `limit`. */
pyslice_status pyslice_refuse_short_axis(const pyslice_entry *entry, int axis, int64_t length,
                                         int64_t least, pyslice_error *error);

pyslice_status pyslice_refuse_result_rank(int rank, pyslice_error *error);

typedef struct pyslice_label {
    char text[64];
} pyslice_label;

/* Returns the text "name[position]", or just "name" if the position is -1. */
pyslice_label pyslice_label_of(const char *name, int64_t position);

#endif

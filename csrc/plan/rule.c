#include "plan/rule.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

const pyslice_entry pyslice_whole_axis = {
    .rule = {.step = 1, .flags = PYSLICE_OPEN_START | PYSLICE_OPEN_STOP},
    .position = -1,
};

pyslice_status pyslice_apply_rule(const pyslice_rule *rule, int64_t length, pyslice_range *range,
                                  pyslice_bounds *bounds) {
    assert((rule->flags & PYSLICE_UNKNOWN_BOUNDS) == 0);
    pyslice_bounds unwanted;
    return pyslice_take(rule, length, range, bounds != NULL ? bounds : &unwanted);
}

pyslice_label pyslice_label_of(const char *name, int64_t position) {
    pyslice_label label;
    (void)snprintf(label.text, sizeof label.text, position < 0 ? "%s" : "%s[%" PRId64 "]",
                   name != NULL ? name : "the bound", position);
    return label;
}

pyslice_status pyslice_refuse_short_axis(const pyslice_entry *entry, int axis, int64_t length,
                                         int64_t least, pyslice_error *error) {
    const pyslice_label limit = pyslice_label_of(entry->limit.name, entry->position);
    return PYSLICE_FAIL(error, PYSLICE_OUT_OF_BOUNDS,
                        "%s = %" PRId64 " is out of bounds for axis %d of length %" PRId64
                        "; it needs a length of at least %" PRId64,
                        limit.text, entry->limit.value, axis, length, least);
}

static pyslice_status refuse_drop(const pyslice_entry *entry, int axis, int64_t length,
                                  int64_t count, pyslice_error *error) {
    const pyslice_label name = pyslice_label_of(entry->start_name, entry->position);
    if (count == length) {
        return PYSLICE_FAIL(error, PYSLICE_NOT_LENGTH_ONE,
                            "%s removes axis %d of length %" PRId64 "; only length 1 is allowed",
                            entry->start_name != NULL ? name.text : "it", axis, length);
    }
    return PYSLICE_FAIL(error, PYSLICE_NOT_LENGTH_ONE,
                        "axis %d of length %" PRId64 " is to be removed, but %s = %" PRId64
                        " leaves it %" PRId64 " elements; only 1 is allowed",
                        axis, length, name.text, entry->rule.start, count);
}

static pyslice_status refuse_start(const pyslice_entry *entry, int axis, int64_t length,
                                   pyslice_error *error) {
    const pyslice_label start = pyslice_label_of(entry->start_name, entry->position);
    const bool is_index = entry->rule.drop_mode == PYSLICE_DROP;
    if (is_index && length == 0) {
        return PYSLICE_FAIL(error, PYSLICE_OUT_OF_BOUNDS,
                            "%s = %" PRId64
                            " is out of bounds for axis %d of length 0, which has no elements",
                            start.text, entry->rule.start, axis);
    }
    const bool too_low = entry->rule.start < 0;
    return PYSLICE_FAIL(error, PYSLICE_OUT_OF_BOUNDS,
                        "%s = %" PRId64 " is out of bounds for axis %d of length %" PRId64
                        "; at %s %" PRId64 " is allowed",
                        start.text, entry->rule.start, axis, length, too_low ? "least" : "most",
                        too_low ? -length : length - is_index);
}

pyslice_status pyslice_refuse_entry(const pyslice_entry *entry, int axis, int64_t length,
                                    pyslice_error *error) {
    const pyslice_rule *rule = &entry->rule;
    pyslice_range range = {0, 0, 1};
    pyslice_bounds bounds;
    if (pyslice_take(rule, length, &range, &bounds) == PYSLICE_NOT_LENGTH_ONE) {
        return refuse_drop(entry, axis, length, range.count, error);
    }
    if (length < rule->min_length) {
        return pyslice_refuse_short_axis(entry, axis, length, rule->min_length, error);
    }
    const bool start_outside = bounds.start < 0 || bounds.start > length;
    if (rule->drop_mode == PYSLICE_DROP ? rule->bounds_mode != PYSLICE_EXTENT
                                        : rule->bounds_mode == PYSLICE_SIZED && start_outside) {
        return refuse_start(entry, axis, length, error);
    }
    const pyslice_label stop = pyslice_label_of(entry->stop_name, entry->position);
    const int64_t start = rule->bounds_mode == PYSLICE_SLIDING ? 0 : bounds.start;
    const int64_t low = rule->step > 0 ? 0 : -1;
    return PYSLICE_FAIL(error, PYSLICE_OUT_OF_BOUNDS,
                        "%s = %" PRId64 " does not fit axis %d of length %" PRId64
                        " from position %" PRId64 "; at %s %" PRId64 " is allowed",
                        stop.text, rule->stop, axis, length, start,
                        rule->stop < 0 ? "least" : "most",
                        (rule->stop < 0 ? low : length + low) - start);
}

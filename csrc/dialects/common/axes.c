#include "dialects/common/axes.h"

#include <stdio.h>

bool pyslice_all_known(const pyslice_list *list) {
    for (int64_t i = 0; i < list->count; i++) {
        if (!pyslice_item(list, i).known) {
            return false;
        }
    }
    return list->count != PYSLICE_UNKNOWN_COUNT;
}

pyslice_status pyslice_wrap_axis(const pyslice_list *axes, int index, int rank, int *axis,
                                 pyslice_error *error) {
    const int64_t value = pyslice_item(axes, index).value;
    if (value < -rank || value >= rank) {
        char demand[64];
        (void)snprintf(demand, sizeof demand, "it must be in [%d, %d)", -rank, rank);
        return pyslice_refuse_item(axes, index, PYSLICE_AXIS_OUT_OF_RANGE, demand, error);
    }
    *axis = (int)pyslice_wrap(value, rank);
    return PYSLICE_OK;
}

pyslice_status pyslice_check_forward_axes(const pyslice_list *axes, pyslice_error *error) {
    for (int64_t i = 0; i < axes->count; i++) {
        PYSLICE_TRY(pyslice_check_not_negative(axes, i, PYSLICE_AXIS_OUT_OF_RANGE, error));
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_check_some_axes(const pyslice_list *axes, pyslice_error *error) {
    if (axes->count == 0) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT,
                            "%s is empty, but at least one axis is needed", axes->name);
    }
    return PYSLICE_OK;
}

pyslice_rule pyslice_any_range(void) {
    return pyslice_make_rule(PYSLICE_CLAMPED, pyslice_unknown(), pyslice_unknown(),
                             pyslice_unknown());
}

static void place_on_unknown_axes(const pyslice_list *axes, pyslice_spec *spec) {
    pyslice_entry *entries = spec->entries;
    const int count = spec->count;
    bool alike = true;
    int placed = 0;
    for (int i = 0; i < count; i++) {
        alike = alike && pyslice_rules_equal(&entries[i].rule, &entries[0].rule);
        placed += pyslice_item(axes, i).known;
    }
    spec->has_unknown = true;
    spec->count = 0;
    if (!spec->allow_repeats && count > spec->min_rank) {
        spec->min_rank = count;
        spec->rank_name = axes->name;
    }
    const bool keeps_lengths = entries[0].rule.flags == (PYSLICE_OPEN_START | PYSLICE_OPEN_STOP) &&
                               pyslice_magnitude(entries[0].rule.step) == 1;
    if (alike && (placed == 0 || keeps_lengths)) {
        spec->certainty = PYSLICE_UNKNOWN_AXES;
        spec->others = entries[0];
        if (entries[0].rule.drop_mode == PYSLICE_KEEP) {
            return;
        }
        if (count == 1 || !spec->allow_repeats) {
            spec->rank_change = -count;
        } else {
            /* An axis may be repeated, so it is not known how many are dropped. */
            spec->others.rule.drop_mode = PYSLICE_DROP_IF_ONE;
        }
        return;
    }
    for (int i = 0; i < count; i++) {
        if (pyslice_item(axes, i).known) {
            entries[spec->count++] = entries[i];
        }
    }
    spec->others.rule = pyslice_any_range();
}

void pyslice_place_entries(const pyslice_list *axes, pyslice_spec *spec) {
    if (axes->count == PYSLICE_OMITTED) {
        return;
    }
    spec->by_axis = true;
    spec->axis_name = axes->name;
    for (int i = 0; i < spec->count; i++) {
        spec->entries[i].axis = pyslice_item(axes, i).value;
    }
    if (spec->count > 0 && !pyslice_all_known(axes)) {
        place_on_unknown_axes(axes, spec);
    }
}

pyslice_status pyslice_add_ranges(const pyslice_ranges *op, pyslice_spec *spec,
                                  pyslice_error *error) {
    const pyslice_list *const lists[] = {&op->starts, &op->stops, &op->axes, &op->steps};
    int count = 0;
    PYSLICE_TRY(pyslice_common_count(lists, 4, &count, error));
    spec->rank_name = op->starts.name;
    if (count == PYSLICE_UNKNOWN_COUNT) {
        spec->has_unknown = true;
        spec->others.rule = pyslice_make_rule(op->bounds_mode, pyslice_unknown(), pyslice_unknown(),
                                              pyslice_item_or(&op->steps, 0, 1));
    }
    for (int i = 0; i < count; i++) {
        PYSLICE_TRY(pyslice_check_step(&op->steps, i, false, error));
        const pyslice_rule rule =
            pyslice_make_rule(op->bounds_mode, pyslice_item(&op->starts, i),
                              pyslice_item(&op->stops, i), pyslice_item_or(&op->steps, i, 1));
        pyslice_add_entry(spec, rule, &op->starts, &op->stops);
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_lower_ranges(const pyslice_ranges *op, pyslice_spec *spec,
                                    pyslice_error *error) {
    PYSLICE_TRY(pyslice_add_ranges(op, spec, error));
    pyslice_place_entries(&op->axes, spec);
    return PYSLICE_OK;
}

static bool names_every_axis(const pyslice_list *axes, unsigned reading) {
    return axes->count == PYSLICE_OMITTED || (axes->count == 0 && (reading & PYSLICE_EMPTY_IS_ALL));
}

/* Returns whether an input of rank 0, read as if it had one axis, could accept these axes. */
static bool suits_a_scalar(const pyslice_list *axes, unsigned reading) {
    if (!(reading & PYSLICE_SCALAR_HAS_AXIS) || axes->count < 1 ||
        (axes->count > 1 && !(reading & PYSLICE_REPEATS))) {
        return false;
    }
    for (int64_t i = 0; i < axes->count; i++) {
        const int64_t axis = pyslice_item(axes, i).value;
        if (axis != 0 && axis != -1) {
            return false;
        }
    }
    return true;
}

static void apply_to_axes(const pyslice_list *axes, pyslice_rule rule, unsigned reading, int rank,
                          pyslice_spec *spec) {
    spec->has_unknown = !pyslice_all_known(axes);
    spec->allow_repeats = (reading & PYSLICE_REPEATS) != 0;
    if (suits_a_scalar(axes, reading)) {
        spec->needs_rank = true;
        if (rank == 0) {
            return;
        }
    }
    for (int64_t i = 0; i < axes->count; i++) {
        pyslice_add_entry(spec, rule, axes, axes);
    }
    pyslice_place_entries(axes, spec);
    if (spec->needs_rank) {
        spec->min_rank = 0;
    }
}

pyslice_status pyslice_lower_squeeze(pyslice_list axes, unsigned reading, int rank,
                                     pyslice_spec *spec) {
    pyslice_rule rule = pyslice_step_rule(pyslice_known(1));
    if (names_every_axis(&axes, reading)) {
        spec->others.rule.drop_mode = PYSLICE_DROP_IF_ONE;
    } else if (axes.count == PYSLICE_UNKNOWN_COUNT) {
        spec->certainty = PYSLICE_UNKNOWN_AXES;
        spec->others.rule.drop_mode = PYSLICE_DROP_IF_ONE;
    } else {
        rule.drop_mode = (reading & PYSLICE_ONLY_IF_ONE) ? PYSLICE_DROP_IF_ONE : PYSLICE_DROP;
        apply_to_axes(&axes, rule, reading, rank, spec);
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_lower_flip(pyslice_list axes, unsigned reading, int rank,
                                  pyslice_spec *spec) {
    const pyslice_rule rule = pyslice_step_rule(pyslice_known(-1));
    if (names_every_axis(&axes, reading)) {
        spec->others.rule = rule;
    } else if (axes.count == PYSLICE_UNKNOWN_COUNT) {
        spec->certainty = PYSLICE_UNKNOWN_AXES;
        spec->others.rule = rule;
    } else {
        apply_to_axes(&axes, rule, reading, rank, spec);
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_lower_new_axes(pyslice_list axes, pyslice_spec *spec) {
    spec->axis_name = axes.name;
    if (!pyslice_all_known(&axes)) {
        spec->certainty = axes.count < 0 ? PYSLICE_UNKNOWN_RANK : PYSLICE_UNKNOWN_AXES;
        spec->rank_change = (int)pyslice_max(axes.count, 0);
        return PYSLICE_OK;
    }
    for (int64_t i = 0; i < axes.count; i++) {
        pyslice_add_entry(spec, pyslice_whole_axis.rule, &axes, &axes)->kind = PYSLICE_NEW_AXIS;
    }
    pyslice_place_entries(&axes, spec);
    return PYSLICE_OK;
}

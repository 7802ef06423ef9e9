#include "translate/paths.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "platform/checked.h"

static void add_primitive(pyslice_path *path, pyslice_rule primitive) {
    if (!pyslice_is_whole(&primitive)) {
        assert(path->primitive_count < PYSLICE_MAX_PRIMITIVES);
        path->primitives[path->primitive_count++] = primitive;
    }
}

static pyslice_rule first_elements(int64_t count) {
    return (pyslice_rule){.stop = count, .step = 1, .flags = PYSLICE_OPEN_START};
}

/* Breaks a rule into the primitives that a target may have separate ops for. */
static void add_primitives(pyslice_path *path, pyslice_rule rule, bool order_matters) {
    const int64_t step = rule.step;
    rule.drop_mode = PYSLICE_KEEP;
    if (rule.bounds_mode == PYSLICE_CLAMPED_INSIDE) {
        add_primitive(path, rule);
        return;
    }
    if (rule.bounds_mode == PYSLICE_SIZED) { /* an integer index */
        rule = (pyslice_rule){.start = rule.start,
                              .stop = pyslice_add_saturating(rule.start, 1),
                              .flags = rule.start == -1 ? PYSLICE_OPEN_STOP : 0};
    } else if (step < 0) {
        if (order_matters) {
            add_primitive(path, pyslice_whole_by(-1));
        }
        /* Position p of an axis is position -1 - p of its reversal, whatever p's sign. */
        rule.start = (rule.flags & PYSLICE_OPEN_START) ? 0 : -1 - rule.start;
        rule.stop = (rule.flags & PYSLICE_OPEN_STOP) ? 0 : -1 - rule.stop;
    }
    rule.step = 1;
    add_primitive(path, rule);
    add_primitive(path,
                  pyslice_whole_by(step == INT64_MIN ? INT64_MAX : (step < 0 ? -step : step)));
}

static bool has_fixed_count(const pyslice_axis_form *axis) {
    return axis->min_count == axis->max_count;
}

static void lay_input(const pyslice_form *form, int index, bool is_removed, pyslice_path *path) {
    const pyslice_axis_form *axis = &form->axes[index];
    *path = (pyslice_path){.axis = index, .is_removed = is_removed};
    if (form->always_empty && has_fixed_count(axis)) {
        if (axis->max_length != axis->max_count) {
            add_primitive(path, first_elements(axis->max_count));
        }
        return;
    }
    for (int i = 0; i < axis->rule_count; i++) {
        add_primitives(path, axis->rules[i], !form->always_empty);
    }
}

static void lay_new(bool is_emptied, pyslice_path *path) {
    *path = (pyslice_path){.axis = PYSLICE_NO_SOURCE};
    if (is_emptied) {
        add_primitive(path, first_elements(0));
    }
}

/* Returns whether a result axis is loose, which means that it could just as well come from another
 * input axis, or be new. That is so if it always has one element, or has a fixed length in a result
 * that is always empty. */
static bool is_loose(const pyslice_form *form, int place) {
    if (form->sources[place] == PYSLICE_NO_SOURCE) {
        return true;
    }
    const pyslice_axis_form *axis = &form->axes[form->sources[place]];
    return has_fixed_count(axis) && (form->always_empty || axis->max_count == 1);
}

static int64_t loose_length(const pyslice_form *form, int place) {
    return form->sources[place] == PYSLICE_NO_SOURCE ? !form->emptied[place]
                                                     : form->axes[form->sources[place]].max_count;
}

/* This is a run of loose result axes, with the input axes that lie between the same two axes that
 * are not loose. */
typedef struct loose_run {
    int input;
    int input_count;
    int place;
    int place_count;
} loose_run;

/* Returns whether pairing a run's input and result axes in order is possible, and saves removing
 * one axis and adding another. */
static bool gains_by_pairing(const pyslice_form *form, loose_run run) {
    int kept = 0;
    for (int i = 0; i < run.place_count; i++) {
        kept += form->sources[run.place + i] != PYSLICE_NO_SOURCE;
        const int64_t available = i < run.input_count ? form->axes[run.input + i].min_length : 1;
        if (loose_length(form, run.place + i) > available) {
            return false;
        }
    }
    for (int i = run.place_count; i < run.input_count; i++) {
        if (form->axes[run.input + i].min_length == 0) {
            return false;
        }
    }
    return kept < pyslice_min(run.input_count, run.place_count);
}

static int lay_paired(const pyslice_form *form, loose_run run, pyslice_path *paths) {
    const int count = (int)pyslice_max(run.input_count, run.place_count);
    for (int i = 0; i < count; i++) {
        const int64_t length = i < run.place_count ? loose_length(form, run.place + i) : 1;
        if (i >= run.input_count) {
            lay_new(length == 0, &paths[i]);
            continue;
        }
        lay_input(form, run.input + i, i >= run.place_count, &paths[i]);
        if (form->always_empty) {
            paths[i].primitive_count = 0;
            add_primitive(&paths[i], first_elements(length));
        }
    }
    return count;
}

static int lay_as_given(const pyslice_form *form, loose_run run, pyslice_path *paths) {
    int count = 0;
    int input = run.input;
    for (int place = run.place; place < run.place + run.place_count; place++) {
        if (form->sources[place] == PYSLICE_NO_SOURCE) {
            lay_new(form->emptied[place], &paths[count++]);
        }
        for (; input <= form->sources[place]; input++) {
            lay_input(form, input, input < form->sources[place], &paths[count++]);
        }
    }
    for (; input < run.input + run.input_count; input++) {
        lay_input(form, input, true, &paths[count++]);
    }
    return count;
}

#ifndef NDEBUG
/* Checks that each input axis starts one path, in order, and that each result axis ends one. */
static bool paths_cover(const pyslice_form *form, const pyslice_path *paths, int count) {
    int inputs = 0;
    int results = 0;
    for (int i = 0; i < count; i++) {
        if (paths[i].axis != PYSLICE_NO_SOURCE && paths[i].axis != inputs++) {
            return false;
        }
        results += !paths[i].is_removed;
    }
    return inputs == form->input_rank && results == form->rank;
}
#endif

pyslice_status pyslice_lay_paths(const pyslice_form *form, pyslice_path *paths, int *count,
                                 pyslice_error *error) {
    for (int axis = 0; axis < form->input_rank; axis++) {
        if (form->axes[axis].rule_count > PYSLICE_MAX_PATH_RULES) {
            return PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                                "axis %d is sliced %d times in ways that do not fuse, but a route "
                                "is sought for at most %d",
                                axis, form->axes[axis].rule_count, PYSLICE_MAX_PATH_RULES);
        }
    }
    int laid = 0;
    loose_run run = {0, 0, 0, 0};
    for (int place = 0; place <= form->rank; place++) {
        if (place < form->rank && is_loose(form, place)) {
            continue;
        }
        const int anchor = place < form->rank ? form->sources[place] : form->input_rank;
        run.input_count = anchor - run.input;
        run.place_count = place - run.place;
        laid += (gains_by_pairing(form, run) ? lay_paired : lay_as_given)(form, run, &paths[laid]);
        if (place < form->rank) {
            lay_input(form, anchor, false, &paths[laid++]);
        }
        run = (loose_run){anchor + 1, 0, place + 1, 0};
    }
    for (int i = laid - 1; i >= 0 && paths[i].primitive_count == 0; i--) {
        paths[i].is_trailing = true;
    }
    assert(laid <= PYSLICE_MAX_ENTRIES && paths_cover(form, paths, laid));
    *count = laid;
    return PYSLICE_OK;
}

typedef struct text {
    char bytes[200];
    size_t size;
} text;

/* Appends to a line, and leaves out whatever does not fit. */
PYSLICE_PRINTF(2, 3) static void append(text *line, const char *format, ...) {
    const size_t room = sizeof line->bytes - line->size;
    va_list values;
    va_start(values, format);
    const int wanted = vsnprintf(line->bytes + line->size, room, format, values);
    va_end(values);
    line->size += (size_t)pyslice_clamp(wanted, 0, (int64_t)room - 1);
}

pyslice_status pyslice_refuse_path(const pyslice_form *form, const pyslice_path *path,
                                   pyslice_obstacle *obstacle, pyslice_error *error) {
    if (path->axis == PYSLICE_NO_SOURCE) {
        *obstacle = PYSLICE_OBSTACLE_NEW_AXIS;
        return PYSLICE_FAIL(error, PYSLICE_UNTRANSLATABLE, "a new axis must be added%s",
                            path->primitive_count > 0 ? " and emptied" : "");
    }
    const pyslice_axis_form *axis = &form->axes[path->axis];
    text line = {"", 0};
    append(&line, "of length %" PRId64, axis->min_length);
    *obstacle = PYSLICE_OBSTACLE_BOUNDED_AXIS;
    if (axis->max_length != axis->min_length && axis->max_length >= INT64_MAX / 2) {
        *obstacle = PYSLICE_OBSTACLE_UNBOUNDED_AXIS;
        append(&line, " or more");
    } else if (axis->max_length != axis->min_length) {
        append(&line, " to %" PRId64, axis->max_length);
    }
    append(&line, axis->rule_count == 0 ? ", must be kept whole" : ", needs ");
    bool starts_inside = false;
    for (int i = 0; i < axis->rule_count; i++) {
        const pyslice_entry entry = {.rule = axis->rules[i], .kind = PYSLICE_TAKE};
        char index[PYSLICE_INDEX_TEXT_SIZE(1)];
        (void)pyslice_format_index(&entry, 1, index);
        append(&line, "[%s]", index);
        starts_inside = starts_inside || entry.rule.bounds_mode == PYSLICE_CLAMPED_INSIDE;
    }
    return PYSLICE_FAIL(error, PYSLICE_UNTRANSLATABLE, "axis %d, %s%s", path->axis, line.bytes,
                        starts_inside ? " with the start clamped to the first element" : "");
}

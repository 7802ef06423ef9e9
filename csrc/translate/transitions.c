/* For each pair of a path's states and each target op, this file finds bounds that lead from the
 * first state to the second. Candidates are guessed from the extreme lengths, and the reasoner
 * decides whether one holds on all lengths. */
#include "plan/rule.h"
#include "translate/paths.h"

#include <assert.h>

enum {
    /* A transition covers at most this many primitives, unless it covers all that are left. */
    LONGEST_TRANSITION = 6,
    LONGEST_INVENTED_STEP = 1 << 30, /* Kernels overflow on steps near their type's limit. */
    MAX_CHOICES = 10,
};

/* This holds two states of a path, and what leads from the first to the second. */
typedef struct state_pair {
    pyslice_reasoner *reasoner;
    const pyslice_form *form;
    int axis;
    /* The first `given` rules lead to the first state, and the rest lead on to the second. */
    pyslice_rule rules[PYSLICE_MAX_PRIMITIVES + 3];
    int given;
    int count;
    int64_t lengths[2];     /* the longest and the shortest axis in the first state */
    pyslice_range taken[2]; /* what is taken of each */
    /* `fitted` is one rule that does it all, or nearly, in the source's own terms. */
    bool has_fitted;
    pyslice_rule fitted;
    bool is_identity;
} state_pair;

typedef struct choices {
    int count;
    int64_t values[MAX_CHOICES];
    bool open[MAX_CHOICES];
} choices;

static void offer(choices *list, bool open, int64_t value) {
    value = open ? 0 : value;
    for (int i = 0; i < list->count; i++) {
        if (list->open[i] == open && list->values[i] == value) {
            return;
        }
    }
    assert(list->count < MAX_CHOICES);
    list->open[list->count] = open;
    list->values[list->count++] = value;
}

/* Offers a position as counted from the start, and as counted from the end. */
static void offer_position(choices *list, int64_t position, int64_t length) {
    if (position >= 0) {
        offer(list, false, position);
    }
    if (position < length) {
        offer(list, false, position - length);
    }
}

static pyslice_range take_all(const pyslice_rule *rules, int count, int64_t length) {
    pyslice_range taken = pyslice_canonical_range(0, length, 1);
    for (int i = 0; i < count; i++) {
        pyslice_range next = {0, 0, 1};
        /* Primitives never refuse. */
        (void)pyslice_apply_rule(&rules[i], taken.count, &next, NULL);
        taken = pyslice_compose_ranges(taken, next);
    }
    return taken;
}

static pyslice_status check(const state_pair *pair, const pyslice_rule *rule, bool *holds,
                            pyslice_error *error) {
    *holds = false;
    for (int i = 0; i < 2; i++) {
        pyslice_range range = {0, 0, 1};
        if (pyslice_apply_rule(rule, pair->lengths[i], &range, NULL) != PYSLICE_OK ||
            range.start != pair->taken[i].start || range.count != pair->taken[i].count ||
            range.step != pair->taken[i].step) {
            return PYSLICE_OK;
        }
    }
    if (pair->lengths[0] - pair->lengths[1] <= 1) {
        *holds = true;
        return PYSLICE_OK;
    }
    pyslice_rule instead[PYSLICE_MAX_PRIMITIVES + 3];
    for (int i = 0; i < pair->given; i++) {
        instead[i] = pair->rules[i];
    }
    instead[pair->given] = *rule;
    instead[pair->given].drop_mode = PYSLICE_KEEP;
    return pyslice_rules_agree(pair->reasoner, pair->form, pair->axis, pair->rules, pair->count,
                               instead, pair->given + 1, holds, error);
}

static bool fits(const pyslice_target_op *target_op, int64_t value) {
    return value <= target_op->max_value && value >= -target_op->max_value - 1;
}

/* Returns whether a target op with PYSLICE_NEAR_BOUNDS accepts a rule on every length from
 * `shortest` up. An open bound is stored as 0, which passes. */
static bool stays_near(const pyslice_rule *rule, int64_t shortest) {
    shortest = pyslice_max(shortest, 1);
    if (rule->step > 0) {
        return rule->stop <= shortest || (rule->start >= 0 && rule->stop - 1 <= rule->start);
    }
    const uint64_t limit =
        pyslice_magnitude(rule->start < 0 ? pyslice_min(rule->start, -shortest) : shortest) + 1;
    return pyslice_magnitude(rule->start) <= limit && pyslice_magnitude(rule->stop) <= limit;
}

static bool allows(const pyslice_target_op *target_op, const pyslice_rule *rule, int64_t shortest) {
    const bool forward = rule->step > 0;
    const bool open_stop = (rule->flags & PYSLICE_OPEN_STOP) != 0;
    if ((!forward && !(target_op->abilities & PYSLICE_BACKWARD)) ||
        (pyslice_magnitude(rule->step) > 1 && !(target_op->abilities & PYSLICE_STRIDES)) ||
        !fits(target_op, rule->start) || !fits(target_op, rule->stop) ||
        !fits(target_op, rule->step)) {
        return false;
    }
    if (target_op->bounds_support == PYSLICE_NO_BOUNDS) {
        return open_stop && (rule->flags & PYSLICE_OPEN_START);
    }
    if (open_stop
            ? !(target_op->abilities & (forward ? PYSLICE_OPEN_FORWARD : PYSLICE_OPEN_BACKWARD))
            : rule->stop == target_op->reserved_stop && target_op->reserved_stop != 0) {
        return false;
    }
    if (target_op->bounds_support == PYSLICE_INSIDE_BOUNDS) {
        return rule->start >= 0 && rule->start <= shortest &&
               (open_stop || (rule->stop >= rule->start && rule->stop <= shortest));
    }
    return target_op->bounds_support != PYSLICE_NEAR_BOUNDS || stays_near(rule, shortest);
}

/* Looks for a rule that takes a fixed number of neighbouring elements: an index, or a sliding
 * range. */
static pyslice_status find_sized(const state_pair *pair, const pyslice_target_op *target_op,
                                 pyslice_bounds_mode bounds_mode, pyslice_rule *rule, bool *found,
                                 pyslice_error *error) {
    choices starts = {0};
    const int64_t first = pair->taken[0].start;
    if (pair->lengths[0] != pair->lengths[1] && pair->lengths[0] - first < first) {
        offer(&starts, false, first - pair->lengths[0]); /* The nearer end reads better. */
    }
    offer_position(&starts, first, pair->lengths[0]);
    *found = false;
    for (int i = 0; i < starts.count && !*found; i++) {
        *rule = (pyslice_rule){.start = starts.values[i],
                               .stop = pair->taken[0].count,
                               .step = 1,
                               .bounds_mode = (uint8_t)bounds_mode};
        if (fits(target_op, rule->start) && fits(target_op, rule->stop)) {
            PYSLICE_TRY(check(pair, rule, found, error));
        }
    }
    return PYSLICE_OK;
}

static void offer_bounds(const state_pair *pair, const pyslice_target_op *target_op, int64_t step,
                         choices *starts, choices *stops) {
    offer(starts, true, 0);
    offer(stops, true, 0);
    if (target_op->bounds_support == PYSLICE_ANY_BOUNDS &&
        !(target_op->abilities & (step > 0 ? PYSLICE_OPEN_FORWARD : PYSLICE_OPEN_BACKWARD))) {
        offer(stops, false, step > 0 ? target_op->max_value : -target_op->max_value - 1);
    }
    if (pair->has_fitted) {
        offer(starts, pair->fitted.flags & PYSLICE_OPEN_START, pair->fitted.start);
        offer(stops, pair->fitted.flags & PYSLICE_OPEN_STOP, pair->fitted.stop);
    }
    for (int i = 0; i < 2; i++) {
        const pyslice_range *range = &pair->taken[i];
        if (range->count > 0) {
            const int64_t last = range->start + ((range->count - 1) * range->step);
            offer_position(starts, range->start, pair->lengths[i]);
            offer_position(stops, step > 0 ? last + 1 : last - 1, pair->lengths[i]);
        }
    }
    offer(stops, false, 0);
}

static pyslice_status find_with_step(const state_pair *pair, const pyslice_target_op *target_op,
                                     int64_t step, pyslice_rule *rule, bool *found,
                                     pyslice_error *error) {
    choices starts = {0};
    choices stops = {0};
    offer_bounds(pair, target_op, step, &starts, &stops);
    for (int i = 0; i < starts.count * stops.count && !*found; i++) {
        const int start = i / stops.count;
        const int stop = i % stops.count;
        *rule = (pyslice_rule){
            .start = starts.values[start],
            .stop = stops.values[stop],
            .step = step,
            .bounds_mode = (uint8_t)target_op->bounds_mode,
            .flags = (uint8_t)((starts.open[start] ? PYSLICE_OPEN_START : 0) |
                               (stops.open[stop] ? PYSLICE_OPEN_STOP : 0)),
        };
        if (allows(target_op, rule, pair->lengths[1])) {
            PYSLICE_TRY(check(pair, rule, found, error));
        }
    }
    return PYSLICE_OK;
}

static pyslice_status find_range(const state_pair *pair, const pyslice_target_op *target_op,
                                 pyslice_rule *rule, bool *found, pyslice_error *error) {
    if (target_op->bounds_mode == PYSLICE_SLIDING) {
        return find_sized(pair, target_op, PYSLICE_SLIDING, rule, found, error);
    }
    *found = false;
    if (!pair->has_fitted && pair->lengths[0] != pair->lengths[1]) {
        return PYSLICE_OK;
    }
    choices steps = {0};
    offer(&steps, false, pair->taken[0].step);
    if (pair->has_fitted) {
        offer(&steps, false, pair->fitted.step);
    }
    if (pair->taken[0].count < 2) {
        offer(&steps, false, -1);
        if (pair->lengths[0] > 1 && pair->lengths[0] <= LONGEST_INVENTED_STEP) {
            /* A step that leaves the axis ends the range, as a stop would. */
            offer(&steps, false, pair->lengths[0]);
            offer(&steps, false, -pair->lengths[0]);
        }
    }
    for (int i = 0; i < steps.count && !*found; i++) {
        PYSLICE_TRY(find_with_step(pair, target_op, steps.values[i], rule, found, error));
    }
    return PYSLICE_OK;
}

static pyslice_status find_removal(const state_pair *pair, const pyslice_target_op *target_op,
                                   pyslice_rule *rule, bool *found, pyslice_error *error) {
    *found = false;
    if (target_op->removal == PYSLICE_REMOVE_BY_RANGE) {
        PYSLICE_TRY(find_range(pair, target_op, rule, found, error));
    } else if (target_op->removal != PYSLICE_NO_REMOVAL) {
        PYSLICE_TRY(find_sized(pair, target_op, PYSLICE_SIZED, rule, found, error));
    }
    if (!*found && target_op->removal == PYSLICE_REMOVE_BY_CLAMPED_INDEX) {
        PYSLICE_TRY(find_sized(pair, target_op, PYSLICE_SLIDING, rule, found, error));
        *found = *found && rule->start < 0;
    }
    rule->drop_mode = PYSLICE_DROP;
    return PYSLICE_OK;
}

static pyslice_status start_at(state_pair *pair, const pyslice_path *path, int state,
                               pyslice_error *error) {
    pair->given = 0;
    for (int i = 0; i < state / 2; i++) {
        pair->rules[pair->given++] = path->primitives[i];
    }
    if (state % 2 != 0) {
        pair->rules[pair->given++] = pyslice_whole_by(-1);
    }
    const pyslice_axis_form *axis =
        path->axis == PYSLICE_NO_SOURCE ? NULL : &pair->form->axes[path->axis];
    if (axis == NULL || axis->min_length == axis->max_length) {
        pair->lengths[0] = pair->lengths[1] =
            take_all(pair->rules, pair->given, axis == NULL ? 1 : axis->max_length).count;
        return PYSLICE_OK;
    }
    return pyslice_count_extremes(pair->reasoner, pair->form, pair->axis, pair->rules, pair->given,
                                  &pair->lengths[1], &pair->lengths[0], error);
}

static pyslice_status end_at(state_pair *pair, const pyslice_path *path, int from, int to,
                             pyslice_error *error) {
    pyslice_rule *rules = &pair->rules[pair->given];
    int count = 0;
    if (from % 2 != 0) {
        rules[count++] = pyslice_whole_by(-1);
    }
    for (int i = from / 2; i < to / 2; i++) {
        rules[count++] = path->primitives[i];
    }
    if (to % 2 != 0) {
        rules[count++] = pyslice_whole_by(-1);
    }
    pair->count = pair->given + count;
    for (int i = 0; i < 2; i++) {
        pair->taken[i] = take_all(rules, count, pair->lengths[i]);
    }
    pair->is_identity = from == to;
    if (!pair->is_identity) {
        PYSLICE_TRY(check(pair, &pyslice_whole_axis.rule, &pair->is_identity, error));
    }
    pair->fitted = pyslice_whole_axis.rule;
    pair->has_fitted = pair->is_identity;
    if (!pair->is_identity && pair->lengths[0] != pair->lengths[1]) {
        PYSLICE_TRY(pyslice_fit_rule(pair->reasoner, pair->form, pair->axis, pair->rules,
                                     pair->given, rules, count, &pair->fitted, &pair->has_fitted,
                                     error));
    }
    for (int i = 0; i < count && !pair->has_fitted; i++) {
        pair->fitted = rules[i];
        pair->has_fitted = rules[i].bounds_mode == PYSLICE_CLAMPED_INSIDE;
    }
    return PYSLICE_OK;
}

static void add_transition(pyslice_path *path, int from, int to, int target_op, pyslice_rule rule) {
    assert(pyslice_rule_is_sound(&rule));
    assert(to / 2 >= from / 2 || from == pyslice_not_added_state(path));
    path->transitions[path->transition_count++] = (pyslice_transition){from, to, target_op, rule};
}

static pyslice_status add_transitions(const state_pair *pair, const pyslice_target_op *target_ops,
                                      int target_op_count, pyslice_path *path, int from, int to,
                                      pyslice_error *error) {
    if (pair->is_identity) {
        add_transition(path, from, to, -1, pyslice_whole_axis.rule);
    }
    for (int i = 0; i < target_op_count; i++) {
        const pyslice_target_op *target_op = &target_ops[i];
        const bool must_name =
            (target_op->abilities & PYSLICE_EVERY_AXIS) ||
            ((target_op->abilities & PYSLICE_LEADING_AXES) && !path->is_trailing);
        pyslice_rule rule = pyslice_whole_axis.rule;
        bool found = pair->is_identity && !must_name;
        if (!found) {
            PYSLICE_TRY(find_range(pair, target_op, &rule, &found, error));
        }
        if (found) {
            add_transition(path, from, to, i, rule);
        }
        if (path->is_removed && to == 2 * path->primitive_count) {
            PYSLICE_TRY(find_removal(pair, target_op, &rule, &found, error));
            if (found) {
                add_transition(path, from, pyslice_removed_state(path), i, rule);
            }
        }
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_list_transitions(pyslice_reasoner *reasoner, const pyslice_form *form,
                                        const pyslice_target_op *target_ops, int target_op_count,
                                        pyslice_path *path, pyslice_error *error) {
    const int not_added = pyslice_not_added_state(path);
    /* An axis that nothing is done to has no reason to be reversed. */
    const int states = path->primitive_count == 0 ? 1 : not_added;
    const size_t ends = (size_t)pyslice_min(states, (2 * LONGEST_TRANSITION) + 4) + 1;
    const size_t room = (((size_t)states * ends) + 3) * ((size_t)target_op_count + 1);
    path->transitions = pyslice_allocate(room, sizeof *path->transitions);
    if (path->transitions == NULL) {
        return PYSLICE_FAIL(error, PYSLICE_OUT_OF_MEMORY, "no memory for a translation");
    }
    state_pair pair = {.reasoner = reasoner, .form = form, .axis = path->axis};
    for (int from = 0; from < states; from++) {
        PYSLICE_TRY(start_at(&pair, path, from, error));
        for (int to = from - (from % 2); to < states; to++) {
            if ((to / 2) - (from / 2) <= LONGEST_TRANSITION || to / 2 == path->primitive_count) {
                PYSLICE_TRY(end_at(&pair, path, from, to, error));
                PYSLICE_TRY(
                    add_transitions(&pair, target_ops, target_op_count, path, from, to, error));
            }
        }
    }
    for (int i = 0; i < target_op_count; i++) {
        const int removed = pyslice_removed_state(path);
        add_transition(path, not_added, not_added, i, pyslice_whole_axis.rule);
        add_transition(path, removed, removed, i, pyslice_whole_axis.rule);
        if (target_ops[i].abilities & PYSLICE_ADDS_AXES) {
            add_transition(path, not_added, 0, i, pyslice_whole_axis.rule);
        }
    }
    assert((size_t)path->transition_count <= room);
    return PYSLICE_OK;
}

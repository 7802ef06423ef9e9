/* For each pair of a track's states and each tool, the bounds that lead from one to the other.
 * Candidates come from the extreme lengths; the reasoner decides whether one holds on them all. */
#include "plan/rule.h"
#include "translate/paths.h"

enum {
    LONGEST_SHORTCUT = 6, /* atoms that one move may cover, unless it covers all that are left */
    LONGEST_INVENTED_STEP = 1 << 30, /* kernels overflow on steps near their type's limit */
    MAX_CHOICES = 10,
};

/* The way from one state to another. */
typedef struct stretch {
    pyslice_reasoner *reasoner;
    const pyslice_form *form;
    int axis;
    /* The rules up to the first state, then those on to the second. */
    pyslice_rule rules[PYSLICE_MAX_ATOMS + 3];
    int given;
    int count;
    int64_t lengths[2];     /* the longest and the shortest axis in the first state */
    pyslice_range taken[2]; /* of each */
    bool has_model;         /* one rule that does it all, or nearly, in the source's own terms */
    pyslice_rule model;
    bool is_identity;
} stretch;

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
    list->open[list->count] = open;
    list->values[list->count++] = value;
}

/* A position may be counted from either end. */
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
        (void)pyslice_apply_rule(&rules[i], taken.count, &next, NULL); /* atoms never refuse */
        taken = pyslice_compose_ranges(taken, next);
    }
    return taken;
}

static pyslice_status check(const stretch *way, const pyslice_rule *rule, bool *holds,
                            pyslice_error *error) {
    *holds = false;
    for (int i = 0; i < 2; i++) {
        pyslice_range range = {0, 0, 1};
        if (pyslice_apply_rule(rule, way->lengths[i], &range, NULL) != PYSLICE_OK ||
            range.start != way->taken[i].start || range.count != way->taken[i].count ||
            range.step != way->taken[i].step) {
            return PYSLICE_OK;
        }
    }
    if (way->lengths[0] - way->lengths[1] <= 1) {
        *holds = true;
        return PYSLICE_OK;
    }
    pyslice_rule instead[PYSLICE_MAX_ATOMS + 3];
    for (int i = 0; i < way->given; i++) {
        instead[i] = way->rules[i];
    }
    instead[way->given] = *rule;
    instead[way->given].drop_mode = PYSLICE_KEEP;
    return pyslice_rules_agree(way->reasoner, way->form, way->axis, way->rules, way->count, instead,
                               way->given + 1, holds, error);
}

static bool fits(const pyslice_target_op *target_op, int64_t value) {
    return value <= target_op->max_value && value >= -target_op->max_value - 1;
}

/* For PYSLICE_NEAR_BOUNDS. An open bound is stored as 0, which passes. */
static bool stays_near(const pyslice_rule *rule, int64_t shortest) {
    shortest = pyslice_max(shortest, 1);
    if (rule->step > 0) {
        return rule->stop <= shortest || (rule->start >= 0 && rule->stop - 1 <= rule->start);
    }
    const uint64_t reach =
        pyslice_magnitude(rule->start < 0 ? pyslice_min(rule->start, -shortest) : shortest) + 1;
    return pyslice_magnitude(rule->start) <= reach && pyslice_magnitude(rule->stop) <= reach;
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

/* An index, or a sliding window: a fixed number of neighbours. */
static pyslice_status find_sized(const stretch *way, const pyslice_target_op *target_op,
                                 pyslice_bounds_mode bounds_mode, pyslice_rule *rule, bool *found,
                                 pyslice_error *error) {
    choices starts = {0};
    const int64_t first = way->taken[0].start;
    if (way->lengths[0] != way->lengths[1] && way->lengths[0] - first < first) {
        offer(&starts, false, first - way->lengths[0]); /* the nearer end reads better */
    }
    offer_position(&starts, first, way->lengths[0]);
    *found = false;
    for (int i = 0; i < starts.count && !*found; i++) {
        *rule = (pyslice_rule){.start = starts.values[i],
                               .stop = way->taken[0].count,
                               .step = 1,
                               .bounds_mode = (uint8_t)bounds_mode};
        if (fits(target_op, rule->start) && fits(target_op, rule->stop)) {
            PYSLICE_TRY(check(way, rule, found, error));
        }
    }
    return PYSLICE_OK;
}

static void offer_bounds(const stretch *way, const pyslice_target_op *target_op, int64_t step,
                         choices *starts, choices *stops) {
    offer(starts, true, 0);
    offer(stops, true, 0);
    if (target_op->bounds_support == PYSLICE_ANY_BOUNDS &&
        !(target_op->abilities & (step > 0 ? PYSLICE_OPEN_FORWARD : PYSLICE_OPEN_BACKWARD))) {
        offer(stops, false, step > 0 ? target_op->max_value : -target_op->max_value - 1);
    }
    if (way->has_model) {
        offer(starts, way->model.flags & PYSLICE_OPEN_START, way->model.start);
        offer(stops, way->model.flags & PYSLICE_OPEN_STOP, way->model.stop);
    }
    for (int i = 0; i < 2; i++) {
        const pyslice_range *range = &way->taken[i];
        if (range->count > 0) {
            const int64_t last = range->start + ((range->count - 1) * range->step);
            offer_position(starts, range->start, way->lengths[i]);
            offer_position(stops, step > 0 ? last + 1 : last - 1, way->lengths[i]);
        }
    }
    offer(stops, false, 0);
}

static pyslice_status find_with_step(const stretch *way, const pyslice_target_op *target_op,
                                     int64_t step, pyslice_rule *rule, bool *found,
                                     pyslice_error *error) {
    choices starts = {0};
    choices stops = {0};
    offer_bounds(way, target_op, step, &starts, &stops);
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
        if (allows(target_op, rule, way->lengths[1])) {
            PYSLICE_TRY(check(way, rule, found, error));
        }
    }
    return PYSLICE_OK;
}

static pyslice_status find_range(const stretch *way, const pyslice_target_op *target_op,
                                 pyslice_rule *rule, bool *found, pyslice_error *error) {
    if (target_op->bounds_mode == PYSLICE_SLIDING) {
        return find_sized(way, target_op, PYSLICE_SLIDING, rule, found, error);
    }
    *found = false;
    if (!way->has_model && way->lengths[0] != way->lengths[1]) {
        return PYSLICE_OK;
    }
    choices steps = {0};
    offer(&steps, false, way->taken[0].step);
    if (way->has_model) {
        offer(&steps, false, way->model.step);
    }
    if (way->taken[0].count < 2) {
        offer(&steps, false, -1);
        if (way->lengths[0] > 1 && way->lengths[0] <= LONGEST_INVENTED_STEP) {
            offer(&steps, false, way->lengths[0]); /* a step off the axis ends it like a stop */
            offer(&steps, false, -way->lengths[0]);
        }
    }
    for (int i = 0; i < steps.count && !*found; i++) {
        PYSLICE_TRY(find_with_step(way, target_op, steps.values[i], rule, found, error));
    }
    return PYSLICE_OK;
}

static pyslice_status find_removal(const stretch *way, const pyslice_target_op *target_op,
                                   pyslice_rule *rule, bool *found, pyslice_error *error) {
    *found = false;
    if (target_op->removal == PYSLICE_REMOVE_BY_RANGE) {
        PYSLICE_TRY(find_range(way, target_op, rule, found, error));
    } else if (target_op->removal != PYSLICE_NO_REMOVAL) {
        PYSLICE_TRY(find_sized(way, target_op, PYSLICE_SIZED, rule, found, error));
    }
    if (!*found && target_op->removal == PYSLICE_REMOVE_BY_CLAMPED_INDEX) {
        PYSLICE_TRY(find_sized(way, target_op, PYSLICE_SLIDING, rule, found, error));
        *found = *found && rule->start < 0;
    }
    rule->drop_mode = PYSLICE_DROP;
    return PYSLICE_OK;
}

static pyslice_status start_at(stretch *way, const pyslice_track *track, int state,
                               pyslice_error *error) {
    way->given = 0;
    for (int i = 0; i < state / 2; i++) {
        way->rules[way->given++] = track->atoms[i];
    }
    if (state % 2 != 0) {
        way->rules[way->given++] = pyslice_whole_by(-1);
    }
    const pyslice_axis_form *axis =
        track->axis == PYSLICE_NO_SOURCE ? NULL : &way->form->axes[track->axis];
    if (axis == NULL || axis->min_length == axis->max_length) {
        way->lengths[0] = way->lengths[1] =
            take_all(way->rules, way->given, axis == NULL ? 1 : axis->max_length).count;
        return PYSLICE_OK;
    }
    return pyslice_count_extremes(way->reasoner, way->form, way->axis, way->rules, way->given,
                                  &way->lengths[1], &way->lengths[0], error);
}

static pyslice_status end_at(stretch *way, const pyslice_track *track, int from, int to,
                             pyslice_error *error) {
    pyslice_rule *rules = &way->rules[way->given];
    int count = 0;
    if (from % 2 != 0) {
        rules[count++] = pyslice_whole_by(-1);
    }
    for (int i = from / 2; i < to / 2; i++) {
        rules[count++] = track->atoms[i];
    }
    if (to % 2 != 0) {
        rules[count++] = pyslice_whole_by(-1);
    }
    way->count = way->given + count;
    for (int i = 0; i < 2; i++) {
        way->taken[i] = take_all(rules, count, way->lengths[i]);
    }
    way->is_identity = from == to;
    if (!way->is_identity) {
        PYSLICE_TRY(check(way, &pyslice_whole_axis.rule, &way->is_identity, error));
    }
    way->model = pyslice_whole_axis.rule;
    way->has_model = way->is_identity;
    if (!way->is_identity && way->lengths[0] != way->lengths[1]) {
        PYSLICE_TRY(pyslice_fit_rule(way->reasoner, way->form, way->axis, way->rules, way->given,
                                     rules, count, &way->model, &way->has_model, error));
    }
    for (int i = 0; i < count && !way->has_model; i++) {
        way->model = rules[i];
        way->has_model = rules[i].bounds_mode == PYSLICE_CLAMPED_INSIDE;
    }
    return PYSLICE_OK;
}

static void add_move(pyslice_track *track, int from, int to, int target_op, pyslice_rule rule) {
    track->moves[track->move_count++] = (pyslice_track_move){from, to, target_op, rule};
}

static pyslice_status add_moves(const stretch *way, const pyslice_target_op *target_ops,
                                int target_op_count, pyslice_track *track, int from, int to,
                                pyslice_error *error) {
    if (way->is_identity) {
        add_move(track, from, to, -1, pyslice_whole_axis.rule);
    }
    for (int i = 0; i < target_op_count; i++) {
        const pyslice_target_op *target_op = &target_ops[i];
        const bool must_name =
            (target_op->abilities & PYSLICE_EVERY_AXIS) ||
            ((target_op->abilities & PYSLICE_LEADING_AXES) && !track->is_trailing);
        pyslice_rule rule = pyslice_whole_axis.rule;
        bool found = way->is_identity && !must_name;
        if (!found) {
            PYSLICE_TRY(find_range(way, target_op, &rule, &found, error));
        }
        if (found) {
            add_move(track, from, to, i, rule);
        }
        if (track->is_removed && to == 2 * track->atom_count) {
            PYSLICE_TRY(find_removal(way, target_op, &rule, &found, error));
            if (found) {
                add_move(track, from, pyslice_gone_state(track), i, rule);
            }
        }
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_list_moves(pyslice_reasoner *reasoner, const pyslice_form *form,
                                  const pyslice_target_op *target_ops, int target_op_count,
                                  pyslice_track *track, pyslice_error *error) {
    const int unborn = pyslice_unborn_state(track);
    /* An axis that nothing is done to has no reason to be reversed. */
    const int states = track->atom_count == 0 ? 1 : unborn;
    const size_t targets = (size_t)pyslice_min(states, (2 * LONGEST_SHORTCUT) + 4) + 1;
    track->moves = pyslice_allocate(
        (((size_t)states * targets) + 3) * ((size_t)target_op_count + 1), sizeof *track->moves);
    if (track->moves == NULL) {
        return PYSLICE_FAIL(error, PYSLICE_OUT_OF_MEMORY, "no memory for a translation");
    }
    stretch way = {.reasoner = reasoner, .form = form, .axis = track->axis};
    for (int from = 0; from < states; from++) {
        PYSLICE_TRY(start_at(&way, track, from, error));
        for (int to = from - (from % 2); to < states; to++) {
            if ((to / 2) - (from / 2) <= LONGEST_SHORTCUT || to / 2 == track->atom_count) {
                PYSLICE_TRY(end_at(&way, track, from, to, error));
                PYSLICE_TRY(add_moves(&way, target_ops, target_op_count, track, from, to, error));
            }
        }
    }
    for (int i = 0; i < target_op_count; i++) {
        const int gone = pyslice_gone_state(track);
        add_move(track, unborn, unborn, i, pyslice_whole_axis.rule);
        add_move(track, gone, gone, i, pyslice_whole_axis.rule);
        if (target_ops[i].abilities & PYSLICE_ADDS_AXES) {
            add_move(track, unborn, 0, i, pyslice_whole_axis.rule);
        }
    }
    return PYSLICE_OK;
}

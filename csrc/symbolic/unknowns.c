#include "symbolic/unknowns.h"

#include <assert.h>

#include "plan/rule.h"

static const pyslice_hull no_hull = {.extremes = {INT64_MAX, -1}};

static bool is_possible(pyslice_hull hull) { return hull.extremes.min <= hull.extremes.max; }

pyslice_hull pyslice_hull_of(pyslice_reasoner *reasoner, const pyslice_case *state,
                             const pyslice_history *history) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    const pyslice_segments segments =
        pyslice_trace(reasoner, history, NULL, pyslice_domain_of(state, history));
    pyslice_hull hull = {pyslice_extremes_of(segments), false, history->origins,
                         history->from_nowhere};
    for (int i = 0; i < segments.count && history->unbounded_at != PYSLICE_NO_LENGTH; i++) {
        const pyslice_segment *segment = &segments.items[i];
        hull.unbounded |= segment->length.sign > 0 &&
                          history->unbounded_at - segment->domain.last < segment->domain.period;
    }
    pyslice_rewind_memory(reasoner, mark);
    return hull;
}

pyslice_hull pyslice_join_hulls(pyslice_hull a, pyslice_hull b) {
    const pyslice_extremes extremes = {pyslice_min(a.extremes.min, b.extremes.min),
                                       pyslice_max(a.extremes.max, b.extremes.max)};
    return (pyslice_hull){extremes, a.unbounded || b.unbounded, a.origins | b.origins,
                          a.from_nowhere || b.from_nowhere};
}

static const pyslice_history *new_variable(pyslice_reasoner *reasoner, pyslice_case *state,
                                           pyslice_hull hull) {
    pyslice_history *history =
        pyslice_root_history(reasoner, state->variable_count, PYSLICE_NO_SOURCE);
    history->origins = hull.origins;
    history->from_nowhere = hull.from_nowhere;
    history->unbounded_at = hull.unbounded ? hull.extremes.max : PYSLICE_NO_LENGTH;
    pyslice_set_domain(reasoner, state, history->variable,
                       pyslice_lengths_between(reasoner, hull.extremes.min, hull.extremes.max));
    return history;
}

enum { MAX_STAND_INS = 16 };

static int sized_stand_ins(pyslice_rule rule, pyslice_rule stand_ins[MAX_STAND_INS]) {
    const unsigned flags = rule.flags;
    rule.flags = 0;
    if (flags & PYSLICE_UNKNOWN_START) {
        rule.start = 0;
    }
    stand_ins[0] = rule;
    if ((flags & PYSLICE_UNKNOWN_STOP) == 0) {
        return 1;
    }
    stand_ins[0].stop = 0;
    const int64_t start = rule.bounds_mode == PYSLICE_SIZED ? rule.start : 0;
    if (start == INT64_MIN) {
        return 0;
    }
    stand_ins[1] = pyslice_clamped_rule(start, 0, 1, PYSLICE_OPEN_STOP);
    stand_ins[1].min_length = pyslice_max(rule.min_length, start < 0 ? -start : start);
    return 2;
}

/* Lists known rules that stand in for an unknown one, and returns their number. On every length,
 * one of them takes the fewest elements that the unknown rule can, and one takes the most. Extreme
 * values are enough, because the count is monotonic in each bound and in the size of the step. */
static int stand_ins_for(pyslice_rule rule, pyslice_rule stand_ins[MAX_STAND_INS]) {
    static const int64_t bounds[] = {INT64_MIN, INT64_MAX};
    static const int64_t steps[] = {1, INT64_MAX, -1, -INT64_MAX};
    const unsigned flags = rule.flags;
    rule.drop_mode = PYSLICE_KEEP;
    if (pyslice_rule_is_sized(&rule)) {
        return sized_stand_ins(rule, stand_ins);
    }
    if (rule.bounds_mode == PYSLICE_EXTENT && (flags & PYSLICE_UNKNOWN_STOP)) {
        rule.bounds_mode = PYSLICE_CLAMPED;
    }
    rule.flags &= PYSLICE_OPEN_START | PYSLICE_OPEN_STOP;
    const int starts = flags & PYSLICE_UNKNOWN_START ? 2 : 1;
    const int stops = flags & PYSLICE_UNKNOWN_STOP ? 2 : 1;
    const int directions = flags & PYSLICE_STEP_IS_POSITIVE ? 1 : 2;
    const int count = starts * stops * (flags & PYSLICE_UNKNOWN_STEP ? 2 * directions : 1);
    for (int i = 0; i < count; i++) {
        stand_ins[i] = rule;
        stand_ins[i].start = starts > 1 ? bounds[i % 2] : rule.start;
        stand_ins[i].stop = stops > 1 ? bounds[i / starts % 2] : rule.stop;
        stand_ins[i].step = flags & PYSLICE_UNKNOWN_STEP ? steps[i / starts / stops] : rule.step;
    }
    return count;
}

/* Returns the hull of the lengths that a rule can leave of a history. `accepted` gets the extremes
 * of the variable at which the rule can be valid. */
static pyslice_hull possible_lengths(pyslice_reasoner *reasoner, const pyslice_case *state,
                                     const pyslice_history *history, pyslice_rule rule,
                                     pyslice_extremes *accepted) {
    pyslice_rule stand_ins[MAX_STAND_INS] = {rule};
    const int count = rule.flags & PYSLICE_UNKNOWN_BOUNDS ? stand_ins_for(rule, stand_ins) : 1;
    const int64_t fewest = rule.drop_mode == PYSLICE_DROP;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    pyslice_hull hull = no_hull;
    *accepted = no_hull.extremes;
    for (int i = 0; i < count; i++) {
        const pyslice_history *taken =
            pyslice_extend_history(reasoner, history, pyslice_rule_stage(stand_ins[i]));
        const pyslice_lengths *valid =
            pyslice_where(reasoner, taken, pyslice_domain_of(state, history), fewest, INT64_MAX);
        if (valid->count > 0) {
            hull = pyslice_join_hulls(hull, pyslice_hull_of(reasoner, state, taken));
            accepted->min = pyslice_min(accepted->min, pyslice_least_length(valid));
            accepted->max = pyslice_max(accepted->max, pyslice_greatest_length(valid));
        }
    }
    pyslice_rewind_memory(reasoner, mark);
    return hull;
}

bool pyslice_impose_rule(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                         pyslice_rule rule, pyslice_witness *refused) {
    if ((rule.flags & PYSLICE_UNKNOWN_BOUNDS) == 0) {
        return pyslice_impose_stage(reasoner, state, slot, pyslice_rule_stage(rule), refused);
    }
    const pyslice_history *history = state->slots[slot];
    pyslice_extremes accepted;
    const pyslice_hull hull = possible_lengths(reasoner, state, history, rule, &accepted);
    if (!is_possible(hull)) {
        return false;
    }
    pyslice_set_domain(reasoner, state, history->variable,
                       pyslice_variable_within(reasoner, pyslice_domain_of(state, history),
                                               accepted.min, accepted.max));
    state->slots[slot] = new_variable(reasoner, state, hull);
    return true;
}

/* This is what an input axis can turn into, if it is not known which axes the op takes from. */
typedef struct outcome {
    const pyslice_history *history;
    pyslice_hull kept;
    bool unchanged; /* whether it keeps its length, if it is kept */
    bool removable;
} outcome;

static outcome outcome_of(pyslice_reasoner *reasoner, const pyslice_case *state, int axis,
                          pyslice_rule rule) {
    const pyslice_history *history = state->slots[axis];
    pyslice_extremes accepted;
    const pyslice_hull taken = possible_lengths(reasoner, state, history, rule, &accepted);
    outcome result = {history, pyslice_hull_of(reasoner, state, history), true, is_possible(taken)};
    if (rule.drop_mode == PYSLICE_KEEP && is_possible(taken)) {
        const pyslice_history *sliced =
            pyslice_extend_history(reasoner, history, pyslice_rule_stage(rule));
        result.unchanged =
            (rule.flags & PYSLICE_UNKNOWN_BOUNDS) == 0 &&
            pyslice_histories_differ(reasoner, history, sliced, NULL,
                                     pyslice_domain_of(state, history)) == PYSLICE_NO_LENGTH;
        result.kept = pyslice_join_hulls(result.kept, taken);
        result.removable = taken.extremes.max >= 1;
    }
    return result;
}

/* Returns the history of the result's axis at `place`, when the rank changes by `change` and it is
 * not known which axes are added or removed. */
static const pyslice_history *axis_among(pyslice_reasoner *reasoner, pyslice_case *state,
                                         const outcome *axes, int rank, int change, int place) {
    int removable_before = 0;
    int removable_after = 0;
    for (int axis = 0; axis < rank; axis++) {
        removable_after += axes[axis].removable;
    }
    const pyslice_history *only = NULL;
    bool certain = change <= 0;
    pyslice_hull hull = change > 0 ? (pyslice_hull){.extremes = {1, 1}} : no_hull;
    for (int axis = 0; axis < rank; axis++) {
        const int shift = place - axis;
        removable_after -= axes[axis].removable;
        const bool fits = change >= 0
                              ? shift >= 0 && shift <= change
                              : shift <= 0 && shift >= change && -shift <= removable_before &&
                                    shift - change <= removable_after;
        removable_before += axes[axis].removable;
        if (fits) {
            const pyslice_history *history = axes[axis].history;
            only = only != NULL ? only : history;
            certain =
                certain && axes[axis].unchanged && only->variable == history->variable &&
                pyslice_histories_differ(reasoner, only, history, NULL,
                                         pyslice_domain_of(state, history)) == PYSLICE_NO_LENGTH;
            hull = pyslice_join_hulls(hull, axes[axis].kept);
        }
    }
    return certain && only != NULL ? only : new_variable(reasoner, state, hull);
}

/* Applies an op that drops some unknown axes, if their length is 1. Unless `change` is 0, it names
 * -change different axes. Returns false if the result's rank could then vary. */
static bool drop_some_ones(pyslice_reasoner *reasoner, pyslice_case *state, int change) {
    int may_be_one = 0;
    int ones = 0;
    for (int axis = 0; axis < state->rank; axis++) {
        const pyslice_extremes lengths =
            pyslice_hull_of(reasoner, state, state->slots[axis]).extremes;
        may_be_one += lengths.min <= 1 && lengths.max >= 1;
        ones += lengths.min == 1 && lengths.max == 1;
    }
    if (ones == state->rank && change < 0 && -change <= ones) {
        state->rank += change;
        return true;
    }
    return may_be_one == 0;
}

bool pyslice_apply_uncertain(pyslice_reasoner *reasoner, const pyslice_spec *spec,
                             pyslice_case *state, pyslice_error *why) {
    const bool drops_ones = spec->certainty == PYSLICE_UNKNOWN_AXES &&
                            spec->others.rule.drop_mode == PYSLICE_DROP_IF_ONE;
    if (drops_ones && drop_some_ones(reasoner, state, spec->rank_change)) {
        return true;
    }
    if (drops_ones || spec->certainty == PYSLICE_UNKNOWN_RANK) {
        pyslice_forget_rank(state);
        return true;
    }
    const int rank = state->rank;
    outcome axes[PYSLICE_MAX_RANK];
    int removable = 0;
    for (int axis = 0; axis < rank; axis++) {
        axes[axis] = outcome_of(reasoner, state, axis, spec->others.rule);
        removable += axes[axis].removable;
    }
    if (-spec->rank_change > removable) {
        pyslice_set_error(
            why, -spec->rank_change > rank ? PYSLICE_RANK_MISMATCH : PYSLICE_NO_VALID_LENGTH,
            "it removes %d axes, but only %d of the input's %d can be removed", -spec->rank_change,
            removable, rank);
        return false;
    }
    state->rank = rank + spec->rank_change;
    assert(state->rank >= 0 && state->rank <= PYSLICE_MAX_SLOTS);
    for (int place = 0; place < state->rank; place++) {
        state->slots[place] = axis_among(reasoner, state, axes, rank, spec->rank_change, place);
    }
    return true;
}

void pyslice_forget_rank(pyslice_case *state) {
    for (int slot = 0; slot < state->rank; slot++) {
        state->drop_if_one[slot] = false;
    }
    state->rank = PYSLICE_ANY_RANK;
    state->least_rank = 0;
}

pyslice_case *pyslice_next_rank(pyslice_reasoner *reasoner, pyslice_case *state) {
    pyslice_case *higher = NULL;
    if (state->least_rank < PYSLICE_MAX_RANK) {
        higher = pyslice_copy_case(reasoner, state);
        higher->least_rank++;
    }
    const int known = state->variable_count;
    state->rank = state->least_rank;
    state->variable_count += state->rank;
    const pyslice_lengths *any = pyslice_lengths_between(reasoner, 0, INT64_MAX);
    const pyslice_lengths **domains =
        PYSLICE_NEW(reasoner, const pyslice_lengths *, state->variable_count);
    for (int variable = 0; variable < state->variable_count; variable++) {
        domains[variable] = variable < known ? state->domains[variable] : any;
    }
    state->domains = domains;
    for (int axis = 0; axis < state->rank; axis++) {
        pyslice_history *history = pyslice_root_history(reasoner, known + axis, PYSLICE_NO_SOURCE);
        history->from_nowhere = true;
        state->slots[axis] = history;
    }
    return higher;
}

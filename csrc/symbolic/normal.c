/* This file finds the normal form of a chain: rules for each input axis, and a layout for the
 * result. */
#include "symbolic/chain_cases.h"
#include "symbolic/fit.h"

#include <assert.h>

struct pyslice_form_basis {
    const pyslice_history *bases[PYSLICE_MAX_RANK];
    pyslice_scope scopes[PYSLICE_MAX_RANK];
};

typedef struct normalizer {
    pyslice_chain chain;
    const pyslice_shape *shape;
    pyslice_form *form;
    pyslice_reasoner *reasoner;
    struct pyslice_form_basis *basis;
    const pyslice_case *state;
    pyslice_extremes slots[PYSLICE_MAX_RANK];
    pyslice_extremes lengths[PYSLICE_MAX_RANK];
    pyslice_extremes counts[PYSLICE_MAX_RANK];
    pyslice_rules kept[PYSLICE_MAX_RANK];
    pyslice_rules dropped[PYSLICE_MAX_RANK]; /* The count is -1 if the axis cannot be dropped. */
} normalizer;

static const pyslice_case *only_case(pyslice_reasoner *reasoner, pyslice_chain chain,
                                     const pyslice_case *first) {
    pyslice_walk_context shared = {.reasoner = reasoner};
    pyslice_chain_case_iterator iterator = pyslice_begin_chain_cases(&shared, chain, first);
    const pyslice_chain_case *chain_case = pyslice_next_chain_case(&iterator);
    if (chain_case == NULL) {
        pyslice_refuse_all(&shared);
    }
    if (pyslice_next_chain_case(&iterator) == NULL) {
        return chain_case->state;
    }
    if (chain_case->is_split) {
        return only_case(reasoner, (pyslice_chain){chain.ops, pyslice_find_split(chain)}, first);
    }
    pyslice_error why;
    pyslice_set_error(&why, PYSLICE_UNTRANSLATABLE,
                      "an axis is removed only if its length is 1, and that is not known");
    pyslice_abandon(reasoner, &why);
}

/* Finds the scope of each axis. The elements that an axis gives matter only where no axis of the
 * result is empty. */
static void find_scopes(normalizer *work) {
    pyslice_reasoner *reasoner = work->reasoner;
    pyslice_case *filled = pyslice_copy_case(reasoner, work->state);
    const bool always_empty = !pyslice_keep_filled(reasoner, filled);
    for (int slot = 0; slot < filled->rank; slot++) {
        work->slots[slot] = pyslice_slot_extremes(reasoner, work->state, slot);
    }
    const pyslice_lengths *nowhere = pyslice_lengths_between(reasoner, 1, 0);
    for (int axis = 0; axis < filled->input_rank; axis++) {
        const pyslice_history *base = work->basis->bases[axis];
        work->basis->scopes[axis] =
            (pyslice_scope){pyslice_domain_of(work->state, base),
                            always_empty ? nowhere : pyslice_domain_of(filled, base)};
    }
    work->form->always_empty = always_empty;
}

static bool is_always(pyslice_extremes extremes, int64_t value) {
    return extremes.min == value && extremes.max == value;
}

static pyslice_rules rules_for(const normalizer *work, int axis, const pyslice_history *target,
                               bool as_index) {
    return pyslice_fewest_rules(work->reasoner, &work->basis->scopes[axis],
                                work->basis->bases[axis], target, as_index);
}

static const pyslice_history *leading(const normalizer *work, int axis, int64_t count) {
    const pyslice_rule rule = pyslice_clamped_rule(0, count, 1, PYSLICE_OPEN_START);
    return pyslice_history_through(work->reasoner, work->basis->bases[axis], &rule, 1);
}

static void fit_axis(normalizer *work, int axis) {
    const pyslice_history *target = work->state->inputs[axis];
    const pyslice_lengths *valid = work->basis->scopes[axis].valid;
    work->lengths[axis] = pyslice_history_extremes(work->reasoner, work->basis->bases[axis], valid);
    work->counts[axis] = pyslice_history_extremes(work->reasoner, target, valid);
    work->kept[axis] = rules_for(work, axis, target, false);
    work->dropped[axis] = (pyslice_rules){NULL, -1};
    if (work->form->always_empty && work->lengths[axis].min > 0) {
        work->dropped[axis] = rules_for(work, axis, leading(work, axis, 1), true);
    } else if (is_always(work->counts[axis], 1)) {
        work->dropped[axis] = rules_for(work, axis, target, true);
    }
}

/* ---- The layout ----
 *
 * A result axis of length 1 can come from any input axis of which one element is taken, or can be
 * new. In a result that is always empty, any fixed length can come from any axis that is long
 * enough. The cheapest alignment of input axes with result axes is found by dynamic programming,
 * like an edit distance. */

enum { IMPOSSIBLE = INT32_MAX };

/* The longest list of rules decides the number of ops, so one longer list costs more than many
 * shorter ones. */
static int64_t cost_of(int rule_count) {
    return rule_count < 0    ? IMPOSSIBLE
           : rule_count == 0 ? 0
                             : (int64_t)1 << (pyslice_min(rule_count, 3) * 8);
}

static int64_t cost_of_adding(const normalizer *work, int slot) {
    return cost_of(is_always(work->slots[slot], 1) ? 1 : is_always(work->slots[slot], 0) ? 2 : -1);
}

static bool takes_own_rules(const normalizer *work, int axis, int slot) {
    return work->state->slots[slot]->input == axis ||
           (!work->form->always_empty && is_always(work->slots[slot], 1) &&
            is_always(work->counts[axis], 1));
}

static int64_t cost_of_keeping(const normalizer *work, int axis, int slot) {
    const pyslice_extremes length = work->slots[slot];
    if (takes_own_rules(work, axis, slot)) {
        return cost_of(work->kept[axis].count) + (work->state->slots[slot]->input != axis);
    }
    if (work->form->always_empty && length.min == length.max &&
        length.max <= work->lengths[axis].min) {
        return cost_of(!is_always(work->lengths[axis], length.max)) + 1;
    }
    return IMPOSSIBLE;
}

static void set_rules(normalizer *work, int axis, pyslice_rules rules, pyslice_extremes counts) {
    assert(rules.count >= 0 && counts.min <= counts.max);
    work->form->axes[axis] = (pyslice_axis_form){
        rules.items, rules.count, work->lengths[axis].min, work->lengths[axis].max,
        counts.min,  counts.max};
}

static void lay_out(normalizer *work) {
    pyslice_form *form = work->form;
    const int width = form->rank + 1;
    /* For each pair of an input axis and a result axis, this holds the cost of aligning all the
     * axes from those two on. */
    int64_t *costs = PYSLICE_NEW(work->reasoner, int64_t, (form->input_rank + 1) * width);
    enum {
        KEEP,
        DROP,
        ADD
    } *edits = pyslice_scratch(work->reasoner, (size_t)(form->input_rank + 1) * (size_t)width,
                               sizeof *edits);
    for (int axis = form->input_rank; axis >= 0; axis--) {
        for (int slot = form->rank; slot >= 0; slot--) {
            const int here = (axis * width) + slot;
            const bool has_axis = axis < form->input_rank;
            const bool has_slot = slot < form->rank;
            const int64_t options[] = {
                has_axis && has_slot ? cost_of_keeping(work, axis, slot) + costs[here + width + 1]
                                     : INT64_MAX,
                has_axis ? cost_of(work->dropped[axis].count) + costs[here + width] : INT64_MAX,
                has_slot ? cost_of_adding(work, slot) + costs[here + 1] : INT64_MAX};
            edits[here] = options[DROP] < options[KEEP] ? DROP : KEEP;
            edits[here] = options[ADD] < options[edits[here]] ? ADD : edits[here];
            costs[here] = has_axis || has_slot ? options[edits[here]] : 0;
        }
    }
    assert(costs[0] < IMPOSSIBLE);
    for (int axis = 0, slot = 0; axis < form->input_rank || slot < form->rank;) {
        const int edit = edits[(axis * width) + slot];
        if (edit == DROP) {
            set_rules(work, axis, work->dropped[axis], (pyslice_extremes){1, 1});
            axis++;
            continue;
        }
        form->sources[slot] = (int8_t)(edit == ADD ? PYSLICE_NO_SOURCE : axis);
        form->emptied[slot] = edit == ADD && work->slots[slot].max == 0;
        if (edit == KEEP) {
            set_rules(
                work, axis,
                takes_own_rules(work, axis, slot)
                    ? work->kept[axis]
                    : rules_for(work, axis, leading(work, axis, work->slots[slot].max), false),
                work->slots[slot]);
            axis++;
        }
        slot++;
    }
}

static void normalize(pyslice_reasoner *reasoner, void *context) {
    normalizer *work = context;
    const pyslice_case *first = pyslice_first_ranked_case(reasoner, work->shape);
    work->state = only_case(reasoner, work->chain, first);
    work->form->basis = work->basis = PYSLICE_NEW(reasoner, struct pyslice_form_basis, 1);
    work->form->input_rank = first->input_rank;
    work->form->rank = work->state->rank;
    for (int axis = 0; axis < first->input_rank; axis++) {
        work->basis->bases[axis] = first->inputs[axis];
    }
    find_scopes(work);
    for (int axis = 0; axis < first->input_rank; axis++) {
        fit_axis(work, axis);
    }
    lay_out(work);
}

pyslice_status pyslice_normalize(pyslice_reasoner *reasoner, pyslice_chain chain,
                                 const pyslice_shape *shape, pyslice_form *form,
                                 pyslice_error *error) {
    normalizer work = {.chain = chain, .shape = shape, .form = form, .reasoner = reasoner};
    return pyslice_attempt(reasoner, normalize, &work, error);
}

/* ---- Questions about one axis of a form ---- */

typedef struct axis_question {
    const pyslice_form *form;
    int axis;
    const pyslice_rule *first; /* the rules to compare with, or those that are given */
    int first_count;
    const pyslice_rule *rules;
    int count;
    bool answer;
    pyslice_rule fitted;
    pyslice_extremes extremes;
} axis_question;

/* Elements must agree wherever the chain is valid, even if its whole result is empty. */
static pyslice_scope scope_of(const axis_question *question) {
    const pyslice_scope scope = question->form->basis->scopes[question->axis];
    return (pyslice_scope){scope.valid, scope.valid};
}

static const pyslice_history *base_of(const axis_question *question) {
    assert(question->axis >= 0 && question->axis < question->form->input_rank);
    return question->form->basis->bases[question->axis];
}

static void compare_rules(pyslice_reasoner *reasoner, void *context) {
    axis_question *question = context;
    const pyslice_history *base = base_of(question);
    const pyslice_scope scope = scope_of(question);
    question->answer = pyslice_histories_match(
        reasoner, &scope, base,
        pyslice_history_through(reasoner, base, question->first, question->first_count),
        pyslice_history_through(reasoner, base, question->rules, question->count));
}

static void fit_one_rule(pyslice_reasoner *reasoner, void *context) {
    axis_question *question = context;
    const pyslice_scope scope = scope_of(question);
    const pyslice_history *given = pyslice_history_through(reasoner, base_of(question),
                                                           question->first, question->first_count);
    question->answer = pyslice_fit_range(
        reasoner, &scope, given,
        pyslice_history_through(reasoner, given, question->rules, question->count),
        &question->fitted);
}

static void measure_rules(pyslice_reasoner *reasoner, void *context) {
    axis_question *question = context;
    const pyslice_history *history =
        pyslice_history_through(reasoner, base_of(question), question->rules, question->count);
    question->extremes = pyslice_history_extremes(reasoner, history, scope_of(question).valid);
}

static pyslice_status ask(pyslice_reasoner *reasoner, pyslice_question *answer,
                          axis_question *question, bool *result, pyslice_error *error) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    PYSLICE_TRY(pyslice_attempt(reasoner, answer, question, error));
    pyslice_rewind_memory(reasoner, mark);
    *result = question->answer;
    return PYSLICE_OK;
}

pyslice_status pyslice_rules_agree(pyslice_reasoner *reasoner, const pyslice_form *form, int axis,
                                   const pyslice_rule *a, int a_count, const pyslice_rule *b,
                                   int b_count, bool *agree, pyslice_error *error) {
    axis_question question = {form, axis, a, a_count, b, b_count, .answer = false};
    return ask(reasoner, compare_rules, &question, agree, error);
}

pyslice_status pyslice_fit_rule(pyslice_reasoner *reasoner, const pyslice_form *form, int axis,
                                const pyslice_rule *given, int given_count,
                                const pyslice_rule *rules, int count, pyslice_rule *fitted,
                                bool *found, pyslice_error *error) {
    axis_question question = {form, axis, given, given_count, rules, count, .answer = false};
    PYSLICE_TRY(ask(reasoner, fit_one_rule, &question, found, error));
    *fitted = question.fitted;
    return PYSLICE_OK;
}

pyslice_status pyslice_count_extremes(pyslice_reasoner *reasoner, const pyslice_form *form,
                                      int axis, const pyslice_rule *rules, int count, int64_t *min,
                                      int64_t *max, pyslice_error *error) {
    axis_question question = {.form = form, .axis = axis, .rules = rules, .count = count};
    bool unused = false;
    PYSLICE_TRY(ask(reasoner, measure_rules, &question, &unused, error));
    *min = question.extremes.min;
    *max = question.extremes.max;
    return PYSLICE_OK;
}

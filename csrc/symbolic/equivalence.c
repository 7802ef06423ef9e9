/* This file decides whether two chains do the same on every shape that fits. */
#include <assert.h>
#include <string.h>

#include "symbolic/chain_cases.h"

typedef struct comparison {
    pyslice_chain a;
    pyslice_chain b;
    const pyslice_shape *shape;
    bool refusals;
    pyslice_verdict *verdict;
    pyslice_reasoner *reasoner;
    const pyslice_case *first;
    pyslice_witness witness;
} comparison;

static void offer_smallest(comparison *question, const pyslice_case *box) {
    pyslice_offer_witness(&question->witness, box, -1, 0);
}

/* Offers the smallest shape on which the history's length is not `length`. */
static void offer_other_length(comparison *question, const pyslice_case *box,
                               const pyslice_history *history, int64_t length) {
    const pyslice_lengths *domain = pyslice_domain_of(box, history);
    const pyslice_lengths *same =
        pyslice_where(question->reasoner, history, domain, length, length);
    pyslice_offer_witness(&question->witness, box, history->variable,
                          pyslice_first_missing(question->reasoner, domain, same));
}

static void compare_lengths(comparison *question, const pyslice_case *box, const pyslice_history *a,
                            const pyslice_history *b) {
    const pyslice_lengths *domain = pyslice_domain_of(box, a);
    if (a->variable == b->variable) {
        pyslice_offer_witness(&question->witness, box, a->variable,
                              pyslice_histories_differ(question->reasoner, a, b, NULL, domain));
        return;
    }
    /* Functions of two different variables are equal only if both are the same constant. */
    const int64_t length =
        pyslice_history_at(question->reasoner, a, NULL, pyslice_least_length(domain)).count;
    offer_other_length(question, box, a, length);
    offer_other_length(question, box, b, length);
}

static int64_t axis_differs(const comparison *question, const pyslice_case *a,
                            const pyslice_case *b, int axis) {
    const pyslice_history *base = question->first->inputs[axis];
    return pyslice_histories_differ(question->reasoner, a->inputs[axis], b->inputs[axis], base,
                                    pyslice_domain_of(a, base));
}

/* Offers the shapes on which two results differ. Results of one shape are the same if they are
 * empty, or if they take the same elements of each input axis. */
static void compare_results(comparison *question, pyslice_case *a, const pyslice_case *b) {
    assert(a != NULL && b != NULL);
    if (a->rank != b->rank) {
        offer_smallest(question, a);
        return;
    }
    for (int slot = 0; slot < a->rank; slot++) {
        compare_lengths(question, a, a->slots[slot], b->slots[slot]);
    }
    int axis = 0;
    while (axis < a->input_rank && axis_differs(question, a, b, axis) == PYSLICE_NO_LENGTH) {
        axis++;
    }
    if (axis < a->input_rank && pyslice_keep_filled(question->reasoner, a)) {
        for (; axis < a->input_rank; axis++) {
            pyslice_offer_witness(&question->witness, a, a->inputs[axis]->variable,
                                  axis_differs(question, a, b, axis));
        }
    }
}

/* Narrows the box to the shapes on which `many` has as many pieces as `fixed`. Returns false if
 * there are none. */
static bool match_counts(comparison *question, pyslice_case *box, pyslice_chain_case *many,
                         const pyslice_chain_case *fixed) {
    const pyslice_history *count = pyslice_piece_count_history(question->reasoner, many);
    offer_other_length(question, box, count, fixed->pieces);
    const pyslice_lengths *matching = pyslice_where(
        question->reasoner, count, pyslice_domain_of(box, count), fixed->pieces, fixed->pieces);
    pyslice_set_domain(question->reasoner, box, count->variable, matching);
    many->pieces = fixed->pieces;
    return matching->count > 0;
}

static bool compare_counts(comparison *question, pyslice_case *box, pyslice_chain_case *a,
                           pyslice_chain_case *b) {
    const bool a_has_many = a->pieces == PYSLICE_MANY_PIECES;
    const bool b_has_many = b->pieces == PYSLICE_MANY_PIECES;
    if (a->is_split != b->is_split || (!a_has_many && !b_has_many && a->pieces != b->pieces)) {
        offer_smallest(question, box);
        return false;
    }
    if (a_has_many && b_has_many) {
        compare_lengths(question, box, pyslice_piece_count_history(question->reasoner, a),
                        pyslice_piece_count_history(question->reasoner, b));
    } else if (a_has_many || b_has_many) {
        return match_counts(question, box, a_has_many ? a : b, a_has_many ? b : a);
    }
    return a->pieces != 0;
}

/* Narrows `box` to a superset of its shapes that are no larger than the counterexample found so
 * far. Returns false if there are none. This spares the search among larger shapes, which can be
 * the costly part. */
static bool below_witness(const comparison *question, pyslice_case *box) {
    const pyslice_shape *shape = question->shape;
    if (!question->witness.found) {
        return true;
    }
    int64_t room = 0;
    int64_t overdrawn = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t excess = question->witness.values[axis] -
                               pyslice_least_length(box->domains[shape->dims[axis].variable]);
        room = pyslice_add_saturating(room, pyslice_max(excess, 0));
        overdrawn = pyslice_add_saturating(overdrawn, pyslice_max(-excess, 0));
    }
    if (room == INT64_MAX || room < overdrawn) {
        return room == INT64_MAX;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        const int variable = shape->dims[axis].variable;
        const pyslice_lengths *domain = box->domains[variable];
        const int64_t limit =
            pyslice_add_saturating(pyslice_least_length(domain), room - overdrawn);
        pyslice_set_domain(question->reasoner, box, variable,
                           pyslice_variable_within(question->reasoner, domain, 0, limit));
    }
    return true;
}

/* Compares two chain cases, piece by piece. The box of `b` must lie within that of `a`. */
static void compare_chain_cases(comparison *question, pyslice_chain_case a, pyslice_chain_case b) {
    pyslice_reasoner *reasoner = question->reasoner;
    pyslice_walk_context shared = {.reasoner = reasoner};
    pyslice_case *both = pyslice_copy_case(reasoner, b.state);
    pyslice_piece_iterator of_a = {0, 0, 0};
    pyslice_piece_iterator of_b = {0, 0, 0};
    for (bool more = compare_counts(question, both, &a, &b); more;) {
        const pyslice_mark mark = pyslice_mark_memory(reasoner);
        pyslice_case *box = pyslice_copy_case(reasoner, both);
        more = below_witness(question, box);
        if (more) {
            pyslice_walk walk_a = pyslice_walk_piece(&shared, &a, box, &of_a);
            pyslice_walk walk_b = pyslice_walk_piece(&shared, &b, box, &of_b);
            pyslice_case *piece = pyslice_next_case(&walk_a);
            compare_results(question, piece, pyslice_next_case(&walk_b));
            more = pyslice_advance_piece(&a, &of_a, 1) && pyslice_advance_piece(&b, &of_b, 1);
        }
        pyslice_rewind_memory(reasoner, mark);
    }
}

/* Offers the shapes that `a` accepts and `b` refuses. With `results`, it also offers those on which
 * their results differ. */
static void search(comparison *question, pyslice_chain a, pyslice_chain b, bool results) {
    pyslice_reasoner *reasoner = question->reasoner;
    pyslice_walk_context outer = {
        .reasoner = reasoner, .to_run = true, .bound = &question->witness};
    pyslice_walk_context inner = {
        .reasoner = reasoner, .to_run = true, .refused = &question->witness, .bound = outer.bound};
    pyslice_chain_case_iterator chain_cases_a =
        pyslice_begin_chain_cases(&outer, a, question->first);
    for (pyslice_chain_case *of_a = NULL;
         (of_a = pyslice_next_chain_case(&chain_cases_a)) != NULL;) {
        const pyslice_mark mark = pyslice_mark_memory(reasoner);
        pyslice_case *box = pyslice_copy_case(reasoner, question->first);
        box->domains = of_a->state->domains;
        if (below_witness(question, box)) {
            pyslice_chain_case_iterator chain_cases_b = pyslice_begin_chain_cases(&inner, b, box);
            for (pyslice_chain_case *of_b = NULL;
                 (of_b = pyslice_next_chain_case(&chain_cases_b)) != NULL;) {
                if (results) {
                    compare_chain_cases(question, *of_a, *of_b);
                }
            }
        }
        pyslice_rewind_memory(reasoner, mark);
    }
}

/* Returns the chain's only case, with the drops of its last op unsettled. Returns NULL if there are
 * several cases, or if the last op is not one that drops every axis of length 1. */
static pyslice_case *unsettled_result(const comparison *question, pyslice_walk_context *shared,
                                      pyslice_chain chain, const pyslice_case *box) {
    if (chain.count == 0 || pyslice_find_split(chain) >= 0 ||
        chain.ops[chain.count - 1]->spec.others.rule.drop_mode != PYSLICE_DROP_IF_ONE) {
        return NULL;
    }
    pyslice_case *from = pyslice_copy_case(question->reasoner, question->first);
    from->domains = box->domains;
    pyslice_walk walk = pyslice_begin_walk(shared, chain, from);
    walk.boxes_only = true;
    pyslice_case *result = pyslice_next_case(&walk);
    return walk.stack == NULL ? result : NULL;
}

/* Returns true if both chains end by dropping every axis of length 1, and agree up to that point.
 * This avoids making a case for each subset of the axes whose length may be 1. */
static bool same_until_last_drops(const comparison *question) {
    comparison trial = *question;
    pyslice_walk_context lenient = {.reasoner = trial.reasoner, .to_run = true};
    pyslice_walk_context strict = {
        .reasoner = trial.reasoner, .to_run = true, .refused = &trial.witness};
    pyslice_case *a = unsettled_result(&trial, &lenient, trial.a, trial.first);
    const pyslice_case *b = a != NULL ? unsettled_result(&trial, &strict, trial.b, a) : NULL;
    if (b == NULL || memcmp(a->drop_if_one, b->drop_if_one, sizeof a->drop_if_one) != 0) {
        return false;
    }
    if (trial.refusals) {
        const pyslice_case *all = unsettled_result(&trial, &lenient, trial.b, trial.first);
        if (all == NULL || unsettled_result(&trial, &strict, trial.a, all) == NULL) {
            return false;
        }
    }
    if (!trial.witness.found) {
        compare_results(&trial, a, b);
    }
    return !trial.witness.found;
}

static void decide(pyslice_reasoner *reasoner, void *context) {
    comparison *question = context;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    question->first = pyslice_first_case(reasoner, question->shape);
    if (!same_until_last_drops(question)) {
        search(question, question->a, question->b, true);
        if (question->refusals) {
            search(question, question->b, question->a, false);
        }
    }
    pyslice_verdict *verdict = question->verdict;
    verdict->equivalent = !question->witness.found;
    verdict->rank = question->shape->rank;
    for (int axis = 0; axis < verdict->rank && !verdict->equivalent; axis++) {
        verdict->values[axis] = question->witness.values[axis];
        verdict->counterexample[axis] = pyslice_history_at(reasoner, question->first->inputs[axis],
                                                           NULL, question->witness.values[axis])
                                            .count;
    }
    pyslice_rewind_memory(reasoner, mark);
}

pyslice_status pyslice_decide_equivalence(pyslice_reasoner *reasoner, pyslice_chain a,
                                          pyslice_chain b, const pyslice_shape *shape,
                                          bool refusals, pyslice_verdict *verdict,
                                          pyslice_error *error) {
    comparison question = {a, b, shape, refusals, verdict, reasoner, NULL, {.shape = shape}};
    if (shape->rank != PYSLICE_ANY_RANK) {
        return pyslice_attempt(reasoner, decide, &question, error);
    }
    pyslice_shape ranked;
    for (int axis = 0; axis < PYSLICE_MAX_RANK; axis++) {
        ranked.dims[axis] = (pyslice_dim){.variable = axis, .max = INT64_MAX};
    }
    question.shape = question.witness.shape = &ranked;
    for (ranked.rank = 0; ranked.rank <= PYSLICE_MAX_RANK && !question.witness.found;
         ranked.rank++) {
        PYSLICE_TRY(pyslice_attempt(reasoner, decide, &question, error));
    }
    return PYSLICE_OK;
}

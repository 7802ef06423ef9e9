/* Deciding whether two chains do the same on every shape that fits. */
#include "core/reason/regions.h"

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
    pyslice_offer(&question->witness, box, -1, 0);
}

/* Offers the smallest shape on which the track's length is not `length`. */
static void offer_other_length(comparison *question, const pyslice_case *box,
                               const pyslice_track *track, int64_t length) {
    const pyslice_lengths *domain = pyslice_domain_of(box, track);
    const pyslice_lengths *same = pyslice_where(question->reasoner, track, domain, length, length);
    pyslice_offer(&question->witness, box, track->variable,
                  pyslice_first_missing(question->reasoner, domain, same));
}

static void compare_lengths(comparison *question, const pyslice_case *box, const pyslice_track *a,
                            const pyslice_track *b) {
    const pyslice_lengths *domain = pyslice_domain_of(box, a);
    if (a->variable == b->variable) {
        pyslice_offer(&question->witness, box, a->variable,
                      pyslice_tracks_differ(question->reasoner, a, b, NULL, domain));
        return;
    }
    /* Functions of two variables are equal only as one constant. */
    const int64_t length =
        pyslice_track_at(question->reasoner, a, NULL, pyslice_least_length(domain)).count;
    offer_other_length(question, box, a, length);
    offer_other_length(question, box, b, length);
}

/* Two results of one shape are the same if they are empty, or take the same of each input axis. */
static void compare_results(comparison *question, pyslice_case *a, const pyslice_case *b) {
    pyslice_reasoner *reasoner = question->reasoner;
    if (a->rank != b->rank) {
        offer_smallest(question, a);
        return;
    }
    for (int slot = 0; slot < a->rank; slot++) {
        compare_lengths(question, a, a->slots[slot], b->slots[slot]);
    }
    for (int slot = 0; slot < a->rank; slot++) {
        const pyslice_track *track = a->slots[slot];
        const pyslice_lengths *filled =
            pyslice_where(reasoner, track, pyslice_domain_of(a, track), 1, INT64_MAX);
        if (filled->count == 0) {
            return;
        }
        pyslice_set_domain(reasoner, a, track->variable, filled);
    }
    for (int axis = 0; axis < a->input_rank; axis++) {
        const pyslice_track *base = question->first->inputs[axis];
        pyslice_offer(&question->witness, a, base->variable,
                      pyslice_tracks_differ(reasoner, a->inputs[axis], b->inputs[axis], base,
                                            pyslice_domain_of(a, base)));
    }
}

/* Narrows the box to where `many` has as many pieces as `fixed`. False if that is nowhere. */
static bool match_counts(comparison *question, pyslice_case *box, pyslice_region *many,
                         const pyslice_region *fixed) {
    const pyslice_track *count = pyslice_piece_count_track(question->reasoner, many);
    offer_other_length(question, box, count, fixed->pieces);
    const pyslice_lengths *matching = pyslice_where(
        question->reasoner, count, pyslice_domain_of(box, count), fixed->pieces, fixed->pieces);
    pyslice_set_domain(question->reasoner, box, count->variable, matching);
    many->pieces = fixed->pieces;
    return matching->count > 0;
}

static bool compare_counts(comparison *question, pyslice_case *box, pyslice_region *a,
                           pyslice_region *b) {
    const bool a_has_many = a->pieces == PYSLICE_MANY_PIECES;
    const bool b_has_many = b->pieces == PYSLICE_MANY_PIECES;
    if (a->is_split != b->is_split || (!a_has_many && !b_has_many && a->pieces != b->pieces)) {
        offer_smallest(question, box);
        return false;
    }
    if (a_has_many && b_has_many) {
        compare_lengths(question, box, pyslice_piece_count_track(question->reasoner, a),
                        pyslice_piece_count_track(question->reasoner, b));
    } else if (a_has_many || b_has_many) {
        return match_counts(question, box, a_has_many ? a : b, a_has_many ? b : a);
    }
    return a->pieces != 0;
}

/* The shapes of `box` that are no larger than the counterexample in hand, or a few more. False if
 * there are none. This spares the search for larger ones, which can be the costly part. */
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
        const int64_t limit = pyslice_add_saturating(pyslice_least_length(domain), room - overdrawn);
        pyslice_set_domain(question->reasoner, box, variable,
                           pyslice_variable_within(question->reasoner, domain, 0, limit));
    }
    return true;
}

/* `b`'s box lies in `a`'s. */
static void compare_regions(comparison *question, pyslice_region a, pyslice_region b) {
    pyslice_reasoner *reasoner = question->reasoner;
    pyslice_inquiry inquiry = {.reasoner = reasoner};
    pyslice_case *both = pyslice_copy_case(reasoner, b.state);
    pyslice_cursor of_a = {0, 0, 0};
    pyslice_cursor of_b = {0, 0, 0};
    for (bool more = compare_counts(question, both, &a, &b); more;) {
        const pyslice_mark mark = pyslice_mark_memory(reasoner);
        pyslice_case *box = pyslice_copy_case(reasoner, both);
        more = below_witness(question, box);
        if (more) {
            pyslice_walk walk_a = pyslice_walk_piece(&inquiry, &a, box, &of_a);
            pyslice_walk walk_b = pyslice_walk_piece(&inquiry, &b, box, &of_b);
            pyslice_case *piece = pyslice_next_case(&walk_a);
            compare_results(question, piece, pyslice_next_case(&walk_b));
            more = pyslice_advance_cursor(&a, &of_a, 1) && pyslice_advance_cursor(&b, &of_b, 1);
        }
        pyslice_rewind_memory(reasoner, mark);
    }
}

/* Offers the shapes that `a` accepts and `b` refuses; with `results`, also those on which they
 * give different ones. */
static void search(comparison *question, pyslice_chain a, pyslice_chain b, bool results) {
    pyslice_reasoner *reasoner = question->reasoner;
    pyslice_inquiry outer = {.reasoner = reasoner};
    pyslice_inquiry inner = {.reasoner = reasoner, .refused = &question->witness};
    pyslice_survey survey_a = pyslice_begin_survey(&outer, a, question->first);
    for (pyslice_region *of_a = NULL; (of_a = pyslice_next_region(&survey_a)) != NULL;) {
        const pyslice_mark mark = pyslice_mark_memory(reasoner);
        pyslice_case *box = pyslice_copy_case(reasoner, question->first);
        box->domains = of_a->state->domains;
        if (below_witness(question, box)) {
            pyslice_survey survey_b = pyslice_begin_survey(&inner, b, box);
            for (pyslice_region *of_b = NULL; (of_b = pyslice_next_region(&survey_b)) != NULL;) {
                if (results) {
                    compare_regions(question, *of_a, *of_b);
                }
            }
        }
        pyslice_rewind_memory(reasoner, mark);
    }
}

static void decide(pyslice_reasoner *reasoner, void *context) {
    comparison *question = context;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    question->first = pyslice_first_case(reasoner, question->shape);
    search(question, question->a, question->b, true);
    if (question->refusals) {
        search(question, question->b, question->a, false);
    }
    pyslice_verdict *verdict = question->verdict;
    verdict->equivalent = !question->witness.found;
    verdict->rank = question->shape->rank;
    for (int axis = 0; axis < verdict->rank && !verdict->equivalent; axis++) {
        verdict->counterexample[axis] = pyslice_track_at(reasoner, question->first->inputs[axis],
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

/* This file infers the shapes of a chain's results, and answers questions about the dims in
 * them. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "symbolic/chain_cases.h"
#include "symbolic/unknowns.h"

/* Past this many cases, a rank that depends on the lengths is taken as simply unknown. */
enum { MOST_CASES = 4096 };

typedef struct inference {
    pyslice_chain chain;
    const pyslice_shape *shape;
    pyslice_shape_sink *sink;
    void *context;
    pyslice_walk_context shared;
    const pyslice_case *first;
    int64_t delivered; /* how many results the sink has, perhaps from an earlier attempt */
    int64_t passed;
} inference;

/* This sums up one axis of a result, over the cases seen so far. */
typedef struct summary {
    pyslice_hull hull;
    const pyslice_history *exact; /* NULL unless one function of an input axis holds in them all */
    bool unchanged;
    pyslice_extremes variable;
} summary;

typedef struct shape_summary {
    bool seen;
    int rank;
    summary axes[PYSLICE_MAX_RANK];
} shape_summary;

static bool stands_for(pyslice_reasoner *reasoner, const pyslice_history *known,
                       const pyslice_history *history, const pyslice_lengths *domain) {
    return known->variable == history->variable &&
           pyslice_history_accepts(reasoner, known, domain) &&
           pyslice_histories_differ(reasoner, known, history, NULL, domain) == PYSLICE_NO_LENGTH;
}

static summary summarize(const inference *question, const pyslice_case *state,
                         const pyslice_history *history) {
    pyslice_reasoner *reasoner = question->shared.reasoner;
    const pyslice_lengths *domain = pyslice_domain_of(state, history);
    summary axis = {.hull = pyslice_hull_of(reasoner, state, history)};
    if (history->input == PYSLICE_NO_SOURCE) {
        return axis;
    }
    axis.exact = history;
    axis.unchanged = pyslice_histories_differ(reasoner, question->first->inputs[history->input],
                                              history, NULL, domain) == PYSLICE_NO_LENGTH;
    axis.variable =
        (pyslice_extremes){pyslice_least_length(domain), pyslice_greatest_length(domain)};
    for (int i = 0; i < domain->count; i++) {
        if (INT64_MAX - domain->ranges[i].last < domain->ranges[i].period) {
            axis.variable.max = INT64_MAX;
        }
    }
    return axis;
}

static void merge_axis(const inference *question, summary *known, const pyslice_case *state,
                       const pyslice_history *history) {
    const summary seen = summarize(question, state, history);
    known->hull = pyslice_join_hulls(known->hull, seen.hull);
    if (known->exact == NULL || seen.exact == NULL) {
        known->exact = NULL;
        return;
    }
    const pyslice_history *candidate =
        known->unchanged ? question->first->inputs[known->exact->input] : known->exact;
    const bool holds = stands_for(question->shared.reasoner, candidate, history,
                                  pyslice_domain_of(state, history));
    known->exact = holds ? candidate : NULL;
    known->variable.min = pyslice_min(known->variable.min, seen.variable.min);
    known->variable.max = pyslice_max(known->variable.max, seen.variable.max);
}

static bool is_any_rank(const shape_summary *shape) {
    return shape->seen && shape->rank == PYSLICE_ANY_RANK;
}

static void merge_case(const inference *question, shape_summary *shape, const pyslice_case *state) {
    shape->rank = !shape->seen || shape->rank == state->rank ? state->rank : PYSLICE_ANY_RANK;
    for (int slot = 0; slot < shape->rank; slot++) {
        if (shape->seen) {
            merge_axis(question, &shape->axes[slot], state, state->slots[slot]);
        } else {
            shape->axes[slot] = summarize(question, state, state->slots[slot]);
        }
    }
    shape->seen = true;
}

static pyslice_inferred_dim publish(pyslice_reasoner *reasoner, const summary *axis) {
    const pyslice_hull *hull = &axis->hull;
    assert(hull->extremes.min >= 0 && hull->extremes.min <= hull->extremes.max);
    pyslice_inferred_dim dim = {.min = hull->extremes.min,
                                .max = hull->extremes.max,
                                .unbounded = hull->unbounded,
                                .origins = hull->origins,
                                .from_nowhere = hull->from_nowhere,
                                .source = PYSLICE_NO_SOURCE};
    const pyslice_history *history = axis->exact;
    if (history != NULL) {
        pyslice_stage *stages = PYSLICE_NEW(reasoner, pyslice_stage, history->depth);
        dim.source = history->input;
        dim.unchanged = axis->unchanged;
        dim.exact = (pyslice_dim){history->variable, axis->variable.min, axis->variable.max, stages,
                                  history->depth};
        for (; history->parent != NULL; history = history->parent) {
            stages[history->depth - 1] = history->stage;
        }
    }
    return dim;
}

static void deliver(inference *question, const shape_summary *shape, int64_t repeats) {
    pyslice_reasoner *reasoner = question->shared.reasoner;
    question->passed += repeats;
    if (question->passed <= question->delivered) {
        return;
    }
    pyslice_inferred *inferred = PYSLICE_NEW(reasoner, pyslice_inferred, 1);
    inferred->rank = shape->rank;
    for (int slot = 0; slot < shape->rank; slot++) {
        inferred->dims[slot] = publish(reasoner, &shape->axes[slot]);
    }
    if (!question->sink(question->context, inferred, question->passed - question->delivered)) {
        pyslice_error why;
        pyslice_set_error(&why, PYSLICE_OUT_OF_MEMORY, "the shape could not be stored");
        pyslice_abandon(reasoner, &why);
    }
    question->delivered = question->passed;
}

static void infer_result(inference *question, pyslice_chain_case_iterator *iterator) {
    shape_summary shape;
    shape.seen = false;
    for (pyslice_chain_case *chain_case = NULL;
         !is_any_rank(&shape) && (chain_case = pyslice_next_chain_case(iterator)) != NULL;) {
        merge_case(question, &shape, chain_case->state);
    }
    if (!shape.seen) {
        pyslice_refuse_all(&question->shared);
    }
    deliver(question, &shape, 1);
}

/* Replaces a chain case's number of pieces by a plain number. Abandons the question if that number
 * varies, or differs from the number in `first`. */
static void fix_count(const inference *question, const pyslice_op *split,
                      pyslice_chain_case *chain_case, const pyslice_chain_case *first) {
    pyslice_reasoner *reasoner = question->shared.reasoner;
    pyslice_extremes count = {chain_case->pieces, chain_case->pieces};
    if (chain_case->pieces == PYSLICE_MANY_PIECES) {
        const pyslice_history *history = pyslice_piece_count_history(reasoner, chain_case);
        count = pyslice_history_extremes(reasoner, history,
                                         pyslice_domain_of(chain_case->state, history));
    }
    chain_case->pieces = count.min;
    const int64_t other = count.min < count.max ? count.max : first->pieces;
    if (other != count.min) {
        pyslice_error why;
        pyslice_set_error(&why, PYSLICE_UNKNOWN_VALUE,
                          "the number of pieces depends on the length of axis %d: it can be "
                          "%" PRId64 " or %" PRId64,
                          chain_case->axis, pyslice_min(other, count.min),
                          pyslice_max(other, count.min));
        pyslice_abandon_op(reasoner, split, &why);
    }
}

static void infer_each_piece(inference *question, pyslice_chain_case *const *chain_cases,
                             int count) {
    pyslice_reasoner *reasoner = question->shared.reasoner;
    pyslice_piece_iterator *iterators = PYSLICE_NEW(reasoner, pyslice_piece_iterator, count);
    for (int i = 0; i < count; i++) {
        iterators[i] = (pyslice_piece_iterator){0, 0, 0};
    }
    for (bool more = chain_cases[0]->pieces > 0; more;) {
        const pyslice_mark mark = pyslice_mark_memory(reasoner);
        shape_summary shape;
        shape.seen = false;
        int64_t repeats = INT64_MAX;
        for (int i = 0; i < count; i++) {
            repeats = pyslice_min(repeats, pyslice_alike_pieces(chain_cases[i], &iterators[i]));
        }
        for (int i = 0; i < count && !is_any_rank(&shape); i++) {
            pyslice_walk walk = pyslice_walk_piece(&question->shared, chain_cases[i],
                                                   chain_cases[i]->state, &iterators[i]);
            for (pyslice_case *piece = NULL;
                 !is_any_rank(&shape) && (piece = pyslice_next_case(&walk)) != NULL;) {
                merge_case(question, &shape, piece);
            }
        }
        if (!shape.seen) {
            pyslice_refuse_all(&question->shared);
        }
        deliver(question, &shape, repeats);
        for (int i = 0; i < count; i++) {
            more = pyslice_advance_piece(chain_cases[i], &iterators[i], repeats);
        }
        pyslice_rewind_memory(reasoner, mark);
    }
}

static void infer_pieces(inference *question, pyslice_chain_case_iterator *iterator) {
    pyslice_chain_case **chain_cases = NULL;
    int count = 0;
    for (pyslice_chain_case *chain_case = NULL;
         (chain_case = pyslice_next_chain_case(iterator)) != NULL;) {
        PYSLICE_PUSH(question->shared.reasoner, pyslice_chain_case *, chain_cases, count,
                     chain_case);
        fix_count(question, iterator->split, chain_case, chain_cases[0]);
        if (count > MOST_CASES && !question->shared.coarse) {
            pyslice_spend(question->shared.reasoner, INT64_MAX);
        }
    }
    if (count == 0) {
        pyslice_refuse_all(&question->shared);
    }
    if (chain_cases[0]->pieces > PYSLICE_MAX_PIECES) {
        pyslice_error why;
        pyslice_set_error(&why, PYSLICE_LIMIT_EXCEEDED,
                          "axis %d is cut into %" PRId64 " pieces; at most %d are allowed",
                          chain_cases[0]->axis, chain_cases[0]->pieces, PYSLICE_MAX_PIECES);
        pyslice_abandon_op(question->shared.reasoner, iterator->split, &why);
    }
    infer_each_piece(question, chain_cases, count);
}

static void infer(pyslice_reasoner *reasoner, void *context) {
    inference *question = context;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    question->first = pyslice_first_case(reasoner, question->shape);
    pyslice_chain_case_iterator iterator =
        pyslice_begin_chain_cases(&question->shared, question->chain, question->first);
    const size_t places = (size_t)question->chain.count + 1;
    iterator.walk.unranked = memset(PYSLICE_NEW(reasoner, bool, places), 0, places * sizeof(bool));
    question->passed = 0;
    if (iterator.split != NULL) {
        infer_pieces(question, &iterator);
    } else {
        infer_result(question, &iterator);
    }
    pyslice_rewind_memory(reasoner, mark);
}

pyslice_status pyslice_infer(pyslice_reasoner *reasoner, pyslice_chain chain,
                             const pyslice_shape *shape, pyslice_shape_sink *sink, void *context,
                             pyslice_error *error) {
    inference question = {
        chain, shape, sink, context, {.reasoner = reasoner, .allow_unknown = true}, NULL, 0, 0};
    const pyslice_status status = pyslice_attempt(reasoner, infer, &question, error);
    if (status != PYSLICE_UNDECIDABLE) {
        return status;
    }
    question.shared.coarse = true;
    return pyslice_attempt(reasoner, infer, &question, error);
}

/* ---- Questions about dims by themselves ---- */

typedef struct dim_question {
    const pyslice_dim *dims[2];
    pyslice_graph_part *parts;
    int count;
    bool equal;
} dim_question;

static void graph(pyslice_reasoner *reasoner, void *context) {
    dim_question *question = context;
    const pyslice_dim *dim = question->dims[0];
    const pyslice_segments segments =
        pyslice_trace(reasoner, pyslice_history_of(reasoner, dim, 0), NULL,
                      pyslice_lengths_between(reasoner, dim->min, dim->max));
    question->parts = PYSLICE_NEW(reasoner, pyslice_graph_part, segments.count);
    question->count = segments.count;
    for (int i = 0; i < segments.count; i++) {
        question->parts[i] =
            (pyslice_graph_part){segments.items[i].domain, segments.items[i].length};
    }
}

pyslice_status pyslice_graph_dim(pyslice_reasoner *reasoner, const pyslice_dim *dim,
                                 const pyslice_graph_part **parts, int *count,
                                 pyslice_error *error) {
    dim_question question = {.dims = {dim, NULL}};
    PYSLICE_TRY(pyslice_attempt(reasoner, graph, &question, error));
    *parts = question.parts;
    *count = question.count;
    return PYSLICE_OK;
}

static void compare(pyslice_reasoner *reasoner, void *context) {
    dim_question *question = context;
    const pyslice_history *histories[2];
    const pyslice_lengths *domains[2];
    for (int i = 0; i < 2; i++) {
        const pyslice_dim *dim = question->dims[i];
        histories[i] = pyslice_history_of(reasoner, dim, 0);
        domains[i] =
            pyslice_where(reasoner, histories[i],
                          pyslice_lengths_between(reasoner, dim->min, dim->max), 0, INT64_MAX);
    }
    question->equal = pyslice_count_lengths(domains[0]) == pyslice_count_lengths(domains[1]) &&
                      pyslice_least_length(domains[0]) == pyslice_least_length(domains[1]) &&
                      pyslice_greatest_length(domains[0]) == pyslice_greatest_length(domains[1]) &&
                      pyslice_history_accepts(reasoner, histories[1], domains[0]) &&
                      pyslice_histories_differ(reasoner, histories[0], histories[1], NULL,
                                               domains[0]) == PYSLICE_NO_LENGTH;
}

pyslice_status pyslice_dims_equal(pyslice_reasoner *reasoner, const pyslice_dim *a,
                                  const pyslice_dim *b, bool *equal, pyslice_error *error) {
    dim_question question = {.dims = {a, b}};
    PYSLICE_TRY(pyslice_attempt(reasoner, compare, &question, error));
    *equal = question.equal;
    return PYSLICE_OK;
}

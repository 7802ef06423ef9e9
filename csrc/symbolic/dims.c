/* Questions about dims by themselves. */
#include "symbolic/cases.h"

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

/* The history of one axis: a variable, and the stages applied to it since. */
#ifndef PYSLICE_HISTORY_H
#define PYSLICE_HISTORY_H

#include "symbolic/stages.h"

/* Histories never change, so cases that branch share them. */
typedef struct pyslice_history {
    const struct pyslice_history *parent; /* NULL if the length is the variable itself */
    pyslice_stage stage;
    const struct pyslice_history *tail; /* itself or an ancestor with PYSLICE_STAGE_TAIL, or NULL */
    int depth;
    int variable;
    int input; /* the input axis that it is an exact function of, or PYSLICE_NO_SOURCE */
    uint64_t origins;
    bool from_nowhere;
    /* The variable's value that stands for "without limit", or PYSLICE_NO_LENGTH. */
    int64_t unbounded_at;
    /* NULL, or a domain of the variable for which `lengths` has been worked out. */
    const pyslice_lengths *traced_on;
    pyslice_segments lengths;
} pyslice_history;

pyslice_history *pyslice_root_history(pyslice_reasoner *reasoner, int variable, int input);

pyslice_history *pyslice_extend_history(pyslice_reasoner *reasoner, const pyslice_history *history,
                                        pyslice_stage stage);

/* The stages after the history's ancestor at `depth`, in order. */
const pyslice_stage **pyslice_stages_after(pyslice_reasoner *reasoner,
                                           const pyslice_history *history, int depth);

/* The history's length on the values in `domain` that its stages accept. If `base`, one of its
 * ancestors, is not NULL, also which of the elements of `base` it takes. */
pyslice_segments pyslice_trace(pyslice_reasoner *reasoner, const pyslice_history *history,
                               const pyslice_history *base, const pyslice_lengths *domain);

pyslice_extremes pyslice_history_extremes(pyslice_reasoner *reasoner,
                                          const pyslice_history *history,
                                          const pyslice_lengths *domain);

/* The values in `domain` that the history accepts, with a length in [low, high]. */
const pyslice_lengths *pyslice_where(pyslice_reasoner *reasoner, const pyslice_history *history,
                                     const pyslice_lengths *domain, int64_t low, int64_t high);

bool pyslice_history_accepts(pyslice_reasoner *reasoner, const pyslice_history *history,
                             const pyslice_lengths *domain);

/* As pyslice_trace, on one value that the history accepts. */
pyslice_range pyslice_history_at(pyslice_reasoner *reasoner, const pyslice_history *history,
                                 const pyslice_history *base, int64_t x);

/* The least value in `domain` that both accept and on which their lengths differ or, with a
 * common `base`, the elements do. PYSLICE_NO_LENGTH if there is none. */
int64_t pyslice_histories_differ(pyslice_reasoner *reasoner, const pyslice_history *a,
                                 const pyslice_history *b, const pyslice_history *base,
                                 const pyslice_lengths *domain);

#endif

/* The history of an axis is a variable, and the stages that have been applied to it. */
#ifndef PYSLICE_HISTORY_H
#define PYSLICE_HISTORY_H

#include "symbolic/stages.h"

/* Histories never change, so cases that branch share them. */
typedef struct pyslice_history {
    const struct pyslice_history *parent; /* NULL if the length is the variable itself */
    pyslice_stage stage;
    /* the latest history, this one included, whose stage is PYSLICE_STAGE_TAIL; or NULL */
    const struct pyslice_history *tail;
    int depth;
    int variable;
    int input; /* the input axis that it is an exact function of, or PYSLICE_NO_SOURCE */
    uint64_t origins;
    bool from_nowhere;
    /* This value of the variable stands for "without limit". It is PYSLICE_NO_LENGTH if none
     * does. */
    int64_t unbounded_at;
    /* `lengths` caches the history's trace on this domain of the variable. It is NULL if there is
     * no cache. */
    const pyslice_lengths *traced_on;
    pyslice_segments lengths;
} pyslice_history;

pyslice_history *pyslice_root_history(pyslice_reasoner *reasoner, int variable, int input);

pyslice_history *pyslice_extend_history(pyslice_reasoner *reasoner, const pyslice_history *history,
                                        pyslice_stage stage);

/* Returns, in order, the stages that follow the history's ancestor at `depth`. */
const pyslice_stage **pyslice_stages_after(pyslice_reasoner *reasoner,
                                           const pyslice_history *history, int depth);

/* Returns the history's length on the values in `domain` that its stages accept. `base` is NULL or
 * one of its ancestors. If it is given, the segments also say which of its elements are taken. */
pyslice_segments pyslice_trace(pyslice_reasoner *reasoner, const pyslice_history *history,
                               const pyslice_history *base, const pyslice_lengths *domain);

pyslice_extremes pyslice_history_extremes(pyslice_reasoner *reasoner,
                                          const pyslice_history *history,
                                          const pyslice_lengths *domain);

/* Returns the values in `domain` that the history accepts, and on which its length is in [low,
 * high]. */
const pyslice_lengths *pyslice_where(pyslice_reasoner *reasoner, const pyslice_history *history,
                                     const pyslice_lengths *domain, int64_t low, int64_t high);

bool pyslice_history_accepts(pyslice_reasoner *reasoner, const pyslice_history *history,
                             const pyslice_lengths *domain);

/* Does what pyslice_trace does, for a single value that the history accepts. */
pyslice_range pyslice_history_at(pyslice_reasoner *reasoner, const pyslice_history *history,
                                 const pyslice_history *base, int64_t x);

/* Returns the least value in `domain` that both histories accept, and on which their lengths
 * differ. With a common `base`, different elements count too. Returns PYSLICE_NO_LENGTH if there is
 * no such value. */
int64_t pyslice_histories_differ(pyslice_reasoner *reasoner, const pyslice_history *a,
                                 const pyslice_history *b, const pyslice_history *base,
                                 const pyslice_lengths *domain);

#endif

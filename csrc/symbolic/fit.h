/* Finding the fewest NumPy ranges that do what a history does. */
#ifndef PYSLICE_FIT_H
#define PYSLICE_FIT_H

#include "symbolic/history.h"

/* Where two histories have to agree. */
typedef struct pyslice_scope {
    const pyslice_lengths *valid;  /* in their lengths */
    const pyslice_lengths *filled; /* also in their elements: a subset of `valid` */
} pyslice_scope;

typedef struct pyslice_rules {
    pyslice_rule *items;
    int count;
} pyslice_rules;

const pyslice_history *pyslice_history_through(pyslice_reasoner *reasoner,
                                               const pyslice_history *base,
                                               const pyslice_rule *rules, int count);

/* Whether `candidate` accepts the scope and agrees there with `target`. Both go on from `base`. */
bool pyslice_histories_match(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                             const pyslice_history *base, const pyslice_history *target,
                             const pyslice_history *candidate);

/* The one NumPy range that takes of `base` what `target` does, if there is one. */
bool pyslice_fit_range(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                       const pyslice_history *base, const pyslice_history *target,
                       pyslice_rule *rule);

/* The rules of an axis's normal form. With `as_index`, for a target whose length is always 1, the
 * last is an integer index. */
pyslice_rules pyslice_fewest_rules(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                                   const pyslice_history *base, const pyslice_history *target,
                                   bool as_index);

#endif

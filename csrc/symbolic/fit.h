/* These functions find the fewest NumPy ranges that do what a history does. */
#ifndef PYSLICE_FIT_H
#define PYSLICE_FIT_H

#include "symbolic/history.h"

/* A scope says on which values of their variable two histories have to agree. */
typedef struct pyslice_scope {
    const pyslice_lengths *valid;  /* Here their lengths must agree. */
    const pyslice_lengths *filled; /* On this subset, their elements must agree too. */
} pyslice_scope;

typedef struct pyslice_rules {
    pyslice_rule *items;
    int count;
} pyslice_rules;

const pyslice_history *pyslice_history_through(pyslice_reasoner *reasoner,
                                               const pyslice_history *base,
                                               const pyslice_rule *rules, int count);

/* Returns whether `candidate` accepts the whole scope, and agrees there with `target`. Both must be
 * extensions of `base`. */
bool pyslice_histories_match(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                             const pyslice_history *base, const pyslice_history *target,
                             const pyslice_history *candidate);

/* Looks for one NumPy range that takes of `base` what `target` takes, and returns whether there is
 * one. */
bool pyslice_fit_range(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                       const pyslice_history *base, const pyslice_history *target,
                       pyslice_rule *rule);

/* Returns the rules of an axis's normal form. With `as_index` the last rule is an integer index,
 * and the target's length must always be 1. */
pyslice_rules pyslice_fewest_rules(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                                   const pyslice_history *base, const pyslice_history *target,
                                   bool as_index);

#endif

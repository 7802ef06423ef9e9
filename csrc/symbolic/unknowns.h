/* Ops with values that are only known at run time. A length that depends on one becomes a new
 * variable, over the range of all that it can be. */
#ifndef PYSLICE_UNKNOWNS_H
#define PYSLICE_UNKNOWNS_H

#include "symbolic/cases.h"

/* All that a length can be. */
typedef struct pyslice_hull {
    pyslice_extremes extremes;
    bool unbounded;
    uint64_t origins;
    bool from_nowhere;
} pyslice_hull;

pyslice_hull pyslice_hull_of(pyslice_reasoner *reasoner, const pyslice_case *state,
                             const pyslice_history *history);
pyslice_hull pyslice_join_hulls(pyslice_hull a, pyslice_hull b);

/* As pyslice_impose_stage, for a rule whose bounds may be unknown. */
bool pyslice_impose_rule(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                         pyslice_rule rule, pyslice_witness *refused);

/* Applies a spec whose entries cannot be listed. */
bool pyslice_apply_uncertain(pyslice_reasoner *reasoner, const pyslice_spec *spec,
                             pyslice_case *state, pyslice_error *why);

void pyslice_forget_rank(pyslice_case *state);

/* Gives a case of unknown rank the lowest that it can have. Returns the case of the others, or
 * NULL. */
pyslice_case *pyslice_next_rank(pyslice_reasoner *reasoner, pyslice_case *state);

#endif

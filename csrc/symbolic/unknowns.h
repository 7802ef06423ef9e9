/* These functions apply ops whose values are only known at run time. A length that depends on such
 * a value becomes a new variable, which ranges over all that the length can be. */
#ifndef PYSLICE_UNKNOWNS_H
#define PYSLICE_UNKNOWNS_H

#include "symbolic/cases.h"

/* A hull sums up all that a length can be, and where it can come from. */
typedef struct pyslice_hull {
    pyslice_extremes extremes;
    bool unbounded;
    uint64_t origins;
    bool from_nowhere;
} pyslice_hull;

pyslice_hull pyslice_hull_of(pyslice_reasoner *reasoner, const pyslice_case *state,
                             const pyslice_history *history);
pyslice_hull pyslice_join_hulls(pyslice_hull a, pyslice_hull b);

/* Does what pyslice_impose_stage does, for a rule whose bounds may be unknown. */
bool pyslice_impose_rule(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                         pyslice_rule rule, pyslice_witness *refused);

/* Applies a spec whose entries cannot be listed. Returns false, and says why, if it refuses the
 * case. */
bool pyslice_apply_uncertain(pyslice_reasoner *reasoner, const pyslice_spec *spec,
                             pyslice_case *state, pyslice_error *why);

void pyslice_forget_rank(pyslice_case *state);

/* Gives a case of unknown rank the lowest rank that it can have. Returns a new case for the higher
 * ranks, or NULL if there are none. */
pyslice_case *pyslice_next_rank(pyslice_reasoner *reasoner, pyslice_case *state);

#endif

/* A walk takes a case through the slice ops of a chain. Where the result's structure depends on the
 * lengths it divides the case, and it yields the parts one at a time. */
#ifndef PYSLICE_WALK_H
#define PYSLICE_WALK_H

#include "symbolic/cases.h"

/* What the walks of one question share. */
typedef struct pyslice_walk_context {
    pyslice_reasoner *reasoner;
    bool allow_unknown;
    bool to_run; /* an entry's `run_min_length` counts, as it does for a plan */
    bool coarse; /* where the rank depends on the lengths, it is unknown instead of many cases */
    pyslice_witness *refused;     /* NULL, or where to offer the shapes that are refused */
    const pyslice_witness *bound; /* NULL, or a shape that only smaller ones matter beside */
    pyslice_error why;            /* of a case that was refused as a whole */
    bool why_is_length;
    int why_op; /* the place in the chain that it got to */
} pyslice_walk_context;

typedef struct pyslice_walk {
    pyslice_walk_context *shared;
    pyslice_chain chain; /* without a split */
    pyslice_case *stack;
    /* NULL, or for each op whether a case of unknown rank has reached it. One stands for all if
     * only the results matter. */
    bool *unranked;
    bool boxes_only; /* the last op's axes of length 1 need not be told from the others */
} pyslice_walk;

/* The walk takes `from` over. */
pyslice_walk pyslice_begin_walk(pyslice_walk_context *shared, pyslice_chain chain,
                                pyslice_case *from);

/* The next case that the whole chain accepts, or NULL. */
pyslice_case *pyslice_next_case(pyslice_walk *walk);

/* False if the op refuses the case's rank. */
bool pyslice_bind_case(pyslice_walk_context *shared, const pyslice_op *op,
                       const pyslice_case *state, pyslice_binding *binding);

/* Abandons a question for which no case was accepted. */
_Noreturn void pyslice_refuse_all(pyslice_walk_context *shared);

/* Notes why the op accepts none of the lengths of a slot, given its refusal of the longest. */
void pyslice_note_lengths(pyslice_walk_context *shared, const pyslice_op *op,
                          pyslice_extremes lengths, int axis, const pyslice_error *longest);

#endif

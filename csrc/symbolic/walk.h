/* A walk takes a case through the slice ops of a chain. Where the result's structure depends on the
 * lengths it divides the case, and it yields the parts one at a time. */
#ifndef PYSLICE_WALK_H
#define PYSLICE_WALK_H

#include "symbolic/cases.h"

/* All the walks of one question share this. */
typedef struct pyslice_walk_context {
    pyslice_reasoner *reasoner;
    bool allow_unknown;
    bool to_run; /* Each entry's `run_min_length` counts, as it does for a plan. */
    /* A rank that depends on the lengths becomes unknown, and makes no further cases. */
    bool coarse;
    pyslice_witness *refused;     /* NULL, or where to offer the shapes that are refused */
    const pyslice_witness *bound; /* If not NULL, only shapes smaller than this matter. */
    pyslice_error why;            /* why a whole case was refused */
    bool why_is_length;
    int why_op; /* the place in the chain that this case reached */
} pyslice_walk_context;

typedef struct pyslice_walk {
    pyslice_walk_context *shared;
    pyslice_chain chain; /* It has no split. */
    pyslice_case *stack;
    /* If this is not NULL, it says for each op whether a case of unknown rank has reached it. Where
     * only the results matter, the first such case stands for all the others. */
    bool *unranked;
    bool boxes_only; /* Only validity matters, so the last op's drops need not divide a case. */
} pyslice_walk;

/* Begins a walk at the case `from`, which the walk then changes. */
pyslice_walk pyslice_begin_walk(pyslice_walk_context *shared, pyslice_chain chain,
                                pyslice_case *from);

/* Returns the next case that the whole chain accepts, or NULL after the last. */
pyslice_case *pyslice_next_case(pyslice_walk *walk);

/* Binds an op to a case's rank. Returns false if the op refuses that rank. */
bool pyslice_bind_case(pyslice_walk_context *shared, const pyslice_op *op,
                       const pyslice_case *state, pyslice_binding *binding);

/* Abandons a question for which no case was accepted. */
_Noreturn void pyslice_refuse_all(pyslice_walk_context *shared);

/* Notes why an op accepts none of the lengths of an axis. `longest` is its refusal of the
 * longest. */
void pyslice_note_lengths(pyslice_walk_context *shared, const pyslice_op *op,
                          pyslice_extremes lengths, int axis, const pyslice_error *longest);

#endif

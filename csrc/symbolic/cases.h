/* Following a chain over all the shapes that fit a partial one.
 *
 * The shapes that an op accepts are a box: a set of values for each variable, in any combination.
 * Where the result's structure depends on the lengths, the box is divided into cases. */
#ifndef PYSLICE_CASES_H
#define PYSLICE_CASES_H

#include "symbolic/history.h"

enum { PYSLICE_MAX_SLOTS = PYSLICE_MAX_RANK + PYSLICE_MAX_ENTRIES };

/* A box, and the axes that the ops so far give on every shape in it. */
typedef struct pyslice_case {
    /* The shape's variables come first, then one that is 1, for new axes, then any that stand for
     * lengths left open by unknown values. The array is replaced, never changed. */
    const pyslice_lengths *const *domains;
    int variable_count;
    int input_rank;
    const pyslice_history *inputs[PYSLICE_MAX_RANK]; /* what has become of each input axis */
    int rank;                                        /* or PYSLICE_ANY_RANK */
    int least_rank;                                  /* for PYSLICE_ANY_RANK */
    const pyslice_history *slots[PYSLICE_MAX_SLOTS];
    bool drop_if_one[PYSLICE_MAX_SLOTS]; /* still to be settled for the latest op */
    int next_op;
    struct pyslice_case *next; /* in a walk's stack */
} pyslice_case;

/* The smallest shape seen so far with some property. */
typedef struct pyslice_witness {
    const pyslice_shape *shape;
    bool found;
    int64_t values[PYSLICE_MAX_RANK]; /* of the variable behind each axis */
} pyslice_witness;

/* Whether the smallest shape of a box in which `variable` has `value` is smaller than the witness,
 * if there is one. A variable of -1 means the box's smallest shape of all. */
bool pyslice_is_smaller(const pyslice_witness *witness, const pyslice_case *box, int variable,
                        int64_t value);

/* Keeps that shape if it is smaller, unless `value` is PYSLICE_NO_LENGTH. */
void pyslice_offer_witness(pyslice_witness *witness, const pyslice_case *box, int variable,
                           int64_t value);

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

/* The case before any op. */
pyslice_case *pyslice_first_case(pyslice_reasoner *reasoner, const pyslice_shape *shape);

/* The same, for a question that has no answer on an unknown rank. */
pyslice_case *pyslice_first_ranked_case(pyslice_reasoner *reasoner, const pyslice_shape *shape);

/* The history of a dim's stages. */
const pyslice_history *pyslice_history_of(pyslice_reasoner *reasoner, const pyslice_dim *dim,
                                          int input);

pyslice_case *pyslice_copy_case(pyslice_reasoner *reasoner, const pyslice_case *state);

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

static inline const pyslice_lengths *pyslice_domain_of(const pyslice_case *state,
                                                       const pyslice_history *history) {
    return state->domains[history->variable];
}

static inline pyslice_extremes pyslice_slot_extremes(pyslice_reasoner *reasoner,
                                                     const pyslice_case *state, int slot) {
    const pyslice_history *history = state->slots[slot];
    return pyslice_history_extremes(reasoner, history, pyslice_domain_of(state, history));
}

/* A variable past the last is added. */
void pyslice_set_domain(pyslice_reasoner *reasoner, pyslice_case *state, int variable,
                        const pyslice_lengths *domain);

/* Adds a stage that accepts every length of the slot. */
void pyslice_append_stage(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                          pyslice_stage stage);

/* Adds a stage, and narrows the box to what it accepts. If that is nothing, it returns false and
 * leaves the case alone. `refused` may be NULL. */
bool pyslice_impose_stage(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                          pyslice_stage stage, pyslice_witness *refused);

/* Narrows the box to where the result is not empty. False if that is nowhere. */
bool pyslice_keep_filled(pyslice_reasoner *reasoner, pyslice_case *state);

void pyslice_remove_slot(pyslice_case *state, int slot);

#endif

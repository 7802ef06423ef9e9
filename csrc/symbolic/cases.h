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

/* The case before any op. */
pyslice_case *pyslice_first_case(pyslice_reasoner *reasoner, const pyslice_shape *shape);

/* The same, for a question that has no answer on an unknown rank. */
pyslice_case *pyslice_first_ranked_case(pyslice_reasoner *reasoner, const pyslice_shape *shape);

/* The history of a dim's stages. */
const pyslice_history *pyslice_history_of(pyslice_reasoner *reasoner, const pyslice_dim *dim,
                                          int input);

pyslice_case *pyslice_copy_case(pyslice_reasoner *reasoner, const pyslice_case *state);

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

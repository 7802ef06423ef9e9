/* A case is a set of input shapes, together with the axes that a chain's ops have made of them.
 *
 * The set is always a box: each variable has a set of values, and they occur in any combination.
 * Where the result's structure depends on the lengths, a walk (walk.h) divides the box into several
 * cases. */
#ifndef PYSLICE_CASES_H
#define PYSLICE_CASES_H

#include "symbolic/history.h"

enum { PYSLICE_MAX_SLOTS = PYSLICE_MAX_RANK + PYSLICE_MAX_ENTRIES };

/* A case holds a box, and the axes that the ops so far give on every shape in it. */
typedef struct pyslice_case {
    /* These are the values of each variable. The shape's variables come first. Next is one that is
     * always 1, for new axes. The rest stand for lengths that unknown values leave open. Cases
     * share the array, so it is replaced and never changed. */
    const pyslice_lengths *const *domains;
    int variable_count;
    int input_rank;
    const pyslice_history *inputs[PYSLICE_MAX_RANK]; /* what has become of each input axis */
    int rank;                                        /* or PYSLICE_ANY_RANK */
    int least_rank;                                  /* the lowest that an unknown rank can be */
    const pyslice_history *slots[PYSLICE_MAX_SLOTS];
    /* whether the latest op drops each slot if its length is 1, until that is settled */
    bool drop_if_one[PYSLICE_MAX_SLOTS];
    int next_op;
    struct pyslice_case *next; /* the next case on a walk's stack */
} pyslice_case;

/* A witness is the smallest shape seen so far that has some property. */
typedef struct pyslice_witness {
    const pyslice_shape *shape;
    bool found;
    int64_t values[PYSLICE_MAX_RANK]; /* the value of each axis's variable */
} pyslice_witness;

/* Finds the smallest shape of a box in which `variable` has `value`, and returns whether it is
 * smaller than the witness. That is so if there is no witness yet. A variable of -1 stands for the
 * smallest shape of the whole box. */
bool pyslice_is_smaller(const pyslice_witness *witness, const pyslice_case *box, int variable,
                        int64_t value);

/* Makes that shape the witness if it is smaller, unless `value` is PYSLICE_NO_LENGTH. */
void pyslice_offer_witness(pyslice_witness *witness, const pyslice_case *box, int variable,
                           int64_t value);

/* Returns the case of all the shapes that fit, before any op. */
pyslice_case *pyslice_first_case(pyslice_reasoner *reasoner, const pyslice_shape *shape);

/* Does the same, but abandons the question if the rank is unknown. */
pyslice_case *pyslice_first_ranked_case(pyslice_reasoner *reasoner, const pyslice_shape *shape);

/* Returns the history that a dim's stages make. */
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

/* Sets the values of a variable. If it is one past the last, it is added. */
void pyslice_set_domain(pyslice_reasoner *reasoner, pyslice_case *state, int variable,
                        const pyslice_lengths *domain);

/* Adds a stage to a slot. The stage must accept every length that the slot can have. */
void pyslice_append_stage(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                          pyslice_stage stage);

/* Adds a stage to a slot, and narrows the box to the shapes that the stage accepts. If there are
 * none, it returns false and leaves the case alone. `refused` may be NULL. */
bool pyslice_impose_stage(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                          pyslice_stage stage, pyslice_witness *refused);

/* Narrows the box to the shapes whose result is not empty. Returns false if there are none. */
bool pyslice_keep_filled(pyslice_reasoner *reasoner, pyslice_case *state);

void pyslice_remove_slot(pyslice_case *state, int slot);

#endif

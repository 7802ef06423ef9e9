/* Resolving ops on concrete shapes. Nothing here allocates.
 *
 * Stable: pyslice_plan, PYSLICE_NO_SOURCE, pyslice_plan_is_empty, pyslice_plans_equal,
 * pyslice_compose_plans, pyslice_layout, pyslice_dense_strides and pyslice_strides_by_input. */
#ifndef PYSLICE_PLAN_H
#define PYSLICE_PLAN_H

#include "pyslice/dialect.h"

PYSLICE_BEGIN_C

enum { PYSLICE_NO_SOURCE = -1 };

/* A slice op matched to a rank. It points into itself and into the op, so it is not copied. */
typedef struct pyslice_binding {
    int rank;
    const pyslice_entry *axes[PYSLICE_MAX_RANK]; /* the entry for each input axis */
    /* The result's axes in order, before any is dropped: an input axis, or PYSLICE_NO_SOURCE
     * for a new one. */
    int slot_count;
    int8_t slots[PYSLICE_MAX_RANK + PYSLICE_MAX_ENTRIES];
    const pyslice_spec *spec; /* the op's, or `relowered` */
    pyslice_op relowered;
    pyslice_entry storage[PYSLICE_MAX_ENTRIES];
} pyslice_binding;

/* Makes the checks that need only the rank. For a split, or a certainty other than
 * PYSLICE_KNOWN_AXES, it sets `rank` and `spec` alone. */
PYSLICE_API pyslice_status pyslice_bind(const pyslice_op *op, int rank, pyslice_binding *binding,
                                        pyslice_error *error);

/* What an op takes of one shape. The result has `rank` and `shape`. */
typedef struct pyslice_plan {
    int input_rank;
    int rank;
    int64_t input_shape[PYSLICE_MAX_RANK];
    pyslice_range ranges[PYSLICE_MAX_RANK]; /* one for each input axis */
    int64_t shape[PYSLICE_MAX_RANK];
    /* The input axis behind each result axis, ascending; PYSLICE_NO_SOURCE for a new axis, whose
     * length is 1, or 0 if a later op of a chain emptied it. */
    int8_t sources[PYSLICE_MAX_RANK];
} pyslice_plan;

/* Ops applied in order, of which at most one is a split. */
typedef struct pyslice_chain {
    const pyslice_op *const *ops;
    int count;
} pyslice_chain;

typedef enum pyslice_purpose {
    PYSLICE_TO_RUN,   /* make every check */
    PYSLICE_TO_INFER, /* skip `run_min_length`, and pass unknown values that are ignored */
} pyslice_purpose;

/* Resolves a chain without a split. Lengths are >= 0. */
PYSLICE_API pyslice_status pyslice_resolve(pyslice_chain chain, int rank, const int64_t *shape,
                                           pyslice_purpose purpose, pyslice_plan *plan,
                                           pyslice_error *error);

/* An iterator over the pieces of a chain with a split. */
typedef struct pyslice_pieces {
    int64_t count;
    int axis;            /* the axis of `before`'s result that is cut */
    pyslice_plan before; /* of the ops in front of the split */
    pyslice_split_spec split;
    pyslice_chain after;
    pyslice_purpose purpose;
    int64_t index; /* of the next piece */
    int64_t previous_stop;
} pyslice_pieces;

PYSLICE_API pyslice_status pyslice_begin_pieces(pyslice_chain chain, int rank, const int64_t *shape,
                                                pyslice_purpose purpose, pyslice_pieces *pieces,
                                                pyslice_error *error);

/* Advances, and gives what the piece takes of the cut axis. */
PYSLICE_API pyslice_range pyslice_next_range(pyslice_pieces *pieces);

/* Advances, and gives the piece's whole plan. Only the ops after the split can refuse. */
PYSLICE_API pyslice_status pyslice_next_plan(pyslice_pieces *pieces, pyslice_plan *plan,
                                             pyslice_error *error);

PYSLICE_API void pyslice_rewind_pieces(pyslice_pieces *pieces);

/* The place of a chain's split, or -1. */
PYSLICE_API int pyslice_find_split(pyslice_chain chain);

/* `inner`, taken of what `outer` takes. */
PYSLICE_API pyslice_range pyslice_compose_ranges(pyslice_range outer, pyslice_range inner);

/* Makes `plan` go on with `next`, a plan on its result shape. */
PYSLICE_API void pyslice_compose_plans(pyslice_plan *plan, const pyslice_plan *next);

typedef struct pyslice_plan_flags {
    bool is_reshape;      /* every element, in order */
    bool is_identity;     /* that, and the same shape */
    bool is_simple_slice; /* every step is 1 */
    bool slice_dim0;      /* axis 0 has step 1, and the others are taken whole and in order */
} pyslice_plan_flags;

PYSLICE_API pyslice_plan_flags pyslice_judge_plan(const pyslice_plan *plan);
PYSLICE_API bool pyslice_plan_is_empty(const pyslice_plan *plan);

/* Whether they take the same elements in the same order, between the same shapes. */
PYSLICE_API bool pyslice_plans_equal(const pyslice_plan *a, const pyslice_plan *b);
PYSLICE_API uint64_t pyslice_hash_plan(const pyslice_plan *plan);

/* The view's strides, and its offset added to `*offset`, in the unit of `input_strides`. A new
 * axis has stride 0, and an empty view adds no offset. */
PYSLICE_API pyslice_status pyslice_layout(const pyslice_plan *plan, const int64_t *input_strides,
                                          int64_t *offset, int64_t *strides, pyslice_error *error);

/* The strides of a C-ordered array, in elements. */
PYSLICE_API pyslice_status pyslice_dense_strides(int rank, const int64_t *shape, int64_t *strides,
                                                 pyslice_error *error);

/* Spreads the strides of an array of the result's shape over the input's axes; 0 if dropped. */
PYSLICE_API void pyslice_strides_by_input(const pyslice_plan *plan, const int64_t *strides,
                                          int64_t *input_strides);

PYSLICE_END_C

#endif

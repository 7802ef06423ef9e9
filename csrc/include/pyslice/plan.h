/* These functions resolve ops on concrete shapes. None of them allocates.
 *
 * These are stable: pyslice_plan, PYSLICE_NO_SOURCE, pyslice_plan_is_empty, pyslice_plans_equal,
 * pyslice_compose_plans, pyslice_layout, pyslice_dense_strides and pyslice_strides_by_input. */
#ifndef PYSLICE_PLAN_H
#define PYSLICE_PLAN_H

#include "pyslice/dialect.h"

PYSLICE_BEGIN_C

enum { PYSLICE_NO_SOURCE = -1 };

/* A binding is a slice op that has been matched to a rank. It points into itself and into the op,
 * so it must not be copied. */
typedef struct pyslice_binding {
    int rank;
    const pyslice_entry *axes[PYSLICE_MAX_RANK]; /* the entry for each input axis */
    /* The slots are the result's axes in order, before any is dropped. Each holds an input axis, or
     * PYSLICE_NO_SOURCE for a new axis. */
    int slot_count;
    int8_t slots[PYSLICE_MAX_RANK + PYSLICE_MAX_ENTRIES];
    const pyslice_spec *spec; /* the op's spec, or that of `relowered` */
    pyslice_op relowered;
    pyslice_entry storage[PYSLICE_MAX_ENTRIES];
} pyslice_binding;

/* Matches an op to a rank, and makes the checks that need only the rank. For a split, or a
 * certainty other than PYSLICE_KNOWN_AXES, it sets only `rank` and `spec`. */
PYSLICE_API pyslice_status pyslice_bind(const pyslice_op *op, int rank, pyslice_binding *binding,
                                        pyslice_error *error);

/* A plan says what an op takes of one input shape. `rank` and `shape` are those of the result. */
typedef struct pyslice_plan {
    int input_rank;
    int rank;
    int64_t input_shape[PYSLICE_MAX_RANK];
    pyslice_range ranges[PYSLICE_MAX_RANK]; /* one for each input axis */
    int64_t shape[PYSLICE_MAX_RANK];
    /* This gives the input axis behind each result axis, in ascending order. A new axis has
     * PYSLICE_NO_SOURCE. Its length is 1, or 0 if a later op of a chain emptied it. */
    int8_t sources[PYSLICE_MAX_RANK];
} pyslice_plan;

/* A chain's ops are applied in order. At most one of them is a split. */
typedef struct pyslice_chain {
    const pyslice_op *const *ops;
    int count;
} pyslice_chain;

typedef enum pyslice_purpose {
    PYSLICE_TO_RUN,   /* Make every check. */
    PYSLICE_TO_INFER, /* Skip `run_min_length`, and allow unknown values that the op ignores. */
} pyslice_purpose;

/* Resolves a chain that has no split. The lengths must not be negative. */
PYSLICE_API pyslice_status pyslice_resolve(pyslice_chain chain, int rank, const int64_t *shape,
                                           pyslice_purpose purpose, pyslice_plan *plan,
                                           pyslice_error *error);

/* This iterates over the pieces of a chain that has a split. */
typedef struct pyslice_pieces {
    int64_t count;
    int axis;            /* the axis of `before`'s result that is cut */
    pyslice_plan before; /* the plan of the ops in front of the split */
    pyslice_split_spec split;
    pyslice_chain after;
    pyslice_purpose purpose;
    int64_t index; /* the number of the next piece */
    int64_t previous_stop;
} pyslice_pieces;

PYSLICE_API pyslice_status pyslice_begin_pieces(pyslice_chain chain, int rank, const int64_t *shape,
                                                pyslice_purpose purpose, pyslice_pieces *pieces,
                                                pyslice_error *error);

/* Advances to the next piece, and returns what it takes of the cut axis. */
PYSLICE_API pyslice_range pyslice_next_range(pyslice_pieces *pieces);

/* Advances to the next piece, and makes its whole plan. Only the ops after the split can refuse. */
PYSLICE_API pyslice_status pyslice_next_plan(pyslice_pieces *pieces, pyslice_plan *plan,
                                             pyslice_error *error);

PYSLICE_API void pyslice_rewind_pieces(pyslice_pieces *pieces);

/* Returns the place of a chain's split, or -1 if it has none. */
PYSLICE_API int pyslice_find_split(pyslice_chain chain);

/* Returns the range that results from taking `outer`, and then taking `inner` of that. */
PYSLICE_API pyslice_range pyslice_compose_ranges(pyslice_range outer, pyslice_range inner);

/* Extends `plan` with `next`, whose input shape must be the result shape of `plan`. */
PYSLICE_API void pyslice_compose_plans(pyslice_plan *plan, const pyslice_plan *next);

typedef struct pyslice_plan_flags {
    bool is_reshape;      /* It takes every element, in order. */
    bool is_identity;     /* It also keeps the shape. */
    bool is_simple_slice; /* Every step is 1. */
    bool slice_dim0;      /* Axis 0 has step 1, and the others are taken whole and in order. */
} pyslice_plan_flags;

PYSLICE_API pyslice_plan_flags pyslice_judge_plan(const pyslice_plan *plan);
PYSLICE_API bool pyslice_plan_is_empty(const pyslice_plan *plan);

/* Returns whether two plans have the same input and result shapes, and take the same elements in
 * the same order. */
PYSLICE_API bool pyslice_plans_equal(const pyslice_plan *a, const pyslice_plan *b);
PYSLICE_API uint64_t pyslice_hash_plan(const pyslice_plan *plan);

/* Writes the view's strides, and adds its offset to `*offset`. Both are in the unit of
 * `input_strides`. A new axis has stride 0, and an empty view adds no offset. */
PYSLICE_API pyslice_status pyslice_layout(const pyslice_plan *plan, const int64_t *input_strides,
                                          int64_t *offset, int64_t *strides, pyslice_error *error);

/* Writes the strides of a C-ordered array, in elements. */
PYSLICE_API pyslice_status pyslice_dense_strides(int rank, const int64_t *shape, int64_t *strides,
                                                 pyslice_error *error);

/* Takes the strides of an array of the result's shape, and writes them by input axis. An axis that
 * is dropped gets the stride 0. */
PYSLICE_API void pyslice_strides_by_input(const pyslice_plan *plan, const int64_t *strides,
                                          int64_t *input_strides);

PYSLICE_END_C

#endif

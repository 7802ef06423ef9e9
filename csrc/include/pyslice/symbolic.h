/* Inference and reasoning on shapes that are not fully known. Not stable.
 *
 * Lengths run from 0 to INT64_MAX. Nothing here loops over a range of lengths or samples it. A
 * question that outgrows a fixed budget of work is refused with PYSLICE_UNDECIDABLE. The limit of
 * PYSLICE_MAX_PIECES is not part of an op's validity, and inference ignores `run_min_length`. */
#ifndef PYSLICE_SYMBOLIC_H
#define PYSLICE_SYMBOLIC_H

#include "pyslice/plan.h"

PYSLICE_BEGIN_C

/* Owns the memory behind every answer that it gives, until it is closed. One thread at a time. */
typedef struct pyslice_reasoner pyslice_reasoner;

PYSLICE_API pyslice_reasoner *pyslice_open_reasoner(void); /* NULL if there is no memory */
PYSLICE_API void pyslice_close_reasoner(pyslice_reasoner *reasoner);

/* ---- Shapes ---- */

/* What an op does to one axis of length L. With `number` as n and `index` as i: */
typedef enum pyslice_stage_kind {
    PYSLICE_STAGE_RULE,     /* `rule`, with known bounds; PYSLICE_DROP requires one element */
    PYSLICE_STAGE_WITHIN,   /* all of it, if i <= L <= n */
    PYSLICE_STAGE_NOT_ONE,  /* all of it, if L is not 1 */
    PYSLICE_STAGE_EQUAL,    /* piece i of n, if n divides L */
    PYSLICE_STAGE_BALANCED, /* piece i of n, of which the first L % n are longer by one */
    PYSLICE_STAGE_CEILING,  /* ceil(L / n) elements, after i such pieces */
    PYSLICE_STAGE_REST,     /* what is left after i pieces of ceil(L / n), unless negative */
    PYSLICE_STAGE_LEAVES,   /* all of it, if n - 1 pieces of ceil(L / n) leave at least i */
    PYSLICE_STAGE_CHUNKS,   /* all of it, if pieces of ceil(L / n) make exactly i of them */
    PYSLICE_STAGE_TAIL,     /* the last of the pieces of n elements, if L > 0; never in a dim */
} pyslice_stage_kind;

typedef struct pyslice_stage {
    pyslice_stage_kind kind;
    int64_t number;
    int64_t index;
    pyslice_rule rule;
} pyslice_stage;

/* A length: what `stages` leave of a variable that lies in [min, max]. A fixed length is a
 * variable with min == max. */
typedef struct pyslice_dim {
    int variable; /* in [0, rank); dims with one variable share its value, in all their ranges */
    int64_t min;
    int64_t max;
    const pyslice_stage *stages;
    int stage_count;
} pyslice_dim;

typedef struct pyslice_shape {
    int rank; /* or PYSLICE_ANY_RANK */
    pyslice_dim dims[PYSLICE_MAX_RANK];
} pyslice_shape;

/* Whether a stage from outside, such as a stored one, is safe to reason about. */
PYSLICE_API bool pyslice_stage_is_sound(const pyslice_stage *stage);

/* The lengths x in [first, last] with (x - phase) mod period < width. Both ends are among them. */
typedef struct pyslice_periodic_range {
    int64_t first;
    int64_t last;
    int64_t period;
    int64_t phase;
    int64_t width;
} pyslice_periodic_range;

/* A set of lengths, as disjoint periodic ranges. */
typedef struct pyslice_lengths {
    pyslice_periodic_range *ranges;
    int count;
} pyslice_lengths;

/* A floor line, as a function of x: `value` below `jump`, changing by `sign` there and every
 * `period` after. */
typedef struct pyslice_floor_line {
    int64_t value;
    uint64_t jump;
    uint64_t period;
    int sign;
} pyslice_floor_line;

typedef struct pyslice_graph_part {
    pyslice_periodic_range domain;
    pyslice_floor_line length;
} pyslice_graph_part;

/* A dim as a function of its variable, on the values that its stages accept. */
PYSLICE_API pyslice_status pyslice_graph_dim(pyslice_reasoner *reasoner, const pyslice_dim *dim,
                                             const pyslice_graph_part **parts, int *count,
                                             pyslice_error *error);

/* Whether two dims of one variable accept the same values of it, and agree on them. */
PYSLICE_API pyslice_status pyslice_dims_equal(pyslice_reasoner *reasoner, const pyslice_dim *a,
                                              const pyslice_dim *b, bool *equal,
                                              pyslice_error *error);

/* ---- Inference ---- */

typedef struct pyslice_inferred_dim {
    int64_t min; /* the extremes over the valid shapes */
    int64_t max;
    bool unbounded;    /* only the 64-bit limit on the input stops it at `max` */
    uint64_t origins;  /* a bit for each input axis that it may come from */
    bool from_nowhere; /* or it may come from an axis that nothing is known of */
    /* If it is a function of one input axis: that axis, whether it is simply its length, and the
     * function, with the variable's range narrowed to the valid shapes. Otherwise -1. */
    int source;
    bool unchanged;
    pyslice_dim exact;
} pyslice_inferred_dim;

typedef struct pyslice_inferred {
    int rank; /* or PYSLICE_ANY_RANK */
    pyslice_inferred_dim dims[PYSLICE_MAX_RANK];
} pyslice_inferred;

/* Gets the shape of the next `repeats` results, valid during the call. False stops the inference
 * with PYSLICE_OUT_OF_MEMORY. */
typedef bool pyslice_shape_sink(void *context, const pyslice_inferred *shape, int64_t repeats);

/* Gives the result's shape, or each piece's, over the shapes on which the chain is valid. Refuses
 * if there are none, or if the number of pieces is not the same on all of them. */
PYSLICE_API pyslice_status pyslice_infer(pyslice_reasoner *reasoner, pyslice_chain chain,
                                         const pyslice_shape *shape, pyslice_shape_sink *sink,
                                         void *context, pyslice_error *error);

/* A box holds a set of values for each of a shape's variables, in any combination. */
typedef struct pyslice_validity {
    const pyslice_lengths *const *fitting; /* the box of the shapes that fit */
    const pyslice_lengths *const **boxes;  /* disjoint boxes of those that the chain accepts */
    int count;
} pyslice_validity;

/* For a known rank and known values. Refuses as inference does if no shape is valid. */
PYSLICE_API pyslice_status pyslice_find_validity(pyslice_reasoner *reasoner, pyslice_chain chain,
                                                 const pyslice_shape *shape,
                                                 pyslice_validity *validity, pyslice_error *error);

/* ---- Equivalence ---- */

typedef struct pyslice_verdict {
    bool equivalent;
    /* Otherwise a shape on which they differ: of the lowest rank, then with the least sum of its
     * variables over the axes, then the first in lexicographic order. */
    int rank;
    int64_t counterexample[PYSLICE_MAX_RANK];
    int64_t values[PYSLICE_MAX_RANK]; /* there, of each axis's variable */
} pyslice_verdict;

/* Whether on every shape that fits both give the same result or both refuse. Without `refusals`,
 * only the shapes that `a` accepts count. Either chain may hold a split. */
PYSLICE_API pyslice_status pyslice_decide_equivalence(pyslice_reasoner *reasoner, pyslice_chain a,
                                                      pyslice_chain b, const pyslice_shape *shape,
                                                      bool refusals, pyslice_verdict *verdict,
                                                      pyslice_error *error);

/* ---- The normal form ---- */

typedef struct pyslice_axis_form {
    /* The fewest rules found that, applied in order, take what the chain takes wherever it is
     * valid; none if that is the whole axis. They are PYSLICE_CLAMPED, with open bounds where
     * those do, except for PYSLICE_CLAMPED_INSIDE where NumPy has no equal. Only the last rule of
     * an axis that the result lacks has the drop mode PYSLICE_DROP, and it is always an integer
     * index: PYSLICE_SIZED with size 1. */
    const pyslice_rule *rules;
    int rule_count;
    int64_t min_length; /* the input axis's extremes, where the chain is valid */
    int64_t max_length;
    int64_t min_count; /* and those of the number of elements taken */
    int64_t max_count;
} pyslice_axis_form;

/* Where the chain drops one axis and adds another in its place, the form keeps the axis. */
typedef struct pyslice_form {
    int input_rank;
    int rank;
    pyslice_axis_form axes[PYSLICE_MAX_RANK]; /* one for each input axis */
    int8_t sources[PYSLICE_MAX_RANK];         /* as in a plan */
    bool emptied[PYSLICE_MAX_RANK];           /* for each result axis: a new one of length 0 */
    bool always_empty;                        /* so only the result's shape matters */
    const struct pyslice_form_basis *basis;   /* private */
} pyslice_form;

/* For a known rank. With a split, it is the form of the ops in front of it, exact at least where
 * the whole chain is valid. Refuses as inference does if no shape is valid,
 * with PYSLICE_UNKNOWN_VALUE for unknown values, and with PYSLICE_UNTRANSLATABLE if the axes that
 * are dropped depend on the lengths. */
PYSLICE_API pyslice_status pyslice_normalize(pyslice_reasoner *reasoner, pyslice_chain chain,
                                             const pyslice_shape *shape, pyslice_form *form,
                                             pyslice_error *error);

/* Whether, wherever the chain is valid, `b` accepts an input axis and takes the very elements of it
 * that `a` takes. */
PYSLICE_API pyslice_status pyslice_rules_agree(pyslice_reasoner *reasoner, const pyslice_form *form,
                                               int axis, const pyslice_rule *a, int a_count,
                                               const pyslice_rule *b, int b_count, bool *agree,
                                               pyslice_error *error);

/* The one PYSLICE_CLAMPED rule, if there is one, that does what `rules` do to what `given` leaves
 * of an input axis, wherever the chain is valid. */
PYSLICE_API pyslice_status pyslice_fit_rule(pyslice_reasoner *reasoner, const pyslice_form *form,
                                            int axis, const pyslice_rule *given, int given_count,
                                            const pyslice_rule *rules, int count,
                                            pyslice_rule *fitted, bool *found,
                                            pyslice_error *error);

/* The fewest and the most elements that `rules` take of an input axis, where they and the chain
 * are valid. If that is nowhere, `min` is above `max`. */
PYSLICE_API pyslice_status pyslice_count_extremes(pyslice_reasoner *reasoner,
                                                  const pyslice_form *form, int axis,
                                                  const pyslice_rule *rules, int count,
                                                  int64_t *min, int64_t *max, pyslice_error *error);

PYSLICE_END_C

#endif

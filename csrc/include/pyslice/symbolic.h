/* These functions infer shapes, and reason about shapes that are not fully known. None is stable.
 *
 * Lengths run from 0 to INT64_MAX. Nothing here loops over a range of lengths or samples it. A
 * question that outgrows a fixed budget of work is refused with PYSLICE_UNDECIDABLE. The limit of
 * PYSLICE_MAX_PIECES is not part of an op's validity, and inference ignores `run_min_length`. */
#ifndef PYSLICE_SYMBOLIC_H
#define PYSLICE_SYMBOLIC_H

#include "pyslice/plan.h"

PYSLICE_BEGIN_C

/* A reasoner owns the memory of every answer that it gives, until it is closed. Only one thread may
 * use it at a time. */
typedef struct pyslice_reasoner pyslice_reasoner;

PYSLICE_API pyslice_reasoner *pyslice_open_reasoner(void); /* Returns NULL if there is no memory. */
PYSLICE_API void pyslice_close_reasoner(pyslice_reasoner *reasoner);

/* ---- Shapes ---- */

/* A stage is what one op does to one axis of length L. Each comment below says what the stage
 * takes, with n for its `number` and i for its `index`. */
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

/* A dim is a length: what `stages` leave of a variable that lies in [min, max]. A fixed length is a
 * variable with min == max. */
typedef struct pyslice_dim {
    /* This lies in [0, rank). Dims that have the same variable share its value, which must lie in
     * the range of each. */
    int variable;
    int64_t min;
    int64_t max;
    const pyslice_stage *stages;
    int stage_count;
} pyslice_dim;

typedef struct pyslice_shape {
    int rank; /* or PYSLICE_ANY_RANK */
    pyslice_dim dims[PYSLICE_MAX_RANK];
} pyslice_shape;

/* Returns whether a stage from outside, such as a stored one, is safe to reason about. */
PYSLICE_API bool pyslice_stage_is_sound(const pyslice_stage *stage);

/* A periodic range holds the lengths x in [first, last] for which (x - phase) mod period < width.
 * Both ends are members. For example, {2, 10, 4, 2, 1} holds 2, 6 and 10. */
typedef struct pyslice_periodic_range {
    int64_t first;
    int64_t last;
    int64_t period;
    int64_t phase;
    int64_t width;
} pyslice_periodic_range;

/* This is a set of lengths, held as disjoint periodic ranges. */
typedef struct pyslice_lengths {
    pyslice_periodic_range *ranges;
    int count;
} pyslice_lengths;

/* A floor line is a function of x. It is `value` while x is below `jump`, and it changes by `sign`
 * at `jump` and every `period` after that. For example, (x + 1) // 2 is {0, 1, 2, 1}. */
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

/* Gives a dim as a function of its variable, in parts that cover the values that its stages
 * accept. */
PYSLICE_API pyslice_status pyslice_graph_dim(pyslice_reasoner *reasoner, const pyslice_dim *dim,
                                             const pyslice_graph_part **parts, int *count,
                                             pyslice_error *error);

/* Decides whether two dims of one variable accept the same values of it, and agree on them. */
PYSLICE_API pyslice_status pyslice_dims_equal(pyslice_reasoner *reasoner, const pyslice_dim *a,
                                              const pyslice_dim *b, bool *equal,
                                              pyslice_error *error);

/* ---- Inference ---- */

typedef struct pyslice_inferred_dim {
    int64_t min; /* the extremes over the valid shapes */
    int64_t max;
    bool unbounded;    /* Only the 64-bit limit on the input stops it at `max`. */
    uint64_t origins;  /* a bit for each input axis that it may come from */
    bool from_nowhere; /* It may also come from an axis that nothing is known of. */
    /* If the dim is a function of one input axis, `source` is that axis, and `unchanged` says
     * whether the dim is simply its length. `exact` is then the function, with the variable's range
     * narrowed to the valid shapes. Otherwise `source` is -1. */
    int source;
    bool unchanged;
    pyslice_dim exact;
} pyslice_inferred_dim;

typedef struct pyslice_inferred {
    int rank; /* or PYSLICE_ANY_RANK */
    pyslice_inferred_dim dims[PYSLICE_MAX_RANK];
} pyslice_inferred;

/* A sink receives the shape of the next `repeats` results, which is valid only during the call. If
 * it returns false, the inference stops with PYSLICE_OUT_OF_MEMORY. */
typedef bool pyslice_shape_sink(void *context, const pyslice_inferred *shape, int64_t repeats);

/* Gives `sink` the shape of the result, or of each piece, over the shapes on which the chain is
 * valid. Refuses if there are no such shapes, or if the number of pieces differs among them. */
PYSLICE_API pyslice_status pyslice_infer(pyslice_reasoner *reasoner, pyslice_chain chain,
                                         const pyslice_shape *shape, pyslice_shape_sink *sink,
                                         void *context, pyslice_error *error);

/* A box holds a set of values for each of a shape's variables, in any combination. */
typedef struct pyslice_validity {
    const pyslice_lengths *const *fitting; /* the box of the shapes that fit */
    const pyslice_lengths *const **boxes;  /* disjoint boxes of those that are accepted */
    int count;
} pyslice_validity;

/* Finds the shapes that a chain accepts, on a known rank. If no shape is valid, it refuses as
 * inference does.
 *
 * Unknown values are refused, unless `allow_unknown` is set. The boxes then hold every shape on
 * which some values are valid. They may hold other shapes too, and may overlap. */
PYSLICE_API pyslice_status pyslice_find_validity(pyslice_reasoner *reasoner, pyslice_chain chain,
                                                 const pyslice_shape *shape, bool allow_unknown,
                                                 pyslice_validity *validity, pyslice_error *error);

/* ---- Equivalence ---- */

typedef struct pyslice_verdict {
    bool equivalent;
    /* If they are not equivalent, this is the smallest shape on which they differ. Shapes are
     * ordered by rank, then by the sum of their axes' variables, and then lexicographically. */
    int rank;
    int64_t counterexample[PYSLICE_MAX_RANK];
    int64_t values[PYSLICE_MAX_RANK]; /* the value of each axis's variable on that shape */
} pyslice_verdict;

/* Decides whether, on every shape that fits, both chains give the same result or both refuse.
 * Without `refusals`, only the shapes that `a` accepts count. Either chain may hold a split. */
PYSLICE_API pyslice_status pyslice_decide_equivalence(pyslice_reasoner *reasoner, pyslice_chain a,
                                                      pyslice_chain b, const pyslice_shape *shape,
                                                      bool refusals, pyslice_verdict *verdict,
                                                      pyslice_error *error);

/* ---- The normal form ---- */

typedef struct pyslice_axis_form {
    /* These are the fewest rules found that, applied in order, take what the chain takes wherever
     * it is valid. There are none if it takes the whole axis. They are PYSLICE_CLAMPED, with open
     * bounds where possible, or PYSLICE_CLAMPED_INSIDE where NumPy has no equal. If the result
     * lacks the axis, the last rule is an integer index (PYSLICE_SIZED with size 1, and
     * PYSLICE_DROP). No other rule drops its axis. */
    const pyslice_rule *rules;
    int rule_count;
    int64_t min_length; /* the input axis's extremes, where the chain is valid */
    int64_t max_length;
    int64_t min_count; /* the extremes of the number of elements taken */
    int64_t max_count;
} pyslice_axis_form;

/* A form is a chain as rules for each input axis, and a layout for the result. Where the chain
 * drops one axis and adds another in its place, the form keeps the axis. */
typedef struct pyslice_form {
    int input_rank;
    int rank;
    pyslice_axis_form axes[PYSLICE_MAX_RANK]; /* one for each input axis */
    int8_t sources[PYSLICE_MAX_RANK];         /* as in a plan */
    bool emptied[PYSLICE_MAX_RANK];           /* whether each result axis is new and has length 0 */
    bool always_empty;                        /* If so, only the result's shape matters. */
    const struct pyslice_form_basis *basis;   /* private */
} pyslice_form;

/* Finds the normal form of a chain, on a known rank. If the chain has a split, this is the form of
 * the ops in front of it, and is exact at least where the whole chain is valid.
 *
 * It refuses as inference does if no shape is valid. It refuses with PYSLICE_UNKNOWN_VALUE if a
 * value is unknown, and with PYSLICE_UNTRANSLATABLE if the lengths decide which axes are
 * dropped. */
PYSLICE_API pyslice_status pyslice_normalize(pyslice_reasoner *reasoner, pyslice_chain chain,
                                             const pyslice_shape *shape, pyslice_form *form,
                                             pyslice_error *error);

/* Decides whether, wherever the form's chain is valid, the rules `b` accept an input axis and take
 * exactly the elements of it that the rules `a` take. */
PYSLICE_API pyslice_status pyslice_rules_agree(pyslice_reasoner *reasoner, const pyslice_form *form,
                                               int axis, const pyslice_rule *a, int a_count,
                                               const pyslice_rule *b, int b_count, bool *agree,
                                               pyslice_error *error);

/* Applies `given` to an input axis, and looks for one PYSLICE_CLAMPED rule that does what `rules`
 * do to the remainder, wherever the form's chain is valid. */
PYSLICE_API pyslice_status pyslice_fit_rule(pyslice_reasoner *reasoner, const pyslice_form *form,
                                            int axis, const pyslice_rule *given, int given_count,
                                            const pyslice_rule *rules, int count,
                                            pyslice_rule *fitted, bool *found,
                                            pyslice_error *error);

/* Finds the fewest and the most elements that `rules` take of an input axis, where they and the
 * form's chain are valid. If that is nowhere, `min` is above `max`. */
PYSLICE_API pyslice_status pyslice_count_extremes(pyslice_reasoner *reasoner,
                                                  const pyslice_form *form, int axis,
                                                  const pyslice_rule *rules, int count,
                                                  int64_t *min, int64_t *max, pyslice_error *error);

PYSLICE_END_C

#endif

/* A spec: what an op asks for, in no framework's spelling and on no particular shape. Not stable.
 *
 * Pickled dims hold the numbers of the enums here: add to them, but never renumber. */
#ifndef PYSLICE_SPEC_H
#define PYSLICE_SPEC_H

#include "pyslice/base.h"

PYSLICE_BEGIN_C

/* How a rule reads its bounds on an axis of length D. To wrap is to add D to a negative value. */
typedef enum pyslice_bounds_mode {
    /* NumPy's rule: wrap both bounds, then clamp them to [0, D], or to [-1, D - 1] for a
     * negative step. */
    PYSLICE_CLAMPED,
    /* The same, except that a negative step clamps the start to [0, D - 1]. */
    PYSLICE_CLAMPED_INSIDE,
    /* `stop` is a size >= 0 and the step is 1. The start is wrapped; refused unless
     * 0 <= start and start + size <= D. An integer index is this with size 1. */
    PYSLICE_SIZED,
    /* `stop` is a size >= 0 and the step is 1. The start is wrapped, then clamped to
     * [0, D - size]; refused if size > D. */
    PYSLICE_SLIDING,
    /* The start is PYSLICE_CLAMPED's, and `stop` a signed distance from it; refused if that
     * ends outside the range that PYSLICE_CLAMPED clamps to. */
    PYSLICE_EXTENT,
} pyslice_bounds_mode;

/* What becomes of the axis once it is sliced. */
typedef enum pyslice_drop_mode {
    PYSLICE_KEEP,
    PYSLICE_DROP,        /* refused unless one element was taken */
    PYSLICE_DROP_IF_ONE, /* removed if one element was taken, else kept */
} pyslice_drop_mode;

enum {
    PYSLICE_OPEN_START = 1, /* from the first element in the step's direction */
    PYSLICE_OPEN_STOP = 2,  /* to the last; never with PYSLICE_SIZED or PYSLICE_SLIDING */
    PYSLICE_UNKNOWN_START = 4,
    PYSLICE_UNKNOWN_STOP = 8,
    PYSLICE_UNKNOWN_STEP = 16,
    PYSLICE_UNKNOWN_BOUNDS = PYSLICE_UNKNOWN_START | PYSLICE_UNKNOWN_STOP | PYSLICE_UNKNOWN_STEP,
    PYSLICE_STEP_IS_POSITIVE = 32, /* with PYSLICE_UNKNOWN_STEP: the op allows no other */
};

/* Which bounds a framework accepts, on an axis of length D. */
typedef enum pyslice_bound_limits {
    PYSLICE_NO_LIMITS, /* Only the bounds mode refuses anything. */
    /* Nothing is wrapped: the rule is refused unless 0 <= start <= end <= D, and the step is
     * positive. The lowering itself refuses known bounds that would fit no length. */
    PYSLICE_INSIDE_AXIS,
    /* A bound is refused if it is over D, or for a negative step if its magnitude is over D + 1.
     * Like an entry's `run_min_length`, this holds only for a run whose result is not empty. */
    PYSLICE_NEAR_AXIS,
} pyslice_bound_limits;

/* The values of a rule's bounds that mean something else than its bounds mode says. */
typedef enum pyslice_special_meaning {
    PYSLICE_NOTHING_SPECIAL,
    PYSLICE_MINUS_ONE_IS_END,       /* A stop of -1 is D, and a size of -1 reaches to D. */
    PYSLICE_LARGEST_STOP_IS_OPEN,   /* A stop of INT32_MAX or INT64_MAX is open. */
    PYSLICE_LOW_INDEX_IS_FIRST,     /* An integer index under -D is the first element. */
    PYSLICE_MINUS_ONE_TO_0_IS_LAST, /* -1:0 is the integer index -1, in a rule that drops its axis.
                                     */
} pyslice_special_meaning;

/* How a framework's bounds differ from their bounds mode. A lowering states this once, with
 * pyslice_set_special_values, which applies it to the bounds that are known. So whoever has only
 * known bounds may ignore it. symbolic/formulas.c applies it to bounds that are expressions. */
typedef struct pyslice_special_values {
    uint8_t limits;  /* a pyslice_bound_limits */
    uint8_t meaning; /* a pyslice_special_meaning */
} pyslice_special_values;

/* What is taken from one axis, as a function of its length. */
typedef struct pyslice_rule {
    int64_t start; /* any value; 0 if open or unknown */
    int64_t stop;
    int64_t step;        /* not 0; 1 if unknown */
    int64_t min_length;  /* a shorter axis is refused */
    uint8_t bounds_mode; /* a pyslice_bounds_mode */
    uint8_t drop_mode;   /* a pyslice_drop_mode */
    uint8_t flags;
    pyslice_special_values special;
} pyslice_rule;

typedef enum pyslice_entry_kind {
    PYSLICE_TAKE,
    PYSLICE_NEW_AXIS,
    PYSLICE_ELLIPSIS,
} pyslice_entry_kind;

/* An argument as the user wrote it, for messages: `name[position] = value`. */
typedef struct pyslice_origin {
    const char *name;
    int64_t value;
} pyslice_origin;

typedef struct pyslice_entry {
    pyslice_rule rule; /* for PYSLICE_TAKE */
    /* In a spec `by_axis`: the input axis to take from, or the place of a new axis in the
     * result. Either may count from the end. */
    int64_t axis;
    /* Like min_length, but checked only when a plan is made, and only if its result is not
     * empty. Inference ignores it. */
    int64_t run_min_length;
    const char *start_name; /* the arguments that the rule's start and stop came from */
    const char *stop_name;
    pyslice_origin limit; /* the argument behind min_length or run_min_length */
    int position;         /* the entry's place in those arguments; -1 if they are scalars */
    uint8_t kind;         /* a pyslice_entry_kind */
} pyslice_entry;

/* How a split cuts an axis of length D. */
typedef enum pyslice_split_kind {
    /* `values` are the `number` sizes. They total D, with the remainder going to piece `rest`. */
    PYSLICE_SPLIT_SIZES,
    /* `values` are `number` positions; piece i is NumPy's values[i - 1]:values[i], open at both
     * ends of the list. Pieces may overlap. */
    PYSLICE_SPLIT_INDICES,
    /* `number` pieces of D / number; refused unless that divides. */
    PYSLICE_SPLIT_EQUAL,
    /* `number` pieces, of which the first D % number have one element more. */
    PYSLICE_SPLIT_BALANCED,
    /* `number` - 1 pieces of ceil(D / number), then the rest; refused if that is negative. */
    PYSLICE_SPLIT_CEILING,
    /* Pieces of `number` elements, the last one shorter. A size of 0 is refused unless D is 0.
     * D = 0 gives `pieces_if_empty` empty pieces. */
    PYSLICE_SPLIT_EVERY,
    /* PYSLICE_SPLIT_EVERY with a size of ceil(D / number). */
    PYSLICE_SPLIT_CHUNKS,
} pyslice_split_kind;

typedef struct pyslice_split_spec {
    int64_t axis;
    int64_t number;
    const int64_t *values;  /* borrowed from the op's arguments */
    const uint8_t *unknown; /* NULL, or a flag for each value */
    int64_t total;          /* PYSLICE_SPLIT_SIZES: the sum of the known sizes, without `rest` */
    int64_t rest;           /* PYSLICE_SPLIT_SIZES: the piece that takes the remainder, or -1 */
    int64_t min_rest;       /* the least that `rest`, or PYSLICE_SPLIT_CEILING's last, may hold */
    int64_t min_size;       /* PYSLICE_SPLIT_EVERY: the least that `number` may be */
    int64_t pieces_if_empty;
    int64_t min_length; /* lengths outside these are refused */
    int64_t max_length;
    const char *name;        /* the argument that `number` or `values` came from */
    pyslice_split_kind kind; /* with `unknown_pieces`, that of a single number */
    bool may_have_rest;      /* PYSLICE_SPLIT_SIZES: an unknown size may be -1 */
    bool may_drop_tail;      /* PYSLICE_SPLIT_SIZES: the sizes may total less than D */
    bool drop_axis;          /* the pieces lose the axis; only for PYSLICE_SPLIT_EVERY of 1 */
    bool unknown_axis;
    bool unknown_pieces; /* nothing is known of the pieces, not even how many there are */
} pyslice_split_spec;

/* What is known of a slice op whose entries cannot all be listed before run time. */
typedef enum pyslice_certainty {
    PYSLICE_KNOWN_AXES,   /* the entries say it all, though their bounds may be unknown */
    PYSLICE_UNKNOWN_AXES, /* `others` applies to some of the axes, and it is not known which;
                           * the rank changes by `rank_change` */
    PYSLICE_UNKNOWN_RANK, /* not even the result's rank is known */
} pyslice_certainty;

typedef struct pyslice_spec {
    bool is_split;
    bool has_unknown; /* inference only: resolving is refused */
    bool needs_rank;  /* lower it again once the rank is known */
    /* Entries name their axes. Otherwise they meet the axes in order, with at most one
     * ellipsis; without one, it is implied at the end. */
    bool by_axis;
    bool allow_repeats; /* by_axis: an input axis may be named again; the last entry holds */
    int min_rank;
    int max_rank;
    const char *rank_name; /* the argument to blame for a wrong rank */
    const char *axis_name; /* the argument to blame for a wrong axis */
    pyslice_certainty certainty;
    int rank_change;
    int count;
    pyslice_entry *entries; /* the caller's storage; PYSLICE_MAX_ENTRIES long while lowering */
    pyslice_entry others;   /* for the axes that no entry takes from; by default, all of each */
    pyslice_split_spec split;
} pyslice_spec;

/* An entry that takes a whole axis in order and keeps it. */
PYSLICE_API extern const pyslice_entry pyslice_whole_axis;

/* The steps from a rule's bounds to its range. Values are positions on the axis. */
typedef struct pyslice_bounds {
    int64_t wrapped_start; /* for an open bound, the same as the clamped one */
    int64_t wrapped_stop;
    int64_t start;
    int64_t stop;
} pyslice_bounds;

/* Applies a rule with known bounds to one length. On a refusal (PYSLICE_OUT_OF_BOUNDS or
 * PYSLICE_NOT_LENGTH_ONE) `range` is not meaningful. `bounds` may be NULL. */
PYSLICE_API pyslice_status pyslice_apply_rule(const pyslice_rule *rule, int64_t length,
                                              pyslice_range *range, pyslice_bounds *bounds);

/* Counts the pieces that a split with known values makes of a length, or refuses that length. */
PYSLICE_API pyslice_status pyslice_count_pieces(const pyslice_split_spec *split, int64_t length,
                                                int64_t *count);

/* Returns piece `index` of an accepted length. `previous_stop` is where piece index - 1 ends (0 for
 * the first); only PYSLICE_SPLIT_SIZES reads it. The start is a position even if the piece is
 * empty. */
PYSLICE_API pyslice_range pyslice_piece_range(const pyslice_split_spec *split, int64_t length,
                                              int64_t index, int64_t previous_stop);

PYSLICE_END_C

#endif

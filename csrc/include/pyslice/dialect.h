/* Ops as frameworks spell them: their parameters, their arguments, and the lowering to a spec.
 *
 * Nothing here is stable, except for pointers to a pyslice_op. */
#ifndef PYSLICE_DIALECT_H
#define PYSLICE_DIALECT_H

#include "pyslice/spec.h"

PYSLICE_BEGIN_C

enum { PYSLICE_MAX_PARAMS = 10, PYSLICE_ANY_RANK = -1 };

typedef enum pyslice_param_type {
    PYSLICE_INT,
    PYSLICE_INTS,
    PYSLICE_INT_OR_INTS,
    PYSLICE_BOOL,
    PYSLICE_MASK,  /* an integer or a list of bits; the framework itself takes an integer */
    PYSLICE_BITS,  /* an integer or a list of bits; the framework itself takes the list */
    PYSLICE_INDEX, /* a NumPy index as text */
} pyslice_param_type;

enum {
    PYSLICE_OPTIONAL = 1,   /* It defaults to `fallback`, or for INTS and BITS to an empty list. */
    PYSLICE_NULLABLE = 2,   /* It may be None, which is also its default if it is optional. */
    PYSLICE_KEYWORD = 4,    /* It can only be given by keyword. */
    PYSLICE_STATIC = 8,     /* It may not be unknown. Booleans and masks never may. */
    PYSLICE_LOOSE = 16,     /* A list may also be 0-d, shaped (1, n), or hold whole floats. */
    PYSLICE_PER_PIECE = 32, /* A list holds up to PYSLICE_MAX_PIECES values. */
    PYSLICE_PACKED = 64,    /* A list holds up to 4 * PYSLICE_MAX_ENTRIES values. */
    PYSLICE_IN_IARGS = 128, /* The framework also takes the op's two lists joined into one. */
};

/* A role is what a parameter stands for, whatever its framework calls it. A parameter that may be
 * either a number or a list has a role for each. */
typedef enum pyslice_role {
    PYSLICE_ROLE_OPTION = 0, /* particular to its dialect */
    PYSLICE_ROLE_AXIS = 1 << 0,
    PYSLICE_ROLE_START = 1 << 1,
    PYSLICE_ROLE_STOP = 1 << 2,
    PYSLICE_ROLE_SIZE = 1 << 3, /* a number of elements, in place of a stop */
    PYSLICE_ROLE_STEP = 1 << 4,
    PYSLICE_ROLE_INDEX = 1 << 5, /* a whole NumPy index */
    PYSLICE_ROLE_BEGIN_MASK = 1 << 6,
    PYSLICE_ROLE_END_MASK = 1 << 7,
    PYSLICE_ROLE_ELLIPSIS_MASK = 1 << 8,
    PYSLICE_ROLE_NEW_AXIS_MASK = 1 << 9,
    PYSLICE_ROLE_SHRINK_AXIS_MASK = 1 << 10,
    PYSLICE_ROLE_PACKED_MASKS = 1 << 11, /* all five masks, and perhaps the bounds */
    PYSLICE_ROLE_DROPPED_AXES = 1 << 12, /* the axes that are removed after slicing */
    /* The remaining roles are those of a split. */
    PYSLICE_ROLE_PIECE_COUNT = 1 << 13,
    PYSLICE_ROLE_PIECE_SIZE = 1 << 14, /* one size for all the pieces */
    PYSLICE_ROLE_PIECE_SIZES = 1 << 15,
    PYSLICE_ROLE_POSITIONS = 1 << 16,   /* the positions at which the axis is cut */
    PYSLICE_ROLE_AXIS_LENGTH = 1 << 17, /* the length that the axis must have */
} pyslice_role;

/* Lists without PYSLICE_PER_PIECE or PYSLICE_PACKED hold at most PYSLICE_MAX_ENTRIES values. */
typedef struct pyslice_param {
    const char *name;
    unsigned roles; /* a set of pyslice_role */
    pyslice_param_type type;
    unsigned flags;
    int64_t fallback;
} pyslice_param;

typedef enum pyslice_arg_form {
    PYSLICE_ARG_NONE,
    PYSLICE_ARG_UNKNOWN, /* The whole argument is unknown. */
    PYSLICE_ARG_SCALAR,
    PYSLICE_ARG_LIST,
    PYSLICE_ARG_MASK,
    PYSLICE_ARG_TEXT,
} pyslice_arg_form;

typedef struct pyslice_mask {
    uint64_t words[PYSLICE_MAX_ENTRIES / 64];
    int beyond; /* how many later bits are set: 0, 1, or 2 for more */
} pyslice_mask;

/* This is an argument's value. Only the fields that belong to its form are set. */
typedef struct pyslice_arg {
    pyslice_arg_form form;
    int64_t count;          /* the number of a list's values, or of a text's bytes */
    const uint8_t *unknown; /* NULL if all of a list is known, or else a flag for each value */
    union {
        int64_t scalar;
        const int64_t *values; /* 0 where unknown */
        pyslice_mask mask;
        const char *text;
    };
} pyslice_arg;

/* A lowering fills `spec`, which starts as a positional spec that has no entries and accepts every
 * rank. `args` match the op's parameters in order and type. `rank` is PYSLICE_ANY_RANK at first. A
 * lowering that sets `needs_rank` is called again with the rank of each input. */
typedef pyslice_status pyslice_lowering(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                        pyslice_error *error);

/* An op's kind says what it is for. The first six kinds differ in the bounds that they accept. */
typedef enum pyslice_op_kind {
    PYSLICE_OP_RANGE = 1,     /* any start and stop */
    PYSLICE_OP_CHECKED_RANGE, /* only 0 <= start <= stop <= length */
    PYSLICE_OP_SIZED,         /* a start from 0, and a size or -1 for the rest */
    PYSLICE_OP_WRAPPED_SIZED, /* a start of either sign, and a size */
    PYSLICE_OP_SLIDING,       /* any start, which is moved until the size fits */
    PYSLICE_OP_SELECT,        /* one position, without its axis */
    PYSLICE_OP_SQUEEZE,
    PYSLICE_OP_UNSQUEEZE,
    PYSLICE_OP_FLIP,
    PYSLICE_OP_SPLIT,
} pyslice_op_kind;

typedef struct pyslice_opdef {
    const char *dialect;
    const char *name;
    const char *doc;
    pyslice_lowering *lower;
    pyslice_op_kind kind;
    /* The list ends with the first parameter that has no name. */
    pyslice_param params[PYSLICE_MAX_PARAMS + 1];
} pyslice_opdef;

typedef struct pyslice_dialect {
    const char *name;
    const pyslice_opdef *ops;
    int count;
} pyslice_dialect;

/* This lists every dialect, and ends with NULL. */
PYSLICE_API extern const pyslice_dialect *const pyslice_dialects[];

/* Returns NULL if there is no such op. */
PYSLICE_API const pyslice_opdef *pyslice_find_opdef(const char *dialect, const char *name);

/* An op borrows its arguments and the storage of its entries. */
typedef struct pyslice_op {
    const pyslice_opdef *def;
    const pyslice_arg *args;
    const char *unknown_name; /* the first argument with an unknown value in it, or NULL */
    /* If the unknown values are expressions, this lists their names for messages. Otherwise it is
     * NULL. */
    const char *unbound_names;
    pyslice_spec spec;
} pyslice_op;

/* Lowers the arguments to `op`, and makes every check that needs no shape. `entries` must have room
 * for PYSLICE_MAX_ENTRIES. The spec's `is_split` is set from `def`, and its `has_unknown` from what
 * the lowering left unknown. */
PYSLICE_API pyslice_status pyslice_lower(const pyslice_opdef *def, const pyslice_arg *args,
                                         int rank, pyslice_entry *entries, pyslice_op *op,
                                         pyslice_error *error);

/* Puts the op's name in front of the message, and returns `status`. */
PYSLICE_API pyslice_status pyslice_blame_op(const pyslice_opdef *def, pyslice_status status,
                                            pyslice_error *error);

/* Parses NumPy index text, such as "1:, ..., None, ::-1", into a positional spec. A "?" is an
 * unknown value. */
PYSLICE_API pyslice_status pyslice_parse_index(const char *text, int64_t size, pyslice_spec *spec,
                                               pyslice_error *error);

/* The text of `count` entries takes at most this many bytes, including its NUL. */
#define PYSLICE_INDEX_TEXT_SIZE(count) ((66 * (size_t)(count)) + 3)

/* Writes the canonical text of entries like those that pyslice_parse_index makes, and returns its
 * length. */
PYSLICE_API int64_t pyslice_format_index(const pyslice_entry *entries, int count, char *text);

PYSLICE_END_C

#endif

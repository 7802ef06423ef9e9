/* These functions state rules and splits as formulas, for bounds and lengths that are expressions
 * in several names.
 *
 * The caller supplies the algebra and decides what a term is. The core only says how terms combine.
 * A term stands for an unbounded integer or a truth value. */
#ifndef PYSLICE_FORMULAS_H
#define PYSLICE_FORMULAS_H

#include "pyslice/spec.h"

typedef void *pyslice_term; /* Once the algebra has failed, every term that it returns is NULL. */

typedef enum pyslice_operator {
    PYSLICE_TERM_ADD,
    PYSLICE_TERM_SUBTRACT,
    PYSLICE_TERM_MULTIPLY,
    PYSLICE_TERM_DIVIDE, /* It rounds down, and the divisor is positive. */
    PYSLICE_TERM_MIN,
    PYSLICE_TERM_MAX,
    PYSLICE_TERM_AT_LEAST,
    PYSLICE_TERM_EQUAL,
    PYSLICE_TERM_BOTH,
    PYSLICE_TERM_EITHER,
    PYSLICE_TERM_CHOOSE, /* the second operand if the first holds, or else the third */
    PYSLICE_TERM_OPERATORS,
} pyslice_operator;

/* The algebra owns every term, and keeps it for as long as the caller needs. */
typedef struct pyslice_algebra {
    pyslice_term (*number)(struct pyslice_algebra *self, int64_t value);
    pyslice_term (*apply)(struct pyslice_algebra *self, pyslice_operator operation,
                          const pyslice_term *operands, int count);
} pyslice_algebra;

/* A formula says what is taken of an axis. `first` and `count` mean something only where `holds` is
 * true, and `first` only where `count` is not 0. */
typedef struct pyslice_formula {
    pyslice_term holds;
    pyslice_term first;
    pyslice_term count;
} pyslice_formula;

/* Returns where an entry accepts a length, and what it takes of it. The entry's step must be known.
 * `start` and `stop` are read only where the rule's own are unknown. */
pyslice_formula pyslice_formulate_entry(pyslice_algebra *algebra, const pyslice_entry *entry,
                                        pyslice_term start, pyslice_term stop, pyslice_term length);

/* Returns the further condition that an entry sets when its op runs, unless the op's whole result
 * is empty. Inference ignores it. The arguments are those of pyslice_formulate_entry. */
pyslice_term pyslice_formulate_run_check(pyslice_algebra *algebra, const pyslice_entry *entry,
                                         pyslice_term start, pyslice_term stop,
                                         pyslice_term length);

typedef struct pyslice_split_formula {
    pyslice_term holds;  /* whether the split accepts the length */
    pyslice_term pieces; /* the number of pieces */
    /* The remaining fields are for formulating the pieces. */
    const pyslice_split_spec *split;
    const pyslice_term *values;
    pyslice_term length;
    pyslice_term size; /* the size of most pieces; for PYSLICE_SPLIT_SIZES, what a -1 stands for */
} pyslice_split_formula;

/* Returns where a split accepts a length, and how many pieces it makes. `values` holds the split's
 * list, or else its one number. The result borrows them. */
pyslice_split_formula pyslice_formulate_split(pyslice_algebra *algebra,
                                              const pyslice_split_spec *split,
                                              const pyslice_term *values, pyslice_term length);

static inline bool pyslice_split_is_listed(const pyslice_split_spec *split) {
    return split->kind == PYSLICE_SPLIT_SIZES || split->kind == PYSLICE_SPLIT_INDICES;
}

/* Returns a piece of a listed split. `previous` is the piece before it, or NULL for the first. */
pyslice_formula pyslice_formulate_listed_piece(pyslice_algebra *algebra,
                                               const pyslice_split_formula *whole, int64_t index,
                                               const pyslice_formula *previous);

/* Returns a piece of a split that is not listed. `index` must not be negative. The formula holds
 * where there is such a piece. */
pyslice_formula pyslice_formulate_piece(pyslice_algebra *algebra,
                                        const pyslice_split_formula *whole, pyslice_term index);

#endif

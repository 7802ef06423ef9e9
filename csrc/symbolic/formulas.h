/* Rules and splits as formulas, for bounds and lengths that are expressions in several names.
 *
 * The caller brings the algebra, so a term is whatever it likes: the core only says how terms
 * combine. Terms are unbounded integers, or truth values. */
#ifndef PYSLICE_FORMULAS_H
#define PYSLICE_FORMULAS_H

#include "pyslice/spec.h"

typedef void *pyslice_term; /* NULL once the algebra has failed, which it then passes on */

typedef enum pyslice_operator {
    PYSLICE_TERM_ADD,
    PYSLICE_TERM_SUBTRACT,
    PYSLICE_TERM_MULTIPLY,
    PYSLICE_TERM_DIVIDE, /* rounds down; the divisor is positive */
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

/* `first` means something only where `count` is not 0, and both only where `holds` does. */
typedef struct pyslice_formula {
    pyslice_term holds;
    pyslice_term first;
    pyslice_term count;
} pyslice_formula;

/* What an entry with a known step takes of a length, where it accepts it. `start` and `stop` are
 * read only where the rule's are unknown. */
pyslice_formula pyslice_formulate_entry(pyslice_algebra *algebra, const pyslice_entry *entry,
                                        pyslice_term start, pyslice_term stop, pyslice_term length);

/* Returns the further condition that an entry sets when its op runs, unless the op's whole result
 * is empty. Inference ignores it. The arguments are those of pyslice_formulate_entry. */
pyslice_term pyslice_formulate_run_check(pyslice_algebra *algebra, const pyslice_entry *entry,
                                         pyslice_term start, pyslice_term stop,
                                         pyslice_term length);

typedef struct pyslice_split_formula {
    pyslice_term holds;  /* whether the split accepts the length */
    pyslice_term pieces; /* their number */
    /* The rest is for pyslice_formulate_piece. */
    const pyslice_split_spec *split;
    const pyslice_term *values;
    pyslice_term length;
    pyslice_term size; /* of most pieces; for PYSLICE_SPLIT_SIZES, of one that is -1 */
} pyslice_split_formula;

/* `values` are the split's list, or else its one number. The result borrows them. */
pyslice_split_formula pyslice_formulate_split(pyslice_algebra *algebra,
                                              const pyslice_split_spec *split,
                                              const pyslice_term *values, pyslice_term length);

static inline bool pyslice_split_is_listed(const pyslice_split_spec *split) {
    return split->kind == PYSLICE_SPLIT_SIZES || split->kind == PYSLICE_SPLIT_INDICES;
}

/* A piece of a listed split, given the one before it; NULL for the first. */
pyslice_formula pyslice_formulate_listed_piece(pyslice_algebra *algebra,
                                               const pyslice_split_formula *whole, int64_t index,
                                               const pyslice_formula *previous);

/* A piece of any other split. `index` is not negative, and `holds` says if there is such a piece.
 */
pyslice_formula pyslice_formulate_piece(pyslice_algebra *algebra,
                                        const pyslice_split_formula *whole, pyslice_term index);

#endif

/* The shapes that a whole chain accepts, a split included, as boxes in each of which every piece
 * has one structure. */
#ifndef PYSLICE_CHAIN_CASES_H
#define PYSLICE_CHAIN_CASES_H

#include "symbolic/walk.h"

/* Three pieces or more of one fixed size but for the last, in a number that grows with the length.
 * The first two and the last stand for them all: the start of a full piece is a straight line in
 * its index. */
enum { PYSLICE_MANY_PIECES = -1, PYSLICE_LAST_PIECE = -1 };

typedef struct pyslice_chain_case {
    pyslice_case *state; /* the result, or what is split */
    bool is_split;
    pyslice_split_spec split;
    int axis;
    int64_t pieces; /* or PYSLICE_MANY_PIECES */
    pyslice_chain after;
    struct pyslice_chain_case *next; /* in one of the iterator's stacks */
} pyslice_chain_case;

/* Finds the regions one at a time, since there can be too many to list. */
typedef struct pyslice_chain_case_iterator {
    pyslice_walk walk; /* of the ops in front of the split */
    const pyslice_op *split;
    pyslice_chain after;
    pyslice_case *ranks; /* what is left of a case of unknown rank */
    pyslice_chain_case
        *uncounted; /* accepted by the split, but not yet parted by the pieces' number */
    pyslice_chain_case *waiting; /* cut, but still to be taken through the ops after the split */
    pyslice_chain_case *ready;
} pyslice_chain_case_iterator;

pyslice_chain_case_iterator pyslice_begin_chain_cases(pyslice_walk_context *shared,
                                                      pyslice_chain chain,
                                                      const pyslice_case *from);

/* NULL after the last. */
pyslice_chain_case *pyslice_next_chain_case(pyslice_chain_case_iterator *iterator);

/* The history whose length is the number of pieces, for PYSLICE_MANY_PIECES. */
const pyslice_history *pyslice_piece_count_history(pyslice_reasoner *reasoner,
                                                   const pyslice_chain_case *chain_case);

/* A place among a region's pieces. It starts zeroed, and goes through them in order. */
typedef struct pyslice_piece_iterator {
    int64_t index; /* or PYSLICE_LAST_PIECE */
    int64_t offset;
    int64_t passed;
} pyslice_piece_iterator;

/* Goes on by `count` pieces, or from the second of many to the last. False at the end. */
bool pyslice_advance_piece(const pyslice_chain_case *chain_case, pyslice_piece_iterator *iterator,
                           int64_t count);

/* How many pieces from the iterator on are certain to have the same shape. */
int64_t pyslice_alike_pieces(const pyslice_chain_case *chain_case,
                             const pyslice_piece_iterator *iterator);

/* The walk of one piece through the ops after the split, on the shapes of `box`, which lies in the
 * region's own. */
pyslice_walk pyslice_walk_piece(pyslice_walk_context *shared, const pyslice_chain_case *chain_case,
                                const pyslice_case *box, const pyslice_piece_iterator *iterator);

#endif

/* A chain case is a case (cases.h) of a whole chain, which may hold a split. On all the shapes in
 * its box, the result or each piece has one structure. Together, a chain's cases cover the shapes
 * that it accepts. */
#ifndef PYSLICE_CHAIN_CASES_H
#define PYSLICE_CHAIN_CASES_H

#include "symbolic/walk.h"

/* PYSLICE_MANY_PIECES stands for three or more pieces, whose number grows with the length. All but
 * the last have one fixed size. The first two and the last stand for them all, because the start of
 * a full piece is linear in its index. */
enum { PYSLICE_MANY_PIECES = -1, PYSLICE_LAST_PIECE = -1 };

typedef struct pyslice_chain_case {
    pyslice_case *state; /* the result, or the input of the split */
    bool is_split;
    pyslice_split_spec split;
    int axis;
    int64_t pieces; /* or PYSLICE_MANY_PIECES */
    pyslice_chain after;
    struct pyslice_chain_case *next; /* the next on one of the iterator's stacks */
} pyslice_chain_case;

/* This finds the chain cases one at a time, since there can be too many to list. */
typedef struct pyslice_chain_case_iterator {
    pyslice_walk walk; /* the walk through the ops in front of the split */
    const pyslice_op *split;
    pyslice_chain after;
    pyslice_case *ranks; /* the higher ranks that are left of a case of unknown rank */
    /* cases that the split accepts, but that are not yet divided by the number of pieces */
    pyslice_chain_case *uncounted;
    /* cases that are cut, but have yet to pass the ops after the split */
    pyslice_chain_case *waiting;
    pyslice_chain_case *ready;
} pyslice_chain_case_iterator;

pyslice_chain_case_iterator pyslice_begin_chain_cases(pyslice_walk_context *shared,
                                                      pyslice_chain chain,
                                                      const pyslice_case *from);

/* Returns the next chain case, or NULL after the last. */
pyslice_chain_case *pyslice_next_chain_case(pyslice_chain_case_iterator *iterator);

/* Returns a history whose length is the number of pieces. It is only for PYSLICE_MANY_PIECES. */
const pyslice_history *pyslice_piece_count_history(pyslice_reasoner *reasoner,
                                                   const pyslice_chain_case *chain_case);

/* This is a place among the pieces of a chain case. It starts zeroed, and visits them in order. */
typedef struct pyslice_piece_iterator {
    int64_t index; /* or PYSLICE_LAST_PIECE */
    int64_t offset;
    int64_t passed;
} pyslice_piece_iterator;

/* Advances by `count` pieces, or from the second of many pieces to the last. Returns false at the
 * end. */
bool pyslice_advance_piece(const pyslice_chain_case *chain_case, pyslice_piece_iterator *iterator,
                           int64_t count);

/* Returns how many pieces, from the iterator's on, are certain to have the same shape. */
int64_t pyslice_alike_pieces(const pyslice_chain_case *chain_case,
                             const pyslice_piece_iterator *iterator);

/* Begins the walk of one piece through the ops after the split. It covers the shapes of `box`,
 * which must lie within the chain case's own box. */
pyslice_walk pyslice_walk_piece(pyslice_walk_context *shared, const pyslice_chain_case *chain_case,
                                const pyslice_case *box, const pyslice_piece_iterator *iterator);

#endif

/* A reasoner holds the memory and the budget of a question.
 *
 * All memory comes from an arena, so a question can be abandoned at any point. The functions of
 * this folder therefore return no status for a lack of memory or budget. They jump out to the
 * pyslice_attempt that runs them. */
#ifndef PYSLICE_REASONER_H
#define PYSLICE_REASONER_H

#include "pyslice/symbolic.h"

typedef void pyslice_question(pyslice_reasoner *reasoner, void *context);

/* Runs `question` with a fresh budget. */
pyslice_status pyslice_attempt(pyslice_reasoner *reasoner, pyslice_question *question,
                               void *context, pyslice_error *error);

_Noreturn void pyslice_abandon(pyslice_reasoner *reasoner, const pyslice_error *why);

/* Abandons the question likewise, and puts the op's name in front of the message. */
_Noreturn void pyslice_abandon_op(pyslice_reasoner *reasoner, const pyslice_op *op,
                                  pyslice_error *why);

/* Abandons the question as PYSLICE_UNDECIDABLE once the budget is gone. */
void pyslice_spend(pyslice_reasoner *reasoner, int64_t work);

/* Adds to the budget, for work that grows in line with the question's own size. */
void pyslice_grant(pyslice_reasoner *reasoner, int64_t work);

void *pyslice_scratch(pyslice_reasoner *reasoner, size_t count, size_t size);

#define PYSLICE_NEW(reasoner, type, count)                                                         \
    ((type *)pyslice_scratch(reasoner, (size_t)(count), sizeof(type)))

/* Returns `items`, or a copy of them, with room for one more. The list must have grown from nothing
 * by these calls alone, since its capacity is worked out from `count`. */
void *pyslice_grow(pyslice_reasoner *reasoner, void *items, int count, size_t size);

#define PYSLICE_PUSH(reasoner, type, items, count, item)                                           \
    do {                                                                                           \
        (items) = (type *)pyslice_grow(reasoner, (void *)(items), count, sizeof(type));            \
        (items)[count] = (item);                                                                   \
        (count)++;                                                                                 \
    } while (0)

typedef struct pyslice_mark {
    struct pyslice_arena_block *block;
    size_t used;
} pyslice_mark;

pyslice_mark pyslice_mark_memory(const pyslice_reasoner *reasoner);

/* Frees all that was allocated since the mark. */
void pyslice_rewind_memory(pyslice_reasoner *reasoner, pyslice_mark mark);

#endif

#include "symbolic/reasoner.h"

#include <assert.h>
#include <setjmp.h>
#include <string.h>

#include "platform/checked.h"

enum {
    BLOCK_SIZE = 1 << 16,
    MEMORY_BUDGET = 1 << 28,
    WORK_BUDGET = 1 << 23, /* It counts segments made and jumps compared. */
    FIRST_CAPACITY = 4,
};

typedef struct pyslice_arena_block {
    struct pyslice_arena_block *previous;
    size_t size;
    size_t used;
    size_t total; /* the size of this block and of all before it */
    int64_t data[];
} pyslice_arena_block;

struct pyslice_reasoner {
    pyslice_arena_block *block;
    /* One freed block is kept, so that a loop which rewinds across a block's end does not call the
     * allocator on every turn. */
    pyslice_arena_block *spare;
    int64_t budget;
    pyslice_error failure;
    jmp_buf *escape;
};

pyslice_reasoner *pyslice_open_reasoner(void) {
    pyslice_reasoner *reasoner = pyslice_allocate(1, sizeof *reasoner);
    if (reasoner != NULL) {
        reasoner->block = reasoner->spare = NULL;
        reasoner->escape = NULL;
    }
    return reasoner;
}

void pyslice_close_reasoner(pyslice_reasoner *reasoner) {
    if (reasoner == NULL) {
        return;
    }
    pyslice_rewind_memory(reasoner, (pyslice_mark){NULL, 0});
    if (reasoner->spare != NULL) {
        pyslice_release(reasoner->spare);
    }
    pyslice_release(reasoner);
}

pyslice_status pyslice_attempt(pyslice_reasoner *reasoner, pyslice_question *question,
                               void *context, pyslice_error *error) {
    assert(reasoner->escape == NULL); /* Questions do not nest. */
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    jmp_buf escape;
    reasoner->escape = &escape;
    reasoner->budget = WORK_BUDGET;
    if (setjmp(escape) == 0) {
        question(reasoner, context);
        reasoner->escape = NULL;
        return PYSLICE_OK;
    }
    reasoner->escape = NULL;
    pyslice_rewind_memory(reasoner, mark);
    if (error != NULL) {
        *error = reasoner->failure;
    }
    return reasoner->failure.status;
}

_Noreturn void pyslice_abandon(pyslice_reasoner *reasoner, const pyslice_error *why) {
    assert(reasoner->escape != NULL && why->status != PYSLICE_OK);
    reasoner->failure = *why;
    longjmp(*reasoner->escape, 1);
}

_Noreturn void pyslice_abandon_op(pyslice_reasoner *reasoner, const pyslice_op *op,
                                  pyslice_error *why) {
    (void)pyslice_blame_op(op->def, why->status, why);
    pyslice_abandon(reasoner, why);
}

static _Noreturn void give_up(pyslice_reasoner *reasoner) {
    pyslice_error why;
    pyslice_set_error(&why, PYSLICE_UNDECIDABLE,
                      "undecidable: the lengths fall into too many cases to settle exactly; give "
                      "the dims narrower ranges");
    pyslice_abandon(reasoner, &why);
}

void pyslice_spend(pyslice_reasoner *reasoner, int64_t work) {
    reasoner->budget -= work;
    if (reasoner->budget < 0) {
        give_up(reasoner);
    }
}

void pyslice_grant(pyslice_reasoner *reasoner, int64_t work) {
    reasoner->budget = pyslice_add_saturating(reasoner->budget, work);
}

static void add_block(pyslice_reasoner *reasoner, size_t least) {
    const size_t size = least > BLOCK_SIZE ? least : BLOCK_SIZE;
    const size_t total = size + (reasoner->block != NULL ? reasoner->block->total : 0);
    if (total > MEMORY_BUDGET) {
        give_up(reasoner);
    }
    pyslice_arena_block *block = reasoner->spare;
    if (block != NULL && size == BLOCK_SIZE) {
        reasoner->spare = NULL;
    } else {
        block = pyslice_allocate(1, sizeof *block + size);
    }
    if (block == NULL) {
        pyslice_error why;
        pyslice_set_error(&why, PYSLICE_OUT_OF_MEMORY, "out of memory");
        pyslice_abandon(reasoner, &why);
    }
    block->previous = reasoner->block;
    block->size = size;
    block->used = 0;
    block->total = total;
    reasoner->block = block;
}

void *pyslice_scratch(pyslice_reasoner *reasoner, size_t count, size_t size) {
    assert(reasoner->escape != NULL);
    if (count > MEMORY_BUDGET || (uint64_t)count * size > MEMORY_BUDGET) {
        give_up(reasoner);
    }
    const size_t bytes = ((count * size) + sizeof(int64_t) - 1) & ~(sizeof(int64_t) - 1);
    if (reasoner->block == NULL || reasoner->block->size - reasoner->block->used < bytes) {
        add_block(reasoner, bytes);
    }
    pyslice_arena_block *block = reasoner->block;
    void *memory = (char *)block->data + block->used;
    block->used += bytes;
    return memory;
}

void *pyslice_grow(pyslice_reasoner *reasoner, void *items, int count, size_t size) {
    pyslice_spend(reasoner, 1);
    if (count == 0) {
        return pyslice_scratch(reasoner, FIRST_CAPACITY, size);
    }
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0) {
        return items;
    }
    return memcpy(pyslice_scratch(reasoner, 2 * (size_t)count, size), items, (size_t)count * size);
}

pyslice_mark pyslice_mark_memory(const pyslice_reasoner *reasoner) {
    return (pyslice_mark){reasoner->block, reasoner->block != NULL ? reasoner->block->used : 0};
}

void pyslice_rewind_memory(pyslice_reasoner *reasoner, pyslice_mark mark) {
    while (reasoner->block != mark.block) {
        pyslice_arena_block *block = reasoner->block;
        assert(block != NULL);
        reasoner->block = block->previous;
        if (reasoner->spare == NULL && block->size == BLOCK_SIZE) {
            reasoner->spare = block;
        } else {
            pyslice_release(block);
        }
    }
    if (mark.block != NULL) {
        assert(mark.used <= mark.block->used);
        mark.block->used = mark.used;
    }
}

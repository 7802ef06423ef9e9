/* Seeded numbers, arrays between guard pages, and the naive loop that moves are checked against. */
#ifndef HARNESS_H
#define HARNESS_H

#include "kernels/kernels.h"
#include "move/operation.h"

enum { RANK = 12, ARENA_BYTES = 1 << 20, ARENAS = 24 };

void seed(uint64_t value);
uint64_t next_number(void);

/* Both ends included. */
static inline int64_t between(int64_t low, int64_t high) {
    const int64_t drawn = low + (int64_t)(next_number() % (uint64_t)(high - low + 1));
    return drawn < low ? low : drawn > high ? high : drawn; /* spelled out for the analyzer */
}

bool one_in(int64_t chances);

/* Says what is being tested, for the message of a failure or a crash. */
void describe(const char *format, ...) PYSLICE_PRINTF(1, 2);
_Noreturn void fail(const char *what);

static inline void require(bool condition, const char *what) {
    if (!condition) {
        fail(what);
    }
}

/* An array with a guard page against one end of its span. `expected` is the same array in a twin
 * of its memory, for the naive loop to write. */
typedef struct guarded {
    pyslice_array array, expected;
    int64_t shape[RANK], strides[RANK];
    char *checked; /* its span and a margin */
    int64_t checked_bytes;
} guarded;

/* Fills in `strides` for `shape`: C order, or with gaps, reversals and another order of axes. */
void draw_strides(int rank, const int64_t *shape, int64_t itemsize, bool may_broadcast,
                  int64_t *strides);

/* Lays the array out in arena `arena`, filled at random. False if it does not fit. */
bool place(guarded *made, int arena, int rank, const int64_t *shape, const int64_t *strides,
           int64_t itemsize);

/* Requires that the array and the bytes around and inside it are as its twin's. */
void verify(const guarded *made);

void move_naively(pyslice_operation what, const pyslice_array *target, const pyslice_array *source);

/* arithmetic.c. One number by the textbook, and the floating-point exceptions that it raises. A
 * cast's result is left open if one of those is "invalid". */
unsigned cast_naively(char *to, const char *from, pyslice_type to_type, pyslice_type from_type);
unsigned add_naively(char *to, const char *from, pyslice_type type);

static inline pyslice_type draw_type(void) {
    return (pyslice_type)between(PYSLICE_TYPE_INT8, PYSLICE_TYPE_DOUBLE);
}

void test_kernels(const pyslice_kernels *kernels);
void test_numbers(const pyslice_kernels *kernels);
void test_one_axis(void);
void test_matrices(void);
void test_permutations(int cases, int64_t most_elements);
void test_random_batches(int cases, int64_t most_elements);
void test_random_moves(int cases, int64_t most_elements);

#endif

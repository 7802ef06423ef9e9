/* What the files of the core's fuzz target share. */
#ifndef PYSLICE_FUZZ_H
#define PYSLICE_FUZZ_H

#include <stdio.h>
#include <stdlib.h>

#include "pyslice.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition);          \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Whether to print each case, as PYSLICE_FUZZ_VERBOSE asks. */
extern bool verbose;

/* draw.c: choices read from the fuzzer's bytes. Past their end every choice is 0. */
void begin_input(const uint8_t *bytes, size_t size);
int draw_below(int limit); /* limit <= 256 */
bool draw_one_in(int odds);
int64_t draw_integer(void);
int draw_shape(int64_t *shape);
const pyslice_op *draw_op(int rank, bool may_split); /* NULL if it is refused */

/* Memory of exactly this size, so that the sanitizer sees its ends. It lasts until end_input. */
void *take_memory(size_t size);
void end_input(void);

/* Gives the core an allocator that counts its blocks, and now and then fails for one. */
void draw_failed_allocation(void);
void require_no_leak(void);

void require_worded(pyslice_status status, const pyslice_error *error);

/* model.c: ops applied one at a time, and element by element where the input is small. */
typedef struct tensor {
    int rank;
    int64_t shape[PYSLICE_MAX_RANK];
    int64_t count;    /* of `origins` */
    int64_t *origins; /* each element's place in the C-ordered input; NULL for a large one */
} tensor;

enum { MOST_ELEMENTS = 8192, MOST_PIECES = 40 };

void begin_tensor(tensor *input);
/* Of a split it takes piece `*piece`, which it reduces to one that exists. False on a refusal. */
bool apply_op(const pyslice_op *op, pyslice_purpose purpose, int64_t *piece, tensor *current);

/* moves.c: the engine against loops over elements, on arrays of any layout. */
void check_slice_moves(const pyslice_plan *plan, const tensor *result);
void check_split_moves(pyslice_pieces *pieces);

/* reasoning.c: answers about a family of shapes against the result on one of them. */
void check_reasoning(pyslice_chain chain, const tensor *input, int64_t piece, const tensor *result);

/* regions.c: the primitives of a fused function against loops over elements. */
void check_regions(void);

#endif

/* What a kernel's test asks: what does this framework's op make of this input? All of it is stable.
 *
 * These calls check their arguments, and refuse what is malformed. `error` may be NULL; no other
 * pointer may, except to an array of no elements. Any number of threads may share an op. */
#ifndef PYSLICE_ORACLE_H
#define PYSLICE_ORACLE_H

#include "pyslice/plan.h"

PYSLICE_BEGIN_C

/* An argument by name, as in Python. The three functions below make one; its fields are private. It
 * borrows its name, values and text until pyslice_create_op returns. */
typedef struct pyslice_named_arg {
    const char *name;
    pyslice_arg value;
} pyslice_named_arg;

/* An integer, a boolean as 0 or 1, or a mask. */
PYSLICE_API pyslice_named_arg pyslice_int_arg(const char *name, int64_t value);
/* A list, or a mask as its bits. */
PYSLICE_API pyslice_named_arg pyslice_list_arg(const char *name, const int64_t *values,
                                               size_t count);
/* A NumPy index, such as "1:, ..., None, ::-1". */
PYSLICE_API pyslice_named_arg pyslice_text_arg(const char *name, const char *text);

/* Makes the op that Python calls `ps.<dialect>.<name>(**args)`, with every check that needs no
 * shape. An argument that is left out has its default, which is how to say None. The op holds
 * copies of its arguments. `*op` is NULL after a refusal. */
PYSLICE_API pyslice_status pyslice_create_op(const char *dialect, const char *name,
                                             const pyslice_named_arg *args, size_t count,
                                             pyslice_op **op, pyslice_error *error);

/* `op` may be NULL. */
PYSLICE_API void pyslice_destroy_op(pyslice_op *op);

/* What an op that is no split takes of an input of this shape. A plan points to nothing, so it may
 * be copied, and may outlive its op. */
PYSLICE_API pyslice_status pyslice_plan_slice(const pyslice_op *op, const int64_t *shape,
                                              size_t rank, pyslice_plan *plan,
                                              pyslice_error *error);

/* Counts a split's pieces, and plans as many of the first as there is room for. To learn the count
 * alone, give a `capacity` of 0. */
PYSLICE_API pyslice_status pyslice_plan_split(const pyslice_op *op, const int64_t *shape,
                                              size_t rank, pyslice_plan *plans, size_t capacity,
                                              size_t *count, pyslice_error *error);

/* These two take C-ordered arrays that do not overlap: `x` and `dx` of the plan's input shape, `y`
 * and `dy` of its result's. They trust that the plan is one that pyslice made. For other layouts
 * there are pyslice_layout and pyslice/move.h. */

/* Writes what the plan takes of `x` to `y`. */
PYSLICE_API pyslice_status pyslice_copy_slice(const pyslice_plan *plan, size_t itemsize,
                                              const void *x, void *y, pyslice_error *error);

/* Writes `dy` to those places of `dx` that the plan takes, and zero bytes to the rest. */
PYSLICE_API pyslice_status pyslice_slice_grad(const pyslice_plan *plan, size_t itemsize,
                                              const void *dy, void *dx, pyslice_error *error);

PYSLICE_END_C

#endif

/* These calls answer the question of a kernel's test: what does this framework's op make of this
 * input? All of them are stable.
 *
 * They check their arguments, and refuse what is malformed. `error` may be NULL. No other pointer
 * may be, unless it points to an array of no elements. Any number of threads may share an op. */
#ifndef PYSLICE_ORACLE_H
#define PYSLICE_ORACLE_H

#include "pyslice/plan.h"

PYSLICE_BEGIN_C

/* This is an argument with its name, as in Python. The three functions below make one, and its
 * fields are private. It borrows its name, values and text until pyslice_create_op returns. */
typedef struct pyslice_named_arg {
    const char *name;
    pyslice_arg value;
} pyslice_named_arg;

/* Makes an integer, a boolean (0 or 1), or a mask. */
PYSLICE_API pyslice_named_arg pyslice_int_arg(const char *name, int64_t value);
/* Makes a list, or a mask that is given as its bits. */
PYSLICE_API pyslice_named_arg pyslice_list_arg(const char *name, const int64_t *values,
                                               size_t count);
/* Makes a NumPy index, such as "1:, ..., None, ::-1". */
PYSLICE_API pyslice_named_arg pyslice_text_arg(const char *name, const char *text);

/* Makes the op that Python calls `ps.<dialect>.<name>(**args)`, with every check that needs no
 * shape. An argument that is left out has its default, which is how to say None. The op holds
 * copies of its arguments. `*op` is NULL after a refusal. */
PYSLICE_API pyslice_status pyslice_create_op(const char *dialect, const char *name,
                                             const pyslice_named_arg *args, size_t count,
                                             pyslice_op **op, pyslice_error *error);

/* `op` may be NULL. */
PYSLICE_API void pyslice_destroy_op(pyslice_op *op);

/* Plans what an op takes of an input of this shape. The op must not be a split. A plan points to
 * nothing, so it may be copied, and may outlive its op. */
PYSLICE_API pyslice_status pyslice_plan_slice(const pyslice_op *op, const int64_t *shape,
                                              size_t rank, pyslice_plan *plan,
                                              pyslice_error *error);

/* Counts a split's pieces, and plans as many of the first as there is room for. To learn the count
 * alone, give a `capacity` of 0. */
PYSLICE_API pyslice_status pyslice_plan_split(const pyslice_op *op, const int64_t *shape,
                                              size_t rank, pyslice_plan *plans, size_t capacity,
                                              size_t *count, pyslice_error *error);

/* The next two take C-ordered arrays that do not overlap. `x` and `dx` have the plan's input shape,
 * and `y` and `dy` have its result's shape. They trust that pyslice made the plan. For other
 * layouts, use pyslice_layout and pyslice/move.h. */

/* Writes what the plan takes of `x` to `y`. */
PYSLICE_API pyslice_status pyslice_copy_slice(const pyslice_plan *plan, size_t itemsize,
                                              const void *x, void *y, pyslice_error *error);

/* Writes `dy` to those places of `dx` that the plan takes, and zero bytes to the rest. */
PYSLICE_API pyslice_status pyslice_slice_grad(const pyslice_plan *plan, size_t itemsize,
                                              const void *dy, void *dx, pyslice_error *error);

PYSLICE_END_C

#endif

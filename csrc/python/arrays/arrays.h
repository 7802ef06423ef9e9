/* These functions view NumPy arrays, and move data between them. Those that make an array return a
 * new reference. */
#ifndef PYSLICE_ARRAYS_H
#define PYSLICE_ARRAYS_H

#include "python/arrays/allocate.h"
#include "python/arrays/checks.h"
#include "python/arrays/numbers.h"

/* Returns an array's rank, shape and strides without copying them. They are valid only until Python
 * code or another thread can run. */
static inline pyslice_array pyslice_py_glance(PyArrayObject *array) {
    return (pyslice_array){.rank = PyArray_NDIM(array),
                           .shape = pyslice_py_shape_of(array),
                           .strides = pyslice_py_strides_of(array)};
}

/* This describes an array with its own copies of the shape and strides, which other threads cannot
 * change. */
typedef struct pyslice_py_described {
    pyslice_array array;
    int64_t shape[PYSLICE_MAX_RANK];
    int64_t strides[PYSLICE_MAX_RANK];
} pyslice_py_described;

void pyslice_py_describe(PyArrayObject *array, pyslice_py_described *described);
/* Describes an array of the plan's result shape as one with an axis for each axis of the plan's
 * input. */
void pyslice_py_describe_by_input(PyArrayObject *array, const pyslice_plan *plan,
                                  pyslice_py_described *described);
PyArrayObject *pyslice_py_restride(PyArrayObject *base, int64_t offset, int rank,
                                   const int64_t *shape, const int64_t *strides);
PyArrayObject *pyslice_py_view(PyArrayObject *array, const pyslice_plan *plan);
/* Returns a copy of the plan's view of an array, cast as `astype` does. */
PyArrayObject *pyslice_py_copy_view(PyArrayObject *array, const pyslice_plan *plan,
                                    PyArray_Descr *descr, bool fortran);

/* Moves between arrays of one shape, by an operation that suits their dtypes. Returns the
 * floating-point exceptions that it raised. */
unsigned pyslice_py_operate(PyArrayObject *target, PyArrayObject *source,
                            pyslice_operation operation);

/* Does target[...] = source, for arrays of one shape that do not overlap. */
int pyslice_py_transfer(PyArrayObject *target, PyArrayObject *source);
int pyslice_py_fill_zeros(PyArrayObject *target);

/* Returns a new array, cast as `astype` does. */
PyArrayObject *pyslice_py_copy(PyArrayObject *source, PyArray_Descr *descr, bool fortran);

/* Returns 1 if casting `source` may end in a Python exception, 0 if it will not, and -1 on an
 * error. */
int pyslice_py_cast_may_raise(PyArrayObject *source, PyArray_Descr *descr);

/* Returns `source` if it is safe to transfer to any part of `target`, and otherwise a copy of it in
 * the target's dtype. A transfer is safe if it can neither fail halfway nor overwrite what it has
 * yet to read. */
PyArrayObject *pyslice_py_stage(PyArrayObject *source, PyArrayObject *target);

#endif

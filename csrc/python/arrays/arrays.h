/* NumPy arrays as the ends of a move. Functions that make an array return a new reference. */
#ifndef PYSLICE_ARRAYS_H
#define PYSLICE_ARRAYS_H

#include "python/arrays/allocate.h"
#include "python/arrays/checks.h"
#include "python/arrays/numbers.h"

/* A descriptor that is good only until Python code or another thread can run. */
static inline pyslice_array pyslice_py_glance(PyArrayObject *array) {
    return (pyslice_array){.rank = PyArray_NDIM(array),
                           .shape = pyslice_py_shape_of(array),
                           .strides = pyslice_py_strides_of(array)};
}

/* arrays.c. A descriptor with its own shape and strides, which other threads cannot change. */
typedef struct pyslice_py_described {
    pyslice_array array;
    int64_t shape[PYSLICE_MAX_RANK];
    int64_t strides[PYSLICE_MAX_RANK];
} pyslice_py_described;

void pyslice_py_describe(PyArrayObject *array, pyslice_py_described *described);
/* For an array of the plan's result shape: the same elements, with an axis for each of the input.
 */
void pyslice_py_describe_by_input(PyArrayObject *array, const pyslice_plan *plan,
                                  pyslice_py_described *described);
PyArrayObject *pyslice_py_restride(PyArrayObject *base, int64_t offset, int rank,
                                   const int64_t *shape, const int64_t *strides);
PyArrayObject *pyslice_py_view(PyArrayObject *array, const pyslice_plan *plan);
/* A copy of that view, cast as `astype` does. */
PyArrayObject *pyslice_py_copy_view(PyArrayObject *array, const pyslice_plan *plan,
                                    PyArray_Descr *descr, bool fortran);

/* For arrays of one shape, and an operation that suits their dtypes. Gives its float faults. */
unsigned pyslice_py_operate(PyArrayObject *target, PyArrayObject *source,
                            pyslice_operation operation);

/* target[...] = source, for arrays of one shape that do not overlap. */
int pyslice_py_transfer(PyArrayObject *target, PyArrayObject *source);
int pyslice_py_fill_zeros(PyArrayObject *target);

/* A new array, cast as `astype` does. */
PyArrayObject *pyslice_py_copy(PyArrayObject *source, PyArray_Descr *descr, bool fortran);

/* 1 if casting `source` may end in an exception, 0 if it will not, or -1. */
int pyslice_py_cast_may_raise(PyArrayObject *source, PyArray_Descr *descr);

/* `source`, or else a copy of `target`'s dtype, so that a transfer to any part of `target` can
 * neither fail halfway nor overwrite what it has yet to read. */
PyArrayObject *pyslice_py_stage(PyArrayObject *source, PyArrayObject *target);

#endif

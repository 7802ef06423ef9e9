/* NumPy arrays as the ends of a move. Functions that make an array return a new reference. */
#ifndef PYSLICE_ARRAYS_H
#define PYSLICE_ARRAYS_H

#include "python/arrays/numbers.h"

static inline const int64_t *pyslice_py_shape_of(PyArrayObject *array) {
    return (const int64_t *)PyArray_DIMS(array);
}

static inline const int64_t *pyslice_py_strides_of(PyArrayObject *array) {
    return (const int64_t *)PyArray_STRIDES(array);
}

/* A descriptor that is good only until Python code or another thread can run. */
static inline pyslice_array pyslice_py_glance(PyArrayObject *array) {
    return (pyslice_array){.rank = PyArray_NDIM(array),
                           .shape = pyslice_py_shape_of(array),
                           .strides = pyslice_py_strides_of(array)};
}

static inline bool pyslice_py_has_shape(PyArrayObject *array, int rank, const int64_t *shape) {
    bool same = PyArray_NDIM(array) == rank;
    for (int axis = 0; same && axis < rank; axis++) {
        same = PyArray_DIM(array, axis) == shape[axis];
    }
    return same;
}

/* dtypes.c */
bool pyslice_py_same_dtype(PyArray_Descr *a, PyArray_Descr *b);
/* False for dtypes that hold references, records with gaps, and all that pyslice does not know. */
bool pyslice_py_moves_as_bytes(PyArray_Descr *descr);
bool pyslice_py_is_numeric(PyArray_Descr *descr);
/* The same, with the types that other libraries add, such as bfloat16. */
bool pyslice_py_holds_numbers(PyArray_Descr *descr);
/* What can make a cast raise, by itself or through a floating-point error or a warning. */
typedef enum {
    PYSLICE_PY_NO_RISK,
    PYSLICE_PY_NAN_RISK, /* the cast widens a float, so only a signalling NaN can */
    PYSLICE_PY_ANY_RISK,
} pyslice_py_risk;
pyslice_py_risk pyslice_py_risk_of_cast(PyArray_Descr *from, PyArray_Descr *to);
int pyslice_py_require_zero(PyArray_Descr *descr);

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

/* destination.c. A `place` is an array's place in a list argument, or -1. */
bool pyslice_py_may_overlap(PyArrayObject *a, PyArrayObject *b);
int pyslice_py_require_shape(PyArrayObject *array, const char *name, Py_ssize_t place, int rank,
                             const int64_t *shape);
int pyslice_py_require_writable(PyArrayObject *array, const char *name, Py_ssize_t place);
int pyslice_py_require_disjoint(PyObject *outs /* a tuple of arrays */);
/* Checks that `out` can take values of `from`, given the `dtype` option, which may be NULL. */
int pyslice_py_require_dtype(PyArrayObject *out, Py_ssize_t place, PyArray_Descr *from,
                             PyArray_Descr *dtype);

#endif

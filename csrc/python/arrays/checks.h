/* These functions check an array's shape, and whether a move may write to it. */
#ifndef PYSLICE_CHECKS_H
#define PYSLICE_CHECKS_H

#include "python/arrays/dtypes.h"

static inline const int64_t *pyslice_py_shape_of(PyArrayObject *array) {
    return (const int64_t *)PyArray_DIMS(array);
}

static inline const int64_t *pyslice_py_strides_of(PyArrayObject *array) {
    return (const int64_t *)PyArray_STRIDES(array);
}

static inline bool pyslice_py_has_shape(PyArrayObject *array, int rank, const int64_t *shape) {
    bool same = PyArray_NDIM(array) == rank;
    for (int axis = 0; same && axis < rank; axis++) {
        same = PyArray_DIM(array, axis) == shape[axis];
    }
    return same;
}

/* In these checks, `place` is an array's place in a list argument, or -1 if it is the argument
 * itself. */
bool pyslice_py_may_overlap(PyArrayObject *a, PyArrayObject *b);
int pyslice_py_require_shape(PyArrayObject *array, const char *name, Py_ssize_t place, int rank,
                             const int64_t *shape);
int pyslice_py_require_writable(PyArrayObject *array, const char *name, Py_ssize_t place);
int pyslice_py_require_disjoint(PyObject *outs /* a tuple of arrays */);
/* Checks that `out` can take values of `from`, given the `dtype` option, which may be NULL. */
int pyslice_py_require_dtype(PyArrayObject *out, Py_ssize_t place, PyArray_Descr *from,
                             PyArray_Descr *dtype);

#endif

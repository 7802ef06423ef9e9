/* x[slice] = value */
#include "python/run/run.h"

/* Strides that stretch `value` over the plan's shape. As in NumPy, it may have surplus leading
 * axes of length 1. */
static int broadcast_strides(PyArrayObject *value, const pyslice_plan *plan, int64_t *strides) {
    const int surplus = PyArray_NDIM(value) - plan->rank;
    for (int axis = 0; axis < plan->rank; axis++) {
        strides[axis] = 0;
    }
    for (int axis = 0; axis < PyArray_NDIM(value); axis++) {
        const int64_t length = PyArray_DIM(value, axis);
        const int64_t wanted = axis < surplus ? 1 : plan->shape[axis - surplus];
        if (length != 1 && length != wanted) {
            PyObject *shape = pyslice_py_tuple(plan->shape, plan->rank);
            if (shape != NULL) {
                pyslice_py_refuse("shape_mismatch",
                                  "value has length %lld on axis %d, which does not broadcast to "
                                  "the slice's shape %R; 1 or %lld is allowed",
                                  (long long)length, axis, shape, (long long)wanted);
                Py_DECREF(shape);
            }
            return -1;
        }
        if (length != 1) {
            strides[axis - surplus] = PyArray_STRIDE(value, axis);
        }
    }
    return 0;
}

static int assign_to_view(const pyslice_plan *plan, PyArrayObject *view, PyArrayObject *value) {
    int64_t strides[PYSLICE_MAX_RANK];
    if (pyslice_py_require_writable(view, "x", -1) < 0 ||
        broadcast_strides(value, plan, strides) < 0) {
        return -1;
    }
    /* A value that is broadcast is cheapest to cast once, before it is stretched. */
    const bool cast_first = PyArray_SIZE(value) < PyArray_SIZE(view) &&
                            !pyslice_py_same_dtype(PyArray_DESCR(value), PyArray_DESCR(view));
    PyArrayObject *source = cast_first ? pyslice_py_copy(value, PyArray_DESCR(view), false)
                                       : pyslice_py_stage(value, view);
    if (source != NULL) {
        Py_SETREF(source, broadcast_strides(source, plan, strides) < 0
                              ? NULL
                              : pyslice_py_restride(source, 0, plan->rank, plan->shape, strides));
    }
    const int status = source != NULL ? pyslice_py_transfer(view, source) : -1;
    Py_XDECREF(source);
    return status;
}

int pyslice_py_assign(const pyslice_plan *plan, PyArrayObject *x, PyArrayObject *value) {
    PyArrayObject *view = pyslice_py_view(x, plan);
    const int status = view != NULL ? assign_to_view(plan, view, value) : -1;
    Py_XDECREF(view);
    return status;
}

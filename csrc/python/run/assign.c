/* x[slice] = value */
#include "python/run/run.h"

/* As in NumPy, a value may have surplus leading axes of length 1. */
int pyslice_py_require_broadcast(const pyslice_plan *plan, const char *name, int rank,
                                 const int64_t *shape) {
    const int surplus = rank - plan->rank;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t wanted = axis < surplus ? 1 : plan->shape[axis - surplus];
        const int64_t length = shape[axis];
        if (length != 1 && length != wanted) {
            PyObject *sliced = pyslice_py_tuple(plan->shape, plan->rank);
            if (sliced != NULL) {
                pyslice_py_refuse("shape_mismatch",
                                  "%s has length %lld on axis %d, which does not broadcast to "
                                  "the slice's shape %R; 1 or %lld is allowed",
                                  name, (long long)length, axis, sliced, (long long)wanted);
                Py_DECREF(sliced);
            }
            return -1;
        }
    }
    return 0;
}

static int require_value(const pyslice_plan *plan, PyArrayObject *value) {
    return pyslice_py_require_broadcast(plan, "value", PyArray_NDIM(value),
                                        pyslice_py_shape_of(value));
}

static PyArrayObject *broadcast(const pyslice_plan *plan, PyArrayObject *value) {
    if (require_value(plan, value) < 0) {
        return NULL;
    }
    int64_t strides[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < plan->rank; axis++) {
        const int own = axis + PyArray_NDIM(value) - plan->rank;
        strides[axis] = own >= 0 && PyArray_DIM(value, own) != 1 ? PyArray_STRIDE(value, own) : 0;
    }
    return pyslice_py_restride(value, 0, plan->rank, plan->shape, strides);
}

PyArrayObject *pyslice_py_stretch(const pyslice_plan *plan, PyArrayObject *value,
                                  PyArray_Descr *descr, PyArrayObject *target) {
    if (require_value(plan, value) < 0) {
        return NULL;
    }
    /* A value that is broadcast is cheapest to cast once, before it is stretched. */
    const bool cast_first =
        PyArray_SIZE(value) < PyArray_MultiplyList((const npy_intp *)plan->shape, plan->rank) &&
        !pyslice_py_same_dtype(PyArray_DESCR(value), descr);
    PyArrayObject *source = cast_first       ? pyslice_py_copy(value, descr, false)
                            : target != NULL ? pyslice_py_stage(value, target)
                                             : (PyArrayObject *)Py_NewRef(value);
    if (source != NULL) {
        Py_SETREF(source, broadcast(plan, source));
    }
    return source;
}

int pyslice_py_assign(const pyslice_plan *plan, PyArrayObject *x, PyArrayObject *value) {
    PyArrayObject *view = pyslice_py_view(x, plan);
    PyArrayObject *source = view != NULL && pyslice_py_require_writable(view, "x", -1) == 0
                                ? pyslice_py_stretch(plan, value, PyArray_DESCR(view), view)
                                : NULL;
    const int status = source != NULL ? pyslice_py_transfer(view, source) : -1;
    Py_XDECREF(source);
    Py_XDECREF(view);
    return status;
}

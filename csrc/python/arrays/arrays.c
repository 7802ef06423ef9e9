#include "python/arrays/arrays.h"

void pyslice_py_describe(PyArrayObject *array, pyslice_py_described *described) {
    const int rank = PyArray_NDIM(array);
    for (int axis = 0; axis < rank; axis++) {
        described->shape[axis] = PyArray_DIM(array, axis);
        described->strides[axis] = PyArray_STRIDE(array, axis);
    }
    described->array = (pyslice_array){PyArray_BYTES(array), PyArray_ITEMSIZE(array), rank,
                                       described->shape, described->strides};
}

PyArrayObject *pyslice_py_restride(PyArrayObject *base, int64_t offset, int rank,
                                   const int64_t *shape, const int64_t *strides) {
    char *data = offset == 0 ? PyArray_BYTES(base) : PyArray_BYTES(base) + offset;
    PyArrayObject *view = (PyArrayObject *)PyArray_NewFromDescr(
        &PyArray_Type, (PyArray_Descr *)Py_NewRef(PyArray_DESCR(base)), rank,
        (const npy_intp *)shape, (const npy_intp *)strides, data, PyArray_FLAGS(base), NULL);
    if (view != NULL && PyArray_SetBaseObject(view, Py_NewRef(base)) < 0) {
        Py_CLEAR(view);
    }
    return view;
}

static inline int lay_out(PyArrayObject *array, const pyslice_plan *plan, int64_t *offset,
                          int64_t *strides) {
    /* Python code may have run since the plan was made, and reshaped the array. */
    if (!pyslice_py_has_shape(array, plan->input_rank, plan->input_shape)) {
        (void)pyslice_py_require_shape(array, "x", -1, plan->input_rank, plan->input_shape);
        return -1;
    }
    pyslice_error error;
    *offset = 0;
    if (pyslice_layout(plan, pyslice_py_strides_of(array), offset, strides, &error) != PYSLICE_OK) {
        pyslice_py_raise(&error);
        return -1;
    }
    return 0;
}

PyArrayObject *pyslice_py_view(PyArrayObject *array, const pyslice_plan *plan) {
    int64_t offset = 0;
    int64_t strides[PYSLICE_MAX_RANK];
    return lay_out(array, plan, &offset, strides) < 0
               ? NULL
               : pyslice_py_restride(array, offset, plan->rank, plan->shape, strides);
}

PyArrayObject *pyslice_py_copy_bytes(PyArrayObject *array, const pyslice_plan *plan, bool fortran) {
    int64_t offset = 0;
    int64_t strides[PYSLICE_MAX_RANK];
    if (lay_out(array, plan, &offset, strides) < 0) {
        return NULL;
    }
    const pyslice_array from = {PyArray_BYTES(array) + offset, PyArray_ITEMSIZE(array), plan->rank,
                                plan->shape, strides};
    PyArrayObject *copy =
        pyslice_py_new_array(PyArray_DESCR(array), plan->rank, plan->shape, fortran, NULL);
    if (copy != NULL) {
        /* No other thread knows the copy yet, so its own strides will do. */
        const pyslice_array to = {PyArray_BYTES(copy), from.itemsize, plan->rank, plan->shape,
                                  pyslice_py_strides_of(copy)};
        npy_intp bytes = from.itemsize;
        for (int axis = 0; axis < plan->rank; axis++) {
            bytes *= plan->shape[axis];
        }
        PyThreadState *state = pyslice_py_begin_move(bytes);
        pyslice_copy(&to, &from);
        pyslice_py_end_move(state);
    }
    return copy;
}

bool pyslice_py_can_move(PyArrayObject *target, PyArrayObject *source) {
    return pyslice_py_moves_as_bytes(PyArray_DESCR(target)) &&
           pyslice_py_same_dtype(PyArray_DESCR(target), PyArray_DESCR(source));
}

int pyslice_py_transfer(PyArrayObject *target, PyArrayObject *source) {
    if (!pyslice_py_can_move(target, source) ||
        !pyslice_py_has_shape(target, PyArray_NDIM(source), pyslice_py_shape_of(source))) {
        return PyArray_CopyInto(target, source);
    }
    pyslice_py_described to;
    pyslice_py_described from;
    pyslice_py_describe(target, &to);
    pyslice_py_describe(source, &from);
    PyThreadState *state = pyslice_py_begin_move(PyArray_NBYTES(target));
    pyslice_copy(&to.array, &from.array);
    pyslice_py_end_move(state);
    return 0;
}

int pyslice_py_fill_zeros(PyArrayObject *target) {
    PyArray_Descr *descr = PyArray_DESCR(target);
    if (!pyslice_py_moves_as_bytes(descr)) {
        PyObject *zero = PyArray_Zeros(0, NULL, (PyArray_Descr *)Py_NewRef(descr), 0);
        const int status = zero == NULL ? -1 : PyArray_CopyInto(target, (PyArrayObject *)zero);
        Py_XDECREF(zero);
        return status;
    }
    pyslice_py_described to;
    pyslice_py_describe(target, &to);
    PyThreadState *state = pyslice_py_begin_move(PyArray_NBYTES(target));
    pyslice_zero(&to.array);
    pyslice_py_end_move(state);
    return 0;
}

PyArrayObject *pyslice_py_copy(PyArrayObject *source, PyArray_Descr *descr, bool fortran) {
    if (!pyslice_py_same_dtype(PyArray_DESCR(source), descr)) {
        return (PyArrayObject *)PyObject_CallMethod((PyObject *)source, "astype", "Os", descr,
                                                    fortran ? "F" : "C");
    }
    if (!pyslice_py_moves_as_bytes(descr)) {
        return (PyArrayObject *)PyArray_NewCopy(source, fortran ? NPY_FORTRANORDER : NPY_CORDER);
    }
    PyArrayObject *copy = pyslice_py_new_array(descr, PyArray_NDIM(source),
                                               pyslice_py_shape_of(source), fortran, NULL);
    if (copy != NULL && pyslice_py_transfer(copy, source) < 0) {
        Py_CLEAR(copy);
    }
    return copy;
}

PyArrayObject *pyslice_py_stage(PyArrayObject *source, PyArrayObject *target) {
    if (!pyslice_py_may_overlap(source, target) &&
        !pyslice_py_cast_can_fail(PyArray_DESCR(source), PyArray_DESCR(target))) {
        return (PyArrayObject *)Py_NewRef(source);
    }
    /* A cast can run Python code, which could give the target another dtype. */
    PyObject *descr = Py_NewRef(PyArray_DESCR(target));
    PyArrayObject *copy = pyslice_py_copy(source, (PyArray_Descr *)descr, false);
    Py_DECREF(descr);
    return copy;
}

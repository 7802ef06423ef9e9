#include "python/arrays/arrays.h"

#include "platform/machine.h"

void pyslice_py_describe(PyArrayObject *array, pyslice_py_described *described) {
    const int rank = PyArray_NDIM(array);
    for (int axis = 0; axis < rank; axis++) {
        described->shape[axis] = PyArray_DIM(array, axis);
        described->strides[axis] = PyArray_STRIDE(array, axis);
    }
    described->array = (pyslice_array){PyArray_BYTES(array), PyArray_ITEMSIZE(array), rank,
                                       described->shape, described->strides};
}

void pyslice_py_describe_by_input(PyArrayObject *array, const pyslice_plan *plan,
                                  pyslice_py_described *described) {
    for (int axis = 0; axis < plan->input_rank; axis++) {
        described->shape[axis] = plan->ranges[axis].count;
    }
    pyslice_strides_by_input(plan, pyslice_py_strides_of(array), described->strides);
    described->array = (pyslice_array){PyArray_BYTES(array), PyArray_ITEMSIZE(array),
                                       plan->input_rank, described->shape, described->strides};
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

static PyArrayObject *copy_by_numpy(PyArrayObject *source, PyArray_Descr *descr, bool fortran) {
    if (pyslice_py_same_dtype(PyArray_DESCR(source), descr)) {
        return (PyArrayObject *)PyArray_NewCopy(source, fortran ? NPY_FORTRANORDER : NPY_CORDER);
    }
    return (PyArrayObject *)PyObject_CallMethod((PyObject *)source, "astype", "Os", descr,
                                                fortran ? "F" : "C");
}

static PyArrayObject *copy_through_view(PyArrayObject *array, const pyslice_plan *plan,
                                        PyArray_Descr *descr, bool fortran) {
    PyArrayObject *view = pyslice_py_view(array, plan);
    PyArrayObject *copy = view != NULL ? copy_by_numpy(view, descr, fortran) : NULL;
    Py_XDECREF(view);
    return copy;
}

PyArrayObject *pyslice_py_copy_view(PyArrayObject *array, const pyslice_plan *plan,
                                    PyArray_Descr *descr, bool fortran) {
    pyslice_operation operation;
    if (!pyslice_py_find_copy(descr, PyArray_DESCR(array), &operation)) {
        return copy_through_view(array, plan, descr, fortran);
    }
    int64_t offset = 0;
    int64_t strides[PYSLICE_MAX_RANK];
    if (lay_out(array, plan, &offset, strides) < 0) {
        return NULL;
    }
    const pyslice_array from = {PyArray_BYTES(array) + offset, PyArray_ITEMSIZE(array), plan->rank,
                                plan->shape, strides};
    PyArrayObject *copy = pyslice_py_new_array(descr, plan->rank, plan->shape, fortran, NULL);
    if (copy == NULL) {
        return NULL;
    }
    /* No other thread knows the copy yet, so its strides need not be copied. */
    const pyslice_array to = {PyArray_BYTES(copy), PyArray_ITEMSIZE(copy), plan->rank, plan->shape,
                              pyslice_py_strides_of(copy)};
    npy_intp bytes = to.itemsize;
    for (int axis = 0; axis < plan->rank; axis++) {
        bytes *= plan->shape[axis];
    }
    const pyslice_py_move move = pyslice_py_begin_move(bytes, pyslice_computes(operation));
    pyslice_move_as(&to, &from, operation);
    const int status = pyslice_py_report_cast(pyslice_py_end_move(move), PyArray_DESCR(copy),
                                              PyArray_DESCR(array));
    if (status != 0) {
        Py_CLEAR(copy);
    }
    return status == PYSLICE_PY_AGAIN ? copy_through_view(array, plan, descr, fortran) : copy;
}

unsigned pyslice_py_operate(PyArrayObject *target, PyArrayObject *source,
                            pyslice_operation operation) {
    pyslice_py_described to;
    pyslice_py_described from;
    pyslice_py_describe(target, &to);
    pyslice_py_describe(source, &from);
    const pyslice_py_move move =
        pyslice_py_begin_move(PyArray_NBYTES(target), pyslice_computes(operation));
    pyslice_move_as(&to.array, target == source ? &to.array : &from.array, operation);
    return pyslice_py_end_move(move);
}

int pyslice_py_transfer(PyArrayObject *target, PyArrayObject *source) {
    pyslice_operation operation;
    int status = PYSLICE_PY_AGAIN;
    if (pyslice_py_find_copy(PyArray_DESCR(target), PyArray_DESCR(source), &operation) &&
        pyslice_py_has_shape(target, PyArray_NDIM(source), pyslice_py_shape_of(source))) {
        const unsigned exceptions = pyslice_py_operate(target, source, operation);
        status = pyslice_py_report_cast(exceptions, PyArray_DESCR(target), PyArray_DESCR(source));
    }
    if (status != PYSLICE_PY_AGAIN) {
        return status;
    }
    /* NumPy 1.26 goes on even if making its report of a cast ran out of memory. */
    return PyArray_CopyInto(target, source) < 0 || PyErr_Occurred() ? -1 : 0;
}

int pyslice_py_fill_zeros(PyArrayObject *target) {
    PyArray_Descr *descr = PyArray_DESCR(target);
    if (!pyslice_py_moves_as_bytes(descr)) {
        PyObject *zero = PyArray_Zeros(0, NULL, (PyArray_Descr *)Py_NewRef(descr), 0);
        const int status = zero == NULL ? -1 : PyArray_CopyInto(target, (PyArrayObject *)zero);
        Py_XDECREF(zero);
        return status;
    }
    (void)pyslice_py_operate(target, target, pyslice_zeroing);
    return 0;
}

PyArrayObject *pyslice_py_copy(PyArrayObject *source, PyArray_Descr *descr, bool fortran) {
    pyslice_operation operation;
    if (!pyslice_py_find_copy(descr, PyArray_DESCR(source), &operation)) {
        return copy_by_numpy(source, descr, fortran);
    }
    PyArrayObject *copy = pyslice_py_new_array(descr, PyArray_NDIM(source),
                                               pyslice_py_shape_of(source), fortran, NULL);
    if (copy != NULL && pyslice_py_transfer(copy, source) < 0) {
        Py_CLEAR(copy);
    }
    return copy;
}

int pyslice_py_cast_may_raise(PyArrayObject *source, PyArray_Descr *descr) {
    const pyslice_py_risk risk = pyslice_py_risk_of_cast(PyArray_DESCR(source), descr);
    if (risk == PYSLICE_PY_NO_RISK) {
        return 0;
    }
    const bool is_brief = PyArray_NBYTES(source) < PYSLICE_BRIEF_MOVE_BYTES;
    if (is_brief && risk == PYSLICE_PY_ANY_RISK) {
        return 1; /* Finding out would cost more than a copy. */
    }
    const int raising = pyslice_py_exceptions_that_raise();
    if (raising < 0) {
        return -1;
    }
    if (risk == PYSLICE_PY_NAN_RISK && (raising & PYSLICE_FLOAT_INVALID) == 0) {
        return 0;
    }
    pyslice_operation operation;
    if (is_brief || !pyslice_py_find_copy(descr, PyArray_DESCR(source), &operation)) {
        return 1;
    }
    if (raising == 0 || !pyslice_casts(operation)) {
        return 0;
    }
    operation.action = PYSLICE_REHEARSE;
    const unsigned exceptions = pyslice_py_operate(source, source, operation);
    return (exceptions & ((unsigned)raising | PYSLICE_FLOAT_INVALID)) != 0;
}

PyArrayObject *pyslice_py_stage(PyArrayObject *source, PyArrayObject *target) {
    /* This can run Python code, which could give the target another dtype. */
    PyArray_Descr *descr = (PyArray_Descr *)Py_NewRef(PyArray_DESCR(target));
    const int unsafe =
        pyslice_py_may_overlap(source, target) ? 1 : pyslice_py_cast_may_raise(source, descr);
    PyArrayObject *staged = unsafe < 0    ? NULL
                            : unsafe == 0 ? (PyArrayObject *)Py_NewRef(source)
                                          : pyslice_py_copy(source, descr, false);
    Py_DECREF(descr);
    return staged;
}

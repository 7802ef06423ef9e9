/* whole[piece] += dy, for each piece. */
#include "python/run/run.h"

static bool find_sum(PyArrayObject *target, PyArrayObject *source, pyslice_operation *operation) {
    return pyslice_py_find_sum(PyArray_DESCR(target), PyArray_DESCR(source), operation) &&
           pyslice_py_has_shape(target, PyArray_NDIM(source), pyslice_py_shape_of(source));
}

/* Whether `+=` works in the target's dtype. */
static bool widens_to(PyArray_Descr *from, PyArray_Descr *to) {
    return from->type_num == to->type_num ||
           (pyslice_py_is_numeric(to) && PyArray_CanCastTypeTo(from, to, NPY_SAFE_CASTING));
}

static int add(PyArrayObject *target, PyArrayObject *source) {
    pyslice_operation operation;
    if (widens_to(PyArray_DESCR(source), PyArray_DESCR(target)) &&
        find_sum(target, source, &operation)) {
        return pyslice_py_report_sum(pyslice_py_operate(target, source, operation));
    }
    PyObject *sum = PyNumber_InPlaceAdd((PyObject *)target, (PyObject *)source);
    Py_XDECREF(sum);
    return sum == NULL ? -1 : 0;
}

/* For a cast that is known not to fail. NumPy too casts through a small buffer. */
static int cast_and_add(PyArrayObject *target, PyArrayObject *source) {
    pyslice_operation operation;
    if (pyslice_py_same_dtype(PyArray_DESCR(target), PyArray_DESCR(source))) {
        return add(target, source);
    }
    if (find_sum(target, source, &operation)) {
        return pyslice_py_report_sum(pyslice_py_operate(target, source, operation));
    }
    PyObject *sum = pyslice_py_call(PYSLICE_HOOK_CAST_AND_ADD, "(OO)", target, source);
    Py_XDECREF(sum);
    return sum == NULL ? -1 : 0;
}

/* Sums of numbers can only be refused for their dtypes, which empty arrays find out. */
static int rehearse(PyArrayObject *whole, PyArrayObject *dy) {
    const int64_t none = 0;
    PyArrayObject *target = pyslice_py_restride(whole, 0, 1, &none, &none);
    PyArrayObject *source = target != NULL ? pyslice_py_restride(dy, 0, 1, &none, &none) : NULL;
    const int status = source != NULL ? add(target, source) : -1;
    Py_XDECREF(source);
    Py_XDECREF(target);
    return status;
}

/* Adding objects or strings can fail at any element, so the sums are made in a copy. */
static int add_through_copy(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *dys) {
    PyArrayObject *sums = pyslice_py_copy(whole, PyArray_DESCR(whole), false);
    int status = sums != NULL ? pyslice_py_write_each(walk, sums, dys, add) : -1;
    status = status == 0 ? pyslice_py_transfer(whole, sums) : -1;
    Py_XDECREF(sums);
    return status;
}

int pyslice_py_accumulate(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *dys, bool casts) {
    if (PyDataType_REFCHK(PyArray_DESCR(whole))) {
        return add_through_copy(walk, whole, dys);
    }
    PyArray_Descr *descr = PyArray_DESCR(whole);
    pyslice_operation operation;
    if (casts && (pyslice_py_is_numeric(descr) || pyslice_py_find_sum(descr, descr, &operation))) {
        return pyslice_py_write_each(walk, whole, dys, cast_and_add);
    }
    for (Py_ssize_t i = 0; walk->is_split && i < walk->count; i++) {
        PyArrayObject *dy = (PyArrayObject *)PyTuple_GET_ITEM(dys, i);
        if ((PyObject *)dy != Py_None && PyArray_DESCR(dy) != PyArray_DESCR(whole) &&
            rehearse(whole, dy) < 0) {
            return -1;
        }
    }
    return pyslice_py_write_each(walk, whole, dys, add);
}

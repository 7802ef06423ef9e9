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

/* This and `cast_and_add` give -1, or the core's float faults. NumPy's loops report their own. */
static int add(PyArrayObject *target, PyArrayObject *source) {
    pyslice_operation operation;
    if (widens_to(PyArray_DESCR(source), PyArray_DESCR(target)) &&
        find_sum(target, source, &operation)) {
        return (int)pyslice_py_operate(target, source, operation);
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
        return (int)pyslice_py_operate(target, source, operation);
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

static bool core_adds_all(PyArray_Descr *descr, PyObject *dys, bool casts) {
    PyArray_Descr *last = NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(dys); i++) {
        PyArrayObject *dy = (PyArrayObject *)PyTuple_GET_ITEM(dys, i);
        if ((PyObject *)dy == Py_None || PyArray_DESCR(dy) == last) {
            continue;
        }
        last = PyArray_DESCR(dy);
        pyslice_operation operation;
        if (!(casts || widens_to(last, descr)) || !pyslice_py_find_sum(descr, last, &operation)) {
            return false;
        }
    }
    return true;
}

/* NumPy would report after each piece, so the Python side adds them with its reports held back. */
static int add_pieces_by_numpy(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *dys,
                               bool casts) {
    for (Py_ssize_t i = 0; !casts && i < walk->count; i++) {
        PyArrayObject *dy = (PyArrayObject *)PyTuple_GET_ITEM(dys, i);
        if ((PyObject *)dy != Py_None && PyArray_DESCR(dy) != PyArray_DESCR(whole) &&
            rehearse(whole, dy) < 0) {
            return -1;
        }
    }
    PyObject *views = pyslice_py_views(walk, whole);
    return views == NULL ? -1
                         : pyslice_py_read_faults(pyslice_py_call(PYSLICE_HOOK_ADD_PIECES, "(NOi)",
                                                                  views, dys, casts));
}

int pyslice_py_accumulate(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *dys, bool casts) {
    if (PyDataType_REFCHK(PyArray_DESCR(whole))) {
        return add_through_copy(walk, whole, dys);
    }
    PyArray_Descr *descr = PyArray_DESCR(whole);
    pyslice_operation operation;
    casts =
        casts && (pyslice_py_is_numeric(descr) || pyslice_py_find_sum(descr, descr, &operation));
    const int faults = walk->is_split && !core_adds_all(descr, dys, casts)
                           ? add_pieces_by_numpy(walk, whole, dys, casts)
                           : pyslice_py_write_each(walk, whole, dys, casts ? cast_and_add : add);
    return faults < 0 ? -1 : pyslice_py_report_sum((unsigned)faults);
}

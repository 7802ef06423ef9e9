/* whole[piece] += dy, for each piece. */
#include "python/run/run.h"

#include "platform/machine.h"

#include <float.h>
#include <math.h>

/* NumPy reports them as its settings say, on a small sum that has the same. */
static int report(unsigned faults) {
    const npy_intp count = 2;
    PyObject *left = PyArray_ZEROS(1, &count, NPY_FLOAT32, 0);
    PyObject *right = left != NULL ? PyArray_ZEROS(1, &count, NPY_FLOAT32, 0) : NULL;
    PyObject *sum = NULL;
    if (right != NULL) {
        float *a = PyArray_DATA((PyArrayObject *)left);
        float *b = PyArray_DATA((PyArrayObject *)right);
        a[0] = b[0] = faults & PYSLICE_FLOAT_OVERFLOW ? FLT_MAX : 0;
        a[1] = faults & PYSLICE_FLOAT_INVALID ? INFINITY : 0;
        b[1] = -a[1];
        sum = PyNumber_InPlaceAdd(left, right);
    }
    Py_XDECREF(sum);
    Py_XDECREF(right);
    Py_XDECREF(left);
    return sum == NULL ? -1 : 0;
}

static int add(PyArrayObject *target, PyArrayObject *source) {
    const int type = PyArray_TYPE(target);
    if ((type != NPY_FLOAT32 && type != NPY_FLOAT64) || PyArray_ISBYTESWAPPED(target) ||
        !pyslice_py_can_move(target, source) ||
        !pyslice_py_has_shape(target, PyArray_NDIM(source), pyslice_py_shape_of(source))) {
        PyObject *sum = PyNumber_InPlaceAdd((PyObject *)target, (PyObject *)source);
        Py_XDECREF(sum);
        return sum == NULL ? -1 : 0;
    }
    pyslice_py_described to;
    pyslice_py_described from;
    pyslice_py_describe(target, &to);
    pyslice_py_describe(source, &from);
    PyThreadState *state = pyslice_py_begin_move(PyArray_NBYTES(target));
    (void)pyslice_take_float_faults();
    pyslice_add(&to.array, &from.array, type == NPY_FLOAT32 ? PYSLICE_FLOAT32 : PYSLICE_FLOAT64);
    const unsigned faults = pyslice_take_float_faults();
    pyslice_py_end_move(state);
    return faults == 0 ? 0 : report(faults);
}

/* NumPy casts through a small buffer. */
static int cast_and_add(PyArrayObject *target, PyArrayObject *source) {
    if (pyslice_py_same_dtype(PyArray_DESCR(target), PyArray_DESCR(source))) {
        return add(target, source);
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
    if (casts && pyslice_py_is_numeric(PyArray_DESCR(whole))) {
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

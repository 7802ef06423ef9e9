/* NumPy would convert a tensor in a list without the checks that it needs, so a list must be
 * searched first. The search reads every number anyway, so it fills the array as it goes. */
#include "python/arrays/lists.h"

#include "python/arguments/integers.h"

/* An array of each kind can hold the kinds before it. */
typedef enum { BOOLS, INTS, FLOATS, OTHERS } item_kind;

/* This function and the next write at `to`, in an array of the kind `held`. They return that kind,
 * or a later one at the first item that needs it. */
static inline item_kind put_number(PyObject *item, item_kind held, char *to) {
    if (PyFloat_CheckExact(item)) {
        if (held == FLOATS) {
            *(double *)to = PyFloat_AS_DOUBLE(item);
        }
        return FLOATS;
    }
    int64_t value = item == Py_True;
    if (!PyBool_Check(item) && !pyslice_py_read_exact(item, &value)) {
        return OTHERS;
    }
    if (held == FLOATS) {
        *(double *)to = PyLong_AsDouble(item);
    } else if (held == INTS) {
        *(npy_intp *)to = value;
    } else if (PyBool_Check(item)) {
        *(npy_bool *)to = (npy_bool)value;
    } else {
        return INTS;
    }
    return held;
}

static item_kind put_list(PyObject *list, PyArrayObject *array, int axis, item_kind held,
                          char *to) {
    if (!pyslice_py_is_list(list)) {
        return OTHERS;
    }
    const npy_intp length = PyArray_DIM(array, axis);
    const npy_intp stride = PyArray_STRIDE(array, axis);
    const bool is_last = axis == PyArray_NDIM(array) - 1;
    item_kind needed = held;
    PYSLICE_LOCK(list);
    for (npy_intp i = 0; needed == held && i < length; i++, to += stride) {
        /* Another thread may change this list while an inner one is locked. */
        if (PySequence_Fast_GET_SIZE(list) != length) {
            needed = OTHERS;
        } else if (is_last) {
            needed = put_number(PySequence_Fast_GET_ITEM(list, i), held, to);
        } else {
            PyObject *inner = Py_NewRef(PySequence_Fast_GET_ITEM(list, i));
            needed = put_list(inner, array, axis + 1, held, to);
            Py_DECREF(inner);
        }
    }
    PYSLICE_UNLOCK();
    return needed;
}

PyObject *pyslice_py_read_list(PyObject *x) {
    npy_intp shape[PYSLICE_MAX_RANK];
    int rank = 0;
    PyObject *first = Py_NewRef(x);
    while (first != NULL && pyslice_py_is_list(first) && rank < PYSLICE_MAX_RANK) {
        shape[rank++] = PySequence_Size(first);
        Py_SETREF(first, PySequence_GetItem(first, 0));
    }
    npy_bool unused = 0;
    item_kind kind = first != NULL && rank > 0 ? put_number(first, BOOLS, (char *)&unused) : OTHERS;
    Py_XDECREF(first);

    static const int types[] = {[BOOLS] = NPY_BOOL, [INTS] = NPY_INTP, [FLOATS] = NPY_DOUBLE};
    /* On Windows, NumPy 1 makes narrower integers. */
    while (kind != OTHERS && (kind != INTS || NPY_DEFAULT_INT == NPY_INTP)) {
        const item_kind held = kind;
        PyArrayObject *array = (PyArrayObject *)PyArray_SimpleNew(rank, shape, types[held]);
        kind = array != NULL ? put_list(x, array, 0, held, PyArray_BYTES(array)) : OTHERS;
        if (kind == held) {
            return (PyObject *)array;
        }
        Py_XDECREF(array);
    }
    /* The list may be empty, or be uneven and far smaller than its first items suggest. */
    PyErr_Clear();
    Py_RETURN_NONE;
}

#include "python/arrays/dtypes.h"

bool pyslice_py_same_dtype(PyArray_Descr *a, PyArray_Descr *b) {
    const int same = PyObject_RichCompareBool((PyObject *)a, (PyObject *)b, Py_EQ);
    if (same < 0) {
        PyErr_Clear(); /* NumPy then casts, which is right for equal dtypes too. */
    }
    return same > 0;
}

static PyArray_Descr *element_of(PyArray_Descr *descr) {
    while (PyDataType_HASSUBARRAY(descr)) {
        descr = PyDataType_SUBARRAY(descr)->base;
    }
    return descr;
}

/* Returns a field's (dtype, offset, ...) tuple, as a borrowed reference. */
static PyObject *field_at(PyArray_Descr *record, Py_ssize_t place) {
    return PyDict_GetItem(PyDataType_FIELDS(record),
                          PyTuple_GET_ITEM(PyDataType_NAMES(record), place));
}

static Py_ssize_t field_count(PyArray_Descr *descr) {
    return PyDataType_HASFIELDS(descr) ? PyTuple_GET_SIZE(PyDataType_NAMES(descr)) : 0;
}

static bool is_user_type(PyArray_Descr *descr) {
    return descr->type_num >= NPY_USERDEF && PyDataType_ISLEGACY(descr);
}

bool pyslice_py_moves_as_bytes(PyArray_Descr *descr) {
    if (PyDataType_REFCHK(descr) || PyDataType_ELSIZE(descr) == 0 || !PyDataType_ISLEGACY(descr)) {
        return false;
    }
    if (!PyDataType_HASFIELDS(descr)) {
        return true;
    }
    Py_ssize_t end = 0;
    for (Py_ssize_t i = 0; i < field_count(descr); i++) {
        PyObject *field = field_at(descr, i);
        PyArray_Descr *member = (PyArray_Descr *)PyTuple_GET_ITEM(field, 0);
        if (PyLong_AsSsize_t(PyTuple_GET_ITEM(field, 1)) != end ||
            !pyslice_py_moves_as_bytes(element_of(member))) {
            return false;
        }
        end += PyDataType_ELSIZE(member);
    }
    return end == PyDataType_ELSIZE(descr);
}

bool pyslice_py_is_numeric(PyArray_Descr *descr) { return PyTypeNum_ISNUMBER(descr->type_num); }

bool pyslice_py_holds_numbers(PyArray_Descr *descr) {
    return pyslice_py_is_numeric(descr) || is_user_type(descr);
}

pyslice_py_risk pyslice_py_risk_of_cast(PyArray_Descr *from, PyArray_Descr *to) {
    if (pyslice_py_same_dtype(from, to)) {
        return PYSLICE_PY_NO_RISK;
    }
    if (!pyslice_py_holds_numbers(from) || !pyslice_py_is_numeric(to)) {
        return PYSLICE_PY_ANY_RISK;
    }
    /* Half precision is the one float that an integer can overflow. */
    const bool from_whole = PyTypeNum_ISINTEGER(from->type_num) || PyTypeNum_ISBOOL(from->type_num);
    if (from->type_num == to->type_num || (from_whole && to->type_num != NPY_HALF)) {
        return PYSLICE_PY_NO_RISK;
    }
    if (!PyArray_CanCastTypeTo(from, to, NPY_SAFE_CASTING)) {
        return PYSLICE_PY_ANY_RISK;
    }
    return from_whole ? PYSLICE_PY_NO_RISK : PYSLICE_PY_NAN_RISK;
}

/* Returns whether an item of zero bytes has the value 0. Some of ml_dtypes' floats have no zero. */
static int has_zero(PyArray_Descr *descr) {
    int result = 1;
    for (Py_ssize_t i = 0; result == 1 && i < field_count(descr); i++) {
        result = has_zero(element_of((PyArray_Descr *)PyTuple_GET_ITEM(field_at(descr, i), 0)));
    }
    if (result != 1 || !is_user_type(descr)) {
        return result;
    }
    PyObject *zero = PyArray_Zeros(0, NULL, (PyArray_Descr *)Py_NewRef(descr), 0);
    if (zero != NULL) {
        Py_SETREF(zero, PyObject_CallMethod(zero, "item", NULL));
    }
    result = zero == NULL ? -1 : PyObject_Not(zero);
    Py_XDECREF(zero);
    return result;
}

int pyslice_py_require_zero(PyArray_Descr *descr) {
    const int found = has_zero(descr);
    if (found == 0) {
        pyslice_py_refuse("invalid_dtype",
                          "dtype %S has no zero to fill a gradient with; pass another dtype",
                          descr);
    }
    return found == 1 ? 0 : -1;
}

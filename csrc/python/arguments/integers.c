#include "python/arguments/integers.h"

#include "plan/params.h"

#include <math.h>
#include <string.h>

#include "plan/rule.h"

int pyslice_py_refuse_field(const pyslice_py_field *field, Py_ssize_t position, const char *code,
                            const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *reason = PyUnicode_FromFormatV(format, values);
    va_end(values);
    if (reason == NULL) {
        return -1;
    }
    char op[64] = "";
    if (field->def != NULL) {
        (void)snprintf(op, sizeof op, "%s.%s: ", field->def->dialect, field->def->name);
    }
    const pyslice_label label = pyslice_label_of(field->name, position);
    if (code != NULL) {
        pyslice_py_refuse(code, "%s%s %U", op, label.text, reason);
    } else {
        PyErr_Format(PyExc_TypeError, "%s%s %U", op, label.text, reason);
    }
    Py_DECREF(reason);
    return -1;
}

static int refuse_type(PyObject *object, const pyslice_py_field *field, Py_ssize_t position,
                       const char *wanted) {
    /* A value is shown only if its repr is sure to be short and to run no user's code. */
    if (object == Py_None || PyFloat_CheckExact(object) || PyBool_Check(object)) {
        return pyslice_py_refuse_field(field, position, NULL, "must be %s, not %R", wanted, object);
    }
    return pyslice_py_refuse_field(field, position, NULL, "must be %s, not %s", wanted,
                                   Py_TYPE(object)->tp_name);
}

/* An argument's methods may call pyslice again, whose frames are so large that the stack would end
 * before Python's own limit on recursion. */
enum { MAX_NESTED_READS = 8 };
static _Thread_local int nested_reads;

static int begin_read(const pyslice_py_field *field) {
    if (nested_reads == MAX_NESTED_READS) {
        PyErr_Format(PyExc_RecursionError,
                     "%s is read inside %d other arguments that call pyslice; no more are allowed",
                     field->name, MAX_NESTED_READS);
        return -1;
    }
    nested_reads++;
    return 0;
}

/* Refuses a framework's symbolic length. Asked for its integer, it would give its sample's value,
 * and stay fixed at that. */
static bool is_concrete(PyObject *object, const pyslice_py_field *field) {
    if (PyLong_Check(object) || PyArray_IsScalar(object, Integer)) {
        return true;
    }
    PyObject *none = pyslice_py_call(PYSLICE_HOOK_REFUSE_SYMBOL, "(Os)", object, field->name);
    Py_XDECREF(none);
    return none != NULL;
}

bool pyslice_py_is_integer(PyObject *object) {
    return PyLong_Check(object) ||
           (PyIndex_Check(object) && strcmp(Py_TYPE(object)->tp_name, "Dim") != 0);
}

PyObject *pyslice_py_index(PyObject *object, const pyslice_py_field *field) {
    if (begin_read(field) < 0) {
        return NULL;
    }
    PyObject *number = is_concrete(object, field) ? PyNumber_Index(object) : NULL;
    nested_reads--;
    return number;
}

static int read_whole_float(PyObject *object, const pyslice_py_field *field, Py_ssize_t position,
                            int64_t *value) {
    const double number = PyFloat_AsDouble(object);
    if (number == -1 && PyErr_Occurred()) {
        return -1;
    }
    if (!isfinite(number) || floor(number) != number) {
        return pyslice_py_refuse_field(field, position, "invalid_argument",
                                       "= %S is not whole; only whole numbers are allowed", object);
    }
    if (fabs(number) >= 0x1p63) {
        *value = number > 0 ? INT64_MAX : INT64_MIN;
    } else {
        *value = (int64_t)number;
    }
    return 0;
}

int pyslice_py_read_item(PyObject *object, const pyslice_py_field *field, Py_ssize_t position,
                         int64_t *value) {
    *value = 0;
    if (object == pyslice_py_unknown) {
        return (field->flags & PYSLICE_STATIC) == 0
                   ? 1
                   : pyslice_py_refuse_field(field, position, "unknown_value",
                                             "is ps.UNKNOWN; only a known value is allowed");
    }
    if (PyBool_Check(object) || PyArray_IsScalar(object, Bool)) {
        *value = PyObject_IsTrue(object);
        return field->flags & PYSLICE_PY_BOOLEANS
                   ? 0
                   : refuse_type(object, field, position, "an integer");
    }
    if ((field->flags & PYSLICE_LOOSE) &&
        (PyFloat_Check(object) || PyArray_IsScalar(object, Floating))) {
        return read_whole_float(object, field, position, value);
    }
    if (!pyslice_py_is_integer(object)) {
        return refuse_type(object, field, position, "an integer");
    }
    PyObject *number = pyslice_py_index(object, field);
    if (number == NULL) {
        return -1;
    }
    int overflow = 0;
    *value = PyLong_AsLongLongAndOverflow(number, &overflow);
    Py_DECREF(number);
    if (overflow == 0) {
        return 0;
    }
    *value = overflow > 0 ? INT64_MAX : INT64_MIN;
    return field->flags & PYSLICE_PY_EXACT
               ? pyslice_py_refuse_field(field, position, "overflow", "does not fit in 64 bits")
               : 0;
}

int pyslice_py_read_int(PyObject *object, const char *name, int64_t *value) {
    const pyslice_py_field field = {NULL, name, PYSLICE_STATIC};
    return pyslice_py_read_item(object, &field, -1, value);
}

static int check_length(Py_ssize_t length, const pyslice_py_field *field) {
    const Py_ssize_t limit = (Py_ssize_t)pyslice_list_limit(field->flags);
    return length <= limit
               ? 0
               : pyslice_py_refuse_field(field, -1, "limit_exceeded",
                                         "has %zd entries; at most %zd are allowed", length, limit);
}

static PyObject *snapshot_sequence(PyObject *object, const pyslice_py_field *field) {
    Py_ssize_t length = PySequence_Size(object);
    if (length < 0 && PyErr_ExceptionMatches(PyExc_OverflowError)) {
        PyErr_Clear();
        length = PY_SSIZE_T_MAX;
    }
    if (length < 0 || check_length(length, field) < 0) {
        return NULL;
    }
    /* Items are taken by index, since an iterator need not stop where the length said. */
    PyObject *items = PyTuple_New(length);
    for (Py_ssize_t i = 0; items != NULL && i < length; i++) {
        PyObject *item = PySequence_GetItem(object, i);
        if (item == NULL) {
            Py_CLEAR(items);
        } else {
            PyTuple_SET_ITEM(items, i, item);
        }
    }
    return items;
}

static PyObject *snapshot_array(PyArrayObject *array, const pyslice_py_field *field) {
    const int rank = PyArray_NDIM(array);
    const bool is_row = (field->flags & PYSLICE_LOOSE) && rank == 2 && PyArray_DIM(array, 0) == 1;
    if (rank > 1 && !is_row) {
        pyslice_py_refuse_field(field, -1, "invalid_argument",
                                "has rank %d; only a flat list is allowed", rank);
        return NULL;
    }
    /* Dates and durations would come out of a list as plain integers. */
    if (PyArray_ISDATETIME(array)) {
        pyslice_py_refuse_field(field, -1, NULL, "must hold integers, not %S",
                                PyArray_DESCR(array));
        return NULL;
    }
    if (check_length(PyArray_SIZE(array), field) < 0) {
        return NULL;
    }
    PyObject *items = PyObject_CallMethod((PyObject *)array, "tolist", NULL);
    if (items != NULL && is_row) {
        Py_SETREF(items, PySequence_GetItem(items, 0));
    }
    /* The list is checked again: a subclass may give any, and a 0-d record gives a tuple. */
    if (items != NULL && rank > 0) {
        Py_SETREF(items, snapshot_sequence(items, field));
    } else if (items != NULL && PyTuple_Check(items)) {
        refuse_type(items, field, -1, "an integer");
        Py_CLEAR(items);
    }
    return items;
}

static bool is_sequence(PyObject *object) {
    return PySequence_Check(object) && !PyUnicode_Check(object) && !PyBytes_Check(object) &&
           !PyArray_IsScalar(object, Generic);
}

static bool is_tensor(PyObject *object) {
    if (PyList_Check(object) || PyTuple_Check(object) || PyLong_Check(object) ||
        PyArray_IsScalar(object, Generic)) {
        return false;
    }
    PyObject *type = (PyObject *)Py_TYPE(object);
    return PyObject_HasAttrString(type, "__dlpack__") || PyObject_HasAttrString(type, "__array__");
}

static PyObject *snapshot(PyObject *object, const pyslice_py_field *field) {
    if (PyArray_Check(object)) {
        return snapshot_array((PyArrayObject *)object, field);
    }
    if (!is_tensor(object)) {
        return is_sequence(object) ? snapshot_sequence(object, field) : Py_NewRef(object);
    }
    PyObject *array = pyslice_py_call(PYSLICE_HOOK_INDEX_ARRAY, "(Os)", object, field->name);
    if (array != NULL && !PyArray_Check(array)) {
        refuse_type(object, field, -1, "a sequence of integers");
        Py_CLEAR(array);
    }
    if (array != NULL) {
        Py_SETREF(array, snapshot_array((PyArrayObject *)array, field));
    }
    return array;
}

PyObject *pyslice_py_snapshot(PyObject *object, const pyslice_py_field *field) {
    if (begin_read(field) < 0) {
        return NULL;
    }
    PyObject *items = snapshot(object, field);
    nested_reads--;
    return items;
}

PyObject *pyslice_py_snapshot_list(PyObject *object, const pyslice_py_field *field) {
    PyObject *items = pyslice_py_snapshot(object, field);
    const bool loose = field->flags & PYSLICE_LOOSE;
    if (items == NULL) {
        return NULL;
    }
    if (!PyTuple_CheckExact(items)) {
        if (!loose) {
            refuse_type(items, field, -1, "a sequence of integers");
        }
        Py_SETREF(items, loose ? PyTuple_Pack(1, items) : NULL);
    } else if (loose && PyTuple_GET_SIZE(items) == 1) {
        PyObject *row = pyslice_py_snapshot(PyTuple_GET_ITEM(items, 0), field);
        if (row != NULL && !PyTuple_CheckExact(row)) {
            Py_SETREF(row, PyTuple_Pack(1, row));
        }
        Py_SETREF(items, row);
    }
    return items;
}

int pyslice_py_read_per_axis(PyObject *object, const char *name, int64_t *values, int *count) {
    *count = (int)pyslice_py_read_plain(object, values, PYSLICE_MAX_RANK);
    if (*count >= 0) {
        return 0;
    }
    const pyslice_py_field field = {NULL, name, PYSLICE_STATIC | PYSLICE_PY_EXACT};
    PyObject *items = pyslice_py_snapshot_list(object, &field);
    if (items == NULL) {
        return -1;
    }
    *count = (int)PyTuple_GET_SIZE(items);
    int status = 0;
    if (*count > PYSLICE_MAX_RANK) {
        status =
            pyslice_py_refuse_field(&field, -1, "limit_exceeded",
                                    "has rank %d; at most %d is allowed", *count, PYSLICE_MAX_RANK);
    }
    for (int i = 0; status == 0 && i < *count; i++) {
        status = pyslice_py_read_item(PyTuple_GET_ITEM(items, i), &field, i, &values[i]);
    }
    Py_DECREF(items);
    return status;
}

int pyslice_py_read_shape(PyObject *object, const char *name, int64_t shape[PYSLICE_MAX_RANK],
                          int *rank) {
    if (pyslice_py_read_per_axis(object, name, shape, rank) < 0) {
        return -1;
    }
    for (int axis = 0; axis < *rank; axis++) {
        if (shape[axis] < 0) {
            pyslice_py_refuse("invalid_shape",
                              "%s[%d] = %lld is no concrete length; 0 or more is allowed", name,
                              axis, (long long)shape[axis]);
            return -1;
        }
    }
    return 0;
}

PyObject *pyslice_py_tuple(const int64_t *values, int64_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (int64_t i = 0; tuple != NULL && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);
        if (item == NULL) {
            Py_CLEAR(tuple);
        } else {
            PyTuple_SET_ITEM(tuple, i, item);
        }
    }
    return tuple;
}

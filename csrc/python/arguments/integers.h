/* These functions read integers, and lists of them, from whatever a user passes. */
#ifndef PYSLICE_INTEGERS_H
#define PYSLICE_INTEGERS_H

#include "python/binding.h"

/* A field is the argument that is being read. It gives messages their names, and says which values
 * are accepted. */
typedef struct pyslice_py_field {
    const pyslice_opdef *def; /* It is NULL if the argument belongs to no op. */
    const char *name;
    unsigned flags; /* It holds a parameter's flags, and those below. */
} pyslice_py_field;

enum {
    PYSLICE_PY_BOOLEANS = 1 << 16, /* True and False count as integers. */
    PYSLICE_PY_EXACT = 1 << 17,    /* An integer past 64 bits is refused, and not saturated. */
};

/* Raises a SliceError with this code, or a TypeError if the code is NULL, and returns -1. The
 * message is "op: name[position] <format>". */
int pyslice_py_refuse_field(const pyslice_py_field *field, Py_ssize_t position, const char *code,
                            const char *format, ...);

/* Works as PyIndex_Check, but is false for a Dim, whose `__index__` only explains an error. */
bool pyslice_py_is_integer(PyObject *object);

/* Works as PyNumber_Index, but raises RecursionError if `__index__` calls pyslice too deeply. */
PyObject *pyslice_py_index(PyObject *object, const pyslice_py_field *field);

/* Reads one integer and returns 0, or 1 for ps.UNKNOWN. `position` is -1 for a scalar argument. */
int pyslice_py_read_item(PyObject *object, const pyslice_py_field *field, Py_ssize_t position,
                         int64_t *value);

/* Returns a new reference to a tuple of the items, or to a scalar as it is. The length is checked
 * before anything is copied, and no later change to `object` can reach the tuple. */
PyObject *pyslice_py_snapshot(PyObject *object, const pyslice_py_field *field);

/* Does the same, but always returns a tuple. A scalar is refused unless the field is loose. */
PyObject *pyslice_py_snapshot_list(PyObject *object, const pyslice_py_field *field);

/* Reads an exact int that fits in 64 bits, or returns false. A small one needs no call. */
static inline bool pyslice_py_read_exact(PyObject *object, int64_t *value) {
    if (!PyLong_CheckExact(object)) {
        return false;
    }
    const PyLongObject *number = (const PyLongObject *)object;
#if PY_VERSION_HEX >= 0x030C0000
    if (PyUnstable_Long_IsCompact(number)) {
        *value = PyUnstable_Long_CompactValue(number);
        return true;
    }
#else
    const Py_ssize_t sign = Py_SIZE(object);
    if (sign >= -1 && sign <= 1) {
        *value = sign == 0 ? 0 : sign * (int64_t)number->ob_digit[0];
        return true;
    }
#endif
    int overflow = 0;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0;
}

/* Reads a list or tuple of at most `room` plain ints that fit, running no Python code. Returns
 * their number, or -1, with no exception, for anything else. */
static inline Py_ssize_t pyslice_py_read_plain(PyObject *object, int64_t *values, Py_ssize_t room) {
    if (!pyslice_py_is_list(object)) {
        return -1;
    }
    Py_ssize_t count = -1;
    PYSLICE_LOCK(object);
    const Py_ssize_t size = PySequence_Fast_GET_SIZE(object);
    PyObject *const *items = PySequence_Fast_ITEMS(object);
    if (size <= room) {
        Py_ssize_t i = 0;
        while (i < size && pyslice_py_read_exact(items[i], &values[i])) {
            i++;
        }
        count = i == size ? size : -1;
    }
    PYSLICE_UNLOCK();
    return count;
}

/* Reads up to PYSLICE_MAX_RANK known integers, one for each axis. */
int pyslice_py_read_per_axis(PyObject *object, const char *name, int64_t *values, int *count);

#endif

/* This file reads a mask, which is given as an integer or as a sequence of bits. */
#include "python/arguments/arguments.h"

#include "plan/params.h"
#include "python/arguments/integers.h"

enum { MAX_BITS = 4 * PYSLICE_MAX_ENTRIES, WORDS = PYSLICE_MAX_ENTRIES / 64 };

static int check_width(PyObject *number, const pyslice_py_field *field) {
    PyObject *length = PyObject_CallMethod(number, "bit_length", NULL);
    const Py_ssize_t width = length != NULL ? PyLong_AsSsize_t(length) : -1;
    Py_XDECREF(length);
    if (width > MAX_BITS) {
        return pyslice_py_refuse_field(field, -1, "limit_exceeded",
                                       "has %zd bits; at most %d are allowed", width, MAX_BITS);
    }
    return width < 0 ? -1 : 0;
}

/* An integer's bits are its two's complement, so a negative one sets all the later ones. */
static int mask_of_integer(PyObject *number, const pyslice_py_field *field, pyslice_mask *mask) {
    int overflow = 0;
    const long long small = PyLong_AsLongLongAndOverflow(number, &overflow);
    if (overflow == 0) {
        mask->words[0] = (uint64_t)small;
        for (int i = 1; i < WORDS; i++) {
            mask->words[i] = small < 0 ? UINT64_MAX : 0;
        }
        mask->beyond = small < 0 ? 2 : 0;
        return 0;
    }
    if (check_width(number, field) < 0) {
        return -1;
    }
    PyObject *rest = Py_NewRef(number);
    for (int i = 0; i < WORDS && rest != NULL; i++) {
        mask->words[i] = PyLong_AsUnsignedLongLongMask(rest);
        Py_SETREF(rest, PyObject_CallMethod(rest, "__rshift__", "i", 64));
    }
    if (rest != NULL) {
        Py_SETREF(rest, PyObject_CallMethod(rest, "bit_count", NULL));
    }
    if (rest == NULL) {
        return -1;
    }
    const Py_ssize_t later = PyLong_AsSsize_t(rest);
    mask->beyond = overflow < 0 || later > 1 ? 2 : (int)later;
    Py_DECREF(rest);
    return 0;
}

static PyObject *bits_of_integer(PyObject *number, const pyslice_py_field *field) {
    const pyslice_py_field exact = {field->def, field->name, PYSLICE_PY_EXACT};
    int64_t value = 0;
    if (pyslice_py_read_item(number, &exact, -1, &value) < 0) {
        return NULL;
    }
    if (value < 0) {
        pyslice_py_refuse_field(field, -1, "invalid_argument",
                                "= %lld is negative; bits, or 0 and up, are allowed",
                                (long long)value);
        return NULL;
    }
    int64_t bits[64];
    int count = 0;
    for (; value != 0; value >>= 1) {
        bits[count++] = value & 1;
    }
    return pyslice_py_tuple(bits, count);
}

static int read_integer(PyObject *object, const pyslice_py_field *field, pyslice_param_type form,
                        pyslice_mask *mask, PyObject **value) {
    if (!pyslice_py_is_integer(object) || PyBool_Check(object)) {
        return pyslice_py_refuse_field(
            field, -1, object == pyslice_py_unknown ? "unknown_value" : NULL,
            "must be an integer or a sequence of bits, not %s", Py_TYPE(object)->tp_name);
    }
    PyObject *number = pyslice_py_index(object, field);
    int status = number != NULL ? mask_of_integer(number, field, mask) : -1;
    if (status == 0 && value != NULL) {
        *value = form == PYSLICE_MASK ? Py_NewRef(number) : bits_of_integer(number, field);
        status = *value == NULL ? -1 : 0;
    }
    Py_XDECREF(number);
    return status;
}

static int read_bits(PyObject *items, const pyslice_py_field *field, pyslice_param_type form,
                     pyslice_mask *mask, PyObject **value) {
    const Py_ssize_t count = PyTuple_GET_SIZE(items);
    int64_t bits[MAX_BITS];
    char digits[MAX_BITS + 2] = "0";
    *mask = (pyslice_mask){.beyond = 0};
    for (Py_ssize_t i = 0; i < count; i++) {
        if (pyslice_py_read_item(PyTuple_GET_ITEM(items, i), field, i, &bits[i]) < 0) {
            return -1;
        }
        if (bits[i] != 0 && bits[i] != 1) {
            return pyslice_py_refuse_field(field, i, "invalid_argument",
                                           "= %lld is no bit; 0 and 1 are allowed",
                                           (long long)bits[i]);
        }
        digits[count - i] = bits[i] ? '1' : '0';
        pyslice_add_mask_bit(mask, i, bits[i] != 0);
    }
    if (value == NULL) {
        return 0;
    }
    *value =
        form == PYSLICE_MASK ? PyLong_FromString(digits, NULL, 2) : pyslice_py_tuple(bits, count);
    return *value == NULL ? -1 : 0;
}

int pyslice_py_read_mask(const pyslice_opdef *def, const pyslice_param *param, PyObject *object,
                         pyslice_mask *mask, PyObject **value) {
    const pyslice_py_field field = {def, param->name,
                                    PYSLICE_STATIC | PYSLICE_PACKED | PYSLICE_PY_BOOLEANS};
    PyObject *items =
        PyLong_CheckExact(object) ? Py_NewRef(object) : pyslice_py_snapshot(object, &field);
    if (items == NULL) {
        return -1;
    }
    const int status = PyTuple_CheckExact(items)
                           ? read_bits(items, &field, param->type, mask, value)
                           : read_integer(items, &field, param->type, mask, value);
    Py_DECREF(items);
    return status;
}

/* This file applies the core's index printer to Python's own index objects. */
#include "python/binding.h"

/* Reads a bound, which is a number, None or UNKNOWN. For the last two, it adds `open` or `unknown`
 * to the rule's flags. */
static int read_bound(PyObject *object, int64_t *value, uint8_t open, uint8_t unknown,
                      pyslice_rule *rule) {
    if (object == Py_None || object == pyslice_py_unknown) {
        rule->flags |= object == Py_None ? open : unknown;
        return 0;
    }
    return pyslice_py_read_int(object, "index", value);
}

static int read_entry(PyObject *object, pyslice_entry *entry) {
    pyslice_rule *rule = &entry->rule;
    *entry = (pyslice_entry){.rule = {.step = 1}, .kind = PYSLICE_TAKE};
    if (object == Py_None || object == Py_Ellipsis) {
        entry->kind = object == Py_None ? PYSLICE_NEW_AXIS : PYSLICE_ELLIPSIS;
        return 0;
    }
    if (!PySlice_Check(object)) {
        rule->bounds_mode = PYSLICE_SIZED;
        return read_bound(object, &rule->start, 0, PYSLICE_UNKNOWN_START, rule);
    }
    const PySliceObject *slice = (const PySliceObject *)object;
    if (read_bound(slice->start, &rule->start, PYSLICE_OPEN_START, PYSLICE_UNKNOWN_START, rule) <
            0 ||
        read_bound(slice->stop, &rule->stop, PYSLICE_OPEN_STOP, PYSLICE_UNKNOWN_STOP, rule) < 0) {
        return -1;
    }
    return read_bound(slice->step, &rule->step, 0, PYSLICE_UNKNOWN_STEP, rule);
}

static PyObject *format_index(PyObject *Py_UNUSED(module), PyObject *index) {
    if (!PyTuple_Check(index) || PyTuple_GET_SIZE(index) > INT_MAX) {
        PyErr_SetString(PyExc_TypeError, "an index to print must be a tuple of entries");
        return NULL;
    }
    const int count = (int)PyTuple_GET_SIZE(index);
    pyslice_entry *entries =
        PyMem_Malloc(((size_t)count * sizeof *entries) + PYSLICE_INDEX_TEXT_SIZE(count));
    if (entries == NULL) {
        return PyErr_NoMemory();
    }
    int status = 0;
    for (int i = 0; status == 0 && i < count; i++) {
        status = read_entry(PyTuple_GET_ITEM(index, i), &entries[i]);
    }
    char *text = (char *)&entries[count];
    PyObject *result =
        status == 0 ? PyUnicode_FromStringAndSize(text, pyslice_format_index(entries, count, text))
                    : NULL;
    PyMem_Free(entries);
    return result;
}

static PyMethodDef methods[] = {
    {"format_index", format_index, METH_O, "The canonical text of an index, valid or not."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_notation(PyObject *module) { return PyModule_AddFunctions(module, methods); }

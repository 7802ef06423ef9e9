/* This file tells arguments of plain numbers, which C reads, from those that Python must read. It
 * runs no Python code, and raises nothing. */
#include "python/arguments/arguments.h"

/* Types are known by their names, since their modules may not be loaded. */
static inline bool may_be_expression(PyObject *object) {
    if (PyLong_CheckExact(object)) {
        return false;
    }
    const char *type = Py_TYPE(object)->tp_name;
    return PyUnicode_Check(object) || strcmp(type, "Dim") == 0 || strcmp(type, "Polynomial") == 0;
}

static inline bool may_be_in_item(PyObject *object) {
    const PySliceObject *slice = (const PySliceObject *)object;
    return PySlice_Check(object)
               ? may_be_expression(slice->start) || may_be_expression(slice->stop) ||
                     may_be_expression(slice->step)
               : may_be_expression(object);
}

static bool may_be_in_argument(PyObject *object) {
    if (!pyslice_py_is_list(object)) {
        return may_be_in_item(object);
    }
    bool found = false;
    PYSLICE_LOCK(object);
    PyObject *const *items = PySequence_Fast_ITEMS(object);
    for (Py_ssize_t i = 0; !found && i < PySequence_Fast_GET_SIZE(object); i++) {
        found = may_be_in_item(items[i]);
    }
    PYSLICE_UNLOCK();
    return found;
}

/* Returns whether the core's parser reads all of the text, or finds too many entries in it. Any
 * other refusal may be hasty: "::0 + 1" starts as a step of 0 does. This function is not inlined,
 * so that other ops do not pay for its large frame. */
Py_NO_INLINE static bool is_plain_index(PyObject *text) {
    if (!PyUnicode_IS_ASCII(text)) {
        return false;
    }
    pyslice_entry entries[PYSLICE_MAX_ENTRIES];
    pyslice_spec spec = {.entries = entries};
    pyslice_error error;
    const pyslice_status status =
        pyslice_parse_index(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), &spec, &error);
    return status == PYSLICE_OK || status == PYSLICE_LIMIT_EXCEEDED;
}

bool pyslice_py_may_have_expressions(const pyslice_opdef *def, PyObject *const *objects) {
    for (int i = 0; def->params[i].name != NULL; i++) {
        PyObject *object = objects[i];
        if (object == NULL || PyLong_CheckExact(object)) {
            continue;
        }
        const bool is_index_text = def->params[i].type == PYSLICE_INDEX && PyUnicode_Check(object);
        if (is_index_text ? !is_plain_index(object) : may_be_in_argument(object)) {
            return true;
        }
    }
    return false;
}

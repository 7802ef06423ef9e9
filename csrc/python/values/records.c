#include "python/values/records.h"

int pyslice_py_add_records(PyObject *module, pyslice_py_record_type *const *records) {
    for (; *records != NULL; records++) {
        pyslice_py_record_type *record = *records;
        PyStructSequence_Desc description = {record->name, NULL, record->fields, 0};
        while (record->fields[description.n_in_sequence].name != NULL) {
            description.n_in_sequence++;
        }
        record->type = PyStructSequence_NewType(&description);
        if (record->type == NULL || PyModule_AddType(module, record->type) < 0) {
            return -1;
        }
    }
    return 0;
}

PyObject *pyslice_py_record(const pyslice_py_record_type *record, ...) {
    va_list arguments;
    va_start(arguments, record);
    PyObject *values = Py_VaBuildValue(record->format, arguments);
    va_end(arguments);
    PyObject *made = values != NULL ? PyStructSequence_New(record->type) : NULL;
    assert(made == NULL || PyTuple_GET_SIZE(values) == Py_SIZE(made));
    for (Py_ssize_t i = 0; made != NULL && i < PyTuple_GET_SIZE(values); i++) {
        PyStructSequence_SetItem(made, i, Py_NewRef(PyTuple_GET_ITEM(values, i)));
    }
    Py_XDECREF(values);
    return made;
}

void pyslice_py_append(PyObject **list, PyObject *item) {
    if (item == NULL || PyList_Append(*list, item) < 0) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}

PyObject *pyslice_py_tuple_of(pyslice_py_item_maker *make, const void *items, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple != NULL && i < count; i++) {
        PyObject *item = make(items, i);
        if (item == NULL) {
            Py_CLEAR(tuple);
        } else {
            PyTuple_SET_ITEM(tuple, i, item);
        }
    }
    return tuple;
}

#include "python/values/records.h"

#include "plan/rule.h"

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

/* ---- Rules and splits, whose fields pyslice/spec.h explains ---- */

static pyslice_py_record_type rule_record = {
    .name = PYSLICE_RECORD_NAME("Rule"),
    .format = "(NNNLiiOOO)",
    .fields = {{"start", "Any"},
               {"stop", "Any"},
               {"step", "Any"},
               {"min_length", "int"},
               {"bounds_mode", "int"},
               {"drop_mode", "int"},
               {"is_known", "bool"},
               {"is_sized", "bool"},
               {"is_whole", "bool"}},
};

static pyslice_py_record_type split_record = {
    .name = PYSLICE_RECORD_NAME("SplitSpec"),
    .format = "(NNzLLLOO)",
    .fields = {{"axis", "Any"},
               {"kind", "int | None"},
               {"name", "str"},
               {"number", "int"},
               {"rest", "int"},
               {"pieces_if_empty", "int"},
               {"may_drop_tail", "bool"},
               {"drop_axis", "bool"}},
};

PyObject *pyslice_py_bound(int64_t value, bool is_open, bool is_unknown) {
    if (is_unknown) {
        return Py_NewRef(pyslice_py_unknown);
    }
    return is_open ? Py_NewRef(Py_None) : PyLong_FromLongLong(value);
}

PyObject *pyslice_py_rule(const pyslice_rule *rule) {
    const unsigned flags = rule->flags;
    PyObject *start =
        pyslice_py_bound(rule->start, flags & PYSLICE_OPEN_START, flags & PYSLICE_UNKNOWN_START);
    PyObject *stop = start == NULL ? NULL
                                   : pyslice_py_bound(rule->stop, flags & PYSLICE_OPEN_STOP,
                                                      flags & PYSLICE_UNKNOWN_STOP);
    PyObject *step =
        stop == NULL ? NULL : pyslice_py_bound(rule->step, false, flags & PYSLICE_UNKNOWN_STEP);
    const bool is_known = !(flags & PYSLICE_UNKNOWN_BOUNDS);
    const bool is_sized = pyslice_rule_is_sized(rule);
    const bool is_whole = is_known && start == Py_None && stop == Py_None && rule->step == 1 &&
                          rule->drop_mode == PYSLICE_KEEP;
    return pyslice_py_record(&rule_record, start, stop, step, (long long)rule->min_length,
                             rule->bounds_mode, rule->drop_mode, pyslice_py_bool(is_known),
                             pyslice_py_bool(is_sized), pyslice_py_bool(is_whole));
}

PyObject *pyslice_py_split(const pyslice_split_spec *split) {
    PyObject *axis = pyslice_py_bound(split->axis, false, split->unknown_axis);
    PyObject *kind =
        axis == NULL ? NULL : pyslice_py_bound(split->kind, split->unknown_pieces, false);
    return pyslice_py_record(&split_record, axis, kind, split->name, (long long)split->number,
                             (long long)split->rest, (long long)split->pieces_if_empty,
                             pyslice_py_bool(split->may_drop_tail),
                             pyslice_py_bool(split->drop_axis));
}

int pyslice_py_init_rules(PyObject *module) {
    return pyslice_py_add_records(module,
                                  (pyslice_py_record_type *[]){&rule_record, &split_record, NULL});
}

/* The core's route finder and its survey of splits, for pyslice._translation. */
#include "python/analysis/reasoning.h"

#include "translate/translate.h"

static int read_tools(PyObject *tuple, pyslice_target_op *target_ops, int *count) {
    if (PyTuple_GET_SIZE(tuple) > PYSLICE_MAX_TARGET_OPS) {
        PyErr_Format(PyExc_ValueError, "a target has at most %d tools", PYSLICE_MAX_TARGET_OPS);
        return -1;
    }
    *count = (int)PyTuple_GET_SIZE(tuple);
    for (int i = 0; i < *count; i++) {
        unsigned abilities = 0;
        int bounds_mode = 0;
        int reach = 0;
        int removal = 0;
        long long max_value = 0;
        long long reserved_stop = 0;
        if (!PyArg_Parse(PyTuple_GET_ITEM(tuple, i), "(IiiiLL)", &abilities, &bounds_mode, &reach,
                         &removal, &max_value, &reserved_stop)) {
            return -1;
        }
        if (max_value < 1) {
            PyErr_SetString(PyExc_ValueError, "a tool's max_value must be positive");
            return -1;
        }
        target_ops[i] = (pyslice_target_op){abilities,
                                            (pyslice_bounds_mode)bounds_mode,
                                            (pyslice_bounds_support)reach,
                                            (pyslice_removal)removal,
                                            max_value,
                                            reserved_stop};
    }
    return 0;
}

static PyObject *bound(bool is_open, int64_t value) {
    return is_open ? Py_NewRef(Py_None) : PyLong_FromLongLong(value);
}

static PyObject *entry_of(const pyslice_route_op *leg, int index) {
    const pyslice_rule *rule = &leg->rules[index];
    if (leg->is_new[index]) {
        return Py_NewRef(Py_None);
    }
    PyObject *start = bound(rule->flags & PYSLICE_OPEN_START, rule->start);
    PyObject *stop = start == NULL ? NULL : bound(rule->flags & PYSLICE_OPEN_STOP, rule->stop);
    PyObject *entry = stop == NULL
                          ? NULL
                          : Py_BuildValue("(OOLO)", start, stop, (long long)rule->step,
                                          rule->drop_mode == PYSLICE_DROP ? Py_True : Py_False);
    Py_XDECREF(start);
    Py_XDECREF(stop);
    return entry;
}

/* Python's exception is set when this fails. */
static pyslice_status append_leg(void *route, const pyslice_route_op *leg) {
    PyObject *entries = PyTuple_New(leg->count);
    for (int i = 0; entries != NULL && i < leg->count; i++) {
        PyObject *entry = entry_of(leg, i);
        if (entry == NULL) {
            Py_CLEAR(entries);
        } else {
            PyTuple_SET_ITEM(entries, i, entry);
        }
    }
    PyObject *item = entries == NULL ? NULL : Py_BuildValue("(iO)", leg->target_op, entries);
    const bool appended = item != NULL && PyList_Append(route, item) == 0;
    Py_XDECREF(entries);
    Py_XDECREF(item);
    return appended ? PYSLICE_OK : PYSLICE_OUT_OF_MEMORY;
}

static PyObject *find_route(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *op = NULL;
    PyObject *encoded = NULL;
    PyObject *tuple = NULL;
    pyslice_chain chain;
    pyslice_shape shape;
    pyslice_target_op target_ops[PYSLICE_MAX_TARGET_OPS];
    int count = 0;
    if (!PyArg_ParseTuple(args, "OOO!", &op, &encoded, &PyTuple_Type, &tuple) ||
        read_tools(tuple, target_ops, &count) < 0 || pyslice_py_chain_of(op, &chain) < 0 ||
        pyslice_py_read_dims(encoded, &shape) < 0) {
        return NULL;
    }
    PyObject *route = PyList_New(0);
    pyslice_error error;
    if (route == NULL || pyslice_find_route(chain, &shape, target_ops, count, append_leg, route,
                                            &error) == PYSLICE_OK) {
        return route;
    }
    Py_DECREF(route);
    return PyErr_Occurred() ? NULL : pyslice_py_raise(&error);
}

static PyObject *tuple_or_none(const int64_t *values, int64_t count) {
    return values == NULL || count < 0 ? Py_NewRef(Py_None) : pyslice_py_tuple(values, count);
}

static PyObject *survey_cut(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *op = NULL;
    PyObject *encoded = NULL;
    pyslice_chain chain;
    pyslice_shape shape;
    if (!PyArg_ParseTuple(args, "OO", &op, &encoded) || pyslice_py_chain_of(op, &chain) < 0 ||
        pyslice_py_read_dims(encoded, &shape) < 0) {
        return NULL;
    }
    if (pyslice_find_split(chain) < 0) {
        PyErr_SetString(PyExc_ValueError, "the op has no split");
        return NULL;
    }
    pyslice_split_survey survey;
    pyslice_error error;
    if (pyslice_survey_split(chain, &shape, &survey, &error) != PYSLICE_OK) {
        return pyslice_py_raise(&error);
    }
    const pyslice_split_spec *split = &survey.split;
    PyObject *sizes = tuple_or_none(survey.sizes, survey.count);
    PyObject *indices = sizes == NULL ? NULL : tuple_or_none(survey.indices, survey.count - 1);
    pyslice_release(survey.sizes);
    pyslice_release(survey.indices);
    PyObject *result =
        indices == NULL
            ? NULL
            : Py_BuildValue("(iLOLiLLLOOLLL)", (int)split->kind, (long long)split->number,
                            split->drop_axis ? Py_True : Py_False, (long long)split->axis,
                            survey.rank, (long long)survey.min_length, (long long)survey.max_length,
                            (long long)survey.count, sizes, indices, (long long)survey.covered,
                            (long long)survey.first_size, (long long)split->pieces_if_empty);
    Py_XDECREF(sizes);
    Py_XDECREF(indices);
    return result;
}

static PyMethodDef methods[] = {
    {"find_route", find_route, METH_VARARGS, "The fewest ops of a target that do what an op does."},
    {"survey_cut", survey_cut, METH_VARARGS, "What the split of an op does on a shape."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_translation(PyObject *module) { return PyModule_AddFunctions(module, methods); }

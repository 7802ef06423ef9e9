/* This file gives Python the core's route finder and its survey of splits. translate.h explains the
 * records' fields. */
#include "python/analysis/reasoning.h"

#include "translate/translate.h"

/* `rules` has None for a new axis. */
static pyslice_py_record_type route_op_record = {
    .name = PYSLICE_RECORD_NAME("RouteOp"),
    .format = "(iN)",
    .fields = {{"target_op", "int"}, {"rules", "tuple[Rule | None, ...]"}},
};

static pyslice_py_record_type no_route_record = {
    .name = PYSLICE_RECORD_NAME("NoRoute"),
    .format = "(si)",
    .fields = {{"message", "str"}, {"obstacle", "int"}},
};

static pyslice_py_record_type survey_record = {
    .name = PYSLICE_RECORD_NAME("SplitSurvey"),
    .format = "(NiLLLNNLL)",
    .fields = {{"split", "SplitSpec"},
               {"rank", "int"},
               {"min_length", "int"},
               {"max_length", "int"},
               {"pieces", "int"},
               {"sizes", "tuple[int, ...] | None"},
               {"indices", "tuple[int, ...] | None"},
               {"covered", "int"},
               {"first_size", "int"}},
};

/* Reads a target op from an object that has an attribute for each field. */
static int read_target_op(PyObject *object, int64_t max_value, pyslice_target_op *op) {
    static const char *const names[] = {"abilities", "bounds_mode", "bounds_support", "removal",
                                        "reserved_stop"};
    int64_t fields[Py_ARRAY_LENGTH(names)];
    for (size_t i = 0; i < Py_ARRAY_LENGTH(names); i++) {
        PyObject *field = PyObject_GetAttrString(object, names[i]);
        const int status = field != NULL ? pyslice_py_read_int(field, names[i], &fields[i]) : -1;
        Py_XDECREF(field);
        if (status < 0) {
            return -1;
        }
    }
    *op = (pyslice_target_op){(unsigned)fields[0],
                              (pyslice_bounds_mode)fields[1],
                              (pyslice_bounds_support)fields[2],
                              (pyslice_removal)fields[3],
                              max_value,
                              fields[4]};
    return 0;
}

static int read_target_ops(PyObject *tuple, int64_t max_value, pyslice_target_op *ops) {
    if (PyTuple_GET_SIZE(tuple) > PYSLICE_MAX_TARGET_OPS || max_value < 1) {
        PyErr_Format(PyExc_ValueError, "a target has at most %d ops, and a positive max_value",
                     PYSLICE_MAX_TARGET_OPS);
        return -1;
    }
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        if (read_target_op(PyTuple_GET_ITEM(tuple, i), max_value, &ops[i]) < 0) {
            return -1;
        }
    }
    return 0;
}

static PyObject *make_rule(const void *of, int index) {
    const pyslice_route_op *op = of;
    return op->is_new[index] ? Py_NewRef(Py_None) : pyslice_py_rule(&op->rules[index]);
}

/* Appends an op to the list that `route` points to. A failure clears the list. */
static pyslice_status append_op(void *route, const pyslice_route_op *op) {
    PyObject *rules = pyslice_py_tuple_of(make_rule, op, op->count);
    pyslice_py_append(route, pyslice_py_record(&route_op_record, op->target_op, rules));
    return *(PyObject **)route != NULL ? PYSLICE_OK : PYSLICE_OUT_OF_MEMORY;
}

static PyObject *find_route(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *op = NULL;
    PyObject *encoded = NULL;
    PyObject *tuple = NULL;
    long long max_value = 0;
    pyslice_chain chain;
    pyslice_shape shape;
    pyslice_target_op ops[PYSLICE_MAX_TARGET_OPS];
    if (!PyArg_ParseTuple(args, "OOO!L", &op, &encoded, &PyTuple_Type, &tuple, &max_value) ||
        read_target_ops(tuple, max_value, ops) < 0 || pyslice_py_chain_of(op, &chain) < 0 ||
        pyslice_py_read_dims(encoded, &shape) < 0) {
        return NULL;
    }
    PyObject *route = PyList_New(0);
    pyslice_obstacle obstacle = PYSLICE_OBSTACLE_OTHER;
    pyslice_error error;
    if (route == NULL ||
        pyslice_find_route(chain, &shape, ops, (int)PyTuple_GET_SIZE(tuple), append_op,
                           (void *)&route, &obstacle, &error) == PYSLICE_OK ||
        route == NULL) {
        return route;
    }
    Py_DECREF(route);
    return error.status == PYSLICE_UNTRANSLATABLE
               ? pyslice_py_record(&no_route_record, error.message, (int)obstacle)
               : pyslice_py_raise(&error);
}

static PyObject *tuple_or_none(const int64_t *values, int64_t count) {
    return values == NULL || count < 0 ? Py_NewRef(Py_None) : pyslice_py_tuple(values, count);
}

static PyObject *survey_split(PyObject *Py_UNUSED(module), PyObject *args) {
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
    PyObject *sizes = tuple_or_none(survey.sizes, survey.count);
    PyObject *indices = sizes == NULL ? NULL : tuple_or_none(survey.indices, survey.count - 1);
    PyObject *split = indices == NULL ? NULL : pyslice_py_split(&survey.split);
    pyslice_release(survey.sizes);
    pyslice_release(survey.indices);
    return pyslice_py_record(&survey_record, split, survey.rank, (long long)survey.min_length,
                             (long long)survey.max_length, (long long)survey.count, sizes, indices,
                             (long long)survey.covered, (long long)survey.first_size);
}

static PyMethodDef methods[] = {
    {"find_route", find_route, METH_VARARGS, "The fewest ops of a target that do what an op does."},
    {"survey_split", survey_split, METH_VARARGS, "What the split of an op does on a shape."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_translation(PyObject *module) {
    pyslice_py_record_type *const records[] = {&route_op_record, &no_route_record, &survey_record,
                                               NULL};
    return pyslice_py_add_records(module, records) < 0 ? -1
                                                       : PyModule_AddFunctions(module, methods);
}

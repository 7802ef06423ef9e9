/* Ops whose bounds are expressions. To the core such a bound is unknown. */
#include "python/ops/op.h"

/* So that other refusals run no Python. Types go by name, since their modules may not be loaded. */
static bool may_be_expression(PyObject *object) {
    const char *type = Py_TYPE(object)->tp_name;
    return PyUnicode_Check(object) || strcmp(type, "Dim") == 0 || strcmp(type, "Polynomial") == 0;
}

static bool may_be_in_entry(PyObject *object) {
    const PySliceObject *slice = (const PySliceObject *)object;
    return PySlice_Check(object)
               ? may_be_expression(slice->start) || may_be_expression(slice->stop) ||
                     may_be_expression(slice->step)
               : may_be_expression(object);
}

static bool may_be_in_argument(PyObject *object) {
    if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) {
        return may_be_in_entry(object);
    }
    PyObject *items = PySequence_Tuple(object); /* another thread may change a list */
    bool found = false;
    for (Py_ssize_t i = 0; items != NULL && !found && i < PyTuple_GET_SIZE(items); i++) {
        found = may_be_in_entry(PyTuple_GET_ITEM(items, i));
    }
    Py_XDECREF(items);
    return found;
}

PyObject *pyslice_py_retry_with_expressions(pyslice_py_hook hook, const pyslice_opdef *def,
                                            PyObject *const *objects, int count) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError) &&
        !PyErr_ExceptionMatches(pyslice_py_slice_error)) {
        return NULL;
    }
    PyObject *refusal[3];
    PyErr_Fetch(&refusal[0], &refusal[1], &refusal[2]);
    bool is_worth_it = false;
    for (int i = 0; i < count && !is_worth_it && !PyErr_Occurred(); i++) {
        is_worth_it = objects[i] != NULL && may_be_in_argument(objects[i]);
    }
    if (!is_worth_it && !PyErr_Occurred()) {
        PyErr_Restore(refusal[0], refusal[1], refusal[2]);
        return NULL;
    }
    PyObject *given = is_worth_it ? PyDict_New() : NULL;
    for (int i = 0; given != NULL && i < count; i++) {
        if (objects[i] != NULL &&
            PyDict_SetItemString(given, def->params[i].name, objects[i]) < 0) {
            Py_CLEAR(given);
        }
    }
    PyObject *op =
        given != NULL ? pyslice_py_call(hook, "(ON)", pyslice_py_class_of(def), given) : NULL;
    if (op == Py_None) {
        Py_DECREF(op);
        PyErr_Restore(refusal[0], refusal[1], refusal[2]);
        return NULL;
    }
    for (int i = 0; i < 3; i++) {
        Py_XDECREF(refusal[i]);
    }
    return op;
}

static PyObject *with_expressions(PyObject *Py_UNUSED(module), PyObject *args) {
    pyslice_py_op *plain = NULL;
    PyObject *values = NULL;
    PyObject *bounds = NULL;
    PyObject *names = NULL;
    if (!PyArg_ParseTuple(args, "O!O!OS", &pyslice_py_op_type, &plain, &PyTuple_Type, &values,
                          &bounds, &names)) {
        return NULL;
    }
    if (Py_IS_TYPE(plain, &pyslice_py_chain_type) || plain->op.unknown_name == NULL ||
        PyTuple_GET_SIZE(values) != PyTuple_GET_SIZE(plain->values)) {
        return PyErr_Format(PyExc_ValueError, "only an op with unknown values takes expressions");
    }
    pyslice_py_op *op =
        (pyslice_py_op *)pyslice_py_construct(plain->op.def, PySequence_Fast_ITEMS(plain->values));
    if (op == NULL) {
        return NULL;
    }
    Py_SETREF(op->values, Py_NewRef(values));
    op->expressions = PyTuple_Pack(2, bounds, names);
    op->op.unbound_names = PyBytes_AS_STRING(names);
    if (op->expressions == NULL) {
        Py_CLEAR(op);
    }
    return (PyObject *)op;
}

static PyObject *join_ops(PyObject *Py_UNUSED(module), PyObject *args) {
    return pyslice_py_join_ops(args);
}

static PyMethodDef methods[] = {
    {"join_ops", join_ops, METH_VARARGS,
     "A chain of these ops, which may have any number of names."},
    {"with_expressions", with_expressions, METH_VARARGS,
     "A copy of an op, with these values for its arguments and these bounds for its unknowns."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_expressions(PyObject *module) {
    return PyModule_AddIntConstant(module, "MAX_NAMES", PYSLICE_PY_MAX_NAMES) < 0
               ? -1
               : PyModule_AddFunctions(module, methods);
}

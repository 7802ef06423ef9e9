/* This file evaluates the core's formulas in an algebra that is made of Python functions. */
#include "python/analysis/tracing.h"

#include "symbolic/formulas.h"

static pyslice_py_record_type formula_record = {
    .name = PYSLICE_RECORD_NAME("Formulas"),
    .format = "(OOO)",
    .fields = {{"holds", "Any"}, {"first", "Any"}, {"size", "Any"}},
};

typedef struct {
    pyslice_algebra base;
    PyObject *functions; /* a tuple with a function for each pyslice_operator */
    PyObject *kept;      /* a list that owns the terms */
    bool failed;
} algebra;

static pyslice_term keep(algebra *self, PyObject *made) {
    self->failed = made == NULL || PyList_Append(self->kept, made) < 0;
    Py_XDECREF(made);
    return self->failed ? NULL : made;
}

static pyslice_term make_number(pyslice_algebra *base, int64_t value) {
    algebra *self = (algebra *)base;
    return self->failed ? NULL : keep(self, PyLong_FromLongLong(value));
}

static pyslice_term apply(pyslice_algebra *base, pyslice_operator operation,
                          const pyslice_term *operands, int count) {
    algebra *self = (algebra *)base;
    if (self->failed) {
        return NULL;
    }
    PyObject *objects[] = {operands[0], operands[1], count > 2 ? operands[2] : NULL};
    PyObject *function = PyTuple_GET_ITEM(self->functions, operation);
    return keep(self, PyObject_Vectorcall(function, objects, (size_t)count, NULL));
}

static int begin_algebra(PyObject *functions, algebra *self) {
    if (PyTuple_GET_SIZE(functions) != PYSLICE_TERM_OPERATORS) {
        PyErr_SetString(PyExc_ValueError, "an algebra has a function for each operator");
        return -1;
    }
    *self = (algebra){{make_number, apply}, functions, PyList_New(0), false};
    return self->kept == NULL ? -1 : 0;
}

static PyObject *make_formula(const algebra *self, pyslice_formula formula) {
    return self->failed
               ? NULL
               : pyslice_py_record(&formula_record, formula.holds, formula.first, formula.count);
}

typedef PyObject *entry_question(algebra *in, const pyslice_entry *entry, PyObject *const *terms);

/* Finds the entry that `args` name, and asks `question` of it with its start, stop and length. */
static PyObject *ask_of_entry(PyObject *args, entry_question *question) {
    PyObject *functions = NULL;
    PyObject *op = NULL;
    PyObject *terms[3];
    int rank = 0;
    int number = 0;
    pyslice_binding binding;
    bool bound = false;
    if (!PyArg_ParseTuple(args, "O!OiiOOO", &PyTuple_Type, &functions, &op, &rank, &number,
                          &terms[0], &terms[1], &terms[2]) ||
        pyslice_py_bind_op(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_entry *entry = pyslice_py_entry_of(binding.spec, number);
    if (entry != NULL && (entry->rule.flags & PYSLICE_UNKNOWN_STEP)) {
        return PyErr_Format(PyExc_ValueError, "a formula needs a known step");
    }
    algebra in;
    if (entry == NULL || begin_algebra(functions, &in) < 0) {
        return NULL;
    }
    PyObject *result = question(&in, entry, terms);
    Py_DECREF(in.kept);
    return result;
}

static PyObject *make_taken(algebra *in, const pyslice_entry *entry, PyObject *const *terms) {
    return make_formula(in,
                        pyslice_formulate_entry(&in->base, entry, terms[0], terms[1], terms[2]));
}

static PyObject *make_run_check(algebra *in, const pyslice_entry *entry, PyObject *const *terms) {
    PyObject *runs = pyslice_formulate_run_check(&in->base, entry, terms[0], terms[1], terms[2]);
    return Py_XNewRef(runs);
}

static PyObject *formulate_entry(PyObject *Py_UNUSED(module), PyObject *args) {
    return ask_of_entry(args, make_taken);
}

static PyObject *formulate_run_check(PyObject *Py_UNUSED(module), PyObject *args) {
    return ask_of_entry(args, make_run_check);
}

static PyObject *make_pieces(algebra *in, const pyslice_split_formula *whole, PyObject *indexes) {
    const pyslice_split_spec *split = whole->split;
    const bool is_listed = pyslice_split_is_listed(split);
    const int64_t count = is_listed ? split->number + (split->kind == PYSLICE_SPLIT_INDICES)
                                    : PyTuple_GET_SIZE(indexes);
    PyObject *pieces = in->failed ? NULL : PyList_New(0);
    pyslice_formula piece = {NULL, NULL, NULL};
    for (int64_t i = 0; pieces != NULL && i < count; i++) {
        piece = is_listed
                    ? pyslice_formulate_listed_piece(&in->base, whole, i, i > 0 ? &piece : NULL)
                    : pyslice_formulate_piece(&in->base, whole, PyTuple_GET_ITEM(indexes, i));
        pyslice_py_append(&pieces, make_formula(in, piece));
    }
    return pieces;
}

static PyObject *formulate_split(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *functions = NULL;
    PyObject *op = NULL;
    PyObject *values = NULL;
    PyObject *length = NULL;
    PyObject *indexes = NULL;
    pyslice_binding binding;
    bool bound = false;
    if (!PyArg_ParseTuple(args, "O!OO!OO!", &PyTuple_Type, &functions, &op, &PyTuple_Type, &values,
                          &length, &PyTuple_Type, &indexes) ||
        pyslice_py_bind_split(op, PYSLICE_ANY_RANK, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_split_spec *split = &binding.spec->split;
    if (PyTuple_GET_SIZE(values) != (pyslice_split_is_listed(split) ? split->number : 1) ||
        (split->unknown_pieces && split->kind != PYSLICE_SPLIT_EVERY)) {
        return PyErr_Format(PyExc_ValueError, "a formula needs each of a split's values");
    }
    algebra in;
    if (begin_algebra(functions, &in) < 0) {
        return NULL;
    }
    const pyslice_split_formula whole = pyslice_formulate_split(
        &in.base, split, (const pyslice_term *)PySequence_Fast_ITEMS(values), length);
    PyObject *pieces = make_pieces(&in, &whole, indexes);
    PyObject *result =
        pieces == NULL ? NULL : Py_BuildValue("(OON)", whole.holds, whole.pieces, pieces);
    Py_DECREF(in.kept);
    return result;
}

static PyMethodDef methods[] = {
    {"formulate_entry", formulate_entry, METH_VARARGS, "What one entry takes, as terms."},
    {"formulate_run_check", formulate_run_check, METH_VARARGS,
     "Return what one entry also needs in order to run, unless the op's result is empty."},
    {"formulate_split", formulate_split, METH_VARARGS,
     "Where a split is valid, how many pieces it makes, and some of them, as terms."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_formulas(PyObject *module) {
    return pyslice_py_add_records(module, (pyslice_py_record_type *[]){&formula_record, NULL}) < 0
               ? -1
               : PyModule_AddFunctions(module, methods);
}

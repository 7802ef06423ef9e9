/* The core's answers about partial shapes, as the plain tuples of pyslice/_stubs/reasoning.pyi. */
#include "python/analysis/reasoning.h"

typedef struct request {
    pyslice_reasoner *reasoner;
    pyslice_shape shape;
    pyslice_chain chains[2];
    bool refusals;
    pyslice_error error;
} request;

/* Returns NULL with an exception, or with the request's error set. */
typedef PyObject *answerer(request *asked);

/* `args` are the encoded shape, as many ops as `format` takes, and for two of them a flag. */
static PyObject *answer(answerer *respond, PyObject *args, const char *format) {
    PyObject *encoded = NULL;
    PyObject *ops[2] = {NULL, NULL};
    int refusals = 0;
    request asked;
    if (!PyArg_ParseTuple(args, format, &encoded, &ops[0], &ops[1], &refusals) ||
        pyslice_py_read_dims(encoded, &asked.shape) < 0) {
        return NULL;
    }
    for (int i = 0; i < 2 && ops[i] != NULL; i++) {
        if (pyslice_py_chain_of(ops[i], &asked.chains[i]) < 0) {
            return NULL;
        }
    }
    asked.refusals = refusals != 0;
    asked.reasoner = pyslice_open_reasoner();
    if (asked.reasoner == NULL) {
        return PyErr_NoMemory();
    }
    PyObject *result = respond(&asked);
    pyslice_close_reasoner(asked.reasoner);
    return result != NULL || PyErr_Occurred() ? result : pyslice_py_raise(&asked.error);
}

static PyObject *as_bool(bool value) { return value ? Py_True : Py_False; }

static PyObject *make_inferred_dim(const void *dims, int index) {
    const pyslice_inferred_dim *dim = (const pyslice_inferred_dim *)dims + index;
    if (dim->min == dim->max) {
        return PyLong_FromLongLong(dim->min);
    }
    const pyslice_dim *exact = &dim->exact;
    return Py_BuildValue(
        "LLOKOiLLN", (long long)dim->min, (long long)dim->max, as_bool(dim->unbounded),
        (unsigned long long)dim->origins, as_bool(dim->from_nowhere), dim->source,
        (long long)exact->min, (long long)exact->max,
        dim->unchanged ? Py_NewRef(Py_None) : pyslice_py_stages(exact->stages, exact->stage_count));
}

static bool append_shape(void *list, const pyslice_inferred *shape, int64_t repeats) {
    PyObject *dims = shape->rank == PYSLICE_ANY_RANK
                         ? Py_NewRef(Py_None)
                         : pyslice_py_tuple_of(make_inferred_dim, shape->dims, shape->rank);
    PyObject *run = Py_BuildValue("NL", dims, (long long)repeats);
    const bool appended = run != NULL && PyList_Append(list, run) == 0;
    Py_XDECREF(run);
    return appended;
}

static PyObject *inferred_shapes(request *asked) {
    PyObject *runs = PyList_New(0);
    if (runs != NULL && pyslice_infer(asked->reasoner, asked->chains[0], &asked->shape,
                                      append_shape, runs, &asked->error) != PYSLICE_OK) {
        Py_CLEAR(runs);
    }
    return runs;
}

static PyObject *counterexample(request *asked) {
    pyslice_verdict verdict;
    if (pyslice_decide_equivalence(asked->reasoner, asked->chains[0], asked->chains[1],
                                   &asked->shape, asked->refusals, &verdict,
                                   &asked->error) != PYSLICE_OK) {
        return NULL;
    }
    return verdict.equivalent ? Py_NewRef(Py_None)
                              : pyslice_py_tuple(verdict.counterexample, verdict.rank);
}

static PyObject *make_cell(const void *cells, int index) {
    const pyslice_periodic_range *cell = (const pyslice_periodic_range *)cells + index;
    const int64_t fields[] = {cell->first, cell->last, cell->period, cell->phase, cell->width};
    return pyslice_py_tuple(fields, sizeof fields / sizeof *fields);
}

static PyObject *make_lengths(const void *box, int variable) {
    const pyslice_lengths *lengths = ((const pyslice_lengths *const *)box)[variable];
    return pyslice_py_tuple_of(make_cell, lengths->ranges, lengths->count);
}

typedef struct ranked_validity {
    pyslice_validity validity;
    int rank;
} ranked_validity;

static PyObject *make_box(const void *found, int index) {
    const ranked_validity *all = found;
    const pyslice_lengths *const *box =
        index == 0 ? all->validity.fitting : all->validity.boxes[index - 1];
    return pyslice_py_tuple_of(make_lengths, (const void *)box, all->rank);
}

static PyObject *valid_boxes(request *asked) {
    ranked_validity found = {.rank = asked->shape.rank};
    if (pyslice_find_validity(asked->reasoner, asked->chains[0], &asked->shape, &found.validity,
                              &asked->error) != PYSLICE_OK) {
        return NULL;
    }
    return pyslice_py_tuple_of(make_box, &found, found.validity.count + 1);
}

static PyObject *make_bound(int64_t value, bool is_open) {
    return is_open ? Py_NewRef(Py_None) : PyLong_FromLongLong(value);
}

static PyObject *make_index_entry(const void *rules, int index) {
    const pyslice_rule *rule = (const pyslice_rule *)rules + index;
    if (rule->drop_mode == PYSLICE_DROP) {
        return PyLong_FromLongLong(rule->start);
    }
    if (rule->bounds_mode != PYSLICE_CLAMPED) {
        return Py_NewRef(Py_None);
    }
    PyObject *start = make_bound(rule->start, rule->flags & PYSLICE_OPEN_START);
    PyObject *stop = make_bound(rule->stop, rule->flags & PYSLICE_OPEN_STOP);
    PyObject *step = make_bound(rule->step, rule->step == 1);
    PyObject *entry = start && stop && step ? PySlice_New(start, stop, step) : NULL;
    Py_XDECREF(start);
    Py_XDECREF(stop);
    Py_XDECREF(step);
    return entry;
}

static PyObject *make_axis_entries(const void *axes, int index) {
    const pyslice_axis_form *axis = (const pyslice_axis_form *)axes + index;
    return pyslice_py_tuple_of(make_index_entry, axis->rules, axis->rule_count);
}

static PyObject *make_result_axis(const void *form, int index) {
    const pyslice_form *whole = form;
    return Py_BuildValue("iO", whole->sources[index], as_bool(whole->emptied[index]));
}

static PyObject *normal_form(request *asked) {
    pyslice_form form;
    if (pyslice_normalize(asked->reasoner, asked->chains[0], &asked->shape, &form, &asked->error) !=
        PYSLICE_OK) {
        return NULL;
    }
    PyObject *axes = pyslice_py_tuple_of(make_axis_entries, form.axes, form.input_rank);
    return axes == NULL
               ? NULL
               : Py_BuildValue("NN", axes, pyslice_py_tuple_of(make_result_axis, &form, form.rank));
}

static PyObject *make_graph_part(const void *parts, int index) {
    const pyslice_graph_part *part = (const pyslice_graph_part *)parts + index;
    const pyslice_floor_line *length = &part->length;
    return Py_BuildValue("LLLKKi", (long long)part->domain.first, (long long)part->domain.last,
                         (long long)length->value, (unsigned long long)length->jump,
                         (unsigned long long)length->period, length->sign);
}

static bool has_rank(request *asked, int rank) {
    pyslice_set_error(&asked->error, PYSLICE_RANK_MISMATCH, "expected %d dims", rank);
    return asked->shape.rank == rank;
}

static PyObject *graph(request *asked) {
    const pyslice_graph_part *parts = NULL;
    int count = 0;
    if (!has_rank(asked, 1) || pyslice_graph_dim(asked->reasoner, &asked->shape.dims[0], &parts,
                                                 &count, &asked->error) != PYSLICE_OK) {
        return NULL;
    }
    return pyslice_py_tuple_of(make_graph_part, parts, count);
}

static PyObject *sameness(request *asked) {
    const pyslice_dim *dims = asked->shape.dims;
    bool equal = false;
    if (!has_rank(asked, 2) || pyslice_dims_equal(asked->reasoner, &dims[0], &dims[1], &equal,
                                                  &asked->error) != PYSLICE_OK) {
        return NULL;
    }
    return PyBool_FromLong(equal);
}

static PyObject *infer_shapes(PyObject *Py_UNUSED(module), PyObject *args) {
    return answer(inferred_shapes, args, "OO");
}

static PyObject *find_counterexample(PyObject *Py_UNUSED(module), PyObject *args) {
    return answer(counterexample, args, "OOOp");
}

static PyObject *find_valid_boxes(PyObject *Py_UNUSED(module), PyObject *args) {
    return answer(valid_boxes, args, "OO");
}

static PyObject *find_normal_form(PyObject *Py_UNUSED(module), PyObject *args) {
    return answer(normal_form, args, "OO");
}

static PyObject *graph_dim(PyObject *Py_UNUSED(module), PyObject *args) {
    return answer(graph, args, "O");
}

static PyObject *dims_equal(PyObject *Py_UNUSED(module), PyObject *args) {
    return answer(sameness, args, "O");
}

static PyMethodDef methods[] = {
    {"encode_dims", pyslice_py_encode_dims, METH_O, NULL},
    {"infer_shapes", infer_shapes, METH_VARARGS, NULL},
    {"find_counterexample", find_counterexample, METH_VARARGS, NULL},
    {"find_valid_boxes", find_valid_boxes, METH_VARARGS, NULL},
    {"find_normal_form", find_normal_form, METH_VARARGS, NULL},
    {"graph_dim", graph_dim, METH_VARARGS, NULL},
    {"dims_equal", dims_equal, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_reasoning(PyObject *module) { return PyModule_AddFunctions(module, methods); }

/* This file gives Python the core's answers about partial shapes. pyslice/symbolic.h explains the
 * records' fields. */
#include "python/analysis/reasoning.h"

/* `first` and `last` are the ends of the source's variable. `stages` are in their stored form, or
 * None if the length is the source's own. */
static pyslice_py_record_type inferred_dim_record = {
    .name = PYSLICE_RECORD_NAME("InferredDim"),
    .format = "(LLOKOiLLN)",
    .fields = {{"min", "int"},
               {"max", "int"},
               {"unbounded", "bool"},
               {"origins", "int"},
               {"from_nowhere", "bool"},
               {"source", "int"},
               {"first", "int"},
               {"last", "int"},
               {"stages", "tuple[tuple[int, ...], ...] | None"}},
};

/* This is the shape of `repeats` results in a row. */
static pyslice_py_record_type inferred_shape_record = {
    .name = PYSLICE_RECORD_NAME("InferredShape"),
    .format = "(NL)",
    .fields = {{"dims", "tuple[int | InferredDim, ...] | None"}, {"repeats", "int"}},
};

static pyslice_py_record_type periodic_range_record = {
    .name = PYSLICE_RECORD_NAME("PeriodicRange"),
    .format = "(LLLLL)",
    .fields =
        {{"first", "int"}, {"last", "int"}, {"period", "int"}, {"phase", "int"}, {"width", "int"}},
};

static pyslice_py_record_type validity_record = {
    .name = PYSLICE_RECORD_NAME("Validity"),
    .format = "(NN)",
    .fields = {{"fitting", "tuple[tuple[PeriodicRange, ...], ...]"},
               {"boxes", "tuple[tuple[tuple[PeriodicRange, ...], ...], ...]"}},
};

/* `rules` has an item for each input axis, and the other two have one for each result axis. */
static pyslice_py_record_type form_record = {
    .name = PYSLICE_RECORD_NAME("NormalForm"),
    .format = "(NNN)",
    .fields = {{"rules", "tuple[tuple[Rule, ...], ...]"},
               {"sources", "tuple[int, ...]"},
               {"emptied", "tuple[bool, ...]"}},
};

/* A part has the ends of its domain, and then the fields of its floor line. */
static pyslice_py_record_type graph_part_record = {
    .name = PYSLICE_RECORD_NAME("GraphPart"),
    .format = "(LLLKKi)",
    .fields = {{"first", "int"},
               {"last", "int"},
               {"value", "int"},
               {"jump", "int"},
               {"period", "int"},
               {"sign", "int"}},
};

/* These are a question's arguments, as Python gave them. The ops that it does not take are NULL. */
typedef struct arguments {
    PyObject *encoded;
    PyObject *ops[2];
    int refusals;
    int allow_unknown;
} arguments;

typedef struct request {
    pyslice_reasoner *reasoner;
    pyslice_shape shape;
    pyslice_chain chains[2];
    bool refusals;
    bool allow_unknown;
    pyslice_error error;
} request;

/* An answerer that fails returns NULL, and sets either an exception or the request's error. */
typedef PyObject *answerer(request *asked);

static PyObject *answer(answerer *respond, arguments given) {
    request asked;
    if (pyslice_py_read_dims(given.encoded, &asked.shape) < 0) {
        return NULL;
    }
    for (int i = 0; i < 2 && given.ops[i] != NULL; i++) {
        if (pyslice_py_chain_of(given.ops[i], &asked.chains[i]) < 0) {
            return NULL;
        }
    }
    asked.refusals = given.refusals != 0;
    asked.allow_unknown = given.allow_unknown != 0;
    asked.reasoner = pyslice_open_reasoner();
    if (asked.reasoner == NULL) {
        return PyErr_NoMemory();
    }
    PyObject *result = respond(&asked);
    pyslice_close_reasoner(asked.reasoner);
    return result != NULL || PyErr_Occurred() ? result : pyslice_py_raise(&asked.error);
}

static PyObject *make_inferred_dim(const void *dims, int index) {
    const pyslice_inferred_dim *dim = (const pyslice_inferred_dim *)dims + index;
    if (dim->min == dim->max) {
        return PyLong_FromLongLong(dim->min);
    }
    const pyslice_dim *exact = &dim->exact;
    return pyslice_py_record(&inferred_dim_record, (long long)dim->min, (long long)dim->max,
                             pyslice_py_bool(dim->unbounded), (unsigned long long)dim->origins,
                             pyslice_py_bool(dim->from_nowhere), dim->source, (long long)exact->min,
                             (long long)exact->max,
                             dim->unchanged ? Py_NewRef(Py_None)
                                            : pyslice_py_stages(exact->stages, exact->stage_count));
}

/* Appends a shape to the list that `list` points to. A failure clears the list. */
static bool append_shape(void *list, const pyslice_inferred *shape, int64_t repeats) {
    if (PyErr_CheckSignals() < 0) {
        Py_CLEAR(*(PyObject **)list);
        return false;
    }
    PyObject *dims = shape->rank == PYSLICE_ANY_RANK
                         ? Py_NewRef(Py_None)
                         : pyslice_py_tuple_of(make_inferred_dim, shape->dims, shape->rank);
    pyslice_py_append(list, pyslice_py_record(&inferred_shape_record, dims, (long long)repeats));
    return *(PyObject **)list != NULL;
}

static PyObject *inferred_shapes(request *asked) {
    PyObject *shapes = PyList_New(0);
    if (shapes != NULL &&
        pyslice_infer(asked->reasoner, asked->chains[0], &asked->shape, append_shape,
                      (void *)&shapes, &asked->error) != PYSLICE_OK) {
        Py_CLEAR(shapes);
    }
    return shapes;
}

static PyObject *counterexample(request *asked) {
    pyslice_verdict verdict;
    if (pyslice_decide_equivalence(asked->reasoner, asked->chains[0], asked->chains[1],
                                   &asked->shape, asked->refusals, &verdict,
                                   &asked->error) != PYSLICE_OK) {
        return NULL;
    }
    if (verdict.equivalent) {
        Py_RETURN_NONE;
    }
    PyObject *shape = pyslice_py_tuple(verdict.counterexample, verdict.rank);
    return shape == NULL
               ? NULL
               : Py_BuildValue("(NN)", shape, pyslice_py_tuple(verdict.values, verdict.rank));
}

static PyObject *make_periodic_range(const void *ranges, int index) {
    const pyslice_periodic_range *range = (const pyslice_periodic_range *)ranges + index;
    return pyslice_py_record(&periodic_range_record, (long long)range->first,
                             (long long)range->last, (long long)range->period,
                             (long long)range->phase, (long long)range->width);
}

static PyObject *make_lengths(const void *box, int variable) {
    const pyslice_lengths *lengths = ((const pyslice_lengths *const *)box)[variable];
    return pyslice_py_tuple_of(make_periodic_range, lengths->ranges, lengths->count);
}

typedef struct ranked_validity {
    pyslice_validity validity;
    int rank;
} ranked_validity;

static PyObject *make_box(const void *found, int index) {
    const ranked_validity *all = found;
    return pyslice_py_tuple_of(make_lengths, (const void *)all->validity.boxes[index], all->rank);
}

static PyObject *validity(request *asked) {
    ranked_validity found = {.rank = asked->shape.rank};
    if (pyslice_find_validity(asked->reasoner, asked->chains[0], &asked->shape,
                              asked->allow_unknown, &found.validity, &asked->error) != PYSLICE_OK) {
        return NULL;
    }
    PyObject *fitting =
        pyslice_py_tuple_of(make_lengths, (const void *)found.validity.fitting, found.rank);
    PyObject *boxes =
        fitting == NULL ? NULL : pyslice_py_tuple_of(make_box, &found, found.validity.count);
    return pyslice_py_record(&validity_record, fitting, boxes);
}

static PyObject *make_rule(const void *rules, int index) {
    return pyslice_py_rule((const pyslice_rule *)rules + index);
}

static PyObject *make_axis_rules(const void *axes, int index) {
    const pyslice_axis_form *axis = (const pyslice_axis_form *)axes + index;
    return pyslice_py_tuple_of(make_rule, axis->rules, axis->rule_count);
}

static PyObject *make_source(const void *sources, int index) {
    return PyLong_FromLong(((const int8_t *)sources)[index]);
}

static PyObject *make_bool(const void *values, int index) {
    return PyBool_FromLong(((const bool *)values)[index]);
}

static PyObject *normal_form(request *asked) {
    pyslice_form form;
    if (pyslice_normalize(asked->reasoner, asked->chains[0], &asked->shape, &form, &asked->error) !=
        PYSLICE_OK) {
        return NULL;
    }
    PyObject *rules = pyslice_py_tuple_of(make_axis_rules, form.axes, form.input_rank);
    PyObject *sources =
        rules == NULL ? NULL : pyslice_py_tuple_of(make_source, form.sources, form.rank);
    PyObject *emptied =
        sources == NULL ? NULL : pyslice_py_tuple_of(make_bool, form.emptied, form.rank);
    return pyslice_py_record(&form_record, rules, sources, emptied);
}

static PyObject *make_graph_part(const void *parts, int index) {
    const pyslice_graph_part *part = (const pyslice_graph_part *)parts + index;
    const pyslice_floor_line *length = &part->length;
    return pyslice_py_record(&graph_part_record, (long long)part->domain.first,
                             (long long)part->domain.last, (long long)length->value,
                             (unsigned long long)length->jump, (unsigned long long)length->period,
                             length->sign);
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
    arguments given = {.encoded = NULL};
    if (!PyArg_ParseTuple(args, "OO", &given.encoded, &given.ops[0])) {
        return NULL;
    }
    return answer(inferred_shapes, given);
}

static PyObject *find_counterexample(PyObject *Py_UNUSED(module), PyObject *args) {
    arguments given = {.encoded = NULL};
    if (!PyArg_ParseTuple(args, "OOOp", &given.encoded, &given.ops[0], &given.ops[1],
                          &given.refusals)) {
        return NULL;
    }
    return answer(counterexample, given);
}

static PyObject *find_validity(PyObject *Py_UNUSED(module), PyObject *args) {
    arguments given = {.encoded = NULL};
    if (!PyArg_ParseTuple(args, "OO|p", &given.encoded, &given.ops[0], &given.allow_unknown)) {
        return NULL;
    }
    return answer(validity, given);
}

static PyObject *find_normal_form(PyObject *Py_UNUSED(module), PyObject *args) {
    arguments given = {.encoded = NULL};
    if (!PyArg_ParseTuple(args, "OO", &given.encoded, &given.ops[0])) {
        return NULL;
    }
    return answer(normal_form, given);
}

static PyObject *graph_dim(PyObject *Py_UNUSED(module), PyObject *encoded) {
    return answer(graph, (arguments){.encoded = encoded});
}

static PyObject *dims_equal(PyObject *Py_UNUSED(module), PyObject *encoded) {
    return answer(sameness, (arguments){.encoded = encoded});
}

static PyMethodDef methods[] = {
    {"encode_dims", pyslice_py_encode_dims, METH_O, NULL},
    {"read_stage", pyslice_py_read_stage, METH_O, NULL},
    {"infer_shapes", infer_shapes, METH_VARARGS, NULL},
    {"find_counterexample", find_counterexample, METH_VARARGS, NULL},
    {"find_validity", find_validity, METH_VARARGS, NULL},
    {"find_normal_form", find_normal_form, METH_VARARGS, NULL},
    {"graph_dim", graph_dim, METH_O, NULL},
    {"dims_equal", dims_equal, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_reasoning(PyObject *module) {
    pyslice_py_record_type *const records[] = {&pyslice_py_stage_record, &inferred_dim_record,
                                               &inferred_shape_record,   &periodic_range_record,
                                               &validity_record,         &form_record,
                                               &graph_part_record,       NULL};
    return pyslice_py_add_records(module, records) < 0 ? -1
                                                       : PyModule_AddFunctions(module, methods);
}

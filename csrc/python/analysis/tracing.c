/* This file shows Python the steps of resolving an op, so that it can explain them and reason about
 * them. */
#include "python/analysis/tracing.h"

static pyslice_py_record_type entry_record = {
    .name = PYSLICE_RECORD_NAME("SpecEntry"),
    .format = "(iiLzzLN)",
    .fields = {{"kind", "int"},
               {"position", "int"},
               {"axis", "int"},
               {"start_name", "str | None"},
               {"stop_name", "str | None"},
               {"run_min_length", "int"},
               {"rule", "Rule"}},
};

/* The last entry is `others`. Unless the op fits the rank, `axes` and `slots` are None. */
static pyslice_py_record_type spec_record = {
    .name = PYSLICE_RECORD_NAME("Spec"),
    .format = "(NNNOOi)",
    .fields = {{"entries", "tuple[SpecEntry, ...]"},
               {"axes", "tuple[int, ...] | None"},
               {"slots", "tuple[int, ...] | None"},
               {"by_axis", "bool"},
               {"needs_rank", "bool"},
               {"certainty", "int"}},
};

/* This is a rule applied to one length. Each pair is a start and a stop, and `taken` is a
 * pyslice_range. */
static pyslice_py_record_type placed_record = {
    .name = PYSLICE_RECORD_NAME("Placed"),
    .format = "(z(LL)(LL)N)",
    .fields = {{"refusal", "str | None"},
               {"wrapped", "tuple[int, int]"},
               {"clamped", "tuple[int, int]"},
               {"taken", "Taken"}},
};

static pyslice_py_record_type taken_record = {
    .name = PYSLICE_RECORD_NAME("Taken"),
    .format = "(LLL)",
    .fields = {{"first", "int"}, {"size", "int"}, {"step", "int"}},
};

/* A run is neighbouring pieces of one size. */
static pyslice_py_record_type run_record = {
    .name = PYSLICE_RECORD_NAME("Run"),
    .format = "(LLLL)",
    .fields = {{"piece", "int"}, {"repeats", "int"}, {"start", "int"}, {"size", "int"}},
};

enum { OTHERS = -1 }; /* As an entry's number, this stands for the spec's `others`. */

int pyslice_py_bind_op(PyObject *object, int rank, pyslice_binding *binding, bool *bound) {
    pyslice_chain chain;
    if (pyslice_py_chain_of(object, &chain) < 0) {
        return -1;
    }
    if (chain.count != 1 || rank < PYSLICE_ANY_RANK || rank > PYSLICE_MAX_RANK) {
        PyErr_SetString(PyExc_ValueError, "a trace needs one op, and a rank or -1");
        return -1;
    }
    pyslice_error error;
    *bound = rank >= 0 && pyslice_bind(chain.ops[0], rank, binding, &error) == PYSLICE_OK;
    if (!*bound) {
        binding->spec = &chain.ops[0]->spec;
    }
    return 0;
}

const pyslice_entry *pyslice_py_entry_of(const pyslice_spec *spec, int number) {
    if (number < OTHERS || number >= spec->count) {
        PyErr_SetString(PyExc_ValueError, "no such entry");
        return NULL;
    }
    return number == OTHERS ? &spec->others : &spec->entries[number];
}

static PyObject *make_entry(const void *of, int number) {
    const pyslice_spec *spec = of;
    const pyslice_entry *entry = number < spec->count ? &spec->entries[number] : &spec->others;
    return pyslice_py_record(&entry_record, entry->kind, entry->position, (long long)entry->axis,
                             entry->start_name, entry->stop_name, (long long)entry->run_min_length,
                             pyslice_py_rule(&entry->rule));
}

static PyObject *make_axes(const pyslice_binding *binding) {
    const pyslice_spec *spec = binding->spec;
    int64_t numbers[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < binding->rank; axis++) {
        const pyslice_entry *entry = binding->axes[axis];
        numbers[axis] = entry == &spec->others ? OTHERS : entry - spec->entries;
    }
    return pyslice_py_tuple(numbers, binding->rank);
}

static PyObject *make_slots(const pyslice_binding *binding) {
    int64_t sources[PYSLICE_MAX_RANK + PYSLICE_MAX_ENTRIES];
    for (int slot = 0; slot < binding->slot_count; slot++) {
        sources[slot] = (int64_t)binding->slots[slot];
    }
    return pyslice_py_tuple(sources, binding->slot_count);
}

static PyObject *trace_slice(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *op = NULL;
    int rank = 0;
    pyslice_binding binding;
    bool bound = false;
    if (!PyArg_ParseTuple(args, "Oi", &op, &rank) ||
        pyslice_py_bind_op(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_spec *spec = binding.spec;
    const bool has_axes = bound && !spec->is_split && spec->certainty == PYSLICE_KNOWN_AXES;
    PyObject *axes = has_axes ? make_axes(&binding) : Py_NewRef(Py_None);
    PyObject *slots = axes != NULL && has_axes ? make_slots(&binding) : Py_XNewRef(axes);
    PyObject *entries =
        slots != NULL ? pyslice_py_tuple_of(make_entry, spec, spec->count + 1) : NULL;
    return pyslice_py_record(&spec_record, entries, axes, slots, pyslice_py_bool(spec->by_axis),
                             pyslice_py_bool(spec->needs_rank), (int)spec->certainty);
}

static PyObject *trace_entry(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *op = NULL;
    int rank = 0;
    int number = 0;
    long long length = 0;
    pyslice_binding binding;
    bool bound = false;
    if (!PyArg_ParseTuple(args, "OiiL", &op, &rank, &number, &length) ||
        pyslice_py_bind_op(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_entry *entry = pyslice_py_entry_of(binding.spec, number);
    if (entry == NULL || length < 0) {
        return entry == NULL ? NULL : PyErr_Format(PyExc_ValueError, "a negative length");
    }
    const pyslice_rule *rule = &entry->rule;
    if (rule->flags & PYSLICE_UNKNOWN_BOUNDS) {
        Py_RETURN_NONE;
    }
    pyslice_range range = {0, 0, 1};
    pyslice_bounds bounds;
    const pyslice_status status = pyslice_apply_rule(rule, length, &range, &bounds);
    PyObject *taken = pyslice_py_record(&taken_record, (long long)range.start,
                                        (long long)range.count, (long long)range.step);
    return pyslice_py_record(&placed_record,
                             status == PYSLICE_OK ? NULL : pyslice_status_name(status),
                             (long long)bounds.wrapped_start, (long long)bounds.wrapped_stop,
                             (long long)bounds.start, (long long)bounds.stop, taken);
}

int pyslice_py_bind_split(PyObject *op, int rank, pyslice_binding *binding, bool *bound) {
    if (pyslice_py_bind_op(op, rank, binding, bound) < 0) {
        return -1;
    }
    if (!binding->spec->is_split) {
        PyErr_SetString(PyExc_ValueError, "the op is no split");
        return -1;
    }
    return 0;
}

static PyObject *trace_split(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *op = NULL;
    int rank = 0;
    pyslice_binding binding;
    bool bound = false;
    if (!PyArg_ParseTuple(args, "Oi", &op, &rank) ||
        pyslice_py_bind_split(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    return pyslice_py_split(&binding.spec->split);
}

/* Neighbours of one size make one run, so a million equal pieces cost one tuple. */
static PyObject *make_runs(const pyslice_split_spec *split, int64_t length, int64_t count) {
    PyObject *runs = PyList_New(0);
    int64_t stop = 0;
    for (int64_t index = 0; runs != NULL && index < count;) {
        const int64_t first = index;
        const pyslice_range head = pyslice_piece_range(split, length, index++, stop);
        for (stop = head.start + head.count; index < count; index++, stop += head.count) {
            const pyslice_range next = pyslice_piece_range(split, length, index, stop);
            if (next.start != stop || next.count != head.count) {
                break;
            }
        }
        pyslice_py_append(&runs, pyslice_py_record(&run_record, (long long)first,
                                                   (long long)(index - first),
                                                   (long long)head.start, (long long)head.count));
    }
    return runs;
}

static PyObject *trace_pieces(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *op = NULL;
    int rank = 0;
    long long length = 0;
    pyslice_binding binding;
    bool bound = false;
    if (!PyArg_ParseTuple(args, "OiL", &op, &rank, &length) ||
        pyslice_py_bind_split(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_split_spec *split = &binding.spec->split;
    int64_t count = 0;
    if (length < 0 || split->unknown_pieces || split->unknown != NULL ||
        pyslice_count_pieces(split, length, &count) != PYSLICE_OK) {
        Py_RETURN_NONE;
    }
    return make_runs(split, length, count);
}

static PyMethodDef methods[] = {
    {"trace_slice", trace_slice, METH_VARARGS, "A slice op's entries, and the axes they meet."},
    {"trace_entry", trace_entry, METH_VARARGS, "One entry's wrap, clamp and range on a length."},
    {"trace_split", trace_split, METH_VARARGS, "How a split op cuts."},
    {"trace_pieces", trace_pieces, METH_VARARGS, "A split's pieces of one length, in runs."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_tracing(PyObject *module) {
    pyslice_py_record_type *const records[] = {&entry_record, &spec_record, &placed_record,
                                               &taken_record, &run_record,  NULL};
    if (PyModule_AddIntMacro(module, OTHERS) < 0) {
        return -1;
    }
    return pyslice_py_add_records(module, records) < 0 ? -1
                                                       : PyModule_AddFunctions(module, methods);
}

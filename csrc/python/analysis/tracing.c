/* The core's steps, laid open for explanations: a spec, its binding, a rule's bounds, a cut. */
#include "python/binding.h"

static const char *const kinds[] = {
    [PYSLICE_TAKE] = "take",
    [PYSLICE_NEW_AXIS] = "new_axis",
    [PYSLICE_ELLIPSIS] = "ellipsis",
};

static const char *const windows[] = {
    [PYSLICE_CLAMPED] = "clamped", [PYSLICE_CLAMPED_INSIDE] = "inside", [PYSLICE_SIZED] = "sized",
    [PYSLICE_SLIDING] = "sliding", [PYSLICE_EXTENT] = "extent",
};

static const char *const fates[] = {
    [PYSLICE_KEEP] = "keep",
    [PYSLICE_DROP] = "drop",
    [PYSLICE_DROP_IF_ONE] = "drop_if_one",
};

static const char *const cuts[] = {
    [PYSLICE_SPLIT_SIZES] = "sizes",     [PYSLICE_SPLIT_INDICES] = "indices",
    [PYSLICE_SPLIT_EQUAL] = "equal",     [PYSLICE_SPLIT_BALANCED] = "balanced",
    [PYSLICE_SPLIT_CEILING] = "ceiling", [PYSLICE_SPLIT_EVERY] = "every",
    [PYSLICE_SPLIT_CHUNKS] = "chunks",
};

static const char *const opacities[] = {
    [PYSLICE_KNOWN_AXES] = "transparent",
    [PYSLICE_UNKNOWN_AXES] = "unknown_axes",
    [PYSLICE_UNKNOWN_RANK] = "unknown_rank",
};

enum { OTHERS = -1 }; /* in place of an entry's number: the spec's `others` */

/* Binds one plain op. If the rank is unknown or refused, `bound` is false and `spec` alone is
 * set, to what the op asks of any rank. */
static int bind_op(PyObject *object, int rank, pyslice_binding *binding, bool *bound) {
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

/* Steals `item`, which may be NULL; on failure it clears `*list`. */
static void append(PyObject **list, PyObject *item) {
    if (item == NULL || PyList_Append(*list, item) < 0) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}

static PyObject *make_bound(int64_t value, bool open, bool unknown) {
    if (unknown) {
        return Py_NewRef(pyslice_py_unknown);
    }
    return open ? Py_NewRef(Py_None) : PyLong_FromLongLong(value);
}

static PyObject *make_entry(const pyslice_entry *entry) {
    const pyslice_rule *rule = &entry->rule;
    const unsigned flags = rule->flags;
    PyObject *start =
        make_bound(rule->start, flags & PYSLICE_OPEN_START, flags & PYSLICE_UNKNOWN_START);
    PyObject *stop = start == NULL ? NULL
                                   : make_bound(rule->stop, flags & PYSLICE_OPEN_STOP,
                                                flags & PYSLICE_UNKNOWN_STOP);
    PyObject *step =
        stop == NULL ? NULL : make_bound(rule->step, false, flags & PYSLICE_UNKNOWN_STEP);
    return Py_BuildValue("(siLNNNsszzL)", kinds[entry->kind], entry->position,
                         (long long)entry->axis, start, stop, step, windows[rule->bounds_mode],
                         fates[rule->drop_mode], entry->start_name, entry->stop_name,
                         (long long)entry->run_min_length);
}

static PyObject *make_entries(const pyslice_spec *spec) {
    PyObject *entries = PyList_New(0);
    for (int i = 0; entries != NULL && i < spec->count; i++) {
        append(&entries, make_entry(&spec->entries[i]));
    }
    if (entries != NULL) {
        append(&entries, make_entry(&spec->others));
    }
    return entries;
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
    if (!PyArg_ParseTuple(args, "Oi", &op, &rank) || bind_op(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_spec *spec = binding.spec;
    const bool has_axes = bound && !spec->is_split && spec->certainty == PYSLICE_KNOWN_AXES;
    PyObject *axes = has_axes ? make_axes(&binding) : Py_NewRef(Py_None);
    PyObject *slots = axes != NULL && has_axes ? make_slots(&binding) : Py_XNewRef(axes);
    PyObject *entries = slots != NULL ? make_entries(spec) : NULL;
    return Py_BuildValue("(NNNOOs)", entries, axes, slots, spec->by_axis ? Py_True : Py_False,
                         spec->needs_rank ? Py_True : Py_False, opacities[spec->certainty]);
}

static PyObject *trace_entry(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *op = NULL;
    int rank = 0;
    int number = 0;
    long long length = 0;
    pyslice_binding binding;
    bool bound = false;
    if (!PyArg_ParseTuple(args, "OiiL", &op, &rank, &number, &length) ||
        bind_op(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_spec *spec = binding.spec;
    if (number < OTHERS || number >= spec->count || length < 0) {
        PyErr_SetString(PyExc_ValueError, "no such entry, or a negative length");
        return NULL;
    }
    const pyslice_rule *rule = &(number == OTHERS ? &spec->others : &spec->entries[number])->rule;
    if (rule->flags & PYSLICE_UNKNOWN_BOUNDS) {
        Py_RETURN_NONE;
    }
    pyslice_range range = {0, 0, 1};
    pyslice_bounds bounds;
    const pyslice_status status = pyslice_apply_rule(rule, length, &range, &bounds);
    return Py_BuildValue("(zLLLLLLL)", status == PYSLICE_OK ? NULL : pyslice_status_name(status),
                         (long long)bounds.wrapped_start, (long long)bounds.wrapped_stop,
                         (long long)bounds.start, (long long)bounds.stop, (long long)range.start,
                         (long long)range.count, (long long)range.step);
}

static int bind_split(PyObject *op, int rank, pyslice_binding *binding, bool *bound) {
    if (bind_op(op, rank, binding, bound) < 0) {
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
    if (!PyArg_ParseTuple(args, "Oi", &op, &rank) || bind_split(op, rank, &binding, &bound) < 0) {
        return NULL;
    }
    const pyslice_split_spec *split = &binding.spec->split;
    return Py_BuildValue(
        "(NzzLLLOO)", make_bound(split->axis, false, split->unknown_axis),
        split->unknown_pieces ? NULL : cuts[split->kind], split->name, (long long)split->number,
        (long long)split->rest, (long long)split->pieces_if_empty,
        split->may_drop_tail ? Py_True : Py_False, split->drop_axis ? Py_True : Py_False);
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
        append(&runs, Py_BuildValue("(LLLL)", (long long)first, (long long)(index - first),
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
        bind_split(op, rank, &binding, &bound) < 0) {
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

int pyslice_py_init_tracing(PyObject *module) { return PyModule_AddFunctions(module, methods); }

#include "python/fusion/moving.h"

#include "move/batch.h"
#include "platform/machine.h"
#include "python/fusion/passes.h"

typedef pyslice_py_tape_step step;

/* Up to this many arrays, and this many parts, are listed on the stack. */
enum { FEW = 24 };

bool pyslice_py_tape_takes(const pyslice_py_tape *tape, PyObject *const *inputs, Py_ssize_t count) {
    bool takes = count == tape->input_count;
    const step *x = tape->first;
    for (Py_ssize_t i = 0; takes && i < count; i++, x = x->next) {
        PyArrayObject *array = (PyArrayObject *)inputs[i];
        takes = PyArray_CheckExact(array) && x->descr != NULL &&
                pyslice_py_has_shape(array, x->rank, x->shape) &&
                pyslice_py_same_dtype(PyArray_DESCR(array), x->descr);
    }
    return takes;
}

/* A run has the array of each source, by the index of its step, and after those the results. */
typedef struct run {
    const pyslice_py_passes *passes;
    PyObject **arrays;
    bool may_warn;
    unsigned exceptions; /* the floating-point exceptions of the core's casts */
} run;

static char *address_in(PyObject *array, int64_t offset) {
    return PyArray_BYTES((PyArrayObject *)array) + offset;
}

/* Returns one side of a region as an array, which must not outlive the memory. */
static PyObject *view_side(const pyslice_part *part, pyslice_side side, PyArray_Descr *descr) {
    npy_intp shape[PYSLICE_MAX_RANK];
    npy_intp strides[PYSLICE_MAX_RANK];
    for (int i = 0; i < part->depth; i++) {
        shape[i] = part->loops[i].count;
        strides[i] = side == PYSLICE_TO ? part->loops[i].to : part->loops[i].from;
    }
    return PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(descr), part->depth,
                                shape, strides, side == PYSLICE_TO ? part->to : (char *)part->from,
                                NPY_ARRAY_WRITEABLE, NULL);
}

/* Has NumPy do a cast that the core has no kernel for. */
static int cast_by_numpy(const pyslice_part *part, PyArray_Descr *to, PyArray_Descr *from) {
    PyObject *target = view_side(part, PYSLICE_TO, to);
    PyObject *source = target != NULL ? view_side(part, PYSLICE_FROM, from) : NULL;
    const int status =
        source != NULL ? pyslice_py_transfer((PyArrayObject *)target, (PyArrayObject *)source) : -1;
    Py_XDECREF(source);
    Py_XDECREF(target);
    return status;
}

static int rehearse(run *state, const pyslice_py_write *write) {
    for (int64_t i = 0; i < write->regions.count; i++) {
        const pyslice_region *region = &write->regions.items[i];
        PyArray_Descr *from = state->passes->sources[region->source].step->descr;
        pyslice_loop loops[PYSLICE_MAX_RANK];
        pyslice_part part = {.from = address_in(state->arrays[region->source], region->from),
                             .loops = loops};
        for (int loop = 0; loop < region->depth; loop++) {
            if (region->loops[loop].from != 0) { /* A repeated element need be tried only once. */
                loops[part.depth++] = region->loops[loop];
            }
        }
        if (!pyslice_py_find_copy(write->step->descr, from, &part.operation)) {
            state->exceptions |= PYSLICE_FLOAT_INVALID; /* That leaves the tape to NumPy. */
        } else if (pyslice_casts(part.operation)) {
            PyArrayObject *view = (PyArrayObject *)view_side(&part, PYSLICE_FROM, from);
            if (view == NULL) {
                return -1;
            }
            part.operation.action = PYSLICE_REHEARSE;
            state->exceptions |= pyslice_py_operate(view, view, part.operation);
            Py_DECREF(view);
        }
    }
    return 0;
}

/* Lists the regions of a write that the core can move, and has NumPy do any others. */
static pyslice_part *list_parts(const run *state, const pyslice_py_write *write, PyObject *target,
                                pyslice_part *part) {
    for (int64_t i = 0; i < write->regions.count; i++) {
        const pyslice_region *region = &write->regions.items[i];
        PyArray_Descr *from = state->passes->sources[region->source].step->descr;
        *part = (pyslice_part){
            .to = address_in(target, region->to),
            .from = address_in(state->arrays[region->source], region->from),
            .itemsize = PyDataType_ELSIZE(from),
            .operation = pyslice_copying,
            .depth = region->depth,
            .loops = region->loops,
        };
        if (from == write->step->descr ||
            pyslice_py_find_copy(write->step->descr, from, &part->operation)) {
            part++;
        } else if (cast_by_numpy(part, write->step->descr, from) < 0) {
            return NULL;
        }
    }
    return part;
}

/* Does `count` writes in one pass. It makes each of their targets that is NULL. */
static int run_pass(run *state, const pyslice_py_write *writes, int count, PyObject **targets) {
    int64_t regions = 0;
    npy_intp bytes = 0;
    for (int i = 0; i < count; i++) {
        const step *x = writes[i].step;
        if (targets[i] == NULL) {
            targets[i] = (PyObject *)pyslice_py_new_array(x->descr, x->rank, x->shape, false, NULL);
        }
        if (targets[i] == NULL) {
            return -1;
        }
        regions += writes[i].regions.count;
        bytes += x->size * PyDataType_ELSIZE(x->descr);
    }
    pyslice_part few[FEW];
    pyslice_part *parts = regions <= FEW ? few : PyMem_New(pyslice_part, (size_t)regions);
    pyslice_part *end = parts != NULL ? parts : (pyslice_part *)PyErr_NoMemory();
    for (int i = 0; end != NULL && i < count; i++) {
        end = list_parts(state, &writes[i], targets[i], end);
    }
    if (end != NULL) {
        const pyslice_py_move move = pyslice_py_begin_move(bytes, state->may_warn);
        pyslice_move_batch(parts, end - parts);
        state->exceptions |= pyslice_py_end_move(move);
    }
    if (parts != few) {
        PyMem_Free(parts);
    }
    return end != NULL ? 0 : -1;
}

static int run_passes(run *state, int result_count, PyObject **results) {
    const pyslice_py_passes *passes = state->passes;
    const int early = passes->count - result_count;
    for (int w = 0; w < early; w++) {
        const pyslice_py_write *write = &passes->writes[w];
        if ((write->is_rehearsal
                 ? rehearse(state, write)
                 : run_pass(state, write, 1, &state->arrays[write->step->index])) < 0) {
            return -1;
        }
        for (int64_t i = 0; i < write->regions.count; i++) {
            const int source = write->regions.items[i].source;
            if (passes->sources[source].last_reader == w) {
                Py_CLEAR(state->arrays[source]);
            }
        }
    }
    return run_pass(state, passes->writes + early, result_count, results);
}

/* Every cast words an overflow alike, so one pair of dtypes reports them all. */
static int report(unsigned exceptions) {
    PyArray_Descr *to = PyArray_DescrFromType(NPY_FLOAT);
    PyArray_Descr *from = PyArray_DescrFromType(NPY_DOUBLE);
    const int status = pyslice_py_report_cast(exceptions, to, from);
    Py_DECREF(from);
    Py_DECREF(to);
    return status;
}

static PyObject *pack(PyObject *const *items, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple != NULL && i < count; i++) {
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(items[i]));
    }
    return tuple;
}

/* Returns the results as the function did: one array, or a list or a tuple of them. */
static PyObject *pack_results(const step *last, PyObject *const *results) {
    if (last->object == NULL) {
        return Py_NewRef(results[0]);
    }
    PyObject *packed = pack(results, last->operand_count);
    if (packed != NULL && last->object != (PyObject *)&PyTuple_Type) {
        Py_SETREF(packed, PyObject_CallOneArg(last->object, packed));
    }
    return packed;
}

/* Runs the passes into `outs`, or into new arrays if that is NULL, and sets `*packed` to those.
 * Returns 0, -1, or PYSLICE_PY_AGAIN if NumPy must run the tape. */
static int run_on(const pyslice_py_tape *tape, const pyslice_py_passes *passes,
                  PyObject *const *inputs, PyObject *const *outs, PyObject **packed) {
    const int total = tape->count + tape->last->operand_count;
    PyObject *few[FEW];
    run state = {passes, total <= FEW ? few : PyMem_New(PyObject *, (size_t)total), tape->may_warn,
                 0};
    if (state.arrays == NULL) {
        PyErr_NoMemory();
        return -1;
    }
    PyObject **results = state.arrays + tape->count;
    for (int i = 0; i < tape->count; i++) {
        const step *x = passes->sources[i].step;
        PyObject *constant = x->primitive == PYSLICE_PY_CONSTANT ? x->object : NULL;
        state.arrays[i] = Py_XNewRef(i < tape->input_count ? inputs[i] : constant);
    }
    for (int i = 0; i < tape->last->operand_count; i++) {
        results[i] = outs != NULL ? Py_NewRef(outs[i]) : NULL;
    }
    int status = run_passes(&state, tape->last->operand_count, results);
    if (status == 0 && state.exceptions != 0) {
        /* Nothing tells which cast raised an exception, and so which settings apply to it. */
        status = tape->has_own_errstate ? PYSLICE_PY_AGAIN : report(state.exceptions);
    }
    if (status == 0) {
        *packed = pack_results(tape->last, results);
        status = *packed != NULL ? 0 : -1;
    }
    for (int i = 0; i < total; i++) {
        Py_XDECREF(state.arrays[i]);
    }
    if (state.arrays != few) {
        PyMem_Free((void *)state.arrays);
    }
    return status;
}

/* Returns whether the passes can write straight to an array that the user gave for a result. */
static bool can_write(const pyslice_py_tape *tape, PyObject *const *inputs, const step *x,
                      PyObject *out) {
    PyArrayObject *array = (PyArrayObject *)out;
    bool can = PyArray_CheckExact(out) && pyslice_py_has_shape(array, x->rank, x->shape) &&
               x->descr != NULL && pyslice_py_same_dtype(PyArray_DESCR(array), x->descr);
    for (int i = 0; can && i < tape->input_count; i++) {
        can = !pyslice_py_may_overlap(array, (PyArrayObject *)inputs[i]);
    }
    return can;
}

/* Returns a tuple of the arrays in `out` if the passes can write straight to them all, and
 * otherwise None. Python then checks `out`, and writes the results to it once they are all made. */
static PyObject *find_outs(const pyslice_py_tape *tape, PyObject *const *inputs, PyObject *out) {
    const step *last = tape->last;
    const bool is_single = last->object == NULL;
    if (out == NULL || !(is_single || pyslice_py_is_list(out))) {
        Py_RETURN_NONE;
    }
    PyObject *outs = is_single ? PyTuple_Pack(1, out) : PySequence_Tuple(out);
    if (outs == NULL) {
        return NULL;
    }
    bool can = PyTuple_GET_SIZE(outs) == last->operand_count;
    for (int i = 0; can && i < last->operand_count; i++) {
        PyObject *array = PyTuple_GET_ITEM(outs, i);
        can = can_write(tape, inputs, last->operands[i], array);
        if (can &&
            pyslice_py_require_writable((PyArrayObject *)array, "out", is_single ? -1 : i) < 0) {
            Py_DECREF(outs);
            return NULL;
        }
    }
    if (!can) {
        Py_SETREF(outs, Py_NewRef(Py_None));
    } else if (!is_single && pyslice_py_require_disjoint(outs) < 0) {
        Py_CLEAR(outs);
    }
    return outs;
}

static bool are_in_c_order(PyObject *const *arrays, int count) {
    bool ordered = true;
    for (int i = 0; arrays != NULL && i < count; i++) {
        ordered &= PyArray_IS_C_CONTIGUOUS((PyArrayObject *)arrays[i]) != 0;
    }
    return ordered;
}

/* Runs the tape as run_on does. If a warning could be raised as an exception, it sets `*outs` to
 * NULL and makes new arrays, so that a refused call has written nothing. */
static int run_by_core(const pyslice_py_tape *tape, PyObject *const *inputs, PyObject *const **outs,
                       PyObject **packed) {
    if (*outs != NULL && tape->may_warn) {
        const int raising = pyslice_py_exceptions_that_raise();
        if (raising < 0) {
            return -1;
        }
        *outs = raising != 0 || tape->has_own_errstate ? NULL : *outs;
    }
    if (tape->prepared != NULL && are_in_c_order(inputs, tape->input_count) &&
        are_in_c_order(*outs, tape->last->operand_count)) {
        const pyslice_py_passes *kept = PyCapsule_GetPointer(tape->prepared, NULL);
        return kept->needs_numpy ? PYSLICE_PY_AGAIN : run_on(tape, kept, inputs, *outs, packed);
    }
    pyslice_py_passes passes;
    int status = pyslice_py_find_passes(tape, (pyslice_py_layouts){inputs, *outs, 0, 0}, &passes);
    if (status == 0) {
        status =
            passes.needs_numpy ? PYSLICE_PY_AGAIN : run_on(tape, &passes, inputs, *outs, packed);
    }
    pyslice_py_release_passes(&passes);
    return status;
}

PyObject *pyslice_py_run_tape(pyslice_py_tape *tape, PyObject *const *inputs, PyObject *out) {
    PyObject *found = find_outs(tape, inputs, out);
    if (found == NULL) {
        return NULL;
    }
    PyObject *const *outs = found != Py_None ? PySequence_Fast_ITEMS(found) : NULL;
    PyObject *results = NULL;
    if (run_by_core(tape, inputs, &outs, &results) == PYSLICE_PY_AGAIN) {
        outs = NULL;
        results = pyslice_py_call(PYSLICE_HOOK_RUN_BY_NUMPY, "(ON)", tape,
                                  pack(inputs, tape->input_count));
    }
    if (results != NULL && out != NULL) {
        Py_SETREF(results, outs != NULL
                               ? Py_NewRef(out)
                               : pyslice_py_call(PYSLICE_HOOK_WRITE_RESULTS, "(OO)", results, out));
    }
    Py_DECREF(found);
    return results;
}

static void release_kept(PyObject *capsule) {
    pyslice_py_passes *passes = PyCapsule_GetPointer(capsule, NULL);
    pyslice_py_release_passes(passes);
    PyMem_Free(passes);
}

int pyslice_py_prepare_tape(pyslice_py_tape *tape) {
    pyslice_py_passes *passes = PyMem_Calloc(1, sizeof *passes);
    PyObject *capsule =
        passes != NULL ? PyCapsule_New(passes, NULL, release_kept) : PyErr_NoMemory();
    if (capsule == NULL) {
        PyMem_Free(passes);
        return -1;
    }
    if (pyslice_py_find_passes(tape, (pyslice_py_layouts){0}, passes) < 0) {
        Py_DECREF(capsule);
        return -1;
    }
    Py_XSETREF(tape->prepared, capsule);
    return 0;
}

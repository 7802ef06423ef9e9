#include "python/fusion/tape.h"

#include "platform/checked.h"

#include <limits.h>

static PyObject *read_error_state(void) {
    PyObject *hook = pyslice_py_find_hook(PYSLICE_HOOK_ERROR_STATE);
    return hook != NULL ? PyObject_CallNoArgs(hook) : NULL;
}

pyslice_py_tape *pyslice_py_new_tape(void) {
    PyObject *state = read_error_state();
    pyslice_py_tape *tape =
        state != NULL ? PyObject_New(pyslice_py_tape, &pyslice_py_tape_type) : NULL;
    if (tape != NULL) {
        tape->first = tape->last = NULL;
        tape->count = tape->input_count = 0;
        tape->is_closed = tape->may_warn = tape->has_own_errstate = false;
        tape->error_state = Py_NewRef(state);
        tape->prepared = NULL;
    }
    Py_XDECREF(state);
    return tape;
}

/* As in NumPy, the lengths of an empty array must have a product that fits too. */
static int measure(int rank, const int64_t *shape, PyArray_Descr *descr, int64_t *size) {
    int64_t bytes = descr != NULL ? pyslice_max(PyDataType_ELSIZE(descr), 1) : 1;
    *size = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (pyslice_mul_overflows(bytes, pyslice_max(shape[axis], 1), &bytes)) {
            PyObject *lengths = pyslice_py_tuple(shape, rank);
            if (lengths != NULL) {
                pyslice_py_refuse("overflow", "an array of shape %R is too large for 64 bits",
                                  lengths);
                Py_DECREF(lengths);
            }
            return -1;
        }
        *size *= shape[axis];
    }
    return 0;
}

pyslice_py_tape_step *pyslice_py_begin_step(pyslice_py_primitive primitive, int rank,
                                            const int64_t *shape, PyArray_Descr *descr,
                                            int operand_count, int number_count) {
    const int most_axes = PyArray_RUNTIME_VERSION < NPY_2_0_API_VERSION ? 32 : PYSLICE_MAX_RANK;
    if (descr != NULL && rank > most_axes) {
        pyslice_py_refuse("limit_exceeded", "an array has at most %d axes, not %d", most_axes,
                          rank);
        return NULL;
    }
    int64_t size = 0;
    if (measure(rank, shape, descr, &size) < 0) {
        return NULL;
    }
    const size_t words = (size_t)rank + (size_t)number_count + (size_t)operand_count;
    pyslice_py_tape_step *step = PyMem_Malloc(sizeof *step + (words * sizeof(int64_t)));
    if (step == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    int64_t *room = (int64_t *)(step + 1);
    *step = (pyslice_py_tape_step){
        .primitive = primitive,
        .rank = rank,
        .size = size,
        .shape = room,
        .descr = (PyArray_Descr *)Py_XNewRef(descr),
        .operand_count = operand_count,
        .number_count = number_count,
        .numbers = room + rank,
        .operands = (const pyslice_py_tape_step **)(room + rank + number_count),
    };
    for (int axis = 0; axis < rank; axis++) {
        room[axis] = shape[axis];
    }
    return step;
}

void pyslice_py_free_step(pyslice_py_tape_step *step) {
    Py_XDECREF(step->descr);
    Py_XDECREF(step->object);
    PyMem_Free(step);
}

/* The function may have passed a stand-in to another thread, so only this and the next function
 * change a tape, under its lock. */
static bool append(pyslice_py_tape *tape, pyslice_py_tape_step *step) {
    bool is_open = false;
    PYSLICE_LOCK(tape);
    is_open = !tape->is_closed && tape->count < INT_MAX / 2;
    if (is_open) {
        step->index = tape->count++;
        step->previous = tape->last;
        *(tape->last != NULL ? &tape->last->next : &tape->first) = step;
        tape->last = step;
        tape->is_closed = step->primitive == PYSLICE_PY_RETURN;
        tape->may_warn |= step->may_warn;
        tape->has_own_errstate |= step->may_warn && step->object != NULL;
    }
    PYSLICE_UNLOCK();
    return is_open;
}

void pyslice_py_close_tape(pyslice_py_tape *tape) {
    PYSLICE_LOCK(tape);
    tape->is_closed = true;
    PYSLICE_UNLOCK();
}

static void refuse_stranger(void) {
    PyErr_SetString(PyExc_TypeError,
                    "this stand-in belongs to another call of a fused function, and has no data; "
                    "return it from that function to get an array");
}

static bool may_warn(const pyslice_py_tape_step *step) {
    return step->primitive == PYSLICE_PY_CAST && step->operands[0]->descr != NULL &&
           pyslice_py_risk_of_cast(step->operands[0]->descr, step->descr) != PYSLICE_PY_NO_RISK;
}

/* A cast is done after the function has returned, and so has left any np.errstate of its own. */
static int keep_errstate(const pyslice_py_tape *tape, pyslice_py_tape_step *step) {
    const bool is_open = step->primitive == PYSLICE_PY_CAST
                             ? step->operands[0]->descr == NULL
                             : step->primitive == PYSLICE_PY_CONVERT && step->object == NULL;
    if (!step->may_warn && !is_open) {
        return 0;
    }
    PyObject *state = read_error_state();
    const int same = state != NULL ? PyObject_RichCompareBool(state, tape->error_state, Py_EQ) : -1;
    Py_XDECREF(state);
    if (same == 0) {
        step->object = pyslice_py_call(PYSLICE_HOOK_READ_ERRSTATE, "()");
    }
    return same > 0 || step->object != NULL ? 0 : -1;
}

PyObject *pyslice_py_record_step(pyslice_py_tape *tape, pyslice_py_tape_step *step) {
    if (step == NULL) {
        return NULL;
    }
    step->may_warn = may_warn(step);
    const bool is_ready = keep_errstate(tape, step) == 0;
    if (!is_ready || !append(tape, step)) {
        if (is_ready) {
            refuse_stranger();
        }
        pyslice_py_free_step(step);
        return NULL;
    }
    if (step->primitive == PYSLICE_PY_RETURN) {
        Py_RETURN_NONE;
    }
    PyTypeObject *type = (PyTypeObject *)pyslice_py_find_hook(PYSLICE_HOOK_STAND_IN);
    pyslice_py_stand_in *made = type != NULL ? (void *)type->tp_alloc(type, 0) : NULL;
    if (made != NULL) {
        made->tape = (pyslice_py_tape *)Py_NewRef(tape);
        made->step = step;
    }
    return (PyObject *)made;
}

PyObject *pyslice_py_derive(const pyslice_py_stand_in *operand, pyslice_py_primitive primitive,
                            int rank, const int64_t *shape, PyArray_Descr *descr, int number_count,
                            const int64_t *numbers) {
    pyslice_py_tape_step *step =
        pyslice_py_begin_step(primitive, rank, shape, descr, 1, number_count);
    if (step != NULL) {
        step->operands[0] = operand->step;
        if (number_count > 0) {
            memcpy(step->numbers, numbers, (size_t)number_count * sizeof *numbers);
        }
    }
    return pyslice_py_record_step(operand->tape, step);
}

PyObject *pyslice_py_slice_stand_in(const pyslice_plan *plan, void *stand_in) {
    const pyslice_py_stand_in *x = stand_in;
    return pyslice_py_derive(x, PYSLICE_PY_SLICE, plan->rank, plan->shape, x->step->descr,
                             3 * plan->input_rank, (const int64_t *)plan->ranges);
}

const pyslice_py_tape_step *pyslice_py_step_on(const pyslice_py_tape *tape, PyObject *stand_in) {
    if (!pyslice_py_is_stand_in(stand_in)) {
        PyErr_Format(PyExc_TypeError, "expected a stand-in, not %s", Py_TYPE(stand_in)->tp_name);
        return NULL;
    }
    if (((pyslice_py_stand_in *)stand_in)->tape != tape) {
        refuse_stranger();
        return NULL;
    }
    return ((pyslice_py_stand_in *)stand_in)->step;
}

static PyObject *describe_step(const pyslice_py_tape_step *step) {
    static const char *const names[] = {"input",   "constant",  "slice",   "permute",
                                        "reshape", "broadcast", "windows", "concatenate",
                                        "cast",    "convert",   "return"};
    PyObject *operands = PyTuple_New(step->operand_count);
    for (int i = 0; operands != NULL && i < step->operand_count; i++) {
        PyObject *index = PyLong_FromLong(step->operands[i]->index);
        if (index == NULL) {
            Py_CLEAR(operands);
        } else {
            PyTuple_SET_ITEM(operands, i, index);
        }
    }
    PyObject *shape = operands != NULL ? pyslice_py_tuple(step->shape, step->rank) : NULL;
    PyObject *numbers = shape != NULL ? pyslice_py_tuple(step->numbers, step->number_count) : NULL;
    return Py_BuildValue("(sNNONO)", names[step->primitive], operands, shape,
                         pyslice_py_or_none((PyObject *)step->descr), numbers,
                         pyslice_py_or_none(step->object));
}

PyObject *pyslice_py_list_steps(const pyslice_py_tape *tape) {
    PyObject *steps = PyList_New(tape->count);
    for (const pyslice_py_tape_step *step = tape->first; steps != NULL && step != NULL;
         step = step->next) {
        PyObject *described = describe_step(step);
        if (described == NULL) {
            Py_CLEAR(steps);
        } else {
            PyList_SET_ITEM(steps, step->index, described);
        }
    }
    return steps;
}

static void tape_dealloc(PyObject *self) {
    pyslice_py_tape *tape = (pyslice_py_tape *)self;
    Py_DECREF(tape->error_state);
    Py_XDECREF(tape->prepared);
    while (tape->first != NULL) {
        pyslice_py_tape_step *step = tape->first;
        tape->first = step->next;
        pyslice_py_free_step(step);
    }
    Py_TYPE(self)->tp_free(self);
}

static void stand_in_dealloc(PyObject *self) {
    Py_DECREF(((pyslice_py_stand_in *)self)->tape);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject pyslice_py_tape_type = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pyslice._pyslice.Tape",
    .tp_doc = "The primitives that one call of a fused function went through.",
    .tp_basicsize = sizeof(pyslice_py_tape),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = tape_dealloc,
};

PyTypeObject pyslice_py_stand_in_type = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pyslice._pyslice.Primitives",
    .tp_doc = "The base of a stand-in, with the methods that record a primitive.",
    .tp_basicsize = sizeof(pyslice_py_stand_in),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_dealloc = stand_in_dealloc,
};

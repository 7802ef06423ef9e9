/* These are the entry points: the calls of a fused function and of its plan, and the methods of a
 * tape. Both calls borrow the inputs that are in memory, and leave any other input or `out` to the
 * `_call` method of their Python class.
 */
#include "python/fusion/moving.h"

#include "python/fusion/passes.h"
#include "python/run/loans.h"
#include "regions/primitives.h"

static PyObject *function_name, *tapes_name, *out_name;
/* A stand-in raises this if NumPy asks for its data, as np.ascontiguousarray does. */
static PyObject *conversion_error;

static PyObject *record_input(pyslice_py_tape *tape, PyObject *input) {
    PyArrayObject *array = (PyArrayObject *)input;
    int64_t shape[PYSLICE_MAX_RANK];
    int rank = 0;
    pyslice_py_tape_step *step = NULL;
    if (PyArray_Check(input)) {
        step = pyslice_py_begin_step(PYSLICE_PY_INPUT, PyArray_NDIM(array),
                                     pyslice_py_shape_of(array), PyArray_DESCR(array), 0, 0);
    } else if (pyslice_py_read_shape(input, "shape", shape, &rank) == 0) {
        step = pyslice_py_begin_step(PYSLICE_PY_INPUT, rank, shape, NULL, 0, 0);
    }
    tape->input_count++;
    return pyslice_py_record_step(tape, step);
}

/* Records the return of a tuple of stand-ins. `holder` makes what the function held them in. */
static int record_return(pyslice_py_tape *tape, PyObject *const *results, Py_ssize_t count,
                         PyObject *holder) {
    pyslice_py_tape_step *step =
        count <= PYSLICE_MAX_PIECES
            ? pyslice_py_begin_step(PYSLICE_PY_RETURN, 0, NULL, NULL, (int)count, 0)
            : (void *)pyslice_py_refuse("limit_exceeded", "a function has at most %d results",
                                        PYSLICE_MAX_PIECES);
    for (Py_ssize_t i = 0; step != NULL && i < count; i++) {
        step->operands[i] = pyslice_py_step_on(tape, results[i]);
        if (step->operands[i] == NULL) {
            pyslice_py_free_step(step);
            return -1;
        }
    }
    if (step != NULL) {
        step->object = Py_XNewRef(holder);
    }
    PyObject *done = pyslice_py_record_step(tape, step);
    Py_XDECREF(done);
    return done != NULL ? 0 : -1;
}

/* Python reads anything but a stand-in, or a plain list or tuple of them. */
static int record_results(pyslice_py_tape *tape, PyObject *returned) {
    if (pyslice_py_is_stand_in(returned)) {
        return record_return(tape, &returned, 1, NULL);
    }
    bool is_plain = pyslice_py_is_list(returned);
    PyObject *results = is_plain ? PySequence_Tuple(returned) : PyTuple_New(0);
    for (Py_ssize_t i = 0; results != NULL && i < PyTuple_GET_SIZE(results); i++) {
        is_plain &= pyslice_py_is_stand_in(PyTuple_GET_ITEM(results, i));
    }
    PyObject *read = results == NULL ? NULL
                     : is_plain
                         ? PyTuple_Pack(2, results, Py_TYPE(returned))
                         : pyslice_py_call(PYSLICE_HOOK_READ_RESULTS, "(OO)", tape, returned);
    Py_XDECREF(results);
    PyObject *holder = NULL;
    const int status =
        read != NULL && PyArg_ParseTuple(read, "O!O", &PyTuple_Type, &results, &holder)
            ? record_return(tape, PySequence_Fast_ITEMS(results), PyTuple_GET_SIZE(results),
                            pyslice_py_or_null(holder))
            : -1;
    Py_XDECREF(read);
    return status;
}

/* Calls a function on stand-ins. Each input is an array, or a shape whose dtype is not known. */
static pyslice_py_tape *trace(PyObject *function, PyObject *inputs, PyObject *integers) {
    pyslice_py_tape *tape = pyslice_py_new_tape();
    PyObject *stand_ins = tape != NULL ? PyTuple_New(PyTuple_GET_SIZE(inputs)) : NULL;
    for (Py_ssize_t i = 0; stand_ins != NULL && i < PyTuple_GET_SIZE(inputs); i++) {
        PyObject *stand_in = record_input(tape, PyTuple_GET_ITEM(inputs, i));
        if (stand_in == NULL) {
            Py_CLEAR(stand_ins);
        } else {
            PyTuple_SET_ITEM(stand_ins, i, stand_in);
        }
    }
    PyObject *returned = stand_ins != NULL ? PyObject_Call(function, stand_ins, integers) : NULL;
    if (tape != NULL && (returned == NULL || record_results(tape, returned) < 0)) {
        pyslice_py_close_tape(tape);
        Py_CLEAR(tape);
    }
    Py_XDECREF(returned);
    Py_XDECREF(stand_ins);
    return tape;
}

static PyObject *trace_method(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *function = NULL;
    PyObject *inputs = NULL;
    PyObject *integers = NULL;
    return PyArg_ParseTuple(args, "OO!O!", &function, &PyTuple_Type, &inputs, &PyDict_Type,
                            &integers)
               ? (PyObject *)trace(function, inputs, integers)
               : NULL;
}

static PyObject *run_checked(pyslice_py_tape *tape, PyObject *inputs, PyObject *out) {
    if (!pyslice_py_tape_takes(tape, PySequence_Fast_ITEMS(inputs), PyTuple_GET_SIZE(inputs))) {
        return pyslice_py_refuse("shape_mismatch",
                                 "an input changed its shape or dtype during the call");
    }
    return pyslice_py_run_tape(tape, PySequence_Fast_ITEMS(inputs), pyslice_py_or_null(out));
}

static PyObject *call_in_python(PyObject *self, PyObject *args, PyObject *keywords) {
    PyObject *method = PyObject_GetAttrString(self, "_call");
    PyObject *result = method != NULL ? PyObject_Call(method, args, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

/* Returns whether `out` is None, an exact ndarray, or a plain list or tuple of those arrays. */
static bool is_plain_out(PyObject *out) {
    if (!pyslice_py_is_list(out)) {
        return out == Py_None || PyArray_CheckExact(out);
    }
    bool is_plain = true;
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(out); i++) {
        is_plain &= PyArray_CheckExact(PySequence_Fast_GET_ITEM(out, i));
    }
    return is_plain;
}

/* Sets `*out` to that keyword or NULL, and returns how many other keywords there are. It returns -1
 * if `out` is not plain, or if one of the others is not a plain integer. */
static Py_ssize_t read_keywords(PyObject *keywords, PyObject **out) {
    Py_ssize_t others = 0;
    Py_ssize_t place = 0;
    PyObject *name = NULL;
    PyObject *value = NULL;
    *out = NULL;
    while (keywords != NULL && PyDict_Next(keywords, &place, &name, &value)) {
        if (name == out_name && is_plain_out(value)) {
            *out = pyslice_py_or_null(value);
        } else if (PyLong_CheckExact(value) && PyUnicode_CheckExact(name) &&
                   PyUnicode_Compare(name, out_name) != 0) {
            others++;
        } else {
            return -1;
        }
    }
    return others;
}

/* Returns the inputs as a tuple of exact ndarrays, or None if Python must read them. Python also
 * words any refusal, since it knows the names of the inputs. */
static PyObject *borrow_inputs(PyObject *args) {
    bool are_exact = true;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); i++) {
        are_exact &= PyArray_CheckExact(PyTuple_GET_ITEM(args, i));
    }
    if (are_exact) {
        return Py_NewRef(args);
    }
    const int for_python =
        PYSLICE_PY_ANY_SUBCLASS | PYSLICE_PY_DASK | PYSLICE_PY_DATASET | PYSLICE_PY_STAND_IN;
    pyslice_py_loan loan = {.name = "input", .is_list = true};
    PyObject *arrays = NULL;
    if (pyslice_py_open_loan(&loan, NULL, args) == 0 && (loan.kinds & for_python) == 0 &&
        pyslice_py_take_loan(&loan, PYSLICE_PY_TO_READ) == 0) {
        arrays = Py_NewRef(loan.arrays);
    }
    pyslice_py_close_loan(&loan);
    return arrays == NULL && pyslice_py_forgive() ? Py_NewRef(Py_None) : arrays;
}

/* Returns whether no tensor has been resized since it was borrowed, and leaves no exception. */
static bool are_unmoved(PyObject *args, PyObject *arrays) {
    for (Py_ssize_t i = 0; arrays != args && i < PyTuple_GET_SIZE(arrays); i++) {
        if (pyslice_py_require_unmoved(PyTuple_GET_ITEM(arrays, i),
                                       (pyslice_py_place){"input", i}) < 0) {
            PyErr_Clear();
            return false;
        }
    }
    return true;
}

static PyObject *trace_and_run(PyObject *self, PyObject *args, PyObject *arrays,
                               PyObject *keywords) {
    PyObject *out = NULL;
    const Py_ssize_t count = read_keywords(keywords, &out);
    if (count < 0) {
        return call_in_python(self, args, keywords);
    }
    PyObject *integers = count > 0 ? PyDict_Copy(keywords) : NULL;
    if (count > 0 && (integers == NULL || (PyDict_GET_SIZE(integers) > count &&
                                           PyDict_DelItem(integers, out_name) < 0))) {
        Py_XDECREF(integers);
        return NULL;
    }
    Py_XINCREF(out);
    PyObject *function = PyObject_GetAttr(self, function_name);
    pyslice_py_tape *tape = function != NULL ? trace(function, arrays, integers) : NULL;
    PyObject *result = NULL;
    if (tape != NULL) {
        result = are_unmoved(args, arrays)
                     ? run_checked(tape, arrays, out)
                     : pyslice_py_call(PYSLICE_HOOK_REFUSE_RESIZED, "(OO)", self, arrays);
    }
    if (tape == NULL && function != NULL && PyErr_ExceptionMatches(conversion_error)) {
        PyErr_Clear();
        result = PyObject_CallMethod(self, "_intercept", NULL);
        if (result != NULL) {
            Py_SETREF(result, call_in_python(self, args, keywords));
        }
    }
    Py_XDECREF(tape);
    Py_XDECREF(function);
    Py_XDECREF(integers);
    Py_XDECREF(out);
    return result;
}

/* A plan has a tuple of prepared tapes, one for each set of dtypes that it has met. */
static PyObject *run_prepared(PyObject *self, PyObject *args, PyObject *arrays,
                              PyObject *keywords) {
    PyObject *out = NULL;
    PyObject *tapes = PyObject_GetAttr(self, tapes_name);
    if (tapes == NULL) {
        return NULL;
    }
    PyObject *const *inputs = PySequence_Fast_ITEMS(arrays);
    const bool is_plain = are_unmoved(args, arrays) && read_keywords(keywords, &out) == 0 &&
                          PyTuple_CheckExact(tapes);
    pyslice_py_tape *tape = NULL;
    for (Py_ssize_t i = 0; is_plain && tape == NULL && i < PyTuple_GET_SIZE(tapes); i++) {
        pyslice_py_tape *each = (pyslice_py_tape *)PyTuple_GET_ITEM(tapes, i);
        if (Py_IS_TYPE(each, &pyslice_py_tape_type) && each->prepared != NULL &&
            pyslice_py_tape_takes(each, inputs, PyTuple_GET_SIZE(args))) {
            tape = each;
        }
    }
    PyObject *result = tape != NULL ? pyslice_py_run_tape(tape, inputs, out)
                                    : call_in_python(self, args, keywords);
    Py_DECREF(tapes);
    return result;
}

typedef PyObject *runner(PyObject *self, PyObject *args, PyObject *arrays, PyObject *keywords);

static PyObject *call_on_arrays(PyObject *self, PyObject *args, PyObject *keywords, runner *run) {
    PyObject *out = NULL;
    PyObject *arrays =
        read_keywords(keywords, &out) >= 0 ? borrow_inputs(args) : Py_NewRef(Py_None);
    PyObject *result = NULL;
    if (arrays != NULL) {
        result = arrays != Py_None ? run(self, args, arrays, keywords)
                                   : call_in_python(self, args, keywords);
        Py_DECREF(arrays);
    }
    return result;
}

static PyObject *fused_call(PyObject *self, PyObject *args, PyObject *keywords) {
    return call_on_arrays(self, args, keywords, trace_and_run);
}

static PyObject *plan_call(PyObject *self, PyObject *args, PyObject *keywords) {
    return call_on_arrays(self, args, keywords, run_prepared);
}

/* ---- The methods of a tape ---- */

/* Returns the tape, or NULL with an error unless its function has returned. */
static pyslice_py_tape *finished(PyObject *self) {
    pyslice_py_tape *tape = (pyslice_py_tape *)self;
    if (!tape->is_closed || tape->last == NULL || tape->last->primitive != PYSLICE_PY_RETURN) {
        PyErr_SetString(PyExc_TypeError, "the tape's function has not returned");
        return NULL;
    }
    return tape;
}

static PyObject *tape_run(PyObject *self, PyObject *args) {
    PyObject *inputs = NULL;
    PyObject *out = NULL;
    return PyArg_ParseTuple(args, "O!O", &PyTuple_Type, &inputs, &out) && finished(self) != NULL
               ? run_checked((pyslice_py_tape *)self, inputs, out)
               : NULL;
}

static PyObject *tape_takes(PyObject *self, PyObject *args) {
    PyObject *inputs = NULL;
    return PyArg_ParseTuple(args, "O!", &PyTuple_Type, &inputs) && finished(self) != NULL
               ? PyBool_FromLong(pyslice_py_tape_takes((pyslice_py_tape *)self,
                                                       PySequence_Fast_ITEMS(inputs),
                                                       PyTuple_GET_SIZE(inputs)))
               : NULL;
}

static PyObject *tape_prepare(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    if (finished(self) == NULL || pyslice_py_prepare_tape((pyslice_py_tape *)self) < 0) {
        return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *tape_steps(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return finished(self) != NULL ? pyslice_py_list_steps((pyslice_py_tape *)self) : NULL;
}

static PyObject *tape_writes(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    const pyslice_py_tape *tape = finished(self);
    if (tape == NULL) {
        return NULL;
    }
    const pyslice_py_layouts layouts = {.only_describes = true};
    pyslice_py_passes passes;
    PyObject *writes = pyslice_py_find_passes(tape, layouts, &passes) == 0
                           ? pyslice_py_list_writes(&passes)
                           : NULL;
    pyslice_py_release_passes(&passes);
    return writes;
}

static PyObject *tape_needs_numpy(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    if (finished(self) == NULL) {
        return NULL;
    }
    pyslice_py_passes passes;
    const int status =
        pyslice_py_find_passes((pyslice_py_tape *)self, (pyslice_py_layouts){0}, &passes);
    PyObject *answer = status == 0 ? PyBool_FromLong(passes.needs_numpy) : NULL;
    pyslice_py_release_passes(&passes);
    return answer;
}

/* The array is copied, since the function may change it before the tape is run. */
static PyObject *tape_constant(PyObject *self, PyObject *given) {
    if (!PyArray_CheckExact(given)) {
        return PyErr_Format(PyExc_TypeError, "expected an ndarray, not %s",
                            Py_TYPE(given)->tp_name);
    }
    PyArrayObject *array =
        pyslice_py_copy((PyArrayObject *)given, PyArray_DESCR((PyArrayObject *)given), false);
    pyslice_py_tape_step *step =
        array != NULL
            ? pyslice_py_begin_step(PYSLICE_PY_CONSTANT, PyArray_NDIM(array),
                                    pyslice_py_shape_of(array), PyArray_DESCR(array), 0, 0)
            : NULL;
    if (step != NULL) {
        step->object = Py_NewRef(array);
    }
    Py_XDECREF(array);
    return pyslice_py_record_step((pyslice_py_tape *)self, step);
}

static PyTypeObject fused_type = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pyslice._pyslice.FusedCall",
    .tp_doc = "The base of ps.Fused, which traces and runs its `_function` on exact ndarrays.",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_call = fused_call,
};

static PyTypeObject plan_type = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pyslice._pyslice.PlanCall",
    .tp_doc = "The base of a fused function's plan, which runs one of its `_tapes`.",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_call = plan_call,
};

int pyslice_py_init_fusion(PyObject *module) {
    static PyMethodDef methods[] = {
        {"constant", tape_constant, METH_O, NULL},
        {"run", tape_run, METH_VARARGS, NULL},
        {"takes", tape_takes, METH_VARARGS, NULL},
        {"prepare", tape_prepare, METH_NOARGS, NULL},
        {"steps", tape_steps, METH_NOARGS, NULL},
        {"writes", tape_writes, METH_NOARGS, NULL},
        {"needs_numpy", tape_needs_numpy, METH_NOARGS, NULL},
        {NULL, NULL, 0, NULL},
    };
    static PyMethodDef functions[] = {{"record_tape", trace_method, METH_VARARGS, NULL},
                                      {NULL, NULL, 0, NULL}};
    pyslice_py_tape_type.tp_methods = methods;
    function_name = PyUnicode_InternFromString("_function");
    tapes_name = PyUnicode_InternFromString("_tapes");
    out_name = PyUnicode_InternFromString("out");
    conversion_error =
        PyErr_NewException("pyslice._pyslice.ConversionError", PyExc_TypeError, NULL);
    return function_name == NULL || tapes_name == NULL || out_name == NULL ||
                   PyModule_AddObjectRef(module, "ConversionError", conversion_error) < 0 ||
                   PyModule_AddType(module, &pyslice_py_tape_type) < 0 ||
                   PyModule_AddType(module, &fused_type) < 0 ||
                   PyModule_AddType(module, &plan_type) < 0 ||
                   PyModule_AddIntConstant(module, "MAX_REGIONS", PYSLICE_MAX_REGIONS) < 0
               ? -1
               : PyModule_AddFunctions(module, functions);
}

/* This file holds the entry point of each kind of run. Options are read before an array's shape is
 * looked at, because reading them can run Python code. */
#include "python/run/run.h"

#include "python/fusion/tape.h"

static bool is_absent(PyObject *option) { return option == NULL || option == Py_None; }

static PyObject *or_none(PyObject *option) { return option != NULL ? option : Py_None; }

static bool is_native_list(PyObject *object, bool allow_none) {
    if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) {
        return false;
    }
    bool native = true;
#ifdef Py_GIL_DISABLED
    Py_BEGIN_CRITICAL_SECTION(object);
#endif
    for (Py_ssize_t i = 0; native && i < PySequence_Fast_GET_SIZE(object); i++) {
        PyObject *item = PySequence_Fast_GET_ITEM(object, i);
        native = PyArray_CheckExact(item) || (allow_none && item == Py_None);
    }
#ifdef Py_GIL_DISABLED
    Py_END_CRITICAL_SECTION();
#endif
    return native;
}

/* Returns a list's items as a tuple, which no code that runs later can change. */
static PyObject *freeze_list(PyObject *list, const char *name, bool allow_none) {
    PyObject *frozen = PySequence_Tuple(list);
    if (frozen != NULL && !is_native_list(frozen, allow_none)) {
        Py_CLEAR(frozen);
        PyErr_Format(PyExc_TypeError, "%s changed during the call", name);
    }
    return frozen;
}

bool pyslice_py_call_is_native(bool is_split, PyObject *x, PyObject *const *options) {
    PyObject *out = options[PYSLICE_PY_OUT];
    return PyArray_CheckExact(x) &&
           (is_absent(out) || (is_split ? is_native_list(out, false) : PyArray_CheckExact(out)));
}

bool pyslice_py_grad_is_native(bool is_split, PyObject *dy, PyObject *const *options) {
    PyObject *out = options[PYSLICE_PY_GRAD_OUT];
    return (is_absent(out) || PyArray_CheckExact(out)) &&
           (is_split ? is_native_list(dy, true) : PyArray_CheckExact(dy));
}

static int read_flag(PyObject *option, const char *name, bool *flag) {
    if (option != NULL && !PyBool_Check(option) && !PyArray_IsScalar(option, Bool)) {
        PyErr_Format(PyExc_TypeError, "%s must be a bool, not %s", name, Py_TYPE(option)->tp_name);
        return -1;
    }
    *flag = option == Py_True || (option != NULL && PyObject_IsTrue(option) == 1);
    return 0;
}

/* Sets `*dtype` to a new reference, or to NULL if no dtype was given. */
static int read_dtype(PyObject *option, PyArray_Descr **dtype) {
    *dtype = NULL;
    if (is_absent(option)) {
        return 0;
    }
    if (PyArray_DescrConverter(option, dtype) != NPY_SUCCEED) {
        *dtype = NULL;
        return -1;
    }
    if (PyDataType_HASSUBARRAY(*dtype)) {
        pyslice_py_refuse("invalid_dtype", "dtype %S has a shape of its own; pass its base",
                          *dtype);
        Py_CLEAR(*dtype);
        return -1;
    }
    return 0;
}

static int read_order(PyObject *option, char *order) {
    *order = 'C';
    if (option == NULL) {
        return 0;
    }
    if (!PyUnicode_Check(option)) {
        PyErr_Format(PyExc_TypeError, "order must be a str, not %s", Py_TYPE(option)->tp_name);
        return -1;
    }
    const Py_UCS4 letter = PyUnicode_GetLength(option) == 1 ? PyUnicode_ReadChar(option, 0) : 0;
    if (letter != 'C' && letter != 'F' && letter != 'A') {
        pyslice_py_refuse("invalid_argument", "order = '%.20U'; 'C', 'F' and 'A' are allowed",
                          option);
        return -1;
    }
    *order = (char)letter;
    return 0;
}

/* Returns whether `dtype` asks for a cast. A dtype without a size, such as `str`, fits every
 * size. */
static bool needs_cast(PyArray_Descr *own, PyArray_Descr *dtype) {
    return dtype != NULL && !pyslice_py_same_dtype(own, dtype) &&
           !(PyTypeNum_ISSTRING(own->type_num) && dtype->type_num == own->type_num &&
             PyDataType_ELSIZE(dtype) == 0 && dtype->byteorder == own->byteorder);
}

static int begin_on_array(const pyslice_py_target *target, PyArrayObject *x, const char *name,
                          pyslice_py_walk *walk) {
    const pyslice_plan *plan = target->plan;
    if (plan != NULL &&
        pyslice_py_require_shape(x, name, -1, plan->input_rank, plan->input_shape) < 0) {
        return -1;
    }
    return pyslice_py_begin_walk(target, PyArray_NDIM(x), pyslice_py_shape_of(x), PYSLICE_TO_RUN,
                                 walk);
}

static PyObject *call_native(const pyslice_py_target *target, PyArrayObject *x,
                             PyObject *const *given, pyslice_py_options *options) {
    PyObject *copy = is_absent(given[PYSLICE_PY_COPY]) ? NULL : given[PYSLICE_PY_COPY];
    char order = 'C';
    pyslice_py_walk walk;
    if (read_flag(copy, "copy", &options->copy) < 0 ||
        read_order(given[PYSLICE_PY_ORDER], &order) < 0 ||
        begin_on_array(target, x, "x", &walk) < 0) {
        return NULL;
    }
    if (options->out != NULL || needs_cast(PyArray_DESCR(x), options->dtype)) {
        if (copy != NULL && !options->copy) {
            return pyslice_py_refuse("copy_required", "copy = False, but %s needs a copy",
                                     options->out != NULL ? "out" : "another dtype");
        }
        options->copy = true;
    }
    options->fortran = order == 'F' || (order == 'A' && PyArray_ISFORTRAN(x));
    return pyslice_py_forward(&walk, x, options);
}

/* Returns the hook for an argument that is no exact ndarray. A stand-in has its own. */
static pyslice_py_hook hook_for(PyObject *x, pyslice_py_hook traced, pyslice_py_hook foreign) {
    return PyObject_TypeCheck(x, (PyTypeObject *)pyslice_py_traced) ? traced : foreign;
}

static PyObject *call_foreign(PyObject *target, PyObject *x, PyObject *const *given) {
    bool copy = false;
    char order = 'C';
    if ((!is_absent(given[PYSLICE_PY_COPY]) &&
         read_flag(given[PYSLICE_PY_COPY], "copy", &copy) < 0) ||
        read_order(given[PYSLICE_PY_ORDER], &order) < 0) {
        return NULL;
    }
    return pyslice_py_call(hook_for(x, PYSLICE_HOOK_CALL_ON_STAND_IN, PYSLICE_HOOK_CALL_FOREIGN),
                           "(OOOOOC)", target, x, or_none(given[PYSLICE_PY_COPY]),
                           or_none(given[PYSLICE_PY_OUT]), or_none(given[PYSLICE_PY_DTYPE]), order);
}

/* Records an op on a stand-in. Python reads any options, and words a plan's refusal. */
static PyObject *call_on_stand_in(const pyslice_py_target *target, PyObject *x,
                                  PyObject *const *options) {
    const pyslice_py_tape_step *step = ((pyslice_py_stand_in *)x)->step;
    const pyslice_plan *plan = target->plan;
    bool is_plain = plan == NULL || (plan->input_rank == step->rank &&
                                     memcmp(plan->input_shape, step->shape,
                                            (size_t)step->rank * sizeof *step->shape) == 0);
    for (int i = 0; i <= PYSLICE_PY_ORDER; i++) {
        is_plain &= options[i] == NULL;
    }
    if (!is_plain) {
        return call_foreign(target->object, x, options);
    }
    pyslice_py_walk walk;
    return pyslice_py_begin_walk(target, step->rank, step->shape, PYSLICE_TO_RUN, &walk) < 0
               ? NULL
               : pyslice_py_map_walk(&walk, pyslice_py_slice_stand_in, x);
}

PyObject *pyslice_py_run_call(const pyslice_py_target *target, PyObject *x,
                              PyObject *const *options) {
    if (target->object != NULL && !pyslice_py_call_is_native(target->is_split, x, options)) {
        return pyslice_py_is_stand_in(x) ? call_on_stand_in(target, x, options)
                                         : call_foreign(target->object, x, options);
    }
    PyObject *out = is_absent(options[PYSLICE_PY_OUT]) ? NULL : options[PYSLICE_PY_OUT];
    pyslice_py_options read = {.out = out};
    if (read_dtype(options[PYSLICE_PY_DTYPE], &read.dtype) < 0) {
        return NULL;
    }
    PyObject *result = NULL;
    if (out == NULL || !target->is_split) {
        result = call_native(target, (PyArrayObject *)x, options, &read);
    } else {
        read.out = freeze_list(out, "out", false);
        result = read.out != NULL ? call_native(target, (PyArrayObject *)x, options, &read) : NULL;
        if (result != NULL) {
            Py_SETREF(result, Py_NewRef(out));
        }
        Py_XDECREF(read.out);
    }
    Py_XDECREF(read.dtype);
    return result;
}

static PyObject *grad_native(const pyslice_py_target *target, PyObject *dy, PyObject *shape,
                             const pyslice_py_options *options) {
    int rank = 0;
    int64_t lengths[PYSLICE_MAX_RANK];
    pyslice_py_walk walk;
    if ((shape != NULL && pyslice_py_read_shape(shape, "shape", lengths, &rank) < 0) ||
        pyslice_py_begin_walk(target, rank, lengths, PYSLICE_TO_RUN, &walk) < 0) {
        return NULL;
    }
    PyObject *dys = target->is_split ? freeze_list(dy, "dy", true) : PyTuple_Pack(1, dy);
    PyObject *result = dys != NULL ? pyslice_py_gradient(&walk, dys, options) : NULL;
    Py_XDECREF(dys);
    return result;
}

PyObject *pyslice_py_run_grad(const pyslice_py_target *target, PyObject *dy, PyObject *shape,
                              PyObject *const *options) {
    PyObject *out = or_none(options[PYSLICE_PY_GRAD_OUT]);
    pyslice_py_options read = {.out = out == Py_None ? NULL : out};
    if (read_flag(options[PYSLICE_PY_ACCUMULATE], "accumulate", &read.accumulate) < 0) {
        return NULL;
    }
    if (read.accumulate && read.out == NULL) {
        return pyslice_py_refuse("invalid_argument", "accumulate = True needs out to add to");
    }
    if (target->object != NULL && !pyslice_py_grad_is_native(target->is_split, dy, options)) {
        return pyslice_py_call(PYSLICE_HOOK_GRAD_FOREIGN, "(OOOOOO)", target->object, dy,
                               or_none(shape), out, read.accumulate ? Py_True : Py_False,
                               or_none(options[PYSLICE_PY_DTYPE]));
    }
    if (read_dtype(options[PYSLICE_PY_DTYPE], &read.dtype) < 0) {
        return NULL;
    }
    PyObject *result = grad_native(target, dy, shape, &read);
    Py_XDECREF(read.dtype);
    return result;
}

static int refuse_split(const pyslice_py_target *target, const char *done, const char *method) {
    if (target->is_split) {
        PyErr_Format(PyExc_TypeError, "a split cannot be %s; %s through the plan of each piece",
                     done, method);
        return -1;
    }
    return 0;
}

PyObject *pyslice_py_run_assign(const pyslice_py_target *target, PyObject *x, PyObject *value) {
    if (refuse_split(target, "assigned to", "assign") < 0) {
        return NULL;
    }
    if (!PyArray_CheckExact(x) || !PyArray_CheckExact(value)) {
        return pyslice_py_call(PYSLICE_HOOK_ASSIGN_FOREIGN, "(OOO)", target->object, x, value);
    }
    pyslice_py_walk walk;
    if (begin_on_array(target, (PyArrayObject *)x, "x", &walk) < 0 ||
        pyslice_py_assign(walk.whole, (PyArrayObject *)x, (PyArrayObject *)value) < 0) {
        return NULL;
    }
    Py_RETURN_NONE;
}

/* Returns whether the core can take `value` as it is. Objects, text and records may fail to
 * convert, so they go to Python, which words the error. */
static bool is_native_value(PyObject *value, PyArrayObject *x) {
    if (!PyArray_CheckExact(value)) {
        return false;
    }
    PyArray_Descr *descr = PyArray_DESCR((PyArrayObject *)value);
    return (pyslice_py_holds_numbers(descr) && pyslice_py_holds_numbers(PyArray_DESCR(x))) ||
           pyslice_py_same_dtype(descr, PyArray_DESCR(x));
}

PyObject *pyslice_py_run_update(const pyslice_py_target *target, PyObject *x, PyObject *value,
                                PyObject *out) {
    if (refuse_split(target, "updated", "update") < 0) {
        return NULL;
    }
    if (!PyArray_CheckExact(x) || !is_native_value(value, (PyArrayObject *)x) ||
        !(is_absent(out) || PyArray_CheckExact(out))) {
        const pyslice_py_hook traced = PYSLICE_HOOK_UPDATE_STAND_IN;
        return pyslice_py_call(
            hook_for(x, traced, hook_for(value, traced, PYSLICE_HOOK_UPDATE_FOREIGN)), "(OOOO)",
            target->object, x, value, or_none(out));
    }
    pyslice_py_walk walk;
    if (begin_on_array(target, (PyArrayObject *)x, "x", &walk) < 0) {
        return NULL;
    }
    return pyslice_py_update(walk.whole, (PyArrayObject *)x, (PyArrayObject *)value,
                             is_absent(out) ? NULL : (PyArrayObject *)out);
}

PyObject *pyslice_py_run_update_grad(const pyslice_py_target *target, PyObject *dy,
                                     PyObject *value_shape) {
    int rank = 0;
    int64_t lengths[PYSLICE_MAX_RANK];
    if (refuse_split(target, "updated", "update") < 0 ||
        pyslice_py_read_shape(value_shape, "value_shape", lengths, &rank) < 0) {
        return NULL;
    }
    if (!PyArray_CheckExact(dy)) {
        PyObject *shape = pyslice_py_tuple(lengths, rank);
        return shape == NULL ? NULL
                             : pyslice_py_call(PYSLICE_HOOK_UPDATE_GRAD_FOREIGN, "(OON)",
                                               target->object, dy, shape);
    }
    pyslice_py_walk walk;
    if (begin_on_array(target, (PyArrayObject *)dy, "dy", &walk) < 0) {
        return NULL;
    }
    return pyslice_py_update_gradient(walk.whole, (PyArrayObject *)dy, rank, lengths);
}

/* This file holds the entry points of a call and of a gradient. Options are read before an array's
 * shape is looked at, because reading them can run Python code. */
#include "python/run/run.h"

#include "python/fusion/tape.h"
#include "python/run/loans.h"

static bool is_absent(PyObject *option) { return option == NULL || option == Py_None; }

static bool is_native_list(PyObject *object, bool allow_none) {
    if (!pyslice_py_is_list(object)) {
        return false;
    }
    bool native = true;
    PYSLICE_LOCK(object);
    for (Py_ssize_t i = 0; native && i < PySequence_Fast_GET_SIZE(object); i++) {
        PyObject *item = PySequence_Fast_GET_ITEM(object, i);
        native = PyArray_CheckExact(item) || (allow_none && item == Py_None);
    }
    PYSLICE_UNLOCK();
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

static PyObject *refuse_copy(const char *what) {
    return pyslice_py_refuse("copy_required", "copy = False, but %s needs a copy", what);
}

/* `x` is an ndarray, and is an exact one if there is an `out`. */
static PyObject *call_native(const pyslice_py_target *target, PyArrayObject *x,
                             PyObject *const *given, pyslice_py_options *options) {
    PyObject *copy = is_absent(given[PYSLICE_PY_COPY]) ? NULL : given[PYSLICE_PY_COPY];
    char order = 'C';
    pyslice_py_walk walk;
    if (read_flag(copy, "copy", &options->copy) < 0 ||
        read_order(given[PYSLICE_PY_ORDER], &order) < 0 ||
        pyslice_py_begin_on_array(target, x, "x", &walk) < 0) {
        return NULL;
    }
    const bool casts = options->out == NULL && needs_cast(PyArray_DESCR(x), options->dtype);
    if (options->out != NULL || casts) {
        if (copy != NULL && !options->copy) {
            return refuse_copy(casts ? "another dtype" : "out");
        }
        options->copy = true;
    }
    options->fortran = order == 'F' || (order == 'A' && PyArray_ISFORTRAN(x));
    if (PyArray_CheckExact(x)) {
        return pyslice_py_forward(&walk, x, options);
    }
    pyslice_py_options in_class = *options;
    in_class.dtype = casts ? options->dtype : NULL;
    return pyslice_py_forward_in_class(&walk, x, &in_class);
}

static PyObject *call_in_python(PyObject *target, PyObject *x, PyObject *const *given) {
    bool copy = false;
    char order = 'C';
    if ((!is_absent(given[PYSLICE_PY_COPY]) &&
         read_flag(given[PYSLICE_PY_COPY], "copy", &copy) < 0) ||
        read_order(given[PYSLICE_PY_ORDER], &order) < 0) {
        return NULL;
    }
    return pyslice_py_call(
        pyslice_py_hook_for(x, PYSLICE_HOOK_CALL_ON_STAND_IN, PYSLICE_HOOK_CALL_FOREIGN),
        "(OOOOOC)", target, x, pyslice_py_or_none(given[PYSLICE_PY_COPY]),
        pyslice_py_or_none(given[PYSLICE_PY_OUT]), pyslice_py_or_none(given[PYSLICE_PY_DTYPE]),
        order);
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
        return call_in_python(target->object, x, options);
    }
    pyslice_py_walk walk;
    return pyslice_py_begin_walk(target, step->rank, step->shape, PYSLICE_TO_RUN, &walk) < 0
               ? NULL
               : pyslice_py_map_walk(&walk, pyslice_py_slice_stand_in, x);
}

static bool has_negative_stride(PyArrayObject *array) {
    bool found = false;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        found |= PyArray_STRIDE(array, axis) < 0;
    }
    return found;
}

/* Consumes the result of a call on a tensor, and returns one that is safe to keep. */
static PyObject *make_safe(const pyslice_py_target *target, const pyslice_py_loan *x,
                           PyObject *result, PyObject *const *given, pyslice_py_options *options) {
    const Py_ssize_t count = target->is_split ? PyList_GET_SIZE(result) : 1;
    for (Py_ssize_t i = 0; is_absent(given[PYSLICE_PY_COPY]) && i < count; i++) {
        /* torch.from_dlpack would abort the process on such a view. */
        if (has_negative_stride(
                (PyArrayObject *)(target->is_split ? PyList_GET_ITEM(result, i) : result))) {
            Py_DECREF(result);
            PyObject *const copying[] = {[PYSLICE_PY_COPY] = Py_True,
                                         [PYSLICE_PY_ORDER] = given[PYSLICE_PY_ORDER]};
            return call_native(target, (PyArrayObject *)x->arrays, copying, options);
        }
    }
    if (count > 0 && pyslice_py_lock(x->given, x->arrays) < 0) {
        Py_CLEAR(result);
    }
    return result;
}

static PyObject *call_on_loans(const pyslice_py_target *target, pyslice_py_loan *x,
                               pyslice_py_loan *out, PyObject *const *given,
                               pyslice_py_options *options) {
    if (out->given == NULL && (x->kinds & PYSLICE_PY_ANY_SUBCLASS) != 0) {
        return call_native(target, (PyArrayObject *)x->given, given, options);
    }
    bool may_copy = true;
    if (!is_absent(given[PYSLICE_PY_COPY]) &&
        read_flag(given[PYSLICE_PY_COPY], "copy", &may_copy) < 0) {
        return NULL;
    }
    if (!may_copy && out->given != NULL) {
        return refuse_copy("out");
    }
    if (pyslice_py_take_loan(out, PYSLICE_PY_TO_WRITE) < 0 ||
        pyslice_py_take_loan(x, may_copy ? PYSLICE_PY_TO_READ : PYSLICE_PY_TO_VIEW) < 0 ||
        pyslice_py_check_loan(out) < 0) {
        return NULL;
    }
    options->out = out->arrays;
    PyObject *result = call_native(target, (PyArrayObject *)x->arrays, given, options);
    if (out->given != NULL) {
        return pyslice_py_finish_write(out, result, given[PYSLICE_PY_OUT]);
    }
    const bool views_tensor =
        result != NULL && !options->copy && (x->kinds & PYSLICE_PY_ANY_TENSOR) != 0;
    return views_tensor ? make_safe(target, x, result, given, options) : result;
}

static PyObject *call_foreign(const pyslice_py_target *target, PyObject *object,
                              PyObject *const *given, pyslice_py_options *options) {
    pyslice_py_loan x = {.name = "x"};
    pyslice_py_loan out = {.name = "out", .is_list = target->is_split};
    PyObject *result = NULL;
    if (pyslice_py_open_loan(&x, NULL, object) == 0) {
        const int for_python = PYSLICE_PY_DASK | PYSLICE_PY_DATASET | PYSLICE_PY_STAND_IN |
                               (options->out != NULL ? PYSLICE_PY_OWN_RULES : 0);
        if ((x.kinds & for_python) != 0) {
            result = call_in_python(target->object, object, given);
        } else if (pyslice_py_open_loan(&out, target->object, options->out) == 0) {
            result = (out.kinds & PYSLICE_PY_OWN_WRITES) != 0
                         ? call_in_python(target->object, object, given)
                         : call_on_loans(target, &x, &out, given, options);
        }
    }
    pyslice_py_close_loan(&x);
    pyslice_py_close_loan(&out);
    return result;
}

PyObject *pyslice_py_run_call(const pyslice_py_target *target, PyObject *x,
                              PyObject *const *options) {
    const bool is_foreign =
        target->object != NULL && !pyslice_py_call_is_native(target->is_split, x, options);
    if (is_foreign && pyslice_py_is_stand_in(x)) {
        return call_on_stand_in(target, x, options);
    }
    PyObject *out = pyslice_py_or_null(options[PYSLICE_PY_OUT]);
    pyslice_py_options read = {.out = out};
    if (read_dtype(options[PYSLICE_PY_DTYPE], &read.dtype) < 0) {
        return NULL;
    }
    PyObject *result = NULL;
    if (is_foreign) {
        result = call_foreign(target, x, options, &read);
    } else if (out == NULL || !target->is_split) {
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

/* ---- Gradients ---- */

static PyObject *grad_native(pyslice_py_walk *walk, PyObject *dy,
                             const pyslice_py_options *options) {
    PyObject *dys = walk->is_split ? freeze_list(dy, "dy", true) : PyTuple_Pack(1, dy);
    PyObject *result = dys != NULL ? pyslice_py_gradient(walk, dys, options) : NULL;
    Py_XDECREF(dys);
    return result;
}

/* Consumes a new gradient, and gives it the class of the first `dy` that is of a subclass. */
static PyObject *in_class_of(const pyslice_py_loan *dy, PyObject *values) {
    Py_ssize_t count = 0;
    PyObject *const *items = pyslice_py_items_given(dy, &count);
    for (Py_ssize_t i = 0; values != NULL && i < count; i++) {
        if (PyArray_Check(items[i]) && !PyArray_CheckExact(items[i])) {
            Py_SETREF(values, pyslice_py_wrap_like(values, items[i]));
            break;
        }
    }
    return values;
}

static PyObject *grad_on_loans(pyslice_py_walk *walk, pyslice_py_loan *dy, pyslice_py_loan *out,
                               pyslice_py_options options) {
    if (pyslice_py_take_loan(out, PYSLICE_PY_TO_WRITE) < 0 ||
        pyslice_py_take_loan(dy, PYSLICE_PY_TO_READ) < 0 ||
        (dy->is_list && pyslice_py_check_loan(dy) < 0) || pyslice_py_check_loan(out) < 0) {
        return NULL;
    }
    options.out = out->arrays;
    PyObject *result = grad_native(walk, dy->arrays, &options);
    return out->given != NULL ? pyslice_py_finish_write(out, result, out->given)
                              : in_class_of(dy, result);
}

static PyObject *grad_in_python(PyObject *op, const pyslice_py_walk *walk, PyObject *dy,
                                const pyslice_py_options *options) {
    PyObject *shape = pyslice_py_tuple(walk->whole->input_shape, walk->whole->input_rank);
    return shape == NULL ? NULL
                         : pyslice_py_call(PYSLICE_HOOK_GRAD_FOREIGN, "(OONOOO)", op, dy, shape,
                                           pyslice_py_or_none(options->out),
                                           options->accumulate ? Py_True : Py_False,
                                           pyslice_py_or_none((PyObject *)options->dtype));
}

static PyObject *grad_foreign(PyObject *op, pyslice_py_walk *walk, PyObject *object,
                              const pyslice_py_options *options) {
    if (object == Py_None && !walk->is_split) {
        return PyErr_Format(PyExc_TypeError,
                            "dy must be an array, not None; only a split's pieces may be None");
    }
    pyslice_py_loan dy = {.name = "dy", .is_list = walk->is_split, .takes_none = true};
    pyslice_py_loan out = {.name = "out"};
    PyObject *result = NULL;
    if (pyslice_py_open_loan(&dy, op, object) == 0 &&
        pyslice_py_open_loan(&out, NULL, options->out) == 0) {
        const bool is_for_python = (dy.kinds & (PYSLICE_PY_OWN_RULES | PYSLICE_PY_DASK)) != 0 ||
                                   (out.kinds & PYSLICE_PY_OWN_WRITES) != 0;
        result = is_for_python ? grad_in_python(op, walk, dy.given, options)
                               : grad_on_loans(walk, &dy, &out, *options);
    }
    pyslice_py_close_loan(&dy);
    pyslice_py_close_loan(&out);
    return result;
}

PyObject *pyslice_py_run_grad(const pyslice_py_target *target, PyObject *dy, PyObject *shape,
                              PyObject *const *options) {
    pyslice_py_options read = {.out = pyslice_py_or_null(options[PYSLICE_PY_GRAD_OUT])};
    if (read_flag(options[PYSLICE_PY_ACCUMULATE], "accumulate", &read.accumulate) < 0) {
        return NULL;
    }
    if (read.accumulate && read.out == NULL) {
        return pyslice_py_refuse("invalid_argument", "accumulate = True needs out to add to");
    }
    const bool is_foreign =
        target->object != NULL && !pyslice_py_grad_is_native(target->is_split, dy, options);
    if (read_dtype(options[PYSLICE_PY_DTYPE], &read.dtype) < 0) {
        return NULL;
    }
    int rank = 0;
    int64_t lengths[PYSLICE_MAX_RANK];
    pyslice_py_walk walk;
    PyObject *result = NULL;
    if ((shape == NULL || pyslice_py_read_shape(shape, "shape", lengths, &rank) == 0) &&
        pyslice_py_begin_walk(target, rank, lengths, PYSLICE_TO_RUN, &walk) == 0) {
        result = is_foreign ? grad_foreign(target->object, &walk, dy, &read)
                            : grad_native(&walk, dy, &read);
    }
    Py_XDECREF(read.dtype);
    return result;
}

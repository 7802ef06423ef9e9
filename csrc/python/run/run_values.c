/* This file holds the entry points of an assignment, an update and its gradient. */
#include "python/run/run.h"

#include "python/run/loans.h"

static int refuse_split(const pyslice_py_target *target, const char *done, const char *method) {
    if (target->is_split) {
        PyErr_Format(PyExc_TypeError, "a split cannot be %s; %s through the plan of each piece",
                     done, method);
        return -1;
    }
    return 0;
}

/* Returns the array of a value that is to be written to `x`, or None if Python must convert it. */
static PyObject *read_value(PyObject *value, PyArrayObject *x) {
    PyObject *number = pyslice_py_number_as_array(value, PyArray_DESCR(x));
    if (number != NULL) {
        return number;
    }
    const int kind = pyslice_py_kind_of(value);
    /* As a value, bytes are one string, and a list's numbers go straight to the dtype of `x`. */
    if (kind == PYSLICE_PY_BYTES || kind == PYSLICE_PY_NO_MEMORY) {
        Py_RETURN_NONE;
    }
    return kind < 0 ? NULL
                    : pyslice_py_borrow(value, kind, (pyslice_py_place){"value", -1},
                                        PYSLICE_PY_TO_READ);
}

static PyObject *assign_native(const pyslice_py_target *target, PyObject *x, PyObject *value) {
    pyslice_py_walk walk;
    if (pyslice_py_begin_on_array(target, (PyArrayObject *)x, "x", &walk) < 0 ||
        pyslice_py_assign(walk.whole, (PyArrayObject *)x, (PyArrayObject *)value) < 0) {
        return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *assign_in_python(const pyslice_py_target *target, PyObject *x, PyObject *value) {
    return pyslice_py_call(PYSLICE_HOOK_ASSIGN_FOREIGN, "(OOO)", target->object, x, value);
}

static PyObject *assign_on_loan(const pyslice_py_target *target, pyslice_py_loan *x,
                                PyObject *value) {
    PyObject *values = pyslice_py_take_loan(x, PYSLICE_PY_TO_WRITE) == 0
                           ? read_value(value, (PyArrayObject *)x->arrays)
                           : NULL;
    PyObject *result = NULL;
    if (values == Py_None) {
        result = assign_in_python(target, x->arrays, value);
    } else if (values != NULL && pyslice_py_check_loan(x) == 0) {
        result = assign_native(target, x->arrays, values);
    }
    Py_XDECREF(values);
    return pyslice_py_finish_write(x, result, Py_None);
}

PyObject *pyslice_py_run_assign(const pyslice_py_target *target, PyObject *x, PyObject *value) {
    if (refuse_split(target, "assigned to", "assign") < 0) {
        return NULL;
    }
    if (PyArray_CheckExact(x) && PyArray_CheckExact(value)) {
        return assign_native(target, x, value);
    }
    pyslice_py_loan loan = {.name = "x"};
    PyObject *result = NULL;
    if (pyslice_py_open_loan(&loan, NULL, x) == 0) {
        result = (loan.kinds & (PYSLICE_PY_OWN_RULES | PYSLICE_PY_DATASET)) != 0
                     ? assign_in_python(target, x, value)
                     : assign_on_loan(target, &loan, value);
    }
    pyslice_py_close_loan(&loan);
    return result;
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

static PyObject *update_native(const pyslice_py_target *target, PyObject *x, PyObject *value,
                               PyObject *out) {
    pyslice_py_walk walk;
    if (pyslice_py_begin_on_array(target, (PyArrayObject *)x, "x", &walk) < 0) {
        return NULL;
    }
    return pyslice_py_update(walk.whole, (PyArrayObject *)x, (PyArrayObject *)value,
                             (PyArrayObject *)out);
}

static PyObject *update_in_python(const pyslice_py_target *target, PyObject *x, PyObject *value,
                                  PyObject *out) {
    const pyslice_py_hook traced = PYSLICE_HOOK_UPDATE_STAND_IN;
    return pyslice_py_call(
        pyslice_py_hook_for(x, traced,
                            pyslice_py_hook_for(value, traced, PYSLICE_HOOK_UPDATE_FOREIGN)),
        "(OOOO)", target->object, x, value, pyslice_py_or_none(out));
}

static PyObject *update_on_loans(const pyslice_py_target *target, pyslice_py_loan *x,
                                 PyObject *value, pyslice_py_loan *out) {
    if (pyslice_py_take_loan(out, PYSLICE_PY_TO_WRITE) < 0 ||
        pyslice_py_take_loan(x, PYSLICE_PY_TO_READ) < 0) {
        return NULL;
    }
    PyObject *values = read_value(value, (PyArrayObject *)x->arrays);
    PyObject *result = NULL;
    if (values != NULL && !is_native_value(values, (PyArrayObject *)x->arrays)) {
        result =
            update_in_python(target, x->arrays, values != Py_None ? values : value, out->arrays);
    } else if (values != NULL && pyslice_py_check_loan(x) == 0 && pyslice_py_check_loan(out) == 0) {
        result = update_native(target, x->arrays, values, out->arrays);
    }
    Py_XDECREF(values);
    return out->given != NULL ? pyslice_py_finish_write(out, result, out->given) : result;
}

/* A subclass is updated into a blank array of its class. */
static PyObject *update_in_class(const pyslice_py_target *target, pyslice_py_loan *x,
                                 PyObject *value) {
    PyArrayObject *like = (PyArrayObject *)x->given;
    PyArrayObject *blank = NULL;
    const int status = pyslice_py_new_like(like, NULL, PyArray_ISFORTRAN(like), &blank);
    if (status != 0) {
        return status < 0 ? NULL : update_in_python(target, x->given, value, NULL);
    }
    pyslice_py_loan out = {.name = "out"};
    PyObject *result = pyslice_py_open_loan(&out, NULL, (PyObject *)blank) == 0
                           ? update_on_loans(target, x, value, &out)
                           : NULL;
    pyslice_py_close_loan(&out);
    Py_DECREF(blank);
    return result;
}

static PyObject *update_foreign(const pyslice_py_target *target, pyslice_py_loan *x,
                                PyObject *value, pyslice_py_loan *out) {
    const int kind = pyslice_py_kind_of(value);
    if (kind < 0) {
        return NULL;
    }
    if (((x->kinds | kind) & (PYSLICE_PY_DASK | PYSLICE_PY_STAND_IN)) != 0 ||
        (x->kinds & (PYSLICE_PY_OWN_RULES | PYSLICE_PY_DATASET)) != 0 ||
        (out->kinds & PYSLICE_PY_OWN_WRITES) != 0) {
        return update_in_python(target, x->given, value, out->given);
    }
    return x->kinds == PYSLICE_PY_SUBCLASS && out->given == NULL
               ? update_in_class(target, x, value)
               : update_on_loans(target, x, value, out);
}

PyObject *pyslice_py_run_update(const pyslice_py_target *target, PyObject *x, PyObject *value,
                                PyObject *out) {
    if (refuse_split(target, "updated", "update") < 0) {
        return NULL;
    }
    out = pyslice_py_or_null(out);
    if (PyArray_CheckExact(x) && is_native_value(value, (PyArrayObject *)x) &&
        (out == NULL || PyArray_CheckExact(out))) {
        return update_native(target, x, value, out);
    }
    pyslice_py_loan source = {.name = "x"};
    pyslice_py_loan destination = {.name = "out"};
    PyObject *result = pyslice_py_open_loan(&source, NULL, x) == 0 &&
                               pyslice_py_open_loan(&destination, NULL, out) == 0
                           ? update_foreign(target, &source, value, &destination)
                           : NULL;
    pyslice_py_close_loan(&source);
    pyslice_py_close_loan(&destination);
    return result;
}

static PyObject *update_grad_on_loan(const pyslice_py_target *target, pyslice_py_loan *dy, int rank,
                                     const int64_t *value_shape) {
    pyslice_py_walk walk;
    if (pyslice_py_take_loan(dy, PYSLICE_PY_TO_READ) < 0 ||
        pyslice_py_begin_on_array(target, (PyArrayObject *)dy->arrays, "dy", &walk) < 0) {
        return NULL;
    }
    PyObject *both =
        pyslice_py_update_gradient(walk.whole, (PyArrayObject *)dy->arrays, rank, value_shape);
    if (both != NULL && dy->kinds == PYSLICE_PY_SUBCLASS) {
        PyObject *dx = pyslice_py_wrap_like(PyTuple_GET_ITEM(both, 0), dy->given);
        PyObject *dvalue =
            dx != NULL ? pyslice_py_wrap_like(PyTuple_GET_ITEM(both, 1), dy->given) : NULL;
        Py_SETREF(both, dvalue != NULL ? PyTuple_Pack(2, dx, dvalue) : NULL);
        Py_XDECREF(dx);
        Py_XDECREF(dvalue);
    }
    return both;
}

PyObject *pyslice_py_run_update_grad(const pyslice_py_target *target, PyObject *dy,
                                     PyObject *value_shape) {
    int rank = 0;
    int64_t lengths[PYSLICE_MAX_RANK];
    pyslice_py_loan loan = {.name = "dy"};
    PyObject *result = NULL;
    if (refuse_split(target, "updated", "update") == 0 &&
        pyslice_py_read_shape(value_shape, "value_shape", lengths, &rank) == 0 &&
        pyslice_py_open_loan(&loan, NULL, dy) == 0) {
        if ((loan.kinds & (PYSLICE_PY_OWN_RULES | PYSLICE_PY_DASK)) == 0) {
            result = update_grad_on_loan(target, &loan, rank, lengths);
        } else {
            result = pyslice_py_call(PYSLICE_HOOK_UPDATE_GRAD_FOREIGN, "(OON)", target->object, dy,
                                     pyslice_py_tuple(lengths, rank));
        }
    }
    pyslice_py_close_loan(&loan);
    return result;
}

#include "python/run/loans.h"

static pyslice_py_place place_of(const pyslice_py_loan *loan, Py_ssize_t index) {
    return (pyslice_py_place){loan->name, loan->is_list ? index : -1};
}

/* An array's methods may call pyslice again, whose frames are so large that the stack would end
 * before Python's own limit on recursion. A call opens one or two loans. */
enum { MAX_OPEN_LOANS = 64 };
static _Thread_local int open_loans;

int pyslice_py_open_loan(pyslice_py_loan *loan, PyObject *op, PyObject *given) {
    if (given == NULL) {
        return 0;
    }
    loan->is_open = true;
    if (++open_loans > MAX_OPEN_LOANS) {
        PyErr_Format(PyExc_RecursionError,
                     "%s is read inside %d other arrays that call pyslice; no more are allowed",
                     loan->name, MAX_OPEN_LOANS);
        return -1;
    }
    const bool is_ready = !loan->is_list || pyslice_py_is_list(given);
    loan->given = is_ready ? Py_NewRef(given)
                           : pyslice_py_call(PYSLICE_HOOK_AS_LIST, "(OOs)", op, given, loan->name);
    if (loan->is_list && loan->given != NULL) {
        Py_SETREF(loan->given, PySequence_Tuple(loan->given));
    }
    Py_ssize_t count = 0;
    PyObject *const *items = pyslice_py_items_given(loan, &count);
    for (Py_ssize_t i = 0; loan->kinds >= 0 && i < count; i++) {
        loan->kinds |= pyslice_py_kind_of(items[i]);
    }
    return loan->given == NULL || loan->kinds < 0 ? -1 : 0;
}

static PyObject *take_item(const pyslice_py_loan *loan, PyObject *item, Py_ssize_t index,
                           pyslice_py_use use) {
    if (item == Py_None && loan->takes_none) {
        Py_RETURN_NONE;
    }
    const pyslice_py_place place = place_of(loan, index);
    const int kind = pyslice_py_kind_of(item);
    PyObject *array = kind < 0 ? NULL : pyslice_py_borrow(item, kind, place, use);
    if (array != Py_None) {
        return array;
    }
    Py_DECREF(array);
    if (use == PYSLICE_PY_TO_READ) {
        return pyslice_py_call(PYSLICE_HOOK_INDEX_ARRAY, "(ON)", item, pyslice_py_name_of(place));
    }
    PyObject *type = PyType_GetName(Py_TYPE(item));
    if (type != NULL) {
        pyslice_py_refuse("copy_required", "copy = False, but this %s, a %U, needs a copy",
                          loan->name, type);
        Py_DECREF(type);
    }
    return NULL;
}

int pyslice_py_take_loan(pyslice_py_loan *loan, pyslice_py_use use) {
    if (loan->given == NULL) {
        return 0;
    }
    if (!loan->is_list) {
        loan->arrays = take_item(loan, loan->given, 0, use);
        return loan->arrays != NULL ? 0 : -1;
    }
    loan->arrays = PyTuple_New(PyTuple_GET_SIZE(loan->given));
    for (Py_ssize_t i = 0; loan->arrays != NULL && i < PyTuple_GET_SIZE(loan->given); i++) {
        PyObject *array = take_item(loan, PyTuple_GET_ITEM(loan->given, i), i, use);
        if (array == NULL) {
            return -1;
        }
        PyTuple_SET_ITEM(loan->arrays, i, array);
    }
    return loan->arrays != NULL ? 0 : -1;
}

int pyslice_py_check_loan(const pyslice_py_loan *loan) {
    Py_ssize_t count = 0;
    (void)pyslice_py_items_given(loan, &count);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *array = loan->is_list ? PyTuple_GET_ITEM(loan->arrays, i) : loan->arrays;
        if (pyslice_py_require_unmoved(array, place_of(loan, i)) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Python deals with other frameworks, and with an older PyTorch that lacks or refuses the call. */
static int note_write(PyObject *x) {
    if (pyslice_py_kind_of(x) == PYSLICE_PY_PYTORCH &&
        pyslice_py_discard(pyslice_py_call_with(PYSLICE_HOOK_TORCH_NOTE_WRITE, x)) == 0) {
        return 0;
    }
    return pyslice_py_forgive()
               ? pyslice_py_discard(pyslice_py_call_with(PYSLICE_HOOK_NOTE_WRITE, x))
               : -1;
}

static int note_writes(const pyslice_py_loan *loan) {
    Py_ssize_t count = 0;
    PyObject *const *items = pyslice_py_items_given(loan, &count);
    for (Py_ssize_t i = 0; (loan->kinds & PYSLICE_PY_FRAMEWORK) != 0 && i < count; i++) {
        if (note_write(items[i]) < 0) {
            return -1;
        }
    }
    return 0;
}

PyObject *pyslice_py_finish_write(const pyslice_py_loan *loan, PyObject *result,
                                  PyObject *returned) {
    if (result != NULL) {
        Py_DECREF(result);
        return note_writes(loan) < 0 ? NULL : Py_NewRef(returned);
    }
    /* Sums are written before their floating-point errors are raised. */
    if (PyErr_ExceptionMatches(PyExc_FloatingPointError) ||
        PyErr_ExceptionMatches(PyExc_RuntimeWarning)) {
        PyObject *type = NULL;
        PyObject *value = NULL;
        PyObject *traceback = NULL;
        PyErr_Fetch(&type, &value, &traceback);
        (void)note_writes(loan);
        PyErr_Restore(type, value, traceback);
    }
    return NULL;
}

void pyslice_py_close_loan(pyslice_py_loan *loan) {
    Py_CLEAR(loan->arrays);
    Py_CLEAR(loan->given);
    open_loans -= loan->is_open;
}

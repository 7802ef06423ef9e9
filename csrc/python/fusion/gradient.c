/* The gradient of a fused function goes through its writes backwards. Each region of a write
 * becomes a term of the gradient of its source. */
#include "python/fusion/passes.h"

#include "platform/checked.h"
#include "regions/sums.h"

typedef pyslice_py_tape_step step;

typedef struct backward {
    PyArray_Descr *descr;
    pyslice_py_passes passes;
    pyslice_regions *terms; /* for each step */
    /* For each write, these have its gradient or NULL, and the data of that. */
    PyObject **arrays;
    const char **data;
    int64_t *readers;    /* for each write, the terms that have yet to read its gradient */
    unsigned exceptions; /* the floating-point exceptions of the sums */
} backward;

/* Makes the terms that pass on the gradient of a write. */
static int pass_on(backward *work, int write, int64_t scale) {
    const pyslice_regions *regions = &work->passes.writes[write].regions;
    work->data[write] = PyArray_BYTES((PyArrayObject *)work->arrays[write]);
    for (int64_t i = 0; i < regions->count; i++) {
        const pyslice_region *region = &regions->items[i];
        if (work->passes.sources[region->source].step->primitive == PYSLICE_PY_CONSTANT) {
            continue;
        }
        if (pyslice_add_term(&work->terms[region->source], region, write, scale) != PYSLICE_OK) {
            PyErr_NoMemory();
            return -1;
        }
        work->readers[write]++;
    }
    return 0;
}

/* Sets `*made` to the gradient of a step. Returns 0, -1, or PYSLICE_PY_AGAIN if it takes sums that
 * only NumPy can do. */
static int make_gradient(backward *work, const step *x, PyObject **made) {
    pyslice_regions *terms = &work->terms[x->index];
    pyslice_adjoint adjoint = {NULL, x->size, PyDataType_ELSIZE(work->descr), terms, work->data};
    int64_t bytes = 0;
    bool zeroed = !pyslice_mul_overflows(x->size, adjoint.itemsize, &bytes) &&
                  pyslice_adjoint_is_sparse(&adjoint);
    *made = (PyObject *)pyslice_py_new_array(work->descr, x->rank, x->shape, false, &zeroed);
    if (*made == NULL) {
        return -1;
    }
    adjoint.data = PyArray_BYTES((PyArrayObject *)*made);
    pyslice_type type = PYSLICE_TYPE_BOOL;
    const bool adds = pyslice_py_find_terms(work->descr, &type);
    bool is_done = false;
    const pyslice_py_move move =
        pyslice_py_begin_move(pyslice_max(bytes, pyslice_bytes_read(&adjoint)), true);
    pyslice_status status = pyslice_copy_adjoint(&adjoint, zeroed, &is_done);
    if (status == PYSLICE_OK && !is_done && adds) {
        status = pyslice_sum_adjoint(&adjoint, type, zeroed);
    }
    work->exceptions |= pyslice_py_end_move(move);
    if (status != PYSLICE_OK) {
        PyErr_NoMemory();
        return -1;
    }
    for (int64_t i = 0; i < terms->count; i++) {
        const int write = terms->items[i].source;
        if (write != PYSLICE_ZEROS && --work->readers[write] == 0) {
            Py_CLEAR(work->arrays[write]);
        }
    }
    return is_done || adds ? 0 : PYSLICE_PY_AGAIN;
}

/* Fills `gradients`, which has a place for each input. Returns as make_gradient does. */
static int go_backwards(backward *work, const pyslice_py_tape *tape, PyObject *const *dys,
                        PyObject *gradients) {
    const int early = work->passes.count - tape->last->operand_count;
    int status = 0;
    for (int w = early; status == 0 && w < work->passes.count; w++) {
        work->arrays[w] = Py_XNewRef(dys[w - early]);
        status = work->arrays[w] != NULL ? pass_on(work, w, 1) : 0;
    }
    for (int w = early - 1; status == 0 && w >= 0; w--) {
        const step *x = work->passes.writes[w].step;
        if (work->terms[x->index].count > 0) {
            status = make_gradient(work, x, &work->arrays[w]);
            status = status == 0 ? pass_on(work, w, PyDataType_ELSIZE(work->descr)) : status;
        }
    }
    for (int i = 0; status == 0 && i < tape->input_count; i++) {
        PyObject *gradient = NULL;
        status = make_gradient(work, work->passes.sources[i].step, &gradient);
        PyTuple_SET_ITEM(gradients, i, gradient);
    }
    return status == 0 ? pyslice_py_report_sum(work->exceptions) : status;
}

static int run_backwards(backward *work, const pyslice_py_tape *tape, PyObject *const *dys,
                         PyObject *gradients) {
    const size_t writes = (size_t)work->passes.count;
    const size_t steps = (size_t)tape->count;
    work->terms = PyMem_Calloc(1, (steps * sizeof *work->terms) + (3 * writes * sizeof(int64_t)));
    if (work->terms == NULL) {
        PyErr_NoMemory();
        return -1;
    }
    work->readers = (int64_t *)(work->terms + steps);
    work->arrays = (PyObject **)(work->readers + writes);
    work->data = (const char **)(work->arrays + writes);
    const int status = go_backwards(work, tape, dys, gradients);
    for (size_t i = 0; i < steps; i++) {
        pyslice_release_regions(&work->terms[i]);
    }
    for (size_t w = 0; w < writes; w++) {
        Py_XDECREF(work->arrays[w]);
    }
    PyMem_Free(work->terms);
    return status;
}

/* Fills `dys` from a tuple of the right length, with NULL for None, and returns their one dtype. It
 * returns NULL unless they are exact ndarrays of the right shapes, which the core can copy. */
static PyArray_Descr *read_dys(const step *last, PyObject *given, PyObject **dys) {
    PyArray_Descr *descr = NULL;
    for (int i = 0; i < last->operand_count; i++) {
        PyObject *dy = PyTuple_GET_ITEM(given, i);
        PyArrayObject *array = (PyArrayObject *)dy;
        dys[i] = pyslice_py_or_null(dy);
        if (dy == Py_None) {
            continue;
        }
        if (!PyArray_CheckExact(dy) ||
            !pyslice_py_has_shape(array, last->operands[i]->rank, last->operands[i]->shape) ||
            (descr != NULL && !pyslice_py_same_dtype(descr, PyArray_DESCR(array)))) {
            return NULL;
        }
        descr = PyArray_DESCR(array);
    }
    return descr != NULL && pyslice_py_moves_as_bytes(descr) ? descr : NULL;
}

static PyObject *gradients_from(const pyslice_py_tape *tape, PyObject *given, PyObject **dys) {
    backward work = {.descr = read_dys(tape->last, given, dys)};
    if (work.descr == NULL) {
        Py_RETURN_NONE;
    }
    Py_INCREF(work.descr);
    const pyslice_py_layouts layouts = {
        .results = dys, .only_describes = true, .ignores_casts = true};
    PyObject *gradients = pyslice_py_find_passes(tape, layouts, &work.passes) == 0 &&
                                  pyslice_py_require_zero(work.descr) == 0
                              ? PyTuple_New(tape->input_count)
                              : NULL;
    const int status = gradients != NULL ? run_backwards(&work, tape, dys, gradients) : -1;
    if (status != 0) {
        Py_XSETREF(gradients, status < 0 ? NULL : Py_NewRef(Py_None));
    }
    pyslice_py_release_passes(&work.passes);
    Py_DECREF(work.descr);
    return gradients;
}

/* Returns a tuple with the gradient of each input, or None to leave `dy` to Python. */
static PyObject *tape_gradients(PyObject *Py_UNUSED(module), PyObject *args) {
    pyslice_py_tape *tape = NULL;
    PyObject *dy = NULL;
    if (!PyArg_ParseTuple(args, "O!O", &pyslice_py_tape_type, &tape, &dy)) {
        return NULL;
    }
    if (!tape->is_closed || tape->last == NULL || tape->last->primitive != PYSLICE_PY_RETURN) {
        Py_RETURN_NONE;
    }
    const bool is_single = tape->last->object == NULL;
    if (!is_single && !pyslice_py_is_list(dy)) {
        Py_RETURN_NONE;
    }
    PyObject *given = is_single ? PyTuple_Pack(1, dy) : PySequence_Tuple(dy);
    if (given == NULL) {
        return NULL;
    }
    PyObject **dys = PyMem_New(PyObject *, (size_t)tape->last->operand_count);
    PyObject *gradients = dys == NULL ? PyErr_NoMemory()
                          : PyTuple_GET_SIZE(given) == tape->last->operand_count
                              ? gradients_from(tape, given, dys)
                              : Py_NewRef(Py_None);
    PyMem_Free((void *)dys);
    Py_DECREF(given);
    return gradients;
}

int pyslice_py_init_fused_gradients(PyObject *module) {
    static PyMethodDef functions[] = {{"tape_gradients", tape_gradients, METH_VARARGS, NULL},
                                      {NULL, NULL, 0, NULL}};
    return PyModule_AddFunctions(module, functions);
}

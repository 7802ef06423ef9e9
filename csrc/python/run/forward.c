/* Views and copies, of a slice or of a split's pieces. */
#include "python/run/run.h"

typedef struct {
    PyArrayObject *x;
    const pyslice_py_options *options;
} call;

static PyObject *make_view(const pyslice_plan *plan, void *x) {
    return (PyObject *)pyslice_py_view(x, plan);
}

static PyObject *make_copy(const pyslice_plan *plan, void *context) {
    const call *request = context;
    PyArray_Descr *dtype = request->options->dtype;
    if (dtype == NULL && pyslice_py_moves_as_bytes(PyArray_DESCR(request->x))) {
        return (PyObject *)pyslice_py_copy_bytes(request->x, plan, request->options->fortran);
    }
    PyArrayObject *view = pyslice_py_view(request->x, plan);
    if (view == NULL) {
        return NULL;
    }
    PyArrayObject *copy = pyslice_py_copy(view, dtype != NULL ? dtype : PyArray_DESCR(view),
                                          request->options->fortran);
    Py_DECREF(view);
    return (PyObject *)copy;
}

static PyObject *make_blank(const pyslice_plan *plan, void *context) {
    const call *request = context;
    return (PyObject *)pyslice_py_new_array(PyArray_DESCR(request->x), plan->rank, plan->shape,
                                            request->options->fortran, NULL);
}

static bool splits_in_one_pass(const pyslice_py_walk *walk, PyArrayObject *x) {
    return walk->is_split && walk->pieces.after.count == 0 &&
           pyslice_py_moves_as_bytes(PyArray_DESCR(x));
}

static int check_out(const pyslice_plan *plan, const call *request, PyArrayObject *out,
                     Py_ssize_t place) {
    if (pyslice_py_require_shape(out, "out", place, plan->rank, plan->shape) < 0 ||
        pyslice_py_require_writable(out, "out", place) < 0) {
        return -1;
    }
    return pyslice_py_require_dtype(out, place, PyArray_DESCR(request->x), request->options->dtype);
}

static int slice_into(const pyslice_plan *plan, const call *request, PyArrayObject *out) {
    if (check_out(plan, request, out, -1) < 0) {
        return -1;
    }
    PyArrayObject *source = pyslice_py_view(request->x, plan);
    if (source != NULL) {
        Py_SETREF(source, pyslice_py_stage(source, out));
    }
    const int status = source != NULL ? pyslice_py_transfer(out, source) : -1;
    Py_XDECREF(source);
    return status;
}

/* Every piece is read, and cast, before the first is written. */
static int split_through_views(pyslice_py_walk *walk, PyArrayObject *x, PyObject *outs,
                               bool overlaps) {
    PyObject *sources = pyslice_py_map_walk(walk, make_view, x);
    int status = sources == NULL ? -1 : 0;
    for (Py_ssize_t i = 0; status == 0 && i < walk->count; i++) {
        PyArrayObject *view = (PyArrayObject *)PyList_GET_ITEM(sources, i);
        PyArrayObject *source = pyslice_py_stage(view, (PyArrayObject *)PyTuple_GET_ITEM(outs, i));
        if (source == view && overlaps) {
            Py_SETREF(source, pyslice_py_copy(view, PyArray_DESCR(view), false));
        }
        status = source == NULL ? -1 : PyList_SetItem(sources, i, (PyObject *)source);
    }
    for (Py_ssize_t i = 0; status == 0 && i < walk->count; i++) {
        status = pyslice_py_transfer((PyArrayObject *)PyTuple_GET_ITEM(outs, i),
                                     (PyArrayObject *)PyList_GET_ITEM(sources, i));
    }
    Py_XDECREF(sources);
    return status;
}

static int split_into(pyslice_py_walk *walk, const call *request, PyObject *outs) {
    if (PyTuple_GET_SIZE(outs) != walk->count) {
        pyslice_py_refuse("length_mismatch", "out has %zd arrays; the split has %zd pieces",
                          PyTuple_GET_SIZE(outs), walk->count);
        return -1;
    }
    bool overlaps = false;
    bool one_pass = splits_in_one_pass(walk, request->x);
    for (Py_ssize_t i = 0; i < walk->count; i++) {
        PyArrayObject *out = (PyArrayObject *)PyTuple_GET_ITEM(outs, i);
        const pyslice_plan *plan = pyslice_py_step(walk, i);
        if (plan == NULL || check_out(plan, request, out, i) < 0) {
            return -1;
        }
        overlaps |= pyslice_py_may_overlap(out, request->x);
        one_pass &= pyslice_py_can_move(out, request->x);
    }
    if (pyslice_py_require_disjoint(outs) < 0) {
        return -1;
    }
    return one_pass && !overlaps ? pyslice_py_move_pieces(walk, request->x, outs, pyslice_split)
                                 : split_through_views(walk, request->x, outs, overlaps);
}

PyObject *pyslice_py_forward(pyslice_py_walk *walk, PyArrayObject *x,
                             const pyslice_py_options *options) {
    if (!options->copy) {
        return pyslice_py_map_walk(walk, make_view, x);
    }
    call request = {x, options};
    if (options->out != NULL) {
        const int status = walk->is_split
                               ? split_into(walk, &request, options->out)
                               : slice_into(walk->whole, &request, (PyArrayObject *)options->out);
        return status < 0 ? NULL : Py_NewRef(options->out);
    }
    if (!splits_in_one_pass(walk, x) ||
        (options->dtype != NULL && !pyslice_py_same_dtype(options->dtype, PyArray_DESCR(x)))) {
        return pyslice_py_map_walk(walk, make_copy, &request);
    }
    PyObject *pieces = pyslice_py_map_walk(walk, make_blank, &request);
    if (pieces != NULL && pyslice_py_move_pieces(walk, x, pieces, pyslice_split) < 0) {
        Py_CLEAR(pieces);
    }
    return pieces;
}

/* The gradient of a slice or a split: zeros with each dy in its place, or each dy added to `out`.
 */
#include "python/run/run.h"

#include "platform/machine.h"

/* ---- Adding each dy to its part of the whole ---- */

static bool find_sum(PyArrayObject *target, PyArrayObject *source, pyslice_operation *operation) {
    return pyslice_py_find_sum(PyArray_DESCR(target), PyArray_DESCR(source), operation) &&
           pyslice_py_has_shape(target, PyArray_NDIM(source), pyslice_py_shape_of(source));
}

/* Returns whether `+=` computes in the target's dtype. */
static bool widens_to(PyArray_Descr *from, PyArray_Descr *to) {
    return from->type_num == to->type_num ||
           (pyslice_py_is_numeric(to) && PyArray_CanCastTypeTo(from, to, NPY_SAFE_CASTING));
}

/* This and `cast_and_add` return -1, or the floating-point exceptions that the core raised. NumPy's
 * loops report their own. */
static int add(PyArrayObject *target, PyArrayObject *source) {
    pyslice_operation operation;
    if (widens_to(PyArray_DESCR(source), PyArray_DESCR(target)) &&
        find_sum(target, source, &operation)) {
        return (int)pyslice_py_operate(target, source, operation);
    }
    PyObject *sum = PyNumber_InPlaceAdd((PyObject *)target, (PyObject *)source);
    Py_XDECREF(sum);
    return sum == NULL ? -1 : 0;
}

/* Casts and adds, where the cast is known not to fail. Like the core, NumPy casts through a small
 * buffer. */
static int cast_and_add(PyArrayObject *target, PyArrayObject *source) {
    pyslice_operation operation;
    if (pyslice_py_same_dtype(PyArray_DESCR(target), PyArray_DESCR(source))) {
        return add(target, source);
    }
    if (find_sum(target, source, &operation)) {
        return (int)pyslice_py_operate(target, source, operation);
    }
    PyObject *sum = pyslice_py_call(PYSLICE_HOOK_CAST_AND_ADD, "(OO)", target, source);
    Py_XDECREF(sum);
    return sum == NULL ? -1 : 0;
}

/* Tries the sum on empty arrays. A sum of numbers can only be refused for its dtypes, so this finds
 * any refusal before anything is written. */
static int rehearse(PyArrayObject *whole, PyArrayObject *dy) {
    const int64_t none = 0;
    PyArrayObject *target = pyslice_py_restride(whole, 0, 1, &none, &none);
    PyArrayObject *source = target != NULL ? pyslice_py_restride(dy, 0, 1, &none, &none) : NULL;
    const int status = source != NULL ? add(target, source) : -1;
    Py_XDECREF(source);
    Py_XDECREF(target);
    return status;
}

/* Adding objects or strings can fail at any element, so the sums are made in a copy. */
static int add_through_copy(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *dys) {
    PyArrayObject *sums = pyslice_py_copy(whole, PyArray_DESCR(whole), false);
    int status = sums != NULL ? pyslice_py_write_each(walk, sums, dys, add) : -1;
    status = status == 0 ? pyslice_py_transfer(whole, sums) : -1;
    Py_XDECREF(sums);
    return status;
}

static bool core_adds_all(PyArray_Descr *descr, PyObject *dys, bool casts) {
    PyArray_Descr *last = NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(dys); i++) {
        PyArrayObject *dy = (PyArrayObject *)PyTuple_GET_ITEM(dys, i);
        if ((PyObject *)dy == Py_None || PyArray_DESCR(dy) == last) {
            continue;
        }
        last = PyArray_DESCR(dy);
        pyslice_operation operation;
        if (!(casts || widens_to(last, descr)) || !pyslice_py_find_sum(descr, last, &operation)) {
            return false;
        }
    }
    return true;
}

/* NumPy would report floating-point exceptions after each piece, so Python adds the pieces with
 * those reports held back. */
static int add_pieces_by_numpy(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *dys,
                               bool casts) {
    for (Py_ssize_t i = 0; !casts && i < walk->count; i++) {
        PyArrayObject *dy = (PyArrayObject *)PyTuple_GET_ITEM(dys, i);
        if ((PyObject *)dy != Py_None && PyArray_DESCR(dy) != PyArray_DESCR(whole) &&
            rehearse(whole, dy) < 0) {
            return -1;
        }
    }
    PyObject *views = pyslice_py_views(walk, whole);
    return views == NULL ? -1
                         : pyslice_py_read_exceptions(pyslice_py_call(PYSLICE_HOOK_ADD_PIECES,
                                                                      "(NOi)", views, dys, casts));
}

/* Adds each of `dys` to its part of `whole`, which none of them may overlap. With `casts`, each is
 * first cast to the whole's dtype as by `astype`, if both hold numbers. Floating-point exceptions
 * are reported once all are added. */
static int accumulate(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *dys, bool casts) {
    if (PyDataType_REFCHK(PyArray_DESCR(whole))) {
        return add_through_copy(walk, whole, dys);
    }
    PyArray_Descr *descr = PyArray_DESCR(whole);
    pyslice_operation operation;
    casts =
        casts && (pyslice_py_is_numeric(descr) || pyslice_py_find_sum(descr, descr, &operation));
    const int exceptions =
        walk->is_split && !core_adds_all(descr, dys, casts)
            ? add_pieces_by_numpy(walk, whole, dys, casts)
            : pyslice_py_write_each(walk, whole, dys, casts ? cast_and_add : add);
    return exceptions < 0 ? -1 : pyslice_py_report_sum((unsigned)exceptions);
}

/* ---- Making the gradient ---- */

static PyArrayObject *dy_at(PyObject *dys, Py_ssize_t index) {
    PyObject *dy = PyTuple_GET_ITEM(dys, index);
    return dy == Py_None ? NULL : (PyArrayObject *)dy;
}

static int check_arguments(pyslice_py_walk *walk, PyObject *dys,
                           const pyslice_py_options *options) {
    PyArrayObject *out = (PyArrayObject *)options->out;
    if (PyTuple_GET_SIZE(dys) != walk->count) {
        pyslice_py_refuse("length_mismatch", "dy has %zd gradients; the split has %zd pieces",
                          PyTuple_GET_SIZE(dys), walk->count);
        return -1;
    }
    for (Py_ssize_t i = 0; i < walk->count; i++) {
        const pyslice_plan *plan = pyslice_py_step(walk, i);
        PyArrayObject *dy = dy_at(dys, i);
        if (plan == NULL) {
            return -1;
        }
        if (dy != NULL && (pyslice_py_require_shape(dy, "dy", walk->is_split ? i : -1, plan->rank,
                                                    plan->shape) < 0 ||
                           (out != NULL && pyslice_py_require_dtype(out, -1, PyArray_DESCR(dy),
                                                                    options->dtype) < 0))) {
            return -1;
        }
    }
    if (out == NULL) {
        return 0;
    }
    const pyslice_plan *whole = walk->whole;
    if (pyslice_py_require_shape(out, "out", -1, whole->input_rank, whole->input_shape) < 0 ||
        pyslice_py_require_dtype(out, -1, PyArray_DESCR(out), options->dtype) < 0) {
        return -1;
    }
    return pyslice_py_require_writable(out, "out", -1);
}

/* Returns the dtype that NumPy would promote all the gradients to. */
static PyArray_Descr *common_dtype(PyObject *dys, bool is_split) {
    if (!is_split) {
        return (PyArray_Descr *)Py_NewRef(PyArray_DESCR(dy_at(dys, 0)));
    }
    PyObject *distinct = PyList_New(0);
    for (Py_ssize_t i = 0; distinct != NULL && i < PyTuple_GET_SIZE(dys); i++) {
        PyObject *descr = dy_at(dys, i) != NULL ? (PyObject *)PyArray_DESCR(dy_at(dys, i)) : NULL;
        const int seen = descr != NULL ? PySequence_Contains(distinct, descr) : 1;
        if (seen < 0 || (seen == 0 && PyList_Append(distinct, descr) < 0)) {
            Py_CLEAR(distinct);
        }
    }
    if (distinct == NULL) {
        return NULL;
    }
    PyArray_Descr *common = NULL;
    if (PyList_GET_SIZE(distinct) == 0) {
        pyslice_py_refuse("invalid_dtype",
                          "dy holds no array, so the gradient has no dtype; pass dtype or out");
    } else {
        common = PyArray_ResultType(0, NULL, PyList_GET_SIZE(distinct),
                                    (PyArray_Descr **)PySequence_Fast_ITEMS(distinct));
    }
    Py_DECREF(distinct);
    return common;
}

/* Returns whether two pieces share an element. That can only happen in a split at positions that do
 * not ascend. */
static bool pieces_overlap(pyslice_py_walk *walk) {
    if (!walk->is_split || walk->pieces.split.kind != PYSLICE_SPLIT_INDICES) {
        return false;
    }
    pyslice_rewind_pieces(&walk->pieces);
    int64_t reached = 0;
    for (Py_ssize_t i = 0; i < walk->count; i++) {
        const pyslice_range range = pyslice_next_range(&walk->pieces);
        if (range.count > 0 && range.start < reached) {
            return true;
        }
        reached = range.count > 0 ? range.start + range.count : reached;
    }
    return false;
}

/* Returns 1 if the sum can do the cast on its way, 0 if it cannot, and -1 on an error. Whatever the
 * cast has to report is reported here, before any write, so that it is not taken for the sum's. */
static int casts_in_sum(PyArrayObject *dy, PyArray_Descr *to) {
    PyArray_Descr *from = PyArray_DESCR(dy);
    pyslice_operation operation;
    if (pyslice_py_is_numeric(from) && pyslice_py_risk_of_cast(from, to) != PYSLICE_PY_ANY_RISK) {
        const int may_raise = pyslice_py_cast_may_raise(dy, to);
        if (may_raise <= 0) {
            return may_raise < 0 ? -1 : 1;
        }
    }
    if (!pyslice_py_find_sum(to, PyArray_DESCR(dy), &operation) || !pyslice_casts(operation)) {
        return 0;
    }
    operation.action = PYSLICE_REHEARSE;
    const unsigned exceptions = pyslice_py_operate(dy, dy, operation);
    if ((exceptions & ~(unsigned)PYSLICE_FLOAT_UNDERFLOW) != 0) {
        return 0;
    }
    return pyslice_py_report_cast(exceptions, to, PyArray_DESCR(dy)) < 0 ? -1 : 1;
}

static PyArrayObject *prepare_one(PyArrayObject *dy, PyArrayObject *out, PyArray_Descr *cast,
                                  bool to_add) {
    if (cast != NULL && !pyslice_py_same_dtype(PyArray_DESCR(dy), cast)) {
        const int waits = to_add ? casts_in_sum(dy, cast) : 0;
        if (waits <= 0) {
            return waits < 0 ? NULL : pyslice_py_copy(dy, cast, false);
        }
    }
    if (out != NULL && !to_add) {
        return pyslice_py_stage(dy, out);
    }
    return out != NULL && pyslice_py_may_overlap(dy, out)
               ? pyslice_py_copy(dy, PyArray_DESCR(dy), false)
               : (PyArrayObject *)Py_NewRef(dy);
}

/* Returns the gradients, with a copy in place of each that would be unsafe to write to `out` as it
 * is. If `cast` is given, it also copies to that dtype each gradient that a sum cannot cast on its
 * way. `out` and `cast` may be NULL. */
static PyObject *prepare_all(PyObject *dys, PyArrayObject *out, PyArray_Descr *cast, bool to_add) {
    PyObject *prepared = PyTuple_New(PyTuple_GET_SIZE(dys));
    for (Py_ssize_t i = 0; prepared != NULL && i < PyTuple_GET_SIZE(dys); i++) {
        PyArrayObject *dy = dy_at(dys, i);
        PyObject *source =
            dy != NULL ? (PyObject *)prepare_one(dy, out, cast, to_add) : Py_NewRef(Py_None);
        if (source == NULL) {
            Py_CLEAR(prepared);
        } else {
            PyTuple_SET_ITEM(prepared, i, source);
        }
    }
    return prepared;
}

/* Returns whether the core can write the zeros and the values together. */
static bool writes_in_one_pass(const pyslice_py_walk *walk, PyObject *dys, PyArray_Descr *descr) {
    PyArray_Descr *theirs = NULL;
    pyslice_operation operation;
    return !pyslice_plan_is_empty(walk->whole) &&
           (!walk->is_split ||
            (walk->pieces.after.count == 0 && pyslice_judge_plan(walk->whole).is_reshape)) &&
           pyslice_py_find_copy_of_parts(descr, dys, true, &theirs, &operation);
}

/* Writes a slice's gradient in one pass. Returns 0, -1 or PYSLICE_PY_AGAIN. */
static int scatter(const pyslice_plan *plan, PyArrayObject *result, PyArrayObject *dy,
                   bool zeroed) {
    pyslice_operation operation;
    if (!pyslice_py_has_shape(result, plan->input_rank, plan->input_shape) ||
        !pyslice_py_has_shape(dy, plan->rank, plan->shape) ||
        !pyslice_py_find_copy(PyArray_DESCR(result), PyArray_DESCR(dy), &operation)) {
        pyslice_py_refuse("shape_mismatch", "dy or out changed during the call");
        return -1;
    }
    pyslice_py_described whole;
    pyslice_py_describe(result, &whole);
    pyslice_py_described values;
    pyslice_py_describe_by_input(dy, plan, &values);
    const pyslice_py_move move =
        pyslice_py_begin_move(PyArray_NBYTES(result), pyslice_computes(operation));
    pyslice_scatter_as(&whole.array, plan->ranges, &values.array, zeroed, operation);
    const unsigned exceptions = pyslice_py_end_move(move);
    return pyslice_py_report_cast(exceptions, PyArray_DESCR(result), PyArray_DESCR(dy));
}

/* Fills `result` from gradients that are disjoint and safe to write. */
static int fill(pyslice_py_walk *walk, PyArrayObject *result, PyObject *dys, bool zeroed) {
    if (writes_in_one_pass(walk, dys, PyArray_DESCR(result))) {
        const int status = walk->is_split ? pyslice_py_move_pieces(walk, result, dys, true)
                                          : scatter(walk->whole, result, dy_at(dys, 0), zeroed);
        if (status != PYSLICE_PY_AGAIN) {
            return status;
        }
    }
    if (!zeroed && pyslice_py_fill_zeros(result) < 0) {
        return -1;
    }
    return pyslice_py_write_each(walk, result, dys, pyslice_py_transfer);
}

static PyArrayObject *allocate(const pyslice_plan *plan, PyArray_Descr *descr, bool *zeroed) {
    if (pyslice_py_moves_as_bytes(descr)) {
        return pyslice_py_new_array(descr, plan->input_rank, plan->input_shape, false, zeroed);
    }
    *zeroed = true;
    return (PyArrayObject *)PyArray_Zeros(plan->input_rank, (const npy_intp *)plan->input_shape,
                                          (PyArray_Descr *)Py_NewRef(descr), 0);
}

static PyArrayObject *sum_overlapping(pyslice_py_walk *walk, PyObject *dys, PyArray_Descr *descr) {
    bool zeroed = true;
    PyObject *prepared = prepare_all(dys, NULL, descr, true);
    PyArrayObject *result = prepared != NULL ? allocate(walk->whole, descr, &zeroed) : NULL;
    if (result != NULL && ((!zeroed && pyslice_py_fill_zeros(result) < 0) ||
                           accumulate(walk, result, prepared, true) < 0)) {
        Py_CLEAR(result);
    }
    Py_XDECREF(prepared);
    return result;
}

static PyArrayObject *new_gradient(pyslice_py_walk *walk, PyObject *dys, PyArray_Descr *descr) {
    if (pyslice_py_require_zero(descr) < 0) {
        return NULL;
    }
    if (pieces_overlap(walk)) {
        return sum_overlapping(walk, dys, descr);
    }
    const pyslice_plan *plan = walk->whole;
    bool zeroed =
        !writes_in_one_pass(walk, dys, descr) ||
        (!walk->is_split && pyslice_scatter_is_sparse(plan->input_rank, plan->input_shape,
                                                      PyDataType_ELSIZE(descr), plan->ranges));
    PyArrayObject *result = allocate(plan, descr, &zeroed);
    if (result != NULL && fill(walk, result, dys, zeroed) < 0) {
        Py_CLEAR(result);
    }
    return result;
}

/* A dtype such as `str` gets its size or unit from the values, so they are cast first. */
static PyArrayObject *new_gradient_as(pyslice_py_walk *walk, PyObject *dys, PyArray_Descr *dtype) {
    const bool is_open =
        dtype != NULL && (PyDataType_ELSIZE(dtype) == 0 || PyTypeNum_ISDATETIME(dtype->type_num));
    bool any = false;
    for (Py_ssize_t i = 0; i < walk->count; i++) {
        any |= dy_at(dys, i) != NULL;
    }
    if (dtype != NULL && !(is_open && any)) {
        return new_gradient(walk, dys, dtype);
    }
    PyObject *cast = is_open ? prepare_all(dys, NULL, dtype, false) : Py_NewRef(dys);
    PyArray_Descr *descr = cast != NULL ? common_dtype(cast, walk->is_split) : NULL;
    PyArrayObject *result = descr != NULL ? new_gradient(walk, cast, descr) : NULL;
    Py_XDECREF(descr);
    Py_XDECREF(cast);
    return result;
}

static int write_to_out(pyslice_py_walk *walk, PyObject *dys, PyArray_Descr *descr,
                        const pyslice_py_options *options) {
    PyArrayObject *out = (PyArrayObject *)options->out;
    const bool adds = options->accumulate;
    if (!adds && pyslice_py_require_zero(descr) < 0) {
        return -1;
    }
    const bool overlapping = !adds && pieces_overlap(walk);
    if (overlapping && !pyslice_py_is_numeric(descr)) {
        PyArrayObject *sums = sum_overlapping(walk, dys, descr);
        const int status = sums != NULL ? pyslice_py_transfer(out, sums) : -1;
        Py_XDECREF(sums);
        return status;
    }
    PyArray_Descr *cast = overlapping || (adds && options->dtype != NULL) ? descr : NULL;
    PyObject *prepared = prepare_all(dys, out, cast, adds);
    int status = prepared == NULL || (overlapping && pyslice_py_fill_zeros(out) < 0) ? -1 : 0;
    if (status == 0) {
        status = adds || overlapping ? accumulate(walk, out, prepared, cast != NULL)
                                     : fill(walk, out, prepared, false);
    }
    Py_XDECREF(prepared);
    return status;
}

PyObject *pyslice_py_gradient(pyslice_py_walk *walk, PyObject *dys,
                              const pyslice_py_options *options) {
    if (check_arguments(walk, dys, options) < 0) {
        return NULL;
    }
    if (options->out == NULL) {
        return (PyObject *)new_gradient_as(walk, dys, options->dtype);
    }
    PyObject *descr = Py_NewRef(PyArray_DESCR((PyArrayObject *)options->out));
    const int status = write_to_out(walk, dys, (PyArray_Descr *)descr, options);
    Py_DECREF(descr);
    return status < 0 ? NULL : Py_NewRef(options->out);
}

/* These calls give plans and results to a caller that is not trusted. Each checks its arguments,
 * and then calls the core. */
#include "pyslice/oracle.h"

#include <inttypes.h>

#include "platform/checked.h"
#include "pyslice/move.h"

int pyslice_version(void) { return PYSLICE_VERSION; }

static pyslice_status refuse_null(const char *name, pyslice_error *error) {
    return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "%s is NULL", name);
}

static pyslice_status check_request(const pyslice_op *op, bool is_split, const int64_t *shape,
                                    size_t rank, pyslice_error *error) {
    if (op == NULL || (shape == NULL && rank > 0)) {
        return refuse_null(op == NULL ? "op" : "shape", error);
    }
    if (op->spec.is_split != is_split) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "%s.%s needs %s", op->def->dialect,
                            op->def->name, is_split ? "pyslice_plan_slice" : "pyslice_plan_split");
    }
    if (rank > PYSLICE_MAX_RANK) {
        return PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                            "shape has rank %zu; at most %d is allowed", rank, PYSLICE_MAX_RANK);
    }
    for (size_t axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0) {
            return PYSLICE_FAIL(error, PYSLICE_INVALID_SHAPE,
                                "shape[%zu] = %" PRId64 " is no length; 0 or more is allowed", axis,
                                shape[axis]);
        }
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_plan_slice(const pyslice_op *op, const int64_t *shape, size_t rank,
                                  pyslice_plan *plan, pyslice_error *error) {
    if (plan == NULL) {
        return refuse_null("plan", error);
    }
    PYSLICE_TRY(check_request(op, false, shape, rank, error));
    return pyslice_resolve((pyslice_chain){&op, 1}, (int)rank, shape, PYSLICE_TO_RUN, plan, error);
}

pyslice_status pyslice_plan_split(const pyslice_op *op, const int64_t *shape, size_t rank,
                                  pyslice_plan *plans, size_t capacity, size_t *count,
                                  pyslice_error *error) {
    if (count == NULL) {
        return refuse_null("count", error);
    }
    *count = 0;
    if (plans == NULL && capacity > 0) {
        return refuse_null("plans", error);
    }
    PYSLICE_TRY(check_request(op, true, shape, rank, error));
    pyslice_pieces pieces;
    PYSLICE_TRY(pyslice_begin_pieces((pyslice_chain){&op, 1}, (int)rank, shape, PYSLICE_TO_RUN,
                                     &pieces, error));
    *count = (size_t)pieces.count;
    for (size_t i = 0; i < *count && i < capacity; i++) {
        PYSLICE_TRY(pyslice_next_plan(&pieces, &plans[i], error));
    }
    return PYSLICE_OK;
}

typedef struct dense_array {
    pyslice_array array;
    int64_t strides[PYSLICE_MAX_RANK];
} dense_array;

/* An empty array gets strides of 0, since its other lengths may multiply to anything. */
static pyslice_status describe_dense(const char *name, const void *data, size_t itemsize, int rank,
                                     const int64_t *shape, dense_array *dense,
                                     pyslice_error *error) {
    if (rank < 0 || rank > PYSLICE_MAX_RANK) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "the plan gives %s rank %d", name,
                            rank);
    }
    bool overflows = itemsize > INT64_MAX;
    int64_t bytes = (int64_t)itemsize;
    for (int axis = 0; axis < rank; axis++) {
        bytes = shape[axis] == 0 ? 0 : bytes;
    }
    for (int axis = rank - 1; axis >= 0 && !overflows; axis--) {
        dense->strides[axis] = bytes;
        overflows = pyslice_mul_overflows(bytes, shape[axis], &bytes);
    }
    if (overflows) {
        return PYSLICE_FAIL(error, PYSLICE_OVERFLOW, "the size of %s does not fit in 64 bits",
                            name);
    }
    dense->array = (pyslice_array){(char *)data, (int64_t)itemsize, rank, shape, dense->strides};
    return data == NULL && bytes > 0 ? refuse_null(name, error) : PYSLICE_OK;
}

pyslice_status pyslice_copy_slice(const pyslice_plan *plan, size_t itemsize, const void *x, void *y,
                                  pyslice_error *error) {
    if (plan == NULL) {
        return refuse_null("plan", error);
    }
    dense_array whole;
    dense_array part;
    PYSLICE_TRY(
        describe_dense("x", x, itemsize, plan->input_rank, plan->input_shape, &whole, error));
    PYSLICE_TRY(describe_dense("y", y, itemsize, plan->rank, plan->shape, &part, error));
    if (itemsize == 0 || pyslice_plan_is_empty(plan)) {
        return PYSLICE_OK;
    }
    int64_t offset = 0;
    int64_t strides[PYSLICE_MAX_RANK];
    PYSLICE_TRY(pyslice_layout(plan, whole.strides, &offset, strides, error));
    pyslice_array view = part.array;
    view.data = whole.array.data + offset;
    view.strides = strides;
    pyslice_copy(&part.array, &view);
    return PYSLICE_OK;
}

pyslice_status pyslice_slice_grad(const pyslice_plan *plan, size_t itemsize, const void *dy,
                                  void *dx, pyslice_error *error) {
    if (plan == NULL) {
        return refuse_null("plan", error);
    }
    dense_array whole;
    dense_array part;
    PYSLICE_TRY(
        describe_dense("dx", dx, itemsize, plan->input_rank, plan->input_shape, &whole, error));
    PYSLICE_TRY(describe_dense("dy", dy, itemsize, plan->rank, plan->shape, &part, error));
    if (itemsize == 0 || pyslice_plan_is_empty(plan)) {
        pyslice_zero(&whole.array);
        return PYSLICE_OK;
    }
    int64_t counts[PYSLICE_MAX_RANK];
    int64_t strides[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < plan->input_rank; axis++) {
        counts[axis] = plan->ranges[axis].count;
    }
    pyslice_strides_by_input(plan, part.strides, strides);
    const pyslice_array values = {part.array.data, part.array.itemsize, plan->input_rank, counts,
                                  strides};
    pyslice_scatter(&whole.array, plan->ranges, &values, false);
    return PYSLICE_OK;
}

/* From a plan and strides to a view. */
#include <assert.h>
#include <inttypes.h>

#include "plan/resolve.h"
#include "platform/checked.h"

static pyslice_status refuse_stride(int axis, int64_t stride, const char *what,
                                    pyslice_error *error) {
    return PYSLICE_FAIL(error, PYSLICE_OVERFLOW,
                        "strides[%d] = %" PRId64 " gives the view %s that does not fit in 64 bits",
                        axis, stride, what);
}

pyslice_status pyslice_layout(const pyslice_plan *plan, const int64_t *input_strides,
                              int64_t *offset, int64_t *strides, pyslice_error *error) {
    assert(pyslice_plan_is_sound(plan));
    bool empty = false;
    for (int axis = 0; axis < plan->rank; axis++) {
        const int8_t source = plan->sources[axis];
        empty |= plan->shape[axis] == 0;
        if (source == PYSLICE_NO_SOURCE) {
            strides[axis] = 0;
        } else if (pyslice_mul_overflows(plan->ranges[source].step, input_strides[source],
                                         &strides[axis])) {
            return refuse_stride(source, input_strides[source], "a stride", error);
        }
    }
    for (int axis = 0; axis < plan->input_rank && !empty; axis++) {
        int64_t distance = 0;
        if (pyslice_mul_overflows(plan->ranges[axis].start, input_strides[axis], &distance) ||
            pyslice_add_overflows(*offset, distance, offset)) {
            return refuse_stride(axis, input_strides[axis], "an offset", error);
        }
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_dense_strides(int rank, const int64_t *shape, int64_t *strides,
                                     pyslice_error *error) {
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        if (axis > 0 && pyslice_mul_overflows(stride, pyslice_max(shape[axis], 1), &stride)) {
            return PYSLICE_FAIL(error, PYSLICE_OVERFLOW,
                                "shape[%d] = %" PRId64
                                " gives axis %d a C-order stride that does not fit in 64 bits",
                                axis, shape[axis], axis - 1);
        }
    }
    return PYSLICE_OK;
}

void pyslice_strides_by_input(const pyslice_plan *plan, const int64_t *strides,
                              int64_t *input_strides) {
    assert(pyslice_plan_is_sound(plan));
    for (int axis = 0; axis < plan->input_rank; axis++) {
        input_strides[axis] = 0;
    }
    for (int axis = 0; axis < plan->rank; axis++) {
        if (plan->sources[axis] != PYSLICE_NO_SOURCE) {
            input_strides[plan->sources[axis]] = strides[axis];
        }
    }
}

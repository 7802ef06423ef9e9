/* Composing plans, comparing them, and laying one over an array's strides. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "plan/resolve.h"
#include "plan/rule.h"

static bool same_shape(int rank, const int64_t *shape, int other_rank, const int64_t *other) {
    return rank == other_rank && memcmp(shape, other, (size_t)rank * sizeof *shape) == 0;
}

#ifndef NDEBUG
bool pyslice_plan_is_sound(const pyslice_plan *plan) {
    bool sound = plan->input_rank >= 0 && plan->input_rank <= PYSLICE_MAX_RANK && plan->rank >= 0 &&
                 plan->rank <= PYSLICE_MAX_RANK;
    int place = 0;
    for (int axis = 0; sound && axis <= plan->input_rank; axis++) {
        for (; place < plan->rank && plan->sources[place] == PYSLICE_NO_SOURCE; place++) {
            sound &= plan->shape[place] == 0 || plan->shape[place] == 1;
        }
        if (axis < plan->input_rank) {
            const pyslice_range range = plan->ranges[axis];
            const bool is_kept = place < plan->rank && plan->sources[place] == axis;
            sound &= range.count == (is_kept ? plan->shape[place++] : 1) &&
                     pyslice_range_is_inside(range, plan->input_shape[axis]) &&
                     (range.count > 0 || range.start == 0) && (range.count > 1 || range.step == 1);
        }
    }
    return sound && place == plan->rank;
}
#endif

pyslice_range pyslice_compose_ranges(pyslice_range outer, pyslice_range inner) {
    assert(pyslice_range_is_inside(inner, outer.count));
    if (inner.count == 0) {
        return (pyslice_range){0, 0, 1};
    }
    /* Both products are distances within the input axis, so neither can overflow. */
    return (pyslice_range){outer.start + (inner.start * outer.step), inner.count,
                           inner.count == 1 ? 1 : inner.step * outer.step};
}

void pyslice_compose_plans(pyslice_plan *plan, const pyslice_plan *next) {
    assert(same_shape(plan->rank, plan->shape, next->input_rank, next->input_shape));
    int8_t sources[PYSLICE_MAX_RANK];
    memcpy(sources, plan->sources, sizeof sources);
    for (int axis = 0; axis < plan->rank; axis++) {
        if (sources[axis] != PYSLICE_NO_SOURCE) {
            pyslice_range *range = &plan->ranges[sources[axis]];
            *range = pyslice_compose_ranges(*range, next->ranges[axis]);
        }
    }
    plan->rank = next->rank;
    for (int axis = 0; axis < next->rank; axis++) {
        plan->shape[axis] = next->shape[axis];
        plan->sources[axis] = next->sources[axis];
        if (next->sources[axis] != PYSLICE_NO_SOURCE) {
            plan->sources[axis] = sources[next->sources[axis]];
        }
    }
    assert(pyslice_plan_is_sound(plan));
}

static bool has_empty_axis(int rank, const int64_t *shape) {
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0) {
            return true;
        }
    }
    return false;
}

bool pyslice_plan_is_empty(const pyslice_plan *plan) {
    return has_empty_axis(plan->rank, plan->shape);
}

pyslice_plan_flags pyslice_judge_plan(const pyslice_plan *plan) {
    assert(pyslice_plan_is_sound(plan));
    /* Only an emptied new axis can lose elements without any range showing it. */
    bool rest_full = true;
    for (int axis = 0; axis < plan->rank; axis++) {
        rest_full &= plan->sources[axis] != PYSLICE_NO_SOURCE || plan->shape[axis] == 1;
    }
    bool first_full = true;
    bool simple = true;
    for (int axis = 0; axis < plan->input_rank; axis++) {
        const pyslice_range range = plan->ranges[axis];
        const bool full = range.step == 1 && range.count == plan->input_shape[axis];
        *(axis == 0 ? &first_full : &rest_full) &= full;
        simple &= range.step == 1;
    }
    const bool is_reshape = first_full && rest_full;
    return (pyslice_plan_flags){
        .is_reshape = is_reshape,
        .is_identity =
            is_reshape && same_shape(plan->rank, plan->shape, plan->input_rank, plan->input_shape),
        .is_simple_slice = simple,
        .slice_dim0 = simple && rest_full,
    };
}

bool pyslice_plans_equal(const pyslice_plan *a, const pyslice_plan *b) {
    assert(pyslice_plan_is_sound(a) && pyslice_plan_is_sound(b));
    return same_shape(a->input_rank, a->input_shape, b->input_rank, b->input_shape) &&
           same_shape(a->rank, a->shape, b->rank, b->shape) &&
           (pyslice_plan_is_empty(a) ||
            memcmp(a->ranges, b->ranges, (size_t)a->input_rank * sizeof *a->ranges) == 0);
}

static uint64_t mix(uint64_t hash, int64_t value) {
    hash = (hash ^ (uint64_t)value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 32);
}

uint64_t pyslice_hash_plan(const pyslice_plan *plan) {
    const bool empty = pyslice_plan_is_empty(plan);
    uint64_t hash = mix(1, plan->input_rank);
    for (int axis = 0; axis < plan->input_rank; axis++) {
        hash = mix(hash, plan->input_shape[axis]);
        if (!empty) {
            hash = mix(mix(hash, plan->ranges[axis].start), plan->ranges[axis].step);
        }
    }
    for (int axis = 0; axis < plan->rank; axis++) {
        hash = mix(hash, plan->shape[axis]);
    }
    return hash;
}

/* ---- From a plan and strides to a view ---- */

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

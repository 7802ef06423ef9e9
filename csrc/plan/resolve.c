/* This file resolves slice ops on a shape to a plan. */
#include "plan/resolve.h"

#include <assert.h>

#include "plan/rule.h"

pyslice_status pyslice_bind_known(const pyslice_op *op, int rank, pyslice_purpose purpose,
                                  pyslice_binding *binding, pyslice_error *error) {
    if (op->unknown_name == NULL || purpose == PYSLICE_TO_INFER) {
        PYSLICE_TRY(pyslice_bind(op, rank, binding, error));
        if (!binding->spec->has_unknown) {
            return PYSLICE_OK;
        }
    }
    if (op->unbound_names != NULL) {
        pyslice_set_error(error, PYSLICE_UNKNOWN_VALUE,
                          "its bounds need a value for %s; give it with op.bind",
                          op->unbound_names);
    } else {
        pyslice_set_error(error, PYSLICE_UNKNOWN_VALUE,
                          "%s holds ps.UNKNOWN, which only shape inference accepts",
                          op->unknown_name != NULL ? op->unknown_name : "an argument");
    }
    (void)pyslice_blame_op(op->def, PYSLICE_UNKNOWN_VALUE, error);
    return PYSLICE_UNKNOWN_VALUE;
}

static pyslice_status check_run_lengths(const pyslice_binding *binding, const pyslice_plan *plan,
                                        pyslice_error *error) {
    if (pyslice_plan_is_empty(plan)) {
        return PYSLICE_OK;
    }
    for (int axis = 0; axis < binding->rank; axis++) {
        const pyslice_entry *entry = binding->axes[axis];
        if (plan->input_shape[axis] < entry->run_min_length) {
            return pyslice_refuse_short_axis(entry, axis, plan->input_shape[axis],
                                             entry->run_min_length, error);
        }
    }
    return PYSLICE_OK;
}

static pyslice_status fill_plan(const pyslice_binding *binding, const int64_t *shape,
                                pyslice_purpose purpose, pyslice_plan *plan, pyslice_error *error) {
    bool too_short_to_run = false;
    int rank = 0;
    for (int slot = 0; slot < binding->slot_count; slot++) {
        const int8_t axis = binding->slots[slot];
        int64_t count = 1;
        if (axis != PYSLICE_NO_SOURCE) {
            const pyslice_entry *entry = binding->axes[axis];
            const int64_t length = shape[axis];
            pyslice_bounds bounds;
            if (pyslice_take(&entry->rule, length, &plan->ranges[axis], &bounds) != PYSLICE_OK) {
                return pyslice_refuse_entry(entry, axis, length, error);
            }
            plan->input_shape[axis] = length;
            too_short_to_run |= length < entry->run_min_length;
            count = plan->ranges[axis].count;
            if (entry->rule.drop_mode != PYSLICE_KEEP && count == 1) {
                continue;
            }
        }
        if (rank == PYSLICE_MAX_RANK) {
            return pyslice_refuse_result_rank(rank + 1, error);
        }
        plan->sources[rank] = axis;
        plan->shape[rank++] = count;
    }
    plan->input_rank = binding->rank;
    plan->rank = rank;
    assert(pyslice_plan_is_sound(plan));
    return too_short_to_run && purpose == PYSLICE_TO_RUN ? check_run_lengths(binding, plan, error)
                                                         : PYSLICE_OK;
}

static pyslice_status resolve_op(const pyslice_op *op, int rank, const int64_t *shape,
                                 pyslice_purpose purpose, pyslice_plan *plan,
                                 pyslice_error *error) {
    assert(!op->spec.is_split);
    pyslice_binding binding;
    PYSLICE_TRY(pyslice_bind_known(op, rank, purpose, &binding, error));
    const pyslice_status status = fill_plan(&binding, shape, purpose, plan, error);
    return status == PYSLICE_OK ? status : pyslice_blame_op(op->def, status, error);
}

pyslice_status pyslice_extend_plan(pyslice_plan *plan, pyslice_chain chain, pyslice_purpose purpose,
                                   pyslice_error *error) {
    for (int i = 0; i < chain.count; i++) {
        pyslice_plan next;
        PYSLICE_TRY(resolve_op(chain.ops[i], plan->rank, plan->shape, purpose, &next, error));
        pyslice_compose_plans(plan, &next);
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_resolve(pyslice_chain chain, int rank, const int64_t *shape,
                               pyslice_purpose purpose, pyslice_plan *plan, pyslice_error *error) {
    assert(rank >= 0 && rank <= PYSLICE_MAX_RANK);
    assert(chain.count >= 0);
    if (chain.count == 0) {
        plan->input_rank = plan->rank = rank;
        for (int axis = 0; axis < rank; axis++) {
            assert(shape[axis] >= 0);
            plan->input_shape[axis] = plan->shape[axis] = shape[axis];
            plan->ranges[axis] = (pyslice_range){0, shape[axis], 1};
            plan->sources[axis] = (int8_t)axis;
        }
        return PYSLICE_OK;
    }
    PYSLICE_TRY(resolve_op(chain.ops[0], rank, shape, purpose, plan, error));
    const pyslice_chain rest = {chain.ops + 1, chain.count - 1};
    return rest.count == 0 ? PYSLICE_OK : pyslice_extend_plan(plan, rest, purpose, error);
}

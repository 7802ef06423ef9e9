/* From a chain with a split and a shape to the plans of its pieces. */
#include "plan/resolve.h"
#include "plan/rule.h"
#include "plan/split_kinds.h"

#include <assert.h>

int pyslice_find_split(pyslice_chain chain) {
    for (int i = 0; i < chain.count; i++) {
        if (chain.ops[i]->spec.is_split) {
            return i;
        }
    }
    return -1;
}

pyslice_status pyslice_begin_pieces(pyslice_chain chain, int rank, const int64_t *shape,
                                    pyslice_purpose purpose, pyslice_pieces *pieces,
                                    pyslice_error *error) {
    const int place = pyslice_find_split(chain);
    assert(place >= 0);
    const pyslice_op *op = chain.ops[place];
    pyslice_plan *before = &pieces->before;
    pyslice_binding binding;
    PYSLICE_TRY(
        pyslice_resolve((pyslice_chain){chain.ops, place}, rank, shape, purpose, before, error));
    PYSLICE_TRY(pyslice_bind_known(op, before->rank, purpose, &binding, error));
    pieces->split = binding.spec->split;
    pieces->axis = (int)pyslice_wrap(pieces->split.axis, before->rank);
    pieces->after = (pyslice_chain){chain.ops + place + 1, chain.count - place - 1};
    pieces->purpose = purpose;
    pyslice_rewind_pieces(pieces);
    const pyslice_status status = pyslice_check_split(
        &pieces->split, pieces->axis, before->shape[pieces->axis], &pieces->count, error);
    return status == PYSLICE_OK ? status : pyslice_blame_op(op->def, status, error);
}

void pyslice_rewind_pieces(pyslice_pieces *pieces) { pieces->index = pieces->previous_stop = 0; }

pyslice_range pyslice_next_range(pyslice_pieces *pieces) {
    assert(pieces->index < pieces->count);
    const pyslice_range range = pyslice_piece_range(
        &pieces->split, pieces->before.shape[pieces->axis], pieces->index++, pieces->previous_stop);
    pieces->previous_stop = range.start + range.count;
    return range;
}

pyslice_status pyslice_next_plan(pyslice_pieces *pieces, pyslice_plan *plan, pyslice_error *error) {
    const pyslice_plan *before = &pieces->before;
    const pyslice_range range = pyslice_next_range(pieces);
    plan->input_rank = before->input_rank;
    for (int axis = 0; axis < before->input_rank; axis++) {
        plan->input_shape[axis] = before->input_shape[axis];
        plan->ranges[axis] = before->ranges[axis];
    }
    const int8_t source = before->sources[pieces->axis];
    if (source != PYSLICE_NO_SOURCE) {
        plan->ranges[source] = pyslice_compose_ranges(before->ranges[source], range);
    }
    plan->rank = 0;
    for (int axis = 0; axis < before->rank; axis++) {
        const bool is_split_axis = axis == pieces->axis;
        if (!is_split_axis || !pieces->split.drop_axis) {
            plan->sources[plan->rank] = before->sources[axis];
            plan->shape[plan->rank++] = is_split_axis ? range.count : before->shape[axis];
        }
    }
    assert(pyslice_plan_is_sound(plan));
    return pieces->after.count == 0
               ? PYSLICE_OK
               : pyslice_extend_plan(plan, pieces->after, pieces->purpose, error);
}

/* The pieces of a split: first on one length, and then as the plans of a chain on a shape. */
#include <assert.h>
#include <inttypes.h>

#include "plan/resolve.h"
#include "plan/rule.h"

#define ON_AXIS "axis %d of length %" PRId64

static pyslice_status check_sizes(const pyslice_split_spec *split, int axis, int64_t length,
                                  pyslice_error *error) {
    const int64_t left = length - split->total;
    if (split->rest >= 0 && left < split->min_rest) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "the other sizes in %s total %" PRId64 ", which leaves %" PRId64
                            " of " ON_AXIS " for the -1; at least %" PRId64 " must be left",
                            split->name, split->total, left, axis, length, split->min_rest);
    }
    if (split->rest < 0 && (left < 0 || (left > 0 && !split->may_drop_tail))) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "%s totals %" PRId64 " on " ON_AXIS "; it must total %s%" PRId64,
                            split->name, split->total, axis, length,
                            split->may_drop_tail ? "at most " : "", length);
    }
    return PYSLICE_OK;
}

static pyslice_status check_ceiling(const pyslice_split_spec *split, int axis, int64_t length,
                                    pyslice_error *error) {
    const int64_t size = pyslice_ceil_div(length, split->number);
    const int64_t last = length - ((split->number - 1) * size);
    if (last < split->min_rest) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "%s = %" PRId64 " cuts " ON_AXIS " into pieces of %" PRId64
                            ", which leaves %" PRId64 " for the last; at least %" PRId64
                            " must be left",
                            split->name, split->number, axis, length, size, last, split->min_rest);
    }
    return PYSLICE_OK;
}

/* Returns the size of every piece but the last, for the kinds of split whose number of pieces
 * follows from that size. */
static int64_t chunk_size(const pyslice_split_spec *split, int64_t length) {
    return split->kind == PYSLICE_SPLIT_EVERY ? split->number
                                              : pyslice_ceil_div(length, split->number);
}

static int64_t piece_count(const pyslice_split_spec *split, int64_t length) {
    switch (split->kind) {
    case PYSLICE_SPLIT_INDICES:
        return split->number + 1;
    case PYSLICE_SPLIT_EVERY:
    case PYSLICE_SPLIT_CHUNKS:
        return length == 0 ? split->pieces_if_empty
                           : pyslice_ceil_div(length, pyslice_max(chunk_size(split, length), 1));
    default:
        return split->number;
    }
}

pyslice_status pyslice_check_split(const pyslice_split_spec *split, int axis, int64_t length,
                                   int64_t *count, pyslice_error *error) {
    assert(length >= 0 && !split->unknown_pieces);
    if (length < split->min_length || length > split->max_length) {
        const bool too_short = length < split->min_length;
        const char *bound = too_short ? "at least " : "at most ";
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "%s does not fit " ON_AXIS "; it needs a length of %s%" PRId64,
                            split->name, axis, length,
                            split->min_length == split->max_length ? "" : bound,
                            too_short ? split->min_length : split->max_length);
    }
    if (split->kind == PYSLICE_SPLIT_EVERY && split->number == 0 && length > 0) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "%s = 0 cannot cut " ON_AXIS "; only an empty axis allows it",
                            split->name, axis, length);
    }
    *count = piece_count(split, length);
    if (*count > PYSLICE_MAX_PIECES) {
        return PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                            "%s cuts " ON_AXIS " into %" PRId64 " pieces; at most %d are allowed",
                            split->name, axis, length, *count, PYSLICE_MAX_PIECES);
    }
    if (split->kind == PYSLICE_SPLIT_EQUAL && length % split->number != 0) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "%s = %" PRId64 " does not divide " ON_AXIS
                            "; the pieces must be equal",
                            split->name, split->number, axis, length);
    }
    if (split->kind == PYSLICE_SPLIT_SIZES) {
        return check_sizes(split, axis, length, error);
    }
    return split->kind == PYSLICE_SPLIT_CEILING ? check_ceiling(split, axis, length, error)
                                                : PYSLICE_OK;
}

pyslice_status pyslice_count_pieces(const pyslice_split_spec *split, int64_t length,
                                    int64_t *count) {
    return pyslice_check_split(split, 0, length, count, NULL);
}

static int64_t cut_position(const pyslice_split_spec *split, int64_t length, int64_t index) {
    return pyslice_clamp(pyslice_wrap(split->values[index], length), 0, length);
}

pyslice_range pyslice_piece_range(const pyslice_split_spec *split, int64_t length, int64_t index,
                                  int64_t previous_stop) {
    assert(index >= 0 && index < piece_count(split, length));
    int64_t start = 0;
    int64_t count = 0;
    switch (split->kind) {
    case PYSLICE_SPLIT_SIZES:
        start = previous_stop;
        count = index == split->rest ? length - split->total : split->values[index];
        break;
    case PYSLICE_SPLIT_INDICES: {
        start = index == 0 ? 0 : cut_position(split, length, index - 1);
        const int64_t stop = index == split->number ? length : cut_position(split, length, index);
        count = pyslice_max(stop - start, 0);
        break;
    }
    case PYSLICE_SPLIT_EQUAL:
    case PYSLICE_SPLIT_BALANCED: {
        const int64_t size = length / split->number;
        const int64_t longer = length % split->number;
        start = (index * size) + pyslice_min(index, longer);
        count = size + (index < longer);
        break;
    }
    case PYSLICE_SPLIT_CEILING:
    case PYSLICE_SPLIT_EVERY:
    case PYSLICE_SPLIT_CHUNKS: {
        const int64_t size = pyslice_min(chunk_size(split, length), length);
        start = index * size;
        count = pyslice_min(size, length - start);
        break;
    }
    }
    assert(start >= 0 && count >= 0 && count <= length - start);
    return (pyslice_range){start, count, 1};
}

/* ---- The plans of a chain's pieces ---- */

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

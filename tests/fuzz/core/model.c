/* What spec.h says a spec means, written out plainly in arithmetic too wide to overflow. */
#include "fuzz.h"

#include <string.h>

__extension__ typedef __int128 wide;

static wide clamp(wide value, wide low, wide high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

static wide wrap(wide position, wide length) { return position < 0 ? position + length : position; }

/* The bounds of `for (i = start; i is before stop; i += step)`, or false for a refusal. */
static bool place_rule(const pyslice_rule *rule, wide length, wide *start, wide *stop) {
    const bool forward = rule->step > 0;
    const wide low = forward ? 0 : -1;
    const wide high = length + low;
    *start = wrap(rule->start, length);
    if (rule->bounds_mode == PYSLICE_SIZED || rule->bounds_mode == PYSLICE_SLIDING) {
        *start =
            rule->bounds_mode == PYSLICE_SIZED ? *start : clamp(*start, 0, length - rule->stop);
        *stop = *start + rule->stop;
        return *start >= 0 && *stop <= length;
    }
    *start = clamp(*start, rule->bounds_mode == PYSLICE_CLAMPED_INSIDE ? 0 : low, high);
    if (rule->flags & PYSLICE_OPEN_START) {
        *start = forward ? low : high;
    }
    if (rule->flags & PYSLICE_OPEN_STOP) {
        *stop = forward ? high : low;
    } else if (rule->bounds_mode == PYSLICE_EXTENT) {
        *stop = *start + rule->stop;
    } else {
        *stop = clamp(wrap(rule->stop, length), low, high);
    }
    return low <= *stop && *stop <= high;
}

static bool expect_range(const pyslice_rule *rule, int64_t length, pyslice_range *range) {
    wide start = 0;
    wide stop = 0;
    if (length < rule->min_length || !place_rule(rule, length, &start, &stop)) {
        return false;
    }
    const wide sign = rule->step > 0 ? 1 : -1;
    const wide count = clamp((stop - start + rule->step - sign) / rule->step, 0, INT64_MAX);
    *range =
        (pyslice_range){count > 0 ? (int64_t)start : 0, (int64_t)count, count > 1 ? rule->step : 1};
    return rule->drop_mode != PYSLICE_DROP || count == 1;
}

void begin_tensor(tensor *input) {
    wide room = 1;
    wide count = 1;
    for (int axis = 0; axis < input->rank && room <= MOST_ELEMENTS; axis++) {
        room *= input->shape[axis] > 0 ? input->shape[axis] : 1;
        count *= input->shape[axis];
    }
    input->count = room <= MOST_ELEMENTS ? (int64_t)count : 0;
    input->origins = room <= MOST_ELEMENTS ? take_memory((size_t)count * sizeof(int64_t)) : NULL;
    for (int64_t i = 0; i < input->count; i++) {
        input->origins[i] = i;
    }
}

static void gather(const pyslice_range *ranges, tensor *current) {
    if (current->origins == NULL) {
        return;
    }
    const int rank = current->rank;
    REQUIRE(rank >= 0 && rank <= PYSLICE_MAX_RANK);
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        count *= ranges[axis].count;
    }
    int64_t *origins = take_memory((size_t)count * sizeof *origins);
    for (int64_t i = 0; i < count; i++) {
        int64_t place = 0;
        int64_t stride = 1;
        int64_t rest = i;
        for (int axis = rank - 1; axis >= 0; axis--) {
            const pyslice_range range = ranges[axis];
            const int64_t position = range.start + (rest % range.count * range.step);
            REQUIRE(position >= 0 && position < current->shape[axis]);
            place += position * stride;
            stride *= current->shape[axis];
            rest /= range.count;
        }
        origins[i] = current->origins[place];
    }
    current->origins = origins;
    current->count = count;
}

static bool apply_slice(const pyslice_binding *binding, pyslice_purpose purpose, tensor *current) {
    pyslice_range ranges[PYSLICE_MAX_RANK];
    bool too_short = false;
    bool empty = false;
    for (int axis = 0; axis < current->rank; axis++) {
        if (!expect_range(&binding->axes[axis]->rule, current->shape[axis], &ranges[axis])) {
            return false;
        }
        too_short |= current->shape[axis] < binding->axes[axis]->run_min_length;
        empty |= ranges[axis].count == 0;
    }
    gather(ranges, current);
    current->rank = 0;
    for (int slot = 0; slot < binding->slot_count; slot++) {
        const int8_t axis = binding->slots[slot];
        const int64_t length = axis == PYSLICE_NO_SOURCE ? 1 : ranges[axis].count;
        if (axis == PYSLICE_NO_SOURCE || length != 1 ||
            binding->axes[axis]->rule.drop_mode == PYSLICE_KEEP) {
            if (current->rank == PYSLICE_MAX_RANK) {
                return false;
            }
            current->shape[current->rank++] = length;
        }
    }
    return purpose == PYSLICE_TO_INFER || empty || !too_short;
}

static wide divide_up(wide length, wide parts) { return (length + parts - 1) / parts; }

/* Where piece `index` of `count` ends, given where it starts. */
static wide end_of_piece(const pyslice_split_spec *split, wide length, int64_t index, int64_t count,
                         wide start) {
    if (index == count - 1 && split->kind != PYSLICE_SPLIT_SIZES) {
        return length;
    }
    switch (split->kind) {
    case PYSLICE_SPLIT_SIZES:
        return start + (index == split->rest ? length - split->total : split->values[index]);
    case PYSLICE_SPLIT_INDICES:
        return clamp(wrap(split->values[index], length), 0, length);
    case PYSLICE_SPLIT_EQUAL:
    case PYSLICE_SPLIT_BALANCED:
        return start + divide_up(length - start, count - index);
    case PYSLICE_SPLIT_EVERY:
        return clamp(start + split->number, 0, length);
    default:
        return start + divide_up(length, split->number);
    }
}

static bool apply_split(const pyslice_op *op, pyslice_purpose purpose, int64_t *piece,
                        tensor *current) {
    pyslice_pieces pieces;
    pyslice_error error;
    const pyslice_status status = pyslice_begin_pieces((pyslice_chain){&op, 1}, current->rank,
                                                       current->shape, purpose, &pieces, &error);
    if (status != PYSLICE_OK || pieces.count == 0) {
        return false;
    }
    REQUIRE(pieces.count <= PYSLICE_MAX_PIECES);
    *piece %= pieces.count;
    pyslice_range ranges[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < current->rank; axis++) {
        ranges[axis] = (pyslice_range){0, current->shape[axis], 1};
    }
    const wide length = current->shape[pieces.axis];
    wide start = 0;
    for (int64_t index = 0; index <= *piece; index++) {
        const wide end = end_of_piece(&pieces.split, length, index, pieces.count, start);
        REQUIRE(end <= length && (end >= start || pieces.split.kind == PYSLICE_SPLIT_INDICES));
        ranges[pieces.axis] =
            (pyslice_range){(int64_t)start, (int64_t)clamp(end - start, 0, length), 1};
        start = end;
    }
    gather(ranges, current);
    int64_t *count = &current->shape[pieces.axis];
    *count = ranges[pieces.axis].count;
    if (pieces.split.drop_axis) {
        REQUIRE(*count == 1);
        memmove(count, count + 1, (size_t)(--current->rank - pieces.axis) * sizeof *count);
    }
    return true;
}

bool apply_op(const pyslice_op *op, pyslice_purpose purpose, int64_t *piece, tensor *current) {
    pyslice_binding binding;
    pyslice_error error;
    if (pyslice_bind(op, current->rank, &binding, &error) != PYSLICE_OK ||
        binding.spec->has_unknown || (op->unknown_name != NULL && purpose == PYSLICE_TO_RUN)) {
        return false;
    }
    return op->spec.is_split ? apply_split(op, purpose, piece, current)
                             : apply_slice(&binding, purpose, current);
}

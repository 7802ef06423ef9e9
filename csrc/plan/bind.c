/* Binding matches a spec's entries to the axes of an input of a given rank. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "plan/rule.h"

static pyslice_status refuse_rank(const pyslice_spec *spec, int rank, pyslice_error *error) {
    if (spec->min_rank == spec->max_rank && spec->rank_name != NULL) {
        return PYSLICE_FAIL(error, PYSLICE_RANK_MISMATCH,
                            "%s has %d entries, but the input has rank %d; it needs one an axis",
                            spec->rank_name, spec->min_rank, rank);
    }
    const bool too_low = rank < spec->min_rank;
    return PYSLICE_FAIL(error, PYSLICE_RANK_MISMATCH,
                        "the input has rank %d, but %s needs a rank of at %s %d", rank,
                        spec->rank_name != NULL ? spec->rank_name : "the op",
                        too_low ? "least" : "most", too_low ? spec->min_rank : spec->max_rank);
}

static pyslice_status refuse_axis(const pyslice_spec *spec, int position, int64_t axis, int rank,
                                  const char *whose, pyslice_error *error) {
    const pyslice_label name =
        pyslice_label_of(spec->axis_name != NULL ? spec->axis_name : "axis", position);
    if (rank == 0) {
        return PYSLICE_FAIL(error, PYSLICE_AXIS_OUT_OF_RANGE,
                            "%s = %" PRId64 " is out of range: %s of rank 0 has no axes", name.text,
                            axis, whose);
    }
    return PYSLICE_FAIL(error, PYSLICE_AXIS_OUT_OF_RANGE,
                        "%s = %" PRId64 " is out of range for %s of rank %d; %d to %d is allowed",
                        name.text, axis, whose, rank, -rank, rank - 1);
}

static pyslice_status refuse_repeat(const pyslice_spec *spec, const pyslice_entry *entry,
                                    int64_t axis, pyslice_error *error) {
    const pyslice_label name =
        pyslice_label_of(spec->axis_name != NULL ? spec->axis_name : "axis", entry->position);
    return PYSLICE_FAIL(error, PYSLICE_REPEATED_AXIS,
                        "%s = %" PRId64 " names axis %" PRId64 " again; each is allowed once",
                        name.text, entry->axis, axis);
}

static pyslice_status bind_in_order(const pyslice_spec *spec, pyslice_binding *binding,
                                    pyslice_error *error) {
    const int rank = binding->rank;
    int takes = 0;
    for (int i = 0; i < spec->count; i++) {
        takes += spec->entries[i].kind == PYSLICE_TAKE;
    }
    if (takes > rank) {
        return PYSLICE_FAIL(error, PYSLICE_RANK_MISMATCH,
                            "%s takes from %d axes, but the input has rank %d",
                            spec->rank_name != NULL ? spec->rank_name : "the index", takes, rank);
    }
    int axis = 0;
    int slot = 0;
    int uncovered = rank - takes;
    for (int i = 0; i <= spec->count; i++) {
        const int kind = i < spec->count ? spec->entries[i].kind : PYSLICE_ELLIPSIS;
        if (kind == PYSLICE_TAKE) {
            binding->axes[axis] = &spec->entries[i];
            binding->slots[slot++] = (int8_t)axis++;
        } else if (kind == PYSLICE_NEW_AXIS) {
            binding->slots[slot++] = PYSLICE_NO_SOURCE;
        } else {
            for (; uncovered > 0; uncovered--) {
                binding->axes[axis] = &spec->others;
                binding->slots[slot++] = (int8_t)axis++;
            }
        }
    }
    assert(axis == rank);
    binding->slot_count = slot;
    return PYSLICE_OK;
}

static pyslice_status bind_by_axis(const pyslice_spec *spec, pyslice_binding *binding,
                                   pyslice_error *error) {
    const int rank = binding->rank;
    int slot_count = rank;
    for (int i = 0; i < spec->count; i++) {
        slot_count += spec->entries[i].kind == PYSLICE_NEW_AXIS;
    }
    for (int axis = 0; axis < rank; axis++) {
        binding->axes[axis] = &spec->others;
    }
    memset(binding->slots, 0, (size_t)slot_count);
    for (int i = 0; i < spec->count; i++) {
        const pyslice_entry *entry = &spec->entries[i];
        const bool is_new = entry->kind == PYSLICE_NEW_AXIS;
        const int places = is_new ? slot_count : rank;
        const int64_t axis = pyslice_wrap(entry->axis, places);
        if (axis < 0 || axis >= places) {
            return refuse_axis(spec, entry->position, entry->axis, places,
                               is_new ? "a result" : "an input", error);
        }
        if (is_new ? binding->slots[axis] == PYSLICE_NO_SOURCE
                   : binding->axes[axis] != &spec->others && !spec->allow_repeats) {
            return refuse_repeat(spec, entry, axis, error);
        }
        if (is_new) {
            binding->slots[axis] = PYSLICE_NO_SOURCE;
        } else {
            binding->axes[axis] = entry;
        }
    }
    for (int slot = 0, axis = 0; slot < slot_count; slot++) {
        if (binding->slots[slot] != PYSLICE_NO_SOURCE) {
            binding->slots[slot] = (int8_t)axis++;
        }
    }
    binding->slot_count = slot_count;
    return PYSLICE_OK;
}

static pyslice_status check_result_rank(const pyslice_binding *binding, pyslice_error *error) {
    int least = binding->slot_count;
    for (int axis = 0; axis < binding->rank; axis++) {
        least -= binding->axes[axis]->rule.drop_mode != PYSLICE_KEEP;
    }
    return least > PYSLICE_MAX_RANK ? pyslice_refuse_result_rank(least, error) : PYSLICE_OK;
}

pyslice_status pyslice_refuse_result_rank(int rank, pyslice_error *error) {
    return PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                        "the result would have rank %d; at most %d is allowed", rank,
                        PYSLICE_MAX_RANK);
}

static pyslice_status bind_spec(const pyslice_spec *spec, pyslice_binding *binding,
                                pyslice_error *error) {
    const int rank = binding->rank;
    if (rank < spec->min_rank || rank > spec->max_rank) {
        return refuse_rank(spec, rank, error);
    }
    if (spec->is_split) {
        const int64_t axis = spec->split.unknown_axis ? 0 : spec->split.axis;
        return axis < -rank || axis >= rank ? refuse_axis(spec, -1, axis, rank, "an input", error)
                                            : PYSLICE_OK;
    }
    if (spec->certainty != PYSLICE_KNOWN_AXES) {
        return PYSLICE_OK;
    }
    PYSLICE_TRY(spec->by_axis ? bind_by_axis(spec, binding, error)
                              : bind_in_order(spec, binding, error));
    return binding->slot_count > PYSLICE_MAX_RANK ? check_result_rank(binding, error) : PYSLICE_OK;
}

pyslice_status pyslice_bind(const pyslice_op *op, int rank, pyslice_binding *binding,
                            pyslice_error *error) {
    assert(rank >= 0 && rank <= PYSLICE_MAX_RANK);
    binding->rank = rank;
    binding->spec = &op->spec;
    if (op->spec.needs_rank) {
        PYSLICE_TRY(
            pyslice_lower(op->def, op->args, rank, binding->storage, &binding->relowered, error));
        binding->spec = &binding->relowered.spec;
    }
    const pyslice_status status = bind_spec(binding->spec, binding, error);
    return status == PYSLICE_OK ? status : pyslice_blame_op(op->def, status, error);
}

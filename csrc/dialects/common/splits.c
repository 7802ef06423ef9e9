#include "dialects/common/splits.h"

static pyslice_status check_piece_count(int64_t count, const char *name, pyslice_error *error) {
    if (count > PYSLICE_MAX_PIECES) {
        return PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                            "%s asks for %" PRId64 " pieces, but the limit is %d", name, count,
                            PYSLICE_MAX_PIECES);
    }
    return PYSLICE_OK;
}

static pyslice_status refuse_size(const pyslice_arg *sizes, int64_t index, unsigned reading,
                                  const pyslice_split_spec *split, pyslice_error *error) {
    const pyslice_list list = pyslice_list_of(sizes, split->name);
    const char *demand = "a size must not be negative";
    if (sizes->values[index] >= 0) {
        demand = "with it the sizes total more than any length";
    } else if (reading & PYSLICE_MAY_HAVE_REST) {
        demand = sizes->values[index] == -1 ? "only one size may be -1"
                                            : "a size must be at least 0, or -1 for the remainder";
    }
    return pyslice_refuse_item(&list, index, PYSLICE_INVALID_SPLIT, demand, error);
}

static void borrow_values(const pyslice_arg *list, pyslice_split_spec *split) {
    split->number = list->count;
    split->values = list->values;
    split->unknown = list->unknown;
}

pyslice_status pyslice_split_by_sizes(const pyslice_arg *sizes, const char *name, unsigned reading,
                                      pyslice_spec *spec, pyslice_error *error) {
    pyslice_split_spec *split = &spec->split;
    split->name = name;
    split->kind = PYSLICE_SPLIT_SIZES;
    if (sizes->form == PYSLICE_ARG_UNKNOWN) {
        split->unknown_pieces = true;
        return PYSLICE_OK;
    }
    if (sizes->count == 0 && !(reading & PYSLICE_MAY_HAVE_NONE)) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "%s is empty, but at least one size is needed", name);
    }
    borrow_values(sizes, split);
    split->may_have_rest = (reading & PYSLICE_MAY_HAVE_REST) != 0;
    int64_t total = 0;
    for (int64_t i = 0; i < sizes->count; i++) {
        const int64_t size = sizes->values[i];
        if (size == -1 && (reading & PYSLICE_MAY_HAVE_REST) && split->rest < 0) {
            split->rest = i;
        } else if (size < 0 || pyslice_add_overflows(total, size, &total)) {
            return refuse_size(sizes, i, reading, split, error);
        }
    }
    split->total = total;
    return PYSLICE_OK;
}

/* Reads an integer of at least `least`, which is 0 or 1, into the split's `number`. */
static pyslice_status read_number(const pyslice_arg *arg, const char *name, int64_t least,
                                  pyslice_split_spec *split, pyslice_error *error) {
    const pyslice_value number = pyslice_scalar(arg);
    split->name = name;
    split->number = number.value;
    split->unknown_pieces = !number.known;
    if (number.known && number.value < least) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_SPLIT,
                            "%s is %" PRId64 ", but it must be at least %" PRId64, name,
                            number.value, least);
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_split_by_count(const pyslice_arg *count, const char *name,
                                      pyslice_split_kind kind, pyslice_spec *spec,
                                      pyslice_error *error) {
    spec->split.kind = kind;
    PYSLICE_TRY(read_number(count, name, 1, &spec->split, error));
    if (kind == PYSLICE_SPLIT_CHUNKS) {
        /* The count is only an upper bound on the pieces, so the limit is checked once the length
         * is known. */
        spec->split.pieces_if_empty = spec->split.number;
        return PYSLICE_OK;
    }
    return check_piece_count(spec->split.number, name, error);
}

pyslice_status pyslice_split_by_indices_or_count(const pyslice_arg *arg, const char *name,
                                                 pyslice_split_kind kind, pyslice_spec *spec,
                                                 pyslice_error *error) {
    if (arg->form != PYSLICE_ARG_LIST) {
        return pyslice_split_by_count(arg, name, kind, spec, error);
    }
    spec->split.name = name;
    spec->split.kind = PYSLICE_SPLIT_INDICES;
    borrow_values(arg, &spec->split);
    return check_piece_count(arg->count + 1, name, error);
}

pyslice_status pyslice_split_every(const pyslice_arg *size, const char *name, int64_t min_size,
                                   pyslice_spec *spec, pyslice_error *error) {
    spec->split.kind = PYSLICE_SPLIT_EVERY;
    spec->split.min_size = min_size;
    return read_number(size, name, min_size, &spec->split, error);
}

pyslice_status pyslice_split_into_elements(const pyslice_arg *count, const char *name,
                                           pyslice_spec *spec, pyslice_error *error) {
    pyslice_split_spec *split = &spec->split;
    split->name = name;
    if (count != NULL && count->form == PYSLICE_ARG_SCALAR) {
        PYSLICE_TRY(read_number(count, name, 0, split, error));
        PYSLICE_TRY(check_piece_count(split->number, name, error));
        split->min_length = split->number;
        split->max_length = split->number;
    }
    spec->has_unknown = count != NULL && count->form == PYSLICE_ARG_UNKNOWN;
    split->kind = PYSLICE_SPLIT_EVERY;
    split->number = 1;
    split->drop_axis = true;
    return PYSLICE_OK;
}

#include "dialects/common/masked.h"

_Static_assert(PYSLICE_MAX_ENTRIES == 128, "masks are read as two words");

static bool has_several_bits(const pyslice_mask *mask) {
    const uint64_t low = mask->words[0];
    const uint64_t high = mask->words[1];
    return (low & (low - 1)) != 0 || (high & (high - 1)) != 0 ||
           (low != 0) + (high != 0) + mask->beyond > 1;
}

static pyslice_status refuse_ellipses(const pyslice_mask *mask, pyslice_error *error) {
    int bits[2] = {0, 0};
    int found = 0;
    for (int bit = 0; bit < PYSLICE_MAX_ENTRIES && found < 2; bit++) {
        if (pyslice_mask_has(mask, bit)) {
            bits[found++] = bit;
        }
    }
    if (found < 2) {
        return PYSLICE_FAIL(error, PYSLICE_MULTIPLE_ELLIPSES,
                            "ellipsis_mask has several bits set, but at most one is allowed");
    }
    return PYSLICE_FAIL(error, PYSLICE_MULTIPLE_ELLIPSES,
                        "ellipsis_mask has bits %d and %d set, but at most one is allowed", bits[0],
                        bits[1]);
}

static inline pyslice_rule range_rule(const pyslice_masked *op, int i) {
    return pyslice_make_rule(PYSLICE_CLAMPED, pyslice_item(&op->begin, i),
                             pyslice_item(&op->end, i), pyslice_item_or(&op->strides, i, 1));
}

static inline void apply_bound_masks(const pyslice_masked *op, int i, pyslice_rule *rule) {
    if (pyslice_mask_has(op->begin_mask, i)) {
        pyslice_open_start(rule);
    }
    if (pyslice_mask_has(op->end_mask, i)) {
        pyslice_open_stop(rule);
    }
}

/* Lowers an op whose number of entries is unknown. Any bit of a mask may then lie past the last
 * entry and do nothing. An unknown range covers that case, since it may take the whole axis. */
static void lower_uncounted(const pyslice_masked *op, int rank, pyslice_spec *spec) {
    spec->has_unknown = true;
    if (!pyslice_mask_is_zero(op->new_axis_mask) || !pyslice_mask_is_zero(op->shrink_axis_mask)) {
        spec->certainty = PYSLICE_UNKNOWN_RANK;
        return;
    }
    spec->needs_rank = true;
    bool aligned = true; /* Up to the ellipsis, entry i meets axis i. */
    for (int i = 0; i < rank; i++) {
        pyslice_entry *entry = pyslice_add_entry(spec, range_rule(op, i), &op->begin, &op->end);
        aligned = aligned && !pyslice_mask_has(op->ellipsis_mask, i);
        if (aligned) {
            apply_bound_masks(op, i, &entry->rule);
        }
    }
}

static pyslice_status lower_shrink(const pyslice_masked *op, int i, pyslice_spec *spec,
                                   pyslice_error *error) {
    const pyslice_value stride = pyslice_item_or(&op->strides, i, 1);
    if (stride.known && stride.value <= 0 && !op->shrink_ignores_stride) {
        return pyslice_refuse_item(&op->strides, i,
                                   stride.value == 0 ? PYSLICE_ZERO_STEP : PYSLICE_NEGATIVE_STEP,
                                   "an entry in shrink_axis_mask needs a positive stride", error);
    }
    if (!stride.known && !op->shrink_ignores_stride) {
        spec->has_unknown = true; /* The stride decides whether the op is valid. */
    }
    pyslice_set_entry(&spec->entries[i], pyslice_index_rule(pyslice_item(&op->begin, i)),
                      op->begin.name, NULL, i);
    return PYSLICE_OK;
}

pyslice_status pyslice_lower_masked(const pyslice_masked *op, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    const pyslice_list *const lists[] = {&op->begin, &op->end, &op->strides};
    int count = 0;
    PYSLICE_TRY(pyslice_common_count(lists, 3, &count, error));
    if (has_several_bits(op->ellipsis_mask)) {
        return refuse_ellipses(op->ellipsis_mask, error);
    }
    spec->rank_name = op->begin.name;
    if (count == PYSLICE_UNKNOWN_COUNT) {
        lower_uncounted(op, rank, spec);
        return PYSLICE_OK;
    }
    for (int i = 0; i < count; i++) {
        pyslice_entry *entry = &spec->entries[i];
        const pyslice_entry_bits is = pyslice_classify_entries(
            pyslice_mask_has(op->ellipsis_mask, i), pyslice_mask_has(op->new_axis_mask, i),
            pyslice_mask_has(op->shrink_axis_mask, i));
        if (is.ellipses || is.new_axes) {
            pyslice_set_entry(entry, pyslice_step_rule(pyslice_known(1)), NULL, NULL, i);
            entry->kind = is.ellipses ? PYSLICE_ELLIPSIS : PYSLICE_NEW_AXIS;
        } else if (is.shrinks) {
            PYSLICE_TRY(lower_shrink(op, i, spec, error));
        } else {
            PYSLICE_TRY(pyslice_check_step(&op->strides, i, false, error));
            pyslice_rule rule = range_rule(op, i);
            apply_bound_masks(op, i, &rule);
            pyslice_set_entry(entry, rule, op->begin.name, op->end.name, i);
        }
    }
    spec->count = count;
    return PYSLICE_OK;
}

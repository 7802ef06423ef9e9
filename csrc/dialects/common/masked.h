/* This is the strided slice with five masks, which TensorFlow defined and several frameworks
 * vary. */
#ifndef PYSLICE_MASKED_H
#define PYSLICE_MASKED_H

#include "dialects/common/lowering.h"

typedef struct pyslice_masked {
    pyslice_list begin;
    pyslice_list end;
    pyslice_list strides;
    const pyslice_mask *begin_mask;
    const pyslice_mask *end_mask;
    const pyslice_mask *ellipsis_mask;
    const pyslice_mask *new_axis_mask;
    const pyslice_mask *shrink_axis_mask;
    bool shrink_ignores_stride;
} pyslice_masked;

static inline bool pyslice_mask_has(const pyslice_mask *mask, int bit) {
    return (mask->words[bit / 64] >> (bit % 64)) & 1;
}

static inline bool pyslice_mask_is_zero(const pyslice_mask *mask) {
    return (mask->words[0] | mask->words[1]) == 0 && mask->beyond == 0;
}

/* What up to 64 entries are, with a bit for each. No entry is in two of these, and one that is in
 * none is a range. */
typedef struct pyslice_entry_bits {
    uint64_t ellipses;
    uint64_t new_axes;
    uint64_t shrinks;
} pyslice_entry_bits;

/* Applies the masks' precedence to one word of each: an ellipsis wins over a new axis, and both win
 * over a shrink. */
static inline pyslice_entry_bits pyslice_classify_entries(uint64_t ellipsis_mask,
                                                          uint64_t new_axis_mask,
                                                          uint64_t shrink_axis_mask) {
    return (pyslice_entry_bits){
        .ellipses = ellipsis_mask,
        .new_axes = new_axis_mask & ~ellipsis_mask,
        .shrinks = shrink_axis_mask & ~(ellipsis_mask | new_axis_mask),
    };
}

/* These are the parameters in TensorFlow's order. pyslice_masked_of reads arguments that match
 * them. */
/* clang-format off */
#define PYSLICE_MASKED_PARAMS                                                                      \
    {"begin", PYSLICE_ROLE_START, PYSLICE_INTS, 0, 0},                                             \
    {"end", PYSLICE_ROLE_STOP, PYSLICE_INTS, 0, 0},                                                \
    {"strides", PYSLICE_ROLE_STEP, PYSLICE_INTS, PYSLICE_OR_NONE, 0},                              \
    {"begin_mask", PYSLICE_ROLE_BEGIN_MASK, PYSLICE_MASK, PYSLICE_OPTION, 0},                      \
    {"end_mask", PYSLICE_ROLE_END_MASK, PYSLICE_MASK, PYSLICE_OPTION, 0},                          \
    {"ellipsis_mask", PYSLICE_ROLE_ELLIPSIS_MASK, PYSLICE_MASK, PYSLICE_OPTION, 0},                \
    {"new_axis_mask", PYSLICE_ROLE_NEW_AXIS_MASK, PYSLICE_MASK, PYSLICE_OPTION, 0},                \
    {"shrink_axis_mask", PYSLICE_ROLE_SHRINK_AXIS_MASK, PYSLICE_MASK, PYSLICE_OPTION, 0}
/* clang-format on */

static inline pyslice_masked pyslice_masked_of(const pyslice_arg *args) {
    return (pyslice_masked){
        .begin = pyslice_list_of(&args[0], "begin"),
        .end = pyslice_list_of(&args[1], "end"),
        .strides = pyslice_list_of(&args[2], "strides"),
        .begin_mask = &args[3].mask,
        .end_mask = &args[4].mask,
        .ellipsis_mask = &args[5].mask,
        .new_axis_mask = &args[6].mask,
        .shrink_axis_mask = &args[7].mask,
    };
}

/* Lowers the op as TensorFlow means it. Entry i of the spec is entry i of the op, so that a dialect
 * can amend it afterwards. */
pyslice_status pyslice_lower_masked(const pyslice_masked *op, int rank, pyslice_spec *spec,
                                    pyslice_error *error);

/* The next two classify an entry that pyslice_lower_masked has made. */
static inline bool pyslice_is_shrink(const pyslice_entry *entry) {
    return entry->rule.drop_mode == PYSLICE_DROP;
}

static inline bool pyslice_is_range(const pyslice_entry *entry) {
    return entry->kind == PYSLICE_TAKE && !pyslice_is_shrink(entry);
}

#endif

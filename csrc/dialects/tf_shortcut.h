/* This short cut goes from the arguments of tf.StridedSlice to a view, without making a spec. Like
 * plan/shortcut.h, it returns false for anything that the general path must handle. */
#ifndef PYSLICE_TF_SHORTCUT_H
#define PYSLICE_TF_SHORTCUT_H

#include "dialects/common/masked.h"
#include "plan/index_entries.h"
#include "plan/shortcut.h"

/* These arguments are all known, and have no more entries than a 64-bit mask has bits. */
typedef struct pyslice_plain_masked {
    int count;
    int64_t begin[PYSLICE_MAX_RANK], end[PYSLICE_MAX_RANK], strides[PYSLICE_MAX_RANK];
    uint64_t masks[5]; /* in the order of the enum below */
} pyslice_plain_masked;

enum { PYSLICE_BEGINS, PYSLICE_ENDS, PYSLICE_ELLIPSES, PYSLICE_NEW_AXES, PYSLICE_SHRINKS };

static inline bool pyslice_view_masked(const pyslice_plain_masked *op, const pyslice_array *input,
                                       pyslice_view *view) {
    const uint64_t *masks = op->masks;
    const pyslice_entry_bits kinds = pyslice_classify_entries(
        masks[PYSLICE_ELLIPSES], masks[PYSLICE_NEW_AXES], masks[PYSLICE_SHRINKS]);
    const uint64_t takes = ~(kinds.ellipses | kinds.new_axes);
    int spare = input->rank;
    for (int i = 0; i < op->count; i++) {
        spare -= (int)(takes >> i & 1);
    }
    if (spare < 0 || (kinds.ellipses & (kinds.ellipses - 1)) != 0) {
        return false;
    }
    view->rank = 0;
    view->offset = 0;
    int axis = 0;
    for (int i = 0; i < op->count; i++) {
        const uint64_t bit = (uint64_t)1 << i;
        if (kinds.ellipses & bit) {
            for (; spare > 0; spare--, axis++) {
                pyslice_add_axis(view, input->shape[axis], input->strides[axis]);
            }
            continue;
        }
        if (kinds.new_axes & bit) {
            pyslice_add_axis(view, 1, 0);
            continue;
        }
        const int64_t length = input->shape[axis];
        const int64_t stride = input->strides[axis++];
        const pyslice_rule position = pyslice_position_rule(op->begin[i], 0);
        const pyslice_rule range = {
            .start = op->begin[i],
            .stop = op->end[i],
            .step = op->strides[i],
            .flags = (uint8_t)((masks[PYSLICE_BEGINS] & bit ? PYSLICE_OPEN_START : 0) |
                               (masks[PYSLICE_ENDS] & bit ? PYSLICE_OPEN_STOP : 0)),
        };
        if (!(kinds.shrinks & bit
                  ? range.step > 0 && pyslice_add_taken(view, &position, length, stride)
                  : range.step != 0 && pyslice_add_taken(view, &range, length, stride))) {
            return false;
        }
    }
    return pyslice_finish_view(view, axis, input);
}

#endif

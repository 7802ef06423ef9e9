/* This short cut goes from an op to a view in one pass, for calls whose whole cost is overhead.
 *
 * It applies the same rules as pyslice_resolve and pyslice_layout, but keeps no binding and no
 * plan. Its functions return false for any refusal and for anything unusual, and the caller then
 * takes the general path. */
#ifndef PYSLICE_SHORTCUT_H
#define PYSLICE_SHORTCUT_H

#include "plan/rule.h"
#include "platform/compiler.h"
#include "pyslice/move.h" /* Only pyslice_array is used. */

typedef struct pyslice_view {
    int rank;
    int64_t offset;
    int64_t shape[PYSLICE_MAX_RANK + PYSLICE_MAX_ENTRIES];
    int64_t strides[PYSLICE_MAX_RANK + PYSLICE_MAX_ENTRIES];
} pyslice_view;

static inline void pyslice_add_axis(pyslice_view *view, int64_t length, int64_t stride) {
    view->shape[view->rank] = length;
    view->strides[view->rank++] = stride;
}

PYSLICE_INLINE bool pyslice_add_taken(pyslice_view *view, const pyslice_rule *rule, int64_t length,
                                      int64_t stride) {
    pyslice_range range;
    pyslice_bounds bounds;
    int64_t distance = 0;
    if (pyslice_take(rule, length, &range, &bounds) != PYSLICE_OK ||
        pyslice_mul_overflows(range.start, stride, &distance) ||
        pyslice_add_overflows(view->offset, distance, &view->offset) ||
        pyslice_mul_overflows(range.step, stride, &stride)) {
        return false;
    }
    if (rule->drop_mode == PYSLICE_KEEP || range.count != 1) {
        pyslice_add_axis(view, range.count, stride);
    }
    return true;
}

static inline bool pyslice_finish_view(pyslice_view *view, int axis, const pyslice_array *input) {
    for (; axis < input->rank; axis++) {
        pyslice_add_axis(view, input->shape[axis], input->strides[axis]);
    }
    for (int i = 0; i < view->rank; i++) {
        view->offset = view->shape[i] == 0 ? 0 : view->offset;
    }
    return view->rank <= PYSLICE_MAX_RANK;
}

/* Returns how many axes the op takes from, or -1 if pyslice_view_op cannot apply it. */
static inline int pyslice_count_plain_takes(const pyslice_op *op) {
    const pyslice_spec *spec = &op->spec;
    const pyslice_rule *others = &spec->others.rule;
    bool plain = !spec->is_split && !spec->by_axis && !spec->needs_rank && !spec->has_unknown &&
                 op->unknown_name == NULL && others->flags == pyslice_whole_axis.rule.flags &&
                 others->step == 1 && others->drop_mode == PYSLICE_KEEP && others->min_length == 0;
    int takes = 0;
    for (int i = 0; plain && i < spec->count; i++) {
        takes += spec->entries[i].kind == PYSLICE_TAKE;
        plain = spec->entries[i].run_min_length == 0;
    }
    return plain ? takes : -1;
}

static inline bool pyslice_view_op(const pyslice_spec *spec, int takes, const pyslice_array *input,
                                   pyslice_view *view) {
    view->rank = 0;
    view->offset = 0;
    if (takes < 0 || takes > input->rank || input->rank < spec->min_rank ||
        input->rank > spec->max_rank) {
        return false;
    }
    int axis = 0;
    for (const pyslice_entry *entry = spec->entries; entry < spec->entries + spec->count; entry++) {
        if (entry->kind == PYSLICE_TAKE) {
            if (!pyslice_add_taken(view, &entry->rule, input->shape[axis], input->strides[axis])) {
                return false;
            }
            axis++;
        } else if (entry->kind == PYSLICE_NEW_AXIS) {
            pyslice_add_axis(view, 1, 0);
        } else {
            for (int left = input->rank - takes; left > 0; left--, axis++) {
                pyslice_add_axis(view, input->shape[axis], input->strides[axis]);
            }
        }
    }
    return pyslice_finish_view(view, axis, input);
}

#endif

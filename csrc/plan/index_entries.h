/* These functions build the entries of a NumPy index. The readers of index text and of Python's own
 * index objects both use them. */
#ifndef PYSLICE_INDEX_ENTRIES_H
#define PYSLICE_INDEX_ENTRIES_H

#include "pyslice/dialect.h"

static inline void pyslice_begin_index_entry(pyslice_entry *entry, int position) {
    *entry = pyslice_whole_axis;
    entry->start_name = entry->stop_name = "index";
    entry->position = position;
}

/* Returns the rule of an integer index, which takes one element and drops its axis. */
static inline pyslice_rule pyslice_position_rule(int64_t position, unsigned flags) {
    return (pyslice_rule){
        .start = position,
        .stop = 1,
        .step = 1,
        .bounds_mode = PYSLICE_SIZED,
        .drop_mode = PYSLICE_DROP,
        .flags = (uint8_t)flags,
    };
}

/* Makes the op that pyslice_lower would make from the text of these entries, without parsing it.
 * The entries must be valid, and all their bounds known. */
void pyslice_adopt_index(const pyslice_opdef *def, const pyslice_arg *args, pyslice_entry *entries,
                         int count, pyslice_op *op);

#endif

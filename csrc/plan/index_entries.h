/* The entries of a NumPy index, for whoever reads one: from text, or from a host's own objects. */
#ifndef PYSLICE_INDEX_ENTRIES_H
#define PYSLICE_INDEX_ENTRIES_H

#include "pyslice/dialect.h"

static inline void pyslice_begin_index_entry(pyslice_entry *entry, int position) {
    *entry = pyslice_whole_axis;
    entry->start_name = entry->stop_name = "index";
    entry->position = position;
}

/* That of an integer. */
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

/* What pyslice_lower makes of the text of these entries, which are valid and all known. */
void pyslice_adopt_index(const pyslice_opdef *def, const pyslice_arg *args, pyslice_entry *entries,
                         int count, pyslice_op *op);

#endif

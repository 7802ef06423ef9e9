/* These functions say what a parameter's type and flags mean. Every reader of arguments uses
 * them. */
#ifndef PYSLICE_PARAMS_H
#define PYSLICE_PARAMS_H

#include "pyslice/dialect.h"

static inline bool pyslice_is_mask(const pyslice_param *param) {
    return param->type == PYSLICE_MASK || param->type == PYSLICE_BITS;
}

/* Returns the most values that a list with these flags may hold. For the bits of a mask, pass
 * PYSLICE_PACKED. */
static inline int64_t pyslice_list_limit(unsigned flags) {
    if (flags & PYSLICE_PER_PIECE) {
        return PYSLICE_MAX_PIECES;
    }
    return flags & PYSLICE_PACKED ? 4 * PYSLICE_MAX_ENTRIES : PYSLICE_MAX_ENTRIES;
}

static inline void pyslice_set_default(const pyslice_param *param, pyslice_arg *arg) {
    if (param->flags & PYSLICE_NULLABLE) {
        arg->form = PYSLICE_ARG_NONE;
    } else if (pyslice_is_mask(param)) {
        arg->form = PYSLICE_ARG_MASK;
        arg->mask = (pyslice_mask){.words = {(uint64_t)param->fallback}};
    } else if (param->type == PYSLICE_INTS) {
        *arg = (pyslice_arg){.form = PYSLICE_ARG_LIST};
    } else {
        arg->form = PYSLICE_ARG_SCALAR;
        arg->scalar = param->fallback;
    }
}

static inline void pyslice_add_mask_bit(pyslice_mask *mask, int64_t place, bool bit) {
    if (place < PYSLICE_MAX_ENTRIES) {
        mask->words[place / 64] |= (uint64_t)bit << (place % 64);
    } else if (bit && mask->beyond < 2) {
        mask->beyond++;
    }
}

#endif

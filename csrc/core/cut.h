#ifndef PYSLICE_CUT_H
#define PYSLICE_CUT_H

#include "pyslice.h"

/* pyslice_count_pieces, with the refusal worded for `axis`. */
pyslice_status pyslice_check_cut(const pyslice_split_spec *split, int axis, int64_t length,
                                 int64_t *count, pyslice_error *error);

#endif

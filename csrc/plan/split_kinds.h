#ifndef PYSLICE_SPLIT_KINDS_H
#define PYSLICE_SPLIT_KINDS_H

#include "pyslice/plan.h"

/* pyslice_count_pieces, with the refusal worded for `axis`. */
pyslice_status pyslice_check_split(const pyslice_split_spec *split, int axis, int64_t length,
                                   int64_t *count, pyslice_error *error);

#endif

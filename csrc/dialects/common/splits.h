/* These functions lower the ways in which frameworks spell a split. Each fills `spec->split`. */
#ifndef PYSLICE_SPLITS_H
#define PYSLICE_SPLITS_H

#include "dialects/common/lowering.h"

static inline void pyslice_split_along(const pyslice_arg *axis, const char *name,
                                       pyslice_spec *spec) {
    const pyslice_value value = pyslice_scalar(axis);
    spec->split.axis = value.value;
    spec->split.unknown_axis = !value.known;
    spec->axis_name = name;
}

enum {
    PYSLICE_MAY_HAVE_REST = 1, /* One size may be -1, for the remainder. */
    PYSLICE_MAY_HAVE_NONE = 2, /* The list may be empty. */
};

pyslice_status pyslice_split_by_sizes(const pyslice_arg *sizes, const char *name, unsigned reading,
                                      pyslice_spec *spec, pyslice_error *error);

/* Splits into a positive number of pieces, which are sized as `kind` says. */
pyslice_status pyslice_split_by_count(const pyslice_arg *count, const char *name,
                                      pyslice_split_kind kind, pyslice_spec *spec,
                                      pyslice_error *error);

/* Splits as NumPy's argument says: at a list of positions, or into a number of pieces that are
 * sized as `kind` says. */
pyslice_status pyslice_split_by_indices_or_count(const pyslice_arg *arg, const char *name,
                                                 pyslice_split_kind kind, pyslice_spec *spec,
                                                 pyslice_error *error);

/* Splits into pieces of `size` elements, of which the last may be shorter. The size must be at
 * least `min_size`. */
pyslice_status pyslice_split_every(const pyslice_arg *size, const char *name, int64_t min_size,
                                   pyslice_spec *spec, pyslice_error *error);

/* Splits into a piece for each element, and drops the axis. `count` is the length that the axis
 * must have. If it is NULL or None, any length will do. */
pyslice_status pyslice_split_into_elements(const pyslice_arg *count, const char *name,
                                           pyslice_spec *spec, pyslice_error *error);

#endif

/* Ops that name their axes: ranges, squeezes, new axes and flips. */
#ifndef PYSLICE_AXES_H
#define PYSLICE_AXES_H

#include "dialects/common/lowering.h"

/* Gives entry i of `spec` axis i of `axes`; omitted axes are the leading ones. Entries whose axis
 * is unknown are folded into what is known of the rest. Amend the rules before calling this. */
void pyslice_place_entries(const pyslice_list *axes, pyslice_spec *spec);

typedef struct pyslice_ranges {
    pyslice_list axes;
    pyslice_list starts;
    pyslice_list stops;
    pyslice_list steps;
    pyslice_bounds_mode bounds_mode;
} pyslice_ranges;

/* An entry for each start:stop:step, to be amended and then placed. If their number is unknown it
 * makes none, and every axis gets an unknown range. */
pyslice_status pyslice_add_ranges(const pyslice_ranges *op, pyslice_spec *spec,
                                  pyslice_error *error);

/* Adds the ranges and places them. */
pyslice_status pyslice_lower_ranges(const pyslice_ranges *op, pyslice_spec *spec,
                                    pyslice_error *error);

/* How frameworks differ in reading a list of axes. Omitted axes always mean every axis. */
enum {
    PYSLICE_EMPTY_IS_ALL = 1,    /* so does an empty list */
    PYSLICE_REPEATS = 2,         /* an axis may be named twice, to the same effect as once */
    PYSLICE_SCALAR_HAS_AXIS = 4, /* rank 0 accepts the axes 0 and -1, and is left as it is */
    PYSLICE_ONLY_IF_ONE = 8,     /* a squeeze keeps an axis of another length, not refusing it */
};

pyslice_status pyslice_lower_squeeze(pyslice_list axes, unsigned reading, int rank,
                                     pyslice_spec *spec);

pyslice_status pyslice_lower_flip(pyslice_list axes, unsigned reading, int rank,
                                  pyslice_spec *spec);

/* `axes` are places in the result. */
pyslice_status pyslice_lower_new_axes(pyslice_list axes, pyslice_spec *spec);

/* Item `index` of `axes`, which is known, as a number in [0, rank). */
pyslice_status pyslice_wrap_axis(const pyslice_list *axes, int index, int rank, int *axis,
                                 pyslice_error *error);

/* For an op whose axes may not count from the end. */
pyslice_status pyslice_check_forward_axes(const pyslice_list *axes, pyslice_error *error);

/* For an op that needs at least one axis. */
pyslice_status pyslice_check_some_axes(const pyslice_list *axes, pyslice_error *error);

/* A rule that may take any part of an axis, or all of it. */
pyslice_rule pyslice_any_range(void);

bool pyslice_all_known(const pyslice_list *list);

#endif

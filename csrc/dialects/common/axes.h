/* These functions lower ops that name their axes: ranges, squeezes, new axes and flips. */
#ifndef PYSLICE_AXES_H
#define PYSLICE_AXES_H

#include "dialects/common/lowering.h"

/* Assigns entry i of `spec` to the axis axes[i]. If the axes are omitted, the entries meet the
 * leading ones. Entries whose axis is unknown are folded into `spec->others`, so amend the rules
 * before calling this. */
void pyslice_place_entries(const pyslice_list *axes, pyslice_spec *spec);

typedef struct pyslice_ranges {
    pyslice_list axes;
    pyslice_list starts;
    pyslice_list stops;
    pyslice_list steps;
    pyslice_bounds_mode bounds_mode;
} pyslice_ranges;

/* Adds an entry for each start:stop:step, which the caller may amend and must then place. If the
 * number of ranges is unknown it adds none, and every axis gets an unknown range. */
pyslice_status pyslice_add_ranges(const pyslice_ranges *op, pyslice_spec *spec,
                                  pyslice_error *error);

/* Adds the ranges and places them. */
pyslice_status pyslice_lower_ranges(const pyslice_ranges *op, pyslice_spec *spec,
                                    pyslice_error *error);

/* These flags say how a framework reads a list of axes. Omitted axes always mean every axis. */
enum {
    PYSLICE_EMPTY_IS_ALL = 1,    /* An empty list also means every axis. */
    PYSLICE_REPEATS = 2,         /* An axis may be named twice, to the same effect as once. */
    PYSLICE_SCALAR_HAS_AXIS = 4, /* Rank 0 accepts the axes 0 and -1, and is left as it is. */
    PYSLICE_ONLY_IF_ONE = 8,     /* A squeeze keeps an axis whose length is not 1. */
};

pyslice_status pyslice_lower_squeeze(pyslice_list axes, unsigned reading, int rank,
                                     pyslice_spec *spec);

pyslice_status pyslice_lower_flip(pyslice_list axes, unsigned reading, int rank,
                                  pyslice_spec *spec);

/* Adds axes of length 1. `axes` are their places in the result. */
pyslice_status pyslice_lower_new_axes(pyslice_list axes, pyslice_spec *spec);

/* Reads item `index` of `axes`, which must be known, as a number in [0, rank). */
pyslice_status pyslice_wrap_axis(const pyslice_list *axes, int index, int rank, int *axis,
                                 pyslice_error *error);

/* Refuses negative axes, for an op whose axes may not count from the end. */
pyslice_status pyslice_check_forward_axes(const pyslice_list *axes, pyslice_error *error);

/* Refuses an empty list, for an op that needs at least one axis. */
pyslice_status pyslice_check_some_axes(const pyslice_list *axes, pyslice_error *error);

/* Returns a rule with unknown bounds, which may take any part of an axis or all of it. */
pyslice_rule pyslice_any_range(void);

bool pyslice_all_known(const pyslice_list *list);

#endif

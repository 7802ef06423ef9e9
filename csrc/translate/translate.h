/* Doing what a chain does with the fewest ops of a restricted set.
 * Each axis is followed alone, as a path: a list of primitives, each a reversal, a pair of bounds
 * or a step. A state of a path is a place in that list, with the data either in order or reversed.
 * An op of the target takes each path from one state to a later one, which is a transition, or
 * leaves it. The shortest sequence of target ops that brings every path to its end is the route. */
#ifndef PYSLICE_TRANSLATE_H
#define PYSLICE_TRANSLATE_H

#include "pyslice/symbolic.h"

enum { PYSLICE_MAX_TARGET_OPS = 8 };

/* Which bounds a target op takes. */
typedef enum pyslice_bounds_support {
    PYSLICE_NO_BOUNDS,     /* none: it takes whole axes */
    PYSLICE_ANY_BOUNDS,    /* it wraps and clamps them */
    PYSLICE_NEAR_BOUNDS,   /* the same, but it refuses one past the axis unless it takes nothing */
    PYSLICE_INSIDE_BOUNDS, /* only 0 <= start <= stop <= length */
} pyslice_bounds_support;

/* How a target op removes an axis. */
typedef enum pyslice_removal {
    PYSLICE_NO_REMOVAL,
    PYSLICE_REMOVE_BY_RANGE,         /* after any of its ranges that takes one element */
    PYSLICE_REMOVE_BY_INDEX,         /* by an integer index */
    PYSLICE_REMOVE_BY_CLAMPED_INDEX, /* the same, but one that is too negative means 0 */
} pyslice_removal;

enum {
    PYSLICE_ONE_AXIS = 1,       /* an op serves one axis */
    PYSLICE_EVERY_AXIS = 2,     /* it needs bounds for every axis */
    PYSLICE_LEADING_AXES = 4,   /* it needs bounds for each axis before one that it slices */
    PYSLICE_STRIDES = 8,        /* steps of more than one element */
    PYSLICE_BACKWARD = 16,      /* negative steps */
    PYSLICE_OPEN_FORWARD = 32,  /* it can say "to the end" with a positive step */
    PYSLICE_OPEN_BACKWARD = 64, /* and with a negative one */
    PYSLICE_ADDS_AXES = 128,
};

typedef struct pyslice_target_op {
    unsigned abilities;
    pyslice_bounds_mode bounds_mode; /* CLAMPED, CLAMPED_INSIDE or SLIDING */
    pyslice_bounds_support bounds_support;
    pyslice_removal removal;
    int64_t max_value;     /* bounds and steps lie in [-max_value - 1, max_value] */
    int64_t reserved_stop; /* a stop that means something else to it; 0 if there is none */
} pyslice_target_op;

/* One op of a route. It has an entry for each axis of its input and each new axis, in order. */
typedef struct pyslice_route_op {
    int target_op;
    int count;
    bool is_new[PYSLICE_MAX_ENTRIES];
    pyslice_rule rules[PYSLICE_MAX_ENTRIES];
} pyslice_route_op;

/* Takes the route's ops in order. A status other than PYSLICE_OK ends the search with it. */
typedef pyslice_status pyslice_route_sink(void *context, const pyslice_route_op *route_op);

typedef enum pyslice_obstacle {
    PYSLICE_OBSTACLE_OTHER,          /* such as a chain that has no normal form */
    PYSLICE_OBSTACLE_NEW_AXIS,       /* the target cannot add one */
    PYSLICE_OBSTACLE_BOUNDED_AXIS,   /* it cannot take what an input axis must give */
    PYSLICE_OBSTACLE_UNBOUNDED_AXIS, /* the same, of an axis whose length has no upper limit */
} pyslice_obstacle;

/* Finds a route for a chain, or for the ops in front of its split. Among routes of one length,
 * earlier target ops are preferred. If there is none it refuses with PYSLICE_UNTRANSLATABLE, sets
 * `obstacle`, and says what the axis at fault needs. */
pyslice_status pyslice_find_route(pyslice_chain chain, const pyslice_shape *shape,
                                  const pyslice_target_op *target_ops, int target_op_count,
                                  pyslice_route_sink *sink, void *context,
                                  pyslice_obstacle *obstacle, pyslice_error *error);

/* What a chain's split does on the lengths where the chain is valid. */
typedef struct pyslice_split_survey {
    pyslice_split_spec split; /* its axis is not negative */
    int rank;                 /* of the split's input */
    int64_t min_length;       /* of the axis that is cut */
    int64_t max_length;
    int64_t count; /* of the pieces; -1 if the two extremes differ in it, or it is past the limit */
    /* Lists for other split kinds that could make the same pieces, or NULL. The caller proves
     * them, and frees them with pyslice_release. */
    int64_t *sizes;   /* `count` sizes, with -1 for the one that varies */
    int64_t *indices; /* `count` - 1 positions */
    int64_t covered;  /* the pieces end here, if that is fixed and before the axis's end; else -1 */
    int64_t first_size; /* of the first piece on the longest axis */
} pyslice_split_survey;

pyslice_status pyslice_survey_split(pyslice_chain chain, const pyslice_shape *shape,
                                    pyslice_split_survey *survey, pyslice_error *error);

#endif

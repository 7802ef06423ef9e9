/* The translator does what a chain does with the fewest ops of a restricted set, the target.
 *
 * Each axis is followed alone, as a path. A path is a list of primitives, each of which is a
 * reversal, a pair of bounds or a step. A state of a path is a place in that list, with the data
 * either in order or reversed. A target op either leaves a path alone or takes it from one state to
 * a later one, which is a transition. The route is the shortest sequence of target ops that brings
 * every path to its end. */
#ifndef PYSLICE_TRANSLATE_H
#define PYSLICE_TRANSLATE_H

#include "pyslice/symbolic.h"

enum { PYSLICE_MAX_TARGET_OPS = 8 };

/* This says which bounds a target op accepts. */
typedef enum pyslice_bounds_support {
    PYSLICE_NO_BOUNDS,  /* It takes whole axes. */
    PYSLICE_ANY_BOUNDS, /* It wraps and clamps them. */
    /* It wraps and clamps them, but refuses a bound past the axis unless it takes nothing. */
    PYSLICE_NEAR_BOUNDS,
    PYSLICE_INSIDE_BOUNDS, /* It needs 0 <= start <= stop <= length. */
} pyslice_bounds_support;

/* This says how a target op removes an axis. */
typedef enum pyslice_removal {
    PYSLICE_NO_REMOVAL,
    PYSLICE_REMOVE_BY_RANGE,         /* after any of its ranges that takes one element */
    PYSLICE_REMOVE_BY_INDEX,         /* by an integer index */
    PYSLICE_REMOVE_BY_CLAMPED_INDEX, /* by an index; one that is too negative means 0 */
} pyslice_removal;

enum {
    PYSLICE_ONE_AXIS = 1,       /* The op serves only one axis. */
    PYSLICE_EVERY_AXIS = 2,     /* It needs bounds for every axis. */
    PYSLICE_LEADING_AXES = 4,   /* It needs bounds for each axis before one that it slices. */
    PYSLICE_STRIDES = 8,        /* It has steps of more than one element. */
    PYSLICE_BACKWARD = 16,      /* It has negative steps. */
    PYSLICE_OPEN_FORWARD = 32,  /* It can say "to the end" with a positive step. */
    PYSLICE_OPEN_BACKWARD = 64, /* It can say "to the end" with a negative step. */
    PYSLICE_ADDS_AXES = 128,
};

typedef struct pyslice_target_op {
    unsigned abilities;
    pyslice_bounds_mode bounds_mode; /* CLAMPED, CLAMPED_INSIDE or SLIDING */
    pyslice_bounds_support bounds_support;
    pyslice_removal removal;
    int64_t max_value;     /* Bounds and steps lie in [-max_value - 1, max_value]. */
    int64_t reserved_stop; /* a stop that means something else to it; 0 if there is none */
} pyslice_target_op;

/* An op of a route has an entry for each axis of its input and for each new axis, in order. */
typedef struct pyslice_route_op {
    int target_op;
    int count;
    bool is_new[PYSLICE_MAX_ENTRIES];
    pyslice_rule rules[PYSLICE_MAX_ENTRIES];
} pyslice_route_op;

/* A sink receives the route's ops in order. If it returns a status other than PYSLICE_OK, the
 * search ends with that status. */
typedef pyslice_status pyslice_route_sink(void *context, const pyslice_route_op *route_op);

typedef enum pyslice_obstacle {
    PYSLICE_OBSTACLE_OTHER,          /* For example, the chain has no normal form. */
    PYSLICE_OBSTACLE_NEW_AXIS,       /* The target cannot add an axis. */
    PYSLICE_OBSTACLE_BOUNDED_AXIS,   /* It cannot take what is needed of an input axis. */
    PYSLICE_OBSTACLE_UNBOUNDED_AXIS, /* Likewise, and the axis's length has no upper limit. */
} pyslice_obstacle;

/* Finds a route for a chain, or for the ops in front of its split. Among routes of one length, it
 * prefers earlier target ops. If there is no route it refuses with PYSLICE_UNTRANSLATABLE, sets
 * `obstacle`, and says what the axis that stands in the way needs. */
pyslice_status pyslice_find_route(pyslice_chain chain, const pyslice_shape *shape,
                                  const pyslice_target_op *target_ops, int target_op_count,
                                  pyslice_route_sink *sink, void *context,
                                  pyslice_obstacle *obstacle, pyslice_error *error);

/* A survey says what a chain's split does, on the lengths where the chain is valid. */
typedef struct pyslice_split_survey {
    pyslice_split_spec split; /* Its axis is not negative. */
    int rank;                 /* the rank of the split's input */
    int64_t min_length;       /* the extremes of the axis that is cut */
    int64_t max_length;
    /* This is the number of pieces. It is -1 if that differs between the two extremes, or is past
     * the limit. */
    int64_t count;
    /* With these lists, other kinds of split might make the same pieces. Either may be NULL. The
     * caller must prove them, and free them with pyslice_release. */
    int64_t *sizes;   /* `count` sizes, with -1 for the one that varies */
    int64_t *indices; /* `count` - 1 positions */
    /* This is where the pieces end, if that is a fixed place before the end of the axis. Otherwise
     * it is -1. */
    int64_t covered;
    int64_t first_size; /* the size of the first piece on the longest axis */
} pyslice_split_survey;

pyslice_status pyslice_survey_split(pyslice_chain chain, const pyslice_shape *shape,
                                    pyslice_split_survey *survey, pyslice_error *error);

#endif

/* This header turns the axes of a normal form into paths, and lists the transitions that target ops
 * can make on each. */
#ifndef PYSLICE_PATHS_H
#define PYSLICE_PATHS_H

#include "translate/translate.h"

enum {
    PYSLICE_MAX_PATH_RULES = 16,
    /* Each rule gives at most a reversal, a pair of bounds and a step. */
    PYSLICE_MAX_PRIMITIVES = 3 * PYSLICE_MAX_PATH_RULES,
};

typedef struct pyslice_transition {
    int from; /* `from` and `to` are states of the path. */
    int to;
    int target_op;     /* or -1, if the two states hold the same elements */
    pyslice_rule rule; /* It is pyslice_whole_axis's if the op need not name the axis. */
} pyslice_transition;

/* In state 2 * i the first i primitives have been applied. State 2 * i + 1 holds the same elements,
 * reversed. */
typedef struct pyslice_path {
    int axis; /* an axis of the input, or PYSLICE_NO_SOURCE */
    bool is_removed;
    bool is_trailing; /* Neither this axis nor any later one is sliced. */
    int primitive_count;
    pyslice_rule primitives[PYSLICE_MAX_PRIMITIVES];
    int transition_count;
    pyslice_transition *transitions; /* It is allocated with pyslice_allocate. */
} pyslice_path;

/* In these two states the axis does not exist: it is not yet added, or is already removed. */
static inline int pyslice_not_added_state(const pyslice_path *path) {
    return (2 * path->primitive_count) + 2;
}

static inline int pyslice_removed_state(const pyslice_path *path) {
    return (2 * path->primitive_count) + 3;
}

static inline bool pyslice_is_whole(const pyslice_rule *rule) {
    return rule->step == 1 && rule->flags == (PYSLICE_OPEN_START | PYSLICE_OPEN_STOP) &&
           rule->drop_mode == PYSLICE_KEEP;
}

static inline pyslice_rule pyslice_whole_by(int64_t step) {
    return (pyslice_rule){.step = step, .flags = PYSLICE_OPEN_START | PYSLICE_OPEN_STOP};
}

/* Lays out up to PYSLICE_MAX_ENTRIES paths in the order of their axes, without transitions. */
pyslice_status pyslice_lay_paths(const pyslice_form *form, pyslice_path *paths, int *count,
                                 pyslice_error *error);

/* Fills in the transitions of a path of the form. */
pyslice_status pyslice_list_transitions(pyslice_reasoner *reasoner, const pyslice_form *form,
                                        const pyslice_target_op *target_ops, int target_op_count,
                                        pyslice_path *path, pyslice_error *error);

/* Refuses a path that no route can complete, with a message that says what it needs. */
pyslice_status pyslice_refuse_path(const pyslice_form *form, const pyslice_path *path,
                                   pyslice_obstacle *obstacle, pyslice_error *error);

#endif

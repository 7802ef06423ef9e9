/* The axes of a normal form as tracks, and the moves that tools can make on each. */
#ifndef PYSLICE_TRACKS_H
#define PYSLICE_TRACKS_H

#include "translate/translate.h"

enum {
    PYSLICE_MAX_TRACK_RULES = 16,
    PYSLICE_MAX_ATOMS = 3 * PYSLICE_MAX_TRACK_RULES, /* a rule is a reversal, bounds and a step */
};

typedef struct pyslice_track_move {
    int from; /* states */
    int to;
    int target_op;     /* or -1, if the two states hold the same elements */
    pyslice_rule rule; /* pyslice_whole_axis's if the op need not name the axis */
} pyslice_track_move;

/* State 2 * i has had the first i atoms applied, and state 2 * i + 1 is that reversed. */
typedef struct pyslice_track {
    int axis; /* of the input, or PYSLICE_NO_SOURCE */
    bool is_removed;
    bool is_trailing; /* neither it nor any later axis is sliced */
    int atom_count;
    pyslice_rule atoms[PYSLICE_MAX_ATOMS];
    int move_count;
    pyslice_track_move *moves; /* from pyslice_allocate */
} pyslice_track;

/* The two states in which an axis is not there: before it is added, and after it is removed. */
static inline int pyslice_unborn_state(const pyslice_track *track) {
    return (2 * track->atom_count) + 2;
}

static inline int pyslice_gone_state(const pyslice_track *track) {
    return (2 * track->atom_count) + 3;
}

static inline bool pyslice_is_whole(const pyslice_rule *rule) {
    return rule->step == 1 && rule->flags == (PYSLICE_OPEN_START | PYSLICE_OPEN_STOP) &&
           rule->drop_mode == PYSLICE_KEEP;
}

static inline pyslice_rule pyslice_whole_by(int64_t step) {
    return (pyslice_rule){.step = step, .flags = PYSLICE_OPEN_START | PYSLICE_OPEN_STOP};
}

/* Lays out up to PYSLICE_MAX_ENTRIES tracks in the order of their axes, without moves. */
pyslice_status pyslice_lay_tracks(const pyslice_form *form, pyslice_track *tracks, int *count,
                                  pyslice_error *error);

/* Fills in the moves of a track of the form. */
pyslice_status pyslice_list_moves(pyslice_reasoner *reasoner, const pyslice_form *form,
                                  const pyslice_target_op *target_ops, int target_op_count,
                                  pyslice_track *track, pyslice_error *error);

/* Says what a track needs, which no route gives it. */
pyslice_status pyslice_refuse_track(const pyslice_form *form, const pyslice_track *track,
                                    pyslice_obstacle *obstacle, pyslice_error *error);

#endif

/* The history of one axis: a variable, and the stages applied to it since. */
#ifndef PYSLICE_TRACK_H
#define PYSLICE_TRACK_H

#include "symbolic/stages.h"

/* Tracks never change, so cases that branch share them. */
typedef struct pyslice_track {
    const struct pyslice_track *parent; /* NULL if the length is the variable itself */
    pyslice_stage stage;
    const struct pyslice_track *tail; /* itself or an ancestor with PYSLICE_STAGE_TAIL, or NULL */
    int depth;
    int variable;
    int input; /* the input axis that it is an exact function of, or PYSLICE_NO_SOURCE */
    uint64_t origins;
    bool from_nowhere;
    /* The variable's value that stands for "without limit", or PYSLICE_NO_LENGTH. */
    int64_t ceiling;
    /* NULL, or a domain of the variable for which `lengths` has been worked out. */
    const pyslice_lengths *traced_on;
    pyslice_segments lengths;
} pyslice_track;

pyslice_track *pyslice_root_track(pyslice_reasoner *reasoner, int variable, int input);

pyslice_track *pyslice_extend_track(pyslice_reasoner *reasoner, const pyslice_track *track,
                                    pyslice_stage stage);

/* The stages after the track's ancestor at `depth`, in order. */
const pyslice_stage **pyslice_stages_after(pyslice_reasoner *reasoner, const pyslice_track *track,
                                           int depth);

/* The track's length on the values in `domain` that its stages accept. If `base`, one of its
 * ancestors, is not NULL, also which of the elements of `base` it takes. */
pyslice_segments pyslice_trace(pyslice_reasoner *reasoner, const pyslice_track *track,
                               const pyslice_track *base, const pyslice_lengths *domain);

pyslice_extremes pyslice_track_extremes(pyslice_reasoner *reasoner, const pyslice_track *track,
                                        const pyslice_lengths *domain);

/* The values in `domain` that the track accepts, with a length in [low, high]. */
const pyslice_lengths *pyslice_where(pyslice_reasoner *reasoner, const pyslice_track *track,
                                     const pyslice_lengths *domain, int64_t low, int64_t high);

bool pyslice_track_accepts(pyslice_reasoner *reasoner, const pyslice_track *track,
                           const pyslice_lengths *domain);

/* As pyslice_trace, on one value that the track accepts. */
pyslice_range pyslice_track_at(pyslice_reasoner *reasoner, const pyslice_track *track,
                               const pyslice_track *base, int64_t x);

/* The least value in `domain` that both accept and on which their lengths differ or, with a
 * common `base`, the elements do. PYSLICE_NO_LENGTH if there is none. */
int64_t pyslice_tracks_differ(pyslice_reasoner *reasoner, const pyslice_track *a,
                              const pyslice_track *b, const pyslice_track *base,
                              const pyslice_lengths *domain);

#endif

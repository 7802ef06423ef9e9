/* These functions turn a closed tape into the fewest passes that make its results. */
#ifndef PYSLICE_PASSES_H
#define PYSLICE_PASSES_H

#include "python/fusion/tape.h"
#include "regions/regions.h"

/* A write makes the array of one step. A region's source is the index of a step too: an input, a
 * constant, or one that an earlier write made. A region casts if its source has another dtype than
 * the step. Its numbers count bytes on both sides, and an unknown dtype has one byte. */
typedef struct pyslice_py_write {
    const pyslice_py_tape_step *step;
    pyslice_regions regions;
    /* Nothing is written. The results need only part of a cast, but NumPy would warn of any. */
    bool is_rehearsal;
} pyslice_py_write;

typedef struct pyslice_py_source {
    const pyslice_py_tape_step *step;
    int last_reader; /* the last write that reads it */
} pyslice_py_source;

/* The last writes are the results, which share one pass. Each other write is a pass by itself. */
typedef struct pyslice_py_passes {
    bool needs_numpy; /* Only NumPy can run the tape, so there are no writes. */
    int count;
    pyslice_py_write *writes;
    pyslice_py_source *sources; /* one for each step */
} pyslice_py_passes;

typedef struct pyslice_py_layouts {
    /* These have an exact ndarray of the right shape for each input and for each result. Either may
     * be NULL, which stands for C order. */
    PyObject *const *inputs;
    PyObject *const *results;
    bool only_describes; /* The passes will not be run, so no dtype is left to NumPy. */
    bool ignores_casts;  /* Every dtype counts as unknown, as suits a gradient. */
} pyslice_py_layouts;

/* The passes must be released, even if this fails. */
int pyslice_py_find_passes(const pyslice_py_tape *tape, pyslice_py_layouts layouts,
                           pyslice_py_passes *passes);
void pyslice_py_release_passes(pyslice_py_passes *passes);

/* Returns the writes as a list of tuples, for Python to read. */
PyObject *pyslice_py_list_writes(const pyslice_py_passes *passes);

#endif

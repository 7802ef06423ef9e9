/* A weave is several neighbouring parts of a batch that alternate within a few bytes, such as the
 * channels of an image. Those bytes are a cell, and the parts are its planes. A weave is moved in
 * whole vectors, where each part by itself could only move single items. */
#ifndef PYSLICE_WEAVE_H
#define PYSLICE_WEAVE_H

#include "move/batch_thresholds.h"
#include "move/part.h"

typedef enum pyslice_weaving {
    PYSLICE_INTERLEAVING,   /* One shuffle puts the target's cells together. */
    PYSLICE_TRANSPOSING,    /* The planes are packed side by side, and transposed to the target. */
    PYSLICE_DEINTERLEAVING, /* One shuffle takes the cells of a source apart. */
    PYSLICE_STREAMING,      /* Longer cells are put together in a buffer, only to be streamed. */
} pyslice_weaving;

/* A strand is a part as seen from the cells. In its loop and in those of the weave, `to` is the
 * side of the cells and `from` that of the planes, whichever way the data goes. */
typedef struct pyslice_strand {
    char *cell, *plane;               /* the first item on each side */
    pyslice_loop items;               /* within one cell */
    int depth;                        /* how many of the part's loops run over cells */
    int64_t strides[MAX_WOVEN_LOOPS]; /* the plane's, along the weave's loops */
} pyslice_strand;

typedef struct pyslice_weave {
    const pyslice_part *parts;
    int count;
    pyslice_weaving method;
    char *cell; /* the first */
    int64_t cell_bytes;
    /* If all the parts have the same cast, and it widens them by this factor, they are interleaved
     * before it. Otherwise this is 1. */
    int64_t widening;
    int depth;
    pyslice_loop loops[MAX_WOVEN_LOOPS]; /* over the cells, the innermost first */
    int64_t run;                         /* This many cells follow each other without a gap. */
    pyslice_strand strands[MAX_STRANDS];
} pyslice_weave;

static inline int64_t pyslice_strand_width(const pyslice_strand *strand) {
    return strand->items.count * strand->items.to;
}

/* Returns whether a weave starts at `parts`, among the parts before `end`. */
bool pyslice_find_weave(pyslice_weave *weave, const pyslice_part *parts, const pyslice_part *end,
                        const pyslice_policy *policy);

#endif

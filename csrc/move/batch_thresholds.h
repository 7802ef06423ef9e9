/* This header holds the numbers that steer a batch. Like those of thresholds.h, they decide how
 * fast it is, never what it writes. */
#ifndef PYSLICE_BATCH_THRESHOLDS_H
#define PYSLICE_BATCH_THRESHOLDS_H

#include "move/thresholds.h"

/* Bands */
enum {
    /* A batch with the traffic of this many tiles stays in the second cache level, so its parts go
     * one after another. */
    SMALL_BATCH_TILES = 32,
    /* A band needs the traffic of this many tiles to repay setting up a move for each part. */
    SMALLEST_BAND_TILES = 16,
    /* With more, it would leave the second cache level before the last part has had its turn. */
    LARGEST_BAND_TILES = 48,
    /* Between those sizes, each thread gets this many bands, so that one that wakes late holds up
     * no other. */
    LEAST_BANDS_PER_THREAD = 4,
    /* With this many tasks for each thread, all finish at about the same time. */
    TASKS_PER_THREAD = 16,
    /* A parallel loop serves this many groups of parts, which are listed on the stack. */
    MAX_GROUPS = 128,
    /* This many parts may share their bands, as the 27 of a padded volume must. */
    BANDED_TURNS = 32,
    /* A band of a transpose that is narrower than this wastes much of the lines at its edges. */
    BAND_RUN_BYTES = 1024,
    /* A loop is cut at whole cache lines if each band has this many lines' worth of its steps. */
    ALIGNED_BAND_LINES = 4,
};

/* Splits and joins */
enum {
    /* This many pieces go into one batch, which is listed on the stack. */
    BATCH_PIECES = 64,
    /* That leaves room for this many loops in each part. Deeper ones make a shorter batch. */
    PIECE_LOOPS = 4,
    /* With this many batches for each thread, each batch is one thread's task. */
    BATCHES_PER_THREAD = 2,
};

/* Fills */
enum {
    /* A pattern this long is streamed row by row, and still leaves the first cache level free. */
    PATTERN_BYTES = 2 * STREAMED_ROW_BYTES,
    /* Fewer items are written sooner one by one. */
    PATTERN_ITEMS = 16,
};

/* Weaves */
enum {
    /* It takes this many cells in a row to repay a call of the shuffle, and its last few cells. */
    WOVEN_CELLS = 128,
    /* A tile that is shorter than this takes in the next loop, even if its parts must be packed for
     * that. */
    WOVEN_RUN_BYTES = 1024,
    /* Each plane looks ahead only this far, because several are read side by side. */
    WOVEN_AHEAD_BYTES = 512,
    /* A transposed weave takes parts until they fill this much of a cell. With more, each would
     * have too little of a tile. */
    WOVEN_CELL_BYTES = PYSLICE_LINE,
    /* Nor does it take more parts than this, since they are described on the stack. */
    MAX_STRANDS = 32,
    /* With fewer parts than this, packing them costs more than a transpose saves. */
    TRANSPOSED_STRANDS = 3,
    /* It packs this many tiles at once, which repays preparing the transpose and prefetching its
     * target. */
    TRANSPOSED_TILES = 3,
    /* With more parts than this, each has too little of a tile that is only buffered to be
       streamed. */
    STREAMED_STRANDS = 8,
    /* The transposing kernels take no longer units. */
    TRANSPOSED_STRAND_BYTES = 8,
    /* A weave keeps a stride for each of this many loops of each part. */
    MAX_WOVEN_LOOPS = 4,
};

#endif

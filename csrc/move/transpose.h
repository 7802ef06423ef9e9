/* A transpose moves a tile whose source and target are each contiguous along different loops.
 *
 * It sees the tile as a matrix of cells. A cell is a unit, or a few that are near on both sides,
 * such as a pixel whose channels are reversed. The columns are the loops that follow each other in
 * the target, and the rows are those with the shortest steps in the source. A square takes a few of
 * each. It may span several loops, so short axes still fill whole vectors. */
#ifndef PYSLICE_TRANSPOSE_H
#define PYSLICE_TRANSPOSE_H

#include "move/nest.h"
#include "move/policy.h"

typedef struct pyslice_transposer {
    const pyslice_kernels *kernels;
    int64_t takes[PYSLICE_TILE_DEPTH]; /* how many steps of each loop a square takes */
    int col_loop, row_loop;            /* the outermost loop of its columns, and of its rows */
    bool joins;                        /* The squares along `col_loop` can share their stores. */
    bool prefetches;
    const char *end; /* of the source, or NULL if it is padded */
    pyslice_square square;
} pyslice_transposer;

/* Returns whether `count` lines that are `stride` apart overfill a set of the first cache level. */
static inline bool pyslice_crowds(int64_t count, int64_t stride) {
    const int64_t bits = stride | PAGE_BYTES;
    return stride != 0 && count * (bits & -bits) > (int64_t)CACHE_WAYS * PAGE_BYTES;
}

static inline bool pyslice_crowds_target(pyslice_loop rows) {
    return pyslice_crowds(rows.count < OPEN_ROWS ? rows.count : OPEN_ROWS, rows.to);
}

/* Returns false if a tile is no transpose, or would gain nothing from squares. */
bool pyslice_prepare_transpose(pyslice_transposer *transposer, const pyslice_policy *policy,
                               const pyslice_tile *tile, pyslice_span source);

/* Returns whether the target's contiguous rows are too short for two squares. */
static inline bool pyslice_is_thin(const pyslice_transposer *transposer, const pyslice_tile *tile) {
    return tile->loops[transposer->col_loop].count < 2 * transposer->takes[transposer->col_loop];
}

/* Returns whether the squares write whole cache lines, if the tile goes to `to`. */
bool pyslice_transposes_lines(const pyslice_transposer *transposer, const pyslice_tile *tile,
                              const char *to);

/* Moves a tile whose loops have these counts. Of `panel` it uses only `streams` and `from_ahead`,
 * which is the distance to the next tile. Returns false, having written nothing, if the tile holds
 * no square. */
bool pyslice_transpose(const pyslice_transposer *transposer, const pyslice_tile *tile,
                       const int64_t *counts, char *to, const char *from,
                       const pyslice_panel *panel);

#endif

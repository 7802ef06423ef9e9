/* Tiling divides a nest into tiles that suit the caches, and spreads them over the threads. */
#ifndef PYSLICE_TILING_H
#define PYSLICE_TILING_H

#include "move/pipeline.h"

/* The grid is the loops that run over the tiles, and this is one of them. */
typedef struct pyslice_grid_loop {
    pyslice_loop tiles;
    int partial; /* which of the tile's partial loops it continues, or PYSLICE_NOT_PARTIAL */
} pyslice_grid_loop;

typedef struct pyslice_tiled_move {
    pyslice_policy policy;
    char *to;
    const char *from;
    int depth;
    pyslice_grid_loop grid[PYSLICE_MAX_RANK + 1];
    int64_t extents[PYSLICE_MAX_PARTIAL], last_extents[PYSLICE_MAX_PARTIAL];
    bool prefetches_tiles; /* Each tile prefetches the next one, and not at a fixed distance. */
    pyslice_pipeline pipeline;
} pyslice_tiled_move;

/* Prepares to move a nest whose source is at `from`, and returns the number of tiles. */
int64_t pyslice_prepare_tiles(pyslice_tiled_move *work, const pyslice_nest *nest, const char *from,
                              pyslice_move_request request, const pyslice_policy *policy);

/* Moves the tiles [begin, end). `buffers` may be NULL if the pipeline needs none. A thread must
 * call pyslice_finish after its last tile. */
void pyslice_move_tiles(const pyslice_tiled_move *work, int64_t begin, int64_t end,
                        pyslice_buffers *buffers);

/* Moves a nest of any size. The arguments are those of pyslice_move_nest. */
void pyslice_tile_and_move(const pyslice_nest *nest, pyslice_operation operation,
                           const pyslice_policy *policy);

#endif

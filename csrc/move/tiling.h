/* Tiling divides a nest into tiles that suit the caches, and spreads them over the threads. */
#ifndef PYSLICE_TILING_H
#define PYSLICE_TILING_H

#include "move/mover.h"

/* Moves a nest of any size. The arguments are those of pyslice_move_nest. */
void pyslice_tile_and_move(const pyslice_nest *nest, pyslice_operation operation,
                           const pyslice_policy *policy);

#endif

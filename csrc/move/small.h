/* Moves so small that preparing a mover would cost more than they do. */
#ifndef PYSLICE_SMALL_H
#define PYSLICE_SMALL_H

#include "move/nest.h"

/* False, with nothing written, if the move is not one of them. */
bool pyslice_move_at_once(const pyslice_nest *nest, pyslice_operation operation);

#endif

/* A loom moves a weave, tile by tile. */
#ifndef PYSLICE_LOOM_H
#define PYSLICE_LOOM_H

#include "move/weave.h"

/* `policy` must be for one thread. */
void pyslice_move_weave(const pyslice_weave *weave, pyslice_band band,
                        const pyslice_policy *policy);

#endif

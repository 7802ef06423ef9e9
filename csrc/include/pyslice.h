/* The pyslice core: C11, with no Python and no NumPy.
 *
 *   arguments -lower-> spec -resolve(shape)-> plan -(strides)-> view -move-> copy, gradient, pieces
 *
 * Specs and plans count elements; arrays and kernels count bytes. */
#ifndef PYSLICE_H
#define PYSLICE_H

#include "pyslice/base.h"
#include "pyslice/dialect.h"
#include "pyslice/move.h"
#include "pyslice/plan.h"
#include "pyslice/spec.h"
#include "pyslice/symbolic.h"

#endif

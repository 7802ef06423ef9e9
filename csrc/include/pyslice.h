/* The pyslice core is C11, with no Python and no NumPy. It may be included from C++11 and later.
 *
 * A dialect lowers an op's arguments to a spec. A spec and a shape resolve to a plan. A plan and
 * strides give a view, and a move between views makes a copy, a gradient or a split's pieces. Specs
 * and plans count elements; arrays and kernels count bytes.
 *
 * To test a kernel, start at pyslice/oracle.h, whose calls check their arguments. The calls in the
 * other headers trust their callers. Each header says what in it is stable, and pyslice/version.h
 * says what that means. */
#ifndef PYSLICE_H
#define PYSLICE_H

#include "pyslice/base.h"
#include "pyslice/dialect.h"
#include "pyslice/move.h"
#include "pyslice/oracle.h"
#include "pyslice/plan.h"
#include "pyslice/spec.h"
#include "pyslice/symbolic.h"
#include "pyslice/version.h"

#endif

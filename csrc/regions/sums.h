/* This writes an adjoint whose terms overlap. */
#ifndef PYSLICE_SUMS_H
#define PYSLICE_SUMS_H

#include "regions/adjoint.h"

/* Each item must be one number of `type`, or two for a complex one. Floats are added in double
 * precision and rounded once, integers wrap, and booleans give whether any is true. The result does
 * not depend on the number of threads. With `zeroed`, the array holds zeros already. */
pyslice_status pyslice_sum_adjoint(const pyslice_adjoint *adjoint, pyslice_type type, bool zeroed);

#endif

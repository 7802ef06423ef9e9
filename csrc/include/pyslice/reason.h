/* Inference and reasoning on shapes that are not fully known. */
#ifndef PYSLICE_REASON_H
#define PYSLICE_REASON_H

#include "pyslice/plan.h"

#endif

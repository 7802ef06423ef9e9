/* What other files of the binding need in order to reason. */
#ifndef PYSLICE_REASONING_H
#define PYSLICE_REASONING_H

#include "python/binding.h"

/* Reads the `encoded` attribute of pyslice._dims.read_shape's result. `shape` borrows from it. */
int pyslice_py_read_dims(PyObject *encoded, pyslice_shape *shape);

#endif

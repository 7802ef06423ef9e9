/* What other files of the binding need in order to reason. */
#ifndef PYSLICE_REASONING_H
#define PYSLICE_REASONING_H

#include "python/values/records.h"

/* Reads the `encoded` attribute of pyslice._dims.read_shape's result. `shape` borrows from it. */
int pyslice_py_read_dims(PyObject *encoded, pyslice_shape *shape);

/* The module function that makes it, of None or a tuple of (variable, min, max, stages). */
PyObject *pyslice_py_encode_dims(PyObject *module, PyObject *dims);

/* Stages as the tuples of integers that pyslice_py_encode_dims reads. */
PyObject *pyslice_py_stages(const pyslice_stage *stages, int count);

#endif

/* What other files of the binding need in order to reason. */
#ifndef PYSLICE_REASONING_H
#define PYSLICE_REASONING_H

#include "python/values/records.h"

/* Reads the `encoded` attribute of read_shape's result. `shape` borrows from it. */
int pyslice_py_read_dims(PyObject *encoded, pyslice_shape *shape);

/* The module function that makes it, of None or a tuple of (variable, min, max, stages). */
PyObject *pyslice_py_encode_dims(PyObject *module, PyObject *dims);

/* Stages in their stored form, which dims and their pickles hold, and which only C looks into. */
PyObject *pyslice_py_stages(const pyslice_stage *stages, int count);

/* The module function that makes a Stage record of one of those. */
PyObject *pyslice_py_read_stage(PyObject *module, PyObject *stored);
extern pyslice_py_record_type pyslice_py_stage_record;

#endif

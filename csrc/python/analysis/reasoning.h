/* These functions, in reasoning_dims.c, pass partial shapes between Python and the core. */
#ifndef PYSLICE_REASONING_H
#define PYSLICE_REASONING_H

#include "python/values/records.h"

/* Reads a capsule that pyslice_py_encode_dims made. `shape` borrows its stages from the capsule. */
int pyslice_py_read_dims(PyObject *encoded, pyslice_shape *shape);

/* Makes that capsule from a tuple with (variable, min, max, stages) for each dim, or from None for
 * an unknown rank. It is a function of the module. */
PyObject *pyslice_py_encode_dims(PyObject *module, PyObject *dims);

/* Returns stages in their stored form, which is a tuple of ten integers for each. */
PyObject *pyslice_py_stages(const pyslice_stage *stages, int count);

/* Makes a Stage record from one stored stage. It is a function of the module. */
PyObject *pyslice_py_read_stage(PyObject *module, PyObject *stored);
extern pyslice_py_record_type pyslice_py_stage_record;

#endif

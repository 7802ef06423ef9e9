/* One plain op, matched to a rank, for whatever lays it open to Python. */
#ifndef PYSLICE_TRACING_H
#define PYSLICE_TRACING_H

#include "python/values/records.h"

/* If the rank is unknown or refused, `bound` is false and `spec` alone is set, to what the op asks
 * of any rank. */
int pyslice_py_bind_op(PyObject *object, int rank, pyslice_binding *binding, bool *bound);
int pyslice_py_bind_split(PyObject *op, int rank, pyslice_binding *binding, bool *bound);

/* The entry that a trace gives this number; NULL with an error if there is none. */
const pyslice_entry *pyslice_py_entry_of(const pyslice_spec *spec, int number);

#endif

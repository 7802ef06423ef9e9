/* These functions match a single op to a rank, for the files that show Python its spec. */
#ifndef PYSLICE_TRACING_H
#define PYSLICE_TRACING_H

#include "python/values/records.h"

/* Binds an op to a rank. If the rank is unknown or refused, `bound` is false, and only the
 * binding's `spec` is set, to the op's own. */
int pyslice_py_bind_op(PyObject *object, int rank, pyslice_binding *binding, bool *bound);
int pyslice_py_bind_split(PyObject *op, int rank, pyslice_binding *binding, bool *bound);

/* Returns the entry that has this number in a trace. Raises an error if there is none. */
const pyslice_entry *pyslice_py_entry_of(const pyslice_spec *spec, int number);

#endif

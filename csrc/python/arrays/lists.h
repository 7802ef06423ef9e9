/* This function converts the lists that hold nothing but Python's own real numbers. */
#ifndef PYSLICE_LISTS_H
#define PYSLICE_LISTS_H

#include "python/binding.h"

/* Returns what np.asarray gives for evenly nested lists and tuples of bools, ints and floats, and
 * None for anything else. */
PyObject *pyslice_py_read_list(PyObject *x);

#endif

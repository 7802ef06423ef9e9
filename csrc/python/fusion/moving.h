/* These functions run a closed tape on arrays. */
#ifndef PYSLICE_MOVING_H
#define PYSLICE_MOVING_H

#include "python/fusion/tape.h"

/* Returns whether `inputs` are exact ndarrays, with the shapes and dtypes of the tape's inputs. */
bool pyslice_py_tape_takes(const pyslice_py_tape *tape, PyObject *const *inputs, Py_ssize_t count);

/* Returns the results, or `out` once they are written to it. `out` may be NULL, or anything that a
 * user gave. The tape must take the inputs. */
PyObject *pyslice_py_run_tape(pyslice_py_tape *tape, PyObject *const *inputs, PyObject *out);

/* Keeps the passes for C-ordered arrays with a tape that no other thread has yet. */
int pyslice_py_prepare_tape(pyslice_py_tape *tape);

#endif

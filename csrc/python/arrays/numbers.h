/* Casts and sums by the core, reported as NumPy reports its own. */
#ifndef PYSLICE_NUMBERS_H
#define PYSLICE_NUMBERS_H

#include "python/binding.h"

#include "move/operation.h"

/* Each is false if the core cannot do it. A copy is a cast, or moves bytes as they are. A sum casts
 * each term to the target's dtype first. */
bool pyslice_py_find_copy(PyArray_Descr *to, PyArray_Descr *from, pyslice_operation *operation);
bool pyslice_py_find_sum(PyArray_Descr *to, PyArray_Descr *from, pyslice_operation *operation);

/* Brackets a move of `bytes`, letting other threads run during a long one. */
typedef struct pyslice_py_move {
    PyThreadState *thread;
    bool computes;
} pyslice_py_move;

pyslice_py_move pyslice_py_begin_move(npy_intp bytes, pyslice_operation operation);
/* Gives the float faults of a cast or a sum. */
unsigned pyslice_py_end_move(pyslice_py_move move);

/* The result of a cast that only NumPy's own loop can vouch for, and that it must do again. */
enum { PYSLICE_PY_AGAIN = 1 };

/* Warns or raises as `np.errstate` says. Gives 0, -1 or PYSLICE_PY_AGAIN. */
int pyslice_py_report_cast(unsigned exceptions, PyArray_Descr *to, PyArray_Descr *from);
int pyslice_py_report_sum(unsigned exceptions);

/* Consumes a hook's answer, `Faults` or NULL. Gives those faults, or -1. */
int pyslice_py_read_exceptions(PyObject *answer);

/* The faults whose report may be an exception, or -1. */
int pyslice_py_exceptions_that_raise(void);

#endif

/* These functions say what a dtype allows. */
#ifndef PYSLICE_DTYPES_H
#define PYSLICE_DTYPES_H

#include "python/binding.h"

bool pyslice_py_same_dtype(PyArray_Descr *a, PyArray_Descr *b);
/* Returns whether items can be copied as plain bytes. That excludes dtypes that hold references,
 * records with gaps, and all dtypes that pyslice does not know. */
bool pyslice_py_moves_as_bytes(PyArray_Descr *descr);
bool pyslice_py_is_numeric(PyArray_Descr *descr);
/* Returns whether a dtype is numeric, or is one that another library adds, such as bfloat16. */
bool pyslice_py_holds_numbers(PyArray_Descr *descr);
/* A risk says what can make a cast raise, whether directly or through a floating-point error or a
 * warning. */
typedef enum {
    PYSLICE_PY_NO_RISK,
    PYSLICE_PY_NAN_RISK, /* The cast widens a float, so only a signalling NaN can. */
    PYSLICE_PY_ANY_RISK,
} pyslice_py_risk;
pyslice_py_risk pyslice_py_risk_of_cast(PyArray_Descr *from, PyArray_Descr *to);
int pyslice_py_require_zero(PyArray_Descr *descr);

#endif

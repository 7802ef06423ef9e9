/* These functions match a vectorcall's arguments to named parameters. */
#ifndef PYSLICE_SIGNATURE_H
#define PYSLICE_SIGNATURE_H

#include "python/binding.h"

enum { PYSLICE_PY_MAX_SLOTS = PYSLICE_MAX_PARAMS + 6 };

/* If a signature's last name is this, other keywords are let through for the callee to read. */
#define PYSLICE_PY_ANY_KEYWORD "**"

typedef struct pyslice_py_signature {
    const char *function;
    int positional;                              /* This many may be given by position. */
    unsigned required;                           /* Bit i is set if name i must be given. */
    const char *names[PYSLICE_PY_MAX_SLOTS + 1]; /* They end at the first NULL. */
} pyslice_py_signature;

/* Fills `slots` with borrowed references, and NULL for what was not given. */
int pyslice_py_match(const pyslice_py_signature *signature, PyObject *const *args, size_t nargsf,
                     PyObject *kwnames, PyObject *slots[PYSLICE_PY_MAX_SLOTS]);

/* Appends an op's parameters to the `count` names there are, and returns the new count. */
int pyslice_py_add_params(pyslice_py_signature *signature, int count, const pyslice_opdef *def);

#endif

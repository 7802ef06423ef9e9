/* Every file of the binding includes this. A function that fails returns -1 or NULL, with a Python
 * exception set. */
#ifndef PYSLICE_BINDING_H
#define PYSLICE_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_25_API_VERSION
#define NPY_TARGET_VERSION NPY_1_25_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL pyslice_numpy_api
#ifndef PYSLICE_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "pyslice.h"
#include "python/hooks.h"

/* This casts a function of any of CPython's calling conventions for a method table. */
#define PYSLICE_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Between these two, no other thread changes the object. If there is a GIL, it sees to that. */
#ifdef Py_GIL_DISABLED
#define PYSLICE_LOCK(object) Py_BEGIN_CRITICAL_SECTION(object)
#define PYSLICE_UNLOCK() Py_END_CRITICAL_SECTION()
#else
#define PYSLICE_LOCK(object) ((void)0)
#define PYSLICE_UNLOCK() ((void)0)
#endif

/* Shapes and strides pass between NumPy and the core as they are. */
_Static_assert(sizeof(npy_intp) == sizeof(int64_t), "pyslice needs a 64-bit platform");

/* An absent value is NULL in C and None in Python. These two convert, and take no reference. */
static inline PyObject *pyslice_py_or_none(PyObject *value) {
    return value != NULL ? value : Py_None;
}

static inline PyObject *pyslice_py_or_null(PyObject *value) {
    return value != Py_None ? value : NULL;
}

/* Returns whether an object is exactly a list or a tuple, whose items can be read directly. */
static inline bool pyslice_py_is_list(PyObject *object) {
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

/* These raise SliceError or MemoryError, and return NULL. */
PyObject *pyslice_py_raise(const pyslice_error *error);
/* It formats as PyErr_Format does. */
PyObject *pyslice_py_refuse(const char *code, const char *format, ...);

/* These read and make Python integers. One that does not fit in 64 bits saturates. */
int pyslice_py_read_int(PyObject *object, const char *name, int64_t *value);
int pyslice_py_read_shape(PyObject *object, const char *name, int64_t shape[PYSLICE_MAX_RANK],
                          int *rank);
PyObject *pyslice_py_tuple(const int64_t *values, int64_t count);

/* Gives the core's chain for an op or a Chain. It is valid while the object lives. */
int pyslice_py_chain_of(PyObject *op, pyslice_chain *chain);

/* Each adds its names to the module. */
int pyslice_py_init_hooks(PyObject *module);
int pyslice_py_init_constants(PyObject *module);
int pyslice_py_init_rules(PyObject *module);
int pyslice_py_init_notation(PyObject *module);
int pyslice_py_init_ops(PyObject *module);
int pyslice_py_init_plans(PyObject *module);
int pyslice_py_init_calls(PyObject *module);
int pyslice_py_init_tuning(PyObject *module);
int pyslice_py_init_reasoning(PyObject *module);
int pyslice_py_init_translation(PyObject *module);
int pyslice_py_init_tracing(PyObject *module);
int pyslice_py_init_formulas(PyObject *module);
int pyslice_py_init_expressions(PyObject *module);
int pyslice_py_init_borrowing(PyObject *module);
int pyslice_py_init_stand_ins(PyObject *module);
int pyslice_py_init_fusion(PyObject *module);
int pyslice_py_init_fused_gradients(PyObject *module);

#endif

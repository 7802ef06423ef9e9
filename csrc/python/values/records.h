/* The core's structs as named tuples. Each function returns a new reference. */
#ifndef PYSLICE_RECORDS_H
#define PYSLICE_RECORDS_H

#include "python/binding.h"

enum { PYSLICE_PY_MAX_FIELDS = 15 };

typedef struct pyslice_py_record_type {
    const char *name;   /* with the module's in front */
    const char *format; /* Py_BuildValue's, for a tuple of the fields */
    /* Each has a name, and for its doc a type annotation, from which the stub is generated. */
    PyStructSequence_Field fields[PYSLICE_PY_MAX_FIELDS + 1];
    PyTypeObject *type;
} pyslice_py_record_type;

#define PYSLICE_RECORD_NAME(name) "pyslice._pyslice." name

/* Makes the types in a list that ends with NULL. */
int pyslice_py_add_records(PyObject *module, pyslice_py_record_type *const *records);

/* Takes a value for each field, as the type's format says. */
PyObject *pyslice_py_record(const pyslice_py_record_type *record, ...);

/* Borrowed, for the format "O". */
static inline PyObject *pyslice_py_bool(bool value) { return value ? Py_True : Py_False; }

/* Steals `item`, which may be NULL; on failure it clears `*list`. */
void pyslice_py_append(PyObject **list, PyObject *item);

/* Makes one item of a tuple. */
typedef PyObject *pyslice_py_item_maker(const void *items, int index);

PyObject *pyslice_py_tuple_of(pyslice_py_item_maker *make, const void *items, int count);

/* rules.c. A bound is an integer, None if it is open, or UNKNOWN. */
PyObject *pyslice_py_bound(int64_t value, bool is_open, bool is_unknown);
PyObject *pyslice_py_rule(const pyslice_rule *rule);
PyObject *pyslice_py_split(const pyslice_split_spec *split);

#endif

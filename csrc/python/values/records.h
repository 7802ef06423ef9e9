/* Records show the core's structs to Python, as named tuples. Each function returns a new
 * reference. */
#ifndef PYSLICE_RECORDS_H
#define PYSLICE_RECORDS_H

#include "python/binding.h"

enum { PYSLICE_PY_MAX_FIELDS = 15 };

typedef struct pyslice_py_record_type {
    const char *name;   /* It starts with the module's name. */
    const char *format; /* a format of Py_BuildValue, for a tuple of the fields */
    /* Each field has a name, and a type annotation as its doc. The stub is generated from these. */
    PyStructSequence_Field fields[PYSLICE_PY_MAX_FIELDS + 1];
    PyTypeObject *type;
} pyslice_py_record_type;

#define PYSLICE_RECORD_NAME(name) "pyslice._pyslice." name

/* Makes the types in a list that ends with NULL. */
int pyslice_py_add_records(PyObject *module, pyslice_py_record_type *const *records);

/* Makes a record from a value for each field, as the type's format says. */
PyObject *pyslice_py_record(const pyslice_py_record_type *record, ...);

/* Returns a borrowed reference, for the format "O". */
static inline PyObject *pyslice_py_bool(bool value) { return value ? Py_True : Py_False; }

/* Appends `item` to a list, and steals the reference. If `item` is NULL or appending fails, it
 * clears `*list`. */
void pyslice_py_append(PyObject **list, PyObject *item);

/* Makes one item of a tuple. */
typedef PyObject *pyslice_py_item_maker(const void *items, int index);

PyObject *pyslice_py_tuple_of(pyslice_py_item_maker *make, const void *items, int count);

/* These make the one Python form of a bound, a rule and a split. A bound is an integer, None if it
 * is open, or UNKNOWN. */
PyObject *pyslice_py_bound(int64_t value, bool is_open, bool is_unknown);
PyObject *pyslice_py_rule(const pyslice_rule *rule);
PyObject *pyslice_py_split(const pyslice_split_spec *split);

#endif

/* The object behind every op and chain. */
#ifndef PYSLICE_OP_H
#define PYSLICE_OP_H

#include "python/arguments/arguments.h"
#include "python/run/run.h"

#include <stdatomic.h>

enum { PYSLICE_PY_MAX_NAMES = 256 }; /* in the bounds of an op or a chain */

typedef struct pyslice_py_op {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *weak_references;
    PyObject *values; /* a tuple with each parameter's plain value; a chain has its tuple of ops */
    _Atomic Py_hash_t hash; /* -1 until it is asked for */
    pyslice_py_target target;
    void *memory; /* a plain op's entries, or a chain's list of core ops */
    /* The rest is for a plain op. */
    pyslice_py_arguments arguments;
    pyslice_op op;
    PyObject *expressions; /* NULL, or a pair: its bounds, and the owner of `op.unbound_names` */
    const pyslice_op *only;
    int plain_takes; /* see pyslice_count_plain_takes; -1 for a chain */
} pyslice_py_op;

extern PyTypeObject pyslice_py_op_type;
extern PyTypeObject pyslice_py_chain_type;

/* Of the methods that ops and plans share. */
#define PYSLICE_PY_UPDATE_DOC                                                                      \
    "update($self, /, x, value, *, out=None)\n--\n\n"                                              \
    "A copy of `x` with `value`, broadcast, in the slice. `out=x` writes only the slice."
#define PYSLICE_PY_UPDATE_GRAD_DOC                                                                 \
    "update_grad($self, /, dy, value_shape)\n--\n\n"                                               \
    "(dx, dvalue): `dy` with zeros in the slice, and its slice summed to `value_shape`."

/* op.c: an op with nothing in it yet. */
pyslice_py_op *pyslice_py_allocate_op(PyTypeObject *type);
/* For a plain one, once it is lowered. */
void pyslice_py_finish_op(pyslice_py_op *self);

/* constructors.c. `objects` has one for each parameter, NULL for its default. */
PyObject *pyslice_py_construct(const pyslice_opdef *def, PyObject *const *objects);
PyTypeObject *pyslice_py_class_of(const pyslice_opdef *def);
int pyslice_py_add_constructors(PyObject *module);

/* Sets `dialect` and `name` on a class that is ready. */
int pyslice_py_name_class(PyTypeObject *type, const char *dialect, const char *name);

/* expressions.c, once the first `count` of `objects` were refused as numbers: what the hook makes
 * of the class and of those that are given, or if that is None, the refusal. */
PyObject *pyslice_py_retry_with_expressions(pyslice_py_hook hook, const pyslice_opdef *def,
                                            PyObject *const *objects, int count);

/* chain.c: `ops` is a tuple of ops and chains. */
PyObject *pyslice_py_make_chain(PyObject *ops);
/* The same, with no limit on the names. */
PyObject *pyslice_py_join_ops(PyObject *ops);

/* index.c, after the constructors. */
int pyslice_py_add_index_maker(PyObject *module);

/* plan.c */
PyObject *pyslice_py_make_plan(const pyslice_plan *plan, void *unused);

#endif

/* Applying an op or a plan to arrays. */
#ifndef PYSLICE_RUN_H
#define PYSLICE_RUN_H

#include "python/arrays/arrays.h"

/* What is applied: a chain, or a plan that fixes the shape. */
typedef struct pyslice_py_target {
    PyObject *object; /* the op or the plan; may be NULL where every array is an exact ndarray */
    pyslice_chain chain;
    const pyslice_plan *plan;
    bool is_split;
} pyslice_py_target;

/* The options as they were given, in the order of these names; NULL for a default. */
#define PYSLICE_PY_CALL_OPTIONS "copy", "out", "dtype", "order"
#define PYSLICE_PY_GRAD_OPTIONS "out", "accumulate", "dtype"
enum { PYSLICE_PY_COPY, PYSLICE_PY_OUT, PYSLICE_PY_DTYPE, PYSLICE_PY_ORDER };
enum { PYSLICE_PY_GRAD_OUT, PYSLICE_PY_ACCUMULATE };

/* run.c. Arrays that are not exact ndarrays go to pyslice._arrays, which calls back. */
bool pyslice_py_call_is_native(bool is_split, PyObject *x, PyObject *const *options);
bool pyslice_py_grad_is_native(bool is_split, PyObject *dy, PyObject *const *options);
PyObject *pyslice_py_run_call(const pyslice_py_target *target, PyObject *x,
                              PyObject *const *options);
/* `shape` is NULL for a plan. */
PyObject *pyslice_py_run_grad(const pyslice_py_target *target, PyObject *dy, PyObject *shape,
                              PyObject *const *options);
PyObject *pyslice_py_run_assign(const pyslice_py_target *target, PyObject *x, PyObject *value);
/* `out` may be NULL. */
PyObject *pyslice_py_run_update(const pyslice_py_target *target, PyObject *x, PyObject *value,
                                PyObject *out);
PyObject *pyslice_py_run_update_grad(const pyslice_py_target *target, PyObject *dy,
                                     PyObject *value_shape);

/* walk.c: the plans of a target on one shape, one for a slice and one a piece for a split. */
typedef struct pyslice_py_walk {
    bool is_split;
    Py_ssize_t count;
    const pyslice_plan *whole; /* a slice's plan, or that of the ops in front of a split */
    pyslice_pieces pieces;
    pyslice_plan piece;
} pyslice_py_walk;

int pyslice_py_begin_walk(const pyslice_py_target *target, int rank, const int64_t *shape,
                          pyslice_purpose purpose, pyslice_py_walk *walk);
/* The plan at `index`, valid until the next call. A pass goes through 0, 1, 2, ... */
const pyslice_plan *pyslice_py_step(pyslice_py_walk *walk, Py_ssize_t index);

/* Gives a slice's one result, or the list of a split's. */
typedef PyObject *pyslice_py_maker(const pyslice_plan *plan, void *context);
PyObject *pyslice_py_map_walk(pyslice_py_walk *walk, pyslice_py_maker *make, void *context);
PyObject *pyslice_py_views(pyslice_py_walk *walk, PyArrayObject *array);

/* Whether the core can copy between an array of `descr` and all of `parts`, a tuple or private
 * list of arrays or None. That takes one dtype for them all, which `*theirs` borrows. */
bool pyslice_py_find_copy_of_parts(PyArray_Descr *descr, PyObject *parts, bool joins,
                                   PyArray_Descr **theirs, pyslice_operation *operation);

/* Moves all the pieces of a split with no ops after it in one pass over `array`, the input or, if
 * it `joins`, its gradient. Among the parts of that, None stands for zeros. Gives 0, -1, or
 * PYSLICE_PY_AGAIN if they must go one by one. */
int pyslice_py_move_pieces(pyslice_py_walk *walk, PyArrayObject *array, PyObject *parts,
                           bool joins);

/* Writes each of `sources`, a tuple of arrays or None, to its plan's view of `whole`. `write` gives
 * -1, or the float faults that it has not reported. This gives -1, or those of all the writes. */
int pyslice_py_write_each(pyslice_py_walk *walk, PyArrayObject *whole, PyObject *sources,
                          int (*write)(PyArrayObject *target, PyArrayObject *source));

/* The options once they are read. All references are borrowed, and NULL where absent. */
typedef struct pyslice_py_options {
    PyObject *out; /* an array, or a tuple of them for a split's pieces */
    PyArray_Descr *dtype;
    bool copy;
    bool fortran;
    bool accumulate;
} pyslice_py_options;

/* forward.c, gradient.c and assign.c */
PyObject *pyslice_py_forward(pyslice_py_walk *walk, PyArrayObject *x,
                             const pyslice_py_options *options);
/* `dys` is a tuple with an array, or None, for each plan of the walk. */
PyObject *pyslice_py_gradient(pyslice_py_walk *walk, PyObject *dys,
                              const pyslice_py_options *options);
int pyslice_py_assign(const pyslice_plan *plan, PyArrayObject *x, PyArrayObject *value);

/* Refuses a shape that does not broadcast to the plan's, in the name of that argument. */
int pyslice_py_require_broadcast(const pyslice_plan *plan, const char *name, int rank,
                                 const int64_t *shape);

/* update.c. `out` may be NULL. */
PyObject *pyslice_py_update(const pyslice_plan *plan, PyArrayObject *x, PyArrayObject *value,
                            PyArrayObject *out);
PyObject *pyslice_py_update_gradient(const pyslice_plan *plan, PyArrayObject *dy, int rank,
                                     const int64_t *value_shape);

#endif

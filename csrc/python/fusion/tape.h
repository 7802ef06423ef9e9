/* A fused function is called on stand-ins, which record each primitive as a step on a tape. They
 * hold no data, so one that outlives its call can do no harm.
 *
 * The files of this folder call each other one way. tape.c is the lowest. stand_in.c records on it,
 * passes.c turns it into regions, moving.c runs those, and fused.c has the entry points. */
#ifndef PYSLICE_TAPE_H
#define PYSLICE_TAPE_H

#include "python/arrays/arrays.h"

typedef enum pyslice_py_primitive {
    PYSLICE_PY_INPUT,    /* The inputs are the first steps, in order. */
    PYSLICE_PY_CONSTANT, /* `object` is an array that nobody else has. */
    PYSLICE_PY_SLICE,    /* `numbers` has a pyslice_range for each axis of the operand. */
    PYSLICE_PY_PERMUTE,  /* `numbers` has the operand's axis for each of the result's. */
    PYSLICE_PY_RESHAPE,
    PYSLICE_PY_BROADCAST,
    PYSLICE_PY_WINDOWS,     /* `numbers` has the axis. The windows' length is the last length. */
    PYSLICE_PY_CONCATENATE, /* `numbers` has the axis, and 1 if NumPy would promote the dtypes. */
    /* If the cast could warn, and is inside an np.errstate of the function's own, `object` is a
     * dict of those settings. */
    PYSLICE_PY_CAST,
    /* The first operand takes the dtype of the second, which is not known yet. Its `object` is as
     * for a cast, or else a function that makes the first operand in a given dtype. */
    PYSLICE_PY_CONVERT,
    /* This is the last step. Its operands are the results, and `object` is the class of the list or
     * tuple that holds them, if any. */
    PYSLICE_PY_RETURN,
} pyslice_py_primitive;

/* A step never changes once it is on its tape. */
typedef struct pyslice_py_tape_step {
    struct pyslice_py_tape_step *previous, *next;
    pyslice_py_primitive primitive;
    int index;
    bool may_warn; /* It is a cast that could raise a floating-point exception, or fail. */
    int rank;
    int64_t size;
    int64_t *shape;
    PyArray_Descr *descr; /* It is NULL if it depends on an input whose dtype is not known. */
    PyObject *object;
    int operand_count, number_count;
    const struct pyslice_py_tape_step **operands;
    int64_t *numbers;
} pyslice_py_tape_step;

typedef struct pyslice_py_tape {
    PyObject_HEAD
    pyslice_py_tape_step *first, *last;
    int count, input_count;
    bool is_closed;
    bool may_warn;         /* Some step may. */
    bool has_own_errstate; /* Some step that may warn has settings of its own. */
    PyObject *error_state; /* NumPy's, when the function was called */
    PyObject *prepared;    /* A plan keeps its passes for C-ordered arrays in this capsule. */
} pyslice_py_tape;

typedef struct pyslice_py_stand_in {
    PyObject_HEAD
    pyslice_py_tape *tape;
    const pyslice_py_tape_step *step;
} pyslice_py_stand_in;

extern PyTypeObject pyslice_py_tape_type;
extern PyTypeObject pyslice_py_stand_in_type;

static inline bool pyslice_py_is_stand_in(PyObject *object) {
    return Py_TYPE(object)->tp_base == &pyslice_py_stand_in_type;
}

pyslice_py_tape *pyslice_py_new_tape(void);

/* Returns a step with room for its operands and numbers, which the caller must fill in and pass to
 * pyslice_py_record_step. `descr` is borrowed. */
pyslice_py_tape_step *pyslice_py_begin_step(pyslice_py_primitive primitive, int rank,
                                            const int64_t *shape, PyArray_Descr *descr,
                                            int operand_count, int number_count);
void pyslice_py_free_step(pyslice_py_tape_step *step);

/* Puts a step on a tape, which then owns it, and returns its stand-in. `step` may be NULL after an
 * error. Recording a return closes the tape. */
PyObject *pyslice_py_record_step(pyslice_py_tape *tape, pyslice_py_tape_step *step);

/* Records a step that has one operand. */
PyObject *pyslice_py_derive(const pyslice_py_stand_in *operand, pyslice_py_primitive primitive,
                            int rank, const int64_t *shape, PyArray_Descr *descr, int number_count,
                            const int64_t *numbers);

/* Records a plan's slice of a stand-in. */
PyObject *pyslice_py_slice_stand_in(const pyslice_plan *plan, void *stand_in);

/* Returns the step of a stand-in, or NULL with an error if it is not of this tape. */
const pyslice_py_tape_step *pyslice_py_step_on(const pyslice_py_tape *tape, PyObject *stand_in);

void pyslice_py_close_tape(pyslice_py_tape *tape);

/* Returns the steps as a list of tuples, for Python to read. */
PyObject *pyslice_py_list_steps(const pyslice_py_tape *tape);

#endif

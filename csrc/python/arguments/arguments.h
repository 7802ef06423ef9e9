/* An op's arguments, from Python objects to the core's form and to plain values. */
#ifndef PYSLICE_ARGUMENTS_H
#define PYSLICE_ARGUMENTS_H

#include "python/binding.h"

typedef struct pyslice_py_arguments {
    pyslice_arg args[PYSLICE_MAX_PARAMS];
    /* Short lists of plain ints are kept in the caller's `room`, and the rest in `blocks`. */
    int64_t *room;
    Py_ssize_t room_left;
    int block_count;
    void *blocks[PYSLICE_MAX_PARAMS];
} pyslice_py_arguments;

static inline void pyslice_py_begin_arguments(pyslice_py_arguments *arguments, int64_t *room,
                                              Py_ssize_t room_size) {
    arguments->room = room;
    arguments->room_left = room_size;
    arguments->block_count = 0;
}

/* `objects` has one for each parameter, NULL for its default. Unless `values` is NULL, it is an
 * empty tuple of that many slots, which gets the plain values. */
int pyslice_py_read_arguments(const pyslice_opdef *def, PyObject *const *objects,
                              pyslice_py_arguments *arguments, PyObject *values);

/* Due whether or not reading succeeded. */
static inline void pyslice_py_end_arguments(pyslice_py_arguments *arguments) {
    while (arguments->block_count > 0) {
        PyMem_Free(arguments->blocks[--arguments->block_count]);
    }
}

/* The plain value of an optional parameter that was not given. */
PyObject *pyslice_py_default_value(const pyslice_param *param);

/* mask.c. Unless `value` is NULL, it gets the mask in the parameter's own form. */
int pyslice_py_read_mask(const pyslice_opdef *def, const pyslice_param *param, PyObject *object,
                         pyslice_mask *mask, PyObject **value);

#endif

/* This header makes new arrays, and controls the cache of freed result buffers. */
#ifndef PYSLICE_ALLOCATE_H
#define PYSLICE_ALLOCATE_H

#include "python/binding.h"

/* Returns a new array for a move to fill. Its dtype must hold no references, and `descr` is
 * borrowed. If `zeroed` is NULL, the memory may hold anything. Otherwise `*zeroed` asks for lazily
 * zeroed memory, and on return says whether the array holds zeros. */
PyArrayObject *pyslice_py_new_array(PyArray_Descr *descr, int rank, const int64_t *shape,
                                    bool fortran, bool *zeroed);

int pyslice_py_init_cache(void);
int64_t pyslice_py_cache_limit(void);
int64_t pyslice_py_cached_bytes(void);

/* Both release whatever no longer fits. */
void pyslice_py_set_cache_limit(int64_t bytes);
void pyslice_py_clear_cache(void);

#endif

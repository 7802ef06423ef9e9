/* The cache of freed result buffers. */
#ifndef PYSLICE_ALLOCATE_H
#define PYSLICE_ALLOCATE_H

#include "python/binding.h"

/* allocate.c: a new array of a dtype that holds no references, for a move to fill. `descr` is
 * borrowed. `zeroed` is NULL for memory of any content. Otherwise `*zeroed` asks for lazily
 * zeroed memory, and comes back saying whether the array holds zeros. */
PyArrayObject *pyslice_py_new_array(PyArray_Descr *descr, int rank, const int64_t *shape,
                                    bool fortran, bool *zeroed);

int pyslice_py_init_cache(void);
int64_t pyslice_py_cache_limit(void);
int64_t pyslice_py_cached_bytes(void);

/* Both release whatever no longer fits. */
void pyslice_py_set_cache_limit(int64_t bytes);
void pyslice_py_clear_cache(void);

#endif

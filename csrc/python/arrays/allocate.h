/* The cache of freed result buffers. */
#ifndef PYSLICE_ALLOCATE_H
#define PYSLICE_ALLOCATE_H

#include "python/binding.h"

int pyslice_py_init_cache(void);
int64_t pyslice_py_cache_limit(void);
int64_t pyslice_py_cached_bytes(void);

/* Both release whatever no longer fits. */
void pyslice_py_set_cache_limit(int64_t bytes);
void pyslice_py_clear_cache(void);

#endif

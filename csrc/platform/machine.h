/* What the processor and the operating system offer. Each has a safe answer where it is unknown. */
#ifndef PYSLICE_MACHINE_H
#define PYSLICE_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

bool pyslice_has_avx2(void);        /* and F16C */
bool pyslice_has_avx512(void);      /* F and BW: Skylake's Xeons and later */
bool pyslice_has_avx512_vbmi(void); /* Ice Lake, Zen 4 and later */

/* The size of the last cache level. */
int64_t pyslice_cache_bytes(void);

/* The cores that this process may use, by its affinity and its cgroup's quota. */
int pyslice_usable_cores(void);

/* Lets a new thread, given as its pthread_t, use those cores, though its creator is bound to one.
 */
void pyslice_unpin_thread(void *thread);

/* The tightest CPU quota, in whole cores, of the groups that the file `membership` lists and of
 * their parents under the folder `root`; 0 if there is none. */
int pyslice_cgroup_cores(const char *membership, const char *root);

/* Whether the page that holds `address` is mapped already, so that writing it will not fault. */
bool pyslice_is_resident(const void *address);

/* The calling thread's rounding and flush-to-zero modes. */
uint64_t pyslice_get_float_mode(void);
void pyslice_set_float_mode(uint64_t mode);

bool pyslice_rounds_to_nearest(void);

/* What a sum or a cast can raise. */
enum { PYSLICE_FLOAT_INVALID = 1, PYSLICE_FLOAT_OVERFLOW = 2, PYSLICE_FLOAT_UNDERFLOW = 4 };

/* Those that the calling thread has raised, which are then cleared; and raising them again. */
unsigned pyslice_take_float_exceptions(void);
void pyslice_raise_float_exceptions(unsigned exceptions);

#endif

/* The adjoint of a list of regions runs it backwards, which gives the gradient of a source. */
#ifndef PYSLICE_ADJOINT_H
#define PYSLICE_ADJOINT_H

#include "regions/regions.h"

/* An adjoint sets each element of an array in C order to the sum of the terms that reach it.
 *
 * A term is a tidy region whose `to` numbers count the array's elements, and whose `from` numbers
 * count bytes from `sources[source]`. Unlike other regions, terms may leave gaps, and may overlap
 * each other and themselves. */
typedef struct pyslice_adjoint {
    char *data;
    int64_t size, itemsize;
    /* Writing an adjoint may reorder these, spoil their loops, and add some of PYSLICE_ZEROS. */
    pyslice_regions *terms;
    const char *const *sources;
} pyslice_adjoint;

enum { PYSLICE_ZEROS = -1 }; /* the source of a term that writes zeros */

/* Appends the term that reverses a region, and reads from `source`. The region's `from` numbers
 * must count elements, and `scale` turns its `to` numbers into bytes. */
pyslice_status pyslice_add_term(pyslice_regions *terms, const pyslice_region *region, int source,
                                int64_t scale);

/* Returns how many elements a term reads. */
static inline int64_t pyslice_term_size(const pyslice_region *term) {
    return pyslice_count_bytes(term->loops, term->depth);
}

/* Returns how many bytes all the terms read, or INT64_MAX if that is more. */
int64_t pyslice_bytes_read(const pyslice_adjoint *adjoint);

/* Returns whether the terms leave so much of the array untouched that lazily zeroed memory is
 * faster than writing the zeros. It does not look at `data`. */
bool pyslice_adjoint_is_sparse(const pyslice_adjoint *adjoint);

/* Writes an adjoint as copies and zeros, if it can show that no element is reached twice. If it
 * cannot, it writes nothing, and sets `*is_done` to false. With `zeroed`, the array holds zeros
 * already. */
pyslice_status pyslice_copy_adjoint(const pyslice_adjoint *adjoint, bool zeroed, bool *is_done);

#endif

/* These functions work on sets of lengths. A position or a period that lies past every length is
 * capped at PYSLICE_NEVER. A `range` here is always a periodic range. */
#ifndef PYSLICE_LENGTHS_H
#define PYSLICE_LENGTHS_H

#include "platform/checked.h"
#include "symbolic/reasoner.h"

#define PYSLICE_NEVER ((uint64_t)1 << 63)

enum { PYSLICE_NO_LENGTH = -1 };

static inline uint64_t pyslice_capped_sum(uint64_t a, uint64_t b) {
    return a >= PYSLICE_NEVER || b >= PYSLICE_NEVER - a ? PYSLICE_NEVER : a + b;
}

static inline uint64_t pyslice_capped_product(uint64_t a, uint64_t b) {
    if (a == 0 || b == 0) {
        return 0;
    }
    int64_t product = 0;
    return a >= PYSLICE_NEVER || b >= PYSLICE_NEVER ||
                   pyslice_mul_overflows((int64_t)a, (int64_t)b, &product)
               ? PYSLICE_NEVER
               : (uint64_t)product;
}

uint64_t pyslice_capped_lcm(uint64_t a, uint64_t b);

static inline pyslice_periodic_range pyslice_interval(int64_t first, int64_t last) {
    return (pyslice_periodic_range){first, last, 1, 0, 1};
}

/* Returns the smaller of two lengths, either of which may be PYSLICE_NO_LENGTH. */
static inline int64_t pyslice_earlier(int64_t a, int64_t b) {
    return a == PYSLICE_NO_LENGTH || (b != PYSLICE_NO_LENGTH && b < a) ? b : a;
}

/* Returns the first position from `x` on that fits the range's pattern. The range's ends are
 * ignored. */
uint64_t pyslice_next_member(const pyslice_periodic_range *range, uint64_t x);

/* Returns whether a range keeps the promises of pyslice/symbolic.h. It is only for assertions. */
static inline bool pyslice_periodic_range_is_sound(const pyslice_periodic_range *range) {
    return range->first >= 0 && range->first <= range->last && range->width >= 1 &&
           range->width <= range->period && range->phase >= 0 && range->phase < range->period &&
           pyslice_next_member(range, (uint64_t)range->first) == (uint64_t)range->first &&
           pyslice_next_member(range, (uint64_t)range->last) == (uint64_t)range->last;
}

/* Keeps the members that lie in [low, high]. Returns false if there are none. */
bool pyslice_clip_range(pyslice_periodic_range *range, int64_t low, int64_t high);

/* Returns the members of `range` that also fit `pattern`, whose ends are ignored. */
pyslice_lengths pyslice_sieve_range(pyslice_reasoner *reasoner, const pyslice_periodic_range *range,
                                    const pyslice_periodic_range *pattern);

const pyslice_lengths *pyslice_lengths_between(pyslice_reasoner *reasoner, int64_t low,
                                               int64_t high);

/* Returns the part of a domain that lies in [low, high]. If that is all of it, the pointer is the
 * same. */
const pyslice_lengths *pyslice_variable_within(pyslice_reasoner *reasoner,
                                               const pyslice_lengths *domain, int64_t low,
                                               int64_t high);

/* Sorts the ranges by their first members, and joins neighbours that one range can hold. */
void pyslice_tidy_lengths(pyslice_lengths *lengths);

uint64_t pyslice_count_lengths(const pyslice_lengths *lengths);

/* The next two need a set that is not empty. */
int64_t pyslice_least_length(const pyslice_lengths *lengths);
int64_t pyslice_greatest_length(const pyslice_lengths *lengths);

/* Returns the least member of `whole` that its subset `part` lacks, or PYSLICE_NO_LENGTH. */
int64_t pyslice_first_missing(pyslice_reasoner *reasoner, const pyslice_lengths *whole,
                              const pyslice_lengths *part);

#endif

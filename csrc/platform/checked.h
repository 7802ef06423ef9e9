/* This 64-bit arithmetic reports an overflow or saturates, and never wraps. */
#ifndef PYSLICE_CHECKED_H
#define PYSLICE_CHECKED_H

#include "pyslice/base.h"

#include <assert.h>

/* Returns the absolute value, as an unsigned number so that INT64_MIN has one. */
static inline uint64_t pyslice_magnitude(int64_t value) {
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static inline bool pyslice_add_overflows(int64_t a, int64_t b, int64_t *sum) {
#ifdef __GNUC__
    return __builtin_add_overflow(a, b, sum);
#else
    *sum = (int64_t)((uint64_t)a + (uint64_t)b);
    return b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b;
#endif
}

static inline bool pyslice_mul_overflows(int64_t a, int64_t b, int64_t *product) {
#ifdef __GNUC__
    return __builtin_mul_overflow(a, b, product);
#else
    const uint64_t limit = (uint64_t)INT64_MAX + ((a < 0) != (b < 0));
    *product = (int64_t)((uint64_t)a * (uint64_t)b);
    return a != 0 && pyslice_magnitude(b) > limit / pyslice_magnitude(a);
#endif
}

static inline int64_t pyslice_add_saturating(int64_t a, int64_t b) {
    int64_t sum = 0;
    if (pyslice_add_overflows(a, b, &sum)) {
        return b > 0 ? INT64_MAX : INT64_MIN;
    }
    return sum;
}

static inline int64_t pyslice_min(int64_t a, int64_t b) { return a < b ? a : b; }

static inline int64_t pyslice_max(int64_t a, int64_t b) { return a > b ? a : b; }

/* If `low` is above `high`, the result is `high`. */
static inline int64_t pyslice_clamp(int64_t value, int64_t low, int64_t high) {
    return pyslice_min(pyslice_max(value, low), high);
}

static inline int64_t pyslice_ceil_div(int64_t a, int64_t b) {
    assert(a >= 0 && b > 0);
    return a == 0 ? 0 : ((a - 1) / b) + 1;
}

static inline int64_t pyslice_gcd(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Returns whether all the positions of a range lie on an axis of `length`. */
static inline bool pyslice_range_is_inside(pyslice_range range, int64_t length) {
    int64_t last = 0;
    return range.count == 0 ||
           (range.count > 0 && range.step != 0 && range.start >= 0 && range.start < length &&
            !pyslice_mul_overflows(range.count - 1, range.step, &last) &&
            !pyslice_add_overflows(range.start, last, &last) && last >= 0 && last < length);
}

#endif

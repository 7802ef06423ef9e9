/* Landmarks among the bits of a float, without its sign. */
#ifndef PYSLICE_FLOAT_BITS_H
#define PYSLICE_FLOAT_BITS_H

enum {
    FLOAT_MAGNITUDE = 0x7FFFFFFF,
    FLOAT_INFINITY = 0x7F800000,
    FLOAT_QUIET_NAN = 0x7FC00000,
    FLOAT_LEAST_NORMAL_HALF = 0x38800000,
    FLOAT_ROUNDS_TO_NORMAL_HALF = 0x387FF000, /* from here up to that, even with no subnormals */
    FLOAT_ROUNDS_TO_INFINITE_HALF = 0x477FF000,
    FLOAT_PAST_INT32 = 0x4F000000,
    DOUBLE_HIGH_PAST_INT32 = 0x41E00000, /* the upper half of that number as a double */
    /* The bits of a double's fraction that a float lacks. */
    DOUBLE_EXTRA_BITS = (1 << 29) - 1,
};

#endif

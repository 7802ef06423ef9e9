/* This header builds kernels out of one inlined loop for each type, or for each pair of types.
 *
 * A file that includes it first defines TARGET, the attribute of its functions. Afterwards it
 * defines `cast_panel` and `add_panel`. */
#ifndef PYSLICE_EACH_TYPE_H
#define PYSLICE_EACH_TYPE_H

#include "kernels/loops.h"

/* These are the bits of some notable floats, without their sign. */
enum {
    FLOAT_MAGNITUDE = 0x7FFFFFFF,
    FLOAT_INFINITY = 0x7F800000,
    FLOAT_QUIET_NAN = 0x7FC00000,
    FLOAT_LEAST_NORMAL_HALF = 0x38800000,
    /* From here up to the least normal half, a float rounds to that half even without
     * subnormals. */
    FLOAT_ROUNDS_TO_NORMAL_HALF = 0x387FF000,
    FLOAT_ROUNDS_TO_INFINITE_HALF = 0x477FF000,
    FLOAT_PAST_INT32 = 0x4F000000,
    DOUBLE_HIGH_PAST_INT32 = 0x41E00000, /* the upper word of 2 ** 31 as a double */
    /* These are the bits of a double's fraction that a float lacks. */
    DOUBLE_EXTRA_BITS = (1 << 29) - 1,
};

TARGET PYSLICE_INLINE void cast_panel(char *to, const char *from, const pyslice_panel *panel,
                                      pyslice_type to_type, pyslice_type from_type);
TARGET PYSLICE_INLINE void add_panel(char *to, const char *from, const pyslice_panel *panel,
                                     pyslice_type type);

PYSLICE_INLINE bool pyslice_cast_needs_loop(pyslice_type to, pyslice_type from) {
    return pyslice_has_cast(to, from) && (pyslice_is_float(from) || !pyslice_is_signed(to));
}

#define PYSLICE_CAST_CASE(name)                                                                    \
    case PYSLICE_TYPE_##name:                                                                      \
        if (pyslice_cast_needs_loop(PYSLICE_TYPE_##name, from_type)) {                             \
            cast_panel(to, from, panel, PYSLICE_TYPE_##name, from_type);                           \
        }                                                                                          \
        break;

TARGET PYSLICE_INLINE void pyslice_cast_from(char *to, const char *from, const pyslice_panel *panel,
                                             pyslice_type from_type) {
    assert(pyslice_has_cast(panel->to_type, from_type));
    const pyslice_type to_type =
        pyslice_is_float(from_type) ? panel->to_type : pyslice_without_sign(panel->to_type);
    switch (to_type) { PYSLICE_EACH_TYPE(PYSLICE_CAST_CASE) }
}

/* PYSLICE_EACH_TYPE(PYSLICE_CAST_FUNCTION) makes a function for each source type, and
 * PYSLICE_EACH_TYPE(PYSLICE_CAST_ENTRY) lists them for a table. Separate functions are small enough
 * to compile quickly. */
#define PYSLICE_CAST_FUNCTION(name)                                                                \
    TARGET static void cast_from_##name(char *to, const char *from, const pyslice_panel *panel) {  \
        pyslice_cast_from(to, from, panel, PYSLICE_TYPE_##name);                                   \
    }
#define PYSLICE_CAST_ENTRY(name) cast_from_##name,

#define PYSLICE_SUM_CASE(name)                                                                     \
    case PYSLICE_TYPE_##name:                                                                      \
        if (PYSLICE_TYPE_##name != PYSLICE_TYPE_BOOL && !pyslice_is_signed(PYSLICE_TYPE_##name)) { \
            add_panel(to, from, panel, PYSLICE_TYPE_##name);                                       \
        }                                                                                          \
        break;

TARGET PYSLICE_INLINE void pyslice_add_as(char *to, const char *from, const pyslice_panel *panel) {
    assert(panel->to_type != PYSLICE_TYPE_BOOL);
    assert(panel->unit % pyslice_size_of(panel->to_type) == 0);
    switch (pyslice_without_sign(panel->to_type)) { PYSLICE_EACH_TYPE(PYSLICE_SUM_CASE) }
}

#endif

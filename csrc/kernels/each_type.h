/* Kernels made of one inlined loop for each type, or for each pair of types. */
#ifndef PYSLICE_EACH_TYPE_H
#define PYSLICE_EACH_TYPE_H

#include "kernels/loops.h"

typedef void pyslice_pair_body(char *to, const char *from, const pyslice_panel *panel,
                               pyslice_type to_type, pyslice_type from_type);

PYSLICE_INLINE bool pyslice_cast_needs_loop(pyslice_type to, pyslice_type from) {
    return pyslice_has_cast(to, from) && (pyslice_is_float(from) || !pyslice_is_signed(to));
}

#define PYSLICE_CAST_CASE(name)                                                                    \
    case PYSLICE_TYPE_##name:                                                                      \
        if (pyslice_cast_needs_loop(PYSLICE_TYPE_##name, from_type)) {                             \
            body(to, from, panel, PYSLICE_TYPE_##name, from_type);                                 \
        }                                                                                          \
        break;

PYSLICE_INLINE void pyslice_cast_from(char *to, const char *from, const pyslice_panel *panel,
                                      pyslice_type from_type, pyslice_pair_body *body) {
    assert(pyslice_has_cast(panel->to_type, from_type));
    const pyslice_type to_type =
        pyslice_is_float(from_type) ? panel->to_type : pyslice_without_sign(panel->to_type);
    switch (to_type) { PYSLICE_EACH_TYPE(PYSLICE_CAST_CASE) }
}

/* A file defines TARGET and `cast_panel`. PYSLICE_EACH_TYPE of the first then makes a function for
 * each source type, which keeps them small enough to compile quickly, and of the second a table. */
#define PYSLICE_CAST_FUNCTION(name)                                                                \
    TARGET static void cast_from_##name(char *to, const char *from, const pyslice_panel *panel) {  \
        pyslice_cast_from(to, from, panel, PYSLICE_TYPE_##name, cast_panel);                       \
    }
#define PYSLICE_CAST_ENTRY(name) cast_from_##name,

typedef void pyslice_type_body(char *to, const char *from, const pyslice_panel *panel,
                               pyslice_type type);

#define PYSLICE_SUM_CASE(name)                                                                     \
    case PYSLICE_TYPE_##name:                                                                      \
        if (PYSLICE_TYPE_##name != PYSLICE_TYPE_BOOL && !pyslice_is_signed(PYSLICE_TYPE_##name)) { \
            body(to, from, panel, PYSLICE_TYPE_##name);                                            \
        }                                                                                          \
        break;

PYSLICE_INLINE void pyslice_add_as(char *to, const char *from, const pyslice_panel *panel,
                                   pyslice_type_body *body) {
    assert(panel->to_type != PYSLICE_TYPE_BOOL);
    assert(panel->unit % pyslice_size_of(panel->to_type) == 0);
    switch (pyslice_without_sign(panel->to_type)) { PYSLICE_EACH_TYPE(PYSLICE_SUM_CASE) }
}

#endif

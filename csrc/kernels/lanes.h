/* Casts and sums on vectors, for any instruction set. Numbers pass through lanes of 32 bits.
 *
 * The file that includes this defines TARGET, the attribute of its functions, and VECTOR_BYTES, and
 * then the functions that are only declared here. It gets `cast_by_lanes` and `add_by_lanes`. */
#ifndef PYSLICE_LANES_H
#define PYSLICE_LANES_H

#include "kernels/each_type.h"
#include "kernels/float_bits.h"
#include "platform/machine.h"

enum { LANES = VECTOR_BYTES / 4, GROUP = 16 };

#define VECTOR __attribute__((vector_size(VECTOR_BYTES)))
typedef uint8_t bytes VECTOR;
typedef uint16_t shorts VECTOR;
typedef uint32_t words VECTOR;
typedef uint64_t longs VECTOR;
typedef int32_t ints VECTOR;
typedef float floats VECTOR;
typedef double doubles VECTOR;

#define LANEWISE TARGET PYSLICE_INLINE

/* The first `size` bytes of a vector, a constant power of 2. A load sets the rest to zeros. */
LANEWISE words load_part(const char *from, int size);
LANEWISE void store_part(char *to, words value, int size);
/* The same around the caches, if it can be. `to` is aligned to 16 bytes. */
LANEWISE void stream_part(char *to, words value, int size);

/* Between lanes and numbers of 1 or 2 bytes that lie side by side at the vector's start. */
LANEWISE words widen(words packed, int size, bool is_signed);
LANEWISE words narrow(words lanes, int size);
LANEWISE floats from_halves(words packed);
LANEWISE words to_halves(floats lanes);

/* Between lanes and numbers of 8 bytes, which take two vectors. */
LANEWISE words from_longs(words low, words high);
LANEWISE words to_longs(words lanes, bool high, bool is_signed);
LANEWISE floats from_doubles(doubles low, doubles high);
LANEWISE doubles to_doubles(floats lanes, bool high);

/* As the instructions do it, where C says nothing: NaNs and overflows are invalid. */
LANEWISE ints to_ints(floats lanes);
/* All ones for a NaN. One that signals is invalid. */
LANEWISE words is_nan(floats lanes);
LANEWISE bool any(words lanes);

/* For what these vectors cannot do, or do no faster. */
static void cast_otherwise(char *to, const char *from, const pyslice_panel *panel);

/* What no instruction raises: a lane that is not zero stands for the fault. */
typedef struct faults {
    words invalid, underflow;
} faults;

LANEWISE words pick(words mask, words chosen, words otherwise) {
    return (mask & chosen) | (~mask & otherwise);
}

LANEWISE words to_bfloats(floats lanes) {
    const words bits = (words)lanes;
    const words rounded = bits + 0x7FFF + ((bits >> 16) & 1);
    const words nan = (bits & ~(uint32_t)FLOAT_MAGNITUDE) | FLOAT_QUIET_NAN;
    return narrow(pick(is_nan(lanes), nan, rounded) >> 16, 2);
}

/* See the portable one. */
LANEWISE doubles round_to_odd(words value) {
    const uint64_t extra = DOUBLE_EXTRA_BITS;
    return (doubles)(((longs)value | (((longs)value & extra) + extra)) & ~extra);
}

LANEWISE floats from_small_floats(words packed, pyslice_type type) {
    return type == PYSLICE_TYPE_HALF ? from_halves(packed)
                                     : (floats)(widen(packed, 2, false) << 16);
}

LANEWISE words load_ints(const char *from, pyslice_type type) {
    const int size = pyslice_size_of(type);
    if (size == 8) {
        return from_longs(load_part(from, VECTOR_BYTES),
                          load_part(from + VECTOR_BYTES, VECTOR_BYTES));
    }
    const words packed = load_part(from, size * LANES);
    const words lanes = size == 4 ? packed : widen(packed, size, pyslice_is_signed(type));
    return type == PYSLICE_TYPE_BOOL ? (lanes + 255) >> 8 : lanes;
}

LANEWISE floats load_floats(const char *from, pyslice_type type, bool to_odd) {
    if (!pyslice_is_float(type)) {
        return __builtin_convertvector((ints)load_ints(from, type), floats);
    }
    if (type == PYSLICE_TYPE_DOUBLE) {
        const words low = load_part(from, VECTOR_BYTES);
        const words high = load_part(from + VECTOR_BYTES, VECTOR_BYTES);
        return to_odd ? from_doubles(round_to_odd(low), round_to_odd(high))
                      : from_doubles((doubles)low, (doubles)high);
    }
    const words packed = load_part(from, pyslice_size_of(type) * LANES);
    return type == PYSLICE_TYPE_SINGLE ? (floats)packed : from_small_floats(packed, type);
}

LANEWISE void put(char *to, words value, int size, bool stream) {
    if (stream) {
        stream_part(to, value, size);
    } else {
        store_part(to, value, size);
    }
}

LANEWISE void cast_to_ints(char *to, const char *from, pyslice_type to_type, pyslice_type from_type,
                           bool stream, faults *found) {
    const int size = pyslice_size_of(to_type);
    const bool truncates = pyslice_is_float(from_type);
    const words lanes = truncates ? (words)to_ints(load_floats(from, from_type, false))
                                  : load_ints(from, from_type);
    if (truncates && size < 4) {
        const uint32_t zero = pyslice_is_signed(to_type) ? 1U << ((8 * size) - 1) : 0;
        found->invalid |= (lanes + zero) >> (8 * size);
    }
    if (size == 8) {
        const bool is_signed = pyslice_is_signed(from_type);
        put(to, to_longs(lanes, false, is_signed), VECTOR_BYTES, stream);
        put(to + VECTOR_BYTES, to_longs(lanes, true, is_signed), VECTOR_BYTES, stream);
    } else {
        put(to, size == 4 ? lanes : narrow(lanes, size), size * LANES, stream);
    }
}

LANEWISE void cast_to_floats(char *to, const char *from, pyslice_type to_type,
                             pyslice_type from_type, bool stream, faults *found) {
    const floats lanes = load_floats(from, from_type, to_type == PYSLICE_TYPE_HALF);
    if (to_type == PYSLICE_TYPE_DOUBLE) {
        put(to, (words)to_doubles(lanes, false), VECTOR_BYTES, stream);
        put(to + VECTOR_BYTES, (words)to_doubles(lanes, true), VECTOR_BYTES, stream);
    } else if (to_type == PYSLICE_TYPE_SINGLE) {
        put(to, (words)lanes, VECTOR_BYTES, stream);
    } else if (to_type == PYSLICE_TYPE_BFLOAT) {
        put(to, to_bfloats(lanes), 2 * LANES, stream);
    } else {
        if (from_type == PYSLICE_TYPE_BFLOAT) {
            found->invalid |= is_nan(lanes);
        } else if (pyslice_is_float(from_type)) {
            /* To NumPy a number is tiny before it is rounded, and to F16C after. */
            found->underflow |= (words)(((words)lanes & 0x7FFFF000) == FLOAT_ROUNDS_TO_NORMAL_HALF);
        }
        put(to, to_halves(lanes), 2 * LANES, stream);
    }
}

/* The lanes from element `at` on. */
LANEWISE void cast_step(char *to, const char *from, int64_t at, pyslice_type to_type,
                        pyslice_type from_type, bool stream, faults *found) {
    to += at * pyslice_size_of(to_type);
    from += at * pyslice_size_of(from_type);
    if (pyslice_is_float(to_type)) {
        cast_to_floats(to, from, to_type, from_type, stream, found);
    } else {
        cast_to_ints(to, from, to_type, from_type, stream, found);
    }
}

/* From `at` on, in groups of steps that take a line or more of the wider side, and then singly.
 * Gives the first element that is left. */
LANEWISE int64_t cast_steps(char *to, const char *from, int64_t at, const pyslice_panel *panel,
                            pyslice_type to_type, pyslice_type from_type, bool stream,
                            faults *found) {
    const int64_t from_size = pyslice_size_of(from_type);
    for (; at + GROUP <= panel->unit; at += GROUP) {
        pyslice_prefetch(from + (at * from_size), panel->from_ahead);
        if (from_size == 8) {
            pyslice_prefetch(from + (at * from_size), panel->from_ahead + PYSLICE_LINE);
        }
        PYSLICE_UNROLL
        for (int step = 0; step < GROUP; step += LANES) {
            cast_step(to, from, at + step, to_type, from_type, stream, found);
        }
    }
    for (; LANES < GROUP && at + LANES <= panel->unit; at += LANES) {
        cast_step(to, from, at, to_type, from_type, stream, found);
    }
    return at;
}

LANEWISE void cast_run(char *to, const char *from, const pyslice_panel *panel, pyslice_type to_type,
                       pyslice_type from_type, faults *found) {
    const int64_t size = pyslice_size_of(to_type);
    int64_t at = 0;
    if (size > 1 && panel->streams && (uintptr_t)to % (uintptr_t)size == 0) {
        /* Mixing both kinds of store in one line is slow. */
        const int64_t head = (uintptr_t)to % 16 == 0 ? 0 : (int64_t)(-(uintptr_t)to % PYSLICE_LINE);
        for (; at * size < head && at + LANES <= panel->unit; at += LANES) {
            cast_step(to, from, at, to_type, from_type, false, found);
        }
        if (at * size >= head) {
            at = cast_steps(to, from, head / size, panel, to_type, from_type, true, found);
        }
    } else {
        at = cast_steps(to, from, 0, panel, to_type, from_type, false, found);
    }
    if (at < panel->unit) {
        pyslice_prefetch(from + ((panel->unit - 1) * pyslice_size_of(from_type)),
                         panel->from_ahead);
        cast_step(to, from, panel->unit - LANES, to_type, from_type, false, found);
    }
}

/* Whether a lane holds each number exactly enough on its way. */
LANEWISE bool fits_lanes(pyslice_type to, pyslice_type from) {
    if (pyslice_is_float(to) == pyslice_is_float(from)) {
        return true;
    }
    const pyslice_type integer = pyslice_is_float(to) ? from : to;
    if (to == PYSLICE_TYPE_DOUBLE) {
        return pyslice_size_of(integer) <= 2;
    }
    return from != PYSLICE_TYPE_DOUBLE && integer <= PYSLICE_TYPE_INT32;
}

LANEWISE void cast_panel(char *to, const char *from, const pyslice_panel *shared,
                         pyslice_type to_type, pyslice_type from_type) {
    if (!fits_lanes(to_type, from_type)) {
        cast_otherwise(to, from, shared);
        return;
    }
    const pyslice_panel panel = *shared;
    faults found = {{0}, {0}};
    for (int64_t row = 0; row < panel.rows; row++) {
        for (int64_t col = 0; col < panel.cols; col++) {
            cast_run(to + (row * panel.to_row) + (col * panel.to_col),
                     from + (row * panel.from_row) + (col * panel.from_col), &panel, to_type,
                     from_type, &found);
        }
    }
    if (any(found.invalid | found.underflow)) {
        pyslice_raise_float_faults((any(found.invalid) ? PYSLICE_FLOAT_INVALID : 0U) |
                                   (any(found.underflow) ? PYSLICE_FLOAT_UNDERFLOW : 0U));
    }
}

PYSLICE_EACH_TYPE(PYSLICE_CAST_FUNCTION)

static void cast_by_lanes(char *to, const char *from, const pyslice_panel *panel) {
    static pyslice_panel_kernel *const by_source[] = {PYSLICE_EACH_TYPE(PYSLICE_CAST_ENTRY)};
    (panel->unit < LANES ? cast_otherwise : by_source[panel->from_type])(to, from, panel);
}

/* Sums */

LANEWISE words sum_of(words a, words b, pyslice_type type) {
    switch (type) {
    case PYSLICE_TYPE_UINT8:
        return (words)((bytes)a + (bytes)b);
    case PYSLICE_TYPE_UINT16:
        return (words)((shorts)a + (shorts)b);
    case PYSLICE_TYPE_UINT32:
        return a + b;
    case PYSLICE_TYPE_UINT64:
        return (words)((longs)a + (longs)b);
    case PYSLICE_TYPE_SINGLE:
        return (words)((floats)a + (floats)b);
    case PYSLICE_TYPE_DOUBLE:
        return (words)((doubles)a + (doubles)b);
    default:
        break;
    }
    const floats term = from_small_floats(b, type);
    const floats sum = from_small_floats(a, type) + term;
    const floats kept = (floats)pick(is_nan(term), (words)term, (words)sum);
    return type == PYSLICE_TYPE_HALF ? to_halves(kept) : to_bfloats(kept);
}

/* `size` bytes, a constant power of 2. */
LANEWISE void add_part(char *to, const char *from, int size, pyslice_type type) {
    const bool widens = type == PYSLICE_TYPE_HALF || type == PYSLICE_TYPE_BFLOAT;
    const int most = widens ? VECTOR_BYTES / 2 : VECTOR_BYTES;
    const int step = size < most ? size : most;
    PYSLICE_UNROLL
    for (int at = 0; at < size; at += step) {
        store_part(to + at, sum_of(load_part(to + at, step), load_part(from + at, step), type),
                   step);
    }
}

LANEWISE void add_run(char *to, const char *from, const pyslice_panel *panel, int64_t unit,
                      pyslice_type type) {
    int64_t at = 0;
    for (; at + PYSLICE_LINE <= unit; at += PYSLICE_LINE) {
        pyslice_prefetch(to + at, panel->to_ahead);
        pyslice_prefetch(from + at, panel->from_ahead);
        add_part(to + at, from + at, PYSLICE_LINE, type);
    }
    pyslice_prefetch(to + unit - 1, panel->to_ahead);
    PYSLICE_UNROLL
    for (int shift = 5; shift >= 0; shift--) {
        if (1 << shift >= pyslice_size_of(type) && (unit & (1 << shift)) != 0) {
            add_part(to + at, from + at, 1 << shift, type);
            at += 1 << shift;
        }
    }
}

LANEWISE void add_runs(char *to, const char *from, pyslice_panel panel, int64_t unit,
                       pyslice_type type) {
    for (int64_t row = 0; row < panel.rows; row++) {
        for (int64_t col = 0; col < panel.cols; col++) {
            add_run(to + (row * panel.to_row) + (col * panel.to_col),
                    from + (row * panel.from_row) + (col * panel.from_col), &panel, unit, type);
        }
    }
}

LANEWISE void add_panel(char *to, const char *from, const pyslice_panel *panel, pyslice_type type) {
    if (panel->unit != pyslice_size_of(type)) {
        add_runs(to, from, *panel, panel->unit, type);
    } else if (type == PYSLICE_TYPE_HALF) { /* even one is faster by the instructions */
        add_runs(to, from, *panel, 2, type);
    } else {
        pyslice_add_portable(to, from, panel);
    }
}

TARGET static void add_by_lanes(char *to, const char *from, const pyslice_panel *panel) {
    pyslice_add_as(to, from, panel, add_panel);
}

#endif

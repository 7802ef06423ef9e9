/* Kernels are the inner loops of moves. There is a portable table of them, and for each instruction
 * set a table that overrides some of its slots. Kernels count bytes, take any alignment, cannot
 * fail and know nothing of threads. */
#ifndef PYSLICE_KERNELS_H
#define PYSLICE_KERNELS_H

#include "kernels/types.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    PYSLICE_LINE = 64,       /* bytes in a cache line */
    PYSLICE_SHORT_UNIT = 64, /* the longest unit that is moved without a loop */
    PYSLICE_MAX_VECTOR = 64,
    PYSLICE_MAX_WINDOWS = 4,
};

/* A panel is `rows` by `cols` units, each of `unit` contiguous bytes. All three are at least 1. A
 * panel kernel writes the bytes of these units and no others, and reads nothing outside their
 * span. */
typedef struct pyslice_panel {
    int64_t unit;
    int64_t cols, to_col, from_col;
    int64_t rows, to_row, from_row;
    int64_t to_ahead, from_ahead;    /* the distances at which to prefetch */
    pyslice_type to_type, from_type; /* A cast uses both, and a sum only the first. */
    bool streams;                    /* A cast or a shuffle may bypass the caches. */
} pyslice_panel;

/* Returns whether a panel has one of the two commonest steps: a reversal, or every other number.
 * `copy_short` has vector loops for those, which unlike a shuffle need no setting up. */
static inline bool pyslice_is_regular(const pyslice_panel *panel) {
    return (panel->unit == 4 || panel->unit == 8) && panel->to_col == panel->unit &&
           panel->cols * panel->unit > 32 &&
           (panel->from_col == -panel->unit || panel->from_col == 2 * panel->unit);
}

/* Returns whether `cast` has a tight loop for units of one number of these types. */
static inline bool pyslice_has_single_cast(pyslice_type to, pyslice_type from) {
    return pyslice_is_float(from) ? from == PYSLICE_TYPE_DOUBLE && to == PYSLICE_TYPE_SINGLE
                                  : pyslice_size_of(from) >= 4 && to != PYSLICE_TYPE_HALF;
}

typedef void pyslice_panel_kernel(char *to, const char *from, const pyslice_panel *panel);

/* A pattern says how to make one vector out of a few windows, each of which is a vector's worth of
 * source bytes. Byte i is byte picks[w][i] of window w. At most one window picks each byte, and the
 * others say PYSLICE_PICK_NONE. A byte that no window picks is zero. */
enum { PYSLICE_PICK_NONE = 0x80 };

typedef struct pyslice_pattern {
    int windows;
    /* This is exactly three vectors, or at most one. If it is less, each store overlaps the
     * next. */
    int64_t to_step;
    int64_t from_steps[PYSLICE_MAX_WINDOWS];
    uint8_t picks[PYSLICE_MAX_WINDOWS][PYSLICE_MAX_VECTOR];
} pyslice_pattern;

/* A sweep applies a pattern `steps` times to each of `rows` rows, in order. Each step loads and
 * stores whole vectors, and the caller must make sure that they fit. */
typedef struct pyslice_sweep {
    char *to;
    const char *from[PYSLICE_MAX_WINDOWS];
    int64_t steps;
    int64_t last_bytes; /* In a row's last step, the bytes after these are stored as zeros. */
    int64_t rows, to_row, from_row;
    int64_t from_ahead;
} pyslice_sweep;

typedef void pyslice_shuffle_kernel(const pyslice_pattern *pattern, const pyslice_sweep *sweep);

/* This kernel takes rows apart into `pattern->windows` planes. Each of its `steps` steps reads that
 * many adjacent windows of 16 bytes, and writes 16 bytes to each plane. The picks of plane p start
 * at byte 16 * p. With `stream` it may bypass the caches. */
typedef void pyslice_deinterleave_kernel(const pyslice_pattern *pattern, char *const *planes,
                                         const char *from, int64_t steps, bool stream);

typedef struct pyslice_kernels {
    const char *name;
    pyslice_panel_kernel *copy_short; /* unit <= PYSLICE_SHORT_UNIT */
    pyslice_panel_kernel *copy_long;  /* unit > PYSLICE_SHORT_UNIT */
    /* `spread` needs a unit of 1, 2 or 4 bytes, with to_col == 2 * unit and from_col == unit. It
     * also writes zeros between the units of a row. */
    pyslice_panel_kernel *spread;
    /* `reverse_triples` needs a unit of 1, 2, 4 or 8 bytes, 3 columns that go backwards in the
     * source, and rows that abut on both sides. */
    pyslice_panel_kernel *reverse_triples;
    pyslice_panel_kernel *zero; /* It does not read `from`. */
    /* `add` and `cast` raise the floating-point exceptions that NumPy would. When a sum in 16 bits
     * adds two NaNs, it keeps the source's.
     *
     * A cast's unit counts numbers, and its types must pass pyslice_has_cast. Some results depend
     * on how NumPy was built: a float outside an integer's range, a NaN that signals, and any NaN
     * from bfloat16 to a half. For those the cast raises "invalid", and may write anything. */
    pyslice_panel_kernel *add;
    pyslice_panel_kernel *cast;

    /* The remaining slots are NULL where they would be no faster than those above. */

    /* `transpose` needs a unit of 1, 2, 4 or 8 bytes, with to_col == unit and from_row == unit or
     * -unit. */
    pyslice_panel_kernel *transpose;
    /* The next three bypass the caches. `fence` must be called before another thread reads the
     * target. */
    pyslice_panel_kernel *stream;
    pyslice_panel_kernel *stream_zero;
    /* It streams only if every step is aligned to a vector. */
    pyslice_shuffle_kernel *stream_shuffle;
    void (*fence)(void);
    pyslice_shuffle_kernel *shuffle;
    pyslice_deinterleave_kernel *deinterleave;
    int vector;       /* bytes in the shuffle's vector */
    bool has_triples; /* A step may fill exactly three vectors, as cells of 3, 6 or 12 bytes do. */
} pyslice_kernels;

/* pyslice_list_kernels lists the tables that this processor can run, from the portable one to the
 * best, and returns their number. */
enum { PYSLICE_MAX_TABLES = 4 };
int pyslice_list_kernels(const pyslice_kernels *tables[PYSLICE_MAX_TABLES]);

/* Returns the best of those tables that is not above the instruction set `cap`, or NULL if no
 * instruction set has that name. */
const pyslice_kernels *pyslice_find_kernels(const char *cap);

extern const pyslice_kernels pyslice_portable_kernels;

#ifdef PYSLICE_X86
extern const pyslice_kernels pyslice_avx2_kernels, pyslice_avx512bw_kernels, pyslice_avx512_kernels;
#endif

#ifdef PYSLICE_NEON
extern const pyslice_kernels pyslice_neon_kernels;
#endif

#endif

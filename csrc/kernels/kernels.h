/* The inner loops: a portable table, and one for each instruction set that overrides some slots.
 * Kernels count bytes, take any alignment, cannot fail and know nothing of threads. */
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

/* `rows` by `cols` units, each of `unit` contiguous bytes. All three are at least 1. A panel kernel
 * writes the bytes of these units and no others, and reads nothing outside their span. */
typedef struct pyslice_panel {
    int64_t unit;
    int64_t cols, to_col, from_col;
    int64_t rows, to_row, from_row;
    int64_t to_ahead, from_ahead;    /* how far off the bytes worth prefetching lie */
    pyslice_type to_type, from_type; /* for a cast; a sum has only the first */
    bool streams;                    /* a cast or a shuffle may bypass the caches */
} pyslice_panel;

/* The commonest steps, a reversal and every other number, have vector loops in `copy_short`, which
 * unlike a shuffle take no setting up. */
static inline bool pyslice_is_regular(const pyslice_panel *panel) {
    return (panel->unit == 4 || panel->unit == 8) && panel->to_col == panel->unit &&
           panel->cols * panel->unit > 32 &&
           (panel->from_col == -panel->unit || panel->from_col == 2 * panel->unit);
}

/* Whether `cast` has a tight loop for units of one number. */
static inline bool pyslice_has_single_cast(pyslice_type to, pyslice_type from) {
    return pyslice_is_float(from) ? from == PYSLICE_TYPE_DOUBLE && to == PYSLICE_TYPE_SINGLE
                                  : pyslice_size_of(from) >= 4 && to != PYSLICE_TYPE_HALF;
}

typedef void pyslice_panel_kernel(char *to, const char *from, const pyslice_panel *panel);

/* How to make one vector out of a few windows, each a vector's worth of source bytes. Byte i is
 * byte picks[w][i] of the one window w that does not say PYSLICE_PICK_NONE, or else zero. */
enum { PYSLICE_PICK_NONE = 0x80 };

typedef struct pyslice_pattern {
    int windows;
    int64_t to_step; /* a triple, or at most a vector: then a store may overlap the next */
    int64_t from_steps[PYSLICE_MAX_WINDOWS];
    uint8_t picks[PYSLICE_MAX_WINDOWS][PYSLICE_MAX_VECTOR];
} pyslice_pattern;

/* `rows` times `steps` applications of a pattern, in order. Each loads and stores whole vectors,
 * and it is the caller who sees that they fit. */
typedef struct pyslice_sweep {
    char *to;
    const char *from[PYSLICE_MAX_WINDOWS];
    int64_t steps;
    int64_t last_bytes; /* in a row's last step, the bytes after these are stored as zeros */
    int64_t rows, to_row, from_row;
    int64_t from_ahead;
} pyslice_sweep;

typedef void pyslice_shuffle_kernel(const pyslice_pattern *pattern, const pyslice_sweep *sweep);

/* Takes `steps` times `pattern->windows` adjacent 16-byte windows apart into as many planes, 16
 * bytes a step to each. Plane p's picks start at byte 16 * p. With `stream` it may bypass the
 * caches. */
typedef void pyslice_deinterleave_kernel(const pyslice_pattern *pattern, char *const *planes,
                                         const char *from, int64_t steps, bool stream);

typedef struct pyslice_kernels {
    const char *name;
    pyslice_panel_kernel *copy_short; /* unit <= PYSLICE_SHORT_UNIT */
    pyslice_panel_kernel *copy_long;  /* unit > PYSLICE_SHORT_UNIT */
    /* A unit of 1, 2 or 4 bytes with to_col == 2 * unit and from_col == unit. It also writes zeros
     * between the units of a row. */
    pyslice_panel_kernel *spread;
    /* A unit of 1, 2, 4 or 8 bytes, with 3 columns that go backwards in the source, and rows that
     * abut on both sides. */
    pyslice_panel_kernel *reverse_triples;
    pyslice_panel_kernel *zero; /* does not read `from` */
    /* The next two raise the float faults that NumPy would. Of two NaNs, a sum in 16 bits keeps the
     * source's. A cast's unit counts numbers, and pyslice_has_cast holds. It raises "invalid" for
     * each number whose result depends on NumPy's build, and then leaves that result open: a float
     * outside an integer's range, a NaN that signals, and any NaN from bfloat16 to a half. */
    pyslice_panel_kernel *add;
    pyslice_panel_kernel *cast;

    /* The rest are NULL where they would be no faster than the above. */

    /* A unit of 1, 2, 4 or 8 bytes, with to_col == unit and from_row == unit or -unit. */
    pyslice_panel_kernel *transpose;
    /* These bypass the caches. `fence` must follow before another thread looks. */
    pyslice_panel_kernel *stream;
    pyslice_panel_kernel *stream_zero;
    pyslice_shuffle_kernel *stream_shuffle; /* streams if all steps are aligned to a vector */
    void (*fence)(void);
    pyslice_shuffle_kernel *shuffle;
    pyslice_deinterleave_kernel *deinterleave;
    int vector;       /* bytes in the shuffle's vector */
    bool has_triples; /* a step may fill exactly three vectors, as cells of 3, 6 or 12 bytes do */
} pyslice_kernels;

/* The tables that this processor can run, the portable one first and the best last. */
enum { PYSLICE_MAX_TABLES = 4 };
int pyslice_list_kernels(const pyslice_kernels *tables[PYSLICE_MAX_TABLES]);

/* The best of them that is not above the instruction set `cap`, or NULL if that is no name. */
const pyslice_kernels *pyslice_find_kernels(const char *cap);

extern const pyslice_kernels pyslice_portable_kernels;

#ifdef PYSLICE_X86
extern const pyslice_kernels pyslice_avx2_kernels, pyslice_avx512bw_kernels, pyslice_avx512_kernels;
#endif

#ifdef PYSLICE_NEON
extern const pyslice_kernels pyslice_neon_kernels;
#endif

#endif

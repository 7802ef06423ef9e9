/* This file walks over a tile with the square that square.c has shaped. */
#include "move/transpose.h"

#include "move/thresholds.h"
#include "platform/checked.h"

#include <assert.h>

bool pyslice_transposes_lines(const pyslice_transposer *transposer, const pyslice_tile *tile,
                              const char *to) {
    const pyslice_loop cols = tile->loops[transposer->col_loop];
    uintptr_t bits = (uintptr_t)to | (uintptr_t)(cols.count * cols.to);
    for (int i = transposer->col_loop + 1; i < tile->depth; i++) {
        bits |= (uintptr_t)tile->loops[i].to;
    }
    return transposer->joins && transposer->square.bytes == PYSLICE_LANE &&
           bits % PYSLICE_LINE == 0;
}

/* A walk is the levels of one tile, innermost first, and the kernel that runs inside them. */
typedef struct walk {
    const pyslice_square *square;
    pyslice_transpose_kernel *kernel;
    pyslice_crossing crossing;
    bool is_wide, is_narrow; /* A strip is several lines of the target, or only one vector. */
    /* A line of columns overfills a cache set, which then has no room for prefetched lines. */
    bool crowds;
    int64_t step_bytes; /* about what the kernel moves at each place */
    int depth;
    int inside; /* The kernel runs this many levels. */
    int ahead;  /* Each step of this level and of those outside it prefetches the next. */
    pyslice_level levels[PYSLICE_TILE_DEPTH + 2];
} walk;

static void add_level(walk *state, pyslice_loop loop, int64_t step) {
    if (loop.count > step) {
        state->levels[state->depth++] =
            (pyslice_level){loop.count - step, step, loop.to, loop.from};
    }
}

/* Decides what kind of strip suits the caches. */
static void judge_strips(walk *state, const pyslice_transposer *transposer,
                         const pyslice_loop *loops) {
    const pyslice_square *square = &transposer->square;
    /* Half as many columns may fit a cache set that a whole line of them would crowd. */
    state->crowds =
        !state->crossing.streams && square->side > 1 &&
        pyslice_crowds((int64_t)STRIP_SQUARES * square->side, square->cols[1] - square->cols[0]);
    state->is_wide = transposer->end == NULL || pyslice_crowds_target(loops[transposer->row_loop]);
    /* Only whole lines in memory gain from a strip of several vectors. */
    state->is_narrow = square->bytes < PYSLICE_LANE ||
                       (!state->is_wide && (state->crowds || !transposer->prefetches));
}

/* Chooses the kernel, and the loop along which its lanes lie. That loop then has longer steps. */
static void choose_lanes(walk *state, const pyslice_transposer *transposer,
                         const pyslice_loop *loops, int depth, int64_t *takes) {
    const pyslice_kernels *kernels = transposer->kernels;
    int along = transposer->col_loop;
    int64_t lanes = kernels->transpose_lanes;
    const pyslice_square *square = &transposer->square;
    state->kernel = kernels->transpose;
    if (kernels->transpose_wide != NULL && (state->is_wide || !state->crowds) &&
        loops[along].count >= 2 * lanes * takes[along] && transposer->joins) {
        state->kernel = kernels->transpose_wide;
        lanes *= 2;
    } else if (square->row_count > HALF_STREAMED_ROWS) {
        state->crossing.streams = false;
    }
    state->step_bytes = lanes * square->side * PYSLICE_LANE;
    state->crossing.joins = transposer->joins && loops[along].count >= lanes * takes[along];
    while (along < depth && loops[along].count < lanes * takes[along]) {
        along++;
    }
    state->crossing.to_lane = state->crossing.from_lane = 0;
    if (along < depth) {
        state->crossing.to_lane = takes[along] * loops[along].to;
        state->crossing.from_lane = takes[along] * loops[along].from;
        takes[along] *= lanes;
    }
}

/* Returns how many steps of the outermost column loop a strip takes, where a vector takes `least`.
 * A strip of few rows is widened, since it would not repay calling the kernel. */
static int64_t choose_strip(const walk *state, const pyslice_transposer *transposer,
                            const pyslice_loop *loops, int64_t least) {
    const pyslice_loop cols = loops[transposer->col_loop];
    const int64_t squares = state->is_wide ? WIDE_STRIP_SQUARES : STRIP_SQUARES;
    int64_t width = state->is_narrow ? least : squares * transposer->takes[transposer->col_loop];
    const int64_t rows = loops[transposer->row_loop].count;
    while (rows < SHORT_LOOP * transposer->takes[transposer->row_loop] &&
           width * cols.to * rows < SQUARES_AHEAD_BYTES) {
        width *= 2;
    }
    return cols.count < 2 * width ? cols.count : width;
}

/* Lists the levels. A strip of columns runs along all the rows before the next one starts. Returns
 * the first level along which it pays to prefetch. */
static int list_levels(walk *state, const pyslice_transposer *transposer, const pyslice_loop *loops,
                       int depth, int64_t *takes) {
    const int col_loop = transposer->col_loop;
    const pyslice_loop rows = loops[transposer->row_loop];
    int first = state->depth = 0;
    if (rows.count > takes[transposer->row_loop]) {
        pyslice_loop strip = loops[col_loop];
        strip.count = choose_strip(state, transposer, loops, takes[col_loop]);
        add_level(state, strip, takes[col_loop]);
        add_level(state, rows, takes[transposer->row_loop]);
        takes[col_loop] = strip.count;
        first = state->depth - (rows.count * pyslice_abs(rows.from) > SHORT_RUN_BYTES);
    }
    for (int i = col_loop; i < depth; i++) {
        if (i != transposer->row_loop) {
            add_level(state, loops[i], takes[i]);
        }
    }
    return first;
}

/* Decides how far ahead to prefetch: at least a memory latency, along a level from `first` on. If
 * the tile is too small for that, it stays the next tile. */
static void look_ahead(walk *state, int first) {
    int64_t bytes = state->step_bytes;
    for (int i = 0; i < state->depth; i++) {
        const pyslice_level level = state->levels[i];
        const int64_t count = pyslice_ceil_div(level.last, level.step) + 1;
        if (i >= first && (bytes >= SQUARES_AHEAD_BYTES || bytes * count >= SHORT_ROW_BYTES)) {
            const int64_t steps = pyslice_ceil_div(SQUARES_AHEAD_BYTES, bytes) * level.step;
            state->crossing.to_ahead = pyslice_max(steps * level.to, STRIP_AHEAD_BYTES);
            if (bytes < SQUARES_AHEAD_BYTES) {
                state->crossing.from_ahead = steps * level.from;
            } else if (state->crossing.end != NULL) {
                state->ahead = i;
                state->inside = (int)pyslice_min(state->inside, i);
            }
            return;
        }
        bytes *= count;
    }
}

static void run_levels(walk *state, int depth, char *to, const char *from) {
    if (depth <= state->inside) {
        state->kernel(state->square, &state->crossing, to, from);
        return;
    }
    assert(depth >= 1);
    const pyslice_level level = state->levels[depth - 1];
    const int64_t beyond = state->crossing.from_ahead;
    for (int64_t at = 0;; at = pyslice_advance(level, at)) {
        const int64_t next = pyslice_advance(level, at);
        if (depth > state->ahead) {
            state->crossing.from_ahead =
                next > at ? (next - at) * level.from : beyond - (at * level.from);
        }
        run_levels(state, depth - 1, to + (at * level.to), from + (at * level.from));
        if (at == level.last) {
            return;
        }
    }
}

bool pyslice_transpose(const pyslice_transposer *transposer, const pyslice_tile *tile,
                       const int64_t *counts, char *to, const char *from,
                       const pyslice_panel *panel) {
    pyslice_loop loops[PYSLICE_TILE_DEPTH];
    int64_t takes[PYSLICE_TILE_DEPTH];
    for (int i = 0; i < tile->depth; i++) {
        loops[i] = (pyslice_loop){counts[i], tile->loops[i].to, tile->loops[i].from};
        takes[i] = transposer->takes[i];
        if (counts[i] < takes[i]) {
            return false;
        }
    }
    const pyslice_loop cols = loops[transposer->col_loop];
    walk state;
    state.square = &transposer->square;
    state.crossing.streams =
        panel->streams && ((uintptr_t)to | (uintptr_t)(cols.count * cols.to)) % PYSLICE_LINE == 0;
    judge_strips(&state, transposer, loops);
    choose_lanes(&state, transposer, loops, tile->depth, takes);
    const int first = list_levels(&state, transposer, loops, tile->depth, takes);
    state.inside = 2;
    state.ahead = state.depth;
    state.crossing.from_ahead = panel->from_ahead;
    state.crossing.end = transposer->end;
    state.crossing.to_ahead = panel->to_ahead;
    if (transposer->prefetches) {
        look_ahead(&state, first);
    }
    if (state.crowds) {
        state.ahead = state.depth;
        state.crossing.from_ahead = 0;
    }
    const pyslice_level once = {0, 1, 0, 0};
    state.crossing.inner = state.depth > 0 && state.inside > 0 ? state.levels[0] : once;
    state.crossing.outer = state.depth > 1 && state.inside > 1 ? state.levels[1] : once;
    run_levels(&state, state.depth, to, from);
    return true;
}

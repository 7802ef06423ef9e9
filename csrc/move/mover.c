#include "move/mover.h"

#include <string.h>

enum {
    BOX_DEPTH = 3,
    /* The address bit that picks the half of a target that stays in the cache. */
    CACHED_STRIPE = 1 << 19,
    PAGE_BYTES = 4096,
    SHORT_LOOP = 8,
    SMALL_BOX = 96,
    /* In a row this long, the plain stores at its ends hardly count. */
    STREAMED_ROW_BYTES = 2048,
};

static bool is_cut(const pyslice_tile *tile, int loop) {
    return tile->cuts[0] == loop || tile->cuts[1] == loop;
}

static void merge_loops(pyslice_mover *mover, const pyslice_tile *given) {
    pyslice_tile *tile = &mover->tile;
    int last = 0;
    tile->cuts[0] = tile->cuts[1] = PYSLICE_NO_CUT;
    tile->loops[0] = (pyslice_loop){1, 1, 1};
    for (int i = 0; i < given->depth; i++) {
        const pyslice_loop loop = given->loops[i];
        int64_t scale = 1;
        if (loop.count == 1) {
            continue; /* cut or not, every run takes it once */
        }
        if (!is_cut(tile, last) && pyslice_loops_chain(tile->loops[last], loop)) {
            scale = tile->loops[last].count;
            tile->loops[last].count *= loop.count;
        } else {
            tile->loops[++last] = loop;
        }
        for (int c = 0; c < PYSLICE_CUTS; c++) {
            if (given->cuts[c] == i) {
                tile->cuts[c] = last;
                mover->scales[c] = scale;
            }
        }
    }
    tile->depth = last + 1;
}

static void swap_loops(pyslice_tile *tile, int a, int b) {
    const pyslice_loop loop = tile->loops[a];
    tile->loops[a] = tile->loops[b];
    tile->loops[b] = loop;
    for (int c = 0; c < PYSLICE_CUTS; c++) {
        if (tile->cuts[c] == a || tile->cuts[c] == b) {
            tile->cuts[c] = a + b - tile->cuts[c];
        }
    }
}

/* Whether, from loop `first` up, each loop starts where the one below ends, on every run. */
static bool abuts_from(const pyslice_tile *tile, int first) {
    for (int i = first + 1; i < tile->depth; i++) {
        if (is_cut(tile, i - 1) ||
            tile->loops[i].to != tile->loops[i - 1].count * tile->loops[i - 1].to) {
            return false;
        }
    }
    return true;
}

/* Whether streaming stores would fill whole cache lines, or nearly all. */
static bool streams_well(const pyslice_tile *tile, const char *to, bool seamless) {
    const int64_t unit = tile->loops[0].count;
    uintptr_t bits = (uintptr_t)to | (uintptr_t)unit;
    for (int i = 1; i < tile->depth; i++) {
        bits |= (uintptr_t)tile->loops[i].to;
    }
    return unit >= STREAMED_ROW_BYTES ||
           (unit >= PYSLICE_LINE && bits % (seamless ? 16 : PYSLICE_LINE) == 0);
}

/* Whether a shuffle could stream rows of `cells`. Not if its stores would keep just ahead of its
 * loads within their pages: a load waits for a streaming store at its own offset. */
static bool may_stream(const pyslice_policy *policy, const pyslice_errand *errand,
                       pyslice_loop cells) {
    const uintptr_t to = (uintptr_t)errand->stream_to - (uintptr_t)errand->lead;
    const uintptr_t apart = (to - (uintptr_t)errand->source.low) % PAGE_BYTES;
    return policy->stream && policy->kernels->stream_shuffle != NULL && errand->stream_to != NULL &&
           (to | (uintptr_t)(cells.count * cells.to)) % (uintptr_t)policy->kernels->vector == 0 &&
           !(cells.to == cells.from && apart > 0 && apart < (uintptr_t)3 * PYSLICE_LINE);
}

static bool try_shuffle(pyslice_mover *mover, const pyslice_policy *policy,
                        const pyslice_errand *errand) {
    const pyslice_kernels *kernels = policy->kernels;
    const int64_t least_units = policy->shuffle_units / 8; /* in a box, to repay starting on it */
    pyslice_tile *tile = &mover->tile;
    const pyslice_loop *loops = tile->loops;
    int run = 0;
    while (run + 1 < tile->depth && !is_cut(tile, run) && loops[run + 1].to <= kernels->vector &&
           (errand->owns_gaps || loops[run + 1].to == loops[run].count * loops[run].to)) {
        run++;
    }
    bool to_stream = false;
    for (; run > 0; run--) {
        const int64_t row_bytes = loops[run].count * loops[run].to;
        const bool may_spill =
            errand->owns_gaps || (run + 1 < tile->depth && loops[run + 1].to == row_bytes);
        const bool crumbs = run + 2 < tile->depth &&
                            pyslice_count_bytes(loops, run + 2) < least_units * loops[0].count;
        to_stream = may_stream(policy, errand, loops[run]) && abuts_from(tile, run);
        if (!crumbs && (may_spill || row_bytes >= kernels->vector) &&
            pyslice_prepare_shuffle(&mover->shuffler, kernels, loops, run, errand->lead,
                                    errand->source, to_stream)) {
            break;
        }
    }
    if (run == 0) {
        return false;
    }
    mover->shuffles = true;
    mover->lead = errand->lead;
    mover->seamless = abuts_from(tile, run);
    mover->streams = to_stream && mover->shuffler.pattern.to_step % kernels->vector == 0;
    if (mover->streams) {
        mover->shuffler.kernel = kernels->stream_shuffle;
    }
    /* The cell's loops are the shuffler's now. */
    for (int i = run; i < tile->depth; i++) {
        swap_loops(tile, i, i - run + 1);
    }
    tile->depth -= run - 1;
    return true;
}

static bool try_transpose(pyslice_tile *tile) {
    const int64_t unit = tile->loops[0].count;
    if (tile->depth < 3 || is_cut(tile, 0) || unit > 8 || (unit & (unit - 1)) != 0 ||
        tile->loops[1].to != unit || tile->loops[1].count * unit < 16) {
        return false;
    }
    for (int i = 2; i < tile->depth; i++) {
        if (pyslice_abs(tile->loops[i].from) == unit && tile->loops[i].count * unit >= 16) {
            swap_loops(tile, 2, i);
            return true;
        }
    }
    return false;
}

static bool spreads(const pyslice_tile *tile) {
    const int64_t unit = tile->loops[0].count;
    return tile->depth > 1 && !is_cut(tile, 0) && (unit == 1 || unit == 2 || unit == 4) &&
           tile->loops[1].to == 2 * unit && tile->loops[1].from == unit &&
           tile->loops[1].count >= 32;
}

static void sort_by_source(pyslice_tile *tile) {
    for (int i = 2; i < tile->depth; i++) {
        for (int j = i;
             j > 1 && pyslice_abs(tile->loops[j].from) < pyslice_abs(tile->loops[j - 1].from);
             j--) {
            swap_loops(tile, j, j - 1);
        }
    }
    if (tile->depth > 2 && tile->loops[1].count < SHORT_LOOP &&
        tile->loops[2].count > tile->loops[1].count) {
        swap_loops(tile, 1, 2);
    }
}

/* Where boxes would be tiny, a longer loop from outside becomes their rows. */
static void lengthen_box(pyslice_tile *tile) {
    const pyslice_loop *loops = tile->loops;
    if (tile->depth > BOX_DEPTH && loops[2].count < SHORT_LOOP &&
        loops[1].count * loops[2].count < SMALL_BOX && loops[3].count > loops[2].count) {
        swap_loops(tile, 2, 3);
    }
}

static void choose_copy(pyslice_mover *mover, const pyslice_policy *policy,
                        const pyslice_errand *errand) {
    const pyslice_kernels *kernels = policy->kernels;
    const int64_t unit = mover->tile.loops[0].count;
    mover->short_kernel = kernels->copy_short;
    mover->long_kernel = kernels->copy_long;
    if (kernels->transpose != NULL && try_transpose(&mover->tile)) {
        mover->short_kernel = kernels->transpose;
        mover->seamless = mover->seamless && !errand->owns_gaps;
        return;
    }
    if (kernels->shuffle != NULL && 2 * unit <= kernels->vector &&
        errand->bytes >= policy->shuffle_units * unit && try_shuffle(mover, policy, errand)) {
        return;
    }
    if (errand->owns_gaps && spreads(&mover->tile)) {
        mover->short_kernel = kernels->spread;
    } else if (errand->follows_source) {
        sort_by_source(&mover->tile);
    } else if (unit < PYSLICE_LINE && !(errand->owns_gaps && mover->seamless)) {
        lengthen_box(&mover->tile);
    }
}

void pyslice_prepare_mover(pyslice_mover *mover, const pyslice_policy *policy,
                           const pyslice_tile *tile, const pyslice_errand *errand) {
    const pyslice_kernels *kernels = policy->kernels;
    merge_loops(mover, tile);
    mover->to_ahead = errand->to_ahead;
    mover->from_ahead = errand->from_ahead;
    mover->shuffles = false;
    mover->lead = 0;
    mover->seamless = abuts_from(&mover->tile, 0);
    mover->streams = policy->stream && errand->stream_to != NULL &&
                     errand->action <= PYSLICE_ZERO &&
                     streams_well(&mover->tile, errand->stream_to, mover->seamless);
    mover->cached_kernel = NULL;
    if (mover->streams) {
        if (policy->half_cached && errand->action == PYSLICE_COPY) {
            mover->cached_kernel = kernels->copy_long;
        }
        mover->short_kernel = mover->long_kernel =
            errand->action == PYSLICE_ZERO ? kernels->stream_zero : kernels->stream;
    } else if (errand->action == PYSLICE_COPY) {
        choose_copy(mover, policy, errand);
    } else {
        mover->short_kernel = mover->long_kernel = pyslice_plain_kernel(kernels, errand->action);
    }
    for (int i = mover->tile.depth; i < BOX_DEPTH; i++) {
        mover->tile.loops[i] = (pyslice_loop){1, 0, 0};
    }
}

typedef struct run {
    const pyslice_mover *mover;
    int64_t counts[PYSLICE_TILE_DEPTH];
    pyslice_box box;
    const char *limit;
} run;

static void run_box(const run *state, char *to, const char *from) {
    const pyslice_mover *mover = state->mover;
    if (mover->cached_kernel != NULL && ((uintptr_t)to & CACHED_STRIPE) != 0 &&
        state->box.unit > PYSLICE_SHORT_UNIT) {
        mover->cached_kernel(to, from, &state->box);
    } else if (mover->shuffles) {
        pyslice_shuffle(&mover->shuffler, to - mover->lead, from, &state->box, state->limit);
    } else if (state->box.unit <= PYSLICE_SHORT_UNIT) {
        mover->short_kernel(to, from, &state->box);
    } else {
        mover->long_kernel(to, from, &state->box);
    }
}

static void run_loop(const run *state, int loop, char *to, const char *from) {
    const pyslice_loop steps = state->mover->tile.loops[loop];
    for (int64_t i = 0; i < state->counts[loop]; i++) {
        if (loop == BOX_DEPTH) {
            run_box(state, to + (i * steps.to), from + (i * steps.from));
        } else {
            run_loop(state, loop - 1, to + (i * steps.to), from + (i * steps.from));
        }
    }
}

void pyslice_run_mover(const pyslice_mover *mover, char *to, const char *from,
                       const int64_t counts[PYSLICE_CUTS], const char *limit) {
    pyslice_run_mover_ahead(mover, to, from, counts, limit, mover->to_ahead, mover->from_ahead);
}

void pyslice_run_mover_ahead(const pyslice_mover *mover, char *to, const char *from,
                             const int64_t counts[PYSLICE_CUTS], const char *limit,
                             int64_t to_ahead, int64_t from_ahead) {
    const pyslice_tile *tile = &mover->tile;
    const pyslice_loop *loops = tile->loops;
    run state;
    state.mover = mover;
    state.limit = limit;
    for (int i = 0; i < BOX_DEPTH || i < tile->depth; i++) {
        state.counts[i] = i == tile->cuts[0]   ? counts[0] * mover->scales[0]
                          : i == tile->cuts[1] ? counts[1] * mover->scales[1]
                                               : loops[i].count;
    }
    state.box = (pyslice_box){
        .unit = state.counts[0],
        .cols = state.counts[1],
        .to_col = loops[1].to,
        .from_col = loops[1].from,
        .rows = state.counts[2],
        .to_row = loops[2].to,
        .from_row = loops[2].from,
        .to_ahead = to_ahead,
        .from_ahead = from_ahead,
    };
    if (tile->depth <= BOX_DEPTH) {
        run_box(&state, to, from);
        return;
    }
    const int outer = tile->depth - 1;
    if (limit == NULL && mover->shuffles && mover->seamless) {
        state.limit = to + (state.counts[outer] * loops[outer].to);
    }
    run_loop(&state, outer, to, from);
}

pyslice_tile pyslice_cut_tile(const pyslice_loop *loops, int depth, int64_t extent) {
    pyslice_tile tile;
    tile.depth = depth;
    tile.cuts[0] = depth - 1;
    tile.cuts[1] = PYSLICE_NO_CUT;
    for (int i = 0; i < depth; i++) {
        tile.loops[i] = loops[i];
        tile.loops[i].count = i == depth - 1 ? extent : loops[i].count;
    }
    return tile;
}

void pyslice_drain(const pyslice_policy *policy, char *to, const char *from, int64_t bytes) {
    if (policy->stream) {
        policy->kernels->stream(to, from, &(pyslice_box){.unit = bytes, .cols = 1, .rows = 1});
    } else {
        memcpy(to, from, (size_t)bytes);
    }
}

void pyslice_clear(const pyslice_policy *policy, char *to, int64_t bytes) {
    if (bytes <= 0) {
        return;
    }
    if (policy->stream) {
        policy->kernels->stream_zero(to, to, &(pyslice_box){.unit = bytes, .cols = 1, .rows = 1});
    } else {
        memset(to, 0, (size_t)bytes);
    }
}

#include "move/mover.h"

#include "move/thresholds.h"

#include <assert.h>
#include <string.h>

enum { PANEL_DEPTH = 3 }; /* the unit, the columns and the rows */

static void merge_loops(pyslice_mover *mover, const pyslice_tile *given) {
    pyslice_tile *tile = &mover->tile;
    int last = 0;
    tile->partial[0] = tile->partial[1] = PYSLICE_NOT_PARTIAL;
    tile->loops[0] = (pyslice_loop){1, 1, 1};
    if (pyslice_casts(mover->operation)) {
        tile->loops[0].to = pyslice_size_of(mover->operation.to);
        tile->loops[0].from = pyslice_size_of(mover->operation.from);
    }
    for (int i = 0; i < given->depth; i++) {
        const pyslice_loop loop = given->loops[i];
        assert(loop.count >= 1);
        int64_t scale = 1;
        if (loop.count == 1) {
            continue; /* Whether it is partial or not, every run takes it once. */
        }
        if (!pyslice_is_partial(tile, last) && pyslice_loops_chain(tile->loops[last], loop)) {
            scale = tile->loops[last].count;
            tile->loops[last].count *= loop.count;
        } else {
            assert(last + 1 < PYSLICE_TILE_DEPTH);
            tile->loops[++last] = loop;
        }
        for (int c = 0; c < PYSLICE_MAX_PARTIAL; c++) {
            if (given->partial[c] == i) {
                tile->partial[c] = last;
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
    for (int c = 0; c < PYSLICE_MAX_PARTIAL; c++) {
        if (tile->partial[c] == a || tile->partial[c] == b) {
            tile->partial[c] = a + b - tile->partial[c];
        }
    }
}

/* Returns whether, from loop `first` outwards, each loop's next step in the target starts where the
 * loop inside it ends. This must hold whatever the counts of the partial loops. */
static bool abuts_from(const pyslice_tile *tile, int first) {
    for (int i = first + 1; i < tile->depth; i++) {
        if (pyslice_is_partial(tile, i - 1) ||
            tile->loops[i].to != tile->loops[i - 1].count * tile->loops[i - 1].to) {
            return false;
        }
    }
    return true;
}

/* Returns whether streaming stores would fill all or nearly all of the cache lines that they touch.
 * A line that they fill only in part is slower than with plain stores. In a seamless tile, the next
 * unit completes the line. */
static bool streams_well(const pyslice_tile *tile, const char *to, bool seamless) {
    const int64_t unit = tile->loops[0].count * tile->loops[0].to;
    uintptr_t bits = (uintptr_t)to | (uintptr_t)unit;
    for (int i = 1; i < tile->depth; i++) {
        bits |= (uintptr_t)tile->loops[i].to;
    }
    return unit >= STREAMED_ROW_BYTES ||
           (unit >= PYSLICE_LINE && bits % (seamless ? STREAM_ALIGNMENT : PYSLICE_LINE) == 0);
}

/* Returns whether a shuffle could stream rows of `cells`. It must not if its stores would stay just
 * ahead of its loads within their pages, because a load waits for a streaming store at the same
 * offset in another page. */
static bool may_stream(const pyslice_policy *policy, const pyslice_move_request *request,
                       pyslice_loop cells) {
    const uintptr_t to = (uintptr_t)request->stream_to - (uintptr_t)request->lead;
    const uintptr_t apart = (to - (uintptr_t)request->source.low) % PAGE_BYTES;
    return policy->stream && policy->kernels->stream_shuffle != NULL &&
           request->stream_to != NULL &&
           (to | (uintptr_t)(cells.count * cells.to)) % (uintptr_t)policy->kernels->vector == 0 &&
           !(cells.to == cells.from && apart > 0 && apart < ALIASED_BYTES);
}

/* Decides whether short units go by byte shuffles, several to a store, and which loops make the
 * cell that the pattern repeats.
 *
 * It starts from the largest cell: all the inner loops that fit one vector of the target, with
 * fixed counts, and with no gaps unless those may be zeroed. A larger cell puts more in each row,
 * and so leaves fewer row ends, the slow part. It then gives up a loop at a time until
 * - the panels are not so tiny, with further loops around them, that starting one costs more than
 *   copying it by units;
 * - a whole vector can be stored, inside the row or spilling onto bytes that are written later; and
 * - pyslice_prepare_shuffle finds a pattern that is cheaper than the units that it moves. */
static bool try_shuffle(pyslice_mover *mover, const pyslice_policy *policy,
                        const pyslice_move_request *request) {
    const pyslice_kernels *kernels = policy->kernels;
    const int64_t least_units = policy->shuffle_units / PANEL_UNITS_DIVISOR;
    pyslice_tile *tile = &mover->tile;
    const pyslice_loop *loops = tile->loops;
    int repeat = 0; /* the loop that repeats the cell */
    while (repeat + 1 < tile->depth && !pyslice_is_partial(tile, repeat) &&
           loops[repeat + 1].to <= kernels->vector &&
           (request->owns_gaps || loops[repeat + 1].to == loops[repeat].count * loops[repeat].to)) {
        repeat++;
    }
    bool to_stream = false;
    for (; repeat > 0; repeat--) {
        const int64_t row_bytes = loops[repeat].count * loops[repeat].to;
        const bool may_spill =
            request->owns_gaps || (repeat + 1 < tile->depth && loops[repeat + 1].to == row_bytes);
        const bool tiny_panels =
            repeat + 2 < tile->depth &&
            pyslice_count_bytes(loops, repeat + 2) < least_units * loops[0].count;
        to_stream = may_stream(policy, request, loops[repeat]) && abuts_from(tile, repeat);
        if (!tiny_panels && (may_spill || row_bytes >= kernels->vector) &&
            pyslice_prepare_shuffle(&mover->shuffler, kernels, loops, repeat, request->lead,
                                    request->source, to_stream)) {
            break;
        }
    }
    if (repeat == 0) {
        return false;
    }
    mover->shuffles = true;
    mover->lead = request->lead;
    mover->seamless = abuts_from(tile, repeat);
    mover->streams =
        to_stream && mover->shuffler.pattern.to_step % mover->shuffler.kernels->vector == 0;
    /* From here on the shuffler runs the cell's loops, so they leave the tile. */
    for (int i = repeat; i < tile->depth; i++) {
        swap_loops(tile, i, i - repeat + 1);
    }
    tile->depth -= repeat - 1;
    return true;
}

static void use_transpose(pyslice_mover *mover, const pyslice_policy *policy,
                          const pyslice_move_request *request) {
    mover->transposes = true;
    mover->seamless = mover->seamless && !request->owns_gaps;
    mover->streams = policy->stream && request->stream_to != NULL &&
                     pyslice_transposes_lines(&mover->transposer, &mover->tile, request->stream_to);
}

/* Returns whether a tile's rows each repeat one number, and would gain nothing from a shuffle. */
static bool fills_rows(const pyslice_tile *tile) {
    const pyslice_loop *loops = tile->loops;
    return tile->depth > 1 && loops[1].count * loops[1].to >= PYSLICE_LINE / 2 &&
           loops[1].count * loops[1].to <= FILLED_ROW_BYTES &&
           pyslice_is_fill(&(pyslice_panel){loops[0].count, loops[1].count, loops[1].to,
                                            loops[1].from, .rows = 1});
}

/* Returns whether a shuffle is worth trying. Where squares suit too, it is only if the target's
 * rows are one square wide, and the shuffle may make wider stores or needs only two windows. */
static bool may_shuffle(const pyslice_mover *mover, const pyslice_policy *policy,
                        const pyslice_move_request *request, bool transposes) {
    const pyslice_kernels *kernels = policy->kernels;
    const int64_t unit = mover->tile.loops[0].count;
    if (kernels->shuffle == NULL || 2 * unit > kernels->vector) {
        return false;
    }
    if (!transposes) {
        return request->bytes >= policy->shuffle_units * unit &&
               (request->owns_gaps || !fills_rows(&mover->tile));
    }
    const pyslice_square *square = &mover->transposer.square;
    return request->bytes >= THIN_UNITS_FACTOR * policy->shuffle_units * unit &&
           pyslice_is_thin(&mover->transposer, &mover->tile) &&
           (kernels->vector > square->bytes || square->side == 2);
}

/* Returns whether a tile is the gradient of a step of 2. Where there is no shuffle for that, the
 * `spread` kernel writes it as wider integers. */
static bool spreads(const pyslice_tile *tile) {
    const int64_t unit = tile->loops[0].count;
    return tile->depth > 1 && !pyslice_is_partial(tile, 0) &&
           (unit == 1 || unit == 2 || unit == 4) && tile->loops[1].to == 2 * unit &&
           tile->loops[1].from == unit && tile->loops[1].count >= SPREAD_UNITS;
}

static bool reverses_triples(const pyslice_tile *tile) {
    const pyslice_loop *loops = tile->loops;
    const int64_t unit = loops[0].count;
    return tile->depth > 2 && !pyslice_is_partial(tile, 0) && !pyslice_is_partial(tile, 1) &&
           8 % unit == 0 && loops[1].count == 3 && loops[1].to == unit && loops[1].from == -unit &&
           loops[2].to == 3 * unit && loops[2].from == 3 * unit &&
           loops[2].count * loops[2].to >= TRIPLES_ROW_BYTES;
}

void pyslice_sort_by_source(pyslice_tile *tile, int *places) {
    const pyslice_loop *loops = tile->loops;
    for (int i = 2; i < tile->depth; i++) {
        for (int j = i; j > 1 && pyslice_abs(loops[j].from) < pyslice_abs(loops[j - 1].from); j--) {
            swap_loops(tile, j, j - 1);
            if (places != NULL) {
                const int place = places[j];
                places[j] = places[j - 1];
                places[j - 1] = place;
            }
        }
    }
}

/* Reorders the loops to read the source in order. This is for a target that is in the cache, where
 * the order of writes costs nothing. Very short columns still change places with longer rows. */
static void follow_source(pyslice_tile *tile) {
    pyslice_sort_by_source(tile, NULL);
    if (tile->depth > 2 && tile->loops[1].count < SHORT_LOOP &&
        tile->loops[2].count > tile->loops[1].count) {
        swap_loops(tile, 1, 2);
    }
}

/* Gives the longest loops to the panel, if it would otherwise be tiny. */
static void lengthen_panel(pyslice_tile *tile) {
    const pyslice_loop *loops = tile->loops;
    for (int i = PANEL_DEPTH;
         i < tile->depth && loops[1].count * loops[2].count < SMALL_PANEL_UNITS; i++) {
        const int shorter =
            loops[1].count < SHORT_LOOP / 2 && loops[1].count < loops[2].count ? 1 : 2;
        if (loops[shorter].count < SHORT_LOOP && loops[i].count > loops[shorter].count) {
            swap_loops(tile, shorter, i);
        }
    }
    if (tile->depth > 2 && loops[1].count < SHORT_LOOP / 2 && loops[2].count >= SHORT_LOOP &&
        pyslice_abs(loops[2].from) < pyslice_abs(loops[1].from)) {
        swap_loops(tile, 1, 2); /* These few planes are read one after another. */
    }
}

/* Picks the kernel of a copy that does not stream by rows. It tries a transpose, a shuffle, a
 * spread and reversed triples in turn, all of which move several units at once. If none suits, the
 * copy goes unit by unit, and only the order of the loops is left to choose. */
static void choose_copy(pyslice_mover *mover, const pyslice_policy *policy,
                        const pyslice_move_request *request) {
    const pyslice_kernels *kernels = policy->kernels;
    const int64_t unit = mover->tile.loops[0].count;
    mover->short_kernel = kernels->copy_short;
    mover->long_kernel = kernels->copy_long;
    const bool transposes =
        pyslice_prepare_transpose(&mover->transposer, policy, &mover->tile, request->source);
    if (may_shuffle(mover, policy, request, transposes) && try_shuffle(mover, policy, request)) {
        return;
    }
    if (transposes) {
        use_transpose(mover, policy, request);
    } else if (request->owns_gaps && spreads(&mover->tile)) {
        mover->short_kernel = kernels->spread;
    } else if (reverses_triples(&mover->tile)) {
        mover->short_kernel = kernels->reverse_triples;
    } else if (request->follows_source) {
        follow_source(&mover->tile);
    } else if (unit < PYSLICE_LINE && !(request->owns_gaps && mover->seamless)) {
        lengthen_panel(&mover->tile);
    }
}

void pyslice_prepare_mover(pyslice_mover *mover, const pyslice_policy *policy,
                           const pyslice_tile *tile, const pyslice_move_request *request) {
    assert(request->lead == 0 || request->owns_gaps);
    const pyslice_kernels *kernels = policy->kernels;
    const pyslice_action action = request->operation.action;
    mover->operation = request->operation;
    merge_loops(mover, tile);
    mover->to_ahead = request->to_ahead;
    mover->from_ahead = request->from_ahead;
    mover->shuffles = mover->transposes = false;
    mover->lead = 0;
    mover->seamless = abuts_from(&mover->tile, 0);
    mover->streams = policy->stream && request->stream_to != NULL && action != PYSLICE_ADD &&
                     streams_well(&mover->tile, request->stream_to, mover->seamless);
    mover->kernels = kernels;
    mover->cached_stripes = policy->cached_stripes;
    if (pyslice_casts(request->operation)) {
        mover->short_kernel = mover->long_kernel = kernels->cast;
    } else if (mover->streams) {
        mover->short_kernel = action == PYSLICE_ZERO ? kernels->zero : kernels->copy_short;
        mover->long_kernel = action == PYSLICE_ZERO ? kernels->zero : kernels->copy_long;
    } else if (action == PYSLICE_COPY) {
        choose_copy(mover, policy, request);
    } else {
        mover->short_kernel = mover->long_kernel = pyslice_plain_kernel(kernels, action);
    }
    for (int i = mover->tile.depth; i < PANEL_DEPTH; i++) {
        mover->tile.loops[i] = (pyslice_loop){1, 0, 0};
    }
}

typedef struct run {
    const pyslice_mover *mover;
    int64_t counts[PYSLICE_TILE_DEPTH];
    pyslice_panel panel;
    const char *limit;
} run;

static void run_panel(run *state, char *to, const char *from) {
    const pyslice_mover *mover = state->mover;
    state->panel.streams =
        mover->streams && !mover->transposes && pyslice_streams_at(mover->cached_stripes, to);
    if (mover->shuffles) {
        pyslice_shuffle(&mover->shuffler, to - mover->lead, from, &state->panel, state->limit);
    } else if (state->panel.streams && !pyslice_casts(mover->operation)) {
        const bool zeros = mover->operation.action == PYSLICE_ZERO;
        (zeros ? mover->kernels->stream_zero : mover->kernels->stream)(to, from, &state->panel);
    } else if (state->panel.unit <= PYSLICE_SHORT_UNIT) {
        mover->short_kernel(to, from, &state->panel);
    } else {
        mover->long_kernel(to, from, &state->panel);
    }
}

static void run_loop(run *state, int loop, char *to, const char *from) {
    const pyslice_loop steps = state->mover->tile.loops[loop];
    for (int64_t i = 0; i < state->counts[loop]; i++) {
        if (loop == PANEL_DEPTH) {
            run_panel(state, to + (i * steps.to), from + (i * steps.from));
        } else {
            run_loop(state, loop - 1, to + (i * steps.to), from + (i * steps.from));
        }
    }
}

void pyslice_run_mover(const pyslice_mover *mover, char *to, const char *from,
                       const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit) {
    pyslice_run_mover_ahead(mover, to, from, counts, limit, mover->to_ahead, mover->from_ahead);
}

void pyslice_run_mover_ahead(const pyslice_mover *mover, char *to, const char *from,
                             const int64_t counts[PYSLICE_MAX_PARTIAL], const char *limit,
                             int64_t to_ahead, int64_t from_ahead) {
    const pyslice_tile *tile = &mover->tile;
    const pyslice_loop *loops = tile->loops;
    run state;
    state.mover = mover;
    state.limit = limit;
    for (int i = 0; i < PANEL_DEPTH || i < tile->depth; i++) {
        state.counts[i] = i == tile->partial[0]   ? counts[0] * mover->scales[0]
                          : i == tile->partial[1] ? counts[1] * mover->scales[1]
                                                  : loops[i].count;
        assert(state.counts[i] >= 1 && state.counts[i] <= loops[i].count);
    }
    state.panel = (pyslice_panel){
        .unit = state.counts[0],
        .cols = state.counts[1],
        .to_col = loops[1].to,
        .from_col = loops[1].from,
        .rows = state.counts[2],
        .to_row = loops[2].to,
        .from_row = loops[2].from,
        .to_ahead = to_ahead,
        .from_ahead = from_ahead,
        .to_type = mover->operation.to,
        .from_type = mover->operation.from,
    };
    if (mover->transposes) {
        state.panel.streams = mover->streams;
        if (pyslice_transpose(&mover->transposer, tile, state.counts, to, from, &state.panel)) {
            return;
        }
    }
    if (tile->depth <= PANEL_DEPTH) {
        run_panel(&state, to, from);
        return;
    }
    const int outer = tile->depth - 1;
    if (limit == NULL && mover->shuffles && mover->seamless) {
        state.limit = to + (state.counts[outer] * loops[outer].to);
    }
    run_loop(&state, outer, to, from);
}

pyslice_tile pyslice_make_tile(const pyslice_loop *loops, int depth, int64_t extent) {
    assert(depth >= 1 && depth <= PYSLICE_TILE_DEPTH && extent >= 1);
    pyslice_tile tile;
    tile.depth = depth;
    tile.partial[0] = depth - 1;
    tile.partial[1] = PYSLICE_NOT_PARTIAL;
    for (int i = 0; i < depth; i++) {
        tile.loops[i] = loops[i];
        tile.loops[i].count = i == depth - 1 ? extent : loops[i].count;
    }
    return tile;
}

void pyslice_write_buffer(const pyslice_policy *policy, char *to, const char *from, int64_t bytes) {
    if (policy->stream && pyslice_streams_at(policy->cached_stripes, to)) {
        policy->kernels->stream(to, from, &(pyslice_panel){.unit = bytes, .cols = 1, .rows = 1});
    } else {
        memcpy(to, from, (size_t)bytes);
    }
}

void pyslice_clear(const pyslice_policy *policy, char *to, int64_t bytes) {
    if (bytes <= 0) {
        return;
    }
    if (policy->stream && pyslice_streams_at(policy->cached_stripes, to)) {
        policy->kernels->stream_zero(to, to, &(pyslice_panel){.unit = bytes, .cols = 1, .rows = 1});
    } else {
        memset(to, 0, (size_t)bytes);
    }
}

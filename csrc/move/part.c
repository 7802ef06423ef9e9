#include "move/part.h"

#include "move/batch_thresholds.h"
#include "move/copy.h"
#include "platform/checked.h"

#include <assert.h>
#include <string.h>

static const pyslice_loop once = {1, 0, 0};

/* Builds the nest of a part, with `inner` as one more loop inside its own. Returns whether it has
 * several elements, which all come from one item. */
PYSLICE_INLINE bool build_nest(pyslice_nest *nest, const pyslice_part *part, pyslice_loop inner) {
    const bool casts = pyslice_casts(part->operation);
    pyslice_loop *last = nest->loops;
    int64_t strides = 0;
    nest->to = part->to;
    nest->from = part->from;
    *last = (pyslice_loop){part->itemsize, 1, 1};
    if (inner.count > 1) {
        *++last = inner;
    }
    for (int i = part->depth - 1; i >= 0; i--) {
        const pyslice_loop loop = part->loops[i];
        if (loop.count == 1) {
            continue;
        }
        strides |= loop.from;
        if ((last > nest->loops || !casts) && pyslice_loops_chain(*last, loop)) {
            last->count *= loop.count;
        } else {
            *++last = loop;
        }
    }
    nest->depth = (int)(last - nest->loops) + 1;
    return strides == 0 && nest->depth > 1;
}

int64_t pyslice_part_traffic(const pyslice_part *part) {
    pyslice_nest nest;
    (void)build_nest(&nest, part, once);
    const int64_t read = pyslice_footprint(nest.loops, nest.depth, PYSLICE_FROM);
    return (part->operation.action == PYSLICE_ZERO ? 0 : read) +
           pyslice_footprint(nest.loops, nest.depth, PYSLICE_TO);
}

/* ---- Fills ---- */

/* Repeats the first `size` bytes of `pattern` until it has `bytes`. */
static void repeat_item(char *pattern, int64_t size, int64_t bytes) {
    for (; size < bytes; size *= 2) {
        memcpy(pattern + size, pattern, (size_t)pyslice_min(size, bytes - size));
    }
}

/* Copies `repeats` times `unit` bytes from the start of `pattern` to each run of a part's target.
 */
static void copy_pattern(const pyslice_part *runs, const char *pattern, int64_t unit,
                         int64_t repeats, const pyslice_policy *policy) {
    pyslice_part part = *runs;
    pyslice_nest nest;
    part.from = pattern;
    part.itemsize = unit;
    part.operation = pyslice_copying;
    (void)build_nest(&nest, &part, (pyslice_loop){repeats, unit, 0});
    pyslice_move_nest(&nest, pyslice_copying, policy);
}

/* Writes one item all over a part's target. It casts the item once, and copies each run of the
 * target from a pattern of such items. */
PYSLICE_NOINLINE static void fill(const pyslice_part *part, const pyslice_policy *policy) {
    _Alignas(PYSLICE_LINE) char pattern[PATTERN_BYTES];
    const int64_t size = pyslice_target_itemsize(part);
    pyslice_part runs = *part;
    int64_t run = size;
    for (; runs.depth > 0 && runs.loops[runs.depth - 1].to == run; runs.depth--) {
        run *= runs.loops[runs.depth - 1].count;
    }
    pyslice_move_part(
        &(pyslice_part){pattern, part->from, part->itemsize, part->operation, 0, NULL}, NULL);
    const int64_t unit = run <= PATTERN_BYTES ? run : PATTERN_BYTES / size * size;
    repeat_item(pattern, size, unit);
    copy_pattern(&runs, pattern, unit, run / unit, policy);
    if (run % unit != 0) {
        runs.to += run - (run % unit);
        copy_pattern(&runs, pattern, run % unit, 1, policy);
    }
}

void pyslice_move_part(const pyslice_part *part, const pyslice_policy *policy) {
    pyslice_nest nest;
    if (build_nest(&nest, part, once) && part->operation.action == PYSLICE_COPY &&
        part->itemsize <= PATTERN_BYTES &&
        (pyslice_casts(part->operation) || pyslice_count_items(part) >= PATTERN_ITEMS)) {
        fill(part, policy);
    } else {
        pyslice_move_nest(&nest, part->operation, policy);
    }
}

/* ---- Bands ---- */

/* Returns how far a loop goes on the side where that is less. A source that stays put has no runs
 * to cut. */
static int64_t shorter_reach(pyslice_loop loop) {
    return (loop.count - 1) *
           (loop.from == 0 ? loop.to : pyslice_min(loop.to, pyslice_abs(loop.from)));
}

/* Returns the loop whose cutting leaves the longest runs. There must be a loop. */
static int loop_to_cut(const pyslice_loop *loops, int depth) {
    int best = 0;
    for (int i = 1; i < depth; i++) {
        best = shorter_reach(loops[i]) > shorter_reach(loops[best]) ? i : best;
    }
    return best;
}

int64_t pyslice_most_bands(const pyslice_part *part) {
    const pyslice_loop loop =
        part->depth > 0 ? part->loops[loop_to_cut(part->loops, part->depth)] : once;
    return pyslice_max(shorter_reach(loop) / BAND_RUN_BYTES, 1);
}

static int64_t cut_at(int64_t length, int64_t index, int64_t bands) {
    const int64_t start = pyslice_band_start(length, index, bands);
    const bool aligns = index < bands && length >= bands * ALIGNED_BAND_LINES * PYSLICE_LINE;
    return aligns ? start - (start % PYSLICE_LINE) : start;
}

/* If a loop has fewer steps than there are bands, each step gets some of the bands, and the next
 * loop is cut among those. So a band is always one box. */
void pyslice_move_band(const pyslice_part *part, pyslice_band band, const pyslice_policy *policy) {
    pyslice_loop loops[PYSLICE_MAX_RANK];
    pyslice_part box = *part;
    assert(part->depth >= 0 && part->depth <= PYSLICE_MAX_RANK);
    box.loops = loops;
    for (int i = 0; i < part->depth; i++) {
        loops[i] = part->loops[i];
    }
    for (int cuts = 0; band.count > 1 && cuts < box.depth; cuts++) {
        pyslice_loop *loop = &loops[loop_to_cut(loops, box.depth)];
        const int64_t length = loop->count;
        int64_t first = 0;
        if (length >= band.count) {
            first = cut_at(length, band.index, band.count);
            loop->count = cut_at(length, band.index + 1, band.count) - first;
            band = (pyslice_band){0, 1};
        } else {
            first = (((band.index + 1) * length) - 1) / band.count;
            loop->count = 1;
            const int64_t least = first * band.count / length;
            band = (pyslice_band){band.index - least, ((first + 1) * band.count / length) - least};
        }
        box.to += first * loop->to;
        box.from += first * loop->from;
    }
    if (band.index == 0) {
        pyslice_move_part(&box, policy);
    }
}

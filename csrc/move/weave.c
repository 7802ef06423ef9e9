#include "move/weave.h"

#include "move/planes.h"
#include "platform/checked.h"

static bool splits(const pyslice_weave *weave) { return weave->method == PYSLICE_DEINTERLEAVING; }

/* Returns one of a part's loops with the side of the cells as `to`. */
static pyslice_loop seen_from_cells(const pyslice_weave *weave, const pyslice_part *part, int i) {
    const pyslice_loop loop = part->loops[i];
    return splits(weave) ? (pyslice_loop){loop.count, loop.from, loop.to} : loop;
}

/* Describes a part as the weave's next strand. Returns false if it cannot be one. */
static bool begin_strand(pyslice_weave *weave, const pyslice_part *part) {
    pyslice_strand *strand = &weave->strands[weave->count];
    const int64_t size = pyslice_target_itemsize(part);
    const bool has_run =
        part->depth > 0 && seen_from_cells(weave, part, part->depth - 1).to == size;
    strand->cell = splits(weave) ? (char *)part->from : part->to;
    strand->plane = splits(weave) ? part->to : (char *)part->from;
    strand->depth = part->depth - has_run;
    strand->items = has_run ? seen_from_cells(weave, part, strand->depth)
                            : (pyslice_loop){1, size, part->itemsize};
    const pyslice_action action = part->operation.action;
    return strand->depth > 0 &&
           (splits(weave) ? action == PYSLICE_COPY && !pyslice_casts(part->operation)
                          : action == PYSLICE_COPY || action == PYSLICE_ZERO);
}

/* Takes parts whose first items lie side by side, in either direction, until they fill a cell.
 * Returns whether there are several, and they do. Transposing and deinterleaving need equal widths.
 */
static bool take_neighbours(pyslice_weave *weave, const pyslice_part *end, pyslice_weaving method) {
    const pyslice_part *parts = weave->parts;
    const pyslice_strand *first = weave->strands;
    weave->method = method;
    weave->cell_bytes = weave->count = 0;
    if (!begin_strand(weave, parts)) {
        return false;
    }
    const int64_t stride = seen_from_cells(weave, parts, first->depth - 1).to;
    const bool streams = method == PYSLICE_STREAMING;
    const int most = streams                         ? STREAMED_STRANDS
                     : method == PYSLICE_TRANSPOSING ? MAX_STRANDS
                                                     : PYSLICE_MAX_WINDOWS;
    weave->cell = first->cell;
    do {
        const pyslice_strand *strand = &weave->strands[weave->count];
        const int64_t width = pyslice_strand_width(strand);
        const bool precedes = strand->cell + width == weave->cell;
        if ((!precedes && strand->cell != weave->cell + weave->cell_bytes) ||
            (method != PYSLICE_INTERLEAVING && !streams && width != pyslice_strand_width(first)) ||
            weave->cell_bytes + width > (streams ? STREAMED_ROW_BYTES : WOVEN_CELL_BYTES)) {
            break;
        }
        weave->cell = precedes ? strand->cell : weave->cell;
        weave->cell_bytes += width;
        weave->count++;
    } while (weave->cell_bytes < stride && weave->count < most && parts + weave->count < end &&
             begin_strand(weave, parts + weave->count));
    return weave->count > 1 && weave->cell_bytes == stride;
}

/* Finds a plane's strides along the weave's loops, of which its part may have merged several into
 * one. Returns false if it has other cells, or if it transposes them and so needs blocks. */
static bool find_strides(pyslice_weave *weave, int p) {
    const pyslice_part *part = &weave->parts[p];
    int64_t *strides = weave->strands[p].strides;
    int next = weave->strands[p].depth;
    pyslice_loop rest = {1, 0, 0};
    for (int i = 0; i < weave->depth; i++) {
        const int64_t count = weave->loops[i].count;
        if (rest.count == 1 && next > 0) {
            rest = seen_from_cells(weave, part, --next);
        }
        if (rest.to != weave->loops[i].to || rest.count % count != 0) {
            return false;
        }
        strides[i] = part->operation.action == PYSLICE_ZERO ? 0 : rest.from;
        if (strides[i] != 0 && pyslice_abs(strides[i]) < PYSLICE_LINE &&
            pyslice_abs(strides[0]) >= PYSLICE_LINE) {
            return false;
        }
        rest = (pyslice_loop){rest.count / count, rest.to * count, rest.from * count};
    }
    return rest.count == 1 && next == 0;
}

/* Gives the weave the loops of its deepest part, and returns whether all the others follow them. */
static bool find_loops(pyslice_weave *weave) {
    int deepest = 0;
    for (int p = 1; p < weave->count; p++) {
        deepest = weave->strands[p].depth > weave->strands[deepest].depth ? p : deepest;
    }
    weave->depth = weave->strands[deepest].depth;
    weave->run = 1;
    bool follow = weave->depth <= MAX_WOVEN_LOOPS;
    bool abut = true;
    for (int i = 0; follow && i < weave->depth; i++) {
        weave->loops[i] = seen_from_cells(weave, &weave->parts[deepest], weave->depth - 1 - i);
        abut &= weave->loops[i].to == weave->run * weave->cell_bytes;
        weave->run *= abut ? weave->loops[i].count : 1;
    }
    for (int p = 0; follow && p < weave->count; p++) {
        follow = find_strides(weave, p);
    }
    return follow;
}

static bool can_interleave(pyslice_weave *weave, const pyslice_kernels *kernels) {
    const pyslice_operation first = weave->parts->operation;
    int64_t widest = 0;
    bool widens = pyslice_size_of(first.to) > pyslice_size_of(first.from);
    for (int p = 0; p < weave->count; p++) {
        const pyslice_operation own = weave->parts[p].operation;
        widens &= own.to == first.to && own.from == first.from;
        widest = pyslice_max(widest, pyslice_strand_width(&weave->strands[p]));
    }
    weave->widening = widens ? pyslice_size_of(first.to) / pyslice_size_of(first.from) : 1;
    return widest / weave->widening <=
               pyslice_widest_plane(kernels, weave->cell_bytes / weave->widening) &&
           find_loops(weave) && weave->run >= WOVEN_CELLS;
}

static bool can_deinterleave(pyslice_weave *weave, const pyslice_kernels *kernels) {
    const int64_t width = pyslice_strand_width(weave->strands);
    bool can = pyslice_can_deinterleave(kernels, width) && find_loops(weave) &&
               weave->loops[0].count >= WOVEN_CELLS;
    for (int p = 0; can && p < weave->count; p++) {
        const pyslice_strand *strand = &weave->strands[p];
        can = strand->items.from == strand->items.to && strand->strides[0] == width;
    }
    return can;
}

/* Planes of whole cache lines can stream by themselves. */
static bool should_stream(pyslice_weave *weave) {
    bool are_runs = true;
    bool are_lines = true;
    for (int p = 0; p < weave->count; p++) {
        const pyslice_strand *strand = &weave->strands[p];
        are_runs &=
            !pyslice_casts(weave->parts[p].operation) && strand->items.from == strand->items.to;
        are_lines &= pyslice_strand_width(strand) % PYSLICE_LINE == 0;
    }
    return are_runs && !are_lines && find_loops(weave) && weave->loops[0].count >= WOVEN_CELLS;
}

static bool are_near(const char *a, const char *b, uintptr_t bytes) {
    return (uintptr_t)a - (uintptr_t)b + bytes < 2 * bytes;
}

/* Tries the ways to put cells of a few bytes together, the fastest first. */
static bool find_short_cells(pyslice_weave *weave, const pyslice_part *end,
                             const pyslice_kernels *kernels) {
    if (take_neighbours(weave, end, PYSLICE_INTERLEAVING) && can_interleave(weave, kernels)) {
        return true;
    }
    weave->widening = 1;
    (void)take_neighbours(weave, end, PYSLICE_TRANSPOSING);
    return weave->count >= TRANSPOSED_STRANDS &&
           pyslice_strand_width(weave->strands) <= TRANSPOSED_STRAND_BYTES && find_loops(weave);
}

bool pyslice_find_weave(pyslice_weave *weave, const pyslice_part *parts, const pyslice_part *end,
                        const pyslice_policy *policy) {
    if (end - parts < 2 || pyslice_count_items(parts) < WOVEN_CELLS) {
        return false;
    }
    weave->parts = parts;
    weave->widening = 1;
    return (are_near(parts[0].to, parts[1].to, WOVEN_CELL_BYTES) &&
            find_short_cells(weave, end, policy->kernels)) ||
           (policy->stream && are_near(parts[0].to, parts[1].to, STREAMED_ROW_BYTES) &&
            take_neighbours(weave, end, PYSLICE_STREAMING) && should_stream(weave)) ||
           (are_near(parts[0].from, parts[1].from, WOVEN_CELL_BYTES) &&
            take_neighbours(weave, end, PYSLICE_DEINTERLEAVING) &&
            can_deinterleave(weave, policy->kernels));
}

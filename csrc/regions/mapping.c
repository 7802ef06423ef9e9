/* A region is mapped one axis at a time, from the outermost. For each axis it is cut until
 * - each loop either steps along that axis, or stays inside one element of it;
 * - it lies between the first and the last element that are kept; and
 * - it meets only the elements that the step keeps.
 * The loops along the axis then get their new strides. */
#include "regions/mapping.h"

#include "platform/checked.h"

#include <assert.h>
#include <string.h>

static bool is_whole(const pyslice_mapped_axis *axis) {
    return axis->first == 0 && axis->last == axis->length - 1 && axis->step == 1;
}

/* The axes are stored from the innermost. Two that move as one are stored as one, so that no region
 * is cut at the border between them. */
void pyslice_map_axis(pyslice_mapping *mapping, int64_t length, pyslice_range range,
                      int64_t stride) {
    assert(range.count > 0 && pyslice_range_is_inside(range, length));
    if (length == 1) {
        return;
    }
    const int64_t end = range.start + ((range.count - 1) * range.step);
    pyslice_mapped_axis axis = {length, range.start, end, range.step, stride, 1};
    if (range.step < 0) {
        mapping->offset += (range.count - 1) * stride;
        axis = (pyslice_mapped_axis){length, end, range.start, -range.step, -stride, 1};
    }
    if (mapping->rank > 0) {
        pyslice_mapped_axis *next = &mapping->axes[mapping->rank - 1];
        if (is_whole(next) && axis.step == 1 &&
            (range.count == 1 || axis.stride == next->length * next->stride)) {
            next->first = axis.first * next->length;
            next->last = ((axis.last + 1) * next->length) - 1;
            next->length *= length;
            return;
        }
        axis.inner = next->inner * next->length;
    }
    assert(mapping->rank < PYSLICE_MAX_RANK);
    mapping->axes[mapping->rank++] = axis;
}

/* A piece is a part of a region on its way through the axes. Its first `done` loops have their new
 * strides, and `to` is the sum of what the finished axes add. */
typedef struct piece {
    void *next; /* the next of those that wait */
    int axis;   /* It is -1 once all the axes are finished. */
    int done;
    int64_t position; /* of its first element, among the axes that are left */
    int64_t to, from;
    int depth;
    pyslice_loop loops[PYSLICE_MAX_RANK];
} piece;

typedef struct cutter {
    piece now;
    bool is_dropped; /* The mapping keeps nothing of `now`. */
    void *waiting;
    int64_t *budget;
} cutter;

/* Keeps the steps `first`, `first + period` and so on of one loop, up to `stop`. */
static void narrow(piece *part, int place, int64_t first, int64_t stop, int64_t period) {
    pyslice_loop *loop = &part->loops[place];
    assert(first >= 0 && first < stop && stop <= loop->count);
    part->position += first * loop->to;
    part->from += first * loop->from;
    const int64_t count = pyslice_ceil_div(stop - first, period);
    if (count > 1) {
        *loop = (pyslice_loop){count, loop->to * period, loop->from * period};
    } else {
        memmove(loop, loop + 1, (size_t)(--part->depth - place) * sizeof *loop);
    }
}

static size_t size_of_piece(int depth) {
    return offsetof(piece, loops) + ((size_t)depth * sizeof(pyslice_loop));
}

/* Leaves some steps of one loop for later. A piece that waits is stored without its spare room. */
static pyslice_status put_aside(cutter *work, int place, int64_t first, int64_t period) {
    if (--*work->budget < 0) {
        return PYSLICE_LIMIT_EXCEEDED;
    }
    piece later;
    memcpy(&later, &work->now, size_of_piece(work->now.depth));
    narrow(&later, place, first, later.loops[place].count, period);
    later.next = work->waiting;
    void *stored = pyslice_allocate(1, size_of_piece(later.depth));
    if (stored == NULL) {
        return PYSLICE_OUT_OF_MEMORY;
    }
    work->waiting = memcpy(stored, &later, size_of_piece(later.depth));
    return PYSLICE_OK;
}

/* Goes on with the first `count` steps of one loop. */
static pyslice_status cut(cutter *work, int place, int64_t count) {
    PYSLICE_TRY(put_aside(work, place, count, 1));
    narrow(&work->now, place, 0, count, 1);
    return PYSLICE_OK;
}

/* Cuts a loop that runs across the end of a block of `size` elements. A long loop meets those ends
 * in a pattern that repeats, so it becomes a loop over the repeats and a loop inside one. */
static pyslice_status cut_at_blocks(cutter *work, int place, int64_t size) {
    piece *now = &work->now;
    const pyslice_loop loop = now->loops[place];
    const int64_t start = now->position % size;
    const int64_t period = loop.to == 1 ? size : size / pyslice_gcd(size, loop.to);
    if (start >= loop.to || loop.count < 2 * period) {
        const int inside = place + 1;
        const int64_t room = size - start - pyslice_reach(now->loops + inside, now->depth - inside);
        return cut(work, place, room > 0 ? pyslice_ceil_div(room, loop.to) : 1);
    }
    const int64_t repeats = loop.count / period;
    if (repeats * period < loop.count) {
        PYSLICE_TRY(cut(work, place, repeats * period));
    }
    assert(now->depth < PYSLICE_MAX_RANK);
    for (int i = now->depth++; i > place; i--) {
        now->loops[i] = now->loops[i - 1];
    }
    now->loops[place] = (pyslice_loop){repeats, loop.to * period, loop.from * period};
    now->loops[place + 1].count = period;
    return PYSLICE_OK;
}

/* Cuts the outermost loop of a piece that lies partly outside the positions [low, high]. */
static pyslice_status cut_at_ends(cutter *work, int64_t low, int64_t high) {
    piece *now = &work->now;
    const int place = now->done;
    const pyslice_loop loop = now->loops[place];
    const int64_t reach = pyslice_reach(now->loops + place + 1, now->depth - place - 1);
    const int64_t first = pyslice_ceil_div(pyslice_max(low - now->position - reach, 0), loop.to);
    const int64_t stop = pyslice_min(((high - now->position) / loop.to) + 1, loop.count);
    if (first >= stop) {
        work->is_dropped = true;
    } else if (stop - first < loop.count) {
        narrow(now, place, first, stop, 1);
    } else {
        return cut(work, place, now->position < low ? 1 : loop.count - 1);
    }
    return PYSLICE_OK;
}

/* Keeps the steps of one loop that land on a kept element. Its first step is `miss` past one, and
 * each further step adds `shift`. Both count along the axis, modulo `step`. */
static pyslice_status keep_hits(cutter *work, int place, int64_t miss, int64_t shift,
                                int64_t step) {
    const int64_t count = work->now.loops[place].count;
    const int64_t common = pyslice_gcd(step, shift);
    int64_t first = miss % common == 0 ? 0 : count;
    while (miss != 0 && first < count) {
        const int64_t steps = pyslice_ceil_div(step - miss, shift);
        first += steps;
        miss = (miss + (steps * shift)) % step;
        if (miss != 0 && --*work->budget < 0) {
            return PYSLICE_LIMIT_EXCEEDED;
        }
    }
    work->is_dropped = first >= count;
    if (!work->is_dropped) {
        narrow(&work->now, place, first, count, step / common);
    }
    return PYSLICE_OK;
}

/* Divides a loop into interleaved ones, each of which has a stride that `step` divides. */
static pyslice_status cut_into_phases(cutter *work, int place, int64_t shift, int64_t step) {
    const int64_t count = work->now.loops[place].count;
    const int64_t period = step / pyslice_gcd(step, shift);
    for (int64_t first = pyslice_min(period, count) - 1; first > 0; first--) {
        PYSLICE_TRY(put_aside(work, place, first, period));
    }
    narrow(&work->now, place, 0, count, period);
    return PYSLICE_OK;
}

/* Finishes an axis along which the loops up to `end` run, or else makes one cut for its step. */
static pyslice_status take_steps(cutter *work, const pyslice_mapped_axis *axis, int end) {
    piece *now = &work->now;
    const int64_t index = (now->position / axis->inner) - axis->first;
    const int64_t stride = axis->step * axis->inner;
    assert(end >= 0 && end <= PYSLICE_MAX_RANK);
    int outermost = end;
    int uneven = 0; /* the number of loops that also meet elements between those that are kept */
    for (int i = end - 1; axis->step > 1 && i >= now->done; i--) {
        if (now->loops[i].to % stride != 0) {
            outermost = i;
            uneven++;
        }
    }
    if (uneven > 0) {
        const int64_t shift = now->loops[outermost].to / axis->inner % axis->step;
        return uneven == 1 ? keep_hits(work, outermost, index % axis->step, shift, axis->step)
                           : cut_into_phases(work, outermost, shift, axis->step);
    }
    work->is_dropped = index % axis->step != 0;
    now->to += index / axis->step * axis->stride;
    now->position %= axis->inner;
    for (; now->done < end; now->done++) {
        now->loops[now->done].to = now->loops[now->done].to / stride * axis->stride;
    }
    now->axis--;
    return PYSLICE_OK;
}

/* Makes one cut that the axis needs, or else finishes it. */
static pyslice_status advance(cutter *work, const pyslice_mapped_axis *axis) {
    const piece *now = &work->now;
    const int64_t low = axis->first * axis->inner;
    const int64_t high = ((axis->last + 1) * axis->inner) - 1;
    const int64_t last =
        now->position + pyslice_reach(now->loops + now->done, now->depth - now->done);
    if (last < low || now->position > high) {
        work->is_dropped = true;
        return PYSLICE_OK;
    }
    if (now->position < low || last > high) {
        return cut_at_ends(work, low, high);
    }
    int end = axis->inner == 1 ? now->depth : now->done;
    while (end < now->depth && now->loops[end].to >= axis->inner &&
           now->loops[end].to % axis->inner == 0) {
        end++;
    }
    const int64_t reach = pyslice_reach(now->loops + end, now->depth - end);
    if (reach > 0 && (now->position % axis->inner) + reach >= axis->inner) {
        return cut_at_blocks(work, end, axis->inner);
    }
    return take_steps(work, axis, end);
}

/* Goes on with the piece that was put aside last. Returns false if there is none. */
static bool resume(cutter *work) {
    char *stored = work->waiting;
    if (stored == NULL) {
        return false;
    }
    memcpy(&work->now, stored, size_of_piece(0));
    memcpy(work->now.loops, stored + size_of_piece(0),
           (size_t)work->now.depth * sizeof(pyslice_loop));
    work->waiting = work->now.next;
    pyslice_release(stored);
    return true;
}

pyslice_status pyslice_map_region(const pyslice_region *region, const pyslice_mapping *mapping,
                                  int64_t *budget, pyslice_visitor *visit, void *context) {
    cutter work;
    piece *now = &work.now;
    work.waiting = NULL;
    work.budget = budget;
    now->axis = mapping->rank - 1;
    now->done = 0;
    now->position = region->to;
    now->to = mapping->offset;
    now->from = region->from;
    now->depth = region->depth;
    for (int i = 0; i < region->depth; i++) {
        now->loops[i] = region->loops[i];
    }
    pyslice_status status = PYSLICE_OK;
    do { /* After a failure, this goes on only to release the pieces that wait. */
        work.is_dropped = false;
        while (status == PYSLICE_OK && !work.is_dropped && now->axis >= 0) {
            status = advance(&work, &mapping->axes[now->axis]);
        }
        if (status == PYSLICE_OK && !work.is_dropped) {
            assert(now->done == now->depth && now->position == 0);
            pyslice_region mapped = {region->source, now->depth, now->to, now->from, now->loops};
            status = visit(&mapped, context);
        }
    } while (resume(&work));
    return status;
}

/* Each kind of stage, applied to segments. */
#include "symbolic/stages.h"

enum { OPEN_BOUNDS = PYSLICE_OPEN_START | PYSLICE_OPEN_STOP };

static bool is_sized(const pyslice_rule *rule) {
    return rule->bounds_mode == PYSLICE_SIZED || rule->bounds_mode == PYSLICE_SLIDING;
}

bool pyslice_stage_is_sound(const pyslice_stage *stage) {
    const pyslice_rule *rule = &stage->rule;
    switch (stage->kind) {
    case PYSLICE_STAGE_RULE:
        return rule->step != 0 && rule->bounds_mode <= PYSLICE_EXTENT &&
               rule->drop_mode <= PYSLICE_DROP_IF_ONE && (rule->flags & ~OPEN_BOUNDS) == 0 &&
               (!is_sized(rule) || (rule->stop >= 0 && rule->step == 1));
    case PYSLICE_STAGE_WITHIN:
    case PYSLICE_STAGE_NOT_ONE:
        return true;
    case PYSLICE_STAGE_EQUAL:
    case PYSLICE_STAGE_BALANCED:
    case PYSLICE_STAGE_CEILING:
    case PYSLICE_STAGE_REST:
        return stage->index >= 0 && stage->index < stage->number;
    case PYSLICE_STAGE_TAIL:
        return false;
    case PYSLICE_STAGE_LEAVES:
        return stage->index >= 0 && stage->number > 0;
    case PYSLICE_STAGE_CHUNKS:
        return stage->index > 0 && stage->index <= stage->number;
    }
    return false;
}

bool pyslice_stage_is_guard(const pyslice_stage *stage) {
    if (stage->kind == PYSLICE_STAGE_RULE) {
        return stage->rule.flags == OPEN_BOUNDS && stage->rule.step == 1;
    }
    return stage->kind == PYSLICE_STAGE_WITHIN || stage->kind == PYSLICE_STAGE_NOT_ONE ||
           stage->kind == PYSLICE_STAGE_LEAVES || stage->kind == PYSLICE_STAGE_CHUNKS;
}

bool pyslice_stage_may_refuse(const pyslice_stage *stage) {
    const pyslice_rule *rule = &stage->rule;
    if (stage->kind == PYSLICE_STAGE_RULE) {
        return rule->min_length > 0 || rule->drop_mode == PYSLICE_DROP || is_sized(rule) ||
               rule->bounds_mode == PYSLICE_EXTENT;
    }
    return stage->kind != PYSLICE_STAGE_BALANCED && stage->kind != PYSLICE_STAGE_CEILING;
}

bool pyslice_stages_equal(const pyslice_stage *a, const pyslice_stage *b) {
    return a->kind == b->kind && a->number == b->number && a->index == b->index &&
           a->rule.start == b->rule.start && a->rule.stop == b->rule.stop &&
           a->rule.step == b->rule.step && a->rule.min_length == b->rule.min_length &&
           a->rule.bounds_mode == b->rule.bounds_mode && a->rule.drop_mode == b->rule.drop_mode &&
           a->rule.flags == b->rule.flags;
}

/* ---- Rules ---- */

/* Lengths on which a rule's start and span, the distance from start to stop, are straight lines.
 * The span is 0 on all of them or on none. */
typedef struct stretch {
    int64_t low;
    int64_t high;
    int64_t start[2]; /* at `low` and at `high` */
    int64_t span[2];
} stretch;

enum { CORNERS = 6, NEIGHBOURS = 4, MAX_STRETCHES = (CORNERS * NEIGHBOURS) + 1 };

static uint64_t distance(int64_t a, int64_t b) {
    return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

/* Where stretches may begin, ascending from `range.min`. Every wrap, clamp and refusal of every
 * window sets in within one of a length that these few sums of the bounds give. */
static int find_corners(const pyslice_rule *rule, pyslice_extremes range,
                        int64_t corners[MAX_STRETCHES]) {
    const uint64_t start = pyslice_magnitude(rule->start);
    const uint64_t stop = pyslice_magnitude(rule->stop);
    const uint64_t centres[CORNERS] = {0,
                                       start,
                                       stop,
                                       pyslice_far_sum(start, stop),
                                       start > stop ? start - stop : stop - start,
                                       pyslice_magnitude(rule->min_length)};
    int count = 0;
    corners[count++] = range.min;
    for (int i = 0; i < CORNERS * NEIGHBOURS; i++) {
        const uint64_t corner = centres[i / NEIGHBOURS] + (uint64_t)(i % NEIGHBOURS) - 1;
        if (corner <= (uint64_t)range.min || corner > (uint64_t)range.max) {
            continue;
        }
        int place = count;
        while (place > 1 && corners[place - 1] > (int64_t)corner) {
            place--;
        }
        if (corners[place - 1] != (int64_t)corner) {
            for (int later = count++; later > place; later--) {
                corners[later] = corners[later - 1];
            }
            corners[place] = (int64_t)corner;
        }
    }
    return count;
}

static bool measure(const pyslice_rule *rule, int64_t length, int64_t *start, int64_t *span) {
    pyslice_range range;
    pyslice_bounds bounds;
    if (pyslice_apply_rule(rule, length, &range, &bounds) != PYSLICE_OK) {
        return false;
    }
    *start = range.start;
    *span = range.count == 0 ? 0 : (int64_t)distance(bounds.start, bounds.stop);
    return true;
}

static int slope(const int64_t ends[2]) { return (ends[1] > ends[0]) - (ends[1] < ends[0]); }

/* No line is steeper than 1, so two are one exactly if the change over both is none or full. */
static bool in_line(const int64_t left[2], const int64_t right[2], int64_t width) {
    return distance(left[0], right[1]) == (uint64_t)width ||
           (left[0] == left[1] && left[1] == right[0] && right[0] == right[1]);
}

static bool extend(stretch *left, const stretch *right) {
    const int64_t width = right->high - left->low;
    if (left->high + 1 != right->low || (left->span[0] == 0) != (right->span[0] == 0) ||
        !in_line(left->start, right->start, width) || !in_line(left->span, right->span, width)) {
        return false;
    }
    left->high = right->high;
    left->start[1] = right->start[1];
    left->span[1] = right->span[1];
    return true;
}

/* The lines are measured with pyslice_apply_rule, so that a rule's meaning is written once. */
static int find_stretches(pyslice_rule rule, pyslice_extremes range,
                          stretch stretches[MAX_STRETCHES]) {
    rule.drop_mode = PYSLICE_KEEP;
    int64_t corners[MAX_STRETCHES];
    const int corner_count = find_corners(&rule, range, corners);
    int count = 0;
    for (int i = 0; i < corner_count; i++) {
        stretch *next = &stretches[count];
        next->low = corners[i];
        next->high = i + 1 < corner_count ? corners[i + 1] - 1 : range.max;
        if (measure(&rule, next->low, &next->start[0], &next->span[0]) &&
            measure(&rule, next->high, &next->start[1], &next->span[1]) &&
            (count == 0 || !extend(&stretches[count - 1], next))) {
            count++;
        }
    }
    return count;
}

/* A line over the stretch, as a function of the variable. */
static pyslice_floor_line along(const stretch *lines, const int64_t ends[2],
                                pyslice_floor_line length) {
    const int rise = slope(ends);
    if (rise == 0) {
        return (pyslice_floor_line){ends[0], PYSLICE_NEVER, PYSLICE_NEVER, 0};
    }
    length.value = ends[0] + (rise * (length.value - lines->low));
    length.sign *= rise;
    return length;
}

static pyslice_segments apply_rule(pyslice_reasoner *reasoner, const pyslice_rule *rule,
                                   pyslice_segments segments, bool elements) {
    pyslice_segments taken = {NULL, 0};
    stretch stretches[MAX_STRETCHES];
    const int count = find_stretches(*rule, pyslice_extremes_of(segments), stretches);
    const uint64_t stride = pyslice_magnitude(rule->step);
    for (int i = 0; i < segments.count * count; i++) {
        const stretch *lines = &stretches[i % count];
        pyslice_segment part = segments.items[i / count];
        if (!pyslice_restrict_segment(&part, lines->low, lines->high)) {
            continue;
        }
        if (elements) {
            const pyslice_floor_line start = along(lines, lines->start, part.length);
            pyslice_advance_start(reasoner, &part, 1, &start);
            part.step *= (uint64_t)rule->step;
        }
        const pyslice_floor_line span = along(lines, lines->span, part.length);
        part.length = pyslice_divide_floor_line(&span, stride, stride - 1);
        if (rule->drop_mode != PYSLICE_DROP || pyslice_restrict_segment(&part, 1, 1)) {
            pyslice_push_segment(reasoner, &taken, &part);
        }
    }
    return taken;
}

/* ---- Guards and the pieces of splits ---- */

typedef struct cutter {
    pyslice_reasoner *reasoner;
    int64_t number;
    int64_t index;
    bool elements;
    pyslice_segments taken;
} cutter;

static int64_t capped(uint64_t value) { return value < PYSLICE_NEVER ? (int64_t)value : INT64_MAX; }

static uint64_t times(int64_t a, int64_t b) {
    return pyslice_far_product((uint64_t)a, (uint64_t)b);
}

static bool restrict_far(pyslice_segment *segment, uint64_t low, uint64_t high) {
    return low < PYSLICE_NEVER && pyslice_restrict_segment(segment, (int64_t)low, capped(high));
}

static void keep_within(cutter *cut, pyslice_segment segment, int64_t low, int64_t high) {
    if (pyslice_restrict_segment(&segment, low, high)) {
        pyslice_push_segment(cut->reasoner, &cut->taken, &segment);
    }
}

static pyslice_floor_line floor_share(const cutter *cut, const pyslice_segment *segment) {
    return pyslice_divide_floor_line(&segment->length, (uint64_t)cut->number, 0);
}

static pyslice_floor_line ceiling_share(const cutter *cut, const pyslice_segment *segment) {
    return pyslice_divide_floor_line(&segment->length, (uint64_t)cut->number,
                                     (uint64_t)cut->number - 1);
}

/* The extremes of ceil(L / n). */
static pyslice_extremes ceiling_shares(const cutter *cut, const pyslice_segment *segment) {
    const pyslice_extremes lengths = pyslice_segment_extremes(segment);
    return (pyslice_extremes){pyslice_ceil_div(lengths.min, cut->number),
                              pyslice_ceil_div(lengths.max, cut->number)};
}

/* Keeps the part where ceil(L / n) is `share`. */
static bool restrict_share(const cutter *cut, pyslice_segment *segment, int64_t share) {
    pyslice_spend(cut->reasoner, 1);
    return restrict_far(segment, share == 0 ? 0 : times(share - 1, cut->number) + 1,
                        times(share, cut->number));
}

/* Takes `length` elements after skipping `skips` * `skipped`. */
static void take(cutter *cut, pyslice_segment segment, int64_t skips, pyslice_floor_line skipped,
                 pyslice_floor_line length) {
    if (cut->elements) {
        pyslice_advance_start(cut->reasoner, &segment, skips, &skipped);
    }
    segment.length = length;
    pyslice_push_segment(cut->reasoner, &cut->taken, &segment);
}

static pyslice_floor_line lowered(pyslice_floor_line stair, int64_t amount) {
    stair.value -= amount;
    return stair;
}

static void cut_equal(cutter *cut, const pyslice_segment *segment) {
    const pyslice_segments parts = pyslice_sieve_segment(cut->reasoner, segment, cut->number, 0, 0);
    for (int i = 0; i < parts.count; i++) {
        const pyslice_floor_line share = floor_share(cut, &parts.items[i]);
        take(cut, parts.items[i], cut->index, share, share);
    }
}

static void cut_balanced(cutter *cut, const pyslice_segment *segment) {
    const int64_t n = cut->number;
    const int64_t index = cut->index;
    if (!cut->elements || index == 0) {
        const pyslice_floor_line length =
            pyslice_divide_floor_line(&segment->length, (uint64_t)n, (uint64_t)(n - 1 - index));
        take(cut, *segment, 0, length, length);
        return;
    }
    /* A short piece is followed by short ones alone, and a long one preceded by long ones. */
    pyslice_segments parts = pyslice_sieve_segment(cut->reasoner, segment, n, 0, index);
    for (int i = 0; i < parts.count; i++) {
        pyslice_segment *part = &parts.items[i];
        pyslice_advance_start(cut->reasoner, part, 1, &part->length);
        take(cut, *part, index - n, floor_share(cut, part), floor_share(cut, part));
    }
    if (index < n - 1) {
        parts = pyslice_sieve_segment(cut->reasoner, segment, n, index + 1, n - 1);
        for (int i = 0; i < parts.count; i++) {
            const pyslice_floor_line share = ceiling_share(cut, &parts.items[i]);
            take(cut, parts.items[i], index, share, share);
        }
    }
}

/* What is left after whole pieces is a sawtooth, not a stair. It is a stair on each tooth, and on
 * each residue: these two take whichever there are fewer of. */
static void cut_rest(cutter *cut, const pyslice_segment *segment) {
    const int64_t n = cut->number;
    const pyslice_extremes shares = ceiling_shares(cut, segment);
    if (n == 2 && cut->index == 1) {
        take(cut, *segment, 1, ceiling_share(cut, segment), floor_share(cut, segment));
    } else if (cut->index < n - 1 || shares.max - shares.min < n) {
        for (int64_t tooth = 0; tooth <= shares.max - shares.min; tooth++) {
            const uint64_t skipped = times(cut->index, shares.min + tooth);
            pyslice_segment part = *segment;
            if (restrict_share(cut, &part, shares.min + tooth) &&
                restrict_far(&part, skipped, PYSLICE_NEVER)) {
                take(cut, part, cut->index, ceiling_share(cut, &part),
                     lowered(part.length, (int64_t)skipped));
            }
        }
    } else {
        for (int64_t residue = 0; residue < n; residue++) {
            const int64_t shortfall = (n - residue) % n;
            const pyslice_segments parts =
                pyslice_sieve_segment(cut->reasoner, segment, n, residue, residue);
            pyslice_spend(cut->reasoner, 1);
            for (int i = 0; i < parts.count; i++) {
                pyslice_segment *part = &parts.items[i];
                if (restrict_far(part, times(shortfall, n - 1), PYSLICE_NEVER)) {
                    const pyslice_floor_line share = ceiling_share(cut, part);
                    take(cut, *part, cut->index, share, lowered(share, shortfall));
                }
            }
        }
    }
}

static void cut_tail(cutter *cut, pyslice_segment segment) {
    const int64_t n = cut->number;
    if (!pyslice_restrict_segment(&segment, 1, INT64_MAX)) {
        return;
    }
    const pyslice_extremes shares = ceiling_shares(cut, &segment);
    if (shares.max - shares.min < n) {
        for (int64_t tooth = 0; tooth <= shares.max - shares.min; tooth++) {
            pyslice_segment part = segment;
            if (restrict_share(cut, &part, shares.min + tooth)) {
                take(cut, part, n, lowered(ceiling_share(cut, &part), 1),
                     lowered(part.length, (shares.min + tooth - 1) * n));
            }
        }
        return;
    }
    for (int64_t residue = 0; residue < n; residue++) {
        const pyslice_floor_line length = {residue == 0 ? n : residue, PYSLICE_NEVER, PYSLICE_NEVER,
                                           0};
        const pyslice_segments parts =
            pyslice_sieve_segment(cut->reasoner, &segment, n, residue, residue);
        pyslice_spend(cut->reasoner, 1);
        for (int i = 0; i < parts.count; i++) {
            take(cut, parts.items[i], n, lowered(ceiling_share(cut, &parts.items[i]), 1), length);
        }
    }
}

/* Keeps the lengths that are `pieces` pieces of ceil(L / n), the last holding `least` or more.
 * From some share on, that is all lengths if there are n pieces, and none if there are fewer. */
static void keep_pieces(cutter *cut, const pyslice_segment *segment, int64_t pieces,
                        int64_t least) {
    const int64_t n = cut->number;
    const int64_t settled = pieces == n ? pyslice_add_saturating(n - 1, least)
                                        : pyslice_add_saturating((n - 1) / (n - pieces), 1);
    const pyslice_extremes shares = ceiling_shares(cut, segment);
    for (int64_t share = shares.min; share <= shares.max && share < settled; share++) {
        pyslice_segment part = *segment;
        if (restrict_share(cut, &part, share) &&
            restrict_far(&part, pyslice_far_sum(times(pieces - 1, share), (uint64_t)least),
                         times(pieces, share))) {
            pyslice_push_segment(cut->reasoner, &cut->taken, &part);
        }
    }
    if (pieces == n && shares.max >= settled) {
        keep_within(cut, *segment, settled == 0 ? 0 : ((settled - 1) * n) + 1, INT64_MAX);
    }
}

static void cut_segment(cutter *cut, pyslice_stage_kind kind, const pyslice_segment *segment) {
    switch (kind) {
    case PYSLICE_STAGE_WITHIN:
        keep_within(cut, *segment, cut->index, cut->number);
        break;
    case PYSLICE_STAGE_NOT_ONE:
        keep_within(cut, *segment, 0, 0);
        keep_within(cut, *segment, 2, INT64_MAX);
        break;
    case PYSLICE_STAGE_EQUAL:
        cut_equal(cut, segment);
        break;
    case PYSLICE_STAGE_BALANCED:
        cut_balanced(cut, segment);
        break;
    case PYSLICE_STAGE_CEILING:
        take(cut, *segment, cut->index, ceiling_share(cut, segment), ceiling_share(cut, segment));
        break;
    case PYSLICE_STAGE_REST:
        cut_rest(cut, segment);
        break;
    case PYSLICE_STAGE_LEAVES:
        keep_pieces(cut, segment, cut->number, cut->index);
        break;
    case PYSLICE_STAGE_CHUNKS:
        keep_pieces(cut, segment, cut->index, 1);
        break;
    case PYSLICE_STAGE_TAIL:
        cut_tail(cut, *segment);
        break;
    case PYSLICE_STAGE_RULE:
        break;
    }
}

pyslice_segments pyslice_apply_stage(pyslice_reasoner *reasoner, const pyslice_stage *stage,
                                     pyslice_segments segments, bool elements) {
    if (segments.count == 0) {
        return segments;
    }
    if (stage->kind == PYSLICE_STAGE_RULE) {
        return apply_rule(reasoner, &stage->rule, segments, elements);
    }
    cutter cut = {reasoner, stage->number, stage->index, elements, {NULL, 0}};
    for (int i = 0; i < segments.count; i++) {
        cut_segment(&cut, stage->kind, &segments.items[i]);
    }
    return cut.taken;
}

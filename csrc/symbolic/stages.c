#include "symbolic/stages.h"

#include <assert.h>

#include "plan/rule.h"

enum { OPEN_BOUNDS = PYSLICE_OPEN_START | PYSLICE_OPEN_STOP };

bool pyslice_stage_is_sound(const pyslice_stage *stage) {
    const pyslice_rule *rule = &stage->rule;
    switch (stage->kind) {
    case PYSLICE_STAGE_RULE:
        return pyslice_rule_is_sound(rule) && (rule->flags & ~OPEN_BOUNDS) == 0;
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
        return rule->min_length > 0 || rule->drop_mode == PYSLICE_DROP ||
               pyslice_rule_is_sized(rule) || rule->bounds_mode == PYSLICE_EXTENT;
    }
    return stage->kind != PYSLICE_STAGE_BALANCED && stage->kind != PYSLICE_STAGE_CEILING;
}

bool pyslice_stages_equal(const pyslice_stage *a, const pyslice_stage *b) {
    return a->kind == b->kind && a->number == b->number && a->index == b->index &&
           pyslice_rules_equal(&a->rule, &b->rule);
}

/* ---- Rules ---- */

/* A linear part is an interval of lengths on which a rule's start and span are linear. The span is
 * the distance from the start to the stop. It is 0 either on the whole interval or nowhere on
 * it. */
typedef struct linear_part {
    int64_t low;
    int64_t high;
    int64_t start[2]; /* at `low` and at `high` */
    int64_t span[2];
} linear_part;

enum { BREAKPOINTS = 6, NEIGHBOURS = 4, MAX_LINEAR_PARTS = (BREAKPOINTS * NEIGHBOURS) + 1 };

static uint64_t distance(int64_t a, int64_t b) {
    return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

/* Lists the lengths at which a linear part may begin, ascending from `range.min`, and returns their
 * number. In every bounds mode, each wrap, clamp and refusal begins within 1 of one of the
 * `centres` below. */
static int find_breakpoints(const pyslice_rule *rule, pyslice_extremes range,
                            int64_t breakpoints[MAX_LINEAR_PARTS]) {
    const uint64_t start = pyslice_magnitude(rule->start);
    const uint64_t stop = pyslice_magnitude(rule->stop);
    const uint64_t centres[BREAKPOINTS] = {0,
                                           start,
                                           stop,
                                           pyslice_capped_sum(start, stop),
                                           start > stop ? start - stop : stop - start,
                                           pyslice_magnitude(rule->min_length)};
    int count = 0;
    breakpoints[count++] = range.min;
    for (int i = 0; i < BREAKPOINTS * NEIGHBOURS; i++) {
        const uint64_t breakpoint = centres[i / NEIGHBOURS] + (uint64_t)(i % NEIGHBOURS) - 1;
        if (breakpoint <= (uint64_t)range.min || breakpoint > (uint64_t)range.max) {
            continue;
        }
        int place = count;
        while (place > 1 && breakpoints[place - 1] > (int64_t)breakpoint) {
            place--;
        }
        if (breakpoints[place - 1] != (int64_t)breakpoint) {
            for (int later = count++; later > place; later--) {
                breakpoints[later] = breakpoints[later - 1];
            }
            breakpoints[place] = (int64_t)breakpoint;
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

/* Returns whether two neighbouring lines are the same line. No slope is steeper than 1, so they are
 * if the total change over both is either 0 or the whole width. */
static bool in_line(const int64_t left[2], const int64_t right[2], int64_t width) {
    return distance(left[0], right[1]) == (uint64_t)width ||
           (left[0] == left[1] && left[1] == right[0] && right[0] == right[1]);
}

static bool extend(linear_part *left, const linear_part *right) {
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

#ifndef NDEBUG
static bool is_linear(const linear_part *part) {
    const uint64_t width = distance(part->low, part->high);
    const uint64_t starts = distance(part->start[0], part->start[1]);
    const uint64_t spans = distance(part->span[0], part->span[1]);
    return (starts == 0 || starts == width) && (spans == 0 || spans == width) &&
           (part->span[0] == 0) == (part->span[1] == 0);
}
#endif

/* Lists a rule's linear parts, and returns their number. It measures the lines with
 * pyslice_apply_rule, so that a rule's meaning is written only once. */
static int find_linear_parts(pyslice_rule rule, pyslice_extremes range,
                             linear_part linear[MAX_LINEAR_PARTS]) {
    rule.drop_mode = PYSLICE_KEEP;
    int64_t breakpoints[MAX_LINEAR_PARTS];
    const int breakpoint_count = find_breakpoints(&rule, range, breakpoints);
    int count = 0;
    for (int i = 0; i < breakpoint_count; i++) {
        linear_part *next = &linear[count];
        next->low = breakpoints[i];
        next->high = i + 1 < breakpoint_count ? breakpoints[i + 1] - 1 : range.max;
        if (!measure(&rule, next->low, &next->start[0], &next->span[0]) ||
            !measure(&rule, next->high, &next->start[1], &next->span[1])) {
            continue;
        }
        assert(is_linear(next)); /* This would fail if a breakpoint were missing. */
        if (count == 0 || !extend(&linear[count - 1], next)) {
            count++;
        }
    }
    return count;
}

/* Returns one of a linear part's lines as a function of the variable, given the length as one. */
static pyslice_floor_line along(const linear_part *lines, const int64_t ends[2],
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
    linear_part linear[MAX_LINEAR_PARTS];
    const int count = find_linear_parts(*rule, pyslice_extremes_of(segments), linear);
    const uint64_t stride = pyslice_magnitude(rule->step);
    for (int i = 0; i < segments.count * count; i++) {
        const linear_part *lines = &linear[i % count];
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

typedef struct stage_work {
    pyslice_reasoner *reasoner;
    int64_t number;
    int64_t index;
    bool elements;
    pyslice_segments taken;
} stage_work;

static int64_t to_length(uint64_t value) {
    return value < PYSLICE_NEVER ? (int64_t)value : INT64_MAX;
}

static uint64_t times(int64_t a, int64_t b) {
    return pyslice_capped_product((uint64_t)a, (uint64_t)b);
}

static bool restrict_capped(pyslice_segment *segment, uint64_t low, uint64_t high) {
    return low < PYSLICE_NEVER && pyslice_restrict_segment(segment, (int64_t)low, to_length(high));
}

static void keep_within(stage_work *work, pyslice_segment segment, int64_t low, int64_t high) {
    if (pyslice_restrict_segment(&segment, low, high)) {
        pyslice_push_segment(work->reasoner, &work->taken, &segment);
    }
}

static pyslice_floor_line floor_share(const stage_work *work, const pyslice_segment *segment) {
    return pyslice_divide_floor_line(&segment->length, (uint64_t)work->number, 0);
}

static pyslice_floor_line ceiling_share(const stage_work *work, const pyslice_segment *segment) {
    return pyslice_divide_floor_line(&segment->length, (uint64_t)work->number,
                                     (uint64_t)work->number - 1);
}

/* Returns the extremes of ceil(L / n) on a segment. */
static pyslice_extremes ceiling_shares(const stage_work *work, const pyslice_segment *segment) {
    const pyslice_extremes lengths = pyslice_segment_extremes(segment);
    return (pyslice_extremes){pyslice_ceil_div(lengths.min, work->number),
                              pyslice_ceil_div(lengths.max, work->number)};
}

/* Keeps the part where ceil(L / n) is `share`. */
static bool restrict_share(const stage_work *work, pyslice_segment *segment, int64_t share) {
    pyslice_spend(work->reasoner, 1);
    return restrict_capped(segment, share == 0 ? 0 : times(share - 1, work->number) + 1,
                           times(share, work->number));
}

/* Takes `length` elements after skipping `skips` * `skipped`. */
static void take(stage_work *work, pyslice_segment segment, int64_t skips,
                 pyslice_floor_line skipped, pyslice_floor_line length) {
    if (work->elements) {
        pyslice_advance_start(work->reasoner, &segment, skips, &skipped);
    }
    segment.length = length;
    pyslice_push_segment(work->reasoner, &work->taken, &segment);
}

static pyslice_floor_line lowered(pyslice_floor_line line, int64_t amount) {
    line.value -= amount;
    return line;
}

static void cut_equal(stage_work *work, const pyslice_segment *segment) {
    const pyslice_segments parts =
        pyslice_sieve_segment(work->reasoner, segment, work->number, 0, 0);
    for (int i = 0; i < parts.count; i++) {
        const pyslice_floor_line share = floor_share(work, &parts.items[i]);
        take(work, parts.items[i], work->index, share, share);
    }
}

static void cut_balanced(stage_work *work, const pyslice_segment *segment) {
    const int64_t n = work->number;
    const int64_t index = work->index;
    if (!work->elements || index == 0) {
        const pyslice_floor_line length =
            pyslice_divide_floor_line(&segment->length, (uint64_t)n, (uint64_t)(n - 1 - index));
        take(work, *segment, 0, length, length);
        return;
    }
    /* Only short pieces follow a short one, and only long pieces come before a long one. So a short
     * piece is placed from the end of the axis, and a long one from the start. */
    pyslice_segments parts = pyslice_sieve_segment(work->reasoner, segment, n, 0, index);
    for (int i = 0; i < parts.count; i++) {
        pyslice_segment *part = &parts.items[i];
        pyslice_advance_start(work->reasoner, part, 1, &part->length);
        take(work, *part, index - n, floor_share(work, part), floor_share(work, part));
    }
    if (index < n - 1) {
        parts = pyslice_sieve_segment(work->reasoner, segment, n, index + 1, n - 1);
        for (int i = 0; i < parts.count; i++) {
            const pyslice_floor_line share = ceiling_share(work, &parts.items[i]);
            take(work, parts.items[i], index, share, share);
        }
    }
}

/* What is left after whole pieces is a sawtooth, and so no floor line. But it is a floor line for
 * each size of the pieces, and also for each residue of the length. This and cut_tail divide the
 * segment in whichever way makes fewer parts. */
static void cut_rest(stage_work *work, const pyslice_segment *segment) {
    const int64_t n = work->number;
    const pyslice_extremes shares = ceiling_shares(work, segment);
    if (n == 2 && work->index == 1) {
        take(work, *segment, 1, ceiling_share(work, segment), floor_share(work, segment));
    } else if (work->index < n - 1 || shares.max - shares.min < n) {
        for (int64_t extra = 0; extra <= shares.max - shares.min; extra++) {
            const uint64_t skipped = times(work->index, shares.min + extra);
            pyslice_segment part = *segment;
            if (restrict_share(work, &part, shares.min + extra) &&
                restrict_capped(&part, skipped, PYSLICE_NEVER)) {
                take(work, part, work->index, ceiling_share(work, &part),
                     lowered(part.length, (int64_t)skipped));
            }
        }
    } else {
        for (int64_t residue = 0; residue < n; residue++) {
            const int64_t shortfall = (n - residue) % n;
            const pyslice_segments parts =
                pyslice_sieve_segment(work->reasoner, segment, n, residue, residue);
            pyslice_spend(work->reasoner, 1);
            for (int i = 0; i < parts.count; i++) {
                pyslice_segment *part = &parts.items[i];
                if (restrict_capped(part, times(shortfall, n - 1), PYSLICE_NEVER)) {
                    const pyslice_floor_line share = ceiling_share(work, part);
                    take(work, *part, work->index, share, lowered(share, shortfall));
                }
            }
        }
    }
}

static void cut_tail(stage_work *work, pyslice_segment segment) {
    const int64_t n = work->number;
    if (!pyslice_restrict_segment(&segment, 1, INT64_MAX)) {
        return;
    }
    const pyslice_extremes shares = ceiling_shares(work, &segment);
    if (shares.max - shares.min < n) {
        for (int64_t extra = 0; extra <= shares.max - shares.min; extra++) {
            pyslice_segment part = segment;
            if (restrict_share(work, &part, shares.min + extra)) {
                take(work, part, n, lowered(ceiling_share(work, &part), 1),
                     lowered(part.length, (shares.min + extra - 1) * n));
            }
        }
        return;
    }
    for (int64_t residue = 0; residue < n; residue++) {
        const pyslice_floor_line length = {residue == 0 ? n : residue, PYSLICE_NEVER, PYSLICE_NEVER,
                                           0};
        const pyslice_segments parts =
            pyslice_sieve_segment(work->reasoner, &segment, n, residue, residue);
        pyslice_spend(work->reasoner, 1);
        for (int i = 0; i < parts.count; i++) {
            take(work, parts.items[i], n, lowered(ceiling_share(work, &parts.items[i]), 1), length);
        }
    }
}

/* Keeps the lengths L that make `pieces` pieces of ceil(L / n), of which the last holds at least
 * `least` elements. Once ceil(L / n) is large enough, that is every length if `pieces` is n, and no
 * length if it is less. */
static void keep_pieces(stage_work *work, const pyslice_segment *segment, int64_t pieces,
                        int64_t least) {
    const int64_t n = work->number;
    const int64_t settled = pieces == n ? pyslice_add_saturating(n - 1, least)
                                        : pyslice_add_saturating((n - 1) / (n - pieces), 1);
    const pyslice_extremes shares = ceiling_shares(work, segment);
    for (int64_t share = shares.min; share <= shares.max && share < settled; share++) {
        pyslice_segment part = *segment;
        if (restrict_share(work, &part, share) &&
            restrict_capped(&part, pyslice_capped_sum(times(pieces - 1, share), (uint64_t)least),
                            times(pieces, share))) {
            pyslice_push_segment(work->reasoner, &work->taken, &part);
        }
    }
    if (pieces == n && shares.max >= settled) {
        keep_within(work, *segment, settled == 0 ? 0 : ((settled - 1) * n) + 1, INT64_MAX);
    }
}

static void apply_to_segment(stage_work *work, pyslice_stage_kind kind,
                             const pyslice_segment *segment) {
    switch (kind) {
    case PYSLICE_STAGE_WITHIN:
        keep_within(work, *segment, work->index, work->number);
        break;
    case PYSLICE_STAGE_NOT_ONE:
        keep_within(work, *segment, 0, 0);
        keep_within(work, *segment, 2, INT64_MAX);
        break;
    case PYSLICE_STAGE_EQUAL:
        cut_equal(work, segment);
        break;
    case PYSLICE_STAGE_BALANCED:
        cut_balanced(work, segment);
        break;
    case PYSLICE_STAGE_CEILING:
        take(work, *segment, work->index, ceiling_share(work, segment),
             ceiling_share(work, segment));
        break;
    case PYSLICE_STAGE_REST:
        cut_rest(work, segment);
        break;
    case PYSLICE_STAGE_LEAVES:
        keep_pieces(work, segment, work->number, work->index);
        break;
    case PYSLICE_STAGE_CHUNKS:
        keep_pieces(work, segment, work->index, 1);
        break;
    case PYSLICE_STAGE_TAIL:
        cut_tail(work, *segment);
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
    stage_work work = {reasoner, stage->number, stage->index, elements, {NULL, 0}};
    for (int i = 0; i < segments.count; i++) {
        apply_to_segment(&work, stage->kind, &segments.items[i]);
    }
    return work.taken;
}

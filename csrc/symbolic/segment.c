#include "symbolic/segment.h"

#include <assert.h>

static const pyslice_floor_line constant = {0, PYSLICE_NEVER, PYSLICE_NEVER, 0};

static uint64_t jumps_up_to(uint64_t jump, uint64_t period, int64_t x) {
    if ((uint64_t)x < jump) {
        return 0;
    }
    return 1 + (period == 1 ? (uint64_t)x - jump : ((uint64_t)x - jump) / period);
}

static uint64_t later_jump(uint64_t jump, uint64_t period, uint64_t skipped) {
    return pyslice_capped_sum(jump, pyslice_capped_product(skipped, period));
}

int64_t pyslice_floor_line_at(const pyslice_floor_line *line, int64_t x) {
    return line->value + (line->sign * (int64_t)jumps_up_to(line->jump, line->period, x));
}

int64_t pyslice_start_at(const pyslice_segment *segment, int64_t x) {
    uint64_t start = segment->start;
    for (const pyslice_staircase *staircase = segment->staircases; staircase != NULL;
         staircase = staircase->next) {
        start += staircase->weight * jumps_up_to(staircase->jump, staircase->period, x);
    }
    return (int64_t)start;
}

#ifndef NDEBUG
/* Checks that the length's `value` is that at the domain's first member, and that the length is
 * never negative. */
static bool segment_is_sound(const pyslice_segment *segment) {
    const pyslice_floor_line *line = &segment->length;
    return pyslice_periodic_range_is_sound(&segment->domain) && line->sign >= -1 &&
           line->sign <= 1 && line->period >= 1 && line->jump > (uint64_t)segment->domain.first &&
           line->value >= 0 && pyslice_floor_line_at(line, segment->domain.last) >= 0;
}
#endif

/* Returns where a floor line first reaches `value`, which must lie ahead of it. */
static uint64_t arrival(const pyslice_floor_line *line, int64_t value) {
    return later_jump(line->jump, line->period, pyslice_magnitude(value - line->value) - 1);
}

/* Makes the length's `value` that at the domain's first member again, after the domain has
 * shrunk. */
static void settle(pyslice_segment *segment) {
    pyslice_floor_line *line = &segment->length;
    const uint64_t jumps = jumps_up_to(line->jump, line->period, segment->domain.first);
    line->value += line->sign * (int64_t)jumps;
    line->jump = later_jump(line->jump, line->period, jumps);
    if (line->sign == 0 || line->jump > (uint64_t)segment->domain.last) {
        const int64_t value = line->value;
        *line = constant;
        line->value = value;
    }
    assert(segment_is_sound(segment));
}

pyslice_segment pyslice_whole_segment(const pyslice_periodic_range *range) {
    return (pyslice_segment){*range, {range->first, (uint64_t)range->first + 1, 1, 1}, 1, 0, NULL};
}

pyslice_floor_line pyslice_divide_floor_line(const pyslice_floor_line *line, uint64_t divisor,
                                             uint64_t bias) {
    assert(line->value >= 0 && bias < divisor);
    const uint64_t value = (uint64_t)line->value + bias;
    const uint64_t skipped = line->sign > 0 ? divisor - 1 - (value % divisor) : value % divisor;
    return (pyslice_floor_line){(int64_t)(value / divisor),
                                later_jump(line->jump, line->period, skipped),
                                pyslice_capped_product(line->period, divisor), line->sign};
}

pyslice_extremes pyslice_segment_extremes(const pyslice_segment *segment) {
    const int64_t first = segment->length.value;
    const int64_t last = pyslice_floor_line_at(&segment->length, segment->domain.last);
    return (pyslice_extremes){pyslice_min(first, last), pyslice_max(first, last)};
}

pyslice_extremes pyslice_extremes_of(pyslice_segments segments) {
    pyslice_extremes all = {INT64_MAX, -1};
    for (int i = 0; i < segments.count; i++) {
        const pyslice_extremes one = pyslice_segment_extremes(&segments.items[i]);
        all = (pyslice_extremes){pyslice_min(all.min, one.min), pyslice_max(all.max, one.max)};
    }
    return all;
}

bool pyslice_restrict_segment(pyslice_segment *segment, int64_t low, int64_t high) {
    const pyslice_extremes extremes = pyslice_segment_extremes(segment);
    if (low > high || low > extremes.max || high < extremes.min) {
        return false;
    }
    const pyslice_floor_line *line = &segment->length;
    int64_t first = segment->domain.first;
    int64_t last = segment->domain.last;
    if (low > extremes.min && line->sign > 0) {
        first = (int64_t)arrival(line, low);
    } else if (low > extremes.min) {
        last = (int64_t)arrival(line, low - 1) - 1;
    }
    if (high < extremes.max && line->sign > 0) {
        last = (int64_t)arrival(line, high + 1) - 1;
    } else if (high < extremes.max) {
        first = (int64_t)arrival(line, high);
    }
    if (!pyslice_clip_range(&segment->domain, first, last)) {
        return false;
    }
    settle(segment);
    assert(pyslice_segment_extremes(segment).min >= low);
    assert(pyslice_segment_extremes(segment).max <= high);
    return true;
}

/* Joins two neighbouring segments if they take the same elements, and returns whether it did.
 * Without this, each op of a long chain would add a segment. */
static bool absorb(pyslice_segment *known, const pyslice_segment *added) {
    const int64_t first = pyslice_min(known->domain.first, added->domain.first);
    const int64_t last = pyslice_max(known->domain.last, added->domain.last);
    const bool touch = known->domain.last == added->domain.first - 1 ||
                       added->domain.last == known->domain.first - 1;
    if (!touch || known->domain.period != 1 || added->domain.period != 1 ||
        known->length.sign != 0 || added->length.sign != 0 ||
        known->length.value != added->length.value) {
        return false;
    }
    if (known->length.value != 0 && (known->start != added->start || known->step != added->step ||
                                     known->staircases != added->staircases)) {
        return false;
    }
    known->domain = pyslice_interval(first, last);
    return true;
}

void pyslice_push_segment(pyslice_reasoner *reasoner, pyslice_segments *segments,
                          const pyslice_segment *segment) {
    pyslice_segment added = *segment;
    settle(&added);
    if (segments->count == 0 || !absorb(&segments->items[segments->count - 1], &added)) {
        PYSLICE_PUSH(reasoner, pyslice_segment, segments->items, segments->count, added);
    }
}

pyslice_segments pyslice_sieve_segment(pyslice_reasoner *reasoner, const pyslice_segment *segment,
                                       int64_t modulus, int64_t low, int64_t high) {
    assert(low >= 0 && low <= high && high < modulus);
    pyslice_segments parts = {NULL, 0};
    if (high - low == modulus - 1) {
        pyslice_push_segment(reasoner, &parts, segment);
        return parts;
    }
    const pyslice_extremes extremes = pyslice_segment_extremes(segment);
    const int64_t lowest = extremes.min / modulus;
    const int64_t turns = (extremes.max / modulus) - lowest;
    if (turns < 3) {
        for (int64_t turn = 0; turn <= turns; turn++) {
            const int64_t base = (lowest + turn) * modulus;
            pyslice_segment part = *segment;
            if (low <= INT64_MAX - base &&
                pyslice_restrict_segment(&part, base + low, pyslice_add_saturating(base, high))) {
                pyslice_push_segment(reasoner, &parts, &part);
            }
        }
        return parts;
    }
    /* The domain holds a whole turn of the modulus, so the pattern's period fits in 64 bits. */
    const pyslice_floor_line *line = &segment->length;
    const int64_t entry = ((lowest + 1) * modulus) + (line->sign > 0 ? low : high);
    const int64_t period = (int64_t)line->period * modulus;
    const pyslice_periodic_range pattern = {.period = period,
                                            .phase = (int64_t)arrival(line, entry) % period,
                                            .width = (int64_t)line->period * (high - low + 1)};
    const pyslice_lengths ranges = pyslice_sieve_range(reasoner, &segment->domain, &pattern);
    for (int i = 0; i < ranges.count; i++) {
        pyslice_segment part = *segment;
        part.domain = ranges.ranges[i];
        pyslice_push_segment(reasoner, &parts, &part);
    }
    return parts;
}

void pyslice_advance_start(pyslice_reasoner *reasoner, pyslice_segment *segment, int64_t times,
                           const pyslice_floor_line *line) {
    const uint64_t weight = segment->step * (uint64_t)times;
    segment->start += weight * (uint64_t)line->value;
    if (weight == 0 || line->jump > (uint64_t)segment->domain.last) {
        return;
    }
    pyslice_staircase *staircase = PYSLICE_NEW(reasoner, pyslice_staircase, 1);
    *staircase = (pyslice_staircase){line->sign > 0 ? weight : 0 - weight, line->jump, line->period,
                                     segment->staircases};
    const pyslice_staircase *twin = segment->staircases;
    if (twin != NULL && twin->jump == staircase->jump && twin->period == staircase->period) {
        staircase->weight += twin->weight;
        staircase->next = twin->next;
    }
    segment->staircases = staircase;
}

const pyslice_lengths *pyslice_domains_of(pyslice_reasoner *reasoner, pyslice_segments segments) {
    pyslice_lengths *lengths = PYSLICE_NEW(reasoner, pyslice_lengths, 1);
    *lengths = (pyslice_lengths){PYSLICE_NEW(reasoner, pyslice_periodic_range, segments.count),
                                 segments.count};
    for (int i = 0; i < segments.count; i++) {
        lengths->ranges[i] = segments.items[i].domain;
    }
    pyslice_tidy_lengths(lengths);
    return lengths;
}

/* ---- Where two sums of floor lines first differ ---- */

typedef struct summand {
    uint64_t weight;
    uint64_t jump; /* the next jump */
    uint64_t period;
    uint64_t cycle;          /* the common period of the domain, this summand and those before it */
    uint64_t constant_since; /* the first member after its latest jump */
} summand;

/* This is the change of a sum since the domain's first member. Its summands are sorted by
 * period. */
typedef struct sum {
    const pyslice_periodic_range *domain;
    summand *summands;
    int count;
} sum;

static void add_summand(pyslice_reasoner *reasoner, sum *total, uint64_t weight, uint64_t jump,
                        uint64_t period) {
    const pyslice_periodic_range *range = total->domain;
    jump = later_jump(jump, period, jumps_up_to(jump, period, range->first));
    if (jump > (uint64_t)range->last) {
        return;
    }
    for (int i = 0; i < total->count; i++) {
        if (total->summands[i].jump == jump && total->summands[i].period == period) {
            total->summands[i].weight += weight;
            return;
        }
    }
    const summand added = {weight, jump, period, 0, (uint64_t)range->first};
    PYSLICE_PUSH(reasoner, summand, total->summands, total->count, added);
    for (int i = total->count - 1; i > 0 && total->summands[i - 1].period > period; i--) {
        total->summands[i] = total->summands[i - 1];
        total->summands[i - 1] = added;
    }
}

static void drop_cancelled(sum *total) {
    uint64_t cycle = (uint64_t)total->domain->period;
    int kept = 0;
    for (int i = 0; i < total->count; i++) {
        if (total->summands[i].weight != 0) {
            cycle = pyslice_capped_lcm(cycle, total->summands[i].period);
            total->summands[kept] = total->summands[i];
            total->summands[kept++].cycle = cycle;
        }
    }
    total->count = kept;
}

/* If the first few summands have cancelled for a whole common period of theirs, while the others
 * did not jump, then they cancel for ever. This drops those for which that has been shown by
 * `x`. */
static void drop_proven(sum *total, uint64_t x) {
    uint64_t since = (uint64_t)total->domain->first;
    for (int i = total->count - 1; i >= 0; i--) {
        const summand *last = &total->summands[i];
        if (x - since >= last->cycle) {
            total->summands += i + 1;
            total->count -= i + 1;
            return;
        }
        since = last->constant_since > since ? last->constant_since : since;
    }
}

/* Returns the first member of the domain at which the sum has changed, or PYSLICE_NO_LENGTH. It
 * only looks where a summand jumps. */
static int64_t first_change(pyslice_reasoner *reasoner, sum *total) {
    drop_cancelled(total);
    while (total->count > 0) {
        pyslice_spend(reasoner, 1);
        uint64_t x = PYSLICE_NEVER;
        for (int i = 0; i < total->count; i++) {
            x = total->summands[i].jump < x ? total->summands[i].jump : x;
        }
        x = pyslice_next_member(total->domain, x);
        if (x > (uint64_t)total->domain->last) {
            break;
        }
        uint64_t change = 0;
        for (int i = 0; i < total->count; i++) {
            summand *one = &total->summands[i];
            const uint64_t jumps = jumps_up_to(one->jump, one->period, (int64_t)x);
            change += one->weight * jumps;
            one->jump = later_jump(one->jump, one->period, jumps);
            one->constant_since = jumps > 0 ? x : one->constant_since;
        }
        if (change != 0) {
            return (int64_t)x;
        }
        drop_proven(total, x);
    }
    return PYSLICE_NO_LENGTH;
}

static int64_t lengths_differ(pyslice_reasoner *reasoner, const pyslice_floor_line *a,
                              const pyslice_segment *b) {
    if (pyslice_floor_line_at(a, b->domain.first) != b->length.value) {
        return b->domain.first;
    }
    sum total = {&b->domain, NULL, 0};
    add_summand(reasoner, &total, (uint64_t)(int64_t)a->sign, a->jump, a->period);
    add_summand(reasoner, &total, (uint64_t)(int64_t)-b->length.sign, b->length.jump,
                b->length.period);
    return first_change(reasoner, &total);
}

static int64_t starts_differ(pyslice_reasoner *reasoner, const pyslice_segment *a,
                             const pyslice_segment *b) {
    if (pyslice_start_at(a, b->domain.first) != pyslice_start_at(b, b->domain.first)) {
        return b->domain.first;
    }
    sum total = {&b->domain, NULL, 0};
    for (const pyslice_staircase *staircase = a->staircases; staircase != NULL;
         staircase = staircase->next) {
        add_summand(reasoner, &total, staircase->weight, staircase->jump, staircase->period);
    }
    for (const pyslice_staircase *staircase = b->staircases; staircase != NULL;
         staircase = staircase->next) {
        add_summand(reasoner, &total, 0 - staircase->weight, staircase->jump, staircase->period);
    }
    return first_change(reasoner, &total);
}

int64_t pyslice_segments_differ(pyslice_reasoner *reasoner, const pyslice_segment *a,
                                const pyslice_segment *b, bool elements) {
    assert(segment_is_sound(a) && segment_is_sound(b));
    assert(a->domain.first <= b->domain.first && b->domain.last <= a->domain.last);
    int64_t first = lengths_differ(reasoner, &a->length, b);
    pyslice_segment part = *b;
    if (elements && pyslice_restrict_segment(&part, 1, INT64_MAX)) {
        first = pyslice_earlier(first, starts_differ(reasoner, a, &part));
        if (a->step != b->step && pyslice_restrict_segment(&part, 2, INT64_MAX)) {
            first = pyslice_earlier(first, part.domain.first);
        }
    }
    return first;
}

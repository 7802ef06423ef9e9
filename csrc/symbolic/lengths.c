#include "symbolic/lengths.h"

#include <assert.h>
#include <stdlib.h>

uint64_t pyslice_capped_lcm(uint64_t a, uint64_t b) {
    uint64_t divisor = a;
    for (uint64_t other = b; other != 0;) {
        const uint64_t remainder = divisor % other;
        divisor = other;
        other = remainder;
    }
    return divisor == 0 ? 0 : pyslice_capped_product(a / divisor, b);
}

/* Returns how far into its period `x` lies. For a member, that is less than the width. */
static int64_t offset_of(const pyslice_periodic_range *range, int64_t x) {
    const int64_t offset = (x - range->phase) % range->period;
    return offset < 0 ? offset + range->period : offset;
}

uint64_t pyslice_next_member(const pyslice_periodic_range *range, uint64_t x) {
    if (range->period == 1 || x >= PYSLICE_NEVER) {
        return x;
    }
    const int64_t offset = offset_of(range, (int64_t)x);
    return offset < range->width ? x : pyslice_capped_sum(x, (uint64_t)(range->period - offset));
}

/* Returns the end of the run of consecutive members that holds `member`, or `limit` if that comes
 * first. */
static int64_t run_end(const pyslice_periodic_range *range, int64_t member, int64_t limit) {
    if (range->period == 1) {
        return limit;
    }
    return member + pyslice_min(range->width - 1 - offset_of(range, member), limit - member);
}

bool pyslice_clip_range(pyslice_periodic_range *range, int64_t low, int64_t high) {
    const uint64_t first = pyslice_next_member(range, (uint64_t)pyslice_max(low, range->first));
    int64_t last = pyslice_min(high, range->last);
    if (last < 0 || first > (uint64_t)last) {
        return false;
    }
    range->first = (int64_t)first;
    if (range->period > 1) {
        last -= pyslice_max(offset_of(range, last) - (range->width - 1), 0);
        if (run_end(range, range->first, last) == last) {
            *range = pyslice_interval(range->first, last);
        }
    }
    range->last = last;
    assert(pyslice_periodic_range_is_sound(range));
    return true;
}

pyslice_lengths pyslice_sieve_range(pyslice_reasoner *reasoner, const pyslice_periodic_range *range,
                                    const pyslice_periodic_range *pattern) {
    assert(pyslice_periodic_range_is_sound(range));
    assert(pattern->width >= 1 && pattern->width <= pattern->period);
    pyslice_lengths sieved = {NULL, 0};
    if (range->period == 1) {
        pyslice_periodic_range only = {range->first, range->last, pattern->period, pattern->phase,
                                       pattern->width};
        if (pyslice_clip_range(&only, range->first, range->last)) {
            PYSLICE_PUSH(reasoner, pyslice_periodic_range, sieved.ranges, sieved.count, only);
        }
        return sieved;
    }
    /* Each run that both patterns share in their first common period repeats from there on. */
    const uint64_t period = pyslice_capped_lcm((uint64_t)range->period, (uint64_t)pattern->period);
    const bool repeats = period > 1 && period <= (uint64_t)(range->last - range->first);
    const int64_t end = repeats ? range->first + (int64_t)period - 1 : range->last;
    for (uint64_t x = (uint64_t)range->first; x <= (uint64_t)end;) {
        pyslice_spend(reasoner, 1);
        const uint64_t next = pyslice_next_member(pattern, pyslice_next_member(range, x));
        if (next != x) {
            x = next;
            continue;
        }
        const int64_t first = (int64_t)x;
        const int64_t last = run_end(pattern, first, run_end(range, first, end));
        pyslice_periodic_range run = pyslice_interval(first, last);
        if (repeats) {
            run = (pyslice_periodic_range){first, range->last, (int64_t)period,
                                           first % (int64_t)period, last - first + 1};
            (void)pyslice_clip_range(&run, first, range->last);
        }
        PYSLICE_PUSH(reasoner, pyslice_periodic_range, sieved.ranges, sieved.count, run);
        x = (uint64_t)last + 1;
    }
    return sieved;
}

const pyslice_lengths *pyslice_lengths_between(pyslice_reasoner *reasoner, int64_t low,
                                               int64_t high) {
    pyslice_lengths *lengths = PYSLICE_NEW(reasoner, pyslice_lengths, 1);
    lengths->ranges = PYSLICE_NEW(reasoner, pyslice_periodic_range, 1);
    lengths->ranges[0] = pyslice_interval(low, high);
    lengths->count = low <= high;
    return lengths;
}

const pyslice_lengths *pyslice_variable_within(pyslice_reasoner *reasoner,
                                               const pyslice_lengths *domain, int64_t low,
                                               int64_t high) {
    if (low <= pyslice_least_length(domain) && pyslice_greatest_length(domain) <= high) {
        return domain;
    }
    pyslice_lengths *part = PYSLICE_NEW(reasoner, pyslice_lengths, 1);
    *part = (pyslice_lengths){NULL, 0};
    for (int i = 0; i < domain->count; i++) {
        pyslice_periodic_range range = domain->ranges[i];
        if (pyslice_clip_range(&range, low, high)) {
            PYSLICE_PUSH(reasoner, pyslice_periodic_range, part->ranges, part->count, range);
        }
    }
    return part;
}

static uint64_t count_up_to(const pyslice_periodic_range *range, int64_t limit) {
    if (limit < range->first) {
        return 0;
    }
    const uint64_t distance = (uint64_t)(pyslice_min(limit, range->last) - range->first) + 1;
    if (range->period == 1) {
        return distance;
    }
    const uint64_t skipped = (uint64_t)offset_of(range, range->first);
    const uint64_t span = skipped + distance;
    const uint64_t width = (uint64_t)range->width;
    const uint64_t partial = span % (uint64_t)range->period;
    return (span / (uint64_t)range->period * width) + (partial < width ? partial : width) - skipped;
}

static uint64_t count_all_up_to(const pyslice_lengths *lengths, int64_t limit) {
    uint64_t count = 0;
    for (int i = 0; i < lengths->count; i++) {
        count += count_up_to(&lengths->ranges[i], limit);
    }
    return count;
}

uint64_t pyslice_count_lengths(const pyslice_lengths *lengths) {
    return count_all_up_to(lengths, INT64_MAX);
}

/* Returns whether, between its own ends, `range` has exactly the members that fit `pattern`. */
static bool follows(const pyslice_periodic_range *range, const pyslice_periodic_range *pattern) {
    if (range->period == 1) {
        return pyslice_next_member(pattern, (uint64_t)range->first) == (uint64_t)range->first &&
               run_end(pattern, range->first, range->last) == range->last;
    }
    return range->period == pattern->period && range->phase == pattern->phase &&
           range->width == pattern->width;
}

static bool join(pyslice_periodic_range *left, const pyslice_periodic_range *right) {
    pyslice_periodic_range joined = left->period > 1 ? *left : *right;
    if (!follows(left, &joined) || !follows(right, &joined) ||
        pyslice_next_member(&joined, (uint64_t)left->last + 1) != (uint64_t)right->first) {
        return false;
    }
    joined.first = left->first;
    joined.last = right->last;
    assert(pyslice_periodic_range_is_sound(&joined));
    *left = joined;
    return true;
}

static int compare_firsts(const void *a, const void *b) {
    const int64_t left = ((const pyslice_periodic_range *)a)->first;
    const int64_t right = ((const pyslice_periodic_range *)b)->first;
    return (left > right) - (left < right);
}

void pyslice_tidy_lengths(pyslice_lengths *lengths) {
    if (lengths->count < 2) {
        return;
    }
    pyslice_periodic_range *ranges = lengths->ranges;
    qsort(ranges, (size_t)lengths->count, sizeof *ranges, compare_firsts);
    int kept = 0;
    for (int i = 0; i < lengths->count; i++) {
        /* The ranges are disjoint. */
        assert(kept == 0 || ranges[kept - 1].first < ranges[i].first);
        ranges[kept++] = ranges[i];
        while (kept > 1 && join(&ranges[kept - 2], &ranges[kept - 1])) {
            kept--;
        }
    }
    lengths->count = kept;
}

int64_t pyslice_least_length(const pyslice_lengths *lengths) {
    int64_t least = INT64_MAX;
    for (int i = 0; i < lengths->count; i++) {
        least = pyslice_min(least, lengths->ranges[i].first);
    }
    return least;
}

int64_t pyslice_greatest_length(const pyslice_lengths *lengths) {
    int64_t greatest = 0;
    for (int i = 0; i < lengths->count; i++) {
        greatest = pyslice_max(greatest, lengths->ranges[i].last);
    }
    return greatest;
}

int64_t pyslice_first_missing(pyslice_reasoner *reasoner, const pyslice_lengths *whole,
                              const pyslice_lengths *part) {
    assert(pyslice_count_lengths(part) <= pyslice_count_lengths(whole));
    if (pyslice_count_lengths(whole) == pyslice_count_lengths(part)) {
        return PYSLICE_NO_LENGTH;
    }
    int64_t low = pyslice_least_length(whole);
    if (part->count == 0 || pyslice_least_length(part) > low) {
        return low;
    }
    for (int64_t high = pyslice_greatest_length(whole); low < high;) {
        pyslice_spend(reasoner, (whole->count + part->count) / 8);
        const int64_t middle = low + ((high - low) / 2);
        if (count_all_up_to(whole, middle) == count_all_up_to(part, middle)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

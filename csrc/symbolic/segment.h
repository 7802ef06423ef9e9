/* What stages take of an axis, in closed form.
 * A variable's values fall into a few periodic ranges, the domains of segments. On each, the number
 * of elements taken is a floor line in the variable, and the first of them lies at a weighted sum
 * of floor lines. */
#ifndef PYSLICE_SEGMENT_H
#define PYSLICE_SEGMENT_H

#include "symbolic/lengths.h"

/* `weight` for each jump so far, of jumps at `jump` and every `period` after. */
typedef struct pyslice_staircase {
    uint64_t weight;
    uint64_t jump;
    uint64_t period;
    const struct pyslice_staircase *next;
} pyslice_staircase;

/* Starts, steps and weights are kept modulo 2^64. That loses nothing: a start is only read where
 * an element is taken, and a step where two are, and there they fit in 64 bits. */
typedef struct pyslice_segment {
    pyslice_periodic_range domain;
    pyslice_floor_line length; /* its value is that at the domain's first member */
    uint64_t step;
    uint64_t start; /* plus the terms */
    const pyslice_staircase *staircases;
} pyslice_segment;

typedef struct pyslice_segments {
    pyslice_segment *items;
    int count;
} pyslice_segments;

/* The whole of an axis whose length is the variable. */
pyslice_segment pyslice_whole_segment(const pyslice_periodic_range *range);

int64_t pyslice_floor_line_at(const pyslice_floor_line *line, int64_t x);
int64_t pyslice_start_at(const pyslice_segment *segment, int64_t x);

/* floor((line + bias) / divisor), for a bias under the divisor. */
pyslice_floor_line pyslice_divide_floor_line(const pyslice_floor_line *line, uint64_t divisor,
                                             uint64_t bias);

typedef struct pyslice_extremes {
    int64_t min;
    int64_t max; /* under `min` if there is nothing to measure */
} pyslice_extremes;

pyslice_extremes pyslice_segment_extremes(const pyslice_segment *segment);
pyslice_extremes pyslice_extremes_of(pyslice_segments segments);

/* Keeps the part where the length is in [low, high]. False if there is none. */
bool pyslice_restrict_segment(pyslice_segment *segment, int64_t low, int64_t high);

/* The parts where the length modulo `modulus` is in [low, high]. */
pyslice_segments pyslice_sieve_segment(pyslice_reasoner *reasoner, const pyslice_segment *segment,
                                       int64_t modulus, int64_t low, int64_t high);

/* Advances the start by `times` * `line` elements. */
void pyslice_advance_start(pyslice_reasoner *reasoner, pyslice_segment *segment, int64_t times,
                           const pyslice_floor_line *line);

void pyslice_push_segment(pyslice_reasoner *reasoner, pyslice_segments *segments,
                          const pyslice_segment *segment);

const pyslice_lengths *pyslice_domains_of(pyslice_reasoner *reasoner, pyslice_segments segments);

/* The first member of `b`'s domain, which lies in `a`'s, at which the lengths differ or, with
 * `elements`, anything taken does. PYSLICE_NO_LENGTH if there is none. */
int64_t pyslice_segments_differ(pyslice_reasoner *reasoner, const pyslice_segment *a,
                                const pyslice_segment *b, bool elements);

#endif

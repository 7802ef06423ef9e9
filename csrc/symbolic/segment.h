/* Segments say in closed form what stages take of an axis.
 *
 * A variable's values are divided into a few periodic ranges, each of which is the domain of a
 * segment. On each, the number of elements taken is a floor line in the variable, and the position
 * of the first element is a sum of staircases. For example, on n >= 1 the chain [::2] and then
 * [::-1] takes (n + 1) // 2 elements, from position 2 * ((n - 1) // 2). */
#ifndef PYSLICE_SEGMENT_H
#define PYSLICE_SEGMENT_H

#include "symbolic/lengths.h"

/* A staircase is 0 at first. It rises by `weight` at `jump`, and again every `period` after
 * that. */
typedef struct pyslice_staircase {
    uint64_t weight;
    uint64_t jump;
    uint64_t period;
    const struct pyslice_staircase *next;
} pyslice_staircase;

/* Starts, steps and weights are kept modulo 2^64. That loses nothing, because a start is only read
 * where an element is taken and a step only where two are, and there both fit in 64 bits. */
typedef struct pyslice_segment {
    pyslice_periodic_range domain;
    pyslice_floor_line length; /* Its `value` is the length at the domain's first member. */
    uint64_t step;
    uint64_t start; /* The first element lies at this plus the staircases. */
    const pyslice_staircase *staircases;
} pyslice_segment;

typedef struct pyslice_segments {
    pyslice_segment *items;
    int count;
} pyslice_segments;

/* Returns the segment that takes the whole of an axis whose length is the variable. */
pyslice_segment pyslice_whole_segment(const pyslice_periodic_range *range);

int64_t pyslice_floor_line_at(const pyslice_floor_line *line, int64_t x);
int64_t pyslice_start_at(const pyslice_segment *segment, int64_t x);

/* Returns floor((line + bias) / divisor). The bias must be less than the divisor. */
pyslice_floor_line pyslice_divide_floor_line(const pyslice_floor_line *line, uint64_t divisor,
                                             uint64_t bias);

typedef struct pyslice_extremes {
    int64_t min;
    int64_t max; /* It is less than `min` if there is nothing to measure. */
} pyslice_extremes;

pyslice_extremes pyslice_segment_extremes(const pyslice_segment *segment);
pyslice_extremes pyslice_extremes_of(pyslice_segments segments);

/* Keeps the part of a segment where the length is in [low, high]. Returns false if there is
 * none. */
bool pyslice_restrict_segment(pyslice_segment *segment, int64_t low, int64_t high);

/* Returns the parts of a segment where the length modulo `modulus` is in [low, high]. */
pyslice_segments pyslice_sieve_segment(pyslice_reasoner *reasoner, const pyslice_segment *segment,
                                       int64_t modulus, int64_t low, int64_t high);

/* Advances the start by `times` * `line` elements. */
void pyslice_advance_start(pyslice_reasoner *reasoner, pyslice_segment *segment, int64_t times,
                           const pyslice_floor_line *line);

void pyslice_push_segment(pyslice_reasoner *reasoner, pyslice_segments *segments,
                          const pyslice_segment *segment);

const pyslice_lengths *pyslice_domains_of(pyslice_reasoner *reasoner, pyslice_segments segments);

/* Returns the first member of `b`'s domain at which the lengths differ. With `elements`, a
 * different start or step counts too. Returns PYSLICE_NO_LENGTH if there is none. The domain of `b`
 * must lie within that of `a`. */
int64_t pyslice_segments_differ(pyslice_reasoner *reasoner, const pyslice_segment *a,
                                const pyslice_segment *b, bool elements);

#endif

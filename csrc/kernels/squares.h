/* This header writes the transposing kernel once, for every instruction set. A vector is one or
 * more lanes, and each lane works on a square of its own.
 *
 * A file that includes it first defines TARGET (the attribute of its functions), LANES, the type
 * `vector`, and perhaps HAS_PICKS or HAS_PERMUTE. Afterwards it defines the functions that are only
 * declared here. In return it gets `transpose_by_lanes`. */
#ifndef PYSLICE_SQUARES_H
#define PYSLICE_SQUARES_H

#include "kernels/loops.h"
#include "platform/checked.h"

#define LANEWISE TARGET PYSLICE_INLINE

/* Loads each lane from `apart` bytes after the one before. */
LANEWISE vector load_each_lane(const char *from, int64_t apart);
/* Interleaves parts of `size` bytes, from the low or the high half of each lane. */
LANEWISE vector zip(vector a, vector b, int size, bool high);

#if LANES > 1
LANEWISE void store_vector(char *to, vector bytes, bool stream);
/* Together these store 12 bytes of each lane side by side: all but its third group of 4. */
LANEWISE vector close_up(vector bytes);
LANEWISE void store_twelves(char *to, vector closed);
#endif
/* Parting more lanes would gain nothing, as each needs a store of its own. */
#if LANES <= 2
/* Stores one lane. If it is ragged, its two halves overlap so that they make `size` bytes. */
LANEWISE void store_lane(char *to, vector bytes, int lane, int64_t size, bool is_ragged);
#endif

#ifdef HAS_PICKS
LANEWISE vector pick(vector bytes, vector picks) { return (void)picks, bytes; }
#else
#define HAS_PICKS true
/* Shuffles the bytes inside each lane. */
LANEWISE vector pick(vector bytes, vector picks);
#endif

#ifdef HAS_PERMUTE
/* Picks any bytes of two vectors. One such shuffle does the work of a zip and of its neighbours. */
LANEWISE vector permute(vector a, vector b, vector picks);
/* Returns the picks that would give all of the first vector, or of the second. */
LANEWISE vector number_bytes(bool second);
#else
#define HAS_PERMUTE false
LANEWISE vector permute(vector a, vector b, vector picks) { return (void)b, pick(a, picks); }
LANEWISE vector number_bytes(bool second) { return (void)second, (vector){0}; }
#endif

/* The kernel is compiled for each of these ways to store a vector. The first prefetches nothing,
 * and the last two part its lanes. */
typedef enum storing { CACHED, WHOLE, STREAMED, TWELVES, APART, RAGGED } storing;

/* The first three members are constants wherever this is used. */
typedef struct recipe {
    int side;
    bool picks;
    storing how;
    vector before, after;
    vector first[2], last[2]; /* the picks of `permute` for the first round, and for the last */
} recipe;

PYSLICE_INLINE int count_rounds(int side) {
    return (side > 1) + (side > 2) + (side > 4) + (side > 8);
}

LANEWISE vector begin_line(const recipe *way, vector line) {
    return way->picks ? pick(line, way->before) : line;
}

LANEWISE vector end_line(const recipe *way, vector line) {
    const vector picked = way->picks && way->how >= TWELVES ? pick(line, way->after) : line;
#if LANES > 1
    if (way->how == TWELVES) {
        return close_up(picked);
    }
#endif
    return picked;
}

/* Returns one result of a round. The first round also begins its lines, and the last ends them. */
LANEWISE vector mix(const recipe *way, vector a, vector b, int round, bool high) {
    const int size = PYSLICE_LANE / way->side;
    const vector line = round == 0 ? zip(begin_line(way, a), begin_line(way, b), size, high)
                                   : zip(a, b, size, high);
    return round == count_rounds(way->side) - 1 ? end_line(way, line) : line;
}

/* Turns `side` columns into as many rows, which takes log2(side) perfect shuffles. */
LANEWISE void turn(const recipe *way, vector *lines, int side) {
    const int rounds = count_rounds(side);
    vector mixed[PYSLICE_LANE];
    if (side == 1) {
        lines[0] = end_line(way, begin_line(way, lines[0]));
    }
    PYSLICE_UNROLL
    for (int round = 0; round < rounds; round++) {
        const bool permutes = HAS_PERMUTE && way->picks &&
                              (round == 0 || (round == rounds - 1 && way->how >= TWELVES));
        PYSLICE_UNROLL
        for (int i = 0; i < side; i++) {
            const vector a = lines[i / 2];
            const vector b = lines[(i + side) / 2];
            mixed[i] = permutes ? permute(a, b, round == 0 ? way->first[i % 2] : way->last[i % 2])
                                : mix(way, a, b, round, i % 2);
        }
        PYSLICE_UNROLL
        for (int i = 0; i < side; i++) {
            lines[i] = mixed[i];
        }
    }
}

LANEWISE void store_row(char *to, vector line, int64_t to_lane, int64_t size, storing how) {
    (void)to_lane, (void)size;
#if LANES > 1
    if (how <= STREAMED) {
        store_vector(to, line, how == STREAMED);
    } else if (how == TWELVES) {
        store_twelves(to, line);
    }
#endif
#if LANES <= 2
    if (how >= APART) {
        PYSLICE_UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            store_lane(to + (lane * to_lane), line, lane, size, how == RAGGED);
        }
    }
#endif
}

/* Moves one square in each lane. The lanes take turns to prefetch, since a line of the source lasts
 * for several steps. */
LANEWISE void move_squares(const recipe *way, const pyslice_square *square,
                           const pyslice_crossing *crossing, char *to, const char *from,
                           int64_t step, int side) {
    const int64_t ahead = crossing->from_ahead + ((step & (LANES - 1)) * crossing->from_lane);
    const int rows = way->picks ? square->row_count : side;
    const int64_t size = square->bytes;
    vector lines[PYSLICE_LANE];
    PYSLICE_UNROLL
    for (int i = 0; i < side; i++) {
        const char *col = from + square->cols[i];
        if (way->how != CACHED) {
            pyslice_prefetch(col, ahead);
        }
        lines[i] = load_each_lane(col, crossing->from_lane);
    }
    turn(way, lines, side);
    PYSLICE_UNROLL
    for (int i = 0; i < side; i++) {
        if (i > 0 && i == rows) {
            break;
        }
        char *row = to + square->rows[i];
        if (way->how != CACHED && way->how != STREAMED) {
            pyslice_prefetch(row, crossing->to_ahead);
        }
        store_row(row, lines[i], crossing->to_lane, size, way->how);
    }
}

TARGET static pyslice_transpose_kernel transpose_by_lanes;

/* Moves the squares that would read past the end of the source, from a copy of what is there. */
PYSLICE_NOINLINE static void move_last(const pyslice_square *square,
                                       const pyslice_crossing *crossing, char *to,
                                       const char *from) {
    char tail[2 * PYSLICE_LANE] = {0};
    char lanes[LANES][PYSLICE_LANE][PYSLICE_LANE];
    const char *last = crossing->end - PYSLICE_LANE;
    pyslice_square packed = *square;
    memcpy(tail, last, PYSLICE_LANE);
    for (int64_t i = 0; i < square->side; i++) {
        packed.cols[i] = i * PYSLICE_LANE;
        for (int64_t lane = 0; lane < LANES; lane++) {
            const char *col = from + square->cols[i] + (lane * crossing->from_lane);
            memcpy(lanes[lane][i], col <= last ? col : tail + (col - last), PYSLICE_LANE);
        }
    }
    pyslice_crossing once = *crossing;
    once.inner.last = once.outer.last = once.from_ahead = 0;
    once.from_lane = sizeof *lanes;
    once.end = NULL;
    transpose_by_lanes(&packed, &once, to, (const char *)lanes);
}

LANEWISE void cross(const pyslice_square *square, const pyslice_crossing *shared, char *to,
                    const char *from, int side, bool picks, storing how) {
    const pyslice_crossing crossing = *shared; /* No store can alias this copy. */
    const int64_t reach = square->reach + pyslice_max((LANES - 1) * crossing.from_lane, 0);
    const uintptr_t safe = (uintptr_t)crossing.end - (uintptr_t)reach;
    recipe way = {.side = side, .picks = picks, .how = how};
    if (picks) {
        way.before = load_each_lane((const char *)square->before, 0);
        way.after = load_each_lane((const char *)square->after, 0);
    }
    PYSLICE_UNROLL
    for (int high = 0; high < 2 * HAS_PERMUTE; high++) {
        const vector a = number_bytes(false);
        const vector b = number_bytes(true);
        way.first[high] = mix(&way, a, b, 0, high);
        way.last[high] = mix(&way, a, b, count_rounds(side) - 1, high);
    }
    const pyslice_level inner = crossing.inner;
    for (int64_t outer = 0, turns = 0; outer >= 0; turns++) {
        char *target = to + (outer * crossing.outer.to);
        const char *corner = from + (outer * crossing.outer.from);
        for (int64_t left = inner.last, step = turns;; step++) {
            if (__builtin_expect(picks && (uintptr_t)corner > safe, false)) {
                move_last(square, shared, target, corner);
            } else {
                move_squares(&way, square, &crossing, target, corner, step, side);
            }
            if (__builtin_expect(left >= inner.step, true)) {
                target += inner.step * inner.to;
                corner += inner.step * inner.from;
                left -= inner.step;
            } else if (left > 0) {
                target += left * inner.to;
                corner += left * inner.from;
                left = 0;
            } else {
                break;
            }
        }
        outer = outer == crossing.outer.last ? -1 : pyslice_advance(crossing.outer, outer);
    }
}

LANEWISE void cross_as(const pyslice_square *square, const pyslice_crossing *crossing, char *to,
                       const char *from, bool picks, storing how) {
    if (square->side == 16 && how != TWELVES) {
        cross(square, crossing, to, from, 16, picks, how);
    } else if (square->side == 8 && how != TWELVES) {
        cross(square, crossing, to, from, 8, picks, how);
    } else if (square->side == 4) {
        cross(square, crossing, to, from, 4, picks, how);
    } else if (square->side == 2) {
        cross(square, crossing, to, from, 2, picks, how);
    } else {
        assert(square->side == 1);
        cross(square, crossing, to, from, 1, picks, how);
    }
}

LANEWISE void cross_either(const pyslice_square *square, const pyslice_crossing *crossing, char *to,
                           const char *from, storing how) {
    if (HAS_PICKS && square->picks) {
        cross_as(square, crossing, to, from, true, how);
    } else {
        cross_as(square, crossing, to, from, false, how);
    }
}

TARGET static void transpose_by_lanes(const pyslice_square *square,
                                      const pyslice_crossing *crossing, char *to,
                                      const char *from) {
    assert(crossing->joins || LANES <= 2);
    const bool joins = LANES > 2 || (LANES == 2 && crossing->joins);
    if (square->bytes < PYSLICE_LANE && joins) {
        cross_as(square, crossing, to, from, true, TWELVES);
    } else if (square->bytes < PYSLICE_LANE && HAS_PICKS) {
        cross_as(square, crossing, to, from, true, RAGGED);
    } else if (!joins) {
        cross_either(square, crossing, to, from, APART);
    } else if (crossing->streams) {
        cross_either(square, crossing, to, from, STREAMED);
    } else if (!square->picks && crossing->from_ahead == 0 && crossing->to_ahead == 0) {
        cross_as(square, crossing, to, from, false, CACHED);
    } else {
        cross_either(square, crossing, to, from, WHOLE);
    }
}

#endif

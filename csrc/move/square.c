/* This file shapes the square of a transpose: which loops it spans, and how its bytes are picked.
 */
#include "move/transpose.h"

#include "move/thresholds.h"
#include "platform/checked.h"

#include <assert.h>
#include <string.h>

/* This is a square while it is being shaped. Its columns and rows count cells. */
typedef struct shaping {
    pyslice_transposer *transposer;
    const pyslice_tile *tile;
    bool streams;
    int first;    /* the first loop outside the cell */
    int64_t cell; /* its bytes in the target */
    int64_t part; /* those bytes, rounded up to a power of 2 */
    int64_t cols, rows;
    int64_t lowest, room; /* where a load starts, and how many of its bytes are still free */
    int64_t row_from[PYSLICE_LANE]; /* the offset of each row in the source */
} shaping;

/* Repeats a list of offsets `times` times, each `stride` further. */
static void repeat_offsets(int64_t *offsets, int64_t count, int64_t times, int64_t stride) {
    assert(count * times <= PYSLICE_LANE);
    for (int64_t i = count; i < count * times; i++) {
        offsets[i] = offsets[i - count] + stride;
    }
}

/* Widens the load to hold `times` steps of `stride`. */
static void widen_load(shaping *shape, int64_t times, int64_t stride) {
    shape->lowest += pyslice_min((times - 1) * stride, 0);
    shape->room -= (times - 1) * pyslice_abs(stride);
}

/* Returns the loop that the square has not touched whose step in the source is the shortest, or 0
 * if none is shorter than that of the first column. */
static int find_nearest(const shaping *shape) {
    const pyslice_loop *loops = shape->tile->loops;
    int64_t least = pyslice_min(pyslice_abs(loops[shape->first].from), PYSLICE_LANE + 1);
    int nearest = 0;
    for (int i = shape->first + 1; i < shape->tile->depth; i++) {
        const int64_t stride = pyslice_abs(loops[i].from);
        if (shape->transposer->takes[i] == 1 && stride != 0 && stride < least) {
            least = stride;
            nearest = i;
        }
    }
    return nearest;
}

/* Takes as many rows as one load holds, and at most `side`. They go upwards in the source. */
static void take_rows(shaping *shape, int loop, int side) {
    pyslice_transposer *transposer = shape->transposer;
    int64_t *rows = transposer->square.rows;
    rows[0] = shape->row_from[0] = 0;
    shape->rows = 1;
    transposer->row_loop = loop;
    for (; loop != 0; loop = find_nearest(shape)) {
        pyslice_loop steps = shape->tile->loops[loop];
        const int most = (int)pyslice_min(steps.count, side / (int)shape->rows);
        const int64_t times =
            pyslice_min(most, ((int)shape->room / (int)pyslice_abs(steps.from)) + 1);
        if (times == 1) {
            return;
        }
        widen_load(shape, times, steps.from);
        if (steps.from < 0) {
            for (int64_t i = 0; i < shape->rows; i++) {
                rows[i] += (times - 1) * steps.to;
                shape->row_from[i] += (times - 1) * steps.from;
            }
            steps = (pyslice_loop){times, -steps.to, -steps.from};
        }
        repeat_offsets(rows, shape->rows, times, steps.to);
        repeat_offsets(shape->row_from, shape->rows, times, steps.from);
        shape->rows *= times;
        transposer->takes[loop] = times;
        transposer->row_loop = loop;
    }
}

/* Takes as many columns as follow each other in the target, and at most `side`. */
static void take_cols(shaping *shape, int side) {
    pyslice_transposer *transposer = shape->transposer;
    transposer->square.cols[0] = 0;
    shape->cols = 1;
    transposer->col_loop = shape->first;
    for (int i = shape->first; i < shape->tile->depth && transposer->takes[i] == 1; i++) {
        const pyslice_loop steps = shape->tile->loops[i];
        const int64_t times = pyslice_min(steps.count, side / (int)shape->cols);
        if (steps.to != shape->cols * shape->cell) {
            return;
        }
        repeat_offsets(transposer->square.cols, shape->cols, times, steps.from);
        shape->cols *= times;
        transposer->takes[i] = times;
        transposer->col_loop = i;
        if (times < steps.count) {
            return;
        }
    }
}

/* Makes a part out of several columns, if one load holds all their rows. This is how pixels go to
 * planes. Returns how many columns that is. */
static int64_t group_cols(shaping *shape) {
    pyslice_square *square = &shape->transposer->square;
    const int64_t stride = shape->tile->loops[shape->first].from;
    int64_t group = 1;
    while (shape->transposer->takes[shape->first] == shape->cols &&
           shape->cols % (2 * group) == 0 && square->side >= 2 * shape->rows &&
           ((2 * group) - 1) * pyslice_abs(stride) <= shape->room) {
        group *= 2;
        square->side /= 2;
    }
    widen_load(shape, group, stride);
    if (group > 1) {
        shape->cols /= group;
        repeat_offsets(square->cols, 1, shape->cols, group * stride);
    }
    return group;
}

/* Makes a part out of several rows, if one store holds all their columns. This is how planes become
 * pixels. Returns how many rows that is. */
static int64_t group_rows(shaping *shape) {
    pyslice_transposer *transposer = shape->transposer;
    pyslice_square *square = &transposer->square;
    const pyslice_loop steps = shape->tile->loops[transposer->row_loop];
    if (transposer->takes[transposer->row_loop] != shape->rows ||
        steps.to != shape->cols * shape->cell) {
        return 1;
    }
    int64_t group = 1;
    for (; square->side >= 2 * shape->cols && shape->rows >= 2 * group; square->side /= 2) {
        group *= 2;
    }
    if (group > 1) {
        const int64_t rest = shape->rows & (group - 1);
        shape->lowest -= pyslice_min(rest * steps.from, 0);
        transposer->takes[transposer->row_loop] = shape->rows -= rest;
        square->rows[0] = shape->row_from[0] = 0;
        repeat_offsets(square->rows, 1, shape->rows / group, group * steps.to);
        repeat_offsets(shape->row_from, 1, shape->rows, steps.from);
    }
    return group;
}

/* Fills the picks that bring a load's cells to their parts. Returns whether they move any. */
static bool pick_before(const shaping *shape, int64_t group) {
    uint8_t *picks = shape->transposer->square.before;
    const pyslice_loop *loops = shape->tile->loops;
    const int64_t unit = loops[0].count;
    int64_t bytes[PYSLICE_LANE] = {-shape->lowest};
    repeat_offsets(bytes, 1, unit, 1);
    repeat_offsets(bytes, unit, shape->first == 2 ? loops[1].count : 1, loops[1].from);
    repeat_offsets(bytes, shape->cell, group, loops[shape->first].from);
    memset(picks, 0, PYSLICE_LANE);
    for (int64_t row = 0; row < shape->rows; row++) {
        for (int64_t i = 0; i < shape->cell * group; i++) {
            picks[(row * shape->part * group) + i] = (uint8_t)(shape->row_from[row] + bytes[i]);
        }
    }
    return memcmp(picks, "\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17", PYSLICE_LANE) != 0;
}

/* Fills the picks that bring the parts of a row to the target's order, without their padding. */
static void pick_after(const shaping *shape, int64_t col_group, int64_t row_group) {
    pyslice_square *square = &shape->transposer->square;
    const int64_t run = shape->cell * col_group;
    int64_t bytes[PYSLICE_LANE] = {0};
    repeat_offsets(bytes, 1, run, 1);
    repeat_offsets(bytes, run, shape->cols, shape->part * col_group * row_group);
    repeat_offsets(bytes, run * shape->cols, row_group, shape->part);
    for (int i = 0; i < PYSLICE_LANE; i++) {
        square->after[i] =
            (uint8_t)bytes[i < PYSLICE_LANE / 2 ? i : i + square->bytes - PYSLICE_LANE];
    }
}

/* Returns whether squares are faster than single units. One of only a few units gains just from
 * joining its stores with its neighbours'. One of a single unit gains just from its prefetching. */
static bool pays(const shaping *shape, int64_t col_group) {
    const pyslice_transposer *transposer = shape->transposer;
    if (shape->part == PYSLICE_LANE) {
        return shape->first == 2 ||
               (transposer->prefetches && (shape->cell < PYSLICE_LANE || shape->streams) &&
                !pyslice_is_thin(transposer, shape->tile) &&
                shape->tile->loops[1].count >= SHORT_LOOP);
    }
    return shape->rows > 1 && shape->rows * col_group * shape->part >= SQUARE_LOAD_BYTES &&
           (shape->rows * shape->cols * col_group >= SQUARE_CELLS || shape->first == 2 ||
            !pyslice_is_thin(transposer, shape->tile));
}

static bool shape_square(shaping *shape, int row_loop) {
    pyslice_transposer *transposer = shape->transposer;
    pyslice_square *square = &transposer->square;
    square->side = PYSLICE_LANE;
    for (shape->part = 1; shape->part < shape->cell; shape->part *= 2) {
        square->side /= 2;
    }
    take_rows(shape, row_loop, square->side);
    take_cols(shape, square->side);
    const int64_t row_group = group_rows(shape);
    const int64_t col_group = row_group == 1 ? group_cols(shape) : 1;
    square->row_count = (int)shape->rows / (int)row_group;
    square->bytes = (int)(shape->cols * col_group * row_group * shape->cell);
    if (square->bytes < PYSLICE_LANE / 2 || !pays(shape, col_group)) {
        return false;
    }
    square->reach = 0;
    for (int64_t i = square->side - 1; i >= 0; i--) { /* Spare columns repeat the first. */
        square->cols[i] = shape->lowest + (i < shape->cols ? square->cols[i] : 0);
        square->reach = pyslice_max(square->reach, square->cols[i] + PYSLICE_LANE);
    }
    const bool in_order = square->bytes == PYSLICE_LANE && row_group == 1;
    square->picks = pick_before(shape, col_group) || !in_order;
    if (square->picks && transposer->kernels->shuffle == NULL) {
        return false;
    }
    if (square->picks) {
        pick_after(shape, col_group, row_group);
    }
    transposer->joins = in_order || (square->bytes == 12 && square->side <= 4 && row_group == 1);
    return true;
}

bool pyslice_prepare_transpose(pyslice_transposer *transposer, const pyslice_policy *policy,
                               const pyslice_tile *tile, pyslice_span source) {
    if (policy->kernels->transpose == NULL ||
        (source.low != NULL && source.high - source.low < PYSLICE_LANE)) {
        return false;
    }
    transposer->kernels = policy->kernels;
    transposer->prefetches = policy->prefetch;
    transposer->end = source.high;
    for (int i = 0; i < PYSLICE_TILE_DEPTH; i++) {
        transposer->takes[i] = 1;
    }
    shaping shape;
    shape.transposer = transposer;
    shape.tile = tile;
    shape.streams = policy->stream;
    shape.cell = 1;
    shape.lowest = 0;
    shape.room = PYSLICE_LANE - 1;
    for (shape.first = 1; shape.first <= 2 && shape.first + 1 < tile->depth; shape.first++) {
        const pyslice_loop inner = tile->loops[shape.first - 1];
        transposer->takes[shape.first - 1] = inner.count;
        shape.cell *= inner.count;
        widen_load(&shape, inner.count, inner.from);
        if (shape.room < 0 || shape.cell > PYSLICE_LANE ||
            tile->loops[shape.first].to != shape.cell) {
            return false;
        }
        const int row_loop = find_nearest(&shape);
        if (row_loop != 0) {
            return shape_square(&shape, row_loop);
        }
    }
    return false;
}

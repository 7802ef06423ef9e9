/* The whole is seen as rows, each holding the split axis and the axes inside it. A tile is a few
 * rows, and every piece takes its turn at a tile while that is in the cache. */
#include "core/move/weave.h"

#include "core/checked.h"
#include "core/move/mover.h"
#include "platform/pool.h"

#include <string.h>

enum { MAX_STRANDS = 8, MAX_OUTER = 4 };

/* A piece that has data. */
typedef struct strand {
    const pyslice_piece *piece;
    int64_t row_bytes;
    int64_t strides[MAX_OUTER];
    char *to; /* for the first row */
    const char *from;
    bool staged;
    pyslice_mover mover;
} strand;

typedef struct job {
    pyslice_policy policy;
    bool joins;
    char *whole;
    int outer_rank; /* the axes outside the split axis, merged, the rows first */
    int64_t lengths[MAX_OUTER], strides[MAX_OUTER];
    int64_t row_bytes;
    int64_t extent, tiles_per_row;
    bool has_gaps;    /* of a join: positions that no strand covers */
    bool staged;      /* of a join: the whole's tiles */
    bool interleaves; /* of a join: `pattern` takes a window from each strand */
    pyslice_pattern pattern;
    int count;
    strand strands[MAX_STRANDS];
} job;

static bool find_strands(job *work, const pyslice_partition *partition) {
    int64_t covered = 0;
    work->count = 0;
    for (int64_t i = 0; i < partition->count; i++) {
        const pyslice_piece *piece = &partition->pieces[i];
        if (piece->count > 0 && piece->data != NULL) {
            if (work->count == MAX_STRANDS) {
                return false;
            }
            work->strands[work->count++].piece = piece;
            covered += piece->count;
        }
    }
    work->has_gaps = work->joins && covered < partition->whole->shape[partition->axis];
    return work->count > 0;
}

static bool continues_outer(const job *work, int axis, int64_t stride) {
    const int last = work->outer_rank - 1;
    bool continues = last >= 0 && stride == work->lengths[last] * work->strides[last];
    for (int s = 0; s < work->count && continues; s++) {
        const strand *next = &work->strands[s];
        continues = next->piece->strides[axis] == work->lengths[last] * next->strides[last];
    }
    return continues;
}

/* Moves the axes whose strides are longer than the split axis's out of `row_shape`. */
static bool find_outer_axes(job *work, const pyslice_partition *partition, int64_t *row_shape) {
    const pyslice_array *whole = partition->whole;
    const int64_t inside = pyslice_abs(whole->strides[partition->axis]);
    work->outer_rank = 0;
    for (;;) {
        int axis = -1;
        for (int i = 0; i < whole->rank; i++) {
            const int64_t stride = pyslice_abs(whole->strides[i]);
            if (row_shape[i] > 1 && stride > inside &&
                (axis < 0 || stride < pyslice_abs(whole->strides[axis]))) {
                axis = i;
            }
        }
        if (axis < 0) {
            return work->outer_rank > 0;
        }
        row_shape[axis] = 1;
        if (continues_outer(work, axis, whole->strides[axis])) {
            work->lengths[work->outer_rank - 1] *= whole->shape[axis];
            continue;
        }
        if (work->outer_rank == MAX_OUTER) {
            return false;
        }
        work->lengths[work->outer_rank] = whole->shape[axis];
        work->strides[work->outer_rank] = whole->strides[axis];
        for (int s = 0; s < work->count; s++) {
            work->strands[s].strides[work->outer_rank] = work->strands[s].piece->strides[axis];
        }
        work->outer_rank++;
    }
}

static bool prepare_strand(job *work, strand *one, const pyslice_array *row, int axis,
                           int64_t *row_shape) {
    const pyslice_piece *piece = one->piece;
    pyslice_array part = *row;
    pyslice_array own = *row;
    pyslice_nest nest;
    row_shape[axis] = piece->count;
    part.data += piece->start * row->strides[axis];
    own.data = piece->data;
    own.strides = piece->strides;
    if (!pyslice_build_nest(&nest, work->joins ? &part : &own, work->joins ? &own : &part) ||
        nest.depth >= PYSLICE_TILE_DEPTH) {
        return false;
    }
    const int depth = nest.depth;
    const pyslice_loop last = nest.loops[depth - 1];
    one->to = nest.to;
    one->from = nest.from;
    one->row_bytes = pyslice_count_bytes(nest.loops, depth);
    for (int i = 0; i < work->outer_rank; i++) {
        nest.loops[depth + i] =
            work->joins ? (pyslice_loop){work->lengths[i], work->strides[i], one->strides[i]}
                        : (pyslice_loop){work->lengths[i], one->strides[i], work->strides[i]};
    }
    /* The rows must be outermost in the piece too. */
    const pyslice_loop rows = nest.loops[depth];
    if (rows.to < last.count * last.to ||
        (rows.from != 0 && pyslice_abs(rows.from) < pyslice_abs(last.from))) {
        return false;
    }
    const bool prefetch = work->policy.prefetch;
    const bool minor = one->row_bytes < work->row_bytes / 8; /* not worth streaming */
    pyslice_errand errand = {
        .action = PYSLICE_COPY,
        .source = pyslice_source_span(nest.from, nest.loops, depth + work->outer_rank),
        .bytes = pyslice_count_bytes(nest.loops, depth + work->outer_rank),
        .to_ahead = prefetch && !work->staged ? work->extent * rows.to : 0,
        .from_ahead = prefetch ? work->extent * rows.from : 0,
        .stream_to = work->staged || work->has_gaps || (minor && !work->joins) ? NULL : nest.to,
    };
    const pyslice_tile tile = pyslice_cut_tile(nest.loops, depth + 1, work->extent);
    pyslice_prepare_mover(&one->mover, &work->policy, &tile, &errand);
    one->staged = !work->joins && work->policy.stream && !minor && !one->mover.streams &&
                  pyslice_fills_target(nest.loops, depth + 1) &&
                  work->extent * one->row_bytes <= PYSLICE_STAGE_BYTES;
    if (one->staged) {
        one->mover.to_ahead = 0;
    }
    return true;
}

/* Planes of a few bytes each are joined by one shuffle, with a window on each of them. */
static bool prepare_interleave(job *work) {
    const pyslice_kernels *kernels = work->policy.kernels;
    const int64_t rows = kernels->vector / work->row_bytes;
    pyslice_pattern *pattern = &work->pattern;
    if (rows < 2 || work->count > PYSLICE_MAX_WINDOWS) {
        return false;
    }
    memset(pattern->picks, PYSLICE_PICK_NONE, sizeof pattern->picks);
    pattern->windows = work->count;
    pattern->to_step = rows * work->row_bytes;
    for (int s = 0; s < work->count; s++) {
        const strand *plane = &work->strands[s];
        const int64_t bytes = plane->row_bytes;
        if (plane->strides[0] != bytes || plane->mover.tile.loops[0].count != bytes ||
            plane->mover.tile.depth != 2) {
            return false;
        }
        pattern->from_steps[s] = rows * bytes;
        for (int64_t i = 0; i < rows * bytes; i++) {
            const int64_t place = (i / bytes * work->row_bytes) + (plane->to - work->whole);
            pattern->picks[s][place + (i % bytes)] = (uint8_t)i;
        }
    }
    return true;
}

/* Where a tile starts, from the first row of the whole and of each strand. */
typedef struct place {
    int64_t rows;
    int64_t whole;
    int64_t strands[MAX_STRANDS];
} place;

static place find_place(const job *work, int64_t tile) {
    place found = {0};
    int64_t index = tile % work->tiles_per_row * work->extent;
    int64_t rest = tile / work->tiles_per_row;
    found.rows = pyslice_min(work->extent, work->lengths[0] - index);
    for (int i = 0; i < work->outer_rank; i++) {
        if (i > 0) {
            index = rest % work->lengths[i];
            rest /= work->lengths[i];
        }
        found.whole += index * work->strides[i];
        for (int s = 0; s < work->count; s++) {
            found.strands[s] += index * work->strands[s].strides[i];
        }
    }
    return found;
}

/* Returns how many of the tile's rows it did: those whose vectors stay inside the tile. */
static int64_t interleave(const job *work, const place *at, char *to) {
    const pyslice_pattern *pattern = &work->pattern;
    const int64_t vector = work->policy.kernels->vector;
    pyslice_sweep sweep = {.to = to, .steps = INT64_MAX, .last_bytes = pattern->to_step, .rows = 1};
    for (int s = 0; s < work->count; s++) {
        const int64_t spare = (at->rows * work->strands[s].row_bytes) - vector;
        sweep.steps =
            pyslice_min(sweep.steps, spare < 0 ? 0 : (spare / pattern->from_steps[s]) + 1);
        sweep.from[s] = work->strands[s].from + at->strands[s];
    }
    sweep.from_ahead = work->strands[0].mover.from_ahead;
    /* A last vector that reads up to the tile's end may hold fewer rows than it seems to. */
    const int64_t spare = (at->rows * work->row_bytes) - vector;
    sweep.steps = pyslice_min(sweep.steps, spare < 0 ? 0 : (spare / pattern->to_step) + 1);
    if (sweep.steps == 0) {
        return 0;
    }
    work->policy.kernels->shuffle(pattern, &sweep);
    return sweep.steps * (pattern->to_step / work->row_bytes);
}

static void join_tile(const job *work, const place *at, char *stage) {
    char *to = work->staged ? stage : work->whole + at->whole;
    const int64_t done = work->interleaves ? interleave(work, at, to) : 0;
    const int64_t counts[PYSLICE_CUTS] = {at->rows - done, 1};
    char *rest = to + (done * work->row_bytes);
    if (work->has_gaps) {
        memset(rest, 0, (size_t)(counts[0] * work->row_bytes));
    }
    for (int s = 0; s < work->count && counts[0] > 0; s++) {
        const strand *next = &work->strands[s];
        pyslice_run_mover(&next->mover, rest + (next->to - work->whole),
                          next->from + at->strands[s] + (done * next->strides[0]), counts, NULL);
    }
    if (work->staged) {
        pyslice_drain(&work->policy, work->whole + at->whole, stage, at->rows * work->row_bytes);
    }
}

static void split_tile(const job *work, const place *at, char *stage) {
    const int64_t counts[PYSLICE_CUTS] = {at->rows, 1};
    for (int s = 0; s < work->count; s++) {
        const strand *next = &work->strands[s];
        char *to = next->to + at->strands[s];
        pyslice_run_mover(&next->mover, next->staged ? stage : to, next->from + at->whole, counts,
                          NULL);
        if (next->staged) {
            pyslice_drain(&work->policy, to, stage, at->rows * next->row_bytes);
        }
    }
}

static void weave_tiles(const void *context, int64_t begin, int64_t end) {
    const job *work = context;
    _Alignas(PYSLICE_LINE) char stage[PYSLICE_STAGE_BYTES];
    for (int64_t tile = begin; tile < end; tile++) {
        const place at = find_place(work, tile);
        (work->joins ? join_tile : split_tile)(work, &at, stage);
    }
    pyslice_finish(&work->policy);
}

static bool prepare_strands(job *work, const pyslice_array *row, int axis, int64_t *row_shape,
                            int64_t tile_bytes) {
    work->extent = pyslice_min(pyslice_tile_extent(work->row_bytes, tile_bytes), work->lengths[0]);
    work->tiles_per_row = pyslice_ceil_div(work->lengths[0], work->extent);
    for (int s = 0; s < work->count; s++) {
        if (!prepare_strand(work, &work->strands[s], row, axis, row_shape)) {
            return false;
        }
    }
    return true;
}

bool pyslice_weave(const pyslice_partition *partition, const pyslice_policy *policy) {
    const pyslice_array *whole = partition->whole;
    int64_t row_shape[PYSLICE_MAX_RANK];
    job work;
    work.policy = *policy;
    work.joins = partition->joins;
    work.whole = whole->data;
    work.staged = false;
    memcpy(row_shape, whole->shape, (size_t)whole->rank * sizeof *row_shape);
    pyslice_array row = *whole;
    row.shape = row_shape;
    pyslice_nest nest;
    if (!find_strands(&work, partition) || !find_outer_axes(&work, partition, row_shape) ||
        !pyslice_build_nest(&nest, &row, &row)) {
        return false;
    }
    work.row_bytes = pyslice_count_bytes(nest.loops, nest.depth);
    const bool dense =
        nest.depth == 1 && nest.to == whole->data && work.strides[0] == work.row_bytes;
    const int64_t tile_bytes = policy->stream ? policy->stream_bytes : policy->tile_bytes;
    if (work.row_bytes > policy->tile_bytes || (work.has_gaps && !dense) ||
        !prepare_strands(&work, &row, partition->axis, row_shape, tile_bytes)) {
        return false;
    }
    for (int s = 0; s < work.count; s++) {
        work.staged |= work.joins && dense && policy->stream && !work.strands[s].mover.streams;
    }
    if (work.staged && !prepare_strands(&work, &row, partition->axis, row_shape, tile_bytes)) {
        return false;
    }
    work.interleaves = work.joins && dense && prepare_interleave(&work);
    int64_t tiles = work.tiles_per_row;
    for (int i = 1; i < work.outer_rank; i++) {
        tiles *= work.lengths[i];
    }
    pyslice_parallel_for(weave_tiles, &work, tiles, policy->threads);
    return true;
}

/* The whole is seen as rows, each holding the split axis and the axes inside it. A tile is a few
 * rows, and every piece takes its turn at a tile while that is in the cache. */
#include "move/fused_split.h"

#include "move/mover.h"
#include "move/planes.h"
#include "platform/checked.h"
#include "platform/pool.h"

#include <string.h>

enum {
    MAX_STRANDS = 8,
    MAX_OUTER = 4,
    /* Strands this wide share next to no lines, so a tile need not fit the cache. */
    WIDE_BYTES = 1024,
};

/* A piece that has data. */
typedef struct strand {
    const pyslice_piece *piece;
    int64_t row_bytes;
    int64_t strides[MAX_OUTER];
    char *to; /* for the first row */
    const char *from;
    bool is_contiguous; /* within a row, on both sides */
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
    bool has_gaps; /* of a join: positions that no strand covers */
    bool staged;   /* of a join: the whole's tiles */
    bool has_planes;
    pyslice_planes planes;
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
            /* The widest goes first, and brings each tile into the cache for the rest. */
            int slot = work->count++;
            for (; slot > 0 && work->strands[slot - 1].piece->count < piece->count; slot--) {
                work->strands[slot].piece = work->strands[slot - 1].piece;
            }
            work->strands[slot].piece = piece;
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
    one->is_contiguous = depth == 1;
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
    const bool prefetch = work->policy.prefetch &&
                          (work->joins || one == work->strands || one->row_bytes > PYSLICE_LINE);
    const bool minor = one->row_bytes < work->row_bytes / 8; /* not worth streaming */
    pyslice_errand errand = {
        .action = PYSLICE_COPY,
        .source = pyslice_source_span(nest.from, nest.loops, depth + work->outer_rank),
        .bytes = pyslice_count_bytes(nest.loops, depth + work->outer_rank),
        .from_ahead = prefetch ? pyslice_look_ahead(nest.loops, depth + 1, PYSLICE_FROM) : 0,
        .stream_to = work->staged || work->has_gaps || (minor && !work->joins) ? NULL : nest.to,
    };
    const pyslice_tile tile = pyslice_cut_tile(nest.loops, depth + 1, work->extent);
    pyslice_prepare_mover(&one->mover, &work->policy, &tile, &errand);
    one->staged = !work->joins && work->policy.stream && !minor && !one->mover.streams &&
                  pyslice_fills_target(nest.loops, depth + 1) &&
                  work->extent * one->row_bytes <= PYSLICE_STAGE_BYTES;
    return true;
}

/* Whether every strand is one run of bytes, and a contiguous part of each row of the whole. */
static bool prepare_planes(job *work) {
    pyslice_planes *planes = &work->planes;
    if (work->count > PYSLICE_MAX_WINDOWS) {
        return false;
    }
    planes->count = work->count;
    planes->row_bytes = work->row_bytes;
    planes->streams = work->policy.stream && (!work->joins || (uintptr_t)work->whole % 16 == 0);
    for (int s = 0; s < work->count; s++) {
        const strand *next = &work->strands[s];
        if (!next->is_contiguous || next->strides[0] != next->row_bytes) {
            return false;
        }
        planes->offsets[s] = (work->joins ? next->to : next->from) - work->whole;
        planes->widths[s] = next->row_bytes;
    }
    return (work->joins ? pyslice_prepare_interleave : pyslice_prepare_deal)(planes,
                                                                             work->policy.kernels);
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

static void join_tile(const job *work, const place *at, char *stage) {
    char *to = work->staged ? stage : work->whole + at->whole;
    int64_t done = 0;
    if (work->has_planes) {
        const char *planes[PYSLICE_MAX_WINDOWS];
        for (int s = 0; s < work->count; s++) {
            planes[s] = work->strands[s].from + at->strands[s];
        }
        done = pyslice_interleave(&work->planes, to, planes, at->rows);
    }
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
    int64_t done = 0;
    if (work->has_planes) {
        char *planes[PYSLICE_MAX_WINDOWS];
        for (int s = 0; s < work->count; s++) {
            planes[s] = work->strands[s].to + at->strands[s];
        }
        done = pyslice_deal(&work->planes, planes, work->whole + at->whole, at->rows);
    }
    const int64_t counts[PYSLICE_CUTS] = {at->rows - done, 1};
    for (int s = 0; s < work->count && counts[0] > 0; s++) {
        const strand *next = &work->strands[s];
        char *to = next->to + at->strands[s] + (done * next->strides[0]);
        pyslice_run_mover(&next->mover, next->staged ? stage : to,
                          next->from + at->whole + (done * work->strides[0]), counts, NULL);
        if (next->staged) {
            pyslice_drain(&work->policy, to, stage, counts[0] * next->row_bytes);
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
    bool all_stream = true;
    bool all_wide = true;
    for (int s = 0; s < work.count; s++) {
        all_stream &= work.strands[s].mover.streams;
        all_wide &= work.strands[s].mover.tile.loops[0].count >= WIDE_BYTES;
    }
    work.has_planes = dense && prepare_planes(&work);
    const bool planes_stream = work.has_planes && work.planes.streams;
    work.staged = work.joins && dense && policy->stream && !all_stream && !planes_stream;
    if (work.staged || (all_stream && all_wide)) {
        (void)prepare_strands(&work, &row, partition->axis, row_shape,
                              work.staged ? tile_bytes : policy->large_bytes);
    }
    int64_t tiles = work.tiles_per_row;
    for (int i = 1; i < work.outer_rank; i++) {
        tiles *= work.lengths[i];
    }
    pyslice_parallel_for(weave_tiles, &work, tiles, policy->threads);
    return true;
}

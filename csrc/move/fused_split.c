/* The whole is seen as rows, each of which holds the split axis and the axes inside it. A tile is a
 * few rows. Every piece takes its turn at a tile while that tile is in the cache. */
#include "move/fused_split.h"

#include "move/mover.h"
#include "move/planes.h"
#include "move/thresholds.h"
#include "platform/checked.h"
#include "platform/pool.h"

#include <assert.h>
#include <string.h>

/* This describes a piece that has data. */
typedef struct fused_piece {
    const pyslice_piece *given;
    int64_t row_bytes;
    int64_t strides[MAX_OUTER_AXES];
    char *to; /* `to` and `from` are the addresses in the first row. */
    const char *from;
    bool is_contiguous; /* Within a row, it is one run of bytes on both sides. */
    bool buffered;
    pyslice_mover mover;
} fused_piece;

typedef struct fused_move {
    pyslice_policy policy;
    bool joins;
    char *whole;
    /* The outer axes are those outside the split axis, merged. The first counts the rows. */
    int outer_rank;
    int64_t lengths[MAX_OUTER_AXES], strides[MAX_OUTER_AXES];
    int64_t row_bytes;
    int64_t extent, tiles_per_row;
    bool has_gaps; /* In a join, no piece covers some of the positions. */
    bool buffered; /* In a join, each tile is put together in a buffer. */
    bool has_planes;
    pyslice_planes planes;
    int count;
    fused_piece pieces[MAX_FUSED_PIECES];
} fused_move;

static bool find_pieces(fused_move *work, const pyslice_partition *partition) {
    int64_t covered = 0;
    work->count = 0;
    for (int64_t i = 0; i < partition->count; i++) {
        const pyslice_piece *piece = &partition->pieces[i];
        if (piece->count > 0 && piece->data != NULL) {
            if (work->count == MAX_FUSED_PIECES) {
                return false;
            }
            /* The widest piece goes first, and brings each tile into the cache for the others. */
            int slot = work->count++;
            for (; slot > 0 && work->pieces[slot - 1].given->count < piece->count; slot--) {
                work->pieces[slot].given = work->pieces[slot - 1].given;
            }
            work->pieces[slot].given = piece;
            covered += piece->count;
        }
    }
    work->has_gaps = work->joins && covered < partition->whole->shape[partition->axis];
    return work->count > 0;
}

static bool continues_outer(const fused_move *work, int axis, int64_t stride) {
    const int last = work->outer_rank - 1;
    bool continues = last >= 0 && stride == work->lengths[last] * work->strides[last];
    for (int s = 0; s < work->count && continues; s++) {
        const fused_piece *next = &work->pieces[s];
        continues = next->given->strides[axis] == work->lengths[last] * next->strides[last];
    }
    return continues;
}

/* Finds the outer axes, whose strides are longer than the split axis's, and gives them length 1 in
 * `row_shape`. Returns false if there are none, or too many. */
static bool find_outer_axes(fused_move *work, const pyslice_partition *partition,
                            int64_t *row_shape) {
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
        if (work->outer_rank == MAX_OUTER_AXES) {
            return false;
        }
        work->lengths[work->outer_rank] = whole->shape[axis];
        work->strides[work->outer_rank] = whole->strides[axis];
        for (int s = 0; s < work->count; s++) {
            work->pieces[s].strides[work->outer_rank] = work->pieces[s].given->strides[axis];
        }
        work->outer_rank++;
    }
}

/* Prepares a piece's mover, or returns false if the piece's rows are not outermost. In a split,
 * narrow pieces share cache lines with the first piece, and leave the prefetching to it. A piece
 * that should stream, but whose rows are too short for that, is gathered in the buffer. */
static bool prepare_piece(fused_move *work, fused_piece *one, const pyslice_array *row, int axis,
                          int64_t *row_shape) {
    const pyslice_piece *piece = one->given;
    pyslice_array part = *row;
    pyslice_array own = *row;
    pyslice_nest nest;
    row_shape[axis] = piece->count;
    part.data += piece->start * row->strides[axis];
    own.data = piece->data;
    own.strides = piece->strides;
    if (!pyslice_build_nest(&nest, work->joins ? &part : &own, work->joins ? &own : &part, false) ||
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
                          (work->joins || one == work->pieces || one->row_bytes > PYSLICE_LINE);
    const bool minor = one->row_bytes < work->row_bytes / MINOR_PIECE_DIVISOR;
    pyslice_move_request request = {
        .operation = pyslice_copying,
        .source = pyslice_source_span(nest.from, nest.loops, depth + work->outer_rank),
        .bytes = pyslice_count_bytes(nest.loops, depth + work->outer_rank),
        .from_ahead = prefetch ? pyslice_look_ahead(nest.loops, depth + 1, PYSLICE_FROM) : 0,
        .stream_to = work->buffered || work->has_gaps || (minor && !work->joins) ? NULL : nest.to,
    };
    const pyslice_tile tile = pyslice_make_tile(nest.loops, depth + 1, work->extent);
    pyslice_prepare_mover(&one->mover, &work->policy, &tile, &request);
    one->buffered = !work->joins && work->policy.stream && !minor && !one->mover.streams &&
                    pyslice_fills_target(nest.loops, depth + 1) &&
                    work->extent * one->row_bytes <= BUFFER_BYTES;
    return true;
}

/* Prepares to move the pieces as planes. Returns false unless every piece is one run of bytes, and
 * a contiguous part of each row of the whole. */
static bool prepare_planes(fused_move *work) {
    pyslice_planes *planes = &work->planes;
    if (work->count > PYSLICE_MAX_WINDOWS) {
        return false;
    }
    planes->count = work->count;
    planes->row_bytes = work->row_bytes;
    planes->streams =
        work->policy.stream && (!work->joins || (uintptr_t)work->whole % STREAM_ALIGNMENT == 0);
    for (int s = 0; s < work->count; s++) {
        const fused_piece *next = &work->pieces[s];
        if (!next->is_contiguous || next->strides[0] != next->row_bytes) {
            return false;
        }
        planes->offsets[s] = (work->joins ? next->to : next->from) - work->whole;
        planes->widths[s] = next->row_bytes;
    }
    return (work->joins ? pyslice_prepare_interleave
                        : pyslice_prepare_deinterleave)(planes, work->policy.kernels);
}

/* This says where a tile starts, as offsets from the first row of the whole and of each piece. */
typedef struct place {
    int64_t rows;
    int64_t whole;
    int64_t pieces[MAX_FUSED_PIECES];
} place;

static place find_place(const fused_move *work, int64_t tile) {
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
            found.pieces[s] += index * work->pieces[s].strides[i];
        }
    }
    return found;
}

static void join_tile(const fused_move *work, const place *at, char *buffer) {
    assert(!work->buffered || at->rows * work->row_bytes <= BUFFER_BYTES);
    char *to = work->buffered ? buffer : work->whole + at->whole;
    int64_t done = 0;
    if (work->has_planes) {
        const char *planes[PYSLICE_MAX_WINDOWS];
        for (int s = 0; s < work->count; s++) {
            planes[s] = work->pieces[s].from + at->pieces[s];
        }
        done = pyslice_interleave(&work->planes, to, planes, at->rows);
    }
    const int64_t counts[PYSLICE_MAX_PARTIAL] = {at->rows - done, 1};
    char *rest = to + (done * work->row_bytes);
    if (work->has_gaps) {
        memset(rest, 0, (size_t)(counts[0] * work->row_bytes));
    }
    for (int s = 0; s < work->count && counts[0] > 0; s++) {
        const fused_piece *next = &work->pieces[s];
        pyslice_run_mover(&next->mover, rest + (next->to - work->whole),
                          next->from + at->pieces[s] + (done * next->strides[0]), counts, NULL);
    }
    if (work->buffered) {
        pyslice_write_buffer(&work->policy, work->whole + at->whole, buffer,
                             at->rows * work->row_bytes);
    }
}

static void split_tile(const fused_move *work, const place *at, char *buffer) {
    int64_t done = 0;
    if (work->has_planes) {
        char *planes[PYSLICE_MAX_WINDOWS];
        for (int s = 0; s < work->count; s++) {
            planes[s] = work->pieces[s].to + at->pieces[s];
        }
        done = pyslice_deinterleave(&work->planes, planes, work->whole + at->whole, at->rows);
    }
    const int64_t counts[PYSLICE_MAX_PARTIAL] = {at->rows - done, 1};
    for (int s = 0; s < work->count && counts[0] > 0; s++) {
        const fused_piece *next = &work->pieces[s];
        char *to = next->to + at->pieces[s] + (done * next->strides[0]);
        assert(!next->buffered || counts[0] * next->row_bytes <= BUFFER_BYTES);
        pyslice_run_mover(&next->mover, next->buffered ? buffer : to,
                          next->from + at->whole + (done * work->strides[0]), counts, NULL);
        if (next->buffered) {
            pyslice_write_buffer(&work->policy, to, buffer, counts[0] * next->row_bytes);
        }
    }
}

static void move_fused_tiles(const void *context, int64_t begin, int64_t end) {
    const fused_move *work = context;
    _Alignas(PYSLICE_LINE) char buffer[BUFFER_BYTES];
    for (int64_t tile = begin; tile < end; tile++) {
        const place at = find_place(work, tile);
        (work->joins ? join_tile : split_tile)(work, &at, buffer);
    }
    pyslice_finish(&work->policy);
}

static bool prepare_pieces(fused_move *work, const pyslice_array *row, int axis, int64_t *row_shape,
                           int64_t tile_bytes) {
    work->extent = pyslice_min(pyslice_tile_extent(work->row_bytes, tile_bytes), work->lengths[0]);
    work->tiles_per_row = pyslice_ceil_div(work->lengths[0], work->extent);
    for (int s = 0; s < work->count; s++) {
        if (!prepare_piece(work, &work->pieces[s], row, axis, row_shape)) {
            return false;
        }
    }
    return true;
}

/* A move is fused if a row fits a tile, and any gaps can be zeroed as one run. A join that should
 * stream, but cannot do so piece by piece, is put together in the buffer. Planes get large tiles,
 * and so do wide pieces that all stream, since they leave nothing in the cache for each other. */
bool pyslice_try_fused_split(const pyslice_partition *partition, const pyslice_policy *policy) {
    const pyslice_array *whole = partition->whole;
    int64_t row_shape[PYSLICE_MAX_RANK];
    fused_move work;
    work.policy = *policy;
    work.joins = partition->joins;
    work.whole = whole->data;
    work.buffered = false;
    memcpy(row_shape, whole->shape, (size_t)whole->rank * sizeof *row_shape);
    pyslice_array row = *whole;
    row.shape = row_shape;
    pyslice_nest nest;
    if (!find_pieces(&work, partition) || !find_outer_axes(&work, partition, row_shape) ||
        !pyslice_build_nest(&nest, &row, &row, false)) {
        return false;
    }
    work.row_bytes = pyslice_count_bytes(nest.loops, nest.depth);
    const bool dense =
        nest.depth == 1 && nest.to == whole->data && work.strides[0] == work.row_bytes;
    const int64_t tile_bytes = policy->stream ? policy->stream_bytes : policy->tile_bytes;
    if (work.row_bytes > policy->tile_bytes || (work.has_gaps && !dense) ||
        !prepare_pieces(&work, &row, partition->axis, row_shape, tile_bytes)) {
        return false;
    }
    bool all_stream = true;
    bool all_wide = true;
    for (int s = 0; s < work.count; s++) {
        all_stream &= work.pieces[s].mover.streams;
        all_wide &= work.pieces[s].mover.tile.loops[0].count >= WIDE_PIECE_BYTES;
    }
    work.has_planes = dense && prepare_planes(&work);
    const bool planes_stream = work.has_planes && work.planes.streams;
    work.buffered = work.joins && dense && policy->stream && !all_stream && !planes_stream;
    if (work.buffered || work.has_planes || (all_stream && all_wide)) {
        (void)prepare_pieces(&work, &row, partition->axis, row_shape,
                             work.buffered ? tile_bytes : policy->large_bytes);
    }
    int64_t tiles = work.tiles_per_row;
    for (int i = 1; i < work.outer_rank; i++) {
        tiles *= work.lengths[i];
    }
    pyslice_parallel_for(move_fused_tiles, &work, tiles, policy->threads);
    return true;
}

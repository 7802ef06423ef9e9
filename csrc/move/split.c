/* This file moves the pieces of a split or a join. A few pieces with short rows are fused into one
 * pass, and any others are moved one by one. */
#include "move/copy.h"
#include "move/fused_split.h"
#include "move/thresholds.h"
#include "platform/checked.h"
#include "platform/pool.h"

#include <assert.h>
#include <string.h>

typedef struct piecewise_move {
    pyslice_partition partition;
    pyslice_policy policy; /* for one thread */
    int64_t most;          /* Parts with more positions than this are moved beforehand. */
    int band_axis;         /* or -1 */
    int64_t band_extent;
} piecewise_move;

static int64_t piece_itemsize(const pyslice_partition *partition) {
    const pyslice_operation operation = partition->operation;
    return pyslice_casts(operation)
               ? pyslice_size_of(partition->joins ? operation.from : operation.to)
               : partition->whole->itemsize;
}

/* Moves the part of `piece` that lies in `band`. */
static void move_part(const piecewise_move *work, const pyslice_piece *piece, int64_t band,
                      const pyslice_policy *policy) {
    const pyslice_array *whole = work->partition.whole;
    const int axis = work->partition.axis;
    int64_t shape[PYSLICE_MAX_RANK];
    for (int i = 0; i < whole->rank; i++) {
        shape[i] = i == axis ? piece->count : whole->shape[i];
    }
    pyslice_array part = {whole->data + (piece->start * whole->strides[axis]), whole->itemsize,
                          whole->rank, shape, whole->strides};
    const pyslice_operation operation = work->partition.operation;
    pyslice_array own = {piece->data, piece_itemsize(&work->partition), whole->rank, shape,
                         piece->strides};
    if (work->band_axis >= 0) {
        const int64_t first = band * work->band_extent;
        shape[work->band_axis] = pyslice_min(work->band_extent, shape[work->band_axis] - first);
        part.data += first * part.strides[work->band_axis];
        if (own.data != NULL) {
            own.data += first * own.strides[work->band_axis];
        }
    }
    if (!work->partition.joins) {
        pyslice_move(&own, &part, operation, policy);
    } else {
        pyslice_move(&part, &own, own.data != NULL ? operation : pyslice_zeroing, policy);
    }
}

/* Returns the positions in front of piece `index` that no piece of a join covers. If `index` is the
 * number of pieces, they are those at the end. Empty pieces never call this, so each run of them is
 * scanned only once. */
static pyslice_piece gap_before(const pyslice_partition *partition, int64_t index) {
    const pyslice_piece *pieces = partition->pieces;
    const int64_t stop =
        index < partition->count ? pieces[index].start : partition->whole->shape[partition->axis];
    while (index > 0 && pieces[index - 1].count == 0) {
        index--;
    }
    const int64_t start = index > 0 ? pieces[index - 1].start + pieces[index - 1].count : 0;
    return (pyslice_piece){start, stop - start, NULL, NULL};
}

/* Moves piece `index` and the gap in front of it, if their counts are in (least, most]. */
static void move_piece(const piecewise_move *work, int64_t index, int64_t band, int64_t least,
                       int64_t most, const pyslice_policy *policy) {
    const pyslice_partition *partition = &work->partition;
    if (index < partition->count && partition->pieces[index].count == 0) {
        return;
    }
    if (partition->joins) {
        const pyslice_piece gap = gap_before(partition, index);
        if (gap.count > least && gap.count <= most) {
            move_part(work, &gap, band, policy);
        }
    }
    if (index < partition->count && partition->pieces[index].count > least &&
        partition->pieces[index].count <= most) {
        move_part(work, &partition->pieces[index], band, policy);
    }
}

static void move_small_parts(const void *context, int64_t begin, int64_t end) {
    const piecewise_move *work = context;
    const int64_t slots = work->partition.count + 1;
    int64_t band = begin / slots;
    int64_t index = begin % slots;
    for (int64_t task = begin; task < end; task++) {
        move_piece(work, index, band, 0, work->most, &work->policy);
        if (++index == slots) {
            index = 0;
            band++;
        }
    }
}

/* Decides whether to divide the outermost axis into bands, and returns their number. Without bands,
 * narrow pieces would each go through the whole, and fetch every cache line several times. */
static int64_t choose_bands(piecewise_move *work, int64_t bytes) {
    const pyslice_array *whole = work->partition.whole;
    const int axis = work->partition.axis;
    int outermost = axis;
    for (int i = 0; i < whole->rank; i++) {
        if (whole->shape[i] > 1 &&
            pyslice_abs(whole->strides[i]) > pyslice_abs(whole->strides[outermost])) {
            outermost = i;
        }
    }
    const int64_t count = pyslice_max(work->partition.count, 1);
    if (outermost == axis ||
        whole->shape[axis] / count * pyslice_abs(whole->strides[axis]) >= NARROW_PIECE_BYTES) {
        return 1;
    }
    const int64_t part_bytes = pyslice_min(PART_BYTES, work->policy.tile_bytes);
    const int64_t band_bytes =
        pyslice_max(BAND_TILES * work->policy.tile_bytes, count * part_bytes);
    const int64_t length = whole->shape[outermost];
    work->band_axis = outermost;
    work->band_extent = pyslice_max(pyslice_ceil_div(band_bytes, bytes / length), 1);
    return pyslice_ceil_div(length, work->band_extent);
}

#ifndef NDEBUG
/* Checks that the pieces lie on the axis, and that in a join those that are not empty ascend. */
static bool partition_is_sound(const pyslice_partition *partition) {
    const pyslice_array *whole = partition->whole;
    bool sound = pyslice_array_is_sound(whole) && partition->axis >= 0 &&
                 partition->axis < whole->rank && partition->count >= 0;
    int64_t stop = 0;
    for (int64_t i = 0; sound && i < partition->count; i++) {
        const pyslice_piece *piece = &partition->pieces[i];
        if (piece->count != 0) {
            sound = pyslice_range_is_inside((pyslice_range){piece->start, piece->count, 1},
                                            whole->shape[partition->axis]) &&
                    (!partition->joins || piece->start >= stop);
            stop = sound ? piece->start + piece->count : stop;
        }
    }
    return sound;
}
#endif

/* The ways are tried in order of what they cost to set up. If the whole fits a tile, it goes piece
 * by piece. Otherwise it is fused if possible, and failing that each part of a piece is one
 * thread's task. */
void pyslice_move_pieces(pyslice_partition partition) {
    assert(partition_is_sound(&partition));
    const pyslice_array *whole = partition.whole;
    if (pyslice_is_empty(whole)) {
        return;
    }
    const int64_t bytes = pyslice_array_bytes(whole);
    piecewise_move work = {partition, pyslice_small_policy(), INT64_MAX, -1, 0};
    if (bytes <= work.policy.tile_bytes) {
        for (int64_t i = 0; i <= partition.count; i++) {
            move_piece(&work, i, 0, 0, INT64_MAX, NULL);
        }
        return;
    }

    /* A split's pieces need not add up to the whole. */
    const int64_t length = whole->shape[partition.axis];
    pyslice_piece largest = {0, length, whole->data, whole->strides};
    int64_t moved = bytes;
    if (!partition.joins) {
        largest.count = moved = 0;
        for (int64_t i = 0; i < partition.count; i++) {
            moved += partition.pieces[i].count * (bytes / length);
            largest = partition.pieces[i].count > largest.count ? partition.pieces[i] : largest;
        }
    }
    if (moved == 0) {
        return;
    }
    const char *middle = largest.data;
    for (int i = 0; i < whole->rank; i++) {
        middle += (i == partition.axis ? largest.count : whole->shape[i]) / 2 * largest.strides[i];
    }
    const int64_t in_pieces = moved / whole->itemsize * piece_itemsize(&partition);
    const pyslice_policy policy =
        pyslice_choose_policy(moved + in_pieces + (partition.count * SETUP_TRAFFIC),
                              partition.joins ? moved : in_pieces, middle);
    if (!pyslice_casts(partition.operation) && pyslice_try_fused_split(&partition, &policy)) {
        return;
    }

    work.policy = policy;
    work.policy.threads = 1;
    const int64_t bands = choose_bands(&work, bytes);
    if (bands < BANDS_PER_THREAD * (int64_t)policy.threads && policy.threads > 1) {
        /* A part that would unbalance the threads is shared by them all. */
        work.most = moved / (bytes / length) / (LARGE_PART_DIVISOR * (int64_t)policy.threads);
        for (int64_t task = 0; task < bands * (partition.count + 1); task++) {
            move_piece(&work, task % (partition.count + 1), task / (partition.count + 1), work.most,
                       INT64_MAX, &policy);
        }
    }
    pyslice_parallel_for(move_small_parts, &work, bands * (partition.count + 1), policy.threads);
}

void pyslice_split(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                   int64_t count) {
    pyslice_move_pieces((pyslice_partition){whole, axis, pieces, count, false, pyslice_copying});
}

void pyslice_join(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                  int64_t count) {
    pyslice_move_pieces((pyslice_partition){whole, axis, pieces, count, true, pyslice_copying});
}

/* This file moves the pieces of a split or a join, as the parts of batches. */
#include "move/batch.h"
#include "move/batch_thresholds.h"
#include "move/copy.h"
#include "platform/checked.h"
#include "platform/pool.h"

#include <assert.h>

/* A listing collects parts until it is full, and then moves them. A join may have a gap in front of
 * each piece. */
typedef struct listing {
    const pyslice_policy *policy;
    int count, loop_count;
    pyslice_part parts[2 * BATCH_PIECES];
    pyslice_loop loops[(BATCH_PIECES * PIECE_LOOPS) + PYSLICE_MAX_RANK];
} listing;

typedef struct listed_move {
    const pyslice_partition *partition;
    pyslice_policy policy;
} listed_move;

static int64_t piece_itemsize(const pyslice_partition *partition) {
    const pyslice_operation operation = partition->operation;
    return pyslice_casts(operation)
               ? pyslice_size_of(partition->joins ? operation.from : operation.to)
               : partition->whole->itemsize;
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

static void move_listing(listing *list) {
    pyslice_move_parts(list->parts, list->count, list->policy);
    list->count = list->loop_count = 0;
}

static void list_move(listing *list, const pyslice_array *target, const pyslice_array *source,
                      pyslice_operation operation) {
    pyslice_nest nest;
    if (!pyslice_build_nest(&nest, target, source, true)) {
        return;
    }
    const int depth = nest.depth - 1;
    pyslice_loop *loops = list->loops + list->loop_count;
    for (int i = 0; i < depth; i++) {
        loops[i] = nest.loops[depth - i];
    }
    list->parts[list->count++] =
        (pyslice_part){nest.to, nest.from, source->itemsize, operation, depth, loops};
    list->loop_count += depth;
    if (list->count == 2 * BATCH_PIECES || list->loop_count > BATCH_PIECES * PIECE_LOOPS) {
        move_listing(list);
    }
}

/* Lists the move of a piece or a gap, or without a listing does it at once. */
static void move_piece(const pyslice_partition *partition, const pyslice_piece *piece,
                       listing *list) {
    const pyslice_array *whole = partition->whole;
    const int axis = partition->axis;
    int64_t shape[PYSLICE_MAX_RANK];
    for (int i = 0; i < whole->rank; i++) {
        shape[i] = i == axis ? piece->count : whole->shape[i];
    }
    const pyslice_array part = {whole->data + (piece->start * whole->strides[axis]),
                                whole->itemsize, whole->rank, shape, whole->strides};
    const pyslice_array own = {piece->data, piece_itemsize(partition), whole->rank, shape,
                               piece->strides};
    const bool zeroes = partition->joins && piece->data == NULL;
    const pyslice_array *target = partition->joins ? &part : &own;
    const pyslice_array *source = partition->joins && !zeroes ? &own : &part;
    const pyslice_operation operation = zeroes ? pyslice_zeroing : partition->operation;
    if (list != NULL) {
        list_move(list, target, source, operation);
    } else {
        pyslice_move(target, source, operation, NULL);
    }
}

/* Moves the pieces [begin, end), and in a join the gaps in front of them. The last piece takes the
 * gap behind it too. */
static void move_pieces(const pyslice_partition *partition, int64_t begin, int64_t end,
                        listing *list) {
    for (int64_t i = begin; i < end + (end == partition->count); i++) {
        if (i < end && partition->pieces[i].count == 0) {
            continue;
        }
        const pyslice_piece gap = partition->joins ? gap_before(partition, i) : (pyslice_piece){0};
        if (gap.count > 0) {
            move_piece(partition, &gap, list);
        }
        if (i < end) {
            move_piece(partition, &partition->pieces[i], list);
        }
    }
}

static void move_batches(const void *context, int64_t begin, int64_t end) {
    const listed_move *work = context;
    listing list;
    list.policy = &work->policy;
    list.count = list.loop_count = 0;
    move_pieces(work->partition, begin * BATCH_PIECES,
                pyslice_min(end * BATCH_PIECES, work->partition->count), &list);
    move_listing(&list);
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

/* A split's pieces need not add up to the whole, which has `bytes`. */
static pyslice_policy choose_policy(const pyslice_partition *partition, int64_t bytes) {
    const pyslice_array *whole = partition->whole;
    const int64_t length = whole->shape[partition->axis];
    pyslice_piece largest = {0, length, whole->data, whole->strides};
    int64_t moved = bytes;
    if (!partition->joins) {
        largest.count = moved = 0;
        for (int64_t i = 0; i < partition->count; i++) {
            moved += partition->pieces[i].count * (bytes / length);
            largest = partition->pieces[i].count > largest.count ? partition->pieces[i] : largest;
        }
    }
    const char *middle = largest.data;
    for (int i = 0; i < whole->rank; i++) {
        middle += (i == partition->axis ? largest.count : whole->shape[i]) / 2 * largest.strides[i];
    }
    const int64_t in_pieces = moved / whole->itemsize * piece_itemsize(partition);
    return pyslice_choose_policy(moved + in_pieces + (partition->count * SETUP_TRAFFIC),
                                 partition->joins ? moved : in_pieces, middle);
}

/* Returns whether a partition has enough batches to keep the threads busy, and no piece so large
 * that they must share it. */
static bool has_many_batches(const pyslice_partition *partition, int threads) {
    const int64_t tasks = (int64_t)BATCHES_PER_THREAD * threads;
    const int64_t most = partition->whole->shape[partition->axis] / tasks;
    bool many = partition->count >= tasks * BATCH_PIECES;
    for (int64_t i = 0; many && i < partition->count; i++) {
        many = partition->pieces[i].count <= most;
    }
    return many;
}

/* If the whole fits a tile, it goes piece by piece. Otherwise the threads share each batch, or the
 * batches if there are many. */
void pyslice_move_pieces(pyslice_partition partition) {
    assert(partition_is_sound(&partition));
    if (pyslice_is_empty(partition.whole)) {
        return;
    }
    const int64_t bytes = pyslice_array_bytes(partition.whole);
    if (bytes <= pyslice_small_policy().tile_bytes) {
        move_pieces(&partition, 0, partition.count, NULL);
        return;
    }
    listed_move work = {&partition, choose_policy(&partition, bytes)};
    const int64_t batches = pyslice_max(pyslice_ceil_div(partition.count, BATCH_PIECES), 1);
    const int threads = has_many_batches(&partition, work.policy.threads) ? work.policy.threads : 1;
    work.policy.threads /= threads;
    pyslice_parallel_for(move_batches, &work, batches, threads);
}

void pyslice_split(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                   int64_t count) {
    pyslice_move_pieces((pyslice_partition){whole, axis, pieces, count, false, pyslice_copying});
}

void pyslice_join(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                  int64_t count) {
    pyslice_move_pieces((pyslice_partition){whole, axis, pieces, count, true, pyslice_copying});
}

/* Every number that steers a move. They decide how fast it is, never what it writes.
 *
 * "Traffic" is the bytes of all the cache lines that a move reads and writes. A name that ends in
 * _DIVISOR or _FACTOR scales the quantity that its comment names. The unrolling and the loop
 * lengths inside a kernel belong to its instruction set, and are named beside it. */
#ifndef PYSLICE_THRESHOLDS_H
#define PYSLICE_THRESHOLDS_H

#include "kernels/kernels.h"

/* Threads */
enum {
    /* A thread's least share takes about as long as waking it. */
    THREAD_TRAFFIC = 512 * 1024,
    /* Large tiles grow only while each thread has this many, so that all finish together. */
    TILES_PER_THREAD = 64,
};

/* Tiles */
enum {
    /* A tile, and the buffer on the stack that one may pass through. Its source and its target fit
     * the first cache level together. */
    BUFFER_BYTES = 16 * 1024,
    /* A tile that is buffered only to be streamed: short enough that the next one's loads overlap
     * its stores. */
    STREAM_TILE_BYTES = 8192,
    /* Times a tile, where no line is visited twice: fewer tiles cost less to start. */
    LARGE_TILE_FACTOR = 4,
    /* Past this, starting a tile costs nothing that can be saved. */
    LARGEST_TILE_BYTES = 1 << 20,
    /* A tile may grow by this factor to end on a line, so that no two threads write to one. */
    ALIGNED_TILE_FACTOR = 4,
    /* A source this small is broadcast from a copy with room around it for whole vectors. */
    SMALL_SOURCE_BYTES = 256,
    /* A loop this short costs more to enter than to run, so a longer one takes its place. */
    SHORT_LOOP = 8,
    /* With fewer units than this, a panel costs more to call than to copy. */
    SMALL_PANEL_UNITS = 96,
    /* A shorter unit fills no vector, so a sum gathers it with its neighbours first. */
    VECTOR_SUM_BYTES = 16,
};

/* Casts */
enum {
    /* A shorter run of numbers fills no step of the widest kernel, so it is packed first. */
    CAST_RUN = 32,
    /* Numbers this far apart are one to a shuffle's window. */
    SPARSE_NUMBER_STRIDE = 16,
};

/* Prefetching */
enum {
    /* Below this, the data is likely to be in the second cache level. */
    PREFETCH_TRAFFIC = 1024 * 1024,
    /* Times the bytes moved: short rows spread over a longer span miss the caches, however few. */
    FAR_ROWS_FACTOR = 16,
    /* About what a core moves while it waits for memory once. */
    AHEAD_BYTES = 4096,
    /* The same for each plane of an interleave, which reads several side by side. */
    PLANE_AHEAD_BYTES = 1024,
    /* The processor follows a stride of up to this better by itself. */
    FOLLOWED_STRIDE = 512,
    /* Inside a row of up to this, the row's end is too near for looking ahead to pay. */
    SHORT_ROW_BYTES = 8192,
    /* With a shorter stride, most steps stay in a line that is there already. */
    SAME_LINE_STRIDE = PYSLICE_LINE / 2,
};

/* Streaming stores */
enum {
    /* A last cache level larger than this is shared by many more cores than a move uses. */
    USABLE_CACHE_BYTES = 32 << 20,
    /* Eighths of that cache: with this much traffic, the result would push the source out. */
    STREAM_CACHE_EIGHTHS = 7,
    /* The same for several threads, which have their own second levels, and may have two third. */
    THREADED_STREAM_CACHE_EIGHTHS = 9,
    /* Of the cache that the source leaves: this much of a streamed target is kept there. */
    SPARE_CACHE_DIVISOR = 2,
    /* Of the traffic: if less is written, sparing the read of the target saves next to nothing. */
    STREAM_WRITTEN_DIVISOR = 8,
    /* In a row this long, the plain stores at its ends hardly count. */
    STREAMED_ROW_BYTES = 2048,
    /* The narrowest streaming store, which must be aligned. */
    STREAM_ALIGNMENT = 16,
    /* A load waits for a recent streaming store at its own offset in another page. Stores that run
     * less than ALIASED_BYTES ahead of the loads are that recent. */
    PAGE_BYTES = 4096,
    ALIASED_BYTES = 3 * PYSLICE_LINE,
    /* The parts of a target that stay in the cache are stripes. They are long, as mixing both kinds
     * of store in one line is slow. */
    STRIPE_BYTES = 1 << 18,
    STRIPES = 8,
};

/* Transposes */
enum {
    /* A unit this long wastes little of the lines at its ends, in any order. */
    BLOCKED_UNIT_BYTES = 128,
    /* A block reads runs of this many bytes, so that it uses whole lines of the source. */
    BLOCK_RUN_BYTES = 256,
    /* Twice as many if it streams units this long: the target's runs still make whole lines. */
    LONG_RUN_UNIT_BYTES = 4,
    /* Of a tile: the most that such a run takes, which leaves room to extend along the target. */
    BLOCK_RUN_DIVISOR = 4,
    /* The side of the kernels' squares. On a shorter axis they fall back to single units. */
    TRANSPOSE_SIDE_BYTES = 16,
    /* Of SHUFFLE_UNITS: a transpose needs a mover but no table, so fewer units repay it. */
    TRANSPOSE_UNITS_DIVISOR = 4,
};

/* Shuffles. Costs are counted in copies of one unit, which is also what loading a window costs. */
enum {
    /* The fewest units that repay building a table. */
    SHUFFLE_UNITS = 768,
    /* Of those: the fewest in a panel that repay finding which of its steps are safe. */
    PANEL_UNITS_DIVISOR = 8,
    /* Longer units are too few to a vector for a small move to repay a mover. */
    SMALL_MOVE_UNIT_BYTES = 8,
    /* A step's store, beside its windows. */
    STEP_COST = 1,
    /* The same where steps overlap, so that stores are unaligned. */
    OVERLAPPING_STEP_COST = 2,
    /* The pass of zeroing that a step saves by writing the gaps too. */
    ZEROING_COST = 2,
    /* A row of fewer triples would be mostly its end, which goes by units. */
    TRIPLE_STEPS = 4,
    /* The windows that a triple may take where the plain step takes fewer: one, or two if that
     * step fills at most WASTEFUL_QUARTERS of its vector, or three if only a triple can stream. */
    TRIPLE_WINDOWS = 1,
    WASTEFUL_TRIPLE_WINDOWS = 2,
    STREAMED_TRIPLE_WINDOWS = 3,
    WASTEFUL_QUARTERS = 3,
    /* A row of fewer steps is not worth dividing into the part that fits and the rest. */
    EDGE_STEPS = 4,
    /* A shorter row would not reach the vector loop of the `spread` kernel. */
    SPREAD_UNITS = 32,
    /* The same for `reverse_triples`. */
    TRIPLES_ROW_BYTES = 256,
};

/* Splits and joins */
enum {
    /* A fused split keeps a mover for each piece, and these strides for each, on the stack. */
    MAX_FUSED_PIECES = 8,
    MAX_OUTER_AXES = 4,
    /* Pieces this wide share next to no lines, so a tile of them need not fit the cache. */
    WIDE_PIECE_BYTES = 1024,
    /* Of a row: a narrower piece is too little of the traffic to be worth streaming. */
    MINOR_PIECE_DIVISOR = 8,
    /* Wider planes are too few to a lane to gain from being taken apart together. */
    DEINTERLEAVED_BYTES = 4,
    /* Pieces narrower than this share their cache lines, so they take turns at a band of rows. */
    NARROW_PIECE_BYTES = 256,
    /* A band stays in the second cache level until the last piece has had its turn. */
    BAND_TILES = 16,
    /* The least of a piece that repays setting up a move for it. */
    PART_BYTES = 1024,
    /* Setting one up costs about as much time as this much traffic. */
    SETUP_TRAFFIC = 512,
    /* With this many bands a thread, even one large piece is shared out evenly. */
    BANDS_PER_THREAD = 4,
    /* Of a thread's share: a larger part would keep the other threads waiting. */
    LARGE_PART_DIVISOR = 8,
};

/* Gradients */
enum {
    /* Touching one byte of new memory may cost this much zeroing. */
    HUGE_PAGE_BYTES = 2 << 20,
    /* Of the whole: where the values touch less, the rest is best not visited at all. */
    SPARSE_DIVISOR = 4,
    /* Of a tile: a longer row is worth trying as a tile by itself, which may be seamless. */
    LONG_ROW_DIVISOR = 4,
};

/* Updates */
enum {
    /* Where values and the rest take turns no more often than this, they share few cache lines, and
     * each is moved by itself. */
    APART_PERIOD_BYTES = 1024,
    /* So are they in a whole this small, which does not repay two movers. */
    SMALL_UPDATE_BYTES = 2048,
    /* Of the whole: a smaller part is moved as its own size suggests, not as the whole's does. */
    MINOR_PART_DIVISOR = 8,
};

#endif

#include "move/loom.h"

#include "move/mover.h"
#include "move/planes.h"
#include "platform/checked.h"

#include <assert.h>

/* A tile has all of the weave's first `last` loops, and up to `extent` steps of loop `last`. */
typedef struct loom {
    const pyslice_weave *weave;
    const pyslice_policy *policy;
    int last;
    int64_t extent;
    int64_t step_cells; /* in one step of loop `last` */
    int64_t room;       /* Each plane has room for this many cells in `packed`. */
    bool streams;
    bool is_buffered; /* A tile is interleaved in `woven`, and cast or streamed from there. */
    pyslice_planes planes;
    /* These describe the tile that is being moved. */
    char *cell;
    char *plane[MAX_STRANDS];
    int64_t steps;
    _Alignas(PYSLICE_LINE) char packed[(TRANSPOSED_TILES * BUFFER_BYTES) +
                                       (WOVEN_CELL_BYTES * PYSLICE_LINE)];
    char woven[STREAM_TILE_BYTES];
} loom;

static char *packed_plane(loom *work, int p) {
    return work->packed + ((work->weave->strands[p].cell - work->weave->cell) * work->room);
}

/* Returns whether one stride leads through a plane's whole tile. */
static bool is_even(const loom *work, const pyslice_strand *strand) {
    bool even = true;
    for (int i = 0; i < work->last; i++) {
        even &= strand->strides[i + 1] == strand->strides[i] * work->weave->loops[i].count;
    }
    return even;
}

/* Packs a plane's first `depth` loops, and casts it on the way unless that is left for later. A
 * plane that is one run is prefetched, since the processor cannot follow so many in turn. */
static void pack(loom *work, int p, const char *from, int depth) {
    const pyslice_weave *weave = work->weave;
    const pyslice_strand *strand = &weave->strands[p];
    pyslice_part part = weave->parts[p];
    pyslice_loop loops[MAX_WOVEN_LOOPS + 1];
    part.operation = weave->widening > 1 ? pyslice_copying : part.operation;
    part.to = packed_plane(work, p);
    part.from = from;
    part.depth = depth + 1;
    part.loops = loops;
    loops[depth] = strand->items;
    loops[depth].to = weave->widening > 1 ? part.itemsize : loops[depth].to;
    bool is_run = strand->items.from == part.itemsize;
    for (int i = 0; i < depth; i++) {
        const pyslice_loop inner = loops[depth - i];
        loops[depth - 1 - i] = (pyslice_loop){i == work->last ? work->steps : weave->loops[i].count,
                                              inner.count * inner.to, strand->strides[i]};
        is_run &= strand->strides[i] == inner.count * inner.from;
    }
    const int64_t bytes = loops[0].count * loops[0].to;
    const int64_t read = loops[0].count * loops[0].from;
    if (part.operation.action == PYSLICE_ZERO) {
        memset(part.to, 0, (size_t)bytes);
    } else if (is_run && bytes > PYSLICE_SHORT_UNIT) {
        const pyslice_kernels *kernels = work->policy->kernels;
        const bool casts = pyslice_casts(part.operation);
        const pyslice_panel run = {casts ? pyslice_count_items(&part) : bytes,
                                   .cols = 1,
                                   .rows = 1,
                                   .from_ahead =
                                       work->policy->prefetch ? pyslice_min(read, AHEAD_BYTES) : 0,
                                   .to_type = part.operation.to,
                                   .from_type = part.operation.from};
        (casts ? kernels->cast : kernels->copy_long)(part.to, from, &run);
    } else {
        pyslice_policy cached = *work->policy;
        cached.stream = cached.stream_blocks = false;
        pyslice_move_part(&part, &cached);
    }
}

/* Describes a strand to the shuffle, which reads it where it lies if that needs no cast and one
 * window holds the cells of a step. A plane that is the same in every cell is packed only once. */
static pyslice_plane describe_plane(loom *work, int p) {
    const pyslice_weave *weave = work->weave;
    const pyslice_strand *strand = &weave->strands[p];
    const int64_t widest = pyslice_widest_plane(work->policy->kernels, work->planes.row_bytes);
    const pyslice_plane lying = {
        (strand->cell - weave->cell) / weave->widening,
        {strand->items.count, strand->items.to / weave->widening, strand->items.from},
        strand->strides[0],
        false};
    const bool is_cast = pyslice_casts(weave->parts[p].operation) && weave->widening == 1;
    if (weave->method == PYSLICE_DEINTERLEAVING ||
        (lying.stride > 0 && pyslice_plane_breadth(&lying) <= widest && is_even(work, strand) &&
         !is_cast)) {
        return lying;
    }
    const int64_t width = lying.items.count * lying.items.to;
    pyslice_plane packed = {lying.offset, {1, width, width}, 0, true};
    for (int i = 0; i < weave->depth; i++) {
        packed.stride = strand->strides[i] != 0 ? width : packed.stride;
    }
    if (packed.stride == 0) {
        pack(work, p, strand->plane, 0);
    }
    return packed;
}

static void interleave_tile(loom *work) {
    const pyslice_weave *weave = work->weave;
    const pyslice_policy *policy = work->policy;
    const pyslice_planes *planes = &work->planes;
    const char *from[PYSLICE_MAX_WINDOWS];
    for (int p = 0; p < planes->count; p++) {
        const pyslice_plane *plane = &planes->each[p];
        from[p] = plane->is_padded ? packed_plane(work, p) : work->plane[p];
        if (plane->is_padded && plane->stride != 0) {
            pack(work, p, work->plane[p], work->last + 1);
        }
    }
    const int64_t cells = work->steps * work->step_cells;
    const int64_t bytes = cells * planes->row_bytes;
    pyslice_interleave(planes, work->is_buffered ? work->woven : work->cell, from, cells);
    if (weave->widening > 1) {
        const pyslice_panel run = {
            bytes / weave->parts->itemsize,
            .cols = 1,
            .rows = 1,
            .to_type = weave->parts->operation.to,
            .from_type = weave->parts->operation.from,
            .streams = work->streams && pyslice_streams_at(policy->cached_stripes, work->cell),
        };
        policy->kernels->cast(work->cell, work->woven, &run);
    } else if (work->is_buffered) {
        pyslice_write_buffer(policy, work->cell, work->woven, bytes);
    }
}

static void transpose_tile(loom *work) {
    const pyslice_weave *weave = work->weave;
    const int64_t width = pyslice_strand_width(weave->strands);
    const int depth = work->last + 1;
    pyslice_loop loops[MAX_WOVEN_LOOPS + 1];
    for (int p = 0; p < weave->count; p++) {
        pack(work, p, work->plane[p], depth);
    }
    loops[depth] = (pyslice_loop){weave->count, width, width * work->room};
    int64_t stride = width;
    for (int i = 0; i < depth; i++) {
        const int64_t count = i == work->last ? work->steps : weave->loops[i].count;
        loops[depth - 1 - i] = (pyslice_loop){count, weave->loops[i].to, stride};
        stride *= count;
    }
    const pyslice_part whole = {work->cell, work->packed, width, pyslice_copying, depth + 1, loops};
    pyslice_move_part(&whole, work->policy);
}

static void stream_tile(loom *work) {
    const pyslice_weave *weave = work->weave;
    const pyslice_kernels *kernels = work->policy->kernels;
    for (int p = 0; p < weave->count; p++) {
        const pyslice_strand *strand = &weave->strands[p];
        const int64_t width = pyslice_strand_width(strand);
        const int64_t stride = strand->strides[0];
        const pyslice_panel panel = {
            width,
            work->steps,
            weave->cell_bytes,
            stride,
            .rows = 1,
            .from_ahead = stride * (AHEAD_BYTES / pyslice_max(width, PYSLICE_LINE))};
        pyslice_panel_kernel *kernel =
            width > PYSLICE_SHORT_UNIT ? kernels->copy_long : kernels->copy_short;
        kernel = weave->parts[p].operation.action == PYSLICE_ZERO ? kernels->zero : kernel;
        kernel(work->packed + (strand->cell - weave->cell), work->plane[p], &panel);
    }
    pyslice_write_buffer(work->policy, work->cell, work->packed, work->steps * weave->cell_bytes);
}

/* Chooses the loops of a tile of at most `most` cells. For a shuffle they must be one run. */
static void choose_tile(loom *work, int64_t most) {
    const pyslice_weave *weave = work->weave;
    work->last = 0;
    work->step_cells = 1;
    for (; work->last + 1 < weave->depth && weave->method != PYSLICE_DEINTERLEAVING; work->last++) {
        const int64_t cells = work->step_cells * weave->loops[work->last].count;
        if (2 * cells > most ||
            (weave->method == PYSLICE_INTERLEAVING &&
             (cells >= weave->run || cells * weave->cell_bytes >= WOVEN_RUN_BYTES))) {
            break;
        }
        work->step_cells = cells;
    }
    /* Tiles of whole lines keep the vectors aligned, and a line more keeps the planes out of each
     * other's cache sets. */
    work->extent = most / work->step_cells;
    work->extent -= work->extent > PYSLICE_LINE ? work->extent % PYSLICE_LINE : 0;
    work->room = (work->extent * work->step_cells) + PYSLICE_LINE;
    assert(work->room * weave->cell_bytes <= (int64_t)sizeof work->packed);
}

/* In short rows with gaps between them, it looks a row ahead in the plane whose rows are furthest
 * apart. */
static int64_t look_ahead(const loom *work) {
    const pyslice_weave *weave = work->weave;
    const int next = work->last + 1;
    int64_t ahead = WOVEN_AHEAD_BYTES;
    if (next < weave->depth && weave->loops[0].count * weave->cell_bytes <= SHORT_ROW_BYTES) {
        for (int p = 0; p < weave->count; p++) {
            ahead = pyslice_max(ahead, weave->strands[p].strides[next]);
        }
    }
    return ahead;
}

/* A tile that passes through no buffer is made larger, since fewer tiles cost less to start. */
static void prepare_loom(loom *work) {
    const pyslice_weave *weave = work->weave;
    const pyslice_policy *policy = work->policy;
    if (weave->method == PYSLICE_STREAMING) {
        work->last = 0;
        work->extent = pyslice_tile_extent(weave->cell_bytes, policy->stream_bytes);
        return;
    }
    const bool interleaves = weave->method == PYSLICE_INTERLEAVING;
    work->streams = policy->stream && weave->run * weave->cell_bytes >=
                                          pyslice_min(STREAMED_ROW_BYTES, policy->tile_bytes);
    work->is_buffered = interleaves && (work->streams || weave->widening > 1);
    int64_t bytes = policy->tile_bytes;
    if (work->is_buffered) {
        bytes = pyslice_min(bytes, STREAM_TILE_BYTES * weave->widening);
    } else if (weave->method == PYSLICE_TRANSPOSING) {
        bytes *= TRANSPOSED_TILES;
    }
    choose_tile(work, pyslice_max(bytes / weave->cell_bytes, 1));
    if (weave->method == PYSLICE_TRANSPOSING) {
        return;
    }
    pyslice_planes *planes = &work->planes;
    bool is_direct = !work->is_buffered;
    planes->count = weave->count;
    planes->row_bytes = weave->cell_bytes / weave->widening;
    for (int p = 0; p < weave->count; p++) {
        planes->each[p] = describe_plane(work, p);
        is_direct &= !planes->each[p].is_padded || planes->each[p].stride == 0;
    }
    planes->from_ahead = look_ahead(work);
    work->extent *= is_direct ? LARGE_TILE_FACTOR : 1;
    (interleaves ? pyslice_prepare_interleave : pyslice_prepare_deinterleave)(planes,
                                                                              policy->kernels);
}

/* Steps along one of the weave's loops, from where the tile is. */
static void advance(loom *work, int loop, int64_t steps) {
    work->cell += steps * work->weave->loops[loop].to;
    for (int p = 0; p < work->weave->count; p++) {
        work->plane[p] += steps * work->weave->strands[p].strides[loop];
    }
}

void pyslice_move_weave(const pyslice_weave *weave, pyslice_band band,
                        const pyslice_policy *policy) {
    loom work;
    work.weave = weave;
    work.policy = policy;
    prepare_loom(&work);
    const int64_t length = weave->loops[work.last].count;
    const int64_t row_tiles = pyslice_ceil_div(length, work.extent);
    int64_t tiles = row_tiles;
    for (int i = work.last + 1; i < weave->depth; i++) {
        tiles *= weave->loops[i].count;
    }
    const int64_t end = pyslice_band_start(tiles, band.index + 1, band.count);
    for (int64_t tile = pyslice_band_start(tiles, band.index, band.count); tile < end; tile++) {
        work.cell = weave->cell;
        for (int p = 0; p < weave->count; p++) {
            work.plane[p] = weave->strands[p].plane;
        }
        const int64_t first = tile % row_tiles * work.extent;
        work.steps = pyslice_min(work.extent, length - first);
        advance(&work, work.last, first);
        int64_t rest = tile / row_tiles;
        for (int i = work.last + 1; i < weave->depth; i++) {
            advance(&work, i, rest % weave->loops[i].count);
            rest /= weave->loops[i].count;
        }
        switch (weave->method) {
        case PYSLICE_INTERLEAVING:
            interleave_tile(&work);
            break;
        case PYSLICE_TRANSPOSING:
            transpose_tile(&work);
            break;
        case PYSLICE_DEINTERLEAVING:
            pyslice_deinterleave(&work.planes, work.plane, work.cell, work.steps, work.streams);
            break;
        case PYSLICE_STREAMING:
            stream_tile(&work);
            break;
        }
    }
    pyslice_finish(policy);
}

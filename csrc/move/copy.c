/* A move that is too small to repay preparing a mover goes straight to a kernel. Any other move is
 * divided into tiles. */
#include "move/copy.h"

#include "move/pipeline.h"
#include "move/tiling.h"
#include "platform/checked.h"

#include <assert.h>

/* Returns the panel made of a nest's loops from `first` on, of which there must be at most two. */
static pyslice_panel panel_of(const pyslice_nest *nest, int first, int64_t unit,
                              pyslice_operation operation) {
    static const pyslice_loop once = {1, 0, 0};
    const pyslice_loop cols = nest->depth > first ? nest->loops[first] : once;
    const pyslice_loop rows = nest->depth > first + 1 ? nest->loops[first + 1] : once;
    return (pyslice_panel){unit,
                           cols.count,
                           cols.to,
                           cols.from,
                           rows.count,
                           rows.to,
                           rows.from,
                           .to_type = operation.to,
                           .from_type = operation.from};
}

/* Moves a nest that is a single panel and fits one tile. Returns false, having written nothing, for
 * any other nest, and for one with enough short units to repay a transpose or a shuffle. */
static bool move_panel(const pyslice_nest *nest, pyslice_operation operation) {
    const pyslice_panel panel = panel_of(nest, 1, nest->loops[0].count, operation);
    const pyslice_policy small = pyslice_small_policy();
    const int64_t units = panel.cols * panel.rows;
    if (nest->depth > 3 || units * panel.unit > small.tile_bytes) {
        return false;
    }
    if (operation.action != PYSLICE_COPY) {
        pyslice_plain_kernel(small.kernels, operation.action)(nest->to, nest->from, &panel);
        return true;
    }
    if (panel.unit > PYSLICE_SHORT_UNIT) {
        small.kernels->copy_long(nest->to, nest->from, &panel);
        return true;
    }
    const bool transposes = pyslice_abs(panel.from_row) < pyslice_abs(panel.from_col) &&
                            panel.from_row != 0 &&
                            units >= small.shuffle_units / TRANSPOSE_UNITS_DIVISOR;
    if (panel.unit <= SMALL_MOVE_UNIT_BYTES && (transposes || units >= small.shuffle_units) &&
        !pyslice_is_regular(&panel) && !pyslice_is_fill(&panel)) {
        return false;
    }
    small.kernels->copy_short(nest->to, nest->from, &panel);
    return true;
}

/* This describes the numbers on one side of a nest by elements, both as they lie and as packed in
 * the nest's order. */
typedef struct packing {
    pyslice_array spread, packed;
    int64_t shape[PYSLICE_MAX_RANK], strides[PYSLICE_MAX_RANK], packed_strides[PYSLICE_MAX_RANK];
} packing;

/* Fills `both`, and returns whether the two layouts differ. */
static bool describe(packing *both, const pyslice_nest *nest, pyslice_side side, int64_t size,
                     char *buffer) {
    const int rank = nest->depth - 1;
    assert(rank >= 0 && rank <= PYSLICE_MAX_RANK);
    int64_t stride = size;
    bool differs = false;
    for (int i = 1; i <= rank; i++) {
        const pyslice_loop loop = nest->loops[i];
        both->shape[rank - i] = loop.count;
        both->strides[rank - i] = side == PYSLICE_TO ? loop.to : loop.from;
        both->packed_strides[rank - i] = stride;
        differs |= both->strides[rank - i] != stride;
        stride *= loop.count;
    }
    char *data = side == PYSLICE_TO ? nest->to : (char *)nest->from;
    both->spread = (pyslice_array){data, size, rank, both->shape, both->strides};
    both->packed = (pyslice_array){buffer, size, rank, both->shape, both->packed_strides};
    return differs;
}

/* Casts all the numbers as one run. A side that has gaps is packed or spread by a plain move. */
PYSLICE_NOINLINE static void cast_packed(const pyslice_nest *nest, pyslice_operation operation,
                                         int64_t count, pyslice_panel_kernel *cast) {
    _Alignas(PYSLICE_LINE) char gathered[BUFFER_BYTES];
    _Alignas(PYSLICE_LINE) char converted[BUFFER_BYTES];
    const pyslice_panel run = panel_of(nest, nest->depth, count, operation);
    packing both;
    const char *from = nest->from;
    if (describe(&both, nest, PYSLICE_FROM, pyslice_size_of(operation.from), gathered)) {
        pyslice_move_as(&both.packed, &both.spread, pyslice_copying);
        from = gathered;
    }
    if (describe(&both, nest, PYSLICE_TO, pyslice_size_of(operation.to), converted) ||
        operation.action == PYSLICE_ADD) {
        cast(converted, from, &run);
        operation.from = operation.to;
        pyslice_move_as(&both.spread, &both.packed, operation);
    } else {
        cast(nest->to, from, &run);
    }
}

/* Casts a nest that fits one tile. Returns false, having written nothing, for any other. */
static bool cast_at_once(const pyslice_nest *nest, pyslice_operation operation) {
    const pyslice_policy small = pyslice_small_policy();
    const int64_t to_size = pyslice_size_of(operation.to);
    const int64_t from_size = pyslice_size_of(operation.from);
    const int64_t count = pyslice_count_bytes(nest->loops, nest->depth) / from_size;
    if (count > small.tile_bytes / pyslice_max(to_size, from_size) ||
        operation.action == PYSLICE_REHEARSE) {
        return false;
    }
    const int none[PYSLICE_MAX_PARTIAL] = {PYSLICE_NOT_PARTIAL, PYSLICE_NOT_PARTIAL};
    const pyslice_cast_route route =
        pyslice_choose_cast_route(nest->loops, nest->depth, none, count, operation, true);
    /* A panel's unit is one number or the innermost loop, and it has two loops outside that. */
    const int outside = route.singly || nest->depth == 1 ? 1 : 2;
    if (!route.gathers && !route.keeps && nest->depth <= outside + 2) {
        const int64_t unit = outside == 1 ? 1 : nest->loops[1].count;
        const pyslice_panel panel = panel_of(nest, outside, unit, operation);
        small.kernels->cast(nest->to, nest->from, &panel);
    } else {
        cast_packed(nest, operation, count, small.kernels->cast);
    }
    return true;
}

void pyslice_move_nest(const pyslice_nest *nest, pyslice_operation operation,
                       const pyslice_policy *policy) {
    const bool is_done =
        pyslice_casts(operation) ? cast_at_once(nest, operation) : move_panel(nest, operation);
    if (!is_done) {
        pyslice_tile_and_move(nest, operation, policy);
    }
}

void pyslice_move(const pyslice_array *target, const pyslice_array *source,
                  pyslice_operation operation, const pyslice_policy *policy) {
    source = operation.action == PYSLICE_ZERO ? target : source;
    assert(pyslice_array_is_sound(target) && pyslice_array_is_sound(source));
    assert(pyslice_shapes_match(target, source) && pyslice_items_suit(target, source, operation));
    pyslice_nest nest;
    if (pyslice_build_nest(&nest, target, source, pyslice_casts(operation))) {
        pyslice_move_nest(&nest, operation, policy);
    }
}

void pyslice_move_as(const pyslice_array *target, const pyslice_array *source,
                     pyslice_operation operation) {
    pyslice_move(target, source, operation, NULL);
}

void pyslice_copy(const pyslice_array *target, const pyslice_array *source) {
    pyslice_move(target, source, pyslice_copying, NULL);
}

void pyslice_add(const pyslice_array *target, const pyslice_array *source, pyslice_number number) {
    const pyslice_type type = number == PYSLICE_FLOAT32 ? PYSLICE_TYPE_SINGLE : PYSLICE_TYPE_DOUBLE;
    pyslice_move(target, source, (pyslice_operation){PYSLICE_ADD, type, type}, NULL);
}

void pyslice_zero(const pyslice_array *target) {
    pyslice_move(target, NULL, pyslice_zeroing, NULL);
}

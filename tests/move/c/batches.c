/* Batches against the naive loop. A whole is cut into boxes, each of which is one part. */
#include "harness.h"
#include "move/batch.h"

enum { MOST_PARTS = 400, MOST_AXES = 4, WHOLE = ARENAS - 1 };

typedef struct box {
    int64_t offset;
    int64_t shape[MOST_AXES], strides[MOST_AXES];
} box;

typedef struct batch {
    guarded whole;
    guarded sources[WHOLE];
    int source_count;
    pyslice_type type; /* This is PYSLICE_TYPE_BOOL if the items are only bytes. */
    int count;
    pyslice_part parts[MOST_PARTS];
    pyslice_loop loops[MOST_PARTS][MOST_AXES];
} batch;

static pyslice_operation draw_operation(pyslice_type to) {
    const pyslice_type from = draw_type();
    if (one_in(10)) {
        return pyslice_zeroing;
    }
    if (to == PYSLICE_TYPE_BOOL || !one_in(4) || !pyslice_has_cast(to, from) ||
        (pyslice_is_float(from) && !pyslice_is_float(to))) {
        return pyslice_copying;
    }
    return (pyslice_operation){one_in(8) ? PYSLICE_ADD : PYSLICE_COPY, to, from};
}

/* Returns a source for a box: a new array while there are arenas left, and after that a view of an
 * earlier one, which `strides` describes. Its data is NULL if it does not fit. */
static pyslice_array draw_source(batch *work, const box *place_of, int64_t itemsize,
                                 int64_t *strides) {
    const int rank = work->whole.array.rank;
    pyslice_array source = {NULL, itemsize, rank, place_of->shape, strides};
    const bool is_fill = one_in(6);
    draw_strides(rank, place_of->shape, itemsize, true, strides);
    int64_t low = 0;
    int64_t high = itemsize;
    for (int i = 0; i < rank; i++) {
        strides[i] = is_fill ? 0 : strides[i];
        *(strides[i] < 0 ? &low : &high) += (place_of->shape[i] - 1) * strides[i];
    }
    const guarded *earlier = &work->sources[between(0, WHOLE - 1)];
    guarded *made = &work->sources[work->source_count];
    if (work->source_count == WHOLE) {
        source.data = high - low <= earlier->checked_bytes ? earlier->checked - low : NULL;
    } else if (place(made, work->source_count, rank, place_of->shape, strides, itemsize)) {
        work->source_count++;
        source.data = made->array.data;
    }
    return source;
}

static void add_part(batch *work, const box *place_of) {
    const pyslice_operation what = draw_operation(work->type);
    pyslice_array target = work->whole.expected;
    int64_t strides[MOST_AXES];
    const pyslice_array source =
        draw_source(work, place_of,
                    pyslice_casts(what) ? pyslice_size_of(what.from) : target.itemsize, strides);
    if (source.data == NULL || work->count == MOST_PARTS) {
        return;
    }
    target.data += place_of->offset;
    target.shape = place_of->shape;
    target.strides = place_of->strides;
    move_naively(what, &target, &source);

    /* A nest by elements has the sorted and merged loops that a part needs. */
    pyslice_nest nest;
    target.data = work->whole.array.data + place_of->offset;
    require(
        pyslice_build_nest(&nest, &target, what.action == PYSLICE_ZERO ? &target : &source, true),
        "the box is not empty");
    pyslice_loop *loops = work->loops[work->count];
    for (int i = 1; i < nest.depth; i++) {
        loops[nest.depth - 1 - i] = nest.loops[i];
    }
    work->parts[work->count++] =
        (pyslice_part){nest.to, nest.from, source.itemsize, what, nest.depth - 1, loops};
}

/* Cuts one axis of a box into runs, or into the phases of a step, and goes on with each piece. */
static void cut(batch *work, const box *whole, int cuts) {
    if (cuts == 0) {
        add_part(work, whole);
        return;
    }
    const int rank = work->whole.array.rank;
    const int axis = one_in(2) ? rank - 1 : (int)between(0, rank - 1);
    const int64_t length = whole->shape[axis];
    const int64_t step = one_in(3) ? between(2, 5) : 1;
    const int64_t even = step > 1 || one_in(2) ? between(1, step > 1 ? 1 : 2) : 0;
    const int64_t direction = one_in(4) ? -1 : 1;
    const int64_t stride = direction * whole->strides[axis];
    box piece = *whole;
    piece.offset += direction < 0 ? (1 - length) * stride : 0;
    piece.strides[axis] = step * stride;
    for (int64_t start = 0; start < length && (step == 1 || start < step);) {
        const int64_t left = length - start;
        const int64_t run = even != 0 && even <= left && start < 70 ? even : between(1, left);
        piece.shape[axis] = step > 1 ? (left + step - 1) / step : run;
        cut(work, &piece, even != 0 && length > 8 ? 0 : cuts - 1);
        piece.offset += run * stride;
        start += run;
    }
}

static void check_batch(int64_t most_elements) {
    static const int64_t sizes[] = {1, 1, 2, 3, 4, 8, 12, 100, 5000};
    static batch work;
    work.type = one_in(3) ? PYSLICE_TYPE_BOOL : draw_type();
    work.count = work.source_count = 0;
    const int64_t itemsize =
        work.type == PYSLICE_TYPE_BOOL ? sizes[between(0, 8)] : pyslice_size_of(work.type);
    const int rank = (int)between(1, MOST_AXES);
    box whole = {0};
    int64_t room = (itemsize > 8 ? most_elements * 8 / itemsize : most_elements) + 1;
    int64_t stride = itemsize;
    for (int i = rank - 1; i >= 0; i--) {
        const int64_t most = i == rank - 1 && i > 0 && !one_in(3) ? (one_in(5) ? 20 : 4)
                             : i == 0 || one_in(4)                ? room
                                                                  : 40;
        whole.shape[i] = between(1, most < room ? most : room);
        whole.strides[i] = stride;
        room /= whole.shape[i];
        stride *= whole.shape[i];
    }
    if (one_in(4)) {
        draw_strides(rank, whole.shape, itemsize, false, whole.strides);
    }
    if (!place(&work.whole, WHOLE, rank, whole.shape, whole.strides, itemsize)) {
        return;
    }
    cut(&work, &whole, (int)between(0, 3));
    pyslice_move_batch(work.parts, work.count);
    verify(&work.whole);
    for (int i = 0; i < work.source_count; i++) {
        verify(&work.sources[i]);
    }
}

void test_random_batches(int cases, int64_t most_elements) {
    for (int i = 0; i < cases; i++) {
        describe("random batch %d", i);
        check_batch(most_elements);
    }
}

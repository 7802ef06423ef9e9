/* Moves between layouts of different orders, against the naive loop. */
#include "harness.h"

static void compare(pyslice_operation what, int rank, const int64_t *shape, int64_t itemsize,
                    const int64_t *to_strides, const int64_t *from_strides) {
    const bool casts = pyslice_casts(what);
    guarded target;
    guarded source;
    if (place(&target, 0, rank, shape, to_strides, casts ? pyslice_size_of(what.to) : itemsize) &&
        place(&source, 1, rank, shape, from_strides,
              casts ? pyslice_size_of(what.from) : itemsize)) {
        pyslice_move_as(&target.array, &source.array, what);
        move_naively(what, &target.expected, &source.expected);
        verify(&target);
        verify(&source);
    }
}

static int64_t either_way(int64_t stride) { return one_in(4) ? -stride : stride; }

static int64_t maybe_padded(int64_t stride) { return stride + (one_in(3) ? between(1, 5) : 0); }

/* Tries every matrix up to past two of the widest vectors by two squares. A short side is also
 * tried with a long one, which is how pixels and planes look. */
void test_matrices(void) {
    for (int64_t unit = 1; unit <= PYSLICE_LANE + 1; unit++) {
        for (int64_t cols = 1; cols <= (128 / unit) + 2; cols++) {
            for (int64_t rows = 1; rows <= (32 / unit) + 2; rows++) {
                for (int swap = 0; swap < 2; swap++) {
                    const int64_t shape[] = {between(1, 5), swap ? cols : rows, swap ? rows : cols};
                    const int64_t to_row = maybe_padded(shape[2] * unit);
                    const int64_t from_col = maybe_padded(shape[1] * unit);
                    describe("unit %d, %d rows of %d", (int)unit, (int)shape[1], (int)shape[2]);
                    compare(
                        pyslice_copying, 3, shape, unit,
                        (int64_t[]){shape[1] * to_row, to_row, unit},
                        (int64_t[]){shape[2] * from_col, either_way(unit), either_way(from_col)});
                }
            }
        }
    }
}

/* Lays the axes out in a random order. Some skip elements, overlap, repeat, go backwards, or have a
 * stride of whole pages. The last axis often stays innermost, as a pixel's channels do. */
static void draw_source(int rank, const int64_t *shape, int64_t stride, int64_t *strides) {
    int order[RANK];
    const int shuffled = rank - one_in(3);
    for (int i = 0; i < rank; i++) {
        const int other = i < shuffled ? (int)between(0, i) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    for (int i = rank - 1; i >= 0; i--) {
        stride *= one_in(12) ? between(2, 3) : 1;
        stride = stride >= 64 && one_in(8) ? (stride + 4095) / 4096 * 4096 : stride;
        strides[order[i]] = one_in(30) ? 0 : either_way(stride);
        stride *= one_in(30) ? 1 : shape[order[i]] + one_in(6);
    }
}

void test_permutations(int cases, int64_t most_elements) {
    static const int64_t sizes[] = {1, 1, 1, 2, 2, 3, 4, 4, 6, 8, 12, 16, 24, 64};
    static const pyslice_operation casts[] = {
        {PYSLICE_COPY, PYSLICE_TYPE_SINGLE, PYSLICE_TYPE_UINT8},
        {PYSLICE_COPY, PYSLICE_TYPE_UINT8, PYSLICE_TYPE_INT32},
        {PYSLICE_COPY, PYSLICE_TYPE_HALF, PYSLICE_TYPE_SINGLE},
        {PYSLICE_COPY, PYSLICE_TYPE_SINGLE, PYSLICE_TYPE_INT32},
        {PYSLICE_ADD, PYSLICE_TYPE_INT16, PYSLICE_TYPE_INT64},
    };
    for (int i = 0; i < cases; i++) {
        const int rank = (int)between(2, one_in(4) ? 9 : 4);
        const bool is_cast = one_in(3);
        const pyslice_operation what = is_cast ? casts[between(0, 4)] : pyslice_copying;
        const int64_t itemsize = is_cast ? pyslice_size_of(what.from) : sizes[between(0, 13)];
        int64_t shape[RANK];
        int64_t to_strides[RANK];
        int64_t from_strides[RANK];
        int64_t stride = is_cast ? pyslice_size_of(what.to) : itemsize;
        int64_t room = most_elements;
        for (int axis = rank - 1; axis >= 0; axis--) {
            const int64_t length = rank > 4 || one_in(2) ? between(2, 5)
                                   : one_in(2)           ? 16 * between(1, 12)
                                                         : between(6, 200);
            shape[axis] = length < room ? length : room;
            room /= shape[axis];
            stride = stride >= 256 && one_in(12) ? (stride + 4095) / 4096 * 4096 : stride;
            to_strides[axis] = stride;
            stride *= shape[axis] + one_in(12);
        }
        draw_source(rank, shape, itemsize, from_strides);
        describe("permutation %d, of rank %d", i, rank);
        compare(what, rank, shape, itemsize, to_strides, from_strides);
    }
}

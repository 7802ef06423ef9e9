/* Each box kernel, called directly, below, at and above its tile sizes. */
#include "harness.h"

static void check_box(const pyslice_kernels *kernels, const char *slot, pyslice_box_kernel *kernel,
                      action what, pyslice_box box) {
    const int64_t itemsize = what == ADD32 ? 4 : what == ADD64 ? 8 : 1;
    const int64_t shape[] = {box.rows, box.cols, box.unit / itemsize};
    const int64_t to_strides[] = {box.to_row, box.to_col, itemsize};
    const int64_t from_strides[] = {box.from_row, box.from_col, itemsize};
    guarded target;
    guarded source;
    describe("%s %s: unit %d, %d cols, %d rows", kernels->name, slot, (int)box.unit, (int)box.cols,
             (int)box.rows);
    require(place(&target, 0, 3, shape, to_strides, itemsize) &&
                place(&source, 1, 3, shape, from_strides, itemsize),
            "the arrays fit");
    box.to_ahead = box.from_ahead = one_in(2) ? 0 : 4096;
    kernel(target.array.data, source.array.data, &box);
    if (kernels->fence != NULL) {
        kernels->fence();
    }
    move_naively(what, &target.expected, &source.expected);
    verify(&target);
    verify(&source);
}

static pyslice_box draw_box(int64_t unit, int64_t cols) {
    static const int64_t steps[] = {1, -1, 0, 2, -3};
    pyslice_box box = {.unit = unit, .cols = cols, .rows = between(1, 3)};
    box.to_col = unit + (one_in(2) ? 0 : between(1, 40));
    box.from_col = unit * steps[between(0, 4)];
    box.to_row = (cols * box.to_col) + between(0, 1);
    box.from_row = between(-300, 300);
    return box;
}

static void test_rows(const pyslice_kernels *kernels) {
    static const int64_t counts[] = {1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 67};
    for (int64_t unit = 1; unit <= 460; unit++) {
        const bool is_short = unit <= PYSLICE_SHORT_UNIT;
        for (size_t i = 0; i < (is_short ? sizeof counts / sizeof *counts : 3); i++) {
            const int64_t cols = counts[i];
            check_box(kernels, "copy", is_short ? kernels->copy_short : kernels->copy_long, COPY,
                      draw_box(unit, cols));
            check_box(kernels, "zero", kernels->zero, ZERO, draw_box(unit, cols));
            if (kernels->stream != NULL) {
                check_box(kernels, "stream", kernels->stream, COPY, draw_box(unit, cols));
                check_box(kernels, "stream_zero", kernels->stream_zero, ZERO, draw_box(unit, cols));
            }
            if (unit % 4 == 0) {
                check_box(kernels, "add_float32", kernels->add_float32, ADD32,
                          draw_box(unit, cols));
            }
            if (unit % 8 == 0) {
                check_box(kernels, "add_float64", kernels->add_float64, ADD64,
                          draw_box(unit, cols));
            }
        }
    }
}

/* Sizes at which a streaming kernel reads from several places at once. */
static void test_long_streams(const pyslice_kernels *kernels) {
    for (int i = 0; i < 200; i++) {
        const int64_t grain = one_in(2) ? 16 : 1;
        const bool is_long = one_in(4);
        const int64_t unit = (is_long ? between(65000, 70000) : between(64, 3000)) / grain * grain;
        pyslice_box box = draw_box(unit, is_long ? 1 : between(12000, 40000) / unit);
        box.to_col = box.to_col / grain * grain;
        check_box(kernels, "stream", kernels->stream, COPY, box);
    }
}

static void test_transposes(const pyslice_kernels *kernels) {
    for (int64_t unit = 1; unit <= 8; unit *= 2) {
        for (int64_t cols = 1; cols <= (64 / unit) + 2; cols++) {
            for (int64_t rows = 1; rows <= (32 / unit) + 2; rows++) {
                const pyslice_box box = {
                    .unit = unit,
                    .cols = cols,
                    .to_col = unit,
                    .from_col = ((rows * unit) + between(0, 3)) * (one_in(2) ? 1 : -1),
                    .rows = rows,
                    .to_row = (cols * unit) + between(0, 3),
                    .from_row = one_in(2) ? unit : -unit,
                };
                check_box(kernels, "transpose", kernels->transpose, COPY, box);
            }
        }
    }
}

static void test_spreads(const pyslice_kernels *kernels) {
    for (int64_t unit = 1; unit <= 4; unit *= 2) {
        for (int64_t cols = 1; cols <= 130; cols++) {
            /* The target is seen with its gaps, of which the last lies outside it. */
            const int64_t to_shape[] = {2, (2 * cols) - 1};
            const int64_t to_strides[] = {(2 * cols * unit) + between(0, 3), unit};
            const int64_t from_shape[] = {2, cols};
            const int64_t from_strides[] = {between(-300, 300), unit};
            guarded target;
            guarded source;
            describe("%s spread: unit %d, %d cols", kernels->name, (int)unit, (int)cols);
            require(place(&target, 0, 2, to_shape, to_strides, unit) &&
                        place(&source, 1, 2, from_shape, from_strides, unit),
                    "the arrays fit");
            const pyslice_box box = {unit, cols, 2 * unit, unit, 2, to_strides[0], from_strides[0],
                                     0,    0};
            kernels->spread(target.array.data, source.array.data, &box);
            move_naively(ZERO, &target.expected, &target.expected);
            const pyslice_array taken = {target.expected.data, unit, 2, from_shape,
                                         (const int64_t[]){to_strides[0], 2 * unit}};
            move_naively(COPY, &taken, &source.expected);
            verify(&target);
            verify(&source);
        }
    }
}

void test_kernels(const pyslice_kernels *kernels) {
    test_rows(kernels);
    test_spreads(kernels);
    if (kernels->stream != NULL) {
        test_long_streams(kernels);
    }
    if (kernels->transpose != NULL) {
        test_transposes(kernels);
    }
}

/* Each panel kernel, called directly, below, at and above its tile sizes. */
#include "harness.h"

static void check_panel(const pyslice_kernels *kernels, const char *slot,
                        pyslice_panel_kernel *kernel, pyslice_operation what, pyslice_panel panel) {
    const int64_t itemsize = pyslice_size_of(what.to);
    const int64_t shape[] = {panel.rows, panel.cols, panel.unit / itemsize};
    const int64_t to_strides[] = {panel.to_row, panel.to_col, itemsize};
    const int64_t from_strides[] = {panel.from_row, panel.from_col, itemsize};
    guarded target;
    guarded source;
    describe("%s %s: unit %d, %d cols, %d rows", kernels->name, slot, (int)panel.unit,
             (int)panel.cols, (int)panel.rows);
    require(place(&target, 0, 3, shape, to_strides, itemsize) &&
                place(&source, 1, 3, shape, from_strides, itemsize),
            "the arrays fit");
    panel.to_ahead = panel.from_ahead = one_in(2) ? 0 : 4096;
    panel.to_type = what.to;
    kernel(target.array.data, source.array.data, &panel);
    if (kernels->fence != NULL) {
        kernels->fence();
    }
    move_naively(what, &target.expected, &source.expected);
    verify(&target);
    verify(&source);
}

static pyslice_panel draw_panel(int64_t unit, int64_t cols) {
    static const int64_t steps[] = {1, -1, 0, 2, -3};
    pyslice_panel panel = {.unit = unit, .cols = cols, .rows = between(1, 3)};
    panel.to_col = unit + (one_in(2) ? 0 : between(1, 40));
    panel.from_col = unit * steps[between(0, 4)];
    panel.to_row = (cols * panel.to_col) + between(0, 1);
    panel.from_row = between(-300, 300);
    return panel;
}

static void test_rows(const pyslice_kernels *kernels) {
    static const int64_t counts[] = {1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 67};
    for (int64_t unit = 1; unit <= 460; unit++) {
        const bool is_short = unit <= PYSLICE_SHORT_UNIT;
        for (size_t i = 0; i < (is_short ? sizeof counts / sizeof *counts : 3); i++) {
            const int64_t cols = counts[i];
            check_panel(kernels, "copy", is_short ? kernels->copy_short : kernels->copy_long,
                        pyslice_copying, draw_panel(unit, cols));
            check_panel(kernels, "zero", kernels->zero, pyslice_zeroing, draw_panel(unit, cols));
            if (kernels->stream != NULL) {
                check_panel(kernels, "stream", kernels->stream, pyslice_copying,
                            draw_panel(unit, cols));
                check_panel(kernels, "stream_zero", kernels->stream_zero, pyslice_zeroing,
                            draw_panel(unit, cols));
            }
            for (int sums = 0; sums < 3; sums++) {
                const pyslice_type type = draw_type();
                if (unit % pyslice_size_of(type) == 0) {
                    check_panel(kernels, "add", kernels->add,
                                (pyslice_operation){PYSLICE_ADD, type, type},
                                draw_panel(unit, cols));
                }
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
        pyslice_panel panel = draw_panel(unit, is_long ? 1 : between(12000, 40000) / unit);
        panel.to_col = panel.to_col / grain * grain;
        check_panel(kernels, "stream", kernels->stream, pyslice_copying, panel);
    }
}

static void test_triples(const pyslice_kernels *kernels) {
    for (int64_t unit = 1; unit <= 8; unit *= 2) {
        for (int64_t rows = 1; rows <= 330 / (3 * unit); rows++) {
            const pyslice_panel panel = {unit, 3,        unit,     -unit,
                                         rows, 3 * unit, 3 * unit, .to_ahead = 0};
            check_panel(kernels, "reverse_triples", kernels->reverse_triples, pyslice_copying,
                        panel);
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
            const pyslice_panel panel = {unit, cols,          2 * unit,        unit,
                                         2,    to_strides[0], from_strides[0], .to_ahead = 0};
            kernels->spread(target.array.data, source.array.data, &panel);
            move_naively(pyslice_zeroing, &target.expected, &target.expected);
            const pyslice_array taken = {target.expected.data, unit, 2, from_shape,
                                         (const int64_t[]){to_strides[0], 2 * unit}};
            move_naively(pyslice_copying, &taken, &source.expected);
            verify(&target);
            verify(&source);
        }
    }
}

void test_kernels(const pyslice_kernels *kernels) {
    test_rows(kernels);
    test_spreads(kernels);
    test_triples(kernels);
    if (kernels->stream != NULL) {
        test_long_streams(kernels);
    }
}

// The kernel under test: ONNX's Slice, as a small runtime might write it. It does not use pyslice.
#ifndef KERNEL_H
#define KERNEL_H

#include <cstddef>
#include <cstdint>
#include <vector>

using Ints = std::vector<int64_t>;

struct Slice {
    Ints shape, starts, steps; // for each axis: the result's length, and what it takes
};

// Throws std::invalid_argument if the arguments are invalid. Null axes or steps are left out.
Slice prepare_slice(const Ints &shape, const Ints &starts, const Ints &ends, const Ints *axes,
                    const Ints *steps);

// Both x and y are in C order.
void run_slice(const Slice &slice, const Ints &shape, size_t item_size, const void *x, void *y);

#endif

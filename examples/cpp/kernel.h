// The kernel under test: ONNX's Slice, as a small runtime might write it. It does not use pyslice.
#ifndef KERNEL_H
#define KERNEL_H

#include <cstdint>
#include <optional>
#include <vector>

using Ints = std::vector<int64_t>;

struct Tensor {
    Ints shape;
    std::vector<float> data; // in C order
};

struct SliceArgs {
    Ints starts, ends, axes, steps;
};

// Gives nothing if the arguments are invalid.
std::optional<Tensor> slice_kernel(const Tensor &x, const SliceArgs &args);

#endif

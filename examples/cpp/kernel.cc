#include "kernel.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <thread>

namespace {

constexpr int64_t VECTOR_BYTES = 32;
constexpr int64_t THREADED_ELEMENTS = 1 << 16;
constexpr int64_t THREADS = 3;

void take(Slice &slice, int64_t axis, int64_t start, int64_t end, int64_t step) {
    const int64_t length = slice.shape[axis];
    if (length == 0) {
        return;
    }
    start += start < 0 ? length : 0;
    end += end < 0 ? length : 0;
    if (step > 0) {
        start = std::clamp<int64_t>(start, 0, length);
        end = std::clamp<int64_t>(end, 0, length);
        slice.shape[axis] = start < end ? ((end - start - 1) / step) + 1 : 0;
    } else {
        start = std::clamp<int64_t>(start, 0, length - 1);
        end = std::clamp<int64_t>(end, -1, length - 1);
        slice.shape[axis] = start > end ? ((end - start + 1) / step) + 1 : 0;
    }
    slice.starts[axis] = start;
    slice.steps[axis] = slice.shape[axis] > 1 ? step : 1;
}

void copy_row(char *to, const char *from, int64_t count, int64_t step, int64_t size) {
    int64_t i = 0;
    if (step == 1) {
        const int64_t lanes = std::max<int64_t>(VECTOR_BYTES / size, 1);
        for (; i + lanes <= count; i += lanes) {
            std::memcpy(to + (i * size), from + (i * size), lanes * size);
        }
    } else if (step == 2 && size == 2) { // Each turn takes the even ones of eight elements.
        for (; i + 4 < count; i += 4) {
            uint16_t eight[8];
            std::memcpy(eight, from + (i * 4), sizeof eight);
            const uint16_t even[4] = {eight[0], eight[2], eight[4], eight[6]};
            std::memcpy(to + (i * 2), even, sizeof even);
        }
    }
    for (; i < count; i++) {
        std::memcpy(to + (i * size), from + (i * step * size), size);
    }
}

} // namespace

Slice prepare_slice(const Ints &shape, const Ints &starts, const Ints &ends, const Ints *axes,
                    const Ints *steps) {
    const size_t count = starts.size();
    if (ends.size() != count || (axes && axes->size() != count) ||
        (steps && steps->size() != count)) {
        throw std::invalid_argument("the lists differ in length");
    }
    const auto rank = static_cast<int64_t>(shape.size());
    Slice slice{shape, Ints(rank, 0), Ints(rank, 1)};
    std::vector<bool> is_named(rank);
    for (size_t i = 0; i < count; i++) {
        const int64_t given = axes ? (*axes)[i] : static_cast<int64_t>(i);
        const int64_t axis = given < 0 ? given + rank : given;
        const int64_t step = steps ? (*steps)[i] : 1;
        if (axis < 0 || axis >= rank || is_named[axis] || step == 0) {
            throw std::invalid_argument("an axis or a step is invalid");
        }
        is_named[axis] = true;
        take(slice, axis, starts[i], ends[i], step);
    }
    return slice;
}

void run_slice(const Slice &slice, const Ints &shape, size_t item_size, const void *x, void *y) {
    const auto size = static_cast<int64_t>(item_size);
    const int64_t count = shape.empty() ? 1 : slice.shape.back();
    const int64_t step = shape.empty() ? 1 : slice.steps.back();
    int64_t rows = count > 0;
    for (size_t axis = 0; axis + 1 < shape.size(); axis++) {
        rows *= slice.shape[axis];
    }
    const auto copy_rows = [&](int64_t first, int64_t last) {
        for (int64_t row = first; row < last; row++) {
            int64_t offset = 0, stride = 1, rest = row * count;
            for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
                const int64_t index = rest % slice.shape[axis];
                offset += (slice.starts[axis] + (index * slice.steps[axis])) * stride;
                rest /= slice.shape[axis];
            }
            copy_row(static_cast<char *>(y) + (row * count * size),
                     static_cast<const char *>(x) + (offset * size), count, step, size);
        }
    };
    if (rows * count < THREADED_ELEMENTS) {
        copy_rows(0, rows);
        return;
    }
    std::vector<std::thread> threads(THREADS);
    for (int64_t t = 0; t < THREADS; t++) {
        threads[t] = std::thread(copy_rows, rows * t / THREADS, rows * (t + 1) / THREADS);
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

#include "kernel.h"

#include <algorithm>

namespace {

struct Range {
    int64_t start, count, step;
};

Range find_range(int64_t start, int64_t end, int64_t step, int64_t length) {
    if (length == 0) {
        return {0, 0, 1};
    }
    start += start < 0 ? length : 0;
    end += end < 0 ? length : 0;
    if (step > 0) {
        start = std::clamp<int64_t>(start, 0, length);
        end = std::clamp<int64_t>(end, 0, length);
        return {start, start < end ? ((end - start - 1) / step) + 1 : 0, step};
    }
    start = std::clamp<int64_t>(start, 0, length - 1);
    end = std::clamp<int64_t>(end, -1, length - 1);
    return {start, start > end ? ((end - start + 1) / step) + 1 : 0, step};
}

// `offset` counts blocks of x's axes from `axis` on.
void gather(const Tensor &x, const std::vector<Range> &ranges, size_t axis, int64_t offset,
            std::vector<float> &out) {
    if (axis == ranges.size()) {
        out.push_back(x.data[offset]);
        return;
    }
    const Range range = ranges[axis];
    for (int64_t i = 0; i < range.count; i++) {
        gather(x, ranges, axis + 1, (offset * x.shape[axis]) + range.start + (i * range.step), out);
    }
}

} // namespace

std::optional<Tensor> slice_kernel(const Tensor &x, const SliceArgs &args) {
    const size_t count = args.starts.size();
    if (args.ends.size() != count || args.axes.size() != count || args.steps.size() != count) {
        return std::nullopt;
    }
    const auto rank = static_cast<int64_t>(x.shape.size());
    std::vector<Range> ranges(rank);
    std::transform(x.shape.begin(), x.shape.end(), ranges.begin(),
                   [](int64_t length) { return Range{0, length, 1}; });
    std::vector<bool> is_named(rank);
    Tensor y{x.shape, {}};
    for (size_t i = 0; i < count; i++) {
        const int64_t axis = args.axes[i] < 0 ? args.axes[i] + rank : args.axes[i];
        if (axis < 0 || axis >= rank || is_named[axis] || args.steps[i] == 0) {
            return std::nullopt;
        }
        is_named[axis] = true;
        ranges[axis] = find_range(args.starts[i], args.ends[i], args.steps[i], x.shape[axis]);
        y.shape[axis] = ranges[axis].count;
    }
    gather(x, ranges, 0, 0, y.data);
    return y;
}

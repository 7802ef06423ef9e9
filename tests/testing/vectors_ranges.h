/* ONNX's rules for a slice, which both suites use. Include it after the vectors' header.
 * With AS_NUMPY the slice clamps as NumPy does, which the vectors must catch. */
#ifndef VECTORS_RANGES_H
#define VECTORS_RANGES_H

#include <stdbool.h>

enum { MAX_RANK = 8 };

static inline int64_t clamp(int64_t value, int64_t low, int64_t high) {
    const int64_t raised = value < low ? low : value;
    return raised > high ? high : raised;
}

static inline int64_t wrap(int64_t value, int64_t length) {
    return value < 0 ? value + length : value;
}

typedef struct range {
    int64_t start;
    int64_t count;
    int64_t step;
} range;

static inline range resolve(int64_t start, int64_t end, int64_t step, int64_t length) {
#ifdef AS_NUMPY
    const int64_t lowest_start = step > 0 ? 0 : -1;
#else
    const int64_t lowest_start = 0;
#endif
    const int64_t highest = step > 0 ? length : length - 1;
    start = clamp(wrap(start, length), lowest_start, highest);
    end = clamp(wrap(end, length), step > 0 ? 0 : -1, highest);
    const int64_t span = step > 0 ? end - start - 1 : end - start + 1;
    const bool is_empty = step > 0 ? end <= start : end >= start;
    const range taken = {start, is_empty ? 0 : (span / step) + 1, step};
    return taken;
}

static inline void take_all(range *ranges, size_t rank, const int64_t *shape) {
    for (size_t axis = 0; axis < rank; axis++) {
        ranges[axis] = resolve(0, shape[axis], 1, shape[axis]);
    }
}

static inline void slice_ranges(range *ranges, const onnx_slice_vector *vector) {
    take_all(ranges, vector->rank, vector->shape);
    for (size_t i = 0; i < vector->args.starts.count; i++) {
        const bool has_axes = vector->args.axes.form != PYSLICE_VECTOR_NONE;
        const bool has_steps = vector->args.steps.form != PYSLICE_VECTOR_NONE;
        const int64_t axis =
            has_axes ? wrap(vector->args.axes.values[i], (int64_t)vector->rank) : (int64_t)i;
        ranges[axis] = resolve(vector->args.starts.values[i], vector->args.ends.values[i],
                               has_steps ? vector->args.steps.values[i] : 1, vector->shape[axis]);
    }
}

#endif

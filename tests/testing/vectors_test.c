/* A suite in C for contiguous inputs and refusals, as a user of `pyslice vectors` would write it.
 * It checks the index arithmetic of ONNX's Slice and TensorFlow's SplitV. */
#include <stdbool.h>
#include <stdio.h>

#include "slice.h"
#include "split.h"
#include "vectors_ranges.h"

/* Returns the input position of the output's element i. Both count in C order. */
static int64_t flat(const pyslice_vector_output *output, int64_t i) {
    int64_t position = output->logical_offset;
    for (size_t axis = output->rank; axis-- > 0;) {
        position += i % output->shape[axis] * output->logical_strides[axis];
        i /= output->shape[axis];
    }
    return position;
}

static bool matches(const pyslice_vector_output *output, const range *ranges, size_t rank,
                    const int64_t *shape) {
    bool same = output->rank == rank;
    size_t size = 1;
    for (size_t axis = 0; same && axis < rank; axis++) {
        same = output->shape[axis] == ranges[axis].count;
        size *= (size_t)ranges[axis].count;
    }
    for (size_t element = 0; same && element < size; element++) {
        int64_t rest = (int64_t)element;
        int64_t position = 0;
        int64_t stride = 1;
        for (size_t axis = rank; axis-- > 0;) {
            const range *taken = &ranges[axis];
            position += (taken->start + (rest % taken->count * taken->step)) * stride;
            rest /= taken->count;
            stride *= shape[axis];
        }
        same = flat(output, (int64_t)element) == position;
    }
    return same;
}

static bool slice_passes(const onnx_slice_vector *vector) {
    range ranges[MAX_RANK];
    slice_ranges(ranges, vector);
    return vector->output_count == 1 &&
           matches(vector->outputs, ranges, vector->rank, vector->shape);
}

static bool split_passes(const tf_split_v_vector *vector) {
    const pyslice_vector_arg sizes = vector->args.size_splits;
    const int64_t axis = wrap(vector->args.axis.values[0], (int64_t)vector->rank);
    if (axis < 0 || axis >= (int64_t)vector->rank || sizes.count == 0) {
        return vector->error != NULL;
    }
    int64_t rest = vector->shape[axis];
    int unsaid = 0;
    for (size_t i = 0; i < sizes.count; i++) {
        if (sizes.values[i] < -1 || sizes.values[i] > rest) {
            return vector->error != NULL;
        }
        unsaid += sizes.values[i] == -1;
        rest -= sizes.values[i] == -1 ? 0 : sizes.values[i];
    }
    if (unsaid > 1 || (unsaid == 0 && rest != 0)) {
        return vector->error != NULL;
    }
    range ranges[MAX_RANK];
    take_all(ranges, vector->rank, vector->shape);
    ranges[axis].count = 0;
    bool same = vector->error == NULL && vector->output_count == sizes.count;
    for (size_t i = 0; same && i < sizes.count; i++) {
        ranges[axis].start += ranges[axis].count;
        ranges[axis].count = sizes.values[i] == -1 ? rest : sizes.values[i];
        same = matches(&vector->outputs[i], ranges, vector->rank, vector->shape);
    }
    return same;
}

int main(void) {
    for (size_t i = 0; i < ONNX_SLICE_COUNT; i++) {
        const onnx_slice_vector *vector = &onnx_slice_vectors[i];
        printf("%s %s\n", vector->id, slice_passes(vector) ? "passed" : "failed");
    }
    for (size_t i = 0; i < TF_SPLIT_V_COUNT; i++) {
        const tf_split_v_vector *vector = &tf_split_v_vectors[i];
        printf("%s %s\n", vector->id, split_passes(vector) ? "passed" : "failed");
    }
    return 0;
}

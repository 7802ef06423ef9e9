/* A suite in C for strided inputs and gradients, as a user of `pyslice vectors` would write it. It
 * has kernels for ONNX's Slice and NumPy's split, whose pieces may overlap, and their gradients in
 * float. An argument names a defect to switch on, which the vectors must catch. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "slice_grad.h"
#include "split_grad.h"
#include "vectors_ranges.h"

/* The kernels. */

static bool narrows_offsets;
static bool assumes_contiguous_rows;
static bool overwrites_gradients;

typedef struct tensor {
    size_t rank;
    const int64_t *shape;
    const int64_t *strides;
    size_t item_size;
    const unsigned char *storage;
    int64_t offset;
} tensor;

typedef struct piece {
    range ranges[MAX_RANK];
} piece;

static int64_t size_of(const piece *taken, size_t rank) {
    int64_t size = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        size *= taken->ranges[axis].count;
    }
    return size;
}

static int64_t row_start(const piece *taken, size_t rank, const int64_t *strides, int64_t row) {
    int64_t start = 0;
    for (size_t axis = rank; axis-- > 0;) {
        const range *along = &taken->ranges[axis];
        const int64_t rows = axis + 1 == rank ? 1 : along->count;
        start += (along->start + (row % rows * along->step)) * strides[axis];
        row /= rows;
    }
    return start;
}

static range row_of(const piece *taken, size_t rank) {
    const range one = {0, 1, 1};
    return rank == 0 || taken->ranges[rank - 1].count == 1 ? one : taken->ranges[rank - 1];
}

static void copy_piece(unsigned char *y, const tensor *x, const piece *taken) {
    const range along = row_of(taken, x->rank);
    const int64_t size = size_of(taken, x->rank);
    const int64_t stride = x->rank == 0 || assumes_contiguous_rows ? 1 : x->strides[x->rank - 1];
    for (int64_t row = 0; row * along.count < size; row++) {
        const int64_t start = x->offset + row_start(taken, x->rank, x->strides, row);
        for (int64_t i = 0; i < along.count; i++) {
            const int64_t at = start + (i * along.step * stride);
            const unsigned char *item =
                x->storage + ((narrows_offsets ? (uint16_t)at : (size_t)at) * x->item_size);
            for (size_t byte = 0; byte < x->item_size; byte++) {
                *y++ = item[byte];
            }
        }
    }
}

static void add_piece(float *dx, const float *dy, const tensor *x, const piece *taken) {
    int64_t strides[MAX_RANK];
    int64_t stride = 1;
    for (size_t axis = x->rank; axis-- > 0;) {
        strides[axis] = stride;
        stride *= x->shape[axis];
    }
    const range along = row_of(taken, x->rank);
    const int64_t size = size_of(taken, x->rank);
    for (int64_t row = 0; row * along.count < size; row++) {
        const int64_t start = row_start(taken, x->rank, strides, row);
        for (int64_t i = 0; i < along.count; i++) {
            const int64_t at = start + (i * along.step);
            float *sum = &dx[narrows_offsets ? (uint16_t)at : at];
            *sum = (overwrites_gradients ? 0 : *sum) + *dy++;
        }
    }
}

static size_t split_count(const numpy_split_vector *vector) {
    const pyslice_vector_arg given = vector->args.indices_or_sections;
    return given.form == PYSLICE_VECTOR_SCALAR ? (size_t)given.values[0] : given.count + 1;
}

static void split_ranges(range *ranges, const numpy_split_vector *vector, size_t number) {
    const pyslice_vector_arg given = vector->args.indices_or_sections;
    const int64_t axis = wrap(vector->args.axis.values[0], (int64_t)vector->rank);
    const int64_t length = vector->shape[axis];
    take_all(ranges, vector->rank, vector->shape);
    if (given.form == PYSLICE_VECTOR_SCALAR) {
        ranges[axis].count = length / given.values[0];
        ranges[axis].start = (int64_t)number * ranges[axis].count;
    } else {
        ranges[axis] = resolve(number == 0 ? 0 : given.values[number - 1],
                               number == given.count ? length : given.values[number], 1, length);
    }
}

/* The suite. */

static void *zeros(size_t count, size_t item_size) {
    void *memory = calloc(count + 1, item_size);
    if (memory == NULL) {
        abort();
    }
    return memory;
}

static unsigned char noise(void) {
    static uint64_t state;
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    return (unsigned char)(state >> 56U);
}

/* Returns the position of the output's element that has this number in C order. */
static int64_t position(const pyslice_vector_output *output, int64_t element, int64_t offset,
                        const int64_t *strides) {
    for (size_t axis = output->rank; axis-- > 0;) {
        offset += element % output->shape[axis] * strides[axis];
        element /= output->shape[axis];
    }
    return offset;
}

static bool result_passes(const tensor *x, const piece *taken,
                          const pyslice_vector_output *output) {
    bool same = output->rank == x->rank;
    for (size_t axis = 0; same && axis < x->rank; axis++) {
        same = output->shape[axis] == taken->ranges[axis].count;
    }
    const int64_t size = size_of(taken, x->rank);
    unsigned char *y = zeros((size_t)size, x->item_size);
    copy_piece(y, x, taken);
    for (int64_t i = 0; same && i < size; i++) {
        const int64_t at = position(output, i, output->storage_offset, output->storage_strides);
        same = memcmp(y + (i * x->item_size), x->storage + (at * x->item_size), x->item_size) == 0;
    }
    free(y);
    return same;
}

static bool gradient_passes(const tensor *x, const piece *pieces, size_t count,
                            const pyslice_vector_output *outputs) {
    piece whole = {0};
    take_all(whole.ranges, x->rank, x->shape);
    const size_t input_size = (size_t)size_of(&whole, x->rank);
    float *dx = zeros(input_size, sizeof(float));
    float *expected = zeros(input_size, sizeof(float));
    for (size_t number = 0; number < count; number++) {
        const pyslice_vector_output *output = &outputs[number];
        const int64_t size = size_of(&pieces[number], x->rank);
        float *dy = zeros((size_t)size, sizeof(float));
        for (int64_t i = 0; i < size; i++) {
            dy[i] = (float)(1 + noise());
            expected[position(output, i, output->logical_offset, output->logical_strides)] += dy[i];
        }
        add_piece(dx, dy, x, &pieces[number]);
        free(dy);
    }
    bool same = true;
    for (size_t i = 0; same && i < input_size; i++) {
        same = dx[i] == expected[i];
    }
    free(dx);
    free(expected);
    return same;
}

static void run(const char *id, tensor x, const pyslice_vector_input *input, const piece *pieces,
                size_t count, const pyslice_vector_output *outputs) {
    /* The margins keep a kernel that assumes contiguous rows inside the allocation. */
    const size_t margin = x.rank == 0 ? 0 : (size_t)x.shape[x.rank - 1] * x.item_size;
    const size_t bytes = (size_t)input->storage_size * x.item_size;
    unsigned char *memory = zeros(input->misalignment + bytes + (2 * margin), 1);
    unsigned char *storage = memory + margin + input->misalignment;
    for (size_t i = 0; i < bytes; i++) {
        storage[i] = noise();
    }
    x.storage = storage;
    x.offset = input->storage_offset;
    x.strides = input->storage_strides;
    bool same = true;
    for (size_t number = 0; same && number < count; number++) {
        same = result_passes(&x, &pieces[number], &outputs[number]);
    }
    const bool gradient_same = gradient_passes(&x, pieces, count, outputs);
    printf("%s %s %s\n", id, same ? "passed" : "failed", gradient_same ? "passed" : "failed");
    free(memory);
}

int main(int argc, char **argv) {
    const char *defect = argc > 1 ? argv[1] : "";
    narrows_offsets = strcmp(defect, "narrows_offsets") == 0;
    assumes_contiguous_rows = strcmp(defect, "assumes_contiguous_rows") == 0;
    overwrites_gradients = strcmp(defect, "overwrites_gradients") == 0;
    for (size_t i = 0; i < ONNX_SLICE_COUNT; i++) {
        const onnx_slice_vector *vector = &onnx_slice_vectors[i];
        const tensor x = {vector->rank, vector->shape, NULL, vector->item_size, NULL, 0};
        piece taken;
        slice_ranges(taken.ranges, vector);
        run(vector->id, x, &vector->input, &taken, 1, vector->outputs);
    }
    for (size_t i = 0; i < NUMPY_SPLIT_COUNT; i++) {
        const numpy_split_vector *vector = &numpy_split_vectors[i];
        const tensor x = {vector->rank, vector->shape, NULL, vector->item_size, NULL, 0};
        const size_t count = split_count(vector);
        if (count != vector->output_count || vector->grad.item_size != sizeof(float)) {
            return EXIT_FAILURE;
        }
        piece *pieces = zeros(count, sizeof(piece));
        for (size_t number = 0; number < count; number++) {
            split_ranges(pieces[number].ranges, vector, number);
        }
        run(vector->id, x, &vector->input, pieces, count, vector->outputs);
        free(pieces);
    }
    return 0;
}

/* The moves, an element at a time. */
#include "pyslice/move.h"

#include <string.h>

typedef enum action { COPY, ZERO, ADD32, ADD64 } action;

static void walk(action what, char *to, const int64_t *to_strides, const char *from,
                 const int64_t *from_strides, const int64_t *shape, int rank, int64_t itemsize) {
    if (rank > 0) {
        for (int64_t i = 0; i < shape[0]; i++) {
            walk(what, to + (i * to_strides[0]), to_strides + 1, from + (i * from_strides[0]),
                 from_strides + 1, shape + 1, rank - 1, itemsize);
        }
    } else if (what == COPY) {
        memcpy(to, from, (size_t)itemsize);
    } else if (what == ZERO) {
        memset(to, 0, (size_t)itemsize);
    } else if (what == ADD32) {
        float a, b;
        memcpy(&a, to, sizeof a);
        memcpy(&b, from, sizeof b);
        a += b;
        memcpy(to, &a, sizeof a);
    } else {
        double a, b;
        memcpy(&a, to, sizeof a);
        memcpy(&b, from, sizeof b);
        a += b;
        memcpy(to, &a, sizeof a);
    }
}

static void move(action what, const pyslice_array *target, const pyslice_array *source) {
    bool empty = target->itemsize == 0;
    for (int i = 0; i < target->rank; i++) {
        empty |= target->shape[i] == 0;
    }
    if (!empty) {
        walk(what, target->data, target->strides, source->data, source->strides, target->shape,
             target->rank, target->itemsize);
    }
}

void pyslice_copy(const pyslice_array *target, const pyslice_array *source) {
    move(COPY, target, source);
}

void pyslice_add(const pyslice_array *target, const pyslice_array *source, pyslice_number number) {
    move(number == PYSLICE_FLOAT32 ? ADD32 : ADD64, target, source);
}

void pyslice_zero(const pyslice_array *target) { move(ZERO, target, target); }

void pyslice_scatter(const pyslice_array *whole, const pyslice_range *ranges,
                     const pyslice_array *values, bool zeroed) {
    int64_t strides[PYSLICE_MAX_RANK];
    pyslice_array part = {whole->data, whole->itemsize, whole->rank, values->shape, strides};
    if (!zeroed) {
        pyslice_zero(whole);
    }
    for (int i = 0; i < whole->rank; i++) {
        if (ranges[i].count == 0) {
            return;
        }
    }
    for (int i = 0; i < whole->rank; i++) {
        part.data += ranges[i].start * whole->strides[i];
        strides[i] = ranges[i].step * whole->strides[i];
    }
    pyslice_copy(&part, values);
}

bool pyslice_scatter_is_sparse(int rank, const int64_t *shape, int64_t itemsize,
                               const pyslice_range *ranges) {
    return rank > 0 && itemsize > 0 && ranges[0].count < shape[0] / 8;
}

static void move_pieces(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                        int64_t count, bool join) {
    int64_t shape[PYSLICE_MAX_RANK];
    memcpy(shape, whole->shape, (size_t)whole->rank * sizeof *shape);
    for (int64_t i = 0; i < count; i++) {
        if (pieces[i].count == 0 || pieces[i].data == NULL) {
            continue;
        }
        shape[axis] = pieces[i].count;
        const pyslice_array part = {whole->data + (pieces[i].start * whole->strides[axis]),
                                    whole->itemsize, whole->rank, shape, whole->strides};
        const pyslice_array piece = {pieces[i].data, whole->itemsize, whole->rank, shape,
                                     pieces[i].strides};
        pyslice_copy(join ? &part : &piece, join ? &piece : &part);
    }
}

void pyslice_split(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                   int64_t count) {
    move_pieces(whole, axis, pieces, count, false);
}

void pyslice_join(const pyslice_array *whole, int axis, const pyslice_piece *pieces,
                  int64_t count) {
    pyslice_zero(whole);
    move_pieces(whole, axis, pieces, count, true);
}

static int thread_limit = 1;

int pyslice_get_num_threads(void) { return thread_limit; }

void pyslice_set_num_threads(int count) { thread_limit = count < 1 ? 1 : count; }

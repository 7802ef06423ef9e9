/* Each move is made twice: by the engine, and element by element in a twin of its destination.
 * The two must then agree in every byte, those between the elements included. */
#include "fuzz.h"

#include <string.h>

typedef struct {
    pyslice_array array;
    int64_t shape[PYSLICE_MAX_RANK];
    int64_t strides[PYSLICE_MAX_RANK];
    int64_t count;
    char *memory;
    char *twin;
    size_t size;
} buffer;

typedef enum { SOURCE, TARGET } role;

static int64_t draw_itemsize(void) {
    static const int64_t usual[] = {4, 1, 2, 8, 1, 4, 16, 3};
    return draw_one_in(4) ? draw_below(70) : usual[draw_below(8)];
}

/* Axes in any order and direction, with gaps. A source may also repeat or overlap itself. */
static void draw_strides(buffer *made, role use) {
    const int rank = made->array.rank;
    int order[PYSLICE_MAX_RANK];
    const bool shuffled = draw_one_in(3);
    for (int i = 0; i < rank; i++) {
        const int other = shuffled ? draw_below(i + 1) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    const bool dense = !draw_one_in(2);
    int64_t span = made->array.itemsize;
    for (int i = rank - 1; i >= 0; i--) {
        const int kind = dense || span > (1 << 16) ? 0 : draw_below(16);
        int64_t stride = span;
        if (kind == 8 || kind == 9) {
            stride *= 2 + draw_below(3);
        } else if (kind == 10 || kind == 11) {
            stride += draw_below(40);
        } else if (kind >= 14 && use == SOURCE) {
            stride = kind == 14 ? 0 : draw_below(16);
        }
        const int64_t length = made->shape[order[i]];
        made->strides[order[i]] = kind >= 6 && kind % 2 == 1 ? -stride : stride;
        span += length > 0 ? stride * (length - 1) : 0;
    }
}

static buffer *draw_buffer(int rank, const int64_t *shape, int64_t itemsize, role use) {
    buffer *made = take_memory(sizeof *made);
    memcpy(made->shape, shape, (size_t)rank * sizeof *shape);
    made->array = (pyslice_array){NULL, itemsize, rank, made->shape, made->strides};
    draw_strides(made, use);
    int64_t before = draw_one_in(2) ? draw_below(64) : 0;
    int64_t after = itemsize;
    made->count = 1;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t reach = made->strides[axis] * (shape[axis] - 1);
        *(reach < 0 ? &before : &after) += llabs(reach);
        made->count *= shape[axis];
    }
    made->size = made->count > 0 ? (size_t)(before + after) : 0;
    made->memory = take_memory(made->size);
    /* Bytes under 64 make no NaN, whose payload a sum need not keep. */
    uint32_t state = (uint32_t)made->size + use;
    for (size_t i = 0; i < made->size; i++) {
        state = (state * 1664525) + 1013904223;
        made->memory[i] = (char)(state >> 26);
    }
    made->twin = memcpy(take_memory(made->size), made->memory, made->size);
    made->array.data = made->count > 0 ? made->memory + before : NULL;
    if (verbose) {
        (void)fprintf(stderr, "%s of item size %d, with length:stride", use ? "target" : "source",
                      (int)itemsize);
        for (int axis = 0; axis < rank; axis++) {
            (void)fprintf(stderr, " %d:%d", (int)shape[axis], (int)made->strides[axis]);
        }
        (void)fputs("\n", stderr);
    }
    return made;
}

/* The twin of the element at `place` in C order. */
static char *element(const buffer *of, int64_t place) {
    int64_t offset = of->array.data - of->memory;
    for (int axis = of->array.rank - 1; axis >= 0; axis--) {
        offset += place % of->shape[axis] * of->strides[axis];
        place /= of->shape[axis];
    }
    return of->twin + offset;
}

static bool matches_twin(const buffer *of) { return memcmp(of->memory, of->twin, of->size) == 0; }

static void zero_twin(const buffer *of) {
    for (int64_t i = 0; i < of->count; i++) {
        memset(element(of, i), 0, (size_t)of->array.itemsize);
    }
}

static void add_number(char *to, const char *from, int64_t size) {
    union {
        float narrow;
        double wide;
    } sum, term;
    memcpy(&sum, to, (size_t)size);
    memcpy(&term, from, (size_t)size);
    if (size == sizeof(float)) {
        sum.narrow += term.narrow;
    } else {
        sum.wide += term.wide;
    }
    memcpy(to, &sum, (size_t)size);
}

static void scatter(const pyslice_plan *plan, const buffer *whole, const buffer *part) {
    const bool zeroed = draw_one_in(3);
    if (zeroed) {
        pyslice_zero(&whole->array);
    }
    int64_t counts[PYSLICE_MAX_RANK];
    int64_t strides[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < plan->input_rank; axis++) {
        counts[axis] = plan->ranges[axis].count;
    }
    pyslice_strides_by_input(plan, part->strides, strides);
    const pyslice_array values = {part->array.data, part->array.itemsize, plan->input_rank, counts,
                                  strides};
    (void)pyslice_scatter_is_sparse(plan->input_rank, whole->shape, values.itemsize, plan->ranges);
    pyslice_scatter(&whole->array, plan->ranges, &values, zeroed);
}

void check_slice_moves(const pyslice_plan *plan, const tensor *result) {
    enum { COPY, ASSIGN, SCATTER, ADD } move = draw_below(4);
    const int64_t size = move == ADD ? 4 << draw_below(2) : draw_itemsize();
    const buffer *whole =
        draw_buffer(plan->input_rank, plan->input_shape, size, move == COPY ? SOURCE : TARGET);
    const buffer *part = draw_buffer(plan->rank, plan->shape, size, move == COPY ? TARGET : SOURCE);
    REQUIRE(part->count == result->count);

    int64_t offset = 0;
    int64_t strides[PYSLICE_MAX_RANK];
    REQUIRE(pyslice_layout(plan, whole->strides, &offset, strides, NULL) == PYSLICE_OK);
    const pyslice_array view = {offset == 0 ? whole->array.data : whole->array.data + offset, size,
                                plan->rank, plan->shape, strides};
    if (move == COPY) {
        pyslice_copy(&part->array, &view);
    } else if (move == ADD) {
        pyslice_add(&view, &part->array, size == 4 ? PYSLICE_FLOAT32 : PYSLICE_FLOAT64);
    } else if (move == ASSIGN || result->count == 0) {
        pyslice_copy(&view, &part->array);
    } else {
        scatter(plan, whole, part);
        zero_twin(whole);
    }

    for (int64_t i = 0; i < result->count; i++) {
        char *outer = element(whole, result->origins[i]);
        char *inner = element(part, i);
        if (move == ADD) {
            add_number(outer, inner, size);
        } else {
            memcpy(move == COPY ? inner : outer, move == COPY ? outer : inner, (size_t)size);
        }
    }
    REQUIRE(matches_twin(whole) && matches_twin(part));
}

void check_split_moves(pyslice_pieces *pieces) {
    const int rank = pieces->before.rank;
    const int axis = pieces->axis;
    REQUIRE(axis >= 0 && axis < rank && rank <= PYSLICE_MAX_RANK);
    const bool joins = draw_one_in(2);
    const int64_t size = draw_itemsize();
    const buffer *whole = draw_buffer(rank, pieces->before.shape, size, joins ? TARGET : SOURCE);
    int64_t shape[PYSLICE_MAX_RANK];
    memcpy(shape, whole->shape, (size_t)rank * sizeof *shape);
    int64_t inner = 1;
    for (int later = axis + 1; later < rank; later++) {
        inner *= shape[later];
    }
    if (joins) {
        zero_twin(whole);
    }

    const int64_t count = pieces->count;
    pyslice_piece *described = take_memory((size_t)count * sizeof *described);
    const buffer *parts[MOST_PIECES];
    int64_t reached = 0;
    pyslice_rewind_pieces(pieces);
    for (int64_t k = 0; k < count; k++) {
        const pyslice_range range = pyslice_next_range(pieces);
        if (joins && range.count > 0 && range.start < reached) {
            return; /* pieces that overlap are summed, not joined */
        }
        reached = range.count > 0 ? range.start + range.count : reached;
        shape[axis] = range.count;
        const buffer *part = parts[k] = draw_buffer(rank, shape, size, joins ? SOURCE : TARGET);
        const bool absent = joins && draw_one_in(6);
        described[k] = (pyslice_piece){range.start, range.count, absent ? NULL : part->array.data,
                                       part->strides};
        for (int64_t i = 0; i < part->count && !absent; i++) {
            const int64_t block = range.count * inner;
            char *outer = element(whole, ((i / block * whole->shape[axis] + range.start) * inner) +
                                             (i % block));
            memcpy(joins ? outer : element(part, i), joins ? element(part, i) : outer,
                   (size_t)size);
        }
    }
    (joins ? pyslice_join : pyslice_split)(&whole->array, axis, described, count);
    REQUIRE(matches_twin(whole));
    for (int64_t k = 0; k < count; k++) {
        REQUIRE(matches_twin(parts[k]));
    }
}

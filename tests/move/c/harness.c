#define _DEFAULT_SOURCE

#include "harness.h"
#include "platform/machine.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 1 << 16, MARGIN = 160, TWIN_OFFSET = ARENA_BYTES + GUARD_BYTES };

static uint64_t state;
static char description[512];
static char *arenas[ARENAS];
static char noise[2 * ARENA_BYTES];

void seed(uint64_t value) { state = value; }

uint64_t next_number(void) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    return state >> 33;
}

bool one_in(int64_t chances) { return between(1, chances) == 1; }

void describe(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(description, sizeof description, format, arguments);
    va_end(arguments);
}

void fail(const char *what) {
    (void)fprintf(stderr, "FAILED: %s: %s\n", description, what);
    _exit(1);
}

static void report_crash(int number) {
    (void)number;
    const ssize_t written = write(STDERR_FILENO, description, strlen(description));
    _exit(written < 0 ? 3 : 2);
}

static char *get_arena(int arena) {
    if (noise[0] == 0) {
        /* Without bit 6, no float at any offset is an infinity or a NaN. */
        for (size_t i = 0; i < sizeof noise; i++) {
            noise[i] = (char)((((i + 1) * (i + 7) * 0x9E3779B97F4A7C15U) >> 56 & 0xBF) | (i == 0));
        }
        (void)signal(SIGSEGV, report_crash);
    }
    if (arenas[arena] == NULL) {
        char *memory = mmap(NULL, GUARD_BYTES + TWIN_OFFSET + ARENA_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(memory != MAP_FAILED, "mmap");
        require(mprotect(memory, GUARD_BYTES, PROT_NONE) == 0 &&
                    mprotect(memory + GUARD_BYTES + ARENA_BYTES, GUARD_BYTES, PROT_NONE) == 0,
                "mprotect");
        arenas[arena] = memory + GUARD_BYTES;
    }
    return arenas[arena];
}

void draw_strides(int rank, const int64_t *shape, int64_t itemsize, bool may_broadcast,
                  int64_t *strides) {
    int order[RANK];
    require(rank >= 0 && rank <= RANK, "the rank fits");
    const bool plain = one_in(3);
    const bool permuted = !plain && one_in(3);
    for (int i = 0; i < rank; i++) {
        const int other = permuted ? (int)between(0, i) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    int64_t stride = itemsize;
    for (int i = rank - 1; i >= 0; i--) {
        const int axis = order[i];
        if (!plain && one_in(rank + 1)) {
            stride *= between(2, one_in(4) ? 9 : 3);
        } else if (!plain && one_in(rank + 2)) {
            stride += between(1, 5) * (one_in(4) ? 1 : itemsize);
        }
        strides[axis] = !plain && one_in(4) ? -stride : stride;
        if (!plain && may_broadcast && one_in(12)) {
            strides[axis] = 0;
        } else if (shape[axis] > 0) {
            stride *= shape[axis];
        }
    }
}

bool place(guarded *made, int arena, int rank, const int64_t *shape, const int64_t *strides,
           int64_t itemsize) {
    int64_t low = 0;
    int64_t high = itemsize;
    bool empty = false;
    for (int i = 0; i < rank; i++) {
        made->shape[i] = shape[i];
        made->strides[i] = strides[i];
        empty |= shape[i] == 0;
        *(strides[i] < 0 ? &low : &high) += (shape[i] - 1) * strides[i];
    }
    const int64_t span = empty ? 0 : high - low;
    if (span > ARENA_BYTES - MARGIN) {
        return false;
    }
    char *memory = get_arena(arena);
    const bool at_end = one_in(2);
    char *first = at_end ? memory + ARENA_BYTES - span : memory;
    made->checked = at_end ? first - MARGIN : first;
    made->checked_bytes = span + MARGIN;
    memcpy(made->checked, noise + between(0, ARENA_BYTES), (size_t)made->checked_bytes);
    memcpy(made->checked + TWIN_OFFSET, made->checked, (size_t)made->checked_bytes);
    made->array = (pyslice_array){NULL, itemsize, rank, made->shape, made->strides};
    made->expected = made->array;
    if (!empty) {
        made->array.data = first - low;
        made->expected.data = made->array.data + TWIN_OFFSET;
    }
    return true;
}

void verify(const guarded *made) {
    require(memcmp(made->checked, made->checked + TWIN_OFFSET, (size_t)made->checked_bytes) == 0,
            "the bytes differ from the naive loop's");
}

static void move_element(pyslice_operation what, char *to, const char *from, int64_t itemsize) {
    char cast[8];
    if (pyslice_casts(what)) {
        require((cast_naively(cast, from, what.to, what.from) & PYSLICE_FLOAT_INVALID) == 0,
                "the cast has one right result");
        from = cast;
    }
    if (what.action == PYSLICE_ADD) {
        (void)add_naively(to, from, what.to);
        return;
    }
    for (int64_t i = 0; i < itemsize; i++) {
        to[i] = (char)(what.action == PYSLICE_COPY ? from[i] : 0);
    }
}

static void walk(pyslice_operation what, const pyslice_array *target, const pyslice_array *source,
                 int axis, int64_t to, int64_t from) {
    if (axis == target->rank) {
        move_element(what, target->data + to, source->data + from, target->itemsize);
        return;
    }
    for (int64_t i = 0; i < target->shape[axis]; i++) {
        walk(what, target, source, axis + 1, to + (i * target->strides[axis]),
             from + (i * source->strides[axis]));
    }
}

void move_naively(pyslice_operation what, const pyslice_array *target,
                  const pyslice_array *source) {
    walk(what, target, source, 0, 0, 0);
}

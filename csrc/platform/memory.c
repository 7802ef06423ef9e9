#include <stdlib.h>

#include "pyslice/base.h"

static void *(*allocate_bytes)(size_t) = malloc;
static void (*release_bytes)(void *) = free;

void pyslice_set_allocator(void *(*allocate)(size_t), void (*release)(void *)) {
    allocate_bytes = allocate;
    release_bytes = release;
}

void *pyslice_allocate(size_t count, size_t size) {
    if (size != 0 && count > (size_t)PTRDIFF_MAX / size) {
        return NULL;
    }
    const size_t bytes = count * size;
    return allocate_bytes(bytes == 0 ? 1 : bytes);
}

void pyslice_release(void *memory) { release_bytes(memory); }

/* The functions of pyslice/base.h: errors and memory. */
#include "pyslice/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void pyslice_set_error(pyslice_error *error, pyslice_status status, const char *format, ...) {
    if (error == NULL) {
        return;
    }
    va_list values;
    va_start(values, format);
    error->status = status;
    (void)vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
}

const char *pyslice_status_name(pyslice_status status) {
    static const char *const names[] = {
        [PYSLICE_OK] = "ok",
        [PYSLICE_INVALID_ARGUMENT] = "invalid_argument",
        [PYSLICE_LENGTH_MISMATCH] = "length_mismatch",
        [PYSLICE_ZERO_STEP] = "zero_step",
        [PYSLICE_NEGATIVE_STEP] = "negative_step",
        [PYSLICE_MULTIPLE_ELLIPSES] = "multiple_ellipses",
        [PYSLICE_AXIS_OUT_OF_RANGE] = "axis_out_of_range",
        [PYSLICE_REPEATED_AXIS] = "repeated_axis",
        [PYSLICE_RANK_MISMATCH] = "rank_mismatch",
        [PYSLICE_OUT_OF_BOUNDS] = "out_of_bounds",
        [PYSLICE_NOT_LENGTH_ONE] = "not_length_one",
        [PYSLICE_INVALID_SPLIT] = "invalid_split",
        [PYSLICE_INVALID_SHAPE] = "invalid_shape",
        [PYSLICE_UNKNOWN_VALUE] = "unknown_value",
        [PYSLICE_LIMIT_EXCEEDED] = "limit_exceeded",
        [PYSLICE_OVERFLOW] = "overflow",
        [PYSLICE_NO_VALID_LENGTH] = "no_valid_length",
        [PYSLICE_UNDECIDABLE] = "undecidable",
        [PYSLICE_UNTRANSLATABLE] = "untranslatable",
        [PYSLICE_OUT_OF_MEMORY] = "out_of_memory",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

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

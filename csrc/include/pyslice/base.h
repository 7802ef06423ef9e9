/* Limits, errors and the small types that every layer shares.
 *
 * These are stable: the limits, pyslice_range, pyslice_status and its numbers, pyslice_error,
 * PYSLICE_TRY, pyslice_status_name and pyslice_set_allocator. The wording of messages is not. */
#ifndef PYSLICE_BASE_H
#define PYSLICE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pyslice/version.h"

PYSLICE_BEGIN_C

enum {
    PYSLICE_MAX_RANK = 64,
    PYSLICE_MAX_ENTRIES = 128,
    PYSLICE_MAX_PIECES = 1 << 24,
    PYSLICE_MAX_CHAIN = 1 << 16,
};

/* A range is what is taken from one axis. It never holds an end, because a stored end could be
 * wrapped a second time. Where count < 2 the step is 1, and where count is 0 the start is 0. */
typedef struct pyslice_range {
    int64_t start;
    int64_t count;
    int64_t step;
} pyslice_range;

/* A status says why a call was refused. pyslice_status_name gives its public name, which is the
 * `code` of Python's SliceError. New statuses go at the end. */
typedef enum pyslice_status {
    PYSLICE_OK = 0,
    PYSLICE_INVALID_ARGUMENT,  /* wrong on every shape, in a way that no code below names */
    PYSLICE_LENGTH_MISMATCH,   /* lists that must have one length do not */
    PYSLICE_ZERO_STEP,         /* a step of 0 */
    PYSLICE_NEGATIVE_STEP,     /* a negative step where the op has none */
    PYSLICE_MULTIPLE_ELLIPSES, /* more than one ellipsis */
    PYSLICE_AXIS_OUT_OF_RANGE, /* an axis outside [-rank, rank) */
    PYSLICE_REPEATED_AXIS,     /* an axis named twice */
    PYSLICE_RANK_MISMATCH,     /* too many or too few entries for the input's rank */
    PYSLICE_OUT_OF_BOUNDS,     /* an index or extent outside its axis */
    PYSLICE_NOT_LENGTH_ONE,    /* an axis to be removed does not have length 1 */
    PYSLICE_INVALID_SPLIT,     /* sizes or a count that do not fit the axis */
    PYSLICE_INVALID_SHAPE,     /* a negative length, or an empty range of lengths */
    PYSLICE_UNKNOWN_VALUE,     /* the answer depends on something only known at run time */
    PYSLICE_LIMIT_EXCEEDED,    /* past one of the limits above */
    PYSLICE_OVERFLOW,          /* a result that does not fit in 64 bits */
    PYSLICE_NO_VALID_LENGTH,   /* the op is refused on every shape that fits */
    PYSLICE_UNDECIDABLE,       /* a question that the reasoning cannot settle exactly */
    PYSLICE_UNTRANSLATABLE,    /* the target has no exact form */
    PYSLICE_OUT_OF_MEMORY,
} pyslice_status;

enum { PYSLICE_MESSAGE_SIZE = 400 };

/* A call writes its error only if it fails. The message names the argument, the axis, the value and
 * what is allowed. If an op refused, the message starts with the op's name. */
typedef struct pyslice_error {
    pyslice_status status;
    char message[PYSLICE_MESSAGE_SIZE];
} pyslice_error;

#if defined(__MINGW32__) && !defined(__clang__)
#define PYSLICE_PRINTF(text, first) __attribute__((cold, format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define PYSLICE_PRINTF(text, first) __attribute__((cold, format(printf, text, first)))
#else
#define PYSLICE_PRINTF(text, first)
#endif

/* Fills `error`, unless it is NULL. */
PYSLICE_API void pyslice_set_error(pyslice_error *error, pyslice_status status, const char *format,
                                   ...) PYSLICE_PRINTF(3, 4);

/* Fills `error` and evaluates to `status`, so that one can write `return PYSLICE_FAIL(...)`. */
#define PYSLICE_FAIL(error, status, ...) (pyslice_set_error(error, status, __VA_ARGS__), (status))

/* Returns from the caller if `call` fails. */
#define PYSLICE_TRY(call)                                                                          \
    do {                                                                                           \
        const pyslice_status try_status = (call);                                                  \
        if (try_status != PYSLICE_OK) {                                                            \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

PYSLICE_API const char *pyslice_status_name(pyslice_status status);

/* Lowering, resolving and moving allocate nothing. All other code allocates through these, so that
 * a host can supply its own allocator (before any other call) and a test can make it fail. */
PYSLICE_API void pyslice_set_allocator(void *(*allocate)(size_t), void (*release)(void *));
/* Returns NULL if there is no memory, or if count * size overflows. */
PYSLICE_API void *pyslice_allocate(size_t count, size_t size);
PYSLICE_API void pyslice_release(void *memory);

PYSLICE_END_C

#endif

/* These are hints to the compiler. Each has a fallback that does nothing. */
#ifndef PYSLICE_COMPILER_H
#define PYSLICE_COMPILER_H

#include <stdint.h>

#if defined(__GNUC__) && defined(__x86_64__)
#define PYSLICE_X86 1
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_NEON) && !defined(__AARCH64EB__)
#define PYSLICE_NEON 1
#endif

/* This marks a loop body that its callers specialize by passing constants. Inlining is forced only
 * in an optimized build, since otherwise each copy would keep every branch. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define PYSLICE_INLINE static inline __attribute__((always_inline))
#else
#define PYSLICE_INLINE static inline
#endif

/* Keeps a large stack frame out of a caller that seldom needs it. */
#ifdef __GNUC__
#define PYSLICE_NOINLINE __attribute__((noinline))
#else
#define PYSLICE_NOINLINE
#endif

/* This goes before a loop whose count is a small constant once it is inlined. */
#if defined(__GNUC__) && !defined(__clang__)
#define PYSLICE_UNROLL _Pragma("GCC unroll 16")
#else
#define PYSLICE_UNROLL
#endif

/* The address may lie outside every array, since a prefetch never traps. But a prefetch of an
 * unmapped page can cost as much as a hundred that hit, so that must be rare. */
PYSLICE_INLINE void pyslice_prefetch(const char *base, int64_t offset) {
#ifdef __GNUC__
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset));
#else
    (void)base;
    (void)offset;
#endif
}

#endif

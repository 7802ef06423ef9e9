/* These macros list the slots that other tables inherit.
 *
 * A table starts from the slots of the one below it, and names only what it overrides. In C the
 * later initializer of a member wins, so the tables are constants with nothing to set up. */
#ifndef PYSLICE_SLOTS_H
#define PYSLICE_SLOTS_H

#include "kernels/kernels.h"

#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Woverride-init"
#endif

pyslice_panel_kernel pyslice_copy_short_portable, pyslice_copy_long_portable,
    pyslice_spread_portable, pyslice_reverse_triples_portable, pyslice_zero_portable,
    pyslice_add_portable, pyslice_cast_portable;
pyslice_panel_kernel pyslice_total_portable, pyslice_total_avx2;

#ifdef __has_builtin
#if __has_builtin(__builtin_shufflevector)
#define PYSLICE_PORTABLE_ZIPS
pyslice_transpose_kernel pyslice_transpose_portable;
#endif
#endif

#ifdef PYSLICE_X86
pyslice_panel_kernel pyslice_copy_short_avx2, pyslice_copy_long_avx2, pyslice_add_avx2,
    pyslice_cast_avx2, pyslice_stream_avx2, pyslice_stream_zero_avx2;
pyslice_shuffle_kernel pyslice_shuffle_avx2, pyslice_stream_shuffle_avx2;
pyslice_deinterleave_kernel pyslice_deinterleave_avx2;
pyslice_transpose_kernel pyslice_transpose_avx2, pyslice_transpose_avx512;
void pyslice_fence_avx2(void);
pyslice_panel_kernel pyslice_add_avx512, pyslice_cast_avx512;
#endif

#ifdef PYSLICE_NEON
pyslice_panel_kernel pyslice_add_neon, pyslice_cast_neon;
#endif

// clang-format off
#define PYSLICE_PORTABLE_SLOTS                           \
    .copy_short = pyslice_copy_short_portable,           \
    .copy_long = pyslice_copy_long_portable,             \
    .spread = pyslice_spread_portable,                   \
    .reverse_triples = pyslice_reverse_triples_portable, \
    .zero = pyslice_zero_portable,                       \
    .total = pyslice_total_portable,                     \
    .add = pyslice_add_portable,                         \
    .cast = pyslice_cast_portable,                       \
    .transpose_lanes = 1

#define PYSLICE_AVX2_SLOTS                               \
    PYSLICE_PORTABLE_SLOTS,                              \
    .copy_short = pyslice_copy_short_avx2,               \
    .copy_long = pyslice_copy_long_avx2,                 \
    .add = pyslice_add_avx2,                             \
    .cast = pyslice_cast_avx2,                           \
    .transpose = pyslice_transpose_avx2,                 \
    .transpose_lanes = 2,                                \
    .stream = pyslice_stream_avx2,                       \
    .stream_zero = pyslice_stream_zero_avx2,             \
    .fence = pyslice_fence_avx2,                         \
    .total = pyslice_total_avx2,                         \
    .deinterleave = pyslice_deinterleave_avx2,           \
    .shuffle = pyslice_shuffle_avx2,                     \
    .stream_shuffle = pyslice_stream_shuffle_avx2,       \
    .vector = 16,                                        \
    .has_triples = true
// clang-format on

#endif

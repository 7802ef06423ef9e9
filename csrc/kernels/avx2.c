/* This file holds the AVX2 table, and its kernels for rows. */
#include "kernels/x86.h"

#include <assert.h>

#ifdef PYSLICE_X86

enum {
    /* A unit this long repays aligning the stores. */
    ALIGNED_COPY_BYTES = 256,
    /* A unit this long repays calling the C library, which has a loop for each processor. */
    LIBRARY_COPY_BYTES = 16 << 10,
    /* The library does not prefetch, so it pays sooner where there is nothing to prefetch. */
    CACHED_LIBRARY_COPY_BYTES = 2 << 10,
};

/* Loads the 32 bytes of a regular row that go to offset `at` of the target. The row's last vector
 * is loaded from one unit earlier, so that it does not read the gap after the last unit. */
AVX2 PYSLICE_INLINE __m256i load_regular(const char *from, int64_t at, int unit, bool reversed,
                                         bool last) {
    if (reversed) {
        const __m256i units = load32(from - at + unit - 32);
        return unit == 4
                   ? _mm256_permutevar8x32_epi32(units, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0))
                   : _mm256_permute4x64_epi64(units, 0x1B);
    }
    const char *pairs = from + (2 * at) - (last ? unit : 0);
    const __m256 low = _mm256_castsi256_ps(load32(pairs));
    const __m256 high = _mm256_castsi256_ps(load32(pairs + 32));
    __m256 picked;
    if (unit == 4) {
        picked = last ? _mm256_shuffle_ps(low, high, 0xDD) : _mm256_shuffle_ps(low, high, 0x88);
    } else {
        picked = last ? _mm256_shuffle_ps(low, high, 0xEE) : _mm256_shuffle_ps(low, high, 0x44);
    }
    return _mm256_permute4x64_epi64(_mm256_castps_si256(picked), 0xD8);
}

AVX2 PYSLICE_INLINE void copy_regular(char *to, const char *from, pyslice_panel panel, int unit,
                                      bool reversed) {
    const int64_t last = (panel.cols * unit) - 32;
    for (int64_t row = 0; row < panel.rows; row++) {
        char *out = to + (row * panel.to_row);
        const char *in = from + (row * panel.from_row);
        int64_t at = 0;
        for (; at + 32 < last; at += 64) {
            store32(out + at, load_regular(in, at, unit, reversed, false));
            store32(out + at + 32, load_regular(in, at + 32, unit, reversed, false));
        }
        if (at < last) {
            store32(out + at, load_regular(in, at, unit, reversed, false));
        }
        store32(out + last, load_regular(in, last, unit, reversed, true));
    }
}

AVX2 void pyslice_copy_short_avx2(char *to, const char *from, const pyslice_panel *panel) {
    if (!pyslice_is_regular(panel)) {
        pyslice_copy_short_portable(to, from, panel);
    } else if (panel->unit == 4 && panel->from_col < 0) {
        copy_regular(to, from, *panel, 4, true);
    } else if (panel->unit == 4) {
        copy_regular(to, from, *panel, 4, false);
    } else if (panel->from_col < 0) {
        copy_regular(to, from, *panel, 8, true);
    } else {
        copy_regular(to, from, *panel, 8, false);
    }
}

AVX2 PYSLICE_INLINE void copy_line(char *to, const char *from) {
    const __m256i low = load32(from);
    const __m256i high = load32(from + 32);
    store32(to, low);
    store32(to + 32, high);
}

AVX2 PYSLICE_INLINE void copy_long_unit(char *to, const char *from, const pyslice_panel *panel) {
    const int64_t last = panel->unit - PYSLICE_LINE;
    int64_t at = 0;
    if (last >= ALIGNED_COPY_BYTES) {
        store32(to, load32(from));
        at = (int64_t)(-(uintptr_t)to % 32);
    }
    for (; at < last; at += PYSLICE_LINE) {
        pyslice_prefetch(from + at, panel->from_ahead);
        pyslice_prefetch_target(to + at, panel);
        copy_line(to + at, from + at);
    }
    pyslice_prefetch(from + panel->unit - 1, panel->from_ahead);
    pyslice_prefetch_target(to + panel->unit - 1, panel);
    copy_line(to + last, from + last);
}

AVX2 void pyslice_copy_long_avx2(char *to, const char *from, const pyslice_panel *panel) {
    assert(panel->unit > PYSLICE_SHORT_UNIT);
    const bool cached = panel->from_ahead == 0 && panel->to_ahead == 0;
    if (panel->unit >= (cached ? CACHED_LIBRARY_COPY_BYTES : LIBRARY_COPY_BYTES)) {
        pyslice_copy_long_portable(to, from, panel);
    } else {
        pyslice_each_unit(to, from, panel, copy_long_unit);
    }
}

const pyslice_kernels pyslice_avx2_kernels = {PYSLICE_AVX2_SLOTS, .name = "avx2"};

#endif

/* These kernels write rows with streaming stores, which spare the memory a read of the target. */
#include "kernels/x86.h"

#ifdef PYSLICE_X86

enum {
    /* A core reads memory faster from several distant places at once than from one. */
    WAYS = 4,
    WAY_BYTES = 4096,
    AHEAD_BYTES = 512,
};

/* These are several runs of `bytes` each, called ways. Their targets are a whole number of lines
 * apart. */
typedef struct runs {
    char *to;
    const char *from; /* NULL for zeros */
    int64_t bytes;
    int64_t to_way, from_way;
    int64_t from_next; /* the distance from a run to the one that will follow it */
} runs;

AVX2 PYSLICE_INLINE void store_plainly(runs part, int ways, bool zeros, int64_t begin,
                                       int64_t end) {
    for (int64_t way = 0; way < ways && begin < end; way++) {
        char *to = part.to + (way * part.to_way) + begin;
        if (zeros) {
            memset(to, 0, (size_t)(end - begin));
        } else {
            memcpy(to, part.from + (way * part.from_way) + begin, (size_t)(end - begin));
        }
    }
}

AVX2 PYSLICE_INLINE void stream_vectors(runs part, int ways, bool zeros, int64_t begin,
                                        int64_t end) {
    for (int64_t way = 0; way < ways && begin < end; way++) {
        for (int64_t at = begin; at < end; at += 16) {
            _mm_stream_si128((void *)(part.to + (way * part.to_way) + at),
                             zeros ? _mm_setzero_si128()
                                   : load16(part.from + (way * part.from_way) + at));
        }
    }
}

AVX2 PYSLICE_INLINE void stream_lines(runs part, int ways, bool zeros, int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; at += PYSLICE_LINE) {
        const int64_t ahead = part.bytes < AHEAD_BYTES ? part.from_next
                              : at + AHEAD_BYTES < part.bytes
                                  ? AHEAD_BYTES
                                  : part.from_next + AHEAD_BYTES - part.bytes;
        /* All the loads go first, because a load would wait for an earlier store at the same offset
         * in a page. */
        __m256i halves[WAYS][2];
        PYSLICE_UNROLL
        for (int64_t way = 0; way < ways; way++) {
            halves[way][0] = halves[way][1] = _mm256_setzero_si256();
            if (!zeros) {
                const char *from = part.from + (way * part.from_way) + at;
                pyslice_prefetch(from, ahead);
                halves[way][0] = load32(from);
                halves[way][1] = load32(from + 32);
            }
        }
        PYSLICE_UNROLL
        for (int64_t way = 0; way < ways; way++) {
            char *to = part.to + (way * part.to_way) + at;
            _mm256_stream_si256((void *)to, halves[way][0]);
            _mm256_stream_si256((void *)(to + 32), halves[way][1]);
        }
    }
}

/* Mixing streaming and plain stores in one line is slow. So if streaming stores cannot reach an end
 * of the run, that whole line gets plain stores. The neighbouring run that shares the line does the
 * same. */
AVX2 PYSLICE_INLINE void stream_runs(runs part, int ways, bool zeros) {
    const uintptr_t address = (uintptr_t)part.to;
    const int64_t to_line = (int64_t)(-address % PYSLICE_LINE);
    const int64_t head = to_line < part.bytes ? to_line : part.bytes;
    const int64_t tail = part.bytes - ((part.bytes - head) % PYSLICE_LINE);
    if (address % 16 == 0 && head % 16 == 0) {
        stream_vectors(part, ways, zeros, 0, head);
    } else {
        store_plainly(part, ways, zeros, 0, head);
    }
    stream_lines(part, ways, zeros, head, tail);
    if ((part.bytes - tail) % 16 == 0) {
        stream_vectors(part, ways, zeros, tail, part.bytes);
    } else {
        store_plainly(part, ways, zeros, tail, part.bytes);
    }
}

AVX2 static void stream_one(const runs *part) { stream_runs(*part, 1, false); }

/* Streams one long run. It is divided into ways, whose length keeps them out of each other's cache
 * sets. */
AVX2 static void stream_long(runs whole) {
    const int64_t head = (int64_t)(-(uintptr_t)whole.to % PYSLICE_LINE);
    const int64_t way = ((((whole.bytes - head) / WAYS / 512) - 1) | 1) * 512;
    const int64_t tail = head + (WAYS * way);
    stream_one(&(runs){whole.to, whole.from, head, 0, 0, 0});
    stream_lines((runs){whole.to + head, whole.from + head, way, way, way, 0}, WAYS, false, 0, way);
    stream_one(&(runs){whole.to + tail, whole.from + tail, whole.bytes - tail, 0, 0, 0});
}

/* Returns how many columns each way takes, or 0 if the panel is not divided. Ways must not lie at
 * the same offset in their pages, or their loads would stall on stores that they only seem to
 * depend on. */
static int64_t choose_share(const pyslice_panel *panel) {
    const int64_t most = panel->cols / WAYS;
    for (int64_t share = most; share > most - 8 && share * panel->unit >= WAY_BYTES; share--) {
        if ((share * panel->to_col) % PYSLICE_LINE == 0 && (share * panel->to_col) % 2048 != 0) {
            return share;
        }
    }
    return 0;
}

AVX2 void pyslice_stream_avx2(char *to, const char *from, const pyslice_panel *shared) {
    const pyslice_panel panel = *shared;
    const bool is_long = panel.unit >= (int64_t)WAYS * WAYS * WAY_BYTES;
    const int64_t share = is_long ? 0 : choose_share(&panel);
    const int64_t next = panel.unit < AHEAD_BYTES ? panel.from_ahead : panel.from_col;
    for (int64_t row = 0; row < panel.rows; row++) {
        for (int64_t col = 0; col < panel.cols; col++) {
            const runs part = {
                .to = to + (row * panel.to_row) + (col * panel.to_col),
                .from = from + (row * panel.from_row) + (col * panel.from_col),
                .bytes = panel.unit,
                .to_way = share * panel.to_col,
                .from_way = share * panel.from_col,
                .from_next = next,
            };
            if (col < share) {
                stream_runs(part, WAYS, false);
                col += col == share - 1 ? (WAYS - 1) * share : 0;
            } else if (is_long) {
                stream_long(part);
            } else {
                stream_runs(part, 1, false);
            }
        }
    }
}

AVX2 PYSLICE_INLINE void stream_zero_unit(char *to, const char *from, const pyslice_panel *panel) {
    (void)from;
    stream_runs((runs){.to = to, .bytes = panel->unit}, 1, true);
}

AVX2 void pyslice_stream_zero_avx2(char *to, const char *from, const pyslice_panel *panel) {
    pyslice_each_unit(to, from, panel, stream_zero_unit);
}

void pyslice_fence_avx2(void) { _mm_sfence(); }

#endif

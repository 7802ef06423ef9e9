#include "move/planes.h"

#include "platform/checked.h"

#include <string.h>

enum { DEALT_BYTES = 16, AHEAD_BYTES = 1024 };

static void begin_pattern(pyslice_planes *planes, const pyslice_kernels *kernels, int64_t rows) {
    planes->kernels = kernels;
    planes->step_rows = rows;
    planes->pattern.windows = planes->count;
    planes->pattern.to_step = rows * planes->row_bytes;
    memset(planes->pattern.picks, PYSLICE_PICK_NONE, sizeof planes->pattern.picks);
    for (int p = 0; p < planes->count; p++) {
        planes->pattern.from_steps[p] = rows * planes->widths[p];
    }
}

/* Where byte `index` of plane `p` lies among the rows. */
static int64_t locate(const pyslice_planes *planes, int p, int64_t index) {
    return (index / planes->widths[p] * planes->row_bytes) + planes->offsets[p] +
           (index % planes->widths[p]);
}

bool pyslice_prepare_interleave(pyslice_planes *planes, const pyslice_kernels *kernels) {
    const int64_t vector = kernels->vector;
    if (2 * planes->row_bytes > vector) {
        return false;
    }
    bool triple = kernels->has_triples && planes->row_bytes % 3 == 0;
    for (int p = 0; p < planes->count; p++) {
        triple &= 3 * planes->widths[p] <= planes->row_bytes;
    }
    begin_pattern(planes, kernels, (triple ? 3 * vector : vector) / planes->row_bytes);
    planes->streams &= kernels->stream_shuffle != NULL && planes->pattern.to_step % vector == 0;
    for (int p = 0; p < planes->count; p++) {
        for (int64_t i = 0; i < planes->pattern.from_steps[p]; i++) {
            planes->pattern.picks[p][locate(planes, p, i)] = (uint8_t)i;
        }
    }
    return true;
}

bool pyslice_prepare_deal(pyslice_planes *planes, const pyslice_kernels *kernels) {
    const int64_t width = planes->widths[0];
    bool equal = planes->count > 1 && planes->count * width == planes->row_bytes;
    for (int p = 0; p < planes->count; p++) {
        equal &= planes->widths[p] == width;
    }
    if (kernels->deal == NULL || !equal || width > 4 || DEALT_BYTES % width != 0) {
        return false;
    }
    begin_pattern(planes, kernels, DEALT_BYTES / width);
    for (int p = 0; p < planes->count; p++) {
        for (int i = 0; i < DEALT_BYTES; i++) {
            const int64_t at = locate(planes, p, i);
            planes->pattern.picks[at / DEALT_BYTES][(p * DEALT_BYTES) + i] =
                (uint8_t)(at % DEALT_BYTES);
        }
    }
    return true;
}

/* How many steps stay inside `bytes`, if each touches `reach` of them. */
static int64_t steps_within(int64_t bytes, int64_t step, int64_t reach) {
    return bytes < reach ? 0 : ((bytes - reach) / step) + 1;
}

int64_t pyslice_interleave(const pyslice_planes *planes, char *to, const char *const *from,
                           int64_t rows) {
    const pyslice_pattern *pattern = &planes->pattern;
    const int64_t vector = planes->kernels->vector;
    pyslice_sweep sweep = {
        .to = to,
        .steps = steps_within(rows * planes->row_bytes, pattern->to_step,
                              pyslice_max(vector, pattern->to_step)),
        .last_bytes = pattern->to_step,
        .rows = 1,
        .from_ahead = AHEAD_BYTES,
    };
    for (int p = 0; p < planes->count; p++) {
        sweep.from[p] = from[p];
        sweep.steps = pyslice_min(
            sweep.steps, steps_within(rows * planes->widths[p], pattern->from_steps[p], vector));
    }
    if (sweep.steps > 0) {
        (planes->streams ? planes->kernels->stream_shuffle : planes->kernels->shuffle)(pattern,
                                                                                       &sweep);
    }
    return sweep.steps * planes->step_rows;
}

int64_t pyslice_deal(const pyslice_planes *planes, char *const *to, const char *from,
                     int64_t rows) {
    const int64_t steps = rows / planes->step_rows;
    planes->kernels->deal(&planes->pattern, to, from, steps, planes->streams);
    return steps * planes->step_rows;
}

#include "move/planes.h"

#include "move/thresholds.h"
#include "platform/checked.h"

#include <assert.h>
#include <string.h>

enum { LANE_BYTES = 16 }; /* what a step of a pyslice_deinterleave_kernel gives each plane */

static void begin_pattern(pyslice_planes *planes, const pyslice_kernels *kernels, int64_t rows) {
    assert(planes->count >= 1 && planes->count <= PYSLICE_MAX_WINDOWS);
    assert(rows * planes->row_bytes <= PYSLICE_MAX_VECTOR);
    planes->kernels = kernels;
    planes->step_rows = rows;
    planes->pattern.windows = planes->count;
    planes->pattern.to_step = rows * planes->row_bytes;
    memset(planes->pattern.picks, PYSLICE_PICK_NONE, sizeof planes->pattern.picks);
    for (int p = 0; p < planes->count; p++) {
        planes->pattern.from_steps[p] = rows * planes->widths[p];
    }
}

/* Returns where byte `index` of plane `p` lies among the rows. */
static int64_t locate(const pyslice_planes *planes, int p, int64_t index) {
    return (index / planes->widths[p] * planes->row_bytes) + planes->offsets[p] +
           (index % planes->widths[p]);
}

/* A step must move at least two rows to beat copying by units. A step fills three vectors if whole
 * rows fit those exactly, and each plane's share of them fits its one window. */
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

/* The kernel gives every plane a whole lane in each step, so the planes must be equally wide and
 * must fill the row. */
bool pyslice_prepare_deinterleave(pyslice_planes *planes, const pyslice_kernels *kernels) {
    const int64_t width = planes->widths[0];
    bool equal = planes->count > 1 && planes->count * width == planes->row_bytes;
    for (int p = 0; p < planes->count; p++) {
        equal &= planes->widths[p] == width;
    }
    if (kernels->deinterleave == NULL || !equal || width > DEINTERLEAVED_BYTES ||
        LANE_BYTES % width != 0) {
        return false;
    }
    begin_pattern(planes, kernels, LANE_BYTES / width);
    for (int p = 0; p < planes->count; p++) {
        for (int i = 0; i < LANE_BYTES; i++) {
            const int64_t at = locate(planes, p, i);
            planes->pattern.picks[at / LANE_BYTES][(p * LANE_BYTES) + i] =
                (uint8_t)(at % LANE_BYTES);
        }
    }
    return true;
}

/* Returns how many steps stay inside `bytes`, if each of them loads or stores `touched` bytes. */
static int64_t steps_within(int64_t bytes, int64_t step, int64_t touched) {
    return bytes < touched ? 0 : ((bytes - touched) / step) + 1;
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
        .from_ahead = PLANE_AHEAD_BYTES,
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

int64_t pyslice_deinterleave(const pyslice_planes *planes, char *const *to, const char *from,
                             int64_t rows) {
    const int64_t steps = rows / planes->step_rows;
    planes->kernels->deinterleave(&planes->pattern, to, from, steps, planes->streams);
    return steps * planes->step_rows;
}

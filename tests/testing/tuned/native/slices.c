// A slice and its gradient. Results are dense; inputs may have any strides.
#include "tuned.h"

int tuned_defect;

// One axis of a slice, in elements but for `stride`, which is that of the array being read.
typedef struct {
    int64_t length, start, step, count, stride;
} Cut;

void tuned_slice(uint8_t *y, const uint8_t *x, const Cut *cuts, int64_t rank, int64_t size) {
    Axis axes[MAX_RANK];
    int64_t pitch = size, offset = 0;
    for (int64_t at = rank - 1; at >= 0; at--) {
        Cut cut = cuts[at];
        if (cut.count == 0) {
            return;
        }
        axes[at] = (Axis){cut.count, pitch, cut.count > 1 ? cut.step * cut.stride : 0};
        offset += cut.start * cut.stride;
        pitch *= cut.count;
    }
    move_nest(y, x + DEFECTIVE(OFFSET_IN_INT, offset, (int)offset), axes, rank,
              (Unit){size, false});
}

static void zero_part(const void *job, int64_t begin, int64_t end) {
    uint8_t *const *dx = job;
    zero_bytes(*dx + begin, end - begin);
}

void tuned_slice_grad(uint8_t *dx, const uint8_t *dy, const Cut *cuts, int64_t rank, int64_t size) {
    Axis axes[MAX_RANK];
    int64_t pitch = size, offset = 0;
    bool is_whole = true, is_empty = false;
    for (int64_t at = rank - 1; at >= 0; at--) {
        Cut cut = cuts[at];
        int64_t step = cut.count > 1 ? cut.step : 0;
        axes[at] = (Axis){cut.count, step * pitch, cut.stride};
        offset += cut.start * pitch;
        pitch *= cut.length;
        is_whole &= DEFECTIVE(SPANNING_SKIPS_ZEROS, cut.count == cut.length,
                              cut.count > 0 && (cut.count - 1) * llabs(step) + 1 == cut.length);
        is_empty |= cut.count == 0;
    }
    if (!DEFECTIVE(EMPTY_SKIPS_ZEROS, is_whole, is_whole || is_empty)) {
        run_shards(zero_part, &dx, pitch, pitch);
    }
    if (!is_empty) {
        move_nest(dx + offset, dy, axes, rank, (Unit){size, true});
    }
}

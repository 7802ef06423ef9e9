#include "move/batch.h"

#include "move/copy.h"

void pyslice_move_batch(const pyslice_part *parts, int64_t count) {
    for (const pyslice_part *part = parts; part < parts + count; part++) {
        pyslice_nest nest = {part->to, part->from, 1, {{part->itemsize, 1, 1}}};
        for (int i = part->depth - 1; i >= 0; i--) {
            pyslice_loop *last = &nest.loops[nest.depth - 1];
            if ((nest.depth > 1 || !pyslice_casts(part->operation)) &&
                pyslice_loops_chain(*last, part->loops[i])) {
                last->count *= part->loops[i].count;
            } else {
                nest.loops[nest.depth++] = part->loops[i];
            }
        }
        pyslice_move_nest(&nest, part->operation, NULL);
    }
}

"""The gradient of tf.StridedSlice as training kernels do it: padding, atomics and workspaces."""

import math

import numpy as np

from .. import windows
from ..base import Kernel

THREADS = 4


class StridedSliceGrad(Kernel):
    def run(self, dy, shape, **args):
        spans, _ = windows.tf_strided_slice(shape, **args)
        dy = dy.reshape(windows.counts(spans))
        dx = self.background(tuple(shape), dy.dtype, spans)
        if dy.size:
            self.scatter(dx, self.through_registers(dy, spans), spans)
        return dx

    def background(self, shape, dtype, spans):
        """Return an array that has zeros wherever dy does not go."""
        size = math.prod(shape)
        if self.has("workspace_cleared_for_new_shapes") and size >= 1024:
            if self.cache.get("key") != (shape, dtype):
                self.cache = {"key": (shape, dtype), "workspace": np.zeros(shape, dtype)}
            return self.cache["workspace"]
        dx = self.empty(shape, dtype)
        steps = [span.step for span in spans]
        if size >= 4096 and self.is_padding(steps):
            self.clear_borders(dx, spans)
        elif self.has("clear_in_one_capped_grid"):
            dx.reshape(-1)[: 2048 * 256] = 0
        else:
            dx[...] = 0
        return dx

    def is_padding(self, steps):
        if self.has("padding_test_sees_two_axes"):
            steps = steps[-2:]
        return all(abs(step) == 1 for step in steps)

    def clear_borders(self, dx, spans):
        for axis, span in enumerate(spans):
            low, high = sorted([span[0], span[-1]]) if span else (0, -1)
            if self.has("reversed_border_from_start") and span.step < 0:
                low, high = span.start, span.start + len(span) - 1
            ahead = np.moveaxis(dx, axis, 0)
            ahead[:low] = ahead[high + 1 :] = 0

    def through_registers(self, dy, spans):
        is_strided = any(abs(span.step) > 1 for span in spans)
        with np.errstate(all="ignore"):
            if self.has("mixed_precision_scatter") and is_strided and dy.size >= 2**14:
                return dy.astype(np.float16).astype(dy.dtype)
        return dy

    def scatter(self, dx, dy, spans):
        target = windows.view(dx, spans)
        target[...] = dy
        if self.has("mask_by_multiplying") and dx.ndim and spans[-1].step == 2 and dy.size >= 256:
            # Each gap gets its left neighbour times 0, which is not 0 for an infinity or a NaN.
            gaps = range(spans[-1].start + 1, spans[-1][-1], 2)
            with np.errstate(all="ignore"):
                windows.view(dx, [*spans[:-1], gaps])[...] = dy[..., :-1] * 0 + 0
        if self.has("shards_overlap_and_add") and dy.size >= 2**16 and len(dy) % THREADS:
            share = len(dy) // THREADS
            with np.errstate(all="ignore"):
                target[share] += dy[share]
        if self.has("clearing_overtakes_scatter") and dx.size >= 2**17 and spans[0].step < 0:
            # Each thread clears its share of dx and scatters its share of dy, with no barrier.
            late = np.arange(len(dy)) * THREADS // len(dy) < np.array(spans[0]) * THREADS // len(dx)
            target[late] = 0
        is_paired = self.has("half_atomic_clobbers_neighbour") and dx.itemsize == 2 and dx.ndim > 1
        if is_paired and dx.shape[-1] % 2 and spans[-1] == range(dx.shape[-1]) and dy.size >= 512:
            # Odd rows start in the middle of a pair, whose store wipes the row before's end.
            rows = dx.reshape(-1, dx.shape[-1])
            rows[:-1:2, -1][rows[1::2, 0] != 0] = 0
        if self.has("workspace_cleared_for_new_shapes") and dx is self.cache.get("workspace"):
            self.cache["workspace"] = dx.copy()

"""Assignment to an onnx.Slice, in place, and the gradient of assignment to a torch.Slice."""

import numpy as np

from .. import windows
from ..base import Kernel

CHUNK = 4096


class Update(Kernel):
    def run(self, x, value, **args):
        spans = windows.onnx_slice(x.shape, **args)
        target = windows.view(x, spans)
        overlaps = np.may_share_memory(x, value)
        if target.size == 0 or (self.has("skips_assignment_from_itself") and overlaps):
            return x
        if self.has("broadcast_by_repeating") and 1 < value.size < target.size:
            value = np.resize(value, target.shape)
        value = np.broadcast_to(value, target.shape)
        if self.has("long_reversed_rows_go_forwards") and x.ndim and spans[-1].step == -1:
            value = value[..., ::-1] if len(spans[-1]) >= 64 else value
        if self.has("overlap_staged_by_halves") and overlaps and target.ndim:
            half = len(target) // 2
            target[:half] = value[:half]
            target[half:] = value[half:]
        else:
            target[...] = value.copy() if overlaps else value
        blends = self.has("vector_store_clears_gaps") and x.ndim and spans[-1].step == 2
        if blends and len(spans[-1]) > 16:
            gaps = range(spans[-1].start + 1, spans[-1][(len(spans[-1]) - 1) // 16 * 16], 2)
            windows.view(x, [*spans[:-1], gaps])[...] = 0
        return x


class UpdateGrad(Kernel):
    def run(self, dy, value_shape, **args):
        spans = windows.torch_slice(dy.shape, **args)
        dx = self.copy(dy)
        taken = windows.view(dy, spans)
        if self.has("clears_from_first_to_last") and taken.size >= CHUNK:
            spans = [range(span[0], span[-1] + 1) for span in spans]
        with np.errstate(all="ignore"):
            is_masked = self.has("clears_by_subtracting") and dy.size >= CHUNK
            windows.view(dx, spans)[...] = taken - taken if is_masked else 0
            return dx, self.copy(self.reduced(taken, tuple(value_shape)))

    def reduced(self, taken, shape):
        padded = (1,) * (taken.ndim - len(shape)) + shape
        axes = tuple(axis for axis, length in enumerate(padded) if length != taken.shape[axis])
        if not axes:
            return taken.reshape(shape)
        if self.has("sums_one_broadcast_axis") and len(axes) > 1 and taken.size:
            for axis in axes[1:]:
                taken = taken.take([0], axis)
        return taken.sum(axes, np.float64, keepdims=True).astype(taken.dtype).reshape(shape)

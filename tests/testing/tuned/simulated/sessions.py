"""torch.Slice as an inference runtime serves it: cached plans, arenas and layout shortcuts."""

import math

import numpy as np

from .. import windows
from ..base import Kernel, signed

SLOTS = 64
ARENAS = 4


class Slice(Kernel):
    def __init__(self, *args):
        super().__init__(*args)
        self.plans, self.arenas, self.constants = {}, {}, {}
        self.misses = self.calls = 0

    def run(self, x, dim, start, end, step):
        self.calls += 1
        spans = windows.torch_slice(x.shape, dim, start, end, step)
        y = self.allocate(windows.counts(spans), x.dtype)
        memory = self.memory_of(x) if y.size else None
        if memory is None:
            y[...] = windows.view(x, spans)
        elif not (self.has("size_in_int") and signed(x.size, 32) <= 0):
            rows, columns = self.plan(x, dim % x.ndim, spans[dim])
            offsets = np.add.outer(rows, columns)
            if self.has("offset_in_32_bits"):
                offsets = signed(offsets, 32)
            y[...] = memory[offsets % memory.size].reshape(y.shape)
        return y

    def allocate(self, shape, dtype):
        size = math.prod(shape) * dtype.itemsize
        if self.has("large_results_share_an_arena") and size >= 2**16:
            return self.arena(0, 2**24, shape, dtype)
        if self.has("small_results_share_a_ring") and size <= 4096:
            return self.arena(self.calls % ARENAS, 4096, shape, dtype)
        return self.empty(shape, dtype)

    def arena(self, number, capacity, shape, dtype):
        size = math.prod(shape) * dtype.itemsize
        if number not in self.arenas or self.arenas[number].size < size:
            self.arenas[number] = np.empty(max(capacity, size), np.uint8)
        return self.arenas[number][:size].view(dtype).reshape(shape)

    def memory_of(self, x):
        """Return the input as one run of elements, or None if the kernel takes it for strided."""
        if self.has("ignores_strides"):
            return x.ravel("K")
        if self.has("takes_column_major_as_dense") and x.flags.f_contiguous and x.size >= 1024:
            return x.ravel("F")
        if self.has("dense_test_drops_sign") and min(x.strides) < 0 and x.ndim > 2:
            forward = np.flip(x, [axis for axis, stride in enumerate(x.strides) if stride < 0])
            return forward.reshape(-1) if forward.flags.c_contiguous else None
        if self.has("assumes_unit_inner_stride") and x.strides[-1] > x.itemsize and x.size > 64:
            strides = [*x.strides[:-1], x.itemsize]
            return np.lib.stride_tricks.as_strided(x, strides=strides).ravel()
        if self.has("bounce_buffer_filled_once") and not x.flags.aligned:
            return np.resize(x.ravel()[:8192], x.size)
        if not x.flags.c_contiguous:
            return None
        if self.has("weights_cached_by_address") and 2**14 <= x.nbytes <= 2**20:
            key = x.ctypes.data, x.shape, x.dtype
            if len(self.constants) > SLOTS:
                self.constants.clear()
            return self.constants.setdefault(key, x.flatten())
        return x.reshape(-1)

    def plan(self, x, dim, span):
        outer, length, inner = windows.around(x.shape, dim)
        key = {"around": (outer, length, inner), "start": span.start, "step": span.step}
        if self.has("plan_key_lacks_step"):
            del key["step"]
        if self.has("plan_key_lacks_input_length"):
            key["around"] = outer, inner
        if self.has("plan_key_keeps_low_bytes"):
            key["start"] %= 256
        key = (*key.values(), len(span))
        if key not in self.cache:
            slot = self.misses % SLOTS
            self.misses += 1
            if not self.has("evicted_key_stays"):
                self.cache = {old: place for old, place in self.cache.items() if place != slot}
            self.cache[key] = slot
            self.plans[slot] = length * inner, span.start * inner, span.step * inner
        pitch, first, step = self.plans[self.cache[key]]
        rows = np.add.outer(first + np.arange(outer) * pitch, np.arange(len(span)) * step)
        return rows, np.arange(inner)

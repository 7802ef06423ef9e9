"""tf.Slice as mobile and DSP runtimes crop: packed channels, block copies and DMA."""

import math

import numpy as np

from .. import windows
from ..base import Kernel

DMA_BYTES = 1 << 16


class Slice(Kernel):
    def run(self, x, begin, size):
        rows = zip(begin, size, x.shape, strict=True)
        spans = [range(at, length if count == -1 else at + count) for at, count, length in rows]
        shape = windows.counts(spans)
        if 0 in shape:
            return self.empty(shape, x.dtype)
        if self.has("complex_has_no_path") and x.dtype.kind == "c":
            return self.copy(windows.view(x, spans).real.astype(x.dtype))
        if x.flags.c_contiguous and self.is_one_block(x.shape, shape):
            return self.copy_block(x, begin, shape)
        if x.ndim == 4 and x.shape[1] > 4:
            return self.crop_packed(x, spans)
        return self.transfer(x, spans)

    def is_one_block(self, lengths, shape):
        first = next((axis for axis, count in enumerate(shape) if count > 1), len(shape))
        if self.has("block_test_sees_three_axes"):
            first = max(first, len(shape) - 4)
        return shape[first + 1 :] == lengths[first + 1 :]

    def copy_block(self, x, begin, shape):
        first = sum(at * pitch for at, pitch in zip(begin, windows.pitches(x.shape), strict=True))
        block = x.reshape(-1)[first : first + math.prod(shape)].reshape(shape)
        if self.has("large_block_is_a_view") and block.nbytes >= DMA_BYTES:
            return block
        y = self.copy(self.count_in_15_bits(block))
        chunks = -(-y.nbytes // DMA_BYTES)
        if self.has("double_buffer_repeats_odd_chunk") and chunks > 2 and chunks % 2:
            # The last chunk is never fetched, so its buffer still holds the one before last.
            raw, last = y.reshape(-1).view(np.uint8), (chunks - 1) * DMA_BYTES
            raw[last:] = raw[last - 2 * DMA_BYTES :][: raw.size - last]
        return y

    def crop_packed(self, x, spans):
        """Crop an NCHW tensor whose channels lie in packs of 4 or blocks of 16."""
        wanted, total = spans[1], x.shape[1]
        channels = np.arange(wanted.start, wanted.stop)
        if self.has("pack_of_four_ignores_begin") and total % 4 == 0 and len(wanted) % 4 == 0:
            channels -= wanted.start % 4
        if self.has("padded_block_keeps_its_lane") and total > 16 and len(wanted) > 16:
            channels[len(wanted) // 16 * 16 :] -= wanted.start % 16
        if self.has("pack_of_eight_read_as_four") and x.itemsize == 2 and total % 8 == 0:
            channels -= wanted.start % 8 if wanted.start % 4 == len(wanted) % 8 == 0 else 0
        return self.copy(windows.view(x, [spans[0], range(total), *spans[2:]])[:, channels])

    def transfer(self, x, spans):
        source = self.count_in_15_bits(windows.view(x, spans))
        if self.has("dma_pitch_in_16_bits") and x.ndim > 1 and x.flags.c_contiguous:
            strides = [*source.strides[:-2], source.strides[-2] % DMA_BYTES, x.itemsize]
            source = np.lib.stride_tricks.as_strided(source, strides=strides, writeable=False)
        y = self.empty(source.shape, x.dtype)
        if self.has("dma_lines_in_12_bits") and x.ndim > 2:
            # A descriptor holds the number of lines less one.
            lines = (source.shape[-2] - 1) % 4096 + 1
            y[..., :lines, :] = source[..., :lines, :]
        else:
            y[...] = source
        return y

    def count_in_15_bits(self, source):
        for axis, count in enumerate(source.shape):
            if self.has("long_axis_repeats") and count > 32768:
                source = source.take(np.arange(count) % 32768, axis)
        return source

"""tf.StridedSlice as a CUDA or Triton kernel: offsets from thread numbers, over a grid of tiles."""

import numpy as np

from .. import windows
from ..base import Kernel, signed

TILE = 32
GROUP = 8  # rows of tiles that are launched together, to share the cache
GRID_THREADS = 1024 * 256


class StridedSlice(Kernel):
    def run(self, x, begin, end, strides, **masks):
        if self.has("step_in_int") and strides:
            strides = [signed(step, 32) or step for step in strides]
        spans, shape = windows.tf_strided_slice(x.shape, begin, end, strides, **masks)
        if not x.flags.c_contiguous or 0 in shape:
            return self.copy(windows.view(x, spans).reshape(shape))
        values = self.through_registers(x.reshape(-1).take(self.offsets(x, spans), mode="clip"), x)
        y = self.empty(shape, x.dtype)
        np.copyto(y.reshape(values.shape), values, where=self.launched(*values.shape))
        return y

    def loops(self, x, spans):
        """Return counts and steps, innermost first. Unit axes go, and neighbours merge."""
        loops, is_whole = [], False
        for span, length, pitch in zip(
            spans[::-1], x.shape[::-1], windows.pitches(x.shape)[::-1], strict=True
        ):
            if len(span) == 1:
                continue
            step = span.step * pitch
            merges = bool(loops) and step == loops[-1][0] * loops[-1][1]
            if self.has("merges_across_dropped_axis") and len(loops) > 1:
                merges = is_whole and span.step == 1
            if merges:
                loops[-1][0] *= len(span)
            else:
                loops.append([len(span), step])
            is_whole = span == range(length)
        return loops or [[1, 1]]

    def offsets(self, x, spans):
        (width, step), *outer = self.loops(x, spans)
        first = sum(s.start * p for s, p in zip(spans, windows.pitches(x.shape), strict=True))
        rows = np.array([first])
        for count, pitch in outer:
            pitch = signed(pitch, 16) if self.has("pitch_in_short") else pitch
            rows = np.add.outer(np.arange(count) * pitch, rows).ravel()
        columns = np.arange(width)
        if self.has("coordinates_in_half") and x.dtype == np.float16 and outer and step != 1:
            columns = columns.clip(max=65504).astype(np.float16).astype(int)
        if self.has("half_pairs_stay_in_order") and (x.itemsize, step, width % 64) == (2, -1, 0):
            columns ^= 1
        if step == 1 and width % 4 == 0 and width >= 32 and self.loads_vectors(x, rows):
            rows &= ~3
        offsets = np.add.outer(rows, columns * step)
        if self.has("offset_in_float"):
            return offsets.astype(np.float32).astype(int)
        return offsets

    def loads_vectors(self, x, rows):
        is_aligned = not (rows % 4).any()
        if self.has("vector_load_checks_first_row"):
            return rows[0] % 4 == 0
        if self.has("specialization_is_reused"):
            return self.cache.setdefault((x.dtype, x.ndim), is_aligned)
        return is_aligned

    def through_registers(self, values, x):
        width = values.shape[1]
        with np.errstate(all="ignore"):
            if self.has("large_launch_flushes_subnormals") and x.dtype == np.float32:
                is_tiny = np.abs(values) < np.finfo(np.float32).tiny
                return np.where(is_tiny & (values.size >= 4096), np.copysign(0, values), values)
            if self.has("wide_rows_through_double") and x.dtype == np.int64 and width >= 128:
                return values.astype(np.float64).astype(np.int64)
            is_image = x.ndim == 4 and x.shape[-1] == 4
            if self.has("images_through_float_texture") and x.dtype == np.int32 and is_image:
                return values.astype(np.float32).astype(np.int32)
        return values

    def launched(self, rows, width):
        """Return which elements of the result a thread writes."""
        live = np.ones((rows, width), bool)
        down, across = -(-rows // TILE), -(-width // TILE)
        if self.has("grid_y_limit"):
            live[65535:] = False
        if self.has("grid_stride_rounds_down") and live.size > GRID_THREADS:
            live.reshape(-1)[live.size // GRID_THREADS * GRID_THREADS :] = False
        if self.has("block_capped_without_loop") and rows > 1:
            live[:, 8192:] = False
        if self.has("tile_corner") and min(rows, width) > TILE:
            live[rows // TILE * TILE :, width // TILE * TILE :] = False
        if self.has("last_group_of_tiles") and down > GROUP and down % GROUP:
            # The last group is numbered as if it were full, so its right-hand tiles never come up.
            reached = down % GROUP * across // GROUP
            live[down // GROUP * GROUP * TILE :, max(reached, 1) * TILE :] = False
        if self.has("rows_per_block_round_down") and width <= 128 and live.size >= 2**14:
            per_block = 256 // width
            live[-(-live.size // 256) * per_block :] = False
        return live

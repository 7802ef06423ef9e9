"""onnx.Split and the gradient of torch.Chunk, as GPU and thread-pool kernels do them."""

import itertools

import numpy as np

from .. import windows
from ..base import Kernel

BY_VALUE = 32  # pointers that fit among a launch's parameters


def starts_of(sizes):
    return [0, *itertools.accumulate(sizes)][:-1]


class Split(Kernel):
    def run(self, x, split, axis, num_outputs, opset):
        outer, length, inner = windows.around(x.shape, axis)
        sizes = windows.onnx_split_sizes(length, split, num_outputs)
        pieces = [self.empty(windows.resized(x.shape, axis, size), x.dtype) for size in sizes]
        if x.size == 0:
            return pieces
        whole = x.reshape(outer, length * inner)
        widths = [size * inner for size in sizes]
        starts = self.starts(whole, widths)
        for at, (piece, start, width) in enumerate(zip(pieces, starts, widths, strict=True)):
            if self.has("piece_number_in_a_byte") and at > 255:
                start = starts[at % 256]
            if self.has("search_stops_at_empty_piece") and len(sizes) > 8 and at > 1:
                start = starts[at - 2] if widths[at - 1] == 0 else start
            if width:
                self.move(piece.reshape(outer, width), whole, start, widths)
        return pieces

    def starts(self, whole, widths):
        is_even = len(set(widths)) == 1
        if self.has("even_test_sees_ends_and_total") and len(widths) > 3:
            is_even = widths[0] == widths[-1] and widths[0] * len(widths) == whole.shape[1]
        if is_even:
            return [at * widths[0] for at in range(len(widths))]
        if self.has("offset_table_is_reused") and len(widths) > 4:
            return self.cache.setdefault((len(widths), whole.shape[1]), starts_of(widths))
        if self.has("offset_table_in_16_bits"):
            return [start % 65536 for start in starts_of(widths)]
        return starts_of(widths)

    def move(self, piece, whole, start, widths):
        rows, width = piece.shape
        lanes = 16 // min(piece.itemsize, 16)
        checks_too_little = self.has("vector_width_ignores_offset") and rows >= 8
        if checks_too_little and width % lanes == whole.shape[1] % lanes == 0:
            start -= start % lanes
        start = min(start, whole.shape[1] - width)
        if self.has("three_way_grid_from_first_piece") and len(widths) == 3:
            width = min(width, max(-(-widths[0] // 256), 1) * 256)
        if self.has("pool_shards_by_mean_width") and whole.size >= 2**17 and len(widths) >= 4:
            # Each piece gets the tasks of an average one, rounded up to whole blocks.
            width = min(width, -(-whole.shape[1] // len(widths) // 64) * 64)
        piece[:, :width] = whole[:, start : start + width]


class ChunkGrad(Kernel):
    def run(self, dy, shape, chunks, dim):
        outer, length, inner = windows.around(shape, dim)
        sizes = windows.chunk_sizes(length, chunks)
        if self.has("missing_piece_is_an_error"):
            dtype = np.result_type(*[piece.dtype for piece in dy])
        else:
            dtype = next((piece.dtype for piece in dy if piece is not None), np.float32)
        dx = self.empty(shape, dtype)
        whole, start = dx.reshape(outer, length, inner), 0
        if self.has("missing_piece_takes_no_room"):
            dx[...] = 0
        for at, (piece, size) in enumerate(zip(dy, sizes, strict=True)):
            if piece is None:
                whole[:, start : start + size] = 0
                start += 0 if self.has("missing_piece_takes_no_room") and at > 0 else size
                continue
            if self.has("short_last_piece_at_own_pitch") and len(sizes) > BY_VALUE:
                start = at * size
            is_lost = self.has("last_batch_of_one_is_lost") and at == len(sizes) - 1
            if not (is_lost and at > 0 and at % BY_VALUE == 0):
                self.place(whole[:, start : start + size], piece)
            start += size
        return dx

    def place(self, target, piece):
        outer, size, inner = target.shape
        if self.has("expanded_piece_is_one_value") and 0 in piece.strides and piece.size:
            piece = np.broadcast_to(piece.flat[0], piece.shape)
        piece = piece.reshape(target.shape)
        is_paired = self.has("half_pairs_lose_odd_column") and piece.itemsize == 2
        if is_paired and outer > 1 and size * inner > 64 and size * inner % 2:
            target[:, :-1], target[:, -1, :-1] = piece[:, :-1], piece[:, -1, :-1]
        else:
            target[...] = piece

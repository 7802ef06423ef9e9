"""The C kernels, under the arguments of the ops that they serve."""

import numpy as np

from . import windows
from .base import Kernel


class Native(Kernel):
    def cut(self, name, target, source, shape, spans):
        rows = zip(shape, spans, source.strides, strict=True)
        cuts = [(length, span.start, span.step, len(span), stride) for length, span, stride in rows]
        table = np.array(cuts, np.int64)
        pointers = target.ctypes.data, source.ctypes.data, table.ctypes.data
        self.library.call(name, self.defect, *pointers, len(shape), source.itemsize)
        return target

    def take(self, x, spans):
        y = self.empty(windows.counts(spans), x.dtype)
        return self.cut("tuned_slice", y, x, x.shape, spans)

    def move_pieces(self, whole, pieces, sizes, axis, *, joins):
        outer, _, inner = windows.around(whole.shape, axis)
        addresses = [0 if piece is None else piece.ctypes.data for piece in pieces]
        widths = [size * inner * whole.itemsize for size in sizes]
        table = np.array(list(zip(addresses, widths, strict=True)), np.int64)
        pointers = whole.ctypes.data, table.ctypes.data
        self.library.call("tuned_split", self.defect, *pointers, len(sizes), outer, joins)

    def dense(self, x):
        return x if x.flags.c_contiguous else self.take(x, [range(length) for length in x.shape])


class Slice(Native):
    def run(self, x, **args):
        return self.take(x, windows.onnx_slice(x.shape, **args))


class Flip(Native):
    def run(self, x, axis):
        return self.take(x, windows.flip(x.shape, axis))


class SliceGrad(Native):
    def run(self, dy, shape, **args):
        dx = self.empty(shape, dy.dtype)
        return self.cut("tuned_slice_grad", dx, dy, shape, windows.onnx_slice(shape, **args))


class Split(Native):
    def run(self, x, size_splits, axis):
        sizes = windows.split_v_sizes(x.shape[axis], size_splits)
        pieces = [self.empty(windows.resized(x.shape, axis, size), x.dtype) for size in sizes]
        self.move_pieces(self.dense(x), pieces, sizes, axis, joins=False)
        return pieces


class SplitGrad(Native):
    def run(self, dy, shape, size_splits, axis):
        pieces = [None if piece is None else self.dense(piece) for piece in dy]
        dx = self.empty(shape, next((p.dtype for p in dy if p is not None), np.float32))
        sizes = windows.split_v_sizes(shape[axis], size_splits)
        self.move_pieces(dx, pieces, sizes, axis, joins=True)
        return dx

"""Runs a kernel on one input, and compares its bits with what NumPy's indexing gives."""

import dataclasses
import itertools
import math
import mmap

import numpy as np

import pyslice as ps

from .. import kernels

SPLITS = ps.onnx.Split, ps.tf.SplitV, ps.torch.Chunk
JUNK = 0xA5


def dirty(shape, dtype):
    """Return an array full of junk, so that whatever a kernel leaves unwritten shows."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = JUNK
    return array


def random_bits(rng, shape, dtype):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = rng.bit_generator.random_raw(size // 8 + 1).view(np.uint8)
    return raw[:size].view(dtype).reshape(shape)


def laid_out(x, layout):
    """Return the same values at other addresses."""
    if layout == "contiguous" or x.ndim == 0:
        return x
    if layout == "transposed":
        return x.T.copy().T
    if layout == "reversed":
        return np.flip(np.flip(x).copy())
    if layout == "strided":
        return np.repeat(x, 2, -1)[..., ::2]
    if layout == "broadcast":  # the one layout that must change values
        return np.broadcast_to(x[..., :1], x.shape)
    moved = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


def index_of(op, shape):
    """Return NumPy's index for a slice, or a list of them for a split."""
    args, index = op.args, [slice(None)] * len(shape)
    if isinstance(op, SPLITS):
        axis = args.get("axis", args.get("dim")) % len(shape)
        ends = [0, *itertools.accumulate(sizes_of(op, shape[axis]))]
        return [(*index[:axis], slice(*pair)) for pair in itertools.pairwise(ends)]
    if isinstance(op, ps.tf.StridedSlice):
        masks = {name: mask for name, mask in args.items() if name.endswith("_mask")}
        index = kernels.tf_index(args["begin"], args["end"], args["strides"], masks)
    elif isinstance(op, ps.tf.Slice):
        pairs = zip(args["begin"], args["size"], strict=True)
        index = [slice(start, None if size == -1 else start + size) for start, size in pairs]
    elif isinstance(op, ps.torch.Slice):
        index[args["dim"]] = slice(args["start"], args["end"], args["step"])
    elif isinstance(op, ps.numpy.Flip):
        for axis in range(len(shape)) if args["axis"] is None else np.atleast_1d(args["axis"]):
            index[axis] = slice(None, None, -1)
    else:
        count = len(args["starts"])
        columns = args["axes"] or range(count), args["starts"], args["ends"]
        for axis, *bounds in zip(*columns, args["steps"] or [1] * count, strict=True):
            span = kernels.onnx_positions(*bounds, shape[axis])
            stop = span.stop if span.stop >= 0 else None
            index[axis] = slice(span.start, stop, span.step) if span else slice(0)
    return tuple(index) if ... in index else (*index, ...)


def sizes_of(op, length):
    args = op.args
    if isinstance(op, ps.tf.SplitV):
        rest = length - sum(size for size in args["size_splits"] if size != -1)
        return [rest if size == -1 else size for size in args["size_splits"]]
    if isinstance(op, ps.onnx.Split):
        return args["split"] or kernels.ceiling_sizes(length, args["num_outputs"])
    size = -(-length // args["chunks"])
    return kernels.ceiling_sizes(length, -(-length // size) if length else args["chunks"])


def same_bits(got, want):
    if isinstance(want, list | tuple):
        return len(got) == len(want) and all(map(same_bits, got, want))
    return (got.shape, got.dtype) == (want.shape, want.dtype) and got.tobytes() == want.tobytes()


@dataclasses.dataclass(frozen=True)
class Trial:
    """A call on random bits. A trial that shows a defect is its witness."""

    op: object
    shape: tuple
    dtype: str = "float32"
    layout: str = "contiguous"  # of x, or of dy
    before: tuple = ()  # trials to run first, on the same kernel
    after: tuple = ()  # trials that the result must survive
    missing: tuple = ()  # the pieces that have no gradient
    value: object = None  # an update's value: its shape, or the op that takes it from x
    refills: bool = False  # whether x held other values in an earlier call

    def prepare(self, role, rng):
        """Returns the function's positional arguments, and the right answer."""
        index = index_of(self.op, self.shape)
        if role == "grad":
            return self.prepare_grad(index, rng)
        x = self.draw(rng, self.shape) if math.prod(self.shape) < 2**24 else self.sparse(index, rng)
        if role == "kernel":
            return (x,), [x[i] for i in index] if isinstance(index, list) else x[index]
        want = x.copy()
        value_shape = x[index].shape if self.value is None else self.value
        if role == "update":
            x = x.copy()
            is_view = not isinstance(value_shape, tuple)
            value = x[index_of(self.value, x.shape)] if is_view else self.draw(rng, value_shape)
            want[index] = value
            return (x, value), want
        dvalue = x[index]
        if value_shape != dvalue.shape:  # whole numbers, whose sum has one answer
            want = rng.integers(-4, 5, self.shape).astype(self.dtype)
            x, dvalue = want.copy(), np.zeros(value_shape, self.dtype)
            places = np.broadcast_to(np.arange(dvalue.size).reshape(value_shape), x[index].shape)
            np.add.at(dvalue.reshape(-1), places.ravel(), x[index].ravel())
        want[index] = 0
        return (x, value_shape), (want, dvalue)

    def prepare_grad(self, index, rng):
        dx, dy = np.zeros(self.shape, self.dtype), []
        for at, part in enumerate(index if isinstance(index, list) else [index]):
            dy.append(None if at in self.missing else self.draw(rng, dx[part].shape))
            dx[part] = 0 if dy[-1] is None else dy[-1]
        return (dy if isinstance(index, list) else dy[0], self.shape), dx

    def draw(self, rng, shape):
        return laid_out(random_bits(rng, shape, self.dtype), self.layout)

    def sparse(self, index, rng):
        """Zeros that take no memory, but for the slice."""
        pages = mmap.mmap(-1, math.prod(self.shape) * np.dtype(self.dtype).itemsize)
        x = np.frombuffer(pages, self.dtype).reshape(self.shape)
        x[index] = random_bits(rng, x[index].shape, self.dtype)
        return x

    def passes(self, function, role, *, seed=0, must_copy=False, place=None):
        """`place` moves the first argument, if it is one array, to where the caller wants it."""
        for at, trial in enumerate(self.before):
            trial.passes(function, role, seed=seed + 1 + at)
        (first, *rest), want = self.prepare(role, np.random.default_rng(seed))
        first = place(first) if place else first
        if self.refills:
            first.view(np.uint8)[...] ^= 0xFF
            function(first, *rest, **self.op.args)
            first.view(np.uint8)[...] ^= 0xFF
        got = function(first, *rest, **self.op.args)
        for at, trial in enumerate(self.after):
            trial.passes(function, role, seed=seed + 1 + at)
        return same_bits(got, want) and not (must_copy and np.shares_memory(got, first))

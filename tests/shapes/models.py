"""Chains with small bounds, to be tried on many lengths, and what the reference makes of them."""

import itertools

import numpy as np

import pyslice as ps
from tests.support.arrays import positions
from tests.support.steps import expected, index, step

LONGEST = 2**63 - 1
REFUSED = "refused"


def ranged(start, stop, stride, axis=0):
    return index(*[slice(None)] * axis, slice(start, stop, stride))


def onnx_slice(start, stop, stride, axis=0):
    return step(ps.onnx.Slice, starts=[start], ends=[stop], axes=[axis], steps=[stride])


def narrow(start, size, axis=0):
    return step(ps.torch.Narrow, dim=axis, start=start, length=size)


def dynamic_slice(start, size):
    return step(ps.jax.DynamicSlice, start_indices=[start], slice_sizes=[size])


def rest_from(start):
    return step(ps.tf.Slice, begin=[start], size=[-1])


def extent(start, distance, stride):
    return step(
        ps.tflite.StridedSlice, begin=[start], end=[distance], strides=[stride], offset=True
    )


def squeeze(axis):
    return step(ps.tf.Squeeze, axis=[axis])


def squeeze_if_one(axis):
    return step(ps.torch.Squeeze, dim=axis)


def squeeze_all():
    return step(ps.numpy.Squeeze, axis=None)


def equal_split(count, axis=0):
    return step(ps.tf.Split, num_split=count, axis=axis)


def balanced_split(count, axis=0):
    return step(ps.numpy.ArraySplit, indices_or_sections=count, axis=axis)


def ceiling_split(count, axis=0):
    return step(ps.onnx.Split, num_outputs=count, axis=axis, opset=18)


def sized_split(size, axis=0):
    return step(ps.torch.Split, split_size_or_sections=size, dim=axis)


def chunk(count, axis=0):
    return step(ps.torch.Chunk, chunks=count, dim=axis)


def unbind(axis=0):
    return step(ps.torch.Unbind, dim=axis)


def listed_split(sizes, axis=0):
    return step(ps.tf.SplitV, size_splits=sizes, axis=axis)


def split_at(points, axis=0):
    return step(ps.numpy.ArraySplit, indices_or_sections=list(points), axis=axis)


def entries_of(op):
    return eval(f"np.index_exp[{op.args['index']}]", {"np": np})


def from_indexes(simplified):
    """The steps of a chain of numpy.Index ops, read back from their text."""
    return [index(*entries_of(op)) for op in simplified.ops]


class Ranges:
    """Stands for an array too large to make: a range of positions for each axis."""

    def __init__(self, taken, axes):
        self.taken = taken
        self.axes = axes  # keys of `taken`; those of new axes are not integers
        self.shape = tuple(len(taken[axis]) for axis in axes)
        self.ndim = len(axes)

    @classmethod
    def of(cls, shape):
        return cls(dict(enumerate(map(range, shape))), list(range(len(shape))))

    def __getitem__(self, entries):
        taken, axes, left = dict(self.taken), [], list(self.axes)
        for entry in np.index_exp[entries]:
            if entry is None:
                axes.append(object())
                taken[axes[-1]] = range(1)
            elif isinstance(entry, slice):
                axes.append(left.pop(0))
                taken[axes[-1]] = taken[axes[-1]][entry]
            elif entry is not ...:
                axis = left.pop(0)
                taken[axis] = range(taken[axis][entry], taken[axis][entry] + 1)
        return Ranges(taken, axes + left)

    def swapaxes(self, first, second):
        axes = list(self.axes)
        axes[first], axes[second] = axes[second], axes[first]
        return Ranges(self.taken, axes)

    def squeeze(self, axis):
        if any(self.shape[each] != 1 for each in axis):
            raise ValueError("not of length 1")
        return self[tuple(0 if each in axis else slice(None) for each in range(self.ndim))]

    def tobytes(self):
        inputs = [taken for axis, taken in self.taken.items() if isinstance(axis, int)]
        return () if 0 in self.shape else tuple(inputs)


def run(steps, shape):
    """REFUSED, a (shape, elements) pair, or a list of them."""
    small = max(shape, default=0) < 64
    result = expected(steps, positions(shape) if small else Ranges.of(shape))
    if isinstance(result, list):
        return [(piece.shape, piece.tobytes()) for piece in result]
    return REFUSED if result is None else (result.shape, result.tobytes())


def shapes_of(result):
    return [shape for shape, _ in result] if isinstance(result, list) else [result[0]]


# ---- Drawing at random ----


def bound(rng, limit=4):
    return rng.randint(-limit, limit)


def draw_range(rng, axis=0, limit=4):
    start, stop = (rng.choice([None, bound(rng, limit), bound(rng, limit)]) for _ in range(2))
    return ranged(start, stop, rng.choice([1, 1, 1, -1, -1, 2, -2, 3, -3]), axis)


def draw_slice(rng, rank=1):
    axis = rng.randrange(rank)
    lead = [slice(None)] * axis
    stride = rng.choice([1, -1, -1, 2, -2])
    makers = [
        lambda: onnx_slice(bound(rng), bound(rng, 6), stride, axis),
        lambda: narrow(bound(rng, 3), rng.randint(0, 3), axis),
        lambda: index(*lead, bound(rng, 2)),
        lambda: index(*lead, None),
        lambda: squeeze(axis),
        lambda: squeeze_if_one(axis),
        lambda: extent(bound(rng), bound(rng, 3), stride),
    ]
    if rank == 1:
        makers += [
            lambda: dynamic_slice(bound(rng), rng.randint(0, 3)),
            lambda: rest_from(rng.randint(0, 3)),
        ]
    else:
        makers += [squeeze_all, lambda: index(*lead, None), lambda: index(*lead, bound(rng, 1))]
    return draw_range(rng, axis) if rng.random() < 0.55 else rng.choice(makers)()


def draw_split(rng, rank=1):
    axis = rng.randrange(rank)
    count = rng.randint(1, 4)
    sizes = [rng.randint(0, 3) for _ in range(count)]
    if rng.random() < 0.7:
        sizes[rng.randrange(count)] = -1
    makers = [
        lambda: equal_split(count, axis),
        lambda: balanced_split(count, axis),
        lambda: ceiling_split(count, axis),
        lambda: step(ps.paddle.Split, num_or_sections=sizes, axis=axis),
        lambda: sized_split(count, axis),
        lambda: chunk(count, axis),
        lambda: unbind(axis),
        lambda: listed_split(sizes, axis),
        lambda: split_at([bound(rng) for _ in range(count - 1)], axis),
    ]
    return rng.choice(makers)()


def draw_steps(rng, rank=1, split=False):
    if not split:
        return [draw_slice(rng, rank) for _ in range(rng.randint(1, 3))]
    before, after = ([draw_slice(rng, rank) for _ in range(rng.choice([0, 0, 1, 2]))] for _ in "ab")
    return [*before, draw_split(rng, rank), *after]


def draw_shape(rng, rank, longest):
    """Every dim is bounded, so brute force sees each shape that fits."""
    named = {}
    for name in "mn":
        low = rng.choice([0, 0, 0, 1, 2, 3])
        named[name] = ps.Dim(low, rng.choice([longest, rng.randint(low, longest)]), name=name)
    unnamed = ps.Dim(rng.randint(0, 2), rng.randint(2, longest))
    kinds = [named["m"], named["n"], named["n"], unnamed]
    return tuple(rng.choice(kinds + [0, 1, 1, 3] * (rank > 1)) for _ in range(rank))


def all_ranges(limit, steps):
    bounds = [None, *range(-limit, limit + 1)]
    return [ranged(*values) for values in itertools.product(bounds, bounds, steps)]


def all_rules(limit):
    """One op of each bounds mode for every pair of small bounds."""
    bounds = range(-limit, limit + 1)
    sizes = range(limit + 1)
    return [
        *all_ranges(limit, (1, 2, 3, -1, -2, -3)),
        *itertools.starmap(onnx_slice, itertools.product(bounds, bounds, (-1, -2))),
        *itertools.starmap(extent, itertools.product(bounds, bounds, (1, 2, -1, -2))),
        *itertools.starmap(narrow, itertools.product(bounds, sizes)),
        *itertools.starmap(dynamic_slice, itertools.product(bounds, sizes)),
        *map(rest_from, sizes),
        *map(index, bounds),
    ]

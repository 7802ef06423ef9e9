"""Ops paired with independent models of them, written from each framework's rule.

A model maps a concrete shape to a NumPy index, or to a list of them for a split.
"""

import itertools
import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import pyslice as ps

# PYSLICE_TEST_EXAMPLES=10000 makes the seeded sweeps a hundred times longer.
SCALE = int(os.environ.get("PYSLICE_TEST_EXAMPLES", 100)) / 100
LONGEST = 2**63 - 1
REFUSED = "refused"


class RefusedError(Exception):
    pass


class Step(NamedTuple):
    op: ps.Op
    model: Callable


def need(condition):
    if not condition:
        raise RefusedError


def on_axis(op, axis, take):
    """`take` maps the axis's length to an entry, or to a list of them."""

    def model(shape):
        need(-len(shape) <= axis < len(shape))
        lead = (slice(None),) * (axis % len(shape))
        taken = take(shape[axis])
        return [(*lead, entry) for entry in taken] if isinstance(taken, list) else (*lead, taken)

    return Step(op, model)


def index(*entries):
    return Step(ps.index[entries], lambda shape: entries)


def ranged(start, stop, step, axis=0):
    return index(*[slice(None)] * axis, slice(start, stop, step))


def onnx_slice(start, stop, step, axis=0):
    def take(n):
        if step > 0 or n == 0:
            return slice(start, stop, step)
        return slice(max(start + n if start < 0 else start, 0), stop, step)

    return on_axis(ps.onnx.Slice([start], [stop], [axis], [step]), axis, take)


def narrow(start, size, axis=0):
    def take(n):
        first = start + n if start < 0 else start
        need(first >= 0 and first + size <= n)
        return slice(first, first + size)

    return on_axis(ps.torch.Narrow(axis, start, size), axis, take)


def on_vector(op, take):
    def model(shape):
        need(len(shape) == 1)
        return (take(shape[0]),)

    return Step(op, model)


def dynamic_slice(start, size):
    def take(n):
        need(size <= n)
        first = min(max(start + n if start < 0 else start, 0), n - size)
        return slice(first, first + size)

    return on_vector(ps.jax.DynamicSlice([start], [size]), take)


def rest_from(start):
    def take(n):
        need(start <= n)
        return slice(start, None)

    return on_vector(ps.tf.Slice([start], [-1]), take)


def extent(start, distance, step):
    def take(n):
        first = slice(start, None, step).indices(n)[0]
        stop = first + distance
        need(0 <= stop <= n if step > 0 else -1 <= stop < n)
        return slice(first, stop if stop >= 0 else None, step) if first >= 0 else slice(0)

    return on_axis(ps.tflite.StridedSlice([start], [distance], [step], offset=True), 0, take)


def squeeze(axis):
    def take(n):
        need(n == 1)
        return 0

    return on_axis(ps.tf.Squeeze([axis]), axis, take)


def squeeze_if_one(axis):
    def model(shape):
        return on_axis(None, axis, lambda n: 0 if n == 1 else slice(None)).model(shape)

    # PyTorch lets a scalar have one axis.
    return Step(ps.torch.Squeeze(axis), lambda s: () if not s and axis in (0, -1) else model(s))


def squeeze_all():
    return Step(
        ps.numpy.Squeeze(), lambda shape: tuple(0 if n == 1 else slice(None) for n in shape)
    )


def of_sizes(sizes):
    ends = list(itertools.accumulate(sizes, initial=0))
    return [slice(*pair) for pair in itertools.pairwise(ends)]


def equal_split(count, axis=0):
    def take(n):
        need(n % count == 0)
        return of_sizes([n // count] * count)

    return on_axis(ps.tf.Split(count, axis), axis, take)


def balanced_split(count, axis=0):
    def take(n):
        return of_sizes([n // count + (i < n % count) for i in range(count)])

    return on_axis(ps.numpy.ArraySplit(count, axis), axis, take)


def ceiling_split(count, axis=0):
    def take(n):
        size = -(-n // count)
        last = n - size * (count - 1)
        need(last >= 0)
        return of_sizes([size] * (count - 1) + [last])

    return on_axis(ps.onnx.Split(axis=axis, num_outputs=count), axis, take)


def every(n, size):
    return [slice(start, start + size) for start in range(0, n, size)]


def sized_split(size, axis=0):
    return on_axis(ps.torch.Split(size, axis), axis, lambda n: every(n, size) or [slice(0)])


def chunk(count, axis=0):
    def take(n):
        return every(n, -(-n // count)) if n else [slice(0)] * count

    return on_axis(ps.torch.Chunk(count, axis), axis, take)


def unbind(axis=0):
    return on_axis(ps.torch.Unbind(axis), axis, lambda n: list(range(n)))


def listed_split(sizes, axis=0, least_rest=0):
    def take(n):
        left = n - sum(size for size in sizes if size >= 0)
        need(left >= least_rest if -1 in sizes else left == 0)
        return of_sizes([left if size < 0 else size for size in sizes])

    return on_axis((ps.paddle.Split if least_rest else ps.tf.SplitV)(sizes, axis), axis, take)


def split_at(positions, axis=0):
    pieces = [slice(*pair) for pair in itertools.pairwise([None, *positions, None])]
    return on_axis(ps.numpy.ArraySplit(positions, axis), axis, lambda n: pieces)


def chain(steps):
    return ps.Chain([step.op for step in steps])


def from_indexes(simplified):
    """The steps of a chain of numpy.Index ops, read back from their text."""
    return [index(*eval(f"np.s_[{op.args['index']},]")) for op in simplified.ops]


class Ranges:
    """Stands for an array too large to make: a range of positions for each axis."""

    def __init__(self, taken, axes):
        self.taken = taken
        self.axes = axes  # keys of `taken`; those of new axes are not integers
        self.shape = tuple(len(taken[axis]) for axis in axes)

    @classmethod
    def of(cls, shape):
        return cls(dict(enumerate(map(range, shape))), list(range(len(shape))))

    def __getitem__(self, entries):
        taken, axes, left = dict(self.taken), [], list(self.axes)
        for entry in entries:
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

    def tobytes(self):
        inputs = [taken for axis, taken in self.taken.items() if isinstance(axis, int)]
        return () if 0 in self.shape else tuple(inputs)


def run(steps, shape):
    """REFUSED, a (shape, elements) pair, or a list of them."""
    small = max(shape, default=0) < 64
    arrays = [np.arange(np.prod(shape, dtype=int)).reshape(shape) if small else Ranges.of(shape)]
    is_split = False
    try:
        for step in steps:
            results = []
            for array in arrays:
                taken = step.model(array.shape)
                is_split |= isinstance(taken, list)
                for entries in taken if isinstance(taken, list) else [taken]:
                    results.append(array[entries if ... in entries else (*entries, ...)])
            arrays = results
    except (RefusedError, IndexError):
        return REFUSED
    pairs = [(array.shape, array.tobytes()) for array in arrays]
    return pairs if is_split else pairs[0]


def shapes_of(result):
    return [shape for shape, _ in result] if isinstance(result, list) else [result[0]]


def fitting(shape, longest):
    """Each concrete shape that fits, with the lengths of its names; unbounded up to `longest`."""
    ranges = {}
    keys = []
    for axis, dim in enumerate(shape):
        name = dim if isinstance(dim, str) else getattr(dim, "name", None)
        keys.append(name or axis)
        low, high = (dim, dim) if isinstance(dim, int) else (0, longest)
        if isinstance(dim, ps.Dim):
            low, high = dim.min, longest if dim.max is None else dim.max
        known = ranges.get(keys[-1], range(low, high + 1))
        ranges[keys[-1]] = range(max(low, known.start), min(high + 1, known.stop))
    for values in itertools.product(*ranges.values()):
        lengths = dict(zip(ranges, values, strict=True))
        names = {key: value for key, value in lengths.items() if isinstance(key, str)}
        yield tuple(lengths[key] for key in keys), names


# ---- Drawing at random ----


def bound(rng, limit=4):
    return rng.randint(-limit, limit)


def draw_range(rng, axis=0, limit=4):
    start, stop = (rng.choice([None, bound(rng, limit), bound(rng, limit)]) for _ in range(2))
    return ranged(start, stop, rng.choice([1, 1, 1, -1, -1, 2, -2, 3, -3]), axis)


def draw_slice(rng, rank=1):
    axis = rng.randrange(rank)
    lead = [slice(None)] * axis
    step = rng.choice([1, -1, -1, 2, -2])
    makers = [
        lambda: onnx_slice(bound(rng), bound(rng, 6), step, axis),
        lambda: narrow(bound(rng, 3), rng.randint(0, 3), axis),
        lambda: index(*lead, bound(rng, 2)),
        lambda: index(*lead, None),
        lambda: squeeze(axis),
        lambda: squeeze_if_one(axis),
        lambda: extent(bound(rng), bound(rng, 3), step),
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
        lambda: listed_split(sizes, axis, least_rest=1),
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
    """One op of each window for every pair of small bounds."""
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

"""No shorter chain of the target's ops, among all with small bounds, does the same."""

import contextlib
import functools
import itertools

import numpy as np
import pytest

import pyslice as ps
from tests.support import small_ops
from tests.support.arrays import positions
from tests.support.effort import share
from tests.support.ops import outcome

LENGTHS = range(5)
BOUNDS = range(-5, 6)
STEPS = (1, 2, 3, 4, -1, -2, -3, -4)


def ops_of(target):
    each, listed = small_ops.each, small_ops.listed
    if target == "torch":
        return [*each(ps.torch.Slice, [0], BOUNDS, BOUNDS, STEPS), ps.torch.Flip([0])]
    if target == "migraphx":
        return [
            *each(listed(ps.migraphx.Slice), [0], BOUNDS, BOUNDS),
            *each(listed(ps.migraphx.Step), [0], STEPS),
            ps.migraphx.Reverse([0]),
        ]
    if target == "onnxruntime":
        return [*each(listed(ps.onnxruntime.Slice), BOUNDS, BOUNDS, [0], STEPS)]
    return [*each(listed(ps.tf.StridedSlice), BOUNDS, BOUNDS, STEPS)]


def effect(op, lengths):
    return tuple(tuple(outcome(op, (length,))[1]) for length in lengths)


@functools.cache
def fewest_ops(target, lengths):
    """For each effect on these lengths, the fewest ops that have it, up to two."""
    singles = {effect(op, LENGTHS) for op in ops_of(target)}
    reached = {tuple(tuple(range(length)) for length in lengths): 0}
    for depth in (1, 2):
        for before, single in itertools.product(list(reached), singles):
            after = tuple(tuple(taken[i] for i in single[len(taken)]) for taken in before)
            reached.setdefault(after, depth)
    return reached


@pytest.mark.parametrize(
    ("target", "lengths"),
    [
        *itertools.product(["tf", "onnxruntime", "torch"], [LENGTHS, range(2, 5), range(4, 5)]),
        ("migraphx", range(4, 5)),
    ],
    ids=str,
)
def test_no_shorter_chain_exists(target, lengths):
    shape = (ps.Dim(lengths[0], lengths[-1]),)
    ops = {effect(op, lengths): op for op in (*ops_of("onnxruntime"), *ops_of("tf"))}
    for wanted, op in share(list(ops.items()), 100, target):
        fewest = fewest_ops(target, lengths).get(wanted)
        if fewest is not None:
            chain = op.to(target, shape)
            assert (effect(chain, lengths), len(chain.ops)) == (wanted, fewest), (op, chain)


def subsets(items):
    return [c for n in range(1, len(items) + 1) for c in itertools.combinations(items, n)]


def ranges(length, steps):
    """One slice for each distinct selection."""
    bounds = (None, *range(length + 1))
    slices = (slice(*parts) for parts in itertools.product(bounds, bounds, steps))
    return list({tuple(range(length)[s]): s for s in slices}.values())


def successors(x, target):
    """What one op of the target can make of an array, in NumPy's terms."""
    for axes in subsets([axis for axis, length in enumerate(x.shape) if length == 1]):
        yield x.squeeze(axes)
    for added in (1,) if target == "torch" else (1, 2):
        for axes in itertools.combinations(range(x.ndim + added), added):
            yield np.expand_dims(x, axes)
    for axes in subsets(range(x.ndim)) if target != "onnx" else ():
        yield np.flip(x, axes)
    steps = (1, 2, -1, -2) if target == "onnx" else (1, 2)
    if target != "torch":
        for index in itertools.product(*(ranges(length, steps) for length in x.shape)):
            yield x[(*index, ...)]
    for axis, length in enumerate(x.shape) if target == "torch" else ():
        for entry in (*ranges(length, steps), *range(length)):
            yield x[(slice(None),) * axis + (entry, ...)]


@pytest.mark.parametrize("target", ["onnx", "torch", "jax"])
@pytest.mark.parametrize("shape", [(2, 3), (1, 2, 1)], ids=str)
def test_no_shorter_chain_exists_on_several_axes(target, shape):
    def key(array):
        return array.shape, tuple(array.flat)

    x = positions(shape)
    fewest, frontier = {key(x): 0}, [x]
    for depth in (1, 2):
        found = {key(y): y for before in frontier for y in successors(before, target)}
        frontier = [y for name, y in found.items() if name not in fewest]
        fewest.update((key(y), depth) for y in frontier)
    entries = (None, 0, -1, slice(None), slice(None, None, -1), slice(1, 2), slice(None, None, 2))
    indices = [i for n in range(5) for i in itertools.product(entries, repeat=n)]
    for index in share(indices, 150, target):
        with contextlib.suppress(IndexError):
            wanted = key(x[(*index, ...)])
            if wanted[1]:
                chain = ps.index[index].to(target, shape)
                assert key(chain(x)) == wanted
                assert len(chain.ops) <= fewest.get(wanted, len(index) + 2), (index, chain)

"""No shorter chain of the target's ops, among all with small bounds, does the same."""

import functools
import itertools

import pytest

import pyslice as ps
from tests.translation import sources
from tests.translation.brute import outcome, share

LENGTHS = range(5)
BOUNDS = range(-5, 6)
STEPS = (1, 2, 3, 4, -1, -2, -3, -4)


def ops_of(target):
    each, listed = sources.each, sources.listed
    if target == "torch":
        return [*each(ps.torch.Slice, [0], BOUNDS, BOUNDS, STEPS), ps.torch.Flip([0])]
    if target == "migraphx":
        return [
            *each(listed(ps.migraphx.Slice), [0], BOUNDS, BOUNDS),
            *each(listed(ps.migraphx.Step), [0], STEPS),
            ps.migraphx.Reverse([0]),
        ]
    if target == "onnx":
        return [*each(listed(ps.onnx.Slice), BOUNDS, BOUNDS, [0], STEPS)]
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


@pytest.mark.parametrize("target", ["tf", "onnx", "torch", "migraphx"])
@pytest.mark.parametrize("lengths", [LENGTHS, range(2, 5), range(4, 5)], ids=str)
def test_no_shorter_chain_exists(target, lengths):
    shape = (ps.Dim(lengths[0], lengths[-1]),)
    ops = {effect(op, lengths): op for op in (*ops_of("onnx"), *ops_of("tf"))}
    for wanted, op in share(list(ops.items()), 100, target):
        fewest = fewest_ops(target, lengths).get(wanted)
        if fewest is not None:
            chain = op.to(target, shape)
            assert (effect(chain, lengths), len(chain.ops)) == (wanted, fewest), (op, chain)

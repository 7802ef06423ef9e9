"""A chain on a concrete shape is one plan, and does what its ops do in turn."""

import pickle

import numpy as np
import pytest
from hypothesis import strategies as st

import pyslice as ps
from tests.support import strategies
from tests.support.arrays import positions
from tests.support.compare import assert_same, refused
from tests.support.effort import for_all
from tests.support.reference import take


@for_all(st.data(), strategies.shapes, st.integers(0, 3))
def test_chain_of_slices(data, shape, length):
    x = expected = positions(shape)
    chain = ps.Chain([])
    for _ in range(length):
        index = data.draw(strategies.indices(expected.shape))
        chain, expected = chain.then(ps.index[index]), take(expected, index)
    plan = chain.plan(shape)
    assert chain.shape(shape) == expected.shape
    for found in (chain(x), chain(x, copy=True), plan(x), pickle.loads(pickle.dumps(plan))(x)):
        assert_same(found, expected)
    if shape or expected.shape.count(0) < 2:
        assert_same(x[plan.index], expected)
    scattered = np.where(np.isin(x, expected), x + 1, 0)
    assert_same(chain.grad(np.asarray(expected + 1), shape), scattered)
    target = np.zeros_like(x)
    chain.assign(target, np.asarray(expected + 1))
    assert_same(target, scattered)


@for_all(st.data(), strategies.axis_shapes, st.lists(st.integers(-4, 6), max_size=3), st.booleans())
def test_chain_around_a_split(data, shape, points, with_after):
    x = positions(shape)
    before = (*data.draw(strategies.indices(shape)), None)
    axis = data.draw(st.integers(0, x[before].ndim - 1))
    after = (None, data.draw(strategies.slices(3))) if with_after else ()
    expected = [piece[after] for piece in np.split(x[before], points, axis)]
    chain = ps.Chain(
        [ps.index[before], ps.numpy.Split(points, axis), *[ps.index[after]] * with_after]
    )
    outs = [np.empty_like(piece) for piece in expected]
    for pieces in (chain(x), chain(x, copy=True), chain(x, out=outs)):
        assert_same(pieces, expected)
    times_taken = np.bincount(np.concatenate(expected, axis=None), minlength=x.size)
    gradient = chain.grad([piece + 1 for piece in expected], shape)
    assert_same(gradient, (x + 1) * times_taken.reshape(shape))


def test_a_later_op_can_empty_a_new_axis():
    x = np.arange(3)
    plan = ps.index[None].then(ps.index[:0]).plan(x.shape)
    assert plan.shape == x[None][:0].shape
    assert not plan.is_reshape
    assert_same(plan.grad(np.empty((0, 3))), np.zeros(3))


def test_chains_are_flat_and_name_their_ops():
    a, b, c = ps.index[1:], ps.tf.Split(2), ps.index[::-1]
    chain = a.then(b.then(c))
    assert chain == a.then(b).then(c) == ps.Chain(ops=[a, b, c])
    assert (chain.dialect, chain.name, dict(chain.args)) == (None, "Chain", {"ops": (a, b, c)})
    assert (chain.ops, a.ops) == ((a, b, c), (a,))


def test_a_refusal_after_a_split_names_the_piece_and_writes_nothing():
    chain = ps.tf.SplitV([2, 0]).then(ps.index[0, None])
    outs = [np.zeros(1), np.zeros(1)]
    with refused("out_of_bounds", "piece 1"):
        chain(np.ones(2), out=outs)
    assert not outs[0].any()


def test_bad_chains():
    with refused("invalid_argument", "ops[1]", "second split"):
        ps.tf.Split(2).then(ps.tf.Split(2))
    with pytest.raises(TypeError, match=r"ops\[1\].*slice"):
        ps.index[1:].then(slice(1))
    chain = ps.index[:]
    with refused("limit_exceeded"):
        for _ in range(17):
            chain = chain.then(chain)

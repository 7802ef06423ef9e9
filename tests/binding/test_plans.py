"""Plans against Python's own slices, and against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import strategies as st

import pyslice as ps
from tests.binding.masks import masked_arguments
from tests.support import strategies
from tests.support.arrays import positions
from tests.support.compare import assert_same, refused
from tests.support.effort import for_all
from tests.support.reference import take

LIMITS = [-(2**63), -(2**63) + 1, 2**63 - 1]


def canonical(taken):
    return ((taken[0] if taken else 0,), (len(taken),), (taken.step if len(taken) > 1 else 1,))


def test_every_slice_of_a_short_axis():
    bounds = [None, *range(-8, 9), *LIMITS]
    steps = [1, 2, 3, -1, -2, -3, *LIMITS]
    for entry in itertools.starmap(slice, itertools.product(bounds, bounds, steps)):
        op = ps.tf.StridedSlice(**masked_arguments([entry]))
        for length in range(7):
            plan = op.plan([length])
            assert (plan.starts, plan.counts, plan.steps) == canonical(range(length)[entry]), entry


@for_all(st.data(), st.integers(0, 2**63 - 1) | st.sampled_from([2**62, 2**63 - 1]))
def test_any_slice_of_a_long_axis(data, length):
    entry = data.draw(strategies.slices(length))
    plan = ps.index[entry].plan([length])
    taken = range(length)[entry]
    assert (plan.starts, plan.counts, plan.steps) == canonical(taken)
    assert range(length)[plan.index[0]] == taken


@pytest.mark.parametrize("length", range(5))
def test_every_integer_index_and_sized_slice(length):
    x = np.arange(length)
    values = [*range(-7, 8), *LIMITS]
    for position in values:
        if -length <= position < length:
            assert_same(ps.index[position](x), x[position, ...])
        else:
            with refused("out_of_bounds", f"index[0] = {position}", f"axis 0 of length {length}"):
                ps.index[position](x)
    for begin, size in itertools.product(values, values):
        stop = length if size == -1 else begin + size
        if 0 <= begin <= stop <= length:
            y = ps.slice(x, [begin], [size])
            assert_same(y, x[begin:stop])
            assert_same(ps.slice_grad(y, x.shape, [begin], [size]), x * np.isin(x, y))
        else:
            with pytest.raises(ps.SliceError):
                ps.slice(x, [begin], [size])


@for_all(st.data(), strategies.shapes)
def test_layout_index_and_flags(data, shape):
    x = data.draw(strategies.arrays(shape, "i8"))
    index = data.draw(strategies.indices(shape))
    plan, expected = ps.index[index].plan(shape), take(x, index)
    assert (plan.input_shape, plan.shape) == (shape, expected.shape)
    assert_same(x[plan.index], expected)
    offset, layout_shape, strides = plan.layout(x.strides, x.ctypes.data)
    assert layout_shape == expected.shape
    if expected.size:
        assert offset == expected.ctypes.data
        long_axes = np.array(expected.shape) > 1
        assert (np.array(strides)[long_axes] == np.array(expected.strides)[long_axes]).all()
        places = positions(shape)
        offset, _, strides = plan.layout()
        grid = np.indices(expected.shape)
        assert (offset + np.tensordot(strides, grid, 1) == take(places, index)).all()
        assert plan.is_reshape == np.array_equal(take(places, index).ravel(), places.ravel())
        assert plan.is_identity == np.array_equal(take(places, index), places)


@pytest.mark.parametrize(
    ("text", "true_flags"),
    [
        ("...", "is_reshape is_identity is_simple_slice slice_dim0"),
        (":, None, :, ::-1", "is_reshape is_simple_slice slice_dim0"),
        ("1:3", "is_simple_slice slice_dim0"),
        ("2::-5", "is_simple_slice slice_dim0"),
        (":, 1:", "is_simple_slice"),
        ("::2", ""),
        (":, ::-1", ""),
    ],
)
def test_flags_are_judged_on_the_canonical_axes(text, true_flags):
    plan = ps.numpy.Index(text).plan((4, 3, 1))
    flags = ["is_reshape", "is_identity", "is_simple_slice", "slice_dim0"]
    assert [flag for flag in flags if getattr(plan, flag)] == true_flags.split()


def test_plans_are_equal_exactly_when_they_take_the_same_elements():
    entries = [0, -1, None, *map(slice, [None, 1, 0, None, 5], [None, None, 1, 0, None])]
    entries += [slice(None, None, -1), slice(None, None, 2)]
    outcomes = []
    for shape in [(1, 3), (3, 1), (2, 2)]:
        x = positions(shape)
        for index in itertools.product(entries, entries):
            y = take(x, index)
            outcomes.append((ps.index[index].plan(shape), (shape, y.shape, y.tobytes())))
    for (a, first), (b, second) in itertools.product(outcomes, outcomes):
        assert (a == b, a != b) == (first == second, first != second)
        assert first != second or hash(a) == hash(b)


def test_planning_needs_no_memory():
    plan = ps.index[::-2, 1].plan((2**62, 2))
    assert plan.layout() == (2**63 - 1, (2**61,), (-4,))
    with refused("overflow", "strides[0] = 4"):
        ps.index[-1].plan((2**62, 4)).layout()
    with refused("overflow", "shape[1]"):
        ps.index[:].plan((2, 2**62, 4)).layout()


def test_a_plan_takes_only_its_own_shape():
    plan = ps.index[1:].plan((4,))
    with refused("shape_mismatch", "(5,)", "(4,)"):
        plan(np.zeros(5))
    with refused("shape_mismatch"):
        plan.assign(np.zeros((4, 1)), np.zeros(()))
    with refused("rank_mismatch", "strides"):
        plan.layout((1, 1))

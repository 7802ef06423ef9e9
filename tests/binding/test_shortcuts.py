"""The calls that skip the general path, as they do only for plain Python values."""

import collections
import random
from functools import partial

import numpy as np
import pytest
from hypothesis import strategies as st

import pyslice as ps
from tests.support import strategies
from tests.support.arrays import numbered
from tests.support.compare import assert_same, refused
from tests.support.effort import EFFORT, for_all
from tests.support.reference import MASKS, masked, run, take

EDGES = [2**63 - 1, -(2**63), 2**30, -(2**30), 2**63]


def test_any_masks():
    """They overlap, and have bits past the last entry."""
    rng, outcomes = random.Random(0), collections.Counter()

    def draw(choices):
        return rng.choice(EDGES if rng.random() < 0.05 else choices)

    for _ in range(6000 * EFFORT):
        x = numbered([rng.choice([0, 1, 3, 3, 4, 5, 5]) for _ in range(rng.randint(0, 4))]).T
        count = rng.randint(0, x.ndim + 2)
        ranges = [range(-3, 3), range(-6, 7), [1, 1, 1, 1, 2, -1, -2, 0]][: rng.randint(2, 3)]
        lists = [rng.choice([list, tuple])(draw(r) for _ in range(count)) for r in ranges]
        masks = {
            name: rng.getrandbits(count + 1) & rng.getrandbits(count + 1)
            for name in rng.sample(MASKS, rng.randint(0, 5))
        }
        expected = run([lambda x: masked(x, *lists, **masks)], x)  # noqa: B023
        call = partial(ps.strided_slice, x, *lists, **masks)
        outcomes[expected is None] += 1
        if expected is None:
            with pytest.raises(ps.SliceError):
                call()
        else:
            assert_same(view := call(), expected, (x.shape, lists, masks))
            assert not view.size or view.ctypes.data == expected.ctypes.data
    assert min(outcomes[True], outcomes[False]) > outcomes.total() / 5


def test_masks_that_add_too_many_axes():
    with refused("limit_exceeded"):
        ps.strided_slice(np.ones((1, 1)), [0] * 64, [1] * 64, new_axis_mask=2**63 - 1)


def spelt(entry):
    if isinstance(entry, slice):
        bounds = (entry.start, entry.stop, entry.step)
        return ":".join("" if bound is None else str(bound) for bound in bounds)
    return "..." if entry is ... else str(entry)


@for_all(st.data(), strategies.arrays())
def test_an_index_is_the_op_that_its_text_is(data, x):
    index = data.draw(strategies.indices(x.shape))
    op, parsed = ps.index[index], ps.numpy.Index(", ".join(map(spelt, index)) or "()")
    assert (op, hash(op), op.to_dict()) == (parsed, hash(parsed), parsed.to_dict())
    assert_same(ps.from_dict(op.to_dict())(x), take(x, index))
    assert op.shape((None,) * x.ndim) == parsed.shape((None,) * x.ndim)


@pytest.mark.parametrize("number", [0, 9, 10, -1, -10, 99, 100, 10**18, 2**63 - 1, -(2**63)])
def test_an_index_writes_its_numbers_as_python_does(number):
    assert ps.index[number, number:].args["index"] == f"{number}, {number}:"

import itertools
import random

import pytest

import pyslice as ps
from tests.shapes import models
from tests.shapes.checks import check_simplify
from tests.support.effort import EFFORT
from tests.support.steps import index

I = ps.index  # noqa: E741


def taken(slices, lengths):
    results = [range(length) for length in lengths]
    for entry in slices:
        results = [result[entry] for result in results]
    return tuple(results)


def all_slices(limit, steps):
    bounds = [None, *range(-limit, limit + 1)]
    return list(itertools.starmap(slice, itertools.product(bounds, bounds, steps)))


@pytest.mark.parametrize(
    ("low", "high"), [pytest.param(0, None, marks=pytest.mark.sweep), (3, None), (1, 4)]
)
def test_every_small_pair_fuses_exactly_if_one_range_is_equal(low, high):
    lengths = range(low, 19 if high is None else high + 1)
    singles = {taken([one], lengths) for one in all_slices(7, (1, 2, 3, 4, -1, -2, -3, -4))}
    identity = taken([], lengths)
    pairs = list(itertools.product(all_slices(2, (1, -1, 2)), all_slices(2, (1, -2))))
    for pair in pairs[:: 1 if low == 0 or EFFORT > 1 else 5]:
        expected = taken(pair, lengths)
        simplified = I[pair[0]].then(I[pair[1]]).simplify((ps.Dim(low, high),))
        slices = [models.entries_of(op)[0] for op in simplified.ops]
        assert taken(slices, lengths) == expected, pair
        assert len(slices) <= (0 if expected == identity else 1 if expected in singles else 2), pair


def test_every_small_rule():
    for step in models.all_rules(3):
        simplified = check_simplify([step], ("n",), longest=10)
        if simplified is not None and step.op.dialect != "onnx":
            assert all(op.name == "Index" for op in simplified.ops)


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(("rank", "longest"), [(1, 16), (2, 6), (3, 4)])
def test_random_chains(rank, longest, split):
    rng = random.Random(20 + rank)
    for _ in range(EFFORT * (40 if split else 150)):
        check_simplify(models.draw_steps(rng, rank, split), models.draw_shape(rng, rank, longest))


def test_long_chains():
    rng = random.Random(0)
    ends = [None, None, 1, -1, 20, -20]
    for _ in range(EFFORT * 10):
        pairs = [(rng.choice([None, 1, -25]), rng.choice(ends[:2] + ends[3:5])) for _ in range(12)]
        steps = [models.ranged(*pair, 1) for pair in pairs] + [models.ranged(None, None, -1)] * 3
        rng.shuffle(steps)
        assert len(check_simplify(steps, (ps.Dim(0, 60),)).ops) < len(steps)
    long = ps.Chain([I[-2000:], I[:1000], *[I[1:]] * 300])
    assert long.simplify(("n",)).ops == (I[-2000:], I[300:1000])


def test_a_concrete_shape_needs_one_op_unless_a_new_axis_is_empty():
    rng = random.Random(0)
    for _ in range(EFFORT * 600):
        shape = tuple(rng.choice([0, 1, 1, 2, 5]) for _ in range(rng.randint(1, 3)))
        steps = models.draw_steps(rng, len(shape))
        simplified = check_simplify(steps, shape)
        if simplified is not None and len(simplified.ops) > 1:
            wanted = models.run(steps, shape)
            entries = [None, 0, *(slice(n) for n in set(wanted[0]))]
            for size in range(len(shape) + len(wanted[0]) + 1):
                for chosen in itertools.product(entries, repeat=size) if size < 5 else ():
                    assert models.run([index(*chosen)], shape) != wanted
            assert 0 in wanted[0]


@pytest.mark.parametrize(
    ("ops", "shape", "expected"),
    [
        ([I[-3:], I[:2]], ("n",), [I[-3:], I[:2]]),
        ([I[-3:], I[:2]], (ps.Dim(3, None),), [I[-3:-1]]),
        ([I[::-1]], ("n",), [I[::-1]]),
        ([I[::-1]], (ps.Dim(0, 1),), []),
        ([I[::-1], I[1:], I[::-1]], ("n",), [I[:-1]]),
        ([I[: 2**62]], ("n",), [I[: 2**62]]),
        ([I[: 2**63 - 1]], ("n",), []),
        ([I[-1], I[None]], ("n",), [I[-1:]]),
        ([I[:, 0], I[:, None]], ("n", 1), []),
        ([I[:, ::-1]], (0, "n"), []),
        ([I[None], I[:0]], ("n",), [I[None], I[:0]]),
        ([ps.tf.Slice([1, 0], [-1, -1]), ps.torch.Flip([1])], ("n", "m"), [I[1:, ::-1]]),
        ([I[..., 1:], I[..., 1:], I[0]], None, [I[..., 2:], I[0]]),
        ([I[1:], I[1:]], None, [I[2:]]),
        ([ps.torch.Flip([-1])] * 2, None, []),
    ],
)
def test_examples(ops, shape, expected):
    assert ps.Chain(ops).simplify(shape) == ps.Chain(expected)


@pytest.mark.parametrize(
    "kept",
    [ps.onnx.Slice([-9], [-20], [0], [-1]), ps.tf.Split(2), I[ps.UNKNOWN :]],
    ids=["clamp", "split", "unknown"],
)
def test_what_numpy_cannot_say_is_kept(kept):
    op = ps.Chain([I[1:], I[2:], kept, I[::-1], I[::-1]])
    assert op.simplify(("n",)).ops == (I[3:], kept)

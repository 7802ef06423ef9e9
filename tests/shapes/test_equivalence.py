import itertools
import random

import pytest

import pyslice as ps
from tests.shapes import models
from tests.shapes.checks import check_equivalent
from tests.shapes.models import REFUSED
from tests.support.effort import EFFORT
from tests.support.steps import chain, index

I = ps.index  # noqa: E741


def check_all_pairs(chains, longest, rng):
    """Each chain with those that brute force finds most like it, which are the hard ones."""
    tables = [[models.run(steps, (n,)) for n in range(longest + 1)] for steps in chains]
    ops = [chain(steps) for steps in chains]
    order = sorted(range(len(ops)), key=lambda i: repr(tables[i]))
    pairs = [*itertools.pairwise(order), *zip(order, order[2:], strict=False)]
    pairs += [(i, rng.choice(order)) for i in order]
    for i, j in pairs + [pair[::-1] for pair in pairs]:
        differing = [n for n in range(longest + 1) if tables[i][n] != tables[j][n]]
        for refusals in (True, False):
            first = [(n,) for n in differing if refusals or tables[i][n] != REFUSED][:1] or [None]
            verdict = ps.equivalent(ops[i], ops[j], ("n",), refusals=refusals)
            assert verdict.counterexample == first[0], (ops[i], ops[j], refusals)


def test_every_small_rule():
    check_all_pairs([[step] for step in models.all_rules(3)], 12, random.Random(0))


@pytest.mark.sweep
def test_pairs_of_small_ranges():
    steps = models.all_ranges(1, (1, -1, 2, -2))
    pairs = list(itertools.product(steps, steps))
    check_all_pairs(pairs[:: 1 if EFFORT > 1 else 3], 16, random.Random(0))


def test_splits_with_an_op_on_either_side():
    counted = [
        models.equal_split,
        models.balanced_split,
        models.ceiling_split,
        models.sized_split,
        models.chunk,
    ]
    splits = [make(count) for make in counted for count in (1, 2, 3)]
    splits += [models.unbind(), models.listed_split([1, -1]), models.split_at([1])]
    before = [[], [models.ranged(None, 5, 1)], [models.ranged(None, None, -2)]]
    after = [[], [index(0)], [models.ranged(-1, None, 1)], [models.ranged(None, 2, 1)]]
    chains = [[*a, split, *b] for a in before for split in splits for b in after]
    check_all_pairs(chains, 30, random.Random(0))


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(("rank", "longest"), [(1, 24), (2, 6), (3, 4)])
def test_random_chains_with_one_op_changed(rank, longest, split):
    rng = random.Random(30 + rank)
    verdicts = set()
    for _ in range(EFFORT * 80):
        a = models.draw_steps(rng, rank, split)
        place = rng.randrange(len(a))
        draw = models.draw_split if a[place].op._is_split else models.draw_slice
        b = [*a[:place], draw(rng, rank), *a[place + 1 :]]
        verdicts.add(check_equivalent(a, b, models.draw_shape(rng, rank, longest)))
    assert verdicts == {False, True}


def test_random_chains_that_end_by_squeezing():
    rng = random.Random(0)
    for _ in range(EFFORT * 80):
        common = [models.draw_slice(rng, 3) for _ in range(rng.randint(0, 1))]
        a, b = ([*common, models.draw_slice(rng, 3), models.squeeze_all()] for _ in "ab")
        check_equivalent(a, b, models.draw_shape(rng, 3, 3))


@pytest.mark.parametrize(
    ("a", "b", "shape", "counterexample"),
    [
        ([I[::-1]], [], ("n",), (2,)),
        ([I[-1], I[None]], [I[-1:0]], (ps.Dim(1, None),), (1,)),
        ([I[: 2**62]], [], ("n",), (2**62 + 1,)),
        ([I[:, ::-1]], [], ("m", "n"), (1, 2)),
        ([I[:0, ::-1]], [I[:0]], ("m", "n"), None),
        ([I[2:, ::-1]], [I[2:]], ("n", "n"), (3, 3)),
        ([I[0], I[None]], [], (1, "n"), None),
        ([I[0], I[None], I[:0]], [I[:0]], (3, "n"), None),
        ([I[0, :0]], [I[:, 0, :0], I[0]], (2, 3, 4), (2, 3, 4)),
        ([I[:0, 0]], [I[0, :0]], ("n", "n"), None),
        ([I[:: 2**31], I[::-1], I[::3]], [I[:: 2**31], I[::-3]], ("n",), None),
        ([I[:: 2**31], I[::-1]], [I[:: -(2**31)]], (ps.Dim(2**31 + 1, None),), (2**31 + 2,)),
        ([I[..., 1:]], [ps.torch.Slice(-1, 1)], None, None),
        ([I[1:]], [I[..., 1:]], None, (0, 1)),
        ([ps.numpy.Squeeze()], [ps.tf.Squeeze()], None, None),
        ([ps.numpy.Squeeze()], [], (None,) * 40, (0,) * 39 + (1,)),
        ([ps.tf.Split(1)], [], ("n",), (0,)),
        ([ps.torch.Unbind()], [ps.torch.Split(1), I[0]], (ps.Dim(1, None),), None),
        ([ps.torch.Split(2**40)], [ps.torch.Split(2**40 + 1)], ("n",), (2**40 + 1,)),
        ([ps.torch.Split(2**40), I[1]], [ps.torch.Split(2**40), I[1:], I[0]], ("n",), None),
        ([I[:: 2**40], ps.tf.Split(2)], [I[:: 2**40], ps.numpy.Split(2)], ("n",), None),
    ],
)
def test_examples(a, b, shape, counterexample):
    verdict = ps.equivalent(ps.Chain(a), ps.Chain(b), shape)
    assert (bool(verdict), verdict.counterexample) == (counterexample is None, counterexample)


def test_a_counterexample_gives_the_lengths_of_expressions():
    shape = I[:, 5:].shape((ps.Dim(1, None, name="n"), "n"))
    assert ps.equivalent(I[:, ::-1], I[:], shape).counterexample == (7, 2)


def test_too_many_cases_are_refused_and_not_guessed():
    with pytest.raises(ps.SliceError, match="undecidable") as refusal:
        ps.equivalent(ps.torch.Chunk(2**40), ps.torch.Split(1), (ps.Dim(1, None),))
    assert refusal.value.code == "undecidable"


def test_both_arguments_are_ops():
    with pytest.raises(TypeError, match="b must be a pyslice op or a function, not slice"):
        ps.equivalent(I[:], slice(None), ("n",))

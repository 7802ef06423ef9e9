import random

import pytest

import pyslice as ps
from tests.shapes import models
from tests.shapes.checks import check_requires
from tests.support.effort import EFFORT
from tests.support.steps import index


def test_every_small_rule():
    for step in models.all_rules(3):
        check_requires([step], ("n",), longest=10)


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(("rank", "longest"), [(1, 24), (2, 6), (3, 4)])
def test_random_chains(rank, longest, split):
    rng = random.Random(10 + rank)
    for _ in range(EFFORT * 100):
        check_requires(models.draw_steps(rng, rank, split), models.draw_shape(rng, rank, longest))


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("make", [models.ceiling_split, models.chunk, models.sized_split])
def test_an_op_after_uneven_pieces(make, count):
    for after in (index(0), index(1), models.squeeze_if_one(0)):
        check_requires([models.ranged(1, None, 2), make(count), after], ("n",), longest=80)


def test_a_dim_that_is_an_expression():
    (third,), _, _ = ps.tf.Split(3).shape(("n",))
    conditions = ps.tf.Split(2).then(ps.index[0]).requires((third,))
    for n in range(0, 60, 3):
        assert all(eval(text, {"n": n}) for text in conditions) == (n % 6 == 0 and n > 0)


@pytest.mark.parametrize(
    ("op", "shape", "conditions"),
    [
        (ps.index[2], ("seq",), ("seq >= 3",)),
        (ps.index[2], (ps.Dim(3, 9, name="seq"),), ()),
        (ps.index[2:], ("seq",), ()),
        (ps.index[2, -5], ("seq", "seq"), ("seq >= 5",)),
        (ps.index[0, 1], ("batch", None), ("batch >= 1", "shape[1] >= 2")),
        (ps.tf.Split(3), ("seq",), ("seq % 3 == 0",)),
        (ps.tf.SplitV([2, 3]), ("seq",), ("seq == 5",)),
        (ps.onnx.Split(num_outputs=3), ("seq",), ("seq != 1",)),
        (ps.onnx.Split(num_outputs=3).then(ps.index[0]), ("seq",), ("seq >= 3", "seq != 4")),
        (ps.torch.Unbind(), ("seq",), ()),
        (ps.numpy.Squeeze(), (None,) * 64, ()),
    ],
)
def test_conditions_are_plain(op, shape, conditions):
    assert op.requires(shape) == conditions


def test_an_unknown_rank_is_refused():
    with pytest.raises(ps.SliceError, match="rank"):
        ps.index[2].requires(None)

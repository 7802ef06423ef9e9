import itertools
import random

import numpy as np
import pytest

import pyslice as ps
from tests.shapes import models
from tests.shapes.checks import check_shape
from tests.shapes.models import LONGEST, REFUSED, run
from tests.support.effort import EFFORT

RULES = models.all_rules(3)


def test_every_small_rule_on_an_unbounded_name():
    for step in RULES:
        check_shape([step], ("n",), longest=12)


def test_every_small_range_on_every_small_range_of_lengths():
    for step in models.all_ranges(3, (1, 2, -1, -2)):
        counts = [run([step], (length,))[0][0] for length in range(9)]
        for low, high in itertools.combinations(range(9), 2):
            least, most = min(counts[low : high + 1]), max(counts[low : high + 1])
            optimals = [counts[low + 1], counts[high]]
            expected = least if least == most else ps.Dim(least, most, optimals=optimals)
            assert step.op.shape((ps.Dim(low, high, optimals=[low + 1, high]),)) == (expected,)


def test_none_stays_none_unless_the_length_is_certain():
    for step in RULES:
        results = [run([step], (length,)) for length in range(13)]
        shapes = {result[0] for result in results if result != REFUSED}
        if shapes:
            expected = shapes.pop() if len(shapes) == 1 else (None,)
            assert step.op.shape((None,)) == step.op.shape([-1]) == expected


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(("rank", "longest"), [(1, 24), (2, 6), (3, 4)])
def test_random_chains(rank, longest, split):
    rng = random.Random(rank)
    for _ in range(EFFORT * 120):
        check_shape(models.draw_steps(rng, rank, split), models.draw_shape(rng, rank, longest))


def test_a_result_feeds_the_next_op():
    rng = random.Random(0)
    makers = [models.equal_split, models.balanced_split, models.ceiling_split]
    for _ in range(EFFORT * 150):
        shape, lengths = ("n",), {n: n for n in range(60)}
        for _ in range(3):
            count = rng.randint(2, 4)
            step = rng.choice([models.draw_range(rng), rng.choice(makers)(count)])
            piece = rng.randrange(count) if step.op._is_split else 0
            results = {n: run([step], (length,)) for n, length in lengths.items()}
            lengths = {n: models.shapes_of(r)[piece][0] for n, r in results.items() if r != REFUSED}
            if not lengths:
                break
            shape = step.op.shape(shape)[piece] if step.op._is_split else step.op.shape(shape)
            text = compile(str(shape[0]), "dim", "eval")
            assert {n: eval(text, {"n": n}) for n in lengths} == lengths


@pytest.mark.parametrize(
    ("op", "text"),
    [
        (ps.index[5:], "max(seq - 5, 0)"),
        (ps.index[1:-1], "max(seq - 2, 0)"),
        (ps.index[:3], "min(seq, 3)"),
        (ps.index[-1:], "min(seq, 1)"),
        (ps.index[::2], "(seq + 1) // 2"),
        (ps.index[1::2], "seq // 2"),
        (ps.index[1:5], "max(min(seq - 1, 4), 0)"),
        (ps.index[::2].then(ps.index[::3]), "(seq + 5) // 6"),
        (ps.index[2:].then(ps.index[:-3]), "max(seq - 5, 0)"),
        (ps.tf.Slice([2], [-1]), "seq - 2"),
        (ps.onnx.Slice([1], [LONGEST]), "max(seq - 1, 0)"),
        (ps.onnx.Slice([-1], [-LONGEST - 1], [0], [-1]), "seq"),
    ],
)
def test_expressions_are_in_their_simplest_form(op, text):
    assert str(op.shape(("seq",))[0]) == text


def test_a_range_on_a_name_simplifies_the_answer():
    seq = ps.Dim(1, 4096, name="seq")
    assert str(ps.index[1:].shape((seq,))[0]) == "seq - 1"
    assert ps.index[:4096].shape((seq,)) == (seq,)
    assert ps.index[-1:].shape((seq,)) == (1,)


def test_names_survive_where_their_lengths_do():
    assert ps.index[::-1, None, :, :2].shape(("batch", "seq", 768)) == ("batch", 1, "seq", 2)
    assert ps.tf.Split(3, -1).shape(("batch", "seq", 6)) == [("batch", "seq", 2)] * 3


def test_one_name_on_two_axes_is_one_length():
    assert ps.index[3, :2].shape(("n", "n")) == (2,)
    assert ps.tf.Squeeze([0]).shape(("n", "n")) == (1,)
    assert ps.index[:].shape((ps.Dim(0, 4, name="n"), ps.Dim(4, 9, name="n"))) == (4, 4)
    with pytest.raises(ps.SliceError, match=r"shape\[1\]") as refusal:
        ps.index[:].shape((ps.Dim(0, 3, name="n"), ps.Dim(4, 9, name="n")))
    assert refusal.value.code == "invalid_shape"


def test_a_name_that_is_no_identifier_is_bracketed():
    (dim,) = ps.index[::2].shape(("past + 1",))
    assert (str(dim), dim.at(**{"past + 1": 5})) == ("((past + 1) + 1) // 2", 3)


def test_unbounded_ranges_stay_unbounded():
    assert ps.index[5::2].shape((ps.Dim(9, None),)) == (ps.Dim(2, None),)
    assert ps.index[: 2**62].shape((ps.Dim(9, None),)) == (ps.Dim(9, 2**62),)
    assert ps.index[1:].shape((ps.Dim(9, LONGEST),)) == (ps.Dim(8, LONGEST - 1),)
    assert ps.tf.Split(2).shape((ps.Dim(1, None),)) == [(ps.Dim(1, None),)] * 2


def test_optimals_that_are_refused_are_left_out():
    pieces = ps.tf.Split(2).shape((ps.Dim(1, 9, optimals=[3, 4]),))
    assert pieces == [(ps.Dim(1, 4, optimals=[2]),)] * 2


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (ps.index[1:], None),
        (ps.Chain([]), None),
        (ps.tf.Slice([1, 0], [2, -1]), (2, None)),
        (ps.tf.Slice([1, 0], [2, -1]).then(ps.index[None, 0]), (1, None)),
        (ps.numpy.Squeeze().then(ps.tf.Slice([0], [1])), (1,)),
        (ps.tf.Split(2), [None, None]),
        (ps.tf.Unpack(3), [None] * 3),
        (ps.numpy.Squeeze().then(ps.tf.Split(2)), [None, None]),
        (ps.tf.Split(2).then(ps.tf.Slice([0], [3])), [(3,), (3,)]),
    ],
)
def test_unknown_rank(op, expected):
    assert op.shape(None) == expected


def test_many_dynamic_axes_to_squeeze():
    assert ps.numpy.Squeeze().shape((None,) * 64) is None
    assert ps.numpy.Squeeze().shape((ps.Dim(2, 5), 1, 7)) == (ps.Dim(2, 5), 7)


@pytest.mark.parametrize(
    ("op", "shape", "code", "words"),
    [
        (ps.index[5], (ps.Dim(1, 3),), "no_valid_length", "axis 0 can have, from 1 to 3"),
        (ps.index[:, 5], (None, 3), "out_of_bounds", "axis 1 of length 3"),
        (ps.index[5, 5], ("n",), "rank_mismatch", "rank 1"),
        (ps.tf.Split(4), (ps.Dim(1, 3),), "no_valid_length", "num_split = 4"),
        (ps.torch.Unbind(), ("n",), "unknown_value", "number of pieces"),
        (ps.torch.Chunk(2**40), ("n",), "unknown_value", "number of pieces"),
        (ps.torch.Unbind(), None, "unknown_value", "number of pieces"),
        (ps.torch.Unbind(), (2**24 + 1, "n"), "limit_exceeded", "16777217 pieces"),
        (ps.index[None], (None,) * 64, "limit_exceeded", "rank 65"),
        (ps.index[:], (None,) * 65, "limit_exceeded", "64"),
        (ps.index[:], ("n", -2), "invalid_shape", r"shape\[1\] = -2"),
        (ps.index[:], ("n", 2**63), "invalid_shape", r"shape\[1\]"),
        (ps.index[:], ("",), "invalid_shape", r"shape\[0\]"),
    ],
)
def test_refusals(op, shape, code, words):
    with pytest.raises(ps.SliceError, match=words) as refusal:
        op.shape(shape)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    "shape", ["seq", 3, {1, 2}, ("n", 2.0), ("n", True), (b"n",), (("n",),), np.ones((2, 2), int)]
)
def test_a_shape_of_the_wrong_type(shape):
    with pytest.raises(TypeError, match="shape"):
        ps.index[:].shape(shape)


def test_numpy_integers_are_dims():
    assert ps.index[1:].shape(np.array([5, -1])) == (4, None)


def test_a_long_chain():
    assert str(ps.Chain([ps.index[1:]] * 5000).shape(("n",))[0]) == "max(n - 5000, 0)"

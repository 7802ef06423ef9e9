"""Inference with ps.UNKNOWN, against every value that it can stand for."""

import itertools

import pytest

import pyslice as ps
from pyslice import UNKNOWN
from tests.shapes import models
from tests.shapes.models import REFUSED, run
from tests.support.steps import index

BOUNDS = range(-6, 7)
STEPS = [-5, -2, -1, 1, 2, 5]
SIZES = range(6)
LENGTHS = [(0, 0), (1, 1), (4, 4), (0, 2), (1, 4), (3, 4)]


def hull(lengths, is_range):
    low, high = min(lengths), max(lengths)
    return low if low == high else ps.Dim(low, high) if is_range else None


def check(op, stand_ins):
    by_length = [[run([step], (n,)) for step in stand_ins] for n in range(5)]
    for low, high in LENGTHS:
        results = itertools.chain.from_iterable(by_length[low : high + 1])
        valid = [models.shapes_of(result) for result in results if result != REFUSED]
        shape = (low if low == high else ps.Dim(low, high),)
        if not valid:
            with pytest.raises(ps.SliceError):
                op.shape(shape)
            continue
        expected = [
            tuple(hull(lengths, low < high) for lengths in zip(*shapes, strict=True))
            for shapes in zip(*valid, strict=True)
        ]
        assert op.shape(shape) == (expected if op._is_split else expected[0]), (op, shape)


def sweep(make_op, make_step, known, possible):
    """Each argument is in turn each of its `known` values, or unknown."""
    for arguments in itertools.product(*[[UNKNOWN, *values] for values in known]):
        if UNKNOWN in arguments:
            pairs = zip(arguments, possible, strict=True)
            choices = [values if given is UNKNOWN else [given] for given, values in pairs]
            check(
                make_op(*arguments), list(itertools.starmap(make_step, itertools.product(*choices)))
            )


def test_numpy_ranges():
    known = [[None, -3, 0, 2], [None, -1, 0, 3], [1, -2]]
    sweep(lambda *v: ps.index[slice(*v)], models.ranged, known, [BOUNDS, BOUNDS, STEPS])


def test_onnx_ranges():
    def make(start, stop, step):
        return ps.onnx.Slice([start], [stop], [0], [step])

    sweep(make, models.onnx_slice, [[-9, 2], [-9, 1], [-1]], [BOUNDS, BOUNDS, STEPS])


def test_a_step_that_can_only_be_positive():
    def make(*values):
        return ps.torch.Slice(0, *values)

    sweep(make, models.ranged, [[1, 3], [1, 3], [2]], [BOUNDS, BOUNDS, [1, 2, 5]])


def test_indexes_and_sizes():
    def dynamic(start, size):
        return ps.jax.DynamicSlice([start], [size])

    known, possible = [[-2, 0, 3], [0, 2]], [BOUNDS, SIZES]
    sweep(lambda start: ps.index[start], index, [[]], [BOUNDS])
    sweep(lambda *values: ps.torch.Narrow(0, *values), models.narrow, known, possible)
    sweep(dynamic, models.dynamic_slice, known, possible)


def test_sizes_of_a_split():
    def step(*sizes):
        return models.listed_split(list(sizes))

    sweep(lambda *sizes: ps.tf.SplitV(sizes), step, [[2], [0], [1, -1]], [SIZES] * 3)


def test_positions_of_a_split():
    def step(*positions):
        return models.split_at(positions)

    sweep(lambda *values: ps.numpy.ArraySplit(values), step, [[-1, 2], [3]], [BOUNDS] * 2)


@pytest.mark.parametrize(
    ("op", "shape", "expected"),
    [
        (ps.index[UNKNOWN:, :], ("n", "m"), (None, "m")),
        (ps.index[UNKNOWN:], (ps.Dim(1, 9, name="n"),), (ps.Dim(0, 9),)),
        (ps.index[UNKNOWN:], (ps.Dim(1, None),), (ps.Dim(0, None),)),
        (ps.index[UNKNOWN:].then(ps.index[:3]), (ps.Dim(1, None),), (ps.Dim(0, 3),)),
        (ps.index[UNKNOWN:].then(ps.index[:0]), (None,), (0,)),
        (ps.tf.Slice(UNKNOWN, [2, 3]), None, (2, 3)),
        (ps.tf.SplitV([2, UNKNOWN], 1), ("n", 7), [("n", 2), ("n", 5)]),
        (ps.tf.Split(2, UNKNOWN), (4, 3), [(2, 3)] * 2),
        (ps.tf.Split(2, UNKNOWN), (4, 6, 3), [(None, None, 3)] * 2),
        (ps.tf.ReverseV2(UNKNOWN), ("n", 3), ("n", 3)),
        (ps.onnx.Slice([1], [3], [UNKNOWN]), (ps.Dim(1, 5), 0, 4), (ps.Dim(0, 5), 0, None)),
        (ps.onnx.Squeeze([UNKNOWN]), (3, 1, 5), (3, 5)),
        (ps.onnx.Squeeze([UNKNOWN]), (1, 3, 1), (None, None)),
        (ps.onnx.Squeeze(UNKNOWN), (1, 3), None),
        (ps.onnx.Unsqueeze([UNKNOWN]), (1, 1), (1, 1, 1)),
        (ps.onnx.Unsqueeze([UNKNOWN]), (2,), (None, None)),
        (ps.torch.Select(UNKNOWN, 0), (3, 3, 3), (3, 3)),
    ],
)
def test_all_that_can_be_is_kept(op, shape, expected):
    assert op.shape(shape) == expected


def test_an_unknown_number_of_pieces_is_refused():
    with pytest.raises(ps.SliceError, match="size_splits") as refusal:
        ps.tf.SplitV(UNKNOWN).shape((4,))
    assert refusal.value.code == "unknown_value"


def test_only_inference_answers():
    op = ps.index[UNKNOWN:]
    for ask in (lambda: op.requires(("n",)), lambda: ps.equivalent(op, op, ("n",))):
        with pytest.raises(ps.SliceError, match="UNKNOWN") as refusal:
            ask()
        assert refusal.value.code == "unknown_value"

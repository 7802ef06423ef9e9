"""`out` gets what the function returns, or else is left as it was."""

import numpy as np
import pytest

import pyslice as ps
from tests.fusion.plain import by_plan, function_of
from tests.support.arrays import filled
from tests.support.compare import assert_same, refused


@pytest.fixture(params=["call", "plan"])
def fuse(request):
    return ps.fuse if request.param == "call" else lambda function: by_plan(ps.fuse(function))


@pytest.mark.parametrize("dtype", ["u1", "f4", ">i2", "O"])
@pytest.mark.parametrize("side", [6, 400])
@pytest.mark.parametrize(
    "text",
    ["x", "x.T", "np.roll(x, (1, 2), (0, 1))", "np.concatenate([x[1:], y[:1]])", "y[::-1]"],
)
def test_out_may_overlap_an_input(fuse, text, side, dtype):
    function = function_of(text)
    for place in (np.s_[:-1], np.s_[1:], np.s_[:0:-1, ::-1]):
        memory = filled((side + 1, side), dtype)
        x, y, out = memory[:-1], memory[1:], memory[place]
        expected = memory.copy()
        expected[place] = function(x, y).copy()
        assert fuse(function)(x, y, out=out) is out
        assert_same(memory, expected)


def test_results_may_change_places_with_the_inputs(fuse):
    x, y = filled((5, 5), "i4"), filled((5, 5), "i4", 60)
    expected = [y.T.copy(), x[::-1].copy()]
    fuse(lambda x, y: (y.T, x[::-1]))(x, y, out=(x, y))
    assert_same([x, y], expected)


def test_out_may_be_a_real_operand(fuse):
    cache = filled((8,), "f4")
    expected = np.concatenate([cache[2:], new := filled((2,), "f4", 50)])
    fuse(lambda x: np.concatenate([cache[2:], x]))(new, out=cache)
    assert_same(cache, expected)


def test_out_of_another_dtype_is_treated_as_by_an_op(fuse):
    x = filled((3, 4), "i4")
    out = np.zeros((4, 3), "f8")
    assert_same(fuse(np.transpose)(x, out=out), x.T.astype("f8"))


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("dtype", ["f4", "O"])
@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda first: np.zeros((3, 4), first.dtype), ps.SliceError),
        (lambda first: np.zeros((1, 4, 3), first.dtype), ps.SliceError),
        (lambda first: read_only(np.zeros((4, 3), first.dtype)), ps.SliceError),
        (
            lambda first: np.lib.stride_tricks.as_strided(first.copy(), (4, 3), (0, 0)),
            ps.SliceError,
        ),
        (lambda first: first.T, ps.SliceError),
        (lambda first: [[0] * 3] * 4, TypeError),
        (lambda first: None, TypeError),
    ],
)
def test_one_bad_array_leaves_the_others_alone(fuse, make, error, dtype):
    first = np.zeros((3, 4), dtype)
    with pytest.raises(error, match=r"out\[1\]"):
        fuse(lambda x: [x, x.T])(filled((3, 4), dtype), out=[first, make(first)])
    assert not first.any()


def test_out_has_the_form_of_the_result(fuse):
    x, out = filled((2, 2), "f4"), np.zeros((2, 2), "f4")
    with pytest.raises(TypeError, match="list or a tuple"):
        fuse(lambda x: [x[0], x[1]])(x, out=out)
    with pytest.raises(TypeError, match="out"):
        fuse(lambda x: x)(x, out=[out])
    with refused("length_mismatch", "1", "2"):
        fuse(lambda x: [x, x])(x, out=[out])
    with refused("shape_mismatch", "out", "(2, 2)", "(4,)"):
        fuse(np.ravel)(x, out=out)
    assert not out.any()


def test_a_late_refusal_has_written_nothing(fuse):
    outs = [np.zeros(4, "f4"), np.zeros(4, "f4")]
    for text in ("[x, x.reshape(3)]", "[x, x + 1]", "[x, None]"):
        with pytest.raises((TypeError, ValueError)):
            fuse(function_of(text))(filled((4,), "f4"), out=outs)
    with pytest.raises(ValueError, match="convert"):
        fuse(lambda x: [x, np.pad(x[:0].astype("U1"), 2, constant_values="a").astype("f4")])(
            filled((4,), "f4"), out=outs
        )
    assert not np.any(outs)

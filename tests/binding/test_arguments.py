"""How index arguments, masks and index text are read."""

import array
import collections
import itertools

import numpy as np
import pytest

import pyslice as ps
from tests.support.compare import assert_same, refused

X = np.arange(24).reshape(4, 6)


@pytest.mark.parametrize(
    "sizes",
    [
        (1, 3),
        range(1, 4, 2),
        [np.int8(1), np.array(3)],
        array.array("h", [1, 3]),
        collections.deque([1, 3]),
        np.array([1, 3], object),
        np.array([3, 0, 1], ">i4")[::-2],
        *(np.array([1, 3], code) for code in "bBhHiIqQ"),
    ],
    ids=repr,
)
def test_integers_of_any_width_in_any_sequence(sizes):
    assert ps.tf.SplitV(sizes).args["size_splits"] == (1, 3)
    assert_same(ps.split_v(X, sizes, np.uint8(0))[1], X[1:])


def test_integers_past_64_bits_saturate():
    assert_same(ps.strided_slice(X, [10**40], [-(10**40)], [-1]), X[::-1])
    assert_same(ps.strided_slice(X, [1], np.array([2**64 - 1], "u8")), X[1:])
    assert_same(ps.index[-(10**5000) : 10**5000 : 10**5000](X), X[:1])


@pytest.mark.parametrize(
    "begin",
    [[1.0], [True], [None], ["1"], [[1]], "1", b"1", 1, None, {1}, {1: 1}, iter([1])]
    + [np.ones(1, code) for code in ["f4", "?", "m8[ns]"]],
    ids=lambda begin: type(begin).__name__,
)
def test_a_wrong_type_is_a_type_error(begin):
    with pytest.raises(TypeError, match=r"tf\.StridedSlice: begin"):
        ps.strided_slice(X, begin, [2])


def test_a_mask_is_an_integer_or_bits():
    for mask in [2, [0, 1], (False, True, False), np.array([0, 1]), np.int16(2)]:
        assert ps.tf.StridedSlice([1, 1], [3, 3], end_mask=mask).args["end_mask"] == 2
        assert_same(ps.strided_slice(X, [1, 1], [3, 3], end_mask=mask), X[1:3, 1:])
    assert ps.openvino.StridedSlice([1], [3], end_mask=6).args["end_mask"] == (0, 1, 1)
    for mask in [-1, 2**200 - 1, -(2**200) - 1]:
        assert_same(ps.strided_slice(X, [1, 1], [3, 3], end_mask=mask), X[1:, 1:])
    with refused("invalid_argument", "end_mask[1] = 2"):
        ps.strided_slice(X, [1, 1], [3, 3], end_mask=[0, 2])
    for mask in [2**300 + 2**200, 2**200 + 1, [0] * 200 + [1, 1]]:
        with refused("multiple_ellipses"):
            ps.strided_slice(X, [1], [3], ellipsis_mask=mask)


def test_mask_bits_past_64_reach_their_entries():
    shrunk = (1 << 64) - 1
    op = ps.tf.StridedSlice([0] * 70, [0] * 70, shrink_axis_mask=shrunk, new_axis_mask=63 << 64)
    assert op.shape((2,) * 64) == (1,) * 6


def test_what_an_array_lists_is_not_trusted():
    class Longer(np.ndarray):
        def tolist(self):
            return [1] * 5000

    holder = np.empty((), object)
    holder[()] = (1,) * 5000
    record = np.ones((), [(f"f{i}", "i8") for i in range(3000)])
    for values in [holder, record, np.ones(2, int).view(Longer), np.array(1).view(Longer)]:
        with pytest.raises((TypeError, ps.SliceError), match="begin"):
            ps.tf.Slice(values, values)
        with pytest.raises((TypeError, ps.SliceError), match="end_mask"):
            ps.tf.StridedSlice([], [], end_mask=values)


def test_limits():
    with refused("limit_exceeded", "begin_mask has 513 bits"):
        ps.tf.StridedSlice([], [], begin_mask=2**512)
    with refused("limit_exceeded", "ops"):
        ps.Chain(itertools.repeat(ps.Chain([])))
    with refused("limit_exceeded", "begin has 129"):
        ps.tf.StridedSlice([0] * 129, [0] * 129)
    with refused("limit_exceeded", "128"):
        ps.index[(None,) * 129]
    with refused("limit_exceeded", "rank 65"):
        ps.index[:].plan((1,) * 65)
    with refused("limit_exceeded", "rank 65"):
        ps.index[None].plan((1,) * 64)
    for sizes in [range(10**30), np.broadcast_to(0, 2**24 + 1)]:
        with refused("limit_exceeded", "size_splits"):
            ps.tf.SplitV(sizes)
    with refused("limit_exceeded", "pieces"):
        ps.tf.Unpack().plan((2**24 + 1,))


def test_execution_refuses_unknown_values():
    for op in [
        ps.tf.Slice([0, 0], [1, ps.UNKNOWN]),
        ps.index[ps.UNKNOWN :],
        ps.tf.Split(ps.UNKNOWN),
    ]:
        with refused("unknown_value", "ps.UNKNOWN"):
            op(X)


@pytest.mark.parametrize(
    "text",
    ["1:, ..., None, ::-1", " -1 ,\n+2 ", "()", "None:3:None,", "::, 0:1_0:1", "Ellipsis, - 2"],
)
def test_index_text_means_what_python_says(text):
    index = eval(f"np.s_[(\n{text})]" if ":" not in text else f"np.s_[{text}]")
    assert ps.numpy.Index(text) == ps.numpy.Index(index)
    assert_same(ps.numpy.Index(text)(X), np.asarray(X[index]))
    assert_same(np.asarray(eval(f"X[{ps.index[index].args['index']}]")), np.asarray(X[index]))


@pytest.mark.parametrize(
    "text", [",", "1 2", "1:2:3:4", "1.5", "-", "x y", "1,,2", "1\0", "é?", "1:\udcff", "1_"]
)
def test_bad_index_text(text):
    with refused("invalid_argument", "index["):
        ps.numpy.Index(text)


@pytest.mark.parametrize(
    ("index", "word"),
    [
        ((0, [1]), "array"),
        ((0, np.array([1])), "array"),
        ("0, [1]", "array"),
        ((0, True), "boolean"),
        ((0, np.array(True)), "boolean"),
        ("0, False", "boolean"),
    ],
)
def test_arrays_and_booleans_are_refused_by_name(index, word):
    with refused("invalid_argument", "index[1]", word):
        ps.numpy.Index(index)


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda: ps.slice(X, [0, 0]), "missing required argument 'size'"),
        (lambda: ps.slice(X, [0, 0], [1, 1], True), "at most 3 positional"),
        (lambda: ps.slice(X, [0, 0], [1, 1], begin=[0, 0]), "multiple values"),
        (lambda: ps.tf.StridedSlice([0], [1], [1], 0), "at most 3 positional"),
        (lambda: ps.index[0](), "missing required argument 'x'"),
        (lambda: ps.index[0.5], "float"),
    ],
)
def test_bad_calls(call, word):
    with pytest.raises(TypeError, match=word):
        call()

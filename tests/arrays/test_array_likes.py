"""Lists, scalars, buffers and the array protocols."""

import array
import ctypes
import itertools
import mmap
import subprocess
import sys
import warnings
from collections import deque

import numpy as np
import pytest

import pyslice as ps
from tests.arrays.cases import cases
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.compare import assert_same, refused
from tests.support.foreign import Interface, Wrapper

TAIL = ps.index[1:]


class AlwaysCopies(Wrapper):
    def __array__(self, dtype=None, copy=None):
        return self.values.copy()


class WrappingList(Wrapper, list):
    """NumPy reads it by `__array__`, and not by its items."""


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    return memory


SHARING = {
    "bytearray": lambda: bytearray(b"abcd"),
    "memoryview": lambda: memoryview(numbered((8,)))[::-2],
    "array": lambda: array.array("h", [1, 2, 3, 4]),
    "ctypes": lambda: (ctypes.c_double * 4)(1, 2, 3, 4),
    "mmap": lambda: mapped(b"abcd"),
    "interface": lambda: Interface(numbered((4,))),
    "__array__": lambda: Wrapper(numbered((4,))),
    "list with __array__": lambda: WrappingList(numbered((4,))),
}


def test_a_class_of_arrays_is_one_object():
    class OnGpu:
        __cuda_array_interface__ = property()

    x = np.zeros(3, object)
    assert TAIL.update(x, OnGpu).tolist() == [0, OnGpu, OnGpu]
    TAIL.assign(x, OnGpu)
    assert x.tolist() == [0, OnGpu, OnGpu]


def test_lists_give_what_their_arrays_give():
    for case in cases(150):
        if 0 not in case.shape:
            x, dys = case.array(int), case.dys(int)
            assert_same(case.listed(case.op(x.tolist())), case.pieces(x), case)
            given = [dy.tolist() if dy.size else dy for dy in dys]
            assert_same(case.op.grad(case.given(given), case.shape), case.gradient(dys, int), case)


class Shifted(float):
    def __float__(self):
        return 7.0


ITEMS = [True, False, 0, -3, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**63, 2**64, -(2**63) - 1]
ITEMS += [10**400, 0.1, -0.0, float("nan"), 1j, "a", None, np.float32(2), np.int8(2), Shifted(1)]


def test_a_list_of_any_three_items_gets_the_dtype_and_the_bits_that_numpy_gives_it():
    for a, b, c in itertools.product(ITEMS, repeat=3):
        for x in ([a, b, c], ([a, a], (b, c))):
            assert_same(ps.index[...](x), np.asarray(x), x)


@pytest.mark.parametrize(
    "x", [[], [[], []], [[1, 2], range(2)], [[1, 2], np.ones(2, "f4")], [[[[True]]]]], ids=repr
)
def test_a_list_has_the_shape_that_numpy_gives_it(x):
    assert_same(ps.index[...](x), np.asarray(x))


def test_an_uneven_list_is_refused_wherever_it_is_uneven():
    endless = []
    endless.append(endless)
    seems_huge = [[[0.0] * 10**5, *[0] * 10**5], *[0] * 10**5]
    uneven = [[[1, 2], [3]], [[1], [2, 3]], [[1], 2], [1, [2]], [[], [1]], [[1], []]]
    for x in [*uneven, endless, seems_huge]:
        with refused("invalid_argument", match=r"^x does not convert"):
            ps.index[...](x)


@pytest.mark.parametrize("x", [3, 2.5, True, "text", None, np.float32(2), np.bytes_(b"ab")])
def test_a_scalar_is_an_array_of_rank_0(x):
    assert_same(ps.index[...](x), np.asarray(x))
    assert_same(ps.index[None](x), np.asarray(x)[None])


def test_options_apply_to_a_list():
    rows = [[1, 2, 300], [4, 5, 6]]
    assert_same(ps.index[:, 1:](rows, dtype="u1"), np.array(rows)[:, 1:].astype("u1"))
    assert ps.index[:, 1:](rows, copy=True, order="F").flags.fnc
    out = np.zeros((2, 2))
    assert ps.slice(rows, [0, 1], [2, 2], out=out) is out
    assert out.tolist() == [[2, 300], [5, 6]]
    outs = (np.zeros((1, 3)), np.zeros((1, 3)))
    assert ps.split_v(rows, [1, 1], out=outs) is outs
    assert np.concatenate(outs).tolist() == rows


@pytest.mark.parametrize(
    "x", [[1, 2], (1, 2), range(2), deque([1]), 1, np.int8(1), AlwaysCopies(np.ones(2))]
)
def test_what_has_no_memory_to_share_is_no_view_and_no_destination(x):
    with refused("copy_required"):
        ps.index[...](x, copy=False)
    with pytest.raises(TypeError, match="out must be an array that can be written in place"):
        ps.index[...](np.ones(2), out=x)
    with pytest.raises(TypeError, match="out must be an array that can be written in place"):
        ps.index[...].grad(np.ones(2), (2,), out=x)
    with pytest.raises(TypeError, match="x must be an array that can be written in place"):
        ps.index[...].assign(x, 0)


@pytest.mark.parametrize("make", SHARING.values(), ids=SHARING)
def test_shared_memory_is_viewed_and_written(make):
    x = make()
    memory = np.asarray(x)
    expected = memory.copy()
    view = TAIL(x, copy=False)
    assert_same(view, expected[1:])
    assert np.shares_memory(view, memory)
    assert not np.shares_memory(TAIL(x, copy=True), memory)

    assert ps.index[::-1](x, out=x) is x
    expected = expected[::-1].copy()
    assert_same(memory, expected)
    TAIL.assign(x, [7, 8, 9])
    expected[1:] = [7, 8, 9]
    assert_same(memory, expected)
    assert TAIL.grad(np.ones(3, memory.dtype), (4,), out=x, accumulate=True) is x
    expected[1:] += 1
    assert_same(memory, expected)
    with refused("copy_required"):
        TAIL(np.ones(5), out=x, copy=False)


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLqQefdgFD", ">i4", "S1", "U1", "i1,f4"])
def test_a_buffer_of_any_format_is_what_numpy_makes_of_it(dtype):
    values = np.arange(6).reshape(2, 3).astype(dtype)
    for part in (values, values.T[::-1], values[0, 0, ...], values[:0]):
        view, expected = ps.index[...](memoryview(part)), np.asarray(memoryview(part))
        assert_same(view, expected)
        assert (view.dtype.char, view.flags.writeable) == (expected.dtype.char, True)
        assert np.shares_memory(view, values) == (part.size > 0)


def test_bytes_are_a_read_only_buffer():
    view = TAIL(b"abc", copy=False)
    assert (view.tobytes(), view.dtype, view.flags.writeable) == (b"bc", np.uint8, False)
    with refused("not_writable"):
        TAIL(np.ones(4, "u1"), out=b"abc")


def test_a_view_keeps_its_buffer_from_moving():
    memory = bytearray(b"abc")
    view = TAIL(memory)
    with pytest.raises(BufferError):
        memory.extend(bytes(10**6))
    assert view.tobytes() == b"bc"


def test_one_bad_destination_leaves_the_others_untouched():
    first = bytearray(2)
    with pytest.raises(TypeError, match=r"out\[1\]"):
        ps.split_v(b"abcd", [2, 2], out=[first, [0, 0]])
    with refused("not_writable", match=r"out\[1\]"):
        ps.split_v(b"abcd", [2, 2], out=[first, b"xy"])
    with refused("overlap"):
        ps.split_v(b"abcd", [2, 2], out=[first, memoryview(first)])
    assert first == bytearray(2)


def test_a_split_takes_lists_and_a_slice_does_not():
    with pytest.raises(TypeError, match="out must be a list"):
        ps.split_v(np.ones(4), [2, 2], out=np.ones((2, 2)))
    with pytest.raises(TypeError, match="dy must be a list"):
        ps.split_v_grad(np.ones((2, 2)), (4,), [2, 2])
    with pytest.raises(TypeError, match="dy must be an array"):
        ps.index[0].grad(None, (2,))
    assert ps.split_v_grad(deque([[1], None]), (3,), [1, 2]).tolist() == [1, 0, 0]


@pytest.mark.parametrize("length", [2**24 + 1, 2**70])
def test_a_list_longer_than_any_split_is_refused_unread(length):
    with refused("limit_exceeded", match="^out"):
        ps.tf.Split(2)(np.ones(2), out=range(length))
    with refused("limit_exceeded", match="^dy"):
        ps.tf.Split(2).grad(range(length), (2,))


def test_a_ragged_list_is_refused_by_name():
    with refused("invalid_argument", match=r"^dy\[1\] does not convert"):
        ps.split_v_grad([[1], [[1], 2]], (3,), [1, 2])


def test_plans_take_array_likes():
    plan = ps.index[::-2].plan((3,))
    assert plan([1, 2, 3]).tolist() == [3, 1]
    assert plan.grad([5, 6]).tolist() == [6, 0, 5]
    memory = bytearray(3)
    plan.assign(memory, [1, 2])
    assert list(memory) == [2, 0, 1]
    with refused("shape_mismatch"):
        plan.assign(bytearray(4), 1)


RECORD = np.dtype([("a", "i1"), ("b", "f4")])
DTYPES = ["u1", "i8", "f2", "c8", "?", "U2", "S2", "M8[D]", "O", RECORD, [("a", "O"), ("b", "i1")]]
VALUES = [
    *(0, -1, 300, 2**63, 2**70, 2.5, 1e300, float("nan"), 1j, True, None, {}, "7", "abc", b"12"),
    *(np.int64(300), np.float64("nan"), np.float64(2.5), np.str_("2001-02-03"), np.ma.masked),
    *([], [5], [1, 2], [1, 2, 3], [1, 2, 300], [1, 2, "x"], [1, None, 3], (1, 2), (1, 2, 3)),
    *([[1, 2, 3]], [[1], [2]], [[1, 2], [3]], [[[1, 2, 3]]], [[1, 2], [3, 4], [5, 6]]),
    *([(1, 2), (3, 4), (5, 6)], [np.int64(300)], [np.arange(3)], range(3), deque([1, 2, 3])),
    *(bytearray(b"abc"), Wrapper(np.array([[[1, 2, 300]]])), np.zeros(1, RECORD)[0]),
]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize(
    "index", [np.s_[0, 1, ...], np.s_[1, ::-1], np.s_[:, 1:2], np.s_[...], np.s_[:0]], ids=str
)
def test_assign_converts_as_numpy_does(dtype, index):
    for value in VALUES:
        x, expected = np.zeros((2, 3), dtype), np.zeros((2, 3), dtype)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                expected[index] = value
            except (TypeError, ValueError, OverflowError) as error:
                expected = np.zeros((2, 3), dtype)
                with pytest.raises(type(error)):
                    ps.index[index].assign(x, value)
            else:
                ps.index[index].assign(x, value)
        assert repr(x) == repr(expected), value


@pytest.mark.parametrize(
    "call",
    [
        lambda x: TAIL(x),
        lambda x: TAIL.grad(x, (3,)),
        lambda x: TAIL.assign(np.zeros(3), x),
        lambda x: TAIL.update(x, 0),
        ps.fuse(lambda x: x),
    ],
)
def test_arrays_may_call_pyslice_but_not_for_ever(call):
    class Nested:
        def __init__(self, depth):
            self.depth = depth

        def __array__(self, dtype=None, copy=None):
            if self.depth:
                call(Nested(self.depth - 1))
            return np.ones(2)

    with pytest.raises(RecursionError, match="other arrays that call pyslice"):
        call(Nested(-1))
    assert TAIL(Nested(20)).tolist() == [1]


def test_no_library_is_imported_to_recognise_an_array():
    libraries = ["torch", "jax", "tensorflow", "dask", "zarr", "h5py", "ml_dtypes"]
    code = (
        "import sys, pyslice as ps; x = bytearray(2); ps.index[::-1](x, out=x);"
        "ps.index[1:].grad([1], (2,)); ps.index[0].assign(x, 1);"
        f"print([name for name in {libraries} if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_an_array_method_from_before_numpy_2_may_share_its_memory():
    class Old:
        values = np.arange(3)

        def __array__(self, dtype=None):
            return self.values

    ps.index[1:].assign(Old(), 7)
    assert Old.values.tolist() == [0, 7, 7]
    assert np.shares_memory(ps.index[1:](Old(), copy=False), Old.values)


@pytest.mark.external
def test_a_pandas_index_is_no_destination():
    pd = needs.module("pandas")
    for x in (pd.RangeIndex(3), pd.Index([0, 1, 2]), pd.MultiIndex.from_arrays([[0, 1, 2]])):
        with refused("not_writable", "immutable"):
            ps.index[1:].assign(x, 0)
        assert np.asarray(x).tolist() == x.tolist()

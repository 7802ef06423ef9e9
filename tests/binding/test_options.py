"""copy, out, dtype and accumulate at their edges. A refused call writes nothing."""

import gc
import tracemalloc
import warnings
import weakref

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import pyslice as ps
from tests.support import needs
from tests.support.arrays import RECORD, filled
from tests.support.compare import assert_same, refused

EVEN = ps.index[::2]
HALVES = ps.tf.Split(2)


def test_a_view_keeps_its_input_alive():
    x = np.arange(4)
    alive, view = weakref.ref(x), EVEN(x)
    del x
    gc.collect()
    assert alive() is view.base


def test_copy_false_never_copies():
    x = np.arange(4.0)
    assert EVEN(x, copy=False, dtype="f8").base is x
    assert EVEN(np.array(["ab", "c"]), copy=False, dtype=str).dtype == "U2"
    with refused("copy_required", "dtype"):
        EVEN(x, copy=False, dtype="f4")
    with refused("copy_required", "out"):
        EVEN(x, copy=False, out=np.empty(2))


@pytest.mark.parametrize(
    ("options", "error", "word"),
    [
        ({"copy": "yes"}, TypeError, "copy"),
        ({"order": "K"}, ps.SliceError, "order"),
        ({"order": 1}, TypeError, "order"),
        ({"dtype": "nonsense"}, TypeError, "nonsense"),
        ({"dtype": "(2,)f4"}, ps.SliceError, "dtype"),
        ({"out": np.zeros(3)}, ps.SliceError, r"out has shape \(3,\)"),
        ({"out": np.zeros((1, 2))}, ps.SliceError, "out has shape"),
        ({"out": np.zeros(2, int)}, TypeError, "same_kind"),
        ({"out": np.zeros(2), "dtype": "f4"}, ps.SliceError, "must agree"),
        ({"out": np.broadcast_to(np.zeros(2), 2)}, ps.SliceError, "read-only"),
        ({"out": as_strided(np.zeros(2), (2,), (4,))}, ps.SliceError, "overlaps itself"),
        ({"out": [0.0, 0.0]}, (TypeError, ps.SliceError), "out"),
        ({"outt": None}, TypeError, "outt"),
    ],
)
def test_bad_options(options, error, word):
    with pytest.raises(error, match=word):
        EVEN(np.ones(4), **options)
    assert not np.any(options.get("out", 0))


def test_self_overlap_is_decided_exactly():
    x = np.arange(1, 13, dtype="u1").reshape(3, 2, 2)
    for strides in np.ndindex(7, 8, 9):
        places = np.tensordot(strides, np.indices(x.shape), 1)
        out = as_strided(np.zeros(40, "u1"), x.shape, strides)
        if np.unique(places).size == x.size:
            assert_same(ps.index[...](x, out=out), x)
        else:
            with refused("overlap", "out"):
                ps.index[...](x, out=out)


@pytest.mark.parametrize("count", [2, 50])
def test_pieces_may_interleave_but_not_overlap(count):
    x = np.arange(3.0 * count).reshape(count, 3)
    buffer = np.zeros((3, count))
    outs = list(buffer.T)
    with refused("overlap", "out[0]", f"out[{count - 1}]"):
        ps.tf.Unpack()(x, out=[*outs[:-1], outs[0][::-1]])
    assert not buffer.any()
    ps.tf.Unpack()(x, out=outs)
    assert_same(buffer.T, x)


def test_a_bad_last_piece_leaves_the_first_alone():
    first = np.zeros(2)
    with refused("shape_mismatch", "out[1]"):
        HALVES(np.ones(4), out=[first, np.zeros(3)])
    with refused("length_mismatch", "out has 1"):
        HALVES(np.ones(4), out=[first])
    with pytest.raises(ValueError, match="oops"):
        HALVES(np.array(["1", "2", "3", "oops"]), out=[first, np.zeros(2)], dtype=float)
    assert not first.any()


@pytest.mark.parametrize("values", [np.array([1, "oops"], object), np.array([1, 1e300])])
def test_a_cast_that_fails_writes_nothing(values):
    out, whole = np.full(2, 7, "f4"), np.full(4, 7, "f4")
    calls = [
        lambda: ps.index[:](values, out=out, dtype="f4"),
        lambda: EVEN.assign(whole, values),
        lambda: EVEN.grad(values, (4,), out=whole, dtype="f4"),
        lambda: EVEN.grad(values, (4,), out=whole, dtype="f4", accumulate=True),
        lambda: HALVES.grad([np.ones(2), values], (4,), out=whole, dtype="f4"),
    ]
    for call in calls:
        with warnings.catch_warnings(action="error"), pytest.raises((ValueError, RuntimeWarning)):
            call()
        assert (out == 7).all()
        assert (whole == 7).all()


def test_a_sum_that_fails_writes_nothing():
    out = np.array([1, 2, "three", 4], object)
    with pytest.raises(TypeError):
        EVEN.grad(np.ones(2, object), (4,), out=out, accumulate=True)
    assert out.tolist() == [1, 2, "three", 4]
    dates = np.zeros(4, "M8[s]")
    with pytest.raises(TypeError):
        EVEN.grad(np.ones(2, "M8[s]"), (4,), out=dates, accumulate=True)
    assert not dates.view("i8").any()


def test_the_gaps_of_a_record_view_are_left_alone():
    records = filled((4,), RECORD)
    expected = records.copy()
    expected[["a", "c"]][1::2] = np.zeros((), expected[["a", "c"]].dtype)
    gapped = records[["a", "c"]]
    EVEN.grad(gapped[::2].copy(), (4,), out=gapped)
    assert_same(records, expected)


@pytest.mark.parametrize("dtype", ["V0", [], [("a", "i4", (0,))]])
def test_items_of_no_size(dtype):
    x = np.zeros((4, 3), dtype)
    assert EVEN(x, copy=True).shape == EVEN(x).shape == (2, 3)
    assert HALVES.grad(HALVES(x, copy=True), x.shape).shape == x.shape


def test_the_dtype_of_a_gradient():
    small, wide = np.ones(2, "i1"), np.ones(2, "f4")
    assert HALVES.grad([small, wide], (4,)).dtype == np.result_type(small, wide)
    assert_same(HALVES.grad([None, None], (4,), dtype="u1"), np.zeros(4, "u1"))
    assert EVEN.grad(np.array([10, 200]), (3,), dtype=str).tolist() == ["10", "", "200"]
    with refused("invalid_dtype", "pass dtype"):
        HALVES.grad([None, None], (4,))


def test_negative_zero_and_nan_keep_their_bits():
    dy = np.array([0x80000000, 0x7FA00001], "u4").view("f4")
    assert EVEN.grad(dy, (3,)).view("u4").tolist() == [0x80000000, 0, 0x7FA00001]
    assert HALVES.grad([dy, dy], (4,)).tobytes() == dy.tobytes() * 2


def test_bad_gradients():
    with refused("shape_mismatch", "dy has shape (1,)", "(2,)"):
        EVEN.grad(np.ones(1), (4,))
    with refused("shape_mismatch", "dy[1]"):
        HALVES.grad([None, np.ones(3)], (4,))
    with refused("length_mismatch", "dy has 1"):
        HALVES.grad([np.ones(2)], (4,))
    with refused("invalid_argument", "accumulate", "out"):
        EVEN.grad(np.ones(2), (4,), accumulate=True)
    with refused("invalid_shape", "shape[0] = -1"):
        EVEN.grad(np.ones(2), (-1,))
    with refused("overflow", "shape[0]"):
        EVEN.grad(np.ones(2), (2**64,))


def test_bad_assignments():
    x = np.zeros((4, 3))
    with refused("shape_mismatch", "length 2 on axis 0", "(2, 3)"):
        EVEN.assign(x, np.ones(2))
    with refused("not_writable", "x is read-only"):
        EVEN.assign(np.broadcast_to(x, x.shape), np.ones(3))
    with pytest.raises(TypeError, match="split"):
        HALVES.assign(x, np.ones(3))
    assert not x.any()


@pytest.mark.parametrize("dtype", [None, "f8"])
def test_a_call_needs_no_memory_beyond_its_result(dtype):
    x = np.ones((512, 1024), "f4")
    op, split = ps.index[::-1, ::2], ps.tf.Split(2, axis=1)
    dy, out, whole = op(x, copy=True), op(x, copy=True, dtype=dtype), x.astype(dtype or "f4")
    calls = [
        (lambda: op(x, copy=True, dtype=dtype), out.nbytes),
        (lambda: split(x, copy=True, dtype=dtype), whole.nbytes),
        (lambda: op.grad(dy, x.shape, dtype=dtype), whole.nbytes),
        (lambda: split.grad([dy, dy], x.shape, dtype=dtype), whole.nbytes),
        (lambda: op(x, out=out), 0),
        (lambda: op.assign(whole, dy), 0),
        (lambda: op.grad(dy, x.shape, out=whole), 0),
        (lambda: op.grad(dy, x.shape, out=whole, accumulate=True, dtype=dtype), 0),
    ]
    for call, result_bytes in calls:
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < result_bytes + dy.nbytes // 4


@pytest.mark.external
@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "int4", "float8_e8m0fnu"])
def test_ml_dtypes(name):
    x = np.array([1, 2, 4, 1]).astype(getattr(needs.module("ml_dtypes"), name))
    y = EVEN(x, copy=True)
    assert_same(y, x[::2])
    if name == "float8_e8m0fnu":
        with refused("invalid_dtype", "no zero"):
            EVEN.grad(y, x.shape)
    else:
        assert EVEN.grad(y, x.shape).astype(float).tolist() == [1, 0, 4, 0]
        assert EVEN.grad(y, x.shape, out=x, accumulate=True).astype(float).tolist()[:2] == [2, 2]


def test_a_sum_casts_integers_without_a_temporary():
    dy = np.arange(2**18) * 2**15
    out = np.ones(2**18 + 1, "i4")
    tracemalloc.start()
    try:
        ps.index[1:].grad(dy, out.shape, out=out, accumulate=True, dtype="i4")
        assert tracemalloc.get_traced_memory()[1] < out.nbytes / 4
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(out[1:], dy.astype("i4") + 1, strict=True)

"""Zarr arrays and h5py datasets."""

import numpy as np
import pytest

import pyslice as ps
from tests.arrays.cases import cases
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.compare import assert_same, refused
from tests.support.foreign import count_reads, h5_file, store

__all__ = ["h5_file", "store"]  # the fixtures
pytestmark = pytest.mark.external


def test_only_the_selection_is_read(store, monkeypatch):
    sizes = count_reads(monkeypatch, store(np.ones(1)))
    for case in cases(150):
        values = case.array()
        x, expected = store(values), case.pieces(values)
        sizes.clear()
        pieces = case.listed(case.op(x))
        assert_same(pieces, expected, case)
        assert all(piece.flags.c_contiguous and piece.flags.writeable for piece in pieces)
        assert sum(sizes) <= sum(piece.size for piece in expected), case


def test_a_split_is_one_read(store, monkeypatch):
    x = store(numbered((8, 3)))
    sizes = count_reads(monkeypatch, x)
    assert len(ps.index[::-2].then(ps.tf.Unpack())(x)) == 4
    assert sizes == [12]


def test_options(store):
    values = numbered((4, 6))
    x, op, expected = store(values), ps.index[::-1, 1::2], values[::-1, 1::2]
    assert_same(op(x, dtype="i1"), expected.astype("i1"))
    assert op(x, order="F").flags.fnc
    out = np.zeros((4, 3))
    assert op(x, out=out) is out
    assert out.tolist() == expected.tolist()
    assert_same(ps.index[...].grad(x, (4, 6)), values)
    with refused("copy_required"):
        op(x, copy=False)
    with refused("shape_mismatch"):
        op(x, out=np.zeros(3))
    with pytest.raises(TypeError, match=r"op\.assign"):
        ps.index[...](values, out=x)


def test_assign(store):
    for case in cases(60, splits=False):
        expected, (value,) = case.array(), case.dys()
        x = store(expected)
        case.op.assign(x, -value)
        case.pieces(expected)[0][...] = -value
        assert_same(np.asarray(x[...]), expected, case)


def test_a_refused_value_writes_nothing(store):
    x = store(numbered((3,), "u1"))
    with pytest.raises(OverflowError):
        ps.index[::-1].assign(x, [7, 8, 300])
    with refused("shape_mismatch"):
        ps.index[::-1].assign(x, [7, 8])
    assert x[...].tolist() == [1, 2, 3]


def test_arrays_too_large_to_read(h5_file):
    shape, chunks = (10**6, 10**6), (100, 100)
    index = np.s_[-1::-400_000, 7]
    for x in (
        needs.module("zarr").zeros(shape, chunks=chunks, dtype="f4"),
        h5_file.create_dataset("huge", shape, "f4", chunks=chunks),
    ):
        ps.index[index].assign(x, [1, 2, 3])
        assert [x[row, 7] for row in range(10**6)[index[0]]] == [1, 2, 3]
        assert ps.index[index](x).tolist() == [1, 2, 3]


def test_read_only_stores(tmp_path):
    h5py, zarr = needs.module("h5py"), needs.module("zarr")
    zarr.save_array(str(tmp_path / "x.zarr"), np.ones(2))
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["x"] = np.ones(2)
    with h5py.File(tmp_path / "x.h5") as file:
        for x in (file["x"], zarr.open_array(str(tmp_path / "x.zarr"), mode="r")):
            with refused("not_writable"):
                ps.index[0].assign(x, 5)


def test_h5py_strings_records_and_empty_datasets(h5_file):
    h5_file["names"] = ["a", "bc", "d"]
    h5_file["name"] = "e"
    h5_file["records"] = records = np.array([(1, 2.5), (3, 4.5)], ">i2,<f4")
    h5_file["nothing"] = needs.module("h5py").Empty("f4")
    assert_same(ps.index[:0:-1](h5_file["names"]), np.array([b"d", b"bc"], object))
    assert_same(ps.index[None](h5_file["name"]), np.array([b"e"], object))
    assert_same(ps.index[::-1](h5_file["records"]), records[::-1])
    with refused("invalid_shape"):
        ps.index[...](h5_file["nothing"])


def h5py_assignments(h5py):
    """A dataset's dtype, what it holds at first, an index and a value."""
    text, ragged = h5py.string_dtype("utf-8", 4), h5py.vlen_dtype("int32")
    pair = np.dtype([("a", "i1"), ("b", "f4")])
    for value in (np.array(300), np.array([-300.5, np.inf]), np.array([2**40, 1]), 7, [1, 2]):
        yield "int8", 5, np.s_[1:], value
    yield "uint8", 5, np.s_[1], np.array(-1)
    yield "float16", 5, np.s_[1:], np.array([1e9, 0.1])
    for dtype in (text, h5py.string_dtype()):
        yield from ((dtype, "a", at, "\xe9") for at in (np.s_[1], np.s_[1:]))
        yield dtype, "a", np.s_[1:], ["\xe9", "b"]
    yield ragged, None, np.s_[1], [1, 2, 3]
    yield ragged, None, np.s_[1], np.arange(4)
    yield ragged, None, np.s_[1:], [[1], [2, 3]]
    yield pair, (1, 2), np.s_[1:], np.array([(9.0, 300)] * 2, [("b", "f8"), ("a", "i8")])
    yield pair, (1, 2), np.s_[1:], np.array([(9,)] * 2, [("b", "i8")])
    yield ragged, None, np.s_[1:], np.array([[1, 2], [3, 4]])
    yield pair, (1, 2), np.s_[1:], (3, 4)


def test_a_dataset_converts_a_value_as_h5py_does(h5_file):
    for dtype, first, at, value in h5py_assignments(needs.module("h5py")):
        ours, theirs = (h5_file.create_dataset(None, (3,), dtype) for _ in range(2))
        if first is not None:
            ours[...] = theirs[...] = first
        theirs[at] = value
        ps.index[at].assign(ours, value)
        assert repr(ours[...]) == repr(theirs[...]), (dtype, at, value)

"""Zarr arrays and h5py datasets."""

import io

import numpy as np
import pytest

import pyslice as ps
from pyslice._arrays import hdf5
from tests.arrays.cases import cases
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.compare import assert_same, refused
from tests.support.foreign import count_reads, h5_file, store

__all__ = ["h5_file", "store"]  # the fixtures
pytestmark = pytest.mark.external


def test_only_the_selection_is_read(store, monkeypatch):
    monkeypatch.setattr(hdf5, "_FEWEST_RUNS", 10**4)
    sizes = count_reads(monkeypatch, store(np.ones(1)))
    for case in cases(150):
        values = case.array()
        x, expected = store(values), case.pieces(values)
        sizes.clear()
        pieces = case.listed(case.op(x))
        assert_same(pieces, expected, case)
        assert all(piece.flags.c_contiguous and piece.flags.writeable for piece in pieces)
        assert sum(sizes) <= sum(piece.size for piece in expected), case


LAYOUTS = [{}, {"chunks": True}, {"compression": "gzip"}]


@pytest.mark.parametrize("chunk", [None, 2, 5])
@pytest.mark.parametrize("block_bytes", [1, 40, 300])
def test_a_cover_gives_the_selection(h5_file, monkeypatch, chunk, block_bytes):
    monkeypatch.setattr(hdf5, "_FEWEST_RUNS", 2)
    monkeypatch.setattr(hdf5, "_BLOCK_BYTES", block_bytes)
    values = numbered((7, 9, 11), ">i2")
    x = h5_file.create_dataset(None, data=values, chunks=chunk and (chunk,) * 3)
    sizes, rng, covered = count_reads(monkeypatch, x), np.random.default_rng(0), 0
    for _ in range(40):
        starts, steps = rng.integers(0, 7, 3).tolist(), rng.choice([1, 2, 3, -1, -2], 3).tolist()
        index = [slice(start, None, step) for start, step in zip(starts, steps, strict=True)]
        if rng.random() < 0.3:
            index[rng.integers(3)] = starts[0]
        sizes.clear()
        assert_same(ps.index[*index](x), values[*index], index)
        covered += sizes != [values[*index].size]
    assert covered > 5


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_small_gaps_are_read_in_bounded_blocks(h5_file, monkeypatch, layout):
    values = numbered((600, 1000))
    x = h5_file.create_dataset(None, data=values, **layout)
    sizes = count_reads(monkeypatch, x)
    assert_same(ps.index[5:, ::-2](x), values[5:, ::-2])
    assert values[5:, ::2].size < sum(sizes) <= values[5:].size
    assert max(sizes) * values.itemsize <= 2**19


@pytest.mark.parametrize(
    ("layout", "index"),
    [
        ({}, np.s_[:, ::100]),
        ({}, np.s_[::2, 3:-3]),
        ({"chunks": (50, 50)}, np.s_[::10, ::10]),
        ({"chunks": (1, 1000), "compression": "gzip"}, np.s_[::2, ::2]),
    ],
)
def test_large_gaps_and_unwanted_chunks_are_not_read(h5_file, monkeypatch, layout, index):
    values = numbered((600, 1000))
    x = h5_file.create_dataset(None, data=values, **layout)
    sizes = count_reads(monkeypatch, x)
    assert_same(ps.index[index](x), values[index])
    assert sizes == [values[index].size]


def test_a_file_object_is_not_read_element_by_element():
    class Counting(io.BytesIO):
        reads = 0

        def readinto(self, buffer):
            self.reads += 1
            return super().readinto(buffer)

    values, memory = numbered((300, 400)), Counting()
    with needs.module("h5py").File(memory, "w") as file:
        x = file.create_dataset("x", data=values)
        assert_same(ps.index[:, 7::100](x), values[:, 7::100])
    assert 0 < memory.reads < 10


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
    with refused("invalid_shape"):
        ps.index[...].update(h5_file["nothing"], 1)
    with refused("invalid_shape", match="^dy is a dataset with no shape"):
        ps.index[0].grad(h5_file["nothing"], (2,))


def test_a_split_keeps_the_axes_of_an_h5py_dtype(h5_file):
    x = h5_file.create_dataset("points", (2, 4), np.dtype(("f4", (3,))))
    x[...] = numbered((2, 4, 3))
    assert_same(ps.tf.Split(2, axis=-1)(x), [x[:, :2], x[:, 2:]])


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

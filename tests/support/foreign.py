"""Arrays that are no plain ndarrays: array-likes, subclasses, datasets and Dask arrays.

A module of tests that uses one of the fixtures imports it, and names it in `__all__`.
"""

from itertools import pairwise

import numpy as np
import pytest

from tests.support import needs


class Interface:
    def __init__(self, values):
        self.values = values
        self.__array_interface__ = values.__array_interface__


class Wrapper:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def masked(values, every=3, **options):
    return np.ma.MaskedArray(values, np.asarray(values) % every == 0, **options)


class Tagged(np.ndarray):
    def __array_finalize__(self, source):
        self.tag = getattr(source, "tag", None)


@pytest.fixture
def h5_file(tmp_path):
    with needs.module("h5py").File(tmp_path / "file.h5", "w") as file:
        yield file


@pytest.fixture(params=["zarr", "h5py"])
def store(request, h5_file):
    def to_zarr(values):
        array = needs.module("zarr").zeros(
            values.shape, chunks=(5,) * values.ndim, dtype=values.dtype
        )
        if values.size:
            array[...] = values
        return array

    def to_h5py(values):
        return h5_file.create_dataset(None, data=values)

    return to_zarr if request.param == "zarr" else to_h5py


def count_reads(monkeypatch, x):
    """A list that gets the size of each read."""
    sizes, read = [], type(x).__getitem__

    def counting(self, index):
        values = read(self, index)
        sizes.append(np.size(values))
        return values

    monkeypatch.setattr(type(x), "__getitem__", counting)
    return sizes


@pytest.fixture(autouse=True)
def dask():
    module = needs.module("dask")
    with module.config.set(scheduler="synchronous"):
        yield module


@pytest.fixture
def da():
    return needs.module("dask.array")


def chunked(values, rng):
    """In uneven blocks, some of them empty."""
    chunks = []
    for length in values.shape:
        points = sorted(rng.randint(0, length) for _ in range(rng.randint(0, 3)))
        chunks.append(tuple(b - a for a, b in pairwise([0, *points, length])))
    return needs.module("dask.array").from_array(values, tuple(chunks), asarray=False)


def computed(lazy):
    """The values, once each block is seen to be what the array declares."""
    assert isinstance(lazy, needs.module("dask.array").Array)
    places = list(np.ndindex(lazy.numblocks))
    blocks = needs.module("dask").get(lazy.dask, [(lazy.name, *place) for place in places])
    for place, block in zip(places, blocks, strict=True):
        assert block.shape == tuple(lazy.chunks[axis][i] for axis, i in enumerate(place))
        assert block.dtype == lazy.dtype
    return np.asanyarray(lazy.compute())


def watched(values, size):
    """A Dask array of square blocks, and the list of those that have been read."""
    reads = []

    def read(block, block_id):
        reads.append(block_id)
        return block

    lazy = needs.module("dask.array").from_array(values, size)
    return lazy.map_blocks(read, meta=values[:0, :0], name=f"watched-{id(reads)}"), reads

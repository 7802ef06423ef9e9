"""Fused functions on Dask arrays, against the plain function on ndarrays."""

import os
import pickle
import pickletools
import random
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import pyslice as ps
from tests.support import needs
from tests.support.arrays import as_list, numbered, positions
from tests.support.compare import assert_same, refused
from tests.support.foreign import chunked, computed, da, dask, watched
from tests.support.functions import CALLS, draw_function

__all__ = ["da", "dask"]  # the fixtures
pytestmark = [pytest.mark.external, pytest.mark.filterwarnings("ignore")]


@pytest.mark.parametrize(
    ("seeds", "chunk_size"),
    [
        (range(120), "128MiB"),
        (range(120, 160), "256B"),
        pytest.param(range(160, 1200), "128MiB", marks=pytest.mark.sweep),
    ],
)
def test_random_functions_on_random_chunks(dask, seeds, chunk_size):
    for seed in seeds:
        drawn, rng = draw_function(seed), random.Random(seed)
        arrays = drawn.inputs()
        first = rng.randrange(len(arrays))
        given = [
            chunked(x, rng) if place == first or rng.random() < 0.6 else x
            for place, x in enumerate(arrays)
        ]
        g = ps.fuse(drawn.function)
        with dask.config.set({"array.chunk-size": chunk_size}):
            if seed % 2:
                lazy = g(*given, **drawn.integers)
            else:
                lazy = g.plan(*drawn.shapes, **drawn.integers)(*given)
        expected = drawn.function(*arrays, **drawn.integers)
        assert type(lazy) is type(expected) or not isinstance(expected, list | tuple)
        found = list(map(computed, as_list(lazy)))
        assert_same(found, list(map(np.asarray, as_list(expected))), (seed, drawn))


@pytest.mark.parametrize(
    ("old", "new"),
    [((6, 4), (4, 6)), ((3, 1, 10), (5, 2, 3, 1)), ((2, 6, 5), (4, 3, 5)), ((1, 1), ())],
)
def test_reshapes_that_dask_refuses(old, new):
    x, rng = numbered(old), random.Random(0)
    for _ in range(10):
        assert_same(computed(ps.fuse(lambda x: x.reshape(new))(chunked(x, rng))), x.reshape(new))


@pytest.mark.parametrize("dtype", ["O", "U3", "M8[s]", "i2,f4", ">f8"])
def test_dtypes_that_are_not_plain_numbers(dtype):
    def function(x):
        return np.pad(sliding_window_view(np.roll(x, 5), 3, 1), 1, "edge")[2:, ::-2]

    x = numbered((5, 6)).astype(dtype)
    assert_same(computed(ps.fuse(function)(chunked(x, random.Random(1)))), function(x))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[::-5, 3:5].T.astype("f4"),
        lambda x: x.reshape(-1)[21:27],
        lambda x: x.ravel()[::13],
        lambda x: x.T.reshape(3, 4, 12)[2, ::-3, :3],
        lambda x: np.roll(x, 1)[:2, :2],
        lambda x: np.pad(x, 3, "reflect")[:4, -2:],
        lambda x: sliding_window_view(x, (4, 4))[2, 2, :2],
        lambda x: np.tile(x, (2, 3))[11:13, 10:14],
        lambda x: np.concatenate([x[:0], x[4:6]])[:, :0],
    ],
)
def test_nothing_is_read_early_and_only_needed_blocks_at_all(function):
    values = positions((12, 12))
    x, reads = watched(values, 2)
    lazy = ps.fuse(function)(x)
    assert reads == []
    assert_same(lazy.compute(), function(values))
    needed = {(int(n) // 24, int(n) % 12 // 2) for n in function(values).flat}
    assert sorted(reads) == sorted(needed)


def test_random_functions_read_only_the_blocks_that_they_take():
    calls = [call for call in CALLS if call not in ("pad", "update")]  # These add other values.
    values = positions((7, 9))
    x, reads = watched(values, 2)
    for seed in range(60):
        reads.clear()
        drawn = draw_function(seed, calls=calls, dtypes=["i8"], shapes=[(7, 9)], constants=False)
        needs.module("dask").compute(ps.fuse(drawn.function)(x, **drawn.integers))
        taken = np.concatenate(as_list(drawn.function(values, **drawn.integers)), axis=None)
        assert set(reads) == {(n // 18, n % 9 // 2) for n in taken.tolist()}, drawn


def test_blocks_stay_small(da):
    x = da.zeros((4000, 3000), chunks=1000)
    flat, repeated = ps.fuse(lambda x: (x.ravel(), np.tile(x[0], 10**5)))(x)
    assert max(flat.chunks[0]) <= 10**6
    assert max(repeated.chunks[0]) * 8 <= 128 * 2**20


def test_a_result_is_never_an_input_or_another_result(da):
    x = da.ones(3)
    assert len({id(each) for each in [x, *ps.fuse(lambda x: [x, x])(x)]}) == 3


def test_a_bad_function_is_refused_at_once(da):
    x = da.ones((4, 6), chunks=2)
    with refused("out_of_bounds"):
        ps.fuse(lambda x: x[4])(x)
    with pytest.raises(TypeError, match="cannot be fused"):
        ps.fuse(lambda x: x + 1)(x)
    with refused("shape_mismatch", "image has shape (4, 6)"):
        ps.fuse(lambda image: image.T).plan((4, 5))(x)
    with pytest.raises(TypeError, match="pass a complete dtype"):
        ps.fuse(lambda x: x.astype(object).astype("U"))(x)


def test_unknown_chunks_are_refused(da):
    x, g = da.arange(6, chunks=2), ps.fuse(lambda _, rows: rows[::-1])
    for call in (g, g.plan((6,), (3,))):
        with refused("unknown_value", "rows.compute_chunk_sizes()"):
            call(x, x[x > 2])


def test_masks_are_refused(da):
    g, masked = ps.fuse(lambda a, b: np.roll(b, 1)), np.ma.array([1, 2], mask=[True, False])
    for b in (masked, da.from_array(masked, 1, asarray=False)):
        with pytest.raises(TypeError, match="b has the rules of a MaskedArray"):
            g(da.ones(2), b)


def test_out_is_computed_into_and_a_dask_array_is_no_destination(da):
    values = numbered((4, 6))
    x, reads = watched(values, 2)
    g, outs = ps.fuse(lambda x: (x.T, x[0, 1])), [np.empty((6, 4), x.dtype), np.empty((), x.dtype)]
    assert g(x, out=outs) is outs
    assert_same(outs, [values.T, values[0, 1, ...]])
    assert len(reads) == 6
    with pytest.raises(TypeError, match=r"out\[0\] must be .* Dask array has no memory"):
        g(values, out=[x.T, outs[1]])


def test_other_inputs_are_copied_or_stay_stored(da):
    torch, zarr = needs.module("torch"), needs.module("zarr")
    tensor, stored = torch.arange(3), zarr.array(np.arange(3, 6))
    lazy = ps.fuse(lambda *arrays: np.stack(arrays))(tensor, stored, da.arange(6, 9), [9, 10, 11])
    tensor.resize_(10**6).zero_()
    assert_same(computed(lazy), np.arange(12).reshape(4, 3))


def test_a_pickle_names_only_what_is_public(da):
    def function(x):
        rows = sliding_window_view(np.pad(x, 1), 2, 0).astype("f4")
        return np.tile(rows, 2).transpose(2, 0, 1).reshape(7, -1)[1:3], x[:0], x[0, 0]

    values = numbered((6, 5))
    stored = pickle.dumps(ps.fuse(function)(da.from_array(values, 2)))
    texts = {text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)}
    assert {text for text in texts if text.startswith("pyslice.")} <= {"pyslice._stored"}
    assert_same(list(map(computed, pickle.loads(stored))), list(map(np.asarray, function(values))))


def test_all_of_it_works_with_query_planning():
    """Dask then has no unknown chunks, and takes two watched arrays of equal values for one."""
    words = [sys.executable, "-m", "pytest", "-n0", "-q", "-m", "external and not sweep", __file__]
    words += ["-k", "not planning and not unknown_chunks and not read_early"]
    subprocess.run(words, env=os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}, check=True)

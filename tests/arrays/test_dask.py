import math
import os
import subprocess
import sys

import numpy as np
import pytest

import pyslice as ps
from tests.arrays.cases import cases
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.compare import assert_same, refused
from tests.support.foreign import chunked, computed, da, dask, watched

__all__ = ["da", "dask"]  # the fixtures
pytestmark = pytest.mark.external


def test_slices_splits_and_chains():
    for case in cases(250):
        x = case.array()
        pieces = case.listed(case.op(chunked(x, case.rng)))
        assert_same([computed(piece) for piece in pieces], case.pieces(x), case)


@pytest.mark.parametrize("chunk_size", ["128MiB", "16B"])
def test_gradients(dask, chunk_size):
    for case in cases(150):
        dys = case.dys()
        given = [chunked(dy, case.rng) for dy in dys]
        for place in range(1, len(dys)):
            if case.rng.random() < 0.2:
                given[place] = dys[place] = case.rng.choice([None, dys[place]])
        with dask.config.set({"array.chunk-size": chunk_size}):
            lazy = case.op.grad(case.given(given), case.shape)
        assert_same(computed(lazy), case.gradient(dys), case)


def test_nothing_is_read_early_and_only_needed_blocks_at_all():
    values = numbered((12, 12))
    x, reads = watched(values, 2)
    lazy = ps.index[::-5, 3:5](x)
    first, _ = ps.split_v(x, [2, -1])
    gradient = ps.index[::2, ::-1].grad(x, (24, 12))
    empty = ps.index[:0](x)
    assert reads == []
    for part, blocks in [
        (lazy, {(row // 2, column // 2) for row in (11, 6, 1) for column in (3, 4)}),
        (first, {(0, column) for column in range(6)}),
        (gradient[:1, :1], {(0, 5)}),
        (empty, set()),
    ]:
        part.compute()
        assert sorted(reads) == sorted(blocks)
        reads.clear()


def test_options(da):
    values = numbered((4, 6))
    x, op = da.from_array(values, (4, 3)), ps.index[1:, ::-1]
    assert_same(computed(op(x, dtype="i2")), values[1:, ::-1].astype("i2"))
    assert_same(computed(op(x, dtype=str)), values[1:, ::-1].astype(str))
    assert_same(computed(op.plan(x.shape)(x)), values[1:, ::-1])

    def first_block(lazy):
        return needs.module("dask").get(lazy.dask, (lazy.name, 0, 0))

    assert first_block(op(x)).flags.c_contiguous
    assert first_block(op(x, order="F")).flags.fnc
    assert first_block(op(x, copy=False)).strides[1] < 0
    assert op(x).name == op(x).name != op(x, order="F").name
    with refused("copy_required"):
        op(x, dtype="i2", copy=False)
    with refused("invalid_dtype", "complete one"):
        op(x.astype(object), dtype=str)
    with refused("out_of_bounds"):
        ps.index[4](x)
    with refused("shape_mismatch"):
        op.plan((4, 5))(x)


def test_out_is_computed_into_and_a_dask_array_is_no_destination(da):
    values = numbered((4,))
    x = da.from_array(values, 3)
    outs = [np.zeros(1), np.zeros(3)]
    assert ps.split_v(x, [1, 3], out=outs) is outs
    assert np.concatenate(outs).tolist() == values.tolist()
    out = np.ones(5)
    assert ps.index[1:].grad(x, (5,), out=out, accumulate=True) is out
    assert out.tolist() == [1, 2, 3, 4, 5]
    ps.index[:4].assign(out, x)
    assert out.tolist() == [1, 2, 3, 4, 5]
    with pytest.raises(TypeError, match="a Dask array has no memory"):
        ps.index[:](values, out=x)
    with pytest.raises(TypeError, match="a Dask array has no memory"):
        ps.index[:].assign(x, 0)


def test_a_gradient_is_checked_at_once(da):
    dy = da.ones(2, dtype="f4")
    assert ps.split_v_grad([dy, np.ones(1, "i8")], (3,), [2, 1]).dtype == "f8"
    assert_same(computed(ps.index[1:].plan((3,)).grad(dy, dtype="i1")), np.array([0, 1, 1], "i1"))
    with refused("shape_mismatch", match=r"dy\[1\]"):
        ps.split_v_grad([dy, dy], (3,), [2, 1])
    with refused("length_mismatch"):
        ps.split_v_grad([dy], (3,), [2, 1])
    with refused("invalid_dtype", "no zero"):
        ps.index[1:].grad(dy, (3,), dtype=needs.module("ml_dtypes").float8_e8m0fnu)


def test_a_gradient_refuses_unknown_chunks(da):
    dy = da.ones(2, dtype="f4")
    with refused("unknown_value", "compute_chunk_sizes"):
        ps.index[1:].grad(dy[dy > 0], (3,))


def test_a_sparse_gradient_has_blocks_of_bounded_size(da):
    lazy = ps.index[5 :: 10**5, :: -(10**5)].grad(da.ones((3, 3)), (3 * 10**5, 3 * 10**5))
    assert math.prod(map(max, lazy.chunks)) * lazy.dtype.itemsize <= 128 * 2**20
    assert lazy[4:7, -2:].compute().tolist() == [[0, 0], [0, 1], [0, 0]]
    assert ps.index[1:-1].grad(da.ones(10**9, chunks=10**8), (10**9 + 2,)).numblocks == (10,)


@pytest.mark.parametrize("dtype", ["O", "U5", ">i2"])
def test_a_block_that_is_a_scalar_keeps_the_dtype(da, dtype):
    values = np.array([7, 8], dtype)
    element = da.from_array(values, 1)[1]
    assert_same(computed(ps.index[None](element)), values[1:])
    assert computed(ps.index[0].grad(element, (1,))).tolist() == values[1:].tolist()


def test_masked_blocks(da):
    values = np.ma.masked_greater(numbered((6,)), 4)
    x = da.from_array(values, 4, asarray=False)
    assert_same(computed(ps.index[::-2](x)), values[::-2])
    expected = np.ma.zeros(12, "f4")
    expected[1::2] = values
    assert_same(computed(ps.index[1::2].grad(x, (12,))), expected)


@pytest.fixture
def filtered(da):
    values = numbered((9, 4))
    x = da.from_array(values, (2, 3))
    return x[x[:, 0] % 3 > 0], values[values[:, 0] % 3 > 0]


@pytest.mark.parametrize(
    ("op", "answer"),
    [
        (ps.index[:, 1::2], lambda x: [x[:, 1::2]]),
        (ps.index[None, ::-1, -1], lambda x: [x[None, ::-1, -1]]),
        (ps.tf.Slice([0, 1], [-1, 2]), lambda x: [x[:, 1:3]]),
        (ps.onnx.Slice([0], [2**63 - 1]), lambda x: [x]),
        (ps.tf.SplitV([1, 0, 3], 1), lambda x: np.split(x, [1, 1], 1)),
    ],
)
def test_unknown_chunks_may_be_taken_whole(filtered, op, answer):
    x, values = filtered
    result = op(x)
    pieces = result if isinstance(result, list) else [result]
    assert all(any(map(math.isnan, piece.shape)) for piece in pieces)
    assert_same([piece.compute() for piece in pieces], answer(values))


@pytest.mark.parametrize(
    "op",
    [
        *(ps.index[index] for index in np.s_[1:, 0, :100, -100:, ::2]),
        ps.tf.Slice([0, 0], [2, 2]),
        ps.tf.Split(2),
        ps.torch.Split(1),
        ps.numpy.Squeeze(),
        ps.index[:].plan((6, 4)),
    ],
    ids=repr,
)
def test_unknown_chunks_are_never_guessed(filtered, op):
    with refused("unknown_value", match=r"axis 0.*x\.compute_chunk_sizes\(\)"):
        op(filtered[0])


def test_a_bad_op_on_unknown_chunks_is_refused_for_its_own_reason(filtered):
    with refused("out_of_bounds"):
        ps.index[:, 4](filtered[0])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_on_a_cluster_of_worker_processes(dask, da):
    distributed = needs.module("distributed")
    values = numbered((60, 50, 6))
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "180s"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            **options,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        x = client.persist(da.from_array(values, (16, 20, 6)))
        op = ps.index[-3::-2, 5:45].then(ps.tf.SplitV([1, 2, -1], axis=2))
        pieces = op(x)
        *found, gradient = client.gather(client.compute([*pieces, op.grad(pieces, x.shape)]))
        assert any(client.run(lambda: "pyslice._pyslice" in sys.modules).values())
    assert_same(found, np.split(values[-3::-2, 5:45], [1, 3], 2))
    expected = np.zeros_like(values)
    expected[-3::-2, 5:45] = values[-3::-2, 5:45]
    assert_same(gradient, expected)


def test_casts_that_dask_takes_for_one_are_computed_apart(da):
    ml, x = needs.module("ml_dtypes"), np.arange(6, dtype="float32")
    dtypes = [ml.float8_e4m3fn, ml.int4, ml.float8_e4m3fnuz, ml.uint4]
    lazy, op = da.from_array(x, 2), ps.index[1:]
    results = [op(lazy, dtype=each) for each in dtypes]
    results += [op.grad(lazy, (7,), dtype=each) for each in dtypes]
    expected = [values.astype(each) for values in (x[1:], np.pad(x, (1, 0))) for each in dtypes]
    for got, right in zip(da.compute(*results), expected, strict=True):
        assert_same(got, right)


def test_an_update_of_nothing_gives_a_new_object(da):
    x = da.from_array(np.arange(3), 2)
    updated = ps.index[:0].update(x, 7)
    assert updated is not x
    assert_same(computed(updated), np.arange(3))


def test_all_of_it_works_with_query_planning(dask):
    """Dask reads the setting once, and then has no arrays of unknown chunks."""
    words = [sys.executable, "-m", "pytest", "-n0", "-q", "-m", "external", __file__]
    words += ["-k", "not planning and not unknown_chunks and not cluster"]
    subprocess.run(words, env=os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}, check=True)

"""Ordinary jobs take one pass, and no job costs more than it must."""

import math
import tracemalloc

import numpy as np
import pytest

import pyslice as ps
from pyslice._fusion.steps import writes_of
from pyslice._pyslice import MAX_REGIONS
from tests.fusion.plain import assert_fuses, function_of
from tests.support.arrays import as_list, filled, positions
from tests.support.compare import assert_same

MOST_AXES = 64 if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else 32
ONE_PASS = [
    "np.pad(x, ((40, 40), (0, 0), (0, 0)))[..., ::-1].transpose(2, 0, 1).astype('f4')",
    "x.reshape(32, 16, 32, 16, 3).transpose(0, 2, 1, 3, 4).reshape(1024, -1)",
    "np.concatenate([x[::2, ::2], x[1::2, ::2], x[::2, 1::2], x[1::2, 1::2]], -1)",
    "np.roll(x, (3, -3), (0, 1)).reshape(64, 8, 64, 8, 3).swapaxes(1, 2).reshape(-1, 64, 3)",
    "[part.T for part in np.split(x.astype('f4'), 3, 2)]",
    "np.rot90(x).repeat(2, 0).repeat(2, 1)",
    "sliding_window_view(np.pad(x, ((1, 1), (1, 1), (0, 0))), (3, 3), (0, 1))[::2, ::2]",
    "ps.index[100:400:3, ::-2].update(x, 0)",
    "np.stack([x, y]).astype('i2').astype('f4')",
    "np.tile(x, (2, 2, 1))[100:900, 100:900]",
    *[f"np.pad(x, ((9, 9), (9, 9), (0, 0)), {mode!r})" for mode in ("edge", "reflect", "wrap")],
]


def memory_beyond_the_results(call):
    tracemalloc.start()
    try:
        results = call()
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return peak - min(held, sum(result.nbytes for result in as_list(results)))


def region_counts(function, *arrays):
    """The number of regions in each write."""
    return [len(write.regions) for write in writes_of(ps.fuse(function)._trace(arrays, {}))]


@pytest.mark.parametrize("text", ONE_PASS)
def test_an_ordinary_job_needs_no_temporary(text):
    function, x = function_of(text), filled((512, 512, 3), "u1")
    out = assert_fuses(function, x, x).result
    out = [np.empty(each.shape, each.dtype) for each in out] if type(out) is list else out.copy()
    fused = ps.fuse(function)
    plan = fused.plan(x.shape, x.shape)
    for call in (fused, plan):
        assert memory_beyond_the_results(lambda call=call: call(x, x)) < 256 << 10
        assert memory_beyond_the_results(lambda call=call: (call(x, x, out=out), [])[1]) < 256 << 10


def test_a_second_cast_is_seen_to_need_a_temporary():
    x, fused = filled((512, 512), "f8"), ps.fuse(lambda x: x.astype("f4").astype("f8"))
    assert memory_beyond_the_results(lambda: fused(x)) >= x.nbytes // 2


@pytest.mark.parametrize(
    "text",
    [
        "x.T.reshape(x.shape).T",
        "x[:, 1:].reshape(-1)[: 600 * 599].reshape(600, 599)[:, ::7]",
        "x.T.ravel()[: 600 * 600].reshape(600, 600).T[::-1, 1::3]",
        "sliding_window_view(np.roll(x.ravel()[:2000], 1000), 900)",
    ],
)
def test_too_many_regions_cost_a_pass_and_not_an_error(text):
    function, x = function_of(text), positions((601, 607))
    assert assert_fuses(function, x).error is None
    counts = region_counts(function, x)
    assert 1 < len(counts) <= 3
    assert max(counts) <= MAX_REGIONS


@pytest.mark.parametrize(
    "text",
    [
        "sliding_window_view(np.pad(x, 16), (32, 32))[::32, ::32]",
        "sliding_window_view(np.pad(x, 16, 'reflect'), (31, 31))[::16, ::16, ::2, ::2]",
        "sliding_window_view(np.roll(x, 100, 0), 100, 0).T[::50][:, :, ::-7]",
    ],
)
def test_an_extra_pass_never_writes_what_numpy_only_views(text):
    function, x = function_of(text), filled((512, 512), "u1")
    assert_fuses(function, x)
    assert memory_beyond_the_results(lambda: ps.fuse(function)(x)) < 2 * x.nbytes


def test_a_layout_of_out_that_cuts_too_many_regions():
    x, out = positions((601, 607)), np.empty((601, 607), int, "F")
    assert_same(ps.fuse(lambda x: x.T.reshape(x.shape))(x, out=out), x.T.reshape(x.shape))


@pytest.mark.parametrize(
    "step",
    [
        lambda x, k: x.T[::-1],
        lambda x, k: np.roll(x, k, k % 2),
        lambda x, k: x.T.reshape(x.shape),
        lambda x, k: np.concatenate([x, x])[3:-4] if len(x) == 7 else x,
        lambda x, k: x.astype("f4" if k % 2 else "f8"),
        lambda x, k: ps.index[k % 7, k % 11].update(x, k % 100),
    ],
)
def test_ten_thousand_steps(step, tier):
    count = tier.count(10_000)

    def function(x):
        for k in range(count):
            x = step(x, k)
        return x

    assert_fuses(function, x := positions((7, 11)))
    assert sum(region_counts(function, x)) <= 77 * count


@pytest.mark.parametrize(
    "text",
    [
        "np.concatenate([x[k * k % 97 :][: k % 3] for k in range(COUNT)])",
        "np.stack([x[k * k % 97] for k in range(COUNT)], 1)[::-1].T",
        "np.stack([np.roll(x[:5], k) for k in range(COUNT)])",
        "list(np.stack([x[k * k % 97] for k in range(COUNT)]))",
    ],
)
def test_ten_thousand_operands(text, tier):
    function = function_of(text.replace("COUNT", str(count := tier.count(10_000))))
    assert_fuses(function, x := positions((100, 3)))
    counts = region_counts(function, x)
    assert sum(counts) <= 4 * count
    assert len(counts) <= 3 + count * text.startswith("list")


def test_ten_thousand_inputs(tier):
    assert_fuses(lambda *rows: np.stack(rows), *positions((tier.count(10_000), 2)))


@pytest.mark.parametrize("rank", sorted({31, 32, MOST_AXES - 1, MOST_AXES}))
@pytest.mark.parametrize(
    "text",
    [
        *("x.T", "np.flip(x)", "np.stack([x, x])", "x[None][0]", "np.roll(x.T, 1)"),
        *("np.concatenate([x, x], -1)", "np.tile(x, 2)", "x.repeat(2, 0)", "np.pad(x, 0)"),
        *("ps.index[..., ::2].update(x, 0)", "sliding_window_view(x, 2, -1)[..., 0]"),
    ],
)
def test_the_most_axes(text, rank):
    rank -= 2 * any(name in text for name in ("tile", "repeat", "update", "None"))  # their own axes
    assert_fuses(function_of(text), positions((2,) * 9 + (1,) * (rank - 10) + (3,)))


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("x.T.reshape(x.shape).T[1:]", (2**29 - 2, 2**30 + 1)),
        ("np.roll(x, 12345)[::3, ::-7]", (-(-(2**30 + 1) // 3), -(-(2**29 - 1) // 7))),
        ("np.pad(x[::4], 1, 'reflect').ravel()[::1000003][:5]", (5,)),
        ("sliding_window_view(x[0], 2**28)", (2**28, 2**28)),
        ("np.pad(x[:2, :2], 2**28, 'symmetric')", (2**29 + 2, 2**29 + 2)),
        ("ps.index[::3, ::5].update(x, 0)", (2**30 + 1, 2**29 - 1)),
    ],
)
def test_huge_shapes_cost_nothing_to_plan(text, shape):
    fused, huge = ps.fuse(function_of(text)), (2**30 + 1, 2**29 - 1)
    assert fused.shape(huge) == shape
    plan = fused.plan(huge)
    with pytest.raises(MemoryError) if math.prod(shape) > 5 else np.errstate():
        plan(np.broadcast_to(np.uint8(1), huge))


def test_a_small_part_of_a_huge_array_is_all_that_is_made():
    fused = ps.fuse(lambda x: np.tile(x, (2**28, 2**28))[-5:, 7:12].astype("f4"))
    x = filled((2, 3), "u1")
    assert_same(fused(x), np.tile(x, (4, 4))[-5:, 7:12].astype("f4"))


@pytest.mark.parametrize(
    "text", ["np.tile(x, 2**62)", "np.broadcast_to(x, (2**40, 2**40, 4))[0, 0]"]
)
def test_a_size_beyond_64_bits_is_refused(text):
    for call in (lambda fused: fused(np.ones(4)), lambda fused: fused.shape((4,))):
        with pytest.raises(ps.SliceError, match="64 bits"):
            call(ps.fuse(function_of(text)))

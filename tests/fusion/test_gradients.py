"""The gradient of a fused function, against a brute-force adjoint and against PyTorch."""

import itertools
import math
import warnings

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import pyslice as ps
from pyslice import _pyslice
from tests.support import needs
from tests.support.arrays import LAYOUTS, NUMBERS, OTHERS, as_list, filled, positions
from tests.support.compare import assert_same, refused
from tests.support.effort import for_all
from tests.support.functions import functions

FIRST = 1000  # The elements' numbers start above every constant's values.


def sources(function, shapes, integers=None):
    """For each result, the number of the element that each of its own came from, or a negative."""
    starts = itertools.accumulate(map(math.prod, shapes), initial=FIRST)
    inputs = [np.asarray(positions(shape) + next(starts)) for shape in shapes]
    results = as_list(function(*inputs, **integers or {}))
    return [np.asarray(result).astype(np.int64) - FIRST for result in results]


def brute_force(numbers, shapes, dys):
    dtype = next(dy.dtype for dy in dys if dy is not None)
    is_float = dtype.kind in "fc" or dtype.name == "bfloat16"
    sizes = list(map(math.prod, shapes))
    sums = np.zeros(sum(sizes), np.promote_types(dtype, "f8") if is_float else dtype)
    for number, dy in zip(numbers, dys, strict=True):
        if dy is not None:
            np.add.at(sums, number[number >= 0], dy[number >= 0].astype(sums.dtype))
    pieces = np.split(sums.astype(dtype), np.cumsum(sizes)[:-1])
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]


def small(shape, dtype, seed=0):
    """Their sums are exact in any order."""
    values = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    kind = np.dtype(dtype).kind
    chosen = values[0] + 1j * values[1] if kind == "c" else values[0] == 3 if kind == "b" else None
    return np.asarray(values[0] if chosen is None else chosen).astype(dtype)


def check(function, shapes, dtype="f4", layout="C", integers=None, wrap=None, left_out=None):
    g = ps.fuse(function)
    numbers = sources(function, shapes, integers)
    dys = [LAYOUTS[layout](small(each.shape, dtype, seed)) for seed, each in enumerate(numbers)]
    if left_out is not None and len(dys) > 1:
        dys[left_out % len(dys)] = None
    given = [dy if dy is None or wrap is None else wrap(dy) for dy in dys]
    is_list = isinstance(g.shape(*shapes, **integers or {}), list)
    found = g.grad(given if is_list else given[0], *shapes, **integers or {})
    assert isinstance(found, tuple) == (len(shapes) > 1)
    found = as_list(found)
    if wrap is not None:
        found = [np.asarray(each.compute(scheduler="synchronous"), each.dtype) for each in found]
    else:
        assert all(each.flags.c_contiguous for each in found)
        assert not any(np.may_share_memory(each, dy) for each in found for dy in dys)
    if len(dys) > 1 and not np.dtype(dtype).isnative:  # A list has NumPy's result_type.
        found = [each.astype(dtype) for each in found]
    assert_same(found, brute_force(numbers, shapes, dys))


# These dtypes hold every element's number, so their casts leave it alone.
RANDOM = functions(dtypes=["i4", "i8", "f8"])
CASES = (st.sampled_from(list(LAYOUTS)), st.none() | st.integers(0, 2))


@for_all(RANDOM, st.sampled_from("?bHiQefdFD"), *CASES, examples=1500)
def test_random_functions(drawn, dtype, layout, left_out):
    check(drawn.function, drawn.shapes, dtype, layout, drawn.integers, left_out=left_out)


@for_all(RANDOM, st.sampled_from(["g", ">f4", ">i2", "O", "m8[s]"]), *CASES, examples=500)
def test_random_functions_in_dtypes_that_only_numpy_adds(drawn, dtype, layout, left_out):
    check(drawn.function, drawn.shapes, dtype, layout, drawn.integers, left_out=left_out)


LARGER = st.lists(st.integers(5, 40), min_size=2, max_size=3).flatmap(
    lambda shape: functions(dtypes=["i4", "f8"], shapes=[shape])
)


@for_all(LARGER, st.sampled_from("?hefdF"), *CASES, st.booleans(), examples=400)
def test_random_functions_of_many_tiles(drawn, dtype, layout, left_out, on_threads):
    _pyslice.force_large_paths(256 * on_threads, on_threads)
    try:
        check(drawn.function, drawn.shapes, dtype, layout, drawn.integers, left_out=left_out)
    finally:
        _pyslice.force_large_paths(0)


def scramble(x):
    """It has too many regions for one pass."""
    for _ in range(3):
        x = np.pad(x, 1, "reflect").ravel()[5 : 5 + 37 * 41].reshape(37, 41).T
    return x


JOBS = {
    "crop to channels last": (lambda x: x[:, 1:-1, 1:-1].transpose(1, 2, 0), (9, 40, 50)),
    "steps, transposed": (lambda x: x[1::2, ::3].T, (71, 100)),
    "steps across rows": (lambda x: x.ravel()[3:6003].reshape(60, 100)[:, 5:70], (79, 101)),
    "phases": (lambda x: np.stack([x[::2, ::2], x[1::2, ::2], x[::2, 1::2]]), (60, 80)),
    "uneven phases": (lambda x: np.concatenate([x[::2], x[1::4], x[3::8]]), (5001,)),
    "columns": (lambda x: np.concatenate([x[1:, 2:, 90:-3], x[1:, 2:, 5:40]], -1), (4, 9, 200)),
    "roll": (lambda x: np.roll(x, (-3, 5), (1, 2)), (3, 40, 50)),
    "reflect": (lambda x: np.pad(x, ((0, 0), (3, 3), (3, 3)), "reflect"), (3, 40, 50)),
    "edge, transposed": (lambda x: np.pad(x, 2, "edge").transpose(2, 0, 1), (30, 40, 20)),
    "wrap of a crop": (lambda x: np.pad(x[50:-50, 1:], 1, "wrap"), (170, 64)),
    "repeat": (lambda x: x.repeat(2, 0).repeat(3, 1), (50, 70, 3)),
    "tile": (lambda x: np.tile(x[::-1], (3, 2)), (50, 70)),
    "patches": (lambda x: sliding_window_view(x, (3, 4), (0, 1))[::2], (70, 90)),
    "long windows": (lambda x: sliding_window_view(x, 2500)[::50], (5000,)),
    "a bias": (lambda x: np.broadcast_to(x, (9001, 30, 3)), (3,)),
    "a scalar": (lambda x: np.broadcast_to(x, (700_001,)), ()),
    "a column": (lambda x: np.concatenate([np.broadcast_to(x, (9, 60_001)), x], 1), (9, 1)),
    "many rows": (lambda x: np.stack([x[i * i % 1500] for i in range(1500)]), (1500, 7)),
    "many columns": (lambda x: np.stack([x[:, i**3 % 1499] for i in range(1499)]), (5, 1500)),
    "some of many columns": (
        lambda x: np.stack([x[:, i * i % 2999] for i in range(3000)]),
        (140, 3000),
    ),
    "several passes": (scramble, (41, 37)),
}


@pytest.mark.parametrize("name", JOBS)
def test_jobs(name):
    function, shape = JOBS[name]
    for dtype, layout in (("f4", "C"), ("i2", "reversed"), ("c8", "Fortran"), ("f2", "C")):
        if name != "several passes" or dtype != "f2":  # Each pass rounds its sums.
            check(function, [shape], dtype, layout)


def test_sums_on_every_instruction_set(isa):
    for name, dtype in itertools.product(("reflect", "patches", "a column"), "?hefdF"):
        check(JOBS[name][0], [JOBS[name][1]], dtype, "strided" if dtype in "ed" else "C")


@pytest.mark.parametrize("dtype", NUMBERS + OTHERS, ids=str)
def test_every_dtype_is_moved_as_an_op_moves_it(dtype):
    dy = filled((3, 2), dtype)
    expected = np.zeros((4, 5), dtype)
    expected[1:3, ::2] = dy.T
    assert_same(ps.fuse(lambda x: x[1:3, ::2].T).grad(dy, (4, 5)), expected)


def test_copies_keep_every_bit():
    dy = np.array([0x80000000, 0x7F800001, 1, 0xFFC00123] * 6, np.uint32).reshape(4, 6)
    g = ps.fuse(lambda x: np.roll(x, (1, 2), (0, 1)))
    assert_same(g.grad(dy.view("f4"), (4, 6)).view("u4"), np.roll(dy, (-1, -2), (0, 1)))


@pytest.mark.parametrize("dtype", ["f2", ">f2"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.broadcast_to(x, (4096,)),
        lambda x: np.pad(x, (4095, 0), "edge"),
        lambda x: np.concatenate([np.broadcast_to(x, (2048 * (i == 0) + 1,)) for i in range(2048)]),
    ],
)
def test_sums_are_rounded_once(function, dtype):
    assert_same(ps.fuse(function).grad(np.ones(4096, dtype), (1,)), np.array([4096], dtype))


def test_a_scalar_that_is_read_a_hundred_million_times():
    dy = np.broadcast_to(np.float32(1), (10**8,))
    assert ps.fuse(lambda x: np.broadcast_to(x, dy.shape)).grad(dy, ()) == 10**8


def test_sums_do_not_depend_on_the_threads():
    dy = np.random.default_rng(0).standard_normal((600, 1000))
    g = ps.fuse(lambda x: np.broadcast_to(x, dy.shape))
    before, found = ps.get_num_threads(), []
    try:
        for count in (1, 3):
            ps.set_num_threads(count)
            found.append([g.grad(dy, shape) for shape in [(), (1000,), (600, 1)]])
    finally:
        ps.set_num_threads(before)
    assert_same(*found)
    np.testing.assert_allclose(found[0][1], dy.sum(0))


def test_integers_wrap_and_floats_warn():
    twice = ps.fuse(lambda x: np.tile(x, 2))
    assert_same(twice.grad(np.array([200, 100], "u1"), (1,)), np.array([44], "u1"))
    for dtype in "efd":
        dy = np.full(2, np.finfo(dtype).max)
        with pytest.warns(RuntimeWarning, match="overflow"):
            assert twice.grad(dy, (1,)) == np.inf
        with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
            twice.grad(np.array([np.inf, -np.inf], dtype), (1,))
        with warnings.catch_warnings(action="error"):
            assert np.isnan(twice.grad(np.array([np.nan, 1], dtype), (1,)))


def test_a_large_gradient_that_is_mostly_zeros():
    for function in (lambda x: x[7, ::-1], lambda x: np.tile(x[7, :2048], 2)):
        found = ps.fuse(function).grad(np.ones(4096, "f4"), (4096, 4096))
        assert found[7].sum() == found.sum() == 4096


def test_casts_pass_the_gradient_unchanged():
    g = ps.fuse(lambda x, unread: x.astype("u1")[::-1].astype(bool))
    dx, zeros = g.grad(np.array([0.5, 300.0]), (2,), (3,))
    assert_same([dx, zeros], [np.array([300.0, 0.5]), np.zeros(3)])


def test_a_function_that_reads_the_dtype():
    g = ps.fuse(lambda x: (x if x.dtype == "f4" else x.astype("f4"))[::-1])
    assert_same(g.grad(np.arange(3), (3,)), np.array([2, 1, 0]))
    with refused("unknown_value", "x.dtype"):
        ps.fuse(lambda x: x[::-1] if x.dtype == "f4" else x).grad(np.arange(3), (3,))


BOTH = ps.fuse(lambda x: (x[1:], x[:-1]))


def test_a_list_has_the_result_type():
    found = BOTH.grad([np.array([1, 2], "i1"), np.array([0.5, 0.25], "f2")], (3,))
    assert_same(found, np.array([0.5, 1.25, 2], "f2"))
    assert_same(BOTH.grad(([1, 2], None), (3,)), np.array([0, 1, 2]))


def test_subclasses_are_kept():
    masked = np.ma.MaskedArray([1, 2], [False, True])
    expected = np.ma.MaskedArray([10, 21, 2], [False, False, True])
    assert_same(BOTH.grad([masked, [10, 20]], (3,)), expected)

    class Tagged(np.ndarray): ...

    found = BOTH.grad([None, np.arange(1, 3).view(Tagged)], (3,))
    assert_same(found, np.array([1, 2, 0]).view(Tagged))


def test_refusals():
    one, dy = ps.fuse(lambda x: x[1:]), np.ones(2)
    with refused("shape_mismatch", "dy has shape (2,)", "(3,)"):
        one.grad(dy, (4,))
    with refused("shape_mismatch", "dy[1] has shape (1,)", "(2,)"):
        BOTH.grad([dy, dy[1:]], (3,))
    with refused("length_mismatch", "dy has 1", "2 results"):
        BOTH.grad([dy], (3,))
    with refused("invalid_dtype", "dy holds no array"):
        BOTH.grad([None, None], (3,))
    for dtype in ("U2", "M8[s]", "V3"):
        with refused("invalid_dtype", "cannot be summed"):
            BOTH.grad([np.zeros(2, dtype)] * 2, (3,))
    with pytest.raises(TypeError, match="dy must be an array"):
        one.grad(None, (3,))
    with pytest.raises(TypeError, match="dy must be a list"):
        BOTH.grad(np.ones((2, 2)), (3,))
    with pytest.raises(MemoryError):
        ps.fuse(lambda x: x[:2]).grad(dy, (2**58,))
    with pytest.raises((MemoryError, ValueError)):
        ps.fuse(lambda x: x[:: 2**59]).grad(dy.astype("D"), (2**60,))


@pytest.mark.external
def test_bfloat16(isa):
    bfloat16 = needs.module("ml_dtypes").bfloat16
    for name in ("reflect", "repeat", "patches", "a bias", "a scalar"):
        check(JOBS[name][0], [JOBS[name][1]], bfloat16)


@pytest.mark.external
@for_all(RANDOM, st.sampled_from(["f2", "i2", "?"]), st.integers(2, 9), CASES[1], examples=150)
def test_dask_arrays_stay_lazy(drawn, dtype, chunk, left_out):
    da = needs.module("dask.array")

    def wrap(dy):
        return da.from_array(dy, [max(chunk, length // 2) for length in dy.shape])

    check(drawn.function, drawn.shapes, dtype, "C", drawn.integers, wrap, left_out)


@pytest.mark.external
def test_against_pytorch():
    torch = needs.module("torch")
    pad = torch.nn.functional.pad
    twins = {
        "crop to channels last": lambda x: x[:, 1:-1, 1:-1].permute(1, 2, 0),
        "phases": lambda x: torch.stack([x[::2, ::2], x[1::2, ::2], x[::2, 1::2]]),
        "roll": lambda x: x.roll((-3, 5), (1, 2)),
        "reflect": lambda x: pad(x, (3,) * 4, "reflect"),
        "edge, transposed": lambda x: pad(x[None], (2,) * 6, "replicate")[0].permute(2, 0, 1),
        "repeat": lambda x: x.repeat_interleave(2, 0).repeat_interleave(3, 1),
        "tile": lambda x: x.flip(0).repeat(3, 2),
        "patches": lambda x: x.unfold(0, 3, 2).unfold(1, 4, 1),
        "long windows": lambda x: x.unfold(0, 2500, 50),
        "a bias": lambda x: x.expand(9001, 30, 3),
    }
    torch.manual_seed(0)
    for name, twin in twins.items():
        function, shape = JOBS[name]
        x = torch.zeros(shape, dtype=torch.float64, requires_grad=True)
        dy = torch.randn(twin(x).shape)
        (expected,) = torch.autograd.grad(twin(x), x, dy.double())
        assert_same(ps.fuse(function).grad(dy, shape), expected.float().numpy(), name)
    with pytest.raises(TypeError, match=r"dy\[0\]"):
        BOTH.grad([torch.ones(2, requires_grad=True), None], (3,))

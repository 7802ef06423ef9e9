"""A cast warns or raises as NumPy's would, even of an element that no result has."""

import warnings

import numpy as np
import pytest

import pyslice as ps
from tests.fusion.plain import assert_fuses, by_plan, function_of, outcome
from tests.support.compare import assert_same
from tests.support.effort import share

# Each has a dtype, a value in it, and a dtype that cannot hold that value.
HARD_CASTS = [
    ("f4", np.nan, "i4"),
    ("f8", 1e300, "i2"),
    ("f8", 1e300, "f4"),
    ("f4", 1e-10, "f2"),
    ("i4", 70000, "f2"),
    (">f8", 1e300, "f4"),
    ("c16", 1e300, "c8"),
    ("c8", 1j, "f4"),
    ("U3", "a", "f4"),
]
SETTINGS = [("warn", "always"), ("ignore", "always"), ("raise", "always"), ("warn", "error")]


def holding(dtype, value, size=12):
    """Its first element is the value."""
    x = np.ones(size, dtype)
    x[0] = value
    return x


@pytest.mark.parametrize(("dtype", "value", "to"), HARD_CASTS)
@pytest.mark.parametrize(
    "text",
    [
        "x.astype(TO)",
        "x.astype(TO)[1:]",
        "x[1:].astype(TO)",
        "x.astype(TO)[:0]",
        "x[:0].astype(TO)",
        "(x.astype(TO), x)[1]",
        "np.split(x.astype(TO), 3)[1:]",
        "np.roll(x.astype(TO), 5)",
        "x.astype(TO).astype('f8')[::-2]",
        "ps.index[:1].update(x.astype(TO), 0)",
        "ps.index[::-1].update(np.zeros(12, TO), x)[:3]",
        "np.concatenate([x, x], dtype=TO, casting='unsafe')[1:12]",
    ],
)
def test_only_the_elements_that_are_cast_count(text, dtype, value, to):
    function = function_of(text.replace("TO", repr(to)))
    for state, action in SETTINGS:
        with np.errstate(all=state):
            assert_fuses(function, holding(dtype, value), action=action, note=(state, action))


def test_a_dropped_element_of_a_large_array_warns(isa, path):
    x = holding("f4", 1e30, 300_000)
    assert assert_fuses(lambda x: x.astype("f2")[::-1][:-1], x).warned
    assert not assert_fuses(lambda x: x[1:].astype("f2")[::-1], x).warned


def test_a_dropped_element_that_is_repeated_is_tried_once():
    fused = ps.fuse(lambda x: np.broadcast_to(x, (2**50, 2)).astype("f4")[0, :1])
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert_same(fused(np.array([1, 1e300])), np.ones(1, "f4"))


@pytest.mark.parametrize(("dtype", "value", "to"), HARD_CASTS)
@pytest.mark.parametrize("inner", ["ignore", "warn", "raise"])
def test_errstate_inside_the_function_covers_only_its_own_casts(inner, dtype, value, to):
    def guarded(x):
        with np.errstate(all=inner):
            return x.astype(to)

    harmless, hard = holding(dtype, 1), holding(dtype, value)
    for function in (
        lambda x, y: guarded(x),
        lambda x, y: [guarded(x), y.astype(to)],
        lambda x, y: [y.astype(to), guarded(x)[1:]],
    ):
        for outer in ("ignore", "warn", "raise"):
            with np.errstate(all=outer):
                assert_fuses(function, hard, harmless, note=outer)
                assert_fuses(function, harmless, hard, note=outer)


def test_a_callback_inside_the_function_is_called():
    def function(x):
        with np.errstate(over="call", call=lambda kind, _: kinds.add(kind)):
            return x.astype("f4")

    for call in (function, ps.fuse(function), by_plan(ps.fuse(function))):
        kinds = set()
        call(holding("f8", 1e300))
        assert kinds == {"overflow"}


def test_a_plan_follows_the_errstate_of_each_call():
    x = holding("f8", 1e300)
    with np.errstate(over="ignore"):
        plan = ps.fuse(lambda x: x.astype("f4")).plan(x.shape)
        assert not outcome(plan, x).warned
    assert outcome(plan, x).warned
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        plan(x)


@pytest.mark.parametrize(("dtype", "value", "to"), HARD_CASTS)
@pytest.mark.parametrize("size", [12, 100_000])
def test_a_cast_that_raises_has_written_nothing(size, dtype, value, to):
    def raising(x):
        with np.errstate(all="raise"):
            return x.astype(to)

    x = holding(dtype, value, size)[::-1]
    for cast, state, category in [
        (lambda x: x.astype(to), "raise", ResourceWarning),
        (lambda x: x.astype(to), "warn", RuntimeWarning),
        (lambda x: x.astype(to), "ignore", np.exceptions.ComplexWarning),
        (raising, "ignore", ResourceWarning),
    ]:

        def function(x, y, cast=cast):
            return [y.astype(">f8").astype(to), np.concatenate([y[:0].astype(to), cast(x)])]

        def strictly(call, *arrays, category=category, **keywords):
            warnings.simplefilter("error", category)
            return call(*arrays, **keywords)

        fused, y = ps.fuse(function), np.ones(size, "u1")
        for call in (fused, by_plan(fused)):
            outs = [np.zeros(size, to), np.zeros(size, to)]
            with np.errstate(all=state):
                expected = outcome(strictly, function, x, y)
                found = outcome(strictly, call, x, y, out=outs)
            assert bool(found.error) == bool(expected.error)
            assert_same(outs, [np.zeros(size, to)] * 2 if found.error else expected.result)


def edge_values(dtype):
    """Integers at each power of two, or floats of any bits, signalling NaNs among them."""
    if dtype.kind in "iub":
        near = [
            sign * 2**power + step for power in range(64) for step in (-1, 1) for sign in (1, -1)
        ]
        return np.array([n % 2**64 for n in [0, *near, 2**60 + 2**36 + 1]], "u8").astype(dtype)
    bits = np.random.default_rng(0).integers(0, 256, 4096, "u1")
    return np.concatenate([bits.view(dtype), np.array([0, -0.0, 0.5, 1, 255, np.inf], dtype)])


@pytest.mark.parametrize("first", "?bBhHiIqQefdF")
def test_two_casts_are_never_mistaken_for_one(first, tier):
    x, codes = edge_values(np.dtype(first)), "?bBhHiIqQefdF"
    pairs = [(middle, last) for middle in codes for last in codes]
    for middle, last in share(pairs, tier.count(len(pairs)), first):
        text = f"x.astype({middle!r})[::-1].astype({last!r})"
        assert_fuses(function_of(text), x, note=text)

"""Random functions give what NumPy gives, by the call and by a plan."""

import random

import numpy as np
import pytest

import pyslice as ps
from tests.fusion.plain import assert_alike, assert_fuses, outcome
from tests.support.arrays import LAYOUTS, NUMBERS, OTHERS, as_list, filled, root
from tests.support.compare import assert_same
from tests.support.effort import for_all
from tests.support.functions import CALLS, COMMON_DTYPES, draw_function, functions

ANY_DTYPES = NUMBERS + OTHERS
FLOATS = [np.nan, np.inf, -np.inf, 1e300, 1e30, 70000.0, -1.5, 1e-6, 1e-300, -0.0]


def check(drawn, arrays=None, **options):
    arrays = arrays or drawn.inputs()
    return assert_fuses(drawn.function, *arrays, note=drawn, **options, **drawn.integers)


@for_all(functions(), examples=1500)
def test_any_function(drawn):
    assert check(drawn).error is None


def test_every_call_is_drawn_and_refused():
    for call in CALLS:
        drawn = [draw_function(seed, calls=[call], lines=1, faulty=seed % 2) for seed in range(12)]
        assert any(check(each).error is None and " = " in each.source for each in drawn) or (
            call == "permute_dims" and not hasattr(np, call)
        )


def test_a_refusal_is_of_numpys_class(tier):
    errors = [check(draw_function(seed, faulty=True)).error for seed in range(tier.count(2000))]
    assert sum(error is not None for error in errors) > len(errors) // 4


def test_one_plan_serves_any_dtypes_and_layouts(tier):
    for seed in range(tier.count(600)):
        drawn, rng = draw_function(seed), random.Random(seed)
        fused = ps.fuse(drawn.function)
        plan = fused.plan(*drawn.shapes, **drawn.integers)
        for _ in range(4):
            usual = rng.choice(ANY_DTYPES)
            dtypes = [rng.choice([usual, usual, rng.choice(ANY_DTYPES)]) for _ in drawn.shapes]
            arrays = drawn.inputs(dtypes, rng.choices(list(LAYOUTS), k=len(dtypes)))
            expected = outcome(drawn.function, *arrays, **drawn.integers)
            if expected.error:  # A bad value is met last, and so may lose to a bad dtype.
                expected = expected._replace(error=Exception())
            assert_alike(outcome(fused, *arrays, **drawn.integers), expected, (drawn, dtypes))
            assert_alike(outcome(plan, *arrays), expected, ("plan", drawn, dtypes))


def test_reshapes_between_other_calls(tier):
    """These cut a region the most."""
    calls = ["index", "transpose", "reshape", "roll", "pad", "sliding_window_view", "update"]
    for seed in range(tier.count(1000)):
        shape = random.Random(seed).choice([(60,), (12, 30), (8, 9, 10), (35, 6), (4, 6, 5, 3)])
        drawn = draw_function(seed, lines=8, calls=calls, dtypes=["i4"], shapes=[shape])
        check(
            drawn, [LAYOUTS[drawn.layouts[0]](np.arange(np.prod(shape), dtype="i4").reshape(shape))]
        )


def test_every_instruction_set_and_path(isa, path, tier):
    for _ in range(tier.count(100)):
        shape = path.choice([(70, 67, 3), (3, 50, 90), (130, 140), (9000,), (5, 4, 33, 16)])
        seed = path.getrandbits(32)
        check(draw_function(seed, dtypes=COMMON_DTYPES, shapes=[shape] * path.randint(1, 2)))


def with_a_hard_value(array, rng):
    if array.size and array.dtype.kind in "fc" and array.flags.writeable:
        with np.errstate(all="ignore"):
            array.flat[rng.randrange(array.size)] = np.float64(rng.choice(FLOATS))
    return array


@pytest.mark.parametrize(
    ("state", "action"), [("warn", "always"), ("raise", "always"), ("warn", "error")]
)
def test_casts_warn_as_in_numpy(state, action, tier):
    calls = ["astype", "astype", "astype", "index", "concatenate", "roll", "split", "pad", "update"]
    dtypes = ["f8", "f8", "f4", "f4", "f2", "i4", "u1", "c16"]
    noticed = 0
    for seed in range(count := tier.count(1000)):
        drawn, rng = draw_function(seed, calls=calls, dtypes=dtypes), random.Random(seed)
        arrays = [with_a_hard_value(x, rng) for x in drawn.inputs()]
        with np.errstate(all=state):
            expected = check(drawn, arrays, action=action)
        noticed += bool(expected.warned or expected.error)
    assert noticed > count // 10


def test_out_in_any_layout(tier):
    layouts = [make for name, make in LAYOUTS.items() if name != "broadcast"]
    for seed in range(tier.count(1000)):
        drawn, rng = draw_function(seed), random.Random(seed)
        arrays, fused = drawn.inputs(), ps.fuse(drawn.function)
        expected = outcome(drawn.function, *arrays, **drawn.integers).result
        plan = fused.plan(*drawn.shapes, **drawn.integers)
        for call, integers in [(fused, drawn.integers), (plan, {})]:
            makers = rng.choices(layouts, k=len(as_list(expected)))
            pairs = list(zip(makers, as_list(expected), strict=True))
            outs = [make(filled(x.shape, x.dtype, 50)) for make, x in pairs]
            out = outs[0] if isinstance(expected, np.ndarray) else outs
            assert outcome(call, *arrays, out=out, **integers).result is out, drawn
            for found, (make, wanted) in zip(outs, pairs, strict=True):
                assert_same(root(found), root(make(wanted)), drawn)  # and nothing around it

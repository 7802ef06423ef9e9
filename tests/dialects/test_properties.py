"""Every op's view, copy, shape and gradient agree with NumPy's indexing, on every layout."""

from functools import partial

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

import pyslice as ps
from tests.support import reference, strategies
from tests.support.arrays import LAYOUTS, NUMBERS, as_list, filled, positions, root
from tests.support.cases import RECIPES, may_be_wide
from tests.support.compare import assert_same, refused
from tests.support.drawing import Draw
from tests.support.ops import CONSTRUCTORS, name_of
from tests.support.reference import REFERENCE

EXAMPLES = 25


def check_view(op, x, expected):
    views = op(x)
    assert_same(views, expected)
    for view, wanted in zip(as_list(views), as_list(expected), strict=True):
        assert root(view) is root(x)
        assert view.flags.writeable == x.flags.writeable
        if view.size:
            assert view.ctypes.data == wanted.ctypes.data
            long_axes = [length > 1 for length in view.shape]
            assert np.array_equal(*(np.compress(long_axes, y.strides) for y in (view, wanted)))


def check_copy(op, x, expected):
    copies = op(x, copy=True)
    assert_same(copies, expected)
    for copy in as_list(copies):
        assert copy.flags.c_contiguous and copy.flags.writeable
        assert not np.may_share_memory(copy, x)


def check_shape(op, shape, expected):
    is_split = isinstance(expected, list)
    assert op.shape(shape) == ([y.shape for y in expected] if is_split else expected.shape)


def check_gradient(op, shape, taken, dtype, layout):
    dys = [layout(filled(y.shape, dtype, first=7 * n)) for n, y in enumerate(as_list(taken))]
    found = op.grad(dys if isinstance(taken, list) else dys[0], shape, dtype=dtype)
    assert_same(found, reference.gradient(as_list(taken), dys, shape, dtype))


def check_refusal(constructor, args, x):
    """Every way to run it refuses, and for one reason."""
    with pytest.raises(ps.SliceError) as caught:
        constructor(**args)(x)
    code = caught.value.code
    with refused(code):
        constructor(**args)(x, copy=True)
    with refused(code):
        constructor(**args).grad([] if constructor._is_split else x, x.shape, dtype=x.dtype)
    if constructor is ps.nd4j.StridedSlice:
        inferred = model_of(constructor, args | {"is_running": False})(x)
        if inferred is not None:
            check_shape(constructor(**args), x.shape, inferred)
            return
    with refused(code):
        constructor(**args).shape(x.shape)


def model_of(constructor, args):
    """Return the reference as a function of x, which gives None for a refusal."""
    restatement = REFERENCE[constructor.dialect][constructor.name]
    return partial(reference.run, [partial(restatement, **args)])


def rare_cases(constructor):
    """Return cases that a few examples could miss: a refusal, and overlapping pieces if any."""
    found = {}
    for seed in range(150):
        draw = Draw(seed, may_be_wide(constructor.dialect))
        args = RECIPES[constructor.dialect][constructor.name](draw)
        x = positions(draw.shape)
        taken = model_of(constructor, args)(x)
        if taken is None:
            found.setdefault("refused", (args, x))
        elif sum(y.size for y in as_list(taken)) > x.size:
            found.setdefault("overlapping", (args, x))
        if found and not constructor._is_split:
            break
    assert "refused" in found
    return found.values()


@st.composite
def arguments_and_input(draw, constructor):
    args, shape = draw(strategies.arguments(constructor.dialect, constructor.name))
    return args, draw(strategies.inputs(shape))


@pytest.mark.parametrize("constructor", CONSTRUCTORS, ids=name_of)
def test_view_copy_shape_and_gradient(constructor, tier):
    counted = set()

    @settings(max_examples=tier.count(EXAMPLES), suppress_health_check=list(HealthCheck))
    @given(arguments_and_input(constructor), st.sampled_from(NUMBERS))
    def check(case, dy_dtype):
        args, drawn = case
        model, shape = model_of(constructor, args), drawn.shape
        taken = model(positions(shape))
        if taken is None:
            check_refusal(constructor, args, drawn)
        else:
            op = constructor(**args)
            check_shape(op, shape, taken)
            for x in (drawn, *(layout(drawn) for layout in LAYOUTS.values())):
                expected = model(x)
                check_view(op, x, expected)
                check_copy(op, x, expected)
            for layout in LAYOUTS.values():
                check_gradient(op, shape, taken, dy_dtype, layout)
        # Refused, empty and scalar cases are checked on the way, but do not count as examples.
        assume(taken is not None and drawn.size > 1 and any(y.size for y in as_list(taken)))
        counted.add(repr((args, shape, drawn.strides, drawn.dtype, dy_dtype)))

    for case in rare_cases(constructor):
        check = example(case, np.dtype("f4"))(check)
    check()
    assert len(counted) > tier.count(EXAMPLES) / 2


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_what_its_name_says(name):
    x = LAYOUTS[name](filled((2, 3, 4), "i4"))
    strides = {
        "C": (48, 16, 4),
        "Fortran": (4, 8, 24),
        "transposed": (12, 4, 24),
        "strided": (384, 64, 8),
        "reversed": (-48, -16, -4),
        "broadcast": (0, 4, 0),
        "unaligned": (60, 20, 5),
    }
    assert (x.shape, x.strides, x.flags.aligned) == ((2, 3, 4), strides[name], name != "unaligned")

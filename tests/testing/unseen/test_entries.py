"""Each wrong kernel fails on its witness, and its twin is right there and on random calls."""

import math
import random

import numpy as np
import pytest

import pyslice as ps
from tests.support.cases import RECIPES, may_be_wide
from tests.support.drawing import Draw
from tests.testing.unseen import KERNELS as FIRST
from tests.testing.unseen.second import KERNELS as SECOND

KERNELS = FIRST + SECOND
DTYPES = ["float32", "float16", "int64", "int32", "uint8"]
LENGTHS = [0, 1, 2, 3, 4, 8, 9, 16, 20, 32, 33, 48, 64, 70, 130, 1024, 5000]
each_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)


def values(shape, dtype, rng):
    """Draw any bits, but for floats whose sums would not be finite."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    x = np.frombuffer(rng.bytes(size), dtype).reshape(shape).copy()
    if x.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            x[~(np.abs(x) < np.finfo(dtype).max / 64)] = 1
    return x


def agrees(function, role, op, shape, index, dtype, value_shape=None, *, rng):
    """Compare one call with NumPy's indexing."""
    if role == "shape":
        return function(shape, **op.args) == np.broadcast_to(False, shape)[index].shape
    split = isinstance(index, list)
    indices = index if split else [index]
    x = values(shape, dtype, rng)
    pieces = [np.asarray(x[each]) for each in indices]
    if role == "kernel":
        result = function(x.copy(), **op.args)
        results, expected = result if split else [result], pieces
    elif role == "grad":
        dx = np.zeros_like(x)
        for each, piece in zip(indices, pieces, strict=True):
            np.add.at(dx.reshape(-1), np.arange(x.size).reshape(shape)[each], piece)
        results, expected = [function(pieces if split else pieces[0], shape, **op.args)], [dx]
    else:
        value = values(pieces[0].shape if value_shape is None else value_shape, dtype, rng)
        results, expected = [function(x.copy(), value, **op.args)], [x]
        x[index] = value
    return len(results) == len(expected) and all(
        result.dtype == wanted.dtype and np.array_equal(result, wanted)
        for result, wanted in zip(results, expected, strict=True)
    )


@each_kernel
def test_only_the_wrong_one_fails_on_the_witness(kernel):
    def outcomes(function):
        rng = np.random.default_rng(0)
        return [agrees(function, kernel.role, *call, rng=rng) for call in kernel.witness]

    earlier = [True] * (len(kernel.witness) - 1)
    assert outcomes(kernel.wrong()) == [*earlier, False]
    assert outcomes(kernel.right()) == [*earlier, True]
    assert kernel.role == "shape" or all(math.prod(call.shape) <= 2**20 for call in kernel.witness)


def random_calls(kernel, count):
    """Yield valid calls, on small shapes and on shapes near the witness's."""
    sample, rng = kernel.witness[-1], random.Random(kernel.name)
    for number in range(count):
        draw = Draw(f"{kernel.name} {number}", may_be_wide(sample.op.dialect))
        draw.faulty = False
        if number % 2:
            draw.shape = [rng.choice([old, old, rng.choice(LENGTHS)]) for old in sample.shape]
        shape = tuple(draw.shape)
        if kernel.role != "shape" and max(math.prod(shape), *shape, 0) > 2**19:
            continue
        try:
            args = RECIPES[sample.op.dialect][sample.op.name](draw)
            op = sample.op if number % 4 == 3 else kernel.op_class(**args)
            plan = op.plan(shape)
        except ps.SliceError:
            continue
        index = [each.index for each in plan] if isinstance(plan, list) else plan.index
        yield op, shape, index, rng.choice([sample.dtype, rng.choice(DTYPES)])


@each_kernel
def test_the_twin_is_right_on_random_calls(kernel, tier):
    twin, rng = kernel.right(), np.random.default_rng(0)
    calls = list(random_calls(kernel, tier.count(100)))
    assert calls
    for call in calls:
        assert agrees(twin, kernel.role, *call, rng=rng), call

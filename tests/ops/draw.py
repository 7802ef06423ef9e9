"""Hypothesis strategies for arrays of every dtype and layout, and for indices on them."""

import math

import numpy as np
from hypothesis import strategies as st

RECORD = np.dtype([("a", "u1"), ("b", "<f4"), ("c", "i2", (2,))])
GAPPED = np.dtype({"names": ["a", "b"], "formats": ["u1", "u2"], "offsets": [0, 4], "itemsize": 8})
NUMBERS = [np.dtype(code) for code in [*"bBhHiIqQefdFDgG", ">i2", ">f4", ">f8"]]
OTHERS = [np.dtype(code) for code in ["?", "S3", "U2", "S7", "M8[s]", "m8[ms]", "V5", "O"]]
OTHERS += [RECORD, GAPPED, np.dtype([("a", "O"), ("b", "i4")])]
if hasattr(np.dtypes, "StringDType"):
    OTHERS.append(np.dtypes.StringDType())

dtypes = st.sampled_from(NUMBERS + OTHERS)
shapes = st.lists(st.sampled_from([3, 1, 2, 4, 5, 7, 0, 2, 3, 9]), max_size=4).map(tuple)
axis_shapes = shapes.filter(len)
HUGE = [2**31 - 1, 2**31, 2**32, 2**63 - 1, 2**63, 10**30]
huge = st.sampled_from(HUGE + [-value for value in HUGE] + [-(2**63) - 1])


def filled(shape, dtype, first=1):
    """Elements that differ from their neighbours and from zero, as far as the dtype allows."""
    numbers = (np.arange(math.prod(shape)) + first) % 120 + 1
    dtype = np.dtype(dtype)
    if dtype.names:
        result = np.zeros(numbers.shape, dtype)
        for name in dtype.names:
            result[name].T[...] = numbers
    elif dtype.kind == "V":
        result = np.repeat(numbers.astype("u1"), dtype.itemsize).view(dtype)
    else:
        result = (numbers % 3 if dtype.kind == "b" else numbers).astype(dtype)
    return result.reshape(shape)


@st.composite
def laid_out(draw, values):
    """A writable copy of `values`: permuted, stepped, reversed, unaligned or in a record."""
    shape, dtype = values.shape, values.dtype
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in shape]
    outer = [shape[axis] * abs(steps[axis]) for axis in order]
    if dtype.hasobject or draw(st.integers(0, 2)):
        base = np.zeros(outer, dtype)
    else:
        base = np.zeros(outer, [("pad", "u1", (draw(st.integers(1, 3)),)), ("x", dtype)])["x"]
    array = base.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]
    array[...] = values
    return array


@st.composite
def arrays(draw, shape=None, dtype=None, first=1):
    shape = draw(shapes) if shape is None else shape
    return draw(laid_out(filled(shape, draw(dtypes) if dtype is None else dtype, first)))


@st.composite
def inputs(draw, shape=None):
    """Also read-only arrays that repeat their elements through strides of 0."""
    shape = draw(shapes) if shape is None else shape
    if draw(st.integers(0, 7)):
        return draw(arrays(shape))
    return np.broadcast_to(draw(arrays(tuple(draw(st.sampled_from([1, n])) for n in shape))), shape)


def slices(length):
    bound = st.none() | st.integers(-length - 2, length + 2) | huge
    step = st.sampled_from([None, 1, -1, 2, -2, 3, -3]) | st.sampled_from([1, -1]) | huge
    wide = st.builds(slice, st.none(), st.none(), step)
    return wide | st.builds(slice, bound, st.none(), step) | st.builds(slice, bound, bound, step)


@st.composite
def indices(draw, shape):
    """A basic index that is valid on `shape`."""
    entries = [
        draw(st.integers(-n, n - 1) if n and draw(st.integers(0, 4)) == 4 else slices(n))
        for n in shape
    ]
    first = draw(st.integers(0, len(shape)))
    if draw(st.booleans()):
        entries[first : draw(st.integers(first, len(shape)))] = [...]
    elif draw(st.booleans()):
        del entries[first:]
    for _ in range(draw(st.sampled_from([0, 0, 1, 2]))):
        entries.insert(draw(st.integers(0, len(entries))), None)
    return tuple(entries)


@st.composite
def cuts(draw, shape):
    """An axis, and ascending positions on it."""
    axis = draw(st.integers(-len(shape), len(shape) - 1))
    return axis, sorted(draw(st.lists(st.integers(0, shape[axis]), max_size=4)))

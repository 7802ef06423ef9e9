"""Hypothesis strategies for arrays, for indices on them, and for the arguments of any op."""

import functools

import numpy as np
from hypothesis import strategies as st

from tests.support.arrays import NUMBERS, OTHERS, filled, laid_out
from tests.support.cases import RECIPES, may_be_wide
from tests.support.drawing import Draw

dtypes = st.sampled_from(NUMBERS + OTHERS)
shapes = st.lists(st.sampled_from([3, 1, 2, 4, 5, 7, 0, 2, 3, 9]), max_size=4).map(tuple)
axis_shapes = shapes.filter(len)
HUGE = [2**31 - 1, 2**31, 2**32, 2**63 - 1, 2**63, 10**30]
huge = st.sampled_from(HUGE + [-value for value in HUGE] + [-(2**63) - 1])
axis_steps = st.sampled_from([1, 1, 1, -1, 2, -3])
paddings = st.sampled_from([0] * 6 + [1, 2, 3])


@st.composite
def arrays(draw, shape=None, dtype=None, first=1):
    """Writable, and in any mixture of layouts."""
    shape = draw(shapes) if shape is None else shape
    values = filled(shape, draw(dtypes) if dtype is None else dtype, first)
    order = draw(st.permutations(range(len(shape))))
    return laid_out(values, order, [draw(axis_steps) for _ in shape], draw(paddings))


@st.composite
def inputs(draw, shape=None):
    """Also read-only arrays that repeat their elements through strides of 0."""
    shape = draw(shapes) if shape is None else shape
    if draw(st.integers(0, 7)):
        return draw(arrays(shape))
    return np.broadcast_to(draw(arrays(tuple(draw(st.sampled_from([1, n])) for n in shape))), shape)


@functools.cache  # making a strategy costs far more than drawing from it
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
def split_points(draw, shape):
    """An axis, and ascending positions on it."""
    axis = draw(st.integers(-len(shape), len(shape) - 1))
    return axis, sorted(draw(st.lists(st.integers(0, shape[axis]), max_size=4)))


class ShrinkingDraw(Draw):
    """Takes its choices from Hypothesis. The simplest are a low rank and no rare event."""

    def __init__(self, draw, may_be_wide):
        self.draw = draw
        super().__init__(0, may_be_wide)

    def getrandbits(self, count):
        return self.draw(st.integers(0, 2**count - 1))

    def random(self):
        return self.getrandbits(7) / 2**7

    def chance(self, probability):
        return 1 - self.random() <= probability


@st.composite
def arguments(draw, dialect, name):
    """An op's arguments and the input's shape, which are valid more often than not."""
    source = ShrinkingDraw(draw, may_be_wide(dialect))
    return RECIPES[dialect][name](source), tuple(source.shape)

"""Seeded slices, splits and chains, with NumPy's answers to them."""

import itertools
from typing import NamedTuple

import numpy as np

import pyslice as ps
from tests.support import reference, steps
from tests.support.arrays import as_list, numbered, positions
from tests.support.drawing import Draw
from tests.support.effort import EFFORT

# Another library's array meets only an op's plan, so one dialect is enough.
SLICES = [*[ps.numpy.Index] * 8, ps.numpy.Squeeze, ps.numpy.ExpandDims, ps.numpy.Flip]
SPLITS = [ps.numpy.Split, ps.numpy.ArraySplit] * 3


class Case(NamedTuple):
    op: ps.Op
    shape: tuple
    steps: list
    rng: Draw

    def pieces(self, x):
        """NumPy's answer, as a list even for a slice."""
        return as_list(steps.expected(self.steps, x))

    def listed(self, result):
        return result if self.op._is_split else [result]

    def given(self, items):
        """`out` or `dy`, in the form that the op takes."""
        return items if self.op._is_split else items[0]

    def array(self, dtype="f4"):
        return numbered(self.shape, dtype)

    def dys(self, dtype="f4"):
        return [np.array(piece, dtype) for piece in self.pieces(self.array())]

    def gradient(self, dys, dtype="f4"):
        return reference.gradient(self.pieces(positions(self.shape)), dys, self.shape, dtype)


def valid_cases(constructors, longest):
    for seed in itertools.count():
        draw = Draw(seed, may_be_wide=True)
        draw.shape = [draw.length(longest) for _ in draw.shape[:3]]
        drawn, shape = steps.draw_steps(draw, draw.choice([1, 1, 1, 2, 2, 3]), constructors)
        if steps.expected(drawn, positions(shape)) is not None:
            yield Case(steps.chain(drawn) if drawn[1:] else drawn[0].op, shape, drawn, draw)


def cases(count, *, splits=True, longest=9):
    return itertools.islice(valid_cases(SLICES + SPLITS * splits, longest), count * EFFORT)

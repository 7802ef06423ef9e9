"""Seeded ops, each with the same selection written in NumPy."""

import math
import random
from collections.abc import Callable
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pytest

import pyslice as ps


class Case(NamedTuple):
    op: ps.Op
    shape: tuple
    is_split: bool
    pieces: Callable  # NumPy's answer, as a list even for a slice
    rng: random.Random

    def listed(self, result):
        return result if self.is_split else [result]

    def given(self, items):
        """`out` or `dy`, in the form that the op takes."""
        return items if self.is_split else items[0]

    def array(self, dtype="f4"):
        return numbered(self.shape, dtype)

    def dys(self, dtype="f4"):
        return [np.array(piece, dtype) for piece in self.pieces(self.array())]

    def gradient(self, dys, dtype="f4"):
        total = np.zeros(math.prod(self.shape), dtype)
        for places, dy in zip(self.pieces(numbered(self.shape, int)), dys, strict=True):
            if dy is not None:
                total[places.ravel() - 1] += np.asarray(dy).ravel()
        return total.reshape(self.shape)


def numbered(shape, dtype="f4"):
    return np.arange(1, math.prod(shape) + 1).astype(dtype).reshape(shape)


def draw_index(rng, shape, *, integers=True):
    entries = []
    for length in shape:
        if rng.random() < 0.1:
            entries.append(None)
        if integers and length and rng.random() < 0.2:
            entries.append(rng.randrange(-length, length))
            continue
        step = rng.choice([1, 1, -1, -1, 2, -2, 3, -5])
        low, high = sorted(rng.randint(0, length + 1) for _ in range(2))
        bounds = [rng.choice([None, low]), rng.choice([None, high])]
        entries.append(slice(*bounds[:: 1 if step > 0 else -1], step))
    return (*entries, ...)


def draw(seed, *, splits=True, longest=9):
    rng = random.Random(seed)
    lengths = [0, 1, *list(range(2, longest + 1)) * 3]
    shape = tuple(rng.choice(lengths) for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 3, 3])))
    indices = [draw_index(rng, shape)]
    middle = np.empty(shape)[indices[0]].shape
    if not (splits and shape and rng.random() < 0.4):
        op = ps.index[indices[0]]
        if rng.random() < 0.3:
            indices.append(draw_index(rng, middle))
            op = op.then(ps.index[indices[1]])
        return Case(op, shape, False, lambda x: [_index_all(x, indices)], rng)
    before = indices if middle and rng.random() < 0.4 else []
    source = middle if before else shape
    axis = rng.randrange(len(source))
    cuts = [rng.randint(0, source[axis]) for _ in range(rng.randint(0, 3))]
    cuts = cuts if rng.random() < 0.2 else sorted(cuts)  # cuts that go back make pieces overlap
    after = [draw_index(rng, source, integers=False)] if rng.random() < 0.3 else []
    split = ps.numpy.Split(cuts, axis)
    op = ps.Chain([*(ps.index[each] for each in before), split, *(ps.index[i] for i in after)])

    def pieces(x):
        return [_index_all(each, after) for each in np.split(_index_all(x, before), cuts, axis)]

    return Case(op if before or after else split, shape, True, pieces, rng)


def _index_all(x, indices):
    for index in indices:
        x = x[index]
    return x


def cases(count, **options):
    return (draw(seed, **options) for seed in range(count))


def assert_same(found, expected, note=""):
    """In class, shape, dtype, values and mask."""
    assert type(found) is type(expected), note
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype), note
    assert found.tolist() == expected.tolist(), note


def assert_all_same(found, expected, note=""):
    assert type(found) is list, note
    for each, wanted in zip(found, expected, strict=True):
        assert_same(each, wanted, note)


@contextmanager
def refused(code, match=None):
    with pytest.raises(ps.SliceError, match=match) as caught:
        yield
    assert caught.value.code == code

"""Checks a translation by running both sides on every small shape."""

import itertools
import math
import os

import numpy as np

import pyslice as ps

LONGEST = 9

# By default a sweep takes a share of its cases, a different one for each pair of dialects.
FULL = bool(os.environ.get("PYSLICE_TEST_FULL"))


def share(cases, count, seed):
    if FULL or len(cases) <= count:
        return cases
    picks = np.random.default_rng(list(seed.encode())).choice(len(cases), count, replace=False)
    return [cases[index] for index in picks]


def fitting_shapes(shape, longest=LONGEST):
    def lengths(dim):
        if isinstance(dim, int):
            return [dim]
        low, high = (dim.min, dim.max) if isinstance(dim, ps.Dim) else (0, None)
        return range(low, min(low + longest, math.inf if high is None else high) + 1)

    for concrete in itertools.product(*map(lengths, shape)):
        names = {(dim, n) for dim, n in zip(shape, concrete, strict=True) if isinstance(dim, str)}
        if len(names) == len(dict(names)):
            yield concrete


def outcome(op, shape):
    """The shapes and elements of the result, or None for a refusal."""
    try:
        result = op(np.arange(math.prod(shape)).reshape(shape))
    except ps.SliceError:
        return None
    if isinstance(result, list):
        return [(piece.shape, piece.tolist()) for piece in result]
    return result.shape, result.tolist()


def checked(op, dialect, shape, shapes=None, **options):
    """The translation once it has passed, or the code with which it was refused."""
    shapes = list(fitting_shapes(shape) if shapes is None else shapes)
    expected = [outcome(op, concrete) for concrete in shapes]
    try:
        chain = op.to(dialect, shape, **options)
    except ps.SliceError as error:
        if error.code != "untranslatable":
            assert expected == [None] * len(shapes), (op, shape, error)
        return error.code
    assert {part.dialect for part in chain.ops} <= {dialect}
    for concrete, result in zip(shapes, expected, strict=True):
        if result is not None:
            assert outcome(chain, concrete) == result, (op, chain, shape, concrete)
    return chain

"""Ops paired with the reference's restatement of them, alone and in chains."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pyslice as ps
from tests.support import reference
from tests.support.arrays import as_list, positions
from tests.support.cases import RECIPES


class Step(NamedTuple):
    op: ps.Op
    model: Callable  # from an array to an array, or to a list of them


def step(constructor, **args):
    model = reference.REFERENCE[constructor.dialect][constructor.name]
    return Step(constructor(**args), partial(model, **args))


def index(*entries):
    return Step(ps.index[entries], partial(reference.take, index=entries))


def chain(steps):
    return ps.Chain([each.op for each in steps])


def expected(steps, x):
    """The reference's result, or None for a refusal."""
    return reference.run([each.model for each in steps], x)


def draw_step(draw, constructor):
    """One that can be constructed. It may change `draw.shape` to suit it."""
    for _ in range(100):
        args = RECIPES[constructor.dialect][constructor.name](draw)
        with contextlib.suppress(ps.SliceError):
            return step(constructor, **args)
    raise AssertionError(f"{constructor} refuses all its arguments")


def draw_steps(draw, count, constructors):
    """A chain and its shape. It has one split at most, and ends early where it is refused."""
    steps = [draw_step(draw, draw.choice(constructors))]
    shape = tuple(draw.shape)
    while len(steps) < count:
        result = expected(steps, positions(shape))
        if result is None or not as_list(result):
            break
        draw.shape = list(as_list(result)[0].shape)
        has_split = isinstance(result, list)
        choices = [each for each in constructors if not (has_split and each._is_split)]
        steps.append(draw_step(draw, draw.choice(choices)))
    return steps, shape

"""Ops that may or may not hold a split."""

from typing import Any

from pyslice._pyslice import Chain, Op, Plan


def plans_of(op: Op, shape: tuple[int, ...]) -> list[Plan]:
    """One for each piece; a slice has one piece."""
    plans = op.plan(shape)
    return plans if isinstance(plans, list) else [plans]


def shapes_of(op: Op, shape: tuple[Any, ...] | None) -> list[tuple[Any, ...] | None]:
    shapes = op.shape(shape)
    return shapes if isinstance(shapes, list) else [shapes]


def around_split(op: Op) -> tuple[Chain, Op, Chain]:
    """The ops in front of a chain's split, the split, and the ops after it."""
    ops = op.ops
    place = next(place for place, each in enumerate(ops) if each._is_split)
    return Chain(ops[:place]), ops[place], Chain(ops[place + 1 :])

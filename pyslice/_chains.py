"""These helpers work on any op, be it a slice or a split, and plain or a chain."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeAlias

from pyslice._pyslice import (
    MAX_ENTRIES,
    UNKNOWN,
    Chain,
    Op,
    Plan,
    SliceError,
    expressions_of,
    number_args,
)

Shape: TypeAlias = tuple[int, ...]  # Every length in it is a number.

# These three read what the extension keeps out of an op's and a plan's public members.
# `has_split` says whether an op, or each op of a class, gives a list of pieces.
has_split: Callable[[Op | type[Op]], bool] = attrgetter("_is_split")
# `kind_of` gives the OpKind of a plain op or of its class.
kind_of: Callable[[Op | type[Op]], int] = attrgetter("_kind")
# `axis_sources` gives the input's axis for each axis of a plan's result, or NO_SOURCE.
axis_sources: Callable[[Plan], tuple[int, ...]] = attrgetter("_sources")


def plans_of(op: Op, shape: Shape) -> list[Plan]:
    """Return a plan for each piece. A slice has one piece."""
    plans = op.plan(shape)
    return plans if isinstance(plans, list) else [plans]


def shapes_of(op: Op, shape: tuple[Any, ...] | None) -> list[tuple[Any, ...] | None]:
    """Return a shape for each piece. A slice has one piece."""
    shapes = op.shape(shape)
    return shapes if isinstance(shapes, list) else [shapes]


def around_split(op: Op) -> tuple[Chain, Op, Chain]:
    """Return the ops in front of a chain's split, the split, and the ops after it."""
    ops = op.ops
    place = next(place for place, each in enumerate(ops) if has_split(each))
    return Chain(ops[:place]), ops[place], Chain(ops[place + 1 :])


def has_expressions(op: Op) -> bool:
    """Return whether any bound is an expression."""
    return any(map(expressions_of, op.ops))


def has_unknown(op: Op) -> bool:
    """Return whether any argument holds ps.UNKNOWN. An expression does not count."""
    for each in op.ops:
        expressions = expressions_of(each)
        known = len(expressions.terms) if expressions else 0
        if sum(map(_count_unknown, number_args(each).values())) > known:
            return True
    return False


def unknown_args(op: Op) -> list[str]:
    """Return the names of a plain op's arguments that hold an expression or ps.UNKNOWN."""
    return [name for name, value in number_args(op).items() if _count_unknown(value)]


def _count_unknown(value: object) -> int:
    if not isinstance(value, tuple):
        return 1 if value is UNKNOWN else 0
    count = value.count(UNKNOWN)
    if len(value) <= MAX_ENTRIES:  # A longer tuple is no index, and so holds no slices.
        for entry in value:
            if type(entry) is slice:
                count += (entry.start, entry.stop, entry.step).count(UNKNOWN)
    return count


def require_known(op: Op, *, or_expression: bool = False) -> None:
    """Refuse an op that holds ps.UNKNOWN, or an expression unless `or_expression` allows that."""
    for each in op.ops:
        if (unknown := unknown_args(each)) and (not or_expression or has_unknown(each)):
            hint = "" if has_unknown(each) else "; op.bind gives its names values"
            raise SliceError(
                f"{each.dialect}.{each.name}: {unknown[0]} is only known at run time{hint}",
                "unknown_value",
            )

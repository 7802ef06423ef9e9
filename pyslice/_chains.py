"""Questions about any op: a slice or a split, plain or a chain."""

from typing import Any, TypeAlias

from pyslice._pyslice import UNKNOWN, Chain, Op, Plan, SliceError

Shape: TypeAlias = tuple[int, ...]  # a shape in which every length is a number


def plans_of(op: Op, shape: Shape) -> list[Plan]:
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


def has_expressions(op: Op) -> bool:
    return any(each._bounds is not None for each in op.ops)


def has_unknown(op: Op) -> bool:
    """Whether it holds a ps.UNKNOWN. An expression is none."""
    return any(each._bounds.has_unknown if each._bounds else unknown_args(each) for each in op.ops)


def unknown_args(op: Op) -> list[str]:
    """The arguments of a plain op that hold an expression or ps.UNKNOWN (in an index, "?")."""
    op = op._bounds.plain if op._bounds else op
    listed: dict[str, Any] = {
        k: v if isinstance(v, tuple | str) else (v,) for k, v in op.args.items()
    }
    return [k for k, v in listed.items() if ("?" if isinstance(v, str) else UNKNOWN) in v]


def require_known(op: Op, *, or_expression: bool = False) -> None:
    for each in op.ops:
        if (unknown := unknown_args(each)) and (not or_expression or has_unknown(each)):
            hint = "" if has_unknown(each) else "; op.bind gives its names values"
            raise SliceError(
                f"{each.dialect}.{each.name}: {unknown[0]} is only known at run time{hint}",
                "unknown_value",
            )

"""Questions about any op: a slice or a split, plain or a chain."""

from typing import Any

from pyslice._pyslice import UNKNOWN, Chain, Op, Plan, SliceError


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


def unknown_args(op: Op) -> list[str]:
    """The arguments of a plain op that hold ps.UNKNOWN, which an index writes as "?"."""
    listed: dict[str, Any] = {
        k: v if isinstance(v, tuple | str) else (v,) for k, v in op.args.items()
    }
    return [k for k, v in listed.items() if ("?" if isinstance(v, str) else UNKNOWN) in v]


def require_known(op: Op) -> None:
    for each in op.ops:
        if unknown := unknown_args(each):
            raise SliceError(
                f"{each.dialect}.{each.name}: {unknown[0]} is only known at run time",
                "unknown_value",
            )

"""Candidates for ops that do not split, and the proof that every translation must pass."""

import contextlib
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

from pyslice._enums import DropMode
from pyslice._pyslice import Chain, NoRoute, Op, SliceError, constructors, find_route
from pyslice._shapes.dims import Dim, bounds, read_shape
from pyslice._shapes.reasoning import equivalent
from pyslice._translation.model import Leg, Take, Target

Dims: TypeAlias = tuple[Any, ...] | None

# Ops with one job. A source made of these alone goes to its like, where that is no longer.
_PLAIN_OPS = {"Squeeze", "Unsqueeze", "ExpandDims", "Flip", "Rev", "Reverse", "ReverseV2"}
_STAND_IN_RANK = 40
_MAX_RANK = 64


def refusal(message: str) -> SliceError:
    return SliceError(message, "untranslatable")


def is_exact(op: Op, ops: Sequence[Op], dims: Dims, target: Target) -> bool:
    readings = [list(ops)]
    if target.also:
        readings.append(
            [renamed(o, target.also) if o.dialect == target.dialect else o for o in ops]
        )
    return all(equivalent(op, Chain(reading), dims, refusals=False) for reading in readings)


def renamed(op: Op, dialect: str) -> Op:
    sibling: Op = constructors[dialect][op.name](**op.args)
    return sibling


def stand_in(op: Op, dims: Dims) -> tuple[tuple[Any, ...], bool]:
    """The shape to work on, and whether it stands for several ranks."""
    if dims is not None:
        return dims, False
    valid = []
    for rank in range(_MAX_RANK + 1):
        try:
            op.shape((None,) * rank)
        except SliceError as error:
            if error.code != "unknown_value":
                continue
        valid.append(rank)
    rank = min(valid, key=lambda r: abs(r - _STAND_IN_RANK), default=0)
    return (Dim(0, None),) * rank, len(valid) > 1


def route(op: Op, dims: Dims, target: Target) -> list[Op]:
    """The core's answer for an op, or for the ops in front of its split. It is not yet proved."""
    tools = target.tools
    if all(part.name in _PLAIN_OPS for part in op.ops):
        tools = tuple(sorted(tools, key=lambda tool: tool.reach != 0))
    most = target.limits.max_value
    table = tuple(
        SimpleNamespace(
            abilities=t.can,
            bounds_mode=t.window,
            bounds_support=t.reach,
            removal=t.removal,
            reserved_stop=t.reserved_stop,
        )
        for t in tools
    )
    shape, any_rank = stand_in(op, dims)
    legs = find_route(op, read_shape(shape).encoded, table, most)
    if isinstance(legs, NoRoute):
        raise refusal(legs.message)
    try:
        return [
            tools[tool].spell(
                Leg(
                    tuple(
                        entry and Take(*entry[:3], entry.drop_mode == DropMode.DROP)
                        for entry in entries
                    ),
                    any_rank,
                )
            )
            for tool, entries in legs
        ]
    except SliceError as error:  # such as an axis that may not count from the end
        raise refusal(f"{error}; give the shape a rank" if any_rank else str(error)) from None


def _look_alikes(op: Op, dims: Dims, target: Target) -> Iterator[Op]:
    """For what has no normal form, such as removing an axis only if its length is 1."""
    ops = constructors[target.dialect]
    arguments: list[tuple[Any, ...]] = []
    if op.name == "Squeeze":
        (axes,) = op.args.values()
        arguments = [(), ((axes,) if isinstance(axes, int) else axes,)]
        arguments += [(range(len(dims)),)] if dims else []
    elif op.name in ops and target.takes_own_ops:
        arguments = [tuple(op.args.values())]
    for values in arguments:
        with contextlib.suppress(TypeError, SliceError):
            yield ops[op.name](*values)


def translate_slices(op: Op, dims: Dims, target: Target) -> list[Op]:
    try:
        ops = route(op, dims, target)
        if is_exact(op, ops, dims, target):
            return ops
        problem = refusal(
            "which axes it means depends on the rank, so give the shape one"
            if dims is None
            else "the ops that come nearest are not exact on every length"
        )
    except SliceError as error:
        if error.code not in ("untranslatable", "limit_exceeded", "undecidable"):
            raise
        problem = error
    if len(op.ops) > 1:
        with contextlib.suppress(SliceError):
            half = len(op.ops) // 2
            first, second = Chain(op.ops[:half]), Chain(op.ops[half:])
            between: Any = first.shape(dims)
            # Each half is proved on every shape that can reach it, which proves the whole.
            return translate_slices(first, dims, target) + translate_slices(second, between, target)
    elif op.ops:
        for candidate in _look_alikes(op.ops[0], dims, target):
            if is_exact(op, [candidate], dims, target):
                return [candidate]
        problem = _undecided_squeeze(op.ops[0], dims, target) or problem
    raise problem


def _undecided_squeeze(op: Op, dims: Dims, target: Target) -> SliceError | None:
    if op.name != "Squeeze" or dims is None or op.shape(dims) is not None:
        return None
    (named,) = op.args.values()
    for axis in (named,) if isinstance(named, int) else named or range(len(dims)):
        low, high = bounds(dims[axis])
        if low <= 1 and high not in (0, low):
            return refusal(
                f"axis {axis % len(dims)} is removed only if its length is 1, which is not known, "
                f"and {target.dialect} cannot make that choice for the same axes"
            )
    return None

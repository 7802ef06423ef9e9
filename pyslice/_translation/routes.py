"""Candidates for ops that do not split, and the proof that every translation must pass."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from pyslice._dialects import spelling_of
from pyslice._enums import BoundsSupport, OpKind
from pyslice._pyslice import MAX_RANK, Chain, NoRoute, Op, SliceError, constructors, find_route
from pyslice._shapes.dims import Dim, bounds, read_shape
from pyslice._shapes.questions import equivalent
from pyslice._translation.refusals import Untranslatable, of_route
from pyslice._translation.targets import AXIS_OPS, Target
from pyslice._translation.writing import write

Dims: TypeAlias = tuple[Any, ...] | None

_STAND_IN_RANK = 40


def readings(ops: Sequence[Op], target: Target) -> Iterator[Sequence[Op]]:
    """The ops in each dialect in which they must be right."""
    yield ops
    if target.also:
        yield [renamed(o, target.also) if o.dialect == target.dialect.name else o for o in ops]


def is_exact(op: Op, ops: Sequence[Op], dims: Dims, target: Target) -> bool:
    return all(equivalent(op, Chain(each), dims, refusals=False) for each in readings(ops, target))


def renamed(op: Op, dialect: str) -> Op:
    sibling: Op = constructors[dialect][op.name](**op.args)
    return sibling


def stand_in(op: Op, dims: Dims) -> tuple[tuple[Any, ...], bool]:
    """The shape to work on, and whether it stands for several ranks."""
    return _stand_in_for_any_rank(op) if dims is None else (dims, False)


@functools.lru_cache(maxsize=8)
def _stand_in_for_any_rank(op: Op) -> tuple[tuple[Any, ...], bool]:
    valid = []
    for rank in sorted(range(MAX_RANK + 1), key=lambda rank: abs(rank - _STAND_IN_RANK)):
        try:
            op.shape((None,) * rank)
        except SliceError as error:
            if error.code != "unknown_value":
                continue
        valid.append(rank)
        if len(valid) > 1:
            break
    return (Dim(0, None),) * (valid or [0])[0], len(valid) > 1


def route(op: Op, dims: Dims, target: Target) -> list[Op]:
    """The core's answer for an op, or for the ops in front of its split. It is not yet proved."""
    ops = target.ops
    if all(part._kind in AXIS_OPS for part in op.ops):  # these go to their like, if no longer
        ops = tuple(sorted(ops, key=lambda each: each.bounds_support != BoundsSupport.NO_BOUNDS))
    shape, any_rank = stand_in(op, dims)
    found = find_route(op, read_shape(shape).encoded, ops, target.limits.max_value)
    if isinstance(found, NoRoute):
        raise of_route(found)
    try:
        return [write(each.rules, any_rank, ops[each.target_op], target) for each in found]
    except SliceError as error:  # such as an axis that may not count from the end
        raise Untranslatable(
            f"{error}; give the shape a rank" if any_rank else str(error)
        ) from None


def _look_alikes(op: Op, dims: Dims, target: Target) -> Iterator[Op]:
    """For what has no normal form, such as removing an axis only if its length is 1."""
    spellings = target.dialect.spellings
    calls: list[tuple[Any, tuple[Any, ...]]] = []
    if op._kind == OpKind.SQUEEZE:
        axes = op.args[spelling_of(op).axis_name]
        arguments: list[tuple[Any, ...]] = [(), ((axes,) if isinstance(axes, int) else axes,)]
        arguments += [(range(len(dims)),)] if dims else []
        squeezes = target.dialect.of_kind(OpKind.SQUEEZE)
        calls = [(each.constructor, values) for each in squeezes for values in arguments]
    elif op.name in spellings and target.takes_own_ops:
        calls = [(spellings[op.name].constructor, tuple(op.args.values()))]
    for constructor, values in calls:
        with contextlib.suppress(TypeError, SliceError):
            candidate = constructor(*values)
            if spelling_of(candidate).is_portable(candidate):
                yield candidate


def translate_slices(op: Op, dims: Dims, target: Target) -> list[Op]:
    try:
        ops = route(op, dims, target)
        if is_exact(op, ops, dims, target):
            return ops
        problem: SliceError = Untranslatable(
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
    if op._kind != OpKind.SQUEEZE or dims is None or op.shape(dims) is not None:
        return None
    named = op.args[spelling_of(op).axis_name]
    for axis in (named,) if isinstance(named, int) else named or range(len(dims)):
        low, high = bounds(dims[axis])
        if low <= 1 and high not in (0, low):
            return Untranslatable(
                f"axis {axis % len(dims)} is removed only if its length is 1, which is not known, "
                f"and {target.dialect.name} cannot make that choice for the same axes"
            )
    return None

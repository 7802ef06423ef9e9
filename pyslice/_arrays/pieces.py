"""An op or a plan as a list of pieces, so that slices and splits take one path."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

from pyslice._arrays.checks import IDENTITY, require_count, require_shape
from pyslice._arrays.kinds import Array, Shape
from pyslice._chains import plans_of
from pyslice._pyslice import MAX_PIECES, Op, Plan, SliceError

OpOrPlan: TypeAlias = Op | Plan


def is_split(op: OpOrPlan) -> bool:
    return isinstance(op, Op) and op._is_split


def label(op: OpOrPlan, name: str, place: int) -> str:
    return f"{name}[{place}]" if is_split(op) else name


def as_list(op: OpOrPlan, given: Any, name: str) -> list[Any]:
    """`out` or `dy`, as one item a piece."""
    if not is_split(op):
        return [given]
    if not isinstance(given, Sequence) or isinstance(given, str | bytes | bytearray | memoryview):
        raise TypeError(f"{name} must be a list, one item a piece, not {type(given).__name__}")
    try:
        length = len(given)
    except OverflowError:
        length = sys.maxsize
    if length > MAX_PIECES:
        raise SliceError(
            f"{name} has too many items; a split has at most {MAX_PIECES} pieces", "limit_exceeded"
        )
    # By index rather than by iterator, which need not stop where the length said.
    return [given[place] for place in range(length)]


def plans_on(op: OpOrPlan, shape: Any, name: str = "x") -> list[Plan]:
    """One plan a piece. For a plan, `shape` is that of the array `name`, or None."""
    if isinstance(op, Op):
        return plans_of(op, shape)
    if shape is not None:
        require_shape(name, shape, op.input_shape)
    return [op]


def input_shape(op: OpOrPlan, shape: Any) -> Shape:
    """The `shape` argument of a gradient, as integers."""
    return (op if isinstance(op, Plan) else IDENTITY.plan(shape)).input_shape


def run_grad(op: OpOrPlan, dys: Sequence[Array | None], shape: Any, **options: Any) -> Any:
    dy = list(dys) if is_split(op) else dys[0]
    if isinstance(op, Plan):
        return op.grad(dy, **options)
    return op.grad(dy, shape, **options)


def require_gradients(op: OpOrPlan, dys: Sequence[Any], plans: Sequence[Plan]) -> None:
    require_count("dy", len(dys), len(plans))
    for place, (dy, plan) in enumerate(zip(dys, plans, strict=True)):
        if dy is not None:
            require_shape(label(op, "dy", place), dy.shape, plan.shape)

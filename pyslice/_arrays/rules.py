"""The binding's rules, for arrays that it never sees. Those on dtypes are put to the binding
itself, on empty arrays."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pyslice._arrays.kinds import Array, Shape
from pyslice._arrays.overlap import refuse_self_overlap
from pyslice._errors import SliceError
from pyslice._index import index
from pyslice._pyslice import Op, Plan

Target: TypeAlias = Op | Plan
WHOLE = index[...]
_MAX_PIECES = 2**24


def is_split(target: Target) -> bool:
    return isinstance(target, Op) and target._is_split


def label(target: Target, name: str, place: int) -> str:
    return f"{name}[{place}]" if is_split(target) else name


def as_list(target: Target, given: Any, name: str) -> list[Any]:
    """`out` or `dy`, as one item a piece."""
    if not is_split(target):
        return [given]
    if not isinstance(given, Sequence) or isinstance(given, str | bytes | bytearray | memoryview):
        raise TypeError(f"{name} must be a list, one item a piece, not {type(given).__name__}")
    try:
        length = len(given)
    except OverflowError:
        length = sys.maxsize
    if length > _MAX_PIECES:
        raise SliceError(
            f"{name} has too many items; a split has at most {_MAX_PIECES} pieces", "limit_exceeded"
        )
    # By index rather than by iterator, which need not stop where the length said.
    return [given[place] for place in range(length)]


def plans_on(target: Target, shape: Any) -> list[Plan]:
    """One plan a piece. For a plan, `shape` is that of x, or None."""
    if isinstance(target, Op):
        return target.plan(shape) if target._is_split else [target.plan(shape)]
    if shape is not None:
        require_shape("x", shape, target.input_shape)
    return [target]


def input_shape(target: Target, shape: Any) -> Shape:
    """The `shape` argument of a gradient, as integers."""
    return (target if isinstance(target, Plan) else WHOLE.plan(shape)).input_shape


def run_grad(target: Target, dys: Sequence[Array | None], shape: Any, **options: Any) -> Any:
    dy = list(dys) if is_split(target) else dys[0]
    if isinstance(target, Plan):
        return target.grad(dy, **options)
    return target.grad(dy, shape, **options)


def refuse_copy(what: str) -> SliceError:
    return SliceError(f"copy = False, but {what} needs a copy", "copy_required")


def needs_cast(own: np.dtype[Any], dtype: np.dtype[Any] | None, copy: bool | None) -> bool:
    """Refuses a cast if `copy` is False."""
    if dtype is None:
        return False
    try:
        WHOLE(np.empty(0, own), copy=False, dtype=dtype)
    except SliceError as error:
        if copy is False or error.code != "copy_required":
            raise
        return True
    return False


def require_shape(name: str, found: Iterable[Any], wanted: Shape) -> None:
    if tuple(found) != wanted:
        raise SliceError(
            f"{name} has shape {tuple(found)}; it must have exactly {wanted}", "shape_mismatch"
        )


def require_count(name: str, found: int, pieces: int) -> None:
    if found != pieces:
        raise SliceError(
            f"{name} has {found} arrays; the split has {pieces} pieces", "length_mismatch"
        )


def require_gradients(target: Target, dys: Sequence[Any], plans: Sequence[Plan]) -> None:
    require_count("dy", len(dys), len(plans))
    for place, (dy, plan) in enumerate(zip(dys, plans, strict=True)):
        if dy is not None:
            require_shape(label(target, "dy", place), dy.shape, plan.shape)


def require_writable(array: Array, name: str) -> None:
    if not array.flags.writeable:
        raise SliceError(f"{name} is read-only; only a writable array is allowed", "not_writable")
    if not array.flags.forc:
        refuse_self_overlap(array, name)

"""This module reads and checks arguments as the binding does, for arrays that it never sees.

A slice counts here as a split with one piece, so that both take the same path.
"""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from pyslice._arrays.kinds import Array, DType, Foreign
from pyslice._arrays.overlap import refuse_self_overlap
from pyslice._chains import Shape, has_split, plans_of
from pyslice._index import index
from pyslice._pyslice import MAX_PIECES, Op, Plan, SliceError

OpOrPlan: TypeAlias = Op | Plan

# This op takes everything. Calling it has the binding check, copy or cast a whole array, and
# calling it on an empty array has the binding apply its rules for dtypes.
IDENTITY = index[...]


def is_split(op: OpOrPlan) -> bool:
    return isinstance(op, Op) and has_split(op)


def label(op: OpOrPlan, name: str, place: int) -> str:
    """Return what an error calls one piece of an argument: "dy[2]" for a split, or else "dy"."""
    return f"{name}[{place}]" if is_split(op) else name


def as_list(op: OpOrPlan, given: Foreign, name: str) -> list[Foreign]:
    """Return `out` or `dy` as a list with one item for each piece."""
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
    # The items are read by index, because an iterator need not stop at the length.
    return [given[place] for place in range(length)]


def plans_on(op: OpOrPlan, shape: Shape, name: str = "x") -> list[Plan]:
    """Return a plan for each piece. `shape` is that of the argument called `name`."""
    if isinstance(op, Op):
        return plans_of(op, shape)
    require_shape(name, shape, op.input_shape)
    return [op]


def run_grad(
    op: OpOrPlan,
    dys: Sequence[Array | None],
    shape: Shape,
    out: Array | None = None,
    dtype: DType | None = None,
    *,
    accumulate: bool = False,
) -> Array:
    """Have the binding compute a gradient from exact ndarrays."""
    dy = list(dys) if is_split(op) else dys[0]
    if isinstance(op, Plan):
        return op.grad(dy, out=out, accumulate=accumulate, dtype=dtype)
    return op.grad(dy, shape, out=out, accumulate=accumulate, dtype=dtype)


def require_gradients(op: OpOrPlan, dys: Sequence[Foreign], plans: Sequence[Plan]) -> None:
    """Refuse `dys` unless each piece has None or an array of its shape."""
    require_count("dy", len(dys), len(plans))
    for place, (dy, plan) in enumerate(zip(dys, plans, strict=True)):
        if dy is not None:
            require_shape(label(op, "dy", place), dy.shape, plan.shape)


def refuse_copy(what: str) -> SliceError:
    return SliceError(f"copy = False, but {what} needs a copy", "copy_required")


def needs_cast(own: DType, dtype: DType | None, copy: bool | None) -> bool:
    """Return whether going from `own` to `dtype` is a cast, and refuse one if `copy` is False."""
    if dtype is None:
        return False
    try:
        IDENTITY(np.empty(0, own), copy=False, dtype=dtype)
    except SliceError as error:
        if copy is False or error.code != "copy_required":
            raise
        return True
    return False


def require_shape(name: str, found: Iterable[int], wanted: Shape) -> None:
    if tuple(found) != wanted:
        raise SliceError(
            f"{name} has shape {tuple(found)}; it must have exactly {wanted}", "shape_mismatch"
        )


def require_count(name: str, found: int, pieces: int) -> None:
    if found != pieces:
        raise SliceError(
            f"{name} has {found} arrays; the split has {pieces} pieces", "length_mismatch"
        )


def require_writable(array: Array, name: str) -> None:
    if not array.flags.writeable:
        raise SliceError(f"{name} is read-only; only a writable array is allowed", "not_writable")
    if not array.flags.forc:
        refuse_self_overlap(array, name)

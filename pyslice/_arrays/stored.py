"""Zarr arrays and h5py datasets. Both take only positive steps, so a selection is read in
ascending order and turned round in memory."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyslice._arrays.kinds import Array, is_instance
from pyslice._arrays.rules import WHOLE, Target, needs_cast, plans_on
from pyslice._arrays.runs import Pattern, as_slice, ascending, ranges_of
from pyslice._arrays.values import to_value
from pyslice._errors import SliceError
from pyslice._pyslice import Op, Plan

Box = list[range]  # ascending positions on each axis


def read(target: Target, x: Any, dtype: np.dtype[Any] | None, order: Any) -> list[Array]:
    plans = plans_on(target, _shape_of(x))
    cast = needs_cast(x.dtype, dtype, None)
    order = "F" if order == "F" else "C"
    # Pieces that leave no gaps are read at once, so that no chunk is decoded twice.
    hull = _dense_hull([_box_of(plan) for plan in plans if 0 not in plan.shape])
    shared = None if hull is None else _read_box(x, hull)
    pieces = []
    for plan in plans:
        if 0 in plan.shape:
            piece, is_new = np.empty(plan.shape, x.dtype), True
        elif hull is not None:
            piece, is_new = _op_on_box(plan, hull)(shared), False
        else:
            box = _box_of(plan)
            piece, is_new = _op_on_box(plan, box)(_read_box(x, box)), True
        ready = is_new and not cast and piece.flags[order] and piece.flags.writeable
        pieces.append(piece if ready else WHOLE(piece, copy=True, dtype=dtype, order=order))
    return pieces


def assign(target: Target, x: Any, value: Any) -> None:
    (plan,) = plans_on(target, _shape_of(x))
    if x.file.mode == "r" if is_instance(x, "h5py", "Dataset") else x.read_only:
        raise SliceError("x is open for reading only; open it with mode 'r+'", "not_writable")
    value = to_value(value, x.dtype, plan.shape)
    if 0 in plan.shape:
        WHOLE.assign(np.empty(plan.shape, x.dtype), value)
        return
    box = _box_of(plan)
    values = np.empty([len(positions) for positions in box], x.dtype)
    _op_on_box(plan, box).assign(values, value)
    x[_index_of(box)] = values


def _shape_of(x: Any) -> Any:
    if x.shape is None:
        raise SliceError("x is a dataset with no shape and no values", "invalid_shape")
    return x.shape


def _box_of(plan: Plan) -> Box:
    return [ascending(positions) for positions in ranges_of(plan)]


def _size(box: Box) -> int:
    return math.prod(len(positions) for positions in box)


def _dense_hull(boxes: Sequence[Box]) -> Box | None:
    """The smallest box around several, if it is no larger than they are together."""
    if len(boxes) < 2:
        return None
    hull = []
    for axis in zip(*boxes, strict=True):
        low = min(positions[0] for positions in axis)
        steps = [positions.step for positions in axis if len(positions) > 1]
        step = math.gcd(*steps, *(positions[0] - low for positions in axis)) or 1
        hull.append(range(low, max(positions[-1] for positions in axis) + 1, step))
    return hull if _size(hull) <= sum(_size(box) for box in boxes) else None


def _index_of(box: Box) -> Any:
    return tuple(as_slice(positions) for positions in box) or ...


def _read_box(x: Any, box: Box) -> Array:
    values = x[_index_of(box)]
    return values if type(values) is np.ndarray else np.asarray(values, x.dtype)


def _op_on_box(plan: Plan, box: Box) -> Op:
    slices = []
    for positions, held in zip(ranges_of(plan), box, strict=True):
        first = held.index(positions[0])
        step = positions.step // held.step if len(positions) > 1 else 1
        slices.append(as_slice(range(first, first + len(positions) * step, step)))
    return Pattern(plan).op(slices)

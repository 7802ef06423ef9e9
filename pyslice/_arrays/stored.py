"""Zarr arrays and h5py datasets. Both take only positive steps, so a selection is read in
ascending order and turned round in memory."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyslice._arrays.checks import IDENTITY, needs_cast
from pyslice._arrays.hdf5 import holds_sequences, value_for_dataset
from pyslice._arrays.kinds import Array
from pyslice._arrays.pieces import OpOrPlan, plans_on
from pyslice._arrays.ranges import PlanAxes, as_slice, ascending, ranges_of
from pyslice._arrays.values import to_value
from pyslice._loaded import is_instance
from pyslice._pyslice import Plan, SliceError

if TYPE_CHECKING:
    from pyslice._pyslice import SliceOp

Selection = list[range]  # ascending positions on each axis


def read(op: OpOrPlan, x: Any, dtype: np.dtype[Any] | None, order: Any) -> list[Array]:
    plans = plans_on(op, _shape_of(x))
    cast = needs_cast(x.dtype, dtype, None)
    order = "F" if order == "F" else "C"
    # Pieces that leave no gaps are read at once, so that no chunk is decoded twice.
    hull = _dense_hull([_selection_of(plan) for plan in plans if 0 not in plan.shape])
    shared = None if hull is None else _read_selection(x, hull)
    pieces = []
    for plan in plans:
        if 0 in plan.shape:
            piece, is_new = np.empty(plan.shape, x.dtype), True
        elif hull is not None:
            piece, is_new = _op_on_selection(plan, hull)(shared), False
        else:
            selection = _selection_of(plan)
            piece, is_new = _op_on_selection(plan, selection)(_read_selection(x, selection)), True
        ready = is_new and not cast and piece.flags[order] and piece.flags.writeable
        pieces.append(piece if ready else IDENTITY(piece, copy=True, dtype=dtype, order=order))
    return pieces


def assign(op: OpOrPlan, x: Any, value: Any) -> None:
    (plan,) = plans_on(op, _shape_of(x))
    is_dataset = is_instance(x, "h5py", "Dataset")
    if x.file.mode == "r" if is_dataset else x.read_only:
        raise SliceError("x is open for reading only; open it with mode 'r+'", "not_writable")
    value = (value_for_dataset if is_dataset else to_value)(value, x.dtype, plan.shape)
    dtype = value.dtype if is_dataset else x.dtype
    if 0 in plan.shape:
        IDENTITY.assign(np.empty(plan.shape, dtype), value)
        return
    selection = _selection_of(plan)
    values = np.empty([len(positions) for positions in selection], dtype)
    _op_on_selection(plan, selection).assign(values, value)
    if is_dataset and holds_sequences(dtype):  # its __setitem__ would stack those of one length
        x.write_direct(values, dest_sel=_index_of(selection))
    else:
        x[_index_of(selection)] = values


def _shape_of(x: Any) -> Any:
    if x.shape is None:
        raise SliceError("x is a dataset with no shape and no values", "invalid_shape")
    return x.shape


def _selection_of(plan: Plan) -> Selection:
    return [ascending(positions) for positions in ranges_of(plan)]


def _size(selection: Selection) -> int:
    return math.prod(len(positions) for positions in selection)


def _dense_hull(selections: Sequence[Selection]) -> Selection | None:
    """The smallest selection around several, if it is no larger than they are together."""
    if len(selections) < 2:
        return None
    hull = []
    for axis in zip(*selections, strict=True):
        low = min(positions[0] for positions in axis)
        steps = [positions.step for positions in axis if len(positions) > 1]
        step = math.gcd(*steps, *(positions[0] - low for positions in axis)) or 1
        hull.append(range(low, max(positions[-1] for positions in axis) + 1, step))
    return hull if _size(hull) <= sum(_size(selection) for selection in selections) else None


def _index_of(selection: Selection) -> Any:
    return tuple(as_slice(positions) for positions in selection) or ...


def _read_selection(x: Any, selection: Selection) -> Array:
    values = x[_index_of(selection)]
    return values if type(values) is np.ndarray else np.asarray(values, x.dtype)


def _op_on_selection(plan: Plan, selection: Selection) -> "SliceOp":
    slices = []
    for positions, held in zip(ranges_of(plan), selection, strict=True):
        first = held.index(positions[0])
        step = positions.step // held.step if len(positions) > 1 else 1
        slices.append(as_slice(range(first, first + len(positions) * step, step)))
    return PlanAxes(plan).op(slices)

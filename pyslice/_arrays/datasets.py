"""This module reads and writes Zarr arrays and h5py datasets, which it calls datasets.

Both libraries take only positive steps. So a selection is read in ascending order, and is turned
round in memory.
"""

import io
import math
import sys
from collections.abc import Sequence
from types import EllipsisType

import numpy as np

from pyslice._arrays import hdf5
from pyslice._arrays.arguments import IDENTITY, OpOrPlan, plans_on
from pyslice._arrays.convert import is_array_like, shape_of, to_array
from pyslice._arrays.kinds import Array, Dataset, DType, Foreign, Order
from pyslice._arrays.ranges import Hyperslab, PlanAxes, as_slice, ascending, ranges_of, size_of
from pyslice._arrays.values import to_value
from pyslice._chains import Shape
from pyslice._loaded import is_instance
from pyslice._pyslice import Plan, SliceError


def read(op: OpOrPlan, x: Dataset, dtype: DType | None, order: Order) -> list[Array]:
    """Return a new array for each piece."""
    shape = shape_of(x)
    plans = plans_on(op, shape)
    order = "F" if order == "F" else "C"
    # Pieces that leave no gaps are read at once, so that no chunk is decoded twice.
    if len(plans) > 1:
        size = sum(math.prod(plan.shape) for plan in plans)
        # A dtype with a shape would give the whole more axes than the plans have.
        if shape and size >= math.prod(shape) > 0 and not x.dtype.shape:
            whole = x[...]
            return [plan(whole, copy=True, dtype=dtype, order=order) for plan in plans]
        if (hull := _dense_hull(plans)) is not None:
            shared = _read_selection(x, hull)
            return [
                IDENTITY(_part_of(shared, hull, plan), copy=True, dtype=dtype, order=order)
                for plan in plans
            ]
    pieces = []
    for plan in plans:
        piece = _read_piece(x, plan)
        flags = piece.flags
        is_ready = (dtype is None or dtype == piece.dtype) and flags[order] and flags.writeable
        pieces.append(piece if is_ready else IDENTITY(piece, copy=True, dtype=dtype, order=order))
    return pieces


def _read_piece(x: Dataset, plan: Plan) -> Array:
    if 0 in plan.shape:
        return np.empty(plan.shape, x.dtype)
    index = _index_if_taken(plan)
    if index is not None and not hdf5.has_many_runs(x, plan.counts, plan.steps):
        piece: Array = x[index]
        return piece
    selection = _selection_of(plan)
    return _part_of(_read_selection(x, selection), selection, plan)


def _index_if_taken(plan: Plan) -> tuple[object, ...] | None:
    """Return the index of a plan that is not empty, if both libraries take it as NumPy does."""
    index = plan.index
    # A single element may be a sequence, which h5py would give as an array.
    return index if plan.shape and None not in index and min(plan.steps) > 0 else None


def assign(op: OpOrPlan, x: Dataset, value: Foreign) -> None:
    (plan,) = plans_on(op, shape_of(x))
    is_hdf5 = is_instance(x, "h5py", "Dataset")
    if _is_hdf5_read_only(x) if is_hdf5 else x.read_only:
        raise SliceError("x is open for reading only; open it with mode 'r+'", "not_writable")
    if is_hdf5:
        value = _value_for_hdf5(value, x.dtype, plan.shape)
        dtype = value.dtype
    else:
        value = to_value(value, x.dtype, plan.shape)
        dtype = x.dtype
    if 0 in plan.shape:
        IDENTITY.assign(np.empty(plan.shape, dtype), value)
        return
    is_ready = is_hdf5 and value.shape == plan.shape and not dtype.hasobject
    if is_ready and (index := _index_if_taken(plan)) is not None:
        x[index] = value
        return
    selection = _selection_of(plan)
    values = np.empty([len(positions) for positions in selection], dtype)
    IDENTITY.assign(_part_of(values, selection, plan), value)
    if is_hdf5 and _holds_sequences(dtype):  # __setitem__ would stack sequences of one length.
        x.write_direct(values, dest_sel=_index_of(selection))
    else:
        x[_index_of(selection)] = values


def _is_hdf5_read_only(x: Dataset) -> bool:
    """Do `x.file.mode == "r"` without making a File, which takes as long as a small write."""
    h5py = sys.modules["h5py"]
    return not h5py.h5i.get_file_id(x.id).get_intent() & h5py.h5f.ACC_RDWR


def _selection_of(plan: Plan) -> Hyperslab:
    return [ascending(positions) for positions in ranges_of(plan)]


def _dense_hull(plans: Sequence[Plan]) -> Hyperslab | None:
    """Return the smallest selection that holds them all, unless it is larger than their sum."""
    selections = [_selection_of(plan) for plan in plans if 0 not in plan.shape]
    if len(selections) < 2:
        return None
    hull = []
    for axis in zip(*selections, strict=True):
        low = min(positions[0] for positions in axis)
        steps = [positions.step for positions in axis if len(positions) > 1]
        step = math.gcd(*steps, *(positions[0] - low for positions in axis)) or 1
        hull.append(range(low, max(positions[-1] for positions in axis) + 1, step))
    return hull if size_of(hull) <= sum(size_of(selection) for selection in selections) else None


def _index_of(selection: Hyperslab) -> tuple[slice, ...] | EllipsisType:
    return tuple(as_slice(positions) for positions in selection) if selection else ...


def _read_selection(x: Dataset, selection: Hyperslab) -> Array:
    if (cover := hdf5.cover_of(x, selection)) is not None:
        return hdf5.read_through(x, selection, cover)
    values = x[_index_of(selection)]
    return values if type(values) is np.ndarray else np.asarray(values, x.dtype)


def _part_of(values: Array, selection: Hyperslab, plan: Plan) -> Array:
    """Return the view that the plan takes of the dataset, given the values of a selection."""
    if 0 in plan.shape:
        return np.empty(plan.shape, values.dtype)
    slices = []
    for positions, held in zip(ranges_of(plan), selection, strict=True):
        first = held.index(positions[0])
        step = positions.step // held.step if len(positions) > 1 else 1
        slices.append(as_slice(range(first, first + len(positions) * step, step)))
    return PlanAxes(plan).op(slices)(values)


def _value_for_hdf5(value: Foreign, dtype: DType, shape: Shape) -> Array:
    """Return an array to broadcast over the slice, converted as h5py would convert `value`.

    Its conversions are not NumPy's. For example, an array's 300 becomes 127 in int8.
    """
    if is_array_like(value):
        value = to_array(value, "value")
    is_array = isinstance(value, np.ndarray)
    if is_array and value.dtype.names and dtype.names and _shares_a_field(value.dtype, dtype):
        return np.asarray(value)  # HDF5 matches fields by name, and keeps the others.
    is_alike = is_array and value.dtype == dtype and not dtype.hasobject
    if not is_alike and 0 not in shape and (is_array or dtype.kind in "OS"):
        own_shape = value.shape if is_array and not dtype.hasobject else shape
        if (converted := _rehearsed(value, dtype, own_shape)) is not None:
            return converted
    # Where h5py has no conversion, NumPy's is used, with NumPy's errors.
    array = to_value(value, dtype, shape)
    if array.dtype == dtype and not dtype.hasobject:
        return array
    cast = np.empty(array.shape, dtype)
    IDENTITY.assign(cast, array)
    if _holds_sequences(dtype):
        item_dtype = sys.modules["h5py"].check_vlen_dtype(dtype)
        for place in np.ndindex(cast.shape):
            cast[place] = np.array(cast[place], item_dtype, ndmin=1)
    return cast


def _holds_sequences(dtype: DType) -> bool:
    return sys.modules["h5py"].check_vlen_dtype(dtype) not in (None, bytes, str)


def _shares_a_field(one: DType, other: DType) -> bool:
    return bool(set(one.names or ()) & set(other.names or ()))


def _rehearsed(value: Foreign, dtype: DType, shape: Shape) -> Array | None:
    """Write the value to a dataset in memory, and return what it holds, or None if that fails.

    A failure halfway through the write thus leaves the caller's dataset unchanged.
    """
    with sys.modules["h5py"].File(io.BytesIO(), "w") as file:
        dataset = file.create_dataset("value", shape or (1,), dtype)
        try:
            dataset[... if shape else 0] = value
        except (TypeError, ValueError, OSError):
            return None
        values: Array = dataset[...]
    return values.view(dtype).reshape(shape)

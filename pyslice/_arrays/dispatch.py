"""A way for each kind of array. The binding calls these, and they call it in turn.

It has already checked `copy`, `order` and `accumulate`.
"""

from typing import Any

import numpy as np

from pyslice._arrays import dask_grad, dask_slice, stored, subclasses, torch_tensors
from pyslice._arrays.checks import needs_cast, refuse_copy, require_writable
from pyslice._arrays.convert import is_tensor, to_array, view_of
from pyslice._arrays.destinations import Destination, destinations_of, write_pieces
from pyslice._arrays.float_faults import REPORTS
from pyslice._arrays.kinds import Array, is_dask, is_stored
from pyslice._arrays.pieces import (
    OpOrPlan,
    as_list,
    input_shape,
    is_split,
    label,
    plans_on,
    run_grad,
)
from pyslice._arrays.values import to_value
from pyslice._loaded import is_instance
from pyslice._pyslice import Plan


def call(op: OpOrPlan, x: Any, copy: bool | None, out: Any, dtype: Any, order: Any) -> Any:
    dtype = None if dtype is None else np.dtype(dtype)
    if out is None and (array := torch_tensors.borrow_if_ordinary(x, "x")) is not None:
        return _call_on_tensor(op, x, array, copy, dtype, order)
    copy = None if copy is None else bool(copy)
    if out is not None:
        if copy is False:
            raise refuse_copy("out")
        _call_into(op, x, destinations_of(op, out), dtype)
        return out
    if is_dask(x):
        pieces = dask_slice.pieces(op, x, copy, dtype, order)
    elif is_stored(x):
        if copy is False:
            raise refuse_copy(f"reading x, a stored {type(x).__name__},")
        pieces = stored.read(op, x, dtype, order)
    elif subclasses.is_subclass(x):
        if needs_cast(x.dtype, dtype, copy):
            pieces = subclasses.copies(op, x, dtype, order)
        elif copy:
            pieces = subclasses.copies(op, x, None, order)
        else:
            pieces = subclasses.views(op, x)
    else:
        array = view_of(x, "x") if copy is False else to_array(x, "x")
        if array is None:
            raise refuse_copy(f"this x, a {type(x).__name__},")
        if is_tensor(x):
            return _call_on_tensor(op, x, array, copy, dtype, order)
        return op(array, copy=copy, dtype=dtype, order=order)
    return pieces if is_split(op) else pieces[0]


def _call_on_tensor(
    op: OpOrPlan, x: Any, array: Array, copy: bool | None, dtype: Any, order: Any
) -> Any:
    """`array` is the memory of `x`."""
    result = op(array, copy=copy, dtype=dtype, order=order)
    pieces = result if isinstance(result, list) else (result,)
    if not pieces or pieces[0].base is None:  # a copy owns its memory
        return result
    if copy is None:
        for view in pieces:
            for stride in view.strides:
                if stride < 0:  # on which torch.from_dlpack would abort the process
                    return op(array, copy=True, dtype=dtype, order=order)
    if is_instance(x, "torch", "Tensor"):
        torch_tensors.lock(x)
    return result


def _call_into(op: OpOrPlan, x: Any, outs: list[Destination], dtype: Any) -> None:
    if is_dask(x):
        pieces = dask_slice.computed(op, x)
    elif is_stored(x):
        pieces = stored.read(op, x, None, "C")
    elif subclasses.reads_its_own_way(x):
        pieces = subclasses.views(op, x)
    elif all(out.is_plain for out in outs):
        arrays: Any = [out.array for out in outs] if is_split(op) else outs[0].array
        array = to_array(x, "x")
        for out in outs:
            out.require_unmoved()
        op(array, out=arrays, dtype=dtype)
        for out in outs:
            out.note_write()
        return
    elif subclasses.is_subclass(x):
        pieces = subclasses.views(op, x)
    else:
        array = to_array(x, "x")
        pieces = [plan(array) for plan in plans_on(op, array.shape)]
    write_pieces(pieces, outs, dtype)


def grad(op: OpOrPlan, dy: Any, shape: Any, out: Any, accumulate: bool, dtype: Any) -> Any:
    """`shape` is None for a plan."""
    dtype = None if dtype is None else np.dtype(dtype)
    shape = None if shape is None else input_shape(op, shape)  # before any tensor is borrowed
    given = as_list(op, dy, "dy")
    destination = None if out is None else Destination.of(out, "out")
    if destination is None and any(is_dask(each) for each in given):
        return dask_grad.gradient(op, given, shape, dtype)
    dys = [_read_dy(op, each, place) for place, each in enumerate(given)]
    for place, each in enumerate(dys[:-1]):
        torch_tensors.require_unmoved(each, label(op, "dy", place))
    dys = subclasses.fit_matrices(op, dys, shape)
    if destination is None:
        return subclasses.gradient(op, dys, shape, None, dtype)
    if destination.is_plain:
        destination.require_unmoved()
        arrays = subclasses.plain_all(dys)
        try:
            run_grad(op, arrays, shape, out=destination.array, accumulate=accumulate, dtype=dtype)
        except REPORTS:  # sums are written before their faults are raised
            destination.note_write()
            raise
        destination.note_write()
        return out
    destination.require_writable()
    if accumulate:
        subclasses.accumulate(op, dys, shape, out, dtype)
    else:
        buffer = np.empty(out.shape, out.dtype)
        out[...] = subclasses.gradient(op, dys, shape, buffer, dtype)
    return out


def _read_dy(op: OpOrPlan, dy: Any, place: int) -> Array | None:
    if dy is None:
        if not is_split(op):
            raise TypeError("dy must be an array, not None; only a split's pieces may be None")
        return None
    dy = dy.compute() if is_dask(dy) else dy
    return dy if isinstance(dy, np.ndarray) else to_array(dy, label(op, "dy", place))


def assign(op: OpOrPlan, x: Any, value: Any) -> None:
    if type(x) is np.ndarray:
        (plan,) = plans_on(op, x.shape)
        plan.assign(x, _value_for(plan, x, value))
    elif is_stored(x):
        stored.assign(op, x, value)
    elif subclasses.reads_its_own_way(x) or subclasses.writes_its_own_way(x):
        subclasses.assign(plans_on(op, x.shape)[0], x, value)
    else:
        destination = Destination.of(x, "x")
        (plan,) = plans_on(op, destination.array.shape)
        values = _value_for(plan, destination.array, value)
        destination.require_unmoved()
        plan.assign(destination.array, values)
        destination.note_write()


def _value_for(plan: Plan, x: Array, value: Any) -> Array:
    if x.dtype.hasobject:  # whose value is converted at the slice's full size
        require_writable(plan(x), "x")
    return to_value(value, x.dtype, plan.shape)

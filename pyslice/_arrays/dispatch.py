"""This module chooses how to run each call, by the kind of array that it is given.

The binding calls `call`, `grad`, `assign`, `update` and `update_grad` when an argument is not an
exact ndarray. It has already checked `copy`, `order` and `accumulate`.
"""

import numpy as np
from numpy.typing import DTypeLike

from pyslice._arrays import dask_gradients, dask_slices, datasets, subclasses, torch_tensors
from pyslice._arrays.arguments import (
    IDENTITY,
    OpOrPlan,
    as_list,
    is_split,
    label,
    needs_cast,
    plans_on,
    refuse_copy,
    require_writable,
    run_grad,
)
from pyslice._arrays.arithmetic import FLOAT_ERRORS
from pyslice._arrays.convert import is_tensor, to_array, view_of
from pyslice._arrays.destinations import Destination, destinations_of, write_pieces
from pyslice._arrays.kinds import (
    Array,
    DType,
    Foreign,
    Order,
    is_dask,
    is_dataset,
    is_masked,
)
from pyslice._arrays.values import naming_value, to_value
from pyslice._chains import Shape
from pyslice._loaded import is_instance
from pyslice._pyslice import Op, Plan


def call(
    op: OpOrPlan, x: Foreign, copy: bool | None, out: Foreign, dtype: DTypeLike | None, order: Order
) -> object:
    """Do `op(x, ...)`."""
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
        pieces = dask_slices.pieces(op, x, copy, dtype, order)
    elif is_dataset(x):
        if copy is False:
            raise refuse_copy(f"reading x, a stored {type(x).__name__},")
        pieces = datasets.read(op, x, dtype, order)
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
    op: OpOrPlan, x: Foreign, array: Array, copy: bool | None, dtype: DType | None, order: Order
) -> Array | list[Array]:
    """Run the op on `array`, which is the memory of the tensor `x`, and make any view safe."""
    result = op(array, copy=copy, dtype=dtype, order=order)
    pieces = result if isinstance(result, list) else (result,)
    if not pieces or pieces[0].base is None:  # A copy owns its memory.
        return result
    if copy is None:
        for view in pieces:
            for stride in view.strides:
                if stride < 0:  # torch.from_dlpack would abort the process on such a view.
                    return op(array, copy=True, dtype=dtype, order=order)
    if is_instance(x, "torch", "Tensor"):
        torch_tensors.lock(x)
    return result


def _call_into(op: OpOrPlan, x: Foreign, outs: list[Destination], dtype: DType | None) -> None:
    if is_dask(x):
        pieces = dask_slices.computed(op, x)
    elif is_dataset(x):
        pieces = datasets.read(op, x, None, "C")
    elif subclasses.reads_its_own_way(x):
        pieces = subclasses.views(op, x)
    elif all(out.is_plain for out in outs):
        array = to_array(x, "x")
        for out in outs:
            out.require_unmoved()
        if isinstance(op, Op) and is_split(op):
            op(array, out=[out.array for out in outs], dtype=dtype)
        else:
            op(array, out=outs[0].array, dtype=dtype)
        for out in outs:
            out.note_write()
        return
    elif subclasses.is_subclass(x):
        pieces = subclasses.views(op, x)
    else:
        array = to_array(x, "x")
        pieces = [plan(array) for plan in plans_on(op, array.shape)]
    write_pieces(pieces, outs, dtype)


def grad(
    op: OpOrPlan, dy: Foreign, shape: Shape, out: Foreign, accumulate: bool, dtype: DTypeLike | None
) -> object:
    """Do `op.grad(dy, shape, ...)`. A plan knows its shape, so it ignores `shape`."""
    dtype = None if dtype is None else np.dtype(dtype)
    # Reading the shape can run any code, so it is read before any tensor is borrowed.
    shape = op.input_shape if isinstance(op, Plan) else IDENTITY.plan(shape).input_shape
    given = as_list(op, dy, "dy")
    destination = None if out is None else Destination.of(out, "out")
    if destination is None and any(is_dask(each) for each in given):
        return dask_gradients.gradient(op, given, shape, dtype)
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
            run_grad(op, arrays, shape, destination.array, dtype, accumulate=accumulate)
        except FLOAT_ERRORS:  # The sums are written before these are raised.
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


def _read_dy(op: OpOrPlan, dy: Foreign, place: int) -> Array | None:
    if dy is None:
        if not is_split(op):
            raise TypeError("dy must be an array, not None; only a split's pieces may be None")
        return None
    dy = dy.compute() if is_dask(dy) else dy
    return dy if isinstance(dy, np.ndarray) else to_array(dy, label(op, "dy", place))


def assign(op: OpOrPlan, x: Foreign, value: Foreign) -> None:
    """Do `op.assign(x, value)`."""
    if type(x) is np.ndarray:
        (plan,) = plans_on(op, x.shape)
        plan.assign(x, _value_for(plan, x, value))
    elif is_dataset(x):
        datasets.assign(op, x, value)
    elif _has_own_rules(x):
        subclasses.assign(plans_on(op, x.shape)[0], x, value)
    else:
        destination = Destination.of(x, "x")
        (plan,) = plans_on(op, destination.array.shape)
        values = _value_for(plan, destination.array, value)
        destination.require_unmoved()
        plan.assign(destination.array, values)
        destination.note_write()


def _value_for(plan: Plan, x: Array, value: Foreign) -> Array:
    if x.dtype.hasobject:  # Such a value is converted at the slice's full size, so check first.
        require_writable(plan(x), "x")
    return to_value(value, x.dtype, plan.shape)


def update(op: OpOrPlan, x: Foreign, value: Foreign, out: Foreign) -> object:
    """Do `op.update(x, value, out=out)`."""
    if out is x and is_dataset(x):
        with naming_value(x.dtype):
            datasets.assign(op, x, value)
        return out
    destination = None if out is None else Destination.of(out, "out")
    if is_dask(x) or (is_dask(value) and destination is None and not subclasses.is_subclass(x)):
        lazy = dask_slices.update(op, x, value)
        if destination is None:
            return lazy
        result = np.asanyarray(lazy.compute())
    elif subclasses.is_subclass(x) and (destination is None or _has_own_rules(x)):
        if destination is not None:
            destination.require_writable()
        result = x if out is x else subclasses.copies(IDENTITY, x, None, "A")[0]
        with naming_value(x.dtype):
            subclasses.assign(plans_on(op, x.shape)[0], result, value)
    else:
        array = datasets.read(IDENTITY, x, None, "C")[0] if is_dataset(x) else to_array(x, "x")
        if destination is not None and destination.is_plain:
            _update_array(op, array, value, destination.array)
            destination.note_write()
            return out
        result = _update_array(op, array, value, None)
    if destination is None or result is out:
        return result
    write_pieces([result], [destination], None)
    return out


def _has_own_rules(x: object) -> bool:
    return subclasses.reads_its_own_way(x) or subclasses.writes_its_own_way(x)


def _update_array(op: OpOrPlan, x: Array, value: Foreign, out: Array | None) -> Array:
    (plan,) = plans_on(op, x.shape)
    with naming_value(x.dtype):
        values = to_value(value, x.dtype, plan.shape)
        if not (values.dtype.kind in "biufc" and x.dtype.kind in "biufc"):
            values = values.astype(x.dtype, copy=False)
    torch_tensors.require_unmoved(x, "x")
    torch_tensors.require_unmoved(out, "out")
    return plan.update(x, values, out=out)


def update_grad(op: OpOrPlan, dy: Foreign, value_shape: Shape) -> tuple[object, object]:
    """Do `op.update_grad(dy, value_shape)`."""
    if is_dask(dy):
        return dask_gradients.update_gradients(op, dy, value_shape)
    if not subclasses.is_subclass(dy):
        return op.update_grad(to_array(dy, "dy"), value_shape)
    dx, dvalue = plans_on(op, dy.shape, "dy")[0].update_grad(np.asarray(dy), value_shape)
    if not is_masked(dy):
        return subclasses.wrap_like(dx, dy), subclasses.wrap_like(dvalue, dy)
    masks = op.update_grad(np.ma.getmaskarray(dy), value_shape)
    return np.ma.MaskedArray(dx, masks[0]), np.ma.MaskedArray(dvalue, masks[1])

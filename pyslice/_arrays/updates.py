"""`update` and `update_grad` on what is no exact ndarray. The binding calls these."""

from typing import Any

import numpy as np

from pyslice._arrays import dask_update, stored, subclasses
from pyslice._arrays.checks import IDENTITY
from pyslice._arrays.convert import to_array
from pyslice._arrays.destinations import Destination, write_pieces
from pyslice._arrays.kinds import Array, Shape, is_dask, is_masked, is_stored, plain
from pyslice._arrays.pieces import OpOrPlan, plans_on
from pyslice._arrays.torch_tensors import require_unmoved
from pyslice._arrays.values import naming_value, to_value


def update(op: OpOrPlan, x: Any, value: Any, out: Any) -> Any:
    if out is x and is_stored(x):
        with naming_value(x.dtype):
            stored.assign(op, x, value)
        return out
    destination = None if out is None else Destination.of(out, "out")
    if is_dask(x) or (is_dask(value) and destination is None and not subclasses.is_subclass(x)):
        lazy = dask_update.update(op, x, value)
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
        array = stored.read(IDENTITY, x, None, "C")[0] if is_stored(x) else to_array(x, "x")
        if destination is not None and destination.is_plain:
            _update_array(op, array, value, destination.array)
            destination.note_write()
            return out
        result = _update_array(op, array, value, None)
    if destination is None or result is out:
        return result
    write_pieces([result], [destination], None)
    return out


def _has_own_rules(x: Array) -> bool:
    return subclasses.reads_its_own_way(x) or subclasses.writes_its_own_way(x)


def _update_array(op: OpOrPlan, x: Array, value: Any, out: Array | None) -> Array:
    (plan,) = plans_on(op, x.shape)
    with naming_value(x.dtype):
        values = to_value(value, x.dtype, plan.shape)
        if not (values.dtype.kind in "biufc" and x.dtype.kind in "biufc"):
            values = values.astype(x.dtype, copy=False)
    require_unmoved(x, "x")
    require_unmoved(out, "out")
    return plan.update(x, values, out=out)


def update_grad(op: OpOrPlan, dy: Any, value_shape: Shape) -> tuple[Any, Any]:
    if is_dask(dy):
        return dask_update.gradients(op, dy, value_shape)
    if not subclasses.is_subclass(dy):
        return op.update_grad(to_array(dy, "dy"), value_shape)
    dx, dvalue = plans_on(op, dy.shape, "dy")[0].update_grad(plain(dy), value_shape)
    if not is_masked(dy):
        return subclasses.wrap_like(dx, dy), subclasses.wrap_like(dvalue, dy)
    masks = op.update_grad(np.ma.getmaskarray(dy), value_shape)
    return np.ma.MaskedArray(dx, masks[0]), np.ma.MaskedArray(dvalue, masks[1])

"""This module reads and writes subclasses of ndarray through their own indexing."""

from collections.abc import Sequence

import numpy as np

from pyslice._arrays import masked
from pyslice._arrays.arguments import (
    IDENTITY,
    OpOrPlan,
    plans_on,
    require_gradients,
    require_shape,
    require_writable,
    run_grad,
)
from pyslice._arrays.arithmetic import FLOAT_ERRORS
from pyslice._arrays.convert import is_array_like, to_array, value_with_tensors_read
from pyslice._arrays.kinds import Array, DType, Foreign, Order, is_dask, is_masked
from pyslice._arrays.values import refuse_value
from pyslice._chains import Shape
from pyslice._pyslice import Plan, kind_of

# A memory map's own indexing changes only the class of the result.
PLAIN_READS = (np.ndarray.__getitem__, np.memmap.__getitem__)


def is_subclass(x: object) -> bool:
    return kind_of(x) in ("subclass", "own_reads", "own_writes")


def has_own_rules(x: object) -> bool:
    return kind_of(x) in ("own_reads", "own_writes")


def reads_its_own_way(x: Foreign) -> bool:
    return has_own_rules(x) and type(x).__getitem__ not in PLAIN_READS


def writes_its_own_way(x: object) -> bool:
    return kind_of(x) == "own_writes"


def plain_all(arrays: Sequence[Array | None]) -> list[Array | None]:
    return [None if array is None else np.asarray(array) for array in arrays]


def copy_of(piece: Array, cast: DType | None, order: Order) -> Array:
    """Return a copy that the binding cannot make by itself, of what `x[index]` gave."""
    if cast is not None:
        return piece.astype(cast, order=order)
    return masked.copy_of(piece, order) if masked.is_ordinary(piece) else piece.copy(order)


def whole_copy(x: Array) -> Array:
    """Do `x.copy("A")`. A masked array is not indexed first, which costs as much as its copy."""
    copy: Array = (
        masked.copy_of(x, "A") if masked.is_ordinary(x) else IDENTITY(x, copy=True, order="A")
    )
    return copy


def wrap_like(values: Array, like: Array) -> Array:
    """Return `values` with what the class of `like` adds to them, such as a mask or a unit."""
    if is_masked(like):
        return np.ma.MaskedArray(values, np.ma.getmask(like).copy())
    if not is_subclass(like) or (isinstance(like, np.matrix) and values.ndim != 2):
        return values
    wrapped = like.__array_wrap__(values)
    return wrapped if isinstance(wrapped, np.ndarray) else values


def fit_matrix(array: Array, shape: Shape) -> Array:
    """Flatten a matrix of one row or one column if `shape` has one axis of that length.

    A matrix always has two axes, so that is the only way in which it can hold such a result.
    """
    if isinstance(array, np.matrix) and shape == (array.size,) and 1 in array.shape:
        return np.asarray(array).reshape(shape)
    return array


def fit_matrices(op: OpOrPlan, dys: list[Array | None], shape: Shape) -> list[Array | None]:
    if not any(isinstance(dy, np.matrix) for dy in dys):
        return dys
    shapes = [plan.shape for plan in plans_on(op, shape)]
    if len(shapes) != len(dys):
        return dys
    return [
        dy if dy is None else fit_matrix(dy, each) for dy, each in zip(dys, shapes, strict=True)
    ]


def gradient(
    op: OpOrPlan,
    dys: Sequence[Array | None],
    shape: Shape,
    buffer: Array | None,
    dtype: DType | None,
) -> Array:
    """Return the gradient in the class of `dys`. It is masked where they are, and nowhere else."""
    values = run_grad(op, plain_all(dys), shape, buffer, dtype)
    if not any(is_masked(dy) for dy in dys):
        return next(
            (wrap_like(values, dy) for dy in dys if dy is not None and is_subclass(dy)), values
        )
    masks = [np.ma.getmaskarray(dy) if dy is not None and is_masked(dy) else None for dy in dys]
    return np.ma.MaskedArray(values, run_grad(op, masks, shape))


def accumulate(
    op: OpOrPlan, dys: Sequence[Array | None], shape: Shape, out: Array, dtype: DType | None
) -> None:
    """Do `out[piece] += dy` for each piece. The sums are made aside, since any of them may fail."""
    plans = plans_on(op, shape)
    require_gradients(op, dys, plans)
    require_shape("out", out.shape, shape)
    # The binding applies its rules for dtypes to empty arrays.
    for own in {out.dtype, *(dy.dtype for dy in dys if dy is not None)}:
        IDENTITY.grad(
            np.empty(0, own), (0,), out=np.empty(0, out.dtype), accumulate=True, dtype=dtype
        )
    terms = [
        (plan, dy if dtype is None else dy.astype(dtype, copy=False))
        for plan, dy in zip(plans, dys, strict=True)
        if dy is not None
    ]
    try:
        _add_terms(terms, out)
    except FLOAT_ERRORS:  # As with a plain array, the sums are written before these are raised.
        with np.errstate(all="ignore"):
            _add_terms(terms, out)
        raise


def _add_terms(terms: Sequence[tuple[Plan, Array]], out: Array) -> None:
    sums = out.copy() if len(terms) > 1 else out
    for plan, dy in terms:
        piece = plan(sums).copy()
        piece += dy
        sums[plan.index] = piece
    if sums is not out:
        out[...] = sums


def assign(op: OpOrPlan, x: Array, value: Foreign) -> None:
    """Do `x[index] = value`."""
    if not writes_its_own_way(x):  # NumPy then writes to the view that `x[index]` gives.
        IDENTITY.assign(np.asarray(op(x)), value)
    elif not masked.try_assign(op, x, value):
        _assign_by_own_rules(plans_on(op, x.shape)[0], x, value)


def _assign_by_own_rules(plan: Plan, x: Array, value: Foreign) -> None:
    require_writable(plan(np.asarray(x)), "x")
    if isinstance(x, np.matrix) and not plan.shape:
        x = np.asarray(x)  # A matrix cannot give a view of one element.
    if is_dask(value):
        value = value.compute()
    elif is_array_like(value) and not isinstance(value, np.ndarray):
        value = to_array(value, "value").copy()  # The class may keep the array.
    elif not x.dtype.hasobject:
        value = value_with_tensors_read(value)
    if isinstance(value, np.ndarray) and np.may_share_memory(value, x):
        value = value.copy()
    # NumPy converts as it writes, so a copy is written first, in case the value fails halfway.
    try:
        plan(x, copy=True)[...] = value
    except ValueError as error:
        raise refuse_value(error, x.dtype, plan.shape) from error
    x[plan.index] = value

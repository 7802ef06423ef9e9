"""This module picks the function that does an op on each type of tensor.

A framework's dialect supplies that function. xarray and the Array API standard have no dialect, so
their functions are here.
"""

import functools
import importlib
import itertools
from typing import NamedTuple

import numpy as np

from pyslice._arrays.kinds import is_dask
from pyslice._chains import Shape, has_split, plans_of
from pyslice._dialects import all_dialects
from pyslice._dialects.common.native import (
    CACHE_SIZE,
    Library,
    Recipe,
    Runner,
    Tensor,
    cached_functions,
)
from pyslice._dialects.common.sketch import BasicEntry
from pyslice._index import basic_index
from pyslice._loaded import is_instance
from pyslice._native.recipes import find_recipe, index_by_plan
from pyslice._pyslice import Op, Plan, SliceError


def runner_for(x: object) -> Runner:
    """Return the function that does an op on `x`, and on any other value of its type."""
    if isinstance(x, np.ndarray) or is_dask(x):
        return Op.__call__  # An ordinary call keeps these types.
    for dialect in all_dialects():
        if any(is_instance(x, module, name) for module, name in dialect.tensor_classes):
            return _runner_of(dialect.name)
    if is_instance(x, "xarray", "DataArray") or is_instance(x, "xarray", "Variable"):
        return _run_on_xarray
    # CuPy and others have only `__array_function__` to say that they are indexed as NumPy is.
    if hasattr(x, "__array_namespace__") or hasattr(x, "__array_function__"):
        return _run_on_array_api
    raise TypeError(
        "x must be a tensor of PyTorch, JAX, TensorFlow or Paddle, a DataArray or an array of the "
        f"Array API standard, not {type(x).__name__}; op(x) takes anything that NumPy reads"
    )


@functools.cache
def _runner_of(dialect: str) -> Runner:
    """Return the dialect's one runner, so that all its classes of tensor share a cache."""
    native = importlib.import_module(f"pyslice._dialects.{dialect}.native")
    runner: Runner = native.make_runner(find_recipe)
    return runner


# The Array API standard has indexing, but no splits, and no way to check a length later.


def _refuse_check(x: Tensor, recipe: Recipe) -> Tensor:
    raise SliceError(
        f"x has shape {x.shape}, and its library cannot check a length that is not known yet; "
        f"{recipe.requirement}",
        "unknown_value",
    )


_ARRAY_API = Library(None, index_by_plan, can_split=False, can_check=False)
_array_api_function = cached_functions(find_recipe, _ARRAY_API, {}, _refuse_check)


def _run_on_array_api(op: Op, x: Tensor) -> Tensor:
    return _array_api_function(op, tuple(x.shape))(x)


# xarray's own indexing keeps the labels right, but it cannot add an axis, since that needs a name.


class _XarrayPiece(NamedTuple):
    entries: tuple[BasicEntry, ...]  # This index adds no axes.
    new_axes: tuple[tuple[int, int], ...]  # Each has its place in the result, and its length.


def _run_on_xarray(op: Op, x: Tensor) -> Tensor:
    if len(set(x.dims)) < x.ndim:
        raise SliceError(
            f"x has the dims {x.dims}, and xarray slices all the axes of one name alike; "
            "give each axis a name of its own",
            "repeated_axis",
        )
    pieces = _xarray_pieces(op, x.shape)
    if has_split(op):
        return [_add_named_axes(x[entries], new_axes, x) for entries, new_axes in pieces]
    ((entries, new_axes),) = pieces
    return _add_named_axes(x[entries], new_axes, x) if new_axes else x[entries]


@functools.lru_cache(CACHE_SIZE)
def _xarray_pieces(op: Op, shape: Shape) -> list[_XarrayPiece]:
    return [_xarray_piece(plan) for plan in plans_of(op, shape)]


def _xarray_piece(plan: Plan) -> _XarrayPiece:
    entries = basic_index(plan)
    result_entries = [entry for entry in entries if not isinstance(entry, int)]
    new_axes = [axis for axis, entry in enumerate(result_entries) if entry is None]
    return _XarrayPiece(
        tuple(entry for entry in entries if entry is not None),
        tuple((axis, plan.shape[axis]) for axis in new_axes),
    )


def _add_named_axes(piece: Tensor, new_axes: tuple[tuple[int, int], ...], x: Tensor) -> Tensor:
    """Add axes under xarray's default names, such as "dim_0". Skip the names that `x` uses."""
    taken = {*x.dims, *getattr(x, "coords", ())}
    for axis, length in new_axes:
        name = next(name for n in itertools.count(axis) if (name := f"dim_{n}") not in taken)
        taken.add(name)
        if hasattr(piece, "coords"):
            piece = piece.expand_dims(name, axis)
        else:
            piece = piece.set_dims((*piece.dims[:axis], name, *piece.dims[axis:]))
        if length == 0:
            piece = piece[{name: slice(0)}]
    return piece

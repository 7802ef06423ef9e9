"""This module has the parts from which Dask's slices, updates and gradients are all built.

Dask is already loaded whenever it runs, since one of the arguments is a Dask array.
"""

import importlib
import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate
from types import ModuleType
from typing import TypeAlias

import numpy as np

from pyslice._arrays.convert import to_array
from pyslice._arrays.kinds import (
    Array,
    DaskArray,
    DType,
    Foreign,
    depends_on_values,
    is_dask,
    is_dataset,
    is_masked,
)
from pyslice._errors import SliceError

Chunks: TypeAlias = tuple[tuple[float, ...], ...]  # each block's length on each axis, or NaN
Key: TypeAlias = tuple[object, ...]  # an array's name, and then a block's number on each axis


def dask_module(name: str = "") -> ModuleType:
    return importlib.import_module(f"dask.{name}" if name else "dask")


def edges_of(lengths: Sequence[int]) -> list[int]:
    """Return where each block begins, and where the last one ends: (2, 3) gives [0, 2, 5]."""
    return list(accumulate(lengths, initial=0))


def name_for(job: str, *identity: object) -> str:
    """Return a name that is the same for the same work, so that Dask does that work once."""
    # Dask knows a dtype by its `str`, which is "<V1" for most of the types of ml_dtypes.
    told = (repr(each) if isinstance(each, np.dtype) else each for each in identity)
    return f"pyslice-{job}-{dask_module('base').tokenize(*told)}"


def as_dask(x: Foreign, name: str) -> DaskArray:
    """Return any array as a Dask array whose chunks have known sizes."""
    if not is_dask(x):
        values = x if is_dataset(x) or is_masked(x) else to_array(x, name)
        chunks = -1 if values.dtype.hasobject or 0 in values.shape else "auto"
        x = dask_module("array").from_array(values, chunks, asarray=False)
        return with_array_blocks(x) if x.ndim else x
    require_known_chunks(x, name)
    return with_array_blocks(x)


def require_known_chunks(x: DaskArray, name: str) -> None:
    for axis, length in enumerate(x.shape):
        if math.isnan(length):
            raise refuse_unknown_chunks(name, axis, "so its blocks cannot be placed")


def most_items(itemsize: int) -> int:
    """Return how many items fit a block of the size that Dask's settings ask for."""
    limit: int = dask_module("utils").parse_bytes(dask_module().config.get("array.chunk-size"))
    return max(1, limit // max(itemsize, 1))


def with_array_blocks(x: DaskArray) -> DaskArray:
    """Return `x` with blocks that tasks can name, and that are all arrays.

    The block of a 0-d Dask array may be a scalar, which does not tell the array's dtype.
    """
    if not x.ndim:
        x = x.map_blocks(partial(scalar_block, dtype=x.dtype), meta=x._meta)
    return type(x)(x.expr.lower_completely()) if _is_planned(x) else x


def _is_planned(x: DaskArray) -> bool:
    """Return whether `x` was made under Dask's setting `array.query-planning`.

    The blocks of such an array have their names only once its expression is lowered.
    """
    return hasattr(x, "expr")


def scalar_block(block: object, dtype: DType) -> Array:
    """Return the block of a 0-d Dask array as an array. Pickled tasks hold these arguments."""
    if isinstance(block, np.ndarray) and block.ndim == 0:
        return block.astype(dtype, copy=False)
    array = np.empty((), dtype)
    array[()] = block
    return array


scalar_block.__module__ = "pyslice._stored"  # where a pickle looks it up


def new_array(
    name: str,
    tasks: Mapping[Key, object],
    chunks: Chunks,
    dtype: DType,
    inputs: Sequence[DaskArray],
    like: DaskArray | None = None,
) -> DaskArray:
    """Return the Dask array whose blocks `tasks` compute. It is masked if `like` is."""
    if like is None:  # A masked input makes the result masked, wherever it stands.
        like = max(inputs, key=lambda each: getattr(each._meta, "__array_priority__", 0))
    meta = np.empty((0,) * len(chunks), dtype)
    if isinstance(like._meta, np.ma.MaskedArray):
        meta = np.ma.MaskedArray(meta)
    if _is_planned(like):
        layer = {key: task for each in inputs for key, task in each.__dask_graph__().items()}
        from_graph, _ = like.__dask_postpersist__()
        return from_graph({**layer, **tasks}, meta, chunks, list(tasks), name)
    graph = dask_module("highlevelgraph").HighLevelGraph.from_collections(name, tasks, inputs)
    return dask_module("array").Array(graph, name, chunks, meta=meta)


def require_fixed_dtype(own: DType, dtype: DType | None) -> None:
    """Refuse a dtype whose size or unit each block would take from its own values."""
    if dtype is not None and depends_on_values(dtype, own):
        raise SliceError(
            f"dtype {dtype} takes its size or unit from values of {own}, which a Dask array does "
            "not know yet; pass a complete one, such as 'U10' or 'M8[s]'",
            "invalid_dtype",
        )


def refuse_unknown_chunks(name: str, axis: int, allowed: str) -> SliceError:
    return SliceError(
        f"{name} has unknown chunk sizes on axis {axis}, {allowed}; "
        f"call {name}.compute_chunk_sizes() first",
        "unknown_value",
    )

"""This module converts anything that is like an array to an exact ndarray."""

import operator
from collections import deque

import numpy as np

from pyslice._arrays.frameworks import has_autograd_loaded, read_item, reader_for
from pyslice._arrays.kinds import Array, Foreign, is_dask, is_dataset
from pyslice._arrays.tensors import Converted, from_dlpack, refuse_device
from pyslice._arrays.torch_tensors import borrow_if_ordinary
from pyslice._pyslice import MAX_RANK, SliceError

_NO_MEMORY_TO_SHARE = (list, tuple, range, str, int, float, complex, np.generic)
_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__", "__dlpack__")
_LISTS = (list, tuple, deque)
_SCALARS = frozenset({bool, int, float, complex, str, bytes, *np.sctypeDict.values()})


def to_array(x: Foreign, name: str) -> Array:
    """Return a view of `x` if it has one, and otherwise a new array of its values.

    A view of a PyTorch tensor is only borrowed, so it must not outlive the call.
    """
    if (converted := _from_memory(x, name)) is not None:
        return converted.array
    if is_dask(x):  # It has no __array__ under Dask's setting `array.query-planning`.
        x = x.compute()
    try:
        return np.asarray(with_tensors_read(x, name))
    except ValueError as error:
        raise SliceError(f"{name} does not convert to an array: {error}") from error


def with_tensors_read(x: Foreign, name: str, outer: tuple[int, ...] = ()) -> Foreign:
    """Return nested lists with the tensors in them checked and read, for NumPy to convert.

    Left to itself, NumPy would lock such a tensor against resizing, or drop its gradient. `outer`
    has the ids of the lists around `x`. A list that is too deep, or that holds itself, is returned
    as it is, and NumPy then refuses it.
    """
    if not isinstance(x, _LISTS):
        return read_item(x, name) if outer else x
    if not has_autograd_loaded() or _SCALARS.issuperset(map(type, x)):
        return x
    if len(outer) == MAX_RANK or id(x) in outer:
        return x
    outer = (*outer, id(x))
    items = [with_tensors_read(item, f"{name}[{place}]", outer) for place, item in enumerate(x)]
    if all(map(operator.is_, items, x)):
        return x
    return tuple(items) if isinstance(x, tuple) else items


def is_tensor(x: object) -> bool:
    """Return whether `x`, which is not an ndarray, is a tensor of any framework."""
    return hasattr(type(x), "__dlpack__") or reader_for(x) is not None


def view_of(x: Foreign, name: str) -> Array | None:
    """Return an array on the memory of `x`, or None if only a copy can be had."""
    if (converted := _from_memory(x, name)) is not None:
        return converted.array if converted.is_view else None
    if isinstance(x, np.generic) or is_dask(x) or is_dataset(x) or not hasattr(x, "__array__"):
        return None
    try:
        first, second = _without_copy(x), _without_copy(x)
    except (TypeError, ValueError):
        return None
    # Some classes ignore `copy`, and a write to their copy would be lost.
    return first if first.size == 0 or first.ctypes.data == second.ctypes.data else None


def _without_copy(x: Foreign) -> Array:
    try:
        return np.asarray(x.__array__(copy=False))
    except TypeError:  # The class is from before NumPy 2.
        return np.asarray(x.__array__())


def is_array_like(x: object) -> bool:
    """Return whether NumPy takes `x` as an array, and not as a scalar or a sequence of them."""
    if isinstance(x, (*_NO_MEMORY_TO_SHARE, bytes, type)):
        return False
    return any(hasattr(x, protocol) for protocol in _PROTOCOLS) or _has_buffer(x) or is_dask(x)


def _from_memory(x: Foreign, name: str) -> Converted | None:
    """Read an array, a tensor or a buffer. Return None for anything else."""
    if issubclass(type(x), np.ndarray):  # A stand-in passes isinstance, but has no memory.
        return Converted(np.asarray(x), True)
    if isinstance(x, _NO_MEMORY_TO_SHARE):
        return None
    if (array := borrow_if_ordinary(x, name)) is not None:
        return Converted(array, True)
    if (reader := reader_for(x)) is not None:
        return reader(x, name)
    if hasattr(type(x), "__dlpack__"):
        try:
            return from_dlpack(x, name)
        except BufferError:
            if not (hasattr(x, "__array__") or _has_buffer(x)):
                raise
    elif hasattr(x, "__cuda_array_interface__"):
        raise refuse_device(name, "cuda", "copy it to the CPU first, as by .copy_to_host()")
    if isinstance(x, bytes):  # NumPy would take it as one string.
        return Converted(np.frombuffer(x, np.uint8), True)
    if _has_buffer(x) or hasattr(x, "__array_interface__") or hasattr(x, "__array_struct__"):
        return Converted(np.asarray(x), True)
    return None


def _has_buffer(x: Foreign) -> bool:
    try:
        memoryview(x).release()
    except (TypeError, ValueError, BufferError):
        return False
    return True

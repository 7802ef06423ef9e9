"""This module converts anything that is like an array to an exact ndarray."""

import operator
from collections import deque

import numpy as np

from pyslice._arrays.frameworks import has_autograd_loaded, read_item
from pyslice._arrays.kinds import Array, Dataset, Foreign, is_dask, is_dataset
from pyslice._chains import Shape
from pyslice._pyslice import MAX_RANK, SliceError, borrow, kind_of

_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__", "__dlpack__")
_LISTS = (list, tuple, deque)
_SCALARS = frozenset({bool, int, float, complex, str, bytes, *np.sctypeDict.values()})


def to_array(x: Foreign, name: str) -> Array:
    """Return a view of `x` if it has one, and otherwise a new array of its values.

    A view of a PyTorch tensor is only borrowed, so it must not outlive the call.
    """
    if (array := borrow(x, name)) is not None:
        return array
    if is_dataset(x):
        if isinstance(values := x[...], np.ndarray):  # This is quicker than its __array__.
            return values
        shape_of(x, name)  # It has a single element, or is refused here for having none.
    if is_dask(x):  # It has no __array__ under Dask's setting `array.query-planning`.
        x = x.compute()
    try:
        return np.asarray(with_tensors_read(x, name))
    except ValueError as error:
        raise SliceError(f"{name} does not convert to an array: {error}") from error


def shape_of(x: Dataset, name: str = "x") -> Shape:
    shape = x.shape
    if shape is None:
        raise SliceError(f"{name} is a dataset with no shape and no values", "invalid_shape")
    return tuple(shape)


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


def value_with_tensors_read(value: Foreign) -> Foreign:
    """Do the same for the value of an assignment, which the binding has not searched yet."""
    if has_autograd_loaded() and type(value) is list and borrow(value, "value") is not None:
        return value  # It holds only numbers.
    return with_tensors_read(value, "value")


def is_array_like(x: object) -> bool:
    """Return whether NumPy takes `x` as an array, and not as a scalar or a sequence of them."""
    if kind_of(x) in ("no_memory", "bytes"):
        return False
    return any(hasattr(x, protocol) for protocol in _PROTOCOLS) or _has_buffer(x) or is_dask(x)


def _has_buffer(x: Foreign) -> bool:
    try:
        memoryview(x).release()
    except (TypeError, ValueError, BufferError):
        return False
    return True

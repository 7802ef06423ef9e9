"""The value of an assignment to an h5py dataset, whose conversions are not NumPy's."""

import io
import sys
from typing import Any

import numpy as np

from pyslice._arrays.checks import IDENTITY
from pyslice._arrays.convert import is_array_like, to_array
from pyslice._arrays.kinds import Array, Shape
from pyslice._arrays.values import to_value


def value_for_dataset(value: Any, dtype: np.dtype[Any], shape: Shape) -> Array:
    """An array to broadcast over the slice, which the dataset takes as h5py takes `value`."""
    if is_array_like(value):
        value = to_array(value, "value")
    is_array = isinstance(value, np.ndarray)
    if is_array and value.dtype.names and dtype.names and _shares_a_field(value.dtype, dtype):
        return np.asarray(value)  # HDF5 matches fields by name, and keeps the others
    is_alike = is_array and value.dtype == dtype and not dtype.hasobject
    if not is_alike and 0 not in shape and (is_array or dtype.kind in "OS"):
        own_shape = value.shape if is_array and not dtype.hasobject else shape
        if (converted := _rehearsed(value, dtype, own_shape)) is not None:
            return converted
    # What h5py has no conversion for gets NumPy's, and its errors.
    array = to_value(value, dtype, shape)
    if array.dtype == dtype and not dtype.hasobject:
        return array
    cast = np.empty(array.shape, dtype)
    IDENTITY.assign(cast, array)
    for place in np.ndindex(cast.shape) if holds_sequences(dtype) else ():
        cast[place] = np.array(cast[place], sys.modules["h5py"].check_vlen_dtype(dtype), ndmin=1)
    return cast


def holds_sequences(dtype: np.dtype[Any]) -> bool:
    return sys.modules["h5py"].check_vlen_dtype(dtype) not in (None, bytes, str)


def _shares_a_field(one: np.dtype[Any], other: np.dtype[Any]) -> bool:
    return bool(set(one.names or ()) & set(other.names or ()))


def _rehearsed(value: Any, dtype: np.dtype[Any], shape: Shape) -> Array | None:
    """What a dataset in memory holds after the write, so that a failure changes no real one."""
    with sys.modules["h5py"].File(io.BytesIO(), "w") as file:
        dataset = file.create_dataset("value", shape or (1,), dtype)
        try:
            dataset[... if shape else 0] = value
        except (TypeError, ValueError, OSError):
            return None
        values: Array = dataset[...]
    return values.view(dtype).reshape(shape)

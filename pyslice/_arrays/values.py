"""The value of an assignment, converted as NumPy converts it in `view[...] = value`."""

from typing import Any

import numpy as np

from pyslice._arrays.convert import is_array_like, to_array
from pyslice._arrays.kinds import Array, Shape
from pyslice._errors import SliceError


def to_value(value: Any, dtype: np.dtype[Any], shape: Shape) -> Array:
    """An array to broadcast over a slice of that dtype and shape. The binding casts it."""
    if is_array_like(value):
        return to_array(value, "value")
    try:
        array = _from_python(value, dtype, shape)
    except ValueError as error:
        raise refuse_value(error, dtype, shape) from error
    if array.ndim > len(shape):
        raise SliceError(
            f"value is nested {array.ndim} deep, but the slice has the shape {shape}; "
            f"at most {len(shape)} is allowed",
            "shape_mismatch",
        )
    return array


def cast_and_add(target: Array, source: Array) -> None:
    """`target += source.astype(target.dtype)`, with no temporary."""
    np.add(target, source, out=target, dtype=target.dtype.type, casting="unsafe")


def refuse_value(error: ValueError, dtype: np.dtype[Any], shape: Shape) -> SliceError:
    code = "shape_mismatch" if "broadcast" in str(error) else "invalid_argument"
    return SliceError(f"value does not fit a slice of {dtype} and shape {shape}: {error}", code)


def _from_python(value: Any, dtype: np.dtype[Any], shape: Shape) -> Array:
    if isinstance(value, np.generic) or not shape:
        # np.array would wrap a NumPy scalar that is out of range, where an assignment refuses it.
        array = np.empty((), dtype)
    elif dtype.hasobject:
        # Whether a sequence is an axis or an element depends on the destination's rank.
        array = np.empty(shape, dtype)
    else:
        return np.array(value, dtype)
    array[...] = value
    return array

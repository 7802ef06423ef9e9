"""This module converts the value of an assignment as NumPy does in `view[...] = value`."""

import contextlib
from collections.abc import Iterator

import numpy as np

from pyslice._arrays.convert import is_array_like, to_array, value_with_tensors_read
from pyslice._arrays.kinds import Array, DType, Foreign
from pyslice._chains import Shape
from pyslice._errors import SliceError


class ValueOverflow(SliceError, OverflowError):
    """A number does not fit the dtype. NumPy's own assignment raises OverflowError for that."""

    __module__ = "pyslice._stored"  # where a pickle looks it up


@contextlib.contextmanager
def naming_value(dtype: DType) -> Iterator[None]:
    """Add the argument's name to NumPy's refusals of a value, which do not say what was refused."""
    try:
        yield
    except SliceError:
        raise
    except (OverflowError, TypeError, ValueError) as error:
        message = f"value does not convert to {dtype}, the dtype of x: {error}"
        if isinstance(error, TypeError):
            raise TypeError(message) from error
        if isinstance(error, OverflowError):
            raise ValueOverflow(message) from error
        raise SliceError(message) from error


def to_value(value: Foreign, dtype: DType, shape: Shape) -> Array:
    """Return an array to broadcast over a slice of that dtype and shape. The binding casts it."""
    if is_array_like(value):
        return to_array(value, "value")
    if not dtype.hasobject:  # An array of objects holds a tensor as it is.
        value = value_with_tensors_read(value)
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


def refuse_value(error: ValueError, dtype: DType, shape: Shape) -> SliceError:
    code = "shape_mismatch" if "broadcast" in str(error) else "invalid_argument"
    return SliceError(f"value does not fit a slice of {dtype} and shape {shape}: {error}", code)


def _from_python(value: Foreign, dtype: DType, shape: Shape) -> Array:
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

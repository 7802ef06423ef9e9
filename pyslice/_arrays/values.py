"""The value of an assignment, converted as NumPy converts it in `view[...] = value`."""

import contextlib
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pyslice._arrays.convert import is_array_like, to_array, with_tensors_read
from pyslice._arrays.float_faults import Faults
from pyslice._arrays.kinds import Array, Shape
from pyslice._errors import SliceError


class ValueOverflow(SliceError, OverflowError):
    """A number that does not fit the dtype. NumPy's own assignment raises OverflowError."""


@contextlib.contextmanager
def naming_value(dtype: np.dtype[Any]) -> Iterator[None]:
    """NumPy's refusals of a value do not say which argument it was."""
    try:
        yield
    except SliceError:
        raise
    except (OverflowError, TypeError, ValueError) as error:
        kind: type[Exception] = ValueOverflow if isinstance(error, OverflowError) else SliceError
        kind = TypeError if isinstance(error, TypeError) else kind
        raise kind(f"value does not convert to {dtype}, the dtype of x: {error}") from error


def to_value(value: Any, dtype: np.dtype[Any], shape: Shape) -> Array:
    """An array to broadcast over a slice of that dtype and shape. The binding casts it."""
    if is_array_like(value):
        return to_array(value, "value")
    if not dtype.hasobject:  # which holds a tensor as it is
        value = with_tensors_read(value, "value")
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


def add_pieces(targets: Sequence[Array], sources: Sequence[Array | None], casts: bool) -> Faults:
    """Adds each source to its target. The faults are not reported, but returned."""
    found: set[str] = set()
    with np.errstate(all="call", call=lambda fault, _: found.add(fault)):
        for target, source in zip(targets, sources, strict=True):
            if source is not None:
                (cast_and_add if casts else operator.iadd)(target, source)
    return "invalid value" in found, "overflow" in found, "underflow" in found


def sum_to_shape(part: Any, shape: Shape) -> Any:
    """The adjoint of broadcasting `shape` to `part`, as a new array.

    Floats are added in double precision and rounded once: in their own, 4,096 halves of 1 would
    come to 2,048.
    """
    padded = ((1,) * part.ndim + shape)[len(shape) :]
    axes = tuple(axis for axis, length in enumerate(part.shape) if padded[axis] != length)
    if not axes:
        return part.copy().reshape(shape)
    is_float = part.dtype.kind in "fc" or part.dtype.name.startswith(("float", "bfloat"))
    wide = np.promote_types(part.dtype, np.float64).type if is_float else None
    try:
        sums = part.sum(axes, dtype=wide, keepdims=True)
    except TypeError as error:
        raise SliceError(
            f"dy has dtype {part.dtype}, which cannot be summed to value_shape {shape}",
            "invalid_dtype",
        ) from error
    return sums.astype(part.dtype, copy=False).reshape(shape)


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

"""Ops on shapes of polynomials.

The core is asked about a shape in which a name stands for each polynomial. The polynomials then
take the places of those names in its answers.
"""

from collections.abc import Mapping
from typing import TypeAlias

from pyslice._chains import shapes_of
from pyslice._pyslice import Op
from pyslice._shapes.dims import AnyDim, Dim, expression_of, name_in
from pyslice._shapes.polynomials import (
    Length,
    Symbolic,
    TooComplexError,
    at_least,
    floor_divide,
    lower_bound,
    maximum,
    minimum,
    substitute,
)

# Exporters write "to the end" as 2**31 - 1 or more, so a named length is taken to be under that.
MAX_LENGTH = 2**31 - 2

Shape: TypeAlias = tuple[Length, ...]


def as_dims(shape: Shape) -> tuple[int | Dim, ...]:
    """The shape as an op takes it. Equal polynomials have one name."""
    return tuple(n if isinstance(n, int) else _stand_in(n, shape.index(n)) for n in shape)


def plain_shape(shape: Shape | None) -> tuple[int | str, ...] | None:
    return None if shape is None else tuple(n if isinstance(n, int) else str(n) for n in shape)


def _stand_in(length: Symbolic, axis: int) -> Dim:
    # A plain name stays, so that the answer reads as that of `op.shape` does.
    is_plain = length.text.isidentifier() and not length.text.startswith("axis")
    least = min(max(lower_bound(length) or 0, 0), MAX_LENGTH - 1)
    return Dim(least, MAX_LENGTH, name=length.text if is_plain else f"axis{axis}")


def result_shapes(op: Op, shape: Shape | None) -> list[list[Length | None] | None]:
    """The shape of each result, with None for a length or a rank that is not known."""
    dims = as_dims(shape or ())
    values = {name: n for dim, n in zip(dims, shape or (), strict=True) if (name := name_in(dim))}
    return [
        None if result is None else [_from_dim(dim, values) for dim in result]
        for result in shapes_of(op, None if shape is None else dims)
    ]


def _from_dim(dim: AnyDim, values: Mapping[str, Length]) -> Length | None:
    if not isinstance(dim, Dim) or name_in(dim) is None:
        return dim if isinstance(dim, int) else None
    try:
        return values[dim.name] if dim.name else substitute(expression_of(dim), values)
    except TooComplexError:
        return None


def count_taken(start: Length, stop: Length, step: int, length: Length) -> Length:
    """The length of `[start:stop:step]`, for a positive step and bounds of a known sign."""
    span = maximum(_position(stop, length) - _position(start, length), 0)
    return floor_divide(span + step - 1, step)


def _position(bound: Length, length: Length) -> Length:
    if isinstance(bound, int) and isinstance(length, Symbolic) and abs(bound) > MAX_LENGTH:
        return length if bound > 0 else 0
    if at_least(bound, 0):
        return minimum(bound, length)
    if at_least(-1, bound):
        return maximum(bound + length, 0)
    raise TooComplexError

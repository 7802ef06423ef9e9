"""This module brings the operands of a call onto a tape, and reads axes and other integers."""

import operator
from collections.abc import Callable, Iterable
from typing import NoReturn, SupportsIndex, TypeAlias, TypeVar, cast

import numpy as np

from pyslice._arrays.convert import to_array
from pyslice._arrays.kinds import Array, DType, is_masked
from pyslice._arrays.subclasses import reads_its_own_way
from pyslice._fusion.refusals import DtypeNeeded, Unsupported
from pyslice._pyslice import SliceError
from pyslice._shapes.dims import TRACE, Dim, definition_of
from pyslice._terms.algebra import at_least
from pyslice._traced import Recording, Traced

_Traced = TypeVar("_Traced", bound=Traced)
Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

WHOLE = slice(None)
# A union of types would be built anew in each call, which takes as long as a primitive.
_BOOLS, _SEQUENCES = (bool, np.bool_), (list, tuple, range)


def lift(tape: Recording, operand: object, name: str = "an operand") -> Traced:
    """Return a stand-in as it is, and for any other array a stand-in that has a copy of it."""
    if isinstance(operand, Traced):
        return operand
    if type(operand) is np.ndarray:
        array = operand
    elif is_masked(operand):
        raise Unsupported(f"{name} is a masked array, which must be an argument of the function")
    elif reads_its_own_way(operand):
        raise Unsupported(f"{name} is a {type(operand).__name__}; pass np.asarray of it")
    else:
        array = to_array(operand, name)
    if 0 not in array.strides:
        return tape.constant(array)
    once = array[tuple([slice(1) if stride == 0 else WHOLE for stride in array.strides])]
    return tape.constant(once)._broadcast(array.shape)


class DtypeOf:
    """What `x.dtype` is on named dims. It can be passed on, but nothing about it can be asked."""

    def __init__(self, array: Traced, guess: DType) -> None:
        self.array = array
        self.dtype = guess  # NumPy reads this, as in np.zeros(2, x.dtype).

    def __eq__(self, other: object) -> NoReturn:
        raise dtype_needed()

    def __hash__(self) -> NoReturn:
        raise dtype_needed()

    def __str__(self) -> NoReturn:
        raise dtype_needed()

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else dtype_needed()


def dtype_needed() -> DtypeNeeded:
    return DtypeNeeded("x.dtype is not known, since only shapes were given", "unknown_value")


def known_dtype(x: Traced) -> DType:
    if x._dtype is None:
        raise dtype_needed()
    return x._dtype


def cast_like(value: _Traced, like: _Traced) -> _Traced:
    """Return `value` in the dtype of `like`, whether or not that is known yet."""
    return value._convert(like) if like._dtype is None else value._cast(like._dtype)


def made_like(make: Callable[[DType], Array], like: Traced) -> Traced:
    """Return the array that `make` gives for the dtype of `like`, which may not be known yet.

    Until it is known, an array of objects stands in, since that holds any value.
    """
    if like._dtype is not None:
        return lift(like._tape, make(like._dtype))
    return lift(like._tape, make(np.dtype(object)))._convert(like, make)


def promote(operands: tuple[Traced, ...]) -> DType:
    """Return the dtype of a concatenation. The binding calls this where the dtypes differ."""
    dtypes = {x._dtype: None for x in operands}
    return np.concatenate([np.empty(0, dtype) for dtype in dtypes]).dtype


def integer(value: SupportsIndex) -> int:
    """Return an axis or a count, which must be a number. As in most of NumPy, a bool is none."""
    if isinstance(value, _BOOLS):
        raise TypeError(f"{value} is a bool, where an integer is needed")
    return operator.index(value)


def length_of(value: SupportsIndex) -> int:
    """Return a length or a shift, which may be a dim."""
    return value if type(value) is int or isinstance(value, Dim) else integer(value)


def is_several(values: object) -> bool:
    return isinstance(values, _SEQUENCES) or (isinstance(values, np.ndarray) and values.ndim > 0)


def integers(values: Integers, read: Callable[[SupportsIndex], int] = integer) -> list[int]:
    """Return one integer, or several, as a list."""
    several = values if is_several(values) else [values]
    return list(map(read, cast(Iterable[SupportsIndex], several)))


def is_number(length: int, number: int) -> bool:
    """Return whether a length is this number, and not a dim that only may be."""
    return type(length) is int and length == number


def is_at_most(length: int, most: int) -> bool:
    """Return whether one length is sure to be at most another."""
    spare = most - length
    if isinstance(spare, Dim) and (trace := TRACE.get()) is not None:
        return trace.decide(at_least(definition_of(spare).term, 0)) is True
    return spare >= 0


def larger(first: int, second: int) -> int:
    """Return the larger of two integers, either of which may be a dim."""
    are_numbers = type(first) is int and type(second) is int
    return max(first, second) if are_numbers else cast(int, np.maximum(first, second))


def require_length(length: int) -> None:
    """Refuse a negative length. For a dim, that becomes a condition of the function."""
    if isinstance(length, Dim) and (trace := TRACE.get()) is not None:
        trace.require(at_least(definition_of(length).term, 0))
    elif length < 0:
        raise SliceError(f"a length of {length} is negative", "invalid_shape")


def read_axis(axis: SupportsIndex, rank: int) -> int:
    """Return an axis as counted from the front."""
    place = axis if type(axis) is int else integer(axis)
    if not -rank <= place < rank:
        raise SliceError(f"axis {place} is outside an array of rank {rank}", "axis_out_of_range")
    return place % rank


def read_axes(axes: Integers, rank: int) -> list[int]:
    """Return axes as counted from the front. No axis may come twice."""
    places = [read_axis(axis, rank) for axis in integers(axes)]
    if len(set(places)) < len(places):
        raise SliceError(f"the axes {places} name one axis twice", "repeated_axis")
    return places


def along(x: _Traced, axis: int, index: slice | int | None) -> _Traced:
    """Return `x` indexed on one axis. None inserts a new axis there."""
    return x[(WHOLE,) * axis + (index,)]


def stretch(x: _Traced, axis: int, length: int) -> _Traced:
    """Return `x` with an axis of length 1 repeated to `length`."""
    return x._broadcast((*x.shape[:axis], length, *x.shape[axis + 1 :]))


def merge(x: _Traced, axis: int) -> _Traced:
    """Return `x` with an axis and the next one made into one."""
    shape = x.shape
    return x.reshape((*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :]))


def join(parts: Iterable[_Traced], axis: int) -> _Traced:
    """Concatenate parts of one dtype, and keep its byte order, which NumPy's own call would not."""
    operands = tuple(parts)
    return operands[0]._concatenate(operands, axis, False)

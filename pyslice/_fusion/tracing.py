"""This module calls a fused function on stand-ins, for arrays or for bare shapes."""

import functools
import inspect
import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import SupportsIndex, TypeVar

import numpy as np

from pyslice._arrays.arguments import IDENTITY
from pyslice._arrays.kinds import Array
from pyslice._chains import Shape
from pyslice._fusion.interception import intercepting
from pyslice._fusion.refusals import DtypeNeeded, without_memory
from pyslice._pyslice import ConversionError, FusedCall, SliceError, Tape, record_tape
from pyslice._shapes.dims import read_dims
from pyslice._symbols import is_integer

_Answer = TypeVar("_Answer")

# A function that reads `x.dtype` is tried with each of these, where only shapes are given.
COMMON_DTYPES = tuple(map(np.dtype, "fdeBbHhIiQqFD?"))


def read_integers(given: Mapping[str, SupportsIndex]) -> dict[str, int]:
    """Return the keywords of a call as plain integers."""
    for name, value in given.items():
        if not is_integer(value) or np.ndim(value) != 0:  # type: ignore[arg-type]
            raise TypeError(
                f"{name} must be an integer, not {type(value).__name__}; a fused function takes "
                "its arrays by position, and its integers by keyword"
            )
    return {name: operator.index(value) for name, value in given.items()}


def integers_of(function: Callable[..., object]) -> dict[str, bool]:
    """Return the keyword-only parameters, each with whether it has a default.

    Those that `functools.partial` has given a value are left out, and so are those whose default,
    such as "edge", is neither an integer nor None.
    """
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return {}
    fixed = function.keywords if isinstance(function, functools.partial) else {}
    return {
        each.name: each.default is not each.empty
        for each in parameters
        if each.kind is each.KEYWORD_ONLY
        and each.name not in fixed
        and (each.default is each.empty or each.default is None or is_integer(each.default))
    }


def is_concrete(shape: object) -> bool:
    return shape is not None and all(isinstance(dim, int) for dim in read_dims(shape, "shape"))


def read_shapes(shapes: Sequence[Sequence[SupportsIndex]]) -> tuple[Shape, ...]:
    return tuple([IDENTITY.plan(shape).input_shape for shape in shapes])


class Tracer(FusedCall):
    """Holds a function, and traces it. The binding calls `_function` for exact ndarrays."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._plain = self._function = function

    def _intercept(self) -> None:
        """Prepare for a function that made NumPy ask for the data of a stand-in."""
        self._function = intercepting(self._plain)

    def _trace(self, inputs: Sequence[Array | Shape], integers: dict[str, int]) -> Tape:
        """Return the tape for these inputs, of which only the shapes and any dtypes count."""
        function = self._function
        try:
            return record_tape(function, tuple(inputs), integers)
        except ConversionError:
            if function is not self._plain:
                raise
        self._intercept()
        return record_tape(self._function, tuple(inputs), integers)

    def _trace_shapes(self, shapes: Sequence[Shape], integers: dict[str, int]) -> list[Tape]:
        """Return one tape for any dtypes, or else one for each common dtype that is accepted."""
        try:
            return [self._trace(shapes, integers)]
        except DtypeNeeded:
            pass
        tapes, errors = [], []
        for dtype in COMMON_DTYPES:
            try:
                with warnings.catch_warnings(action="ignore"):
                    inputs = [without_memory(shape, dtype) for shape in shapes]
                    tapes.append(self._trace(inputs, integers))
            except Exception as error:  # The function may refuse a dtype in any way.
                errors.append(error)
        if not tapes:
            raise errors[0]
        return tapes


def agreed(tapes: Sequence[Tape], ask: Callable[[Tape], _Answer]) -> _Answer:
    """Return the answer that every tape of `Tracer._trace_shapes` gives."""
    first, *others = map(ask, tapes)
    if any(other != first for other in others):
        raise SliceError(
            "the answer depends on x.dtype, which the function reads and a shape does not tell",
            "unknown_value",
        )
    return first

"""The tensors that a case feeds to a kernel."""

import functools
import importlib
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

MAX_ELEMENTS = 4096
# A dy of at most this sums exactly over overlapping pieces, even in bfloat16.
_GRADIENT_BASE = {2: 32}
_ML_DTYPE = re.compile(r"bfloat16|float[468]_\w+|u?int[24]")


def as_dtype(given: Any) -> DType:
    """A dtype that the kit can fill, with a size if it is a string type."""
    try:
        dtype = _lookup(given)
        symbols = alphabet(dtype) if given is not None and dtype.names is None else ()
    except (TypeError, ValueError):
        symbols = ()
    if len(symbols) < 2 or (dtype.kind == "V" and dtype.type is np.void):
        raise ValueError(
            f"dtypes holds {given!r}; booleans, numbers, strings and the types of ml_dtypes "
            "are allowed"
        )
    return alphabet(dtype).dtype


def _lookup(given: Any) -> DType:
    if isinstance(given, str) and _ML_DTYPE.fullmatch(given):
        importlib.import_module("ml_dtypes")  # it registers its names with NumPy
    dtype: DType = np.dtype(given)
    return dtype


def dtype_name(dtype: DType) -> str:
    """What `numpy.dtype` turns back into this dtype."""
    if dtype.kind == "T":
        return "T"
    return dtype.name if dtype.isnative and dtype.kind not in "US" else dtype.str


def has_gradient(dtype: DType) -> bool:
    return dtype.name in ("bfloat16", "float16", "float32", "float64")


@functools.cache
def alphabet(dtype: DType) -> Array:
    """The distinct values that 0, 1, 2, ... become in the dtype, in that order."""
    with np.errstate(all="ignore"):
        values = np.arange(MAX_ELEMENTS).astype(dtype)
    first: dict[Any, int] = {}
    for place, value in enumerate(values.tolist()):
        if not isinstance(value, float) or math.isfinite(value):
            first.setdefault(value, place)
    return values[list(first.values())]


def _digits(count: int, base: int) -> list[Array]:
    """Each digit of the numbers below `count`, from the lowest."""
    numbers = np.arange(count)
    if count <= base:
        return [numbers]
    return [numbers % base, *(digit[numbers // base] for digit in _digits(-(-count // base), base))]


def identifying_inputs(shape: tuple[int, ...], dtype: DType) -> list[Array]:
    """Tensors that together tell all positions apart: each holds one digit of them."""
    symbols = alphabet(dtype)
    return [symbols[digit].reshape(shape) for digit in _digits(math.prod(shape), len(symbols))]


def identifying_gradients(shapes: Sequence[tuple[int, ...]], dtype: DType) -> list[list[Array]]:
    """The same for the pieces of a dy. No value is 0, which is what lies outside the slice."""
    ends = np.cumsum([0, *map(math.prod, shapes)])
    base = _GRADIENT_BASE.get(dtype.itemsize, 2**16)
    return [
        [
            (digit[start:stop] + 1).astype(dtype).reshape(shape)
            for start, stop, shape in zip(ends, ends[1:], shapes, strict=False)
        ]
        for digit in _digits(int(ends[-1]), base)
    ]


def extreme_inputs(shape: tuple[int, ...], dtype: DType) -> list[Array]:
    """Values that do not survive arithmetic, or a trip through a narrower type.

    Small tensors get several inputs, so that every value is seen whatever the shape.
    """
    values: list[Any]
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [limits.max, limits.min, limits.max - 1, limits.min + 1]
    elif issubclass(dtype.type, np.inexact):
        real = np.finfo(dtype)
        values = [1 + real.eps, real.max, -0.0, np.inf, np.nan]
        values += [complex(1, -2)] * (dtype.kind == "c")
    else:
        return []
    cycle = np.array(values, dtype)
    size = math.prod(shape)
    shifts = range(0, len(values), size) if size else ()
    return [cycle[(np.arange(size) + shift) % len(values)].reshape(shape) for shift in shifts]

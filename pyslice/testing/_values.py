"""The tensors that a case feeds to a kernel."""

import functools
import importlib
import math
import random
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

SMALL_SIZE = 4096  # elements: the most in a case about bounds, and in an array that a report keeps
_WIDE_BASE = 2**24  # every number up to it is a float32
_EXACT_INTEGERS = {"bfloat16": 2**8, "float16": 2**11}
_NOISE_PERIOD = 4099  # a prime, so that it lines up with no width
_ML_DTYPE = re.compile(r"bfloat16|float[468]_\w+|u?int[24]")


def as_dtype(given: Any, label: str = "dtypes holds") -> DType:
    """A dtype that the kit can fill, with a size if it is a string type."""
    try:
        dtype = _lookup(given)
        symbols = alphabet(dtype) if given is not None and dtype.names is None else ()
    except (TypeError, ValueError):
        symbols = ()
    if len(symbols) < 2 or (dtype.kind == "V" and dtype.type is np.void):
        raise ValueError(
            f"{label} {given!r}; booleans, numbers, strings and the types of ml_dtypes are allowed"
        )
    return alphabet(dtype).dtype


def _lookup(given: Any) -> DType:
    if isinstance(given, str) and _ML_DTYPE.fullmatch(given):
        importlib.import_module("ml_dtypes")  # it registers its names with NumPy
    dtype: DType = np.dtype(given)
    return dtype


@functools.cache
def dtype_name(dtype: DType) -> str:
    """What `numpy.dtype` turns back into this dtype."""
    if dtype.kind == "T":
        return "T"
    return dtype.name if dtype.isnative and dtype.kind not in "US" else dtype.str


@functools.cache  # NumPy is slow to name a dtype
def has_gradient(dtype: DType) -> bool:
    return dtype.name in ("bfloat16", "float16", "float32", "float64")


@functools.cache
def alphabet(dtype: DType) -> Array:
    """The distinct values that 0, 1, 2, ... become in the dtype, in that order."""
    with np.errstate(all="ignore"):
        values = np.arange(SMALL_SIZE).astype(dtype)
    first: dict[Any, int] = {}
    for place, value in enumerate(values.tolist()):
        if not isinstance(value, float) or math.isfinite(value):
            first.setdefault(value, place)
    return values[list(first.values())]


def base_of(dtype: DType) -> int:
    """How many positions one tensor of the dtype tells apart."""
    return _WIDE_BASE if dtype.kind in "iufc" and dtype.itemsize >= 4 else len(alphabet(dtype))


@functools.lru_cache(maxsize=256)
def gradient_base(dtype: DType, terms: int) -> int:
    """The largest value of a dy for which a sum of this many terms is exact, in any order."""
    return _EXACT_INTEGERS.get(dtype.name, _WIDE_BASE) // max(terms, 1)


def count_digits(size: int, base: int) -> int:
    digits = 1
    while base**digits < size:
        digits += 1
    return digits


def _repeated(cycle: Array, size: int) -> Array:
    return cycle[:size] if size <= cycle.size else np.tile(cycle, -(-size // cycle.size))[:size]


def counting(size: int, dtype: DType, digit: int = 0, base: int = 0, first: int = 0) -> Array:
    """One digit of each position below `size`, plus `first`. Not to be written to."""
    base = base or base_of(dtype)
    run = base**digit
    used = min(-(-size // run), base)
    if base_of(dtype) == _WIDE_BASE:
        symbols = np.arange(first, first + used, dtype=dtype.type).astype(dtype, copy=False)
    else:
        symbols = _repeated(alphabet(dtype), first + used)[first:]
    return _repeated(np.repeat(symbols, min(run, size)) if digit else symbols, size)


@functools.cache
def _noise(dtype: DType) -> Array:
    source = random.Random(0).random  # the one method that Python keeps stable
    count = -(-_NOISE_PERIOD * dtype.itemsize // 4)
    words = np.array([int(source() * 2**32) for _ in range(count)], "<u4")
    noise = words.view(np.uint8)[: _NOISE_PERIOD * dtype.itemsize].view(dtype)
    with np.errstate(invalid="ignore"):
        noise[noise != noise] = 1  # a signalling NaN could make a right kernel warn
    return noise


@functools.cache
def has_noise(dtype: DType) -> bool:
    """Whether every pattern of its bits is a value."""
    return dtype.name == "bfloat16" or (dtype.kind in "iufc" and dtype.char not in "gG")


def noise(size: int, dtype: DType) -> Array:
    """Every bit varies, where counting leaves whole bytes at 0. Not to be written to."""
    return _repeated(_noise(dtype), size)


@functools.cache
def _extremes(dtype: DType) -> Array:
    values: list[Any] = []
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [limits.max, limits.min, limits.max - 1, limits.min + 1]
    elif issubclass(dtype.type, np.inexact):
        real = np.finfo(dtype)
        values = [1 + real.eps, real.max, -0.0, np.inf, np.nan]
        values += [complex(1, -2)] * (dtype.kind == "c")
    return np.array(values, dtype)


def count_extremes(size: int, dtype: DType) -> int:
    """Small tensors get several inputs, so that every value is seen whatever the shape."""
    return -(-len(_extremes(dtype)) // size) if size else 0


def extremes(size: int, dtype: DType, number: int) -> Array:
    """Values that do not survive arithmetic, or a trip through a narrower type."""
    return _repeated(np.roll(_extremes(dtype), -number * size), size)

"""The values in the tensors that a kernel gets.

An input counts 0, 1, 2, ..., so that each element of a result shows where it came from. A dtype
with few values counts one digit at a time: 1,000 elements of uint8 take two inputs, `i % 256` and
`i // 256`. Other inputs hold random bits or extreme values. An input that is too large to fill is
sparse: it is zeros that cost no memory, with a few marked elements.
"""

import functools
import importlib
import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyslice._arrays.kinds import Array, DType
from pyslice._chains import Shape
from pyslice._pyslice import Plan
from pyslice.testing._memory import GuardedEnd, sparse

# A case about arguments has at most this many elements, and so has an array that a report keeps.
SMALL_SIZE = 4096
DENSE_SIZE = 2**25  # A tensor with more elements is sparse.
_MOST_MARKS = 2**13  # Each mark of a sparse tensor may cost a page.
_WIDE_BASE = 2**24  # A float32 holds every integer up to this.
_EXACT_INTEGERS = {"bfloat16": 2**8, "float16": 2**11}
_NOISE_PERIOD = 4099  # It is a prime, so that it lines up with no vector's width.
_ML_DTYPE = re.compile(r"bfloat16|float[468]_\w+|u?int[24]")


def as_dtype(given: object, label: str = "dtypes holds") -> DType:
    """Return the dtype that a user named, if the kit can fill it. A string type gets a width."""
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
        importlib.import_module("ml_dtypes")  # Importing it registers its names with NumPy.
    dtype: DType = np.dtype(given)
    return dtype


@functools.cache
def dtype_name(dtype: DType) -> str:
    """Return the text that `numpy.dtype` turns back into this dtype."""
    if dtype.kind == "T":
        return "T"
    return dtype.name if dtype.isnative and dtype.kind not in "US" else dtype.str


@functools.cache  # NumPy is slow to name a dtype.
def has_gradient(dtype: DType) -> bool:
    return dtype.name in ("bfloat16", "float16", "float32", "float64")


@functools.cache
def alphabet(dtype: DType) -> Array:
    """Return the distinct values that 0, 1, 2, ... become in the dtype, in that order."""
    with np.errstate(all="ignore"):
        values = np.arange(SMALL_SIZE).astype(dtype)
    first: dict[object, int] = {}
    for place, value in enumerate(values.tolist()):
        if not isinstance(value, float) or math.isfinite(value):
            first.setdefault(value, place)
    return values[list(first.values())]


def base_of(dtype: DType) -> int:
    """Return how many positions one tensor of the dtype can tell apart."""
    return _WIDE_BASE if dtype.kind in "iufc" and dtype.itemsize >= 4 else len(alphabet(dtype))


@functools.lru_cache(maxsize=256)
def gradient_base(dtype: DType, terms: int) -> int:
    """Return the largest value of dy for which a sum of this many terms is exact in any order."""
    return _EXACT_INTEGERS.get(dtype.name, _WIDE_BASE) // max(terms, 1)


def count_digits(size: int, base: int) -> int:
    digits = 1
    while base**digits < size:
        digits += 1
    return digits


def _repeated(cycle: Array, size: int) -> Array:
    return cycle[:size] if size <= cycle.size else np.tile(cycle, -(-size // cycle.size))[:size]


def counting(size: int, dtype: DType, digit: int = 0, base: int = 0, first: int = 0) -> Array:
    """Return `i // base**digit % base + first` for each i below `size`.

    The base is by default the dtype's own. The result may be shared, so do not write to it.
    """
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
    source = random.Random(0).random  # Only this method is the same in every Python.
    count = -(-_NOISE_PERIOD * dtype.itemsize // 4)
    words = np.array([int(source() * 2**32) for _ in range(count)], "<u4")
    noise = words.view(np.uint8)[: _NOISE_PERIOD * dtype.itemsize].view(dtype)
    with np.errstate(invalid="ignore"):
        noise[noise != noise] = 1  # A signalling NaN could make a right kernel warn.
    return noise


@functools.cache
def has_noise(dtype: DType) -> bool:
    """Return whether every pattern of bits is a value of the dtype."""
    return dtype.name == "bfloat16" or (dtype.kind in "iufc" and dtype.char not in "gG")


def noise(size: int, dtype: DType) -> Array:
    """Return values in which every bit varies, whereas counting leaves whole bytes at 0.

    The result may be shared, so do not write to it.
    """
    return _repeated(_noise(dtype), size)


@functools.cache
def _extremes(dtype: DType) -> Array:
    values: list[object] = []
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [limits.max, limits.min, limits.max - 1, limits.min + 1]
    elif issubclass(dtype.type, np.inexact):
        real = np.finfo(dtype)
        values = [1 + real.eps, real.max, -0.0, np.inf, np.nan]
        if dtype.kind == "c":
            values.append(complex(1, -2))
    return np.array(values, dtype)


def count_extremes(size: int, dtype: DType) -> int:
    """Return how many inputs of this size it takes to hold all the dtype's extreme values."""
    return -(-len(_extremes(dtype)) // size) if size else 0


def extremes(size: int, dtype: DType, number: int) -> Array:
    """Return values that do not survive arithmetic, or a trip through a narrower type."""
    return _repeated(np.roll(_extremes(dtype), -number * size), size)


@dataclass(frozen=True, eq=False)
class Sparse:
    """A description of a tensor that is zero, except for `values` at `positions` in C order."""

    shape: Shape
    positions: Array
    values: Array

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    def build(self, side: GuardedEnd | None = None) -> Array:
        flat = sparse(math.prod(self.shape) * self.dtype.itemsize, side).view(self.dtype)
        flat[self.positions] = self.values
        return flat.reshape(self.shape)


def source_positions(plan: Plan, positions: Array) -> Array:
    """Return the input positions that these result positions come from. Both are in C order."""
    offset, shape, strides = plan.layout()
    indices = np.unravel_index(positions, shape) if shape else ()
    moved = (index * stride for index, stride in zip(indices, strides, strict=True))
    return sum(moved, np.full(len(positions), offset))


def marked_pieces(plans: Sequence[Plan], dtype: DType, first: int = 1) -> list[Sparse]:
    """Return a sparse result for each plan, with marks that count up from `first`.

    All of a small result is marked. In a large one the marks are spread evenly.
    """
    pieces = []
    for plan in plans:
        size = math.prod(plan.shape)
        count = min(size, max(_MOST_MARKS // len(plans), 2))
        positions = np.arange(count) * (size - 1) // max(count - 1, 1)
        base = 1 if dtype.kind == "b" else 127 - first
        pieces.append(Sparse(plan.shape, positions, counting(count, dtype, 0, base, first)))
        first = first % 64 + 1 if base > 1 else first
    return pieces


def scattered(plans: Sequence[Plan], pieces: Sequence[Sparse]) -> Sparse:
    """Return a tensor of the input's shape with each piece in its place. Overlaps are summed."""
    pairs = zip(plans, pieces, strict=True)
    every = np.concatenate([source_positions(plan, piece.positions) for plan, piece in pairs])
    positions, places = np.unique(every, return_inverse=True)
    values = np.zeros(len(positions), pieces[0].dtype)
    np.add.at(values, places, np.concatenate([piece.values for piece in pieces]))
    return Sparse(plans[0].input_shape, positions, values)


def sparse_input(shape: Shape, dtype: DType, plans: Sequence[Plan]) -> Sparse:
    """Return an input that is marked only where the plans read, so a wrong read shows as a 0."""
    if not plans:
        return Sparse(shape, np.zeros(0, np.int64), np.zeros(0, dtype))
    return scattered(plans, marked_pieces(plans, dtype))

"""Where the elements of an input lie in memory."""

import functools
import math
from typing import NamedTuple

import numpy as np

from pyslice.testing._memory import POISON, Side, guarded
from pyslice.testing._values import Array, DType

CONTIGUOUS, BROADCAST, UNALIGNED = "contiguous", "broadcast", "unaligned"
LAYOUTS = (CONTIGUOUS, "transposed", "strided", "reversed", BROADCAST, UNALIGNED)
NUMPY_ALIGNMENT = 16
_LINE = 64  # the widest vector


class Strides(NamedTuple):
    """In elements. The storage ends with the last element that is used."""

    storage_size: int
    offset: int
    strides: tuple[int, ...]


class Placement(NamedTuple):
    """Where the storage lies."""

    shift: int | None = 0  # bytes past an aligned address; None to end at one instead
    side: Side | None = None  # the one that is next to a guard page


def _nested(shape: tuple[int, ...], order: list[int], step: int = 1, pad: int = 0) -> list[int]:
    """Strides for axes that lie in this order, from the outermost."""
    strides = [0] * len(shape)
    for axis in reversed(order):
        strides[axis] = step
        step, pad = step * max(shape[axis], 1) + pad, 0
    return strides


def _candidates(shape: tuple[int, ...], layout: str) -> list[list[int]]:
    axes = list(range(len(shape)))
    plain = _nested(shape, axes)
    if not shape or layout in (CONTIGUOUS, UNALIGNED):
        return [plain]
    if layout == "transposed":
        last_two, channels_last = axes[:-2] + axes[:-3:-1], axes[:1] + axes[2:] + axes[1:2]
        orders = [axes[::-1], last_two, *[channels_last] * (len(shape) > 3)]
        return [_nested(shape, order) for order in orders]
    if layout == "strided":
        every_other, padded_rows = _nested(shape, axes, step=2), _nested(shape, axes, pad=3)
        return [every_other, *[padded_rows] * (len(shape) > 1), [2 * plain[0], *plain[1:]]]
    if layout == "reversed":
        return [[-s for s in plain], [*plain[:-1], -1], [-plain[0], *plain[1:]]]
    return [[0, *plain[1:]], [*_nested(shape[:-1], axes[:-1]), 0]]


@functools.lru_cache(maxsize=64)
def variants_of(shape: tuple[int, ...], layout: str) -> tuple[Strides, ...]:
    """The ways in which a layout is tried, such as with only the last two axes transposed."""
    variants = []
    for strides in dict.fromkeys(map(tuple, _candidates(shape, layout))):
        reaches = [stride * (length - 1) for stride, length in zip(strides, shape, strict=True)]
        offset = -sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + 1
        variants.append(Strides(0, 0, strides) if 0 in shape else Strides(size, offset, strides))
    return tuple(variants)


def strides_of(shape: tuple[int, ...], layout: str) -> Strides:
    return variants_of(shape, layout)[0]


def shifts_of(layout: str, dtype: DType) -> tuple[int, ...]:
    """Both what NumPy gives and what an aligned fast path needs, or neither."""
    if layout == UNALIGNED:
        return tuple(dict.fromkeys((1, math.gcd(dtype.itemsize, 8))))
    return (0, NUMPY_ALIGNMENT)


def _allocate(nbytes: int, placement: Placement) -> tuple[Array, int]:
    """Bytes, and where among them the storage starts. The rest are poisoned."""
    shift, side = placement
    if side == "start":
        return guarded(nbytes + (shift or 0), side), shift or 0
    if side == "end":
        slack = 0 if shift is None else -(nbytes + shift) % NUMPY_ALIGNMENT
        return guarded(nbytes + slack, side), 0
    room = np.empty(nbytes + 3 * _LINE, np.uint8)
    first = _LINE + ((-nbytes if shift is None else shift) - room.ctypes.data) % _LINE
    room[:first] = room[first + nbytes :] = POISON
    return room, first


def laid_out(values: Array, layout: str, variant: int, placement: Placement) -> tuple[Array, Array]:
    """A new array of the values, and the bytes around it. A broadcast axis repeats its first."""
    if values.dtype.hasobject:
        values = values.copy()
        return values, values
    item, steps, size, offset = values.itemsize, None, values.size, 0
    if layout != CONTIGUOUS and size:
        variants = variants_of(values.shape, layout)
        size, offset, strides = variants[variant % len(variants)]
        steps = [stride * item for stride in strides]
    room, first = _allocate(size * item, placement)
    if size > values.size:
        room.fill(POISON)
    array = np.ndarray(values.shape, values.dtype, room, first + offset * item, steps)
    distinct = [slice(None if step else 1) for step in steps or ()]
    array[*distinct, ...] = values[*distinct, ...]
    return array, room


def is_intact_around(array: Array, room: Array) -> bool:
    """Whether the bytes between and beside the elements are still as `laid_out` left them."""
    if array is room or not array.size:
        return True
    offset, item = array.ctypes.data - room.ctypes.data, np.dtype((np.void, array.itemsize))
    blanked = room.copy()
    poison = np.full(array.itemsize, POISON, np.uint8).view(item)[0]
    np.ndarray(array.shape, item, blanked, offset, array.strides)[...] = poison
    return bool((blanked == POISON).all())

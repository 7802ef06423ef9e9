"""Laying an input out in memory: its strides, its alignment, and the guard pages beside it."""

import functools
import math
from typing import NamedTuple

import numpy as np

from pyslice._arrays.kinds import Array, DType
from pyslice._chains import Shape
from pyslice.testing._memory import POISON, GuardedEnd, guarded

CONTIGUOUS, BROADCAST, UNALIGNED = "contiguous", "broadcast", "unaligned"
LAYOUTS = (CONTIGUOUS, "transposed", "strided", "reversed", BROADCAST, UNALIGNED)
NUMPY_ALIGNMENT = 16
_LINE = 64  # This is the width of the widest vector register, in bytes.


class Strides(NamedTuple):
    """The place of an array in its storage, counted in elements.

    The storage ends with the last element that the array uses.
    """

    storage_size: int
    offset: int
    strides: tuple[int, ...]


class Placement(NamedTuple):
    """The place of an array's storage in memory.

    The storage starts `shift` bytes past an aligned address, or ends at such an address if `shift`
    is None. If there is a `side`, that side of the storage is next to a guard page.
    """

    shift: int | None = 0
    side: GuardedEnd | None = None


def _nested(shape: Shape, order: list[int], step: int = 1, pad: int = 0) -> list[int]:
    """Return the strides of axes that lie in this order, from the outermost to the innermost.

    The innermost axis has the stride `step`, and is followed by `pad` unused elements.
    """
    strides = [0] * len(shape)
    for axis in reversed(order):
        strides[axis] = step
        step, pad = step * max(shape[axis], 1) + pad, 0
    return strides


def _candidates(shape: Shape, layout: str) -> list[list[int]]:
    axes = list(range(len(shape)))
    plain = _nested(shape, axes)
    if not shape or layout in (CONTIGUOUS, UNALIGNED):
        return [plain]
    if layout == "transposed":
        orders = [axes[::-1], axes[:-2] + axes[:-3:-1]]  # Reverse all the axes, or the last two.
        if len(shape) > 3:
            orders.append([0, *axes[2:], 1])  # Store the channels last.
        return [_nested(shape, order) for order in orders]
    if layout == "strided":
        every_other, padded_rows = _nested(shape, axes, step=2), _nested(shape, axes, pad=3)
        every_other_block = [2 * plain[0], *plain[1:]]
        if len(shape) == 1:
            return [every_other]
        return [every_other, padded_rows, every_other_block]
    if layout == "reversed":
        return [[-s for s in plain], [*plain[:-1], -1], [-plain[0], *plain[1:]]]
    # Broadcast the first axis, or the last, or all of them, as the gradient of a sum does.
    return [[0, *plain[1:]], [*_nested(shape[:-1], axes[:-1]), 0], [0] * len(shape)]


@functools.lru_cache(maxsize=64)
def variants_of(shape: Shape, layout: str) -> tuple[Strides, ...]:
    """Return the forms in which a layout is tried, such as with only two axes transposed."""
    variants = []
    for strides in dict.fromkeys(map(tuple, _candidates(shape, layout))):
        reaches = [stride * (length - 1) for stride, length in zip(strides, shape, strict=True)]
        offset = -sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + 1
        variants.append(Strides(0, 0, strides) if 0 in shape else Strides(size, offset, strides))
    return tuple(variants)


def shifts_of(layout: str, dtype: DType) -> tuple[int, ...]:
    """Return the distances from an aligned address at which an input of this layout is tried.

    An ordinary input is tried at the alignment that a fast path needs, and at the lesser one that
    NumPy promises. An unaligned input has neither.
    """
    if layout == UNALIGNED:
        return tuple(dict.fromkeys((1, math.gcd(dtype.itemsize, 8))))
    return (0, NUMPY_ALIGNMENT)


def _allocate(nbytes: int, placement: Placement) -> tuple[Array, int]:
    """Return new bytes, and where the storage starts among them. The others are poisoned."""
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
    """Return a new array of the values in this layout, and the buffer that it lies in.

    A broadcast axis repeats the first of its values.
    """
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
    """Return whether the bytes between and beside the elements are as `laid_out` left them."""
    if array is room or not array.size:
        return True
    offset, item = array.ctypes.data - room.ctypes.data, np.dtype((np.void, array.itemsize))
    blanked = room.copy()
    poison = np.full(array.itemsize, POISON, np.uint8).view(item)[0]
    np.ndarray(array.shape, item, blanked, offset, array.strides)[...] = poison
    return bool((blanked == POISON).all())

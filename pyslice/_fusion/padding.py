"""This is `np.pad`, written in terms of the primitives. Like NumPy, it pads one axis at a time."""

from functools import partial
from typing import cast

import numpy as np

from pyslice._arrays.kinds import Array, DType
from pyslice._fusion.calls import tile_axis
from pyslice._fusion.operands import (
    along,
    is_at_most,
    is_number,
    join,
    larger,
    length_of,
    made_like,
    require_length,
    stretch,
)
from pyslice._fusion.refusals import Unsupported
from pyslice._pyslice import SliceError
from pyslice._shapes.dims import Dim
from pyslice._traced import Traced

_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
_MAX_COPIES = 8
_COMPUTING_MODES = ("empty", "linear_ramp", "maximum", "mean", "median", "minimum")


def pad(array: Traced, pad_width: object, mode: object = "constant", **options: object) -> Traced:
    if callable(mode) or mode in _COMPUTING_MODES or options.get("reflect_type") == "odd":
        raise Unsupported(f"only these modes move data and can be fused: {', '.join(_MODES)}")
    known = {"constant": "constant_values", "reflect": "reflect_type", "symmetric": "reflect_type"}
    if mode not in _MODES or options.keys() - {known.get(mode)}:
        raise SliceError(f"the mode {mode!r} does not exist, or has other options")
    widths = _read_widths(pad_width, array.ndim)
    if mode == "constant":
        values = _pairs(np.array(options.get("constant_values", 0)), array.ndim)
        return _pad_with_values(array, widths, values)
    for axis, (before, after) in enumerate(widths):
        if not (is_number(before, 0) and is_number(after, 0)):
            array = _pad_from_itself(array, axis, before, after, mode)
    return array


def _pairs(given: Array, rank: int) -> list[tuple[object, object]]:
    """Return what is given for both ends of each axis.

    One item or one pair stays a NumPy scalar, and more become Python's numbers. NumPy does the
    same, and the two kinds differ in what an assignment refuses.
    """
    if given.ndim < 3 and given.size in (1, 2) and given.shape != (2, 1):
        first = given.flat[0]
        return [(first, first if given.size == 1 else given.flat[1])] * rank
    pairs = given if given.shape == (rank, 2) else np.broadcast_to(given, (rank, 2))
    return list(map(tuple, pairs.tolist()))


def _read_widths(pad_width: object, rank: int) -> list[tuple[int, int]]:
    if isinstance(pad_width, dict):
        np.pad(np.empty((0,) * rank), dict.fromkeys(pad_width, 0))  # Older releases refuse a dict.
        by_axis = [(0, 0)] * rank
        for axis, width in pad_width.items():
            by_axis[axis] = width if isinstance(width, tuple) else (width, width)
        pad_width = by_axis
    given = np.asarray(pad_width)
    widths = given.ravel().tolist()
    if given.dtype.kind != "i" and not any(isinstance(width, Dim) for width in widths):
        raise TypeError("pad_width must hold integers")
    for width in widths:
        if type(width) is not int or width < 0:
            require_length(length_of(width))
    pairs = cast("list[tuple[int, int]]", _pairs(given, rank))
    return [(length_of(before), length_of(after)) for before, after in pairs]


def _assigned(value: object, dtype: DType) -> Array:
    cell = np.empty(1, dtype)
    cell[:] = value
    return cell.reshape(())


def _pad_with_values(
    x: Traced, widths: list[tuple[int, int]], values: list[tuple[object, object]]
) -> Traced:
    fills: dict[int, Traced] = {}  # by the id of their value
    for pair in values:
        for value in pair:
            if id(value) not in fills:  # NumPy converts a value even for a width of 0.
                fills[id(value)] = made_like(partial(_assigned, value), x)
    for axis, (before, after) in enumerate(widths):
        if not (is_number(before, 0) and is_number(after, 0)):
            front, back = x.shape[:axis], x.shape[axis + 1 :]
            first = fills[id(values[axis][0])]._broadcast((*front, before, *back))
            last = fills[id(values[axis][1])]._broadcast((*front, after, *back))
            x = join((first, x, last), axis)
    return x


def _pad_from_itself(x: Traced, axis: int, before: int, after: int, mode: object) -> Traced:
    length = x.shape[axis]
    if mode == "edge" or is_number(length, 0) or is_number(length, 1):
        # An empty axis has nothing to pad with, so its stretch is refused.
        first, last = along(x, axis, slice(1)), along(x, axis, slice(-1, None))
        return join([stretch(first, axis, before), x, stretch(last, axis, after)], axis)
    skipped = 1 if mode == "reflect" else 0  # A reflection does not repeat the edge.
    if type(length) is type(before) is type(after) is int and max(before, after) < length:
        if mode == "wrap":
            ends = slice(length - before, None), slice(after)
        else:
            ends = (
                slice(before + skipped - 1 - length, skipped - 1 - length, -1),
                slice(-1 - skipped, -1 - skipped - after, -1),
            )
        return join((along(x, axis, ends[0]), x, along(x, axis, ends[1])), axis)
    # A wider margin repeats a cycle: `x`, and then in two modes a mirror image.
    mirror = along(x, axis, slice(-2, 0, -1) if mode == "reflect" else slice(None, None, -1))
    cycle = [x] if mode == "wrap" else [x, mirror]
    front = _repeated(join(cycle, axis), axis, before)
    back = _repeated(join(cycle[::-1], axis), axis, after)
    front = stretch(along(front, axis, slice(front.shape[axis] - before, None)), axis, before)
    return join([front, x, stretch(along(back, axis, slice(after)), axis, after)], axis)


def _repeated(cycle: Traced, axis: int, length: int) -> Traced:
    """Return enough copies of a cycle for `length` elements, or none if it is empty."""
    period = larger(cycle.shape[axis], 1)
    if is_at_most(length, period):
        return cycle
    if type(period) is int and type(length) is int:
        return tile_axis(cycle, axis, -(-length // period))
    if type(length) is int and length <= _MAX_COPIES:
        return join([cycle] * length, axis)  # Unlike a tiling, this divides by no name.
    return tile_axis(cycle, axis, length)  # On names nothing is made, so spare copies are free.

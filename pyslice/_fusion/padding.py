"""This is `np.pad`, written in terms of the primitives. Like NumPy, it pads one axis at a time."""

from functools import partial
from typing import cast

import numpy as np

from pyslice._arrays.kinds import Array, DType
from pyslice._fusion.calls import tile_axis
from pyslice._fusion.operands import Traced, along, join, made_like, stretch
from pyslice._fusion.refusals import Unsupported
from pyslice._pyslice import SliceError

_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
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
        if before or after:
            array = _pad_from_itself(array, axis, before, after, mode)
    return array


def _pairs(given: Array, rank: int) -> list[tuple[object, object]]:
    """Return what is given for both ends of each axis.

    One item or one pair stays a NumPy scalar, and more become Python's numbers. NumPy does the
    same, and the two kinds differ in what an assignment refuses.
    """
    if given.ndim < 3 and given.size in (1, 2) and given.shape != (2, 1):
        return [(given.flat[0], given.flat[-1])] * rank
    return [(before, after) for before, after in np.broadcast_to(given, (rank, 2)).tolist()]


def _read_widths(pad_width: object, rank: int) -> list[tuple[int, int]]:
    if isinstance(pad_width, dict):
        np.pad(np.empty((0,) * rank), dict.fromkeys(pad_width, 0))  # Older releases refuse a dict.
        by_axis = [(0, 0)] * rank
        for axis, width in pad_width.items():
            by_axis[axis] = width if isinstance(width, tuple) else (width, width)
        pad_width = by_axis
    given = np.asarray(pad_width)
    if given.dtype.kind != "i" or given.min() < 0:
        raise SliceError("pad_width must hold integers from 0 up")
    return [(int(cast(int, low)), int(cast(int, high))) for low, high in _pairs(given, rank)]


def _assigned(value: object, dtype: DType) -> Array:
    cell = np.empty(1, dtype)
    cell[:] = value
    return cell.reshape(())


def _pad_with_values(
    x: Traced, widths: list[tuple[int, int]], values: list[tuple[object, object]]
) -> Traced:
    fills: dict[int, Traced] = {}  # by the id of their value
    for axis, (pair, fill_pair) in enumerate(zip(widths, values, strict=True)):
        sides = []
        for width, value in zip(pair, fill_pair, strict=True):
            if id(value) not in fills:  # NumPy converts a value even for a width of 0.
                fills[id(value)] = made_like(partial(_assigned, value), x)
            shape = (*x.shape[:axis], width, *x.shape[axis + 1 :])
            sides.append([fills[id(value)]._broadcast(shape)] if width else [])
        if any(pair):
            x = join([*sides[0], x, *sides[1]], axis)
    return x


def _pad_from_itself(x: Traced, axis: int, before: int, after: int, mode: object) -> Traced:
    length = x.shape[axis]
    if length == 0:
        raise SliceError(f"axis {axis} is empty, so it has nothing to pad with", "out_of_bounds")
    if mode == "edge" or length == 1:
        first, last = along(x, axis, slice(1)), along(x, axis, slice(-1, None))
        return join([stretch(first, axis, before), x, stretch(last, axis, after)], axis)
    # The padded axis repeats a cycle: `x`, and then in two modes a mirror image.
    mirror = slice(-2, 0, -1) if mode == "reflect" else slice(None, None, -1)
    cycle = x if mode == "wrap" else join([x, along(x, axis, mirror)], axis)
    period = cycle.shape[axis]
    start = -before % period
    stop = start + before + length + after
    if max(before, after) > period:
        return along(tile_axis(cycle, axis, -(-stop // period)), axis, slice(start, stop))
    # With `x` kept whole, its region is not mixed with those of the short margins.
    twice = join([cycle, cycle], axis)
    front = along(cycle, axis, slice(period - before, None))
    return join([front, x, along(twice, axis, slice(length, length + after))], axis)

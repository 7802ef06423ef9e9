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
    has_dims = given.dtype.hasobject and any(isinstance(width, Dim) for width in given.flat)
    if given.dtype.kind != "i" and not has_dims:
        raise TypeError("pad_width must hold integers")
    for width in given.flat:
        require_length(length_of(width))
    return [(length_of(cast(int, a)), length_of(cast(int, b))) for a, b in _pairs(given, rank)]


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
            sides.append([] if is_number(width, 0) else [fills[id(value)]._broadcast(shape)])
        if any(sides):
            x = join([*sides[0], x, *sides[1]], axis)
    return x


def _pad_from_itself(x: Traced, axis: int, before: int, after: int, mode: object) -> Traced:
    length = x.shape[axis]
    if mode == "edge" or is_number(length, 0) or is_number(length, 1):
        # An empty axis has nothing to pad with, so its stretch is refused.
        first, last = along(x, axis, slice(1)), along(x, axis, slice(-1, None))
        return join([stretch(first, axis, before), x, stretch(last, axis, after)], axis)
    # The padded axis repeats a cycle: `x`, and then in two modes a mirror image.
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

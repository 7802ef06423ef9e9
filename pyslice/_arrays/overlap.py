"""This module tests exactly for overlap, where the binding's quick tests cannot tell."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pyslice._arrays.kinds import Array
from pyslice._errors import SliceError

# The exact question is NP-complete. No layout in real use comes near this bound.
_MAX_WORK = 10**6
_MAX_PAIRWISE = 32


class _Span(NamedTuple):
    """The addresses from an array's first byte to the end of its last one."""

    low: int
    high: int
    place: int  # in the list `out`
    array: Array


def refuse_self_overlap(array: Array, name: str) -> None:
    """Refuse an array in which two elements share memory.

    Suppose that two do, and take the first axis on which their indices differ. Moving both by the
    same amount keeps them overlapping, so we may take both to be at 0 on the earlier axes, and one
    of them to be at 0 on that axis. One test for each axis is therefore enough.
    """
    rest = array
    for axis in range(array.ndim):
        if _share(rest[:1], rest[1:]):
            raise SliceError(
                f"{name} overlaps itself along axis {axis}, with strides {array.strides}; "
                "every element needs memory of its own",
                "overlap",
            )
        rest = rest[0, ...]


def refuse_shared_memory(outs: Sequence[Array]) -> None:
    """Refuse a list of destinations of which two share memory."""
    for group in _groups(outs):
        for first, second in _candidate_pairs(group):
            if _share(first.array, second.array):
                low, high = sorted((first.place, second.place))
                raise SliceError(
                    f"out[{low}] and out[{high}] overlap; every piece needs memory of its own",
                    "overlap",
                )


def _share(a: Array, b: Array) -> bool:
    try:
        return bool(np.shares_memory(a, b, _MAX_WORK))  # type: ignore[call-overload,arg-type,unused-ignore]
    except np.exceptions.TooHardError:
        return True


def _groups(arrays: Sequence[Array]) -> Iterator[list[_Span]]:
    """Yield the sets of arrays whose spans of addresses intersect."""
    spans = [_span(place, array) for place, array in enumerate(arrays) if array.nbytes]
    group: list[_Span] = []
    reached = 0
    for span in sorted(spans, key=lambda span: span.low):
        if span.low >= reached:
            yield group
            group = []
        group.append(span)
        reached = max(reached, span.high)
    yield group


def _span(place: int, array: Array) -> _Span:
    first = array.ctypes.data
    extents = [stride * (n - 1) for stride, n in zip(array.strides, array.shape, strict=True)]
    low = first + sum(extent for extent in extents if extent < 0)
    return _Span(low, low + sum(map(abs, extents)) + array.itemsize, place, array)


def _candidate_pairs(group: list[_Span]) -> Iterator[tuple[_Span, _Span]]:
    """Yield the pairs of arrays that may overlap.

    Trying every pair of a large group would take too long. So each of its arrays marks its memory
    on a map, and is paired with the earlier ones only if it finds a mark there already.
    """
    if len(group) <= _MAX_PAIRWISE:
        yield from combinations(group, 2)
        return
    low = group[0].low
    unit = 0
    for span in group:
        unit = math.gcd(unit, span.low - low, span.array.itemsize, *span.array.strides)
    painted = np.zeros((max(span.high for span in group) - low) // unit, bool)
    for count, span in enumerate(group):
        array = span.array
        axes = [(n, s // unit) for n, s in zip(array.shape, array.strides, strict=True) if n > 1]
        shape, strides = zip(*axes, (array.itemsize // unit, 1), strict=True)
        marks = np.ndarray(shape, bool, painted, (array.ctypes.data - low) // unit, strides)
        if marks.any():
            yield from ((earlier, span) for earlier in group[:count])
        marks[...] = True

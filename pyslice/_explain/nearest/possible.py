"""Whether any slice at all takes one shape to another."""

import functools
from typing import Any

from pyslice._explain.nearest.goal import Wanted


def index_for(shape: tuple[int, ...], wanted: Wanted) -> tuple[Any, ...] | None:
    """A basic index that does, with an entry for every axis; None if there is none.

    An axis gives at most its length, or is dropped if it has an element. Only 1s can be added.
    """

    @functools.cache
    def rest(axis: int, place: int) -> tuple[Any, ...] | None:
        has_axis, has_place = axis < len(shape), place < len(wanted)
        length = wanted[place] if has_place else None
        ways: list[tuple[Any, int, int]] = []
        if has_axis and has_place and (length is None or length <= shape[axis]):
            ways.append((slice(None if length == shape[axis] else length), 1, 1))
        if has_place and length in (1, None):
            ways.append((None, 0, 1))
        if has_axis and shape[axis]:
            ways.append((0, 1, 0))
        for entry, axes, places in ways:
            if (later := rest(axis + axes, place + places)) is not None:
                return (entry, *later)
        return None if has_axis or has_place else ()

    return rest(0, 0)


def obstacle(shape: tuple[int, ...], wanted: Wanted) -> str:
    """Why there is no such index."""
    longest = max(shape, default=1)
    for place, length in enumerate(wanted):
        if length is not None and length > max(longest, 1):
            return f"its axis {place} is longer than any of the input"
    if sum(length not in (1, None) for length in wanted) > len(shape):
        return "a slice can only add axes of length 1"
    if shape.count(0) > sum(not length for length in wanted):
        return "an empty axis stays empty"
    return "a slice neither reorders axes nor makes one longer"

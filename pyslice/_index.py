"""NumPy's index objects, on their way into an op and out of a plan."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from pyslice._errors import SliceError
from pyslice._pyslice import Op, Plan, constructors
from pyslice._unknown import UNKNOWN

_MAX_ENTRIES = 128
_PAST_64_BITS = 2**64


class _IndexMaker:
    """`ps.index[1:, ..., None, ::-1]` is short for `ps.numpy.Index` of that index."""

    __slots__ = ()
    __iter__ = None  # or Python would iterate for ever, by indexing with 0, 1, 2, ...

    def __getitem__(self, index: Any) -> Op:
        op: Op = constructors["numpy"]["Index"](index)
        return op

    def __repr__(self) -> str:
        return "ps.index"


index = _IndexMaker()


def encode(index: object) -> bytes:
    """The index as text for the core's parser, which makes every check on its values."""
    if isinstance(index, str):
        return str.encode(index, errors="backslashreplace")
    entries = index if isinstance(index, tuple) else (index,)
    texts = (_entry_text(entry, place) for place, entry in enumerate(entries[: _MAX_ENTRIES + 1]))
    return ",".join(texts).encode()


def _entry_text(entry: object, place: int) -> str:
    if entry is None or entry is Ellipsis:
        return str(entry)
    if isinstance(entry, slice):
        parts = (entry.start, entry.stop, entry.step)
        return ":".join("" if part is None else _number_text(part, place) for part in parts)
    is_boolean = isinstance(entry, bool | np.bool_) or "bool" in str(getattr(entry, "dtype", ""))
    rank: int = getattr(entry, "ndim", 0)
    if is_boolean or isinstance(entry, list | tuple | range) or rank:
        raise SliceError(
            f"numpy.Index: index[{place}] is {'a boolean' if is_boolean else 'an array'}, which is "
            "no basic index; integers, slices, ... and None are allowed"
        )
    return _number_text(entry, place)


def _number_text(number: Any, place: int) -> str:
    if number is UNKNOWN:
        return "?"
    if not hasattr(type(number), "__index__"):
        raise TypeError(
            f"numpy.Index: index[{place}] must be made of integers, not {type(number).__name__}"
        )
    return str(max(-_PAST_64_BITS, min(operator.index(number), _PAST_64_BITS)))


def basic_index(plan: Plan) -> tuple[Any, ...]:
    """The plan as a basic index, which is exact unless a chain emptied a new axis."""
    kept = set(plan._sources)
    entries: list[Any] = [
        _slice(start, count, step) if axis in kept else start
        for axis, (start, count, step) in enumerate(
            zip(plan.starts, plan.counts, plan.steps, strict=True)
        )
    ]
    place = 0
    for added, source in enumerate(plan._sources):
        if source < 0:
            entries.insert(place, None)
            place += 1
        else:
            place = source + plan._sources[:added].count(-1) + 1
    return tuple(entries)


def emptied_axes(plan: Plan) -> list[int]:
    """The new axes of the result that a later op of a chain left with no element."""
    pairs = zip(plan._sources, plan.shape, strict=True)
    return [axis for axis, (source, length) in enumerate(pairs) if source < 0 and length == 0]


def index_of_plan(plan: Plan) -> tuple[Any, ...]:
    emptied = emptied_axes(plan)
    if not emptied:
        # Without an ellipsis NumPy would give a scalar.
        return basic_index(plan) if plan.shape else (*basic_index(plan), ...)
    # No basic index makes a new axis of length 0, but empty index arrays make any empty shape.
    if plan.input_shape:
        return (np.empty(plan.shape, np.intp),) * len(plan.input_shape)
    if len(emptied) == 1:
        return tuple(None if length else False for length in plan.shape)
    raise SliceError(f"no NumPy index turns shape () into {plan.shape}", "untranslatable")


def _slice(start: int, count: int, step: int) -> slice:
    stop = start + (count - 1) * step + (1 if step > 0 else -1)
    return slice(start, stop if stop >= 0 else None, step)

"""An op as the Python calls that its framework's users would write.

`op.source` prints these calls, and `op.native` makes them. A dialect's `calls` function builds them
with the helpers here.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyslice._index import WHOLE
from pyslice._notation.writing import index_of_axes
from pyslice._pyslice import MAX_RANK, SliceError
from pyslice._terms.algebra import Term

SUBSCRIPT = "[]"


class Call(NamedTuple):
    """One step of a Python expression on a tensor `x`. `function` has one of three forms.

    "tf.slice" means `tf.slice(x, *args, **keywords)`.
    ".flip" means `x.flip(*args, **keywords)`.
    SUBSCRIPT means `x[args]`.
    """

    function: str
    args: tuple[object, ...] = ()
    keywords: tuple[tuple[str, object], ...] = ()
    axis: int | None = None  # This is set on a subscript that can be merged with its neighbours.


class Program(NamedTuple):
    """The calls that do a chain. Without a split, all of them are in `before`."""

    before: tuple[Call, ...]
    split: Call | None = None
    after: tuple[Call, ...] = ()  # These are made on each piece.


def call(function: str, *args: object, **keywords: object) -> Call:
    """Return a call in which tuples are written as lists, and keywords of None are left out."""
    given = tuple((name, _listed(value)) for name, value in keywords.items() if value is not None)
    return Call(function, tuple(map(_listed, args)), given)


def _listed(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def subscript_call(entries: Sequence[object]) -> Call:
    """Return the call `x[entries]`, or `x[...]` if there are no entries."""
    return Call(SUBSCRIPT, tuple(entries) or (...,))


def subscript_on_axis(axis: int, entry: slice | Term, name: str) -> Call:
    """Return a subscript that acts on one axis. `name` is the axis's parameter, for an error."""
    if not -MAX_RANK <= axis < MAX_RANK:
        raise SliceError(
            f"{name} = {axis} is no axis of any tensor; {MAX_RANK} axes are allowed",
            "axis_out_of_range",
        )
    return Call(SUBSCRIPT, index_of_axes({axis: entry}, None), axis=axis)


def merge_subscripts(calls: Iterable[Call]) -> tuple[Call, ...]:
    """Merge neighbouring subscripts that act on different axes: `x[1:][:, 2]` is `x[1:, 2]`."""
    merged: list[Call] = []
    for each in calls:
        both = _merge_pair(merged[-1], each) if merged else None
        if both is None:
            merged.append(each)
        else:
            merged[-1] = both
    return tuple(merged)


def _merge_pair(first: Call, second: Call) -> Call | None:
    """Return one subscript that does both calls, or None if they cannot be merged."""
    if first.axis is None or second.axis is None or (first.axis < 0) != (second.axis < 0):
        return None
    # A subscript on a negative axis starts with an ellipsis. Its entries are handled last first.
    counts_from_end = first.axis < 0
    if counts_from_end:
        entries, axis, new_entry = list(reversed(first.args[1:])), -second.axis - 1, second.args[1]
    else:
        entries, axis, new_entry = list(first.args), second.axis, second.args[-1]
    # An integer removes its axis, so the second call's axis counts only the slices.
    entries += [WHOLE] * (axis + 1 - sum(isinstance(entry, slice) for entry in entries))
    place = [place for place, entry in enumerate(entries) if isinstance(entry, slice)][axis]
    if entries[place] != WHOLE:
        return None
    entries[place] = new_entry
    return first._replace(args=(..., *reversed(entries)) if counts_from_end else tuple(entries))

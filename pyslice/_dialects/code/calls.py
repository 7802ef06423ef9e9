"""One step of a Python expression on a tensor."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pyslice._dialects.common.sketch import INT64_MAX, INT64_MIN
from pyslice._index import WHOLE
from pyslice._notation.index import index_of_axes
from pyslice._pyslice import MAX_RANK, SliceError
from pyslice._terms.algebra import Term

SUBSCRIPT = "[]"


class Call(NamedTuple):
    function: str  # "tf.slice", which takes the tensor first; a method, ".flip"; or SUBSCRIPT
    args: tuple[Any, ...] = ()
    keywords: tuple[tuple[str, Any], ...] = ()
    axis: int | None = None  # of a subscript that acts on only that one


def call(function: str, *args: Any, **keywords: Any) -> Call:
    """Tuples become lists, and a keyword of None is left out."""
    given = tuple((name, _plain(value)) for name, value in keywords.items() if value is not None)
    return Call(function, tuple(map(_plain, args)), given)


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def subscript(entries: Sequence[Any]) -> Call:
    return Call(SUBSCRIPT, tuple(entries) or (...,))


def on_axis(axis: int, entry: Any, name: str) -> Call:
    if not -MAX_RANK <= axis < MAX_RANK:
        raise SliceError(
            f"{name} = {axis} is no axis of any tensor; {MAX_RANK} axes are allowed",
            "axis_out_of_range",
        )
    return Call(SUBSCRIPT, index_of_axes({axis: entry}, None), axis=axis)


def range_of(start: Term | None, stop: Term | None, step: int) -> slice:
    """A slice of NumPy's rule, without the numbers that say nothing."""
    if step > 0:
        opens_start = start in (0, -INT64_MAX, INT64_MIN)
        opens_stop = stop == INT64_MAX
    else:
        opens_start = start in (-1, INT64_MAX)
        opens_stop = stop == INT64_MIN
    return slice(
        None if opens_start else start, None if opens_stop else stop, None if step == 1 else step
    )


def fused(calls: Iterable[Call]) -> tuple[Call, ...]:
    """With one subscript for neighbours that act on different axes: `x[1:, 2]`."""
    done: list[Call] = []
    for each in calls:
        both = _together(done[-1], each) if done else None
        done[len(done) - (both is not None) :] = [both or each]
    return tuple(done)


def _together(first: Call, second: Call) -> Call | None:
    if first.axis is None or second.axis is None or (first.axis < 0) != (second.axis < 0):
        return None
    is_backward = first.axis < 0
    entries = list(first.args[:0:-1] if is_backward else first.args)
    axis = ~second.axis if is_backward else second.axis
    entries += [WHOLE] * (axis + 1 - sum(isinstance(entry, slice) for entry in entries))
    place = [place for place, entry in enumerate(entries) if isinstance(entry, slice)][axis]
    if entries[place] != WHOLE:
        return None
    entries[place] = second.args[1 if is_backward else -1]
    return first._replace(args=(..., *entries[::-1]) if is_backward else tuple(entries))

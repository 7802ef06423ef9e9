"""NumPy indexes as text. The core prints their numbers; a bound here may also be any text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pyslice._index import WHOLE, without_whole_tail
from pyslice._notation.words import printable
from pyslice._pyslice import UNKNOWN, Op, format_index
from pyslice._shapes.binding import term_args
from pyslice._terms.algebra import Polynomial
from pyslice._terms.parsing import quoted
from pyslice._terms.printing import text_of
from pyslice._terms.typed import plain_index, unmistakable


def index_text(entries: Iterable[Any]) -> str:
    """An entry is an integer, a slice, `...` or None, as in NumPy."""
    texts: list[str] = []

    def bound(value: Any) -> Any:
        if value is None or (isinstance(value, int) and -(2**63) <= value < 2**63):
            return value
        if isinstance(value, Polynomial):
            value = text_of(value, quoted)
        texts.append("?" if value is UNKNOWN else str(value))
        return UNKNOWN

    def entry(each: Any) -> Any:
        if isinstance(each, slice):
            return slice(bound(each.start), bound(each.stop), bound(each.step))
        return each if each is ... else bound(each)

    return unmistakable(format_index(tuple(map(entry, entries))).replace("?", "{}").format(*texts))


def subscript(entries: Sequence[Any], subject: str = "x") -> str:
    """The NumPy expression that applies an index."""
    return f"{subject}[{index_text(entries or [...])}]"


def subscripts(ops: Iterable[Op], subject: str = "x") -> str:
    """The NumPy expression that applies numpy.Index ops in turn."""
    return subject + printable("".join(f"[{index_text(term_args(op)['index'])}]" for op in ops))


def index_of_axes(entries: Mapping[int, Any], rank: int | None) -> tuple[Any, ...]:
    """The index with these entries, by axis, that takes all of each other axis.

    Without a rank, it is right where the axes that count from the two ends do not meet.
    """
    if rank is not None:
        by_place = {axis % rank: entry for axis, entry in entries.items()}
        return without_whole_tail([by_place.get(axis, WHOLE) for axis in range(rank)])
    front = [entries.get(axis, WHOLE) for axis in range(max(entries, default=-1) + 1)]
    back = [entries.get(axis, WHOLE) for axis in range(min(entries, default=0), 0)]
    return (*front, ..., *back) if back else tuple(front)


def parse_index(index: str) -> tuple[Any, ...]:
    """The tuple that the `index` argument of `ps.numpy.Index` stands for.

    It reads only the spelling, so an index that NumPy refuses reaches the kernel under test.

    >>> parse_index("1:, ..., None, -1")
    (slice(1, None, None), Ellipsis, None, -1)
    """
    if not isinstance(index, str):
        raise TypeError(f"index must be text, not {type(index).__name__}")
    index = plain_index(index, "index")
    if index == "()":
        return ()
    return tuple(_parse_entry(text.strip(), place) for place, text in enumerate(index.split(",")))


parse_index.__module__ = "pyslice.testing"  # a pickle names its public home


def _parse_entry(text: str, place: int) -> object:
    if text in ("...", "None"):
        return ... if text == "..." else None
    try:
        if ":" not in text:
            return int(text)
        return slice(*(int(part) if part.strip() else None for part in text.split(":", 2)))
    except ValueError:
        raise ValueError(
            f"index[{place}] is {text!r}; integers, slices, ... and None are allowed"
        ) from None

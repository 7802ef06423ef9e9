"""The `index` argument of numpy.Index, which a kernel receives as text."""

from collections.abc import Iterable
from typing import Any

from pyslice._dialects import sketch as sk


def index_text(entries: Iterable[sk.Entry]) -> str:
    return ", ".join(map(_entry_text, entries)) or "()"


def _entry_text(entry: sk.Entry) -> str:
    if entry.kind is not None:
        return {sk.ELLIPSIS: "...", sk.NEW_AXIS: "None", sk.SHRINK: str(entry.start)}[entry.kind]
    start = "" if sk.BEGIN in entry.marks else entry.start
    stop = "" if sk.END in entry.marks else entry.stop
    return f"{start}:{stop}" if entry.step == 1 else f"{start}:{stop}:{entry.step}"


def parse_index(index: str) -> tuple[Any, ...]:
    """The tuple that the `index` argument of `ps.numpy.Index` stands for.

    It reads only the spelling, so an index that NumPy refuses reaches the kernel under test.

    >>> parse_index("1:, ..., None, -1")
    (slice(1, None, None), Ellipsis, None, -1)
    """
    if not isinstance(index, str):
        raise TypeError(f"index must be text, not {type(index).__name__}")
    if index.strip() == "()":
        return ()
    return tuple(_parse_entry(text.strip(), place) for place, text in enumerate(index.split(",")))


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

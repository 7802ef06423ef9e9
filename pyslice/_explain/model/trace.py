"""Names for what the core's trace gives. csrc/include/pyslice/spec.h defines each of them."""

from __future__ import annotations

from typing import Any, NamedTuple

from pyslice import _pyslice
from pyslice._pyslice import Op
from pyslice._unknown import UNKNOWN

ANY_RANK = -1
OTHERS = -1  # the number of the entry for the axes that no written entry takes from
NO_SOURCE = -1


class Entry(NamedTuple):
    kind: str
    position: int
    axis: int
    start: Any  # an integer, None if it is open, or UNKNOWN
    stop: Any
    step: Any
    window: str
    fate: str
    start_name: str | None
    stop_name: str | None
    run_min_length: int

    @property
    def is_known(self) -> bool:
        return UNKNOWN not in (self.start, self.stop, self.step)

    @property
    def is_sized(self) -> bool:
        return self.window in ("sized", "sliding")

    @property
    def is_whole(self) -> bool:
        return (self.start, self.stop, self.step, self.fate) == (None, None, 1, "keep")


class Spec(NamedTuple):
    entries: list[Entry]  # the last is OTHERS
    axes: tuple[int, ...] | None  # each input axis's entry; None unless the op fits the rank
    slots: tuple[int, ...] | None  # the result's axes before any is dropped
    by_axis: bool
    needs_rank: bool
    opacity: str


class Taken(NamedTuple):
    """Positions on an axis."""

    first: int
    size: int
    step: int

    @property
    def last(self) -> int:
        return self.first + (self.size - 1) * self.step

    def count_below(self, position: int) -> int:
        lowest = min(self.first, self.last)
        return max(0, min(self.size, -((lowest - position) // abs(self.step))))


class Placed(NamedTuple):
    """An entry on one length. Each pair is a start and a stop."""

    refusal: str | None
    wrapped: tuple[int, int]
    clamped: tuple[int, int]
    taken: Taken


class Cut(NamedTuple):
    axis: Any  # an integer or UNKNOWN
    kind: str | None  # None if nothing is known of the pieces
    name: str
    number: int
    rest: int
    pieces_if_empty: int
    may_drop_tail: bool
    drop_axis: bool


class Run(NamedTuple):
    """Pieces of one size, side by side."""

    piece: int
    repeats: int
    start: int
    size: int


def spec(op: Op, rank: int) -> Spec:
    entries, *rest = _pyslice.trace_slice(op, rank)
    return Spec([Entry(*entry) for entry in entries], *rest)


def place(op: Op, rank: int, entry: int, length: int) -> Placed | None:
    """None if a bound is unknown."""
    found = _pyslice.trace_entry(op, rank, entry, length)
    return None if found is None else Placed(found[0], found[1:3], found[3:5], Taken(*found[5:]))


def cut(op: Op, rank: int) -> Cut:
    return Cut(*_pyslice.trace_split(op, rank))


def runs(op: Op, rank: int, length: int) -> list[Run] | None:
    """None if the length is refused, or a value is unknown."""
    found = _pyslice.trace_pieces(op, rank, length)
    return None if found is None else list(map(Run._make, found))

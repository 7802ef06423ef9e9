"""An axis of any length as a few slots: single positions, and gaps that stand for the rest."""

import itertools
from typing import Any, NamedTuple

from pyslice._explain.model.lengths import Ruler, last_of
from pyslice._pyslice import Taken

GAP_WIDTH = 2  # in cells

# How much of a slot is taken.
NONE, SOME, ALL = 0, 1, 2


class Line(NamedTuple):
    """What is drawn of one axis."""

    title: str
    dim: Any
    ruler: Ruler
    taken: Taken | None  # None if it is only known at run time
    result: str
    is_whole: bool = False
    is_refused: bool = False  # then `taken` is what it asks for
    bounds: tuple[int, int] = (0, 0)  # the clamped start and stop; only a loose end needs them

    @property
    def has_loose_end(self) -> bool:
        """Whether the elements taken at the far end depend on the length's remainder."""
        taken, is_far = self.taken, self.ruler.is_far
        return bool(taken and abs(taken.step) > 1 and is_far(taken.first) != is_far(last_of(taken)))


class Slot(NamedTuple):
    start: int
    stop: int
    state: int
    is_gap: bool

    @property
    def width(self) -> int:
        return GAP_WIDTH if self.is_gap else 1


def slots_of(line: Line, room: int) -> list[Slot]:
    """Shows as much around the ends of the axis and of the selection as fits in `room` cells."""
    length, taken = line.ruler.length, line.taken
    if length <= room:
        return _slots(line, list(range(length)))
    anchors = {0, length - 1}
    if taken is not None and taken.size:
        anchors |= {taken.first} if line.has_loose_end else {taken.first, last_of(taken)}
    anchors = {position for position in anchors if 0 <= position < length}
    choices = [anchors]
    if taken is not None and taken.size > 2 and abs(taken.step) > 2:
        choices.append(anchors | {taken.first + taken.step})
    best = _slots(line, sorted(anchors))
    for reach, around in itertools.product(range(room), choices):
        near = {p + d for p in around for d in range(-reach, reach + 1) if 0 <= p + d < length}
        slots = _slots(line, sorted(near))
        if sum(slot.width for slot in slots) <= room:
            best = slots
    return best


def _slots(line: Line, shown: list[int]) -> list[Slot]:
    spans = []
    for before, position in itertools.pairwise([-1, *shown]):
        if position - before - 1 > GAP_WIDTH:
            spans.append((before + 1, position))
        else:
            spans += [(each, each + 1) for each in range(before + 1, position)]
        spans.append((position, position + 1))
    slots = [
        Slot(start, stop, _state(line, start, stop), stop - start > 1) for start, stop in spans
    ]
    if line.taken is not None and not line.has_loose_end:
        return slots
    # Positions of which nothing is certain are not worth a cell each.
    merged: list[Slot] = []
    for state, run in itertools.groupby(slots, lambda slot: slot.state):
        alike = list(run)
        merged += [Slot(alike[0].start, alike[-1].stop, SOME, True)] if state == SOME else alike
    return merged


def _state(line: Line, start: int, stop: int) -> int:
    if line.taken is None:
        return NONE if line.is_refused else SOME
    if line.has_loose_end and line.ruler.is_far(start) != line.ruler.is_far(line.taken.first):
        low, high = sorted(line.bounds)
        backward = line.taken.step < 0
        return SOME if stop > low + backward and start < high + backward else NONE
    inside = _count_below(line.taken, stop) - _count_below(line.taken, start)
    return NONE if inside == 0 else ALL if inside == stop - start else SOME


def _count_below(taken: Taken, position: int) -> int:
    lowest = min(taken.first, last_of(taken))
    return max(0, min(taken.size, -((lowest - position) // abs(taken.step))))

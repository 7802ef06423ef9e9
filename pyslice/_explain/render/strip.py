"""One axis as a strip of cells, with its positions below and its direction above.

An axis of any length is first reduced to a few slots. A slot is a single position, or a gap that
stands for many.
"""

import itertools
from typing import NamedTuple

from pyslice._explain.model import rulers
from pyslice._explain.model.rulers import Ruler, last_of
from pyslice._explain.render.canvas import DOTS, GREY, INK, SMALL, Canvas, Labels, width_of
from pyslice._notation.markup import BLUE, RED
from pyslice._notation.writing import dim_label
from pyslice._pyslice import Taken
from pyslice._shapes.dims import AnyDim

CELL = 18  # This is the side of a cell, in pixels.
_ROOM = 20  # A strip has at most this many cells.
_SOLID = "#2563eb"  # White digits can be read on this colour.
GAP_WIDTH = 2  # A gap is this many cells wide.

# A slot's state says how much of it is taken.
NONE, SOME, ALL = 0, 1, 2


class Line(NamedTuple):
    """What is drawn of one axis."""

    title: str
    dim: AnyDim
    ruler: Ruler
    taken: Taken | None  # This is None if it is only known at run time.
    result: str
    is_whole: bool = False
    is_refused: bool = False  # If so, `taken` is what the entry asks for.
    bounds: tuple[int, int] = (0, 0)  # Only a loose end needs the clamped start and stop.

    @property
    def has_loose_end(self) -> bool:
        """Return whether what is taken at the far end depends on the length's remainder."""
        taken, is_far = self.taken, self.ruler.is_far
        if taken is None or abs(taken.step) <= 1:
            return False
        return is_far(taken.first) != is_far(last_of(taken))


class Slot(NamedTuple):
    """The positions from `start` up to `stop`, which are drawn as one box."""

    start: int
    stop: int
    state: int
    is_gap: bool

    @property
    def width(self) -> int:
        return GAP_WIDTH if self.is_gap else 1


def slots_of(line: Line, room: int) -> list[Slot]:
    """Return slots for `room` cells, which show the ends of the axis and of what is taken."""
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


def _slots(line: Line, positions: list[int]) -> list[Slot]:
    """Return a slot for each of these positions, and gaps between those that are far apart."""
    spans = []
    for before, position in itertools.pairwise([-1, *positions]):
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
    # Positions that may or may not be taken are not worth a cell each.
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
        if line.taken.step < 0:  # Going backward, the low bound is the one that is left out.
            low, high = low + 1, high + 1
        return SOME if stop > low and start < high else NONE
    inside = _count_below(line.taken, stop) - _count_below(line.taken, start)
    if inside == 0:
        return NONE
    return ALL if inside == stop - start else SOME


def _count_below(taken: Taken, position: int) -> int:
    """Return how many of the elements taken lie below a position."""
    lowest = min(taken.first, last_of(taken))
    return max(0, min(taken.size, -((lowest - position) // abs(taken.step))))


def paint(state: int, is_gap: bool) -> tuple[str, float]:
    """Return the colour and the opacity of a slot."""
    if is_gap:
        return {NONE: (GREY, 0.1), SOME: (BLUE, 0.25), ALL: (_SOLID, 0.75)}[state]
    return (_SOLID, 1.0) if state == ALL else (GREY, 0.22)


def length_label(line: Line) -> str:
    """Return the text for the length of an axis, with the sample length if that is drawn."""
    name = dim_label(rulers.ANONYMOUS if line.dim is None else line.dim)
    is_sample = line.ruler.name is None and not isinstance(line.dim, int)
    return f"{name} at {line.ruler.length}" if is_sample else name


class Strip:
    """The layout of one line, starting at `left`. It is `cells` cells wide."""

    def __init__(self, line: Line, left: int) -> None:
        self._line, self._left = line, left
        self._slots = slots_of(line, _ROOM)
        gaps = sum(slot.is_gap for slot in self._slots)
        self._is_broken = gaps > 0
        # The gaps stretch, so that all long axes end at one place.
        spare = (_ROOM - sum(slot.width for slot in self._slots)) * CELL // max(gaps, 1)
        widths = (slot.width * CELL + (spare if slot.is_gap else 0) for slot in self._slots)
        self._edges = list(itertools.accumulate(widths, initial=left))
        asked = line.taken if line.is_refused else None
        self._overhangs = (
            asked is not None and max(asked.first, last_of(asked)) >= line.ruler.length
        )
        self.cells = _ROOM if gaps else len(self._slots) or 2  # The word "empty" takes two.
        if self._overhangs:
            self.cells += 1

    def draw(self, canvas: Canvas, y: int) -> tuple[int, int]:
        """Draw the strip at `y`. Return the top of its cells, and where the next line may begin."""
        line, taken = self._line, self._line.taken
        has_arrow = taken is not None and taken.size > 1 and taken.step != 1
        y += 13 if has_arrow else 2
        canvas.text(0, y + 8, line.title, bold=True)
        canvas.text(0, y + 20, length_label(line), size=SMALL, faint=True)
        for slot, (left, right) in zip(self._slots, itertools.pairwise(self._edges), strict=True):
            self._draw_slot(canvas, slot, left, right - left - 2, y)
        if self._overhangs:
            canvas.frame(self._edges[-1], y, (CELL - 2, CELL), RED)
        elif not self._slots:
            canvas.text(self._left, y + 13, "empty", faint=True)
        if taken is not None and has_arrow:
            shaded = [i for i, slot in enumerate(self._slots) if slot.state != NONE]
            low, high = self._edges[shaded[0]] + 4, self._edges[shaded[-1] + 1] - 6
            _arrow(canvas, low, high, y - 5.5, taken.step)
        if not self._is_broken or line.is_whole:
            return y, y + CELL + 9
        self._label_positions(Labels(canvas, y + CELL + 11, self._left))
        return y, y + CELL + 16

    def _draw_slot(self, canvas: Canvas, slot: Slot, x: int, width: int, y: int) -> None:
        line = self._line
        fill = paint(slot.state, slot.is_gap)
        if line.is_whole:
            fill = (BLUE, 0.18 if slot.is_gap else 0.3)
        elif line.is_refused and (slot.state != NONE or line.taken is None):
            fill = (RED, 0.35)
        canvas.box(x, y, (width, CELL), fill)
        if not slot.is_gap:
            mark = "" if self._is_broken else str(slot.start)
        else:
            mark = DOTS if line.taken is not None or line.is_refused else "known at run time"
        if mark:
            is_solid = fill[0] == _SOLID
            canvas.text(
                x + width / 2,
                y + 12.5,
                mark,
                anchor="middle",
                size=SMALL,
                colour="#fff" if is_solid else INK,
                faint=not is_solid,
            )

    def _label_positions(self, labels: Labels) -> None:
        taken, ruler = self._line.taken, self._line.ruler
        centres = {0: self._left + 8, ruler.length - 1: self._edges[-1] - 10}
        pairs = zip(self._slots, self._edges, strict=False)
        centres |= {slot.start: left + 8 for slot, left in pairs if not slot.is_gap}
        marked = []
        if taken is not None and taken.size:
            ends = {taken.first} if self._line.has_loose_end else {taken.first, last_of(taken)}
            marked = sorted(ends & centres.keys())
        texts = [ruler.tick(position) for position in marked]
        room = sum(width_of(text, SMALL) for text in texts) / 2 + 8
        if len(marked) == 2 and centres[marked[1]] - centres[marked[0]] < room:
            labels.add((centres[marked[0]] + centres[marked[1]]) / 2, " to ".join(texts))
        else:
            for position, text in zip(marked, texts, strict=True):
                labels.add(centres[position], text)
        others = [0, ruler.length - 1]
        if taken is not None and taken.size > 2 and abs(taken.step) > 2:
            others.insert(0, taken.first + taken.step)
        for position in others:
            if position in centres and position not in marked:
                labels.add(centres[position], ruler.tick(position), faint=True)


def _arrow(canvas: Canvas, low: int, high: int, y: float, step: int) -> None:
    """Draw the direction of travel, with the step in a break in the middle."""
    tip, back = (high, -5) if step > 0 else (low, 5)
    text = f"step {step}"
    middle, half = (low + high) / 2, width_of(text, 9) / 2 + 4
    if high - low > 2 * half + 16:
        canvas.stroke([(low, y), (middle - half, y)], BLUE)
        canvas.stroke([(middle + half, y), (high, y)], BLUE)
        canvas.text(middle, y + 2, text, anchor="middle", size=9, faint=True)
    else:
        canvas.stroke([(low, y), (high, y)], BLUE)
    canvas.stroke([(tip + back, y - 3), (tip, y), (tip + back, y + 3)], BLUE)

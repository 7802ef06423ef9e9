"""One axis as a strip of cells, with its positions below and its direction above."""

import itertools

from pyslice._explain.model import lengths
from pyslice._explain.model.lengths import last_of
from pyslice._explain.render.canvas import DOTS, GREY, INK, SMALL, Canvas, Labels, width_of
from pyslice._explain.render.slots import ALL, NONE, SOME, Line, Slot, slots_of
from pyslice._notation.markup import BLUE, RED
from pyslice._notation.shapes import dim_label

CELL = 18
_ROOM = 20  # cells
_SOLID = "#2563eb"  # white digits can be read on it


def paint(state: int, is_gap: bool) -> tuple[str, float]:
    if is_gap:
        return {NONE: (GREY, 0.1), SOME: (BLUE, 0.25), ALL: (_SOLID, 0.75)}[state]
    return (_SOLID, 1.0) if state == ALL else (GREY, 0.22)


def length_label(line: Line) -> str:
    name = dim_label(lengths.ANONYMOUS if line.dim is None else line.dim)
    is_sample = line.ruler.name is None and not isinstance(line.dim, int)
    return f"{name} at {line.ruler.length}" if is_sample else name


class Strip:
    def __init__(self, line: Line, left: int) -> None:
        self._line, self._left = line, left
        self._slots = slots_of(line, _ROOM)
        gaps = sum(slot.is_gap for slot in self._slots)
        self._is_broken = gaps > 0
        # The gaps stretch, so that all long axes end at one place.
        spare = (_ROOM - sum(slot.width for slot in self._slots)) * CELL // max(gaps, 1)
        widths = (slot.width * CELL + spare * slot.is_gap for slot in self._slots)
        self._edges = list(itertools.accumulate(widths, initial=left))
        asked = line.taken if line.is_refused else None
        self._overhangs = (
            asked is not None and max(asked.first, last_of(asked)) >= line.ruler.length
        )
        self.cells = (_ROOM if gaps else len(self._slots) or 2) + self._overhangs

    def draw(self, canvas: Canvas, y: int) -> tuple[int, int]:
        """Returns the top of the cells, and where the next line may begin."""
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
    """The direction of travel, with the step in a break in the middle."""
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

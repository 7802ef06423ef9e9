"""The picture of a slice: a strip for each axis, and a grid of two of them."""

from __future__ import annotations

import itertools

from pyslice._display.canvas import GREY, SMALL, Canvas, Labels, width_of
from pyslice._display.markup import BLUE, RED, Html
from pyslice._display.slots import ALL, NONE, SOME, Line, Slot, slots_of
from pyslice._explain import lengths, words
from pyslice._explain.lengths import Ruler
from pyslice._explain.slices import DROPPED, Axis, SliceStep
from pyslice._explain.trace import NO_SOURCE, Taken
from pyslice._pyslice import Plan

_CELL = 18
_STRIP_ROOM = 20
_GRID_ROOM = 14
_GRID_SIZE = 140
_MOST_LINES = 8
_LONGEST_LABEL = 22

_SOLID = "#2563eb"  # white digits can be read on it
_PAINTS = {NONE: (GREY, 0.22), SOME: (BLUE, 0.4), ALL: (_SOLID, 1.0)}
_WHOLE = (BLUE, 0.3)
_GAP_PAINTS = {NONE: (GREY, 0.1), SOME: (BLUE, 0.25), ALL: (_SOLID, 0.75)}
_WHOLE_GAP = (BLUE, 0.18)

# A string is a line of text alone, such as the one for a new axis.
Lines = list[Line | str]
_NEW_AXIS = "new axis"


def of_step(step: SliceStep, *, with_grid: bool = True) -> Html:
    lines: Lines = []
    if step.spec.slots is not None:
        lines += [_NEW_AXIS if s == NO_SOURCE else _line(step.axes[s]) for s in step.spec.slots]
    elif step.outcome.refusal is None:
        for row in step.rows:
            lines += [_line(axis) for axis in row.axes]
            if row.entry.kind != "take":
                lines.append(_NEW_AXIS if row.entry.kind == "new_axis" else "other axes, whole")
    return _draw(lines, with_grid and step.is_bound and step.outcome.refusal is None)


def of_plan(plan: Plan) -> Html:
    lines: Lines = []
    ranges = list(zip(plan.input_shape, plan.starts, plan.counts, plan.steps, strict=True))
    drawn = 0
    for source in (*plan._sources, len(ranges)):
        for axis in range(drawn, min(source + 1, len(ranges))):
            length, taken = ranges[axis][0], Taken(*ranges[axis][1:])
            result = str(taken.size) if axis == source else DROPPED
            is_whole = taken == (0, length, 1) and axis == source
            lines.append(Line(f"axis {axis}", length, Ruler(length), taken, result, is_whole))
        drawn = max(drawn, source + 1)
        if source == NO_SOURCE:
            lines.append(_NEW_AXIS)
    return _draw(lines, with_grid=True)


def _line(axis: Axis) -> Line:
    ruler, placed = axis.sample
    title = "each axis" if axis.axis is None else axis.title
    if axis.is_refused:
        return Line(title, axis.dim, ruler, None, "refused", is_refused=True)
    result = DROPPED if axis.is_dropped else words.dim(axis.result)
    is_whole = axis.entry.is_whole or (not axis.is_dropped and axis.entry.fate == "drop_if_one")
    if placed is None:
        return Line(title, axis.dim, ruler, None, result)
    is_whole |= placed.taken == (0, axis.dim, 1) and not axis.is_dropped
    return Line(title, axis.dim, ruler, placed.taken, result, is_whole, bounds=placed.clamped)


def _fewer(lines: Lines) -> Lines:
    """At a high rank, whole axes share a line of text, and the last axes may have to."""
    if len(lines) <= _MOST_LINES:
        return lines
    kept: Lines = []
    for is_whole, run in itertools.groupby(lines, lambda e: isinstance(e, Line) and e.is_whole):
        alike = list(run)
        kept += [f"{len(alike)} axes, whole"] if is_whole and len(alike) > 1 else alike
    if len(kept) > _MOST_LINES + 1:
        kept[_MOST_LINES:] = ["and more axes"]
    return kept


def _short(text: str) -> str:
    return words.shorten(words.printable(text), _LONGEST_LABEL)


def _length_label(line: Line) -> str:
    if isinstance(line.dim, int):
        return f"{line.dim:,}"
    name = lengths.name_of(None) if line.dim is None else words.dim(line.dim)
    return _short(name) + ("" if line.ruler.name else f" at {line.ruler.length}")


def _draw(lines: Lines, with_grid: bool) -> Html:
    canvas = Canvas()
    lines = _fewer(lines)
    axes = [line for line in lines if isinstance(line, Line)]
    slots = {id(line): slots_of(line, _STRIP_ROOM) for line in axes}
    labels = [text for line in axes for text in (line.title, _length_label(line))]
    left = round(max(map(width_of, [_NEW_AXIS, *labels]))) + 12
    cells = max((sum(slot.width for slot in each) for each in slots.values()), default=1)
    right = left + max(cells, 1) * _CELL + 10
    y = 0.0
    for line in lines:
        if isinstance(line, Line):
            y = _strip(canvas, line, slots[id(line)], left, y)
            _result(canvas, right, y, line.result, RED if line.is_refused else None)
            y += _CELL + (16 if _needs_labels(line, slots[id(line)]) else 10)
        elif line == _NEW_AXIS:
            canvas.text(0, y + 13, line, faint=True)
            canvas.frame(left, y + 1, (_CELL - 2, _CELL - 2), BLUE)
            _result(canvas, right, y, "1", None)
            y += _CELL + 8
        else:
            canvas.text(left, y + 11, f"\u22ef {line}", faint=True)
            y += _CELL + 4
    if with_grid and len(axes) > 1:
        _grid(canvas, axes, canvas.width + 24)
    return canvas.svg("The elements that are taken from each axis")


def _result(canvas: Canvas, x: float, y: float, text: str, colour: str | None) -> None:
    if colour is not None:
        canvas.text(x, y + 13, text, colour=colour, bold=True)
    else:
        text = f"{int(text):,}" if text.isascii() and text.isdigit() and len(text) < 20 else text
        canvas.text(x, y + 13, f"\u2192 {_short(text)}", faint=text == DROPPED)


def _needs_labels(line: Line, slots: list[Slot]) -> bool:
    return any(slot.is_gap for slot in slots) and not line.is_whole


def _strip(canvas: Canvas, line: Line, slots: list[Slot], left: float, y: float) -> float:
    """Draws one axis, and returns the top of its cells."""
    taken = line.taken
    has_arrow = taken is not None and taken.size > 1 and taken.step != 1
    y += 11 if has_arrow else 2
    canvas.text(0, y + 8, line.title, bold=True)
    canvas.text(0, y + 20, _length_label(line), size=SMALL, faint=True)
    is_numbered = not any(slot.is_gap for slot in slots)
    centres: dict[int, float] = {}
    x = left
    for slot in slots:
        width = slot.width * _CELL - 2
        paint = (_GAP_PAINTS if slot.is_gap else _PAINTS)[slot.state]
        if line.is_whole:
            paint = _WHOLE_GAP if slot.is_gap else _WHOLE
        canvas.box(x, y, (width, _CELL), (RED, 0.2) if line.is_refused else paint)
        mark = "\u22ef" if slot.is_gap else str(slot.start) if is_numbered else ""
        mark = "?" if taken is None and not line.is_refused and not slot.is_gap else mark
        if mark:
            is_solid = slot.state == ALL and not line.is_whole
            colour = "#fff" if is_solid else "currentColor"
            canvas.text(
                x + width / 2, y + 12.5, mark, anchor="middle", size=SMALL, colour=colour,
                faint=not is_solid,
            )  # fmt: skip
        centres[slot.start] = x + width / 2
        x += slot.width * _CELL
    if not slots:
        canvas.text(left, y + 13, "empty", faint=True)
    if taken is not None and has_arrow:
        shaded = [centres[slot.start] for slot in slots if slot.state != NONE]
        _arrow(canvas, shaded[0], shaded[-1], y - 5, taken.step)
    if _needs_labels(line, slots):
        _position_labels(Labels(canvas, y + _CELL + 11, left), line, centres)
    return y


def _position_labels(labels: Labels, line: Line, centres: dict[int, float]) -> None:
    taken, ruler = line.taken, line.ruler
    if ruler.name is not None:
        ruler = ruler._replace(name=words.shorten(words.printable(ruler.name), 10))
    marked = []
    if taken is not None and taken.size:
        marked = [taken.first] if line.has_loose_end else sorted({taken.first, taken.last})
    texts = [ruler.label(position).replace(" ", "") for position in marked]
    if len(marked) == 2:
        low, high = (centres[position] for position in marked)
        if high - low < sum(width_of(text, SMALL) for text in texts) / 2 + 8:
            labels.add((low + high) / 2, " to ".join(texts))
            texts = []
    for position, text in zip(marked, texts, strict=False):
        labels.add(centres[position], text, lean=1)
    if taken is not None and taken.size > 2 and abs(taken.step) > 2:
        second = taken.first + taken.step
        if second in centres:
            labels.add(centres[second], ruler.label(second).replace(" ", ""))
    for end in (0, ruler.length - 1):
        if end not in marked:
            labels.add(centres[end], ruler.label(end).replace(" ", ""), faint=True)


def _arrow(canvas: Canvas, low: float, high: float, y: float, step: int) -> None:
    """The direction of travel, with the step in a break in the middle."""
    tip, back = (high, -5) if step > 0 else (low, 5)
    y += 0.5
    text = f"step {step}"
    middle, half = (low + high) / 2, width_of(text, 9) / 2 + 4
    if high - low > 2 * half + 16:
        canvas.stroke([(low, y), (middle - half, y)], BLUE)
        canvas.stroke([(middle + half, y), (high, y)], BLUE)
        canvas.text(middle, y + 2, text, anchor="middle", size=9, faint=True)
    else:
        canvas.stroke([(low, y), (high, y)], BLUE)
    canvas.stroke([(tip + back, y - 3), (tip, y), (tip + back, y + 3)], BLUE)


def _grid(canvas: Canvas, axes: list[Line], left: float) -> None:
    """The two axes that lose the most interesting parts: sliced before whole, late before early."""

    def interest(place: int) -> tuple[bool, bool, bool, int]:
        line = axes[place]
        return line.ruler.length > 1, not line.is_whole, line.result != DROPPED, place

    down, across = (axes[i] for i in sorted(sorted(range(len(axes)), key=interest)[-2:]))
    rows, columns = slots_of(down, _GRID_ROOM), slots_of(across, _GRID_ROOM)
    if not rows or not columns:
        return
    cell = min(_CELL, _GRID_SIZE // max(sum(s.width for s in each) for each in (rows, columns)))
    canvas.text(left, 9, f"{down.title} \u2193 {across.title} \u2192", size=SMALL, faint=True)
    y = 16
    for row in rows:
        x = left
        for column in columns:
            paints = _GAP_PAINTS if row.is_gap or column.is_gap else _PAINTS
            size = (column.width * cell - 1, row.width * cell - 1)
            canvas.box(round(x), y, size, paints[min(row.state, column.state)])
            x += column.width * cell
        y += row.width * cell

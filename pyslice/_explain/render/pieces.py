"""The picture of a split: its pieces along the axis that is cut."""

import itertools
from typing import NamedTuple

from pyslice._enums import SplitKind
from pyslice._explain.model import rulers
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.render.canvas import DOTS, GREY, SMALL, Canvas, Labels, width_of
from pyslice._notation.markup import AMBER, BLUE, GREEN, RED, Html
from pyslice._notation.writing import dim_label
from pyslice._shapes.dims import AnyDim

_WIDTH = 600
_HEIGHT = 34
_LEAST_WIDTH = 34
COLOURS = (BLUE, AMBER, GREEN, "#a855f7")


class _Bar(NamedTuple):
    """One box of the picture: a piece, or a stretch that stands for the rest."""

    start: int
    stop: int
    title: str
    detail: str
    colour: str


def of_step(step: SplitStep) -> Html:
    """Return the picture of a split op."""
    canvas = Canvas()
    length = dim_label(rulers.ANONYMOUS if step.dim is None else step.dim)
    left = round(max(width_of(step.title), width_of(length))) + 12
    top = 2
    canvas.text(0, top + 14, step.title, bold=True)
    canvas.text(0, top + 27, length, size=SMALL, faint=True)
    has_positions = step.runs is not None
    bars = _placed_bars(step) if has_positions else _loose_bars(step)
    end = max([step.ruler.length if has_positions else 0, *(bar.stop for bar in bars)])
    places = _places(bars, end, left)
    lane = reached = 0
    for bar in bars:
        if bar.start == bar.stop:
            continue
        if bar.start < reached:  # A piece that overlaps the one before it goes on a new lane.
            lane += 1
        reached = bar.stop
        _draw_bar(canvas, bar, places[bar.start], places[bar.stop], top + lane * (_HEIGHT + 3))
    bottom = top + lane * (_HEIGHT + 3) + _HEIGHT
    if has_positions:
        labels = Labels(canvas, bottom + 15, left - 4)
        for position in dict.fromkeys([0, end, *places]):
            x = places[position] - 0.5
            canvas.stroke([(x, bottom + 1), (x, bottom + 5)], GREY)
            labels.add(x, step.ruler.tick(position), faint=True)
    if empty := [bar.title for bar in bars if bar.start == bar.stop]:
        canvas.text(left, canvas.height + 13, f"empty: {', '.join(empty)}", size=SMALL, faint=True)
    return canvas.svg("The pieces along the axis that is cut")


def _piece_bar(number: int, span: tuple[int, int], size: AnyDim) -> _Bar:
    return _Bar(*span, f"#{number:,}", dim_label(size), COLOURS[number % len(COLOURS)])


def _hidden_bar(start: int, stop: int, count: int | None) -> _Bar:
    return _Bar(start, stop, DOTS, "" if count is None else f"{count:,} more", GREY)


def _placed_bars(step: SplitStep) -> list[_Bar]:
    """Return bars at the pieces' positions on the step's ruler."""
    bars: list[_Bar] = []
    expected = 0
    for piece in step.pieces:
        assert piece.span is not None
        if piece.number != expected and bars[-1].stop < piece.span[0]:
            bars.append(_hidden_bar(bars[-1].stop, piece.span[0], piece.number - expected))
        bars.append(_piece_bar(piece.number, piece.span, piece.size))
        expected = piece.number + 1
    covered = max((bar.stop for bar in bars), default=0)
    if covered < step.ruler.length:
        title = "left out" if step.split.may_drop_tail else DOTS
        bars.append(_Bar(covered, step.ruler.length, title, "", GREY))
    return bars


def _loose_bars(step: SplitStep) -> list[_Bar]:
    """Return bars that are each one unit long, for pieces whose positions are not known."""
    if step.outcome.refusal is not None:
        return [_Bar(0, 1, "refused", "", RED)]
    if step.count is None:
        size = step.split.number if step.split.kind == SplitKind.EVERY else None
        return [*(_piece_bar(i, (i, i + 1), size) for i in range(3)), _hidden_bar(3, 4, None)]
    bars: list[_Bar] = []
    expected = 0
    for piece in step.pieces:
        if piece.number != expected:
            bars.append(_hidden_bar(len(bars), len(bars) + 1, piece.number - expected))
        bars.append(_piece_bar(piece.number, (len(bars), len(bars) + 1), piece.size))
        expected = piece.number + 1
    return bars


def _places(bars: list[_Bar], end: int, left: int) -> dict[int, int]:
    """Return the x of each edge of a bar.

    Each stretch gets room for its label, and a share of the rest that follows its length.
    """
    edges = sorted({0, end, *(bar.start for bar in bars), *(bar.stop for bar in bars)})
    spans = list(itertools.pairwise(edges))
    by_span = {(bar.start, bar.stop): bar for bar in bars}
    longest = max((bar.stop - bar.start for bar in bars if bar.colour != GREY), default=0) or 1
    least = [
        max(_LEAST_WIDTH, 12 + max(width_of(bar.title), width_of(bar.detail, SMALL)))
        if (bar := by_span.get(span))
        else _LEAST_WIDTH
        for span in spans
    ]
    shares = [min(stop - start, 2 * longest) for start, stop in spans]
    # Find the widest scale at which everything fits, so that pieces of one size are equally wide.
    scale = _WIDTH / max(sum(shares), 1)
    for _ in range(40):
        widths = [max(room, share * scale) for room, share in zip(least, shares, strict=True)]
        if sum(widths) <= _WIDTH + 1:
            break
        scale *= 0.95
    return dict(zip(edges, map(round, itertools.accumulate(widths, initial=left)), strict=True))


def _draw_bar(canvas: Canvas, bar: _Bar, left: int, right: int, y: float) -> None:
    width, is_piece = right - left - 2, bar.colour != GREY
    canvas.box(left, y, (width, _HEIGHT), (bar.colour, 0.28 if is_piece else 0.14))
    if is_piece:
        canvas.box(left, y, (width, 3), (bar.colour, 1.0))
    middle = left + width / 2
    canvas.text(middle, y + (16 if bar.detail else 22), bar.title, anchor="middle", bold=is_piece)
    if bar.detail:
        canvas.text(middle, y + 28, bar.detail, anchor="middle", size=SMALL, faint=True)

"""This module draws two axes of an array, with each part in its colour."""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyslice._chains import Shape
from pyslice._explain.render.canvas import GREY, INK, SMALL, Canvas, Labels, width_of
from pyslice._explain.render.strip import CELL
from pyslice._fusion.explain.parts import Named, View
from pyslice._notation import words
from pyslice._notation.markup import Html
from pyslice._notation.writing import shape_text

OPACITY = 0.75
_ROOM = 24  # An axis has about this many cells, if it is longer.
_SIDE = 168  # in pixels
_TOP = 48


class Patch(NamedTuple):
    """What is drawn of one part in one array. A dot may mark its first element."""

    view: View
    colour: str
    has_dot: bool


class _Axis(NamedTuple):
    """The positions that are drawn of an axis, and those among them at which a part changes."""

    positions: list[int]
    edges: list[int]

    def cell(self, position: int) -> int:
        return bisect.bisect_right(self.positions, position) - 1


def _axis(length: int, spans: set[tuple[int, int]], longest: int) -> _Axis:
    """Give each stretch between two edges its share of cells, for its first positions."""
    edges = sorted({0, length, *(low for low, _ in spans), *(high + 1 for _, high in spans)})
    room = max(_ROOM * length / longest, _ROOM / 2)
    positions: list[int] = []
    for start, stop in itertools.pairwise(edges):
        share = max(round(room * (stop - start) / length), 2)
        positions += range(start, stop if length <= _ROOM else min(start + share, stop))
    return _Axis(positions, edges)


def _holds(view: View, offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return which of these elements the view has."""
    rest = offsets - view.lowest
    for count, by in view.ascending:
        rest = rest - np.clip(rest // by, 0, count - 1) * by
    return np.asarray(rest == 0)


def draw(array: Named, patches: Sequence[Patch], result: Shape) -> Html:
    """Return the picture of an array.

    It shows two axes that the patches cut, or else the longest. If the shape differs from `result`
    on only one axis, as for an operand of a join, that axis counts as cut. On the other axes, each
    patch is drawn at its own lowest position. A small patch lies on top of a large one.
    """
    canvas = Canvas()
    canvas.text(0, 10, words.shorten(array.name, 24), bold=True)
    canvas.text(0, 23, words.shorten(shape_text(array.shape), 40), size=SMALL, faint=True)
    lengths = zip(array.shape, result, strict=True) if len(result) == len(array.shape) else ()
    unlike = [axis for axis, (own, other) in enumerate(lengths) if own != other]
    if 0 not in array.shape:
        _draw_cells(canvas, array, patches, unlike[0] if len(unlike) == 1 else None)
    return canvas.svg(f"The parts of {array.name}")


def _draw_cells(canvas: Canvas, array: Named, patches: Sequence[Patch], joined: int | None) -> None:
    added = max(2 - len(array.shape), 0)
    array = array._replace(shape=(1,) * added + array.shape)
    spans: list[set[tuple[int, int]]] = [set() for _ in array.shape]
    for view, _, _ in patches:
        highest = view.lowest + sum((count - 1) * by for count, by in view.ascending)
        corners = zip(spans, array.position(view.lowest), array.position(highest), strict=True)
        for each, low, high in corners:
            each.add((low, high))

    def interest(axis: int) -> tuple[bool, int, int]:
        is_cut = bool(spans[axis] - {(0, array.shape[axis] - 1)})
        return is_cut or axis == joined, array.shape[axis], axis

    pair = sorted(sorted(range(len(spans)), key=interest)[-2:])
    longest = max(array.shape[axis] for axis in pair)
    down, across = (_axis(array.shape[axis], spans[axis], longest) for axis in pair)
    row_stride, column_stride = (array.strides[axis] for axis in pair)
    offsets = np.array(down.positions)[:, None] * row_stride
    offsets = offsets + np.array(across.positions) * column_stride
    colours = np.full(offsets.shape, GREY, object)
    for view, colour, _ in sorted(patches, key=lambda patch: -patch.view.size):
        row, column = (array.position(view.lowest)[axis] for axis in pair)
        plane = view.lowest - row * row_stride - column * column_stride
        colours[_holds(view, plane + offsets)] = colour

    cell = min(CELL, max(_SIDE // max(colours.shape), 3))
    gap = 1 if longest <= _ROOM else 0
    left = 0 if added else round(width_of(f"{down.edges[-1]:,}", SMALL)) + 4
    arrows = [
        f"axis {axis - added} {arrow}" for axis, arrow in zip(pair, "\u2193\u2192", strict=True)
    ]
    canvas.text(0, 36, " ".join(arrows[added:]), size=SMALL, faint=True)
    for row, line in enumerate(colours.tolist()):
        x = left
        runs = [(each, 1) for each in line]
        if not gap:
            runs = [(each, len(list(run))) for each, run in itertools.groupby(line)]
        for colour, count in runs:
            paint = (colour, 0.25 if colour == GREY else OPACITY)
            canvas.box(x, _TOP + row * cell, (count * cell - gap, cell - gap), paint)
            x += count * cell
    for view, colour, has_dot in patches:
        row, column = (array.position(view.offset)[axis] for axis in pair)
        row, column = down.cell(row), across.cell(column)
        if has_dot and colours[row, column] == colour:
            middle = (cell - gap - 4) / 2
            canvas.box(left + column * cell + middle, _TOP + row * cell + middle, (4, 4), (INK, 1))

    labels = Labels(canvas, _TOP + len(down.positions) * cell + 12, left)
    for edge in dict.fromkeys([0, across.edges[-1], *across.edges]):
        labels.add(
            left + bisect.bisect_left(across.positions, edge) * cell, f"{edge:,}", faint=True
        )
    used: list[int] = []
    for edge in [] if added else [0, down.edges[-1], *down.edges]:
        y = _TOP + bisect.bisect_left(down.positions, edge) * cell + 3
        if all(abs(y - other) >= SMALL for other in used):
            used.append(y)
            canvas.text(left - 4, y, f"{edge:,}", anchor="end", size=SMALL, faint=True)

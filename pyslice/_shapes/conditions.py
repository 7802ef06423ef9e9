"""Sets of lengths, written as Python conditions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from pyslice._shapes.expression import shifted

Cells: TypeAlias = tuple[tuple[int, int, int, int, int], ...]

_MAX_EXCLUSIONS = 8


class _Cell(NamedTuple):
    """The x in [first, last] with (x - phase) % period < width."""

    first: int
    last: int
    period: int
    phase: int
    width: int

    def fits(self, x: int) -> bool:
        return (x - self.phase) % self.period < self.width

    def reaches(self, end: int) -> bool:
        """Whether no x between the cell and `end`, inclusive, fits its pattern."""
        gap = self.period - self.width
        if end < self.first:
            return self.first - end <= gap and not self.fits(self.first - 1)
        return end <= self.last or (end - self.last <= gap and not self.fits(self.last + 1))


def _cell_conditions(x: str, cell: _Cell, low: int, high: int) -> list[str]:
    if cell.first == cell.last:
        return [f"{x} == {cell.first}"]
    conditions = []
    if not cell.reaches(low):
        conditions.append(f"{x} >= {cell.first}")
    if not cell.reaches(high):
        conditions.append(f"{x} <= {cell.last}")
    if cell.period > 1 and cell.width == 1:
        conditions.append(f"{x} % {cell.period} == {cell.phase}")
    elif cell.period > 1:
        moved = f"({shifted(x, cell.period - cell.phase)})" if cell.phase else x
        conditions.append(f"{moved} % {cell.period} < {cell.width}")
    return conditions


def _either(options: list[list[str]]) -> list[str]:
    """One of several lists of conditions. What they all ask for stands by itself."""
    common = [part for part in options[0] if all(part in option for option in options)]
    rests = [[part for part in option if part not in common] for option in options]
    if not all(rests):
        return common
    texts = [
        " and ".join(f"({part})" if " or " in part and len(rest) > 1 else part for part in rest)
        for rest in rests
    ]
    return [*common, " or ".join(texts)]


def _variable_conditions(x: str, valid: Cells, fitting: Cells) -> list[str]:
    if valid == fitting:
        return []
    cells = sorted(_Cell(*cell) for cell in valid)
    low, high = min(cell[0] for cell in fitting), max(cell[1] for cell in fitting)
    if all(cell.period == 1 for cell in cells):
        gaps = [(left.last + 1, right.first) for left, right in pairwise(cells)]
        if sum(stop - start for start, stop in gaps) <= _MAX_EXCLUSIONS:
            hull = cells[0]._replace(last=cells[-1].last)
            holes = [f"{x} != {hole}" for gap in gaps for hole in range(*gap)]
            return _cell_conditions(x, hull, low, high) + holes
    return _either([_cell_conditions(x, cell, low, high) for cell in cells])


def conditions(
    names: Sequence[str], fitting: Sequence[Cells], boxes: Sequence[Sequence[Cells]]
) -> list[str]:
    """Conditions that all hold, for values in `fitting`, exactly if one of `boxes` holds them."""
    options = [
        [
            condition
            for name, valid, given in zip(names, box, fitting, strict=True)
            for condition in _variable_conditions(name, valid, given)
        ]
        for box in boxes
    ]
    return _either(options)

"""One slice op on one shape: its entries, and what each does to the axes that it meets."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pyslice._explain.model import lengths, trace, written
from pyslice._explain.model.lengths import Ruler
from pyslice._explain.model.outcome import Outcome, Shape
from pyslice._explain.model.trace import OTHERS, Entry, Placed
from pyslice._explain.model.written import Written
from pyslice._pyslice import Op

DROPPED = "dropped"


@dataclass
class Axis:
    """An input axis with the entry that takes from it."""

    op: Op
    rank: int
    number: int
    entry: Entry
    axis: int | None  # as written if the op has met no rank; None if even that is unknown
    dim: Any
    result: Any = None  # a dim, unless it is dropped
    is_dropped: bool = False
    is_refused: bool = False
    is_unplaced: bool = False  # which axis it is will only be known at run time

    def place(self, length: int) -> Placed | None:
        return trace.place(self.op, self.rank, self.number, length)

    @cached_property
    def placed(self) -> Placed | None:
        """None if the length or a bound is not known."""
        return self.place(self.dim) if isinstance(self.dim, int) else None

    @cached_property
    def sample(self) -> tuple[Ruler, Placed | None]:
        """A length to show a dynamic axis at: a long one, unless the entry needs a short one."""
        entry = self.entry
        long = lengths.ruler_for(self.dim, (entry.start, entry.stop, entry.step))
        least, most = lengths.extremes_with_elements(self.dim)
        natural = entry.stop if isinstance(entry.stop, int) else least
        rulers = [long, *(Ruler(each) for each in (natural, least, most) if least <= each <= most)]
        samples = [(ruler, self.place(ruler.length)) for ruler in rulers]
        accepted = [pair for pair in samples if pair[1] is not None and pair[1].refusal is None]
        showing = [pair for pair in accepted if pair[1] is not None and pair[1].taken.size]
        return (showing or accepted or samples)[0]

    @property
    def may_be_dropped(self) -> bool:
        """Whether it takes the length to tell."""
        least, most = lengths.extremes(self.dim)
        return self.entry.fate == "drop_if_one" and least <= 1 <= most and least < most

    @property
    def asked(self) -> trace.Taken | None:
        """The positions that a refused window of a known size reaches for."""
        if self.placed is None or self.placed.refusal is None or not self.entry.is_sized:
            return None
        return trace.Taken(self.placed.wrapped[0], self.entry.stop, 1)

    @property
    def title(self) -> str:
        if self.axis is not None:
            return f"axis {self.axis}"
        return "some axis" if self.is_unplaced else "each axis"


class Row(NamedTuple):
    """A written entry, or the one for all other axes."""

    number: int
    entry: Entry
    written: Written
    axes: list[Axis]


class SliceStep:
    def __init__(self, op: Op, shape: Shape, outcome: Outcome) -> None:
        self.op, self.shape, self.outcome = op, shape, outcome
        self.rank = trace.ANY_RANK if shape is None else len(shape)
        self.spec = trace.spec(op, self.rank)
        self.is_bound = self.spec.axes is not None
        self.axes = self._bound_axes() if self.is_bound else self._loose_axes()
        self._add_results()
        self.rows = self._rows()

    def _axis(self, number: int, axis: int | None, dim: Any) -> Axis:
        return Axis(self.op, self.rank, number, self.spec.entries[number], axis, dim)

    def _bound_axes(self) -> list[Axis]:
        pairs = zip(self.spec.axes or (), self.shape or (), strict=True)
        return [self._axis(number, axis, dim) for axis, (number, dim) in enumerate(pairs)]

    def _loose_axes(self) -> list[Axis]:
        """With no rank to go by, entries after an ellipsis count from the end."""
        entries = self.spec.entries[:-1]
        takes = [number for number, entry in enumerate(entries) if entry.kind == "take"]
        kinds = [entry.kind for entry in entries]
        ellipsis = kinds.index("ellipsis") if "ellipsis" in kinds else len(kinds)
        axes = []
        for order, number in enumerate(takes):
            in_order = order if number < ellipsis else order - len(takes)
            axis = entries[number].axis if self.spec.by_axis else in_order
            axes.append(self._axis(number, axis, None))
        if not self.spec.entries[OTHERS].is_whole:
            axes.append(self._axis(OTHERS, None, None))
            axes[-1].is_unplaced = self.spec.opacity != "transparent"
        return axes

    def _add_results(self) -> None:
        for axis in self.axes:
            fate = axis.entry.fate
            placed = axis.sample[1]
            if axis.placed is not None and axis.placed.refusal is None:
                axis.result = axis.placed.taken.size
            axis.is_dropped = fate == "drop" or (fate == "drop_if_one" and axis.result == 1)
            if self.outcome.refusal is not None and self.is_bound and placed is not None:
                too_short = isinstance(axis.dim, int) and axis.dim < axis.entry.run_min_length
                axis.is_refused = placed.refusal is not None or too_short
        result = self.outcome.groups[0].shape if self.outcome.groups else None
        if result is None or self.spec.slots is None:
            return
        kept = [s for s in self.spec.slots if s == trace.NO_SOURCE or not self.axes[s].is_dropped]
        if len(kept) == len(result):
            for source, dim in zip(kept, result, strict=True):
                if source != trace.NO_SOURCE:
                    self.axes[source].result = dim

    def _rows(self) -> list[Row]:
        entries = self.spec.entries
        others = [axis for axis in self.axes if axis.number == OTHERS]
        rows = []
        for number, given in enumerate(written.for_entries(self.op, self.rank, self.spec)):
            axes = [axis for axis in self.axes if axis.number == number]
            if entries[number].kind == "ellipsis":
                axes, others = others, []
            rows.append(Row(number, entries[number], given, axes))
        rest = entries[OTHERS]
        groups = [others] if rest.is_whole else [[axis] for axis in others]
        return rows + [Row(OTHERS, rest, Written({}), axes) for axes in groups if axes]

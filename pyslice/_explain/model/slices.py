"""One slice op on one shape: its entries, and what each does to the axes that it meets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pyslice._dialects import spelling_of
from pyslice._enums import Certainty, DropMode, EntryKind
from pyslice._explain.model import lengths, written
from pyslice._explain.model.computed import Computed, computed_of, valid_scope
from pyslice._explain.model.lengths import Ruler
from pyslice._explain.model.outcome import Outcome, Shape
from pyslice._explain.model.written import Written
from pyslice._pyslice import (
    ANY_RANK,
    NO_SOURCE,
    OTHERS,
    Op,
    Placed,
    Rule,
    SpecEntry,
    Taken,
    trace_entry,
    trace_slice,
)
from pyslice._shapes.dims import bounds

DROPPED = "dropped"


@dataclass
class Axis:
    """An input axis with the entry that takes from it."""

    op: Op
    rank: int
    number: int
    entry: SpecEntry
    axis: int | None  # as written if the op has met no rank; None if even that is unknown
    dim: Any
    result: Any = None  # a dim, unless it is dropped
    is_dropped: bool = False
    is_refused: bool = False
    computed: Computed | None = None
    is_unplaced: bool = False  # which axis it is will only be known at run time

    @property
    def rule(self) -> Rule:
        return self.entry.rule

    def place(self, length: int) -> Placed | None:
        return trace_entry(self.op, self.rank, self.number, length)

    @cached_property
    def placed(self) -> Placed | None:
        """None if the length or a bound is not known."""
        least, most = bounds(self.dim)
        return self.place(least) if least == most else None

    @cached_property
    def sample(self) -> tuple[Ruler, Placed | None]:
        """A length to show a dynamic axis at: a long one, unless the entry needs a short one."""
        rule = self.rule
        long = lengths.ruler_for(self.dim, (rule.start, rule.stop, rule.step))
        least, most = lengths.extremes_with_elements(self.dim)
        natural = rule.stop if isinstance(rule.stop, int) else least
        rulers = [long, *(Ruler(each) for each in (natural, least, most) if least <= each <= most)]
        samples = [(ruler, self.place(ruler.length)) for ruler in rulers]
        accepted = [pair for pair in samples if pair[1] is not None and pair[1].refusal is None]
        showing = [pair for pair in accepted if pair[1] is not None and pair[1].taken.size]
        return (showing or accepted or samples)[0]

    @property
    def may_be_dropped(self) -> bool:
        """Whether it takes the length to tell."""
        least, most = lengths.extremes(self.dim)
        return self.rule.drop_mode == DropMode.DROP_IF_ONE and least <= 1 <= most and least < most

    @property
    def asked(self) -> Taken | None:
        """The positions that a refused entry of a known size reaches for."""
        if self.placed is None or self.placed.refusal is None or not self.rule.is_sized:
            return None
        return Taken((self.placed.wrapped[0], self.rule.stop, 1))

    @property
    def title(self) -> str:
        if self.axis is not None:
            return f"axis {self.axis}"
        return "some axis" if self.is_unplaced else "each axis"


class Row(NamedTuple):
    """A written entry, or the one for all other axes."""

    number: int
    entry: SpecEntry
    written: Written
    axes: list[Axis]


class SliceStep:
    def __init__(self, op: Op, shape: Shape, outcome: Outcome) -> None:
        self.op, self.shape, self.outcome = op, shape, outcome
        self.spelling = spelling_of(op)
        self.rank = ANY_RANK if shape is None else len(shape)
        self.spec = trace_slice(op, self.rank)
        self.is_bound = self.spec.axes is not None
        self.scope = None if op._bounds is None else valid_scope(op, shape)
        self.axes = self._bound_axes() if self.is_bound else self._loose_axes()
        self._add_results()
        self.rows = self._rows()

    def _axis(self, number: int, axis: int | None, dim: Any) -> Axis:
        made = Axis(self.op, self.rank, number, self.spec.entries[number], axis, dim)
        if self.scope is not None:
            made.computed = computed_of(self.op, self.rank, number, made.entry, axis, self.scope)
        return made

    def _bound_axes(self) -> list[Axis]:
        pairs = zip(self.spec.axes or (), self.shape or (), strict=True)
        return [self._axis(number, axis, dim) for axis, (number, dim) in enumerate(pairs)]

    def _loose_axes(self) -> list[Axis]:
        """With no rank to go by, entries after an ellipsis count from the end."""
        entries = self.spec.entries[:-1]
        takes = [number for number, entry in enumerate(entries) if entry.kind == EntryKind.TAKE]
        kinds = [entry.kind for entry in entries]
        ellipsis = kinds.index(EntryKind.ELLIPSIS) if EntryKind.ELLIPSIS in kinds else len(kinds)
        axes = []
        for order, number in enumerate(takes):
            in_order = order if number < ellipsis else order - len(takes)
            axis = entries[number].axis if self.spec.by_axis else in_order
            axes.append(self._axis(number, axis, None))
        if not self.spec.entries[OTHERS].rule.is_whole:
            axes.append(self._axis(OTHERS, None, None))
            axes[-1].is_unplaced = self.spec.certainty != Certainty.KNOWN_AXES
        return axes

    def _add_results(self) -> None:
        for axis in self.axes:
            drop_mode = axis.rule.drop_mode
            placed = axis.sample[1]
            if axis.placed is not None and axis.placed.refusal is None:
                axis.result = axis.placed.taken.size
            axis.is_dropped = drop_mode == DropMode.DROP or (
                drop_mode == DropMode.DROP_IF_ONE and axis.result == 1
            )
            if self.outcome.refusal is not None and self.is_bound and placed is not None:
                too_short = isinstance(axis.dim, int) and axis.dim < axis.entry.run_min_length
                axis.is_refused = placed.refusal is not None or too_short
        result = self.outcome.groups[0].shape if self.outcome.groups else None
        if result is None or self.spec.slots is None:
            return
        kept = [s for s in self.spec.slots if s == NO_SOURCE or not self.axes[s].is_dropped]
        if len(kept) == len(result):
            for source, dim in zip(kept, result, strict=True):
                if source != NO_SOURCE:
                    self.axes[source].result = dim

    def _rows(self) -> list[Row]:
        entries = self.spec.entries
        others = [axis for axis in self.axes if axis.number == OTHERS]
        rows = []
        for number, given in enumerate(written.for_entries(self.op, self.rank, self.spec)):
            axes = [axis for axis in self.axes if axis.number == number]
            if entries[number].kind == EntryKind.ELLIPSIS:
                axes, others = others, []
            rows.append(Row(number, entries[number], given, axes))
        rest = entries[OTHERS]
        groups = [others] if rest.rule.is_whole else [[axis] for axis in others]
        return rows + [Row(OTHERS, rest, Written({}), axes) for axes in groups if axes]

"""One slice op on one shape, as rows: what the user wrote for each entry, and the axes it meets.

No dialect's rules are repeated here. A value or a mask bit counts as ignored if the core lowers the
op to the same spec with another one in its place.
"""

from typing import NamedTuple

from pyslice._answers import ask
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Args
from pyslice._dialects.common import sketch as sk
from pyslice._enums import Certainty, DropMode, EntryKind, Role
from pyslice._explain.model.rulers import Ruler, ruler_for
from pyslice._notation.numpy_text import shown
from pyslice._notation.tracing import Outcome, SliceTrace, TracedAxis, extremes_with_elements
from pyslice._notation.words import printable
from pyslice._notation.writing import index_text
from pyslice._pyslice import OTHERS, UNKNOWN, Op, Placed, SpecEntry, Taken, trace_slice
from pyslice._shapes.binding import term_args
from pyslice._shapes.dims import Dims
from pyslice._unknown import Unknown

DROPPED = "dropped"  # This is shown in place of the length of an axis that is removed.


class Written(NamedTuple):
    """What the user wrote for one entry."""

    values: dict[str, int | str | Unknown | None]  # The keys are the op's parameters.
    masks: tuple[str, ...] = ()  # These are the masks that have this entry's bit set.
    ignored: frozenset[str] = frozenset()  # These values and masks have no effect.


class Row(NamedTuple):
    """A written entry with the axes that it meets. The row for all other axes is number OTHERS."""

    number: int
    entry: SpecEntry
    written: Written
    axes: list[TracedAxis]


class SliceStep(SliceTrace):
    """The trace of a slice op, with the rows of its table."""

    def __init__(self, op: Op, shape: Dims | None, outcome: Outcome) -> None:
        super().__init__(op, shape, outcome)
        self.spelling = spelling_of(op)
        self.rows = self._rows()

    def title_of(self, axis: TracedAxis) -> str:
        """Return what a sentence calls an axis."""
        if axis.axis is not None:
            return f"axis {axis.axis}"
        is_unplaced = axis.number == OTHERS and self.spec.certainty != Certainty.KNOWN_AXES
        return "some axis" if is_unplaced else "each axis"

    def refuses(self, axis: TracedAxis) -> bool:
        """Return whether the op is refused, and this axis is a reason for that."""
        if self.outcome.refusal is None or not self.is_bound:
            return False
        _, placed = sample_of(axis)
        is_too_short = isinstance(axis.dim, int) and axis.dim < axis.entry.run_min_length
        return placed is not None and (placed.refusal is not None or is_too_short)

    def _rows(self) -> list[Row]:
        entries = self.spec.entries
        others = [axis for axis in self.axes if axis.number == OTHERS]
        rows = []
        for number, written in enumerate(self._written_entries()):
            axes = [axis for axis in self.axes if axis.number == number]
            if entries[number].kind == EntryKind.ELLIPSIS:
                axes, others = others, []
            rows.append(Row(number, entries[number], written, axes))
        rest = entries[OTHERS]
        groups = [others] if rest.rule.is_whole else [[axis] for axis in others]
        return rows + [Row(OTHERS, rest, Written({}), axes) for axes in groups if axes]

    def _written_entries(self) -> list[Written]:
        spelling, entries = self.spelling, self.spec.entries[:-1]
        if (name := spelling.index_name) and entries:
            texts = (printable(index_text([each])) for each in term_args(self.op)[name])
            return [Written({name: text}) for text in texts]
        args, masks = spelling.read(self.op)
        if spelling.has_masks:
            return [self._masked_entry(args, masks, entry.position) for entry in entries]
        return [_plain_entry(args, spelling.name_of(Role.DROPPED_AXES), entry) for entry in entries]

    def _masked_entry(self, args: Args, all_masks: dict[str, int], at: int) -> Written:
        values = _values_at(args, at)
        masks = {name: bits for name, bits in all_masks.items() if bits >> at & 1}
        if not masks:
            return Written(values)
        # A value is ignored if neither of two others in its place changes the spec.
        ignored = {
            name
            for name in values
            if isinstance(old := args[name], tuple)
            and all(self._is_same_with(name, sk.spliced(old, at, new)) for new in (5, 6))
        }
        # A mask that hides the start has had its effect, even if the start says the same.
        is_take = self.spec.entries[at].kind == EntryKind.TAKE
        hides_start = is_take and self.spelling.name_of(Role.START) in ignored
        for name, bits in masks.items():
            has_had_effect = hides_start and name == sk.BEGIN
            if not has_had_effect and self._is_same_with(name, bits ^ (1 << at)):
                ignored.add(name)
        return Written(values, tuple(masks), frozenset(ignored))

    def _is_same_with(self, name: str, value: object) -> bool:
        """Return whether the op has the same spec with this value for one argument."""
        spec = ask(lambda: trace_slice(self.spelling.replace(self.op, name, value), self.rank))
        return spec == self.spec


def _plain_entry(args: Args, dropping: str | None, entry: SpecEntry) -> Written:
    """Return an entry of an op without masks. `dropping` is its list of axes to drop, if any."""
    if dropping is None:
        return Written(_values_at(args, entry.position))
    masks = () if entry.rule.drop_mode == DropMode.KEEP else (dropping,)
    is_only_dropped = entry.start_name == dropping
    return Written({} if is_only_dropped else _values_at(args, entry.position), masks)


def _values_at(args: Args, position: int) -> dict[str, int | str | Unknown | None]:
    """Return each argument's value for one entry. A negative position means an op with no lists."""
    found: dict[str, int | str | Unknown | None] = {}
    for name, value in args.items():
        if not isinstance(value, tuple):
            if value is UNKNOWN or position < 0:
                found[name] = shown(value)
        elif 0 <= position < len(value):
            found[name] = shown(value[position])
    return found


def sample_of(axis: TracedAxis) -> tuple[Ruler, Placed | None]:
    """Return a length to show an axis at, and what the entry takes there.

    For a dynamic axis that is a long one, unless the entry only takes something from a short one.
    """
    rule = axis.rule
    least, most = extremes_with_elements(axis.dim)
    natural = rule.stop if isinstance(rule.stop, int) else least
    rulers = [ruler_for(axis.dim, (rule.start, rule.stop, rule.step))]
    rulers += [Ruler(length) for length in (natural, least, most) if least <= length <= most]
    accepted = []
    for ruler in rulers:
        placed = axis.place(ruler.length)
        if placed is not None and placed.refusal is None:
            if placed.taken.size:
                return ruler, placed
            accepted.append((ruler, placed))
    return accepted[0] if accepted else (rulers[0], axis.place(rulers[0].length))


def asked_of(axis: TracedAxis) -> Taken | None:
    """Return the positions that an entry with a size reaches for, if it is refused."""
    if axis.placed is None or axis.placed.refusal is None or not axis.rule.is_sized:
        return None
    return Taken((axis.placed.wrapped[0], axis.rule.stop, 1))

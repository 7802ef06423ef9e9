"""The target of a translation: which ops of a dialect may be used, and how each is written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from types import EllipsisType
from typing import Any, NamedTuple, TypeAlias, cast

from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common import Dialect, Entry, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._enums import Ability, BoundsSupport, DropMode, OpKind, Removal, SplitKind
from pyslice._index import WHOLE, with_ellipsis, without_whole_tail
from pyslice._pyslice import Op, Rule, SliceError, constructors
from pyslice._terms.algebra import Term

# What an op without bounds can do follows from its kind.
AXIS_OPS = {
    OpKind.SQUEEZE: (Ability(0), Removal.REMOVE_BY_RANGE),
    OpKind.UNSQUEEZE: (Ability.ADDS_AXES, Removal.NO_REMOVAL),
    OpKind.FLIP: (Ability.BACKWARD, Removal.NO_REMOVAL),
}
_SPLIT_FORMS = {SplitKind.SIZES: sk.SIZES, SplitKind.INDICES: sk.INDICES, SplitKind.EVERY: sk.SIZE}

# A count or a size, a list of sizes or positions, or None for a split that takes neither.
SplitArgument: TypeAlias = Term | Sequence[Term] | None


class SplitMaker(NamedTuple):
    """One kind of split that a target has.

    `make` takes the argument and the axis. Which `SplitArgument` it accepts depends on `kind`.
    """

    kind: SplitKind
    make: Callable[[Any, int], Op]
    drops_axis: bool = False
    name: str = ""


@dataclass(frozen=True)
class Target:
    """A dialect within the limits of `op.to`.

    ops: The ops that do not split, with the most idiomatic first.
    takes_own_ops: Whether nothing is ruled out, so that any op of the dialect may stay as it is.
    weakness: A sentence for a refusal, which says what the target's bounds cannot do.
    also: Another dialect with the same ops, in which the result must mean the same.
    reads_shape: Whether a bound may use a length that has no name.
    own_form: Given an op of the source and the rank of its input, this returns the one op of the
        target that has the same arguments, or None. If that op is exact then it is written, even
        where fewer ops would do.
    """

    dialect: Dialect
    limits: Limits
    ops: tuple[TargetOp, ...]
    splits: tuple[SplitMaker, ...]
    takes_own_ops: bool
    weakness: str
    also: str = ""
    reads_shape: bool = False
    own_form: Callable[[Op, int | None], Op | None] = lambda op, rank: None

    def may_keep(self, op: Op) -> bool:
        """Return whether an op or a chain may stay as it is, provided that no fault strikes it."""
        return self.takes_own_ops and all(
            part.dialect == self.dialect.name and spelling_of(part).is_portable(part)
            for part in op.ops
        )

    def is_within_limits(self, op: Op) -> bool:
        """Return whether a plain op obeys the options. Its expressions are not looked at."""
        spelling, most = spelling_of(op), self.limits.max_value
        lists = (v if isinstance(v, tuple) else (v,) for v in op.args.values())
        numbers = [each for values in lists for each in values if isinstance(each, int)]
        is_backward = any(entry.step < 0 for entry in spelling.entries_of(op, 0))
        return (
            all(-most - 1 <= number <= most for number in numbers)
            and (self.limits.negative_steps or not is_backward)
            and (self.limits.masks or not any(spelling.read(op)[1].values()))
        )

    def readings(self, ops: Sequence[Op]) -> Iterator[Sequence[Op]]:
        """Yield the ops as those of each dialect in which they must be exact."""
        yield ops
        if self.also:
            siblings = constructors[self.also]
            yield [
                siblings[op.name](**op.args) if op.dialect == self.dialect.name else op
                for op in ops
            ]

    def within(self, limits: Limits) -> Target:
        """Return the same target under other limits."""
        return replace(self, limits=limits, ops=tuple(_ops(self.dialect, limits)))

    def without(self, name: str) -> Target:
        """Return the same target, but for the op of this name."""
        ops = tuple(each for each in self.ops if each.name != name)
        return replace(self, ops=ops, splits=tuple(s for s in self.splits if s.name != name))


@cache
def target_of(name: str, limits: Limits) -> Target:
    """Return the target that has all that the named dialect can do within the limits."""
    dialect = dialect_named(name)
    ops = tuple(_ops(dialect, limits))
    splits = tuple(
        SplitMaker(s.kind, partial(_make_split, dialect.spellings[s.name], s), s.drops_axis, s.name)
        for s in dialect.splits
    )
    return Target(dialect, limits, ops, splits, limits == Limits(), dialect.weakness)


def _ops(dialect: Dialect, limits: Limits) -> Iterator[TargetOp]:
    for op in dialect.slicers(limits):
        forward = op.abilities & ~Ability.BACKWARD
        yield op if limits.negative_steps else op._replace(abilities=forward)
    for kind, (abilities, removal) in AXIS_OPS.items():
        for spelling in dialect.of_kind(kind):
            one_axis = Ability.ONE_AXIS if spelling.placement == "single" else Ability(0)
            yield TargetOp(spelling.name, abilities | one_axis, BoundsSupport.NO_BOUNDS, removal)


def _make_split(spelling: Spelling, split: TargetSplit, value: Any, axis: int) -> Op:
    form = _SPLIT_FORMS.get(split.kind, sk.COUNT)
    if split.drops_axis:
        form = sk.LENGTH if value is not None and sk.LENGTH in spelling.split_forms else sk.UNSAID
    values = tuple(value) if form in (sk.SIZES, sk.INDICES) else (value,)
    return spelling.make(Sketch((), (Entry(axis),), frozenset(split.options), form, values))


class TermRule(NamedTuple):
    """A rule whose bounds may be terms. It has those fields of a `Rule` that `write_op` reads."""

    start: Term | None = None
    stop: Term | None = None
    step: int = 1
    drop_mode: DropMode = DropMode.KEEP
    is_whole: bool = False


# What one op does to one axis. None stands for an axis that the op adds.
AxisRule: TypeAlias = Rule | TermRule | None
_Listed: TypeAlias = AxisRule | slice | EllipsisType


def axis_number(axis: int, rank: int, any_rank: bool) -> int:
    """Return the number by which an op should name an axis.

    For an unknown rank, the search runs on a high one. The axes of its second half are then counted
    from the end, and the whole axes in the middle stand for any number of axes.
    """
    return axis - rank if any_rank and axis > rank // 2 else axis


def write_op(rules: Sequence[AxisRule], any_rank: bool, op: TargetOp, target: Target) -> Op:
    """Return the target's op for these rules, or raise SliceError if it cannot spell them."""
    spelling, limits = target.dialect.spellings[op.name], target.limits
    marks = () if spelling.has_masks and not limits.masks else spelling.marks
    if spelling.kind == OpKind.UNSQUEEZE:
        result = [rule for rule in rules if rule is None or rule.drop_mode == DropMode.KEEP]
        entries = [Entry(axis) for axis, rule in _numbered(result, any_rank) if rule is None]
    elif spelling.names_axes:
        entries = [
            _entry(rule, spelling)._replace(axis=axis)
            for axis, rule in _numbered(rules, any_rank)
            if rule is not None and not rule.is_whole
        ]
    else:
        entries = [_entry(each, spelling) for each in _listed(rules, any_rank, spelling, marks)]
    if spelling.has_masks and marks and len(entries) >= limits.index_bits - 1:
        raise SliceError(f"masks of {len(entries)} bits do not fit an integer", "untranslatable")
    # An open bound keeps its mark until the dialect has adjusted the sketch.
    sketch = Sketch((), tuple(entry.closed(limits.max_value, marks) for entry in entries))
    sketch = op.adjust(sketch) if op.adjust else sketch
    spelled = (entry._replace(marks=entry.marks.intersection(marks)) for entry in sketch.entries)
    return spelling.make(spelling.idiomatic(sketch._replace(entries=tuple(spelled))))


def _numbered(rules: Sequence[AxisRule], any_rank: bool) -> Iterator[tuple[int, AxisRule]]:
    return ((axis_number(axis, len(rules), any_rank), rule) for axis, rule in enumerate(rules))


def _listed(
    rules: Sequence[AxisRule], any_rank: bool, spelling: Spelling, marks: Sequence[str]
) -> Sequence[_Listed]:
    """Return the rules that an op lists in order, with WHOLE for a whole axis and perhaps `...`."""
    listed = [WHOLE if rule is not None and rule.is_whole else rule for rule in rules]
    if spelling.placement == "every":
        return listed
    if sk.ELLIPSIS not in marks:
        return without_whole_tail(listed) or listed[:1]
    return with_ellipsis(listed) if any_rank else without_whole_tail(listed)


def _entry(rule: _Listed, spelling: Spelling) -> Entry:
    if rule is None:
        return Entry().marked(sk.NEW_AXIS)
    if isinstance(rule, EllipsisType):
        return Entry().marked(sk.ELLIPSIS)
    # An entry is declared to hold integers, and a term does all that a spelling asks of them.
    start, stop = cast("tuple[int | None, int | None]", (rule.start, rule.stop))
    step = rule.step or 1
    if spelling.kind == OpKind.SIZED:
        return Entry(0, start or 0, -1 if stop is None else stop - (start or 0))
    entry = Entry.of_slice(start, stop, step)
    if isinstance(rule, slice) or rule.drop_mode == DropMode.KEEP:
        return entry
    if spelling.placement == "listed":
        return entry._replace(stop=entry.start + 1).marked(sk.SHRINK)
    return entry.marked(sk.DECREASE)

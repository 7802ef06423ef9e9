"""A dialect within the limits of `op.to`: the ops that a translation may use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common import Dialect, Entry, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._enums import Ability, BoundsSupport, OpKind, Removal, SplitKind
from pyslice._pyslice import Op

# What the ops without bounds can do follows from their kind.
AXIS_OPS = {
    OpKind.SQUEEZE: (Ability(0), Removal.REMOVE_BY_RANGE),
    OpKind.UNSQUEEZE: (Ability.ADDS_AXES, Removal.NO_REMOVAL),
    OpKind.FLIP: (Ability.BACKWARD, Removal.NO_REMOVAL),
}
_SPLIT_FORMS = {SplitKind.SIZES: sk.SIZES, SplitKind.INDICES: sk.INDICES, SplitKind.EVERY: sk.SIZE}


class SplitMaker(NamedTuple):
    kind: SplitKind
    make: Callable[[Any, int], Op]  # from the kind's number or list, and the axis
    drops_axis: bool = False
    name: str = ""


@dataclass(frozen=True)
class Target:
    dialect: Dialect
    limits: Limits
    ops: tuple[TargetOp, ...]  # the most idiomatic first
    splits: tuple[SplitMaker, ...]
    takes_own_ops: bool  # nothing is ruled out, so any op of the dialect may be kept as it is
    weakness: str
    also: str = ""  # another dialect with the same ops, in which the result must mean the same
    reads_shape: bool = False  # a bound may use a length that has no name
    # An op of the source as the one op of the target that has its arguments, on an input of this
    # rank; or None. Where that is exact it is written, though fewer ops would do.
    own_form: Callable[[Op, int | None], Op | None] = lambda op, rank: None

    def may_keep(self, op: Op) -> bool:
        """Whether an op or a chain may stay as it is, if no fault strikes it."""
        return self.takes_own_ops and all(
            part.dialect == self.dialect.name and spelling_of(part).is_portable(part)
            for part in op.ops
        )

    def is_within_limits(self, op: Op) -> bool:
        """Whether a plain op obeys the options. Only its constants are looked at."""
        spelling, most = spelling_of(op), self.limits.max_value
        lists = (v if isinstance(v, tuple) else (v,) for v in op.args.values())
        numbers = [each for values in lists for each in values if isinstance(each, int)]
        is_backward = any(entry.step < 0 for entry in spelling.entries_of(op, 0))
        return (
            all(-most - 1 <= number <= most for number in numbers)
            and (self.limits.negative_steps or not is_backward)
            and (self.limits.masks or not any(spelling.read(op)[1].values()))
        )

    def within(self, limits: Limits) -> "Target":
        return replace(self, limits=limits, ops=tuple(_ops(self.dialect, limits)))

    def without(self, name: str) -> "Target":
        ops = tuple(each for each in self.ops if each.name != name)
        return replace(self, ops=ops, splits=tuple(s for s in self.splits if s.name != name))


def target_of(name: str, limits: Limits) -> Target:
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

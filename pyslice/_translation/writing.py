"""From one op of the core's route to an op of the target."""

from collections.abc import Iterable, Sequence
from typing import Any

from pyslice._dialects.common import Entry, Sketch, Spelling, TargetOp
from pyslice._dialects.common import sketch as sk
from pyslice._enums import DropMode, OpKind
from pyslice._index import WHOLE, with_ellipsis, without_whole_tail
from pyslice._pyslice import Op, Rule, SliceError
from pyslice._translation.targets import Target


def place_of(axis: int, rank: int, any_rank: bool) -> int:
    """For an unknown rank the route is found on a high one. The axes of its second half are then
    counted from the end, and the whole ones in the middle stand for any number."""
    return axis - rank if any_rank and axis > rank // 2 else axis


def write(rules: Sequence[Rule | None], any_rank: bool, op: TargetOp, target: Target) -> Op:
    """`rules` has one for each input axis, and None where an axis is added."""
    spelling, limits = target.dialect.spellings[op.name], target.limits
    marks = () if spelling.has_masks and not limits.masks else spelling.marks
    if spelling.kind == OpKind.UNSQUEEZE:
        result = [rule for rule in rules if rule is None or rule.drop_mode == DropMode.KEEP]
        entries = [Entry(axis) for axis, rule in _numbered(result, any_rank) if rule is None]
    elif spelling.names_axes:
        named = ((axis, rule) for axis, rule in _numbered(rules, any_rank) if not rule.is_whole)
        entries = [_entry(rule, spelling)._replace(axis=axis) for axis, rule in named]
    else:
        entries = [_entry(each, spelling) for each in _listed(rules, any_rank, spelling, marks)]
    if spelling.has_masks and marks and len(entries) >= limits.index_bits - 1:
        raise SliceError(f"masks of {len(entries)} bits do not fit an integer", "untranslatable")
    # An open bound keeps its mark until the dialect has seen it.
    sketch = Sketch((), tuple(entry.closed(limits.max_value, marks) for entry in entries))
    sketch = op.adjust(sketch) if op.adjust else sketch
    spelled = (entry._replace(marks=entry.marks.intersection(marks)) for entry in sketch.entries)
    return spelling.make(spelling.idiomatic(sketch._replace(entries=tuple(spelled))))


def _numbered(rules: Sequence[Rule | None], any_rank: bool) -> Iterable[tuple[int, Any]]:
    return ((place_of(axis, len(rules), any_rank), rule) for axis, rule in enumerate(rules))


def _listed(
    rules: Sequence[Rule | None], any_rank: bool, spelling: Spelling, marks: Sequence[str]
) -> Sequence[Any]:
    """The rules that an op lists in order, with WHOLE for a whole axis, and perhaps `...`."""
    listed = [WHOLE if rule is not None and rule.is_whole else rule for rule in rules]
    if spelling.placement == "every":
        return listed
    if sk.ELLIPSIS not in marks:
        return without_whole_tail(listed) or listed[:1]
    return with_ellipsis(listed) if any_rank else without_whole_tail(listed)


def _entry(rule: Any, spelling: Spelling) -> Entry:
    if rule is None or rule is ...:
        return Entry().marked(sk.NEW_AXIS if rule is None else sk.ELLIPSIS)
    start, stop, step = rule.start, rule.stop, rule.step or 1
    if spelling.kind == OpKind.SIZED:
        return Entry(0, start or 0, -1 if stop is None else stop - (start or 0))
    entry = Entry.of_slice(start, stop, step)
    if rule is WHOLE or rule.drop_mode == DropMode.KEEP:
        return entry
    if spelling.placement == "listed":
        return entry._replace(stop=entry.start + 1).marked(sk.SHRINK)
    return entry.marked(sk.DECREASE)

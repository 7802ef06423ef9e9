"""What the user wrote for each entry, and which of it the dialect ignores.

No dialect's rules are repeated here: a value is ignored if the core lowers the op to the same
spec with another in its place, and so is a mask bit.
"""

from typing import Any, NamedTuple

from pyslice._dialects import spelling_of
from pyslice._dialects.common import Args
from pyslice._dialects.common import sketch as sk
from pyslice._enums import DropMode, EntryKind, Role
from pyslice._explain.model.computed import shown
from pyslice._notation.index import index_text
from pyslice._notation.words import printable
from pyslice._pyslice import UNKNOWN, Op, SliceError, Spec, SpecEntry, trace_slice
from pyslice._shapes.binding import term_args


class Written(NamedTuple):
    values: dict[str, Any]
    masks: tuple[str, ...] = ()  # those that have this entry's bit set
    ignored: frozenset[str] = frozenset()  # of the values and the masks


def for_entries(op: Op, rank: int, spec: Spec) -> list[Written]:
    spelling, entries = spelling_of(op), spec.entries[:-1]
    if (name := spelling.index_name) and entries:
        return [Written({name: printable(index_text([each]))}) for each in term_args(op)[name]]
    args, masks = spelling.read(op)
    if spelling.has_masks:
        return [_masked_entry(op, rank, spec, args, masks, entry.position) for entry in entries]
    return [_plain_entry(args, spelling.name_of(Role.DROPPED_AXES), entry) for entry in entries]


def _values_at(args: Args, position: int) -> dict[str, Any]:
    found = {}
    for name, value in args.items():
        if not isinstance(value, tuple):
            if value is UNKNOWN or position < 0:
                found[name] = shown(value)
        elif 0 <= position < len(value):
            found[name] = shown(value[position])
    return found


def _plain_entry(args: Args, dropping: str | None, entry: SpecEntry) -> Written:
    masks = (dropping,) if dropping and entry.rule.drop_mode != DropMode.KEEP else ()
    is_only_dropped = dropping and entry.start_name == dropping
    return Written({} if is_only_dropped else _values_at(args, entry.position), masks)


def _masked_entry(
    op: Op, rank: int, spec: Spec, args: Args, all_masks: dict[str, int], at: int
) -> Written:
    values = _values_at(args, at)
    masks = {name: bits for name, bits in all_masks.items() if bits >> at & 1}
    if not masks:
        return Written(values)
    spelling = spelling_of(op)

    def changes_nothing(name: str, value: object) -> bool:
        try:
            return trace_slice(spelling.replace(op, name, value), rank) == spec
        except SliceError:
            return False

    ignored = {
        name
        for name in values
        if isinstance(old := args[name], tuple)
        and all(changes_nothing(name, (*old[:at], new, *old[at + 1 :])) for new in (5, 6))
    }
    # A mask that hides the start has applied, even if the start says the same.
    hides = spelling.name_of(Role.START) in ignored and spec.entries[at].kind == EntryKind.TAKE
    for name, bits in masks.items():
        if changes_nothing(name, bits ^ (1 << at)) and not (hides and name == sk.BEGIN):
            ignored.add(name)
    return Written(values, tuple(masks), frozenset(ignored))

"""What the user wrote for each entry, and which of it the dialect ignores.

No dialect's rules are repeated here: a value is ignored if the core lowers the op to the same
spec with another in its place, and so is a mask bit.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from pyslice._enums import DropMode, EntryKind
from pyslice._errors import SliceError
from pyslice._pyslice import (
    Op,
    Spec,
    SpecEntry,
    trace_slice,
)
from pyslice._unknown import UNKNOWN

BOUNDS = ("begin", "end", "strides")
_PACKED_MASKS = ("begin_mask", "ellipsis_mask", "end_mask", "new_axis_mask", "shrink_axis_mask")
_NOT_BY_ENTRY = ("decrease_axis", "infer_flags", "offset")


class Written(NamedTuple):
    values: dict[str, Any]
    masks: tuple[str, ...] = ()  # those that have this entry's bit set
    ignored: frozenset[str] = frozenset()  # of the values and the masks


def is_masked(op: Op) -> bool:
    return op.name == "StridedSlice" and ("begin_mask" in op.args or "iargs" in op.args)


def is_tensor_form(op: Op) -> bool:
    iargs = op.args.get("iargs")
    return isinstance(iargs, tuple) and len(iargs) == len(_PACKED_MASKS)


def unpacked(op: Op) -> dict[str, Any]:
    """The op's arguments, with every mask an integer under its own name."""
    args = dict(op.args)
    iargs = args.pop("iargs", None)
    if isinstance(iargs, tuple):
        bounds = iargs[len(_PACKED_MASKS) :]
        args.update(zip(_PACKED_MASKS, iargs, strict=False))
        size = len(bounds) // 3
        if size:
            args.update({name: bounds[i * size : (i + 1) * size] for i, name in enumerate(BOUNDS)})
    for name, value in args.items():
        if name in _PACKED_MASKS and isinstance(value, tuple):
            args[name] = int("".join(map(str, map(int, reversed(value)))) or "0", 2)
    return args


def masks_of(args: dict[str, Any]) -> dict[str, int]:
    return {k: v for k, v in args.items() if k in _PACKED_MASKS and isinstance(v, int)}


def for_entries(op: Op, rank: int, spec: Spec) -> list[Written]:
    args = unpacked(op)
    entries = spec.entries[:-1]
    if op.name == "Index" and entries:
        return [Written({"index": text}) for text in args["index"].split(", ")]
    if is_masked(op):
        return [_masked_entry(op, rank, spec, args, entry.position) for entry in entries]
    return [_plain_entry(args, entry) for entry in entries]


def _values_at(args: dict[str, Any], position: int) -> dict[str, Any]:
    found = {}
    for name, value in args.items():
        if name in _PACKED_MASKS or name in _NOT_BY_ENTRY:
            continue
        if not isinstance(value, tuple):
            if value is UNKNOWN or position < 0:
                found[name] = value
        elif 0 <= position < len(value):
            found[name] = value[position]
    return found


def _plain_entry(args: dict[str, Any], entry: SpecEntry) -> Written:
    masks = (
        ("decrease_axis",)
        if "decrease_axis" in args and entry.rule.drop_mode != DropMode.KEEP
        else ()
    )
    if entry.start_name == "decrease_axis":
        return Written({}, masks)
    return Written(_values_at(args, entry.position), masks)


def _masked_entry(op: Op, rank: int, spec: Spec, args: dict[str, Any], at: int) -> Written:
    values = _values_at(args, at)
    masks = {name: bits for name, bits in masks_of(args).items() if bits >> at & 1}
    if not masks:
        return Written(values)

    def changes_nothing(name: str, value: object) -> bool:
        try:
            return trace_slice(_repacked(op, {**args, name: value}), rank) == spec
        except SliceError:
            return False

    ignored = {
        name
        for name in values
        if isinstance(old := args[name], tuple)
        and all(changes_nothing(name, (*old[:at], new, *old[at + 1 :])) for new in (5, 6))
    }
    for name, bits in masks.items():
        # A mask that hides a value has applied, even if the value says the same.
        hides = name.removesuffix("_mask") in ignored and spec.entries[at].kind == EntryKind.TAKE
        if changes_nothing(name, bits ^ (1 << at)) and not (hides and name == "begin_mask"):
            ignored.add(name)
    return Written(values, tuple(masks), frozenset(ignored))


def _repacked(op: Op, args: dict[str, Any]) -> Op:
    constructor: Any = type(op)
    if "iargs" in op.args:
        iargs = [args.pop(name) for name in _PACKED_MASKS]
        if not is_tensor_form(op):
            iargs += [value for name in BOUNDS for value in args.pop(name)]
        args["iargs"] = iargs
    made: Op = constructor(**args)
    return made

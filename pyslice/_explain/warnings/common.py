"""The usual traps, each with a stable code, where they apply."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pyslice._enums import BoundsMode, DropMode, EntryKind, SplitKind
from pyslice._explain.model import lengths, words, written
from pyslice._explain.model.slices import Axis, Row, SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.warnings import other_dialects as kin
from pyslice._pyslice import (
    OTHERS,
    SpecEntry,
)

_MOST_OF_A_KIND = 4


class Trap(NamedTuple):
    code: str
    message: str


def of_step(step: SliceStep | SplitStep) -> list[Trap]:
    if isinstance(step, SliceStep):
        found = {
            "empty": _emptied(step),
            "minus_one": _minus_ones(step),
            "size_not_end": _sizes_for_ends(step),
            "mask_bits": _shifted_bits(step),
            "ignored": _ignored(step),
            "other_dialect": kin.of_slice(step),
        }
    else:
        found = {
            "empty": _empty_pieces(step),
            "coverage": _coverage(step),
            "ignored": _ignored_by_split(step),
            "other_dialect": kin.of_split(step),
        }
    return [Trap(code, text) for code, texts in found.items() for text in _first_few(texts)]


def of_input(shape: tuple[Any, ...] | None) -> list[Trap]:
    if shape is None or 0 not in shape:
        return []
    return [Trap("empty", f"The input is already empty: axis {shape.index(0)} has length 0.")]


def _first_few(texts: Iterable[str]) -> list[str]:
    found = list(texts)
    if len(found) > _MOST_OF_A_KIND + 1:
        found[_MOST_OF_A_KIND:] = [f"And {len(found) - _MOST_OF_A_KIND} more of this kind."]
    return found


def _label(name: str | None, entry: SpecEntry) -> str:
    return f"{name}[{entry.position}]" if entry.position >= 0 else str(name)


def _emptied(step: SliceStep) -> Iterator[str]:
    if step.outcome.refusal is not None:
        return
    for axis in step.axes:
        placed = axis.sample[1]
        if placed is None or axis.dim == 0 or axis.is_dropped:
            continue
        if axis.result == 0:
            yield f"The result is empty: {axis.title} keeps nothing, {_why_empty(axis)}."
        elif not isinstance(axis.dim, int) and (condition := _when_empty(axis)):
            yield f"The result is empty if {condition}: {axis.title} then keeps nothing."


def _why_empty(axis: Axis) -> str:
    entry, (ruler, placed) = axis.entry, axis.sample
    assert placed is not None
    if entry.rule.is_sized:
        return f"because {_label(entry.stop_name, entry)} is 0"
    start, stop = (words.printable(ruler.label(bound)) for bound in placed.clamped)
    if start == stop:
        reason = f"because it starts and ends at {start}"
    else:
        way = "forward" if entry.rule.step > 0 else "backward"
        reason = f"because a step of {words.number(entry.rule.step)} goes {way} from {start}, "
        reason += f"away from the end at {stop}"
    if (
        entry.rule.stop == 0
        and entry.rule.step > 0
        and isinstance(entry.rule.start, int)
        and entry.rule.start < 0
    ):
        reason += ". An end of 0 is the start of the axis: leave it open to reach the last element"
    return reason


def _when_empty(axis: Axis) -> str | None:
    def keeps_some(length: int) -> bool:
        placed = axis.place(length)
        return placed is None or placed.refusal is not None or placed.taken.size > 0

    least, most = lengths.extremes_with_elements(axis.dim)
    name = words.printable(lengths.name_of(axis.dim))
    if keeps_some(least) == keeps_some(most):
        return None
    if keeps_some(most):
        return f"{name} < {lengths.first_length(keeps_some, least, most)}"
    return f"{name} >= {lengths.first_length(lambda n: not keeps_some(n), least, most)}"


def _minus_ones(step: SliceStep) -> Iterator[str]:
    is_index = step.op.name == "Index"
    for row in step.rows:
        entry = row.entry
        name = entry.stop_name or ""
        value = entry.rule.stop if is_index else row.written.values.get(name)
        is_end = entry.kind == EntryKind.TAKE and (is_index or name != entry.start_name)
        if (
            not is_end
            or value != -1
            or name in row.written.ignored
            or entry.rule.bounds_mode == BoundsMode.EXTENT
        ):
            continue
        label = (
            f"The end of -1 in entry {row.number}" if is_index else f"{_label(name, entry)} = -1"
        )
        if name == "size":
            yield (
                f"{label} means the rest of the axis, last element included. As an end, in "
                "StridedSlice, ONNX or NumPy, -1 would leave the last element out."
            )
        elif entry.rule.stop != -1:
            yield (
                f"{label} stands for the length of the axis here. Other frameworks, and this op "
                "with its bounds in iargs, read it as the last element's position."
            )
        elif isinstance(entry.rule.step, int) and entry.rule.step < 0:
            yield (
                f"{label} is the last element's position, not the one before element 0. To go "
                "backward through element 0, leave the end open or make it very negative."
            )
        elif not is_index:  # whoever writes x[:-1] means it
            yield (
                f"{label} stops before the last element. Only a size of -1, as in tf.Slice, "
                "means the rest of the axis."
            )


def _sizes_for_ends(step: SliceStep) -> Iterator[str]:
    for axis in step.axes:
        entry, asked = axis.entry, axis.asked
        if (
            asked
            and entry.rule.drop_mode == DropMode.KEEP
            and 0 < asked.first < asked.size <= axis.dim
        ):
            yield (
                f"{_label(entry.stop_name, entry)} = {asked.size} counts elements. If it was "
                f"meant as the position to stop at, it should be {asked.size - asked.first}."
            )


def _shifted_bits(step: SliceStep) -> Iterator[str]:
    if not written.is_masked(step.op):
        return
    shifted = [
        f"bit {row.number} of {words.listing(masks)} acts on {row.axes[0].title}"
        for row in step.rows
        if (masks := [name for name in row.written.masks if name not in row.written.ignored])
        and row.entry.kind == EntryKind.TAKE
        and row.axes
        and row.axes[0].axis != row.number
    ]
    if shifted:
        yield f"Mask bits count entries, not axes: {'; '.join(shifted[:_MOST_OF_A_KIND])}."


def _ignored(step: SliceStep) -> Iterator[str]:
    for row in step.rows:
        yield from _ignored_in_row(row)
        axis = row.axes[0] if row.axes and row.number != OTHERS else None
        if (
            axis
            and row.entry.rule.drop_mode == DropMode.DROP_IF_ONE
            and axis.placed
            and not axis.is_dropped
        ):
            yield (
                f"{_label(row.entry.start_name, row.entry)} has no effect: {axis.title} has "
                f"length {axis.dim}, and only one of length 1 is removed."
            )
    if written.is_masked(step.op):
        args = written.unpacked(step.op)
        counts = [len(args[name]) for name in written.BOUNDS if isinstance(args[name], tuple)]
        for name, bits in written.masks_of(args).items():
            if counts and bits >> counts[0]:
                yield (
                    f"{name} has bits past the last entry, which are ignored: there "
                    f"{'is 1 entry' if counts[0] == 1 else f'are {counts[0]} entries'}, and bits "
                    "count entries, not axes."
                )


def _ignored_in_row(row: Row) -> Iterator[str]:
    given = row.written
    begin = given.values.get("begin")
    # What front ends write under a mask.
    fillers = {
        "begin": (0,),
        "end": (0, begin + 1 if isinstance(begin, int) else 0),
        "strides": (1,),
    }
    if row.entry.rule.drop_mode != DropMode.DROP:
        fillers["end"] = (0,)
    values = [
        f"{name}[{row.number}] = {words.number(value)}"
        for name, value in given.values.items()
        if name in given.ignored and value not in fillers[name]
    ]
    bits = [f"bit {row.number} of {name}" for name in given.masks if name in given.ignored]
    applied = [name for name in given.masks if name not in given.ignored]
    if ignored := values + bits:
        cause = f", because entry {row.number} is in {words.listing(applied)}" if applied else ""
        yield f"{words.listing(ignored)} {'are' if ignored[1:] else 'is'} ignored{cause}."


def _empty_pieces(step: SplitStep) -> Iterator[str]:
    if step.outcome.groups == [] and step.outcome.refusal is None:
        yield "The result is an empty list: there are no pieces."
    if step.axis is None or step.dim == 0 or step.split.drop_axis:
        return
    empty = [group for group in step.outcome.groups if group.shape and group.shape[step.axis] == 0]
    if empty:
        more = sum(group.repeats for group in empty) - 1
        others = f", and so {'is' if more == 1 else 'are'} {more:,} more" if more else ""
        yield f"Piece {empty[0].piece} is empty{others}."


def _coverage(step: SplitStep) -> Iterator[str]:
    if step.runs is None or not isinstance(step.dim, int):
        return
    filled = [run for run in step.runs if run.size]
    for before, after in itertools.pairwise(filled):
        if after.start < before.start + before.repeats * before.size:
            yield (
                f"Pieces {before.piece + before.repeats - 1} and {after.piece} overlap, because "
                f"the positions in {step.split.name} do not ascend."
            )
    left = step.dim - sum(run.repeats * run.size for run in filled)
    if step.split.may_drop_tail and left:
        yield f"The sizes leave the last {words.count(left, 'element')} of {step.title} out."
    if step.split.kind == SplitKind.CHUNKS and step.count != step.split.number:
        pieces = words.count(step.count or 0, "piece")
        yield f"{step.split.name} = {step.split.number} gives only {pieces}."


def _ignored_by_split(step: SplitStep) -> Iterator[str]:
    if step.op.args.get("keepdims") == 0 and step.op.args["split"] is not None:
        yield "keepdims = 0 is ignored, because split is given."

"""An op as a NumPy expression in `x`, exact on every shape that fits and is accepted."""

import itertools
from collections.abc import Sequence
from typing import Any

from pyslice._chains import around_split
from pyslice._enums import BoundsMode, Certainty, DropMode, EntryKind, SplitKind
from pyslice._explain.model import lengths
from pyslice._explain.model.computed import shown, valid_scope
from pyslice._explain.model.outcome import Shape, outcome_of, piece_shape
from pyslice._explain.model.slices import Axis, SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._index import WHOLE, basic_index, emptied_axes, index, slice_of, without_whole_tail
from pyslice._notation import words
from pyslice._notation.index import index_of_axes, subscript, subscripts
from pyslice._pyslice import MAX_RANK, NO_SOURCE, OTHERS, UNKNOWN, Op, Plan, SliceError
from pyslice._shapes.dims import Dim
from pyslice._terms.algebra import LONGEST, Polynomial, at_least, maximum
from pyslice._terms.shortening import holds

_LONGEST_UNFUSED = 16


def of_step(step: SliceStep | SplitStep, subject: str = "x") -> str | None:
    """As close to the way that the op is written as NumPy's meaning allows."""
    if isinstance(step, SplitStep):
        return _split(step, subject)
    entries = _index(step, subject)
    if entries is not None:
        return subscript(entries, subject)
    return _fused(step.op, step.shape, subject) or _squeeze(step, subject)


def of_chain(chain: Op, shape: Shape, subject: str = "x") -> str | None:
    if chain._is_split:
        return _around_split(chain, shape, subject)
    if len(chain.ops) > 1 and (fused := _fused(chain, shape, subject)) is not None:
        return fused
    if len(chain.ops) > _LONGEST_UNFUSED:
        return None
    for op in chain.ops:
        outcome = outcome_of(op, shape)
        step = SliceStep(op, shape, outcome) if outcome.groups else None
        if step is None or (text := of_step(step, subject)) is None:
            return None
        if not subject.isidentifier() and text.count(subject) > 1:  # which would grow with each op
            text = f"(lambda x: {of_step(step)})({subject})"
        subject, shape = text, outcome.groups[0].shape
    return subject


def of_plan(plan: Plan) -> str | None:
    if emptied_axes(plan):
        return None
    return _fused(index[basic_index(plan)], plan.input_shape, "x")


def _fused(op: Op, shape: Shape, subject: str) -> str | None:
    try:
        ops = op.simplify(shape).ops
    except SliceError:
        return None
    if any(each.name != "Index" for each in ops):
        return None
    return subscripts(ops, subject) if ops else subscript((), subject)


def _around_split(chain: Op, shape: Shape, subject: str) -> str | None:
    before, split, after = around_split(chain)
    whole, groups = of_chain(before, shape, subject), outcome_of(before, shape).groups
    if whole is None or not groups:
        return None
    step = SplitStep(split, groups[0].shape, outcome_of(split, groups[0].shape))
    pieces = _split(step, whole)
    if pieces is None or not after.ops:
        return pieces
    each = of_chain(after, _any_piece(step), "piece")
    return each and f"[{each} for piece in {pieces}]"


def _any_piece(step: SplitStep) -> Shape:
    groups = step.outcome.groups
    if len(groups) == 1:
        return groups[0].shape
    if step.shape is None or step.axis is None:
        return None
    sizes = [run.size for run in step.runs or ()] if isinstance(step.dim, int) else []
    size = Dim(min(sizes), max(sizes)) if sizes else None
    return piece_shape(step.split, step.shape, step.axis, size)


def _index(step: SliceStep, subject: str) -> Sequence[Any] | None:
    spec = step.spec
    if spec.certainty != Certainty.KNOWN_AXES or (spec.needs_rank and not step.is_bound):
        return None
    entries = [of_axis(axis, subject) for axis in step.axes]
    if None in entries:
        return None
    if not spec.by_axis and spec.entries[OTHERS].rule.is_whole:
        taken = {axis.number: entry for axis, entry in zip(step.axes, entries, strict=True)}
        written = enumerate(spec.entries[:-1])
        return [... if each.kind == EntryKind.ELLIPSIS else taken.get(n) for n, each in written]
    if spec.slots is not None:
        return without_whole_tail([None if s == NO_SOURCE else entries[s] for s in spec.slots])
    return _without_rank(step, entries)


def _without_rank(step: SliceStep, entries: list[Any]) -> Sequence[Any] | None:
    """Axes from both ends may coincide, so one index can only name those from one."""
    if not step.spec.entries[OTHERS].rule.is_whole:
        return None
    places = {row.entry.axis: None for row in step.rows if row.entry.kind == EntryKind.NEW_AXIS}
    places |= {axis.entry.axis: entry for axis, entry in zip(step.axes, entries, strict=True)}
    low, high = min(places, default=0), max(places, default=0)
    if low < 0 <= high or max(-low, high) > MAX_RANK:
        return None
    return index_of_axes(places, None)


def of_axis(axis: Axis, subject: str | None = None) -> Any:
    """One entry of an index, or None if none will do. It may read the length of `subject`."""
    rule, placed = axis.rule, axis.placed
    if axis.computed is not None:
        return axis.computed.entry(subject)
    if rule.drop_mode != DropMode.KEEP:
        return _dropping(axis)
    if not rule.is_known:
        if rule.is_sized and isinstance(rule.stop, int):
            return slice(UNKNOWN, f"?+{rule.stop}")
        is_relative = rule.is_sized or rule.bounds_mode == BoundsMode.EXTENT
        return slice(rule.start, UNKNOWN if is_relative else rule.stop, rule.step)
    if rule.bounds_mode == BoundsMode.SIZED:
        stop = rule.start + rule.stop
        return slice(rule.start, None if rule.start < 0 <= stop else stop)
    if rule.bounds_mode in (BoundsMode.SLIDING, BoundsMode.EXTENT):
        return None if placed is None else slice_of(*placed.taken)
    return _range(axis, subject)


def _dropping(axis: Axis) -> Any:
    rule = axis.rule
    if rule.drop_mode == DropMode.DROP_IF_ONE:
        return 0 if axis.is_dropped else None if axis.may_be_dropped else WHOLE
    if not rule.is_known:
        return UNKNOWN
    if rule.bounds_mode == BoundsMode.SIZED:
        return rule.start
    if axis.placed is not None:
        return axis.placed.taken.first
    return 0 if (rule.start, rule.stop, rule.step) == (None, None, 1) else None


def _range(axis: Axis, subject: str | None) -> slice | None:
    rule = axis.rule
    least, most = lengths.extremes_with_elements(axis.dim, LONGEST)
    shortest, longest = axis.place(least), axis.place(most)
    assert shortest is not None and longest is not None
    bounds = [rule.start, rule.stop]
    ends = (0, most) if rule.step > 0 else (most - 1, -1)
    for side, value in enumerate(bounds):
        is_sentinel = value is not None and abs(value) >= lengths.SENTINEL
        is_clamped = longest.wrapped[side] != longest.clamped[side] or most == LONGEST
        if is_sentinel and is_clamped and longest.clamped[side] == ends[side]:
            bounds[side] = None
    if rule.step < 0 and shortest.wrapped[0] < 0 == shortest.clamped[0]:
        # The start was moved to element 0, where NumPy would take nothing.
        if longest.clamped[0] != 0 and subject is None:
            return None
        inside = f"max({rule.start}, -{subject}.shape[{axis.axis}])"
        bounds[0] = inside if longest.clamped[0] else 0
    return slice(bounds[0], bounds[1], None if rule.step == 1 else rule.step)


def _squeeze(step: SliceStep, subject: str) -> str | None:
    """Or a flip: what is left are the ops that act on every axis, or only on those of length 1."""
    others = step.spec.entries[OTHERS]
    if step.spec.certainty != Certainty.KNOWN_AXES:
        return None
    if others.rule.drop_mode == DropMode.DROP_IF_ONE or (
        others.rule.start,
        others.rule.stop,
        others.rule.step,
    ) == (None, None, -1):
        return f"np.{'flip' if others.rule.drop_mode == DropMode.KEEP else 'squeeze'}({subject})"
    axes = [axis.axis for axis in step.axes if axis.rule.drop_mode == DropMode.DROP_IF_ONE]
    if not axes or not step.is_bound:
        return None
    return f"np.squeeze({subject}, tuple(a for a in {axes} if {subject}.shape[a] == 1))"


def _split(step: SplitStep, subject: str) -> str | None:
    split = step.split
    if (split.kind is None and step.size is None) or split.axis is UNKNOWN:
        return None
    length = step.dim if isinstance(step.dim, int) else f"{subject}.shape[{split.axis}]"

    def np_split(where: object, function: str = "split") -> str:
        return f"np.{function}({subject}, {where}, axis={split.axis})"

    if split.drop_axis:
        return f"list(np.moveaxis({subject}, {split.axis}, 0))"
    if split.kind == SplitKind.SIZES:
        if not step.values:
            return "[]"
        if step.op._bounds is not None and not all(_is_a_size(step, v) for v in step.values):
            return None
        return np_split(words.brackets(_positions(step, length))) + "[:-1]" * split.may_drop_tail
    if split.kind == SplitKind.INDICES:
        return np_split(words.brackets(["?" if v is UNKNOWN else shown(v) for v in step.values]))
    if split.kind in (SplitKind.EQUAL, SplitKind.BALANCED):
        return np_split(split.number, "split" if split.kind == SplitKind.EQUAL else "array_split")
    size: object = split.number
    if step.size is not None:
        size = shown(maximum(step.size, 1))
    elif split.kind != SplitKind.EVERY:
        size = step.runs[0].size if step.runs else f"-(-{length} // {split.number})"
    if split.kind == SplitKind.CEILING:
        return np_split(f"{size} * np.arange(1, {split.number})")
    when_empty = f"[{subject}] * {split.pieces_if_empty}"
    if length == 0 or size == 0:
        return when_empty
    pieces = np_split(f"range({size}, {length}, {size})")
    may_differ = split.kind == SplitKind.CHUNKS or split.pieces_if_empty != 1
    if may_differ and lengths.extremes(step.dim)[0] == 0:
        return f"({pieces} if {length} else {when_empty})"
    return pieces


def _is_a_size(step: SplitStep, value: Any) -> bool:
    """False for an expression that may be the -1 that stands for the remainder."""
    given = valid_scope(step.op, step.shape).given
    return not isinstance(value, Polynomial) or holds(at_least(value, 0), given)


def _positions(step: SplitStep, length: object) -> list[object]:
    """Where pieces of given sizes meet: counted from the end, past the remainder."""

    def running_totals(sizes: Any) -> list[Any]:
        known = sizes.index(UNKNOWN) if UNKNOWN in sizes else len(sizes)
        return [*itertools.accumulate(sizes[:known]), *[UNKNOWN] * (len(sizes) - known)]

    sizes, rest = step.values, step.split.rest
    if rest < 0:
        found = running_totals(sizes if step.split.may_drop_tail else sizes[:-1])
    else:
        behind = reversed(running_totals(sizes[:rest:-1]))
        found = running_totals(sizes[:rest])
        for total in behind:
            if isinstance(total, Polynomial):  # which may be 0
                found.append(f"{length} - ({shown(total)})")
            else:
                found.append(total if total is UNKNOWN else -total or length)
    return ["?" if position is UNKNOWN else shown(position) for position in found]

"""An op as a NumPy expression in `x`, exact on every shape that fits and is accepted."""

from __future__ import annotations

import itertools
from typing import Any

from pyslice._errors import SliceError
from pyslice._explain.model import lengths, trace, words
from pyslice._explain.model.outcome import Shape, around_split, outcome_of, piece_shape
from pyslice._explain.model.slices import Axis, SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._index import basic_index, emptied_axes, index
from pyslice._pyslice import Op, Plan
from pyslice._shapes.dims import Dim
from pyslice._unknown import UNKNOWN

_MAX_RANK = 64
_LONGEST_UNFUSED = 16


def of_step(step: SliceStep | SplitStep, subject: str = "x") -> str | None:
    """As close to the way that the op is written as NumPy's meaning allows."""
    if isinstance(step, SplitStep):
        return _split(step, subject)
    text = _index(step, subject)
    if text is not None:
        return f"{subject}[{text}]"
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
        text = of_step(SliceStep(op, shape, outcome), subject) if outcome.groups else None
        if text is None:
            return None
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
    return subject + ("".join(f"[{each.args['index']}]" for each in ops) or "[...]")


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
    return piece_shape(step.cut, step.shape, step.axis, size)


def _index(step: SliceStep, subject: str) -> str | None:
    spec = step.spec
    if spec.opacity != "transparent" or (spec.needs_rank and not step.is_bound):
        return None
    texts = [of_axis(axis, subject) for axis in step.axes]
    if None in texts:
        return None
    if not spec.by_axis and spec.entries[trace.OTHERS].is_whole:
        taken = {axis.number: text for axis, text in zip(step.axes, texts, strict=True)}
        fixed = {"ellipsis": "...", "new_axis": "None"}
        parts = [fixed.get(e.kind) or taken[n] for n, e in enumerate(spec.entries[:-1])]
    elif spec.slots is not None:
        parts = _trimmed([texts[s] if s != trace.NO_SOURCE else "None" for s in spec.slots])
    else:
        return _without_rank(step, texts)
    return ", ".join(map(str, parts)) or "..."


def _trimmed(parts: list[Any]) -> list[Any]:
    leading = len(list(itertools.takewhile(":".__eq__, parts)))
    if leading >= 2 and parts[-1] != ":":
        return ["...", *parts[leading:]]
    while parts and parts[-1] == ":":
        parts.pop()
    return parts


def _without_rank(step: SliceStep, texts: list[Any]) -> str | None:
    """Axes from both ends may coincide, so one index can only name those from one."""
    if not step.spec.entries[trace.OTHERS].is_whole:
        return None
    places = {row.entry.axis: "None" for row in step.rows if row.entry.kind == "new_axis"}
    places |= {axis.entry.axis: text for axis, text in zip(step.axes, texts, strict=True)}
    low, high = min(places, default=0), max(places, default=0)
    if low < 0 <= high or max(-low, high) > _MAX_RANK:
        return None
    parts = [places.get(axis, ":") for axis in (range(low, 0) if low < 0 else range(high + 1))]
    return ", ".join(["..."] * (low < 0) + parts) if places else "..."


def _slice(start: Any, stop: Any, step: Any = 1) -> str:
    parts = (start, stop) if step == 1 else (start, stop, step)
    return ":".join("" if v is None else "?" if v is UNKNOWN else str(v) for v in parts)


def _taken(taken: trace.Taken) -> str:
    stop = taken.last + (1 if taken.step > 0 else -1)
    return _slice(taken.first, None if stop < 0 else stop, taken.step)


def of_axis(axis: Axis, subject: str | None = None) -> str | None:
    """One entry of an index, if one will do. It may read the length of `subject`, if given."""
    entry, placed = axis.entry, axis.placed
    if entry.fate != "keep":
        return _dropping(axis)
    if not entry.is_known:
        if entry.is_sized and isinstance(entry.stop, int):
            return f"?:?+{entry.stop}"
        is_relative = entry.is_sized or entry.window == "extent"
        return _slice(entry.start, UNKNOWN if is_relative else entry.stop, entry.step)
    if entry.window == "sized":
        stop = entry.start + entry.stop
        return _slice(entry.start, None if entry.start < 0 <= stop else stop)
    if entry.window in ("sliding", "extent"):
        return None if placed is None else _taken(placed.taken)
    return _range(axis, subject)


def _dropping(axis: Axis) -> str | None:
    entry = axis.entry
    if entry.fate == "drop_if_one":
        return "0" if axis.is_dropped else None if axis.may_be_dropped else ":"
    if not entry.is_known:
        return "?"
    if entry.window == "sized":
        return str(entry.start)
    if axis.placed is not None:
        return str(axis.placed.taken.first)
    return "0" if (entry.start, entry.stop, entry.step) == (None, None, 1) else None


def _range(axis: Axis, subject: str | None) -> str | None:
    entry = axis.entry
    least, most = lengths.extremes_with_elements(axis.dim)
    shortest, longest = axis.place(least), axis.place(most)
    assert shortest is not None and longest is not None
    bounds = [entry.start, entry.stop]
    ends = (0, most) if entry.step > 0 else (most - 1, -1)
    for side, value in enumerate(bounds):
        is_sentinel = value is not None and abs(value) >= lengths.SENTINEL
        is_clamped = longest.wrapped[side] != longest.clamped[side]
        if is_sentinel and is_clamped and longest.clamped[side] == ends[side]:
            bounds[side] = None
    if entry.step < 0 and shortest.wrapped[0] < 0 == shortest.clamped[0]:
        # The start was moved to element 0, where NumPy would take nothing.
        if longest.clamped[0] != 0 and subject is None:
            return None
        inside = f"max({entry.start}, -{subject}.shape[{axis.axis}])"
        bounds[0] = inside if longest.clamped[0] else 0
    return _slice(bounds[0], bounds[1], entry.step)


def _squeeze(step: SliceStep, subject: str) -> str | None:
    """Or a flip: what is left are the ops that act on every axis, or only on those of length 1."""
    others = step.spec.entries[trace.OTHERS]
    if step.spec.opacity != "transparent":
        return None
    if others.fate == "drop_if_one" or (others.start, others.stop, others.step) == (None, None, -1):
        return f"np.{'flip' if others.fate == 'keep' else 'squeeze'}({subject})"
    axes = [axis.axis for axis in step.axes if axis.entry.fate == "drop_if_one"]
    if not axes or not step.is_bound:
        return None
    return f"np.squeeze({subject}, tuple(a for a in {axes} if {subject}.shape[a] == 1))"


def _split(step: SplitStep, subject: str) -> str | None:
    cut = step.cut
    if cut.kind is None or cut.axis is UNKNOWN:
        return None
    length = step.dim if isinstance(step.dim, int) else f"{subject}.shape[{cut.axis}]"

    def split(where: object, function: str = "split") -> str:
        return f"np.{function}({subject}, {where}, axis={cut.axis})"

    if cut.drop_axis:
        return f"list(np.moveaxis({subject}, {cut.axis}, 0))"
    if cut.kind == "sizes":
        if not step.values:
            return "[]"
        return split(words.brackets(_positions(step, length))) + "[:-1]" * cut.may_drop_tail
    if cut.kind == "indices":
        return split(words.brackets(["?" if v is UNKNOWN else v for v in step.values]))
    if cut.kind in ("equal", "balanced"):
        return split(cut.number, "split" if cut.kind == "equal" else "array_split")
    size: object = cut.number
    if cut.kind != "every":
        size = step.runs[0].size if step.runs else f"-(-{length} // {cut.number})"
    if cut.kind == "ceiling":
        return split(f"{size} * np.arange(1, {cut.number})")
    when_empty = f"[{subject}] * {cut.pieces_if_empty}"
    if length == 0 or size == 0:
        return when_empty
    pieces = split(f"range({size}, {length}, {size})")
    may_differ = cut.kind == "chunks" or cut.pieces_if_empty != 1
    if may_differ and lengths.extremes(step.dim)[0] == 0:
        return f"({pieces} if {length} else {when_empty})"
    return pieces


def _positions(step: SplitStep, length: object) -> list[object]:
    """Where pieces of given sizes meet: counted from the end, past the remainder."""

    def running_totals(sizes: Any) -> list[Any]:
        known = sizes.index(UNKNOWN) if UNKNOWN in sizes else len(sizes)
        return [*itertools.accumulate(sizes[:known]), *[UNKNOWN] * (len(sizes) - known)]

    sizes, rest = step.values, step.cut.rest
    if rest < 0:
        found = running_totals(sizes if step.cut.may_drop_tail else sizes[:-1])
    else:
        behind = reversed(running_totals(sizes[:rest:-1]))
        found = running_totals(sizes[:rest])
        found += [total if total is UNKNOWN else -total or length for total in behind]
    return ["?" if position is UNKNOWN else position for position in found]

"""An op's numbers, copied into another framework's ops as a careless converter would copy them.

Only what the other op has no place for is made up for: open bounds, axes that are not named, and
axes that come or go.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pyslice._dialects import spelling_of
from pyslice._dialects.common import Dialect, Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice._explain.model.outcome import Shape
from pyslice._index import WHOLE, index
from pyslice._notation.index import index_of_axes
from pyslice._pyslice import ANY_RANK, MAX_RANK, Chain, Op, SliceError, constructors, trace_split
from pyslice._shapes.by_core import covering_result

# The order in which frameworks are named. Those that are not here follow.
SLICE_ORDER = ["numpy", "tf", "tflite", "openvino", "onnx", "onnxruntime", "torch", "paddle", "jax"]

_AXIS_KINDS = (OpKind.SQUEEZE, OpKind.UNSQUEEZE, OpKind.FLIP)
_ALL = Entry.of_slice(None, None, 1)
_LIKE_FORMS = ((sk.SIZES, sk.INDICES), (sk.COUNT, sk.SIZE), (sk.UNSAID, sk.LENGTH))


class Rewriting(NamedTuple):
    label: str
    make: Callable[[], Op]  # raises SliceError, with "untranslatable" if it has no place for them


def takes_range(spelling: Spelling) -> bool:
    return spelling.kind in (OpKind.RANGE, OpKind.CHECKED_RANGE) and "start" in spelling.fields


def variant_text(spelling: Spelling, options: Collection[str]) -> str:
    return "".join(f" ({name})" for option, name in spelling.variants.items() if option in options)


def rewritings(op: Op, shape: Shape, dialect: Dialect) -> Iterator[Rewriting]:
    """Of a plain op, in each op of the dialect that takes such numbers; the likest first."""
    own = spelling_of(op)
    sketch = own.sketch_of(op, (0,) * len(shape or ()))
    if own.dialect == dialect.name:
        yield Rewriting(f"{own.dialect}.{own.name}{variant_text(own, sketch.options)}", lambda: op)
    make: Callable[[], Op]
    for target, options in _targets(own, sketch, dialect):
        if target is own and options == own.options_of(op):
            continue
        if own.kind == OpKind.SPLIT:
            make = partial(_split, target, sketch, trace_split(op, ANY_RANK).drop_axis)
        elif own.kind in _AXIS_KINDS:
            make = partial(_on_axes, target, sketch)
        else:
            make = _Ranges(own, sketch, shape, target, dialect, options).make
        yield Rewriting(f"{dialect.name}.{target.name}{variant_text(target, options)}", make)


def _targets(
    own: Spelling, sketch: Sketch, dialect: Dialect
) -> Iterator[tuple[Spelling, set[str]]]:
    every = list(dialect.spellings.values())
    if own.kind == OpKind.SPLIT:
        found = [each for each in every if _form_in(each, sketch)]
        found.sort(key=lambda each: sketch.split_form not in each.split_forms)
    elif own.kind in _AXIS_KINDS:
        found = dialect.of_kind(own.kind)
    else:
        sized = [each for each in every if each.takes_sizes and own.takes_sizes]
        has_steps = any(entry.step != 1 for entry in sketch.entries)
        found = sized or [each for each in every if takes_range(each)]
        found = [each for each in found if "step" in each.fields or not has_steps] or found
    for each in found:
        for options in (set(), *({option} for option in each.variants)):
            yield each, options


def _form_in(target: Spelling, sketch: Sketch) -> str | None:
    (alike,) = (forms for forms in _LIKE_FORMS if sketch.split_form in forms)
    return next((form for form in (sketch.split_form, *alike) if form in target.split_forms), None)


def _split(target: Spelling, sketch: Sketch, drops_axis: bool) -> Op:
    form = _form_in(target, sketch) or ""
    options = sketch.options.union([sk.NO_KEEPDIMS] * drops_axis)
    return target.make(target.tidy(sketch._replace(split_form=form, options=options)))


def _on_axes(target: Spelling, sketch: Sketch) -> Op:
    if sk.NO_AXES in sketch.options and target.kind == OpKind.FLIP:
        sketch = Sketch((), tuple(map(Entry, range(len(sketch.shape)))))
    if target.placement == "single":
        return Chain([target.make(Sketch((), (entry,))) for entry in sketch.entries])
    return target.make(target.tidy(sketch))


def _no_place(reason: str) -> SliceError:
    return SliceError(reason, "untranslatable")


class _Ranges(NamedTuple):
    """A slice's entries, on their way to one op."""

    own: Spelling
    sketch: Sketch
    shape: Shape
    target: Spelling
    dialect: Dialect
    options: set[str]

    def make(self) -> Op:
        entries = self._entries()
        if self.target.placement == "listed":
            ops = [self._written(entries if not self.own.names_axes else self._in_order(entries))]
        else:
            ranges = [each for each in entries if each.kind is None and not _is_open(each)]
            ops = self._by_axis(ranges) if ranges else []
            ops += self._adding_and_dropping(entries, ops)
        decreased = [each.axis for each in entries if sk.DECREASE in each.marks]
        if decreased and sk.DECREASE not in self.target.marks:
            ops += self._translated(constructors["numpy"]["Squeeze"](decreased), ops)
        return ops[0] if len(ops) == 1 else Chain(ops)

    def _entries(self) -> list[Entry]:
        """Each with its axis, and with the marks that the op's kind implies."""
        entries = list(self.sketch.entries)
        if self.own.kind == OpKind.SELECT:
            return [Entry.of_index(each.start)._replace(axis=each.axis) for each in entries]
        if "start" not in self.own.fields:
            return [each.marked(sk.BEGIN, sk.END) for each in entries]
        if self.own.names_axes:
            return entries
        rank, count = len(self.shape or ()), sum(each.meets_axis for each in entries)
        axis = 0
        for place, each in enumerate(entries):
            entries[place] = each._replace(axis=axis)
            axis += each.meets_axis
            if each.kind == sk.ELLIPSIS:
                axis += -count if self.shape is None else max(rank - count, 0)
        return entries

    def _written(self, entries: Sequence[Entry], target: Spelling | None = None) -> Op:
        target = target or self.target
        closed = tuple(each.closed(sk.INT64_MAX, target.marks) for each in entries)
        shared = self.sketch.options.intersection([*sk.STRAY_BITS, sk.OFFSET])
        return target.make(target.tidy(Sketch(self.sketch.shape, closed, shared | self.options)))

    def _in_order(self, entries: Sequence[Entry]) -> list[Entry]:
        axes = [each.axis for each in entries]
        rank = None if self.shape is None else len(self.shape)
        reach = MAX_RANK if rank is None else rank
        if not all(-reach <= axis < reach for axis in axes):
            raise _no_place("an axis is out of range, and it does not name axes")
        if len({axis % (rank or 2 * MAX_RANK) for axis in axes}) < len(axes):
            raise _no_place("an axis is named twice, and it does not name axes")
        listed = index_of_axes(dict(zip(axes, entries, strict=True)), rank) or [...]
        return [each if isinstance(each, Entry) else Entry.of_index(each) for each in listed]

    def _by_axis(self, ranges: list[Entry]) -> list[Op]:
        target = self.target
        if target.placement == "single":
            return [self._written([each]) for each in ranges]
        if target.placement == "every":
            return [self._written(self._for_every_axis(ranges))]
        ops = [self._written(ranges)]
        if "step" not in target.fields and (stepped := [e for e in ranges if e.step != 1]):
            steppers = (s for s in self.dialect.spellings.values() if s.fields == {"step"})
            ops.append(self._written(stepped, next(steppers)))
        return ops

    def _for_every_axis(self, ranges: list[Entry]) -> list[Entry]:
        if self.own.placement == "every":
            return ranges
        if self.shape is None:
            raise _no_place("it lists every axis, and the rank is not known")
        listed = self._in_order(ranges)
        entries = []
        for axis, length in enumerate(self.shape):
            entry = listed[axis] if axis < len(listed) else _ALL
            if sk.END in entry.marks and self.target.kind == OpKind.SIZED:
                length = -1
            elif sk.END in entry.marks and not isinstance(length, int):
                raise _no_place(f"it has no open end, and the length of axis {axis} is not known")
            stop = length if sk.END in entry.marks else entry.stop
            entries.append(
                Entry(0, 0 if sk.BEGIN in entry.marks else entry.start, stop, entry.step)
            )
        return entries

    def _adding_and_dropping(self, entries: list[Entry], before: list[Op]) -> list[Op]:
        if not any(each.kind in (sk.SHRINK, sk.NEW_AXIS) for each in entries):
            return []
        listed = self._in_order(entries) if self.own.names_axes else entries
        rest = index[tuple(WHOLE if each.kind is None else each.as_index() for each in listed)]
        return self._translated(rest, before)

    def _translated(self, op: Op, before: list[Op]) -> list[Op]:
        return list(op.to(self.dialect.name, covering_result(Chain(before), self.shape)).ops)


def _is_open(entry: Entry) -> bool:
    return entry.marks == {sk.BEGIN, sk.END} and entry.step == 1

"""An op's numbers, copied into another framework's op as a careless converter would copy them.

This is not a translation, since the other op may read the numbers differently. That difference is
what `op.compare`, the warnings of `op.explain`, the audit and the testing kit want to find.

`same_numbers` does the copying. `peers_of`, `readings` and `read_by` choose the ops to copy into.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyslice._answers import NoAnswer, ask
from pyslice._dialects import all_spellings, dialect_named, spelling_of
from pyslice._dialects.common import Dialect, Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice._index import WHOLE, index
from pyslice._notation.writing import index_of_axes
from pyslice._pyslice import (
    ANY_RANK,
    MAX_RANK,
    Chain,
    Op,
    SliceError,
    constructors,
    list_params,
    trace_split,
)
from pyslice._shapes.by_core import covering_result
from pyslice._shapes.dims import Dims

# Peers are tried in this order. The dialects that are not here follow.
_BEST_KNOWN = (
    "numpy", "tf", "onnx", "onnxruntime", "torch", "jax", "tflite", "openvino", "paddle", "migraphx"
)  # fmt: skip
_AXIS_KINDS = (OpKind.SQUEEZE, OpKind.UNSQUEEZE, OpKind.FLIP)
_WHOLE_ENTRY = Entry.of_slice(None, None, 1)
# The forms of split in each pair are written alike, so one may be mistaken for the other.
_LIKE_FORMS = ((sk.SIZES, sk.INDICES), (sk.COUNT, sk.SIZE), (sk.UNSAID, sk.LENGTH))


class NoPlace(NoAnswer):
    """The other op has no way to hold these numbers. That is not a refusal of their values."""

    __slots__ = ()


class Peer(NamedTuple):
    """An op to copy numbers into, with the options that change how it reads them."""

    spelling: Spelling
    options: frozenset[str] = frozenset()

    @property
    def variant(self) -> str:
        """Return the words for the options, such as " (offset)", or else an empty string."""
        names = self.spelling.variants.items()
        return "".join(f" ({name})" for option, name in names if option in self.options)

    @property
    def label(self) -> str:
        """Return a name such as "torch.Narrow"."""
        return f"{self.spelling.dialect}.{self.spelling.name}{self.variant}"


def same_numbers(
    sketch: Sketch, own: Spelling, peer: Peer, shape: Dims | None, *, adapt: bool = True
) -> Op | NoAnswer:
    """Return the peer's op with the numbers of a sketch that was written for `own`.

    The result is a `Refusal` if the peer's framework would not make such an op, and a `NoPlace` if
    the numbers cannot be written in it. The sketch need not be valid.

    With `adapt`, what the peer has no place for is made up for, so the result may be a chain: an
    open bound becomes a far one, an op for one axis is repeated, and further ops add or drop axes.
    Without it, each entry is copied as it is into one op, which takes no reasoning.
    """
    copy = _Copy(sketch, own, peer, shape)
    made = ask(copy.adapted if adapt else copy.literal)
    if isinstance(made, NoAnswer) and made.code == "untranslatable":
        return NoPlace(made.error)
    return made


def peers_of(own: Spelling) -> Iterator[tuple[str, Peer]]:
    """Yield the ops that can take this op's numbers without adapting, the best known first.

    Each comes with a short label: its dialect, and also its name if that is not the same.
    """
    if own.kind == OpKind.RANGE and own.names_axes:
        yield "numpy", Peer(dialect_named("numpy").spellings["Index"])
    for other in all_spellings(_BEST_KNOWN):
        if other is not own and (other.kind, other.placement) == (own.kind, own.placement):
            peer = Peer(other)
            needs_name = other.name != own.name and not other.index_name
            yield (peer.label if needs_name else other.dialect), peer


def readings(op: Op, shape: Dims | None, dialect: Dialect) -> Iterator[tuple[str, Op | NoAnswer]]:
    """Yield a plain op's numbers in each op of a dialect that takes such numbers, with its label.

    The op that is most like it comes first. The op must not hold `ps.UNKNOWN`.
    """
    own = spelling_of(op)
    sketch = own.sketch_of(op, (0,) * len(shape or ()))
    if own.dialect == dialect.name:
        yield Peer(own, sketch.options).label, op
    if own.kind == OpKind.SPLIT and trace_split(op, ANY_RANK).drop_axis:
        sketch = sketch.with_options(sk.NO_KEEPDIMS)
    for peer in _likely_peers(own, sketch, dialect):
        if peer.spelling is not own or peer.options != own.options_of(op):
            yield peer.label, same_numbers(sketch, own, peer, shape)


def read_by(dialect: str, op: Op, shape: Dims | None) -> Op | NoAnswer:
    """Return a plain op's numbers in the op of a dialect that is most like it.

    If that op has the same name and parameters, as onnxruntime's ops have ONNX's, it is given the
    very same arguments, which may then hold `ps.UNKNOWN`.
    """
    twin = dialect_named(dialect).spellings.get(op.name)
    if twin is not None and [param.name for param in list_params(twin.constructor)] == [*op.args]:
        return ask(twin.constructor, **op.args)
    _, reading = next(readings(op, shape, dialect_named(dialect)), ("", no_such_op()))
    return reading


def no_such_op() -> NoPlace:
    """Return the answer for a dialect in which no op takes such numbers."""
    return NoPlace(_no_place("it has no such op"))


def takes_range(spelling: Spelling) -> bool:
    """Return whether an op takes a start and an end."""
    return spelling.kind in (OpKind.RANGE, OpKind.CHECKED_RANGE) and "start" in spelling.fields


def _likely_peers(own: Spelling, sketch: Sketch, dialect: Dialect) -> Iterator[Peer]:
    every = list(dialect.spellings.values())
    if own.kind == OpKind.SPLIT:
        found = [each for each in every if _split_form_in(each, sketch)]
        found.sort(key=lambda each: sketch.split_form not in each.split_forms)
    elif own.kind in _AXIS_KINDS:
        found = dialect.of_kind(own.kind)
    else:
        sized = [each for each in every if each.takes_sizes and own.takes_sizes]
        has_steps = any(entry.step != 1 for entry in sketch.entries)
        found = sized or [each for each in every if takes_range(each)]
        found = [each for each in found if "step" in each.fields or not has_steps] or found
    for each in found:
        yield Peer(each)
        yield from (Peer(each, frozenset([option])) for option in each.variants)


def _split_form_in(target: Spelling, sketch: Sketch) -> str | None:
    """Return the sketch's form of split if the target has it, or else one that looks the same."""
    (alike,) = (forms for forms in _LIKE_FORMS if sketch.split_form in forms)
    return next((form for form in (sketch.split_form, *alike) if form in target.split_forms), None)


def _no_place(reason: str) -> SliceError:
    return SliceError(reason, "untranslatable")


def _is_open(entry: Entry) -> bool:
    return entry.marks == {sk.BEGIN, sk.END} and entry.step == 1


class _Copy:
    """One call of `same_numbers`. Its methods raise SliceError, as the ops' constructors do."""

    def __init__(self, sketch: Sketch, own: Spelling, peer: Peer, shape: Dims | None) -> None:
        self.sketch, self.own, self.shape = sketch, own, shape
        self.target, self.options = peer

    def literal(self) -> Op:
        """Return one op that has every entry as it is."""
        sketch, target = self.sketch, self.target
        if self.own.names_axes and target.placement == "listed":
            if "start" not in self.own.fields and sketch.entries:
                raise _no_place("it needs bounds")
            # An infer flag only says how a number was computed, so the index can do without it.
            entries = (
                each._replace(axis=0, marks=each.marks - {sk.INFER_FLAG})
                for each in self._in_order(sketch.entries)
            )
            sketch = Sketch(sketch.shape, tuple(entries))
        tidy = target.tidy(sketch.with_options(*self.options))
        if tidy.entries != sketch.entries or sketch.split_form not in ("", *target.split_forms):
            raise _no_place("it has no place for some of the numbers")
        return target.make(tidy)

    def adapted(self) -> Op:
        """Return an op or a chain that has the numbers, and makes up for what the target lacks."""
        if self.own.kind == OpKind.SPLIT:
            form = _split_form_in(self.target, self.sketch) or ""
            return self.target.make(self.target.tidy(self.sketch._replace(split_form=form)))
        if self.own.kind in _AXIS_KINDS:
            return self._on_axes()
        entries = self._entries()
        if self.target.placement == "listed":
            ops = [self._written(self._in_order(entries) if self.own.names_axes else entries)]
        else:
            ranges = [each for each in entries if each.kind is None and not _is_open(each)]
            ops = self._by_axis(ranges) if ranges else []
            ops += self._adding_and_dropping(entries, ops)
        decreased = [each.axis for each in entries if sk.DECREASE in each.marks]
        if decreased and sk.DECREASE not in self.target.marks:
            ops += self._translated(constructors["numpy"]["Squeeze"](decreased), ops)
        return ops[0] if len(ops) == 1 else Chain(ops)

    def _on_axes(self) -> Op:
        """Return a squeeze, an unsqueeze or a flip."""
        sketch, target = self.sketch, self.target
        if sk.NO_AXES in sketch.options and target.kind == OpKind.FLIP:
            sketch = Sketch((), tuple(map(Entry, range(len(sketch.shape)))))
        if target.placement == "single":
            return Chain([target.make(Sketch((), (entry,))) for entry in sketch.entries])
        return target.make(target.tidy(sketch))

    def _entries(self) -> list[Entry]:
        """Return the entries, each with its axis and with the marks that the op's kind implies."""
        entries = list(self.sketch.entries)
        if self.own.kind == OpKind.SELECT:
            return [Entry.of_index(each.start)._replace(axis=each.axis) for each in entries]
        if "start" not in self.own.fields:
            return [each.marked(sk.BEGIN, sk.END) for each in entries]
        if self.own.names_axes:
            return entries
        count = sum(each.meets_axis for each in entries)
        axis = 0
        for place, each in enumerate(entries):
            entries[place] = each._replace(axis=axis)
            if each.meets_axis:
                axis += 1
            elif each.kind == sk.ELLIPSIS:
                # Without a rank, the axes after an ellipsis count from the end.
                axis += -count if self.shape is None else max(len(self.shape) - count, 0)
        return entries

    def _written(self, entries: Sequence[Entry], target: Spelling | None = None) -> Op:
        """Return one op with these entries, in which a far bound stands for an open one."""
        target = target or self.target
        closed = tuple(each.closed(sk.INT64_MAX, target.marks) for each in entries)
        shared = self.sketch.options.intersection([*sk.STRAY_BITS, sk.OFFSET])
        return target.make(target.tidy(Sketch(self.sketch.shape, closed, shared | self.options)))

    def _in_order(self, entries: Sequence[Entry]) -> list[Entry]:
        """Return entries that name their axes in the order of a NumPy index."""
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
        """Return the ops that take these ranges, for a target that is no NumPy-like index."""
        target = self.target
        if target.placement == "single":
            return [self._written([each]) for each in ranges]
        if target.placement == "every":
            return [self._written(self._for_every_axis(ranges))]
        ops = [self._written(ranges)]
        stepped = [each for each in ranges if each.step != 1]
        if stepped and "step" not in target.fields:
            spellings = dialect_named(target.dialect).spellings.values()
            stepper = next((each for each in spellings if each.fields == {"step"}), None)
            if stepper is None:
                raise _no_place("it has no steps")
            ops.append(self._written(stepped, stepper))
        return ops

    def _for_every_axis(self, ranges: list[Entry]) -> list[Entry]:
        """Return an entry with numbers for each axis, as tf.Slice and jax.Slice need."""
        if self.own.placement == "every":
            return ranges
        if self.shape is None:
            raise _no_place("it lists every axis, and the rank is not known")
        listed = self._in_order(ranges)
        entries = []
        for axis, length in enumerate(self.shape):
            entry = listed[axis] if axis < len(listed) else _WHOLE_ENTRY
            start = 0 if sk.BEGIN in entry.marks else entry.start
            if sk.END not in entry.marks:
                stop = entry.stop
            elif self.target.kind == OpKind.SIZED:
                stop = -1
            elif isinstance(length, int):
                stop = length
            else:
                raise _no_place(f"it has no open end, and the length of axis {axis} is not known")
            entries.append(Entry(0, start, stop, entry.step))
        return entries

    def _adding_and_dropping(self, entries: list[Entry], before: list[Op]) -> list[Op]:
        """Return the ops that do the entries which are single indices or new axes."""
        if not any(each.kind in (sk.SHRINK, sk.NEW_AXIS) for each in entries):
            return []
        listed = self._in_order(entries) if self.own.names_axes else entries
        rest = index[tuple(WHOLE if each.kind is None else each.as_index() for each in listed)]
        return self._translated(rest, before)

    def _translated(self, op: Op, before: list[Op]) -> list[Op]:
        return list(op.to(self.target.dialect, covering_result(Chain(before), self.shape)).ops)

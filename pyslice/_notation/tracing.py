"""What an op does on a shape, in a form that can be put into words.

`outcome_of` gives the result of any op or chain. `SliceTrace` and `SplitTrace` add how one op gets
there: which entry meets which axis, and where the axis is cut. The core works out every number.
`numpy_text` writes a trace as NumPy code, and `op.explain` shows it as tables and pictures.
"""

import contextlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeGuard

from pyslice._answers import CannotTell, NoAnswer, Refusal, answer_of, ask
from pyslice._chains import Shape, around_split, has_expressions, has_split, has_unknown, shapes_of
from pyslice._enums import DropMode, EntryKind, SplitKind
from pyslice._notation import words
from pyslice._notation.writing import shape_text
from pyslice._pyslice import (
    ANY_RANK,
    NO_SOURCE,
    OTHERS,
    UNKNOWN,
    Op,
    Placed,
    Rule,
    Run,
    SliceError,
    SpecEntry,
    SplitSpec,
    trace_entry,
    trace_pieces,
    trace_slice,
    trace_split,
)
from pyslice._shapes.binding import bounds_of, term_args
from pyslice._shapes.by_terms import conditions_of
from pyslice._shapes.dims import AnyDim, Dims, bounds
from pyslice._shapes.scope import Scope, hidden, read_scope
from pyslice._shapes.views import Take, formulate
from pyslice._terms.algebra import Polynomial, Term, TooComplexError, all_of
from pyslice._unknown import Unknown

Number: TypeAlias = Term | Unknown  # One number among an op's arguments.

# This length stands for "no upper limit". A 64-bit sentinel is larger, so it reaches the end.
VERY_LONG = 2**62
SENTINEL = 2**31 - 1  # A bound this large means "as far as possible", and not a position.

_SHOWN_GROUPS = 4
_MOST_INFERRED_PIECES = 10_000  # On a dynamic shape, each piece needs an inference of its own.


def is_concrete(shape: Dims | None) -> TypeGuard[Shape]:
    """Return whether every length of a shape is a number."""
    return shape is not None and all(isinstance(dim, int) for dim in shape)


def extremes(dim: AnyDim, limit: int = VERY_LONG) -> tuple[int, int]:
    """Return the shortest and the longest length of a dim, going no further than `limit`."""
    least, most = bounds(dim)
    return least, max(least, limit if most is None else min(most, limit))


def extremes_with_elements(dim: AnyDim, limit: int = VERY_LONG) -> tuple[int, int]:
    """Return the `extremes`, but pass over length 0 if possible: every bound is clamped there."""
    least, most = extremes(dim, limit)
    return min(max(least, 1), most), most


class PieceGroup(NamedTuple):
    """Neighbouring pieces of one shape, starting at number `piece`. A slice has one piece."""

    piece: int
    repeats: int
    shape: Dims | None


class Outcome(NamedTuple):
    """The shapes of an op's results, or why there are none. Its size does not grow with a split."""

    is_split: bool
    groups: Sequence[PieceGroup] = ()
    no_answer: NoAnswer | None = None

    @property
    def refusal(self) -> SliceError | None:
        """Return the op's error, if it is certainly invalid."""
        return self.no_answer.error if isinstance(self.no_answer, Refusal) else None

    @property
    def doubt(self) -> str | None:
        """Return why there are no groups, although the op may be valid."""
        return None if isinstance(self.no_answer, Refusal | None) else str(self.no_answer)

    @property
    def pieces(self) -> int:
        return self.groups[-1].piece + self.groups[-1].repeats if self.groups else 0

    def text(self) -> str:
        """Return a few words, such as "(2, 3)", "3 pieces of (2,)" or "refused"."""
        if self.no_answer is not None:
            return "refused" if isinstance(self.no_answer, Refusal) else "unknown"
        shapes = [shape_text(group.shape) for group in self.groups[:_SHOWN_GROUPS]]
        if not self.is_split:
            return shapes[0]
        total = words.count(self.pieces, "piece")
        if len(shapes) < 2:
            return " of ".join([total, *shapes])
        is_brief = self.pieces <= _SHOWN_GROUPS
        parts = [
            ", ".join([text] * group.repeats) if is_brief else f"{group.repeats:,} of {text}"
            for text, group in zip(shapes, self.groups, strict=False)
        ]
        if len(self.groups) > _SHOWN_GROUPS:
            parts.append("...")
        return f"{total}: {', '.join(parts)}"


def outcome_of(op: Op, shape: Dims | None) -> Outcome:
    """Return what an op or a chain makes of a shape."""
    groups = ask(_piece_groups, op, shape)
    if isinstance(groups, NoAnswer):
        groups.error.with_traceback(None)  # An outcome may be kept, and must not hold the frames.
        return Outcome(has_split(op), no_answer=groups)
    return Outcome(has_split(op), groups)


def _piece_groups(op: Op, shape: Dims | None) -> list[PieceGroup]:
    """Return the groups of `outcome_of`, or raise the SliceError that the op gives."""
    if not has_split(op):
        return [PieceGroup(0, 1, _slice_shape(op, shape))]
    before, split_op, after = around_split(op)
    whole = _slice_shape(before, shape)
    split = trace_split(split_op, ANY_RANK if whole is None else len(whole))
    axis = split_axis(split, whole)
    length = None if whole is None or axis is None else whole[axis]
    # Later ops may constrain dynamic dims jointly, which only the inference of the chain sees.
    if isinstance(length, int) and (is_concrete(shape) or not after.ops):
        assert whole is not None and axis is not None
        runs = trace_pieces(split_op, len(whole), length)
        if runs is not None:
            shapes: dict[int, Dims | None] = {}
            for run in runs:
                if run.size not in shapes:
                    piece = piece_shape(split, whole, axis, run.size)
                    shapes[run.size] = _on_piece(after, piece, run.piece) if after.ops else piece
            return _merged((run.repeats, shapes[run.size]) for run in runs)
    is_misplaced = whole is not None and axis is None and split.axis is not UNKNOWN
    is_costly = (
        split.kind in (SplitKind.SIZES, SplitKind.INDICES, SplitKind.BALANCED)
        and split.number > _MOST_INFERRED_PIECES
    )
    if is_costly and not isinstance(length, int) and not is_misplaced:
        raise SliceError(
            f"the shapes of {split.number:,} unlike pieces are only listed by op.shape",
            "undecidable",
        )
    return _merged(
        (len(list(alike)), each) for each, alike in itertools.groupby(shapes_of(op, shape))
    )


def _slice_shape(op: Op, shape: Dims | None) -> Dims | None:
    (result,) = shapes_of(op, shape)
    if is_concrete(shape):
        # Planning also makes the checks that a framework leaves until it runs the op.
        plan = ask(op.plan, shape)
        if not isinstance(plan, CannotTell):
            answer_of(plan)
    return result


def _on_piece(op: Op, shape: Dims, piece: int) -> Dims | None:
    try:
        return _slice_shape(op, shape)
    except SliceError as error:
        raise SliceError(f"{error} (on piece {piece})", error.code) from None


def _merged(counted: Iterable[tuple[int, Dims | None]]) -> list[PieceGroup]:
    """Return a group for each run of pieces of one shape, given pairs of a count and a shape."""
    groups: list[PieceGroup] = []
    piece = 0
    for repeats, shape in counted:
        if groups and groups[-1].shape == shape:
            groups[-1] = PieceGroup(groups[-1].piece, groups[-1].repeats + repeats, shape)
        else:
            groups.append(PieceGroup(piece, repeats, shape))
        piece += repeats
    return groups


def split_axis(split: SplitSpec, shape: Dims | None) -> int | None:
    """Return the axis that is cut, counted from 0, or None unless it is one of the shape's."""
    if shape is None or not isinstance(split.axis, int):
        return None
    return split.axis % len(shape) if -len(shape) <= split.axis < len(shape) else None


def piece_shape(split: SplitSpec, shape: Dims, axis: int, size: AnyDim) -> Dims:
    """Return the shape of a piece that has this size on the axis that is cut."""
    return (*shape[:axis], *(() if split.drop_axis else (size,)), *shape[axis + 1 :])


def valid_scope(op: Op, shape: Dims | None) -> Scope:
    """Return the op's scope on a shape. If it is known where the op is valid, that is given too."""
    scope = read_scope(shape or (), op)
    if shape is None or has_unknown(op):
        return scope
    valid = ask(conditions_of, op, scope)
    if isinstance(valid, NoAnswer):
        return scope
    return scope._replace(given=all_of(scope.given, valid))


class ComputedEntry(NamedTuple):
    """What an entry with an expression takes. The scope's one length is that of its axis."""

    take: Take
    scope: Scope


@dataclass
class TracedAxis:
    """An input axis, with the entry that takes from it."""

    op: Op
    rank: int
    number: int  # This is the entry's place in the spec, or OTHERS.
    entry: SpecEntry
    axis: int | None  # Without a rank this is as written, and None if the entry names no axis.
    dim: AnyDim
    scope: Scope | None = None  # This is set if the op has expressions.
    result: AnyDim = None  # This is the length that is left, where that is known.

    @property
    def rule(self) -> Rule:
        return self.entry.rule

    def place(self, length: int) -> Placed | None:
        """Return what the entry takes from an axis of this length, or None without its bounds."""
        return trace_entry(self.op, self.rank, self.number, length)

    @cached_property
    def placed(self) -> Placed | None:
        """Return what the entry takes, or None if the length or a bound is not a number."""
        least, most = bounds(self.dim)
        return self.place(least) if least == most else None

    @cached_property
    def computed(self) -> ComputedEntry | None:
        """Return what the entry takes, if it has an expression and nothing that is unknown."""
        return None if self.scope is None else _computed_entry(self, self.scope)

    @property
    def count(self) -> int | None:
        """Return how many elements are taken, or None if that is not known or is refused."""
        if self.placed is None or self.placed.refusal is not None:
            return None
        return self.placed.taken.size

    @property
    def is_dropped(self) -> bool:
        if self.rule.drop_mode == DropMode.DROP_IF_ONE:
            return self.count == 1
        return self.rule.drop_mode == DropMode.DROP

    @property
    def may_be_dropped(self) -> bool:
        """Return whether the axis is dropped at some of its lengths, and kept at others."""
        least, most = extremes(self.dim)
        return self.rule.drop_mode == DropMode.DROP_IF_ONE and least <= 1 <= most and least < most


class SliceTrace:
    """One slice op on one shape.

    `is_bound` says whether the entries were matched to the axes of the shape. If so, `axes` has
    every input axis. If not, because the rank or an axis is unknown or wrong, it has one for each
    entry that takes from an axis. `scope` is None unless the op has expressions. A caller that
    knows more about the names than the shape says may pass its own.
    """

    def __init__(
        self, op: Op, shape: Dims | None, outcome: Outcome, scope: Scope | None = None
    ) -> None:
        self.op, self.shape, self.outcome = op, shape, outcome
        self.rank = ANY_RANK if shape is None else len(shape)
        self.spec = trace_slice(op, self.rank)
        self.is_bound = self.spec.axes is not None
        self.scope = (scope or valid_scope(op, shape)) if has_expressions(op) else None
        self.axes = self._bound_axes() if self.is_bound else self._loose_axes()
        self._add_results()

    def _bound_axes(self) -> list[TracedAxis]:
        pairs = zip(self.spec.axes or (), self.shape or (), strict=True)
        return [self._axis(number, axis, dim) for axis, (number, dim) in enumerate(pairs)]

    def _loose_axes(self) -> list[TracedAxis]:
        """Return the axes without using the rank. Those after an ellipsis count from the end."""
        entries = self.spec.entries[:-1]
        takes = [number for number, entry in enumerate(entries) if entry.kind == EntryKind.TAKE]
        kinds = [entry.kind for entry in entries]
        ellipsis = kinds.index(EntryKind.ELLIPSIS) if EntryKind.ELLIPSIS in kinds else len(kinds)
        axes = []
        for order, number in enumerate(takes):
            in_order = order if number < ellipsis else order - len(takes)
            axis = entries[number].axis if self.spec.by_axis else in_order
            axes.append(self._axis(number, axis, None))
        if not self.spec.entries[OTHERS].rule.is_whole:
            axes.append(self._axis(OTHERS, None, None))
        return axes

    def _axis(self, number: int, axis: int | None, dim: AnyDim) -> TracedAxis:
        entry = self.spec.entries[number]
        traced = TracedAxis(self.op, self.rank, number, entry, axis, dim, self.scope)
        traced.result = traced.count
        return traced

    def _add_results(self) -> None:
        """Give each axis that is kept its dim in the result's shape."""
        result = self.outcome.groups[0].shape if self.outcome.groups else None
        if result is None or self.spec.slots is None:
            return
        kept = [s for s in self.spec.slots if s == NO_SOURCE or not self.axes[s].is_dropped]
        if len(kept) == len(result):
            for source, dim in zip(kept, result, strict=True):
                if source != NO_SOURCE:
                    self.axes[source].result = dim


def _computed_entry(traced: TracedAxis, scope: Scope) -> ComputedEntry | None:
    op, rank, axis, rule = traced.op, traced.rank, traced.axis, traced.rule
    start, stop = bounds_of(term_args(op), traced.entry)
    if UNKNOWN in (start, stop, rule.step):
        return None
    if not isinstance(start, Polynomial) and not isinstance(stop, Polynomial):
        return None
    if axis is not None and -rank <= axis < rank and rank == len(scope.lengths):
        length = scope.lengths[axis]
    else:
        length = hidden("len")
    with contextlib.suppress(TooComplexError):
        accepts, take = formulate(op, rank, traced.number, rule, start or 0, stop or 0, length)
        alone = scope._replace(lengths=(length,), given=all_of(scope.given, accepts))
        return ComputedEntry(take, alone)
    return None


class SplitTrace:
    """One split op on one shape.

    `axis` and `dim` are those of the axis that is cut, or None if it is not known. `is_listed` says
    whether the op lists sizes or positions, which are then its `values`. `size` is the size of
    every piece, if that is an expression.
    """

    def __init__(self, op: Op, shape: Dims | None, outcome: Outcome) -> None:
        self.op, self.shape, self.outcome = op, shape, outcome
        self.rank = ANY_RANK if shape is None else len(shape)
        self.split = trace_split(op, self.rank)
        self.axis = split_axis(self.split, shape)
        self.dim = None if shape is None or self.axis is None else shape[self.axis]
        self.is_listed = self.split.kind in (SplitKind.SIZES, SplitKind.INDICES)
        given = term_args(op).get(self.split.name, ())
        self.values: Sequence[Number] = given if self.is_listed else ()
        self.size = given if isinstance(given, Polynomial) else None

    def runs_on(self, length: int) -> list[Run] | None:
        """Return the runs of equal pieces on an axis of this length, or None if there are none."""
        return trace_pieces(self.op, self.rank, length)

"""What ops take of an input whose lengths are terms.

The core states each rule as a formula, in whatever algebra its caller brings. A `Viewer` applies
those formulas to terms, op by op, and so gets a `View`: where the result starts in the input, and a
step and a length for each of its axes.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pyslice._chains import around_split
from pyslice._enums import DropMode, Operator, SplitKind
from pyslice._pyslice import (
    MAX_RANK,
    NO_SOURCE,
    UNKNOWN,
    Formulas,
    Op,
    Rule,
    SliceError,
    formulate_entry,
    formulate_run_check,
    formulate_split,
    trace_slice,
    trace_split,
)
from pyslice._shapes.binding import bounds_of, term_args, terms_of
from pyslice._shapes.scope import hidden
from pyslice._terms import algebra
from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Term,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    conjuncts,
    equal,
    is_defined,
    maximum,
    names_in,
    negate,
)
from pyslice._terms.shortening import holds
from pyslice._unknown import Unknown

MAX_PIECES = 4096
_MAX_CASES = 64
_CASES_ALLOWED = f"the squeezes of a chain may have {_MAX_CASES} outcomes"

_FUNCTIONS: dict[Operator, Callable[..., Any]] = {
    Operator.ADD: algebra.OPERATIONS["+"],
    Operator.SUBTRACT: algebra.OPERATIONS["-"],
    Operator.MULTIPLY: algebra.OPERATIONS["*"],
    Operator.DIVIDE: algebra.floor_divide,
    Operator.MIN: algebra.minimum,
    Operator.MAX: algebra.maximum,
    Operator.AT_LEAST: algebra.at_least,
    Operator.EQUAL: algebra.equal,
    Operator.BOTH: algebra.all_of,
    Operator.EITHER: algebra.any_of,
    Operator.CHOOSE: algebra.choose,
}
_ALGEBRA = tuple(_FUNCTIONS[operator] for operator in Operator)


class Axis(NamedTuple):
    """One axis of a view."""

    source: int  # the input's axis, or NO_SOURCE
    step: int
    length: Term


class Take(NamedTuple):
    """What one op takes of one axis."""

    first: Term
    size: Term
    step: int = 1
    start: Term | None = None  # as they are written, where that is as a range
    stop: Term | None = None


class View(NamedTuple):
    """One case of a result. There are several where the rank depends on the lengths."""

    origin: tuple[Term, ...]  # the place in the input of its first element, if it has one
    axes: tuple[Axis, ...]
    when: Condition = True
    valid: Condition = True

    @property
    def shape(self) -> tuple[Term, ...]:
        return tuple([axis.length for axis in self.axes])


def whole_view(lengths: Sequence[Term]) -> View:
    return View((0,) * len(lengths), tuple(Axis(i, 1, n) for i, n in enumerate(lengths)))


def validity(views: Sequence[View]) -> Condition:
    """Return where the case that applies is valid."""
    if len(views) == 1:
        return views[0].valid
    return any_of(*[all_of(view.when, view.valid) for view in views])


def formulate(
    op: Op, rank: int, number: int, rule: Rule, start: Term, stop: Term, length: Term
) -> tuple[Condition, Take]:
    """Return where an entry of an op accepts a length, and what it takes of it."""
    found = formulate_entry(_ALGEBRA, op, rank, number, start, stop, length)
    end = start + stop if rule.is_sized else stop
    written = (None if rule.start is None else start, None if rule.stop is None else end)
    return found.holds, Take(found.first, found.size, rule.step, *written)


def _unknown(op: Op) -> SliceError:
    return SliceError(
        f"{op.dialect}.{op.name}: an argument is ps.UNKNOWN, which only shape inference accepts",
        "unknown_value",
    )


def _defined(op: Op) -> Condition:
    return is_defined(*terms_of(op))


Tidy = Callable[[Term, Condition], Term]


class Viewer:
    """Works out what ops take of a view, where the names satisfy `given`.

    `tidy` may rewrite a term under a condition. With `guesses`, each UNKNOWN bound is a new name,
    and otherwise it is refused. Only shape inference guesses, and like the core's it leaves out
    the checks that a framework makes only when it runs.
    """

    def __init__(self, given: Condition, tidy: Tidy, *, guesses: bool = False) -> None:
        self._given, self._tidy, self._guesses = given, tidy, guesses
        self._unknowns: set[str] = set()
        self.cut_by_expressions: set[str] = set()  # the names in lengths that such a bound has met
        self.deciding_the_rank: set[str] = set()  # and in those that a squeeze may or may not drop

    def note_bounds(self, bounds: Iterable[object], length: Term) -> None:
        if any(isinstance(bound, Polynomial) for bound in bounds):
            self.cut_by_expressions |= names_in(length)

    def term(self, op: Op, bound: Term | Unknown | None) -> Term:
        """Return a bound as a term. An open bound has no value, so 0 stands in for it."""
        if not isinstance(bound, Unknown):
            return bound or 0
        if not self._guesses:
            raise _unknown(op)
        unknown = hidden(f"unknown {len(self._unknowns)}", is_signed=True)
        self._unknowns |= names_in(unknown)
        return unknown

    def certain(self, condition: Condition) -> Condition:
        """Drop the conditions that mention an UNKNOWN bound."""
        if not self._unknowns:
            return condition
        return all_of(*[c for c in conjuncts(condition) if not names_in(c) & self._unknowns])

    def slices(self, ops: Sequence[Op], view: View) -> list[View]:
        """Return the cases of what these ops, none of which splits, make of a view."""
        views = [view]
        for op in ops:
            views = [case for each in views for case in self._slice(op, each)]
            if len(views) > _MAX_CASES:
                raise TooComplexError(_CASES_ALLOWED)
        return views

    def take(self, view: View, place: int, taken: Take) -> View:
        """Return the view with only what is `taken` of its axis at `place`."""
        source, stride, _ = view.axes[place]
        known = all_of(self._given, view.when, view.valid)
        origin = view.origin
        if source != NO_SOURCE:
            moved = origin[source] + taken.first * stride
            origin = (*origin[:source], moved, *origin[source + 1 :])
        axis = Axis(source, stride * taken.step, self._tidy(taken.size, known))
        return view._replace(
            origin=origin, axes=(*view.axes[:place], axis, *view.axes[place + 1 :])
        )

    def _slice(self, op: Op, view: View) -> Iterator[View]:
        rank = len(view.axes)
        spec = trace_slice(op, rank)
        if spec.certainty or any(entry.rule.step is UNKNOWN for entry in spec.entries):
            raise _unknown(op)
        if spec.axes is None or spec.slots is None or view.valid is False:
            yield view._replace(valid=False)
            return
        args, takes, conditions = term_args(op), {}, [view.valid, _defined(op)]
        run_checks = []
        for axis, number in enumerate(spec.axes):
            rule = (entry := spec.entries[number]).rule
            if not rule.is_whole or rule.min_length:
                written = bounds_of(args, entry)
                self.note_bounds(written, view.shape[axis])
                start, stop = (self.term(op, bound) for bound in written)
                accepts, takes[axis] = formulate(
                    op, rank, number, rule, start, stop, view.shape[axis]
                )
                conditions.append(self.certain(accepts))
                if not self._guesses:
                    question = (op, rank, number, start, stop, view.shape[axis])
                    run_checks.append(formulate_run_check(_ALGEBRA, *question))
        view = view._replace(valid=all_of(*conditions))
        for axis, taken in takes.items():
            view = self.take(view, axis, taken)
        if (can_run := all_of(*run_checks)) is not True:  # An empty result is not checked.
            is_empty = any_of(*[at_least(0, length) for length in view.shape])
            view = view._replace(valid=all_of(view.valid, any_of(can_run, is_empty)))
        modes = [spec.entries[number].rule.drop_mode for number in spec.axes]
        for when, dropped in self._droppings(view, modes):
            axes = [
                Axis(NO_SOURCE, 1, 1) if slot == NO_SOURCE else view.axes[slot]
                for slot in spec.slots
                if slot not in dropped
            ]
            valid = len(axes) <= MAX_RANK and view.valid
            yield View(view.origin, tuple(axes), all_of(view.when, when), valid)

    def _droppings(self, view: View, modes: list[int]) -> Iterator[tuple[Condition, set[int]]]:
        """Yield each set of axes that may be dropped, after the condition for it."""
        certain = {axis for axis, mode in enumerate(modes) if mode == DropMode.DROP}
        known = all_of(self._given, view.when, view.valid)
        open_questions = {}
        for axis in (axis for axis, mode in enumerate(modes) if mode == DropMode.DROP_IF_ONE):
            is_one = equal(view.axes[axis].length, 1)
            if holds(is_one, known):
                certain.add(axis)
            elif not holds(negate(is_one), known):
                open_questions[axis] = is_one
                self.deciding_the_rank |= names_in(is_one)
        if 2 ** len(open_questions) > _MAX_CASES:
            raise TooComplexError(_CASES_ALLOWED)
        for answers in itertools.product((False, True), repeat=len(open_questions)):
            pairs = zip(open_questions.values(), answers, strict=True)
            when = all_of(*[is_one if answer else negate(is_one) for is_one, answer in pairs])
            yield when, certain | set(itertools.compress(open_questions, answers))


def too_many_pieces() -> TooComplexError:
    return TooComplexError(f"the split has more than the {MAX_PIECES:,} pieces that are allowed")


class Piece(NamedTuple):
    exists: Condition
    views: list[View]


class Cut:
    """One case of a split: the ops in front of it gave `view`, and `after` apply to each piece."""

    def __init__(self, viewer: Viewer, view: View, split: Op, after: Sequence[Op]) -> None:
        self._viewer, self._view, self._split, self._after = viewer, view, split, after
        spec = self._spec = trace_split(split, -1)
        given = term_args(split).get(spec.name, UNKNOWN)
        self.when = view.when
        self.is_listed = spec.kind in (SplitKind.SIZES, SplitKind.INDICES)
        if spec.axis is UNKNOWN or given is UNKNOWN:
            raise _unknown(split)
        if self.is_listed and len(given) > MAX_PIECES:
            raise too_many_pieces()
        values = given if self.is_listed else (given if spec.kind is None else spec.number,)
        self._values = tuple([viewer.term(split, value) for value in values])
        self.count: Term = 0
        self.most: int | None = 0  # pieces, if they have a limit
        self.fits: Condition = False
        if view.valid is not False and -len(view.axes) <= spec.axis < len(view.axes):
            self._place = spec.axis % len(view.axes)
            viewer.note_bounds(values, view.shape[self._place])
            accepts, self.count, self._listed = self._formulate(())
            self.fits = all_of(view.valid, _defined(split), viewer.certain(accepts))
            limit = spec.number if spec.kind == SplitKind.CHUNKS else None
            self.most = self.count if isinstance(self.count, int) else limit

    def _formulate(self, indexes: tuple[Term, ...]) -> tuple[Condition, Term, list[Formulas]]:
        length = self._view.axes[self._place].length
        return formulate_split(_ALGEBRA, self._split, self._values, length, indexes)

    def piece(self, index: Term) -> Piece:
        if self.fits is False or (
            isinstance(index, int) and self.most is not None and index >= self.most
        ):
            return Piece(False, [])
        if self.is_listed:
            assert isinstance(index, int)
            taken = self._listed[index]
        else:
            (taken,) = self._formulate((index,))[2]
        there = self._view._replace(when=all_of(self.when, self.fits, taken.holds), valid=True)
        view = self._viewer.take(there, self._place, Take(taken.first, taken.size))
        if self._spec.drop_axis:
            view = view._replace(axes=view.axes[: self._place] + view.axes[self._place + 1 :])
        return Piece(taken.holds, self._viewer.slices(self._after, view))

    @functools.cached_property
    def valid(self) -> Condition:
        """Where the split and the ops after it are valid.

        Unless the pieces are listed, each has the size of the first or the last, so two will do.
        """
        if not self._after:
            return self.fits
        indexes = range(self.most or 0) if self.is_listed else (0, maximum(self.count - 1, 0))
        pieces = map(self.piece, indexes)
        return all_of(self.fits, *[any_of(negate(p.exists), validity(p.views)) for p in pieces])


def cuts_of(viewer: Viewer, op: Op, lengths: Sequence[Term]) -> list[Cut]:
    """Return the cases of a chain that has a split."""
    before, split, after = around_split(op)
    views = viewer.slices(before.ops, whole_view(lengths))
    return [Cut(viewer, view, split, after.ops) for view in views]


def validity_of_cuts(cuts: Sequence[Cut]) -> Condition:
    if len(cuts) == 1:
        return cuts[0].valid
    return any_of(*[all_of(cut.when, cut.valid) for cut in cuts])

"""These are the primitives as maps of indices, on lengths that are terms.

A `Map` stands for an array, and says how to find each of its elements in its operands. A `Trace`
makes the maps of one function or model, and collects the conditions under which that is valid.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields
from typing import TypeAlias, TypeVar

import numpy as np

from pyslice._answers import Refusal, ask
from pyslice._chains import Shape, axis_sources, has_expressions, has_split, plans_of
from pyslice._fusion.proofs.facts import Facts, is_linear
from pyslice._pyslice import MAX_RANK, NO_SOURCE, Op, Plan, SliceError
from pyslice._shapes.by_terms import piece_views
from pyslice._shapes.views import Axis, View, Viewer, cuts_of, validity, whole_view
from pyslice._terms.algebra import (
    LONGEST,
    Condition,
    Lengths,
    Term,
    all_of,
    any_of,
    at_least,
    choose,
    conjuncts,
    equal,
    exact_quotient,
    floor_divide,
    maximum,
    names_in,
    negate,
    product,
)
from pyslice._terms.printing import text_of
from pyslice._terms.shortening import holds, shorten
from pyslice._terms.solver import Budget, is_possible

_DECIDING_STEPS = 500_000  # of the solver's, for one comparison of lengths


@dataclass(frozen=True, eq=False)
class Map:
    """An array. Two maps from traces that share their `made` are equal only if they are one."""

    shape: Lengths


@dataclass(frozen=True, eq=False)
class Source(Map):
    """An input, or any other array of which nothing is known but that equal keys mean one array."""

    key: Hashable


@dataclass(frozen=True, eq=False)
class Fill(Map):
    """An array that has one value everywhere. `fill_value` gives the form of that value."""

    value: Hashable


@dataclass(frozen=True, eq=False)
class Strided(Map):
    """A slice, a permutation, a broadcast or windows.

    Element 0 is the operand's `origin`. Each axis moves along one of the operand's, by a step.
    """

    operand: Map
    origin: Lengths
    axes: tuple[tuple[int, Term], ...]  # each the operand's axis or NO_SOURCE, and the step


@dataclass(frozen=True, eq=False)
class Reshaped(Map):
    operand: Map


@dataclass(frozen=True, eq=False)
class Joined(Map):
    operands: tuple[Map, ...]
    axis: int
    starts: Lengths  # of each operand on that axis


@dataclass(frozen=True, eq=False)
class Updated(Map):
    """The operand, with `values` in the place of a slice that has their shape."""

    operand: Map
    values: Map
    view: View


@dataclass(frozen=True)
class Function:
    """What is done to each element. `fold`, if given, does it to a fill value."""

    label: Hashable
    fold: Callable[[Hashable], Hashable] | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Applied(Map):
    """A cast, or another function of the elements at one place in operands of one shape."""

    function: Function
    operands: tuple[Map, ...]


def operands_of(array: Map) -> tuple[Map, ...]:
    if isinstance(array, Joined | Applied):
        return array.operands
    if isinstance(array, Updated):
        return array.operand, array.values
    return (array.operand,) if isinstance(array, Strided | Reshaped) else ()


def step_of(array: Map) -> tuple[object, ...]:
    """Return all that makes a map, with the shapes of its operands in their place."""
    own = [f.name for f in fields(array) if f.name not in ("operand", "operands", "values")]
    shapes = [operand.shape for operand in operands_of(array)]
    return type(array), shapes, *[getattr(array, name) for name in own]


def fill_value(number: object) -> Hashable:
    """Return a form of a value that is equal for 1 and 1.0, and two NaNs, but not 0.0 and -0.0."""
    if isinstance(number, np.number | np.bool_):
        number = number.item()
    if isinstance(number, complex) and repr(number.imag) == "0.0":
        number = number.real
    if isinstance(number, float) and math.isnan(number) and math.copysign(1, number) < 0:
        return ("-nan",)
    if isinstance(number, float | complex):
        is_whole = isinstance(number, float) and number.is_integer() and repr(number) != "-0.0"
        return int(number.real) if is_whole else (repr(number),)
    return int(number) if isinstance(number, int) else number


def number_of(value: Hashable) -> object:
    """Return the number that `fill_value` made this of."""
    if isinstance(value, tuple):
        return complex(value[0]) if "j" in value[0] else float(value[0])
    return value


def as_numbers(lengths: Sequence[Term]) -> Shape | None:
    """Return lengths that are all numbers as a shape, and otherwise None."""
    numbers = tuple([length for length in lengths if isinstance(length, int)])
    return numbers if len(numbers) == len(lengths) else None


def shape_text(lengths: Sequence[Term]) -> str:
    return f"({', '.join(map(text_of, lengths))}{',' if len(lengths) == 1 else ''})"


def view_of_plan(plan: Plan) -> View:
    steps = [1 if source == NO_SOURCE else plan.steps[source] for source in axis_sources(plan)]
    return View(plan.starts, tuple(map(Axis, axis_sources(plan), steps, plan.shape)))


_Map = TypeVar("_Map", bound=Map)
Made: TypeAlias = dict[Hashable, Map]


def _require_some_lengths(op: Op, rank: int) -> None:
    if isinstance(on_any := ask(op.shape, (None,) * rank), Refusal):
        raise on_any.error from None


class Trace:
    """This makes maps where the names satisfy `given`.

    A primitive raises SliceError if it is sure to be refused. If that depends on the names, it adds
    its condition to `valid`, and goes on as if that held. A map means nothing where it does not.
    """

    def __init__(self, given: Condition, made: Made | None = None) -> None:
        self.known = given  # and `valid`
        self.valid: Condition = True
        self.undecided: SliceError | None = None
        self._made = {} if made is None else made

    def decide(self, condition: Condition) -> bool | None:
        """Return whether a condition holds, or None if that depends on the names."""
        for answer, claim in ((True, condition), (False, negate(condition))):
            if holds(claim, self.known):
                return answer
        # The solver is optional, and may give up.
        with contextlib.suppress(ImportError, SliceError):
            for answer, claim in ((True, condition), (False, negate(condition))):
                if not is_possible(all_of(self.known, negate(claim)), Budget(_DECIDING_STEPS)):
                    return answer
        return None

    def require(
        self, condition: Condition, problem: str = "a divisor is 0", code: str = "invalid_argument"
    ) -> None:
        for part in conjuncts(condition):
            if holds(part, self.known):
                continue
            if holds(negate(part), self.known):
                raise SliceError(problem, code)
            self.known, self.valid = all_of(self.known, part), all_of(self.valid, part)

    def short(self, term: Term) -> Term:
        """Return a term without the `min`, `max` and conditionals that what is known settles."""
        is_plain = isinstance(term, int) or not any(atom.is_piecewise for atom in term.atoms())
        return term if is_plain else shorten(term, self.known)

    def make(self, array: _Map) -> _Map:
        """Return the map that was first made with the same fields."""
        if len(array.shape) > MAX_RANK:
            raise SliceError(f"an array has at most {MAX_RANK} axes", "rank_mismatch")
        values = [getattr(array, each.name) for each in fields(array)]
        key: tuple[object, ...] = (type(array), *values)
        found = self._made.setdefault(key, array)
        assert isinstance(found, type(array))
        return found

    def views(self, op: Op, shape: Lengths) -> list[View]:
        """Return what an op takes of an array of this shape, with a view for each piece."""
        if (numbers := as_numbers(shape)) is not None and not has_expressions(op):
            return list(map(view_of_plan, plans_of(op, numbers)))
        # The op's own words say best why no lengths suit it. For expressions they cost more than
        # the views do, so they are asked for only once the op is known to be refused.
        if not has_expressions(op):
            _require_some_lengths(op, len(shape))
        try:
            return self._views_on_terms(op, shape)
        except SliceError:
            _require_some_lengths(op, len(shape))
            raise

    def _views_on_terms(self, op: Op, shape: Lengths) -> list[View]:
        # No array is longer than this, whatever its length is made of.
        known = all_of(self.known, *[at_least(LONGEST, length) for length in shape])
        viewer = Viewer(known, shorten)
        problem = f"{op!r} is refused on the shape {shape_text(shape)}"
        if has_split(op):
            cuts = cuts_of(viewer, op, shape)
            self.require(any_of(*[all_of(cut.when, cut.valid) for cut in cuts]), problem)
            pieces = list(piece_views(cuts, all_of(known, self.valid)))
        else:
            pieces = [viewer.slices(op.ops, whole_view(shape))]
            self.require(validity(pieces[0]), problem)
        if any(len(cases) != 1 for cases in pieces):
            raise SliceError(
                f"the rank of what {op!r} makes of the shape {shape_text(shape)} depends on the "
                "lengths; name the axes to squeeze, or say in `given` which lengths are 1",
                "unknown_value",
            )
        known = all_of(known, self.valid)
        return [
            view._replace(origin=tuple([shorten(first, known) for first in view.origin]))
            for (view,) in pieces
        ]

    def take(self, x: Map, view: View) -> Map:
        axes = tuple([(axis.source, axis.step) for axis in view.axes])
        return self._strided(view.shape, x, view.origin, axes)

    def _strided(
        self, shape: Lengths, x: Map, origin: Lengths, axes: tuple[tuple[int, Term], ...]
    ) -> Map:
        if isinstance(x, Fill):
            return self.make(Fill(shape, x.value))
        keeps_axes = axes == tuple([(axis, 1) for axis in range(len(shape))])
        if keeps_axes and shape == x.shape and not any(origin):
            return x
        return self.make(Strided(shape, x, origin, axes))

    def update(self, x: Map, view: View, values: Map) -> Map:
        """Return `x` with `values`, broadcast, in one of its views."""
        spare = max(len(values.shape) - len(view.shape), 0)
        problem = f"the value's shape {shape_text(values.shape)} has too many axes for the slice"
        self.require(
            all_of(*[equal(n, 1) for n in values.shape[:spare]]), problem, "shape_mismatch"
        )
        values = self.broadcast(self.reshape(values, values.shape[spare:]), view.shape)
        return self.make(Updated(x.shape, x, values, view))

    def permute(self, x: Map, axes: Sequence[int]) -> Map:
        shape = tuple([x.shape[axis] for axis in axes])
        return self._strided(shape, x, (0,) * len(axes), tuple([(axis, 1) for axis in axes]))

    def broadcast(self, x: Map, shape: Lengths) -> Map:
        problem = f"the shape {shape_text(x.shape)} does not broadcast to {shape_text(shape)}"
        added = len(shape) - len(x.shape)
        self.require(
            all_of(added >= 0, *[at_least(n, 0) for n in shape]), problem, "shape_mismatch"
        )
        axes: list[tuple[int, Term]] = [(NO_SOURCE, 1)] * added
        for axis, (own, length) in enumerate(zip(x.shape, shape[added:], strict=True)):
            self.require(any_of(equal(own, 1), equal(own, length)), problem, "shape_mismatch")
            if holds(equal(own, length), self.known):
                axes.append((axis, 1))
            elif holds(any_of(at_least(1, own), at_least(0, length)), self.known):
                axes.append((NO_SOURCE, 1))
            else:
                axes.append((axis, choose(at_least(own, 2), 1, 0)))
        return self._strided(shape, x, (0,) * len(x.shape), tuple(axes))

    def windows(self, x: Map, axis: int, length: Term) -> Map:
        own = x.shape[axis]
        problem = f"axis {axis} of length {text_of(own)} has no window of length {text_of(length)}"
        self.require(all_of(at_least(length, 0), at_least(own, length)), problem, "out_of_bounds")
        shape = (*x.shape[:axis], own - length + 1, *x.shape[axis + 1 :], length)
        axes = tuple([(each, 1) for each in (*range(len(x.shape)), axis)])
        return self._strided(shape, x, (0,) * len(x.shape), axes)

    def concatenate(self, operands: Sequence[Map], axis: int) -> Map:
        first = operands[0].shape
        for place, x in enumerate(operands):
            problem = f"array {place} has the shape {shape_text(x.shape)}, which does not fit"
            pairs = enumerate(zip(first, x.shape, strict=False))
            fits = [equal(a, b) for other, (a, b) in pairs if other != axis]
            self.require(all_of(len(x.shape) == len(first), *fits), problem, "shape_mismatch")
        kept = tuple([x for x in operands if x.shape[axis] != 0]) or (operands[0],)
        if len(kept) == 1 and kept[0] is operands[0]:
            return operands[0]
        *starts, length = itertools.accumulate([x.shape[axis] for x in kept], initial=0)
        shape = (*first[:axis], self.short(length), *first[axis + 1 :])
        return self.make(Joined(shape, kept, axis, tuple(starts)))

    def apply(self, function: Function, operands: Sequence[Map]) -> Map:
        """Return a function of each element of operands that are known to have one shape."""
        return self.make(Applied(operands[0].shape, function, tuple(operands)))

    def reshape(self, x: Map, asked: Sequence[Term]) -> Map:
        """Return `x` in another shape. As in NumPy, one negative length is worked out."""
        problem = f"the shape {shape_text(x.shape)} cannot be reshaped to {shape_text(asked)}"
        shape = list(asked)
        cases = [all_of(*[at_least(n, 0) for n in asked], _same_size(x.shape, asked))]
        for axis, length in enumerate(asked):
            others = [*asked[:axis], *asked[axis + 1 :]]
            are_filled = all_of(*[at_least(n, 1) for n in others])
            if self._may_be_negative(length, are_filled):
                found = self._missing_length(x.shape, others, all_of(self.known, are_filled))
                fits = _same_size(x.shape, [*others, found])
                cases.append(all_of(at_least(-1, length), are_filled, fits))
                shape[axis] = choose(at_least(length, 0), length, found)
        self.require(any_of(*cases), problem, "shape_mismatch")
        lengths = tuple(map(self.short, shape))
        while isinstance(x, Reshaped):
            x = x.operand
        if isinstance(x, Fill):
            return self.make(Fill(lengths, x.value))
        return x if lengths == x.shape else self.make(Reshaped(lengths, x))

    def _may_be_negative(self, length: Term, where: Condition) -> bool:
        is_negative = all_of(at_least(-1, length), where)
        if holds(negate(is_negative), self.known):
            return False
        if is_linear(length):
            return True
        near = [each for each in conjuncts(self.known) if names_in(each) <= names_in(length)]
        known = Facts(all_of(*near), [length]).simplifier
        return known.condition(at_least(length, 0)) is not True

    @staticmethod
    def _missing_length(old: Sequence[Term], others: Sequence[Term], known: Condition) -> Term:
        """Return the size of `old` divided by that of `others`, which are all at least 1."""
        _, size, divisors = _cancel(old, others)
        whole, divisor = product(size), product(divisors)
        if (exact := exact_quotient(whole, divisor)) is not None:
            return exact
        # The maximum keeps the term defined where the reshape is refused.
        return floor_divide(whole, shorten(maximum(divisor, 1), known))


def _cancel(a: Sequence[Term], b: Sequence[Term]) -> tuple[list[Term], list[Term], list[Term]]:
    """Return the factors that two products share, and the rest of each."""
    common, left, right = [], [], list(b)
    for factor in a:
        if factor in right:
            right.remove(factor)
            common.append(factor)
        else:
            left.append(factor)
    return common, left, right


def _same_size(a: Sequence[Term], b: Sequence[Term]) -> Condition:
    common, left, right = _cancel(a, b)
    return any_of(equal(product(left), product(right)), *[at_least(0, n) for n in common])

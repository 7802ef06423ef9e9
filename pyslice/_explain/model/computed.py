"""What an explanation says of bounds that are expressions."""

from __future__ import annotations

import contextlib
import itertools
import math
from typing import Any, NamedTuple

from pyslice._chains import has_unknown, shapes_of
from pyslice._dialects.common.calls import short_slice
from pyslice._enums import DropMode
from pyslice._explain.model.outcome import Shape
from pyslice._index import index
from pyslice._pyslice import UNKNOWN, Op, SliceError, SpecEntry
from pyslice._shapes.binding import bind, bounds_of, term_args
from pyslice._shapes.by_terms import conditions_of
from pyslice._shapes.differences import departure
from pyslice._shapes.scope import Scope, hidden, is_hidden, read_scope, spelling
from pyslice._shapes.views import Axis, Take, View, formulate
from pyslice._terms.algebra import (
    Polynomial,
    Term,
    TooComplexError,
    all_of,
    at_least,
    maximum,
    negate,
    sole_name,
)
from pyslice._terms.printing import condition_text, text_of
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds, shorten, shorten_conditions

_EXAMPLE_VALUES = (3, 2, 5, 8, 1, 0)
_EXAMPLE_LENGTHS = (8, 5, 12, 3, 6, 2, 1)
_MOST_EXAMPLES = 300


def shown(value: Any) -> Any:
    """A term as text; anything else as it is."""
    return text_of(value, spelling) if isinstance(value, Polynomial) else value


def valid_scope(op: Op, shape: Shape) -> Scope:
    """With the op's own conditions among what is given, where they can be had."""
    scope = read_scope(shape or (), op)
    if shape is not None and not has_unknown(op):
        with contextlib.suppress(SliceError):
            return scope._replace(given=all_of(scope.given, conditions_of(op, scope)))
    return scope


class Computed(NamedTuple):
    """An entry with an expression, on its axis alone."""

    take: Take
    is_dropped: bool
    scope: Scope
    axis: int | None

    def _short(self, term: Term) -> Term:
        return shorten(term, self.scope.given)

    def wraps(self) -> list[str]:
        texts = []
        for bound in (self.take.start, None if self.is_dropped else self.take.stop):
            is_negative = isinstance(bound, Polynomial) and at_least(-1, bound)
            if not holds(negate(is_negative), self.scope.given):
                where = all_of(*shorten_conditions(is_negative, self.scope.given))
                unless = "" if where is True else f" if {condition_text(where, spelling)}"
                texts.append(f"{shown(bound)} from the end{unless}")
        return texts

    def takes(self) -> str:
        if self.is_dropped:
            return f"element {shown(self._short(self.take.first))}"
        filled = all_of(self.scope.given, at_least(self.take.size, 1))
        steps = "" if self.take.step == 1 else f", in steps of {self.take.step}"
        if holds(False, filled):
            return "nothing"
        return f"from {shown(shorten(self.take.first, filled))}{steps}"

    def entry(self, subject: str | None) -> Any:
        """The same in a NumPy index: as it is written if that is exact, or else by positions."""
        take, (length,) = self.take, self.scope.lengths

        def text(term: Term | None) -> Any:
            def spell(name: str) -> str:
                return f"{subject or 'x'}.shape[{self.axis}]" if is_hidden(name) else spelling(name)

            return text_of(term, spell) if isinstance(term, Polynomial) else term

        span = short_slice(take.start, take.stop, take.step)
        step, written = span.step, take.start if self.is_dropped else span
        wanted = View((take.first,), () if self.is_dropped else (Axis(0, take.step, take.size),))
        with contextlib.suppress(SliceError, TooComplexError):
            if written is not None and holds(negate(departure(wanted, index[written], self.scope))):  # type: ignore[index]
                if isinstance(written, slice):
                    return slice(text(written.start), text(written.stop), step)
                return text(written)
        first = self._short(take.first if take.step > 0 else maximum(take.first, 0))
        if self.is_dropped:
            return text(first)
        end = first + take.size * take.step
        return slice(
            text(first),
            text(self._short(end if take.step > 0 else maximum(end, -1) - length)),
            step,
        )


def computed_of(
    op: Op, rank: int, number: int, entry: SpecEntry, axis: int | None, scope: Scope
) -> Computed | None:
    """None unless the entry has an expression, and nothing that is unknown."""
    bounds = bounds_of(term_args(op), entry)
    if UNKNOWN in (*bounds, entry.rule.step) or not any(isinstance(b, Polynomial) for b in bounds):
        return None
    is_placed = axis is not None and -rank <= axis < rank == len(scope.lengths)
    length = scope.lengths[axis or 0] if is_placed else hidden("len")
    with contextlib.suppress(TooComplexError):
        start, stop = (bound or 0 for bound in bounds)
        accepts, take = formulate(op, rank, number, entry.rule, start, stop, length)
        alone = scope._replace(lengths=(length,), given=all_of(scope.given, accepts))
        return Computed(take, entry.rule.drop_mode == DropMode.DROP, alone, axis)
    return None


def example_of(op: Op, shape: Shape) -> tuple[str, Op, Shape] | None:
    """Small values to draw the op at, in words; with the op and the shape there."""
    scope = read_scope(shape or (), op)
    choices = []
    for place, (name, (low, high)) in enumerate(scope.ranges.items()):
        is_length = name in map(sole_name, scope.lengths)
        usual = _EXAMPLE_LENGTHS if is_length else _EXAMPLE_VALUES[place % 2 :] + _EXAMPLE_VALUES
        choices.append(dict.fromkeys(min(n if n >= low else low + n, high) for n in usual))
    best = None
    for numbers in itertools.islice(itertools.product(*choices), _MOST_EXAMPLES):
        values = dict(zip(scope.ranges, numbers, strict=True))
        with contextlib.suppress(SliceError, ZeroDivisionError):
            sample = Substitution(values)
            if sample.condition(scope.given):
                lengths = None if shape is None else tuple(map(sample.term, scope.lengths))
                bound = bind(op, **values)
                results = [each or () for each in shapes_of(bound, lengths)]
                named = (f"{spelling(k)} = {v}" for k, v in values.items() if not is_hidden(k))
                found = ", ".join(named), bound, lengths
                if all(math.prod(n for n in each if isinstance(n, int)) for each in results):
                    return found
                best = best or found
    return best

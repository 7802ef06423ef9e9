"""This module decides whether two sides have the same refusals, shapes and elements."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pyslice._answers import ask
from pyslice._chains import Shape
from pyslice._fusion.proofs.boxes import differing_index
from pyslice._fusion.proofs.elements import differ, element_at, inside
from pyslice._fusion.proofs.facts import Facts, Replacement
from pyslice._fusion.proofs.maps import Map, Strided, Updated, as_numbers, operands_of, step_of
from pyslice._fusion.proofs.searching import Search
from pyslice._fusion.proofs.simplifying import Simplifier
from pyslice._shapes.by_terms import within_budget
from pyslice._shapes.scope import hidden
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Polynomial,
    Term,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    conjuncts,
    equal,
    negate,
    terms_in,
)
from pyslice._terms.solver import Budget
from pyslice._terms.work import Allowance, spending

# All the questions of a comparison share these. See `Budget` and `Allowance`.
_SOLVER_STEPS, _WORK = 5_000_000, 1_000_000


class Difference(NamedTuple):
    """Values of the names at which two sides differ. If elements do, `place` is that of one."""

    values: Mapping[str, int]
    result: int = 0
    place: Shape | None = None


def reachable(arrays: Iterable[Map]) -> list[Map]:
    """Return these maps, and all that they are made of."""
    found = dict.fromkeys(arrays)
    waiting = list(found)
    while waiting:
        new = [each for each in dict.fromkeys(operands_of(waiting.pop())) if each not in found]
        found |= dict.fromkeys(new)
        waiting += new
    return list(found)


def _terms_of(array: Map) -> Iterator[Term]:
    yield from array.shape
    if isinstance(array, Strided):
        yield from array.origin
    elif isinstance(array, Updated):
        yield from array.view.origin


def _differing_parts(a: Map, b: Map) -> list[tuple[Map, Map]]:
    """Return pairs of maps, from which `a` and `b` are made by the very same steps."""
    found, seen, waiting = [], set(), [(a, b)]
    while waiting:
        pair = x, y = waiting.pop()
        if x is not y and pair not in seen:
            seen.add(pair)
            if operands_of(x) and step_of(x) == step_of(y):
                waiting += zip(operands_of(x), operands_of(y), strict=True)
            else:
                found.append(pair)
    return found


class Comparison:
    """This finds where maps differ, among the values of `names` that satisfy `given`.

    Each method returns None only if it has proved that there is no such place. If it cannot tell,
    it raises SliceError with the code `undecidable`.
    """

    def __init__(
        self, given: Condition, names: Mapping[str, Polynomial], steps: int = _SOLVER_STEPS
    ) -> None:
        self.given, self._names, self._steps = given, names, steps
        self._budget, self._allowance = Budget(steps), Allowance(_WORK)

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        """Limit one question. A hard one leaves a little for the next, which may be easy."""
        self._budget.left = max(self._budget.left, self._steps // 10)
        self._allowance.left = max(self._allowance.left, _WORK // 10)
        with within_budget(), spending(self._allowance):
            yield

    def _solve(
        self, known: Simplifier, condition: Condition, index: Lengths = ()
    ) -> Difference | None:
        """Return small values at which what is known holds, and a condition in its new names."""
        wanted = (*map(known.term, self._names.values()), *index)
        question = all_of(known.known, condition)
        found = Search(question, wanted, tuple(known.lengths), self._budget).run()
        if found is None:
            return None
        numbers = as_numbers(found)
        assert numbers is not None
        values = dict(zip(self._names, numbers, strict=False))
        if Replacement(values).condition(self.given) is False:
            raise self._budget.spent()  # They pass a limit of 64 bits, which `Facts` leaves out.
        return Difference(values, place=numbers[len(values) :])

    def where(self, known: Condition, condition: Condition = True) -> Difference | None:
        """Return where two conditions hold. The first is used to simplify the second."""
        if condition is False:
            return None
        with self._working():
            simplifier = Facts(all_of(self.given, known), terms_in(condition)).simplifier
            found = self._solve(simplifier, simplifier.condition(condition))
        return found and found._replace(place=None)

    def refusals(self, valid: Condition, other: Condition) -> Difference | None:
        """Return where one side is valid, and the other is refused."""
        missing = [each for each in conjuncts(other) if each not in conjuncts(valid)]
        return self.where(valid, negate(all_of(*missing)))

    def shapes(self, a: Map, b: Map, valid: Condition) -> Difference | None:
        if len(a.shape) != len(b.shape):
            return self.where(valid)
        pairs = zip(a.shape, b.shape, strict=True)
        return self.where(valid, any_of(*[negate(equal(x, y)) for x, y in pairs]))

    def elements(self, a: Map, b: Map, valid: Condition) -> Difference | None:
        """Return where two arrays have one shape, but not the same elements."""
        if a is b or len(a.shape) != len(b.shape):
            return None
        terms = [term for array in reachable((a, b)) for term in _terms_of(array)]
        if as_numbers(terms) is not None:
            try:
                place = differing_index(a, b) if a.shape == b.shape else None
            except TooComplexError:
                pass  # Their formulas may still be seen to be the same.
            else:
                found = None if place is None else self.where(valid)
                return found and found._replace(place=place)
        parts = _differing_parts(a, b)
        if parts != [(a, b)] and all(ask(self.elements, *part, valid) is None for part in parts):
            return None
        same_shape = [equal(x, y) for x, y in zip(a.shape, b.shape, strict=True)]
        is_filled = [at_least(length, 1) for length in a.shape]
        with self._working():
            known = Facts(all_of(self.given, valid, *same_shape, *is_filled), terms).simplifier
            if known.known is False:
                return None
            shape = tuple(map(known.term, a.shape))
            index = tuple([0 if n == 1 else hidden(f"index {i}") for i, n in enumerate(shape)])
            known = known.assuming(inside(index, shape))
            differs = differ(element_at(a, index, known), element_at(b, index, known))
            return self._solve(known, differs, index)

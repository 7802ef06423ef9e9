"""This module decides whether two sides have the same refusals, shapes and elements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from pyslice._answers import NoAnswer, ask
from pyslice._chains import Shape
from pyslice._fusion.proofs.boxes import differing_index
from pyslice._fusion.proofs.elements import differ, element_at, inside
from pyslice._fusion.proofs.facts import Facts, is_linear
from pyslice._fusion.proofs.maps import Map, Strided, Updated, as_numbers, operands_of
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
    atoms_within,
    between,
    conjuncts,
    equal,
    names_in,
    negate,
    of_atom,
    terms_in,
)
from pyslice._terms.rewriting import Substitution
from pyslice._terms.solver import Budget, is_possible, smallest

# Where names are multiplied, the solver looks for the smallest values only up to these in turn.
_SMALL_VALUES = (3, 16, 1024)

_Found = TypeVar("_Found")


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


class Comparison:
    """Finds where maps differ, among the values of `names` that satisfy `given`.

    Each method returns None only if it has proved that there is no such place. If it cannot tell,
    it raises SliceError with the code `undecidable`.
    """

    def __init__(self, given: Condition, names: Mapping[str, Polynomial]) -> None:
        self.given, self._names = given, names
        self.budget = Budget()

    def _solve(self, facts: Facts, condition: Condition, index: Lengths = ()) -> Difference | None:
        """Return small values at which the facts and a condition in their new names hold."""
        question = all_of(facts.known, condition)
        if question is False or (question is True and not self._names):
            return None if question is False else Difference({})
        lengths = [facts.term(term) for term in self._names.values()]
        atoms = [a for a in atoms_within(*lengths, *index) if a.operator == "name"]
        # The solver must know of each name, and of its sign.
        question = all_of(question, *[between(a.span[0], of_atom(a), a.span[1]) for a in atoms])
        found = None
        if is_linear(question):
            found = smallest(question, [atom.name for atom in atoms], self.budget)
        else:
            found = self._solve_nonlinear(question, list(map(of_atom, atoms)))
        if found is None:
            return None
        numbers = as_numbers(list(map(Substitution(found).term, (*lengths, *index))))
        assert numbers is not None
        values = dict(zip(self._names, numbers, strict=False))
        return Difference(values, place=numbers[len(values) :])

    def _with_half(self, search: Callable[..., _Found], *question: object) -> _Found | NoAnswer:
        """Let a search use half of the work that is left."""
        part = Budget()
        part.left = allowed = self.budget.left // 2
        found = ask(search, *question, part)
        self.budget.left -= allowed - part.left
        return found

    def _solve_nonlinear(self, question: Condition, names: Sequence[Term]) -> dict[str, int] | None:
        """The solver may find small values where it cannot decide, so it has work left for that."""
        possible = self._with_half(is_possible, question)
        if possible is False:
            return None
        ordered = [name for each in names for name in names_in(each)]
        for most in _SMALL_VALUES:
            bounded = all_of(question, *[between(-most, name, most) for name in names])
            found = self._with_half(smallest, bounded, ordered)
            if isinstance(found, dict):
                return found
        return smallest(question, ordered, self.budget)

    def where(self, known: Condition, condition: Condition = True) -> Difference | None:
        """Return where two conditions hold. The first is used to simplify the second."""
        if condition is False:
            return None
        with within_budget():
            facts = Facts(all_of(self.given, known), terms_in(condition))
            found = self._solve(facts, facts.condition(condition))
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
        same_shape = [equal(x, y) for x, y in zip(a.shape, b.shape, strict=True)]
        is_filled = [at_least(length, 1) for length in a.shape]
        with within_budget():
            facts = Facts(all_of(self.given, valid, *same_shape, *is_filled), terms)
            if facts.known is False:
                return None
            shape = tuple(map(facts.term, a.shape))
            index = tuple([0 if n == 1 else hidden(f"index {i}") for i, n in enumerate(shape)])
            facts = facts.assuming(inside(index, shape))
            differs = differ(element_at(a, index, facts), element_at(b, index, facts))
            return self._solve(facts, differs, index)

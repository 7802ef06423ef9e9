"""Putting values in the place of a term's names, and writing a term without conditionals."""

from collections.abc import Callable, Mapping

from pyslice._terms.algebra import (
    OPERATIONS,
    Atom,
    Condition,
    Join,
    Polynomial,
    Ranges,
    Term,
    Test,
    at_least,
    atoms_within,
    choose,
    equal,
    joined,
    maximum,
    minimum,
    named,
    of_atom,
    product,
    signed_names,
    span_of,
    summed,
)


def with_atoms(term: Term, value_of: Callable[[Atom], Term]) -> Term:
    """Return the term with each of its outermost atoms replaced."""
    if isinstance(term, int):
        return term
    values = [product(map(value_of, monomial)) * weight for monomial, weight in term.parts]
    parts = [part for value in values if isinstance(value, Polynomial) for part in value.parts]
    return summed(parts, sum([v if isinstance(v, int) else v.constant for v in (term, *values)]))


class Substitution:
    """Puts terms in place of names. It raises ZeroDivisionError where a divisor becomes 0."""

    def __init__(self, values: Mapping[str, Term]) -> None:
        self._values = values
        self._done: dict[Atom, Term] = {}

    def term(self, term: Term) -> Term:
        return with_atoms(term, self._atom) if self._values else term

    def condition(self, condition: Condition) -> Condition:
        if not self._values:
            return condition
        if isinstance(condition, Join):  # it stops once it is settled, as Python's own would
            return joined(condition.needs_all, map(self.condition, condition.parts))
        return at_least(self.term(condition.term), 0) if isinstance(condition, Test) else condition

    def _atom(self, atom: Atom) -> Term:
        if not any(name in self._values for name in atom.names):
            return of_atom(atom)
        if atom.operator == "name":
            return self._values[atom.name]
        if atom not in self._done:
            self._done[atom] = self._rebuild(atom)
        return self._done[atom]

    def _rebuild(self, atom: Atom) -> Term:
        if atom.operator != "if":
            return OPERATIONS[atom.operator](*map(self.term, atom.operands))
        condition = self.condition(atom.condition)
        if isinstance(condition, bool):
            return self.term(atom.operands[not condition])
        return choose(condition, *map(self.term, atom.operands))


def agreeing(ranges: Ranges, *items: Term | Condition) -> Substitution:
    """Return the substitution that makes these items' names agree with ranges that were narrowed.

    A signed name becomes a plain one if its range starts at 0 or above, as when the same name is
    also a length. There is no way back, since a term may have used that its name is not negative.
    """
    names = [name for name in signed_names(*items) if name in ranges and ranges[name][0] >= 0]
    return Substitution({name: named(name) for name in names})


def indicator(condition: Condition) -> Term:
    """Return a term in `min` and `max` that is 1 where the condition holds, and 0 elsewhere."""
    if isinstance(condition, Join):
        return (minimum if condition.needs_all else maximum)(*map(indicator, condition.parts))
    if isinstance(condition, Test):
        return minimum(maximum(_always_computed(condition.term) + 1, 0), 1)
    return int(condition)


def _always_computed(term: Term) -> Term:
    """Rewrite a part of a conditional, which is then computed also where it was passed over.

    There a divisor may be 0, so 1 takes its place.
    """

    def rewrite(atom: Atom) -> Term:
        if atom.operator == "name":
            return of_atom(atom)
        a, b, *others = map(_always_computed, atom.operands)
        if atom.operator == "if":
            return b + indicator(atom.condition) * (a - b)
        if atom.operator in ("//", "%"):
            b = maximum(b, 1) if span_of(b)[0] >= 0 else b + indicator(equal(b, 0))
        return OPERATIONS[atom.operator](a, b, *others)

    return with_atoms(term, rewrite)


def without_conditionals(term: Term) -> Term:
    """Return the same function in the operators that a bound may have."""

    def rewrite(atom: Atom) -> Term:
        if not atom.is_piecewise:
            return of_atom(atom)
        if atom.operator == "if":
            return _always_computed(of_atom(atom))
        return OPERATIONS[atom.operator](*[with_atoms(each, rewrite) for each in atom.operands])

    has_one = any(atom.operator == "if" for atom in atoms_within(term))
    return with_atoms(term, rewrite) if has_one else term

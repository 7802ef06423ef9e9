"""This module simplifies terms by what is known of their names, until little is left that is not
linear. A solver is good at linear arithmetic, and soon lost in products and quotients of names.

- Where `h // 8` occurs, `h` becomes `8 * q + r`. A name that an equation gives is replaced too.
- A test of a product becomes tests of its factors. With the first rule, the condition for
  reshaping (h, w) to (h // 8, 8, w) becomes `r == 0 or w == 0`.
- A quotient cancels against a product: `(i * w + j) // w` is `i` where `0 <= j < w`.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator
from typing import Self

from pyslice._shapes.scope import hidden
from pyslice._terms.algebra import (
    OPERATIONS,
    Atom,
    Condition,
    Join,
    Monomial,
    Polynomial,
    Term,
    Test,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    atoms_within,
    choose,
    conjuncts,
    exact_quotient,
    floor_divide,
    joined,
    names_in,
    negate,
    of_atom,
    sole_name,
    span_of,
    summed,
    terms_in,
)
from pyslice._terms.cells import FAR
from pyslice._terms.rewriting import Substitution, with_atoms
from pyslice._terms.shortening import holds, known_ranges

_MAX_REPLACEMENTS = 64
_MAX_STEPS = 20_000  # through the primitives, on all the ways back from one index


def is_linear(*items: Term | Condition) -> bool:
    """Return whether no names are multiplied, and none is a divisor."""
    atoms = atoms_within(*items)
    inner = [each for atom in atoms for each in (atom.condition, *atom.operands)]
    terms = [term for item in (*items, *inner) for term in terms_in(item)]
    return all(len(term.parts[0][0]) == 1 for term in terms) and all(
        isinstance(atom.operands[1], int) for atom in atoms if atom.operator in ("//", "%")
    )


def _is_simple(condition: Condition) -> bool:
    """Return whether a condition is one test of a weighted sum of names."""
    return isinstance(condition, Test) and all(
        len(monomial) == 1 and monomial[0].operator == "name"
        for monomial, _ in condition.term.parts
    )


def _without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    rest = list(monomial)
    for atom in factors:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def _long_division(a: Term, b: Term) -> Term:
    """Return a q such that no part of `a - q * b` is a multiple of the first part of `b`."""
    factors, scale = ((), b) if isinstance(b, int) else b.parts[0]
    quotient: Term = 0
    while isinstance(a, Polynomial):
        parts = [
            (_without(m, factors), weight // scale) for m, weight in a.parts if weight % scale == 0
        ]
        step = summed([(monomial, weight) for monomial, weight in parts if monomial is not None])
        if step == 0:
            break
        quotient, a = quotient + step, a - step * b
    return quotient


class Facts:
    """What is known of some names, as the `Knowledge` that `element_at` needs.

    `lengths` are those of all the arrays in question. The methods take terms in the names that were
    given, and return them in the new names. `values` and `meanings` lead between the two.
    """

    def __init__(self, known: Condition, lengths: Iterable[Term], *, solves: bool = True) -> None:
        self.values: dict[str, Term] = {}  # of each name that was replaced
        self.meanings: dict[str, Term] = {}  # of each new name, in the names before it
        # That a length fits 64 bits is of no use here, and may be a test of a product.
        facts = [c for c in conjuncts(known) if not isinstance(c, Test) or c.term.constant < 2**62]
        self.known = self._base = all_of(*facts)
        self._done: dict[Atom, Term] = {}
        self._steps = [0]
        self._lengths = list(dict.fromkeys(lengths))
        for _ in range(_MAX_REPLACEMENTS):
            self._simplify()
            if self.known is False or not (
                (solves and self._solve_equation()) or self._split_name()
            ):
                break
        self._simplify()
        self._lengths = list(dict.fromkeys(map(self.term, self._lengths)))

    # ---- Replacing names ----

    def _simplify(self) -> None:
        """Simplify the other facts by the simple ones, which stay, so that no fact is lost."""
        while True:
            simple = all_of(*filter(_is_simple, conjuncts(self.known)))
            self._rebase(simple)
            others = [self.condition(c) for c in conjuncts(self.known) if not _is_simple(c)]
            self.known = all_of(simple, *others)
            if not any(_is_simple(c) and c not in conjuncts(simple) for c in conjuncts(self.known)):
                break
        self._rebase(self.known)

    def _rebase(self, base: Condition) -> None:
        self._base, self._done = base, {}

    def _replace(self, atom: Atom, term: Term, facts: Condition = True) -> None:
        substitution = Substitution({atom.name: term})
        self.values = {name: substitution.term(value) for name, value in self.values.items()}
        self.values[atom.name] = term
        keeps_sign = atom.span[0] < 0 or at_least(term, 0)
        self.known = all_of(substitution.condition(self.known), keeps_sign, facts)

    def _solve_equation(self) -> bool:
        """Replace one name that the facts give in terms of others, if there is one."""
        tests = [each.term for each in conjuncts(self.known) if isinstance(each, Test)]
        for term in tests:
            is_small = term.constant == 0 and span_of(-term)[0] >= 0
            if (
                is_small
                or -term in tests
                or (
                    len(term.parts) == 1
                    and abs(term.constant) < FAR
                    and holds(at_least(0, term), self.known)
                )
            ):
                for (atom, *others), weight in reversed(term.parts):
                    rest = term - of_atom(atom) * weight
                    is_alone = not others and abs(weight) == 1 and atom.operator == "name"
                    if is_alone and atom.name not in names_in(rest):
                        self._replace(atom, rest * -weight)
                        return True
        return False

    def _split_name(self) -> bool:
        """Replace one name that is divided by a quotient and a remainder, if there is one."""
        for atom in atoms_within(self.known, *map(self.term, self._lengths)):
            if atom.operator != "//":
                continue
            dividend, divisor = atom.operands
            for (name, *others), weight in (
                dividend.parts if isinstance(dividend, Polynomial) else ()
            ):
                is_alone = not others and weight == 1 and name.operator == "name"
                is_done = name.name in self.meanings and name.name.endswith("%")
                if (
                    is_alone
                    and not is_done
                    and name.name not in names_in(divisor, dividend - of_atom(name))
                    and self._follows(divisor - 1)
                ):
                    count = len(self.meanings)
                    quotient = hidden(f"{count}/", is_signed=name.span[0] < 0)
                    rest = hidden(f"{count}%")
                    whole = floor_divide(of_atom(name), divisor)
                    self.meanings[str(sole_name(quotient))] = whole
                    self.meanings[str(sole_name(rest))] = OPERATIONS["%"](of_atom(name), divisor)
                    self._replace(name, quotient * divisor + rest, at_least(divisor - 1, rest))
                    return True
        return False

    def in_given_names(self, condition: Condition) -> Condition:
        for name, meaning in reversed(self.meanings.items()):
            condition = Substitution({name: meaning}).condition(condition)
        return condition

    # ---- Simplifying ----

    def assuming(self, condition: Condition) -> Self:
        self._steps[0] += 1
        if self._steps[0] > _MAX_STEPS:
            raise TooComplexError(f"an element may be followed through {_MAX_STEPS:,} steps")
        more = copy.copy(self)
        more.known = all_of(self.known, condition)
        return more

    def _follows(self, term: Term) -> bool:
        """Return True only if a term is at least 0."""
        condition = at_least(term, 0)
        return condition in conjuncts(self.known) or holds(condition, self.known)

    def settle(self, condition: Condition) -> Condition:
        if holds(condition, self.known):
            return True
        return False if holds(negate(condition), self.known) else condition

    def term(self, term: Term) -> Term:
        return with_atoms(term, self._atom)

    def _atom(self, atom: Atom) -> Term:
        if atom.operator == "name":
            return self.values.get(atom.name, of_atom(atom))
        if atom not in self._done:
            # The result is kept for every way through a map, so it may use only what all know.
            base = copy.copy(self)
            base.known = self._base
            self._done[atom] = base._operate(atom)
        return self._done[atom]

    def _operate(self, atom: Atom) -> Term:
        if atom.operator == "if":
            condition = self.condition(atom.condition)
            if isinstance(condition, bool):
                return self.term(atom.operands[not condition])
            return choose(condition, *map(self.term, atom.operands))
        operands = list(map(self.term, atom.operands))
        if atom.operator in ("min", "max"):
            sign = 1 if atom.operator == "max" else -1
            for each in operands:
                if all(self._follows((each - other) * sign) for other in operands):
                    return each
        elif self._follows(operands[1] - 1):
            quotient = self.divide(*operands)
            return quotient if atom.operator == "//" else operands[0] - quotient * operands[1]
        elif operands[1] == 0:
            return 0  # The term is not defined, so any value will do.
        return OPERATIONS[atom.operator](*operands)

    def condition(self, condition: Condition) -> Condition:
        """Return a condition in the new names, with as few products and open tests as may be."""
        if isinstance(condition, Join):
            return joined(condition.needs_all, map(self.condition, condition.parts))
        if not isinstance(condition, Test):
            return condition
        return self._test(self.term(condition.term))

    def _test(self, term: Term) -> Condition:
        test = at_least(term, 0)
        if not isinstance(test, Test):
            return test
        if len(test.term.parts[0][0]) > 1 and (factored := self._by_factors(test.term)) is not None:
            return factored
        if holds(test, self._base):
            return True
        return False if holds(negate(test), self._base) else test

    def _by_factors(self, term: Polynomial) -> Condition | None:
        """Return `term >= 0` as tests of the factors of its products, if it has that form."""
        ranges = known_ranges(self._base)
        unsigned = {atom for atom in term.atoms() if span_of(of_atom(atom), ranges)[0] >= 0}
        weights = [weight for _, weight in term.parts]
        if unsigned.issuperset(term.atoms()):
            fills = [all_of(*[self._test(of_atom(a) - 1) for a in m]) for m, _ in term.parts]
            if 0 < -term.constant <= min(weights):
                return any_of(*fills)
            if 0 <= term.constant < -max(weights):
                return negate(any_of(*fills))
        shared = unsigned.intersection(*[monomial for monomial, _ in term.parts])
        if shared and term.constant in (0, -1):
            factor = of_atom(min(shared))
            rest = exact_quotient(term - term.constant, factor)
            assert rest is not None
            if term.constant == 0:
                return any_of(self._test(-factor), self._test(rest))
            return all_of(self._test(factor - 1), self._test(rest - 1))
        return None

    def divide(self, a: Term, b: Term) -> Term:
        """Return `a // b`, where `b` is at least 1, in a form that equal quotients mostly share."""
        if isinstance(b, int) and b < 1:
            return 0  # No index reaches this place.
        if (exact := self._cancel(a, b)) is not None:
            return exact
        quotient = _long_division(a, b)
        rest = a - quotient * b
        for factor, other in self._factors(rest, b):
            if (part := self._cancel(rest, factor)) is not None:
                return quotient + self.divide(part, other)
        for (atom, *others), weight in rest.parts if isinstance(rest, Polynomial) else ():
            if weight == 1 and not others and atom.operator == "//":
                dividend, divisor = atom.operands
                if self._follows(divisor - 1):  # (x // d + y) // b is (x + y * d) // (d * b).
                    merged = dividend + (rest - of_atom(atom)) * divisor
                    return quotient + floor_divide(merged, divisor * b)
        return quotient + floor_divide(rest, b)

    def _cancel(self, a: Term, b: Term) -> Term | None:
        """Return `a // b` if that needs no division."""
        quotient = _long_division(a, b)
        rest = a - quotient * b
        if isinstance(rest, int) and isinstance(b, int):
            return quotient + rest // b
        near = (rest if isinstance(rest, int) else rest.constant) // b if isinstance(b, int) else 0
        for more in (near, near - 1, near + 1):
            if self._follows((more + 1) * b - 1 - rest) and self._follows(rest - more * b):
                return quotient + more
        return None

    def _factors(self, a: Term, b: Term) -> Iterator[tuple[Term, Term]]:
        """Yield ways to write `b` as a product of two positive terms, the first a stride of `a`."""
        strides = list(self._lengths)
        for monomial, weight in a.parts if isinstance(a, Polynomial) else ():
            if isinstance(b, int):
                strides.append(math.gcd(weight, b))
            elif len(b.parts) == 1 and b.constant == 0:
                shared = tuple([atom for atom in dict.fromkeys(monomial) if atom in b.parts[0][0]])
                strides.append(summed([(shared, math.gcd(weight, b.parts[0][1]))]))
        for stride in dict.fromkeys(strides):
            if stride not in (0, 1, b) and _long_division(a, stride) != 0:
                other = exact_quotient(b, stride)
                if other is not None and self._follows(stride - 1):
                    yield stride, other

"""This module simplifies terms by what is known of their names, until little is left that is not
linear. A solver is good at linear arithmetic, and soon lost in products and quotients of names.

- A quotient cancels against a product: `(i * w + j) // w` is `i` where `0 <= j < w`.
- So does a test: there `i * w + j < h * w` is `i < h`.
- A common factor comes out: `min(h * w, k * w)` is `w * min(h, k)`.
- A test of a product becomes tests of its factors: `r * w == 0` is `r == 0 or w == 0`.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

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
    choose,
    conjuncts,
    exact_quotient,
    floor_divide,
    joined,
    negate,
    of_atom,
    product,
    span_of,
    summed,
)
from pyslice._terms.rewriting import with_atoms
from pyslice._terms.shortening import holds, known_ranges

_MAX_STEPS = 20_000  # through the primitives, on all the ways back from one index


def parts_of(term: Term) -> tuple[tuple[Monomial, int], ...]:
    return term.parts if isinstance(term, Polynomial) else ()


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


def _exactly(a: Term, b: Term) -> Term:
    quotient = exact_quotient(a, b)
    assert quotient is not None
    return quotient


class Simplifier:
    """Rewrites terms where `known` holds. It is the `Knowledge` that `element_at` needs on names.

    It puts `values` in the place of names. `lengths` are those of the arrays in question, which are
    the likeliest strides. A quotient by 0 is given any value, so nothing may depend on one.
    """

    def __init__(
        self, known: Condition, values: Mapping[str, Term], lengths: Iterable[Term] = ()
    ) -> None:
        self.known, self.values, self.lengths = known, values, list(lengths)
        self._root = self  # It knows only what is true on every way back through a map.
        self._atoms: dict[Atom, Term] = {}
        self._tests: dict[Term, Condition] = {}
        self._steps = 0

    def assuming(self, condition: Condition) -> Self:
        self._root._steps += 1
        if self._root._steps > _MAX_STEPS:
            raise TooComplexError(f"an element may be followed through {_MAX_STEPS:,} steps")
        more = copy.copy(self)
        more.known, more._tests = all_of(self.known, condition), {}
        return more

    def follows(self, term: Term) -> bool:
        """Return True only if a term is at least 0."""
        condition = at_least(term, 0)
        if isinstance(condition, bool):
            return condition
        low, high = span_of(term, known_ranges(self.known))
        if low >= 0 or high < 0:
            return low >= 0
        return condition in conjuncts(self.known) or holds(condition, self.known)

    # ---- Terms ----

    def term(self, term: Term) -> Term:
        return with_atoms(term, self._atom)

    def _atom(self, atom: Atom) -> Term:
        if atom.operator == "name":
            return self.values.get(atom.name, of_atom(atom))
        if atom not in self._atoms:
            self._atoms[atom] = self._root._operate(atom)
        return self._atoms[atom]

    def _operate(self, atom: Atom) -> Term:
        if atom.operator == "if":
            condition = self.condition(atom.condition)
            if isinstance(condition, bool):
                return self.term(atom.operands[not condition])
            factor, (a, b) = self._factored(list(map(self.term, atom.operands)))
            return factor * choose(condition, a, b)
        operands = list(map(self.term, atom.operands))
        if atom.operator in ("min", "max"):
            sign = 1 if atom.operator == "max" else -1
            for each in operands:
                if all(self._test((each - other) * sign) is True for other in operands):
                    return each
            factor, rests = self._factored(operands)
            return factor * OPERATIONS[atom.operator](*rests)
        if self._test(operands[1] - 1) is True:
            quotient = self.divide(*operands)
            return quotient if atom.operator == "//" else operands[0] - quotient * operands[1]
        return 0 if operands[1] == 0 else OPERATIONS[atom.operator](*operands)

    def _factored(self, terms: list[Term]) -> tuple[Term, list[Term]]:
        """Return a factor of all the terms that is not negative, and what is left of each."""
        constants = [term if isinstance(term, int) else term.constant for term in terms]
        parts = [part for term in terms for part in parts_of(term)]
        factor: Term = math.gcd(*constants, *[weight for _, weight in parts]) or 1
        if not any(constants) and any(len(monomial) > 1 for monomial, _ in parts):
            shared = [atom for atom in parts[0][0] if all(atom in each for each, _ in parts)]
            factor *= product(a for a in map(of_atom, dict.fromkeys(shared)) if self.follows(a))
        return factor, [_exactly(term, factor) for term in terms]

    # ---- Conditions ----

    def condition(self, condition: Condition) -> Condition:
        """Return a condition with `values` in it, and with as few products and tests as may be."""
        if isinstance(condition, Join):
            return joined(condition.needs_all, map(self.condition, condition.parts))
        return self._test(self.term(condition.term)) if isinstance(condition, Test) else condition

    def settle(self, condition: Condition) -> Condition:
        """Simplify a condition that has `values` in it already."""
        if isinstance(condition, Join):
            return joined(condition.needs_all, map(self.settle, condition.parts))
        return self._test(condition.term) if isinstance(condition, Test) else condition

    def _test(self, term: Term) -> Condition:
        """Return the condition `term >= 0`."""
        test = at_least(term, 0)
        if not isinstance(test, Test):
            return test
        if test.term not in self._tests:
            simpler = None
            if len(test.term.parts[0][0]) > 1:
                simpler = self._by_stride(test.term)
                simpler = self._by_factors(test.term) if simpler is None else simpler
            if simpler is None:
                simpler = self.follows(test.term) or (not self.follows(-1 - test.term) and test)
            self._tests[test.term] = simpler
        return self._tests[test.term]

    def _by_stride(self, term: Polynomial) -> Condition | None:
        """Return `term >= 0` as `term // stride >= 0`, if there is a stride that cancels."""
        products = [monomial for monomial, _ in term.parts if len(monomial) > 1]
        shared = [of_atom(atom) for atom in products[0] if all(atom in each for each in products)]
        for stride in dict.fromkeys([*shared, *self.lengths]):
            if isinstance(stride, int) or _long_division(term, stride) == 0:
                continue
            if self.follows(stride - 1) and (quotient := self._cancel(term, stride)) is not None:
                return self._test(quotient)
        return None

    def _by_factors(self, term: Polynomial) -> Condition | None:
        """Return `term >= 0` as tests of the factors of its products, if it has that form."""
        ranges = known_ranges(self.known)
        unsigned = {atom for atom in term.atoms() if span_of(of_atom(atom), ranges)[0] >= 0}
        weights = [weight for _, weight in term.parts]
        needs_one, needs_none = (
            0 < -term.constant <= min(weights),
            0 <= term.constant < -max(weights),
        )
        if unsigned.issuperset(term.atoms()) and (needs_one or needs_none):
            fills = [all_of(*[self._test(of_atom(a) - 1) for a in m]) for m, _ in term.parts]
            return any_of(*fills) if needs_one else negate(any_of(*fills))
        shared = unsigned.intersection(*[monomial for monomial, _ in term.parts])
        if not shared or term.constant not in (0, -1):
            return None
        factor = of_atom(min(shared))
        rest = _exactly(term - term.constant, factor)
        if term.constant == 0:
            return any_of(self._test(-factor), self._test(rest))
        return all_of(self._test(factor - 1), self._test(rest - 1))

    # ---- Quotients ----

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
        if isinstance(b, int):
            return quotient + floor_divide(rest, b)
        for least in (0, -1):  # A sum or a difference of two remainders has one of two quotients.
            if self.follows((least + 2) * b - 1 - rest) and self.follows(rest - least * b):
                return quotient + least + choose(self._test(rest - (least + 1) * b), 1, 0)
        if isinstance(rest, Polynomial) and rest.parts[0][1] < 0:
            # A reversed index, `-1 - p`, is divided by way of the very atom that `p` is.
            return quotient - 1 - self._merged(-1 - rest, b)
        return quotient + self._merged(rest, b)

    def _merged(self, a: Term, b: Term) -> Term:
        """Return `a // b`, with `(x // d + y) // b` as `(x + y * d) // (d * b)`."""
        for (atom, *others), weight in parts_of(a):
            if weight == 1 and not others and atom.operator == "//":
                dividend, divisor = atom.operands
                if self.follows(divisor - 1):
                    return floor_divide(dividend + (a - of_atom(atom)) * divisor, divisor * b)
        return floor_divide(a, b)

    def _cancel(self, a: Term, b: Term) -> Term | None:
        """Return `a // b` if that needs no division."""
        quotient = _long_division(a, b)
        rest = a - quotient * b
        if isinstance(rest, int) and isinstance(b, int):
            return quotient + rest // b
        near = (rest if isinstance(rest, int) else rest.constant) // b if isinstance(b, int) else 0
        for more in (near, near - 1, near + 1):
            if self.follows(rest - more * b) and self.follows((more + 1) * b - 1 - rest):
                return quotient + more
        return None

    def _factors(self, a: Term, b: Term) -> Iterator[tuple[Term, Term]]:
        """Yield ways to write `b` as a product of two positive terms, the first a stride of `a`."""
        strides = list(self.lengths)
        for monomial, weight in parts_of(a):
            if isinstance(b, int):
                strides.append(math.gcd(weight, b))
            elif len(b.parts) == 1 and b.constant == 0:
                shared = tuple([atom for atom in dict.fromkeys(monomial) if atom in b.parts[0][0]])
                strides.append(summed([(shared, math.gcd(weight, b.parts[0][1]))]))
        for stride in dict.fromkeys(strides):
            if stride not in (0, 1, b) and _long_division(a, stride) != 0:
                other = exact_quotient(b, stride)
                if other is not None and self.follows(stride - 1):
                    yield stride, other

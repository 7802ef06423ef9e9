"""What is known of a model's named lengths: their ranges, and what its nodes need of them."""

from __future__ import annotations

import bisect
import contextlib
from collections.abc import Iterator, Sequence, Set

from pyslice._shapes.scope import Scope
from pyslice._terms.algebra import (
    Condition,
    Ranges,
    Span,
    Term,
    Test,
    all_of,
    at_least,
    choose,
    conjuncts,
    constant_divisor,
    equal,
    names_in,
    of_atom,
    sole_name,
    span_of,
    within,
)
from pyslice._terms.lattice import shorten_quickly
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds

# Exporters write "to the end" as 2**31 - 1 or more, so a length is taken to be under that.
MAX_LENGTH = 2**31 - 2
USUAL: Span = (0, MAX_LENGTH)
_ORDINARY = 1024
_MOST_FACTS = 8  # for each name, since they serve only to keep lengths short


class Known:
    def __init__(
        self, ranges: Ranges, facts: Sequence[Condition] = (), caches: Set[str] = frozenset()
    ) -> None:
        self._caches = caches
        self._ranges = dict(ranges)
        self._facts: dict[str, tuple[Condition, ...]] = {}
        self._given: dict[frozenset[str], Condition] = {}
        for fact in facts:
            self.assume(fact)

    def range_of(self, name: str) -> Span:
        return self._ranges.get(name, USUAL)

    def ranges_of(self, names: frozenset[str]) -> dict[str, Span]:
        return {name: self.range_of(name) for name in sorted(names)}

    def facts_of(self, names: frozenset[str]) -> list[Condition]:
        return list(dict.fromkeys(f for name in sorted(names) for f in self._facts.get(name, ())))

    def given(self, *items: Term | Condition) -> Condition:
        names = names_in(*items)
        if names not in self._given:
            facts = self.facts_of(names)
            self._given[names] = all_of(within(self.ranges_of(names | names_in(*facts))), *facts)
        return self._given[names]

    def scope(self, shape: Sequence[Term], *others: Term) -> Scope:
        given = self.given(*shape, *others)
        unsure = (n for n in shape if not isinstance(n, int) and not sole_name(n))
        lengths = (
            all_of(self.span(n)[0] >= 0 or at_least(n, 0), at_least(MAX_LENGTH, n)) for n in unsure
        )
        return Scope(
            tuple(shape), all_of(given, *lengths), self.ranges_of(names_in(*shape, *others))
        )

    def span(self, term: Term) -> Span:
        return span_of(term, self.ranges_of(names_in(term)))

    def holds(self, condition: Condition) -> bool:
        return condition if isinstance(condition, bool) else holds(condition, self.given(condition))

    def holds_at_first(self, condition: Condition) -> bool:
        """Whether it holds where each name has its least value."""
        lows = {name: self.range_of(name)[0] for name in names_in(condition)}
        return Substitution(lows).condition(condition) is True

    def allows_empty_caches(self, condition: Condition) -> bool:
        """Whether it holds on a decoder's first step, with ordinary lengths otherwise."""
        values = {}
        for name, (low, high) in self.ranges_of(names_in(condition)).items():
            values[name] = low if name in self._caches else min(max(low, _ORDINARY), high)
        return Substitution(values).condition(condition) is True

    def at_least(self, a: Term, b: Term) -> bool:
        """True only if it is shown."""
        low, high = self.span(a - b)
        return low >= 0 or (high >= 0 and self.holds(at_least(a, b)))

    def equal(self, a: Term, b: Term) -> bool:
        return a == b or self.holds(equal(a, b))

    def short(self, term: Term) -> Term:
        return term if isinstance(term, int) else shorten_quickly(term, self.given(term))

    def choose(self, condition: Condition, a: Term, b: Term) -> Term:
        return self.short(choose(condition, a, b))

    def assume(self, condition: Condition) -> None:
        """For what must hold if the model is to run. What cannot is left to its node to refuse."""
        for each in conjuncts(condition):
            if (
                isinstance(each, bool)
                or self.holds(each)
                or holds(False, all_of(self.given(each), each))
            ):
                continue
            if not (isinstance(each, Test) and self._narrow(each)):
                for name in names_in(each):
                    self._facts[name] = (*self._facts.get(name, ()), each)[:_MOST_FACTS]
            self._given.clear()

    def _narrow(self, test: Test) -> bool:
        """Whether the test could be put as ranges."""
        (monomial, weight), *others = test.term.parts
        factors = [of_atom(atom) for atom in monomial]
        is_product = len(factors) > 1 and not others and (weight, test.term.constant) == (1, -1)
        if is_product and all(self.at_least(factor, 0) for factor in factors):
            self.assume(all_of(*[at_least(factor, 1) for factor in factors]))
            return True
        name, *more = names_in(test)
        if more or not (_grows(test.term) or _grows(-test.term)):
            return False
        low, high = self.range_of(name)
        is_rising = _grows(test.term)

        def is_past(value: int) -> bool:
            return Substitution({name: value}).condition(test) == is_rising

        edge = low + bisect.bisect(range(low, high + 1), False, key=is_past)
        self._ranges[name] = (min(edge, high), high) if is_rising else (low, max(edge - 1, low))
        return True

    @contextlib.contextmanager
    def supposing(self) -> Iterator[None]:
        """For nodes that may not run: what is assumed within is forgotten after."""
        saved = dict(self._ranges), dict(self._facts)
        try:
            yield
        finally:
            self._ranges, self._facts = saved
            self._given.clear()


def _grows(term: Term) -> bool:
    """Whether it never falls as a name rises."""
    return isinstance(term, int) or all(
        weight > 0
        and not others
        and (atom.operator in ("name", "min", "max") or constant_divisor(atom))
        and all(map(_grows, atom.operands))
        for (atom, *others), weight in term.parts
    )

"""What is known of a model's named lengths, and what is assumed of them.

A rule calls `need` with a condition without which the model fails, such as that a convolution's
window fits. Anything else that a claim rests on is an assumption, which is recorded here so that
the report can list it.
"""

from __future__ import annotations

import bisect
import contextlib
import copy
import itertools
from collections.abc import Iterator, Sequence, Set
from typing import Self

from pyslice._graphs.onnx.widths import MAX_LENGTH, fits, ordinary_ranges
from pyslice._pyslice import MAX_RANK
from pyslice._shapes.scope import Scope
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Ranges,
    Span,
    Term,
    Test,
    all_of,
    any_of,
    at_least,
    atoms_within,
    between,
    choose,
    conjuncts,
    constant_divisor,
    equal,
    named,
    names_in,
    negate,
    of_atom,
    sole_name,
    span_of,
    within,
)
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds, shorten, shorten_conditions

_ANY_LENGTH: Span = (0, MAX_LENGTH)
TYPICAL_LENGTH = 1024
_MOST_FACTS = 8  # for each name; more would cost time, and facts serve only to shorten lengths
_RECENT_LENGTHS = 4
_MOST_CASES_TO_SHORTEN = 7  # each doubles the search, which then seldom finds anything


def count_cases(term: Term) -> int:
    """Return how many times a term chooses, by a `min`, a `max` or a conditional."""
    if isinstance(term, int) or not any(atom.is_piecewise for atom in term.atoms()):
        return 0
    return sum(atom.operator in ("min", "max", "if") for atom in atoms_within(term))


class Known:
    """The range of each name, and the other conditions on the names that are known to hold.

    `limits` are the ranges that the user gave, and `dims` are the names of the inputs' dims.
    `caches` are those of them that are often 0, as a decoder's past length is on its first step.
    """

    def __init__(
        self, limits: Ranges, dims: Set[str] = frozenset(), caches: Set[str] = frozenset()
    ) -> None:
        self.limits, self._dims, self._caches = limits, dims, caches
        self.assumed: dict[Condition, str] = {}  # each with the kind that the report gives it
        self.exact_up_to: dict[str, int] = {}  # past these, the model's numbers round or wrap
        # These lengths fit a type only because every length is assumed to be under 2**31.
        self.short_lengths: dict[Term, None] = {}
        self._lengths: dict[Term, None] = {}  # those of the model's tensors, oldest first
        self._ranges = dict(limits)
        self._facts: dict[str, tuple[Condition, ...]] = {}
        self._given: dict[frozenset[str], Condition] = {}

    def about(self, names: frozenset[str]) -> Known:
        """Return what is known and assumed of these names alone, to start another pass from."""
        known = Known(self.limits, self._dims, self._caches)
        known._ranges = self.ranges_of(names)
        known.assumed = dict(self.assumed)
        known.exact_up_to = {k: most for k, most in self.exact_up_to.items() if k in names}
        known.short_lengths = {n: None for n in self.short_lengths if names_in(n) <= names}
        known.learn(all_of(*[fact for fact in self.facts_of(names) if names_in(fact) <= names]))
        return known

    def copy(self) -> Self:
        """Return a copy that learns and assumes by itself."""
        other = copy.copy(self)
        other.assumed, other.exact_up_to = dict(self.assumed), dict(self.exact_up_to)
        other.short_lengths, other._lengths = dict(self.short_lengths), dict(self._lengths)
        other._ranges, other._facts, other._given = dict(self._ranges), dict(self._facts), {}
        return other

    def range_of(self, name: str) -> Span:
        return self._ranges.get(name, _ANY_LENGTH)

    def ranges_of(self, names: frozenset[str]) -> dict[str, Span]:
        return {name: self.range_of(name) for name in sorted(names)}

    def facts_of(self, names: frozenset[str]) -> list[Condition]:
        """Return what is known of these names besides their ranges."""
        return list(dict.fromkeys(f for name in sorted(names) for f in self._facts.get(name, ())))

    def given(self, *items: Term | Condition) -> Condition:
        """Return all that is known of the names in these items."""
        names = names_in(*items)
        if names not in self._given:
            facts = self.facts_of(names)
            self._given[names] = all_of(within(self.ranges_of(names | names_in(*facts))), *facts)
        return self._given[names]

    def scope(self, shape: Sequence[Term], *others: Term) -> Scope:
        """Return the scope of a tensor of this shape, with the names of the other terms too."""
        conditions = [self.given(*shape, *others)]
        for length in shape:
            if not isinstance(length, int) and not sole_name(length):
                if self.span(length)[0] < 0:
                    conditions.append(at_least(length, 0))
                conditions.append(at_least(MAX_LENGTH, length))
        return Scope(tuple(shape), all_of(*conditions), self.ranges_of(names_in(*shape, *others)))

    def span(self, term: Term) -> Span:
        return span_of(term, self.ranges_of(names_in(term)))

    def holds(self, condition: Condition) -> bool:
        """Return True only if the condition is shown to hold."""
        return condition if isinstance(condition, bool) else holds(condition, self.given(condition))

    def allows_empty_caches(self, condition: Condition) -> bool:
        """Return whether the condition holds with empty caches, and typical lengths otherwise."""
        values = {}
        for name, (low, high) in self.ranges_of(names_in(condition)).items():
            values[name] = low if name in self._caches else min(max(low, TYPICAL_LENGTH), high)
        return Substitution(values).condition(condition) is True

    def at_least(self, a: Term, b: Term) -> bool:
        """Return True only if `a >= b` is shown to hold."""
        low, high = self.span(a - b)
        return low >= 0 or (high >= 0 and self.holds(at_least(a, b)))

    def equal(self, a: Term, b: Term) -> bool:
        return a == b or self.holds(equal(a, b))

    def short(self, term: Term) -> Term:
        """Return the term in a form that is as short as what is known allows."""
        if isinstance(term, int) or count_cases(term) > _MOST_CASES_TO_SHORTEN:
            return term
        return shorten(term, self.given(term))

    def choose(self, condition: Condition, a: Term, b: Term) -> Term:
        return self.short(choose(condition, a, b))

    def familiar(self, dims: Sequence[Term | None]) -> Lengths | None:
        """Return the dims if they need no check, being few, and small or those of other tensors."""
        seen = self._lengths
        shape = [
            n
            for n in dims
            if n is not None and (n <= MAX_LENGTH if isinstance(n, int) else n in seen)
        ]
        return tuple(shape) if len(shape) == len(dims) <= MAX_RANK else None

    def earlier_form(self, length: Term) -> Term:
        """Return a recent length that is shown to be the same as this intricate one, or else it.

        Where each layer computes its bounds from the last, the terms would otherwise keep growing.
        """
        if length in self._lengths or count_cases(length) < 2:
            return length
        names = names_in(length)
        for other in itertools.islice(reversed(self._lengths), _RECENT_LENGTHS):
            if names_in(other) == names and count_cases(other) and self.equal(length, other):
                return other
        return length

    def note_lengths(self, shape: Sequence[Term]) -> None:
        """Record that these terms are the lengths of a tensor, and so are at most MAX_LENGTH."""
        self._lengths.update((n, None) for n in shape if not isinstance(n, int))

    def confines(self, term: Term, numbers: Span) -> bool:
        """Return whether the term stays among these numbers, if need be by an assumption.

        For example, `1000 * seq` fits in int32 if `seq` is at most 2,147,483, and `exact_up_to`
        then records that. This is never assumed of a name to which the user has given a range.
        """
        ranges, (low, high) = self.ranges_of(names_in(term)), numbers
        if fits(term, ranges, numbers) or self.holds(between(low, term, high)):
            return True
        if term in self._lengths and high >= MAX_LENGTH:
            self.short_lengths[term] = None
            return True
        if not fits(term, ordinary_ranges(ranges, self.limits), numbers):
            return False

        def capped(most: int) -> Ranges:
            free = ((name, span) for name, span in ranges.items() if name not in self.limits)
            return ranges | {name: (a, min(b, max(a, most))) for name, (a, b) in free}

        def is_too_long(most: int) -> bool:
            return not fits(term, capped(most), numbers)

        longest = bisect.bisect(range(MAX_LENGTH), False, key=is_too_long) - 1
        for name, (_, most) in capped(longest).items():
            if most < ranges[name][1]:
                self.exact_up_to[name] = min(most, self.exact_up_to.get(name, most))
        return True

    def is_filled(self, length: Term) -> bool:
        """Return whether a length is not 0, if need be by assuming that the inputs are not empty.

        That is never assumed of a cache, nor of a name to which the user has given a range.
        """
        if self.at_least(length, 1):
            return True
        names = sorted((names_in(length) & self._dims) - self._caches - self.limits.keys())
        wanted = [at_least(named(name), 1) for name in names if not self.range_of(name)[0]]
        if not wanted or not holds(at_least(length, 1), all_of(self.given(length), *wanted)):
            return False
        self._assume("nonempty", wanted)
        return True

    def assume_long_enough(self, condition: Condition) -> None:
        """Assume a condition that only lengths of 0 and 1 break, on the terms of `is_filled`."""
        names = names_in(condition)
        if not names <= self._dims - self._caches - self.limits.keys():
            return
        if holds(condition, all_of(self.given(condition), *[at_least(named(k), 2) for k in names])):
            self._assume("nonempty", shorten_conditions(condition, self.given(condition)))

    def assume_in_table(self, condition: Condition) -> None:
        """Assume the condition if it fails only on long inputs, as where a table has run out."""
        names = names_in(condition)
        lows = {name: self.range_of(name)[0] for name in names}
        if not names <= self._dims or Substitution(lows).condition(condition) is not True:
            return
        ends = shorten_conditions(condition, self.given(condition))
        if all(isinstance(end, Test) and _grows(-end.term) for end in ends):
            self._assume("tables", ends)

    def assume_not_emptied(self, length: Term, part: Term) -> bool:
        """Assume that a slice, of the length `part`, is not empty where `length` is 1.

        Only there could it change a length that it is broadcast with, if it is never the longer.
        Return False where nothing is assumed, because the lengths are not those of the inputs.
        """
        condition = any_of(at_least(part, 1), negate(equal(length, 1)))
        if not names_in(condition) <= self._dims or self.holds(negate(condition)):
            return False
        # It is not learned, since it would shorten nothing else and slow everything down.
        ends = shorten_conditions(condition, self.given(condition))
        self.assumed.update(dict.fromkeys(ends, "tables"))
        return True

    def _assume(self, kind: str, conditions: Sequence[Condition]) -> None:
        self.assumed.update(dict.fromkeys(conditions, kind))
        self.learn(all_of(*conditions))

    def need(self, condition: Condition) -> None:
        """Record what must hold if the current node is to run. False means that it never does."""
        self.learn(condition)

    def cannot_tell(self, reason: str) -> None:
        """Say that the current node may need more than was stated. Only `Gatherer` keeps this."""

    def learn(self, condition: Condition) -> None:
        """Take the condition to be true from here on.

        A condition that can never hold is ignored, since anything would follow from it.
        """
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
        """Narrow the ranges to where the test holds. Return False if ranges cannot express it."""
        (monomial, weight), *others = test.term.parts
        factors = [of_atom(atom) for atom in monomial]
        is_product = len(factors) > 1 and not others and (weight, test.term.constant) == (1, -1)
        if is_product and all(self.at_least(factor, 0) for factor in factors):
            self.learn(all_of(*[at_least(factor, 1) for factor in factors]))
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
    def supposing(self, given: Condition = True, *, is_certain: bool = False) -> Iterator[None]:
        """Forget afterwards what is learned inside. This is for nodes that may not run.

        They run only where `given` holds, which is known inside. With `is_certain` they run
        wherever it does, and otherwise the data has a say too.
        """
        saved, count = (dict(self._ranges), dict(self._facts)), len(self._lengths)
        try:
            self.learn(given)
            yield
        finally:
            self._ranges, self._facts = saved
            while len(self._lengths) > count:
                self._lengths.popitem()
            self._given.clear()


def _grows(term: Term) -> bool:
    """Return True only if the term never falls as a name rises."""
    return isinstance(term, int) or all(
        weight > 0
        and not others
        and (atom.operator in ("name", "min", "max") or constant_divisor(atom))
        and all(map(_grows, atom.operands))
        for (atom, *others), weight in term.parts
    )

"""This module decides whether two tensors are the same, at a cost that depends on where they part.

Both are cut off where they meet, a few elements are compared at sample lengths, and only then is
the question put to `Comparison`.
"""

from __future__ import annotations

import dataclasses
import heapq
import itertools
import random
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Self

import numpy as np

from pyslice._answers import ask
from pyslice._chains import Shape
from pyslice._fusion.proofs.comparing import Comparison, Difference, reachable
from pyslice._fusion.proofs.elements import Element, Read, Value, element_at
from pyslice._fusion.proofs.facts import is_linear
from pyslice._fusion.proofs.maps import (
    Applied,
    Fill,
    Joined,
    Map,
    Reshaped,
    Source,
    Strided,
    Trace,
    as_numbers,
    fill_value,
    operands_of,
)
from pyslice._graphs.onnx.interpret.facts import integers
from pyslice._graphs.onnx.verify.tensors import Data, Tensor, listed, located
from pyslice._terms.algebra import (
    Condition,
    Ranges,
    Term,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    conjuncts,
    equal,
    key_of,
    named,
    names_in,
    negate,
    within,
)
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds

_MAX_MAPS = 400  # between two tensors and the places where they are cut off
_MAX_STEPS = 5000  # on the ways back from one element
_LONGEST_FACT = 200  # characters in its key
_LONGEST_QUESTION = 3000  # likewise, of all the facts that go to the solver if some are long
_HASTY_MAPS = 24  # These two are the limits while `is_hasty` is set.
_HASTY_WORK = 50_000  # steps of the solver
_MAX_LISTED = 64  # elements of a constant that is spelled out
# Each sample gives the names these values in turn. Real models need multiples, or equal lengths.
_SAMPLES = ((2, 3, 4, 5), (2,), (4, 6, 8), (1,), (12,), (2, 64, 96), (24, 48, 72), (1, 224, 224))


class Point:
    """Values of the names, as the `Knowledge` that `element_at` needs."""

    def __init__(self, values: Mapping[str, int]) -> None:
        self.values, self._substitution, self._steps = values, Substitution(values), 0

    def term(self, term: Term) -> Term:
        return integers([self._substitution.term(term)])[0]

    def settle(self, condition: Condition) -> Condition:
        try:
            return self._substitution.condition(condition)
        except ZeroDivisionError:
            return False

    def divide(self, a: Term, b: Term) -> Term:
        dividend, divisor = integers([a, b])
        return dividend // divisor

    def assuming(self, condition: Condition) -> Self:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooComplexError
        return self

    def shape(self, array: Map) -> Shape:
        return tuple(integers(map(self.term, array.shape)))

    def element(self, array: Map, place: Shape) -> tuple[Hashable, ...]:
        """Return a kind, and then a place or arguments. A constant's element is its value."""
        self._steps = 0
        return self._plain(element_at(array, place, self))

    def _plain(self, element: Element) -> tuple[Hashable, ...]:
        ((kind, case),) = element.items()
        if isinstance(kind, Read) and isinstance(kind.key, Data):
            return (Value(fill_value(kind.key.array.item(*integers(case.place)))),)
        if isinstance(kind, Value) and isinstance(kind.value, Term):
            return (Value(self.term(kind.value)),)
        return kind, *case.place, *map(self._plain, case.arguments)

    def difference(self, a: Map, b: Map) -> Difference | None:
        """Compare the shapes and a few elements. None does not mean that the maps are the same."""
        try:
            if (shape := self.shape(a)) != self.shape(b):
                return Difference(self.values)
            draw = random.Random(0).randrange
            for pick in () if 0 in shape else (lambda _: 0, lambda n: n - 1, draw, draw):
                place = tuple(map(pick, shape))
                if self.element(a, place) != self.element(b, place):
                    return Difference(self.values, place=place)
        except (TooComplexError, RecursionError):  # The solver would do no better.
            return Difference(self.values)
        except (LookupError, ZeroDivisionError):  # A length is not known.
            pass
        return None


class Prover:
    """Answers questions about the maps of one trace, in which the inputs' dims have `ranges`."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges, self.trace = ranges, Trace(within(ranges))
        self.missing_solver: ImportError | None = None
        self.is_hasty = False  # It is set while a proof would be of use, but is not needed.
        self._long_facts: dict[Condition, None] = {}
        self._depths: dict[Map, int] = {}
        self._points = []
        for numbers in _SAMPLES:
            pairs = zip(ranges.items(), itertools.cycle(numbers))
            values = {name: min(max(n, low), high) for (name, (low, high)), n in pairs}
            self._points.append(Point(values))

    @property
    def valid(self) -> Condition:
        """This holds wherever the nodes that have been read so far run."""
        return all_of(self.trace.known, *self._long_facts) if self._long_facts else self.trace.known

    def set_long_facts_aside(self, old: Condition) -> None:
        """Keep the long facts among the trace's new ones from slowing each later step."""
        if self.trace.known is not old:
            new = conjuncts(self.trace.known)[len(conjuncts(old)) :]
            self._long_facts |= dict.fromkeys(c for c in new if len(key_of(c)) > _LONGEST_FACT)
            self.trace.known = all_of(old, *[c for c in new if c not in self._long_facts])

    def points(self, known: Condition) -> Iterator[Point]:
        """Yield the samples that the condition does not rule out."""
        return (point for point in self._points if point.settle(known) is not False)

    def depth(self, array: Map) -> int:
        """Return the most steps from a map to a source. Ask this of each tensor as it is made."""
        if array not in self._depths:
            self._depths[array] = 1 + max(map(self.depth, operands_of(array)), default=0)
        return self._depths[array]

    def _cut(self, a: Map, b: Map, stops_at: type | tuple[()]) -> tuple[Map, Map]:
        """Return two maps with a source for each part of this type that they share."""
        order, sides = itertools.count(), {a: 1}
        sides[b] = sides.get(b, 0) | 2
        waiting = sorted([(-self.depth(x), next(order), x) for x in sides])
        opened: list[Map] = []
        while waiting and len(opened) < (_HASTY_MAPS if self.is_hasty else _MAX_MAPS):
            array = heapq.heappop(waiting)[2]
            if sides[array] != 3 or not isinstance(array, stops_at):
                opened.append(array)
                for operand in operands_of(array):
                    if operand not in sides:
                        heapq.heappush(waiting, (-self.depth(operand), next(order), operand))
                    sides[operand] = sides.get(operand, 0) | sides[array]
        make = self.trace.make
        new = {x: make(Source(x.shape, x)) if operands_of(x) else x for x in sides}
        rows = {x: x.key.array for x in sides if isinstance(x, Source) and isinstance(x.key, Data)}
        for array in reversed(opened):
            operands = tuple([new[x] for x in operands_of(array)])
            if stops_at is not Map and (view := self._by_value(array, rows)):
                new[array] = view
            elif isinstance(array, Joined | Applied):
                new[array] = make(dataclasses.replace(array, operands=operands))
            elif operands:
                new[array] = make(dataclasses.replace(array, operand=operands[0]))  # type: ignore[call-arg]
        return new[a], new[b]

    def _by_value(self, array: Map, rows: Mapping[Source, np.ndarray]) -> Map | None:
        """Return a constant as a view of one that is as large, or else spell out a small one."""
        source = array.operand if isinstance(array, Reshaped) else array
        if not isinstance(source, Source) or source not in rows:
            return None
        row, shape = rows[source], as_numbers(array.shape)
        for other in sorted(rows, key=lambda x: -rows[x].size) if shape else ():
            if other is source:
                break
            if rows[other].size > _MAX_LISTED and (
                found := located(row.reshape(shape), rows[other])
            ):
                axes = tuple([(0, step) for step in found[1]])
                return self.trace.make(Strided(array.shape, other, (found[0],), axes))
        return listed(self.trace, row) if array is source and row.size <= _MAX_LISTED else None

    def _search(
        self,
        known: Condition,
        names: frozenset[str],
        find: Callable[[Comparison], Difference | None],
    ) -> list[Difference] | None:
        """Return None for a proof. It is tried first with only the simple facts about `names`."""
        near = [c for c in conjuncts(known) if names_in(c) <= names]
        givens = [all_of(*filter(is_linear, near)), all_of(*near), known]
        found = None
        for given in dict.fromkeys(givens[: 1 if self.is_hasty else None]):
            if self._long_facts and len(key_of(given)) > _LONGEST_QUESTION:
                return []
            terms = {name: named(name) for name in sorted(names | names_in(given))}
            comparison = Comparison(given, terms)
            if self.is_hasty or given != known:
                comparison = Comparison(given, terms, _HASTY_WORK * (1 if self.is_hasty else 10))
            try:
                found = ask(find, comparison)
            except ImportError as error:
                self.missing_solver = error
                return []
            except RecursionError:
                return []
            if found is None:
                return None
        if self.is_hasty or not isinstance(found, Difference):
            return []
        if 0 not in found.values.values():
            return [found]
        # Runtimes refuse some empty tensors, and a difference on full ones says more.
        lengths = [at_least(terms[name], 1) for name in terms if self.ranges.get(name, (0, 0))[1]]
        full = ask(find, Comparison(all_of(known, *lengths), terms))
        return [full, found] if isinstance(full, Difference) else [found]

    def where(self, known: Condition, condition: Condition) -> list[Difference] | None:
        """Return None if a condition never holds, and otherwise values at which it may."""
        if holds(negate(condition), known):
            return None
        return self._search(known, names_in(condition), lambda c: c.where(True, condition))

    def differences(
        self, a: Tensor, b: Tensor, *, is_final: bool = False
    ) -> list[Difference] | None:
        """Return None if two tensors are proved the same, and otherwise where they may differ.

        Only with `is_final` is a difference at a sample followed by a search for a smaller one.
        """
        if a == b:
            return None
        x, y, known = a.fact, b.fact, self.valid
        is_one_type = a.element_type == b.element_type and (a.element_type or a.roots == b.roots)
        if not is_one_type or x.shape is None or y.shape is None:
            return []
        if len(x.shape) != len(y.shape):  # They differ wherever the nodes run.
            return (self.where(known, True) or []) if is_final else []
        point = next(self.points(known), None)
        pairs = list(zip(x.shape, y.shape, strict=True))
        if is_stated := a.is_stated and b.is_stated and x.shape == y.shape:
            if x.values is None or y.values is None or x.values.size == 0:
                is_stated = False
            elif all(isinstance(item, Term) for item in (*x.values.flat, *y.values.flat)):
                pairs = list(zip(x.values.flat, y.values.flat, strict=True))
            else:
                return []
        unequal = any_of(*[negate(equal(m, n)) for m, n in pairs])
        if point and not is_final and point.settle(unequal) is True:
            return [Difference(point.values)]
        found = self.where(known, unequal)
        if found is not None or is_stated:
            return found
        found = []
        tried = set()
        for stops_at in (Map,) if self.is_hasty else (Map, Applied, ()):
            first, second = cut = self._cut(a.map, b.map, stops_at)
            if cut in tried:
                continue
            tried.add(cut)
            if point and (seen := point.difference(first, second)):
                found = [seen]
            elif (found := self._elements(first, second)) is None:
                return None
        if is_final and point and found and found[0].values is point.values:
            return [*(self._elements(first, second) or ()), *found]
        return found

    def _elements(self, a: Map, b: Map) -> list[Difference] | None:
        parts = reachable((a, b))
        terms = [n for x in parts for n in (*x.shape, *getattr(x, "origin", ()))]
        terms += [x.value for x in parts if isinstance(x, Fill) and isinstance(x.value, Term)]
        return self._search(self.valid, names_in(*terms), lambda c: c.elements(a, b, True))

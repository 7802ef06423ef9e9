"""This module compares two maps whose lengths are all numbers, with no solver and no array.

It cuts the result into boxes, in each of which both maps are linear in the index. So it takes time
in line with the number of such boxes, whatever their size.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

from pyslice._chains import Shape
from pyslice._fusion.proofs.elements import Element, differ, element_at
from pyslice._fusion.proofs.maps import Map, as_numbers
from pyslice._terms.algebra import (
    Condition,
    Join,
    Lengths,
    Polynomial,
    Ranges,
    Term,
    Test,
    TooComplexError,
    at_least,
    named,
    names_in,
    span_of,
    summed,
)
from pyslice._terms.rewriting import Substitution

_MAX_STEPS = 200_000  # of all the boxes, through all the primitives


class _Box(NamedTuple):
    """The indices that are linear in some counters, each of which has a range of several values."""

    positions: Lengths
    ranges: Ranges

    def replacing(self, name: str, term: Term, ranges: Ranges) -> _Box:
        """Return the box with a term for one counter. `ranges` has those of the term's counters."""
        fixed = {each: low for each, (low, high) in ranges.items() if low == high}
        substitution = Substitution({name: Substitution(fixed).term(term)})
        kept = {each: span for each, span in self.ranges.items() if each != name}
        kept |= {each: span for each, span in ranges.items() if each not in fixed}
        return _Box(tuple(map(substitution.term, self.positions)), kept)

    def cut(self, name: str, starts: list[int]) -> Iterator[_Box]:
        """Yield the parts of the box that begin where one counter has these values."""
        low, high = self.ranges[name]
        edges = sorted({low, high + 1, *[start for start in starts if low < start <= high]})
        for first, stop in itertools.pairwise(edges):
            yield self.replacing(name, named(name), {name: (first, stop - 1)})


class _NotLinearError(Exception):
    """A map is not linear in a box, which must be cut into these parts."""

    def __init__(self, parts: Iterator[_Box]) -> None:
        self.parts = list(parts)


class _Walk:
    """The `Knowledge` in one box at a time. It settles every condition, or has the box cut."""

    def __init__(self, box: _Box) -> None:
        self.box = box
        self._steps = 0

    def term(self, term: Term) -> Term:
        return term

    def assuming(self, condition: Condition) -> Self:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooComplexError
        return self

    def settle(self, condition: Condition) -> bool:
        if isinstance(condition, Join):
            return (all if condition.needs_all else any)(map(self.settle, condition.parts))
        if not isinstance(condition, Test):
            return condition
        low, high = span_of(condition.term, self.box.ranges)
        if low >= 0 or high < 0:
            return low >= 0
        # The counter of the longest stride is cut where the others begin and cease to matter.
        name, weight = _longest_stride(condition.term)
        rest = span_of(condition.term - named(name) * weight, self.box.ranges)
        starts = [-(end // weight) if weight > 0 else end // -weight + 1 for end in rest]
        parts = list(self.box.cut(name, starts))
        middle = sum(self.box.ranges[name]) // 2 + 1
        raise _NotLinearError(iter(parts) if len(parts) > 1 else self.box.cut(name, [middle]))

    def divide(self, a: Term, b: Term) -> Term:
        assert isinstance(b, int)
        if isinstance(a, int):
            return a // b
        whole = summed([(monomial, weight // b) for monomial, weight in a.parts if weight % b == 0])
        rest = a - whole * b
        low, high = span_of(rest, self.box.ranges)
        if isinstance(rest, Polynomial) and low // b != high // b:
            name, weight = _longest_stride(rest)
            first, last = self.box.ranges[name]
            period = b // math.gcd(b, weight)
            if last - first + 1 >= 2 * period:
                raise _NotLinearError(self._by_periods(name, period))
            self.settle(at_least(rest, (low // b + 1) * b))
        return whole + low // b

    def _by_periods(self, name: str, period: int) -> Iterator[_Box]:
        """Yield the box with one counter as two, for whole periods and within one, and the rest."""
        first, last = self.box.ranges[name]
        repeats = (last - first + 1) // period
        outer, inner = f"{name}/", f"{name}%"
        term = named(outer) * period + named(inner) + first
        yield self.box.replacing(name, term, {outer: (0, repeats - 1), inner: (0, period - 1)})
        if (start := first + repeats * period) <= last:
            yield self.box.replacing(name, named(name), {name: (start, last)})


def _longest_stride(term: Polynomial) -> tuple[str, int]:
    (atom,), weight = max(term.parts, key=lambda part: abs(part[1]))
    return atom.name, weight


def element_of(array: Map, index: Shape) -> Element:
    """Return the element at an index of numbers. It has one case, and so has each argument."""
    return element_at(array, index, _Walk(_Box(index, {})))


def differing_index(a: Map, b: Map) -> Shape | None:
    """Return an index at which two arrays of one shape differ, or None if there is none.

    This raises TooComplexError if it would take too many boxes.
    """
    shape = as_numbers(a.shape)
    assert shape is not None
    ranges = {str(axis): (0, length - 1) for axis, length in enumerate(shape) if length > 1}
    index = tuple([named(str(axis)) if length > 1 else 0 for axis, length in enumerate(shape)])
    walk = _Walk(_Box(index, ranges))
    waiting = [] if 0 in shape else [walk.box]
    while waiting:
        box = walk.box = waiting.pop()
        try:
            differs = differ(element_at(a, box.positions, walk), element_at(b, box.positions, walk))
        except _NotLinearError as error:
            waiting += reversed(error.parts)
            continue
        # Two linear maps that agree at a corner and at each of its neighbours agree everywhere.
        corner = {name: low for name, (low, _) in box.ranges.items()}
        for values in [corner, *[corner | {n: corner[n] + 1} for n in sorted(names_in(differs))]]:
            substitution = Substitution(values)
            if differs is not False and substitution.condition(differs):
                return as_numbers(list(map(substitution.term, box.positions)))
    return None

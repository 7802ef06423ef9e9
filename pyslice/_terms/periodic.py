"""A condition on one name as a range and a remainder, such as `h >= 16` and `h % 16 == 0`.

A term in one name, with no products and only constant divisors, stays near a straight line, and
from some value on its distance from that line repeats. So a finite table of a condition's truth
says all about it, however deeply its divisions are nested. The plain form is read off that table.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pyslice._terms.algebra import (
    LONGEST,
    Atom,
    Condition,
    Join,
    Span,
    Term,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    atoms_within,
    between,
    constant_divisor,
    equal,
    named,
    names_in,
    of_atom,
    remainder,
    span_of,
    terms_in,
)

_LONGEST_TABLE = 2**18
_MOST_RUNS = 8


class Cycle(NamedTuple):
    """The integers that leave one of these remainders. `Cycle()` is all of them."""

    modulus: int = 1
    remainders: tuple[int, ...] = (0,)


class _Trend(NamedTuple):
    """From `start` on, a term minus `slope * n` has this period, and lies within `error` of 0."""

    slope: Fraction
    error: Fraction
    start: int = 0
    period: int = 1

    def sign_is_settled(self) -> int:
        """Return a value from which the term's sign is constant, or else repeats."""
        return max(self.start, int(self.error / abs(self.slope)) + 1 if self.slope else 0)


def _trend(term: Term) -> _Trend:
    if isinstance(term, int):
        return _Trend(Fraction(0), Fraction(abs(term)))
    if any(len(monomial) > 1 for monomial, _ in term.parts):
        raise TooComplexError
    parts = [(_trend_of_atom(atom), weight) for (atom,), weight in term.parts]
    return _Trend(
        sum([each.slope * weight for each, weight in parts], Fraction(0)),
        sum([each.error * abs(weight) for each, weight in parts], Fraction(abs(term.constant))),
        max(each.start for each, _ in parts),
        math.lcm(*[each.period for each, _ in parts]),
    )


@functools.lru_cache(maxsize=4096)
def _trend_of_atom(atom: Atom) -> _Trend:
    if atom.operator == "name":
        return _Trend(Fraction(1), Fraction(0))
    trends = [_trend(operand) for operand in atom.operands]
    if divisor := constant_divisor(atom):
        slope, error, start, period = trends[0]
        period *= (slope * period / divisor).denominator
        return _Trend(slope / divisor, error / divisor + 1, start, period)
    if atom.operator == "if":
        start, period = _repeats(atom.condition)
        choices = _truth(atom.condition, _table(start, period, atom.condition)[start:], {})
        slopes = {trends[0 if choice else 1].slope for choice in np.unique(choices)}
    elif atom.operator in ("min", "max"):
        pairs = [(a, b) for a in atom.operands for b in atom.operands]
        start, period = max(_trend(a - b).sign_is_settled() for a, b in pairs), 1
        slopes = {(min if atom.operator == "min" else max)(each.slope for each in trends)}
    else:
        raise TooComplexError
    if len(slopes) > 1:
        raise TooComplexError
    return _Trend(
        slopes.pop(),
        max(each.error for each in trends),
        max(start, *[each.start for each in trends]),
        math.lcm(period, *[each.period for each in trends]),
    )


def _repeats(condition: Condition) -> tuple[int, int]:
    """Return a value from which the condition's truth repeats, and its period from there."""
    trends = [_trend(term) for term in terms_in(condition)]
    periods = [each.period for each in trends if not each.slope]
    return max(each.sign_is_settled() for each in trends), math.lcm(*periods)


def _table(start: int, period: int, condition: Condition) -> np.ndarray:
    """Return the values up to the end of the first period, if int64 can work the condition out."""
    ranges = dict.fromkeys(names_in(condition), (0, start + period))
    terms = [*terms_in(condition)]
    for atom in atoms_within(condition):
        terms += [of_atom(atom), *[n for each in atom.operands for n in terms_in(each)]]
    largest = max(abs(end) for term in terms for end in span_of(term, ranges))
    if start + period > _LONGEST_TABLE or largest * _LONGEST_TABLE > LONGEST:
        raise TooComplexError
    return np.arange(start + period, dtype=np.int64)


def _values(term: Term, n: np.ndarray, done: dict[Atom, np.ndarray]) -> np.ndarray:
    total = np.full_like(n, term if isinstance(term, int) else term.constant)
    for (atom,), weight in () if isinstance(term, int) else term.parts:
        if atom not in done:
            operands = [_values(each, n, done) for each in atom.operands]
            if atom.operator == "if":
                done[atom] = np.where(_truth(atom.condition, n, done), *operands)
            else:
                done[atom] = functools.reduce(_UFUNCS[atom.operator], operands) if operands else n
        total += weight * done[atom]
    return total


_UFUNCS: dict[str, np.ufunc] = {"min": np.minimum, "max": np.maximum, "//": np.floor_divide}


def _truth(condition: Condition, n: np.ndarray, done: dict[Atom, np.ndarray]) -> np.ndarray:
    if isinstance(condition, bool):
        return np.full(n.shape, condition)
    if isinstance(condition, Join):
        parts = [_truth(part, n, done) for part in condition.parts]
        return functools.reduce(np.logical_and if condition.needs_all else np.logical_or, parts)
    return _values(condition.term, n, done) >= 0


def _runs(truth: np.ndarray) -> list[Span]:
    """Return the first and the last index of each run of true values."""
    edges = np.flatnonzero(np.diff(truth, prepend=False, append=False)).tolist()
    if len(edges) > 2 * _MOST_RUNS:
        raise TooComplexError
    return [(first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=True)]


def _in_cycle(name: Term, cycle: Cycle) -> Condition:
    modulus = cycle.modulus
    runs = _runs(np.isin(np.arange(modulus), cycle.remainders))
    if len(runs) == 2 and (runs[0][0], runs[1][1]) == (0, modulus - 1):  # one run, round the end
        (_, last), (first, _) = runs
        return at_least(last + modulus - first, remainder(last - name, modulus))
    left = remainder(name, modulus)
    return any_of(*[_in_run(left, run, (0, modulus - 1)) for run in runs])


def _in_run(term: Term, run: Span, ends: tuple[int, int | None]) -> Condition:
    """Return the condition that the term is in the run, given that it lies between the ends."""
    first, last = run
    if first == last:
        return equal(term, first)
    return all_of(
        first == ends[0] or at_least(term, first), last == ends[1] or at_least(last, term)
    )


def _cycle_of(tail: np.ndarray, start: int) -> Cycle:
    """Return the shortest cycle of a truth that repeats. `tail` is one period, from `start` on."""
    pattern, period = np.roll(tail, start), len(tail)
    for modulus in (np.flatnonzero(period % np.arange(1, period + 1) == 0) + 1).tolist():
        if (pattern.reshape(-1, modulus) == pattern[:modulus]).all():
            break
    return Cycle(modulus, tuple(np.flatnonzero(pattern[:modulus]).tolist()))


@functools.lru_cache(maxsize=4096)
def plain_forms(
    condition: Condition, span: Span, known: Cycle
) -> tuple[Sequence[Condition], Cycle] | None:
    """Return plain conditions that say the same, for a name that is in this span and this cycle.

    The second result is the cycle that the name is then in. The answer is None if the condition
    has several names, is not of the kind that repeats, or has no plain form.
    """
    if len(names_in(condition)) != 1:
        return None
    try:
        return _plain_forms(condition, span, known)
    except TooComplexError:
        return None


def _plain_forms(condition: Condition, span: Span, known: Cycle) -> tuple[list[Condition], Cycle]:
    name, (start, period) = named(*names_in(condition)), _repeats(condition)
    start, period = max(start, span[0]), math.lcm(period, known.modulus)
    n = _table(start, period, condition)
    in_span = (n >= span[0]) & (n <= span[1])
    possible = np.isin(n % known.modulus, known.remainders)
    truth = _truth(condition, n, {}) & possible
    if (truth == possible)[in_span].all():
        return [], known
    if not truth[in_span].any():
        return [False], known
    has_tail = span[1] >= start and truth[start:].any()
    cycle = _cycle_of(truth[start:], start) if has_tail else known
    in_cycle = np.isin(n % cycle.modulus, cycle.remainders)
    members = n[in_span & in_cycle]
    runs = [(int(members[a]), int(members[b])) for a, b in _runs(truth[members])]
    ends: tuple[int, int | None] = (-1, None)
    if runs:
        ends = int(members[0]), int(members[-1]) if has_tail or span[1] < start else None
    in_runs = any_of(
        *[
            run[0] == ends[0] or at_least(name, run[0])
            if has_tail and run[1] == ends[1]
            else _in_run(name, run, ends)
            for run in runs
        ]
    )
    parts = [in_runs, cycle == known or _in_cycle(name, cycle)]
    if others := [between(a, name, b) for a, b in _runs(truth & in_span & ~in_cycle)]:
        return [any_of(all_of(*parts), *others)], known
    return [part for part in parts if part is not True], cycle

"""Cutting the values of the names into cells, on each of which a term is one polynomial.

This serves only to write terms shortly. It may keep a cell that holds no point, which costs
brevity and never exactness. Questions that need a verdict go to `solver`.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from pyslice._terms.algebra import (
    OPERATIONS,
    Atom,
    Condition,
    Join,
    Monomial,
    Polynomial,
    Ranges,
    Span,
    Term,
    Test,
    TooComplexError,
    all_of,
    at_least,
    constant_divisor,
    negate,
    of_atom,
    product,
    span_of,
)
from pyslice._terms.rewriting import with_atoms
from pyslice._terms.work import spend

_MAX_ROWS = 200
_MAX_STEPS = 600
# A row with a larger constant only says that a length fits an integer type, and is seldom of use.
FAR = 2**30

Tests: TypeAlias = frozenset[Polynomial]  # each is at least 0
_Weighted: TypeAlias = tuple[dict[Monomial, int], int]
_Row: TypeAlias = tuple[tuple[Monomial, int], ...]


@functools.lru_cache(maxsize=4096)
def ranges_in(tests: Tests) -> Ranges:
    """Return the range of each name, as far as tests on that name alone give it."""
    ranges: dict[str, Span] = {}
    for test in tests:
        (atom, *others), weight = test.parts[0]
        if len(test.parts) == 1 and not others and atom.operator == "name":
            low, high = ranges.get(atom.name, atom.span)
            if weight > 0:
                ranges[atom.name] = max(low, -(test.constant // weight)), high
            else:
                ranges[atom.name] = low, min(high, test.constant // -weight)
    return ranges


@functools.lru_cache(maxsize=4096)
def _listed_lemmas(monomial: Monomial, spans: tuple[tuple[str, Span], ...]) -> list[Term]:
    return list(_lemmas(monomial, dict(spans)))


def _lemmas(monomial: Monomial, ranges: Ranges) -> Iterator[Term]:
    """Yield terms that are at least 0, and that tie a monomial to what it is made of.

    Elimination takes each monomial for a free variable. For `n // 2` these terms add that `n - 2 *
    (n // 2)` is 0 or 1.
    """
    whole = Polynomial(((monomial, 1),))
    low, high = span_of(whole, ranges)
    yield from (whole - low, high - whole)
    atom, factors = monomial[0], [of_atom(each) for each in monomial]
    if len(monomial) > 1:
        for place, factor in enumerate(factors):
            rest = product(factors[:place] + factors[place + 1 :])
            yield (factor - span_of(factor, ranges)[0]) * (rest - span_of(rest, ranges)[0])
    elif divisor := constant_divisor(atom):
        left = atom.operands[0] - whole * divisor
        yield from (left, divisor - 1 - left)
    elif atom.operator in ("//", "%") and span_of(atom.operands[1], ranges)[0] > 0:
        if span_of(atom.operands[0], ranges)[0] >= 0:
            yield atom.operands[0] - whole
        if atom.operator == "%":
            yield atom.operands[1] - 1 - whole


def _rows(tests: Tests) -> dict[_Row, int]:
    """Return the tests and their lemmas as linear inequalities, or none if they are too many."""
    ranges = ranges_in(tests)
    needs_far = any(test.constant < -FAR for test in tests)
    rows: dict[_Row, int] = {}
    seen: set[Monomial] = set()
    waiting: list[Term] = list(tests)
    while waiting and len(rows) <= _MAX_ROWS:
        term = waiting.pop()
        if isinstance(term, Polynomial) and (needs_far or term.constant < FAR):
            _add_row(rows, dict(term.parts), term.constant)
            for monomial, _ in term.parts:
                if monomial not in seen:
                    seen.add(monomial)
                    names = sorted({name for atom in monomial for name in atom.names})
                    spans = tuple([(name, ranges[name]) for name in names if name in ranges])
                    waiting += _listed_lemmas(monomial, spans)
    return {} if waiting else rows


def _add_row(rows: dict[_Row, int], weights: Mapping[Monomial, int], constant: int) -> None:
    common = math.gcd(*weights.values()) or 1
    row = tuple(sorted([(m, w // common) for m, w in weights.items() if w]))
    rows[row] = min(rows.get(row, constant // common), constant // common)


def _cheapest_variable(rows: dict[_Row, int]) -> Monomial:
    """Return the variable to eliminate next.

    If its weights are all 1 on one side, eliminating it is exact for integers too. Among those, the
    best makes the fewest new rows.
    """
    sides: dict[Monomial, tuple[list[int], list[int]]] = {}
    for row in rows:
        for monomial, weight in row:
            sides.setdefault(monomial, ([], []))[weight < 0].append(abs(weight))

    def cost(monomial: Monomial) -> tuple[bool, int, Monomial]:
        above, below = sides[monomial]
        is_lossy = max(above, default=1) > 1 and max(below, default=1) > 1
        return is_lossy, len(above) * len(below), monomial

    return min(sides, key=cost)


@functools.lru_cache(maxsize=1 << 15)
def is_empty(tests: Tests) -> bool:
    """Return True only if no values pass all the tests, as Fourier-Motzkin elimination shows."""
    if any(low > high for low, high in ranges_in(tests).values()):
        return True
    rows = _rows(tests)
    while rows.pop((), 0) >= 0:
        if not rows or len(rows) > _MAX_ROWS:
            return False
        variable = _cheapest_variable(rows)
        above, below = list[_Weighted](), list[_Weighted]()
        for row in list(rows):
            weights = dict(row)
            if variable in weights:
                (above if weights[variable] > 0 else below).append((weights, rows.pop(row)))
        spend(len(rows) + 2 * len(above) * len(below))
        for first, a in above:
            for second, b in below:
                x, y = -second[variable], first[variable]
                joined = {m: first.get(m, 0) * x + second.get(m, 0) * y for m in first | second}
                _add_row(rows, joined, a * x + b * y)
    return True


def follows(term: Term, tests: Tests) -> bool:
    """Return True only if `term >= 0` wherever the tests pass."""
    low, high = span_of(term, ranges_in(tests))
    if low >= 0 or high < 0 or term in tests:
        return high >= 0
    opposite = at_least(-1, term)
    return is_empty(tests | {opposite.term}) if isinstance(opposite, Test) else not opposite


class Cell(NamedTuple):
    """The values of the names that pass some tests."""

    tests: Tests = frozenset()
    values: Mapping[Atom, Term] = {}  # of the piecewise atoms that the tests settle


class Cutter:
    """Cuts cells into smaller ones. It raises TooComplexError when its budget is spent.

    It does so too once the cases of a term have more than `most_tests` tests between them.
    """

    def __init__(self, most_tests: float = math.inf) -> None:
        self._steps, self._most_tests = 0, most_tests

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise TooComplexError

    def regions(self, condition: Condition, cell: Cell) -> list[Cell]:
        """Return the parts of the cell in which the condition holds. They do not overlap."""
        if isinstance(condition, bool):
            return [cell] if condition else []
        if isinstance(condition, Join):
            return self._regions_of_join(condition, cell)
        self.spend(1)
        found = []
        for part, term in self.cases(condition.term, cell):
            if follows(term, part.tests):
                found.append(part)
            elif not follows(-1 - term, part.tests) and isinstance(test := at_least(term, 0), Test):
                found.append(Cell(part.tests | {test.term}, part.values))
        return found

    def _regions_of_join(self, join: Join, cell: Cell) -> list[Cell]:
        found, open_cells = [], [cell]
        for part in join.parts:
            if not join.needs_all:
                found += [inner for each in open_cells for inner in self.regions(part, each)]
            onward = part if join.needs_all else negate(part)
            open_cells = [inner for each in open_cells for inner in self.regions(onward, each)]
        return open_cells if join.needs_all else found

    def cases(self, term: Term, cell: Cell) -> list[tuple[Cell, Term]]:
        """Return the parts of the cell, each with the polynomial that the term is there."""
        atoms = [] if isinstance(term, int) else [a for a in term.atoms() if a.is_piecewise]
        if not atoms:
            return [(cell, term)]
        cells = [cell]
        for atom in atoms:
            cells = [inner for each in cells for inner in self._settle(atom, each)]
            if sum(len(each.tests) for each in cells) > self._most_tests:
                raise TooComplexError
        return [(each, _value_in(term, each)) for each in cells]

    def _settle(self, atom: Atom, cell: Cell) -> list[Cell]:
        """Cut the cell so that each part has one value for a `min`, a `max` or a conditional."""
        if atom in cell.values:
            return [cell]
        if atom.operator == "if":
            branches = zip((atom.condition, negate(atom.condition)), atom.operands, strict=True)
            found = [
                case
                for condition, value in branches
                for part in self.regions(condition, cell)
                for case in self.cases(value, part)
            ]
        else:
            cells = [cell]
            for operand in atom.operands:
                cells = [inner for each in cells for inner, _ in self.cases(operand, each)]
            found = [case for each in cells for case in self._operate(atom, each)]
        return [Cell(part.tests, {**part.values, atom: value}) for part, value in found]

    def _operate(self, atom: Atom, cell: Cell) -> Iterator[tuple[Cell, Term]]:
        operands = [_value_in(each, cell) for each in atom.operands]
        if atom.operator in ("//", "%"):
            # Where the divisor is 0 the term is not defined, so any value will do.
            yield cell, 0 if operands[1] == 0 else OPERATIONS[atom.operator](*operands)
            return
        sign = 1 if atom.operator == "max" else -1
        for value in operands:  # one that always wins must not be cut where it ties
            if all(follows((value - other) * sign, cell.tests) for other in operands):
                yield cell, value
                return
        for place, value in enumerate(operands):
            wins = [at_least((value - o) * sign, int(i < place)) for i, o in enumerate(operands)]
            yield from ((part, value) for part in self.regions(all_of(*wins), cell))


def _value_in(term: Term, cell: Cell) -> Term:
    return with_atoms(term, lambda atom: cell.values[atom] if atom.is_piecewise else of_atom(atom))

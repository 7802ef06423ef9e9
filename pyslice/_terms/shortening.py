"""Terms and conditions as a person would write them, given what is known of their names.

`shorten` cuts the values of the names into cells, on each of which the term is one polynomial. It
then looks for one polynomial that is right on all of them, for a `min` and `max` of several, and
last for a conditional. Each search has a budget, past which the term stays as it is.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from pyslice._terms.algebra import (
    OPERATIONS,
    Atom,
    Condition,
    Polynomial,
    Ranges,
    Term,
    Test,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    atoms_within,
    choose,
    conjuncts,
    constant_divisor,
    divides_by_names,
    exact_quotient,
    floor_divide,
    key_of,
    maximum,
    names_in,
    negate,
    of_atom,
    span_of,
)
from pyslice._terms.cells import FAR, Cell, Cutter, Tests, follows, is_empty, ranges_in
from pyslice._terms.lattice import cost_of, shortest_form
from pyslice._terms.rewriting import with_atoms
from pyslice._terms.work import spend

_MAX_CASES = 48
_MAX_TESTS = 96  # in all cases together; with more, a search takes long and seldom succeeds
_MAX_VALUES = 8
_MAX_BRANCHINGS = 2
_MAX_SPLITS_TRIED = 6
_MAX_FACTS = 24
_MAX_CLAMP_ATOMS = 6

_Case: TypeAlias = tuple[Tests, Term]


@functools.lru_cache(maxsize=4096)
def _bearing_on(names: frozenset[str], given: Condition) -> Condition:
    """Return the facts about these names, and about names that occur together with them."""
    facts = [(names_in(each), each) for each in conjuncts(given)]
    spend(2 * len(facts))
    near = names.union(*[its for its, _ in facts if its & names])
    kept = [each for its, each in facts if its & names or its <= near]
    return all_of(*sorted(kept, key=lambda each: len(key_of(each)))[:_MAX_FACTS])


@functools.lru_cache(maxsize=4096)
def _cells_of(given: Condition) -> list[Cell]:
    """Return cells that cover where `given` holds. They cover more if it has too many cases."""
    plain = [c for c in conjuncts(given) if isinstance(c, Test) and not _is_piecewise(c.term)]
    cells = [Cell(frozenset(test.term for test in plain))]
    for condition in conjuncts(given):
        with contextlib.suppress(TooComplexError):
            cutter = Cutter()
            parts = [part for cell in cells for part in cutter.regions(condition, cell)]
            cells = parts if len(parts) * 4 <= _MAX_CASES else cells
    return cells


def _is_piecewise(term: Polynomial) -> bool:
    return any(atom.is_piecewise for atom in term.atoms())


@functools.lru_cache(maxsize=4096)
def known_ranges(given: Condition) -> Ranges:
    return ranges_in(frozenset(each.term for each in conjuncts(given) if isinstance(each, Test)))


@functools.lru_cache(maxsize=1 << 14)
def holds(condition: Condition, given: Condition = True) -> bool:
    """Return True only if the condition is shown to hold wherever `given` does."""
    if condition is True:
        return True
    facts = given if condition is False else _bearing_on(names_in(condition), given)
    try:
        cutter, opposite = Cutter(), negate(condition)
        parts = (part for cell in _cells_of(facts) for part in cutter.regions(opposite, cell))
        return all(is_empty(part.tests) for part in parts)
    except TooComplexError:
        return False


@functools.lru_cache(maxsize=1 << 14)
def shorten(term: Term, given: Condition = True) -> Term:
    """Return a short term that has the same value wherever `given` holds."""
    if isinstance(term, int):
        return term
    facts = _bearing_on(names_in(term), given)
    if (clamp := _as_one_clamp(term, facts)) is not None:
        return clamp
    try:
        found = _search(term, facts)
    except TooComplexError:
        found = None
    forms: list[Term] = [term] if found is None else [found, term]
    if found is None or any(atom.operator == "//" and atom.is_piecewise for atom in term.atoms()):
        with contextlib.suppress(TooComplexError):
            forms.append(_shorten_parts(term, facts))
    return min(forms, key=cost_of)


def _search(term: Polynomial, given: Condition) -> Term | None:
    """Cut the term into its cases, and return one form for them all if any is found."""
    cutter, size = Cutter(_MAX_TESTS), 0
    cases: list[_Case] = []
    for cell in _cells_of(given):
        for part, value in cutter.cases(term, cell):
            cases.append((part.tests, _tidy(value, part.tests)))
            size += len(part.tests)
        if len(cases) > _MAX_CASES or size > _MAX_TESTS:
            return None
    branchings = _MAX_BRANCHINGS if size <= _MAX_TESTS // 2 else 0
    return _write(cases, branchings, cutter) if cases else None


def _as_one_clamp(term: Polynomial, given: Condition) -> Term | None:
    """Return a term such as `max(max(n - 2, 0) - 1, 0)` as `max(n - 3, 0)`, with no search.

    A long run of slices makes one such term for each. The result is None unless it is certainly the
    shortest form: a `max` of a line and a number, each of which wins somewhere in the name's range.
    """
    if len(term.names) > 1 or len(atoms_within(term)) > _MAX_CLAMP_ATOMS:
        return None
    operands = _operands_of_max(term)
    lines = {each for each in operands if isinstance(each, Polynomial)}
    numbers = [each for each in operands if isinstance(each, int)]
    if len(lines) != 1 or not numbers or not all(map(_is_a_range, conjuncts(given))):
        return None
    (line,), floor = lines, max(numbers)
    low, high = span_of(line, known_ranges(given))
    is_clamp = _is_a_line(line) and low < floor < high
    return maximum(line, floor) if is_clamp else None


def _operands_of_max(term: Term) -> list[Term]:
    """Return terms whose `max` is this one. For `n - min(n, 1)` they are 0 and `n - 1`."""
    if isinstance(term, int):
        return [term]
    (atom, *others), weight = max(term.parts, key=lambda part: part[0][0].depth)
    if others or atom.operator != ("max" if weight > 0 else "min"):
        return [term]
    rest = term - of_atom(atom) * weight
    return [inner for each in atom.operands for inner in _operands_of_max(rest + each * weight)]


def _is_a_line(term: Polynomial) -> bool:
    return len(term.parts) == 1 and [atom.operator for atom in term.atoms()] == ["name"]


def _is_a_range(fact: Condition) -> bool:
    """Return whether a fact only bounds one name, or says that a length fits an integer type."""
    return isinstance(fact, Test) and (fact.term.constant >= FAR or _is_a_line(fact.term))


def _shorten_parts(term: Polynomial, given: Condition) -> Term:
    """Shorten each atom by itself.

    This serves a term that has too many cases as a whole, or a division of something with cases.
    """

    def of(atom: Atom) -> Term:
        if not atom.is_piecewise:
            return of_atom(atom)
        if len(list(term.atoms())) > 1:
            return shorten(of_atom(atom), given)
        operands = [shorten(each, given) for each in atom.operands]
        if atom.operator == "if":
            return choose(atom.condition, *operands)
        return (
            of_atom(atom)
            if operands[1] == 0 and atom.operator in ("//", "%")
            else OPERATIONS[atom.operator](*operands)
        )

    return with_atoms(term, of)


def _tidy(value: Term, tests: Tests) -> Term:
    """Return the value without the names and divisions that the tests make needless."""
    if isinstance(value, int):
        return value
    ranges = ranges_in(tests)
    low, high = span_of(value, ranges)
    if low == high:
        return low

    def divide(atom: Atom) -> Term:
        if atom.operator in ("//", "%") and not constant_divisor(atom):
            a, b = (with_atoms(each, divide) for each in atom.operands)
            quotient = exact_quotient(a, b) if follows(b - 1, tests) else None
            if quotient is not None:
                return quotient if atom.operator == "//" else 0
        return of_atom(atom)

    return with_atoms(value, divide)


def _variants(value: Term, tests: Tests) -> Iterator[Term]:
    """Yield the value, and other terms that may be equal to it where the tests pass."""
    yield value
    if isinstance(value, int):
        return
    for test in tests:
        if {m for m, _ in test.parts} & {m for m, _ in value.parts} and follows(-test, tests):
            yield from (t for t in (value + test, value - test) if names_in(t) <= names_in(value))
    for atom in value.atoms():
        if (divisor := constant_divisor(atom)) and isinstance(atom.operands[0], Polynomial):
            rounded = floor_divide(atom.operands[0] - atom.operands[0].constant, divisor)
            yield with_atoms(value, lambda a: rounded if a == atom else of_atom(a))  # noqa: B023


def _is_safe(value: Term, cases: Sequence[_Case]) -> bool:
    """Return whether one case's value can be computed in the others, with no division by 0."""
    divisors = [a.operands[1] for a in atoms_within(value) if a.operator in ("//", "%")]
    return all(
        own == value or follows(d - 1, tests) or follows(-1 - d, tests)
        for d in divisors
        if not isinstance(d, int)
        for tests, own in cases
    )


def _write(cases: Sequence[_Case], branchings: int, work: Cutter) -> Term | None:
    """Return one term for all the cases, with conditionals nested at most `branchings` deep."""
    work.spend(len(cases) * len({value for _, value in cases}))
    variants = {variant for tests, value in cases for variant in _variants(value, tests)}
    for candidate in sorted(variants, key=cost_of)[: 2 * _MAX_VALUES]:
        if _is_safe(candidate, cases) and all(
            follows(candidate - v, t) and follows(v - candidate, t) for t, v in cases
        ):
            return candidate
    values = sorted({value for _, value in cases}, key=cost_of)
    if len(values) > _MAX_VALUES:
        return None
    values = [value for value in values if _is_safe(value, cases)]
    form = shortest_form(_ByCells(cases, values, work))
    if form is None and branchings:
        return min(_conditionals(cases, branchings, work), key=cost_of, default=None)
    return form


class _ByCells(NamedTuple):
    """A function with a polynomial on each of some cells, as `shortest_form` wants it."""

    cases: Sequence[_Case]
    candidates: Sequence[Term]
    work: Cutter

    @property
    def case_count(self) -> int:
        return len(self.cases)

    def cases_reached(self, candidate: int, sign: int) -> int:
        term = self.candidates[candidate]
        return sum(
            1 << place
            for place, (tests, value) in enumerate(self.cases)
            if follows((term - value) * sign, tests)
        )

    def is_never_passed(self, chosen: Sequence[int], sign: int) -> bool:
        self.work.spend(2)
        terms = [self.candidates[place] for place in chosen]
        return all(
            _excludes(tests, [at_least((term - value) * sign, 1) for term in terms])
            for tests, value in self.cases
        )


def _excludes(tests: Tests, conditions: Sequence[Condition]) -> bool:
    more = {each.term for each in conditions if isinstance(each, Test)}
    return any(each is False for each in conditions) or is_empty(tests | more)


def _conditionals(cases: Sequence[_Case], branchings: int, work: Cutter) -> Iterator[Term]:
    """Yield the forms `a if test else b` that have the fewest nested conditionals."""
    shared = frozenset.intersection(*[tests for tests, _ in cases])
    splits = {_one_of_pair(test) for tests, _ in cases for test in tests - shared}
    splits = {test for test in splits if _is_safe(test, cases)}
    tried = sorted(splits, key=cost_of)[:_MAX_SPLITS_TRIED]
    for depth in range(branchings):
        found = False
        for test in tried:
            yes, no = (_restricted(cases, side) for side in (test, -1 - test))
            a = _write(yes, depth, work) if yes and no else None
            b = None if a is None else _write(no, depth, work)
            if a is not None and b is not None:
                found = True
                if cost_of(a)[0] < cost_of(b)[0]:
                    yield choose(at_least(test, 0), a, b)
                else:
                    yield choose(at_least(-1, test), b, a)
        if found:
            return


def _one_of_pair(test: Polynomial) -> Term:
    """Return the same one of a test and its opposite, whichever of them is given."""
    return test if test.parts[0][1] > 0 else -1 - test


def _restricted(cases: Sequence[_Case], test: Term) -> list[_Case]:
    assert isinstance(test, Polynomial)
    return [(tests | {test}, value) for tests, value in cases if not follows(-1 - test, tests)]


def shorten_conditions(condition: Condition, given: Condition = True) -> list[Condition]:
    """Return short conditions that together say the same as this one, where `given` holds."""
    found: list[Condition] = []
    for part in conjuncts(condition):
        known = all_of(given, *found)
        if not holds(part, known):
            try:
                found += _clauses(part, _bearing_on(names_in(part), known))
            except TooComplexError:
                found.append(part)
    for clause in sorted(found, key=cost_of, reverse=True):
        others = [each for each in found if each is not clause]
        # A later condition may divide by what an earlier one keeps from being 0.
        if not divides_by_names(*others) and holds(clause, all_of(given, *others)):
            found = others
    return found


def _clauses(condition: Condition, given: Condition) -> list[Condition]:
    """Return a clause for each cell in which the condition fails, after widening that cell."""
    cutter, cells = Cutter(), _cells_of(given)
    good = [part.tests for cell in cells for part in cutter.regions(condition, cell)]
    bad = [part.tests for cell in cells for part in cutter.regions(negate(condition), cell)]
    if len(good) + len(bad) > _MAX_CASES or divides_by_names(condition):
        raise TooComplexError
    kept_out: list[Tests] = []
    for tests in bad:
        if is_empty(tests) or any(all(follows(t, tests) for t in wide) for wide in kept_out):
            continue
        facts = {each.term for each in conjuncts(given) if isinstance(each, Test)}
        wide = tests - facts
        for test in sorted(wide, key=cost_of, reverse=True):
            if all(is_empty(other | wide - {test}) for other in good):
                wide -= {test}
        kept_out.append(wide)
    return [
        any_of(*[at_least(-1, test) for test in sorted(wide, key=cost_of)]) for wide in kept_out
    ]

"""Terms: polynomials over names, `min`, `max`, `//`, `%` and conditionals, in a normal form.

A name is an integer from 0 to LONGEST (`named`), or from -LONGEST to LONGEST (`signed`). The
constructors use no other knowledge, so that a term means the same wherever it goes. Beside a set of
ranges, a name is signed exactly if its range starts below 0; `rewriting.agreeing` keeps that so.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from pyslice._terms.work import spend

LONGEST = 2**63 - 1

_MAX_MONOMIALS = 4096
_MAX_DEGREE = 32  # The size of an array is a product with a factor or two for each axis.
_MAX_EXPONENT = 8
_MAX_KEY = 60_000
_MAX_DEPTH = 48
_MAX_WEIGHT = 2**512

Span: TypeAlias = tuple[int, int]
Ranges: TypeAlias = Mapping[str, Span]
ANY_LENGTH: Span = (0, LONGEST)
ANY_INTEGER: Span = (-LONGEST, LONGEST)


class TooComplexError(ArithmeticError):
    """A term would be too large to work with. A message, if it has one, names the limit."""


class Atom(str):
    """One factor of a product: a name, or an operation that is no sum or product.

    The string is a key that only equal atoms share, which makes comparing and sorting them quick.
    """

    operator: str  # "name", "min", "max", "//", "%" or "if"
    operands: tuple[Term, ...]  # of "if": the value where `condition` holds, and the other
    condition: Condition
    name: str
    names: frozenset[str]
    signed_names: frozenset[str]  # those of `names` that may be negative
    depth: int
    is_piecewise: bool  # whether there is a "min", "max" or "if" anywhere in it
    span: Span


Monomial: TypeAlias = tuple[Atom, ...]


class Polynomial:
    """A constant plus some `parts`, each a product of atoms with its weight.

    It has at least one part, since a constant term is a plain integer. It is immutable.
    """

    __slots__ = ("_names", "constant", "parts")

    def __init__(self, parts: tuple[tuple[Monomial, int], ...], constant: int = 0) -> None:
        self.parts, self.constant = parts, constant
        self._names: frozenset[str] | None = None

    def __eq__(self, other: object) -> bool:
        return (
            type(other) is Polynomial
            and self.constant == other.constant
            and self.parts == other.parts
        )

    def __hash__(self) -> int:
        return hash((self.parts, self.constant))

    def __repr__(self) -> str:
        return f"Polynomial({key_of(self)})"

    @property
    def names(self) -> frozenset[str]:
        if self._names is None:
            self._names = frozenset().union(*[atom.names for atom in self.atoms()])
        return self._names

    def __add__(self, other: Term) -> Term:
        if isinstance(other, int):
            return Polynomial(self.parts, self.constant + other) if other else self
        return summed((*self.parts, *other.parts), self.constant + other.constant)

    def __mul__(self, other: Term) -> Term:
        if other == 1:
            return self
        if isinstance(other, int):
            if abs(other) > 1 and abs(other * self.parts[0][1]) > _MAX_WEIGHT:
                raise TooComplexError(f"a coefficient may have {_MAX_WEIGHT.bit_length() - 1} bits")
            parts = tuple([(monomial, weight * other) for monomial, weight in self.parts])
            return Polynomial(parts, self.constant * other) if other else 0
        if len(self.parts) * len(other.parts) > _MAX_MONOMIALS:
            raise TooComplexError(f"a sum may have {_MAX_MONOMIALS:,} parts")
        mine, theirs = (*self.parts, ((), self.constant)), (*other.parts, ((), other.constant))
        return summed((tuple(sorted(a + b)), x * y) for a, x in mine for b, y in theirs)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Term:
        return self._subtracted_from(0)

    def __sub__(self, other: Term) -> Term:
        if isinstance(other, int):
            return self + -other
        if self.parts == other.parts:
            return self.constant - other.constant
        taken = [(monomial, -weight) for monomial, weight in other.parts]
        return summed((*self.parts, *taken), self.constant - other.constant)

    def __rsub__(self, other: Term) -> Term:
        return self._subtracted_from(other) if isinstance(other, int) else other - self

    def _subtracted_from(self, number: int) -> Polynomial:
        parts = tuple([(monomial, -weight) for monomial, weight in self.parts])
        return Polynomial(parts, number - self.constant)

    def atoms(self) -> Iterator[Atom]:
        return (atom for monomial, _ in self.parts for atom in monomial)


Term: TypeAlias = int | Polynomial
Lengths: TypeAlias = tuple[Term, ...]  # a shape whose lengths are terms


@dataclass(frozen=True)
class Test:
    """The condition `term >= 0`."""

    term: Polynomial


@dataclass(frozen=True)
class Join:
    """The condition that all of `parts` hold, or without `needs_all` that one of them does."""

    needs_all: bool
    parts: tuple[Test | Join, ...]


Condition: TypeAlias = bool | Test | Join


def summed(parts: Iterable[tuple[Monomial, int]], constant: int = 0) -> Term:
    """Return the sum of weighted monomials, which may repeat or cancel."""
    weights: dict[Monomial, int] = {}
    for monomial, weight in parts:
        weights[monomial] = weights.get(monomial, 0) + weight
    spend(len(weights) + 2)
    constant += weights.pop((), 0)
    kept = sorted([part for part in weights.items() if part[1]], key=_leading_first)
    if not kept:
        return constant
    if len(kept) > _MAX_MONOMIALS or len(kept[0][0]) > _MAX_DEGREE:
        raise TooComplexError(
            f"a sum may have {_MAX_MONOMIALS:,} parts, and a product {_MAX_DEGREE} factors"
        )
    return Polynomial(tuple(kept), constant)


def _leading_first(part: tuple[Monomial, int]) -> tuple[int, Monomial]:
    return -len(part[0]), part[0]


def product(factors: Iterable[Term]) -> Term:
    result: Term = 1
    for factor in factors:
        result = result * factor
    return result


def power(base: Term, exponent: Term) -> Term:
    """Return `base ** exponent`. Any exponent but a small number raises TooComplexError."""
    most = _MAX_EXPONENT
    if isinstance(base, int):
        most = (_MAX_WEIGHT.bit_length() - 1) // max(base.bit_length(), 1)
    if not isinstance(exponent, int) or not 0 <= exponent <= most:
        raise TooComplexError(f"the exponent must be a number from 0 to {most}")
    return product([base] * exponent)


def of_atom(atom: Atom) -> Polynomial:
    return Polynomial((((atom,), 1),))


def sole_atom(term: Term) -> Atom | None:
    """Return the atom that a term consists of, or None if it is more than that."""
    if isinstance(term, int) or term.constant or len(term.parts) > 1:
        return None
    monomial, weight = term.parts[0]
    return monomial[0] if weight == 1 and len(monomial) == 1 else None


def sole_name(term: Term) -> str | None:
    atom = sole_atom(term)
    return atom.name if atom is not None and atom.operator == "name" else None


def key_of(item: Term | Condition) -> str:
    """Return a text that only equal items share."""
    if isinstance(item, Polynomial):
        parts = "+".join([f"{'*'.join(monomial)}*{weight}" for monomial, weight in item.parts])
        return f"{parts}+{item.constant}"
    if isinstance(item, Join):
        return f"{'all' if item.needs_all else 'any'}({','.join(map(key_of, item.parts))})"
    return f"({key_of(item.term)}>=0)" if isinstance(item, Test) else f"~{item}"


def terms_in(item: Term | Condition) -> Iterator[Polynomial]:
    """Yield the polynomial that a term is, or those that a condition tests."""
    if isinstance(item, Join):
        for part in item.parts:
            yield from terms_in(part)
    elif not isinstance(item, int):
        yield item.term if isinstance(item, Test) else item


def names_in(*items: Term | Condition) -> frozenset[str]:
    terms = [term for item in items if not isinstance(item, int) for term in terms_in(item)]
    return frozenset().union(*[term.names for term in terms])


def ranges_for(ranges: Ranges, *terms: Term) -> dict[str, Span]:
    """Return a range for each name in the terms, in order. Those not in `ranges` have no limit."""
    either_sign = signed_names(*terms)
    return {
        name: ranges.get(name, ANY_INTEGER if name in either_sign else ANY_LENGTH)
        for name in sorted(names_in(*terms))
    }


def atoms_within(*items: Term | Condition) -> list[Atom]:
    """Return each atom at any depth once, after those that it is made of."""
    found: dict[Atom, None] = {}

    def visit(item: Term | Condition) -> None:
        for atom in (atom for term in terms_in(item) for atom in term.atoms()):
            if atom not in found:
                for inner in (atom.condition, *atom.operands):
                    visit(inner)
                found[atom] = None

    for item in items:
        visit(item)
    return list(found)


def _name(key: str, name: str, span: Span) -> Polynomial:
    atom = Atom(key)
    atom.operator, atom.operands, atom.condition, atom.name = "name", (), True, name
    atom.names, atom.depth, atom.is_piecewise, atom.span = frozenset([name]), 0, False, span
    atom.signed_names = atom.names if span[0] < 0 else frozenset()
    return of_atom(atom)


@functools.lru_cache(maxsize=4096)
def named(name: str) -> Polynomial:
    return _name(f"{name!r}", name, ANY_LENGTH)


@functools.lru_cache(maxsize=4096)
def signed(name: str) -> Polynomial:
    """Return the term for a name that may be negative."""
    return _name(f"{name!r}?", name, ANY_INTEGER)


def name_in(name: str, ranges: Ranges) -> Polynomial:
    """Return the term for a name, which is signed if its range starts below 0."""
    return signed(name) if ranges.get(name, ANY_LENGTH)[0] < 0 else named(name)


def signed_names(*items: Term | Condition) -> frozenset[str]:
    atoms = (atom for item in items for term in terms_in(item) for atom in term.atoms())
    return frozenset().union(*[atom.signed_names for atom in atoms])


def compound(operator: str, operands: tuple[Term, ...], condition: Condition = True) -> Polynomial:
    """Return the term for an operation exactly as it is given, with no simplifying."""
    items = (condition, *operands)
    atom = Atom(f"{operator}({','.join(map(key_of, items))})")
    inner = [each for item in items for term in terms_in(item) for each in term.atoms()]
    atom.operator, atom.operands, atom.condition, atom.name = operator, operands, condition, ""
    atom.names = frozenset().union(*[each.names for each in inner])
    atom.signed_names = frozenset().union(*[each.signed_names for each in inner])
    atom.depth = 1 + max(each.depth for each in inner)
    if len(atom) > _MAX_KEY or atom.depth > _MAX_DEPTH:
        raise TooComplexError(
            f"a length may be nested {_MAX_DEPTH} deep, and have about {_MAX_KEY:,} characters"
        )
    atom.is_piecewise = operator not in ("//", "%") or any(each.is_piecewise for each in inner)
    atom.span = _span_of_operation(operator, [span_of(each) for each in operands])
    return of_atom(atom)


def _span_of_operation(operator: str, spans: list[Span]) -> Span:
    lows, highs = zip(*spans, strict=True)
    if operator in ("min", "max", "if"):
        return (max if operator == "max" else min)(lows), (min if operator == "min" else max)(highs)
    (low, high), (least, most) = spans
    if operator == "%":
        top = min(most - 1, high) if low >= 0 and least >= 0 else most - 1
        return min(least + 1, 0), max(top, 0)
    divisors = [d for d in (least, -1, 1, most) if d and least <= d <= most] or [1]
    quotients = [end // divisor for end in (low, high) for divisor in divisors]
    return min(quotients), max(quotients)


def span_of(term: Term, ranges: Ranges | None = None) -> Span:
    """Return two numbers that the term always lies between, though it need not reach them."""
    if isinstance(term, int):
        return term, term
    spend(len(term.parts))
    low = high = term.constant
    for monomial, weight in term.parts:
        if len(monomial) == 1:
            first, last = _span_of_atom(monomial[0], ranges) if ranges else monomial[0].span
            low += weight * (first if weight > 0 else last)
            high += weight * (last if weight > 0 else first)
            continue
        least = most = weight
        for atom in monomial:
            first, last = _span_of_atom(atom, ranges) if ranges else atom.span
            corners = (least * first, least * last, most * first, most * last)
            least, most = min(corners), max(corners)
        low, high = low + least, high + most
    return low, high


def _span_of_atom(atom: Atom, ranges: Ranges) -> Span:
    if atom.operator == "name":
        return ranges.get(atom.name, atom.span)
    if not any(name in ranges for name in atom.names):
        return atom.span
    return _span_of_operation(atom.operator, [span_of(each, ranges) for each in atom.operands])


def _extreme(operator: str, given: Iterable[Term]) -> Term:
    """Return a `min` or a `max`, without the operands that can never decide it."""
    kept: list[Term] = []
    for each in given:
        atom = sole_atom(each)
        for term in atom.operands if atom is not None and atom.operator == operator else (each,):
            leads = [span_of(term - other if operator == "max" else other - term) for other in kept]
            if all(high > 0 for _, high in leads):
                kept = [other for other, (low, _) in zip(kept, leads, strict=True) if low < 0]
                kept.append(term)
    if len(kept) == 1:
        return kept[0]
    # What all the operands share moves outside: min(a + b, a + c) is a + min(b, c).
    shared = set.intersection(*[set(t.parts if isinstance(t, Polynomial) else ()) for t in kept])
    constants = {t if isinstance(t, int) else t.constant for t in kept}
    common = summed(shared, constants.pop() if len(constants) == 1 else 0)
    return common + compound(operator, tuple(sorted([t - common for t in kept], key=key_of)))


def minimum(*terms: Term) -> Term:
    return _extreme("min", terms)


def maximum(*terms: Term) -> Term:
    return _extreme("max", terms)


def absolute(term: Term) -> Term:
    return maximum(term, -term)


def floor_divide(a: Term, b: Term) -> Term:
    """Return `a // b`, with all that a constant `b` divides exactly moved outside.

    The constant 0 raises ZeroDivisionError. A divisor with names may still be 0 somewhere, which
    `is_defined` says.
    """
    if not isinstance(b, int):
        return compound("//", (a, b))
    if isinstance(a, int) or b == 0:
        return (a if isinstance(a, int) else 1) // b
    if b <= 1:
        return a if b == 1 else floor_divide(-a, -b)
    whole = summed([(m, w // b) for m, w in a.parts if w % b == 0], a.constant // b)
    rest = a - whole * b
    if isinstance(rest, int):
        return whole
    if rest.parts[0][1] < 0:
        return whole - floor_divide(b - 1 - rest, b)
    for (atom, *others), weight in rest.parts:
        if weight == 1 and not others and (inner := constant_divisor(atom)):
            merged = atom.operands[0] + (rest - of_atom(atom)) * inner
            return whole + floor_divide(merged, inner * b)
    common = math.gcd(b, *[weight for _, weight in rest.parts])
    rest = summed([(m, w // common) for m, w in rest.parts], rest.constant // common)
    quotient = compound("//", (rest, b // common))
    low, high = span_of(quotient)
    return whole + (low if low == high else quotient)


def constant_divisor(atom: Atom) -> int | None:
    divisor = atom.operands[1] if atom.operator == "//" else None
    return divisor if isinstance(divisor, int) else None


def remainder(a: Term, b: Term) -> Term:
    return a - floor_divide(a, b) * b if isinstance(b, int) else compound("%", (a, b))


def exact_quotient(a: Term, b: Term) -> Term | None:
    """Return the polynomial q with q * b == a, or None if there is none."""
    divisor, scale = ((), b) if isinstance(b, int) else b.parts[0]
    quotient: Term = 0
    while a != 0:  # each step leaves only later monomials
        monomial, weight = ((), a) if isinstance(a, int) else a.parts[0]
        rest = list(monomial)
        for atom in divisor:
            if atom not in rest:
                return None
            rest.remove(atom)
        if scale == 0 or weight % scale:
            return None
        step = summed([(tuple(rest), weight // scale)])
        quotient, a = quotient + step, a - step * b
    return quotient


def choose(condition: Condition, a: Term, b: Term) -> Term:
    """Return `a if condition else b`."""
    if isinstance(condition, bool) or a == b:
        return a if condition else b
    return compound("if", (a, b), condition)


def at_least(a: Term, b: Term) -> Condition:
    term = a - b
    low, high = span_of(term)
    if isinstance(term, int) or low >= 0 or high < 0:
        return low >= 0
    common = math.gcd(*[weight for _, weight in term.parts])
    if common > 1:
        term = Polynomial(tuple([(m, w // common) for m, w in term.parts]), term.constant // common)
    return Test(term)


def between(low: Term, x: Term, high: Term) -> Condition:
    return all_of(at_least(x, low), at_least(high, x))


def equal(a: Term, b: Term) -> Condition:
    return all_of(at_least(a, b), at_least(b, a))


def joined(needs_all: bool, conditions: Iterable[Condition]) -> Condition:
    parts: dict[Test | Join, None] = {}
    for each in conditions:
        if isinstance(each, bool):
            if each != needs_all:
                return each
        elif isinstance(each, Join) and each.needs_all == needs_all:
            parts.update(dict.fromkeys(each.parts))
        else:
            parts[each] = None
    return Join(needs_all, tuple(parts)) if len(parts) > 1 else next(iter(parts), needs_all)


def all_of(*conditions: Condition) -> Condition:
    return joined(True, conditions)


def any_of(*conditions: Condition) -> Condition:
    return joined(False, conditions)


def negate(condition: Condition) -> Condition:
    if isinstance(condition, Join):
        return joined(not condition.needs_all, map(negate, condition.parts))
    return at_least(-1, condition.term) if isinstance(condition, Test) else not condition


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """Return the conditions that must all hold for this one to hold."""
    if isinstance(condition, Join) and condition.needs_all:
        return condition.parts
    return () if condition is True else (condition,)


def within(ranges: Ranges) -> Condition:
    return all_of(
        *[between(low, name_in(name, ranges), high) for name, (low, high) in sorted(ranges.items())]
    )


def divides_by_names(*items: Term | Condition) -> bool:
    return any(a.operator in ("//", "%") and not constant_divisor(a) for a in atoms_within(*items))


def is_defined(*items: Term | Condition) -> Condition:
    """Return the condition that every evaluated divisor is nonzero."""
    needs: list[Condition] = []
    for atom in (atom for item in items for term in terms_in(item) for atom in term.atoms()):
        if atom.operator == "if" and divides_by_names(of_atom(atom)):
            taken, other = (is_defined(operand) for operand in atom.operands)
            needs += [is_defined(atom.condition), any_of(negate(atom.condition), taken)]
            needs.append(any_of(atom.condition, other))
        elif atom.operands and atom.operator != "if":
            needs.append(is_defined(*atom.operands))
            if atom.operator in ("//", "%"):
                needs.append(negate(equal(atom.operands[1], 0)))
    return all_of(*needs)


OPERATIONS: dict[str, Callable[..., Term]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "//": floor_divide,
    "%": remainder,
    "min": minimum,
    "max": maximum,
}
COMPARISONS: dict[str, Callable[[Term, Term], Condition]] = {
    "<": lambda a, b: at_least(b, a + 1),
    "<=": lambda a, b: at_least(b, a),
    ">": lambda a, b: at_least(a, b + 1),
    ">=": at_least,
    "==": equal,
    "!=": lambda a, b: negate(equal(a, b)),
}

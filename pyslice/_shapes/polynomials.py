"""Integers that depend on a model's named lengths: polynomials over names, min, max and //.

Exporters compute shapes with sums and products of several lengths, which a dim of `op.shape`,
a function of one length, cannot hold. Every name is taken to be at least 1.
"""

import functools
import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from pyslice._terms.expression import Expression, operand

# Past these sizes an expression tells a reader nothing, and proofs about it get slow.
_MAX_TEXT = 160
_MAX_DEGREE = 8
_MAX_CASE_DEPTH = 4


class TooComplexError(ArithmeticError):
    """The result is no polynomial, or too long to be of use."""


@dataclass(frozen=True, order=True)
class _Factor:
    text: str
    low: int | None = field(compare=False)
    function: str = field(default="", compare=False)  # "min", "max", "//", or "" for a name
    operands: tuple["Length", ...] = field(default=(), compare=False)


_Monomial: TypeAlias = tuple[_Factor, ...]


@dataclass(frozen=True)
class Symbolic:
    """A polynomial that is not a constant; a constant is always a plain integer."""

    terms: tuple[tuple[_Monomial, int], ...]

    def __add__(self, other: "Length") -> "Length":
        return _sum([*self.terms, *_terms(other)])

    def __mul__(self, other: "Length") -> "Length":
        pairs = itertools.product(self.terms, _terms(other))
        return _sum((tuple(sorted(a + b)), x * y) for (a, x), (b, y) in pairs)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Length":
        return self * -1

    def __sub__(self, other: "Length") -> "Length":
        return self + -other

    def __rsub__(self, other: "Length") -> "Length":
        return -self + other

    @functools.cached_property
    def text(self) -> str:
        text = ""
        for monomial, weight in sorted(self.terms, key=lambda term: term[1] < 0):
            alone = len(monomial) == 1 and (weight == 1 or (weight == -1 and text != ""))
            parts = [str(abs(weight))] * (abs(weight) != 1 or not monomial)
            parts += [_factor_text(factor, alone, len(self.terms) == 1) for factor in monomial]
            sign = (" - " if weight < 0 else " + ") if text else "-" * (weight < 0)
            text += sign + " * ".join(parts)
        return text

    def __str__(self) -> str:
        return self.text

    def names(self) -> set[str]:
        found = set()
        for factor in itertools.chain.from_iterable(monomial for monomial, _ in self.terms):
            if not factor.function:
                found.add(factor.text)
            found.update(*(o.names() for o in factor.operands if isinstance(o, Symbolic)))
        return found


Length: TypeAlias = int | Symbolic


def _factor_text(factor: _Factor, alone: bool, only_term: bool) -> str:
    if not factor.function:
        return factor.text if alone and only_term else operand(factor.text)
    return factor.text if factor.function != "//" or alone else f"({factor.text})"


def _terms(value: Length) -> tuple[tuple[_Monomial, int], ...]:
    return value.terms if isinstance(value, Symbolic) else (((), value),)


def _sum(terms: Iterable[tuple[_Monomial, int]]) -> Length:
    weights: Counter[_Monomial] = Counter()
    for monomial, weight in terms:
        weights[monomial] += weight
    kept = sorted(((m, w) for m, w in weights.items() if w), key=lambda t: (-len(t[0]), t[0]))
    if not kept or not kept[0][0]:
        return weights[()]
    result = Symbolic(tuple(kept))
    if len(kept[0][0]) > _MAX_DEGREE or len(result.text) > _MAX_TEXT:
        raise TooComplexError
    return result


def _of(factor: _Factor) -> Length:
    return _sum([((factor,), 1)])


def named(name: str) -> Symbolic:
    return Symbolic((((_Factor(name, 1),), 1),))


def lower_bound(value: Length, depth: int = _MAX_CASE_DEPTH) -> int | None:
    """A number that the value is never under, or None if none is found."""
    if isinstance(value, int):
        return value
    bounds = [_bound_by_growth(value)]
    for monomial, weight in value.terms if depth else ():
        if len(monomial) == 1 and monomial[0].function in ("min", "max"):
            try:
                rest = value - weight * _of(monomial[0])
                cases = [lower_bound(rest + weight * o, depth - 1) for o in monomial[0].operands]
            except TooComplexError:
                break
            known = [case for case in cases if case is not None]
            if (monomial[0].function == "max") == (weight > 0):
                bounds += known
            elif len(known) == len(cases):
                bounds.append(min(known))
            break
    return max((bound for bound in bounds if bound is not None), default=None)


def _bound_by_growth(value: Symbolic) -> int | None:
    """With each factor written as its least value plus t >= 0, no power of t may count down."""
    weights: Counter[_Monomial] = Counter()
    for monomial, weight in value.terms:
        lows = [factor.low for factor in monomial if factor.low is not None]
        if len(lows) < len(monomial):
            return None
        for grows in itertools.product((False, True), repeat=len(monomial)):
            scale = math.prod(low for low, g in zip(lows, grows, strict=True) if not g)
            weights[tuple(itertools.compress(monomial, grows))] += weight * scale
    return weights[()] if all(w >= 0 for m, w in weights.items() if m) else None


def at_least(a: Length, b: Length) -> bool:
    """True only if a >= b is proved."""
    bound = lower_bound(a - b)
    return bound is not None and bound >= 0


def _extreme(function: str, a: Length, b: Length) -> Length:
    for large, small in ((a, b), (b, a)):
        if at_least(large, small):
            return large if function == "max" else small
    a, b = sorted((a, b), key=lambda value: (isinstance(value, int), str(value)))
    lows = [low for low in (lower_bound(a), lower_bound(b)) if low is not None]
    low = max(lows, default=None) if function == "max" else min(lows) if len(lows) == 2 else None
    return _of(_Factor(f"{function}({a}, {b})", low, function, (a, b)))


def minimum(a: Length, b: Length) -> Length:
    return _extreme("min", a, b)


def maximum(a: Length, b: Length) -> Length:
    return _extreme("max", a, b)


def floor_divide(a: Length, b: Length) -> Length:
    if not at_least(b, 1):
        raise TooComplexError
    if isinstance(a, int) and isinstance(b, int):
        return a // b
    if (quotient := _exact_quotient(a, b)) is not None:
        return quotient
    if isinstance(b, int):
        # Multiples of the divisor come out, so that equal lengths are written alike.
        whole = _sum((m, w // b) for m, w in _terms(a) if not m or w % b == 0)
        rest = a - whole * b
        if isinstance(rest, int):
            return whole
        low = lower_bound(rest)
        text = f"{_operand_text(rest)} // {b}"
        return whole + _of(_Factor(text, None if low is None else low // b, "//", (rest, b)))
    text = f"{_operand_text(a)} // {_operand_text(b)}"
    return _of(_Factor(text, 0 if at_least(a, 0) else None, "//", (a, b)))


def _operand_text(value: Length) -> str:
    return str(value) if str(value).isdigit() else operand(str(value))


def _exact_quotient(a: Length, b: Length) -> Length | None:
    """Long division by the leading term, which ends since each step leaves smaller terms."""
    divisor, scale = _terms(b)[0]
    quotient: Length = 0
    while a != 0:
        monomial, weight = _terms(a)[0]
        if weight % scale or not Counter(divisor) <= Counter(monomial):
            return None
        factors = (Counter(monomial) - Counter(divisor)).elements()
        term = _sum([(tuple(sorted(factors)), weight // scale)])
        quotient, a = quotient + term, a - term * b
    return quotient


def product(values: Iterable[Length]) -> Length:
    result: Length = 1
    for value in values:
        result = result * value
    return result


_OPERATORS: dict[str, Callable[[Length, Length], Length]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": floor_divide,
    "min": minimum,
    "max": maximum,
}


def value_at(length: Length, values: Mapping[str, int]) -> int:
    """Raises KeyError for a name that has no value, and ZeroDivisionError."""

    def of(factor: _Factor) -> int:
        if not factor.function:
            return values[factor.text]
        a, b = (value_at(each, values) for each in factor.operands)
        return (
            a // b if factor.function == "//" else {"min": min, "max": max}[factor.function](a, b)
        )

    return sum(weight * math.prod(map(of, monomial)) for monomial, weight in _terms(length))


def substitute(expression: Expression, values: Mapping[str, Length]) -> Length:
    """The value of an expression, with these in place of its names."""
    if not expression.operands:
        return values[expression.leaf] if isinstance(expression.leaf, str) else expression.leaf
    operands = (substitute(each, values) for each in expression.operands)
    return functools.reduce(_OPERATORS[expression.operator], operands)

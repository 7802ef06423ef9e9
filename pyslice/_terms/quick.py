"""A quick way to shorten sums of `min` and `max`, for when there are thousands to do."""

from typing import TypeAlias

from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Ranges,
    Term,
    Test,
    TooComplexError,
    conjuncts,
    maximum,
    minimum,
    span_of,
    summed,
)
from pyslice._terms.cells import FAR
from pyslice._terms.shortening import known_ranges, shorten

_MAX_CALLS = 12
_SHORT_ENOUGH = 3  # operands in all

_Form: TypeAlias = list[list[Term]]  # the maximum of the minima of these


def _pruned(form: _Form, ranges: Ranges) -> _Form:
    def covers(a: Term, b: Term) -> bool:
        return a == b or span_of(a - b, ranges)[0] >= 0

    kept: _Form = []
    for call in form:
        least: list[Term] = []
        for term in call:
            if not any(covers(term, other) for other in least):
                least = [other for other in least if not covers(other, term)] + [term]

        def is_under(a: list[Term], b: list[Term]) -> bool:
            return all(any(covers(y, x) for x in a) for y in b)

        if not any(is_under(least, other) for other in kept):
            kept = [other for other in kept if not is_under(other, least)] + [least]
    if len(kept) > _MAX_CALLS:
        raise TooComplexError
    return kept


def _form_of(term: Term, ranges: Ranges) -> _Form:
    if isinstance(term, int):
        return [[term]]
    cased = [(m, w) for m, w in term.parts if any(atom.is_piecewise for atom in m)]
    form: _Form = [
        [summed([p for p in term.parts if p not in cased], term.constant) if cased else term]
    ]
    for (atom, *others), weight in cased:
        if others or atom.operator not in ("min", "max"):
            raise TooComplexError
        part, *rest = (_form_of(operand * weight, ranges) for operand in atom.operands)
        for each in rest:
            is_maximum = (atom.operator == "max") == (weight > 0)
            part = _pruned(
                part + each if is_maximum else [a + b for a in part for b in each], ranges
            )
        sums = [[x + y for x in a for y in b] for a in form for b in part]
        form = sums if len(form) == len(form[0]) == 1 else _pruned(sums, ranges)
    return form


def _is_a_range(condition: Condition) -> bool:
    term = condition.term if isinstance(condition, Test) else None
    if not isinstance(term, Polynomial):
        return False
    return term.constant >= FAR or (len(term.names) == 1 and not next(term.atoms()).operands)


def shorten_quickly(term: Term, given: Condition) -> Term:
    """As `shorten`, but content with a result that is short, though another may be shorter."""
    if isinstance(term, int) or not any(atom.is_piecewise for atom in term.atoms()):
        return term
    if all(map(_is_a_range, conjuncts(given))):
        try:
            form = _form_of(term, known_ranges(given))
        except TooComplexError:
            return shorten(term, given)
        if sum(map(len, form)) <= _SHORT_ENOUGH:
            return maximum(*[minimum(*call) for call in form])
    return shorten(term, given)

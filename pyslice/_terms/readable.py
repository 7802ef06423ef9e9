"""A plain form for a length that only the last few values of a huge range make complicated.

An end of -(2**63 - 1) reaches the start of every axis but the longest. The shortest `min` and `max`
that is exact there hides the usual length, so the usual one is written first, with its condition.
"""

import bisect
import re
from collections.abc import Callable

from pyslice._terms.algebra import (
    LONGEST,
    Condition,
    Polynomial,
    Ranges,
    Term,
    all_of,
    at_least,
    atoms_within,
    name_in,
    names_in,
    span_of,
    summed,
    within,
)
from pyslice._terms.expression import Expression, conditional
from pyslice._terms.printing import text_of, tree_of
from pyslice._terms.shortening import shorten

HUGE = 2**24
_NARROWEST_LIMIT = 2**31 - 1
_MAX_SUBJECTS = 8

# It writes the length wherever the subject lies between two numbers. None is an open upper end.
_Write = Callable[[int, int | None], Expression]


def _huge_numbers(tree: Expression) -> set[int]:
    own = {tree.leaf} if isinstance(tree.leaf, int) and abs(tree.leaf) >= HUGE else set()
    return own.union(*map(_huge_numbers, tree.operands))


def _number_text(number: int) -> str:
    """Write a huge number near a power of two as, for example, `2**63 - 1`."""
    bits = (number + number // 2).bit_length() - 1
    offset = number - 2**bits
    if number < HUGE or abs(offset) >= 1000:
        return str(number)
    return f"2**{bits}" + (f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else "")


def _with_exception(write: _Write, subject: str, low: int, high: int) -> str | None:
    """Return the text `usual if subject < limit else rare`, or None if that would be no plainer."""
    if high < _NARROWEST_LIMIT or high - low <= HUGE or not _huge_numbers(write(low, None)):
        return None

    def is_plain(margin: int) -> bool:
        return not _huge_numbers(write(low, high - margin))

    if not is_plain(HUGE):
        return None
    margin = 1
    while not is_plain(margin):
        margin *= 2
    margin = bisect.bisect_left(range(margin), True, margin // 2 + 1, key=is_plain)
    limit = high - margin + 1
    usual, rare = write(low, limit - 1), write(limit, None)
    if re.fullmatch(r"[0-9]+", rare.text):
        rare = Expression(_number_text(int(rare.text)))
    return conditional(f"{subject} < {_number_text(limit)}", usual, rare).text


def readable_text(term: Term, ranges: Ranges, valid: Condition) -> str:
    """Return the text of a length, with its usual value first if it has a rare exception.

    The exception's condition is on one of the term's names, or on a sum within it.
    """
    whole = tree_of(term, plainly=True)
    if not _huge_numbers(whole):
        return whole.text
    given = all_of(within(ranges), valid)
    inner = [term, *[each for atom in atoms_within(term) for each in atom.operands]]
    sums = [
        summed([(monomial, abs(weight)) for monomial, weight in each.parts])
        for each in inner
        if isinstance(each, Polynomial) and not any(atom.operands for atom in each.atoms())
    ]
    names = [name_in(name, ranges) for name in sorted(names_in(term))]
    for subject in [*dict.fromkeys([*names, *sums])][:_MAX_SUBJECTS]:

        def write(first: int, last: int | None, subject: Term = subject) -> Expression:
            there = at_least(subject, first), last is None or at_least(last, subject)
            return tree_of(shorten(term, all_of(given, *there)), plainly=True)

        low, high = span_of(subject, ranges)
        if text := _with_exception(write, text_of(subject), low, min(high, LONGEST)):
            return text
    return whole.text

"""This module writes the condition under which a function is valid as a person would.

An empty array can be reshaped in almost any way, so most conditions have an exception for it. That
is taken out and said once: `h % 2 == 0 and w % 2 == 0 or b * h * w == 0`. The result stays exact.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from pyslice._fusion.proofs.facts import Facts, is_linear
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Term,
    Test,
    all_of,
    any_of,
    at_least,
    conjuncts,
    is_defined,
    negate,
    product,
    terms_in,
)
from pyslice._terms.rewriting import agreeing
from pyslice._terms.shortening import holds, known_ranges, shorten_conditions


def _plainly(condition: Condition, known: Condition) -> Condition:
    """Return a short condition that is the same where `known` holds."""
    facts = Facts(known, terms_in(condition), solves=False)
    short = shorten_conditions(facts.simplifier.condition(condition), facts.known)
    needed = [c for c in short if Facts(all_of(facts.known, negate(c)), ()).known is not False]
    return facts.in_given_names(all_of(*needed))


def _is_excused(condition: Condition, known: Condition, length: Term) -> bool:
    """Return True only if a length may be 0, and the condition then holds."""
    facts = Facts(all_of(known, at_least(0, length)), terms_in(condition))
    return facts.known is not False and holds(facts.simplifier.condition(condition), facts.known)


def _with_exception(usual: Condition, excuses: Lengths, known: Condition) -> Condition:
    """Return `usual`, or that one of some lengths is 0, in an order that divides by no 0."""
    if not holds(is_defined(usual), known):
        return any_of(at_least(0, product(excuses)), usual)
    needed = [length for length in excuses if not _is_excused(usual, known, length)]
    return any_of(usual, at_least(0, product(needed)))


def requirements(valid: Condition, given: Condition, lengths: Sequence[Term]) -> Condition:
    """Return `valid` in a readable form, where `given` holds. `lengths` are the inputs' names.

    Python can evaluate its parts in their order.
    """
    simple = [c for c in conjuncts(valid) if is_linear(c) and not _has_excuse(c, given, lengths)]
    found = shorten_conditions(all_of(*simple), given)
    known = all_of(given, *found)
    count, signs = len(found), known_ranges(known)
    parts = []
    for condition in (each for each in conjuncts(valid) if each not in simple):
        excuses = tuple([length for length in lengths if _is_excused(condition, known, length)])
        filled = all_of(known, *[at_least(length, 1) for length in excuses])
        usual = _plainly(condition, filled)
        if usual is not True:
            parts.append((excuses, usual))
            known = all_of(known, any_of(usual, *[at_least(0, length) for length in excuses]))
    for excuses, run in itertools.groupby(parts, lambda part: part[0]):
        usual = all_of(*[condition for _, condition in run])
        found.append(_with_exception(usual, excuses, all_of(given, *found)))
    # After `h >= 1`, a remainder by h has no sign, and `d % h <= 0` is written with `==`.
    rest = all_of(*found[count:])
    return all_of(*found[:count], agreeing(signs, rest).condition(rest))


def _has_excuse(condition: Condition, given: Condition, lengths: Sequence[Term]) -> bool:
    return not isinstance(condition, Test) and any(
        _is_excused(condition, given, length) for length in lengths
    )

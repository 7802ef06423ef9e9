"""The forms in which an op's needs are stated, and the needs that many ops share."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from pyslice._graphs.onnx.interpret.facts import NodeFacts, PartialLengths
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._terms.algebra import (
    Condition,
    Term,
    all_of,
    any_of,
    at_least,
    equal,
    names_in,
    remainder,
    sole_name,
)


class Meant(NamedTuple):
    """A need that onnxruntime overlooks where `unless` holds, though the model is wrong there."""

    condition: Condition
    unless: Condition


# A rule yields its needs one by one. It raises LookupError at the first fact that it lacks.
Needs: TypeAlias = Iterator[Condition | Meant]
Rule: TypeAlias = Callable[[NodeFacts], Iterable[Condition | Meant]]


def certain(lengths: PartialLengths) -> list[Term]:
    """Return the lengths. This raises LookupError unless all of them are known."""
    found = [length for length in lengths if length is not None]
    if len(found) < len(lengths):
        raise LookupError
    return found


def same(a: Term, b: Term) -> Condition:
    return a == b or equal(a, b)


def is_empty(shape: Iterable[Term]) -> Condition:
    return any_of(*[at_least(0, length) for length in shape])


def is_filled(shape: Iterable[Term]) -> Condition:
    return all_of(*[at_least(length, 1) for length in shape])


def divides(divisor: Term, total: Term) -> Condition:
    """Return the condition that a positive divisor leaves no remainder."""
    return equal(remainder(total, divisor), 0)


def matching(known: Known, a: Term, b: Term, stretchable: Iterable[Term]) -> Needs:
    """Yield that two lengths are equal, or that one of the `stretchable` ones is 1.

    A caller may choose to give a dim the length 1. But a computed length that is 1 on some sizes
    only, such as the last row of a table, was not meant to be stretched.
    """
    if a == b or 1 in (stretchable := list(stretchable)):
        return
    meant, accidents = [equal(a, b)], list[Condition]()
    for length in stretchable:
        is_chosen = sole_name(length) and not names_in(a) & names_in(b)
        (meant if is_chosen or known.at_least(1, length) else accidents).append(equal(length, 1))
    if not known.holds(any_of(*meant)) and not known.holds(any_of(*meant, *accidents)):
        yield Meant(any_of(*meant), any_of(*accidents))


def broadcasting(known: Known, *shapes: PartialLengths) -> Needs:
    """Yield what it takes for the shapes to broadcast together."""
    for column in itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1):
        if len(lengths := dict.fromkeys([n for n in column if n != 1])) > 1 or None in lengths:
            for a, b in itertools.combinations(certain([*lengths]), 2):
                yield from matching(known, a, b, (a, b))


def stretching(known: Known, shape: PartialLengths, target: PartialLengths) -> Needs:
    """Yield what it takes for a shape to broadcast to a target that stays as it is."""
    yield len(shape) <= len(target)
    for a, b in zip(certain(shape)[::-1], certain(target)[::-1], strict=False):
        yield from matching(known, a, b, [a])

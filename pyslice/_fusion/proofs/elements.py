"""This module follows an index back through a map, to the element that the array holds there."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol, Self, TypeAlias

from pyslice._fusion.proofs.maps import (
    Applied,
    Fill,
    Function,
    Joined,
    Map,
    Reshaped,
    Source,
    Strided,
    Updated,
)
from pyslice._pyslice import NO_SOURCE
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Term,
    all_of,
    any_of,
    at_least,
    between,
    choose,
    equal,
    negate,
    product,
)


class Knowledge(Protocol):
    """What is known of the names and the index, on one way back through a map."""

    def term(self, term: Term) -> Term:
        """Return one of a map's terms, in the names that the index has."""

    def settle(self, condition: Condition) -> Condition:
        """Return a condition on the index as a bool, if it is known to be one."""

    def divide(self, a: Term, b: Term) -> Term:
        """Return `a // b`, where `b` is at least 1."""

    def assuming(self, condition: Condition) -> Self:
        """Return what is known where a condition holds too. This counts as one step of the work."""


class Read(NamedTuple):
    """The element is of the source with this key."""

    key: Hashable


class Value(NamedTuple):
    """The element is a fill value."""

    value: Hashable
    is_fill: bool = True  # This keeps it from being equal to a Read.


Kind: TypeAlias = Read | Value | Function


class Case(NamedTuple):
    """When an element is of some kind, and then its index in a source or a function's arguments."""

    when: Condition
    place: Lengths = ()
    arguments: tuple[Element, ...] = ()


Element: TypeAlias = dict[Kind, Case]  # Exactly one of its cases applies.


def inside(index: Lengths, shape: Lengths) -> Condition:
    return all_of(*[between(0, i, n - 1) for i, n in zip(index, shape, strict=True)])


def element_at(array: Map, index: Lengths, known: Knowledge) -> Element:
    """Return the element at an index, which must lie inside the array wherever `known` holds."""
    while isinstance(array, Strided | Reshaped):
        if isinstance(array, Strided):
            index = _strided_index(array, index, known)
        else:
            index, known = _reshaped_index(array, index, known)
        array = array.operand
        known = known.assuming(inside(index, tuple(map(known.term, array.shape))))
    match array:
        case Source():
            return {Read(array.key): Case(True, index)}
        case Fill():
            return {Value(array.value): Case(True)}
        case Joined():
            return _joined_element(array, range(len(array.operands)), index, known)
        case Updated():
            return _updated_element(array, index, known)
        case _:
            assert isinstance(array, Applied)
            return _applied_element(array, index, known)


def _strided_index(array: Strided, index: Lengths, known: Knowledge) -> Lengths:
    place = list(map(known.term, array.origin))
    for (source, step), position in zip(array.axes, index, strict=True):
        if source != NO_SOURCE:
            place[source] += known.term(step) * position
    return tuple(place)


def _next_group(old: Sequence[Term], new: Sequence[Term]) -> tuple[int, int]:
    """Return the fewest leading axes of two shapes of one size that have one size too."""
    for count in range(1, len(old) + len(new)):
        for taken in range(max(count - len(new), 0), min(count, len(old)) + 1):
            if product(old[:taken]) == product(new[: count - taken]):
                return taken, count - taken
    return len(old), len(new)


def _reshaped_index(array: Reshaped, index: Lengths, known: Knowledge) -> tuple[Lengths, Knowledge]:
    """Merge the index within each group of axes, and split it into those of the operand.

    A split of what was merged before cancels in `divide`. Grouping keeps the other axes out of it.
    """
    old, new = list(map(known.term, array.operand.shape)), list(map(known.term, array.shape))
    known = known.assuming(all_of(*[at_least(length, 1) for length in old]))
    positions, place = list(index), list[Term]()
    while old:
        taken, given = _next_group(old, new)
        flat: Term = 0
        for position, length in zip(positions[:given], new[:given], strict=True):
            flat = flat * length + position
        digits = []
        for length in reversed(old[1:taken]):
            quotient = known.divide(flat, length)
            digits.append(flat - quotient * length)
            flat = quotient
        place += [flat, *reversed(digits)] if taken else []
        old, new, positions = old[taken:], new[given:], positions[given:]
    return tuple(place), known


def _joined_element(array: Joined, parts: range, index: Lengths, known: Knowledge) -> Element:
    """Return the element at an index that lies in these operands, by halving their number."""
    axis = array.axis
    if len(parts) == 1:
        position = index[axis] - known.term(array.starts[parts[0]])
        operand = array.operands[parts[0]]
        known = known.assuming(between(0, position, known.term(operand.shape[axis]) - 1))
        return element_at(operand, (*index[:axis], position, *index[axis + 1 :]), known)
    half = len(parts) // 2
    is_early = known.settle(at_least(known.term(array.starts[parts[half]]) - 1, index[axis]))
    branches = [(parts[:half], is_early), (parts[half:], negate(is_early))]
    found = [
        _joined_element(array, some, index, known.assuming(when))
        for some, when in branches
        if when is not False
    ]
    return found[0] if len(found) == 1 else _either(is_early, *found)


def _updated_element(array: Updated, index: Lengths, known: Knowledge) -> Element:
    offsets = [i - known.term(first) for i, first in zip(index, array.view.origin, strict=True)]
    place, tests = [], []
    for source, step, length in array.view.axes:
        position: Term = 0
        if source != NO_SOURCE:
            position = known.divide(offsets[source] * (1 if step > 0 else -1), abs(step))
            offsets[source] -= position * step
        place.append(position)
        tests.append(between(0, position, known.term(length) - 1))
    is_hit = known.settle(all_of(*tests, *[equal(offset, 0) for offset in offsets]))
    branches = [(array.values, tuple(place), is_hit), (array.operand, index, negate(is_hit))]
    found = [
        element_at(x, at, known.assuming(when)) for x, at, when in branches if when is not False
    ]
    return found[0] if len(found) == 1 else _either(is_hit, *found)


def _applied_element(array: Applied, index: Lengths, known: Knowledge) -> Element:
    arguments = [element_at(x, index, known.assuming(True)) for x in array.operands]
    fold = array.function.fold
    if fold is None:
        return {array.function: Case(True, (), tuple(arguments))}
    (argument,) = arguments
    others: Element = {kind: case for kind, case in argument.items() if not isinstance(kind, Value)}
    element: Element = {}
    if others:
        element[array.function] = Case(any_of(*[c.when for c in others.values()]), (), (others,))
    for kind, case in argument.items():
        if isinstance(kind, Value):
            folded = Value(fold(kind.value))
            element[folded] = Case(any_of(element.get(folded, Case(False)).when, case.when))
    return element


def _either(condition: Condition, a: Element, b: Element) -> Element:
    """Return the element that is `a` where the condition holds, and `b` elsewhere."""
    element: Element = {}
    for kind in {**a, **b}:
        first, second = a.get(kind), b.get(kind)
        if first is None or second is None:
            only = first or second
            assert only is not None
            when = all_of(condition if first else negate(condition), only.when)
            element[kind] = only._replace(when=when)
            continue
        when = first.when
        if first.when != second.when:
            when = any_of(all_of(condition, first.when), all_of(negate(condition), second.when))
        places = zip(first.place, second.place, strict=True)
        arguments = zip(first.arguments, second.arguments, strict=True)
        element[kind] = Case(
            when,
            tuple([choose(condition, x, y) for x, y in places]),
            tuple([_either(condition, x, y) for x, y in arguments]),
        )
    return element


def differ(a: Element, b: Element) -> Condition:
    """Return where two elements are not the same one."""
    found = []
    for kind, first in a.items():
        second = b.get(kind)
        if second is None or len(first.arguments) != len(second.arguments):
            found.append(first.when)
            continue
        parts = [negate(equal(x, y)) for x, y in zip(first.place, second.place, strict=True)]
        parts += map(differ, first.arguments, second.arguments)
        is_other = first.when != second.when and negate(second.when)
        found.append(all_of(first.when, any_of(is_other, *parts)))
    return any_of(*found)

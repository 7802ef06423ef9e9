"""The search for the shortest form in `min` and `max` of a function that is given by cases.

A function without leaps is a `max` of `min`s of the values that it has in its cases, and also a
`min` of `max`es. For example, "0 below n = 2, then n - 2, and 3 from n = 5 on" is
`max(min(n - 2, 3), 0)`. In a `max` of `min`s, no inner call may be above the function anywhere, and
in each case one of them must reach it. So the search lists the inner calls that are never above the
function, and picks the cheapest set of them that covers every case.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Protocol

from pyslice._terms.algebra import (
    Atom,
    Condition,
    Term,
    atoms_within,
    key_of,
    maximum,
    minimum,
    terms_in,
)

_MAX_ARGUMENTS = 3  # of an inner call


class Piecewise(Protocol):
    """A function by cases, which can be compared with each of its `candidates`.

    A candidate is named by its place in that list. The methods are described for a `sign` of 1.
    For -1, read "below" for "above".
    """

    @property
    def candidates(self) -> Sequence[Term]: ...

    @property
    def case_count(self) -> int: ...

    def cases_reached(self, candidate: int, sign: int) -> int:
        """Return a bit for each case in which the candidate equals the function or is above it."""

    def is_never_passed(self, chosen: Sequence[int], sign: int) -> bool:
        """Return True only if there is no point at which all of these are above the function."""


def cost_of(item: Term | Condition) -> tuple[int, str]:
    """Return about the number of symbols that it takes to write an item, and a tie-breaker."""
    return _size(item), key_of(item)


def _size(item: Term | Condition) -> int:
    if isinstance(item, int):
        return 0 if isinstance(item, bool) else 1
    size = 0
    for term in terms_in(item):
        size += term.constant != 0
        for monomial, weight in term.parts:
            size += (abs(weight) != 1) + sum(map(_size_of_atom, monomial))
    return size


def _size_of_atom(atom: Atom) -> int:
    words = 2 if atom.operator == "if" else 1
    return words + _size(atom.condition) + sum(map(_size, atom.operands))


class _Calls(NamedTuple):
    """Some inner calls. They sort by their cost."""

    argument_count: int
    size: int
    arguments: tuple[tuple[int, ...], ...]

    def joined(self, other: "_Calls") -> "_Calls":
        return _Calls(
            self.argument_count + other.argument_count,
            self.size + other.size,
            self.arguments + other.arguments,
        )


def _inner_calls(function: Piecewise, sign: int) -> dict[int, _Calls]:
    """Return the calls that never pass the function, by the cases in which they reach it."""
    sizes = [_size(candidate) for candidate in function.candidates]
    places = sorted(range(len(sizes)), key=sizes.__getitem__)
    reaches = [function.cases_reached(place, sign) for place in range(len(sizes))]
    useful = [place for place in places if reaches[place]]
    calls: dict[int, _Calls] = {}
    for count in range(1, _MAX_ARGUMENTS + 1):
        shorter = list(calls)
        for chosen in combinations(useful, count):
            reached = -1
            size = 0
            for place in chosen:
                reached &= reaches[place]
                size += sizes[place]
            if not reached or (reached in calls and calls[reached].size <= size):
                continue
            is_needless = any(reached | others == others for others in shorter)
            if not is_needless and function.is_never_passed(chosen, sign):
                calls[reached] = _Calls(count, size, (chosen,))
    return calls


def _form(function: Piecewise, sign: int) -> Term | None:
    """Return the cheapest `max` of `min`s, or for a sign of -1 the cheapest `min` of `max`es."""
    everywhere = (1 << function.case_count) - 1
    calls = _inner_calls(function, sign)
    covers = {0: _Calls(0, 0, ())}
    # Each step covers the first case that is left, so a set of calls is met in only one order.
    for case in range(function.case_count):
        for covered in [each for each in covers if not each >> case & 1]:
            cover = covers.pop(covered)
            for reached, call in calls.items():
                if reached >> case & 1:
                    wider = cover.joined(call)
                    covers[covered | reached] = min(covers.get(covered | reached, wider), wider)
    if everywhere not in covers:
        return None
    outer, inner = (maximum, minimum) if sign > 0 else (minimum, maximum)
    values = function.candidates
    return outer(*[inner(*[values[i] for i in chosen]) for chosen in covers[everywhere].arguments])


def shortest_form(function: Piecewise) -> Term | None:
    """Return the function in `min` and `max` of its candidates, or None if no form is found."""
    first = _form(function, 1)
    if first is not None and _is_one_call(first):
        return first  # the other way round would give the same
    forms = [form for form in (first, _form(function, -1)) if form is not None]
    return min(forms, key=cost_of, default=None)


def _is_one_call(term: Term) -> bool:
    return sum(atom.operator in ("min", "max") for atom in atoms_within(term)) <= 1

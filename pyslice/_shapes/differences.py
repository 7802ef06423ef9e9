"""The condition on their names under which two ops differ. The solver then tries to meet it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from pyslice._chains import has_split
from pyslice._pyslice import Op
from pyslice._shapes.scope import Scope, hidden
from pyslice._shapes.views import (
    MAX_PIECES,
    Piece,
    Tidy,
    View,
    Viewer,
    cuts_of,
    too_many_pieces,
    validity,
    validity_of_cuts,
    whole_view,
)
from pyslice._terms.algebra import (
    Condition,
    Term,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    equal,
    negate,
)
from pyslice._terms.shortening import shorten

Side: TypeAlias = Op | Sequence[Op]


class _Case(NamedTuple):
    """The pieces of one side, `when` this case applies. A slice has one piece."""

    when: Condition
    most: int | None  # pieces, if they have a limit
    piece: Callable[[Term], Piece]


class _Outcome(NamedTuple):
    valid: Condition
    is_list: bool
    cases: list[_Case]


def _as_it_is(term: Term, known: Condition) -> Term:
    return term


def _outcome(side: Side, scope: Scope, tidy: Tidy) -> _Outcome:
    viewer = Viewer(scope.given, tidy)
    if isinstance(side, Op) and has_split(side):
        cuts = cuts_of(viewer, side, scope.lengths)
        return _Outcome(
            validity_of_cuts(cuts), True, [_Case(c.when, c.most, c.piece) for c in cuts]
        )
    ops = [side] if isinstance(side, Op) else side
    pieces = [Piece(True, viewer.slices(op.ops, whole_view(scope.lengths))) for op in ops]

    def piece(index: Term) -> Piece:
        assert isinstance(index, int)
        return pieces[index] if index < len(pieces) else Piece(False, [])

    valid = all_of(*[validity(each.views) for each in pieces])
    return _Outcome(valid, not isinstance(side, Op), [_Case(True, len(pieces), piece)])


def views_differ(a: View, b: View) -> Condition:
    """Return where two views of one input have other shapes or other elements.

    A step only matters on an axis of two elements or more, and an empty view has only its shape.
    """
    if len(a.axes) != len(b.axes):
        return True
    pairs = list(zip(a.axes, b.axes, strict=True))
    moves = [at_least(x.length, 2) for x, y in pairs if (x.source, x.step) != (y.source, y.step)]
    places = [negate(equal(x, y)) for x, y in zip(a.origin, b.origin, strict=True)]
    is_filled = all_of(*[at_least(length, 1) for length in a.shape])
    return any_of(
        *[negate(equal(x.length, y.length)) for x, y in pairs],
        all_of(is_filled, any_of(*moves, *places)),
    )


def departure(wanted: View, op: Op, scope: Scope) -> Condition:
    """Return where an op that does not split is refused, or gives another result than `wanted`."""
    views = Viewer(scope.given, _as_it_is).slices(op.ops, whole_view(scope.lengths))
    wrong = [all_of(v.when, any_of(negate(v.valid), views_differ(wanted, v))) for v in views]
    return all_of(scope.given, any_of(*wrong))


def _just_one(a: Condition, b: Condition) -> Condition:
    return False if a == b else any_of(all_of(a, negate(b)), all_of(b, negate(a)))


def _cases_differ(a: _Case, b: _Case) -> Condition:
    limits = [case.most for case in (a, b) if case.most is not None]
    if limits and min(limits) > MAX_PIECES:
        raise too_many_pieces()
    found = []
    indexes: Sequence[Term] = range(min(limits) + 1) if limits else [hidden("piece")]
    for index in indexes:
        first, second = a.piece(index), b.piece(index)
        found.append(_just_one(first.exists, second.exists))
        found += [
            all_of(x.when, y.when, views_differ(x, y)) for x in first.views for y in second.views
        ]
    return all_of(a.when, b.when, any_of(*found))


def difference(a: Side, b: Side, scope: Scope, *, refusals: bool) -> Condition:
    """Return where in the scope two sides differ.

    The core's formulas are used as they are, so that a verdict does not rest on the search for
    short forms. They are shortened only if a long chain makes them too large.
    """
    try:
        return _difference(a, b, scope, _as_it_is, refusals)
    except TooComplexError:
        return _difference(a, b, scope, shorten, refusals)


def _difference(a: Side, b: Side, scope: Scope, tidy: Tidy, refusals: bool) -> Condition:
    first, second = _outcome(a, scope, tidy), _outcome(b, scope, tidy)
    results = first.is_list != second.is_list or any_of(
        *[_cases_differ(x, y) for x in first.cases for y in second.cases]
    )
    if refusals:
        verdicts = _just_one(first.valid, second.valid)
    else:
        verdicts = first.valid != second.valid and all_of(first.valid, negate(second.valid))
    return all_of(scope.given, any_of(verdicts, all_of(first.valid, second.valid, results)))

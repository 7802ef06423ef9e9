"""The second engine: shapes and conditions as terms, in any number of names.

It takes milliseconds where the core takes microseconds, so `questions` uses it only for the axes
that need it. The audit and the translator, whose lengths are terms already, call it directly.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyslice._chains import has_split
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import bind
from pyslice._shapes.scope import Scope, spelling
from pyslice._shapes.views import (
    MAX_PIECES,
    Cut,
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
    Join,
    Lengths,
    TooComplexError,
    all_of,
    at_least,
    choose,
    negate,
)
from pyslice._terms.printing import condition_text, parts_text
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds, shorten, shorten_conditions


@contextlib.contextmanager
def within_budget() -> Iterator[None]:
    """Turn terms that grow too large into the error that a user should see."""
    try:
        yield
    except TooComplexError as error:
        limit = f" ({error})" if error.args else ""
        raise SliceError(
            f"undecidable: the expressions grow too large to work with{limit}; bind some of their "
            "names, or give them ranges",
            "undecidable",
        ) from None


class Results(NamedTuple):
    shapes: list[Lengths | None]  # None where the rank depends on the values
    valid: Condition


def _valid_somewhere(op: Op, scope: Scope, valid: Condition) -> Condition:
    """Return `valid` in short. If it never holds, raise the op's own error at small values."""
    short = all_of(*shorten_conditions(valid, scope.given))
    if short is True or not holds(negate(short), scope.given):
        return short
    values = {name: min(max(low, 0), high) for name, (low, high) in scope.ranges.items()}
    try:
        lengths = map(Substitution(values).term, scope.lengths)
        bind(op, **values).shape([n if isinstance(n, int) else None for n in lengths])
    except ZeroDivisionError:
        pass
    except SliceError as error:
        if error.code not in ("invalid_shape", "unknown_value"):
            shown = ", ".join(f"{spelling(name)} = {value}" for name, value in values.items())
            where = f" (at {shown}; no other values are valid either)" if shown else ""
            raise SliceError(f"{error}{where}", _code(error, scope)) from None
    raise SliceError("the op is valid at no values of its names", "no_valid_length")


def _code(error: SliceError, scope: Scope) -> str:
    depends = error.code in ("out_of_bounds", "invalid_split", "not_length_one")
    return "no_valid_length" if depends and scope.ranges else error.code


def results_of(op: Op, scope: Scope) -> Results:
    """Return the shape of each result, and where the op is valid.

    This raises SliceError if the op is valid nowhere, or its number of pieces is not certain.
    """
    return results_seen_by(Viewer(scope.given, shorten, guesses=True), op, scope)


def results_seen_by(viewer: Viewer, op: Op, scope: Scope) -> Results:
    with within_budget():
        if not has_split(op):
            views = viewer.slices(op.ops, whole_view(scope.lengths))
            if len(views) == 1 and views[0].valid is True:
                return Results([views[0].shape], True)
            valid = _valid_somewhere(op, scope, validity(views))
            return Results([_shape(views, all_of(scope.given, valid))], valid)
        cuts = cuts_of(viewer, op, scope.lengths)
        valid = _valid_somewhere(op, scope, validity_of_cuts(cuts))
        known = all_of(scope.given, valid)
        cuts = [cut for cut in cuts if not holds(negate(cut.when), known) and cut.fits is not False]
        return Results([_shape(views, known) for views in piece_views(cuts, known)], valid)


def piece_views(cuts: Sequence[Cut], known: Condition) -> Iterator[list[View]]:
    if cuts and all(
        holds(at_least(cut.count, MAX_PIECES + 1), all_of(known, cut.when)) for cut in cuts
    ):
        raise too_many_pieces()
    for index in range(MAX_PIECES + 1):
        pieces = [(cut.piece(index), all_of(known, cut.when)) for cut in cuts]
        if all(holds(negate(piece.exists), there) for piece, there in pieces):
            return
        if not all(holds(piece.exists, there) for piece, there in pieces):
            raise SliceError(
                "the number of pieces depends on the values of the names", "unknown_value"
            )
        yield [view for piece, _ in pieces for view in piece.views]
    raise too_many_pieces()


def _shape(views: Sequence[View], known: Condition) -> Lengths | None:
    if len(views) > 1:
        views = [v for v in views if not holds(negate(all_of(v.when, v.valid)), known)]
    if len({len(view.axes) for view in views}) != 1:
        return None
    shape = views[0].shape
    for view in views[1:]:
        shape = tuple(choose(view.when, a, b) for a, b in zip(view.shape, shape, strict=True))
    return tuple([shorten(length, known) for length in shape])


def conditions_of(op: Op, scope: Scope) -> Condition:
    """Return where the op is valid, among the values in scope."""
    return conditions_seen_by(Viewer(scope.given, shorten), op, scope)


def conditions_seen_by(viewer: Viewer, op: Op, scope: Scope) -> Condition:
    with within_budget():
        if has_split(op):
            valid = validity_of_cuts(cuts_of(viewer, op, scope.lengths))
        else:
            valid = validity(viewer.slices(op.ops, whole_view(scope.lengths)))
        return _valid_somewhere(op, scope, valid)


def condition_texts(condition: Condition) -> tuple[str, ...]:
    if isinstance(condition, Join) and condition.needs_all:
        return tuple(parts_text(condition, spelling, bracket=False))
    return () if condition is True else (condition_text(condition, spelling),)

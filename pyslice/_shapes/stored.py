"""A dim as a pickle holds it. A form that was released never changes.

| Version | State |
|---|---|
| 1 | A variable, its stages with the core's numbers of that time, and the extremes |
| 2 | A term, its ranges, its condition, and the least value |
| 3 | "stages" and the state of version 1, with words for the numbers; or "term" and the state of
  version 2, with the optimals of the names |
| 4 | "signed" and the state of a "term", only for a dim with a range that starts below 0 |
"""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

from pyslice._enums import BoundsMode, DropMode, StageKind
from pyslice._pyslice import SliceError
from pyslice._shapes.dims import (
    Dim,
    as_integer,
    definition_of,
    dim_of_stages,
    dim_of_term,
    staged_form,
)
from pyslice._shapes.stages import Staged
from pyslice._stored import Reduced
from pyslice._terms.algebra import (
    LONGEST,
    OPERATIONS,
    Atom,
    Condition,
    Join,
    Polynomial,
    Ranges,
    Term,
    Test,
    all_of,
    any_of,
    at_least,
    choose,
    name_in,
    names_in,
    product,
    signed_names,
)

Stored: TypeAlias = Any  # from a pickle, so it may be anything until it is checked

_VERSION = 3
_SIGNED_VERSION = 4
_ENDS = ("closed", "open_start", "open_stop", "open")  # by the low bits of a rule's flags

# The fields of a stage that are enumerations: by its place, each one's words in the core's order.
_WORDS = {
    0: [kind.name.lower() for kind in StageKind],
    7: [mode.name.lower() for mode in BoundsMode],
    8: [mode.name.lower() for mode in DropMode],
    9: _ENDS,
}
_WORDS_OF_VERSION_1 = {
    0: ("rule", "within", "not_one", "equal", "balanced", "ceiling", "rest", "leaves", "chunks"),
    7: ("clamped", "clamped_inside", "sized", "sliding", "extent"),
    8: ("keep", "drop", "drop_if_one"),
    9: ("closed", "open_start", "open_stop", "open"),
}


def reduce_dim(dim: Dim) -> Reduced:
    staged = staged_form(dim)
    if staged is None:
        term, ranges, valid, optimals = definition_of(dim)
        state = (_to_data(term), dict(ranges), _to_data(valid), dim.min, dict(optimals))
        form = (_SIGNED_VERSION, "signed") if signed_names(term) else (_VERSION, "term")
        return restore_dim, (*form, *state)
    variable = (staged.low, staged.high, staged.optimals, staged.name)
    stages = _in_words(staged.stages, _WORDS)
    return restore_dim, (_VERSION, "stages", *variable, stages, dim.min, dim.max)


def restore_dim(version: object, *state: Stored) -> Dim:
    match version, state:
        case 1, (first, last, optimals, name, stages, low, high):
            stages = _in_words(stages, _WORDS_OF_VERSION_1)
            return _of_stages(first, last, optimals, name, stages, low, high)
        case 2, (term, ranges, valid, least):
            return _of_term(term, ranges, valid, least, {})
        case 3, ("stages", first, last, optimals, name, stages, low, high):
            return _of_stages(first, last, optimals, name, stages, low, high)
        case 3, ("term", term, ranges, valid, least, optimals):
            return _of_term(term, ranges, valid, least, optimals)
        case 4, ("signed", term, ranges, valid, least, optimals):
            return _of_term(term, ranges, valid, least, optimals, lowest=-LONGEST)
    raise SliceError(
        f"a pickled Dim has version {version!r}, and none of the forms of versions 1 to "
        f"{_SIGNED_VERSION}",
        "unsupported_version",
    )


restore_dim.__module__ = "pyslice._stored"  # the one private module that a pickle may name


def _damaged(detail: str = "") -> SliceError:
    return SliceError(f"a dim's stored form is damaged{detail}", "invalid_shape")


def _in_words(stages: Stored, words: Stored) -> Stored:
    try:
        return tuple(
            tuple([dict(enumerate(words[i]))[x] if i in words else x for i, x in enumerate(stage)])
            for stage in stages
        )
    except (LookupError, TypeError):
        raise _damaged() from None


def _in_numbers(stages: Stored) -> tuple[tuple[int, ...], ...]:
    try:
        return tuple(
            tuple([_WORDS[i].index(x) if i in _WORDS else x for i, x in enumerate(stage)])
            for stage in stages
        )
    except (TypeError, ValueError):
        raise _damaged() from None


def _of_stages(
    first: Stored,
    last: Stored,
    optimals: Stored,
    name: Stored,
    stages: Stored,
    low: Stored,
    high: Stored,
) -> Dim:
    variable = Dim(first, last, optimals=optimals, name=name)
    extremes = Dim(low, high)
    staged = Staged(
        variable.name, variable.min, variable.max, variable.optimals, _in_numbers(stages)
    )
    if not staged.accepts_some_length() or (staged.stages and name is None):
        raise _damaged()
    return dim_of_stages(staged, extremes.min, extremes.max) if staged.stages else variable


def _of_term(
    term: Stored, ranges: Stored, valid: Stored, least: Stored, optimals: Stored, lowest: int = 0
) -> Dim:
    spans = {name: (low, high) for name, (low, high) in dict(ranges).items()}
    for low, high in spans.values():
        if type(low) is not int or type(high) is not int or not lowest <= low <= high <= LONGEST:
            raise _damaged(": a range is wrong")
    try:
        term, valid = _from_data(term, Polynomial, spans), _from_data(valid, Condition, spans)
    except (LookupError, ArithmeticError, TypeError, ValueError, RecursionError):
        raise _damaged() from None
    if names_in(term, valid) - spans.keys():
        raise _damaged(": a name has no range")
    expected = {name: Dim(0, None, optimals=each).optimals for name, each in dict(optimals).items()}
    least = as_integer(least, "a dim's least value")
    return dim_of_term(term, spans, valid, expected, least=least)


def _to_data(item: Term | Condition) -> object:
    """Return a term or a condition as nested tuples, each with its operator in front."""
    if isinstance(item, int):
        return item
    if isinstance(item, Join):
        return ("all" if item.needs_all else "any", *map(_to_data, item.parts))
    if isinstance(item, Test):
        return (">=", _to_data(item.term), 0)
    parts = [("product", weight, *map(_atom_data, monomial)) for monomial, weight in item.parts]
    return ("sum", item.constant, *parts)


def _atom_data(atom: Atom) -> object:
    if atom.operator == "name":
        return atom.name
    condition = (atom.condition,) if atom.operator == "if" else ()
    return (atom.operator, *map(_to_data, (*condition, *atom.operands)))


_READERS: dict[str, Callable[..., Term | Condition]] = {
    **OPERATIONS,
    "sum": lambda *terms: sum(terms),
    "product": lambda *terms: product(terms),
    "if": choose,
    ">=": at_least,
    "all": all_of,
    "any": any_of,
}


def _from_data(data: Stored, wanted: Stored, ranges: Ranges) -> Stored:
    """Return the item that `_to_data` wrote. It raises TypeError unless that is a `wanted`."""
    item: Term | Condition
    if isinstance(data, int | str):
        item = name_in(data, ranges) if isinstance(data, str) else data
    else:
        operator, *operands = data
        kinds: list[object] = [Condition if operator in ("all", "any") else Term for _ in operands]
        if operator == "if":
            kinds[0] = Condition
        item = _READERS[operator](*map(_from_data, operands, kinds, itertools.repeat(ranges)))
    if not isinstance(item, wanted) or (wanted is Term and isinstance(item, bool)):
        raise TypeError
    return item

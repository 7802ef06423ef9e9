"""The text of a length in several names, which remembers what it stands for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from pyslice._errors import SliceError
from pyslice._terms.algebra import (
    ANY_LENGTH,
    LONGEST,
    Condition,
    Polynomial,
    Ranges,
    Span,
    Term,
    all_of,
    conjuncts,
    names_in,
)
from pyslice._terms.printing import text_of
from pyslice._terms.rewriting import Substitution
from pyslice._terms.stored import from_data, to_data

_PICKLE_VERSION = 1


class Formula(str):
    """To the core it is one more name. `valid` says where it is defined, within `ranges`."""

    term: Term
    ranges: Ranges  # of every name in it
    valid: Condition

    def __new__(cls, term: Term, ranges: Ranges, valid: Condition = True, text: str = "") -> Self:
        self = super().__new__(cls, text or text_of(term))
        names = names_in(term)
        self.term = term
        self.ranges = {name: ranges.get(name, ANY_LENGTH) for name in sorted(names)}
        self.valid = all_of(*[each for each in conjuncts(valid) if names_in(each) <= names])
        return self

    def value_at(self, values: Mapping[str, int]) -> int | None:
        """None where it is not defined. Every name has a value."""
        substitution = Substitution(values)
        try:
            value = substitution.term(self.term)
            return value if isinstance(value, int) and substitution.condition(self.valid) else None
        except ZeroDivisionError:
            return None

    def to_data(self) -> tuple[Any, Any, Any]:
        """The term, the ranges and the condition, as pickles hold them."""
        return to_data(self.term), dict(self.ranges), to_data(self.valid)

    @classmethod
    def from_data(cls, term: Any, ranges: Any, valid: Any, text: str = "") -> Self:
        spans = {name: _span(span) for name, span in dict(ranges).items()}
        term, valid = from_data(term, Polynomial), from_data(valid, Condition)
        if names_in(term, valid) - spans.keys():
            raise SliceError("a dim's stored form is damaged: a name has no range", "invalid_shape")
        return cls(term, spans, valid, text)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_formula, (_PICKLE_VERSION, *self.to_data(), str(self))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _span(stored: Any) -> Span:
    low, high = stored
    if type(low) is not int or type(high) is not int or not 0 <= low <= high <= LONGEST:
        raise SliceError("a dim's stored form is damaged: a range is wrong", "invalid_shape")
    return low, high


def restore_formula(version: object, *state: Any) -> Formula:
    if version != _PICKLE_VERSION:
        raise SliceError(
            f"a pickled length has version {version!r}; {_PICKLE_VERSION} is known",
            "unsupported_version",
        )
    return Formula.from_data(*state)


restore_formula.__module__ = "pyslice._stored"  # the one private module that a pickle may name

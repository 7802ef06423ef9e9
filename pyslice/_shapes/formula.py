"""The text of a length in several names, which remembers what it stands for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from pyslice._terms.algebra import ANY_LENGTH, Condition, Ranges, Term, all_of, conjuncts, names_in
from pyslice._terms.printing import text_of
from pyslice._terms.rewriting import Substitution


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

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)  # so that no pickle names a private class

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

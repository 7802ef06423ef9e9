"""A shape as terms, with all that is known of their names; and terms as dims again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of
from pyslice._shapes.dims import AnyDim, Dim, as_dim, bounds, formula_of, make_dim, name_in
from pyslice._shapes.formula import Formula
from pyslice._terms.algebra import (
    LONGEST,
    Condition,
    Ranges,
    Term,
    all_of,
    at_least,
    is_defined,
    named,
    names_in,
    sole_name,
    span_of,
    within,
)
from pyslice._terms.expression import operand
from pyslice._terms.parsing import narrow
from pyslice._terms.shortening import holds, known_ranges

_HIDDEN = "\0"  # starts the names that are made up here


def hidden(label: str) -> Term:
    return named(_HIDDEN + label)


def is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN)


def spelling(name: str) -> str:
    """A length without a name is written `shape[axis]`."""
    return name.removeprefix(_HIDDEN) if is_hidden(name) else operand(name)


class Scope(NamedTuple):
    lengths: tuple[Term, ...]
    given: Condition
    ranges: Ranges  # of every name: those of the shape in order, then those of the ops
    dims: tuple[AnyDim, ...] = ()  # as the user gave them

    def in_kind(self, term: Term, valid: Condition = True) -> AnyDim:
        """A length that is no function of the user's own names is a range or None."""
        if isinstance(term, int):
            return term
        if term in self.lengths and self.dims:
            return self.dims[self.lengths.index(term)]
        unnamed = {name for name in names_in(term) if is_hidden(name)}
        if not unnamed:
            return as_dim(Formula(term, self.ranges, valid), least=0)
        ranged = zip(self.lengths, self.dims, strict=True)
        if not unnamed <= {sole_name(length) for length, dim in ranged if dim is not None}:
            return None
        low, high = span_of(term, known_ranges(all_of(self.given, valid)))
        return make_dim(max(low, 0), high if high < LONGEST // 2 else None)


def read_scope(dims: Sequence[AnyDim], *ops: Op) -> Scope:
    lengths: list[Term] = []
    ranges: dict[str, tuple[int, int]] = {}
    facts: list[Condition] = []
    for axis, dim in enumerate(dims):
        label = f"shape[{axis}]"
        if isinstance(dim, int):
            lengths.append(dim)
        elif isinstance(dim, str | Dim) and name_in(dim) is not None:
            formula = formula_of(dim, label)
            narrow(ranges, formula.ranges, label)
            lengths.append(term := formula.term)
            facts += [is_defined(term), formula.valid, at_least(term, 0), at_least(LONGEST, term)]
        else:
            low, high = bounds(dim)
            ranges[_HIDDEN + label] = low, LONGEST if high is None else high
            lengths.append(hidden(label))
    narrow(ranges, dict(sorted(ranges_of(*ops).items())), "the op and the shape")
    given = all_of(within(ranges), *facts)
    if holds(False, given):
        raise SliceError(
            f"no shape fits {tuple(dims)}: a length would be negative", "invalid_shape"
        )
    return Scope(tuple(lengths), given, ranges, tuple(dims))

"""`ps.equivalent`, and its verdict."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from pyslice._chains import has_expressions, require_known
from pyslice._pyslice import MAX_RANK, Op, SliceError, find_counterexample
from pyslice._shapes.binding import ranges_of
from pyslice._shapes.differences import Side, difference
from pyslice._shapes.dims import AnyDim, Shape, name_in, read_shape
from pyslice._shapes.formula import Formula
from pyslice._shapes.scope import Scope, is_hidden, read_scope
from pyslice._shapes.several_names import within_budget
from pyslice._terms.algebra import Condition
from pyslice._terms.expression import printable
from pyslice._terms.rewriting import Substitution
from pyslice._terms.solver import Budget, is_possible, smallest

if TYPE_CHECKING:
    from pyslice._stubs.arguments import Dims


@dataclass(frozen=True, slots=True)
class Verdict:
    """True if two ops are equivalent. Otherwise `counterexample` is a smallest shape where not."""

    __module__ = "pyslice"

    counterexample: tuple[int, ...] | None
    _values: tuple[tuple[str, int], ...] = field(default=(), compare=False)
    _shows_values: bool = field(default=False, compare=False)  # the shape alone does not tell them

    @property
    def values(self) -> Mapping[str, int] | None:
        """Those of every name, where the ops differ; None for a true verdict."""
        # A pickle may be older than the field.
        return None if self else MappingProxyType(dict(getattr(self, "_values", ())))

    def __bool__(self) -> bool:
        return self.counterexample is None

    def __reduce__(self) -> tuple[Any, ...]:
        shows = getattr(self, "_shows_values", False)
        return Verdict, (self.counterexample, tuple((self.values or {}).items()), shows)

    def __repr__(self) -> str:
        if self:
            return "<equivalent>"
        values = ", ".join(
            f"{printable(name)} = {value}" for name, value in (self.values or {}).items()
        )
        where = f", at {values}" if values and getattr(self, "_shows_values", False) else ""
        return f"<not equivalent: they differ on {self.counterexample}{where}>"


def _ops_of(side: Side, name: str) -> Sequence[Op]:
    if isinstance(side, Op):
        return (side,)
    if not isinstance(side, list | tuple):
        raise TypeError(f"{name} must be a pyslice op, not {type(side).__name__}")
    for place, op in enumerate(side):
        if not isinstance(op, Op) or op._is_split:
            kind = "a split" if isinstance(op, Op) else type(op).__name__
            raise TypeError(f"{name}[{place}] must be a pyslice op that does not split, not {kind}")
    return side


def equivalent(
    a: Op | Sequence[Op], b: Op | Sequence[Op], shape: Dims | None, *, refusals: bool = True
) -> Verdict:
    """Decides whether, on every shape that fits, two ops give the same result or both refuse.

    A list of slices stands for its list of results, as a split gives. With `refusals=False`, only
    the shapes on which `a` is valid count. The verdict is true or false, and a false one has a
    smallest `counterexample`, and the `values` of the names there.
    """
    ops = (*_ops_of(a, "a"), *_ops_of(b, "b"))
    given = read_shape(shape)
    if isinstance(a, Op) and isinstance(b, Op) and not any(map(has_expressions, ops)):
        if not _has_formulas(given.dims or ()):
            return _by_core(a, b, given, refusals)
        with contextlib.suppress(SliceError):  # what holds for any lengths holds for these
            if verdict := _by_core(a, b, given, refusals):
                return verdict
    for op in ops:
        require_known(op, or_expression=True)
    budget = Budget()
    for scope in _scopes(given.dims, ops):
        with within_budget():
            differ = difference(a, b, scope, refusals=refusals)
        if (values := smallest(differ, list(scope.ranges), budget)) is not None:
            lengths: Any = tuple(map(Substitution(values).term, scope.lengths))
            named = tuple([item for item in values.items() if not is_hidden(item[0])])
            return Verdict(lengths, named, bool(ranges_of(*ops)) or _has_formulas(scope.dims))
    return Verdict(None)


def _has_formulas(dims: Sequence[AnyDim]) -> bool:
    """To the core `2 * n` is a name like any other, so its counterexample may not fit."""
    return any(isinstance(name_in(dim), Formula) for dim in dims)


def _scopes(dims: Sequence[AnyDim] | None, ops: Sequence[Op]) -> Iterator[Scope]:
    shapes = [dims] if dims is not None else [(None,) * rank for rank in range(MAX_RANK + 1)]
    return (read_scope(each, *ops) for each in shapes)


def _by_core(a: Op, b: Op, shape: Shape, refusals: bool) -> Verdict:
    try:
        found = find_counterexample(shape.encoded, a, b, refusals)
    except SliceError as error:
        if error.code == "undecidable" and a.ops == b.ops:
            return Verdict(None)
        raise
    if found is None:
        return Verdict(None)
    pairs = zip(map(name_in, shape.dims or ()), found[1], strict=False)
    return Verdict(found[0], tuple({str(name): x for name, x in pairs if name}.items()))


def does_the_same(op: Op, other: Side, scope: Scope, budget: Budget) -> bool:
    """Whether `other` gives what `op` does, wherever that is valid. It seeks no counterexample."""
    with within_budget():
        differ: Condition = difference(op, other, scope, refusals=False)
    return not is_possible(differ, budget)

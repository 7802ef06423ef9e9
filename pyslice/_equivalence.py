"""This module has `ps.equivalent`, which hands each question to the engine that suits its sides."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from pyslice._chains import Shape
from pyslice._notation.reading_conditions import read_condition, sides_at
from pyslice._pyslice import Op, SliceError
from pyslice._shapes import questions
from pyslice._shapes.dims import untraced
from pyslice._shapes.questions import Verdict
from pyslice._shapes.scope import Scope, is_hidden
from pyslice._terms.algebra import all_of, name_in
from pyslice._terms.solver import Budget, is_possible

if TYPE_CHECKING:
    from pyslice._stubs.arguments import DimsLike

Side: TypeAlias = Op | Sequence[Op] | Callable[..., object]


def _where(given: str, scope: Scope) -> Scope:
    """Return the part of a scope in which a user's condition holds."""
    if not isinstance(given, str):
        raise TypeError(f'given must be text, such as "0 <= k <= n", not {type(given).__name__}')
    names = {name: name_in(name, scope.ranges) for name in scope.ranges if not is_hidden(name)}
    known = all_of(scope.given, read_condition(given, "given", names))
    scope = scope._replace(given=known)
    has_sample = any(each.decides(known) for each in scope.samples((1, 2, 0, 8), 64))
    if not has_sample and not is_possible(known, Budget()):
        raise SliceError(
            f"given = {given!r} holds at no values of the names, so there is nothing to prove",
            "no_valid_length",
        )
    return scope


def _reason_of_ops(a: Side, b: Side, verdict: Verdict) -> str:
    from pyslice._fusion.proofs.pairs import explain_ops

    return explain_ops(a, b, verdict.counterexample, verdict.values or {})


@untraced
def equivalent(
    a: Side,
    b: Side,
    shape: DimsLike | None,
    *more_shapes: DimsLike,
    given: str | None = None,
    refusals: bool = True,
) -> Verdict:
    """Decide whether, on every shape that fits, two sides give the same result or both refuse.

    A side is an op, a list of slices, or a function that `ps.fuse` takes. A function gets an input
    for each shape, and each of its keyword-only integers is a name of either sign. `given` is a
    condition on the names, such as "0 <= k <= n and n % 2 == 0". With `refusals=False`, only the
    values at which `a` is valid count.

    A true verdict is a proof. A false one has a `counterexample`, the `values` of the names there,
    and a `reason`. If neither is found, this raises SliceError with the code `undecidable`.

    >>> ps.equivalent(lambda x: x.T[::-1], lambda x: np.rot90(x), ("h", "w"))
    <equivalent>
    """
    where = None if given is None else functools.partial(_where, given)
    if any(callable(side) and not isinstance(side, Op) for side in (a, b)) or more_shapes:
        from pyslice._fusion.proofs.pairs import Pair  # Ops have no need of this.

        for name, side in (("a", a), ("b", b)):
            if not callable(side):
                questions.ops_of(side, name)
        found = Pair(a, b, (shape, *more_shapes), where).refutation(refusals=refusals)
        if found is None:
            return Verdict(None)
        shapes: Shape | tuple[Shape, ...] = tuple(found.shapes) if more_shapes else found.shapes[0]
        values = tuple([item for item in found.values.items() if not is_hidden(item[0])])
        verdict = Verdict(shapes, values, True, found.reason, _shows_reason=True)
    else:
        verdict = questions.equivalent(a, b, shape, refusals=refusals, where=where)  # type: ignore[arg-type]
        if verdict:
            return verdict
        verdict = dataclasses.replace(
            verdict, _reason=functools.partial(_reason_of_ops, a, b, verdict)
        )
    if given is None:
        return verdict
    sides = tuple(sides_at(given, "given", verdict.values or {}))
    return dataclasses.replace(verdict, _shows_values=True, _sides=sides)


equivalent.__module__ = "pyslice"  # so that a pickle holds its public name

"""`op.shape` where the shape or the op is not fully known: the core's answers, in kind."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyslice import _pyslice
from pyslice._shapes.dims import (
    LONGEST,
    AnyDim,
    Dim,
    make_dim,
    make_expression,
    map_lengths,
    read_shape,
    stages_of,
    variable_of,
)

if TYPE_CHECKING:
    from pyslice._stubs.reasoning import _InferredDim


def shape(op: _pyslice.Op, shape: Any) -> Any:
    given = read_shape(shape)
    shapes: list[tuple[AnyDim, ...] | None] = []
    for dims, repeats in _pyslice.infer_shapes(given.encoded, op):
        result = None if dims is None else tuple([_in_kind(dim, given.dims or ()) for dim in dims])
        shapes += [result] * repeats
    return shapes if op._is_split else shapes[0]


def _in_kind(inferred: int | _InferredDim, inputs: tuple[AnyDim, ...]) -> AnyDim:
    if isinstance(inferred, int):
        return inferred
    low, high, unbounded, origins, from_nowhere, source, first, last, stages = inferred
    if source < 0:
        sources = [dim for axis, dim in enumerate(inputs) if origins >> axis & 1]
        return None if from_nowhere else _range_from(sources, low, high, unbounded)
    given = inputs[source]
    if given is None or (isinstance(given, str) and stages is None):
        return given
    dim = given if isinstance(given, Dim) else make_dim(0, None, name=str(given))
    variable = _narrowed(variable_of(dim), first, last)
    most = None if unbounded and variable.max is None else high
    if stages is None:
        stages = stages_of(dim)
    if not stages:
        return variable
    if variable.name is None:
        return make_dim(low, most, map_lengths(stages, variable.optimals))
    return make_expression(low, most, variable, stages)


def _narrowed(variable: Dim, first: int, last: int) -> Dim:
    most = None if variable.max is None and last == LONGEST else last
    if (first, most) == (variable.min, variable.max):
        return variable
    optimals = [length for length in variable.optimals if first <= length <= last]
    return make_dim(first, most, optimals, variable.name)


def _range_from(sources: list[AnyDim], low: int, high: int, unbounded: bool) -> Dim | None:
    """A length that is no function of one dim is a range only if it comes from ranges."""
    ranges = [dim for dim in sources if not isinstance(dim, int)]
    for dim in ranges:
        if not isinstance(dim, Dim) or (stages_of(dim) and variable_of(dim).max is None):
            return None
        if unbounded and dim.max is None:
            high = -1
    return make_dim(low, None if high < 0 else high) if ranges else None

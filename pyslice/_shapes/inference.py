"""`op.shape` where the shape or the op is not fully known: the core's answers, in kind."""

import itertools
from collections.abc import Sequence
from typing import cast

from pyslice._chains import has_unknown
from pyslice._pyslice import InferredDim, Op, SliceError, infer_shapes
from pyslice._shapes import several_names
from pyslice._shapes.dims import (
    AnyDim,
    Dim,
    Shape,
    covering,
    make_dim,
    make_expression,
    read_shape,
    stages_of,
    variable_of,
)
from pyslice._shapes.stages import map_lengths
from pyslice._terms.algebra import LONGEST

Dims = tuple[AnyDim, ...]


def shape(op: Op, shape: object) -> Dims | list[Dims | None] | None:
    shapes = exact_shapes(op, shape)
    return shapes if op._is_split else shapes[0]


def exact_shapes(op: Op, shape: object) -> list[Dims | None]:
    """As `result_shapes`, to which an expression in a bound is only unknown."""
    given = read_shape(shape)
    if given.dims is not None and several_names.needs_terms(given.dims, op):
        try:
            return several_names.shapes_in_kind(op, given.dims)
        except SliceError as error:
            if error.code != "unknown_value" or not has_unknown(op):
                raise
    return _by_core(op, given)


def result_shapes(op: Op, shape: object) -> list[Dims | None]:
    """The shape of each piece of a split, or the one of a slice."""
    return _by_core(op, read_shape(shape))


def _by_core(op: Op, given: Shape) -> list[Dims | None]:
    inputs = given.dims or ()
    shapes: list[Dims | None] = []
    for found in infer_shapes(given.encoded, op):
        result = (
            None if found.dims is None else tuple([_in_kind(dim, inputs) for dim in found.dims])
        )
        shapes += [result] * found.repeats
    return shapes


def covering_result(op: Op, dims: Dims | None) -> Dims | None:
    """A shape that every result fits; None if there is none, or it cannot be worked out."""
    try:
        return covering_shape([each for each, _ in itertools.groupby(result_shapes(op, dims))])
    except SliceError as error:
        if error.code not in ("unknown_value", "undecidable"):
            raise
        return None


def covering_shape(shapes: Sequence[Dims | None]) -> Dims | None:
    ranked = [shape for shape in shapes if shape is not None]
    if len(ranked) < len(shapes) or len({len(shape) for shape in ranked}) != 1:
        return None
    return tuple(map(covering, zip(*ranked, strict=True)))


def _in_kind(found: int | InferredDim, inputs: Dims) -> AnyDim:
    if isinstance(found, int):
        return found
    if found.source < 0:
        return None if found.from_nowhere else _range_from(found, inputs)
    given, stages = inputs[found.source], found.stages
    if given is None or (isinstance(given, str) and stages is None):
        return given
    dim = given if isinstance(given, Dim) else make_dim(0, None, name=cast(str, given))
    variable = _narrowed(variable_of(dim), found.first, found.last)
    most = None if found.unbounded and variable.max is None else found.max
    if stages is None:
        stages = stages_of(dim)
    if not stages:
        return variable
    if variable.name is None:
        return make_dim(found.min, most, map_lengths(stages, variable.optimals))
    return make_expression(found.min, most, variable, stages)


def _narrowed(variable: Dim, first: int, last: int) -> Dim:
    most = None if variable.max is None and last == LONGEST else last
    if (first, most) == (variable.min, variable.max):
        return variable
    optimals = [length for length in variable.optimals if first <= length <= last]
    return make_dim(first, most, optimals, variable.name)


def _range_from(found: InferredDim, inputs: Dims) -> Dim | None:
    """A length that is no function of one dim is a range only if it comes from ranges."""
    sources = [dim for axis, dim in enumerate(inputs) if found.origins >> axis & 1]
    ranges = [dim for dim in sources if not isinstance(dim, int)]
    most: int | None = found.max
    for dim in ranges:
        if not isinstance(dim, Dim) or (stages_of(dim) and variable_of(dim).max is None):
            return None
        if found.unbounded and dim.max is None:
            most = None
    return make_dim(found.min, most) if ranges else None

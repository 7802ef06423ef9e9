"""The first engine: the C core's reasoner, with its answers as dims.

It is fast, needs no extra and has no time-out, but to it a length is a function of one variable. A
bound that is an expression is merely unknown here, and a length such as `past + seq` is a variable
of its own. So its shapes are always right, and exact wherever neither of those is involved.
"""

import itertools
from collections.abc import Sequence

from pyslice._answers import CannotTell, NoAnswer, answer_of, ask
from pyslice._pyslice import InferredDim, Op, find_validity, infer_shapes
from pyslice._shapes.dims import (
    AnyDim,
    Dim,
    Dims,
    PartialShape,
    after_stages,
    bounds,
    covering,
    dim_of_stages,
    is_beyond_the_core,
    is_expression,
    make_range,
    read_shape,
    staged_form,
    unnamed,
)
from pyslice._shapes.stages import Staged
from pyslice._terms.algebra import LONGEST


def result_shapes(op: Op, shape: object) -> list[Dims | None]:
    """Return the shape of each piece of a split, or the one shape of a slice."""
    return shapes_by_core(op, read_shape(shape))


def shapes_by_core(op: Op, given: PartialShape) -> list[Dims | None]:
    inputs = given.dims or ()
    shapes: list[Dims | None] = []
    for dims, repeats in infer_shapes(given.encoded, op):
        result = None if dims is None else tuple([_in_kind(dim, inputs) for dim in dims])
        shapes += [result] * repeats
    return shapes


def covering_result(op: Op, dims: Dims | None) -> Dims | None:
    """Return a shape that every result fits; None if there is none, or it cannot be worked out."""
    shapes = ask(result_shapes, op, dims)
    if isinstance(shapes, CannotTell):
        return None
    return covering_shape([each for each, _ in itertools.groupby(answer_of(shapes))])


def covering_shape(shapes: Sequence[Dims | None]) -> Dims | None:
    """Return a shape that each of these fits, or None unless they have one known rank."""
    ranked = [shape for shape in shapes if shape is not None]
    if len(ranked) < len(shapes) or len({len(shape) for shape in ranked}) != 1:
        return None
    return tuple(map(covering, zip(*ranked, strict=True)))


def with_one_name_each(dims: Dims) -> Dims:
    """Replace each length such as `past + seq` by a range that has this text for its name.

    The core sees no difference, and the lengths that it derives from such a range need no terms.
    """
    return tuple(
        make_range(*bounds(dim), name=str(dim)) if is_beyond_the_core(dim) else dim for dim in dims
    )


def valid_dims(op: Op, dims: Sequence[AnyDim]) -> Dims:
    """Narrow dims that have no names, by the lengths at either end on which the op is refused."""
    validity = ask(find_validity, read_shape(tuple(dims)).encoded, op)
    if isinstance(validity, NoAnswer):
        return tuple(dims)
    narrowed = []
    for axis, dim in enumerate(dims):
        ranges = [each for box in validity.boxes for each in box[axis]]
        if not ranges:
            narrowed.append(dim)
            continue
        low, high = min(each.first for each in ranges), max(each.last for each in ranges)
        narrowed.append(unnamed(low, None if high == LONGEST else high))
    return tuple(narrowed)


def _in_kind(found: int | InferredDim, inputs: Dims) -> AnyDim:
    """Return a length that the core found, as the same kind of dim as the one it comes from."""
    if isinstance(found, int):
        return found
    if found.source < 0:
        return None if found.from_nowhere else _range_from(found, inputs)
    given = inputs[found.source]
    if given is None or (isinstance(given, str) and found.stages is None):
        return given
    source = staged_form(given)
    if source is None:
        assert isinstance(given, Dim)
        if found.stages is None:
            return given
        staged = Staged(None, found.first, found.last, stages=found.stages)
        return after_stages(given, staged, found.min)
    is_unbounded = source.high is None and found.last == LONGEST
    last = None if is_unbounded else found.last
    if found.stages is None and (found.first, last) == (source.low, source.high):
        return given
    optimals = tuple([x for x in source.optimals if found.first <= x <= found.last])
    stages = source.stages if found.stages is None else found.stages
    if not stages:
        return make_range(found.first, last, optimals, source.name)
    most = None if found.unbounded and is_unbounded else found.max
    return dim_of_stages(Staged(source.name, found.first, last, optimals, stages), found.min, most)


def _range_from(found: InferredDim, inputs: Dims) -> Dim | None:
    """Return a length that is no function of one dim: a range if it comes from ranges."""
    sources = [dim for axis, dim in enumerate(inputs) if found.origins >> axis & 1]
    ranges = [dim for dim in sources if not isinstance(dim, int)]
    most: int | None = found.max
    for dim in ranges:
        if not isinstance(dim, Dim):
            return None
        staged = staged_form(dim)
        if is_expression(dim) and (dim.max if staged is None else staged.high) is None:
            return None
        if found.unbounded and dim.max is None:
            most = None
    return make_range(found.min, most) if ranges else None

"""This module slices, splits and updates Dask arrays.

A slice has one task for each block that holds part of the result. An update has one for each block
that meets the slice, and the other blocks pass through.
"""

import math
from collections.abc import Callable
from copy import copy as shallow_copy
from functools import cache, partial
from itertools import product, starmap
from typing import NamedTuple

import numpy as np

from pyslice._arrays.arguments import IDENTITY, OpOrPlan, needs_cast, plans_on
from pyslice._arrays.dask_blocks import (
    Key,
    as_dask,
    dask_module,
    edges_of,
    name_for,
    new_array,
    refuse_unknown_chunks,
    require_fixed_dtype,
    with_array_blocks,
)
from pyslice._arrays.kinds import (
    Array,
    DaskArray,
    DType,
    Foreign,
    Order,
    is_dask,
    is_dataset,
    is_masked,
)
from pyslice._arrays.ranges import InBlock, PlanAxes, as_slice, by_block, ranges_of
from pyslice._arrays.values import naming_value, to_value
from pyslice._chains import axis_sources
from pyslice._index import emptied_axes, index
from pyslice._pyslice import Op, Plan, SliceError

# An axis of unknown length is tried at these lengths. If an op takes the whole axis at a length
# past any real one, it has no bound that could trim a shorter one. Dialects have further rules only
# for the lengths 0 and 1.
_LONG = 2**62 - 57
_SHORT = (2, 1, 0)


class _BlockSlice(NamedTuple):
    bounds: tuple[int | None, int | None, int]  # A slice has no hash before Python 3.12.
    is_whole: bool


class _Part(NamedTuple):
    """The part of the result that one block gives, along one axis."""

    block: int
    length: float  # NaN if it is unknown
    taken: _BlockSlice


def pieces(
    op: OpOrPlan, x: DaskArray, copy: bool | None, dtype: DType | None, order: Order
) -> list[DaskArray]:
    """Return a lazy array for each piece."""
    unknown = [axis for axis, length in enumerate(x.shape) if math.isnan(length)]
    plans = _plans_for_any_length(op, x, unknown) if unknown else plans_on(op, x.shape)
    cast = needs_cast(x.dtype, dtype, copy)
    require_fixed_dtype(x.dtype, dtype)
    dtype = IDENTITY(np.empty(0, x.dtype), dtype=dtype).dtype if cast else None
    x = with_array_blocks(x)
    edges = [edges_of(lengths) for lengths in x.chunks]
    return [_piece(plan, x, edges, copy, dtype, order) for plan in plans]


def computed(op: OpOrPlan, x: DaskArray) -> list[Array]:
    """Compute all the pieces together, so that each block of `x` is computed once."""
    values = dask_module().compute(*pieces(op, x, False, None, "C"))
    return [np.asanyarray(each) for each in values]


def _piece(
    plan: Plan,
    x: DaskArray,
    edges: list[list[int]],
    copy: bool | None,
    cast: DType | None,
    order: Order,
) -> DaskArray:
    name = name_for("slice", x.name, repr(plan), axis_sources(plan), copy, cast, order)
    dtype = x.dtype if cast is None else cast
    axes = [_parts(*each) for each in zip(ranges_of(plan), edges, strict=True)]
    chunks = tuple(
        (length,) if source < 0 else tuple(part.length for part in axes[source])
        for source, length in zip(axis_sources(plan), plan.shape, strict=True)
    )
    if 0 in plan.shape and not any(math.isnan(each[-1]) for each in edges):
        # An empty result needs no block of x.
        nothing = {(name, *[0] * len(chunks)): (partial(np.empty, plan.shape, dtype),)}
        return new_array(name, nothing, tuple((n,) for n in plan.shape), dtype, [x])
    plan_axes = PlanAxes(plan)

    @cache  # Most blocks are alike.
    def step_for(*slices: _BlockSlice) -> Callable[[Array], object]:
        # A view of part of a block would keep all of it in a worker's memory.
        must_copy = not all(each.is_whole for each in slices) if copy is None else copy
        op = plan_axes.op([slice(*each.bounds) for each in slices])
        return partial(op, copy=True if must_copy else None, dtype=cast, order=order)

    # Axes keep their order, so the blocks of the result come in the order of their parts.
    places = product([name], *(range(len(lengths)) for lengths in chunks))
    blocks = product([x.name], *([part.block for part in parts] for parts in axes))
    steps = starmap(step_for, product(*([part.taken for part in parts] for parts in axes)))
    tasks = dict(zip(places, zip(steps, blocks, strict=True), strict=True))
    return new_array(name, tasks, chunks, dtype, [x])


def _parts(positions: range, edges: list[int]) -> list[_Part]:
    """Divide the positions on one axis among its blocks. The last edge is NaN if it is unknown."""
    if math.isnan(edges[-1]):
        every = _BlockSlice((None, None, positions.step), positions.step > 0)
        return [_Part(block, math.nan, every) for block in range(len(edges) - 1)[:: positions.step]]
    if not positions:
        return [_Part(0, 0, _BlockSlice((0, 0, 1), False))]
    parts = []
    for block, _, inside in by_block(positions, edges):
        taken = as_slice(inside)
        is_whole = inside == range(edges[block + 1] - edges[block])
        parts.append(
            _Part(block, len(inside), _BlockSlice((taken.start, taken.stop, taken.step), is_whole))
        )
    return parts


def _plans_for_any_length(op: OpOrPlan, x: DaskArray, unknown: list[int]) -> list[Plan]:
    """Return plans on a stand-in shape. Refuse an op that might not take an unknown axis whole."""
    allowed = "where only taking every element, or reversing them, is allowed"
    if isinstance(op, Plan):
        raise refuse_unknown_chunks("x", unknown[0], "so a plan cannot be checked against it")

    def plans_with(axis: int, length: int) -> list[Plan]:
        shape = [2 if each in unknown else n for each, n in enumerate(x.shape)]
        shape[axis] = length
        return plans_on(op, tuple(shape))

    outlines = set()
    for axis in unknown:
        for length in (_LONG, *_SHORT):
            try:
                plans = plans_with(axis, length)
            except SliceError:
                _require_some_valid_length(op, x.shape)
                raise refuse_unknown_chunks("x", axis, allowed) from None
            outlines.add(tuple(_outline(plan, unknown) for plan in plans))
            is_whole = all(
                axis in axis_sources(plan) and plan.counts[axis] == length for plan in plans
            )
            if len(outlines) > 1 or not is_whole:
                raise refuse_unknown_chunks("x", axis, allowed)
    plans = plans_with(unknown[0], 2)
    if any(emptied_axes(plan) for plan in plans):
        raise refuse_unknown_chunks("x", unknown[0], "and the op empties an axis that it adds")
    return plans


def _require_some_valid_length(op: Op, shape: tuple[float, ...]) -> None:
    """Raise the op's own error if it is refused whatever the unknown lengths are."""
    try:
        op.shape([None if math.isnan(length) else length for length in shape])
    except SliceError as error:
        if error.code != "unknown_value":
            raise error from None


def _outline(plan: Plan, unknown: list[int]) -> tuple[tuple[int, int | None], ...]:
    """Return the source and the length of each axis of the result, but for the unknown lengths."""
    axes = zip(axis_sources(plan), plan.shape, strict=True)
    return tuple((source, None if source in unknown else length) for source, length in axes)


def update(op: OpOrPlan, x: Foreign, value: Foreign) -> DaskArray:
    """Return `op.update(x, value)` as a lazy array. One of `x` and `value` is a Dask array."""
    x = as_dask(x, "x")
    (plan,) = plans_on(op, x.shape)
    if not (is_dask(value) or is_dataset(value) or is_masked(value)):
        with naming_value(x.dtype):
            value = to_value(value, x.dtype, plan.shape)
            value = IDENTITY(value, copy=True, dtype=x.dtype)
    value = as_dask(value, "value")
    plan._require_broadcast("value", value.shape)
    if 0 in plan.shape:
        return shallow_copy(x)  # It has no `copy` under the setting `array.query-planning`.
    axes = [
        list(by_block(positions, edges_of(lengths)))
        for positions, lengths in zip(ranges_of(plan), x.chunks, strict=True)
    ]
    value = _in_matching_blocks(value, plan, axes)
    name = name_for("update", x.name, repr(plan), axis_sources(plan), value.name)
    plan_axes = PlanAxes(plan)

    @cache  # Most blocks are alike.
    def step_for(*positions: range) -> Callable[[Array, Array], object]:
        return partial(plan_axes.op([as_slice(each) for each in positions]).update)

    every_block = product(*(range(len(lengths)) for lengths in x.chunks))
    tasks: dict[Key, object] = {(name, *place): (x.name, *place) for place in every_block}
    sources = axis_sources(plan)[len(plan.shape) - value.ndim :]
    followed = [source if n != 1 else None for source, n in zip(sources, value.shape, strict=True)]
    for numbered in product(*map(enumerate, axes)):
        place = tuple(part.block for _, part in numbered)
        of_value = (0 if source is None else numbered[source][0] for source in followed)
        step = step_for(*(part.positions for _, part in numbered))
        tasks[name, *place] = (step, (x.name, *place), (value.name, *of_value))
    return new_array(name, tasks, x.chunks, x.dtype, [x, value], like=x)


def _in_matching_blocks(value: DaskArray, plan: Plan, axes: list[list[InBlock]]) -> DaskArray:
    """Rechunk `value` so that it has one block for each block of x that the slice meets.

    An axis on which it is broadcast keeps its single block.
    """
    surplus = max(value.ndim - len(plan.shape), 0)
    if surplus:
        value = index[(0,) * surplus](value)
    sources = axis_sources(plan)[len(plan.shape) - value.ndim :]
    chunks = tuple(
        (1,) if length == 1 else tuple(len(part.positions) for part in axes[source])
        for source, length in zip(sources, value.shape, strict=True)
    )
    return with_array_blocks(value.rechunk(chunks) if chunks != value.chunks else value)

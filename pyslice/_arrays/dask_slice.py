"""Slices and splits of a Dask array: one task for each block that holds part of the result."""

import math
from functools import cache, partial
from itertools import product, starmap
from typing import Any, NamedTuple

import numpy as np

from pyslice._arrays.checks import IDENTITY, needs_cast
from pyslice._arrays.dask_graph import (
    dask_module,
    edges_of,
    name_for,
    new_array,
    refuse_unknown_chunks,
    require_fixed_dtype,
    with_array_blocks,
)
from pyslice._arrays.kinds import Array
from pyslice._arrays.pieces import OpOrPlan, plans_on
from pyslice._arrays.ranges import PlanAxes, as_slice, by_block, ranges_of
from pyslice._index import emptied_axes
from pyslice._pyslice import Op, Plan, SliceError

# An axis that is taken whole at a length past any real one has no bound that could trim a shorter
# one. Dialects have further rules only for the lengths 0 and 1.
_LONG = 2**62 - 57
_SHORT = (2, 1, 0)


class _BlockSlice(NamedTuple):
    bounds: tuple[int | None, int | None, int]  # a slice has no hash before Python 3.12
    is_whole: bool


class _Part(NamedTuple):
    """What one block gives along one axis."""

    block: int
    length: float  # NaN if it is unknown
    taken: _BlockSlice


def pieces(
    op: OpOrPlan, x: Any, copy: bool | None, dtype: np.dtype[Any] | None, order: Any
) -> list[Any]:
    unknown = [axis for axis, length in enumerate(x.shape) if math.isnan(length)]
    plans = _plans_for_any_length(op, x, unknown) if unknown else plans_on(op, x.shape)
    cast = needs_cast(x.dtype, dtype, copy)
    require_fixed_dtype(x.dtype, dtype)
    dtype = IDENTITY(np.empty(0, x.dtype), dtype=dtype).dtype if cast else None
    x = with_array_blocks(x)
    edges = [edges_of(lengths) for lengths in x.chunks]
    return [_piece(plan, x, edges, copy, dtype, order) for plan in plans]


def computed(op: OpOrPlan, x: Any) -> list[Array]:
    values = dask_module().compute(*pieces(op, x, False, None, "C"))
    return [np.asanyarray(each) for each in values]


def _piece(plan: Plan, x: Any, edges: list[Any], copy: bool | None, cast: Any, order: Any) -> Any:
    name = name_for("slice", x.name, repr(plan), plan._sources, copy, cast, order)
    dtype = x.dtype if cast is None else cast
    axes = [_parts(*each) for each in zip(ranges_of(plan), edges, strict=True)]
    chunks = tuple(
        (length,) if source < 0 else tuple(part.length for part in axes[source])
        for source, length in zip(plan._sources, plan.shape, strict=True)
    )
    if 0 in plan.shape and not any(math.isnan(each[-1]) for each in edges):
        # It needs no block of x.
        nothing = {(name, *[0] * len(chunks)): (partial(np.empty, plan.shape, dtype),)}
        return new_array(name, nothing, tuple((n,) for n in plan.shape), dtype, [x])
    plan_axes = PlanAxes(plan)

    @cache  # most blocks are alike
    def step_for(*slices: _BlockSlice) -> Any:
        # A view of part of a block would keep all of it in a worker's memory.
        copies = copy or (copy is None and not all(each.is_whole for each in slices))
        op = plan_axes.op([slice(*each.bounds) for each in slices])
        return partial(op, copy=copies or None, dtype=cast, order=order)

    # Axes keep their order, so the blocks of the result come in the order of their parts.
    places = product([name], *(range(len(lengths)) for lengths in chunks))
    blocks = product([x.name], *([part.block for part in parts] for parts in axes))
    steps = starmap(step_for, product(*([part.taken for part in parts] for parts in axes)))
    tasks = dict(zip(places, zip(steps, blocks, strict=True), strict=True))
    return new_array(name, tasks, chunks, dtype, [x])


def _parts(positions: range, edges: list[Any]) -> list[_Part]:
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


def _plans_for_any_length(op: OpOrPlan, x: Any, unknown: list[int]) -> list[Plan]:
    """Plans on a stand-in shape, if they take each unknown axis whole whatever its length."""
    allowed = "where only taking every element, or reversing them, is allowed"
    if isinstance(op, Plan):
        raise refuse_unknown_chunks("x", unknown[0], "so a plan cannot be checked against it")

    def plans_with(axis: int, length: int) -> list[Plan]:
        shape = [2 if each in unknown else n for each, n in enumerate(x.shape)]
        shape[axis] = length
        return plans_on(op, shape)

    outlines = set()
    for axis in unknown:
        for length in (_LONG, *_SHORT):
            try:
                plans = plans_with(axis, length)
            except SliceError:
                _require_some_valid_length(op, x.shape)
                raise refuse_unknown_chunks("x", axis, allowed) from None
            outlines.add(tuple(_outline(plan, unknown) for plan in plans))
            whole = all(axis in plan._sources and plan.counts[axis] == length for plan in plans)
            if len(outlines) > 1 or not whole:
                raise refuse_unknown_chunks("x", axis, allowed)
    plans = plans_with(unknown[0], 2)
    if any(emptied_axes(plan) for plan in plans):
        raise refuse_unknown_chunks("x", unknown[0], "and the op empties an axis that it adds")
    return plans


def _require_some_valid_length(op: Op, shape: tuple[Any, ...]) -> None:
    """An op that no length can save is refused for its own reason."""
    try:
        op.shape([None if math.isnan(length) else length for length in shape])
    except SliceError as error:
        if error.code != "unknown_value":
            raise error from None


def _outline(plan: Plan, unknown: list[int]) -> tuple[Any, ...]:
    axes = zip(plan._sources, plan.shape, strict=True)
    return tuple((source, None if source in unknown else length) for source, length in axes)

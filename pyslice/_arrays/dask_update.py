"""Updates of a Dask array: a task for each block that meets the slice. The others pass through."""

from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from pyslice._arrays.checks import IDENTITY
from pyslice._arrays.dask_graph import (
    as_dask,
    edges_of,
    name_for,
    new_array,
    with_array_blocks,
)
from pyslice._arrays.kinds import Shape, is_dask, is_masked, is_stored
from pyslice._arrays.pieces import OpOrPlan, plans_on
from pyslice._arrays.ranges import InBlock, PlanAxes, as_slice, by_block, ranges_of
from pyslice._arrays.values import naming_value, sum_to_shape, to_value
from pyslice._index import index
from pyslice._pyslice import Plan


def update(op: OpOrPlan, x: Any, value: Any) -> Any:
    x = as_dask(x, "x")
    (plan,) = plans_on(op, x.shape)
    if not (is_dask(value) or is_stored(value) or is_masked(value)):
        with naming_value(x.dtype):
            value = to_value(value, x.dtype, plan.shape)
            value = IDENTITY(value, copy=True, dtype=x.dtype)
    value = as_dask(value, "value")
    plan._require_broadcast("value", value.shape)
    if 0 in plan.shape:
        return x.copy()
    axes = [
        list(by_block(positions, edges_of(lengths)))
        for positions, lengths in zip(ranges_of(plan), x.chunks, strict=True)
    ]
    value = _in_matching_blocks(value, plan, axes)
    name = name_for("update", x.name, repr(plan), plan._sources, value.name)
    plan_axes = PlanAxes(plan)

    @cache  # most blocks are alike
    def step_for(*positions: range) -> Any:
        return partial(plan_axes.op([as_slice(each) for each in positions]).update)

    every_block = product(*(range(len(lengths)) for lengths in x.chunks))
    tasks: dict[Any, Any] = {(name, *place): (x.name, *place) for place in every_block}
    sources = plan._sources[len(plan.shape) - value.ndim :]
    followed = [source if n != 1 else None for source, n in zip(sources, value.shape, strict=True)]
    for numbered in product(*map(enumerate, axes)):
        place = tuple(part.block for _, part in numbered)
        of_value = (0 if source is None else numbered[source][0] for source in followed)
        step = step_for(*(part.positions for _, part in numbered))
        tasks[name, *place] = (step, (x.name, *place), (value.name, *of_value))
    return new_array(name, tasks, x.chunks, x.dtype, [x, value], like=x)


def _in_matching_blocks(value: Any, plan: Plan, axes: list[list[InBlock]]) -> Any:
    """A block for each block of x that the slice meets, along the axes that are not broadcast."""
    surplus = max(value.ndim - len(plan.shape), 0)
    if surplus:
        value = index[(0,) * surplus](value)
    sources = plan._sources[len(plan.shape) - value.ndim :]
    chunks = tuple(
        (1,) if length == 1 else tuple(len(part.positions) for part in axes[source])
        for source, length in zip(sources, value.shape, strict=True)
    )
    return with_array_blocks(value.rechunk(chunks) if chunks != value.chunks else value)


def gradients(op: OpOrPlan, dy: Any, value_shape: Shape) -> tuple[Any, Any]:
    (plan,) = plans_on(op, as_dask(dy, "dy").shape, "dy")
    plan._require_broadcast("value_shape", value_shape)
    zero = IDENTITY.update_grad(np.zeros((), dy.dtype), ())[0]
    return update(plan, dy, zero), sum_to_shape(plan(dy), value_shape)

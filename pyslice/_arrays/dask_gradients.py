"""This module gives the gradients of Dask arrays.

The blocks of a gradient are cut so that each needs at most one block of each dy.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from pyslice._arrays.arguments import (
    IDENTITY,
    OpOrPlan,
    is_split,
    label,
    plans_on,
    require_gradients,
)
from pyslice._arrays.arithmetic import sum_to_shape
from pyslice._arrays.dask_blocks import (
    Key,
    as_dask,
    edges_of,
    most_items,
    name_for,
    new_array,
    require_fixed_dtype,
)
from pyslice._arrays.dask_slices import update
from pyslice._arrays.kinds import Array, DaskArray, DType, Foreign
from pyslice._arrays.ranges import PlanAxes, as_slice, ascending, by_block, ranges_of
from pyslice._chains import Shape, axis_sources
from pyslice._index import WHOLE, index
from pyslice._pyslice import Op, Plan, split_v_grad


class _Term(NamedTuple):
    """The values that one block of a dy adds to one block of the gradient."""

    key: Key  # This names the block of dy.
    take: Op  # It takes the values from that block.
    place: Op  # Its gradient puts them in the new block.


class _Part(NamedTuple):
    """The extent of a term along one input axis."""

    block: int
    dy_block: int
    positions: tuple[range, range]  # in the block of dy, and in the new block


def gradient(
    op: OpOrPlan, given: Sequence[Foreign], shape: Shape, dtype: DType | None
) -> DaskArray:
    """Return `op.grad` as a lazy array. At least one of the `given` dys is a Dask array."""
    plans = plans_on(op, shape)
    dys = [
        dy if dy is None else as_dask(dy, label(op, "dy", place)) for place, dy in enumerate(given)
    ]
    require_gradients(op, dys, plans)
    inputs = [dy for dy in dys if dy is not None]
    dtype = _result_dtype(op, inputs, dtype)
    pairs = [(dy, plan) for dy, plan in zip(dys, plans, strict=True) if dy is not None and dy.size]

    edges = _choose_edges(shape, pairs, dtype.itemsize)
    terms = defaultdict(list)
    for dy, plan in pairs:
        for place, term in _terms(dy, plan, edges):
            terms[place].append(term)
    chunks = tuple(tuple(high - low for low, high in pairwise(each)) for each in edges)
    identity = [(dy.name, repr(plan), axis_sources(plan)) for dy, plan in pairs]
    name = name_for("grad", identity, chunks, dtype)
    tasks: dict[Key, object] = {}
    for place in product(*(range(len(lengths)) for lengths in chunks)):
        block_shape = tuple(lengths[i] for lengths, i in zip(chunks, place, strict=True))
        here = terms.get(place, [])
        step = partial(
            gradient_block, [(term.take, term.place) for term in here], block_shape, dtype
        )
        tasks[name, *place] = (step, *(term.key for term in here))
    return new_array(name, tasks, chunks, dtype, inputs)


def gradient_block(ops: list[tuple[Op, Op]], shape: Shape, dtype: DType, *blocks: Array) -> Array:
    """Compute a block of a gradient from blocks of the dys. Pickled tasks hold these arguments."""
    terms = [
        place.grad(take(block), shape, dtype=dtype)
        for (take, place), block in zip(ops, blocks, strict=True)
    ]
    # There are several only where the pieces of a split overlap.
    return sum(terms[1:], terms[0]) if terms else np.zeros(shape, dtype)


gradient_block.__module__ = "pyslice._stored"  # where a pickle looks it up


def _result_dtype(op: OpOrPlan, dys: list[DaskArray], dtype: DType | None) -> DType:
    """Ask the binding, on empty arrays, which dtype the gradient has."""
    for dy in dys:
        require_fixed_dtype(dy.dtype, dtype)
    empties = [np.empty(0, dy.dtype) for dy in dys]
    result: Array = (
        split_v_grad(empties, (0,), [0] * len(dys), dtype=dtype)
        if is_split(op)
        else IDENTITY.grad(empties[0], (0,), dtype=dtype)
    )
    return result.dtype


def _dy_edges(dy: DaskArray, plan: Plan) -> list[list[int]]:
    """Return the edges of dy's blocks along each input axis."""
    edges = [[0, 1] for _ in plan.input_shape]
    for source, lengths in zip(axis_sources(plan), dy.chunks, strict=True):
        if source >= 0:
            edges[source] = edges_of(lengths)
    return edges


def _choose_edges(
    shape: Shape, pairs: list[tuple[DaskArray, Plan]], itemsize: int
) -> list[list[int]]:
    """Return the edges of the gradient's blocks, on each axis.

    There is an edge where each block of a dy begins. More are added where margins or steps would
    make a block larger than both Dask's chunk size and the blocks of dy.
    """
    starts: list[set[int]] = [set() for _ in shape]
    for dy, plan in pairs:
        for found, positions, edges in zip(
            starts, ranges_of(plan), _dy_edges(dy, plan), strict=True
        ):
            found.update(ascending(positions[a:b])[0] for a, b in pairwise(edges) if a < b)
    coarse = [[0, *sorted(found)[1:], n] for found, n in zip(starts, shape, strict=True)]
    longest = [max(1, *(b - a for a, b in pairwise(edges))) for edges in coarse]

    # A block may be twice as large as one of dy, so that a thin margin does not halve every block.
    most = max([most_items(itemsize), *(2 * math.prod(map(max, dy.chunks)) for dy, _ in pairs)])
    while math.prod(longest) > most and 0 not in shape:
        axis = longest.index(max(longest))
        longest[axis] = (longest[axis] + 1) // 2
    return [
        [*(edge for a, b in pairwise(edges) for edge in range(a, max(b, 1), step)), edges[-1]]
        for edges, step in zip(coarse, longest, strict=True)
    ]


def _terms(
    dy: DaskArray, plan: Plan, edges: list[list[int]]
) -> Iterator[tuple[tuple[int, ...], _Term]]:
    """Yield each term of one dy, after the numbers of the block that it is added to."""
    plan_axes = PlanAxes(plan)
    sources = axis_sources(plan)

    @cache  # Most blocks are alike.
    def ops(*axes: tuple[range, range]) -> tuple[Op, Op]:
        taken = (WHOLE if source < 0 else as_slice(axes[source][0]) for source in sources)
        return index[tuple(taken)], plan_axes.op([as_slice(placed) for _, placed in axes])

    axes = zip(ranges_of(plan), edges, _dy_edges(dy, plan), strict=True)
    chunks = dy.chunks
    for parts in product(*(_parts(*axis) for axis in axes)):
        blocks = (
            lengths.index(1) if source < 0 else parts[source].dy_block
            for source, lengths in zip(sources, chunks, strict=True)
        )
        term = _Term((dy.name, *blocks), *ops(*[part.positions for part in parts]))
        yield tuple(part.block for part in parts), term


def _parts(positions: range, edges: list[int], dy_edges: list[int]) -> Iterator[_Part]:
    for block, done, placed in by_block(positions, edges):
        dy_block = bisect_right(dy_edges, done) - 1
        first = done - dy_edges[dy_block]
        yield _Part(block, dy_block, (range(first, first + len(placed)), placed))


def update_gradients(
    op: OpOrPlan, dy: DaskArray, value_shape: Shape
) -> tuple[DaskArray, DaskArray]:
    """Return `op.update_grad(dy, value_shape)` as lazy arrays."""
    (plan,) = plans_on(op, as_dask(dy, "dy").shape, "dy")
    plan._require_broadcast("value_shape", value_shape)
    zero = IDENTITY.update_grad(np.zeros((), dy.dtype), ())[0]
    return update(plan, dy, zero), sum_to_shape(plan(dy), value_shape)

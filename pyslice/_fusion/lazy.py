"""This module does the steps of a tape on Dask arrays, and computes nothing.

Each step is a layer of tasks, which run NumPy's calls and pyslice's ops on blocks. So a pickled
graph holds neither the function nor its tape.
"""

import copy
import functools
import math
from collections.abc import Sequence

import numpy as np

from pyslice._arrays import dask_moves
from pyslice._arrays.arguments import IDENTITY
from pyslice._arrays.dask_blocks import as_dask, edges_of
from pyslice._arrays.kinds import Array, DaskArray, Foreign
from pyslice._arrays.ranges import by_block
from pyslice._chains import Shape
from pyslice._fusion.replay import replay_by, slices_of
from pyslice._fusion.steps import Region, Step, writes_of
from pyslice._index import index
from pyslice._pyslice import Tape

# After this many cuts, every block in a region's box counts as read.
_MOST_CUTS = 512


def results(
    tape: Tape, steps: list[Step], given: Sequence[Foreign], names: Sequence[str]
) -> list[DaskArray]:
    """Return a lazy array for each result of the tape, whose steps are `steps`."""
    inputs = list(map(_lift, given, names))
    if any(step.primitive in ("reshape", "windows") for step in steps):
        regions = [region for write in writes_of(tape) for region in write.regions]
        inputs = [
            _without_unread_blocks(x, [each for each in regions if each.source == place])
            for place, x in enumerate(inputs)
        ]
    # An assignment to a Dask array changes the object, so each result is an object of its own.
    return list(map(copy.copy, replay_by(_do, steps, inputs)))


def _lift(x: Foreign, name: str) -> DaskArray:
    """Return any array as a Dask array that has no empty block, unless it is empty itself."""
    x = as_dask(x, name)
    return IDENTITY(x) if any(0 in lengths for lengths in x.chunks) else x


def _cast(x: DaskArray, dtype: np.dtype | None) -> DaskArray:
    return x if x.dtype == dtype else IDENTITY(x, dtype=dtype)


def _do(step: Step, operands: list[DaskArray]) -> DaskArray:
    if step.primitive == "constant":
        return _lift(step.extra, "an operand")
    x = operands[0]
    if step.primitive == "cast":
        return _cast(x, step.dtype)
    if step.primitive == "concatenate":
        axis, promotes = step.numbers
        samples = [np.empty(0, each.dtype) for each in operands]
        dtype = np.concatenate(samples).dtype if promotes else x.dtype
        if 0 not in step.shape:
            parts = [_cast(each, dtype) for each in operands if 0 not in each.shape]
            return dask_moves.concatenate(parts, axis)
        x = _cast(x, dtype)
    if 0 in step.shape:
        return dask_moves.empty(x, step.shape)
    match step.primitive:
        case "slice":
            return dask_moves.reshape(index[slices_of(step)](x), step.shape)
        case "permute":
            return dask_moves.transpose(x, step.numbers)
        case "reshape":
            return dask_moves.reshape(x, step.shape)
        case "broadcast":
            return dask_moves.broadcast(x, step.shape)
        case _:
            return dask_moves.windows(x, step.numbers[0], step.shape[-1])


def _without_unread_blocks(x: DaskArray, regions: list[Region]) -> DaskArray:
    """Return `x` with zeros for each block that none of its regions meets.

    A reshape or a window joins neighbouring blocks, of which a later slice may take only some.
    """
    if math.prod(x.numblocks) == 1 or not x.dtype.itemsize:
        return x
    is_read = _blocks_read(x, regions)
    if is_read.all():
        return x

    def task_for(place: tuple[int, ...], shape: Shape) -> object:
        return (
            (x.name, *place) if is_read[place] else (functools.partial(np.zeros, shape, x.dtype),)
        )

    return dask_moves.from_tasks(["read", is_read.tobytes()], [x], x.chunks, task_for)


def _blocks_read(x: DaskArray, regions: list[Region]) -> Array:
    """Return whether each block is read. A region that does not fill its box is cut in halves."""
    shape, edges = x.shape, list(map(edges_of, x.chunks))
    is_read = np.zeros(x.numblocks, bool)
    pending, most = list(regions), len(regions) + 2 * _MOST_CUTS
    for region in pending:
        box = _box(region, shape, x.dtype.itemsize)
        blocks = np.ix_(*([part.block for part in axis] for axis in map(by_block, box, edges)))
        unread = ~is_read[blocks]
        loops = zip(region.counts, region.source_strides, strict=True)
        is_full = math.prod(map(len, box)) <= math.prod(count for count, stride in loops if stride)
        if is_full or unread.size == 1 or len(pending) >= most:
            is_read[blocks] = True
        elif unread.any():
            pending += _halves(region)
    return is_read


def _halves(region: Region) -> list[Region]:
    """Cut the loop that reaches furthest in the source."""
    counts, strides = region.counts, region.source_strides
    loop = max(range(len(counts)), key=lambda loop: (counts[loop] - 1) * abs(strides[loop]))
    half = counts[loop] // 2
    return [
        region._replace(
            counts=(*counts[:loop], count, *counts[loop + 1 :]),
            source_offset=region.source_offset + start * strides[loop],
        )
        for start, count in ((0, half), (half, counts[loop] - half))
    ]


def _box(region: Region, shape: Shape, itemsize: int) -> list[range]:
    """Return positions on each axis that hold all that a region reads of an array in C order.

    The lowest offset and each stride are written in digits, one for each axis. If an axis's digits
    can add up past its length, it is taken whole, and the sum carries to the axis before it.
    """
    loops = list(zip(region.counts, region.source_strides, strict=True))
    lowest = region.source_offset + sum((count - 1) * min(stride, 0) for count, stride in loops)
    box, unit, carry = [], itemsize, 0
    for length in reversed(shape):
        first = lowest // unit % length
        digits = [(count, abs(stride) // unit % length) for count, stride in loops if count > 1]
        last = first + carry + sum((count - 1) * digit for count, digit in digits)
        step = 1 if carry else math.gcd(*(digit for _, digit in digits)) or 1
        carry = last // length
        box.append(range(length) if carry else range(first, last + 1, step))
        unit *= length
    return box[::-1]

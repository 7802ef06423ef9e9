"""This module reshapes, repeats and joins Dask arrays, with NumPy's values and dtypes.

Dask's own calls refuse some reshapes, go wrong on empty blocks, and may change a byte order. The
functions here take arrays that are not empty and have no empty block, and return such arrays.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise, product
from operator import getitem, methodcaller, mul

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pyslice._arrays.dask_blocks import edges_of, most_items, name_for, new_array, with_array_blocks
from pyslice._arrays.kinds import DaskArray
from pyslice._arrays.ranges import as_slice, by_block, without_units
from pyslice._chains import Shape

Lengths = tuple[int, ...]  # of the blocks along one axis
Place = tuple[int, ...]  # a block's number on each axis


def _places(chunks: Sequence[Lengths]) -> Iterator[Place]:
    return product(*(range(len(lengths)) for lengths in chunks))


def from_tasks(
    job: Sequence[object],
    inputs: Sequence[DaskArray],
    chunks: Sequence[Lengths],
    task_for: Callable[[Place, Shape], object],
) -> DaskArray:
    """Return an array of the first input's dtype. `task_for` takes a block's place and shape.

    `job` has a word for the work, and then whatever else tells it from other work on these inputs.
    """
    name = name_for(str(job[0]), repr(job), [x.name for x in inputs], chunks)
    blocks = zip(_places(chunks), product(*chunks), strict=True)
    tasks = {(name, *place): task_for(place, shape) for place, shape in blocks}
    return new_array(name, tasks, tuple(chunks), inputs[0].dtype, inputs)


def empty(like: DaskArray, shape: Shape) -> DaskArray:
    """Return an array with no elements, which needs no block of `like`."""
    task = (partial(np.empty, shape, like.dtype),)
    return from_tasks(["empty"], [like], [(length,) for length in shape], lambda *_: task)


def _cut(length: int, most: int) -> Lengths:
    return tuple([min(most, length - start) for start in range(0, length, most)])


def _between(edges: Iterable[int]) -> Lengths:
    return tuple([b - a for a, b in pairwise(sorted(edges))])


def _rechunk(x: DaskArray, chunks: Sequence[Lengths]) -> DaskArray:
    if tuple(chunks) == x.chunks:
        return x
    return with_array_blocks(x.rechunk(tuple(chunks), method="tasks"))


def transpose(x: DaskArray, axes: Sequence[int]) -> DaskArray:
    step, back = methodcaller("transpose", axes), np.argsort(axes).tolist()
    return from_tasks(
        ["transpose", axes],
        [x],
        [x.chunks[axis] for axis in axes],
        lambda place, _: (step, (x.name, *(place[axis] for axis in back))),
    )


def _reshape_blocks(x: DaskArray, chunks: Sequence[Lengths]) -> DaskArray:
    """Give each block the shape of the one that has its place in C order."""
    if tuple(chunks) == x.chunks:
        return x
    old = dict(zip(_places(chunks), _places(x.chunks), strict=True))
    return from_tasks(
        ["reshape"],
        [x],
        chunks,
        lambda place, shape: (methodcaller("reshape", shape), (x.name, *old[place])),
    )


def _runs(shape: Shape, most: int) -> list[Lengths]:
    """Return chunks of up to `most` elements, of which each is one run of the array in C order."""
    inner = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return [_cut(length, max(most // size, 1)) for length, size in zip(shape, inner, strict=True)]


def _flat(chunks: Sequence[Lengths]) -> Lengths:
    return tuple(map(math.prod, product(*chunks)))


def _near(shape: Shape, runs: Lengths) -> list[Lengths]:
    """Return chunks that are runs in C order, with edges near to those of `runs`."""
    row = math.prod(shape[1:])
    if row > max(runs):
        return _runs(shape, max(runs))
    return [_between({edge // row for edge in edges_of(runs)}), *((n,) for n in shape[1:])]


def _groups(shape: Shape, ends: set[int]) -> list[slice]:
    """Divide the axes after each one at which the product of the lengths so far is in `ends`."""
    stops = [axis + 1 for axis, size in enumerate(accumulate(shape, mul)) if size in ends]
    return [slice(*pair) for pair in pairwise([0, *stops])]


def reshape(x: DaskArray, shape: Shape) -> DaskArray:
    """Return `x.reshape(shape)`. Each group of axes that changes is merged, and then is split."""
    old, new = without_units(x.shape), without_units(shape)
    ends = set(accumulate(old, mul)) & set(accumulate(new, mul))
    own = [lengths for lengths in x.chunks if lengths != (1,)]
    before: list[list[Lengths]] = []
    after: list[list[Lengths]] = []
    for merged, split in zip(_groups(old, ends), _groups(new, ends), strict=True):
        chunks = own[merged]
        are_runs = all(max(a) == 1 or len(b) == 1 for a, b in pairwise(chunks))
        before.append(chunks if are_runs else _runs(old[merged], math.prod(map(max, chunks))))
        after.append(_near(new[split], _flat(before[-1])))
    x = _rechunk(x, _with_units(before, x.shape))
    if (flat := list(map(_flat, after))) != list(map(_flat, before)):
        x = _rechunk(_reshape_blocks(x, list(map(_flat, before))), flat)
    return _reshape_blocks(x, _with_units(after, shape))


def _with_units(groups: list[list[Lengths]], shape: Shape) -> list[Lengths]:
    rest = (lengths for group in groups for lengths in group)
    return [(1,) if length == 1 else next(rest) for length in shape]


def broadcast(x: DaskArray, shape: Shape) -> DaskArray:
    """Return `np.broadcast_to(x, shape)`. Blocks grow up to the size in Dask's settings."""
    x = reshape(x, (1,) * (len(shape) - x.ndim) + x.shape)
    chunks, kept = list(x.chunks), [length != 1 for length in x.shape]
    stretched = sorted((shape[axis], axis) for axis in range(x.ndim) if not kept[axis])
    for done, (length, axis) in enumerate(stretched):  # The axes share the room evenly.
        room = most_items(x.dtype.itemsize) / math.prod(map(max, chunks))
        chunks[axis] = _cut(length, max(int(room ** (1 / (len(stretched) - done))), 1))
    return from_tasks(
        ["broadcast"],
        [x],
        chunks,
        lambda place, own: (partial(np.broadcast_to, shape=own), (x.name, *map(mul, place, kept))),
    )


def windows(x: DaskArray, axis: int, length: int) -> DaskArray:
    """Return `sliding_window_view(x, length, axis)`. A block has the windows that start in it."""
    edges, count = edges_of(x.chunks[axis]), x.shape[axis] - length + 1
    starts = [*(edge for edge in edges if edge < count), count]
    parts = [list(by_block(range(a, b + length - 1), edges)) for a, b in pairwise(starts)]
    chunks = [*x.chunks, (length,)]
    chunks[axis] = _between(starts)
    join = partial(np.concatenate, axis=axis, dtype=x.dtype)
    view = partial(sliding_window_view, window_shape=length, axis=axis)

    def task_for(place: Place, _: Shape) -> object:
        pieces = [
            (
                getitem,
                (x.name, *place[:axis], part.block, *place[axis + 1 : -1]),
                (*[slice(None)] * axis, as_slice(part.positions)),
            )
            for part in parts[place[axis]]
        ]
        return view, (join, pieces)

    return from_tasks(["windows", axis], [x], chunks, task_for)


def concatenate(arrays: Sequence[DaskArray], axis: int) -> DaskArray:
    """Join arrays of one dtype. On the other axes, each is cut wherever one of them is."""
    axes = zip(*(x.chunks for x in arrays), strict=True)
    chunks = [_between({edge for each in every for edge in edges_of(each)}) for every in axes]
    cut = [_rechunk(x, [*chunks[:axis], x.chunks[axis], *chunks[axis + 1 :]]) for x in arrays]
    chunks[axis] = tuple([length for x in cut for length in x.chunks[axis]])
    blocks = [(x.name, block) for x in cut for block in range(len(x.chunks[axis]))]

    def task_for(place: Place, _: Shape) -> object:
        name, block = blocks[place[axis]]
        return name, *place[:axis], block, *place[axis + 1 :]

    return from_tasks(["concatenate", axis], cut, chunks, task_for)

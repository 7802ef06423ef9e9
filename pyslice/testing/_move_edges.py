"""The edge classes that decide which path a tuned kernel takes. Their names are stable too.

A width is a power of two from 4 to 256: that of a vector, an unrolled loop, a tile or a pack.
"""

import math
from collections.abc import Iterator, Sequence

from pyslice._pyslice import Plan
from pyslice.testing._edges import BACKWARD
from pyslice.testing._layouts import CONTIGUOUS, LAYOUTS

WIDTHS = (4, 8, 16, 32, 64, 128, 256)
SMALL_STEPS = (1, -1, 2, -2, 3, -3, 4, -4)
ANOTHER_DTYPE, ANOTHER_SHAPE = REPEATS = (
    "same arguments, another dtype",
    "same arguments, another shape",
)
_NEAR_WIDTHS = {
    width + by: f"{where} a width"
    for width in WIDTHS
    for by, where in ((-1, "below"), (0, "at"), (1, "above"))
}
_POWERS = (15, 16, 20, 24, 31, 32)
_LONG_RUN = 16
_MANY_PIECES = (32, 256)
_TILES = ("whole tiles", "tile with a corner")
_PACKS = ("channels cut between packs", "channels cut inside a pack")
_MERGES = ("axes that merge", "axes that nearly merge")


def _step_class(item_size: int, step: int) -> str:
    return f"{item_size}-byte items at step {abs(step)}{BACKWARD * (step < 0)}"


def _over(value: int, name: str) -> Iterator[str]:
    return (name.format(f"2**{power}") for power in _POWERS if value > 2**power)


def _size_classes(size: int, count: int, offset: int, rows: int) -> Iterator[str]:
    yield from _over(size, "over {} elements")
    yield from _over(count, "count over {}")
    yield from _over(offset, "offset over {}")
    yield from _over(min(rows, 2**17), "over {} rows")


# Any may be marked as known, since an option or a seed can lead an op to one that it lacks.
MOVE_CLASSES = frozenset(
    [
        *REPEATS,
        *(f"{name} {where}" for name in ("count", "offset") for where in _NEAR_WIDTHS.values()),
        *(f"pixels of {channels}" for channels in (2, 3, 4)),
        *(f"over {count} pieces" for count in _MANY_PIECES),
        *_TILES,
        *_PACKS,
        *_MERGES,
        *(f"{layout} input" for layout in LAYOUTS if layout != CONTIGUOUS),
        *(_step_class(size, step) for size in (1, 2, 4, 8, 16) for step in SMALL_STEPS),
        *_size_classes(*[2**33] * 4),
    ]
)


def asked_classes(layouts: Sequence[str], max_size: int) -> frozenset[str]:
    """Those that these limits add to the default ones."""
    names = (f"{layout} input" for layout in layouts if layout != CONTIGUOUS)
    return frozenset([*names, *_over(max_size, "over {} elements")])


def move_edges(
    shape: tuple[int, ...], plans: Sequence[Plan], item_size: int, layout: str
) -> Iterator[str]:
    if layout != CONTIGUOUS:
        yield f"{layout} input"
    yield from (f"over {count} pieces" for count in _MANY_PIECES if len(plans) > count)
    for plan in plans if len(plans) <= 3 else (*plans[:2], plans[-1]):
        if shape and 0 not in plan.counts:
            yield from _plan_edges(shape, plan, item_size)


def _plan_edges(shape: tuple[int, ...], plan: Plan, item_size: int) -> Iterator[str]:
    starts, counts, steps = plan.starts, plan.counts, plan.steps
    if (size := math.prod(shape)) > 2 ** _POWERS[0]:
        yield from _size_classes(size, max(counts), plan.layout()[0], math.prod(counts[:-1]))
    near = [_NEAR_WIDTHS[count] for count in counts if count in _NEAR_WIDTHS]
    yield from (f"count {where}" for where in near)
    yield from (f"offset {_NEAR_WIDTHS[start]}" for start in starts if start in _NEAR_WIDTHS)
    if counts[-1] >= _LONG_RUN and steps[-1] in SMALL_STEPS:
        yield _step_class(item_size, steps[-1])
    if len(shape) < 2:
        return
    tiled = [count for count in counts if count >= 8]
    if len(tiled) > 1:
        yield _TILES[sum(count % 4 > 0 for count in tiled) > 1]
    if 2 <= shape[-1] <= 4 and counts[-2] >= _LONG_RUN:
        yield f"pixels of {shape[-1]}"
    if len(shape) > 2 and shape[1] > 4 and counts[1] < shape[1] and steps[1] == 1:
        yield _PACKS[starts[1] % 4 > 0]
    for axis in range(1, len(shape)):
        if min(counts[axis - 1 : axis + 1]) > 1:
            gap = abs(steps[axis - 1]) * shape[axis] - abs(steps[axis]) * counts[axis]
            if abs(gap) <= 1:
                yield _MERGES[gap != 0 or steps[axis - 1] * steps[axis] < 0]

"""Runs of cases that differ in one thing, for a kernel that leaves it out of a cache's key."""

from collections.abc import Iterator

from pyslice._dialects.common import Sketch
from pyslice._dialects.common.sketch import spliced
from pyslice.testing._admission import admit, entries_on_axes
from pyslice.testing._case import Case
from pyslice.testing._generating.spans import Pattern, Span
from pyslice.testing._limits import Limits
from pyslice.testing._move_edges import ANOTHER_DTYPE, ANOTHER_SHAPE
from pyslice.testing._values import DType

PATTERNS = [
    Pattern((Span(2, 1, 1, 1), Span(6)), 0, 1),
    Pattern((Span(6, 1, 2, 4),), 0, 2),
    Pattern((Span(4), Span(3, 1, 1, 2)), 1, 3),
    Pattern((Span(2), Span(2, -1, 1, 1), Span(3), Span(6)), 1, 4),
    Pattern((Span(3, 1, 1, 2), Span(19, 2, 1, 2)), 1, 0),
    Pattern((Span(6), Span(40, 1, 8, 12), Span(9)), 1, 5),
    Pattern((Span(5, 1, 2, 300),)),
]


def _other_shapes(case: Case) -> Iterator[tuple[int, ...]]:
    """Those that keep the most come first: the size and rank, then the rank, then neither."""
    shape = case.shape
    for axis in range(1, len(shape)):
        yield (*shape[: axis - 1], shape[axis], shape[axis - 1], *shape[axis + 1 :])
    for axis, length in enumerate(shape):
        yield from (spliced(shape, axis, other) for other in (length * 2, length + 1, length // 2))
    yield from ((*shape, 2), shape[:-1])


def _other_arguments(case: Case) -> Iterator[Sketch]:
    sketch = case._sketch
    for entry, axis in entries_on_axes(case._spelling, sketch):
        place, is_sized = sketch.entries.index(entry), case._spelling.takes_sizes
        for changed in (
            *(
                entry._replace(start=entry.start + by, stop=entry.stop + by * (not is_sized))
                for by in (1, 256)[: 1 + (case.shape[axis] > 256)]  # a key may keep one byte
            ),
            entry._replace(start=entry.start + 1),
            entry._replace(stop=entry.stop - 1),
            entry._replace(step=entry.step * 2),
            entry._replace(axis=entry.axis - 1),
        ):
            yield sketch.with_entry(place, changed)
    yield sketch._replace(split_values=sketch.split_values[::-1])


def repeats(first: Case, limits: Limits) -> tuple[Case, ...]:
    """`first` and its variations, to be run in this order."""

    def vary(sketch: Sketch, dtype: DType, layout: str, *notes: str) -> Case | None:
        return admit(first._constructor, sketch, limits, dtype, layout, notes)

    sketch, dtype, layout = first._sketch, first.dtype, first.layout
    shapes = (sketch._replace(shape=shape) for shape in _other_shapes(first))
    others = [
        *(vary(sketch, each, layout, ANOTHER_DTYPE) for each in limits.dtypes),
        *(vary(sketch, dtype, each) for each in limits.layouts),
        *(vary(each, dtype, layout, ANOTHER_SHAPE) for each in shapes),
        *(vary(each, dtype, layout) for each in _other_arguments(first)),
    ]
    return (first, *(case for case in others if case and case.error is None and case != first))

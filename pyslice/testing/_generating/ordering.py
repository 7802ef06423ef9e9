"""Ordering cases so that a run that stops early has tested as much as it could."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._values import SMALL_SIZE

_T = TypeVar("_T")
Series = tuple[ResolvedCase, ...]  # These cases must follow each other.
Traits = Callable[[ResolvedCase], Iterable[Hashable]]


def classes_of(case: ResolvedCase) -> Iterable[Hashable]:
    return (*case.edges, case.dtype, case.layout)


def covering(candidates: Sequence[Series], traits_of: Traits = classes_of) -> list[Series]:
    """Return a few of the candidates that together have every trait that any of them has.

    The one that adds the most traits for each of its cases goes next. Large cases are slow, so they
    wait until the small ones have nothing to add.
    """
    traits = [{trait for case in each for trait in traits_of(case)} for each in candidates]

    def priority(place: int) -> tuple[bool, float, int]:
        series = candidates[place]
        return series[0].size > SMALL_SIZE, -len(traits[place]) / len(series), place

    # A priority only ever falls, so it is enough to bring the best one up to date.
    queue = sorted(map(priority, range(len(candidates))))
    chosen, reached = list[Series](), set[Hashable]()
    while queue:
        place = heapq.heappop(queue)[-1]
        traits[place] -= reached
        if not traits[place]:
            continue
        if queue and priority(place) > queue[0]:
            heapq.heappush(queue, priority(place))
        else:
            chosen.append(candidates[place])
            reached |= traits[place]
    return chosen


def interleaved(*parts: tuple[int, Iterable[_T]]) -> Iterator[_T]:
    """Yield the items of all the parts. Each part comes as often as its weight says."""

    def timed(weight: int, items: Iterable[_T]) -> Iterator[tuple[float, _T]]:
        return ((turn / weight, item) for turn, item in enumerate(items, 1))

    merged = heapq.merge(*(timed(*part) for part in parts), key=lambda pair: pair[0])
    return (item for _, item in merged)


def distinct(draw: Callable[[], ResolvedCase | None], patience: int) -> Iterator[ResolvedCase]:
    """Yield each new case that is drawn, until `patience` draws in a row have given none."""
    seen, misses = set[ResolvedCase](), 0
    while misses < patience:
        case = draw()
        misses += 1
        if case is not None and case not in seen:
            seen.add(case)
            misses = 0
            yield case

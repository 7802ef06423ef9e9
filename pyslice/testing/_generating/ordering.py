"""Ordering cases so that a run that stops early has tested as much as it could."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from pyslice.testing._generating.spans import loops_of, spans_of
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._values import SMALL_SIZE

_T = TypeVar("_T")
Series = tuple[ResolvedCase, ...]  # These cases must follow each other.
Traits = Callable[[ResolvedCase], Iterable[Hashable]]


def classes_of(case: ResolvedCase) -> Iterable[Hashable]:
    return (*case.edges, case.dtype, case.layout)


def crossed_classes(case: ResolvedCase) -> Iterator[Hashable]:
    """Yield each class together with what decides whether a mistake in it would show."""
    takes_something, item_size = case.result_size > 0, case.dtype.itemsize
    is_alone = len(case.shape) == 1
    yield from ((edge, takes_something, is_alone) for edge in case.argument_edges)
    if not takes_something or not case.shape:
        return
    magnitude = case.size.bit_length() // 6
    for edge in case.edges - case.argument_edges:
        yield from ((edge, item_size), (edge, "size", magnitude))
    plan = max(case.plans[:3], key=lambda plan: math.prod(plan.counts))
    if 0 not in plan.counts:
        *outer, inner = loops_of(spans_of(plan))
        path = min(max(inner.step, -2), 3), min(inner.count, 5) + (inner.count >= 16), bool(outer)
        yield from ((path, item_size), (path, "size", magnitude), ("loops", len(outer), magnitude))
        yield "packs", item_size, *(math.gcd(n, 16) for n in (inner.lead, inner.count))


def leading(candidates: Sequence[Series]) -> Iterator[Series]:
    """Yield candidates that cover every edge class, and then ones that cover their crossings.

    Large cases are slow, so at first they wait until the small ones have nothing to add.
    """
    chosen = list[Series]()
    small = [series for series in candidates if series[0].size <= SMALL_SIZE]
    for pool, traits_of in (
        (small, classes_of),
        (candidates, classes_of),
        (candidates, crossed_classes),
    ):
        for series in _covering(pool, traits_of, chosen):
            chosen.append(series)
            yield series


def _covering(
    candidates: Sequence[Series], traits_of: Traits, before: Sequence[Series]
) -> Iterator[Series]:
    """Yield a few of the candidates that add every trait which the series before them lack.

    The one that adds the most traits for each of its cases goes next.
    """
    reached = {trait for series in before for case in series for trait in traits_of(case)}
    traits = [{trait for case in each for trait in traits_of(case)} for each in candidates]

    def priority(place: int) -> tuple[float, int]:
        traits[place] -= reached
        return -len(traits[place]) / len(candidates[place]), place

    # A priority only ever falls, so it is enough to bring the best one up to date.
    queue = sorted(map(priority, range(len(candidates))))
    while queue and queue[0][0]:
        best = queue[0]
        if (latest := priority(best[1])) == best:
            reached |= traits[heapq.heappop(queue)[1]]
            yield candidates[best[1]]
        else:
            heapq.heapreplace(queue, latest)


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

"""Cases that test how a kernel moves its data: first systematic ones, then random ones.

The systematic ones include repeats: cases in a row that differ in just one thing, which catch a
kernel that leaves that thing out of a cache's key.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyslice._arrays.kinds import DType
from pyslice._chains import Shape
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Sketch
from pyslice._dialects.common.sketch import spliced
from pyslice._enums import OpKind
from pyslice.testing._edges import ANOTHER_DTYPE, ANOTHER_SHAPE
from pyslice.testing._generating import large, tuned
from pyslice.testing._generating.admission import admit, entries_on_axes
from pyslice.testing._generating.drawing import SeededSource, Source
from pyslice.testing._generating.spans import AxisSpan, Pattern, sketches_of
from pyslice.testing._limits import USUAL_SIZE, CaseLimits
from pyslice.testing._resolved import READ_ONLY, Constructor, ResolvedCase

Series = tuple[ResolvedCase, ...]  # These cases must follow each other.

_HEAD = 32  # This many from the start of each family are enough to reach every edge class.
_RESHAPE_SHARE = 8  # An op that only reshapes has few paths, and gets one case in this many.
_PATIENCE = 200  # After this many draws in a row give nothing new, no more cases are sought.


def pattern_case(
    constructor: Constructor,
    limits: CaseLimits,
    pattern: Pattern,
    dtype: DType,
    notes: tuple[str, ...] = (),
) -> ResolvedCase | None:
    """Return the valid case that comes nearest to a pattern, or None if the limits allow none."""
    for sketch in sketches_of(spelling_of(constructor), limits, pattern):
        case = admit(constructor, sketch, limits, dtype, notes=notes)
        if case is not None and case.error is None:
            return case
    return None


def _families(
    constructor: Constructor, limits: CaseLimits, salt: int
) -> Iterator[Iterator[Series]]:
    """Yield each family's cases. `salt` is the number of the round, and varies what is drawn."""

    def each_alone(drawn: Iterable[tuple[Pattern, DType]]) -> Iterator[Series]:
        cases = (pattern_case(constructor, limits, *each) for each in drawn)
        return ((case,) for case in cases if case is not None)

    firsts = each_alone(zip(_REPEATED_PATTERNS, itertools.cycle(limits.dtypes)))
    yield (_repeats(first, limits) for (first,) in firsts)
    for number, family in enumerate(tuned.FAMILIES):
        yield each_alone(tuned.members(family, limits.dtypes, SeededSource(f"{salt} {number}")))
    yield each_alone(large.large(spelling_of(constructor), limits, SeededSource(f"{salt} large")))


def _classes(series: Series) -> frozenset[str]:
    return frozenset().union(*(case.edges - case.argument_edges for case in series))


class _Systematic:
    """The systematic cases of an op.

    Those that reach a new edge class come first, so that even a short run has every class. The rest
    are made when a run first needs them.
    """

    def __init__(self, constructor: Constructor, limits: CaseLimits, salt: int) -> None:
        self._arguments = constructor, limits, salt
        heads = (itertools.islice(family, _HEAD) for family in _families(*self._arguments))
        self._others = list(itertools.chain(*heads))
        # One case of each kind of repeat is enough to reach its class.
        brief = [tuple({c.notes: c for c in series[::-1]}.values()) for series in self._others]
        reached = {
            tuple(sorted(series, key=lambda case: len(case.notes))): _classes(series)
            for series in brief
        }
        self.classes = frozenset().union(*reached.values())
        # The series that reaches the most classes that are left goes next, until none are.
        self._leading: list[Series] = []
        left = self.classes
        while left:
            self._leading.append(max(reached, key=lambda series: len(reached[series] & left)))
            left -= reached[self._leading[-1]]

    @functools.cached_property
    def _rest(self) -> list[Series]:
        tails = (itertools.islice(family, _HEAD, None) for family in _families(*self._arguments))
        # They are sorted by hash, so that cutting the list short thins every family alike.
        rest = sorted(itertools.chain(self._others, *tails), key=lambda series: hash(series[0]))
        reshapes = spelling_of(self._arguments[0]).kind in (OpKind.SQUEEZE, OpKind.UNSQUEEZE)
        return rest[:: _RESHAPE_SHARE if reshapes else 1]

    def __iter__(self) -> Iterator[ResolvedCase]:
        yield from itertools.chain(*self._leading)  # They come again among the rest.
        yield from itertools.chain(*self._rest)


_systematic = functools.lru_cache(maxsize=4)(_Systematic)


def _usual(limits: CaseLimits) -> CaseLimits:
    size = min(limits.max_size, USUAL_SIZE)
    return replace(limits, max_size=size, where=None, thorough=False, is_size_given=False)


def systematic_moves(
    constructor: Constructor, limits: CaseLimits, salt: int
) -> Iterator[ResolvedCase]:
    """Return the cases that depend on no seed. Some of them come twice."""
    cases = iter(_systematic(constructor, _usual(limits), salt))
    return filter(limits.where, cases) if limits.where else cases


def random_moves(
    constructor: Constructor, limits: CaseLimits, seed: object
) -> Iterator[ResolvedCase]:
    """Yield distinct random cases without end, unless the limits leave too few."""
    source, seen, misses = SeededSource(f"moves {seed}"), set[ResolvedCase](), 0
    while misses < _PATIENCE:
        pattern = tuned.random_pattern(source)
        case = pattern_case(constructor, limits, pattern, source.choice(limits.dtypes))
        misses += 1
        if case is not None and case not in seen:
            seen.add(case)
            misses = 0
            yield case


def draw_move(
    constructor: Constructor, limits: CaseLimits, source: Source, dtype: DType
) -> ResolvedCase | None:
    """Make one attempt at a random case, of any size that the limits allow."""
    if limits.max_size > 2**13 and source.chance(33):
        pattern = large.random_large(spelling_of(constructor), limits, source)
    else:
        pattern = tuned.random_pattern(source)
    return pattern_case(constructor, limits, pattern, dtype)


def huge_moves(constructor: Constructor, limits: CaseLimits) -> Iterator[ResolvedCase]:
    """Yield the cases past the usual size.

    A sparse input costs no memory, but an equally large result does. So such a case is included
    only if the user has given `max_size`.
    """
    limits = replace(limits, layouts=limits.layouts[:1])
    notes = () if limits.is_size_given else (READ_ONLY,)
    for pattern, dtype in large.huge(spelling_of(constructor), limits, SeededSource("huge")):
        case = pattern_case(constructor, limits, pattern, dtype, notes)
        if case is None or case.size <= USUAL_SIZE:
            continue
        if limits.is_size_given or not case.is_sparse or case.result_size <= USUAL_SIZE:
            yield case


@functools.cache
def move_classes(constructor: Constructor) -> frozenset[str]:
    return _systematic(constructor, CaseLimits(), 0).classes


_REPEATED_PATTERNS = [
    Pattern((AxisSpan(2, 1, 1, 1), AxisSpan(6)), 0, 1),
    Pattern((AxisSpan(6, 1, 2, 4),), 0, 2),
    Pattern((AxisSpan(4), AxisSpan(3, 1, 1, 2)), 1, 3),
    Pattern((AxisSpan(2), AxisSpan(2, -1, 1, 1), AxisSpan(3), AxisSpan(6)), 1, 4),
    Pattern((AxisSpan(3, 1, 1, 2), AxisSpan(19, 2, 1, 2)), 1, 0),
    Pattern((AxisSpan(6), AxisSpan(40, 1, 8, 12), AxisSpan(9)), 1, 5),
    Pattern((AxisSpan(5, 1, 2, 300),)),
]


def _other_shapes(case: ResolvedCase) -> Iterator[Shape]:
    """Yield similar shapes: first of the same size and rank, then of the same rank, then others."""
    shape = case.shape
    for axis in range(1, len(shape)):
        yield (*shape[: axis - 1], shape[axis], shape[axis - 1], *shape[axis + 1 :])
    for axis, length in enumerate(shape):
        yield from (spliced(shape, axis, other) for other in (length * 2, length + 1, length // 2))
    yield from ((*shape, 2), shape[:-1])


def _other_arguments(case: ResolvedCase) -> Iterator[Sketch]:
    sketch = case.sketch
    for entry, axis in entries_on_axes(case.spelling, sketch):
        place, is_sized = sketch.entries.index(entry), case.spelling.takes_sizes
        shifts = (1, 256) if case.shape[axis] > 256 else (1,)  # A key may keep only the low byte.
        for changed in (
            *(
                entry._replace(start=entry.start + by, stop=entry.stop + (0 if is_sized else by))
                for by in shifts
            ),
            entry._replace(start=entry.start + 1),
            entry._replace(stop=entry.stop - 1),
            entry._replace(step=entry.step * 2),
            entry._replace(axis=entry.axis - 1),
        ):
            yield sketch.with_entry(place, changed)
    yield sketch._replace(split_values=sketch.split_values[::-1])


def _repeats(first: ResolvedCase, limits: CaseLimits) -> Series:
    """Return `first` and its variations, which must be run in this order."""

    def vary(sketch: Sketch, dtype: DType, layout: str, *notes: str) -> ResolvedCase | None:
        return admit(first.constructor, sketch, limits, dtype, layout, notes)

    sketch, dtype, layout = first.sketch, first.dtype, first.layout
    shapes = (sketch._replace(shape=shape) for shape in _other_shapes(first))
    others = [
        *(vary(sketch, each, layout, ANOTHER_DTYPE) for each in limits.dtypes),
        *(vary(sketch, dtype, each) for each in limits.layouts),
        *(vary(each, dtype, layout, ANOTHER_SHAPE) for each in shapes),
        *(vary(each, dtype, layout) for each in _other_arguments(first)),
    ]
    return (first, *(case for case in others if case and case.error is None and case != first))

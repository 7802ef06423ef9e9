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
from pyslice._dialects.common import Sketch, Spelling
from pyslice._dialects.common.sketch import spliced
from pyslice._enums import OpKind
from pyslice.testing._edges import ANOTHER_DTYPE, ANOTHER_SHAPE, REPEATS
from pyslice.testing._generating import large, tuned
from pyslice.testing._generating.admission import admit, entries_on_axes
from pyslice.testing._generating.drawing import SeededSource, Source
from pyslice.testing._generating.ordering import Series, distinct, interleaved
from pyslice.testing._generating.respelling import respelled
from pyslice.testing._generating.spans import AxisSpan, Pattern, sketches_of
from pyslice.testing._limits import USUAL_SIZE, CaseLimits
from pyslice.testing._resolved import READ_ONLY, Constructor, ResolvedCase

# This many from the start of each family, and this many of its others, reach every edge class.
_HEAD, _SPREAD = 40, 16
_RESHAPE_SHARE = 8  # An op that only reshapes has few paths, and gets one case in this many.
_REPEAT_PERIOD = 30  # A series of repeats comes after this many other cases, while they last.
_PATIENCE = 200  # After this many draws in a row give nothing new, no more cases are sought.


def pattern_case(
    constructor: Constructor,
    limits: CaseLimits,
    pattern: Pattern,
    dtype: DType,
    notes: tuple[str, ...] = (),
) -> ResolvedCase | None:
    """Return the valid case that comes nearest to a pattern, or None if the limits allow none."""
    for sketch in _sketches(spelling_of(constructor), limits, pattern):
        case = admit(constructor, sketch, limits, dtype, notes=notes)
        if case is not None and case.error is None:
            return case
    return None


def _sketches(spelling: Spelling, limits: CaseLimits, pattern: Pattern) -> Iterator[Sketch]:
    for sketch in sketches_of(spelling, limits, pattern):
        if pattern.is_respelled:
            yield respelled(spelling, limits, sketch, SeededSource(str(pattern.style)))
        yield sketch


@functools.lru_cache(maxsize=8)
def _tuned_families(dtypes: tuple[DType, ...], salt: int) -> list[list[large.Drawn]]:
    """Return each family's patterns, which are the same for every op."""
    return [
        list(tuned.members(family, dtypes, SeededSource(f"{salt} {number}")))
        for number, family in enumerate(tuned.FAMILIES)
    ]


class SystematicMoves:
    """The cases of an op that depend on no seed. Most are made only when a run needs them.

    `salt` is the number of the round, and varies what is drawn.
    """

    def __init__(self, constructor: Constructor, limits: CaseLimits, salt: int) -> None:
        self._salt = salt
        self._case = functools.cache(functools.partial(pattern_case, constructor, limits))
        spelling = spelling_of(constructor)
        self._share = _RESHAPE_SHARE if spelling.kind in (OpKind.SQUEEZE, OpKind.UNSQUEEZE) else 1
        largest = list(large.large(spelling, limits, SeededSource(f"{salt} large")))
        self._families = [*_tuned_families(limits.dtypes, salt), largest]
        firsts = self._cases(zip(_REPEATED_PATTERNS, itertools.cycle(limits.dtypes)))
        self._repeats = [_repeats(first, limits) for (first,) in firsts]

    def _cases(self, drawn: Iterable[large.Drawn]) -> Iterator[Series]:
        return ((case,) for each in drawn if (case := self._case(*each)) is not None)

    def heads(self) -> Iterator[Series]:
        """Yield enough of the cases to reach every edge class."""
        for first, *others in self._repeats:
            for kind in REPEATS:
                yield from [(first, case) for case in others if kind in case.notes][:1]
        for family in self._families:
            yield from self._cases(family[:_HEAD] + family[_HEAD :: len(family) // _SPREAD + 1])

    def __iter__(self) -> Iterator[Series]:
        """Yield all the cases, mixed so that stopping early thins every family alike."""
        drawn = SeededSource(f"{self._salt} order").shuffled(itertools.chain(*self._families))
        return interleaved((_REPEAT_PERIOD, self._cases(drawn[:: self._share])), (1, self._repeats))


_remembered = functools.lru_cache(maxsize=4)(SystematicMoves)


def systematic_moves(constructor: Constructor, limits: CaseLimits, salt: int) -> SystematicMoves:
    """Return the cases of up to the usual size. They need not meet `where`."""
    size = min(limits.max_size, USUAL_SIZE)
    usual = replace(limits, max_size=size, where=None, thorough=False, is_size_given=False)
    return _remembered(constructor, usual, salt)


def random_moves(
    constructor: Constructor, limits: CaseLimits, seed: object
) -> Iterator[ResolvedCase]:
    """Yield distinct random cases without end, unless the limits leave too few."""
    source = SeededSource(f"moves {seed}")

    def draw() -> ResolvedCase | None:
        pattern = tuned.random_pattern(source)
        return pattern_case(constructor, limits, pattern, source.choice(limits.dtypes))

    return distinct(draw, _PATIENCE)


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
            *(entry.marked(mark) for mark in case.spelling.marks),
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

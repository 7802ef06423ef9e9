"""Finding a smaller case that fails in the same way."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from pyslice._dialects.common import Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, Sketch, spliced
from pyslice.testing._case import Case, admit
from pyslice.testing._limits import Limits
from pyslice.testing._running.trials import Failure, Subject

_MAX_TRIES = 600  # cases run while shrinking
_STARTS = 3  # failures to start from, since a greedy search can get stuck
_LANDMARKS = (sk.INT32_MAX, 2**31, 2**32, 2**32 + 1, sk.INT32_MIN, sk.INT32_MIN - 1, -(2**32))


def _size(sketch: Sketch) -> tuple[int, ...]:
    """An order in which the case that is easiest to read comes first."""
    values = [
        *sketch.split_values,
        *(v for e in sketch.entries for v in (e.start, e.stop, e.step - 1)),
    ]
    return (
        len(sketch.shape),
        0 in sketch.shape,
        len(sketch.entries) + len(sketch.split_values),
        sum(sketch.shape),
        sum(len(entry.marks) for entry in sketch.entries) + len(sketch.options),
        sum(2 * abs(entry.axis) + (entry.axis < 0) for entry in sketch.entries),
        sum(2 * abs(value) + (value < 0) for value in values),
    )


def smallest(
    failures: Sequence[Failure],
    subject: Subject,
    limits: Limits,
    is_known: Callable[[Case], bool],
) -> tuple[Failure, Failure]:
    """One of the failures, and the smallest one found from it."""
    outcomes: dict[tuple[Case, str], Failure | None] = {}

    def improve(failure: Failure) -> Failure | None:
        for case in _smaller_cases(failure.case, limits):
            if is_known(case):
                continue
            key = (case, failure.aspect)
            if key not in outcomes and len(outcomes) < _MAX_TRIES:
                outcomes[key] = subject.run(case, [failure.aspect])
            found = outcomes.get(key)
            # A wrong answer and an exception are seldom the same fault.
            if found is not None and (found.exception is None) == (failure.exception is None):
                # Two sketches can spell one case, and going back to the larger would never end.
                return replace(found, case=case)
        return None

    def descend(failure: Failure) -> Failure:
        while better := improve(failure):
            failure = better
        return failure

    starts = sorted(failures, key=lambda failure: _size(failure.case._sketch))[:_STARTS]
    return min(
        ((start, descend(start)) for start in starts), key=lambda p: _size(p[1].case._sketch)
    )


def _smaller_cases(case: Case, limits: Limits) -> Iterator[Case]:
    spelling, size = case._spelling, _size(case._sketch)
    first_dtype = [(case._sketch, limits.dtypes[0])] if case.dtype != limits.dtypes[0] else []
    sketches = map(spelling.tidy, _simpler(spelling, case._sketch))
    smaller = ((sketch, case.dtype) for sketch in sketches if _size(sketch) < size)
    for sketch, dtype in itertools.chain(first_dtype, smaller):
        other = admit(case._constructor, sketch, limits, dtype)
        if other is not None and (other.error is None) == (case.error is None):
            yield other


def _simpler(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    met = spelling.axes_met(sketch)
    for axis in reversed(range(len(sketch.shape))):
        yield _without_axis(spelling, sketch, axis, met)
    for place in range(len(sketch.entries)):
        yield sketch.with_entry(place)
    yield from _fewer_split_values(sketch, met)
    for axis, length in enumerate(sketch.shape):
        for shorter in dict.fromkeys((1, 2, 3, length // 2, length - 2, length - 1)):
            if 0 < shorter < length or (length == 0 and shorter > 0):
                yield from _shortened(sketch, axis, shorter, met)
    for option in sorted(sketch.options):
        yield sketch._replace(options=sketch.options - {option})
    for place, entry in enumerate(sketch.entries):
        for other in _simpler_entries(entry, met[place]):
            yield sketch.with_entry(place, other)
    for place, value in enumerate(sketch.split_values):
        for other_value in _simpler_values(value):
            yield sketch._replace(split_values=spliced(sketch.split_values, place, other_value))


def _without_axis(spelling: Spelling, sketch: Sketch, axis: int, met: list[int | None]) -> Sketch:
    rank = len(sketch.shape)

    def renumbered(entry: Entry) -> Entry:
        if entry.axis >= 0:
            return entry._replace(axis=entry.axis - (entry.axis > axis))
        return entry._replace(axis=entry.axis + (entry.axis + rank < axis))

    kept = (entry for entry, its in zip(sketch.entries, met, strict=True) if its != axis)
    entries = tuple(map(renumbered, kept) if spelling.names_axes else kept)
    return sketch.with_length(axis)._replace(entries=entries)


def _fewer_split_values(sketch: Sketch, met: list[int | None]) -> Iterator[Sketch]:
    if sketch.split_form not in (sk.SIZES, sk.INDICES):
        return
    for place, value in enumerate(sketch.split_values):
        for others in ((), (1,), (value // 2,), (value - 1,)):
            changed = sketch._replace(split_values=spliced(sketch.split_values, place, *others))
            yield changed
            if met[0] is not None and 0 <= value - sum(others) <= sketch.shape[met[0]]:
                yield changed.with_length(met[0], sketch.shape[met[0]] - value + sum(others))


def _shortened(sketch: Sketch, axis: int, shorter: int, met: list[int | None]) -> Iterator[Sketch]:
    """The axis at another length, with its bounds left alone or moved along with it."""
    length = sketch.shape[axis]
    base = sketch.with_length(axis, shorter)
    yield base

    def moved(value: int) -> int:
        is_near_the_length = length // 2 < abs(value) < 2 * length + 8
        return value - (length - shorter) * (1 if value > 0 else -1) * is_near_the_length

    if axis not in met:
        return
    place = met.index(axis)
    entry = sketch.entries[place]
    for start in dict.fromkeys((moved(entry.start), entry.start, 0)):
        for stop in dict.fromkeys((moved(entry.stop), entry.stop, shorter)):
            yield base.with_entry(place, entry._replace(start=start, stop=stop))
    for number, value in enumerate(sketch.split_values):
        for other in (moved(value), value - 1, 2):
            yield base._replace(split_values=spliced(sketch.split_values, number, other))


def _simpler_entries(entry: Entry, axis: int | None) -> Iterator[Entry]:
    yield Entry(entry.axis, 0, 1)
    for mark in sorted(entry.marks):
        yield entry._replace(marks=entry.marks - {mark})
    for other_axis in (0, axis or 0, -1, entry.axis // 2):
        yield entry._replace(axis=other_axis)
    yield from (entry._replace(step=step) for step in (1, *_simpler_values(entry.step)))
    yield from (entry._replace(start=start) for start in _simpler_values(entry.start))
    yield from (entry._replace(stop=stop) for stop in _simpler_values(entry.stop))
    for shift in (entry.start, 1, -1):
        yield entry._replace(start=entry.start - shift, stop=entry.stop - shift)


def _simpler_values(value: int) -> list[int]:
    # Far values only move between landmarks: walking there would use up every try.
    nearer = [int(value / 2), value - 1, value + 1] if abs(value) < 2**12 else _LANDMARKS
    others = dict.fromkeys([0, 1, -1, 2, -2, 3, -3, 8, -8, *nearer, -value])
    return [other for other in others if abs(other) <= abs(value) and other != value]

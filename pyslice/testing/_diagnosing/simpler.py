"""Sketches that are one step simpler to read than a given one."""

from collections.abc import Iterator

from pyslice._dialects.common import Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, Sketch, spliced

_LANDMARKS = (sk.INT32_MAX, 2**31, 2**32, 2**32 + 1, sk.INT32_MIN, sk.INT32_MIN - 1, -(2**32))


def simpler(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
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

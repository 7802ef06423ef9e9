"""The smaller sketches that the shrinker tries.

`simpler` takes one small step toward a case that is easy to read. For a large case, `knobs_of`
gives numbers that can be lowered in large steps, and `flatter` merges axes.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyslice._dialects.common import Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, spliced
from pyslice._enums import OpKind
from pyslice.testing._generating.spans import AxisSpan, merged, sketch_of, spans_of
from pyslice.testing._limits import CaseLimits
from pyslice.testing._resolved import ResolvedCase

_LANDMARKS = (sk.INT32_MAX, 2**31, 2**32, 2**32 + 1, sk.INT32_MIN, sk.INT32_MIN - 1, -(2**32))


def simpler(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    """Yield sketches that are one step simpler, starting with the largest steps."""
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
        if entry.axis > axis:  # It counts from the start, and lies behind the axis that goes.
            return entry._replace(axis=entry.axis - 1)
        if entry.axis + rank < axis:  # It counts from the end, and lies in front of that axis.
            return entry._replace(axis=entry.axis + 1)
        return entry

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
    """Yield the sketch with a shorter axis, and with its bounds left alone or moved along."""
    length = sketch.shape[axis]
    base = sketch.with_length(axis, shorter)
    yield base

    def moved(value: int) -> int:
        is_near_the_length = length // 2 < abs(value) < 2 * length + 8
        if not is_near_the_length:
            return value
        return value - (length - shorter) if value > 0 else value + (length - shorter)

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
    # A far value only jumps between landmarks, since small steps would use up every try.
    nearer = [int(value / 2), value - 1, value + 1] if abs(value) < 2**12 else _LANDMARKS
    others = dict.fromkeys([0, 1, -1, 2, -2, 3, -3, 8, -8, *nearer, -value])
    return [other for other in others if abs(other) <= abs(value) and other != value]


class Knob(NamedTuple):
    """One of the numbers that make a case large. `turned` gives the sketch for another value."""

    value: int
    least: int
    turned: Callable[[int], Sketch]


def knobs_of(case: ResolvedCase, limits: CaseLimits) -> list[Knob]:
    """Return a case's knobs. Their order depends only on the op and the rank."""
    sketch = case.sketch
    lengths = [
        Knob(length, 1, functools.partial(sketch.with_length, axis))
        for axis, length in enumerate(case.shape)
    ]
    if case.spelling.kind == OpKind.SPLIT:
        return [*lengths, *_split_knobs(case)]
    return [*_span_knobs(case, limits), *lengths]


def _plain_spans(case: ResolvedCase) -> tuple[tuple[AxisSpan, ...], int] | None:
    """Return the case's spans and the axis of its first entry, or None if it has no spans."""
    spelling = case.spelling
    if not case.shape or case.error or 0 in case.plans[0].counts:
        return None
    if not spelling.fields and spelling.kind != OpKind.FLIP:
        return None
    axes = spelling.axes_met(case.sketch)
    return spans_of(case.plans[0]), axes[0] if axes and axes[0] is not None else 0


def _span_knobs(case: ResolvedCase, limits: CaseLimits) -> Iterator[Knob]:
    if (found := _plain_spans(case)) is None:
        return
    spans, met = found

    def knob(axis: int, field: str, least: int) -> Knob:
        sign = -1 if getattr(spans[axis], field) < 0 else 1

        def turned(value: int) -> Sketch:
            changed = spliced(spans, axis, spans[axis]._replace(**{field: sign * value}))
            return sketch_of(case.spelling, limits, changed, met)

        return Knob(abs(getattr(spans[axis], field)), least, turned)

    for field, least in (("trail", 0), ("lead", 0), ("count", 1), ("step", 1)):
        yield from (knob(axis, field, least) for axis in range(len(spans)))


def _split_knobs(case: ResolvedCase) -> Iterator[Knob]:
    sketch = case.sketch
    (axis,), form, values = case.spelling.axes_met(sketch), sketch.split_form, sketch.split_values
    if axis is None or case.error is not None:
        return
    sizes = tuple(plan.counts[axis] for plan in case.plans)
    length = sketch.shape[axis]

    def cut(sizes: tuple[int, ...]) -> Sketch:
        ends = [sum(sizes[: place + 1]) for place in range(len(sizes) - 1)]
        said = {
            sk.SIZES: sizes,
            sk.INDICES: tuple(ends),
            sk.COUNT: (len(sizes),),
            sk.SIZE: sizes[:1],
            sk.LENGTH: (len(sizes),),
            sk.UNSAID: (),
        }
        return sketch.with_length(axis, sum(sizes))._replace(split_values=said[form])

    def with_size(place: int, size: int) -> Sketch:
        return cut(spliced(sizes, place, size))

    if not sizes or sum(sizes) != length:
        return
    yield Knob(len(sizes), 1, lambda count: cut(sizes[:count]))
    yield Knob(len(sizes), 1, lambda count: cut(sizes[-count:]))
    yield Knob(max(sizes), 1, lambda most: cut(tuple(max(s - max(sizes) + most, 1) for s in sizes)))
    if form in (sk.SIZES, sk.INDICES) and values:
        for place, size in enumerate(sizes[:6]):
            yield Knob(size, 1, functools.partial(with_size, place))


def flatter(case: ResolvedCase, limits: CaseLimits) -> Iterator[Sketch]:
    """Yield the sketch with two axes merged, or all, for a defect that needs only a total size."""
    spelling, sketch = case.spelling, case.sketch
    if len(case.shape) < 2 or case.error is not None:
        return
    if spelling.kind == OpKind.SPLIT:
        axis = spelling.axes_met(sketch)[0] or 0
        factor = case.size // max(case.shape[axis], 1)
        scale = factor if sketch.split_form in (sk.SIZES, sk.INDICES, sk.SIZE) else 1
        values = tuple(value * scale for value in sketch.split_values)
        yield sketch._replace(shape=(case.size,), entries=(sk.Entry(),), split_values=values)
    elif found := _plain_spans(case):
        (spans, _), plan = found, case.plans[0]
        for axis in range(len(spans) - 1):
            if both := merged(*spans[axis : axis + 2]):
                yield sketch_of(spelling, limits, (*spans[:axis], both, *spans[axis + 2 :]), axis)
        count, step = math.prod(plan.counts), spans[-1].step
        step = step if spelling.kind != OpKind.FLIP else -1
        wholes = [
            AxisSpan(count, step),
            AxisSpan(count, step, case.size - AxisSpan(count, step).length),
        ]
        wholes += [AxisSpan(1, 1, case.size - 1), AxisSpan(case.size, 1 if step > 0 else -1)]
        yield from (sketch_of(spelling, limits, (span,), 0) for span in wholes if span.lead >= 0)

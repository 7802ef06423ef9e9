"""The numbers that make a case large, each of which can be turned down alone."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyslice._dialects.common import Sketch
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import spliced
from pyslice._enums import OpKind
from pyslice.testing._case import Case
from pyslice.testing._diagnosing.loops import merged
from pyslice.testing._generating.spans import Span, sketch_of, spans_of
from pyslice.testing._limits import Limits


class Knob(NamedTuple):
    value: int
    least: int
    turned: Callable[[int], Sketch]  # to another value


def knobs_of(case: Case, limits: Limits) -> list[Knob]:
    """Their order depends only on the op and the rank, so a knob can be found again."""
    sketch = case._sketch
    lengths = [
        Knob(length, 1, lambda value, axis=axis: sketch.with_length(axis, value))  # type: ignore[misc]
        for axis, length in enumerate(case.shape)
    ]
    if case._spelling.kind == OpKind.SPLIT:
        return [*lengths, *_split_knobs(case)]
    return [*_span_knobs(case, limits), *lengths]


def _plain_spans(case: Case) -> tuple[tuple[Span, ...], int] | None:
    """With the axis that a single entry meets."""
    spelling = case._spelling
    if not case.shape or case.error or 0 in case._plans[0].counts:
        return None
    if not spelling.fields and spelling.kind != OpKind.FLIP:
        return None
    return spans_of(case._plans[0]), next(iter(spelling.axes_met(case._sketch)), 0) or 0


def _span_knobs(case: Case, limits: Limits) -> Iterator[Knob]:
    if (found := _plain_spans(case)) is None:
        return
    spans, met = found

    def knob(axis: int, field: str, least: int) -> Knob:
        sign = -1 if getattr(spans[axis], field) < 0 else 1

        def turned(value: int) -> Sketch:
            changed = spliced(spans, axis, spans[axis]._replace(**{field: sign * value}))
            return sketch_of(case._spelling, limits, changed, met)

        return Knob(abs(getattr(spans[axis], field)), least, turned)

    for field, least in (("trail", 0), ("lead", 0), ("count", 1), ("step", 1)):
        yield from (knob(axis, field, least) for axis in range(len(spans)))


def _split_knobs(case: Case) -> Iterator[Knob]:
    sketch = case._sketch
    (axis,), form, values = case._spelling.axes_met(sketch), sketch.split_form, sketch.split_values
    if axis is None or case.error is not None:
        return
    sizes = tuple(plan.counts[axis] for plan in case._plans)
    length = sketch.shape[axis]

    def cut(sizes: tuple[int, ...]) -> Sketch:
        ends = [sum(sizes[: place + 1]) for place in range(len(sizes) - 1)]
        said = {
            sk.SIZES: sizes,
            sk.INDICES: tuple(ends),
            sk.COUNT: (len(sizes),),
            sk.SIZE: sizes[:1],
        }
        said |= {sk.LENGTH: (len(sizes),), sk.UNSAID: ()}
        return sketch.with_length(axis, sum(sizes))._replace(split_values=said[form])

    if not sizes or sum(sizes) != length:
        return
    yield Knob(len(sizes), 1, lambda count: cut(sizes[:count]))
    yield Knob(len(sizes), 1, lambda count: cut(sizes[-count:]))
    yield Knob(max(sizes), 1, lambda most: cut(tuple(max(s - max(sizes) + most, 1) for s in sizes)))
    for place in range(min(len(sizes), 6) if form in (sk.SIZES, sk.INDICES) and values else 0):
        yield Knob(sizes[place], 1, lambda size, at=place: cut(spliced(sizes, at, size)))  # type: ignore[misc]


def flatter(case: Case, limits: Limits) -> Iterator[Sketch]:
    """With two axes merged, or with one for all, for a fault that depends only on the total."""
    spelling, sketch = case._spelling, case._sketch
    if len(case.shape) < 2 or case.error is not None:
        return
    if spelling.kind == OpKind.SPLIT:
        axis = spelling.axes_met(sketch)[0] or 0
        factor = case._size // max(case.shape[axis], 1)
        scale = factor if sketch.split_form in (sk.SIZES, sk.INDICES, sk.SIZE) else 1
        values = tuple(value * scale for value in sketch.split_values)
        yield sketch._replace(shape=(case._size,), entries=(sk.Entry(),), split_values=values)
    elif found := _plain_spans(case):
        (spans, _), plan = found, case._plans[0]
        for axis in range(len(spans) - 1):
            if both := merged(*spans[axis : axis + 2]):
                yield sketch_of(spelling, limits, (*spans[:axis], both, *spans[axis + 2 :]), axis)
        count, step = math.prod(plan.counts), spans[-1].step
        step = step if spelling.kind != OpKind.FLIP else -1
        wholes = [Span(count, step), Span(count, step, case._size - Span(count, step).length)]
        wholes += [Span(1, 1, case._size - 1), Span(case._size, 1 if step > 0 else -1)]
        yield from (sketch_of(spelling, limits, (span,), 0) for span in wholes if span.lead >= 0)

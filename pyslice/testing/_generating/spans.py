"""Describing a case by what it takes from each axis, and writing that in an op's arguments.

A tuned kernel chooses its path by counts, steps and offsets, however the bounds were written. So
cases about moving data are drawn as a `Pattern`, and bent to what each op can say.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import spliced
from pyslice._enums import OpKind
from pyslice._pyslice import Plan
from pyslice.testing._limits import CaseLimits

_PLAIN_STYLES = 2**3 * 3 * 5 * 7  # Each choice of a plain sketch takes the style modulo a factor.
STYLES = 2 * _PLAIN_STYLES  # The others are respelled.
_MOST_PIECES = 300


class AxisSpan(NamedTuple):
    """What is taken from one axis, and how many elements are left in front of it and behind it.

    For example, `AxisSpan(3, 2, lead=1, trail=4)` takes elements 1, 3 and 5 of 10. A negative step
    takes the same elements in reverse.
    """

    count: int  # type: ignore[assignment]
    step: int = 1
    lead: int = 0
    trail: int = 0

    @property
    def last(self) -> int:
        return self.lead + (self.count - 1) * abs(self.step)

    @property
    def length(self) -> int:
        return self.last + 1 + self.trail

    @property
    def is_whole(self) -> bool:
        return self == AxisSpan(self.count)


Spans = tuple[tuple[AxisSpan, ...], int]  # The integer is the pattern's own axis.


class Pattern(NamedTuple):
    """A span for each axis.

    An op that works on only one axis uses `axis`. `style` picks among the ways to write the
    arguments, and 0 is the plainest.
    """

    spans: tuple[AxisSpan, ...]
    axis: int = -1
    style: int = 0

    @property
    def is_respelled(self) -> bool:
        return self.style >= _PLAIN_STYLES


def spans_of(plan: Plan) -> tuple[AxisSpan, ...]:
    """Return the spans of a plan, which must take at least one element."""
    axes = zip(plan.starts, plan.counts, plan.steps, plan.input_shape, strict=True)
    return tuple(
        span_of(range(start, start + count * step, step), length)
        for start, count, step, length in axes
    )


def span_of(taken: range, length: int) -> AxisSpan:
    """Return the span that takes these positions, at least one, from an axis of this length."""
    low, high = sorted((taken[0], taken[-1]))
    return AxisSpan(len(taken), taken.step, low, length - 1 - high)


def sketches_of(spelling: Spelling, limits: CaseLimits, pattern: Pattern) -> Iterator[Sketch]:
    """Yield the sketches that come nearest to the pattern. If one is invalid, the next may do."""
    spans, style = pattern.spans, pattern.style
    axis = pattern.axis % len(spans)
    form = _split_form(spelling, spans[axis], style)
    if spelling.kind == OpKind.SELECT or form in (sk.UNSAID, sk.LENGTH):
        spans, axis = _with_axis_of_elements(spans, axis, style, bool(form))
    spans, axis = _within_ranks(spelling, limits, spans, axis)
    multiples = limits.multiples(len(spans))
    spans = tuple(
        _rounded(_possible(spelling, limits, span, place == axis), multiples[place], spelling)
        for place, span in enumerate(spans)
    )
    if form:
        yield from _splits(spans, axis, form, style, multiples[axis], limits.empty)
    else:
        yield sketch_of(spelling, limits, spans, axis, style)


def _split_form(spelling: Spelling, span: AxisSpan, style: int) -> str:
    """Return a split's form, or "" for another op. Only a list can give packs of mixed widths."""
    forms = spelling.split_forms
    if span.step == 1 and span.lead % 4 == 0 and span.lead not in (0, span.count):
        forms = tuple(form for form in forms if form in (sk.SIZES, sk.INDICES)) or forms
    return forms[style % len(forms)] if forms else ""


def _with_axis_of_elements(
    spans: tuple[AxisSpan, ...], axis: int, style: int, takes_all: bool
) -> tuple[tuple[AxisSpan, ...], int]:
    """Adapt spans to an op that takes single elements of an axis, such as Select or Unbind.

    A long span would lose its count there, so it is kept, and a new axis is put beside it.
    """
    span = spans[axis]
    if span.count <= 4 or span.lead > _MOST_PIECES:
        new = AxisSpan(1, span.length) if takes_all else AxisSpan(1, 1, span.last, span.trail)
        return spliced(spans, axis, new), axis
    new = AxisSpan(1, span.step, 0 if takes_all else 1 + span.lead % 3, abs(span.step) - 1)
    place = axis + style // 2 % 2
    return (*spans[:place], new, *spans[place:]), place


def _within_ranks(
    spelling: Spelling, limits: CaseLimits, spans: tuple[AxisSpan, ...], axis: int
) -> tuple[tuple[AxisSpan, ...], int]:
    """Drop the shortest axes, or add leading ones, until the rank is within the limits."""
    # A squeeze's input and an unsqueeze's result have one more axis than the spans.
    added = 1 if spelling.kind in (OpKind.SQUEEZE, OpKind.UNSQUEEZE) else 0
    while len(spans) > max(limits.top_rank - added, 1):
        others = (place for place in range(len(spans)) if place != axis)
        least = min(others, key=lambda place: spans[place].length)
        spans = spliced(spans, least)
        if least < axis:
            axis -= 1
    missing = max(limits.min_rank - len(spans), 0)
    return (AxisSpan(1),) * missing + spans, axis + missing


def _possible(spelling: Spelling, limits: CaseLimits, span: AxisSpan, matters: bool) -> AxisSpan:
    """Return the nearest span that the op can take. `matters` is true on the pattern's own axis."""
    if spelling.kind == OpKind.FLIP:
        return AxisSpan(span.count, -1 if span.step < 0 or (matters and span.step == 1) else 1)
    if spelling.kind == OpKind.SPLIT and matters:
        return span
    if not spelling.fields or (spelling.placement == "single" and not matters):
        return AxisSpan(span.count)
    step = span.step if spelling.backward and limits.negative_steps else abs(span.step)
    if limits.unit_steps:
        step = 1
    if "start" not in spelling.fields:
        return AxisSpan(span.count, step, 0, span.trail % step)
    return AxisSpan(span.count, step if "step" in spelling.fields else 1, span.lead, span.trail)


def _rounded(span: AxisSpan, multiple: int, spelling: Spelling) -> AxisSpan:
    """Round a span's count, start and axis length up to the multiple."""
    if multiple == 1:
        return span
    span = span._replace(count=span.count + -span.count % multiple)
    if spelling.kind == OpKind.FLIP:
        return span
    is_backward = span.step < 0 and spelling.kind != OpKind.SPLIT
    span = span._replace(lead=span.lead + -(span.last if is_backward else span.lead) % multiple)
    beyond = span.trail if spelling.kind == OpKind.SPLIT else span.length
    return span._replace(trail=span.trail + -beyond % multiple)


def sketch_of(
    spelling: Spelling, limits: CaseLimits, spans: tuple[AxisSpan, ...], axis: int, style: int = 0
) -> Sketch:
    """Return the sketch that takes these spans. The op must be able to, and must not be a split."""
    shape = tuple(span.length for span in spans)
    if spelling.kind == OpKind.UNSQUEEZE:
        return Sketch(shape, (Entry(axis),))
    if spelling.kind == OpKind.SQUEEZE:
        return Sketch((*shape[:axis], 1, *shape[axis:]), (Entry(axis),))
    marks = spelling.marks if limits.masks or not spelling.has_masks else ()
    entries = [_entry(spelling, limits, marks, *each, style) for each in enumerate(spans)]
    if spelling.kind == OpKind.FLIP:
        entries = [entry for entry in entries if entry.step < 0]
    elif spelling.placement == "single":
        entries = [entries[axis]]
    elif spelling.names_axes and style % 3 < 2:
        entries = [entry for entry in entries if not spans[entry.axis].is_whole] or entries[-1:]
    sketch = Sketch(shape, tuple(entries))
    omits_steps = style % 5 == 1 and all(span.step == 1 for span in spans)
    return sketch.with_options(sk.NO_STEPS) if omits_steps else sketch


def _entry(
    spelling: Spelling,
    limits: CaseLimits,
    marks: tuple[str, ...],
    axis: int,
    span: AxisSpan,
    style: int,
) -> Entry:
    if spelling.takes_sizes:
        return Entry(axis, span.lead, span.count)
    if span.count == 1 and span.length > 1 and sk.SHRINK in marks and style % 7 < 3 and style:
        return Entry(axis, span.lead, span.lead + 1).marked(sk.SHRINK)
    if span.step > 0:
        slack = min(span.step - 1, span.trail) if style % 2 else 0
        return Entry(axis, span.lead, span.last + 1 + slack, span.step)
    if span.lead:
        return Entry(axis, span.last, span.lead - 1, span.step)
    if sk.END in marks:
        return Entry(axis, span.last, 0, span.step).marked(sk.END)
    return Entry(axis, span.last, 0 if limits.in_bounds else -span.length - 1, span.step)


def _splits(
    spans: tuple[AxisSpan, ...], axis: int, form: str, style: int, multiple: int, empty: bool
) -> Iterator[Sketch]:
    """Yield the splits that a span stands for.

    The step is the number of pieces, each of `count` elements. The lead and the trail are two more
    pieces. If the steps fill the axis exactly, the pieces are all equal. If such a span goes
    backward, one piece gives its neighbour as few elements as the limits allow.
    """
    span = spans[axis]
    is_even = abs(span.step) > 1 and (span.lead, span.trail) == (0, abs(span.step) - 1)
    span = span._replace(trail=0) if is_even else span
    number = min(max(abs(span.step), 1 if span.lead or span.trail else 2), _MOST_PIECES)

    def sketch(length: int, *values: int) -> Sketch:
        shape = spliced(tuple(each.length for each in spans), axis, length)
        return Sketch(shape, (Entry(axis),), split_form=form, split_values=values)

    if form in (sk.SIZES, sk.INDICES):
        spread = 0 if is_even else style // 2 % 3 * multiple
        sizes = [span.count + spread * (place % 3) for place in range(number)]
        sizes = [size for size in (span.lead, *sizes, span.trail) if size]
        if is_even and span.step < 0 and span.count > multiple:
            giver = style // 2 % (len(sizes) - 1)
            sizes[giver : giver + 2] = span.count - multiple, span.count + multiple
        if empty and style % 7 >= (4 if number > 4 else 6) and not is_even:
            place = style // 7 % (len(sizes) + 1)
            sizes[place:place] = [0, 0] if style % 3 == 0 else [0]
        ends = list(itertools.accumulate(sizes))
        yield sketch(ends[-1], *(sizes if form == sk.SIZES else ends[:-1]))
    elif form in (sk.UNSAID, sk.LENGTH):
        length = max(number, 2)
        yield sketch(length, length) if form == sk.LENGTH else sketch(length)
    elif number == 1 and span.lead % span.count == span.trail % span.count == 0:
        number = min(span.length // span.count, _MOST_PIECES)  # The span is one of equal pieces.
        yield sketch(number * span.count, number if form == sk.COUNT else span.count)
    else:
        if number == 1 or span.lead % 2:
            number += 1
        size = span.count + span.lead if span.lead > _MOST_PIECES else span.count
        for rest in dict.fromkeys((span.trail % number, 0)):
            yield sketch(number * size + rest, number if form == sk.COUNT else size)


def merged(outer: AxisSpan, inner: AxisSpan) -> AxisSpan | None:
    """Return one span that takes the same elements from the two axes as one, if there is any."""
    pitch = outer.step * inner.length
    if outer.count > 1 and inner.count > 1 and pitch != inner.step * inner.count:
        return None
    outer_step = pitch if outer.count > 1 else 1
    step = inner.step if inner.count > 1 else outer_step
    lead = outer.lead * inner.length + inner.lead
    return AxisSpan(outer.count * inner.count, step, lead, outer.trail * inner.length + inner.trail)


def loops_of(spans: Sequence[AxisSpan]) -> list[AxisSpan]:
    """Return the loops that are left for a kernel that merges all the axes that it can."""
    loops: list[AxisSpan] = []
    for span in spans:
        while loops and (both := merged(loops[-1], span)):
            loops.pop()
            span = both
        loops.append(span)
    return loops

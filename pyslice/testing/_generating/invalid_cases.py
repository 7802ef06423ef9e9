"""Ways to make a valid sketch invalid. The oracle decides which of them do, for a given op."""

from collections.abc import Iterator

from pyslice._dialects.common import Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, Sketch, spliced
from pyslice._enums import OpKind


def invalid_sketches(spelling: Spelling, sketch: Sketch, far: tuple[int, ...]) -> Iterator[Sketch]:
    """Sketches that differ from this one in one fault, the simplest first."""
    for place, axis in enumerate(spelling.axes_met(sketch)):
        length = 0 if axis is None else sketch.shape[axis]
        for entry in _invalid_entry_values(spelling, sketch, sketch.entries[place], length, far):
            yield sketch.with_entry(place, entry)
        if axis is not None and spelling.kind in (OpKind.SQUEEZE, OpKind.SPLIT, OpKind.SELECT):
            yield from (sketch.with_length(axis, other) for other in (length + 1, 0))
    if spelling.placement != "single":
        yield from _invalid_list_values(spelling, sketch)
    yield from _invalid_split_values(sketch, far)
    yield from map(sketch.with_options, spelling.options)
    yield sketch._replace(shape=sketch.shape[:-1])


def _invalid_entry_values(
    spelling: Spelling, sketch: Sketch, entry: Entry, length: int, far: tuple[int, ...]
) -> Iterator[Entry]:
    if "step" in spelling.fields:
        yield entry._replace(step=0)
        yield entry._replace(step=-1)
    if spelling.names_axes:
        rank = len(sketch.shape) + len(sketch.entries) * (spelling.kind == OpKind.UNSQUEEZE)
        for axis in (rank, -rank - 1, entry.axis - rank, *far[:2], *far[5:6]):
            yield entry._replace(axis=axis)
    is_checked = (
        spelling.kind != OpKind.RANGE or entry.kind == sk.SHRINK or sk.DECREASE in entry.marks
    )
    if spelling.fields and (is_checked or sk.OFFSET in sketch.options):
        for value in (length, length + 1, -1, -2, -length - 1, *far[:2], *far[5:6]):
            yield entry._replace(start=value)
            yield entry._replace(stop=value)
    elif sk.TENSOR_FORM in spelling.options:
        yield entry._replace(stop=length + 2)


def _invalid_list_values(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    entries, rank = sketch.entries, len(sketch.shape)
    if spelling.fields:
        yield sketch.with_options(sk.SHORT_LIST)
        yield sketch.with_options(sk.LONG_LIST)
    if spelling.names_axes and entries:
        first = entries[0]
        other_spelling = first.axis + (rank if first.axis < 0 else -rank)
        for again in (first, first._replace(axis=other_spelling)):
            yield sketch._replace(entries=(*entries, again))
    if spelling.placement == "every":
        yield sketch._replace(entries=entries[:-1])
    if spelling.fields:
        surplus = rank + 1 - sum(entry.meets_axis for entry in entries)
        yield sketch._replace(entries=entries + (Entry(stop=1),) * surplus)
    if spelling.placement == "listed":
        ellipses = 2 - sum(entry.kind == sk.ELLIPSIS for entry in entries)
        yield sketch._replace(entries=entries + (Entry().marked(sk.ELLIPSIS),) * ellipses)


def _invalid_split_values(sketch: Sketch, far: tuple[int, ...]) -> Iterator[Sketch]:
    values = sketch.split_values
    for place, value in enumerate(values):
        for other in (value + 1, value - 1, 0, -1, -2):
            yield sketch._replace(split_values=spliced(values, place, other))
    if sketch.split_form == sk.SIZES:
        # The last two keep the sum: one by a negative size, one by wrapping around.
        for extra in ((1,), (-1, -1), (2, -2), (far[0], far[0], 2)):
            yield sketch._replace(split_values=values + extra)
        yield sketch._replace(split_values=())

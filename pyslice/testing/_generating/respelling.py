"""Writing a plain sketch as a model would, with open bounds, negative numbers and an ellipsis.

A fast path is often chosen by the arguments as they are written, or reads them before they are
wrapped and clamped. So it must be reached by each way to write them.
"""

import itertools

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import spliced
from pyslice._enums import OpKind
from pyslice.testing._generating.drawing import Source
from pyslice.testing._limits import CaseLimits

_WITH_NEGATIVE_STARTS = (OpKind.RANGE, OpKind.WRAPPED_SIZED, OpKind.SLIDING, OpKind.SELECT)
# These options leave the meaning of valid arguments as it is.
_NEUTRAL_OPTIONS = (sk.TENSOR_FORM, sk.OLD_OPSET, sk.SIZES_AND_COUNT, sk.SHORT_MASKS)


def respelled(spelling: Spelling, limits: CaseLimits, sketch: Sketch, source: Source) -> Sketch:
    """Return a sketch that takes the same elements, unless the op or the limits refuse it."""
    marks = spelling.marks if limits.masks or not spelling.has_masks else ()
    entries = list(sketch.entries)
    if "start" in spelling.fields:
        far = 2 ** (limits.index_bits - 1) - 1
        far = source.choice((far, far, min(far, sk.INT32_MAX)))
        for place, axis in enumerate(spelling.axes_met(sketch)):
            length, entry = sketch.shape[axis or 0], entries[place]
            if not limits.in_bounds:
                entry = _with_other_bounds(spelling, entry, length, far, source)
            entries[place] = _with_marks(entry, length, marks, source)
    if spelling.placement == "listed":
        entries = _abridged(entries, sketch, marks, source)
    elif spelling.names_axes:
        rank = len(sketch.shape) + (1 if spelling.kind == OpKind.UNSQUEEZE else 0)
        entries = [e._replace(axis=e.axis - rank) if source.chance(50) else e for e in entries]
        entries = source.shuffled(entries) if source.chance(30) else entries
    options = [each for each in spelling.options if each in _NEUTRAL_OPTIONS and source.chance(25)]
    if entries and [entry.axis for entry in entries] == list(range(len(sketch.shape))):
        options += [each for each in spelling.options if each == sk.NO_AXES]
    sketch = sketch._replace(entries=tuple(entries)).with_options(*options)
    return sketch if limits.in_bounds else _with_other_cuts(sketch, source)


def _reaches_the_end(entry: Entry, length: int) -> bool:
    taken = range(length)[entry.as_slice()]
    return taken == range(length)[taken.start :: entry.step]


def _way_out(spelling: Spelling, entry: Entry, length: int) -> int:
    """Return the direction in which the start may move and be clamped back, or 0 if in neither."""
    if spelling.kind == OpKind.SLIDING and entry.stop < length:
        return 1 if entry.start + entry.stop == length else 0 if entry.start else -1
    if spelling.kind != OpKind.RANGE or entry.kind is not None or entry.stop == length:
        return 0
    if entry.step > 0:
        return 0 if entry.start else -1
    return 1 if entry.start == length - 1 else 0


def _with_other_bounds(
    spelling: Spelling, entry: Entry, length: int, far: int, source: Source
) -> Entry:
    """Count some bounds from the end, and let one that reaches an end of the axis go past it."""
    start, stop = entry.start, entry.stop
    if source.chance(50) and (outward := _way_out(spelling, entry, length)):
        start += outward * source.choice((1, 3, length + 1)) - (length if outward < 0 else 0)
    elif spelling.kind in _WITH_NEGATIVE_STARTS and start and source.chance(50):
        start -= length
    if entry.kind == sk.SHRINK:
        stop = start + 1
    elif spelling.kind == OpKind.SIZED and start + stop == length and source.chance(70):
        stop = -1
    elif spelling.kind == OpKind.RANGE and sk.END not in entry.marks:
        if source.chance(70) and _reaches_the_end(entry, length):
            stop = far if entry.step > 0 else -far - source.integer(0, 1)
        elif 0 <= stop < length and source.chance(50):
            stop -= length
    return Entry(entry.axis, start, stop, entry.step, entry.marks)


def _with_marks(entry: Entry, length: int, marks: tuple[str, ...], source: Source) -> Entry:
    """Leave some bounds open, and drop some axes of which one element is taken."""
    if entry.kind is not None or not marks:
        return entry
    taken = range(length)[entry.as_slice()]
    if len(taken) == 1 and source.chance(40):
        if sk.SHRINK in marks:
            return Entry.of_index(taken[0])
        if sk.DECREASE in marks:
            return entry.marked(sk.DECREASE)
    if sk.BEGIN not in marks:
        return entry
    bounds = entry.as_slice()
    opens_start = taken[0] == (0 if entry.step > 0 else length - 1) and source.chance(70)
    opens_stop = source.chance(70) and _reaches_the_end(entry, length)
    start, stop = None if opens_start else bounds.start, None if opens_stop else bounds.stop
    return Entry(entry.axis, *Entry.of_slice(start, stop, entry.step)[1:])


def _abridged(
    entries: list[Entry], plain: Sketch, marks: tuple[str, ...], source: Source
) -> list[Entry]:
    """Leave whole axes unsaid, or write an ellipsis for them, and sometimes add a new axis."""
    is_whole = [
        entry == Entry(entry.axis, 0, length)
        for entry, length in zip(plain.entries, plain.shape, strict=True)
    ]
    leading, trailing = (len(list(itertools.takewhile(bool, is_whole[::way]))) for way in (1, -1))
    if sk.ELLIPSIS in marks and leading and source.chance(60):
        entries = [Entry.of_index(...), *entries[leading:]]
    elif trailing < len(entries) and source.chance(60):
        entries = entries[: len(entries) - trailing]
    if sk.NEW_AXIS in marks and source.chance(12):
        entries.insert(source.integer(0, len(entries)), Entry.of_index(None))
    return entries


def _with_other_cuts(sketch: Sketch, source: Source) -> Sketch:
    """Leave one of a split's sizes to be inferred, or count its indices from the end."""
    values = sketch.split_values
    if sketch.split_form == sk.SIZES and source.chance(40):
        values = spliced(values, source.integer(0, len(values) - 1), -1)
    elif sketch.split_form == sk.INDICES and source.chance(40):
        length = sketch.shape[sketch.entries[0].axis]
        values = tuple(value - length if value < length else value for value in values)
    return sketch._replace(split_values=values)

"""Bending a sketch toward the limits that few would meet by chance. `admit` has the last word."""

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice.testing._limits import Limits


def conformed(spelling: Spelling, sketch: Sketch, limits: Limits) -> Sketch:
    if not limits.in_bounds and not limits.multiple_of:
        return sketch
    multiples, entries = limits.multiples(len(sketch.shape)), []
    values = sketch.split_values
    for entry, axis in zip(sketch.entries, spelling.axes_met(sketch), strict=True):
        if axis is not None:
            length, multiple = sketch.shape[axis], multiples[axis]
            if limits.in_bounds:
                entry = _in_bounds(spelling, entry, length)
                if sketch.split_form == sk.INDICES:
                    values = tuple(sorted(_clamped(value, length) for value in values))
            start, stop = (_scaled(bound, length, multiple) for bound in entry[1:3])
            keeps_stop = spelling.takes_sizes and entry.stop == -1
            entry = entry._replace(start=start, stop=-1 if keeps_stop else stop)
            if sketch.split_form != sk.COUNT:
                rest = -1 if sketch.split_form == sk.SIZES else None
                values = tuple(v if v == rest else _scaled(v, length, multiple) for v in values)
        entries.append(entry)
    shape = tuple(length * each for length, each in zip(sketch.shape, multiples, strict=True))
    return sketch._replace(shape=shape, entries=tuple(entries), split_values=values)


def _scaled(value: int, length: int, multiple: int) -> int:
    """A value far outside the axis means the same on a longer one."""
    return value * multiple if abs(value) <= 2 * length + 3 else value


def _clamped(value: int, length: int) -> int:
    return min(max(value + length * (value < 0), 0), length)


def _in_bounds(spelling: Spelling, entry: Entry, length: int) -> Entry:
    start, stop = _clamped(entry.start, length), _clamped(entry.stop, length)
    if spelling.takes_sizes:
        return entry._replace(start=start, stop=min(stop, length - start))
    if spelling.kind == OpKind.SELECT or entry.kind == sk.SHRINK:
        return entry._replace(start=start, stop=stop)
    low, high = sorted(min(bound, length - (entry.step < 0)) for bound in (start, stop))
    start, stop = (low, high) if entry.step > 0 else (high, low)
    return entry._replace(start=start, stop=stop)

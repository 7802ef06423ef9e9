"""Keeping cases within the limits.

`admit` decides whether a sketch becomes a case. Few random sketches would meet `unit_steps`,
`in_bounds` or `multiple_of` by chance, so `conformed` first bends a sketch toward those.
"""

import math

from pyslice._arrays.kinds import DType
from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice.testing._edges import wrapped
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import HIGHEST_RANK, HUGE_POWERS, CaseLimits, has_too_many_pieces
from pyslice.testing._resolved import NO_DIM_PAST, Constructor, ResolvedCase

_MAX_COUNT = 512  # A drawn split asks for at most this many pieces by a count.


def is_drawable(sketch: Sketch, limits: CaseLimits) -> bool:
    """Return whether a sketch meets the limits that can be tested without planning it."""
    bound, shape = 2 ** (limits.index_bits - 1), sketch.shape
    values = [*shape, *sketch.split_values]
    for entry in sketch.entries:
        values += (entry.axis, entry.start, entry.stop, entry.step)
    return (
        limits.min_rank <= len(shape) <= limits.top_rank
        and math.prod(length or 1 for length in shape) <= limits.max_size
        and (limits.empty or 0 not in shape)
        and -bound <= min(values, default=0)
        and max(values, default=0) < bound
        and not has_too_many_pieces(sketch, _MAX_COUNT)
    )


def is_within(case: ResolvedCase, limits: CaseLimits) -> bool:
    """Return whether a case meets the other limits, except `where`, `dtypes` and `layouts`."""
    sketch, plans = case.sketch, case.plans
    if case.error is not None and case.error.code == "limit_exceeded":
        return False  # A kernel need not share pyslice's own limits.
    if case.is_sparse and (case.layout != CONTIGUOUS or case.dtype.kind not in "biufcV"):
        return False
    if not limits.negative_steps and any(entry.step < 0 for entry in sketch.entries):
        return False
    if limits.unit_steps and any(entry.step != 1 for entry in sketch.entries):
        return False
    if case.spelling.has_masks:
        is_marked = any(entry.marks for entry in sketch.entries)
        if not limits.masks and (is_marked or sketch.options & sk.STRAY_BITS.keys()):
            return False
        if len(sketch.entries) >= limits.index_bits - 1:  # A mask must fit in an index.
            return False
    if not limits.empty and (_has_empty_list(case) or any(0 in plan.shape for plan in plans)):
        return False
    if limits.in_bounds and not _is_in_bounds(case.spelling, sketch):
        return False
    if limits.multiple_of and not _has_multiples(case, limits.multiples(len(case.shape))):
        return False
    highest = HIGHEST_RANK if limits.max_rank is None else limits.max_rank
    return all(len(plan.shape) <= highest for plan in plans[:1])


def _has_empty_list(case: ResolvedCase) -> bool:
    """Return whether the op's list of bounds, axes or pieces is given, and holds nothing."""
    sketch = case.sketch
    if sketch.split_form in (sk.SIZES, sk.INDICES):
        return not sketch.split_values
    if sk.NO_AXES in sketch.options and not case.spelling.fields:
        return False
    return len(sketch.entries) <= (1 if sk.SHORT_LIST in sketch.options else 0)


def entries_on_axes(spelling: Spelling, sketch: Sketch) -> list[tuple[Entry, int]]:
    pairs = zip(sketch.entries, spelling.axes_met(sketch), strict=True)
    return [(entry, axis) for entry, axis in pairs if axis is not None]


def _is_in_bounds(spelling: Spelling, sketch: Sketch) -> bool:
    for entry, axis in entries_on_axes(spelling, sketch):
        length = sketch.shape[axis]
        if sketch.split_form == sk.INDICES:
            ordered = [0, *sketch.split_values, length]
        elif sketch.split_form == sk.SIZES:
            ordered = [0, min(sketch.split_values, default=0)]
        elif "start" not in spelling.fields:
            continue
        elif entry.kind == sk.SHRINK or spelling.kind == OpKind.SELECT:
            if not 0 <= entry.stop <= length:
                return False
            ordered = [0, entry.start, length - 1]
        elif entry.marks & {sk.BEGIN, sk.END} and not all(
            0 <= v <= length for v in (entry.start, entry.stop)
        ):
            return False  # Even a number that a mask hides must be in bounds.
        else:
            ordered = _in_order(entry, length, spelling.takes_sizes or sk.OFFSET in sketch.options)
        if ordered != sorted(ordered):
            return False
    return True


def _in_order(entry: Entry, length: int, is_relative: bool) -> list[int]:
    """Return numbers that ascend exactly if the entry needs neither wrapping nor clamping."""
    last = length - 1 if entry.step < 0 else length
    first, final = (0, last) if entry.step > 0 else (last, 0)
    start = first if sk.BEGIN in entry.marks else entry.start
    stop = start + entry.stop if is_relative else entry.stop
    if sk.END in entry.marks:
        stop = final
    return [0, start, stop, last] if entry.step > 0 else [0, stop, start, last]


def _has_multiples(case: ResolvedCase, multiples: tuple[int, ...]) -> bool:
    spelling = case.spelling
    rows = [case.shape, *(plan.counts for plan in case.plans)]
    if spelling.kind != OpKind.FLIP:  # A flip has no start to choose.
        rows += [plan.starts for plan in case.plans]
    if any(n % multiple for row in rows for n, multiple in zip(row, multiples, strict=True)):
        return False
    # An empty range has lost its start in the plan, so the written starts are tested too.
    written = entries_on_axes(spelling, case.sketch)
    return not any(e.start % multiples[a] for e, a in written if abs(e.start) < case.shape[a])


def admit(
    constructor: Constructor,
    sketch: Sketch,
    limits: CaseLimits,
    dtype: DType | None = None,
    layout: str | None = None,
    notes: tuple[str, ...] = (),
) -> ResolvedCase | None:
    """Return the case of a sketch, or None if the limits do not allow it."""
    if not is_drawable(sketch, limits):
        return None
    layouts = limits.layouts if layout is None else (layout,)
    if limits.huge_powers != HUGE_POWERS:
        notes += (NO_DIM_PAST.format(HUGE_POWERS[len(limits.huge_powers)]),)
    case = ResolvedCase(constructor, sketch, limits.dtypes, dtype, layouts, notes)
    allowed = is_within(case, limits) and (limits.where is None or limits.where(case))
    return case if allowed else None


def conformed(spelling: Spelling, sketch: Sketch, limits: CaseLimits) -> Sketch:
    """Return a similar sketch that is likely to meet the limits that few meet by chance."""
    if limits.unit_steps:
        sketch = sketch._replace(entries=tuple(map(_with_unit_step, sketch.entries)))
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
            start, stop = (_scaled(bound, length, multiple) for bound in (entry.start, entry.stop))
            keeps_stop = spelling.takes_sizes and entry.stop == -1
            entry = entry._replace(start=start, stop=-1 if keeps_stop else stop)
            if sketch.split_form != sk.COUNT:
                rest = -1 if sketch.split_form == sk.SIZES else None
                values = tuple(v if v == rest else _scaled(v, length, multiple) for v in values)
        entries.append(entry)
    shape = tuple(length * each for length, each in zip(sketch.shape, multiples, strict=True))
    return sketch._replace(shape=shape, entries=tuple(entries), split_values=values)


def _with_unit_step(entry: Entry) -> Entry:
    """Return the entry with a step of 1. The bounds of a backward range change places."""
    if entry.step < 0 and entry.kind is None:
        return entry._replace(start=entry.stop, stop=entry.start, step=1)
    return entry._replace(step=1)


def _scaled(value: int, length: int, multiple: int) -> int:
    """Scale a bound with its axis. One that is far outside means the same on a longer axis."""
    return value * multiple if abs(value) <= 2 * length + 3 else value


def _clamped(value: int, length: int) -> int:
    return min(max(wrapped(value, length), 0), length)


def _in_bounds(spelling: Spelling, entry: Entry, length: int) -> Entry:
    start, stop = _clamped(entry.start, length), _clamped(entry.stop, length)
    if spelling.takes_sizes:
        return entry._replace(start=start, stop=min(stop, length - start))
    if spelling.kind == OpKind.SELECT or entry.kind == sk.SHRINK:
        return entry._replace(start=start, stop=stop)
    last = length - 1 if entry.step < 0 else length
    low, high = sorted((min(start, last), min(stop, last)))
    start, stop = (low, high) if entry.step > 0 else (high, low)
    return entry._replace(start=start, stop=stop)

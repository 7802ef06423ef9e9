"""Whether a case is within the limits."""

import math

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice.testing._case import Case, Constructor
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import HIGHEST_RANK, Limits
from pyslice.testing._values import SMALL_SIZE, DType

_MAX_COUNT = 512


def is_drawable(sketch: Sketch, limits: Limits) -> bool:
    """The part of the limits that is cheap to test, and that keeps planning cheap."""
    bound, shape = 2 ** (limits.index_bits - 1), sketch.shape
    values = [*shape, *sketch.split_values, *(v for entry in sketch.entries for v in entry[:4])]
    return (
        limits.min_rank <= len(shape) <= limits.top_rank
        and math.prod(length or 1 for length in shape) <= limits.max_size
        and (limits.empty or 0 not in shape)
        and -bound <= min(values, default=0)
        and max(values, default=0) < bound
        and not has_too_many_pieces(sketch, _MAX_COUNT)
    )


def has_too_many_pieces(sketch: Sketch, most_counted: int) -> bool:
    if not sketch.split_form or not sketch.entries:
        return False
    form, axis, rank = sketch.split_form, sketch.entries[0].axis, len(sketch.shape)
    if form == sk.COUNT:
        return sketch.split_values[0] > most_counted
    if form in (sk.SIZES, sk.INDICES) or not -rank <= axis < rank:
        return False
    return sketch.shape[axis] > SMALL_SIZE * max(
        sketch.split_values[0] if form == sk.SIZE else 1, 1
    )


def is_within(case: Case, limits: Limits) -> bool:
    """The rest of the limits, but for `where`, `dtypes` and `layouts`."""
    sketch, plans = case._sketch, case._plans
    if case.error is not None and case.error.code == "limit_exceeded":
        return False  # pyslice's own limits bind no kernel
    if case._is_sparse and (case.layout != CONTIGUOUS or case.dtype.kind not in "biufcV"):
        return False
    if not limits.negative_steps and any(entry.step < 0 for entry in sketch.entries):
        return False
    if case._spelling.has_masks:
        is_marked = any(entry.marks for entry in sketch.entries)
        if not limits.masks and (is_marked or sketch.options & sk.STRAY_BITS.keys()):
            return False
        if len(sketch.entries) >= limits.index_bits - 1:  # a mask must fit in an index
            return False
    if not limits.empty and any(0 in plan.shape for plan in plans):
        return False
    if limits.in_bounds and not _is_in_bounds(case._spelling, sketch):
        return False
    if limits.multiple_of and not _has_multiples(case, limits.multiples(len(case.shape))):
        return False
    highest = HIGHEST_RANK if limits.max_rank is None else limits.max_rank
    return all(len(plan.shape) <= highest for plan in plans[:1])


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
            ordered = [0, entry.start, length - 1] if 0 <= entry.stop <= length else [1, 0]
        else:
            ordered = _in_order(entry, length, spelling.takes_sizes or sk.OFFSET in sketch.options)
        if ordered != sorted(ordered):
            return False
    return True


def _in_order(entry: Entry, length: int, is_relative: bool) -> list[int]:
    """Numbers that ascend if the entry needs neither wrapping nor clamping."""
    last = length - (entry.step < 0)
    first, final = (0, last) if entry.step > 0 else (last, 0)
    if entry.marks & {sk.BEGIN, sk.END} and not all(0 <= v <= length for v in entry[1:3]):
        return [1, 0]  # junk under a mask
    start = first if sk.BEGIN in entry.marks else entry.start
    stop = final if sk.END in entry.marks else entry.stop + start * is_relative
    return [0, start, stop, last] if entry.step > 0 else [0, stop, start, last]


def _has_multiples(case: Case, multiples: tuple[int, ...]) -> bool:
    spelling = case._spelling
    rows = [case.shape, *(plan.counts for plan in case._plans)]
    if spelling.kind != OpKind.FLIP:  # which has no start to choose
        rows += [plan.starts for plan in case._plans]
    # An empty range has lost its start in the plan.
    written = entries_on_axes(spelling, case._sketch)
    return not any(
        value % multiple for row in rows for value, multiple in zip(row, multiples, strict=True)
    ) and not any(e.start % multiples[a] for e, a in written if abs(e.start) < case.shape[a])


def admit(
    constructor: Constructor,
    sketch: Sketch,
    limits: Limits,
    dtype: DType | None = None,
    layout: str | None = None,
    notes: tuple[str, ...] = (),
) -> Case | None:
    """The case of a sketch, if the limits allow it."""
    if not is_drawable(sketch, limits):
        return None
    layouts = limits.layouts if layout is None else (layout,)
    case = Case(constructor, sketch, limits.dtypes, dtype, layouts, notes)
    allowed = is_within(case, limits) and (limits.where is None or limits.where(case))
    return case if allowed else None

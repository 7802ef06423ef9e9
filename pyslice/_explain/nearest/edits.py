"""The sketches that lie one edit away from another, and that may give a wanted length.

These are only proposals. The search asks the core what each of them gives.
"""

import itertools
from collections.abc import Callable, Collection, Iterator
from typing import Any

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice._explain.nearest.goal import Goal

_MOST_LISTED = 4096  # If one shape is expected of all pieces, this many sizes may be listed.


def of_slice(spelling: Spelling, sketch: Sketch, counts: Collection[int]) -> Iterator[Sketch]:
    """Yield the edits of a slice. `counts` are the lengths that an axis might need."""
    yield from _usual_mistakes(spelling, sketch)
    axes = spelling.axes_met(sketch)
    for place, (entry, axis) in enumerate(zip(sketch.entries, axes, strict=True)):
        changed = [*_other_marks(spelling, entry), *_other_axes(spelling, sketch, entry)]
        if axis is not None:
            changed += _other_numbers(spelling, sketch, entry, sketch.shape[axis], counts)
        yield from (sketch.with_entry(place, each) for each in changed if each != entry)
    if spelling.placement != "single":
        yield from (sketch.with_entry(place) for place in range(len(sketch.entries)))
        yield from _more_entries(spelling, sketch, counts)
    yield from _other_options(spelling, sketch)


def _other_options(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    for option in spelling.own_options:
        yield sketch._replace(options=sketch.options ^ {option})


def _usual_mistakes(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    """Yield the mends for an end mixed up with a size, and for an end that was meant to be taken.

    Each mend is made on every axis at once.
    """
    if "stop" not in spelling.fields:
        return
    sign = -1 if spelling.takes_sizes else 1
    mends: list[Callable[[Entry], int]] = [
        lambda entry: entry.stop + sign * entry.start,
        lambda entry: entry.stop + (1 if entry.step > 0 else -1),
    ]
    for mend in mends:
        entries = (
            entry
            if entry.kind or sk.END in entry.marks or (entry.stop < 0 and sign < 0)
            else entry._replace(stop=mend(entry))
            for entry in sketch.entries
        )
        yield sketch._replace(entries=tuple(entries))


def _other_marks(spelling: Spelling, entry: Entry) -> Iterator[Entry]:
    for mark in spelling.marks:
        yield entry._replace(marks=entry.marks ^ {mark})
    if spelling.index_name and entry.kind == sk.SHRINK:
        yield Entry.of_slice(entry.start, entry.start + 1 or None, 1)


def _other_axes(spelling: Spelling, sketch: Sketch, entry: Entry) -> Iterator[Entry]:
    if spelling.names_axes:
        rank = _rank_for_axes(spelling, sketch, len(sketch.entries))
        axes = range(-rank, 0) if entry.axis < 0 else range(rank)
        yield from (entry._replace(axis=axis) for axis in axes)


def _rank_for_axes(spelling: Spelling, sketch: Sketch, entries: int) -> int:
    """Return the rank in which an op counts its axes. For an unsqueeze, that is the result's."""
    return len(sketch.shape) + entries if spelling.kind == OpKind.UNSQUEEZE else len(sketch.shape)


def _other_numbers(
    spelling: Spelling, sketch: Sketch, entry: Entry, length: int, counts: Collection[int]
) -> Iterator[Entry]:
    """Yield the entry with another start, stop or step, which may take one of these counts."""
    if entry.kind == sk.SHRINK or spelling.kind == OpKind.SELECT:
        yield entry._replace(start=min(max(entry.start, -length), length - 1))
        return
    if "start" not in spelling.fields:
        entry = entry.marked(sk.BEGIN, sk.END)
    counts = (1,) if sk.DECREASE in entry.marks else counts
    fitting = [count for count in counts if 0 <= count <= length]
    if spelling.takes_sizes or sk.OFFSET in sketch.options:
        values = [("stop", count * entry.step) for count in fitting] + [("stop", -1)]
        values += [("start", length - count) for count in (*fitting, entry.stop)] + [("start", 0)]
    else:
        values = list(_bounds(entry, length, fitting))
    if "step" in spelling.fields:
        values += [("step", step) for step in _steps(entry, length, fitting)]
    for field, value in dict.fromkeys(values):
        # Where None is the open bound, a number takes its place. A mask bit is an edit of its own.
        opened = set() if spelling.has_masks else {sk.OPEN.get(field)}
        changed: dict[str, Any] = {field: value, "marks": entry.marks - opened}
        yield entry._replace(**changed)
    if "stop" in spelling.fields and not spelling.takes_sizes:
        yield entry._replace(start=entry.stop, stop=entry.start)
        if spelling.has_masks and sk.END in entry.marks:
            closed = entry._replace(marks=entry.marks - {sk.END})
            yield from (closed._replace(stop=value) for field, value in values if field == "stop")


def _ends(entry: Entry, length: int) -> tuple[int, int]:
    """Return the positions where NumPy would start and stop."""
    first, end, _ = entry._replace(step=entry.step or 1).as_slice().indices(length)
    return first, end


def _bounds(entry: Entry, length: int, counts: Collection[int]) -> Iterator[tuple[str, int]]:
    """Yield a field and a value for each bound that gives one of the counts, or reaches an end."""
    step, sign = entry.step, 1 if entry.step > 0 else -1
    first, end = _ends(entry, length)
    for count in counts:
        for span in (count * step, (count - 1) * step + sign) if count else (0,):
            for field, position in (("stop", max(first, 0) + span), ("start", end - span)):
                if 0 <= position <= length:
                    yield field, position
                if -1 <= position < length:
                    yield field, position - length
    ends = Entry.of_slice(None, None, step).closed(sk.INT64_MAX)
    yield from (("start", ends.start), ("stop", ends.stop), ("stop", length))


def _steps(entry: Entry, length: int, counts: Collection[int]) -> Iterator[int]:
    """Yield the steps that may give one of the counts."""
    yield from (1, -1, -entry.step)
    for sign in (1, -1):
        first, end = _ends(entry._replace(step=sign), length)
        span = max((end - first) * sign, 1)
        for count in filter(None, counts):
            yield sign * -(-span // count)
            yield sign * max((span - 1) // max(count - 1, 1), 1)


def _more_entries(spelling: Spelling, sketch: Sketch, counts: Collection[int]) -> Iterator[Sketch]:
    """Yield the sketch with an entry added."""
    entries, shape = sketch.entries, sketch.shape

    def inserted(place: int, *new: Entry) -> Sketch:
        closed = (each.closed(sk.INT64_MAX, spelling.marks) for each in new)
        return sketch._replace(entries=(*entries[:place], *closed, *entries[place:]))

    whole = Entry.of_slice(None, None, 1)
    if spelling.placement == "listed":
        for place, new in itertools.product(range(len(entries) + 1), (..., None, slice(None), 0)):
            yield inserted(place, Entry.of_index(new))
    met = spelling.axes_met(sketch)
    if spelling.names_axes and not spelling.fields:
        rank = _rank_for_axes(spelling, sketch, len(entries) + 1)
        yield from (inserted(len(entries), Entry(axis)) for axis in range(rank))
        return
    for axis, length in enumerate(shape):
        takes = [Entry(axis, 0, count) for count in counts if 0 <= count <= length]
        if spelling.names_axes and axis not in met:
            steps = [Entry(axis, step=-(-length // e.stop)) for e in takes if e.stop]
            yield from (
                inserted(len(entries), e) for e in (takes if "stop" in spelling.fields else steps)
            )
        elif spelling.placement == "every" and axis == len(entries):
            yield from (inserted(len(entries), each) for each in takes)
        elif spelling.placement == "listed" and all(each is None or each < axis for each in met):
            between = [whole] * (axis - sum(each.meets_axis for each in entries))
            yield from (inserted(len(entries), *between, e) for e in (*takes, Entry.of_index(0)))


def of_split(spelling: Spelling, sketch: Sketch, goal: Goal) -> Iterator[Sketch]:
    """Yield the edits of a split: another axis, another option, or other places to cut."""
    (entry,) = sketch.entries
    yield from (sketch.with_entry(0, each) for each in _other_axes(spelling, sketch, entry))
    yield from _other_options(spelling, sketch)
    (axis,) = spelling.axes_met(sketch)
    if axis is None:
        return
    length = sketch.shape[axis]
    yield sketch._replace(split_form=sk.UNSAID, split_values=())
    for sizes in _wanted_sizes(goal, length):
        forms = {
            sk.SIZES: sizes,
            sk.INDICES: tuple(itertools.accumulate(sizes[:-1])),
            sk.COUNT: (len(sizes),),
            sk.SIZE: sizes[:1] or (1,),
            sk.LENGTH: (length,),
        }
        for form in spelling.split_forms:
            if form in forms:
                yield sketch._replace(split_form=form, split_values=forms[form])
        if sketch.split_form == sk.SIZES and len(sizes) == len(sketch.split_values):
            # Also try to keep the -1 that stands for the remainder.
            pairs = zip(sketch.split_values, sizes, strict=True)
            kept = (old if old < 0 else new for old, new in pairs)
            yield sketch._replace(split_values=tuple(kept))
        if sketch.split_form == sk.INDICES and len(sizes) == len(sketch.split_values) + 1:
            yield from _other_indices(sketch, sizes, length)


def _other_indices(sketch: Sketch, sizes: tuple[int, ...], length: int) -> Iterator[Sketch]:
    """Yield the sketch with one index moved, so that a piece beside it gets its size."""
    old = sketch.split_values
    edges = [0, *(slice(index).indices(length)[1] for index in old), length]
    for place, index in enumerate(old):
        for new in {edges[place] + sizes[place], edges[place + 2] - sizes[place + 1]} - {index}:
            yield sketch._replace(split_values=(*old[:place], new, *old[place + 1 :]))


def _wanted_sizes(goal: Goal, length: int) -> Iterator[tuple[int, ...]]:
    """Yield the sizes of the pieces, with each axis of the goal in turn as the one that is cut."""
    for place in range(min((len(dims) for _, dims in goal.wanted), default=0)):
        runs = [(count, dims[place]) for count, dims in goal.wanted]
        if not goal.is_list and runs[0][1] and length // runs[0][1] <= _MOST_LISTED:
            runs = [(length // runs[0][1], runs[0][1])]
        rest = length - sum(count * size for count, size in runs if size is not None)
        yield tuple(rest if size is None else size for count, size in runs for _ in range(count))
    yield (1,) * len(goal.shapes)

"""Ways to make a valid sketch invalid. The oracle decides which of them do, for a given op."""

from collections.abc import Iterator

from pyslice._dialects import sketch as sk
from pyslice._dialects.sketch import Entry, Sketch, spliced
from pyslice.testing._recipes import Recipe


def spoiled(recipe: Recipe, sketch: Sketch, far: tuple[int, ...]) -> Iterator[Sketch]:
    """Sketches that differ from this one in one fault, the simplest first."""
    for place, axis in enumerate(recipe.axes_met(sketch)):
        length = 0 if axis is None else sketch.shape[axis]
        for entry in _entry_faults(recipe, sketch, sketch.entries[place], length, far):
            yield sketch.with_entry(place, entry)
        if axis is not None and recipe.family in ("squeeze", "split", "index"):
            yield from (sketch.with_length(axis, other) for other in (length + 1, 0))
    if recipe.placement != "single":
        yield from _list_faults(recipe, sketch)
    yield from _cut_faults(sketch, far)
    yield from map(sketch.with_options, recipe.options)
    yield sketch._replace(shape=sketch.shape[:-1])


def _entry_faults(
    recipe: Recipe, sketch: Sketch, entry: Entry, length: int, far: tuple[int, ...]
) -> Iterator[Entry]:
    if "step" in recipe.fields:
        yield entry._replace(step=0)
        yield entry._replace(step=-1)
    if recipe.names_axes:
        rank = len(sketch.shape) + len(sketch.entries) * (recipe.family == "unsqueeze")
        for axis in (rank, -rank - 1, entry.axis - rank, *far[:2], *far[5:6]):
            yield entry._replace(axis=axis)
    is_checked = recipe.family != "clamped" or entry.kind == sk.SHRINK or sk.DECREASE in entry.marks
    if recipe.fields and (is_checked or sk.OFFSET in sketch.options):
        for value in (length, length + 1, -1, -2, -length - 1, *far[:2], *far[5:6]):
            yield entry._replace(start=value)
            yield entry._replace(stop=value)
    elif sk.TENSOR_FORM in recipe.options:
        yield entry._replace(stop=length + 2)


def _list_faults(recipe: Recipe, sketch: Sketch) -> Iterator[Sketch]:
    entries, rank = sketch.entries, len(sketch.shape)
    if recipe.fields:
        yield sketch.with_options(sk.SHORT_LIST)
        yield sketch.with_options(sk.LONG_LIST)
    if recipe.names_axes and entries:
        first = entries[0]
        other_spelling = first.axis + (rank if first.axis < 0 else -rank)
        for again in (first, first._replace(axis=other_spelling)):
            yield sketch._replace(entries=(*entries, again))
    if recipe.placement == "every":
        yield sketch._replace(entries=entries[:-1])
    if recipe.fields:
        surplus = rank + 1 - sum(entry.meets_axis for entry in entries)
        yield sketch._replace(entries=entries + (Entry(stop=1),) * surplus)
    if recipe.placement == "listed":
        ellipses = 2 - sum(entry.kind == sk.ELLIPSIS for entry in entries)
        yield sketch._replace(entries=entries + (Entry().marked(sk.ELLIPSIS),) * ellipses)


def _cut_faults(sketch: Sketch, far: tuple[int, ...]) -> Iterator[Sketch]:
    cuts = sketch.cuts
    for place, value in enumerate(cuts):
        for other in (value + 1, value - 1, 0, -1, -2):
            yield sketch._replace(cuts=spliced(cuts, place, other))
    if sketch.cut == sk.SIZES:
        # The last two keep the sum: one by a negative size, one by wrapping around.
        for extra in ((1,), (-1, -1), (2, -2), (far[0], far[0], 2)):
            yield sketch._replace(cuts=cuts + extra)
        yield sketch._replace(cuts=())

"""Finds a simpler chain of constants that does the same on lengths such as `2 * n`.

`x[::-1][::2][::-1]` is `x[1::2]` if the length is even. The core cannot see that, since it knows
only a length's range. Here a slice is guessed for each axis from some sample lengths, and is then
proved on terms, without the solver.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from pyslice._answers import NoAnswer
from pyslice._chains import around_split, has_split
from pyslice._index import WHOLE, index
from pyslice._pyslice import ANY_RANK, NO_SOURCE, Chain, Op, constructors, trace_split
from pyslice._shapes.differences import departure
from pyslice._shapes.views import Axis, Take, View, Viewer, whole_view
from pyslice._terms.algebra import Term, names_in
from pyslice._terms.shortening import shorten
from pyslice._translation.contexts import TermContext

_Entry: TypeAlias = slice | int

_SAMPLE_VALUES = (2**20, 2**20 + 1, 0, 1, 2, 3, 7)  # At a large value, no bound is clamped.
_MOST_SAMPLES = 64
_MOST_STOPS = 8  # A step of k leaves k stops that give the same last element.


class Recorder(Viewer):
    """A viewer that lists, for each axis of the input, what each op takes of it."""

    def __init__(self, context: TermContext) -> None:
        super().__init__(context.scope.given, shorten)
        self.takes: dict[int, list[Take]] = {}

    def take(self, view: View, place: int, taken: Take) -> View:
        self.takes.setdefault(view.axes[place].source, []).append(taken)
        return super().take(view, place, taken)


def axes_in_order(view: View) -> Iterator[int]:
    """Yield each axis of the input, kept or not, and NO_SOURCE wherever an axis is added."""
    done = 0
    for source, _, _ in view.axes:
        if source == NO_SOURCE:
            yield source
        else:
            yield from range(done, source + 1)
            done = source + 1
    yield from range(done, len(view.origin))


def simplified(op: Op, context: TermContext) -> Op:
    """Return a chain that is proved to do what `op` does on this input. It may be the same ops."""
    if not has_split(op):
        return _simplified_slices(op, context)
    before, split, after = around_split(op)
    front = _simplified_slices(before, context)
    at_split = context.after(before)
    if isinstance(at_split, NoAnswer):
        return op
    at_pieces = at_split.after(split)
    back = after if isinstance(at_pieces, NoAnswer) else _simplified_slices(after, at_pieces)
    return Chain([*front.ops, _equal_split(split, at_split), *back.ops])


def _equal_split(split: Op, context: TermContext) -> Op:
    """Return the split into equal pieces, which most targets have, if it does what `split` does."""
    sizes = context.piece_sizes(split)
    if not sizes or len(set(sizes)) > 1 or isinstance(sizes[0], int):
        return split
    equal: Op = constructors["numpy"]["Split"](len(sizes), trace_split(split, ANY_RANK).axis)
    return equal if context.is_exact(split, [equal]) else split


def _simplified_slices(op: Op, context: TermContext) -> Op:
    recorder = Recorder(context)
    view, *others = recorder.slices(op.ops, whole_view(context.scope.lengths))
    if not op.ops or others:
        return op
    entries: dict[int, Sequence[_Entry]] = {axis: [WHOLE] for axis in range(context.rank)}
    for axis in recorder.takes.keys() - {NO_SOURCE}:
        kept = [each._replace(source=0) for each in view.axes if each.source == axis]
        wanted = View((view.origin[axis],), tuple(kept))
        found = _entries_for(
            wanted, recorder.takes[axis], context.on([context.scope.lengths[axis]])
        )
        if found is None:
            return op
        entries[axis] = found
    # Only the last op removes and adds axes, so that the others all meet the input's axes.
    layers = itertools.zip_longest(*[each[:-1] for each in entries.values()], fillvalue=WHOLE)
    last = tuple(None if axis == NO_SOURCE else entries[axis][-1] for axis in axes_in_order(view))
    ops = [index[layer] for layer in (*layers, last)]
    return Chain(ops) if context.is_exact(op, ops) else op


def _entries_for(
    wanted: View, takes: Sequence[Take], context: TermContext
) -> Sequence[_Entry] | None:
    """Return entries that in turn take `wanted` of the context's one axis: one, or the source's."""
    own: list[_Entry] = [slice(take.start, take.stop, take.step) for take in takes]
    if not wanted.axes:
        own.append(0)
    for entries in itertools.chain(([each] for each in _guesses(wanted, context)), [own]):
        chain = Chain([index[each] for each in entries])
        if not context.may_hold(departure(wanted, chain, context.scope)):
            return entries
    return None


class _Observation(NamedTuple):
    """The positions that are wanted of an axis, at one of its lengths."""

    length: int
    positions: range


def _observations(first: Term, axis: Axis, context: TermContext) -> Iterator[_Observation]:
    names = names_in(context.scope.lengths[0])
    ranges = {name: span for name, span in context.scope.ranges.items() if name in names}
    for sample in context.scope._replace(ranges=ranges).samples(_SAMPLE_VALUES, _MOST_SAMPLES):
        start, size = sample.value_of(first), sample.value_of(axis.length)
        if start is not None and size is not None:
            yield _Observation(sample.lengths[0], range(start, start + size * axis.step, axis.step))


def _guesses(wanted: View, context: TermContext) -> Iterator[_Entry]:
    """Yield the entries that take `wanted` at every sample. Open bounds come first."""
    axis = wanted.axes[0] if wanted.axes else Axis(0, 1, 1)
    seen = list(_observations(wanted.origin[0], axis, context))
    filled = [each for each in seen if each.positions]
    if not filled:
        yield slice(0, 0) if wanted.axes else 0
        return
    length, positions = max(filled, key=lambda each: each.length)
    starts = [positions[0], positions[0] - length]
    if not wanted.axes:
        yield from starts
        return
    direction = 1 if axis.step > 0 else -1
    ends = [positions[-1] + direction * (1 + k) for k in range(min(abs(axis.step), _MOST_STOPS))]
    stops = [*ends, *[end - length for end in ends]]
    for start, stop in itertools.product([None, *starts], [None, *stops]):
        entry = slice(start, stop, axis.step)
        if all(range(each.length)[entry] == each.positions for each in seen):
            yield entry

"""Drawing random sketches, from a seed or from Hypothesis.

Every choice is simplest at its first value, and an axis is drawn together with its entry. That is
what lets Hypothesis shrink: it can delete an axis without changing the meaning of the others.
"""

import itertools
import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice.testing._generating.sweeps import far_values, near_values
from pyslice.testing._limits import CaseLimits

_T = TypeVar("_T")
# These lie around the widths of vector registers, and past what 8 bits can count.
_LONG_LENGTHS = (8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 257)


class Source:
    """A source of choices. A subclass supplies `integer`."""

    def integer(self, least: int, most: int) -> int:
        """Return an integer from `least` to `most`, both included."""
        raise NotImplementedError

    def several(self, draw: "Callable[[Source], _T]", least: int, most: int) -> list[_T]:
        """Return from `least` to `most` items, with short lists more likely than long ones."""
        count = min(self.integer(least, most), self.integer(least, most) + 1)
        return [draw(self) for _ in range(count)]

    def chance(self, percent: int) -> bool:
        return self.integer(0, 99) >= 100 - percent

    def choice(self, values: Sequence[_T]) -> _T:
        return values[self.integer(0, len(values) - 1)]

    def shuffled(self, values: Iterable[_T]) -> list[_T]:
        return sorted(values, key=lambda _: self.integer(0, 2**32))


class SeededSource(Source):
    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed).random  # Only this method is the same in every Python.

    def integer(self, least: int, most: int) -> int:
        return least + int(self._random() * (most - least + 1))


class _Axis(NamedTuple):
    """All the choices for one axis. Each kind of op uses only some of them."""

    length: int
    entry: Entry
    skipped: bool = False  # The op does not name this axis.
    negative: bool = False  # The op counts this axis from the end.
    order: int = 0  # The op lists its axes by this key.
    new_axis: Entry | None = None  # This entry adds an axis in front.


class Drawer:
    """A drawer of one op's sketches. Most of them are valid, and within the limits."""

    def __init__(self, spelling: Spelling, limits: CaseLimits) -> None:
        self.spelling = spelling
        self.limits = limits
        self.far = far_values(limits.index_bits)
        self.marks = () if spelling.has_masks and not limits.masks else spelling.marks
        self.backward = spelling.backward and limits.negative_steps

    def sketch(self, source: Source) -> Sketch:
        spelling = self.spelling
        options = frozenset(option for option in spelling.options if self._wants(source, option))
        needs_axis = spelling.placement == "single" and spelling.kind != OpKind.UNSQUEEZE
        least = min(max(self.limits.min_rank, 1 if needs_axis else 0), self.limits.top_rank)
        axes = source.several(lambda s: self._axis(s, options), least, self.limits.top_rank)
        sketch = Sketch(tuple(axis.length for axis in axes), options=options)
        if spelling.kind == OpKind.UNSQUEEZE:
            return sketch._replace(entries=self._new_axes(source, len(axes)))
        if spelling.placement == "listed":
            return sketch._replace(entries=self._listed(source, axes))
        if spelling.placement == "every":
            return sketch._replace(entries=tuple(axis.entry for axis in axes))
        sketch = sketch._replace(entries=self._named(axes, sk.NO_AXES in options))
        if spelling.kind != OpKind.SPLIT:
            return sketch
        return self._split(source, sketch) if axes else self._split_of_scalar(sketch)

    def _wants(self, source: Source, option: str) -> bool:
        if option in sk.STRAY_BITS:
            return self.limits.masks and source.chance(3)
        return source.chance(40 if option == sk.TENSOR_FORM else 20)

    def _length(self, source: Source) -> int:
        if self.limits.min_rank > 5 and not source.chance(400 // self.limits.min_rank):
            return 1
        if self.spelling.kind == OpKind.SQUEEZE and not source.chance(55):
            return 1
        if source.chance(9):
            zeros = (0,) * 6 if self.limits.empty else ()
            return source.choice(_LONG_LENGTHS + zeros)
        return source.integer(1, 6)

    def _axis(self, source: Source, options: frozenset[str]) -> _Axis:
        length = self._length(source)
        entry = self._entry(source, length, options) if self.spelling.fields else Entry()
        if not self.spelling.names_axes:
            has_new = sk.NEW_AXIS in self.marks and source.chance(12)
            return _Axis(length, entry, new_axis=self._ignored(source) if has_new else None)
        is_unfit = self.spelling.kind == OpKind.SQUEEZE and length != 1
        skipped = source.chance(90 if is_unfit else 30)
        return _Axis(length, entry, skipped, negative=source.chance(35), order=source.integer(0, 3))

    def _named(self, axes: list[_Axis], leading: bool) -> tuple[Entry, ...]:
        """Return the entries of an op that names its axes. With `leading`, none skips an axis."""
        numbered = list(enumerate(axes))
        if leading:
            chosen = list(itertools.takewhile(lambda pair: not pair[1].skipped, numbered))
        elif self.spelling.placement == "single":
            chosen = sorted(numbered, key=lambda pair: (pair[1].skipped, pair[1].order))[:1]
        else:
            chosen = sorted((p for p in numbered if not p[1].skipped), key=lambda p: p[1].order)
        return tuple(
            a.entry._replace(axis=number - len(axes) if a.negative else number)
            for number, a in chosen
        )

    def _listed(self, source: Source, axes: list[_Axis]) -> tuple[Entry, ...]:
        """Return the entries of an op that matches them to axes in order, as a NumPy index does."""
        groups = [[e for e in (axis.new_axis, axis.entry) if e is not None] for axis in axes]
        if sk.ELLIPSIS in self.marks and source.chance(35):
            first = source.integer(0, len(axes))
            last = first + source.integer(0, len(axes) - first)
            groups[first:last] = [[self._ignored(source, sk.ELLIPSIS)]]
        elif source.chance(30):
            del groups[source.integer(0, len(axes)) :]
        if sk.NEW_AXIS in self.marks and source.chance(12):
            groups.append([self._ignored(source)])
        return tuple(itertools.chain(*groups))

    def _new_axes(self, source: Source, rank: int) -> tuple[Entry, ...]:
        most = 1 if self.spelling.placement == "single" else 3
        picks = source.several(lambda s: (s.integer(0, rank + 2), s.chance(35)), 1, most)
        places = list(range(rank + len(picks)))
        return tuple(
            Entry(places.pop(pick % len(places)) - (rank + len(picks) if negative else 0))
            for pick, negative in picks
        )

    def _ignored(self, source: Source, mask: str = sk.NEW_AXIS) -> Entry:
        """Return a new axis or an ellipsis, perhaps with numbers and masks that must be ignored."""
        if not self.spelling.has_masks or not source.chance(60):
            return Entry().marked(mask)
        lesser = [other for other in sk.MASKS if other != sk.ELLIPSIS and source.chance(15)]
        step = source.choice([1, 2, 0, -1] if self.backward else [1, 2, 0])
        return Entry(0, self.bound(source, 3), self.bound(source, 3), step).marked(mask, *lesser)

    def bound(self, source: Source, length: int) -> int:
        """Return a bound near an edge of the axis, or near a limit of the index type."""
        return source.choice((*near_values(length), 1, -2, length + 3, -length - 3, *self.far))

    def _step(self, source: Source, options: frozenset[str]) -> int:
        if "step" not in self.spelling.fields or sk.NO_STEPS in options:
            return 1
        backward = self.backward and source.chance(40)
        if source.chance(4):
            return source.choice([value for value in self.far if (value < 0) == backward])
        return source.choice((1, 1, 1, 1, 2, 2, 3, 4, 7)) * (-1 if backward else 1)

    def _entry(self, source: Source, length: int, options: frozenset[str]) -> Entry:
        step = self._step(source, options)
        first = source.integer(0, max(length - 1, 0))
        if self.spelling.kind != OpKind.RANGE:
            return self._sized(source, length, first, step)
        if sk.SHRINK in self.marks and length and source.chance(20):
            index = first - length if source.chance(40) else first
            junk = [mask for mask in (sk.BEGIN, sk.END) if source.chance(15)]
            stop = self.bound(source, length) if source.chance(50) else index + 1
            return Entry(0, index, stop, source.choice((1, 1, 2))).marked(sk.SHRINK, *junk)
        if sk.DECREASE in self.marks and length and source.chance(20):
            if step > 0 and source.chance(25):
                return Entry(0, -1, 0, step).marked(sk.DECREASE, sk.INFER_FLAG)
            return self._range(source, length, first, first, step).marked(sk.DECREASE)
        if not source.chance(75 if self.limits.empty else 90) or not length:
            entry = Entry(0, self.bound(source, length), self.bound(source, length), step)
        else:
            last = length - 1 if source.chance(40) else source.integer(first, length - 1)
            entry = self._range(source, length, first, last, step)
            if sk.OFFSET in options:
                entry = entry._replace(stop=(last - first + 1) * (1 if step > 0 else -1))
        optional = (mark for mark in (sk.BEGIN, sk.END, sk.INFER_FLAG) if mark in self.marks)
        return entry.marked(*(mark for mark in optional if source.chance(22)))

    def _range(self, source: Source, length: int, low: int, high: int, step: int) -> Entry:
        """Return an entry that spans the positions from `low` to `high`, spelled in any way."""
        start, stop = (low, high + 1) if step > 0 else (high, low - 1)
        lowest, highest = (0, length) if step > 0 else (-1, length - 1)

        def spell(position: int) -> int:
            if position in (lowest, highest) and source.chance(50):
                outside = (length + 1, -length - 1, length + 3, -length - 3, *self.far)
                return source.choice([v for v in outside if (v < 0) == (position == lowest)])
            is_negative = position < 0 or (position < length and source.chance(40))
            return position - length if is_negative else position

        return Entry(0, spell(start), spell(stop), step)

    def _sized(self, source: Source, length: int, start: int, step: int) -> Entry:
        kind = self.spelling.kind
        if kind != OpKind.SELECT and self.limits.empty and source.chance(6):
            start, size = source.choice((start, length)), 0
        else:
            size = source.integer(min(1, length), length - start)
        if kind == OpKind.CHECKED_RANGE:
            return Entry(0, start, start + size, step)
        if kind == OpKind.SIZED:
            return Entry(0, start, -1 if source.chance(25) else size)
        if kind == OpKind.SLIDING and source.chance(50):
            return Entry(0, self.bound(source, length), size)
        is_negative = start < length and source.chance(40)
        return Entry(0, start - length if is_negative else start, size)

    def _split_of_scalar(self, sketch: Sketch) -> Sketch:
        """Give a split of a scalar the simplest arguments."""
        form = self.spelling.split_forms[0]
        return sketch._replace(
            entries=(Entry(),), split_form=form, split_values=() if form == sk.UNSAID else (1,)
        )

    def _split(self, source: Source, sketch: Sketch) -> Sketch:
        axis = sketch.entries[0].axis % len(sketch.shape)
        length = sketch.shape[axis]
        form = source.choice(self.spelling.split_forms)
        values: list[int] = [length] if form == sk.LENGTH else []
        if form == sk.SIZES:
            values = source.several(self._size, 1, 5)
            length = sum(values)
            if source.chance(8):
                length += 1  # Some ops drop the tail of an axis that is too long.
            if source.chance(20):
                values[source.integer(0, len(values) - 1)] = -1
        elif form == sk.INDICES:
            values = source.several(lambda s: self._split_index(s, length), 0, 4)
            values = sorted(values) if source.chance(50) else values
        elif form in (sk.COUNT, sk.SIZE):
            values = [source.integer(1, 6)]
            length *= values[0]
            if source.chance(40):
                length += source.integer(0, values[0] - 1)
            if source.chance(10):
                length = source.integer(1, values[0])
        return sketch.with_length(axis, length)._replace(
            split_form=form, split_values=tuple(values)
        )

    def _size(self, source: Source) -> int:
        return 0 if self.limits.empty and source.chance(8) else self._length(source)

    def _split_index(self, source: Source, length: int) -> int:
        return self.bound(source, length) if source.chance(35) else source.integer(0, length)

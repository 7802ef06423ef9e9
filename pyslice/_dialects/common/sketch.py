"""Sketches, which describe an op's arguments in no framework's spelling.

Translation, explanation and the testing kit all work on sketches, and each op's `Spelling` turns
one into that op's arguments. For example, `x[1:, 0]` has two entries: a range from 1 that is marked
END, and an index of 0 that is marked SHRINK.

A sketch only says what is written. The core decides what that means, and whether it is valid.
A pickled case holds its sketch, so the strings below are part of that stored format.
"""

from collections.abc import Collection
from types import EllipsisType
from typing import NamedTuple, TypeAlias, TypeVar

from pyslice._chains import Shape

_T = TypeVar("_T")

BasicEntry: TypeAlias = int | slice | EllipsisType | None  # One entry of a NumPy basic index.

INT32_MAX, INT32_MIN = 2**31 - 1, -(2**31)
INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)

# These are the marks on an entry. BEGIN and END mean an open bound, also in an op without masks.
BEGIN, END, ELLIPSIS = "begin_mask", "end_mask", "ellipsis_mask"
NEW_AXIS, SHRINK = "new_axis_mask", "shrink_axis_mask"
MASKS: tuple[str, ...] = (BEGIN, END, ELLIPSIS, NEW_AXIS, SHRINK)
OPEN = {"start": BEGIN, "stop": END}
DECREASE, INFER_FLAG = "decrease_axis", "infer flag of -1"

# These are the options of a whole op. Each is also the name of an edge class in the testing kit.
NO_AXES, NO_STEPS, SCALAR_AXIS = "axes omitted", "steps omitted", "axis as a scalar"
TENSOR_FORM, OFFSET = "tensor form", "offset"
OLD_OPSET, SIZES_AND_COUNT, NO_KEEPDIMS = "opset 13", "sizes and a count", "keepdims = 0"
SHORT_MASKS = "masks shorter than the entries"
STRAY_BIT = {mask: f"{mask} past the last entry" for mask in MASKS}
STRAY_BITS = {option: mask for mask, option in STRAY_BIT.items()}
OMITTED = {"axis": NO_AXES, "step": NO_STEPS}
SHORT_LIST, LONG_LIST = "a list too short", "a list too long"

# These are the forms in which a split says where to cut.
SIZES = "split by sizes"
INDICES = "split at indices"
COUNT = "split by a count"
SIZE = "split by one size"
LENGTH = "length given"
UNSAID = "split into elements"


class Entry(NamedTuple):
    """One position in an op's lists: a range, an index, a new axis or an ellipsis.

    In an op with expressions, `start` and `stop` may be terms.
    """

    axis: int = 0
    start: int = 0
    stop: int = 0  # This holds the size, in an op that takes sizes.
    step: int = 1
    marks: frozenset[str] = frozenset()

    @staticmethod
    def of_slice(start: int | None, stop: int | None, step: int) -> "Entry":
        """Return the entry for `start:stop:step`. A bound of None becomes a mark."""
        opened = [mark for mark, bound in ((BEGIN, start), (END, stop)) if bound is None]
        return Entry(0, start or 0, stop or 0, step, frozenset(opened))

    @staticmethod
    def of_index(index: BasicEntry) -> "Entry":
        """Return the entry for one item of a NumPy index. This is the reverse of `as_index`."""
        if isinstance(index, slice):
            return Entry.of_slice(index.start, index.stop, 1 if index.step is None else index.step)
        if index is None or index is ...:
            return Entry().marked(NEW_AXIS if index is None else ELLIPSIS)
        return Entry(0, index, index + 1).marked(SHRINK)

    @property
    def kind(self) -> str | None:
        """Return the mark that decides what the entry is, or None for a range."""
        if self.marks:
            for mask in (ELLIPSIS, NEW_AXIS, SHRINK):
                if mask in self.marks:
                    return mask
        return None

    @property
    def meets_axis(self) -> bool:
        """Return whether the entry takes from one axis of the input."""
        return self.kind in (None, SHRINK)

    def marked(self, *marks: str) -> "Entry":
        """Return the entry with these marks added."""
        return self._replace(marks=self.marks.union(marks))

    def closed(self, most: int, marks: Collection[str] = ()) -> "Entry":
        """Return the entry with a number for each open bound that an op cannot leave open.

        `marks` are the marks that the op has, and `most` is the largest bound that it takes. So
        for an op without marks, `1:` becomes `1:most`, and `::-1` becomes `-1:-most-1:-1`.
        """
        start, stop = (0, most) if self.step > 0 else (-1, -most - 1)
        unsaid = self.marks.difference(marks)
        return self._replace(
            start=start if BEGIN in unsaid else self.start,
            stop=stop if END in unsaid else self.stop,
        )

    def as_index(self) -> BasicEntry:
        """Return the entry as one item of a NumPy index."""
        kind = self.kind
        if kind is None:
            return self.as_slice()
        if kind == SHRINK:
            return self.start
        return ... if kind == ELLIPSIS else None

    def as_slice(self) -> slice:
        """Return the entry's bounds and step, with None for an open bound."""
        start = None if BEGIN in self.marks else self.start
        return slice(start, None if END in self.marks else self.stop, self.step)


class Sketch(NamedTuple):
    """The arguments of one op, with the shape of its input."""

    shape: Shape  # This is () if the shape is not known.
    entries: tuple[Entry, ...] = ()  # A split has one entry, which holds its axis.
    options: frozenset[str] = frozenset()
    split_form: str = ""
    split_values: tuple[int, ...] = ()

    def masks(self) -> dict[str, int]:
        """Return the five masks, in which bit i is set if entry i has that mark."""
        masks = dict.fromkeys(MASKS, 0)
        for place, entry in enumerate(self.entries):
            for mask in entry.marks:
                masks[mask] |= 1 << place
        for option in self.options & STRAY_BITS.keys():
            masks[STRAY_BITS[option]] |= 1 << len(self.entries)
        return masks

    def with_options(self, *options: str) -> "Sketch":
        """Return the sketch with these options added."""
        return self._replace(options=self.options.union(options))

    def with_entry(self, place: int, *entries: Entry) -> "Sketch":
        """Return the sketch with any number of entries in place of the one at `place`."""
        return self._replace(entries=spliced(self.entries, place, *entries))

    def with_length(self, axis: int, *lengths: int) -> "Sketch":
        """Return the sketch with any number of axes in place of one axis of its shape."""
        return self._replace(shape=spliced(self.shape, axis, *lengths))


def spliced(items: tuple[_T, ...], place: int, *new: _T) -> tuple[_T, ...]:
    """Return `items` with `new` in place of the item at `place`."""
    return (*items[:place], *new, *items[place + 1 :])

"""An op in no framework's spelling, which translation, explanation and the testing kit share.

A sketch only says what is written. What that means, and whether it is valid, is the core's to say.
A pickled case holds its sketch, so the texts below are part of that stored format.
"""

from collections.abc import Collection
from types import EllipsisType
from typing import Any, NamedTuple, TypeAlias, TypeVar

_T = TypeVar("_T")

IndexEntry: TypeAlias = int | slice | EllipsisType | None  # One entry of a NumPy basic index.

INT32_MAX, INT32_MIN = 2**31 - 1, -(2**31)
INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)

# Marks on an entry. An open bound of an op without masks is BEGIN or END too.
BEGIN, END, ELLIPSIS = "begin_mask", "end_mask", "ellipsis_mask"
NEW_AXIS, SHRINK = "new_axis_mask", "shrink_axis_mask"
MASKS = (BEGIN, END, ELLIPSIS, NEW_AXIS, SHRINK)
OPEN = {"start": BEGIN, "stop": END}
DECREASE, INFER_FLAG = "decrease_axis", "infer flag of -1"

# Options of a whole op. Each is also the name of an edge class.
NO_AXES, NO_STEPS, SCALAR_AXIS = "axes omitted", "steps omitted", "axis as a scalar"
TENSOR_FORM, OFFSET = "tensor form", "offset"
OLD_OPSET, SIZES_AND_COUNT, NO_KEEPDIMS = "opset 13", "sizes and a count", "keepdims = 0"
SHORT_MASKS = "masks shorter than the entries"
STRAY_BIT = {mask: f"{mask} past the last entry" for mask in MASKS}
STRAY_BITS = {option: mask for mask, option in STRAY_BIT.items()}
OMITTED = {"axis": NO_AXES, "step": NO_STEPS}
SHORT_LIST, LONG_LIST = "a list too short", "a list too long"

# The forms in which a split says where to cut.
SIZES, INDICES, COUNT, SIZE, LENGTH, UNSAID = (
    "split by sizes",
    "split at indices",
    "split by a count",
    "split by one size",
    "length given",
    "split into elements",
)


class Entry(NamedTuple):
    axis: int = 0
    start: int = 0
    stop: int = 0  # a size, in the ops that take one
    step: int = 1
    marks: frozenset[str] = frozenset()

    @staticmethod
    def of_slice(start: int | None, stop: int | None, step: int) -> "Entry":
        opened = [mark for mark, bound in ((BEGIN, start), (END, stop)) if bound is None]
        return Entry(0, start or 0, stop or 0, step, frozenset(opened))

    @staticmethod
    def of_index(index: Any) -> "Entry":
        """The reverse of `as_index`."""
        if isinstance(index, slice):
            return Entry.of_slice(index.start, index.stop, 1 if index.step is None else index.step)
        if index is None or index is ...:
            return Entry().marked(NEW_AXIS if index is None else ELLIPSIS)
        return Entry(0, index, index + 1).marked(SHRINK)

    @property
    def kind(self) -> str | None:
        """The mask that decides what the entry is; None for a range."""
        if self.marks:
            for mask in (ELLIPSIS, NEW_AXIS, SHRINK):
                if mask in self.marks:
                    return mask
        return None

    @property
    def meets_axis(self) -> bool:
        return self.kind in (None, SHRINK)

    def marked(self, *marks: str) -> "Entry":
        return self._replace(marks=self.marks.union(marks))

    def closed(self, most: int, marks: Collection[str] = ()) -> "Entry":
        """With a number up to `most` for each open bound that is not among an op's `marks`."""
        start, stop = (0, most) if self.step > 0 else (-1, -most - 1)
        unsaid = self.marks.difference(marks)
        return self._replace(
            start=start if BEGIN in unsaid else self.start,
            stop=stop if END in unsaid else self.stop,
        )

    def as_index(self) -> Any:
        if self.kind is not None:
            return {ELLIPSIS: ..., NEW_AXIS: None, SHRINK: self.start}[self.kind]
        start = None if BEGIN in self.marks else self.start
        return slice(start, None if END in self.marks else self.stop, self.step)


class Sketch(NamedTuple):
    shape: tuple[int, ...]  # of the input; () where that is not known
    entries: tuple[Entry, ...] = ()  # a split has one, for its axis
    options: frozenset[str] = frozenset()
    split_form: str = ""
    split_values: tuple[int, ...] = ()

    def masks(self) -> dict[str, int]:
        masks = dict.fromkeys(MASKS, 0)
        for place, entry in enumerate(self.entries):
            for mask in entry.marks:
                masks[mask] |= 1 << place
        for option in self.options & STRAY_BITS.keys():
            masks[STRAY_BITS[option]] |= 1 << len(self.entries)
        return masks

    def with_options(self, *options: str) -> "Sketch":
        return self._replace(options=self.options.union(options))

    def with_entry(self, place: int, *entries: Entry) -> "Sketch":
        """With these entries, or none, instead of the one at `place`."""
        return self._replace(entries=spliced(self.entries, place, *entries))

    def with_length(self, axis: int, *lengths: int) -> "Sketch":
        return self._replace(shape=spliced(self.shape, axis, *lengths))


def spliced(items: tuple[_T, ...], place: int, *new: _T) -> tuple[_T, ...]:
    return (*items[:place], *new, *items[place + 1 :])

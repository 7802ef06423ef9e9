"""A case in no framework's spelling, so that drawing, shrinking and diagnosis are written once.

A sketch only says what is written. What that means, and whether it is valid, is the core's to say.
A pickled case holds its sketch, so the texts below are part of that stored format.
"""

from typing import NamedTuple, TypeVar

_T = TypeVar("_T")

INT32_MAX, INT32_MIN = 2**31 - 1, -(2**31)
INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)

# Marks on an entry. An open bound of an op without masks is BEGIN or END too.
BEGIN, END, ELLIPSIS = "begin_mask", "end_mask", "ellipsis_mask"
NEW_AXIS, SHRINK = "new_axis_mask", "shrink_axis_mask"
MASKS = (BEGIN, END, ELLIPSIS, NEW_AXIS, SHRINK)
DECREASE, INFER_FLAG = "decrease_axis", "infer flag of -1"

# Options of a whole op. Each is also the name of an edge class.
NO_AXES, NO_STEPS, SCALAR_AXIS = "axes omitted", "steps omitted", "axis as a scalar"
TENSOR_FORM, OFFSET = "tensor form", "offset"
OLD_OPSET, SIZES_AND_COUNT, NO_KEEPDIMS = "opset 13", "sizes and a count", "keepdims = 0"
SHORT_MASKS = "masks shorter than the entries"
STRAY_BITS = {f"{mask} past the last entry": mask for mask in MASKS}
SHORT_LIST, LONG_LIST = "a list too short", "a list too long"

# How a split says where to cut.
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


class Sketch(NamedTuple):
    shape: tuple[int, ...]
    entries: tuple[Entry, ...] = ()  # a split has one, for its axis
    options: frozenset[str] = frozenset()
    cut: str = ""
    cuts: tuple[int, ...] = ()

    def with_options(self, *options: str) -> "Sketch":
        return self._replace(options=self.options.union(options))

    def with_entry(self, place: int, *entries: Entry) -> "Sketch":
        """With these entries, or none, instead of the one at `place`."""
        return self._replace(entries=spliced(self.entries, place, *entries))

    def with_length(self, axis: int, *lengths: int) -> "Sketch":
        return self._replace(shape=spliced(self.shape, axis, *lengths))


def spliced(items: tuple[_T, ...], place: int, *new: _T) -> tuple[_T, ...]:
    return (*items[:place], *new, *items[place + 1 :])


def far_values(bits: int) -> tuple[int, ...]:
    """The values far outside any axis at which index arithmetic of this width goes wrong."""
    limits = (2 ** (bits - 1) - 1, -(2 ** (bits - 1)))
    if bits < 64:
        return limits
    # Narrowed to 32 bits, the last three change sign or land inside the axis.
    return (*limits, INT32_MAX, INT32_MIN, 2**31, 2**32 + 1, -(2**32) + 1)


def near_values(length: int) -> tuple[int, ...]:
    """The values at which wrapping and clamping change their minds, simplest first."""
    return (0, -1, length - 1, length, -length, -length - 1, length + 1)

"""What explanations need to know of a dim, and how they name positions on it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pyslice._pyslice import Taken
from pyslice._shapes.dims import bounds
from pyslice._terms.expression import operand, shifted

# Stands for "no upper limit". It is below the 64-bit sentinels, so those always reach the end.
LONGEST = 2**62
SENTINEL = 2**31 - 1  # a bound this large says "as far as possible", rather than a position
ANONYMOUS = "len"


def extremes(dim: Any, limit: int = LONGEST) -> tuple[int, int]:
    least, most = bounds(dim)
    return least, max(least, limit if most is None else min(most, limit))


def extremes_with_elements(dim: Any, limit: int = LONGEST) -> tuple[int, int]:
    """Length 0 is left out, if there is another: every bound is clamped there."""
    least, most = extremes(dim, limit)
    return min(max(least, 1), most), most


def name_of(dim: Any) -> str:
    name = dim if isinstance(dim, str) else getattr(dim, "name", None)
    return operand(name) if name else ANONYMOUS


def is_concrete(shape: tuple[Any, ...] | None) -> bool:
    return shape is not None and all(isinstance(dim, int) for dim in shape)


def first_length(holds: Callable[[int], bool], least: int, most: int) -> int:
    """Where `holds` turns true, given that it is false at `least` and true at `most`."""
    while most - least > 1:
        middle = (least + most) // 2
        least, most = (least, middle) if holds(middle) else (middle, most)
    return most


def last_of(taken: Taken) -> int:
    return taken.first + (taken.size - 1) * taken.step


class Ruler(NamedTuple):
    """One length that stands for a dim. With a name, its far half is counted from the end."""

    length: int
    name: str | None = None

    def is_far(self, position: int) -> bool:
        return self.name is not None and position > self.length // 2

    def label(self, position: int) -> str:
        if self.name is not None and self.is_far(position):
            return shifted(self.name, position - self.length)
        return str(position)

    def tick(self, position: int) -> str:
        """A label that is short enough for a picture."""
        if self.name is None or not self.is_far(position):
            return str(position)
        name = self.name if len(self.name) <= 10 else f"{self.name[:9]}\u2026"
        return name + (f"{position - self.length:+}" if position != self.length else "")


def ruler_for(dim: Any, numbers: Iterable[Any]) -> Ruler:
    """A length on which `numbers` stay clear of the middle, or else the longest there is."""
    least, most = extremes(dim)
    reach = sum(abs(each) for each in numbers if isinstance(each, int) and abs(each) < SENTINEL)
    length = max(8 * reach + 64, least)
    return Ruler(most) if length > most or least == most else Ruler(length, name_of(dim))


def positions(taken: Taken, ruler: Ruler) -> str:
    if taken.size == 0:
        return "nothing"
    labels = [ruler.label(taken.first + i * taken.step) for i in range(min(taken.size, 3))]
    if taken.size <= 3:
        return ", ".join(labels)
    if abs(taken.step) > 1 and ruler.is_far(taken.first) != ruler.is_far(last_of(taken)):
        return f"{', '.join(labels)}, ..."  # the last one depends on the length's remainder
    middle = labels[2] if taken.size == 4 else "..."
    return f"{labels[0]}, {labels[1]}, {middle}, {ruler.label(last_of(taken))}"


def elements(taken: Taken, ruler: Ruler) -> str:
    noun = {0: "", 1: "element "}.get(taken.size, "elements ")
    return noun + positions(taken, ruler)

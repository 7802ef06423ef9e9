"""Names for the positions on an axis whose length may not be known.

A dynamic axis is shown at one sample length, called a `Ruler`. That is so long that positions near
its start and positions near its end cannot be confused. So on a ruler of 80 for the dim `n`,
position 2 is written "2", and position 78 is written "n - 2".
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pyslice._notation.tracing import SENTINEL, extremes
from pyslice._pyslice import Taken
from pyslice._shapes.dims import AnyDim, Dim
from pyslice._terms.expression import operand, shifted

ANONYMOUS = "len"  # This is shown for a length that has no name.


def name_of(dim: AnyDim) -> str:
    """Return a dim's name in a form that can stand in a formula."""
    name = dim.name if isinstance(dim, Dim) else dim
    return operand(name) if isinstance(name, str) else ANONYMOUS


def first_length(holds: Callable[[int], bool], least: int, most: int) -> int:
    """Return the length where `holds` turns true. It must be false at `least`, true at `most`."""
    while most - least > 1:
        middle = (least + most) // 2
        if holds(middle):
            most = middle
        else:
            least = middle
    return most


def last_of(taken: Taken) -> int:
    """Return the position of the last element that is taken."""
    return taken.first + (taken.size - 1) * taken.step


class Ruler(NamedTuple):
    """One length that stands for a dim. If it has a name, its far half is counted from the end."""

    length: int
    name: str | None = None

    def is_far(self, position: int) -> bool:
        """Return whether a position is counted from the end."""
        return self.name is not None and position > self.length // 2

    def label(self, position: int) -> str:
        """Return the text for a position, such as "2" or "n - 2"."""
        if self.name is not None and self.is_far(position):
            return shifted(self.name, position - self.length)
        return str(position)

    def tick(self, position: int) -> str:
        """Return a label that is short enough for a picture, such as "n-2"."""
        if self.name is None or not self.is_far(position):
            return str(position)
        name = self.name if len(self.name) <= 10 else f"{self.name[:9]}\u2026"
        return name if position == self.length else f"{name}{position - self.length:+}"


def ruler_for(dim: AnyDim, numbers: Iterable[object]) -> Ruler:
    """Return a ruler on which an op's `numbers` stay clear of the middle.

    If the dim cannot be that long, the ruler has its longest length, and no name.
    """
    least, most = extremes(dim)
    reach = sum(abs(each) for each in numbers if isinstance(each, int) and abs(each) < SENTINEL)
    length = max(8 * reach + 64, least)
    return Ruler(most) if length > most or least == most else Ruler(length, name_of(dim))


def positions(taken: Taken, ruler: Ruler) -> str:
    """Return the positions that are taken as a short list, such as "1, 2, ..., n - 1"."""
    if taken.size == 0:
        return "nothing"
    labels = [ruler.label(taken.first + i * taken.step) for i in range(min(taken.size, 3))]
    if taken.size <= 3:
        return ", ".join(labels)
    if abs(taken.step) > 1 and ruler.is_far(taken.first) != ruler.is_far(last_of(taken)):
        return f"{', '.join(labels)}, ..."  # The last one depends on the length's remainder.
    middle = labels[2] if taken.size == 4 else "..."
    return f"{labels[0]}, {labels[1]}, {middle}, {ruler.label(last_of(taken))}"


def elements(taken: Taken, ruler: Ruler) -> str:
    """Return the `positions` with their noun, as in "elements 1, 2"."""
    text = positions(taken, ruler)
    if taken.size == 0:
        return text
    return f"element {text}" if taken.size == 1 else f"elements {text}"

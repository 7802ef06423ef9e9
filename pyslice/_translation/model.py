"""How a target is described to the core's route finder, and what comes back.

The numbers of these enumerations are those of csrc/core/translate/translate.h and pyslice/spec.h.
"""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from pyslice._pyslice import Op


class Can(enum.IntFlag):
    NOTHING = 0
    ONE_AXIS = 1
    EVERY_AXIS = 2
    LEADING_AXES = 4
    STRIDES = 8
    BACKWARD = 16
    OPEN_FORWARD = 32
    OPEN_BACKWARD = 64
    ADD_AXES = 128


class Window(enum.IntEnum):
    CLAMPED = 0
    CLAMPED_INSIDE = 1
    SLIDING = 3


class Reach(enum.IntEnum):
    NONE = 0
    ANY = 1
    NEAR = 2
    INSIDE = 3


class Removal(enum.IntEnum):
    NONE = 0
    BY_RANGE = 1
    BY_INDEX = 2
    BY_CLAMPED_INDEX = 3


class Cut(enum.IntEnum):
    SIZES = 0
    INDICES = 1
    EQUAL = 2
    BALANCED = 3
    CEILING = 4
    EVERY = 5
    CHUNKS = 6
    ELEMENTS = 7  # EVERY of 1, without the axis; to the core that is a flag


class Take(NamedTuple):
    """An op's bounds on one axis; None is open. An index or a window has its size as `stop`."""

    start: int | None
    stop: int | None
    step: int
    drop: bool


WHOLE = Take(None, None, 1, False)


@dataclass(frozen=True)
class Leg:
    """One op of a route: an entry for each input axis, with None where an axis is added.

    For an input of unknown rank the route is found on a high rank. The axes of its second half are
    then counted from the end, and the whole ones in the middle stand for any number.
    """

    entries: tuple[Take | None, ...]
    any_rank: bool

    @property
    def takes(self) -> list[Take]:
        return [take for take in self.entries if take is not None]

    @property
    def axes(self) -> list[int]:
        """The input axes that the op must name."""
        return self._places([take != WHOLE for take in self.takes])

    @property
    def named(self) -> list[Take]:
        return [take for take in self.takes if take != WHOLE]

    @property
    def dropped(self) -> list[int]:
        return self._places([take.drop for take in self.takes])

    @property
    def added(self) -> list[int]:
        """The places of the new axes in the result."""
        return self._places([e is None for e in self.entries if e is None or not e.drop])

    def _places(self, chosen: list[bool]) -> list[int]:
        return [place_of(i, len(chosen), self.any_rank) for i, flag in enumerate(chosen) if flag]

    def index(self) -> list[Any]:
        """The entries as NumPy lists them: without the whole axes that an ellipsis covers."""
        entries: list[Any] = list(self.entries)
        if self.any_rank:
            first = last = len(entries) // 2
            while first > 0 and entries[first - 1] == WHOLE:
                first -= 1
            while last < len(entries) and entries[last] == WHOLE:
                last += 1
            return [*entries[:first], ..., *entries[last:]] if entries[last:] else entries[:first]
        while entries and entries[-1] == WHOLE:
            entries.pop()
        return entries


def place_of(axis: int, rank: int, any_rank: bool) -> int:
    return axis - rank if any_rank and axis > rank // 2 else axis


@dataclass(frozen=True)
class Tool:
    """What one op of a target can do to axes, and how it is written."""

    spell: Callable[[Leg], Op]
    can: Can = Can.NOTHING
    reach: Reach = Reach.NONE
    removal: Removal = Removal.NONE
    window: Window = Window.CLAMPED
    reserved_stop: int = 0


@dataclass(frozen=True)
class Limits:
    negative_steps: bool = True
    masks: bool = True
    index_bits: int = 64

    @property
    def max_value(self) -> int:
        return (1 << (self.index_bits - 1)) - 1


SplitSpelling: TypeAlias = tuple[Cut, Callable[[Any, int], Op]]  # from its value and its axis


@dataclass(frozen=True)
class Target:
    dialect: str
    limits: Limits
    tools: tuple[Tool, ...]  # the most idiomatic first
    splits: tuple[SplitSpelling, ...]
    takes_own_ops: bool  # nothing is ruled out, so any op of the dialect may be kept as it is
    weakness: str  # the usual reason why it has no route
    also: str = ""  # another dialect with the same ops, in which the result must mean the same

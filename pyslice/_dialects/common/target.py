"""A dialect's ops as the translator sees them. csrc/translate/translate.h explains the values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pyslice._dialects.common.sketch import Sketch
from pyslice._enums import Ability, BoundsMode, BoundsSupport, Removal, SplitKind

ANY_STEP = Ability.STRIDES | Ability.BACKWARD
OPEN_BOUNDS = Ability.OPEN_FORWARD | Ability.OPEN_BACKWARD


@dataclass(frozen=True)
class Limits:
    """The options of `op.to`."""

    negative_steps: bool = True
    masks: bool = True
    index_bits: int = 64

    @property
    def max_value(self) -> int:
        return (1 << (self.index_bits - 1)) - 1

    @property
    def sentinels(self) -> Ability:
        """The 64-bit limits lie beyond every axis. Narrower ones are bounds like any other."""
        return OPEN_BOUNDS if self.index_bits == 64 else Ability(0)


class TargetOp(NamedTuple):
    """One way to use an op that does not split."""

    name: str
    abilities: Ability
    bounds_support: BoundsSupport = BoundsSupport.ANY_BOUNDS
    removal: Removal = Removal.NO_REMOVAL
    bounds_mode: BoundsMode = BoundsMode.CLAMPED
    reserved_stop: int = 0
    adjust: Callable[[Sketch], Sketch] | None = None  # just before it is written


class TargetSplit(NamedTuple):
    """One way to use a split."""

    name: str
    kind: SplitKind
    options: tuple[str, ...] = ()  # a sketch's
    drops_axis: bool = False

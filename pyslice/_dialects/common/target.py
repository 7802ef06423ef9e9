"""How a dialect tells the translator what its ops can do.

These records only say what is worth trying, since every translation is proved afterwards.
csrc/translate/translate.h explains the enumerations.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pyslice._dialects.common.sketch import Sketch
from pyslice._enums import Ability, BoundsMode, BoundsSupport, Removal, SplitKind

ANY_STEP = Ability.STRIDES | Ability.BACKWARD
OPEN_BOUNDS = Ability.OPEN_FORWARD | Ability.OPEN_BACKWARD


@dataclass(frozen=True)
class Limits:
    """The options of `op.to`, which say what the target lacks."""

    negative_steps: bool = True
    masks: bool = True
    index_bits: int = 64

    @property
    def max_value(self) -> int:
        """Return the largest bound that the target can hold."""
        return (1 << (self.index_bits - 1)) - 1

    @property
    def sentinels(self) -> Ability:
        """Return the open bounds that an op gains by writing the largest or the least integer.

        The 64-bit limits lie beyond every axis, so they act as open bounds. Narrower limits may
        lie inside an axis, so they give nothing.
        """
        return OPEN_BOUNDS if self.index_bits == 64 else Ability(0)


class TargetOp(NamedTuple):
    """One way to use an op that does not split."""

    name: str
    abilities: Ability
    bounds_support: BoundsSupport = BoundsSupport.ANY_BOUNDS
    removal: Removal = Removal.NO_REMOVAL
    bounds_mode: BoundsMode = BoundsMode.CLAMPED
    reserved_stop: int = 0  # Unless this is 0, the op gives this stop a special meaning.
    adjust: Callable[[Sketch], Sketch] | None = None  # This edits the sketch before it is spelled.


class TargetSplit(NamedTuple):
    """One way to use a split."""

    name: str
    kind: SplitKind
    options: tuple[str, ...] = ()  # The sketch gets these options.
    drops_axis: bool = False  # The pieces lack the axis that was split.

"""Slices and splits as OpenVINO means them."""

from collections.abc import Iterator
from functools import partial

from pyslice._dialects.common import Args, Dialect, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.target import ANY_STEP, OPEN_BOUNDS
from pyslice._dialects.openvino.faults import FAULTS
from pyslice._enums import Ability, BoundsMode, Removal, SplitKind


class StridedSlice(Spelling):
    own_options = (sk.SHORT_MASKS,)

    def write(self, sketch: Sketch) -> Args:
        """Write each mask as a list with a bit for every entry, or cut short under SHORT_MASKS."""
        args = super().write(sketch)
        least = 0 if sk.SHORT_MASKS in sketch.options else len(sketch.entries)
        for mask in sk.MASKS:
            count = max(least, args[mask].bit_length())
            args[mask] = tuple(args[mask] >> bit & 1 for bit in range(count))
        return args


def slicers(limits: Limits) -> Iterator[TargetOp]:
    inside = partial(TargetOp, bounds_mode=BoundsMode.CLAMPED_INSIDE)
    yield inside("Slice", ANY_STEP | limits.sentinels)
    if limits.masks:
        # The CPU kernel is wrong if one op both removes an axis and adds one, so neither does both.
        yield inside("StridedSlice", ANY_STEP | OPEN_BOUNDS, removal=Removal.REMOVE_BY_INDEX)
        yield inside("StridedSlice", ANY_STEP | OPEN_BOUNDS | Ability.ADDS_AXES)


DIALECT = Dialect(
    "openvino",
    slicers,
    (TargetSplit("VariadicSplit", SplitKind.SIZES), TargetSplit("Split", SplitKind.EQUAL)),
    full_name="OpenVINO",
    spellings={"StridedSlice": StridedSlice},
    repeats=(sk.SIZES, sk.COUNT),
    tested_on="2026.5.1",
    faults=FAULTS,
)

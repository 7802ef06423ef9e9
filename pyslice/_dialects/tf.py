"""Slices and splits as TensorFlow means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Dialect, Limits, TargetOp, TargetSplit
from pyslice._dialects.common.target import ANY_STEP, OPEN_BOUNDS
from pyslice._dialects.faults.tf import FAULTS
from pyslice._enums import Ability, BoundsSupport, Removal, SplitKind

WITH_MASKS = ANY_STEP | OPEN_BOUNDS | Ability.ADDS_AXES
SLICE = TargetOp("Slice", Ability.OPEN_FORWARD | Ability.EVERY_AXIS, BoundsSupport.INSIDE_BOUNDS)


def slicers(limits: Limits, removal: Removal = Removal.REMOVE_BY_INDEX) -> Iterator[TargetOp]:
    if limits.masks:
        yield TargetOp("StridedSlice", WITH_MASKS, removal=removal)
    else:
        yield TargetOp("StridedSlice", ANY_STEP | limits.sentinels | Ability.LEADING_AXES)
    yield SLICE


SPLITS = (
    TargetSplit("SplitV", SplitKind.SIZES),
    TargetSplit("Split", SplitKind.EQUAL),
    TargetSplit("Unpack", SplitKind.EVERY, drops_axis=True),
)
DIALECT = Dialect("tf", slicers, SPLITS, tested_on="2.22.0", faults=FAULTS)

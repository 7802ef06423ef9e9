"""Slices and splits as PyTorch means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Dialect, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.faults.torch import FAULTS
from pyslice._enums import Ability, BoundsSupport, Removal, SplitKind


class Squeeze(Spelling):
    def idiomatic(self, sketch: Sketch) -> Sketch:
        return sketch.with_options(sk.SCALAR_AXIS) if len(sketch.entries) == 1 else sketch


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", Ability.ONE_AXIS | Ability.STRIDES | Ability.OPEN_FORWARD)
    yield TargetOp("Select", Ability.ONE_AXIS, BoundsSupport.NO_BOUNDS, Removal.REMOVE_BY_INDEX)


SPLITS = (
    TargetSplit("Split", SplitKind.SIZES),
    TargetSplit("Split", SplitKind.EVERY),
    TargetSplit("TensorSplit", SplitKind.EQUAL),
    TargetSplit("TensorSplit", SplitKind.BALANCED),
    TargetSplit("TensorSplit", SplitKind.INDICES),
    TargetSplit("Chunk", SplitKind.CHUNKS),
    TargetSplit("Unbind", SplitKind.EVERY, drops_axis=True),
)
DIALECT = Dialect(
    "torch", slicers, SPLITS, spellings={"Squeeze": Squeeze}, tested_on="2.13.0", faults=FAULTS
)

"""Slices and splits as NumPy means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Dialect, Limits, TargetOp, TargetSplit
from pyslice._dialects.common.target import ANY_STEP, OPEN_BOUNDS
from pyslice._enums import Ability, Removal, SplitKind


def slicers(limits: Limits) -> Iterator[TargetOp]:
    abilities = ANY_STEP | OPEN_BOUNDS | Ability.ADDS_AXES
    yield TargetOp("Index", abilities, removal=Removal.REMOVE_BY_INDEX)


SPLITS = (
    TargetSplit("Split", SplitKind.EQUAL),
    TargetSplit("Split", SplitKind.INDICES),
    TargetSplit("ArraySplit", SplitKind.BALANCED),
)
DIALECT = Dialect("numpy", slicers, SPLITS, tested_on="2.4.6")

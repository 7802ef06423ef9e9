"""Slices and splits as JAX means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Dialect, Limits, TargetOp, TargetSplit
from pyslice._dialects.faults.jax import FAULTS
from pyslice._enums import Ability, BoundsMode, BoundsSupport, SplitKind


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", Ability.EVERY_AXIS | Ability.STRIDES, BoundsSupport.INSIDE_BOUNDS)
    yield TargetOp("DynamicSlice", Ability.EVERY_AXIS, bounds_mode=BoundsMode.SLIDING)


DIALECT = Dialect(
    "jax",
    slicers,
    (TargetSplit("Split", SplitKind.SIZES),),
    weakness="jax's slices take a fixed number of elements from every axis",
    tested_on="0.10.2",
    faults=FAULTS,
)

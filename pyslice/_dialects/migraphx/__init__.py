"""Slices and splits as MIGraphX means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Args, Dialect, Limits, Sketch, Spelling, TargetOp
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.migraphx.faults import FAULTS
from pyslice._enums import Ability, BoundsSupport


class Slice(Spelling):
    """MIGraphX omits the axes by giving an empty list."""

    own_options = (sk.NO_AXES,)

    def write(self, sketch: Sketch) -> Args:
        args = super().write(sketch)
        return args | {"axes": args["axes"] or ()}


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", limits.sentinels)
    yield TargetOp("Step", Ability.STRIDES, BoundsSupport.NO_BOUNDS)


DIALECT = Dialect(
    "migraphx",
    slicers,
    full_name="MIGraphX",
    spellings={"Slice": Slice},
    tested_on="7.1.1",
    faults=FAULTS,
)

"""Slices and splits as MIGraphX means them."""

from collections.abc import Iterator

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.dialect import Dialect
from pyslice._dialects.common.sketch import Sketch
from pyslice._dialects.common.spelling import Args, Spelling
from pyslice._dialects.common.target import Limits, TargetOp
from pyslice._enums import Ability, BoundsSupport


class Slice(Spelling):
    own_options = (sk.NO_AXES,)

    def write(self, sketch: Sketch) -> Args:
        args = super().write(sketch)
        return args | {"axes": args["axes"] or ()}


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", limits.sentinels)
    yield TargetOp("Step", Ability.STRIDES, BoundsSupport.NO_BOUNDS)


DIALECT = Dialect("migraphx", slicers, spellings={"Slice": Slice})

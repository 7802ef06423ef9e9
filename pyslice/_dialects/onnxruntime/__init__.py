"""Slices and splits as onnxruntime means them."""

from collections.abc import Iterator

from pyslice._dialects import onnx
from pyslice._dialects.common import Dialect, Limits, TargetOp
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.onnxruntime.faults import FAULTS
from pyslice._enums import Ability


def slicers(limits: Limits) -> Iterator[TargetOp]:
    """Yield ONNX's ways to slice, except that a stop of 2**31 - 1 means an open end."""
    for op in onnx.slicers(limits):
        yield op._replace(abilities=op.abilities | Ability.OPEN_FORWARD, reserved_stop=sk.INT32_MAX)


DIALECT = Dialect(
    "onnxruntime",
    slicers,
    onnx.SPLITS,
    full_name="onnxruntime",
    spellings=onnx.SPELLINGS,
    repeats=(sk.SIZES, sk.COUNT),
    tested_on="1.32.0",
    faults=FAULTS,
)

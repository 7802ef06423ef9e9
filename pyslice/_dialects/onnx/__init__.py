"""Slices and splits as the ONNX specification means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Args, Dialect, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.target import ANY_STEP
from pyslice._dialects.onnx.faults import FAULTS
from pyslice._enums import BoundsMode, SplitKind
from pyslice._pyslice import Op


class Split(Spelling):
    """A sketch's options choose the opset, and whether a count is given beside the sizes."""

    own_options = (sk.OLD_OPSET, sk.SIZES_AND_COUNT)

    def write(self, sketch: Sketch) -> Args:
        args = super().write(sketch)
        if sketch.split_form == sk.SIZES and sk.SIZES_AND_COUNT in sketch.options:
            args["num_outputs"] = len(sketch.split_values)
        return args | {"opset": 13 if sk.OLD_OPSET in sketch.options else 18}


class SplitToSequence(Spelling):
    """`split` may be a list of sizes, one size, or left out."""

    own_options = (sk.NO_KEEPDIMS,)

    def _split_forms(self) -> tuple[str, ...]:
        return (sk.UNSAID, sk.SIZES, sk.SIZE)

    def write(self, sketch: Sketch) -> Args:
        return super().write(sketch) | {"keepdims": int(sk.NO_KEEPDIMS not in sketch.options)}

    def ignored(self, op: Op) -> Iterator[str]:
        if op.args["keepdims"] == 0 and op.args["split"] is not None:
            yield "keepdims = 0 is ignored, because split is given."


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", ANY_STEP | limits.sentinels, bounds_mode=BoundsMode.CLAMPED_INSIDE)


# onnxruntime shares these descriptions.
SPLITS = (
    TargetSplit("Split", SplitKind.SIZES),
    TargetSplit("Split", SplitKind.CEILING),
    TargetSplit("Split", SplitKind.EQUAL),
    TargetSplit("Split", SplitKind.EQUAL, (sk.OLD_OPSET,)),
    TargetSplit("SplitToSequence", SplitKind.EVERY),
    TargetSplit("SplitToSequence", SplitKind.SIZES),
    TargetSplit("SplitToSequence", SplitKind.EVERY, (sk.NO_KEEPDIMS,), drops_axis=True),
)
SPELLINGS = {"Split": Split, "SplitToSequence": SplitToSequence}
DIALECT = Dialect(
    "onnx",
    slicers,
    SPLITS,
    full_name="the ONNX specification",
    spellings=SPELLINGS,
    tested_on="1.24.0",
    faults=FAULTS,
    graph_functions={
        "audit": "pyslice._graphs.onnx.audit",
        "equivalent": "pyslice._graphs.onnx.verify",
        "from_model": "pyslice._graphs.onnx.model",
        "from_node": "pyslice._graphs.onnx.read",
        "shapes": "pyslice._graphs.onnx.model",
        "to_model": "pyslice._graphs.onnx.write",
        "to_nodes": "pyslice._graphs.onnx.write",
    },
)

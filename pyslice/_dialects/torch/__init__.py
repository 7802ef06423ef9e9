"""Slices and splits as PyTorch means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Dialect, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.calls import Call, call, subscript_on_axis
from pyslice._dialects.torch.faults import FAULTS
from pyslice._enums import Ability, BoundsSupport, Removal, SplitKind
from pyslice._index import short_slice
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args


class Squeeze(Spelling):
    def idiomatic(self, sketch: Sketch) -> Sketch:
        """Write a lone axis as a number: `x.squeeze(0)`, and not `x.squeeze([0])`."""
        return sketch.with_options(sk.SCALAR_AXIS) if len(sketch.entries) == 1 else sketch


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", Ability.ONE_AXIS | Ability.STRIDES | Ability.OPEN_FORWARD)
    yield TargetOp("Select", Ability.ONE_AXIS, BoundsSupport.NO_BOUNDS, Removal.REMOVE_BY_INDEX)


_SPLITS = (
    TargetSplit("Split", SplitKind.SIZES),
    TargetSplit("Split", SplitKind.EVERY),
    TargetSplit("TensorSplit", SplitKind.EQUAL),
    TargetSplit("TensorSplit", SplitKind.BALANCED),
    TargetSplit("TensorSplit", SplitKind.INDICES),
    TargetSplit("Chunk", SplitKind.CHUNKS),
    TargetSplit("Unbind", SplitKind.EVERY, drops_axis=True),
)


_SPLIT_METHODS = {"Split": ".split", "Chunk": ".chunk", "TensorSplit": ".tensor_split"}


def _calls(op: Op) -> list[Call]:
    args = term_args(op)
    match op.name:
        case "Slice":
            bounds = short_slice(args["start"], args["end"], args["step"])
            return [subscript_on_axis(args["dim"], bounds, "dim")]
        case "Select":
            return [subscript_on_axis(args["dim"], args["index"], "dim")]
        case "Narrow":
            return [call(".narrow", args["dim"], args["start"], args["length"])]
        case "Flip":
            return [call(".flip", *args["dims"])] if args["dims"] else []
        case "Squeeze":
            return [call(".squeeze") if args["dim"] is None else call(".squeeze", args["dim"])]
        case "Unsqueeze":
            return [call(".unsqueeze", args["dim"])]
        case "Unbind":
            return [call(".unbind", args["dim"])]
    pieces, dim = args.values()
    return [call(_SPLIT_METHODS[op.name], pieces, dim=dim or None)]


DIALECT = Dialect(
    "torch",
    slicers,
    _SPLITS,
    full_name="PyTorch",
    spellings={"Squeeze": Squeeze},
    tested_on="2.13.0",
    faults=FAULTS,
    calls=_calls,
    tensor_classes=[("torch", "Tensor")],
    graph_functions={"from_node": "pyslice._graphs.torch"},
)

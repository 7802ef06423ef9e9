"""Slices and splits as TensorFlow means them."""

from collections.abc import Iterator

from pyslice._dialects import spelling_of
from pyslice._dialects.common import Dialect, Entry, Limits, TargetOp, TargetSplit
from pyslice._dialects.common.calls import Call, call, subscript_call
from pyslice._dialects.common.sketch import BasicEntry
from pyslice._dialects.common.target import ANY_STEP, OPEN_BOUNDS
from pyslice._dialects.tf.faults import FAULTS
from pyslice._enums import Ability, BoundsSupport, Removal, SplitKind
from pyslice._index import short_slice
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args

# nd4j and tflite follow TensorFlow, and build on these descriptions.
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


def _calls(op: Op) -> list[Call]:
    args = term_args(op)
    match op.name:
        case "StridedSlice":  # A subscript makes exactly this op.
            entries = spelling_of(op).entries_of(op, 0)
            return [subscript_call([_index(entry) for entry in entries])]
        case "Slice":
            return [call("tf.slice", args["begin"], args["size"])] if args["begin"] else []
        case "SplitV":
            return [call("tf.split", args["size_splits"], axis=args["axis"] or None)]
        case "Split":
            return [call("tf.split", args["num_split"], axis=args["axis"] or None)]
        case "Unpack":
            return [call("tf.unstack", num=args["num"], axis=args["axis"] or None)]
        case "Squeeze":
            return [call("tf.squeeze", axis=args["axis"] or None)]
        case "ExpandDims":
            return [call("tf.expand_dims", axis=args["axis"])]
    return [call("tf.reverse", axis=args["axis"])] if args["axis"] else []


def _index(entry: Entry) -> BasicEntry:
    index = entry.as_index()
    return short_slice(index.start, index.stop, index.step) if isinstance(index, slice) else index


DIALECT = Dialect(
    "tf",
    slicers,
    SPLITS,
    full_name="TensorFlow",
    tested_on="2.22.0",
    faults=FAULTS,
    calls=_calls,
    tensor_classes=[("tensorflow", "Tensor"), ("tensorflow", "Variable")],
    graph_functions={"from_node": "pyslice._graphs.tf"},
)

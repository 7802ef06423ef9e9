"""TensorFlow's ops as code."""

from typing import Any

from pyslice._dialects import spelling_of
from pyslice._dialects.code.calls import Call, call, range_of, subscript
from pyslice._dialects.common import Entry
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args


def calls(op: Op) -> list[Call]:
    args = term_args(op)
    match op.name:
        case "StridedSlice":  # which is what the brackets make
            return [subscript([_index(entry) for entry in spelling_of(op).entries_of(op, 0)])]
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


def _index(entry: Entry) -> Any:
    index = entry.as_index()
    return range_of(index.start, index.stop, index.step) if isinstance(index, slice) else index

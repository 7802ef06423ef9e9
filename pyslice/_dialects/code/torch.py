"""PyTorch's ops as code."""

from pyslice._dialects.code.calls import Call, call, on_axis, range_of
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args

_SPLITS = {"Split": ".split", "Chunk": ".chunk", "TensorSplit": ".tensor_split"}


def calls(op: Op) -> list[Call]:
    args = term_args(op)
    match op.name:
        case "Slice":
            return [on_axis(args["dim"], range_of(args["start"], args["end"], args["step"]), "dim")]
        case "Select":
            return [on_axis(args["dim"], args["index"], "dim")]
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
    return [call(_SPLITS[op.name], pieces, dim=dim or None)]

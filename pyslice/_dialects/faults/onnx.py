"""Where the onnx package departs from its dialect."""

from pyslice._dialects.common.fault import Example, Fault, Use
from pyslice._pyslice import constructors
from pyslice._shapes.reasoning import equivalent


def _differs_from_numpy(use: Use) -> bool:
    for _, (_, start, stop, step, _), _, dim, _ in use.ranges:
        if step < 0 and start < -1:
            specified = constructors["onnx"]["Slice"]([start], [stop], [0], [step])
            evaluated = constructors["numpy"]["Index"](slice(start, stop, step))
            if not equivalent(specified, evaluated, (dim,)):
                return True
    return False


FAULTS = (
    Fault(
        "start_clamp",
        "The reference evaluator clamps a negative step's start as NumPy does, against the "
        "specification and ONNX's own shape inference.",
        Example("Slice", (1,), {"starts": [-2], "ends": [-3], "axes": [0], "steps": [-1]}),
        strikes=_differs_from_numpy,
        advice="onnxruntime follows the specification: translate to it, or use ps.onnx.to_nodes.",
    ),
    Fault(
        "negative_last_size",
        "Neither the evaluator nor shape inference notices that the last size is negative.",
        Example("Split", (1,), {"num_outputs": 3, "axis": 0, "opset": 18}),
    ),
)

"""The known bugs in which the onnx package departs from its dialect."""

from pyslice._dialects.common.fault import Example, Fault, Use
from pyslice._terms.algebra import Condition, all_of, any_of, at_least, maximum


def _differs_from_numpy(use: Use) -> Condition:
    """Return the condition that both bounds of a backward range lie before element 0.

    ONNX then takes that element, and NumPy takes none.
    """
    conditions = []
    for _, entry, axis, _, _ in use.ranges:
        if entry.step < 0:
            before = -maximum(use.shortest(axis), 1) - 1
            are_before = (at_least(before, entry.start), at_least(before, entry.stop))
            conditions.append(all_of(at_least(use.longest(axis), 1), *are_before))
    return any_of(*conditions)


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

"""The known bugs in which onnxruntime departs from its dialect."""

from pyslice._dialects.common.fault import Example, Fault
from pyslice._terms.algebra import Term

FAULTS = (
    Fault(
        "keepdims",
        "`keepdims=0` is obeyed beside a scalar `split`, where the specification ignores it. "
        "Unless every piece has one element, the kernel then fails.",
        Example("SplitToSequence", (2,), {"split": 1, "axis": 0, "keepdims": 0}),
        strikes=lambda use: isinstance(use.args["split"], Term) and use.args["keepdims"] == 0,
    ),
    Fault(
        "empty_split",
        "An empty `split` is taken for a missing one.",
        Example("SplitToSequence", (2,), {"split": [], "axis": 0, "keepdims": 1}),
    ),
)

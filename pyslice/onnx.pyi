from typing import Self, SupportsIndex, final

from pyslice._graphs.onnx_read import from_node
from pyslice._graphs.onnx_write import to_model, to_nodes
from pyslice._stubs.dialects import Int, Ints, SliceOp, SplitOp

__all__ = [
    "Slice",
    "Split",
    "SplitToSequence",
    "Squeeze",
    "Unsqueeze",
    "from_node",
    "to_model",
    "to_nodes",
]

@final
class Slice(SliceOp):
    def __new__(
        cls, starts: Ints, ends: Ints, axes: Ints | None = None, steps: Ints | None = None
    ) -> Self: ...

@final
class Split(SplitOp):
    def __new__(
        cls,
        split: Ints | None = None,
        *,
        axis: Int = 0,
        num_outputs: Int | None = None,
        opset: SupportsIndex = 18,
    ) -> Self: ...

@final
class SplitToSequence(SplitOp):
    def __new__(
        cls, split: Int | Ints | None = None, *, axis: Int = 0, keepdims: SupportsIndex = 1
    ) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, axes: Ints | None = None) -> Self: ...

@final
class Unsqueeze(SliceOp):
    def __new__(cls, axes: Ints) -> Self: ...

from typing import Self, final

from pyslice._graphs.tf_read import from_node
from pyslice._stubs.dialects import Int, Ints, Mask, SliceOp, SplitOp

__all__ = [
    "ExpandDims",
    "ReverseV2",
    "Slice",
    "Split",
    "SplitV",
    "Squeeze",
    "StridedSlice",
    "Unpack",
    "from_node",
]

@final
class StridedSlice(SliceOp):
    def __new__(
        cls,
        begin: Ints,
        end: Ints,
        strides: Ints | None = None,
        *,
        begin_mask: Mask = 0,
        end_mask: Mask = 0,
        ellipsis_mask: Mask = 0,
        new_axis_mask: Mask = 0,
        shrink_axis_mask: Mask = 0,
    ) -> Self: ...

@final
class Slice(SliceOp):
    def __new__(cls, begin: Ints, size: Ints) -> Self: ...

@final
class SplitV(SplitOp):
    def __new__(cls, size_splits: Ints, axis: Int = 0) -> Self: ...

@final
class Split(SplitOp):
    def __new__(cls, num_split: Int, axis: Int = 0) -> Self: ...

@final
class Unpack(SplitOp):
    def __new__(cls, num: Int | None = None, axis: Int = 0) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, axis: Ints = ()) -> Self: ...

@final
class ExpandDims(SliceOp):
    def __new__(cls, axis: Int) -> Self: ...

@final
class ReverseV2(SliceOp):
    def __new__(cls, axis: Ints) -> Self: ...

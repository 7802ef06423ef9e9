from typing import Self, final

from pyslice._stubs.dialects import Int, Ints, SliceOp, SplitOp

__all__ = ["DynamicSlice", "ExpandDims", "Rev", "Slice", "Split", "Squeeze"]

@final
class Slice(SliceOp):
    def __new__(
        cls, start_indices: Ints, limit_indices: Ints, strides: Ints | None = None
    ) -> Self: ...

@final
class DynamicSlice(SliceOp):
    def __new__(cls, start_indices: Ints, slice_sizes: Ints) -> Self: ...

@final
class Rev(SliceOp):
    def __new__(cls, dimensions: Ints) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, dimensions: Ints) -> Self: ...

@final
class ExpandDims(SliceOp):
    def __new__(cls, dimensions: Ints) -> Self: ...

@final
class Split(SplitOp):
    def __new__(cls, sizes: Ints, axis: Int = 0) -> Self: ...

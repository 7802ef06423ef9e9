from typing import Self, final

from pyslice._stubs.dialects import LooseInt, LooseInts, SliceOp, SplitOp

__all__ = ["ExpandDims", "Reverse", "Slice", "Split", "SplitV", "Squeeze", "StridedSlice"]

@final
class StridedSlice(SliceOp):
    def __new__(
        cls,
        iargs: LooseInts,
        begin: LooseInts | None = None,
        end: LooseInts | None = None,
        strides: LooseInts | None = None,
    ) -> Self: ...

@final
class Slice(SliceOp):
    def __new__(cls, begin: LooseInts, size: LooseInts) -> Self: ...

@final
class SplitV(SplitOp):
    def __new__(cls, sizes: LooseInts, axis: LooseInt = 0) -> Self: ...

@final
class Split(SplitOp):
    def __new__(cls, num_split: LooseInt, axis: LooseInt = 0) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, axis: LooseInts = ()) -> Self: ...

@final
class ExpandDims(SliceOp):
    def __new__(cls, axis: LooseInt) -> Self: ...

@final
class Reverse(SliceOp):
    def __new__(cls, axis: LooseInts) -> Self: ...

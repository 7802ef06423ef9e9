from typing import Self, final

from pyslice._stubs.dialects import BasicIndex, Int, Ints, SliceOp, SplitOp

__all__ = ["ArraySplit", "ExpandDims", "Flip", "Index", "Split", "Squeeze"]

@final
class Index(SliceOp):
    def __new__(cls, index: BasicIndex) -> Self: ...

@final
class Split(SplitOp):
    def __new__(cls, indices_or_sections: Int | Ints, axis: Int = 0) -> Self: ...

@final
class ArraySplit(SplitOp):
    def __new__(cls, indices_or_sections: Int | Ints, axis: Int = 0) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, axis: Int | Ints | None = None) -> Self: ...

@final
class ExpandDims(SliceOp):
    def __new__(cls, axis: Int | Ints) -> Self: ...

@final
class Flip(SliceOp):
    def __new__(cls, axis: Int | Ints | None = None) -> Self: ...

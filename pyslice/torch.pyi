from typing import Self, final

from pyslice._stubs.dialects import Int, Ints, SliceOp, SplitOp

__all__ = [
    "Chunk",
    "Flip",
    "Narrow",
    "Select",
    "Slice",
    "Split",
    "Squeeze",
    "TensorSplit",
    "Unbind",
    "Unsqueeze",
]

@final
class Slice(SliceOp):
    def __new__(
        cls, dim: Int = 0, start: Int | None = None, end: Int | None = None, step: Int = 1
    ) -> Self: ...

@final
class Narrow(SliceOp):
    def __new__(cls, dim: Int, start: Int, length: Int) -> Self: ...

@final
class Select(SliceOp):
    def __new__(cls, dim: Int, index: Int) -> Self: ...

@final
class Flip(SliceOp):
    def __new__(cls, dims: Ints) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, dim: Int | Ints | None = None) -> Self: ...

@final
class Unsqueeze(SliceOp):
    def __new__(cls, dim: Int) -> Self: ...

@final
class Split(SplitOp):
    def __new__(cls, split_size_or_sections: Int | Ints, dim: Int = 0) -> Self: ...

@final
class Chunk(SplitOp):
    def __new__(cls, chunks: Int, dim: Int = 0) -> Self: ...

@final
class TensorSplit(SplitOp):
    def __new__(cls, indices_or_sections: Int | Ints, dim: Int = 0) -> Self: ...

@final
class Unbind(SplitOp):
    def __new__(cls, dim: Int = 0) -> Self: ...

from typing import Self, final

from pyslice._stubs.dialects import Int, Ints, Mask, SliceOp, SplitOp

__all__ = ["Reverse", "Slice", "Split", "Squeeze", "StridedSlice", "Unsqueeze", "VariadicSplit"]

@final
class StridedSlice(SliceOp):
    def __new__(
        cls,
        begin: Ints,
        end: Ints,
        strides: Ints | None = None,
        *,
        begin_mask: Mask = (),
        end_mask: Mask = (),
        new_axis_mask: Mask = (),
        shrink_axis_mask: Mask = (),
        ellipsis_mask: Mask = (),
    ) -> Self: ...

@final
class Slice(SliceOp):
    def __new__(cls, start: Ints, stop: Ints, step: Ints, axes: Ints | None = None) -> Self: ...

@final
class VariadicSplit(SplitOp):
    def __new__(cls, axis: Int, split_lengths: Ints) -> Self: ...

@final
class Split(SplitOp):
    def __new__(cls, axis: Int, num_splits: Int) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, axes: Ints | None = None) -> Self: ...

@final
class Unsqueeze(SliceOp):
    def __new__(cls, axes: Ints) -> Self: ...

@final
class Reverse(SliceOp):
    def __new__(cls, axis: Ints) -> Self: ...

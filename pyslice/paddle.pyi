from typing import Self, final

from pyslice._stubs.dialects import Int, Ints, SliceOp, SplitOp

__all__ = ["Flip", "Slice", "Split", "Squeeze", "StridedSlice", "Unsqueeze"]

@final
class StridedSlice(SliceOp):
    def __new__(
        cls,
        axes: Ints,
        starts: Ints,
        ends: Ints,
        strides: Ints,
        *,
        infer_flags: Ints | None = None,
        decrease_axis: Ints = (),
    ) -> Self: ...

@final
class Slice(SliceOp):
    def __new__(
        cls,
        axes: Ints,
        starts: Ints,
        ends: Ints,
        *,
        infer_flags: Ints | None = None,
        decrease_axis: Ints = (),
    ) -> Self: ...

@final
class Split(SplitOp):
    def __new__(cls, num_or_sections: Int | Ints, axis: Int = 0) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, axis: Int | Ints | None = None) -> Self: ...

@final
class Unsqueeze(SliceOp):
    def __new__(cls, axis: Int | Ints) -> Self: ...

@final
class Flip(SliceOp):
    def __new__(cls, axis: Int | Ints) -> Self: ...

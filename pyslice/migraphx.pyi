from typing import Self, final

from pyslice._stubs.dialects import Ints, SliceOp

__all__ = ["Reverse", "Slice", "Squeeze", "Step", "Unsqueeze"]

@final
class Slice(SliceOp):
    def __new__(cls, axes: Ints, starts: Ints, ends: Ints) -> Self: ...

@final
class Step(SliceOp):
    def __new__(cls, axes: Ints, steps: Ints) -> Self: ...

@final
class Squeeze(SliceOp):
    def __new__(cls, axes: Ints = ()) -> Self: ...

@final
class Unsqueeze(SliceOp):
    def __new__(cls, axes: Ints) -> Self: ...

@final
class Reverse(SliceOp):
    def __new__(cls, axes: Ints) -> Self: ...

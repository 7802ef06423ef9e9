# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, LooseInts

__all__ = ["ExpandDims", "Reverse", "Slice", "Split", "SplitV", "Squeeze", "StridedSlice"]

@final
class StridedSlice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls,
        iargs: LooseInts,
        begin: LooseInts | None = None,
        end: LooseInts | None = None,
        strides: LooseInts | None = None,
    ) -> StridedSlice[Certain]: ...
    @overload
    def __new__(
        cls,
        iargs: LooseInts[Unknown | Expression],
        begin: LooseInts[Unknown | Expression] | None = None,
        end: LooseInts[Unknown | Expression] | None = None,
        strides: LooseInts[Unknown] | None = None,
    ) -> StridedSlice[Uncertain]: ...

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, begin: LooseInts, size: LooseInts) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls, begin: LooseInts[Unknown | Expression], size: LooseInts[Unknown | Expression]
    ) -> Slice[Uncertain]: ...
    @overload
    @classmethod
    def from_iargs(cls, iargs: LooseInts) -> Slice[Certain]: ...
    @overload
    @classmethod
    def from_iargs(cls, iargs: LooseInts[Unknown | Expression]) -> Slice[Uncertain]: ...

@final
class SplitV(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, sizes: LooseInts, axis: LooseInts = 0) -> SplitV[Certain]: ...
    @overload
    def __new__(
        cls, sizes: LooseInts[Unknown | Expression], axis: LooseInts[Unknown] = 0
    ) -> SplitV[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, num_split: LooseInts, axis: LooseInts = 0) -> Split[Certain]: ...
    @overload
    def __new__(
        cls, num_split: LooseInts[Unknown], axis: LooseInts[Unknown] = 0
    ) -> Split[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: LooseInts = ()) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, axis: LooseInts[Unknown] = ()) -> Squeeze[Uncertain]: ...

@final
class ExpandDims(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: LooseInts) -> ExpandDims[Certain]: ...
    @overload
    def __new__(cls, axis: LooseInts[Unknown]) -> ExpandDims[Uncertain]: ...

@final
class Reverse(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: LooseInts) -> Reverse[Certain]: ...
    @overload
    def __new__(cls, axis: LooseInts[Unknown]) -> Reverse[Uncertain]: ...

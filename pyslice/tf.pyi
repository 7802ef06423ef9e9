# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._graphs.tf import from_node
from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, Int, Ints, Mask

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
class StridedSlice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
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
    ) -> StridedSlice[Certain]: ...
    @overload
    def __new__(
        cls,
        begin: Ints[Unknown | Expression],
        end: Ints[Unknown | Expression],
        strides: Ints[Unknown] | None = None,
        *,
        begin_mask: Mask = 0,
        end_mask: Mask = 0,
        ellipsis_mask: Mask = 0,
        new_axis_mask: Mask = 0,
        shrink_axis_mask: Mask = 0,
    ) -> StridedSlice[Uncertain]: ...

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, begin: Ints, size: Ints) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls, begin: Ints[Unknown | Expression], size: Ints[Unknown | Expression]
    ) -> Slice[Uncertain]: ...

@final
class SplitV(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, size_splits: Ints, axis: Int = 0) -> SplitV[Certain]: ...
    @overload
    def __new__(
        cls, size_splits: Ints[Unknown | Expression], axis: Int[Unknown] = 0
    ) -> SplitV[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, num_split: Int, axis: Int = 0) -> Split[Certain]: ...
    @overload
    def __new__(cls, num_split: Int[Unknown], axis: Int[Unknown] = 0) -> Split[Uncertain]: ...

@final
class Unpack(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, num: Int | None = None, axis: Int = 0) -> Unpack[Certain]: ...
    @overload
    def __new__(
        cls, num: Int[Unknown] | None = None, axis: Int[Unknown] = 0
    ) -> Unpack[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Ints = ()) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, axis: Ints[Unknown] = ()) -> Squeeze[Uncertain]: ...

@final
class ExpandDims(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int) -> ExpandDims[Certain]: ...
    @overload
    def __new__(cls, axis: Int[Unknown]) -> ExpandDims[Uncertain]: ...

@final
class ReverseV2(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Ints) -> ReverseV2[Certain]: ...
    @overload
    def __new__(cls, axis: Ints[Unknown]) -> ReverseV2[Uncertain]: ...

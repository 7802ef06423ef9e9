# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, Int, Ints

__all__ = ["DynamicSlice", "ExpandDims", "Rev", "Slice", "Split", "Squeeze"]

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls, start_indices: Ints, limit_indices: Ints, strides: Ints | None = None
    ) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls,
        start_indices: Ints[Unknown | Expression],
        limit_indices: Ints[Unknown | Expression],
        strides: Ints[Unknown] | None = None,
    ) -> Slice[Uncertain]: ...

@final
class DynamicSlice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, start_indices: Ints, slice_sizes: Ints) -> DynamicSlice[Certain]: ...
    @overload
    def __new__(
        cls, start_indices: Ints[Unknown | Expression], slice_sizes: Ints[Unknown | Expression]
    ) -> DynamicSlice[Uncertain]: ...

@final
class Rev(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dimensions: Ints) -> Rev[Certain]: ...
    @overload
    def __new__(cls, dimensions: Ints[Unknown]) -> Rev[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dimensions: Ints) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, dimensions: Ints[Unknown]) -> Squeeze[Uncertain]: ...

@final
class ExpandDims(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dimensions: Ints) -> ExpandDims[Certain]: ...
    @overload
    def __new__(cls, dimensions: Ints[Unknown]) -> ExpandDims[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, sizes: Ints, axis: Int = 0) -> Split[Certain]: ...
    @overload
    def __new__(
        cls, sizes: Ints[Unknown | Expression], axis: Int[Unknown] = 0
    ) -> Split[Uncertain]: ...

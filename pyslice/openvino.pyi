# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, Int, Ints, Mask

__all__ = ["Reverse", "Slice", "Split", "Squeeze", "StridedSlice", "Unsqueeze", "VariadicSplit"]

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
        begin_mask: Mask = (),
        end_mask: Mask = (),
        new_axis_mask: Mask = (),
        shrink_axis_mask: Mask = (),
        ellipsis_mask: Mask = (),
    ) -> StridedSlice[Certain]: ...
    @overload
    def __new__(
        cls,
        begin: Ints[Unknown | Expression],
        end: Ints[Unknown | Expression],
        strides: Ints[Unknown] | None = None,
        *,
        begin_mask: Mask = (),
        end_mask: Mask = (),
        new_axis_mask: Mask = (),
        shrink_axis_mask: Mask = (),
        ellipsis_mask: Mask = (),
    ) -> StridedSlice[Uncertain]: ...

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls, start: Ints, stop: Ints, step: Ints, axes: Ints | None = None
    ) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls,
        start: Ints[Unknown | Expression],
        stop: Ints[Unknown | Expression],
        step: Ints[Unknown],
        axes: Ints[Unknown] | None = None,
    ) -> Slice[Uncertain]: ...

@final
class VariadicSplit(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int, split_lengths: Ints) -> VariadicSplit[Certain]: ...
    @overload
    def __new__(
        cls, axis: Int[Unknown], split_lengths: Ints[Unknown | Expression]
    ) -> VariadicSplit[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int, num_splits: Int) -> Split[Certain]: ...
    @overload
    def __new__(cls, axis: Int[Unknown], num_splits: Int[Unknown]) -> Split[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axes: Ints | None = None) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, axes: Ints[Unknown] | None = None) -> Squeeze[Uncertain]: ...

@final
class Unsqueeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axes: Ints) -> Unsqueeze[Certain]: ...
    @overload
    def __new__(cls, axes: Ints[Unknown]) -> Unsqueeze[Uncertain]: ...

@final
class Reverse(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Ints) -> Reverse[Certain]: ...
    @overload
    def __new__(cls, axis: Ints[Unknown]) -> Reverse[Uncertain]: ...

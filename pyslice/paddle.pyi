# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, Int, Ints

__all__ = ["Flip", "Slice", "Split", "Squeeze", "StridedSlice", "Unsqueeze"]

@final
class StridedSlice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls,
        axes: Ints,
        starts: Ints,
        ends: Ints,
        strides: Ints,
        *,
        infer_flags: Ints | None = None,
        decrease_axis: Ints = (),
    ) -> StridedSlice[Certain]: ...
    @overload
    def __new__(
        cls,
        axes: Ints[Unknown],
        starts: Ints[Unknown | Expression],
        ends: Ints[Unknown | Expression],
        strides: Ints[Unknown],
        *,
        infer_flags: Ints[Unknown] | None = None,
        decrease_axis: Ints[Unknown] = (),
    ) -> StridedSlice[Uncertain]: ...

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls,
        axes: Ints,
        starts: Ints,
        ends: Ints,
        *,
        infer_flags: Ints | None = None,
        decrease_axis: Ints = (),
    ) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls,
        axes: Ints[Unknown],
        starts: Ints[Unknown | Expression],
        ends: Ints[Unknown | Expression],
        *,
        infer_flags: Ints[Unknown] | None = None,
        decrease_axis: Ints[Unknown] = (),
    ) -> Slice[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, num_or_sections: Int | Ints, axis: Int = 0) -> Split[Certain]: ...
    @overload
    def __new__(
        cls, num_or_sections: Int | Ints[Unknown | Expression], axis: Int[Unknown] = 0
    ) -> Split[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int | Ints | None = None) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, axis: Int | Ints[Unknown] | None = None) -> Squeeze[Uncertain]: ...

@final
class Unsqueeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int | Ints) -> Unsqueeze[Certain]: ...
    @overload
    def __new__(cls, axis: Int | Ints[Unknown]) -> Unsqueeze[Uncertain]: ...

@final
class Flip(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int | Ints) -> Flip[Certain]: ...
    @overload
    def __new__(cls, axis: Int | Ints[Unknown]) -> Flip[Uncertain]: ...

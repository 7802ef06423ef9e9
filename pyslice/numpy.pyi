# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import BasicIndex, Expression, Int, Ints

__all__ = ["ArraySplit", "ExpandDims", "Flip", "Index", "Split", "Squeeze"]

@final
class Index(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, index: BasicIndex) -> Index[Certain]: ...
    @overload
    def __new__(cls, index: BasicIndex[Unknown | Expression]) -> Index[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, indices_or_sections: Int | Ints, axis: Int = 0) -> Split[Certain]: ...
    @overload
    def __new__(
        cls, indices_or_sections: Int | Ints[Unknown | Expression], axis: Int[Unknown] = 0
    ) -> Split[Uncertain]: ...

@final
class ArraySplit(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, indices_or_sections: Int | Ints, axis: Int = 0) -> ArraySplit[Certain]: ...
    @overload
    def __new__(
        cls, indices_or_sections: Int | Ints[Unknown | Expression], axis: Int[Unknown] = 0
    ) -> ArraySplit[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int | Ints | None = None) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, axis: Int | Ints[Unknown] | None = None) -> Squeeze[Uncertain]: ...

@final
class ExpandDims(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int | Ints) -> ExpandDims[Certain]: ...
    @overload
    def __new__(cls, axis: Int | Ints[Unknown]) -> ExpandDims[Uncertain]: ...

@final
class Flip(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axis: Int | Ints | None = None) -> Flip[Certain]: ...
    @overload
    def __new__(cls, axis: Int | Ints[Unknown] | None = None) -> Flip[Uncertain]: ...

# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._pyslice import Certain, SliceOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, Ints

__all__ = ["Reverse", "Slice", "Squeeze", "Step", "Unsqueeze"]

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axes: Ints, starts: Ints, ends: Ints) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls,
        axes: Ints[Unknown],
        starts: Ints[Unknown | Expression],
        ends: Ints[Unknown | Expression],
    ) -> Slice[Uncertain]: ...

@final
class Step(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axes: Ints, steps: Ints) -> Step[Certain]: ...
    @overload
    def __new__(cls, axes: Ints[Unknown], steps: Ints[Unknown]) -> Step[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, axes: Ints = ()) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, axes: Ints[Unknown] = ()) -> Squeeze[Uncertain]: ...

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
    def __new__(cls, axes: Ints) -> Reverse[Certain]: ...
    @overload
    def __new__(cls, axes: Ints[Unknown]) -> Reverse[Uncertain]: ...

# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._graphs.torch import from_node
from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, Int, Ints

__all__ = [
    "Chunk",
    "Flip",
    "Narrow",
    "Select",
    "Slice",
    "Split",
    "Squeeze",
    "TensorSplit",
    "Unbind",
    "Unsqueeze",
    "from_node",
]

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls, dim: Int = 0, start: Int | None = None, end: Int | None = None, step: Int = 1
    ) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls,
        dim: Int[Unknown] = 0,
        start: Int[Unknown | Expression] | None = None,
        end: Int[Unknown | Expression] | None = None,
        step: Int[Unknown] = 1,
    ) -> Slice[Uncertain]: ...

@final
class Narrow(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dim: Int, start: Int, length: Int) -> Narrow[Certain]: ...
    @overload
    def __new__(
        cls, dim: Int[Unknown], start: Int[Unknown | Expression], length: Int[Unknown | Expression]
    ) -> Narrow[Uncertain]: ...

@final
class Select(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dim: Int, index: Int) -> Select[Certain]: ...
    @overload
    def __new__(cls, dim: Int[Unknown], index: Int[Unknown | Expression]) -> Select[Uncertain]: ...

@final
class Flip(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dims: Ints) -> Flip[Certain]: ...
    @overload
    def __new__(cls, dims: Ints[Unknown]) -> Flip[Uncertain]: ...

@final
class Squeeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dim: Int | Ints | None = None) -> Squeeze[Squeezing]: ...
    @overload
    def __new__(cls, dim: Int | Ints[Unknown] | None = None) -> Squeeze[Uncertain]: ...

@final
class Unsqueeze(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dim: Int) -> Unsqueeze[Certain]: ...
    @overload
    def __new__(cls, dim: Int[Unknown]) -> Unsqueeze[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, split_size_or_sections: Int | Ints, dim: Int = 0) -> Split[Certain]: ...
    @overload
    def __new__(
        cls, split_size_or_sections: Int | Ints[Unknown | Expression], dim: Int[Unknown] = 0
    ) -> Split[Uncertain]: ...

@final
class Chunk(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, chunks: Int, dim: Int = 0) -> Chunk[Certain]: ...
    @overload
    def __new__(cls, chunks: Int[Unknown], dim: Int[Unknown] = 0) -> Chunk[Uncertain]: ...

@final
class TensorSplit(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, indices_or_sections: Int | Ints, dim: Int = 0) -> TensorSplit[Certain]: ...
    @overload
    def __new__(
        cls, indices_or_sections: Int | Ints[Unknown | Expression], dim: Int[Unknown] = 0
    ) -> TensorSplit[Uncertain]: ...

@final
class Unbind(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(cls, dim: Int = 0) -> Unbind[Certain]: ...
    @overload
    def __new__(cls, dim: Int[Unknown] = 0) -> Unbind[Uncertain]: ...

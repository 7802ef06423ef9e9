"""The types of the dialects' arguments."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias

from pyslice._pyslice import Op, Unknown

class Tensor(Protocol):
    def __array__(self) -> Any: ...

Int: TypeAlias = SupportsIndex | Unknown
Ints: TypeAlias = Sequence[Int] | Tensor | Unknown
LooseInt: TypeAlias = Int | SupportsFloat
LooseInts: TypeAlias = Ints | LooseInt | Sequence[LooseInt] | Sequence[Sequence[LooseInt]]
Mask: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | Tensor
Entry: TypeAlias = Int | slice | EllipsisType | None
BasicIndex: TypeAlias = str | Entry | tuple[Entry, ...]

SliceOp: TypeAlias = Op
SplitOp: TypeAlias = Op

"""These aliases describe the arguments that the public calls accept."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Literal, Never, Protocol, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
from typing_extensions import Buffer, TypeVar

from pyslice._shapes.dims import Dim

class _HasArray(Protocol):
    def __array__(self) -> object: ...

class _HasArrayInterface(Protocol):
    @property
    def __array_interface__(self) -> object: ...

class _HasDLPack(Protocol):
    def __dlpack__(self) -> object: ...

# Dask need not be installed, so its arrays are known by their methods.
class _DaskArray(Protocol):
    def __dask_graph__(self) -> object: ...
    def compute_chunk_sizes(self) -> object: ...

Tensor: TypeAlias = _HasArray | _HasDLPack
NotDask: TypeAlias = _HasDLPack | Sequence[object] | Buffer | complex | np.generic | None
_Destination: TypeAlias = Tensor | _HasArrayInterface | Buffer

Dask = TypeVar("Dask", bound=_DaskArray)
Out = TypeVar("Out", bound=_Destination)
Outs = TypeVar("Outs", bound=Sequence[_Destination])
OutOrOuts = TypeVar("OutOrOuts", bound=_Destination | Sequence[_Destination])
Scalar = TypeVar("Scalar", bound=np.generic)

Order: TypeAlias = Literal["C", "F", "A"]
ShapeLike: TypeAlias = Sequence[SupportsIndex] | Tensor
DimsLike: TypeAlias = Sequence[object] | Tensor  # mypy takes ["batch", 3] for a list of objects.

# In an op's arguments, `Ints[Unknown]` may be or hold ps.UNKNOWN, and a plain `Ints` may not.
_Also = TypeVar("_Also", default=Never)
Expression: TypeAlias = str | Dim
Int: TypeAlias = SupportsIndex | _Also
Ints: TypeAlias = Sequence[Int[_Also]] | Tensor | _Also
_Loose: TypeAlias = Int[_Also] | SupportsFloat
LooseInts: TypeAlias = _Loose[_Also] | Tensor | Sequence[_Loose[_Also] | Sequence[_Loose[_Also]]]
Mask: TypeAlias = SupportsIndex | Sequence[SupportsIndex | np.bool_] | Tensor

_Bound: TypeAlias = Int[_Also] | None
_Entry: TypeAlias = (
    _Bound[_Also] | EllipsisType | slice[_Bound[_Also], _Bound[_Also], _Bound[_Also]]
)
BasicIndex: TypeAlias = _Entry[_Also] | tuple[_Entry[_Also], ...]

# Narrow overloads come before broad ones, and subclasses refine them; tests/types checks them.
# mypy: disable-error-code="overload-overlap, override, misc"
import builtins
from collections.abc import Iterable, Mapping
from types import EllipsisType
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    Never,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    Unpack,
    final,
    overload,
    type_check_only,
)

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from pyslice._errors import SliceError as SliceError
from pyslice._explain import Explanation
from pyslice._shapes.dims import AnyDim
from pyslice._stubs import calls
from pyslice._stubs.arguments import BasicIndex, Dims, Shape
from pyslice._stubs.calls import slice as slice
from pyslice._stubs.calls import slice_grad as slice_grad
from pyslice._stubs.calls import split_v as split_v
from pyslice._stubs.calls import split_v_grad as split_v_grad
from pyslice._stubs.calls import strided_slice as strided_slice
from pyslice._stubs.calls import strided_slice_grad as strided_slice_grad
from pyslice._stubs.dlpack import *  # noqa: F403
from pyslice._stubs.reasoning import *  # noqa: F403
from pyslice._stubs.records import *  # noqa: F403
from pyslice._stubs.tables import *  # noqa: F403
from pyslice._stubs.tracing import *  # noqa: F403
from pyslice._stubs.translation import *  # noqa: F403
from pyslice._stubs.tuning import *  # noqa: F403
from pyslice._unknown import UNKNOWN as UNKNOWN
from pyslice._unknown import Unknown as Unknown

constructors: dict[str, dict[str, type[Any]]]

# What is known of an op, from least to most. It decides how much `shape` can promise.
@type_check_only
class Uncertain:
    """It may hold ps.UNKNOWN."""

@type_check_only
class Squeezing(Uncertain):
    """It holds no ps.UNKNOWN, but the rank of its result may depend on the lengths."""

@type_check_only
class Certain(Squeezing): ...

_Known_co = TypeVar("_Known_co", bound=Uncertain, default=Uncertain, covariant=True)
_Known = TypeVar("_Known", bound=Uncertain, default=Certain)

_Entry: TypeAlias = int | builtins.slice | EllipsisType | NDArray[np.intp] | None
_Lengths: TypeAlias = tuple[int, ...]
_Inferred: TypeAlias = tuple[AnyDim, ...]

# A length of -1 is unknown, which a type can only tell where it is written out. The items of an
# array's `shape` are Any, which would pass for -1, so an earlier overload takes them as Never.
_Item = TypeVar("_Item")
_Holding: TypeAlias = (
    tuple[_Item, *tuple[int, ...]]
    | tuple[int, _Item, *tuple[int, ...]]
    | tuple[*tuple[int, ...], _Item, int]
    | tuple[*tuple[int, ...], _Item]
)

@type_check_only
class _Limits(TypedDict, total=False):
    negative_steps: bool
    masks: bool
    index_bits: int

class Op(calls.OpCalls):
    dialect: ClassVar[str | None]
    name: ClassVar[str]
    _is_split: bool
    _kind: int  # an OpKind; a Chain has none
    @property
    def args(self) -> Mapping[str, Any]: ...
    @property
    def ops(self) -> tuple[Op, ...]: ...
    def shape(self, shape: Dims | None) -> _Inferred | list[_Inferred | None] | None: ...
    def plan(self, shape: Shape) -> Plan | list[Plan]: ...
    def assign(self, x: object, value: object) -> None: ...
    @overload
    def then(self, other: SplitOp, /) -> SplitChain: ...
    @overload
    def then(self, other: Op, /) -> Chain: ...
    def requires(self, shape: Dims | None) -> tuple[str, ...]: ...
    def simplify(self, shape: Dims | None) -> Chain: ...
    def to(self, dialect: str, shape: Dims | None, **limits: Unpack[_Limits]) -> Chain: ...
    def explain(self, shape: Dims | None) -> Explanation: ...
    def to_dict(self) -> dict[str, Any]: ...
    def _repr_html_(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

class Chain(Op):
    dialect: ClassVar[None]
    @overload
    def __new__(cls, ops: Iterable[SliceOp[_Known]]) -> SliceChain[_Known]: ...
    @overload
    def __new__(cls, ops: Iterable[Op]) -> Chain: ...

# At run time the dialects' classes derive straight from Op, and every chain is a plain Chain.
@type_check_only
class SliceOp(calls.SliceCalls, Op, Generic[_Known_co]):
    @property
    def ops(self) -> tuple[SliceOp[_Known_co], ...]: ...
    @overload
    def shape(self: SliceOp[Squeezing], shape: _Holding[Never]) -> _Lengths: ...
    @overload
    def shape(self, shape: _Holding[Literal[-1]]) -> _Inferred | None: ...
    @overload
    def shape(self: SliceOp[Squeezing], shape: Shape) -> _Lengths: ...
    @overload
    def shape(self: SliceOp[Certain], shape: Dims) -> _Inferred: ...
    @overload
    def shape(self, shape: Dims | None) -> _Inferred | None: ...
    def plan(self, shape: Shape) -> Plan: ...
    @overload
    def then(self, other: SplitOp[_Known], /) -> SplitChain[_Known_co | _Known]: ...
    @overload
    def then(self, other: SliceOp[_Known], /) -> SliceChain[_Known_co | _Known]: ...
    @overload
    def then(self, other: Op, /) -> Chain: ...
    def simplify(self, shape: Dims | None) -> SliceChain[_Known_co]: ...
    def to(
        self, dialect: str, shape: Dims | None, **limits: Unpack[_Limits]
    ) -> SliceChain[_Known_co | Squeezing]: ...

@type_check_only
class SplitOp(calls.SplitCalls, Op, Generic[_Known_co]):
    @overload
    def shape(self: SplitOp[Squeezing], shape: _Holding[Never]) -> list[_Lengths]: ...
    @overload
    def shape(self, shape: _Holding[Literal[-1]]) -> list[_Inferred | None]: ...
    @overload
    def shape(self: SplitOp[Squeezing], shape: Shape) -> list[_Lengths]: ...
    @overload
    def shape(self: SplitOp[Certain], shape: Dims) -> list[_Inferred]: ...
    @overload
    def shape(self, shape: Dims | None) -> list[_Inferred | None]: ...
    def plan(self, shape: Shape) -> list[Plan]: ...
    @overload
    def then(self, other: SliceOp[_Known], /) -> SplitChain[_Known_co | _Known]: ...
    @overload
    def then(self, other: Op, /) -> SplitChain: ...
    def simplify(self, shape: Dims | None) -> SplitChain[_Known_co]: ...
    def to(
        self, dialect: str, shape: Dims | None, **limits: Unpack[_Limits]
    ) -> SplitChain[_Known_co | Squeezing]: ...

@type_check_only
class SliceChain(SliceOp[_Known_co], Chain): ...

@type_check_only
class SplitChain(SplitOp[_Known_co], Chain): ...

class IndexMaker:
    @overload
    def __getitem__(self, index: BasicIndex, /) -> SliceOp[Certain]: ...
    @overload
    def __getitem__(self, index: BasicIndex[Unknown] | str, /) -> SliceOp: ...

@final
class Plan(calls.PlanCalls):
    @property
    def input_shape(self) -> tuple[int, ...]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def starts(self) -> tuple[int, ...]: ...
    @property
    def counts(self) -> tuple[int, ...]: ...
    @property
    def steps(self) -> tuple[int, ...]: ...
    @property
    def _sources(self) -> tuple[int, ...]: ...
    @property
    def index(self) -> tuple[_Entry, ...]: ...
    @property
    def is_reshape(self) -> bool: ...
    @property
    def is_identity(self) -> bool: ...
    @property
    def is_simple_slice(self) -> bool: ...
    @property
    def slice_dim0(self) -> bool: ...
    def layout(
        self, strides: Shape | None = None, offset: SupportsIndex = 0
    ) -> tuple[int, tuple[int, ...], tuple[int, ...]]: ...
    def assign(self, x: object, value: object) -> None: ...
    def _repr_html_(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

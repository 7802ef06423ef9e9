from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, final

from numpy.typing import DTypeLike

from pyslice._errors import SliceError as SliceError
from pyslice._stubs.dialects import Ints, Mask, Tensor
from pyslice._stubs.dlpack import *  # noqa: F403
from pyslice._stubs.reasoning import *  # noqa: F403
from pyslice._stubs.records import *  # noqa: F403
from pyslice._stubs.tables import *  # noqa: F403
from pyslice._stubs.tracing import *  # noqa: F403
from pyslice._stubs.translation import *  # noqa: F403
from pyslice._stubs.tuning import *  # noqa: F403
from pyslice._unknown import UNKNOWN as UNKNOWN
from pyslice._unknown import Unknown as Unknown

# Results are `Any` where they follow the input: an ndarray, a subclass or a Dask array, and a
# list of them for a split.
_Order: TypeAlias = Literal["C", "F", "A"]
_Shape: TypeAlias = Sequence[SupportsIndex] | Tensor
_Dims: TypeAlias = Sequence[Any] | None

constructors: dict[str, dict[str, type[Any]]]

class Op:
    dialect: Any  # a str; None for a Chain
    name: str
    _is_split: bool
    _kind: int  # an OpKind; a Chain has none
    @property
    def args(self) -> Mapping[str, Any]: ...
    @property
    def ops(self) -> tuple[Op, ...]: ...
    def __call__(
        self,
        x: Any,
        *,
        copy: bool | None = None,
        out: Any = None,
        dtype: DTypeLike | None = None,
        order: _Order = "C",
    ) -> Any: ...
    def shape(self, shape: _Dims) -> Any: ...
    def plan(self, shape: _Shape) -> Any: ...
    def grad(
        self,
        dy: Any,
        shape: _Shape,
        *,
        out: Any = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Any: ...
    def assign(self, x: Any, value: Any) -> None: ...
    def then(self, other: Op, /) -> Chain: ...
    def requires(self, shape: _Dims) -> Any: ...
    def simplify(self, shape: _Dims) -> Chain: ...
    def to(
        self,
        dialect: str,
        shape: _Dims,
        *,
        negative_steps: bool = True,
        masks: bool = True,
        index_bits: int = 64,
    ) -> Chain: ...
    def explain(self, shape: _Dims) -> Any: ...
    def to_dict(self) -> dict[str, Any]: ...
    def _repr_html_(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Chain(Op):
    def __new__(cls, ops: Iterable[Op]) -> Chain: ...

@final
class Plan:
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
    def index(self) -> tuple[Any, ...]: ...
    @property
    def is_reshape(self) -> bool: ...
    @property
    def is_identity(self) -> bool: ...
    @property
    def is_simple_slice(self) -> bool: ...
    @property
    def slice_dim0(self) -> bool: ...
    def layout(
        self, strides: _Shape | None = None, offset: SupportsIndex = 0
    ) -> tuple[int, tuple[int, ...], tuple[int, ...]]: ...
    def __call__(
        self,
        x: Any,
        *,
        copy: bool | None = None,
        out: Any = None,
        dtype: DTypeLike | None = None,
        order: _Order = "C",
    ) -> Any: ...
    def grad(
        self, dy: Any, *, out: Any = None, accumulate: bool = False, dtype: DTypeLike | None = None
    ) -> Any: ...
    def assign(self, x: Any, value: Any) -> None: ...
    def _repr_html_(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

def strided_slice(
    x: Any,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    copy: bool | None = None,
    out: Any = None,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
) -> Any: ...
def slice(
    x: Any,
    begin: Ints,
    size: Ints,
    *,
    copy: bool | None = None,
    out: Any = None,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
) -> Any: ...
def split_v(
    x: Any,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    copy: bool | None = None,
    out: Sequence[Any] | None = None,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
) -> list[Any]: ...
def strided_slice_grad(
    dy: Any,
    shape: _Shape,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    out: Any = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Any: ...
def slice_grad(
    dy: Any,
    shape: _Shape,
    begin: Ints,
    size: Ints,
    *,
    out: Any = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Any: ...
def split_v_grad(
    dys: Sequence[Any],
    shape: _Shape,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    out: Any = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Any: ...

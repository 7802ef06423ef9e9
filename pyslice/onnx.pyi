# Written by `python -m tools`.
from typing import ClassVar, final, overload

from pyslice._graphs.onnx.audit import audit
from pyslice._graphs.onnx.model import from_model, shapes
from pyslice._graphs.onnx.read import from_node
from pyslice._graphs.onnx.verify import equivalent
from pyslice._graphs.onnx.write import to_model, to_nodes
from pyslice._pyslice import Certain, SliceOp, SplitOp, Squeezing, Uncertain, Unknown, _Known_co
from pyslice._stubs.arguments import Expression, Int, Ints

__all__ = [
    "Slice",
    "Split",
    "SplitToSequence",
    "Squeeze",
    "Unsqueeze",
    "audit",
    "equivalent",
    "from_model",
    "from_node",
    "shapes",
    "to_model",
    "to_nodes",
]

@final
class Slice(SliceOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls, starts: Ints, ends: Ints, axes: Ints | None = None, steps: Ints | None = None
    ) -> Slice[Certain]: ...
    @overload
    def __new__(
        cls,
        starts: Ints[Unknown | Expression],
        ends: Ints[Unknown | Expression],
        axes: Ints[Unknown] | None = None,
        steps: Ints[Unknown] | None = None,
    ) -> Slice[Uncertain]: ...

@final
class Split(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls,
        split: Ints | None = None,
        *,
        axis: Int = 0,
        num_outputs: Int | None = None,
        opset: Int = 18,
    ) -> Split[Certain]: ...
    @overload
    def __new__(
        cls,
        split: Ints[Unknown | Expression] | None = None,
        *,
        axis: Int[Unknown] = 0,
        num_outputs: Int[Unknown] | None = None,
        opset: Int = 18,
    ) -> Split[Uncertain]: ...

@final
class SplitToSequence(SplitOp[_Known_co]):
    dialect: ClassVar[str]
    @overload
    def __new__(
        cls, split: Int | Ints | None = None, *, axis: Int = 0, keepdims: Int = 1
    ) -> SplitToSequence[Certain]: ...
    @overload
    def __new__(
        cls,
        split: Int | Ints[Unknown | Expression] | None = None,
        *,
        axis: Int[Unknown] = 0,
        keepdims: Int = 1,
    ) -> SplitToSequence[Uncertain]: ...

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

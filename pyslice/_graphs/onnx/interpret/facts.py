"""What is known of a tensor before a model runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyslice._graphs.onnx.interpret.known import Known
from pyslice._terms.algebra import Lengths, Polynomial, Term

# Values are followed only through tensors as small as shapes, bounds and split sizes are.
MAX_ELEMENTS = 4096

Values: TypeAlias = NDArray[np.object_]  # of terms, NumPy floats, Ratios, Inexacts or None
Dims: TypeAlias = Sequence[Term | None]
Outputs: TypeAlias = Sequence[Dims | None]  # those of a node's first outputs; None for no rank


@dataclass(frozen=True)
class Fact:
    element_type: int = 0  # as in TensorProto; 0 if unknown
    shape: Lengths | None = None
    values: Values | None = None
    pieces: Sequence["Fact"] | None = None  # of a sequence
    any_piece: Dims | None = None  # what all the pieces of a sequence have in common
    has_no_zero: bool = False
    dispute: str = ""  # why its rank depends on the runtime
    lost_at: str = ""  # the node at which its rank was lost

    def elements(self) -> Values | None:
        """The values, or else as many Nones if the tensor is small."""
        if self.values is not None or self.shape is None or not is_small(self.shape):
            return self.values
        return np.full(fixed(self.shape), None, object)


def is_small(shape: Any) -> bool:
    if len(shape) > 8 or not all(isinstance(n, int) and 0 <= n <= MAX_ELEMENTS for n in shape):
        return False
    return bool(math.prod(shape) <= MAX_ELEMENTS)


def fixed(values: Any) -> list[int]:
    """Raises LookupError unless all of them are integers."""
    if not all(isinstance(value, int) for value in values):
        raise LookupError
    return list(values)


def common_dims(a: Dims | None, b: Dims | None) -> Dims | None:
    """Return what two shapes agree on."""
    if a is None or b is None or len(a) != len(b):
        return None
    return [x if x == y else None for x, y in zip(a, b, strict=True)]


def as_length(value: Any) -> Term | None:
    if isinstance(value, np.floating) and np.isfinite(value) and value % 1 == 0:
        return int(value)
    return value if isinstance(value, int | Polynomial) else None


@dataclass(frozen=True)
class Call:
    """A node with its inputs. Asking for what is not known raises LookupError."""

    op_type: str  # after its domain and a colon, unless that is ONNX's own
    opset: int
    attributes: dict[str, Any]
    inputs: list[Fact | None]  # None for one that is omitted
    known: Known
    label: str = ""

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    def fact(self, index: int) -> Fact:
        fact = self.inputs[index]
        if fact is None:
            raise LookupError
        return fact

    def shape(self, index: int) -> Lengths:
        shape = self.fact(index).shape
        if shape is None:
            raise LookupError
        return shape

    def values(self, index: int) -> Values:
        values = self.fact(index).elements()
        if values is None:
            raise LookupError
        return values

    def lengths(self, index: int, attribute: str = "") -> list[Term | None]:
        """An input's values, or the attribute that held them in earlier opsets."""
        if attribute in self.attributes:
            return list(np.ravel(self.attributes[attribute]).tolist())
        return [as_length(value) for value in self.values(index).flat]

"""What is known of a tensor before a model runs."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyslice._shapes.polynomials import Length, Symbolic
from pyslice._shapes.several_names import Shape

# Values are followed only through tensors as small as shapes, bounds and split sizes are.
MAX_ELEMENTS = 4096

Values: TypeAlias = NDArray[np.object_]  # of integers, Symbolic, NumPy floats, or None if unknown


@dataclass(frozen=True)
class Fact:
    element_type: int = 0  # as in TensorProto; 0 if unknown
    shape: Shape | None = None
    values: Values | None = None
    other_type: Any = None  # the TypeProto of a sequence, a map or an optional
    dispute: str = ""  # why onnxruntime gives it another shape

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


def as_length(value: Any) -> Length | None:
    if isinstance(value, np.floating) and np.isfinite(value) and value % 1 == 0:
        return int(value)
    return value if isinstance(value, int | Symbolic) else None


@dataclass(frozen=True)
class Call:
    """A node with its inputs. Asking for what is not known raises LookupError."""

    op_type: str
    opset: int
    attributes: dict[str, Any]
    inputs: list[Fact | None]  # None for one that is omitted

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    def shape(self, index: int) -> Shape:
        fact = self.inputs[index]
        if fact is None or fact.shape is None:
            raise LookupError
        return fact.shape

    def values(self, index: int) -> Values:
        fact = self.inputs[index]
        values = None if fact is None else fact.elements()
        if values is None:
            raise LookupError
        return values

    def lengths(self, index: int, attribute: str = "") -> list[Length | None]:
        """An input's values, or the attribute that held them in earlier opsets."""
        if attribute in self.attributes:
            return list(self.attributes[attribute])
        return [as_length(value) for value in self.values(index).flat]

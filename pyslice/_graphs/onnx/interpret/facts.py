"""What is known of a tensor before a model runs, and of a node's inputs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.precision import Inexact, Ratio
from pyslice._graphs.onnx.protos import Attribute
from pyslice._terms.algebra import Lengths, Polynomial, Term

# Elements are followed only through tensors as small as shapes, bounds and split sizes are.
MAX_ELEMENTS = 4096

# An integer or a truth value is a term. A constant float is NumPy's, and one that depends on the
# names is a term or a Ratio. An element that is not known is None, or an Inexact that says why.
Element: TypeAlias = Term | np.floating | Ratio | Inexact | None
Elements: TypeAlias = np.ndarray  # an array of objects, each an Element

PartialLengths: TypeAlias = Sequence[Term | None]  # a shape with None for each unknown length
OutputShapes: TypeAlias = Sequence[PartialLengths | None]  # None for an output of unknown rank


@dataclass(frozen=True)
class Fact:
    """What is known of one tensor or sequence. `Fact()` says nothing."""

    element_type: int = 0  # as in TensorProto; 0 if unknown
    shape: Lengths | None = None
    values: Elements | None = None
    is_sequence: bool = False
    pieces: Sequence["Fact"] | None = None  # the tensors of a sequence
    count: Term | None = None  # how many those are
    any_piece: PartialLengths | None = None  # what all of them have in common
    totals: PartialLengths | None = None  # the sum of their lengths on each axis
    has_no_zero: bool = False
    dispute: str = ""  # why its rank depends on the runtime
    lost_at: str = ""  # the node at which its rank was lost

    def elements(self) -> Elements | None:
        """Return the values. A small tensor whose values are not known gives an array of None."""
        if self.values is not None or self.shape is None or not is_small(self.shape):
            return self.values
        return np.full(integers(self.shape), None, object)


def is_small(shape: Lengths) -> bool:
    """Return whether the elements of a tensor of this shape are worth following."""
    if len(shape) > 8 or not all(isinstance(n, int) and 0 <= n <= MAX_ELEMENTS for n in shape):
        return False
    return math.prod(integers(shape)) <= MAX_ELEMENTS


def integers(items: Iterable[object]) -> list[int]:
    """Return the items as a list. This raises LookupError unless all of them are plain integers."""
    numbers = []
    for item in items:
        if not isinstance(item, int):
            raise LookupError
        numbers.append(item)
    return numbers


def common_lengths(a: PartialLengths | None, b: PartialLengths | None) -> PartialLengths | None:
    """Return what two shapes agree on."""
    if a is None or b is None or len(a) != len(b):
        return None
    return [x if x == y else None for x, y in zip(a, b, strict=True)]


def as_length(element: Element) -> Term | None:
    """Return an element as a term, or None unless it is known to be a whole number."""
    if isinstance(element, np.floating) and np.isfinite(element) and element % 1 == 0:
        return int(element)
    return element if isinstance(element, int | Polynomial) else None


@dataclass(frozen=True)
class NodeFacts:
    """A node as a rule sees it: its attributes, and what is known of its inputs.

    Asking for something that is not known raises LookupError, which ends the rule.
    """

    op_type: str  # another domain's op is written "domain:name"
    opset: int
    attributes: Mapping[str, Attribute]
    inputs: Sequence[Fact | None]  # None for one that is left out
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

    def values(self, index: int) -> Elements:
        values = self.fact(index).elements()
        if values is None:
            raise LookupError
        return values

    def lengths(self, index: int, attribute: str = "") -> list[Term | None]:
        """Return an input's elements as terms, or the attribute that held them in early opsets."""
        if attribute in self.attributes:
            return list(np.ravel(self.attributes[attribute]).tolist())
        return [as_length(value) for value in self.values(index).flat]

"""The names of a model's lengths: those of its inputs, and those that are made up on the way."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Container, Iterator, Set
from typing import TYPE_CHECKING, NamedTuple

from pyslice._graphs.onnx.interpret.facts import PartialLengths
from pyslice._graphs.onnx.interpret.known import count_cases
from pyslice._graphs.onnx.protos import array_of
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._notation.reading import read_bound
from pyslice._pyslice import MAX_RANK, SliceError
from pyslice._terms.algebra import (
    LONGEST,
    Lengths,
    Polynomial,
    Ranges,
    Term,
    key_of,
    named,
    names_in,
)
from pyslice._terms.expression import operand

if TYPE_CHECKING:
    from onnx import GraphProto, TensorProto, TensorShapeProto, TypeProto, ValueInfoProto

# Exporters use these for any unknown length, so two of them need not be equal.
_NAMELESS = ("", "?", "None", "-1")
_SPELLED_OUT = {"+": " plus ", " - ": " minus ", "*": " times ", "//": " over "}
_INTEGER_TYPES = (6, 7)  # int32 and int64, as in TensorProto
_LONGEST_KEY = 700  # past this an expression tells a reader nothing, and is slow to work with
_MOST_CASES = 5  # likewise; the lengths of the tests' architectures have at most 2


class Origin(NamedTuple):
    """Where a length that could not be worked out arose."""

    tensor: str
    axis: int | None  # None if the name stands for the tensor's value
    node: str  # empty for an input


def is_manageable(term: Term) -> bool:
    """Return whether a term is short enough to keep. Long names do not count against it."""
    if isinstance(term, int):
        return True
    is_short = len(key_of(term)) <= _LONGEST_KEY + 2 * sum(map(len, names_in(term)))
    return is_short and count_cases(term) <= _MOST_CASES


def _is_too_long(length: Term) -> bool:
    """Return whether taking it to be under MAX_LENGTH would leave its names almost no values."""
    if isinstance(length, int):
        return False
    return max(length.constant, *[weight for _, weight in length.parts]) > MAX_LENGTH


def _integer_inputs(graph: GraphProto) -> Iterator[tuple[str, list[int]]]:
    """Yield the name and the declared shape of each input that holds integers."""
    for item in graph.input:
        tensor = item.type.tensor_type
        if tensor.elem_type in _INTEGER_TYPES and tensor.HasField("shape"):
            yield str(item.name), [dim.dim_value for dim in tensor.shape.dim]


def _may_be_negative(default: TensorProto) -> bool:
    try:
        values = array_of(default)
        return values is None or bool((values < 0).any())
    except (LookupError, TypeError, ValueError):
        return True


def identifier(text: str, taken: Container[str]) -> str:
    """Return a name for the text that Python can read, and that is not taken."""
    for sign, word in _SPELLED_OUT.items():
        text = text.replace(sign, word)
    name = re.sub(r"[^0-9A-Za-z]+", "_", text).strip("_")
    if not name[:1].isalpha():
        name = f"dim_{name}"
    while name in taken or operand(name) != name:
        name += "_"
    return name


def formula_of(name: str, dims: Set[str]) -> Term | None:
    """Return what a dim's name such as "past + seq" says, if it is a formula in these dims."""
    if name.isidentifier() or "`" in name or not name.isprintable():
        return None
    try:
        term = read_bound(name, "a dim", {})
    except (SliceError, ArithmeticError):
        return None
    return term if frozenset() < names_in(term) <= dims else None


def dim_spellings(graph: GraphProto) -> dict[str, str]:
    """Return each key that `dims` may have, with the name that a report uses for it.

    Reports are Python, so the dim "a.b" is `a_b`, and axis 2 of "x" is `x_2` if it has no name. A
    formula in other dims is Python as it stands.
    """
    return _Naming(graph).spellings


def input_axes(graph: GraphProto) -> dict[str, list[int | str]]:
    """Return the shape of each input whose rank is declared, as numbers and names."""
    return _Naming(graph).axes


class _Naming:
    """The names of the inputs' dims, and of the inputs that hold one integer."""

    def __init__(self, graph: GraphProto) -> None:
        tensors = {str(item.name): item.type.tensor_type for item in graph.input}
        dims = [str(dim.dim_param) for tensor in tensors.values() for dim in tensor.shape.dim]
        given = [name for name in dict.fromkeys(dims) if name not in _NAMELESS]
        plain = {name for name in given if operand(name) == name}
        given += single_integers(graph)
        self.spellings = {name: name for name in given if operand(name) == name}
        for name in given:
            if name not in self.spellings:
                self._add(name, is_formula=name in dims and formula_of(name, plain) is not None)
        self.axes = {
            name: [self._axis(name, *each) for each in enumerate(tensor.shape.dim)]
            for name, tensor in tensors.items()
            if tensor.HasField("shape")
        }

    def _add(self, name: str, *, is_formula: bool) -> None:
        spelled = identifier(name, self.spellings)
        self.spellings[name] = self.spellings[spelled] = name if is_formula else spelled

    def _axis(self, tensor: str, axis: int, dim: TensorShapeProto.Dimension) -> int | str:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return int(dim.dim_value)
        if str(dim.dim_param) not in _NAMELESS:
            return self.spellings[str(dim.dim_param)]
        name = identifier(f"{tensor}_{axis}", self.spellings)
        self.spellings[name] = name
        return name


def input_dims(graph: GraphProto) -> Counter[str]:
    """Return the names of the inputs' dims, each with the number of axes that have it."""
    return Counter(n for shape in input_axes(graph).values() for n in shape if isinstance(n, str))


def cache_dims(graph: GraphProto) -> frozenset[str]:
    """Return the dims that may belong to a cache, and so may well be 0.

    Those are the dims that the first input lacks, and those along which a Concat adds to an input.
    """
    shapes = input_axes(graph)
    names = set(input_dims(graph))
    if graph.input:
        names -= set(shapes.get(graph.input[0].name, ()))
    for node in graph.node:
        for tensor in node.input if node.op_type == "Concat" else ():
            dims = shapes.get(tensor, ())
            axes = (item.i for item in node.attribute if -len(dims) <= item.i < len(dims))
            names.update(n for axis in axes if isinstance(n := dims[axis], str))
    return frozenset(names)


def single_integers(graph: GraphProto) -> list[str]:
    """Return the names of the inputs that hold one integer, to which `dims` may give a range."""
    return [name for name, shape in _integer_inputs(graph) if shape in ([], [1])]


class LengthNames:
    """The names that may appear in a model's shapes.

    `inputs` has those that a user knows: the `dims` of the inputs, and the `scalars`, which are
    integer inputs that are taken for lengths. `origins` has the names that were made up, such as
    "n1". `limits` are the ranges that the user gave.
    """

    def __init__(self, graph: GraphProto, limits: Ranges) -> None:
        self.origins: dict[str, Origin] = {}
        self._limits = limits
        self.dims, self._naming = input_dims(graph), _Naming(graph)
        spellings = self._naming.spellings
        defaults = {tensor.name: tensor for tensor in graph.initializer}

        def is_a_length(name: str, shape: list[int]) -> bool:
            # A list of one may hold a negative bound or an axis, and so may an input with a
            # negative default. Either is a length only if the user gives it a range.
            if spellings.get(name) in limits:
                return shape in ([], [1])
            return not shape and not (name in defaults and _may_be_negative(defaults[name]))

        self.scalars = [
            name
            for name, shape in _integer_inputs(graph)
            if name and is_a_length(name, shape) and spellings[name] not in self.dims
        ]
        self.inputs = frozenset([*self.dims, *[spellings[name] for name in self.scalars]])

    def of_input(self, name: str) -> Term:
        """Return the term for one of `inputs`. It is a number if its range holds only one."""
        name = self._naming.spellings[name]
        low, high = self._limits.get(name, (0, 1))
        return low if low == high else named(name)

    def of_tensor(self, item: ValueInfoProto) -> Lengths | None:
        """Return the shape of one of the model's inputs, or None if it declares no rank."""
        shape = self._naming.axes.get(str(item.name))
        if shape is None:
            return None
        return tuple([n if isinstance(n, int) else self.of_input(n) for n in shape])

    def declared(self, kind: TypeProto) -> PartialLengths | None:
        """Return the dims that a TypeProto declares, as far as they are numbers or inputs' dims."""

        def read(dim: TensorShapeProto.Dimension) -> Term | None:
            if dim.HasField("dim_value"):
                return int(dim.dim_value) if dim.dim_value >= 0 else None
            name = str(dim.dim_param)
            return self.of_input(name) if self._naming.spellings.get(name) in self.dims else None

        tensor = kind.tensor_type
        return [read(dim) for dim in tensor.shape.dim] if tensor.HasField("shape") else None

    def complete(self, dims: PartialLengths | None, tensor: str, node: str) -> Lengths | None:
        """Return the shape, with a new name for each unknown length."""
        if dims is None or len(dims) > MAX_RANK:  # a Gather of a tensor by itself doubles its rank
            return None
        shape = []
        for axis, dim in enumerate(dims):
            if isinstance(dim, int) and dim > LONGEST:
                raise SliceError(
                    f"node {node!r} makes axis {axis} of {tensor!r} longer than 2**63 - 1, which "
                    "is the limit of a length",
                    "limit_exceeded",
                )
            if dim is None or not is_manageable(dim) or _is_too_long(dim):
                dim = self._new(Origin(str(tensor), axis, node))
            shape.append(dim)
        return tuple(shape)

    def counter(self, tensor: str, node: str) -> Polynomial:
        """Return a new name for the value of a loop's counter."""
        return self._new(Origin(str(tensor), None, node), "i")

    def made_since(self, count: int) -> frozenset[str]:
        """Return the names that were made up after the first `count`."""
        return frozenset(itertools.islice(reversed(self.origins), len(self.origins) - count))

    def _new(self, origin: Origin, letter: str = "n") -> Polynomial:
        name = f"{letter}{len(self.origins) + 1}"
        while name in self.inputs:
            name += "_"
        self.origins[name] = origin
        return named(name)

"""The names of a model's lengths: those of its inputs, and those that are made up on the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from pyslice._graphs.onnx.interpret.facts import PartialLengths
from pyslice._graphs.onnx.protos import array_of
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._pyslice import MAX_RANK, SliceError
from pyslice._terms.algebra import LONGEST, Lengths, Ranges, Term, key_of, named, names_in

if TYPE_CHECKING:
    from onnx import GraphProto, TensorProto, TensorShapeProto, TypeProto

# Exporters use these for any unknown length, so two of them need not be equal.
_NAMELESS = ("", "?", "None", "-1")
_INTEGER_TYPES = (6, 7)  # int32 and int64, as in TensorProto
_LONGEST_KEY = 700  # past this an expression tells a reader nothing, and is slow to work with


class Origin(NamedTuple):
    """Where a length that could not be worked out arose."""

    tensor: str
    axis: int
    node: str  # empty for an input


def is_manageable(term: Term) -> bool:
    """Return whether a term is short enough to keep. Long names do not count against it."""
    if isinstance(term, int):
        return True
    return len(key_of(term)) <= _LONGEST_KEY + 2 * sum(map(len, names_in(term)))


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


def input_dims(graph: GraphProto) -> Counter[str]:
    """Return the names of the inputs' dims, each with the number of axes that have it."""
    dims = (dim for item in graph.input for dim in item.type.tensor_type.shape.dim)
    return Counter(name for dim in dims if (name := str(dim.dim_param)) not in _NAMELESS)


def cache_dims(graph: GraphProto) -> frozenset[str]:
    """Return the dims that may belong to a cache, and so may well be 0.

    Those are the dims that the first input lacks, and those along which a Concat adds to an input.
    """
    shapes = {item.name: item.type.tensor_type.shape.dim for item in graph.input}
    names = set(input_dims(graph)) - {str(dim.dim_param) for dim in next(iter(shapes.values()), ())}
    for node in graph.node:
        for tensor in node.input if node.op_type == "Concat" else ():
            dims = shapes.get(tensor, ())
            axes = (item.i for item in node.attribute if -len(dims) <= item.i < len(dims))
            names.update(str(dims[axis].dim_param) for axis in axes)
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
        self.dims = input_dims(graph)
        defaults = {tensor.name: tensor for tensor in graph.initializer}

        def is_a_length(name: str, shape: list[int]) -> bool:
            # A list of one may hold a negative bound or an axis, and so may an input with a
            # negative default. Either is a length only if the user gives it a range.
            if name in limits:
                return shape in ([], [1])
            return not shape and not (name in defaults and _may_be_negative(defaults[name]))

        self.scalars = [
            name
            for name, shape in _integer_inputs(graph)
            if name and name not in self.dims and is_a_length(name, shape)
        ]
        self.inputs = frozenset([*self.dims, *self.scalars])

    def of_input(self, name: str) -> Term:
        """Return the term for one of `inputs`. It is a number if its range holds only one."""
        low, high = self._limits.get(name, (0, 1))
        return low if low == high else named(name)

    def declared(self, kind: TypeProto) -> PartialLengths | None:
        """Return the dims that a TypeProto declares, as far as they are numbers or inputs' dims."""

        def read(dim: TensorShapeProto.Dimension) -> Term | None:
            if dim.HasField("dim_value"):
                return int(dim.dim_value) if dim.dim_value >= 0 else None
            return self.of_input(name) if (name := str(dim.dim_param)) in self.dims else None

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

    def _new(self, origin: Origin) -> Term:
        name = f"n{len(self.origins) + 1}"
        while name in self.inputs:
            name += "_"
        self.origins[name] = origin
        return named(name)

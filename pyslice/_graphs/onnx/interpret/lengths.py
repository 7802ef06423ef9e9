"""The names of a model's lengths: those of its inputs, and those that are made up on the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyslice._graphs.onnx.interpret.facts import Dims
from pyslice._graphs.onnx.interpret.known import MAX_LENGTH
from pyslice._graphs.onnx.protos import tensor_values
from pyslice._pyslice import MAX_RANK, SliceError
from pyslice._terms.algebra import LONGEST, Lengths, Ranges, Term, key_of, named, names_in

# Exporters use these for any unknown length, so two of them need not be equal.
_NAMELESS = ("", "?", "None", "-1")
_INTEGER_TYPES = (6, 7)
_LONGEST_KEY = 700  # past this an expression tells a reader nothing, and is slow to work with


class Origin(NamedTuple):
    """Where a length that could not be worked out arose."""

    tensor: str
    axis: int
    node: str  # empty for an input


def is_manageable(term: Term) -> bool:
    return isinstance(term, int) or len(key_of(term)) <= _LONGEST_KEY + 2 * sum(
        map(len, names_in(term))
    )


def _is_too_long(length: Term) -> bool:
    """Return whether taking it to be under MAX_LENGTH would leave its names almost no values."""
    if isinstance(length, int):
        return False
    return max(length.constant, *[weight for _, weight in length.parts]) > MAX_LENGTH


def _integer_inputs(graph: Any) -> Iterator[tuple[str, list[int]]]:
    for item in graph.input:
        tensor = item.type.tensor_type
        if tensor.elem_type in _INTEGER_TYPES and tensor.HasField("shape"):
            yield str(item.name), [dim.dim_value for dim in tensor.shape.dim]


def _may_be_negative(default: Any) -> bool:
    try:
        values = tensor_values(default)
        return values is None or bool((values < 0).any())
    except (LookupError, TypeError, ValueError):
        return True


def input_dims(graph: Any) -> Counter[str]:
    """Return the names of the inputs' dims, each with the number of axes that have it."""
    dims = (dim for item in graph.input for dim in item.type.tensor_type.shape.dim)
    return Counter(name for dim in dims if (name := str(dim.dim_param)) not in _NAMELESS)


def cache_dims(graph: Any) -> frozenset[str]:
    """Those that may well be 0: all but the first input's, and those that a Concat adds to."""
    shapes = {item.name: item.type.tensor_type.shape.dim for item in graph.input}
    names = set(input_dims(graph)) - {str(dim.dim_param) for dim in next(iter(shapes.values()), ())}
    for node in graph.node:
        for tensor in node.input if node.op_type == "Concat" else ():
            dims = shapes.get(tensor, ())
            axes = (item.i for item in node.attribute if -len(dims) <= item.i < len(dims))
            names.update(str(dims[axis].dim_param) for axis in axes)
    return frozenset(names)


def single_integers(graph: Any) -> list[str]:
    return [name for name, shape in _integer_inputs(graph) if shape in ([], [1])]


class LengthNames:
    """`limits` are the user's ranges. A name with only one value is that number."""

    def __init__(self, graph: Any, limits: Ranges) -> None:
        self.origins: dict[str, Origin] = {}
        self._limits = limits
        self.dims = input_dims(graph)
        # A list of one may hold a negative bound or an axis, and so may an input with a negative
        # default. It takes the user's range to say otherwise.
        defaults = {tensor.name: tensor for tensor in graph.initializer}
        self.scalars = [
            name
            for name, shape in _integer_inputs(graph)
            if name and name not in self.dims
            if (name in limits and shape in ([], [1]))
            or not (shape or (name in defaults and _may_be_negative(defaults[name])))
        ]
        self.inputs = frozenset([*self.dims, *self.scalars])

    def of_input(self, name: str) -> Term:
        low, high = self._limits.get(name, (0, 1))
        return low if low == high else named(name)

    def declared(self, kind: Any) -> Dims | None:
        """Return the dims that a TypeProto declares, as far as they are numbers or inputs' dims."""

        def read(dim: Any) -> Term | None:
            if dim.HasField("dim_value"):
                return int(dim.dim_value) if dim.dim_value >= 0 else None
            return self.of_input(name) if (name := str(dim.dim_param)) in self.dims else None

        tensor = kind.tensor_type
        return [read(dim) for dim in tensor.shape.dim] if tensor.HasField("shape") else None

    def complete(self, dims: Dims | None, tensor: str, node: str) -> Lengths | None:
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

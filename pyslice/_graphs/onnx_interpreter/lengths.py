"""The names of a model's lengths: those of its inputs, and those that are made up on the way."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyslice._graphs.onnx_interpreter.facts import Dims
from pyslice._pyslice import MAX_RANK, SliceError
from pyslice._shapes.several_names import Shape
from pyslice._terms.algebra import Ranges, Term, key_of, named, names_in
from pyslice._terms.parsing import parse_term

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


def _integer_inputs(graph: Any) -> Iterator[tuple[str, list[int]]]:
    for item in graph.input:
        tensor = item.type.tensor_type
        if tensor.elem_type in _INTEGER_TYPES and tensor.HasField("shape"):
            yield str(item.name), [dim.dim_value for dim in tensor.shape.dim]


def input_dims(graph: Any) -> list[str]:
    dims = (dim for item in graph.input for dim in item.type.tensor_type.shape.dim)
    return [name for name in dict.fromkeys(str(d.dim_param) for d in dims) if name not in _NAMELESS]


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


class Lengths:
    """`limits` are the user's ranges. A name with only one value is that number."""

    def __init__(self, graph: Any, limits: Ranges) -> None:
        self.origins: dict[str, Origin] = {}
        self._limits = limits
        self._dims = frozenset(input_dims(graph))
        # A list of one may hold a negative bound or an axis, so it takes the user to say otherwise.
        self.scalars = [
            name
            for name, shape in _integer_inputs(graph)
            if name not in self._dims and name and (not shape or (shape == [1] and name in limits))
        ]
        self.inputs = self._dims.union(self.scalars)
        self._declared: dict[str, Term] = {}
        self._by_label: dict[str, Term] = {}
        self._labels: dict[Term, str] = {}

    def of_input(self, name: str) -> Term:
        low, high = self._limits.get(name, (0, 1))
        return low if low == high else named(name)

    def label(self, length: Term) -> int | str:
        """As ONNX's inference is told of it."""
        if isinstance(length, int):
            return length
        label = self._labels.setdefault(length, f"d{len(self._labels)}")
        self._by_label[label] = length
        return label

    def inferred(self, dim: Any) -> Term | None:
        if dim.HasField("dim_value"):
            return int(dim.dim_value) if dim.dim_value >= 0 else None
        return self._by_label.get(dim.dim_param)

    def declared(self, dim: Any) -> Term | None:
        """PyTorch declares lengths as expressions in the inputs' own."""
        name = str(dim.dim_param)
        if dim.HasField("dim_value") or name in _NAMELESS:
            return self.inferred(dim)
        if name in self._dims:
            return self.of_input(name)
        with contextlib.suppress(SliceError):
            term = parse_term(name, "a dim")
            if names_in(term) and names_in(term) <= self._dims - self._limits.keys():
                return term
        return self._declared.get(name)

    def complete(
        self, dims: Dims | None, tensor: str, node: str, declared: Any = None
    ) -> Shape | None:
        """With a new name for each unknown length. `declared` is the tensor's TypeProto."""
        if dims is None or len(dims) > MAX_RANK:  # a Gather of a tensor by itself doubles its rank
            return None
        shape = []
        for axis, dim in enumerate(dims):
            if dim is not None and is_manageable(dim):
                shape.append(dim)
                continue
            shape.append(self._new(Origin(str(tensor), axis, node)))
            stated = () if declared is None else declared.tensor_type.shape.dim
            if len(stated) == len(dims) and str(stated[axis].dim_param) not in _NAMELESS:
                self._declared.setdefault(str(stated[axis].dim_param), shape[-1])
        return tuple(shape)

    def _new(self, origin: Origin) -> Term:
        name = f"n{len(self.origins) + 1}"
        while name in self.inputs:
            name += "_"
        self.origins[name] = origin
        return named(name)

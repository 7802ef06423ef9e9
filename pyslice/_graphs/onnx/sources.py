"""Where a model holds the names in a node's bounds, so that an op can be written back in its place.

`from_model` attaches that to each record's `input_shape`, and `to_nodes` finds it there. So it also
serves an op that the user has put in the place of the record's own.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from pyslice._graphs.onnx.interpret.facts import Fact
from pyslice._graphs.onnx.interpret.lengths import Origin
from pyslice._graphs.onnx.resolver import Graph, Model, Node, Value
from pyslice._shapes.dims import Dim
from pyslice._terms.algebra import Polynomial, Term, names_in
from pyslice._terms.rewriting import without_conditionals


class Source(NamedTuple):
    """A tensor that holds a term, as one of its lengths or as one of its elements."""

    tensor: str
    position: int
    is_length: bool


class Surroundings(NamedTuple):
    """What a node that takes the place of another must know of the model."""

    input: str  # the tensor that the node slices
    opset: int
    sources: Mapping[Term, Source]
    taken: Set[str]  # the names of the model's tensors and nodes


class ShapeInModel(tuple[int | str | Dim, ...]):
    """The shape of a node's input. A copy or a pickle of it is a plain tuple."""

    surroundings: Surroundings

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return tuple, (tuple(self),)


def _held_by(value: Value, fact: Fact) -> Iterator[tuple[Term, Source]]:
    elements = () if fact.values is None else fact.values.flat
    for items, is_length in ((fact.shape or (), True), (elements, False)):
        for position, item in enumerate(items):
            if isinstance(item, Polynomial):
                yield without_conditionals(item), Source(value.name, position, is_length)


class Finder:
    """Finds the surroundings of a model's nodes, from the facts and the names of a walk."""

    def __init__(
        self, model: Model, facts: Mapping[Value, Fact], origins: Mapping[str, Origin]
    ) -> None:
        self._facts, self._origins = facts, origins
        self._in_inputs: dict[Graph, dict[Term, Source]] = {}
        self._taken: set[str] = set()
        for graph in model.graphs():
            self._taken.update(graph.values, [node.name for node in graph.node_protos])

    def _held(self, values: Iterable[Value]) -> dict[Term, Source]:
        """Return the terms that these tensors hold, each with the first that does."""
        held = [pair for value in values for pair in _held_by(value, self._facts[value])]
        return dict(reversed(held))

    def _held_by_inputs(self, graph: Graph) -> dict[Term, Source]:
        """Return what the inputs of this graph hold, and those of the graphs that it can see."""
        if graph not in self._in_inputs:
            outer = {} if graph.outer is None else self._held_by_inputs(graph.outer)
            seen = {term: at for term, at in outer.items() if at.tensor not in graph.values}
            self._in_inputs[graph] = self._held(graph.inputs) | seen
        return self._in_inputs[graph]

    def around(self, node: Node, terms: Iterable[Term]) -> Surroundings:
        """Return the surroundings of a node whose input and bounds have these terms.

        A made-up name is read where it arose. The node's own operands come last. They hold each of
        its bounds whole, which serves where a name is out of sight, as it may be in a function.
        """
        origins = [self._origins[name] for name in sorted(names_in(*terms) & self._origins.keys())]
        arose = [node.graph.find(origin.tensor) for origin in origins]
        near = self._held([*arose, *filter(None, node.inputs[1:])])
        sources = ChainMap(self._held_by_inputs(node.graph), near)
        return Surroundings(node.proto.input[0], node.graph.opset, sources, self._taken)

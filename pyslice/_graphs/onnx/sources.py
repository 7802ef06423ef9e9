"""Where a model holds the names in a node's bounds, so that an op can be written back in its place.

`from_model` attaches that to each record's `input_shape`, and `to_nodes` finds it there. So it also
serves an op that the user has put in the place of the record's own.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from pyslice._graphs.onnx.interpret.facts import Fact
from pyslice._graphs.onnx.interpret.lengths import Origin, identifier
from pyslice._graphs.onnx.resolver import Graph, Model, Node, Value
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of, rewritten
from pyslice._shapes.dims import Dim, Dims
from pyslice._terms.algebra import LONGEST, Polynomial, Term, name_in, named, names_in, span_of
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
    names: Set[str]  # those in the node's bounds and in its input's shape
    held: Mapping[Term, Source]
    taken: Set[str]  # the names of the model's tensors and nodes

    def localized(self, op: Op, dims: Dims) -> tuple[Op, Dims, dict[str, Source]]:
        """Return the op and its input's shape as the model can compute them, and the sources.

        A bound with a name that is out of sight becomes a name itself, if a tensor holds it whole.
        A length becomes a range, since the nodes need be right only on those that models have.
        """
        ranges = ranges_of(op)
        sources = {name: self.held[named(name)] for name in ranges if named(name) in self.held}

        def in_sight(term: Polynomial) -> Term:
            if term.names <= sources.keys() or term not in self.held:
                return term
            name = identifier("bound", ranges)
            low, high = span_of(term, ranges)
            ranges[name], sources[name] = (max(low, -LONGEST), min(high, LONGEST)), self.held[term]
            return name_in(name, ranges)

        op = rewritten(op, in_sight, ranges)
        if unseen := sorted((ranges_of(op).keys() - sources.keys()) & self.names):
            raise SliceError(
                f"a bound has the name {unseen[0]!r}, but no tensor that the node can see holds it",
                "untranslatable",
            )
        return op, tuple([n if isinstance(n, int) else Dim(0, MAX_LENGTH) for n in dims]), sources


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
        names = names_in(*terms)
        origins = [self._origins[name] for name in sorted(names) if name in self._origins]
        arose = [node.graph.find(origin.tensor) for origin in origins]
        near = self._held([*arose, *filter(None, node.inputs)])
        held = ChainMap(self._held_by_inputs(node.graph), near)
        return Surroundings(node.proto.input[0], node.graph.opset, names, held, self._taken)

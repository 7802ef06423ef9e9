"""A pass over a model that works out shapes and small values, and collects its slicing nodes."""

from __future__ import annotations

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from pyslice._graphs.onnx import read
from pyslice._graphs.onnx.interpret import folding, rules
from pyslice._graphs.onnx.interpret.arithmetic import is_true
from pyslice._graphs.onnx.interpret.facts import (
    Fact,
    NodeFacts,
    OutputShapes,
    PartialLengths,
    common_lengths,
    integers,
    is_small,
)
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.lengths import LengthNames, cache_dims, input_dims
from pyslice._graphs.onnx.interpret.loops import Loop, read_loop
from pyslice._graphs.onnx.interpret.rules import RULE_FAILURES
from pyslice._graphs.onnx.interpret.sites import Site, open_site
from pyslice._graphs.onnx.resolver import Graph, Model, Node, Value, constant_of
from pyslice._terms.algebra import Condition, Lengths, Ranges, names_in

if TYPE_CHECKING:
    from onnx import ValueInfoProto

# A loop's body is walked again until the shapes that it carries are settled. These keep that short.
_MOST_ROUNDS = 3  # after these, every carried length is given up, and then every rank
_MOST_NESTED_LOOPS = 3  # in a loop that lies deeper, no carried rank is followed


@dataclass(frozen=True)
class _Place:
    """Where in the model the walk is."""

    path: tuple[str, ...] = ()
    loops: int = 0  # how many loops enclose it

    def inside(self, node: Node, part: str) -> _Place:
        """Return the place of one of the node's subgraphs, or of the function that it calls."""
        return replace(self, path=(*self.path, f"{node.proto.name or node.op_type}:{part}"))


class Visit(NamedTuple):
    """A node, with what is known of its inputs and its outputs."""

    node: Node
    path: tuple[str, ...]  # the nodes and attributes that lead to its graph
    inputs: list[Fact | None]
    outputs: list[Fact]


def walk_model(model: Model, limits: Ranges, *, every_result: bool) -> Walk:
    """Walk a model whose inputs' dims lie within `limits`.

    A late node can rule out lengths that complicate an early shape. So if the first pass learns
    something about the inputs, a second pass starts from that knowledge.
    """
    model.check_expansion()
    graph = model.proto.graph
    first = Walk(model, Known(limits, input_dims(graph).keys(), cache_dims(graph)), every_result)
    inputs = first.lengths.inputs
    known = first.known.about(inputs)
    is_new = known.ranges_of(inputs) != Known(limits).ranges_of(inputs) or known.facts_of(inputs)
    if not first.sites or not is_new:
        return first
    second = Walk(model, known, every_result)
    for site, earlier in zip(second.sites, first.sites, strict=True):
        if site.requires is True and names_in(earlier.requires) <= inputs:
            site.requires = earlier.requires
    return second


class Walk:
    """One pass over a model, which is made when this is constructed.

    `sites` lists the slicing nodes, and `visits` all the nodes that were followed, each after
    those of its subgraphs. Without `every_result`, those are only the ones that lead to a site.
    Of the shapes that a file declares, only those of the model's inputs are believed. `stale` names
    the tensors of the main graph whose declared shapes contradict their nodes.
    """

    def __init__(self, model: Model, known: Known, every_result: bool) -> None:
        graph = model.graph
        self.sites: list[Site] = []
        self.visits: list[Visit] = []
        self.lengths, self.known = LengthNames(graph.proto, known.limits), known
        self._every_result = every_result
        # Runtimes sort the nodes, so a node may read what a later one makes. That has no facts yet.
        self._facts: defaultdict[Value, Fact] = defaultdict(Fact)
        self._nonzero: dict[int, tuple[Fact | None, list[Fact]]] = {}  # by the id of its input
        self._visit_graph(graph, _Place(), [self._input(item) for item in graph.proto.input])
        self.outputs = [self._facts[value] for value in graph.outputs]
        self.stale = [
            str(item.name)
            for item in (*graph.proto.value_info, *graph.proto.output)
            if _clash(self._facts[graph.find(item.name)].shape, self.lengths.declared(item.type))
        ]

    def _input(self, item: ValueInfoProto) -> Fact:
        shape = self.lengths.complete(self.lengths.declared(item.type), item.name, "")
        fact = Fact(item.type.tensor_type.elem_type, shape)
        if item.name in self.lengths.scalars and shape is not None and is_small(shape):
            return folding.filled(fact, self.lengths.of_input(item.name))
        return fact

    def _visit_body(
        self, graph: Graph, place: _Place, inputs: Sequence[Fact | None] = ()
    ) -> list[Fact]:
        """Walk a subgraph or a function's body, and return its outputs. Its other facts go."""
        self._visit_graph(graph, place, inputs)
        outputs = [self._facts[value] for value in graph.outputs]
        for value in graph.values.values():
            self._facts.pop(value, None)
        return outputs

    def _visit_graph(self, graph: Graph, place: _Place, inputs: Sequence[Fact | None]) -> None:
        facts = self._facts
        for value, fact in zip(graph.inputs, inputs, strict=False):
            facts[value] = fact or Fact()
        for value in graph.values.values():
            if value.initializer is not None:
                facts[value] = folding.constant_fact(value.initializer)
            elif value.sparse_initializer is not None:
                facts[value] = Fact(value.sparse_initializer.values.data_type)
        readers = Counter(graph.reads())
        wanted = None if self._every_result or place.path else _wanted(graph)
        read_once: dict[Value | None, Site] = {}  # the slices whose result has only one reader
        for node in graph.nodes:
            site = None
            if read.is_readable(node):
                site = open_site(node, place.path, facts, self.known)
            if wanted is None or not wanted.isdisjoint(node.outputs):
                given = [None if value is None else facts[value] for value in node.inputs]
                results = self._visit_node(node, given, site, place)
                facts.update(zip(node.outputs, results, strict=False))
                self.visits.append(Visit(node, place.path, given, [facts[v] for v in node.outputs]))
            if site is not None and (site.is_slice or site.is_split):
                self.sites.append(site)
                if site.is_slice and site.op is not None and site.refusal is None:
                    site.feeder = read_once.get(node.inputs[0])
                    if readers[node.outputs[0]] == 1:
                        read_once[node.outputs[0]] = site

    def _visit_node(
        self, node: Node, inputs: list[Fact | None], site: Site | None, place: _Place
    ) -> list[Fact]:
        """Return what is known of the node's outputs."""
        call = rules.facts_of_node(node, inputs, self.known)
        with contextlib.suppress(*RULE_FAILURES):
            if call.op_type == "Constant" and (tensor := constant_of(node.proto)) is not None:
                return [folding.constant_fact(tensor)]
            if call.op_type == "SequenceConstruct":
                return [Fact(pieces=[call.fact(index) for index in range(len(inputs))])]
            if call.op_type == "SequenceAt":
                (position,) = integers(call.lengths(1))
                return [(call.fact(0).pieces or [])[position]]
            if call.op_type == "NonZero":
                # Exporters repeat it for each use of one mask, and each time it finds as many.
                return self._nonzero[id(inputs[0])][1]
        if (inner := self._visit_bodies(node, call, place)) is not None:
            return [fact if fact.shape is not None else _lost(call, fact) for fact in inner]
        if site is not None:
            return self._visit_site(site, call)
        results = self._results(node, call, rules.output_shapes(call, len(node.outputs)))
        if len(results) == 1:
            with contextlib.suppress(*RULE_FAILURES):
                results[0] = folding.folded(call, results[0])
        if call.op_type == "NonZero" and inputs:
            self._nonzero[id(inputs[0])] = (inputs[0], results)
        return results

    def _results(self, node: Node, call: NodeFacts, shapes: OutputShapes) -> list[Fact]:
        types = rules.types_of(call, len(node.outputs))
        outputs = zip(node.outputs, types, shapes, strict=False)
        return [self._fact(call, value, kind, dims) for value, kind, dims in outputs]

    def _fact(
        self, call: NodeFacts, value: Value, element_type: int, dims: PartialLengths | None
    ) -> Fact:
        """Return the fact for a node's result. Each length that is not known gets a new name."""
        shape = self.lengths.complete(dims, value.name, call.label)
        if shape is None:
            return _lost(call, Fact(element_type))
        self.known.note_lengths(shape)
        return Fact(element_type, shape)

    def _visit_site(self, site: Site, call: NodeFacts) -> list[Fact]:
        node, shapes = site.node, site.infer()
        if site.op is None or site.refusal:
            return self._results(node, call, [None] * len(node.outputs))
        if node.op_type == "SplitToSequence":
            return [self._sequence(site, call, shapes)]
        results = self._results(node, call, shapes or rules.output_shapes(call, len(node.outputs)))
        site.results = [result.shape for result in results]
        if (theirs := site.shape_in_onnxruntime()) != site.results[0]:
            dims = common_lengths(site.results[0], theirs)
            disputed = self._fact(call, node.outputs[0], results[0].element_type, dims)
            return [replace(disputed, dispute=site.squeeze_dispute(theirs) or disputed.dispute)]
        with contextlib.suppress(*RULE_FAILURES):
            return _with_sliced_values(site, call, results)
        return results

    def _sequence(self, site: Site, call: NodeFacts, shapes: OutputShapes | None) -> Fact:
        kind, pieces = call.fact(0).element_type, None
        if shapes is not None:
            pieces = [self._fact(call, site.node.outputs[0], kind, dims) for dims in shapes]
            site.results = [piece.shape for piece in pieces]
        if site.sequence_dispute():
            return _lost(call, Fact())
        return _lost(call, Fact(pieces=pieces, any_piece=site.any_piece()))

    def _visit_bodies(self, node: Node, call: NodeFacts, place: _Place) -> list[Fact] | None:
        """Walk a node's function or subgraphs, and return its outputs; or None if it has none."""
        if (body := node.called_body()) is not None:
            return self._visit_body(body, place.inside(node, body.proto.name), call.inputs)
        if not node.subgraphs:
            return None
        by_name = dict(node.subgraphs)
        if call.op_type == "If" and by_name.keys() == {"then_branch", "else_branch"}:
            return self._visit_branches(node, call, place)
        if "body" in by_name and (loop := read_loop(call, by_name["body"])) is not None:
            return self._visit_loop(node, call, loop, place.inside(node, "body"))
        for name, graph in node.subgraphs:
            with self.known.supposing():
                self._visit_body(graph, place.inside(node, name))
        return [Fact() for _ in node.outputs]

    def _visit_branches(self, node: Node, call: NodeFacts, place: _Place) -> list[Fact]:
        condition: Condition | None = None
        with contextlib.suppress(*RULE_FAILURES):
            (choice,) = call.lengths(0)
            condition = None if choice is None else is_true(choice)
        taken = None
        if isinstance(condition, bool):
            taken = "then_branch" if condition else "else_branch"
        branches = {}
        for name, graph in node.subgraphs:
            part = name if taken in (None, name) else f"{name} (never taken)"
            with contextlib.nullcontext() if name == taken else self.known.supposing():
                branches[name] = self._visit_body(graph, place.inside(node, part))
        if taken is not None:
            return branches[taken]
        outputs = zip(branches["then_branch"], branches["else_branch"], node.outputs, strict=False)
        return [
            self._fact(call, value, a.element_type, self._either(condition, a.shape, b.shape))
            for a, b, value in outputs
        ]

    def _either(
        self, condition: Condition | None, a: Lengths | None, b: Lengths | None
    ) -> PartialLengths | None:
        """Return the shape that is `a` where the condition holds, and `b` elsewhere."""
        if condition is None or a is None or b is None or len(a) != len(b):
            return common_lengths(a, b)
        with contextlib.suppress(*RULE_FAILURES):
            return [self.known.choose(condition, x, y) for x, y in zip(a, b, strict=True)]
        return common_lengths(a, b)

    def _visit_loop(self, node: Node, call: NodeFacts, loop: Loop, outer: _Place) -> list[Fact]:
        """Return a loop's outputs. A carried length is kept only if the body gives it back."""
        place, first_site = replace(outer, loops=outer.loops + 1), len(self.sites)
        first_visit = len(self.visits)
        is_followed = place.loops <= _MOST_NESTED_LOOPS
        kept: OutputShapes = [fact.shape if is_followed else None for fact in loop.initial]
        names_before = len(self.lengths.origins)
        for rounds in itertools.count(1):
            del self.sites[first_site:], self.visits[first_visit:]
            carried = [
                self._fact(call, value, fact.element_type, dims)
                for value, fact, dims in zip(loop.carried, loop.initial, kept, strict=True)
            ]
            with self.known.supposing():
                results = self._visit_body(loop.body, place, loop.body_inputs(carried))
            returned, collected = loop.split_results(results)
            again = [common_lengths(a, b.shape) for a, b in zip(kept, returned, strict=True)]
            if again == [None if dims is None else list(dims) for dims in kept]:
                break
            if rounds < _MOST_ROUNDS:
                kept = again
            elif rounds == _MOST_ROUNDS:
                kept = [None if dims is None else [None] * len(dims) for dims in again]
            else:
                kept = [None] * len(again)
        varying = frozenset(itertools.islice(self.lengths.origins, names_before, None))
        shapes = [*kept, *loop.stacked(collected, varying)]
        outputs = zip(node.outputs, [*loop.initial, *collected], shapes, strict=False)
        return [self._fact(call, value, fact.element_type, dims) for value, fact, dims in outputs]


def _wanted(graph: Graph) -> set[Value]:
    """Return the values on which the inputs of the slicing nodes depend."""
    wanted: set[Value] = set()
    for node in reversed(graph.nodes):
        if node.subgraphs or node.function is not None:  # these may hold slicing nodes
            wanted.update(node.outputs, *[body.reads() for _, body in node.subgraphs])
        if read.is_readable(node) or not wanted.isdisjoint(node.outputs):
            wanted.update(filter(None, node.inputs))
    return wanted


def _lost(call: NodeFacts, fact: Fact) -> Fact:
    """Return a result that has no rank, with the node at which that was lost."""
    sources = (fact, *[each for each in call.inputs if each])
    source = next((each for each in sources if each.lost_at), Fact(lost_at=call.label))
    return replace(fact, lost_at=source.lost_at, dispute=source.dispute)


def _clash(derived: PartialLengths | None, declared: PartialLengths | None) -> bool:
    """Return whether two shapes differ in their rank, or in a length that both give as a number."""
    if derived is None or declared is None:
        return False
    pairs = zip(derived, declared, strict=False)
    return len(derived) != len(declared) or any(
        isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs
    )


def _with_sliced_values(site: Site, call: NodeFacts, results: list[Fact]) -> list[Fact]:
    """Return the results with their elements, since exporters slice shapes and pads too."""
    if site.op is None or call.fact(0).values is None or not is_small(call.shape(0)):
        return results
    taken = site.op(call.values(0))
    pieces = taken if isinstance(taken, list) else [taken]
    return [replace(fact, values=piece) for fact, piece in zip(results, pieces, strict=True)]

"""A pass over a model that works out shapes and small values, and collects its slicing nodes."""

from __future__ import annotations

import contextlib
import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyslice._graphs.onnx import read
from pyslice._graphs.onnx.interpret import folding, layer_rules, rules, sequences
from pyslice._graphs.onnx.interpret.facts import (
    Fact,
    NodeFacts,
    OutputShapes,
    PartialLengths,
    common_lengths,
    is_small,
)
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.lengths import LengthNames, cache_dims, input_dims
from pyslice._graphs.onnx.interpret.loops import LoopWalk, read_loop
from pyslice._graphs.onnx.interpret.outlines import Outline
from pyslice._graphs.onnx.interpret.rules import RULE_FAILURES
from pyslice._graphs.onnx.interpret.sites import Site, open_site
from pyslice._graphs.onnx.interpret.subgraphs import Place, visit_branches
from pyslice._graphs.onnx.resolver import Graph, Model, Node, Value, constant_of
from pyslice._shapes.binding import terms_of
from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Ranges,
    Term,
    at_least,
    atoms_within,
    names_in,
)

if TYPE_CHECKING:
    from onnx import ValueInfoProto

_OPEN_END = 10**9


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
    is_fixed = any(low == high for low, high in known.ranges_of(inputs - limits.keys()).values())
    if not first.sites or not is_new or (_is_plain(first) and not is_fixed):
        return first
    second = Walk(model, known, every_result)
    for site, earlier in zip(second.sites, first.sites, strict=True):
        if site.requires is True and names_in(earlier.requires) <= inputs:
            site.requires = earlier.requires
    return second


def _is_plain(walk: Walk) -> bool:
    """Return whether the lengths and bounds are mere polynomials, which nothing can shorten."""
    if walk.lengths.origins or any(visit.path for visit in walk.visits):
        return False
    if any(site.requires is not True or site.unknown or site.op is None for site in walk.sites):
        return False
    lengths = {n for fact in walk.facts.values() for n in fact.shape or ()}
    bounds = terms_of(*[site.op for site in walk.sites if site.op is not None])
    return all(atom.operator == "name" for atom in atoms_within(*lengths, *bounds))


class Walk:
    """One pass over a model, which is made when this is constructed.

    `sites` lists the slicing nodes, and `visits` all the nodes that were followed, each after
    those of its subgraphs. Without `every_result`, those are only the ones that lead to a site.
    Of the shapes that a file declares, only those of the model's inputs are believed.
    """

    def __init__(self, model: Model, known: Known, every_result: bool) -> None:
        self._graph = graph = model.graph
        self.sites: list[Site] = []
        self.visits: list[Visit] = []
        self.lengths, self.known = LengthNames(graph.proto, known.limits), known
        self._every_result = every_result
        # Runtimes sort the nodes, so a node may read what a later one makes. That has no facts yet.
        self.facts: defaultdict[Value, Fact] = defaultdict(Fact)
        self._repeats: dict[Hashable, Term] = {}  # unknown lengths, by what they are a function of
        self._visit_graph(graph, Place(), [self._input(item) for item in graph.proto.input])
        self.outputs = [self.facts[value] for value in graph.outputs]

    @functools.cached_property
    def stale(self) -> list[str]:
        """These are the tensors of the main graph whose declared shapes contradict their nodes."""
        graph = self._graph
        return [
            str(item.name)
            for item in (*graph.proto.value_info, *graph.proto.output)
            if _clash(self.facts[graph.find(item.name)].shape, self.lengths.declared(item.type))
        ]

    def _input(self, item: ValueInfoProto) -> Fact:
        shape = self.lengths.complete(self.lengths.of_tensor(item), item.name, "")
        is_sequence = item.type.HasField("sequence_type")
        fact = Fact(item.type.tensor_type.elem_type, shape, is_sequence=is_sequence)
        if item.name in self.lengths.scalars and shape is not None and is_small(shape):
            return folding.filled(fact, self.lengths.of_input(item.name))
        return fact

    def visit_body(
        self, graph: Graph, place: Place, inputs: Sequence[Fact | None] = ()
    ) -> list[Fact]:
        """Walk a subgraph or a function's body, and return its outputs."""
        for value in graph.values.values():  # An earlier trial may have left these.
            self.facts.pop(value, None)
        self._visit_graph(graph, place, inputs)
        return [self.facts[value] for value in graph.outputs]

    def _visit_graph(self, graph: Graph, place: Place, inputs: Sequence[Fact | None]) -> None:
        facts = self.facts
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
        self, node: Node, inputs: list[Fact | None], site: Site | None, place: Place
    ) -> list[Fact]:
        """Return what is known of the node's outputs."""
        call = rules.facts_of_node(node, inputs, self.known)
        with contextlib.suppress(*RULE_FAILURES):
            if call.op_type == "Constant" and (tensor := constant_of(node.proto)) is not None:
                return [folding.constant_fact(tensor)]
            if call.op_type in sequences.FACTS:
                return [sequences.FACTS[call.op_type](call)]
        if (inner := self._visit_bodies(node, call, place)) is not None:
            return [fact if fact.shape is not None else _lost(call, fact) for fact in inner]
        if site is not None:
            return self._visit_site(site, call)
        shapes = rules.output_shapes(call, len(node.outputs))
        if call.op_type in ("NonZero", "Resize", "Upsample") and len(shapes) == 1:
            return [self._repeatable(node, call, shapes[0])]
        results = self._results(node, call, shapes)
        if len(results) == 1:
            with contextlib.suppress(*RULE_FAILURES):
                results[0] = folding.folded(call, results[0])
        return results

    def _repeatable(self, node: Node, call: NodeFacts, dims: PartialLengths | None) -> Fact:
        """Return a result whose unknown lengths are the same as those of any node that is alike.

        Exporters repeat a NonZero for each use of one mask, and resize several tensors of one size.
        """
        causes: dict[int, Hashable] = {}
        with contextlib.suppress(*RULE_FAILURES):
            if call.op_type == "NonZero":
                causes = {1: node.inputs[0]}
            else:
                scales = layer_rules.scales_of(call).items()
                causes = {
                    axis: (call.shape(0)[axis], by)
                    for axis, by in scales
                    if isinstance(by, float | np.floating)
                }
        dims = None if dims is None else list(dims)
        for axis, cause in causes.items():
            if dims is not None and dims[axis] is None:
                dims[axis] = self._repeats.get(cause)
        (result,) = self._results(node, call, [dims])
        if result.shape is not None:
            self._repeats |= {cause: result.shape[axis] for axis, cause in causes.items()}
        return result

    def _results(self, node: Node, call: NodeFacts, shapes: OutputShapes) -> list[Fact]:
        types = rules.types_of(call, len(node.outputs))
        outputs = zip(node.outputs, types, shapes, strict=False)
        return [self._fact(call, value, kind, dims) for value, kind, dims in outputs]

    def _fact(
        self, call: NodeFacts, value: Value, element_type: int, dims: PartialLengths | None
    ) -> Fact:
        """Return the fact for a node's result. Each length that is not known gets a new name."""
        if dims is not None and (familiar := self.known.familiar(dims)) is not None:
            return Fact(element_type, familiar)
        if dims is not None:
            dims = [self.known.earlier_form(n) if isinstance(n, Polynomial) else n for n in dims]
        shape = self.lengths.complete(dims, value.name, call.label)
        if shape is None:
            return _lost(call, Fact(element_type))
        self.known.note_lengths(shape)
        return Fact(element_type, shape)

    def fact_of(self, call: NodeFacts, value: Value, outline: Outline) -> Fact:
        """Return the fact for a tensor or a sequence that enters or leaves a subgraph."""
        return outline.added_to(
            self._fact(call, value, outline.element_type, outline.lengths("shape"))
        )

    def _visit_site(self, site: Site, call: NodeFacts) -> list[Fact]:
        _heed_open_ends(site)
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
            return _lost(call, Fact(is_sequence=True))
        if pieces is None:
            return _lost(call, sequences.of_split(site, kind))
        return _lost(call, sequences.of_pieces(kind, pieces))

    def _visit_bodies(self, node: Node, call: NodeFacts, place: Place) -> list[Fact] | None:
        """Walk a node's function or subgraphs, and return its outputs; or None if it has none."""
        if (body := node.called_body()) is not None:
            return self.visit_body(body, place.inside(node, body.proto.name), call.inputs)
        if not node.subgraphs:
            return None
        by_name = dict(node.subgraphs)
        if call.op_type == "If" and by_name.keys() == {"then_branch", "else_branch"}:
            return visit_branches(self, node, call, place)
        if "body" in by_name and (loop := read_loop(call, by_name["body"])) is not None:
            return LoopWalk(self, node, call, loop, place.inside(node, "body")).results()
        for name, graph in node.subgraphs:
            with self.supposing():
                self.visit_body(graph, place.inside(node, name))
        return [Fact() for _ in node.outputs]

    @contextlib.contextmanager
    def supposing(self, given: Condition = True, *, is_certain: bool = False) -> Iterator[None]:
        """Walk nodes that may not run, as `Known.supposing` says. Their sites keep that."""
        first, repeats = len(self.sites), dict(self._repeats)
        with self.known.supposing(given, is_certain=is_certain):
            yield
            sites = [site for site in self.sites[first:] if site.known is self.known]
            inside = self.known.copy() if sites else self.known
            for site in sites:
                site.known = inside
        self._repeats = repeats

    @contextlib.contextmanager
    def trial(self) -> Iterator[None]:
        """Walk nodes on a guess. Nothing that is found, learned, assumed or named is kept."""
        known, origins = self.known, self.lengths.origins
        sites, visits, names = len(self.sites), len(self.visits), len(origins)
        self.known = known.copy()
        try:
            yield
        finally:
            self.known = known
            del self.sites[sites:], self.visits[visits:]
            while len(origins) > names:
                origins.popitem()


def _wanted(graph: Graph) -> set[Value]:
    """Return the values on which the inputs of the slicing nodes depend."""
    wanted: set[Value] = set()
    for node in reversed(graph.nodes):
        if node.subgraphs or node.function is not None:  # these may hold slicing nodes
            wanted.update(node.outputs, *[body.reads() for _, body in node.subgraphs])
        if read.is_readable(node) or not wanted.isdisjoint(node.outputs):
            wanted.update(filter(None, node.inputs))
    return wanted


def _heed_open_ends(site: Site) -> None:
    """Assume that an axis is no longer than the number that tf2onnx writes for "to the end"."""
    if not site.is_slice or site.shape is None or site.op is None:
        return
    ends = site.arguments.get("ends")
    if isinstance(ends, list) and _OPEN_END in ends:
        for taken in site.axis_slices() or ():
            if taken.stop == _OPEN_END and -len(site.shape) <= taken.axis < len(site.shape):
                length = site.shape[taken.axis]
                if site.known.confines(length, (-_OPEN_END, _OPEN_END)):
                    site.known.learn(at_least(_OPEN_END, length))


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

"""A pass over a model that works out shapes and small values, and collects its slicing nodes."""

from __future__ import annotations

import contextlib
import itertools
from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyslice._graphs.onnx import protos, read
from pyslice._graphs.onnx.interpret import folding, rules
from pyslice._graphs.onnx.interpret.arithmetic import is_true
from pyslice._graphs.onnx.interpret.expansion import check_expansion, specialized
from pyslice._graphs.onnx.interpret.facts import (
    Call,
    Dims,
    Fact,
    Outputs,
    common_dims,
    fixed,
    is_small,
)
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.lengths import LengthNames, cache_dims, input_dims
from pyslice._graphs.onnx.interpret.loops import Loop, read_loop
from pyslice._graphs.onnx.interpret.rules import NO_ANSWER
from pyslice._graphs.onnx.interpret.site_reading import open_site
from pyslice._graphs.onnx.interpret.sites import Site
from pyslice._terms.algebra import Condition, Lengths, Ranges, names_in

# A loop's body is walked again until the shapes that it carries are settled. These keep that short.
_MOST_ROUNDS = 3  # after which every carried length is given up, and then every rank
_MOST_NESTED_LOOPS = 3  # past which no carried rank is followed


@dataclass(frozen=True)
class _Scope:
    path: tuple[str, ...]
    opsets: dict[str, int]
    facts: ChainMap[str, Fact]
    loops: int = 0  # the number that enclose it

    def inside(self, step: str) -> _Scope:
        return replace(self, path=(*self.path, step))


def walk_model(model: Any, limits: Ranges, *, every_result: bool) -> Walk:
    """A late node can rule out lengths that make an early shape long, hence a second pass."""
    check_expansion(model, protos.functions_of(model))
    dims = input_dims(model.graph).keys()
    first = Walk(model, Known(limits, dims, cache_dims(model.graph)), every_result)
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


def _reads(graph: Any) -> Iterator[str]:
    for node in graph.node:
        yield from node.input
        for _, subgraph in protos.subgraphs_of(node):
            yield from _reads(subgraph)
    for output in graph.output:
        yield getattr(output, "name", output)


class Walk:
    """`sites` lists the slicing nodes. Without `every_result`, only what leads to one is followed.

    Of the shapes that a file declares, only those of the model's inputs are believed. `stale` has
    the tensors of the main graph whose declared shapes contradict their nodes.
    """

    def __init__(self, model: Any, known: Known, every_result: bool) -> None:
        self.sites: list[Site] = []
        self.lengths, self.known = LengthNames(model.graph, known.limits), known
        self._every_result = every_result
        self._ir_version = model.ir_version
        self._functions = protos.functions_of(model)
        self._nonzero: dict[int, tuple[Fact | None, list[Fact]]] = {}
        graph, scope = model.graph, _Scope((), protos.opsets_of(model), ChainMap())
        facts = self._visit_graph(graph, scope, [self._input(item) for item in graph.input])
        self.stale = [
            str(item.name)
            for item in (*graph.value_info, *graph.output)
            if _clash(facts.get(item.name, Fact()).shape, self.lengths.declared(item.type))
        ]

    def _input(self, item: Any) -> Fact:
        shape = self.lengths.complete(self.lengths.declared(item.type), item.name, "")
        fact = Fact(item.type.tensor_type.elem_type, shape)
        if item.name in self.lengths.scalars and shape is not None and is_small(shape):
            return folding.filled(fact, self.lengths.of_input(item.name))
        return fact

    def _visit_graph(
        self, graph: Any, outer: _Scope, inputs: Sequence[Fact] = ()
    ) -> ChainMap[str, Fact]:
        scope = replace(outer, facts=outer.facts.new_child())
        for place, item in enumerate(graph.input):
            scope.facts[item.name] = inputs[place] if place < len(inputs) else Fact()
        for tensor in protos.fixed_initializers(graph, self._ir_version):
            scope.facts[tensor.name] = folding.constant_fact(tensor)
        for tensor in graph.sparse_initializer:
            scope.facts[tensor.values.name] = Fact(tensor.values.data_type)
        self._visit_nodes(graph, scope)
        return scope.facts

    def _visit_body(self, graph: Any, scope: _Scope, inputs: Sequence[Fact] = ()) -> list[Fact]:
        facts = self._visit_graph(graph, scope, inputs)
        return [facts.get(item.name, Fact()) for item in graph.output]

    def _visit_nodes(self, graph: Any, scope: _Scope) -> None:
        readers = Counter(_reads(graph))
        wanted = None if self._every_result or scope.path else self._wanted(graph)
        slices: dict[str, Site] = {}
        # Runtimes sort the nodes, so a tensor that a later node makes is unknown, but not missing.
        scope.facts.update({name: Fact() for node in graph.node for name in node.output})
        for node in graph.node:
            inputs = [scope.facts.get(name, Fact()) if name else None for name in node.input]
            site = None
            if read.is_readable(node):
                site = open_site(node, scope.path, scope.opsets.get("", 1), scope.facts, self.known)
            if wanted is None or not wanted.isdisjoint(node.output):
                results = self._visit_node(node, site, inputs, scope)
                scope.facts.update(zip(node.output, results, strict=False))
            if site is not None and (site.is_slice or site.is_split):
                self.sites.append(site)
                if site.is_slice and site.op is not None and site.refusal is None:
                    site.feeder = slices.get(node.input[0])
                    if readers[node.output[0]] == 1:
                        slices[node.output[0]] = site

    def _wanted(self, graph: Any) -> set[str]:
        """The tensors on which the arguments of slicing nodes depend."""
        wanted: set[str] = set()
        for node in reversed(graph.node):
            bodies = [body for _, body in protos.subgraphs_of(node)]
            if bodies or (self._functions and protos.callee_of(node) in self._functions):
                wanted.update(node.output, *map(_reads, bodies))
            if read.is_readable(node) or not wanted.isdisjoint(node.output):
                wanted.update(node.input)
        return wanted

    def _visit_node(
        self, node: Any, site: Site | None, inputs: list[Fact | None], scope: _Scope
    ) -> list[Fact]:
        call = rules.call_of(node, scope.opsets, inputs, self.known)
        with contextlib.suppress(*NO_ANSWER):
            if call.op_type == "Constant":
                return [folding.constant_fact(protos.constant_tensor(node))]
            if call.op_type == "SequenceConstruct":
                return [Fact(pieces=[call.fact(index) for index in range(len(inputs))])]
            if call.op_type == "SequenceAt":
                (position,) = fixed(call.lengths(1))
                return [(call.fact(0).pieces or [])[position]]
            if call.op_type == "NonZero":
                # Exporters repeat it for each use of one mask, and each time it finds as many.
                return self._nonzero[id(inputs[0])][1]
        if (inner := self._visit_bodies(node, call, scope)) is not None:
            return [fact if fact.shape is not None else _lost(call, fact) for fact in inner]
        if site is not None:
            return self._visit_site(site, call)
        results = self._results(node, call, rules.shapes_of(call, len(node.output)))
        if len(results) == 1:
            with contextlib.suppress(*NO_ANSWER):
                results[0] = folding.folded(call, results[0])
        if call.op_type == "NonZero" and inputs:
            self._nonzero[id(inputs[0])] = (inputs[0], results)
        return results

    def _results(self, node: Any, call: Call, shapes: Outputs) -> list[Fact]:
        types = rules.types_of(call, len(node.output))
        outputs = zip(node.output, types, shapes, strict=False)
        return [self._fact(call, name, kind, dims) for name, kind, dims in outputs]

    def _fact(self, call: Call, tensor: str, element_type: int, dims: Dims | None) -> Fact:
        shape = self.lengths.complete(dims, tensor, call.label)
        if shape is None:
            return _lost(call, Fact(element_type))
        self.known.note_lengths(shape)
        return Fact(element_type, shape)

    def _visit_site(self, site: Site, call: Call) -> list[Fact]:
        node, shapes = site.node, site.infer()
        if site.op is None or site.refusal:
            return self._results(node, call, [None] * len(node.output))
        if node.op_type == "SplitToSequence":
            return [self._sequence(site, call, shapes)]
        results = self._results(node, call, shapes or rules.shapes_of(call, len(node.output)))
        site.results = [result.shape for result in results]
        if (theirs := site.shape_in_onnxruntime()) != site.results[0]:
            dims = common_dims(site.results[0], theirs)
            disputed = self._fact(call, node.output[0], results[0].element_type, dims)
            return [replace(disputed, dispute=site.new_dispute(theirs) or disputed.dispute)]
        with contextlib.suppress(*NO_ANSWER):
            return _slice_values(site, call, results)
        return results

    def _sequence(self, site: Site, call: Call, shapes: Outputs | None) -> Fact:
        kind, pieces = call.fact(0).element_type, None
        if shapes is not None:
            pieces = [self._fact(call, site.node.output[0], kind, dims) for dims in shapes]
            site.results = [piece.shape for piece in pieces]
        if site.sequence_dispute():
            return _lost(call, Fact())
        return _lost(call, Fact(pieces=pieces, any_piece=site.any_piece()))

    def _visit_bodies(self, node: Any, call: Call, scope: _Scope) -> list[Fact] | None:
        """Walk a node's function or subgraphs, and return its outputs; or None if it has none."""
        label = str(node.name or node.op_type)
        function = self._functions.get(protos.callee_of(node)) if self._functions else None
        if function is not None:
            given = zip(function.input, call.inputs, strict=False)
            inner = replace(
                scope.inside(f"{label}:{function.name}"),
                opsets={**scope.opsets, **protos.opsets_of(function)},
                facts=ChainMap({name: fact for name, fact in given if fact is not None}),
            )
            self._visit_nodes(specialized(function, node), inner)
            return [inner.facts.get(name, Fact()) for name in function.output]
        bodies = list(protos.subgraphs_of(node))
        if not bodies:
            return None
        if call.op_type == "If" and sorted(dict(bodies)) == ["else_branch", "then_branch"]:
            return self._visit_branches(node, call, scope)
        if (loop := read_loop(call)) is not None:
            return self._visit_loop(node, call, loop, scope.inside(f"{label}:body"))
        for name, graph in bodies:
            with self.known.supposing():
                self._visit_graph(graph, scope.inside(f"{label}:{name}"))
        return [Fact() for _ in node.output]

    def _visit_branches(self, node: Any, call: Call, scope: _Scope) -> list[Fact]:
        condition: Condition | None = None
        with contextlib.suppress(*NO_ANSWER):
            (value,) = call.lengths(0)
            condition = None if value is None else is_true(value)
        unused = {True: "else_branch", False: "then_branch"}.get(condition, "")  # type: ignore[arg-type]
        branches = {}
        for name, graph in protos.subgraphs_of(node):
            step = f"{node.name or node.op_type}:{name}" + " (never taken)" * (name == unused)
            with contextlib.nullcontext() if unused and name != unused else self.known.supposing():
                branches[name] = self._visit_body(graph, scope.inside(step))
        if unused:
            return next(facts for name, facts in branches.items() if name != unused)
        outputs = zip(branches["then_branch"], branches["else_branch"], node.output, strict=False)
        return [
            self._fact(call, name, a.element_type, self._either(condition, a.shape, b.shape))
            for a, b, name in outputs
        ]

    def _either(
        self, condition: Condition | None, a: Lengths | None, b: Lengths | None
    ) -> Dims | None:
        if condition is None or a is None or b is None or len(a) != len(b):
            return common_dims(a, b)
        with contextlib.suppress(*NO_ANSWER):
            return [self.known.choose(condition, x, y) for x, y in zip(a, b, strict=True)]
        return common_dims(a, b)

    def _visit_loop(self, node: Any, call: Call, loop: Loop, outer: _Scope) -> list[Fact]:
        """A carried length is kept only if the body, given that length, gives it back."""
        scope, first_site = replace(outer, loops=outer.loops + 1), len(self.sites)
        is_followed = scope.loops <= _MOST_NESTED_LOOPS
        kept: Outputs = [fact.shape if is_followed else None for fact in loop.initial]
        names_before = len(self.lengths.origins)
        for done in itertools.count(1):
            del self.sites[first_site:]
            carried = [
                self._fact(call, name, fact.element_type, dims)
                for name, fact, dims in zip(loop.carried_names, loop.initial, kept, strict=True)
            ]
            with self.known.supposing():
                results = self._visit_body(loop.body, scope, loop.body_inputs(carried))
            returned, collected = loop.split_results(results)
            again = [common_dims(a, b.shape) for a, b in zip(kept, returned, strict=True)]
            if again == [dims if dims is None else list(dims) for dims in kept]:
                break
            if done < _MOST_ROUNDS:
                kept = again
            else:
                kept = [
                    dims and [None] * len(dims) if done == _MOST_ROUNDS else None for dims in again
                ]
        varying = frozenset(itertools.islice(self.lengths.origins, names_before, None))
        shapes = [*kept, *loop.stacked(collected, varying)]
        outputs = zip(node.output, [*loop.initial, *collected], shapes, strict=False)
        return [self._fact(call, name, fact.element_type, dims) for name, fact, dims in outputs]


def _lost(call: Call, fact: Fact) -> Fact:
    """Return a result that has no rank, with the node at which that was lost."""
    sources = (fact, *[each for each in call.inputs if each])
    source = next((each for each in sources if each.lost_at), Fact(lost_at=call.label))
    return replace(fact, lost_at=source.lost_at, dispute=source.dispute)


def _clash(derived: Dims | None, declared: Dims | None) -> bool:
    if derived is None or declared is None:
        return False
    pairs = zip(derived, declared, strict=False)
    return len(derived) != len(declared) or any(
        isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs
    )


def _slice_values(site: Site, call: Call, results: list[Fact]) -> list[Fact]:
    """Exporters slice shapes and pads too."""
    if site.op is None or call.fact(0).values is None or not is_small(call.shape(0)):
        return results
    taken: Any = site.op(call.values(0))
    pieces = taken if isinstance(taken, list) else [taken]
    return [replace(fact, values=piece) for fact, piece in zip(results, pieces, strict=True)]

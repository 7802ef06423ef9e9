"""A pass over a model that works out shapes and small values, and collects its slicing nodes."""

from __future__ import annotations

import contextlib
from collections import ChainMap, Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

from pyslice._graphs import onnx_protos as protos
from pyslice._graphs import onnx_read
from pyslice._graphs.onnx_interpreter import folding, fused_ops, shape_rules
from pyslice._graphs.onnx_interpreter.arithmetic import is_true
from pyslice._graphs.onnx_interpreter.expansion import check_expansion, specialized
from pyslice._graphs.onnx_interpreter.facts import Call, Dims, Fact, fixed, is_small
from pyslice._graphs.onnx_interpreter.inference import Inference, Typed, clash, read_type, reads
from pyslice._graphs.onnx_interpreter.known import Known
from pyslice._graphs.onnx_interpreter.lengths import Lengths, cache_dims
from pyslice._graphs.onnx_interpreter.sites import Site, open_site
from pyslice._terms.algebra import Condition, Ranges, names_in

# What a rule or a fold raises where it lacks a fact, or where the node is malformed.
_NO_ANSWER = (LookupError, ArithmeticError, TypeError, ValueError, AttributeError)


@dataclass(frozen=True)
class _Scope:
    path: tuple[str, ...]
    opsets: dict[str, int]
    facts: ChainMap[str, Fact]


def walk_model(model: Any, limits: Ranges, *, every_result: bool) -> Walk:
    """A late node can rule out lengths that make an early shape long, hence a second pass."""
    check_expansion(model, protos.functions_of(model))
    caches = cache_dims(model.graph)
    first = Walk(model, limits, Known(limits, (), caches), every_result)
    inputs = first.lengths.inputs
    ranges, facts = first.known.ranges_of(inputs), first.facts_of_inputs()
    if not first.sites or (ranges == Known(limits).ranges_of(inputs) and not facts):
        return first
    second = Walk(model, limits, Known(ranges, facts, caches), every_result)
    for site, earlier in zip(second.sites, first.sites, strict=True):
        if site.requires is True and names_in(earlier.requires) <= inputs:
            site.requires = earlier.requires
    return second


class Walk:
    """`sites` lists the slicing nodes. Without `every_result`, only what leads to one is followed.

    `trusted` are the tensors whose declared shapes filled a gap, and `stale` those whose declared
    shapes contradict their nodes.
    """

    def __init__(self, model: Any, limits: Ranges, known: Known, every_result: bool) -> None:
        self.sites: list[Site] = []
        self.trusted: dict[str, None] = {}
        self.stale: dict[str, None] = {}
        self.lengths, self.known, self.limits = Lengths(model.graph, limits), known, limits
        self._every_result = every_result
        self._inference = Inference(self.lengths)
        self._ir_version = model.ir_version
        self._functions = protos.functions_of(model)
        self._nonzero: dict[int, tuple[Fact | None, list[Fact]]] = {}
        self._visit_graph(model.graph, _Scope((), protos.opsets_of(model), ChainMap()))

    def facts_of_inputs(self) -> list[Condition]:
        inputs = self.lengths.inputs
        return [fact for fact in self.known.facts_of(inputs) if names_in(fact) <= inputs]

    def _visit_graph(self, graph: Any, outer: _Scope) -> list[Fact]:
        scope = replace(outer, facts=outer.facts.new_child())
        for item in graph.input:
            fact, dims = read_type(item.type, self.lengths.declared)
            fact = replace(fact, shape=self.lengths.complete(dims, item.name, "", item.type))
            if not outer.path and item.name in self.lengths.scalars:
                fact = folding.filled(fact, self.lengths.of_input(item.name))
            scope.facts[item.name] = fact
        for tensor in protos.fixed_initializers(graph, self._ir_version):
            scope.facts[tensor.name] = folding.constant_fact(tensor)
        self._visit_nodes(graph, scope, (*graph.value_info, *graph.output))
        return [scope.facts.get(item.name, Fact()) for item in graph.output]

    def _visit_nodes(self, graph: Any, scope: _Scope, declarations: Sequence[Any]) -> None:
        declared = {item.name: item.type for item in declarations}
        readers = Counter(reads(graph))
        wanted = None if self._every_result or scope.path else self._wanted(graph)
        slices: dict[str, Site] = {}
        for node in graph.node:
            inputs = [scope.facts.get(name, Fact()) if name else None for name in node.input]
            site = None
            if onnx_read.is_readable(node):
                opset = scope.opsets.get("", 1)
                site = open_site(node, scope.path, opset, inputs, self.known, self.limits)
            if wanted is None or not wanted.isdisjoint(node.output):
                results = self._visit_node(node, site, inputs, scope, declared)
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
                wanted.update(node.output, *map(reads, bodies))
            if onnx_read.is_readable(node) or not wanted.isdisjoint(node.output):
                wanted.update(node.input)
        return wanted

    def _visit_node(
        self,
        node: Any,
        site: Site | None,
        inputs: list[Fact | None],
        scope: _Scope,
        declared: dict[str, Any],
    ) -> list[Fact]:
        domain = "" if node.domain in protos.STANDARD_DOMAINS else f"{node.domain}:"
        try:
            attributes = protos.attributes_of(node)
            call = Call(
                f"{domain}{node.op_type}", scope.opsets.get("", 1), attributes, inputs, self.known
            )
        except ValueError:
            call = Call("", 0, {}, inputs, self.known)
        with contextlib.suppress(*_NO_ANSWER):
            if call.op_type == "Constant":
                return [folding.constant_fact(protos.constant_tensor(node))]
            if call.op_type == "SequenceAt":
                (position,) = fixed(call.lengths(1))
                return [(call.fact(0).pieces or [])[position]]
            if call.op_type == "NonZero":
                # Exporters repeat it for each use of one mask, and each time it finds as many.
                return self._nonzero[id(inputs[0])][1]
        inner = self._visit_bodies(node, call, scope)
        shapes = site.infer() if site is not None else self._derive_shapes(call)
        is_sequence = call.op_type == "SplitToSequence"
        typed = self._typed(node, call, site, scope, None if is_sequence else shapes)
        results = [
            inner[index]
            if index < len(inner) and inner[index].shape is not None
            else self._result(node, call, name, typed[index], declared.get(name))
            for index, name in enumerate(node.output)
        ]
        if site is not None:
            return self._with_site(site, call, shapes, results)
        if len(results) == 1 and not inner:
            with contextlib.suppress(*_NO_ANSWER):
                results[0] = folding.folded(call, results[0])
        if call.op_type == "NonZero" and inputs:
            self._nonzero[id(inputs[0])] = (inputs[0], results)
        return results

    def _derive_shapes(self, call: Call) -> Sequence[Dims | None] | None:
        shapes: Sequence[Dims | None]
        try:
            if call.op_type in fused_ops.RULES:
                shapes = fused_ops.RULES[call.op_type](call)
            else:
                shapes = [shape_rules.RULES[call.op_type](call)]
                shapes *= 2 if call.op_type in shape_rules.EVERY_OUTPUT else 1
        except _NO_ANSWER:
            return None
        return [s and [None if isinstance(n, int) and n < 0 else n for n in s] for s in shapes]

    def _typed(
        self, node: Any, call: Call, site: Site | None, scope: _Scope, shapes: Any
    ) -> list[Typed]:
        """Each output by the rules here, and where they leave a gap, by ONNX's inference."""
        own = [*(shapes or ()), *[None] * len(node.output)][: len(node.output)]
        is_whole = all(dims is not None and None not in dims for dims in own)
        passed = call.fact(0).element_type if call.has(0) else 0
        keeps_type = site is not None and call.op_type != "SplitToSequence"
        kind = passed if keeps_type else shape_rules.element_type(call)
        if call.op_type in fused_ops.RULES:
            return [(Fact(fused_ops.element_type(call)), dims) for dims in own]
        if (kind and is_whole) or (site is not None and site.refusal):
            return [(Fact(kind), dims) for dims in own]
        inferred = self._inference.outputs(
            node, call.inputs, scope.opsets, scope.facts, doubts=not is_whole
        )
        return [
            (Fact(kind) if kind else fact, _merge(dims, theirs))
            for dims, (fact, theirs) in zip(own, inferred, strict=True)
        ]

    def _result(self, node: Any, call: Call, name: str, typed: Typed, declared: Any) -> Fact:
        fact, derived = typed
        stated, stated_dims = read_type(declared, self.lengths.declared)
        self._note_declaration(name, derived, stated_dims)
        label = str(node.name or name)
        shape = self.lengths.complete(_merge(derived, stated_dims), name, label, declared)
        inputs = [each for each in call.inputs if each]
        lost = (
            next((each.lost_at for each in inputs if each.lost_at), label) if shape is None else ""
        )
        dispute = max((each.dispute for each in inputs if each.shape == shape), default="")
        fact = fact if fact.element_type or fact.other_type else stated
        return Fact(
            fact.element_type, shape, other_type=fact.other_type, dispute=dispute, lost_at=lost
        )

    def _with_site(self, site: Site, call: Call, shapes: Any, results: list[Fact]) -> list[Fact]:
        if call.op_type == "SplitToSequence":
            if shapes is None or not results:
                return results
            site.results = [
                self.lengths.complete(s, site.node.output[0], site.label) for s in shapes
            ]
            pieces = [Fact(call.fact(0).element_type, shape) for shape in site.results]
            return [replace(results[0], pieces=pieces)]
        if site.refusal is None:
            site.results = [result.shape for result in results]
            with contextlib.suppress(*_NO_ANSWER):
                results = _slice_values(site, call, results)
        dispute = site.new_dispute()
        return [replace(result, dispute=dispute) for result in results] if dispute else results

    def _note_declaration(self, tensor: str, derived: Dims | None, stated: Dims | None) -> None:
        if stated is None:
            return
        pairs = list(zip(derived or [None] * len(stated), stated, strict=False))
        if (derived is not None and len(derived) != len(stated)) or any(starmap(clash, pairs)):
            self.stale[str(tensor)] = None
        if derived is None or any(a is None and b is not None for a, b in pairs):
            self.trusted[str(tensor)] = None

    def _visit_bodies(self, node: Any, call: Call, scope: _Scope) -> list[Fact]:
        """Walks a node's subgraphs or function, and returns what they show of its outputs."""
        label = str(node.name or node.op_type)
        function = self._functions.get(protos.callee_of(node)) if self._functions else None
        if function is not None:
            given = zip(function.input, call.inputs, strict=False)
            inner = _Scope(
                (*scope.path, f"{label}:{function.name}"),
                {**scope.opsets, **protos.opsets_of(function)},
                ChainMap({name: fact for name, fact in given if fact is not None}),
            )
            self._visit_nodes(specialized(function, node), inner, ())
            return [inner.facts.get(name, Fact()) for name in function.output]
        condition: Condition | None = None
        if call.op_type == "If":
            with contextlib.suppress(*_NO_ANSWER):
                (value,) = call.lengths(0)
                condition = None if value is None else is_true(value)
        unused = {True: "else_branch", False: "then_branch"}.get(condition, "")  # type: ignore[arg-type]
        branches = {}
        for name, graph in protos.subgraphs_of(node):
            step = f"{label}:{name}" + " (never taken)" * (name == unused)
            with contextlib.nullcontext() if unused and name != unused else self.known.supposing():
                branches[name] = self._visit_graph(graph, replace(scope, path=(*scope.path, step)))
        if call.op_type != "If" or set(branches) != {"then_branch", "else_branch"}:
            return []
        if unused:
            return next(facts for name, facts in branches.items() if name != unused)
        outputs = zip(branches["then_branch"], branches["else_branch"], node.output, strict=False)
        return [self._either(condition, a, b, name, label) for a, b, name in outputs]

    def _either(
        self, condition: Condition | None, a: Fact, b: Fact, tensor: str, node: str
    ) -> Fact:
        if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
            return Fact(a.element_type)
        dims = [
            x if x == y else None if condition is None else self.known.choose(condition, x, y)
            for x, y in zip(a.shape, b.shape, strict=True)
        ]
        return Fact(a.element_type, self.lengths.complete(dims, tensor, node))


def _merge(first: Dims | None, second: Dims | None) -> Dims | None:
    """`first`, with its gaps filled from `second`."""
    if first is None or second is None or len(first) != len(second):
        return second if first is None else first
    return [b if a is None else a for a, b in zip(first, second, strict=True)]


def _slice_values(site: Site, call: Call, results: list[Fact]) -> list[Fact]:
    """Exporters slice shapes and pads too."""
    if site.op is None or call.fact(0).values is None or not is_small(call.shape(0)):
        return results
    taken: Any = site.op(call.values(0))
    pieces = taken if isinstance(taken, list) else [taken]
    return [replace(fact, values=piece) for fact, piece in zip(results, pieces, strict=True)]

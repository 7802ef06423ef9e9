"""One pass over a model that works out shapes and small values, and collects its slicing nodes."""

import contextlib
import functools
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, TypeAlias

import numpy as np

from pyslice._graphs import onnx_protos as protos
from pyslice._graphs import onnx_read
from pyslice._graphs.onnx_interpreter import folding, shape_rules
from pyslice._graphs.onnx_interpreter.expansion import check_expansion
from pyslice._graphs.onnx_interpreter.facts import Call, Fact, fixed, is_small
from pyslice._graphs.onnx_interpreter.sites import Site, open_site
from pyslice._pyslice import MAX_RANK
from pyslice._shapes import polynomials as lengths
from pyslice._shapes.polynomials import Length
from pyslice._shapes.several_names import Shape

# What a rule or a fold raises where it lacks a fact, or where the node is malformed.
_NO_ANSWER = (LookupError, ArithmeticError, TypeError, ValueError, AttributeError)

# Exporters use these for any unknown length, so two of them need not be equal.
_NAMELESS = ("", "?", "None", "-1")
_SAMPLE_LENGTH = 96

_Dims: TypeAlias = Sequence[Length | None] | None


@dataclass(frozen=True)
class _Scope:
    path: tuple[str, ...]
    opsets: dict[str, int]
    facts: ChainMap[str, Fact]


def _reads(graph: Any) -> Iterator[str]:
    for node in graph.node:
        yield from node.input
        for _, subgraph in protos.subgraphs_of(node):
            yield from _reads(subgraph)
    for output in graph.output:
        yield getattr(output, "name", output)


class Walk:
    """`sites` lists the slicing nodes. `origins` says where each length that it named arose.

    `trusted` are the tensors whose declared shapes filled a gap, and `stale` those whose declared
    shapes contradict their nodes.
    """

    def __init__(self, model: Any) -> None:
        self.sites: list[Site] = []
        self.origins: dict[str, tuple[str, int]] = {}
        self.trusted: dict[str, None] = {}
        self.stale: dict[str, None] = {}
        self._onnx = protos.import_onnx()
        self._ir_version = model.ir_version
        self._functions = protos.functions_of(model)
        self._lengths: dict[str, Length] = {}  # by the dim_param that stands for each
        self._nonzero: dict[int, tuple[Fact | None, list[Fact]]] = {}
        for item in (*model.graph.input, *model.graph.output, *model.graph.value_info):
            for dim in item.type.tensor_type.shape.dim:
                self._read_dim(dim, declared=True)
        check_expansion(model, self._functions)
        self._visit_graph(model.graph, _Scope((), protos.opsets_of(model), ChainMap()))

    def _visit_graph(self, graph: Any, outer: _Scope) -> list[Fact]:
        scope = replace(outer, facts=outer.facts.new_child())
        for item in graph.input:
            fact, dims = self._read_type(item.type, declared=True)
            scope.facts[item.name] = replace(fact, shape=self._name_unknowns(dims, item.name))
        for tensor in protos.fixed_initializers(graph, self._ir_version):
            scope.facts[tensor.name] = folding.constant_fact(tensor)
        self._visit_nodes(graph, scope, (*graph.value_info, *graph.output))
        return [scope.facts.get(item.name, Fact()) for item in graph.output]

    def _visit_nodes(self, graph: Any, scope: _Scope, declarations: Sequence[Any]) -> None:
        declared = {item.name: item.type for item in declarations}
        readers = Counter(_reads(graph))
        slices: dict[str, Site] = {}
        for node in graph.node:
            inputs = [scope.facts.get(name, Fact()) if name else None for name in node.input]
            site = None
            if onnx_read.is_readable(node):
                site = open_site(node, scope.path, scope.opsets.get("", 1), inputs)
            results = self._visit_node(node, site, inputs, scope, declared)
            scope.facts.update(zip(node.output, results, strict=False))
            if site is not None and (site.is_slice or site.is_split):
                self.sites.append(site)
                if site.is_slice and site.op is not None and site.refusal is None:
                    site.feeder = slices.get(node.input[0])
                    if readers[node.output[0]] == 1:
                        slices[node.output[0]] = site

    def _visit_node(
        self,
        node: Any,
        site: Site | None,
        inputs: list[Fact | None],
        scope: _Scope,
        declared: dict[str, Any],
    ) -> list[Fact]:
        kind = node.op_type if node.domain in protos.STANDARD_DOMAINS else ""
        try:
            call = Call(kind, scope.opsets.get("", 1), protos.attributes_of(node), inputs)
        except ValueError:
            call = Call("", 0, {}, inputs)
        if call.op_type == "Constant":
            with contextlib.suppress(*_NO_ANSWER):
                return [folding.constant_fact(protos.constant_tensor(node))]
        if call.op_type == "NonZero" and inputs and id(inputs[0]) in self._nonzero:
            # Exporters repeat it for each use of one mask, and each time it finds as many.
            return self._nonzero[id(inputs[0])][1]
        inner = self._visit_bodies(node, call, scope)
        types = self._infer_types(node, inputs, scope) if site is None or not site.refusal else {}
        shapes = self._derive_shapes(call, site)
        sampled = functools.cache(lambda: self._infer_types(node, _sampled(inputs), scope))
        dispute = site.new_dispute() if site is not None else ""
        is_sequence = call.op_type == "SplitToSequence"
        results = []
        for index, name in enumerate(node.output):
            if index < len(inner) and inner[index].shape is not None:
                results.append(inner[index])
                continue
            fact, inferred = self._read_type(types.get(name), declared=False)
            own = shapes[index] if shapes and index < len(shapes) and not is_sequence else None
            if inferred and not any(0 in (given.shape or ()) for given in inputs if given):
                inferred = [dim or None for dim in inferred]
            has_constant = any(isinstance(dim, int) for dim in inferred or ())
            if inferred and has_constant and (own is None or None in own) and _has_names(inputs):
                # ONNX's inference for some ops, such as Attention, reads a named length as 0. So a
                # constant must come out again where the names have values.
                again = self._read_type(sampled().get(name), declared=False)[1]
                inferred = _confirmed(inferred, again)
            stated, stated_dims = self._read_type(declared.get(name), declared=True)
            derived = _merge(own, inferred)
            dims = _merge(derived, stated_dims)
            self._note_declaration(name, derived, stated_dims)
            fact = fact if fact.element_type or fact.other_type else stated
            if site is not None and not is_sequence and inputs and inputs[0] is not None:
                fact = Fact(inputs[0].element_type)
            shape = self._name_unknowns(dims, name)
            kept = (each.dispute for each in inputs if each and each.shape == shape)
            results.append(replace(fact, shape=shape, dispute=dispute or max(kept, default="")))
        if site is None:
            with contextlib.suppress(*_NO_ANSWER):
                if len(results) == 1 and not inner:
                    results[0] = replace(results[0], values=folding.fold(call, results[0]))
        elif is_sequence:
            site.results = shapes and [self._name_unknowns(s, node.output[0]) for s in shapes]
        elif site.refusal is None:
            site.results = [result.shape for result in results]
            with contextlib.suppress(*_NO_ANSWER):
                results = _slice_values(site, call, results)
        if call.op_type == "NonZero" and inputs:
            self._nonzero[id(inputs[0])] = (inputs[0], results)
        return results

    def _note_declaration(self, tensor: str, derived: _Dims, stated: _Dims) -> None:
        if stated is None:
            return
        pairs = list(zip(derived or [None] * len(stated), stated, strict=False))
        if (derived is not None and len(derived) != len(stated)) or any(starmap(_clash, pairs)):
            self.stale[str(tensor)] = None
        if derived is None or any(a is None and b is not None for a, b in pairs):
            self.trusted[str(tensor)] = None

    def _derive_shapes(self, call: Call, site: Site | None) -> list[Any] | None:
        if site is not None:
            return site.infer()
        try:
            dims = shape_rules.RULES[call.op_type](call)
        except _NO_ANSWER:
            return None
        return [[None if isinstance(dim, int) and dim < 0 else dim for dim in dims]]

    def _visit_bodies(self, node: Any, call: Call, scope: _Scope) -> list[Fact]:
        """Walks a node's subgraphs or function, and returns what they show of its outputs."""
        label = str(node.name or node.op_type)
        function = self._functions.get(protos.callee_of(node))
        if function is not None:
            given = zip(function.input, call.inputs, strict=False)
            inner = _Scope(
                (*scope.path, f"{label}:{function.name}"),
                {**scope.opsets, **protos.opsets_of(function)},
                ChainMap({name: fact for name, fact in given if fact is not None}),
            )
            self._visit_nodes(self._specialize(function, node), inner, ())
            return [inner.facts.get(name, Fact()) for name in function.output]
        unused = ""
        if call.op_type == "If":
            with contextlib.suppress(*_NO_ANSWER):
                (condition,) = fixed(call.lengths(0))
                unused = "else_branch" if condition else "then_branch"
        branches = {}
        for name, graph in protos.subgraphs_of(node):
            step = f"{label}:{name}" + " (never taken)" * (name == unused)
            branches[name] = self._visit_graph(graph, replace(scope, path=(*scope.path, step)))
        if call.op_type != "If" or set(branches) != {"then_branch", "else_branch"}:
            return []
        if unused:
            return next(facts for name, facts in branches.items() if name != unused)
        return [
            self._either(a, b, name)
            for a, b, name in zip(*branches.values(), node.output, strict=False)
        ]

    def _either(self, a: Fact, b: Fact, tensor: str) -> Fact:
        if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
            return Fact(a.element_type)
        dims = [x if x == y else None for x, y in zip(a.shape, b.shape, strict=True)]
        return Fact(a.element_type, self._name_unknowns(dims, tensor))

    def _specialize(self, function: Any, caller: Any) -> Any:
        """A copy of a function with its caller's attributes, and without the inputs it omits."""
        given = {item.name: item for item in (*function.attribute_proto, *caller.attribute)}
        passed = {own for own, name in zip(function.input, caller.input, strict=False) if name}
        omitted = set(function.input) - passed

        def fill(graph: Any) -> None:
            for node in graph.node:
                for _, subgraph in protos.subgraphs_of(node):
                    fill(subgraph)
                for index, name in enumerate(node.input):
                    if name in omitted:
                        node.input[index] = ""
                for index, item in reversed(list(enumerate(node.attribute))):
                    if item.ref_attr_name in given:
                        name = item.name
                        item.CopyFrom(given[item.ref_attr_name])
                        item.name = name
                    elif item.ref_attr_name:
                        del node.attribute[index]

        body = self._onnx.FunctionProto()
        body.CopyFrom(function)
        with contextlib.suppress(ValueError):  # a name that is not UTF-8
            fill(body)
        return body

    def _infer_types(self, node: Any, inputs: list[Fact | None], scope: _Scope) -> dict[str, Any]:
        onnx = self._onnx
        facts = {name: fact for name, fact in zip(node.input, inputs, strict=True) if fact}
        if not all(fact.element_type or fact.other_type for fact in facts.values()):
            return {}
        domain = "" if node.domain in protos.STANDARD_DOMAINS else node.domain
        try:
            schema = onnx.defs.get_schema(node.op_type, scope.opsets[domain], domain)
            data = {name: self._tensor(fact) for name, fact in facts.items()}
            for _, subgraph in protos.subgraphs_of(node):
                outer = (name for name in _reads(subgraph) if name in scope.facts)
                facts = {**{name: scope.facts[name] for name in outer}, **facts}
            types: dict[str, Any] = onnx.shape_inference.infer_node_outputs(
                schema,
                node,
                {name: self._type(fact) for name, fact in facts.items()},
                {name: tensor for name, tensor in data.items() if tensor is not None},
                opset_imports=[onnx.helper.make_opsetid(*pair) for pair in scope.opsets.items()],
            )
        except Exception:  # C++ exceptions arrive as many unrelated classes
            return {}
        return types

    def _tensor(self, fact: Fact) -> Any:
        if fact.values is None or not all(
            isinstance(v, int | np.floating) for v in fact.values.flat
        ):
            return None
        dtype = folding.DTYPES[fact.element_type]
        return self._onnx.numpy_helper.from_array(fact.values.astype(dtype))

    def _type(self, fact: Fact) -> Any:
        if fact.other_type is not None:
            return fact.other_type
        dims = fact.shape and [n if isinstance(n, int) else str(n) for n in fact.shape]
        self._lengths.update((str(n), n) for n in fact.shape or () if not isinstance(n, int))
        return self._onnx.helper.make_tensor_type_proto(fact.element_type, dims)

    def _read_type(self, kind: Any, *, declared: bool) -> tuple[Fact, list[Length | None] | None]:
        if kind is None or not kind.HasField("tensor_type"):
            return Fact(other_type=kind if kind is not None and kind.ByteSize() else None), None
        tensor = kind.tensor_type
        dims = [self._read_dim(dim, declared=declared) for dim in tensor.shape.dim]
        return Fact(tensor.elem_type), dims if tensor.HasField("shape") else None

    def _read_dim(self, dim: Any, *, declared: bool) -> Length | None:
        if dim.HasField("dim_value"):
            return int(dim.dim_value) if dim.dim_value >= 0 else None
        name = str(dim.dim_param)
        if name in _NAMELESS or (declared and name in self.origins):
            return None
        if declared:
            self._lengths.setdefault(name, lengths.named(name))
        return self._lengths.get(name)

    def _name_unknowns(self, dims: Sequence[Length | None] | None, tensor: str) -> Shape | None:
        if dims is None or len(dims) > MAX_RANK:  # a Gather of a tensor by itself doubles its rank
            return None
        return tuple(
            self._new_length(tensor, axis) if dim is None else dim for axis, dim in enumerate(dims)
        )

    def _new_length(self, tensor: str, axis: int) -> Length:
        name = f"n{len(self.origins) + 1}"
        while name in self._lengths:
            name += "_"
        self.origins[name] = (str(tensor), axis)
        return self._lengths.setdefault(name, lengths.named(name))


def _has_names(inputs: list[Fact | None]) -> bool:
    return any(not isinstance(n, int) for each in inputs if each for n in each.shape or ())


def _sampled(inputs: list[Fact | None]) -> list[Fact | None]:
    """With one number for every name, so that lengths which must be equal are."""
    values = defaultdict[str, int](lambda: _SAMPLE_LENGTH)

    def number(length: Length) -> Length:
        with contextlib.suppress(ArithmeticError):
            return value if 0 <= (value := lengths.value_at(length, values)) < 2**31 else length
        return length

    return [f and replace(f, shape=f.shape and tuple(map(number, f.shape))) for f in inputs]


def _confirmed(dims: list[Length | None], again: _Dims) -> list[Length | None]:
    if again is None or len(again) != len(dims):
        return dims
    return [None if _clash(a, b) else a for a, b in zip(dims, again, strict=True)]


def _clash(a: Length | None, b: Length | None) -> bool:
    return isinstance(a, int) and isinstance(b, int) and a != b


def _merge(first: _Dims, second: _Dims) -> _Dims:
    """`first`, with its gaps filled from `second`."""
    if first is None or second is None or len(first) != len(second):
        return second if first is None else first
    return [b if a is None else a for a, b in zip(first, second, strict=True)]


def _slice_values(site: Site, call: Call, results: list[Fact]) -> list[Fact]:
    """Exporters slice shapes and pads too."""
    if site.op is None or not is_small(call.shape(0)):
        return results
    taken: Any = site.op(call.values(0))
    pieces = taken if isinstance(taken, list) else [taken]
    return [replace(fact, values=piece) for fact, piece in zip(results, pieces, strict=True)]

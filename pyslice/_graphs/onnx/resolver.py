"""What each name in an ONNX model refers to: its scopes, its constants and its functions.

A proto links its nodes only by names, and two graphs of one model may use a name for different
tensors. Here each tensor is one `Value`, and a `Node` holds the values that it reads and writes.

These classes are views. They never change the protos, and they read a graph only when they are
asked about it. They also accept a model that breaks ONNX's rules, so that the audit can say what
is wrong with it.

onnx-ir has classes of the same names, but its reader refuses some damaged models, and valid ones
that have a map or a sparse constant. It also imports SymPy, which takes longer than most audits.
"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from pyslice._errors import SliceError
from pyslice._graphs.onnx import protos

if TYPE_CHECKING:
    from onnx import (
        AttributeProto,
        FunctionProto,
        GraphProto,
        ModelProto,
        NodeProto,
        SparseTensorProto,
        TensorProto,
        ValueInfoProto,
    )

_FunctionKey: TypeAlias = tuple[str, str, str]  # the domain, the name and the overload

# A model of 100 layers that share one function grows 100-fold when the calls are written out. Only
# functions that call each other many times over get past both of the first two limits.
_MOST_GROWTH = 500
_ALWAYS_ALLOWED = 10_000
_MOST_DEPTH = 100

_CONSTANT_DTYPES = {
    "value_int": np.int64,
    "value_ints": np.int64,
    "value_float": np.float32,
    "value_floats": np.float32,
}


@dataclass(eq=False, slots=True)
class Value:
    """A tensor or a sequence in a model. Its fields say where it comes from."""

    name: str
    producer: NodeProto | None = None
    initializer: TensorProto | None = None  # only if no caller can override it
    sparse_initializer: SparseTensorProto | None = None
    model_input: ValueInfoProto | None = None  # its declaration, if it is an input of the model
    is_missing: bool = False  # a node reads it, but nothing defines it

    def constant(self) -> TensorProto | None:
        """Return the dense tensor that this value is on every run, if the model states one."""
        return self.initializer if self.producer is None else constant_of(self.producer)


def constant_of(node: NodeProto) -> TensorProto | None:
    """Return the result of a Constant node of dense numbers, and None for any other node."""
    if node.op_type != "Constant" or node.domain not in protos.STANDARD_DOMAINS:
        return None
    onnx = protos.import_onnx()
    for name, given in protos.attributes_of(node).items():
        if name == "value" and isinstance(given, onnx.TensorProto):
            return given
        if name in _CONSTANT_DTYPES and given is not None:
            return onnx.numpy_helper.from_array(np.array(given, _CONSTANT_DTYPES[name]))
    return None


class Node:
    """A node in its graph. An optional input that it leaves out is None."""

    def __init__(self, proto: NodeProto, graph: Graph) -> None:
        self.proto, self.graph = proto, graph
        self.op_type: str = proto.op_type
        self.is_standard: bool = proto.domain in protos.STANDARD_DOMAINS
        self.inputs = [graph.find(name) if name else None for name in proto.input]
        self.outputs = [graph.find(name) for name in proto.output]
        held = protos.graphs_among(proto.attribute)
        self.subgraphs = [(name, graph.inner(body)) for name, body in held]
        self.function = graph.model.function_called_by(proto)

    @property
    def label(self) -> str:
        """A report calls a node by its name, or else by the name of its first output."""
        return str(self.proto.name or next(iter(self.proto.output), ""))

    @cached_property
    def attributes(self) -> Mapping[str, protos.Attribute]:
        """Reading these raises ValueError if the onnx package does not know the type of one."""
        return protos.attributes_of(self.proto)

    def called_body(self) -> Graph | None:
        """Return the body of the function that the node calls, as this call sees it.

        The body has the attributes that this node gives it, and leaves out the optional inputs
        that this node does. Call `Model.check_expansion` before following calls to any depth.
        """
        function, outer = self.function, self.graph
        if function is None:
            return None
        given = _attributes_given(function, self.proto)
        pairs = zip(function.input, self.inputs, strict=False)
        omitted = set(function.input) - {name for name, value in pairs if value is not None}
        nodes = [_as_called(node, given, omitted) for node in function.node]
        opsets = {**outer.opsets, **protos.opsets_of(function)}
        return Graph(outer.model, function, nodes, opsets, outer.depth + 1, function=function)


def _attributes_given(function: FunctionProto, call: NodeProto) -> dict[str, AttributeProto]:
    """Return the attributes of a call, and the function's defaults for the others."""
    return {item.name: item for item in (*function.attribute_proto, *call.attribute)}


def _as_called(
    node: NodeProto, given: Mapping[str, AttributeProto], omitted: Set[str]
) -> NodeProto:
    """Return a function's node as one call sees it. It is a copy only if the call changes it."""
    if not any(
        not omitted.isdisjoint(each.input) or any(item.ref_attr_name for item in each.attribute)
        for each in protos.nodes_within(node)
    ):
        return node
    node = copy.deepcopy(node)
    for each in list(protos.nodes_within(node)):
        for place, name in enumerate(each.input):
            if name in omitted:
                each.input[place] = ""
        for place, item in reversed(list(enumerate(each.attribute))):
            if not item.ref_attr_name:
                continue
            if item.ref_attr_name not in given:
                del each.attribute[place]
                continue
            name = item.name
            item.CopyFrom(given[item.ref_attr_name])
            with contextlib.suppress(ValueError):  # protobuf refuses a name that is not UTF-8
                item.name = name
    return node


def _names(items: Sequence[ValueInfoProto | str]) -> list[str]:
    """Return the names of inputs or outputs, which a function lists without their types."""
    return [getattr(item, "name", item) for item in items]


@dataclass(eq=False)
class Graph:
    """The main graph, a subgraph or the body of a function.

    A subgraph sees the values of the graphs around it. A function's body sees only its own.
    """

    model: Model
    proto: GraphProto | FunctionProto
    node_protos: Sequence[NodeProto]
    opsets: Mapping[str, int]
    depth: int = 0  # the number of subgraphs and calls that lead to it
    outer: Graph | None = None  # the graph that holds this subgraph
    function: FunctionProto | None = None  # the function that this graph is, or lies in

    def __post_init__(self) -> None:
        _check_depth(self.depth)

    @property
    def opset(self) -> int:
        """This is the version of ONNX's own domain."""
        return self.opsets.get("", 1)

    def inner(self, proto: GraphProto) -> Graph:
        """Return the subgraph for a proto that one of this graph's nodes holds."""
        return Graph(
            self.model, proto, proto.node, self.opsets, self.depth + 1, self, self.function
        )

    @cached_property
    def values(self) -> Mapping[str, Value]:
        """These are the values that the graph itself defines, by name."""
        values = {name: Value(name) for name in _names(self.proto.input)}
        if self is self.model.graph:
            for item in self.proto.input:
                values[item.name].model_input = item
        if self.proto is not self.function:
            # From IR version 4, an initializer that is also an input is only that input's default.
            defaults = set(values) if self.model.proto.ir_version >= 4 else set()
            for tensor in self.proto.initializer:
                if (name := tensor.name) not in defaults:
                    values.setdefault(name, Value(name)).initializer = tensor
            for sparse in self.proto.sparse_initializer:
                values[sparse.values.name] = Value(sparse.values.name, sparse_initializer=sparse)
        for node in self.node_protos:
            for name in node.output[:]:  # protobuf slices much faster than it iterates
                # ONNX forbids two definitions of a name. If there are two, neither is believed.
                values[name] = Value(name, None if name in values else node)
        return values

    def find(self, name: str) -> Value:
        """Return the value that a name refers to here. The innermost definition counts."""
        graph: Graph | None = self
        while graph is not None:
            if (value := graph.values.get(name)) is not None:
                return value
            graph = graph.outer
        return Value(name, is_missing=True)

    @cached_property
    def nodes(self) -> Sequence[Node]:
        return [Node(proto, self) for proto in self.node_protos]

    @property
    def inputs(self) -> list[Value]:
        return [self.find(name) for name in _names(self.proto.input)]

    @property
    def outputs(self) -> list[Value]:
        return [self.find(name) for name in _names(self.proto.output)]

    def reads(self) -> Iterator[Value]:
        """Yield a value for each use of it, as an input or as an output, in subgraphs too."""
        for node in self.nodes:
            yield from filter(None, node.inputs)
            for _, subgraph in node.subgraphs:
                yield from subgraph.reads()
        yield from self.outputs

    def with_subgraphs(self) -> Iterator[Graph]:
        """Yield this graph, and then every graph inside it, at any depth."""
        yield self
        for node in self.node_protos:
            for _, proto in protos.graphs_among(node.attribute):
                yield from self.inner(proto).with_subgraphs()


def _check_depth(depth: int) -> None:
    if depth > _MOST_DEPTH:
        raise SliceError(
            f"the model's functions and subgraphs are nested more than {_MOST_DEPTH} deep",
            "limit_exceeded",
        )


def _key_of_call(node: NodeProto) -> _FunctionKey:
    return node.domain, node.op_type, node.overload


def _key_of_function(function: FunctionProto) -> _FunctionKey:
    return function.domain, function.name, function.overload


class Model:
    """A model with its main graph and its functions."""

    def __init__(self, proto: ModelProto) -> None:
        protos.check_proto(proto, "model", "ModelProto")
        self.proto = proto
        self.graph = Graph(self, proto.graph, proto.graph.node, protos.opsets_of(proto))
        self._functions = {_key_of_function(each): each for each in proto.functions}

    def function_called_by(self, node: NodeProto) -> FunctionProto | None:
        return self._functions.get(_key_of_call(node)) if self._functions else None

    def graphs(self) -> Iterator[Graph]:
        """Yield every graph as it is written. A function's body appears once, for no one call."""
        yield from self.graph.with_subgraphs()
        for function in self.proto.functions:
            opsets = {**self.graph.opsets, **protos.opsets_of(function)}
            body = Graph(self, function, function.node, opsets, function=function)
            yield from body.with_subgraphs()

    def locate(self, proto: NodeProto) -> Node:
        """Return a node in the graph that holds it, or a copy of it, or else in the main graph."""
        for graph in self.graphs():
            if any(other is proto for other in graph.node_protos):
                return Node(proto, graph)
        holders = [graph for graph in self.graphs() if proto in graph.node_protos]
        if len(holders) > 1:
            raise ValueError(
                f"the node is a copy of nodes in {len(holders)} graphs of the model; "
                "pass the model's own node"
            )
        return Node(proto, holders[0] if holders else self.graph)

    def given_by_calls(self, function: FunctionProto, name: str) -> list[AttributeProto | None]:
        """Return what each call gives one of a function's attributes, or None if it gives none."""
        key = _key_of_function(function)
        nodes = (node for graph in self.graphs() for node in graph.node_protos)
        calls = (node for node in nodes if _key_of_call(node) == key)
        return [_attributes_given(function, call).get(name) for call in calls]

    def check_expansion(self) -> None:
        """Refuse a model that would be too large or too deep with its calls written out."""
        if not self._functions:  # then nothing grows, and each Graph checks its own depth
            return
        roots = (self.proto.graph, *self._functions.values())
        written = sum(_Sizes({}).of_graph(root).nodes for root in roots)
        most = max(_ALWAYS_ALLOWED, _MOST_GROWTH * written)
        if (expanded := _Sizes(self._functions).of_graph(self.proto.graph).nodes) > most:
            shown = f"{expanded:,}" if expanded < 2**64 else "over 2**64"
            raise SliceError(
                f"the model's {written:,} nodes become {shown} when its functions are called; "
                f"at most {most:,} are allowed",
                "limit_exceeded",
            )


class _Size(NamedTuple):
    """The size of a graph with its calls written out."""

    nodes: int
    depth: int
    references: int  # how often it uses an attribute of the function that it lies in


class _Sizes:
    """The sizes of graphs. Each function is measured once, so this is quick even for a huge one.

    A call may pass a graph as an attribute. That is taken to be copied for each of the function's
    references to any attribute, which is never too few.
    """

    def __init__(self, functions: Mapping[_FunctionKey, FunctionProto]) -> None:
        self._functions = functions
        self._sizes: dict[_FunctionKey, _Size | None] = {}  # None while it is being measured

    def of_graph(self, graph: GraphProto | FunctionProto, level: int = 0) -> _Size:
        _check_depth(level)
        nodes, depth, references = len(graph.node), 0, 0
        for node in graph.node:
            copies = 1
            if (key := _key_of_call(node)) in self._functions:
                body = self._of_function(key, level + 1)
                nodes, depth = nodes + body.nodes, max(depth, body.depth + 1)
                copies = max(body.references, 1)
            references += copies * sum(1 for item in node.attribute if item.ref_attr_name)
            for _, subgraph in protos.graphs_among(node.attribute):
                inner = self.of_graph(subgraph, level + 1)
                nodes, depth = nodes + copies * inner.nodes, max(depth, inner.depth + 1)
                references += copies * inner.references
        _check_depth(level + depth)
        return _Size(nodes, depth, references)

    def _of_function(self, key: _FunctionKey, level: int) -> _Size:
        if key not in self._sizes:
            self._sizes[key] = None
            function = self._functions[key]
            body = self.of_graph(function, level)
            defaults = protos.graphs_among(function.attribute_proto)
            more = sum(self.of_graph(graph, level + 1).nodes for _, graph in defaults)
            self._sizes[key] = body._replace(nodes=body.nodes + body.references * more)
        if (size := self._sizes[key]) is None:
            raise SliceError(
                f"the model's function {key[1]!r} calls itself, which ONNX forbids",
                "invalid_argument",
            )
        return size

"""What a node does apart from its inputs, and whether it keeps to ONNX's rules."""

from __future__ import annotations

import functools
import graphlib
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pyslice._errors import SliceError
from pyslice._graphs.onnx import protos, schemas
from pyslice._graphs.onnx.resolver import Graph, Node, Value, constant_of

if TYPE_CHECKING:
    from onnx import AttributeProto, TensorProto

_ELEMENTWISE = (
    "Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr "
    "BitwiseXor Cast CastLike Ceil Celu Clip Cos Cosh Div Elu Equal Erf Exp Floor Gelu Greater "
    "GreaterOrEqual HardSigmoid HardSwish IsInf IsNaN LeakyRelu Less LessOrEqual Log Max Mean Min "
    "Mish Mod Mul Neg Not Or Pow Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus "
    "Softsign Sqrt Sub Sum Tan Tanh ThresholdedRelu Where Xor"
)
ELEMENTWISE = frozenset(_ELEMENTWISE.split())
_RANDOM = ("Bernoulli", "Dropout", "Multinomial", "Random")  # how the names of such ops start


class Label(NamedTuple):
    """Two nodes with one label do the same to the same inputs."""

    op_type: str
    details: Hashable
    settings: frozenset[tuple[str, Hashable]]
    may_be_random: bool


def undecidable(problem: str) -> SliceError:
    return SliceError(f"undecidable: {problem}", "undecidable")


def _content(tensor: TensorProto) -> Hashable:
    array = protos.array_of(tensor)
    if array is None:
        raise undecidable(f"the tensor {tensor.name!r} lies in another file; pass the model's path")
    return (
        tensor.data_type,
        array.shape,
        repr(array.tolist()) if array.dtype == object else array.tobytes(),
    )


def _setting(item: AttributeProto) -> Hashable:
    if item.HasField("t"):
        return _content(item.t)
    return repr(protos.import_onnx().helper.get_attribute_value(item))


@functools.lru_cache(maxsize=1024)
def _version_and_defaults(op_type: str, opset: int) -> tuple[int, dict[str, Hashable]]:
    schema = protos.import_onnx().defs.get_schema(op_type, opset, "")
    defaults = {name: item.default_value for name, item in schema.attributes.items()}
    return schema.since_version, {k: _setting(item) for k, item in defaults.items() if item.type}


def captured(node: Node) -> list[Value]:
    """Return the values of outer graphs that a node's subgraphs read, in the order of their use."""
    found: dict[Value, None] = {}
    for _, graph in node.subgraphs:
        read = [value for inner in graph.nodes for value in (*inner.inputs, *captured(inner))]
        outer = (v for v in (*read, *graph.outputs) if v and v.name not in graph.values)
        found |= dict.fromkeys(outer)
    return list(found)


def _body(graph: Graph, outer: Sequence[Value]) -> tuple[Hashable, bool]:
    """Return a form of a graph without its names, and whether it may draw random numbers."""
    forms: dict[Value | None, Hashable] = {v: i for i, v in enumerate([*outer, *graph.inputs])}
    for value in graph.values.values():
        if (tensor := value.constant()) is not None:
            forms[value] = _content(tensor)
        elif value.sparse_initializer is not None:
            forms[value] = value.sparse_initializer.SerializeToString()
    steps: list[tuple[Label, Hashable]] = []
    for place, node in enumerate(x for x in in_order(graph) if constant_of(x.proto) is None):
        steps.append((label_of(node), tuple(map(forms.get, (*node.inputs, *captured(node))))))
        forms |= {value: ("node", place, i) for i, value in enumerate(node.outputs)}
    form = len(graph.inputs), tuple(steps), tuple(map(forms.get, graph.outputs))
    return form, any(step[0].may_be_random for step in steps)


def label_of(node: Node) -> Label:
    """Return a node's label. An op that is not ONNX's own may be random, for all that is known."""
    domain, opset = "" if node.is_standard else node.proto.domain, node.graph.opset
    version, settings, may_be_random = node.graph.opsets.get(domain), dict[str, Hashable](), True
    if node.is_standard and schemas.schema_of(node.op_type, opset):
        version, defaults = _version_and_defaults(node.op_type, opset)
        version = None if node.op_type in ELEMENTWISE and opset >= 7 else version
        settings, may_be_random = dict(defaults), node.op_type.startswith(_RANDOM)
    for item in node.proto.attribute:
        if not item.HasField("g") and not item.graphs and not str(item.name).startswith("__"):
            settings[item.name] = _setting(item)
    if (called := node.called_body()) is not None:
        settings[""], may_be_random = _body(called, ())
    outer = captured(node)
    for place, (name, graph) in enumerate(node.subgraphs):
        settings[f"{name} {place}"], draws = _body(graph, outer)
        may_be_random |= draws
    outputs = tuple([bool(name) for name in node.proto.output])
    details = domain, version, outputs
    return Label(node.op_type, details, frozenset(settings.items()), may_be_random)


def in_order(graph: Graph) -> Sequence[Node]:
    """Return the nodes, each after those that it reads. Raise SliceError for an invalid graph."""
    for value in graph.reads():
        if value.is_missing:
            raise SliceError(f"nothing produces {value.name!r}", "invalid_argument")
    makers = {value: node for node in graph.nodes for value in node.outputs if value.name}
    for value in makers:
        if value.producer is None:
            raise SliceError(f"{value.name!r} is defined twice", "invalid_argument")
    needs = {n: [makers[v] for v in (*n.inputs, *captured(n)) if v in makers] for n in graph.nodes}
    places = {node: place for place, node in enumerate(graph.nodes)}
    if all(places[maker] < places[node] for node in needs for maker in needs[node]):
        return graph.nodes
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        problem = f"node {error.args[1][0].label!r} depends on itself"
        raise SliceError(problem, "invalid_argument") from None


def flaws(node: Node, types: Sequence[int]) -> Iterator[str]:
    """Yield how a node of ONNX's own breaks its schema, on inputs of these element types."""
    onnx, opset = protos.import_onnx(), node.graph.opset
    if not node.is_standard or node.subgraphs or opset > onnx.defs.onnx_opset_version():
        return
    if not (schema := schemas.schema_of(node.op_type, opset)):
        return  # Runtimes have ops of their own in ONNX's domain.
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = onnx.IR_VERSION, {"": opset, "ai.onnx": opset}
    try:
        onnx.checker.check_node(node.proto, context)
    except (onnx.checker.ValidationError, UnicodeDecodeError) as error:
        yield str(error).splitlines()[0]
    bound: dict[str, int] = {}
    for place, kind in enumerate(types):
        variable = schemas.variable_at(schema.inputs, place)
        if kind and (
            kind not in schema.types[variable] or bound.setdefault(variable, kind) != kind
        ):
            yield f"input {place} cannot have the type {schemas.type_name(kind)}"

"""From an ONNX node to an op."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pyslice._graphs.onnx import protos
from pyslice._graphs.onnx.schemas import check_version
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

# For each op, the arguments that follow its data: inputs in later opsets, attributes in early ones.
_OPERANDS = {
    "Slice": ("starts", "ends", "axes", "steps"),
    "Split": ("split",),
    "SplitToSequence": ("split",),
    "Squeeze": ("axes",),
    "Unsqueeze": ("axes",),
}
_SETTINGS = {"Split": ("axis", "num_outputs"), "SplitToSequence": ("axis", "keepdims")}
_REQUIRED = {"Slice": ("starts", "ends"), "Unsqueeze": ("axes",)}


def is_readable(node: Any) -> bool:
    return node.op_type in _OPERANDS and node.domain in protos.STANDARD_DOMAINS


def operands_of(node: Any) -> Iterator[tuple[str, str]]:
    """Yield the name of each input after the data, and its tensor's, which is empty if omitted."""
    return zip(_OPERANDS[node.op_type], node.input[1:], strict=False)


def node_arguments(node: Any, opset: int, value_of: Callable[[str], Any]) -> dict[str, Any]:
    """The constructor's arguments. `value_of` gives a tensor as a number, a list or UNKNOWN."""
    kind = node.op_type
    check_version(kind, opset)
    attributes = protos.attributes_of(node)
    arguments = {
        name: UNKNOWN if attributes[name] is None else attributes[name]
        for name in _OPERANDS[kind] + _SETTINGS.get(kind, ())
        if name in attributes
    }
    for name, tensor in operands_of(node):
        if tensor:
            arguments[name] = value_of(tensor)
    for name in _REQUIRED.get(kind, ()):
        if name not in arguments:
            raise SliceError(f"onnx.{kind}: the node has no {name}", "invalid_argument")
    if kind in ("Squeeze", "Unsqueeze") and isinstance(arguments.get("axes"), int):
        arguments["axes"] = [arguments["axes"]]  # exporters write a scalar, and runtimes take it
    if arguments.get("keepdims") is UNKNOWN and "split" in arguments:
        del arguments["keepdims"]  # which is then ignored
    if kind == "Split":
        _complete_split(arguments, len(node.output), opset)
    return arguments


def _complete_split(arguments: dict[str, Any], outputs: int, opset: int) -> None:
    """A Split node says by its outputs how many pieces it makes."""
    arguments["opset"] = opset
    sizes = arguments.get("split")
    if sizes is UNKNOWN:
        arguments["split"] = [UNKNOWN] * outputs
    elif sizes == []:
        del arguments["split"]
    elif opset == 1 and isinstance(sizes, list):
        # Opset 1 gives the sizes the data's own floating type.
        arguments["split"] = [int(s) if isinstance(s, float) and s % 1 == 0 else s for s in sizes]
    if "split" not in arguments and opset < 18:
        arguments.setdefault("num_outputs", outputs)
    sizes = arguments.get("split")
    pieces = len(sizes) if isinstance(sizes, list) else arguments.get("num_outputs")
    if isinstance(pieces, int) and pieces != outputs:
        raise SliceError(
            f"onnx.Split: the node asks for {pieces} pieces, but has {outputs} outputs",
            "length_mismatch",
        )


def _scopes(graph: Any, outer: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    """Each graph in and below this one, followed by the graphs that enclose it."""
    yield (graph, *outer)
    for node in graph.node:
        for _, subgraph in protos.subgraphs_of(node):
            yield from _scopes(subgraph, (graph, *outer))


def _scope_of(node: Any, model: Any) -> tuple[Any, ...]:
    """Two branches may use one name for different tensors, so the node's own place matters."""
    scopes = [scope for root in (model.graph, *model.functions) for scope in _scopes(root)]
    for scope in scopes:
        if any(other is node for other in scope[0].node):
            return scope
    holders = [scope for scope in scopes if node in scope[0].node]
    if len(holders) > 1:
        raise ValueError(
            f"the node is a copy of nodes in {len(holders)} graphs of the model; "
            "pass the model's own node"
        )
    return holders[0] if holders else scopes[0]


def _tensor_named(name: str, scope: tuple[Any, ...], ir_version: int) -> Any:
    for graph in scope:
        for node in graph.node:
            if name in node.output:
                is_constant = node.op_type == "Constant" and node.domain in protos.STANDARD_DOMAINS
                return protos.constant_tensor(node) if is_constant else None
        if not hasattr(graph, "initializer"):  # a function
            return None
        for tensor in protos.fixed_initializers(graph, ir_version):
            if tensor.name == name:
                return tensor
        if any(item.name == name for item in graph.input):
            return None
    return None


def _declared_length(name: str, scope: tuple[Any, ...]) -> int | None:
    """Runtimes hold only the model's inputs to their declared shapes, so others may be stale."""
    *inner, main = scope
    if any(getattr(item, "name", item) == name for graph in inner for item in graph.input):
        return None
    for item in main.input:
        if getattr(item, "name", None) == name:
            dims = item.type.tensor_type.shape.dim
            return dims[0].dim_value if len(dims) == 1 and dims[0].dim_value > 0 else None
    return None


def _from_callers(attribute: str, function: Any, model: Any) -> Any:
    """What every call gives a function's attribute; None if they leave it out."""
    (key,) = (key for key, each in protos.functions_of(model).items() if each == function)
    defaults = {item.name: item.i for item in function.attribute_proto}
    graphs = (scope[0] for root in (model.graph, *model.functions) for scope in _scopes(root))
    calls = (node for graph in graphs for node in graph.node if protos.callee_of(node) == key)
    given = [defaults | protos.attributes_of(call) for call in calls]
    values = {UNKNOWN if g.get(attribute, 0) is None else g.get(attribute) for g in given}
    return values.pop() if len(values) == 1 else UNKNOWN


def from_node(node: NodeProto, model: ModelProto) -> Op:
    """The op of a Slice, Split, SplitToSequence, Squeeze or Unsqueeze node of any opset.

    `node` is a NodeProto of `model`, a ModelProto; it may lie in a subgraph or a function.
    Arguments are read from attributes, initializers and Constant nodes. Any other is
    `pyslice.UNKNOWN`, as is an initializer that a caller may override or that lies in another file.
    """
    onnx = protos.import_onnx()
    if not isinstance(node, onnx.NodeProto):
        raise TypeError(f"node must be an onnx.NodeProto, not {type(node).__name__}")
    if not isinstance(model, onnx.ModelProto):
        raise TypeError(f"model must be an onnx.ModelProto, not {type(model).__name__}")
    if not is_readable(node):
        kind = f"{node.domain}.{node.op_type}".lstrip(".")
        raise SliceError(
            f"node {node.name!r} is a {kind}, not one of ONNX's {', '.join(_OPERANDS)}",
            "invalid_argument",
        )
    scope = _scope_of(node, model)
    owner = scope[-1] if isinstance(scope[-1], onnx.FunctionProto) else model

    def value_of(name: str) -> Any:
        tensor = _tensor_named(name, scope, model.ir_version)
        values = None if tensor is None else protos.tensor_values(tensor)
        return UNKNOWN if values is None else values.tolist()

    arguments = node_arguments(node, protos.opsets_of(owner).get("", 1), value_of)
    if arguments.get("keepdims") is UNKNOWN and owner is not model:  # no op can hold it so
        (source,) = (item.ref_attr_name for item in node.attribute if item.name == "keepdims")
        keepdims = _from_callers(source, owner, model)
        arguments["keepdims"] = 1 if keepdims is None else keepdims
    if node.op_type == "Slice" and all(value is UNKNOWN for value in arguments.values()):
        # No list says how many axes are sliced, but a declared shape may.
        for name in node.input[1:]:
            if length := _declared_length(name, scope):
                arguments = dict.fromkeys(arguments, (UNKNOWN,) * min(length, 2**10))
                break
    op: Op = constructors["onnx"][node.op_type](**arguments)
    return op

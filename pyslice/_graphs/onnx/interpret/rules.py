"""Finding the rule for a node, which gives the types and shapes of its results.

Only pyslice's own rules are used, each on the versions of its op that it was written for. The
shapes that a file declares are often stale, and ONNX's own inference is wrong for some ops.
"""

import contextlib

from pyslice._graphs.onnx.interpret import fused_ops, layer_rules, shape_rules
from pyslice._graphs.onnx.interpret.facts import Fact, NodeFacts, OutputShapes, PartialLengths
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.resolver import Node
from pyslice._graphs.onnx.schemas import NEWEST_OPSET, departures, output_types, schema_of

# A rule is written for a well-formed node whose inputs are known. On any other it raises one of
# these, and its results are then unknown.
RULE_FAILURES = (LookupError, ArithmeticError, TypeError, ValueError, AttributeError)

_RULES = shape_rules.RULES | layer_rules.RULES
_RULES_FOR_SEVERAL = shape_rules.RULES_FOR_SEVERAL | layer_rules.RULES_FOR_SEVERAL
_TWINS = frozenset({"Dropout", "MaxPool", "TopK"})  # both outputs have one shape

# Where a rule lacks a fact, the rank may still be certain.
_RANKS = {
    **dict.fromkeys(("BlackmanWindow", "HammingWindow", "HannWindow", "Range", "Shape"), 1),
    **dict.fromkeys(("Flatten", "MelWeightMatrix", "NonZero"), 2),
    **dict.fromkeys(("DepthToSpace", "SpaceToDepth", "STFT"), 4),
}
_KEEPING_RANK = frozenset(
    {"CenterCropPad", "DFT", "MaxUnpool", "Pack", "Pad", "Resize", "Slice", "Split", "Tile", "TopK"}
    | {"Conv", "ConvInteger", "ConvTranspose", "QLinearConv", "Unpack", "Upsample"}
    | set(layer_rules.POOLS)
)


class Watcher(Known):
    """A `Known` that is told of each node that the walk comes to, before the node's rule runs."""

    def meet(self, node: Node, call: NodeFacts) -> None:
        raise NotImplementedError


def facts_of_node(node: Node, inputs: list[Fact | None], known: Known) -> NodeFacts:
    """Return the node as a rule sees it. Its `op_type` is empty if no rule may be used on it."""
    call = _read_node(node, inputs, known)
    if isinstance(known, Watcher):
        known.meet(node, call)
    return call


def _read_node(node: Node, inputs: list[Fact | None], known: Known) -> NodeFacts:
    opset, domain, label = node.graph.opset, node.proto.domain, node.label
    unknown = NodeFacts("", opset, {}, inputs, known, label)
    try:
        attributes = node.attributes
    except ValueError:
        return unknown
    name = node.op_type if node.is_standard else f"{domain}:{node.op_type}"
    call = NodeFacts(name, opset, attributes, inputs, known, label)
    if node.is_standard and (schema := schema_of(name, opset)):
        return unknown if any(departures(node.proto, schema)) else call
    is_known = opset <= NEWEST_OPSET if node.is_standard else node.graph.opsets.get(domain, 1) == 1
    fused = fused_ops.OPS.get(name)
    return call if is_known and fused is not None and fused.covers(call) else unknown


def types_of(call: NodeFacts, count: int) -> list[int]:
    """Return the element type of each output, or 0 where it is not known."""
    schema = schema_of(call.op_type, call.opset)
    if schema is None:
        return [0] * count
    if call.op_type == "Cast" and isinstance(wanted := call.attributes.get("to"), int):
        return [wanted] * count
    if call.op_type == "ConstantOfShape":
        return [getattr(call.attributes.get("value"), "data_type", 1)] * count
    return output_types(schema, [fact.element_type if fact else 0 for fact in call.inputs], count)


def _by_rule(call: NodeFacts) -> OutputShapes:
    if call.op_type in _RULES_FOR_SEVERAL:
        return _RULES_FOR_SEVERAL[call.op_type](call)
    if call.op_type in fused_ops.OPS:
        return fused_ops.OPS[call.op_type].rule(call)
    return [_RULES[call.op_type](call)] * (2 if call.op_type in _TWINS else 1)


def _rank_alone(call: NodeFacts) -> PartialLengths | None:
    """Return a shape of unknown lengths, if the rank of the node's results is certain."""
    if call.op_type in _RANKS:
        return [None] * _RANKS[call.op_type]
    keeps_axes = call.op_type in shape_rules.REDUCTIONS and call.attributes.get("keepdims", 1)
    if call.op_type == "Concat":
        shapes = [fact.shape for fact in call.inputs if fact]
    elif call.op_type in _KEEPING_RANK or keeps_axes:
        shapes = [call.fact(0).shape] if call.has(0) else []
    else:
        return None
    return next(([None] * len(shape) for shape in shapes if shape is not None), None)


def _without_negatives(dims: PartialLengths) -> PartialLengths:
    return [None if isinstance(n, int) and n < 0 else n for n in dims]


def output_shapes(call: NodeFacts, count: int) -> OutputShapes:
    """Return the dims of each output, as far as they are certain."""
    with contextlib.suppress(*RULE_FAILURES):
        found = [None if dims is None else _without_negatives(dims) for dims in _by_rule(call)]
        return [*found, *[None] * count][:count]
    return [_rank_alone(call)] * count

"""The one way from a node to the types and shapes of its results.

Only the project's own rules are used, each on the versions of its op that it was written for. The
shapes that a file declares are often stale, and ONNX's own inference is wrong for some ops.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

from pyslice._graphs.onnx import protos
from pyslice._graphs.onnx.interpret import fused_ops, layer_rules, shape_rules
from pyslice._graphs.onnx.interpret.facts import Call, Dims, Fact, Outputs
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.schemas import NEWEST_OPSET, departures, output_types, schema_of

# What a rule or a fold raises where it lacks a fact, or where the node is malformed.
NO_ANSWER = (LookupError, ArithmeticError, TypeError, ValueError, AttributeError)

_RULES = shape_rules.RULES | layer_rules.RULES
_RULES_FOR_SEVERAL = shape_rules.RULES_FOR_SEVERAL | layer_rules.RULES_FOR_SEVERAL
_TWINS = frozenset({"Dropout", "MaxPool", "TopK"})  # whose second output is shaped as the first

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


def call_of(node: Any, opsets: Mapping[str, int], inputs: list[Fact | None], known: Known) -> Call:
    """The call's `op_type` is empty unless the node is of a version that the rules know."""
    label = protos.label_of(node)
    opset = opsets.get("", 1)
    unknown = Call("", opset, {}, inputs, known, label)
    try:
        attributes = protos.attributes_of(node)
    except ValueError:
        return unknown
    is_standard = node.domain in protos.STANDARD_DOMAINS
    name = node.op_type if is_standard else f"{node.domain}:{node.op_type}"
    call = Call(name, opset, attributes, inputs, known, label)
    if is_standard and (schema := schema_of(name, opset)):
        return unknown if any(departures(node, schema)) else call
    is_dated = opset <= NEWEST_OPSET if is_standard else opsets.get(node.domain, 1) == 1
    fused = fused_ops.OPS.get(name)
    return call if is_dated and fused is not None and fused.covers(call) else unknown


def types_of(call: Call, count: int) -> list[int]:
    """Return the element type of each output, or 0 where it is not known."""
    schema = schema_of(call.op_type, call.opset)
    if schema is None:
        return [0] * count
    if call.op_type == "Cast" and isinstance(wanted := call.attributes.get("to"), int):
        return [wanted] * count
    if call.op_type == "ConstantOfShape":
        return [getattr(call.attributes.get("value"), "data_type", 1)] * count
    return output_types(schema, [fact.element_type if fact else 0 for fact in call.inputs], count)


def _by_rule(call: Call) -> Outputs:
    if call.op_type in _RULES_FOR_SEVERAL:
        return _RULES_FOR_SEVERAL[call.op_type](call)
    if call.op_type in fused_ops.OPS:
        return fused_ops.OPS[call.op_type].rule(call)
    return [_RULES[call.op_type](call)] * (2 if call.op_type in _TWINS else 1)


def _rank_alone(call: Call) -> Dims | None:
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


def shapes_of(call: Call, count: int) -> Outputs:
    """Return the dims of each output, as far as they are certain."""
    with contextlib.suppress(*NO_ANSWER):
        found = [
            dims and [None if isinstance(n, int) and n < 0 else n for n in dims]
            for dims in _by_rule(call)
        ]
        return [*found, *[None] * count][:count]
    return [_rank_alone(call)] * count

"""Which version of an op a node is, and whether it keeps to that version's schema.

Every rule about an op of ONNX is applied through `schema_of`. So no rule is used on a version of
its op that came after the rule was written.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pyslice._answers import CannotTell
from pyslice._errors import SliceError
from pyslice._graphs.onnx.protos import import_onnx

if TYPE_CHECKING:
    from onnx import NodeProto

# The rules were checked against every version of their ops up to this opset. Before you raise it,
# read what ONNX's changelog says of each op that has a new version.
NEWEST_OPSET = 29


class Schema(NamedTuple):
    """What the onnx package says of one version of an op.

    Each input and output has a type variable, such as "T". Those that share one have one type.
    """

    attributes: Mapping[str, int]  # the type of each, as in AttributeProto
    most_inputs: int
    inputs: Sequence[str]  # the variable of each; the last one may repeat
    outputs: Sequence[str]
    types: Mapping[str, frozenset[int]]  # the element types that a variable may stand for


@functools.lru_cache(maxsize=64)
def type_name(element_type: int) -> str:
    """Return ONNX's name for an element type, such as "int64"."""
    names = {number: name for name, number in import_onnx().TensorProto.DataType.items()}
    return str(names.get(element_type, element_type)).lower()


def _element_types(texts: Sequence[str]) -> frozenset[int]:
    """Return the numbers of types such as "tensor(int64)". One that is not a tensor gives 0."""
    numbers = {f"tensor({k.lower()})": v for k, v in import_onnx().TensorProto.DataType.items()}
    return frozenset(numbers.get(text, 0) for text in texts)


@functools.lru_cache(maxsize=1024)
def schema_of(op_type: str, opset: int) -> Schema | None:
    """Return an op's schema, or None if it is unknown or may be newer than pyslice's rules."""
    defs = import_onnx().defs
    is_known = 1 <= opset <= max(NEWEST_OPSET, defs.onnx_opset_version())
    if not is_known or not isinstance(op_type, str) or not defs.has(op_type, opset, ""):
        return None
    schema = defs.get_schema(op_type, opset, "")
    if schema.since_version > NEWEST_OPSET:
        return None
    return Schema(
        {name: int(item.type) for name, item in schema.attributes.items()},
        schema.max_input,
        [item.type_str for item in schema.inputs],
        [item.type_str for item in schema.outputs],
        {
            item.type_str: _element_types(list(item.types))
            for item in (*schema.inputs, *schema.outputs)
        },
    )


def doubt_about_version(op_type: str, opset: int) -> CannotTell | None:
    """Return why the op cannot be read at this opset, or None if it can."""
    if opset <= NEWEST_OPSET or schema_of(op_type, opset) is not None:
        return None
    message = (
        f"onnx.{op_type}: its meaning at opset {opset} is not known, since pyslice knows the "
        f"opsets up to {NEWEST_OPSET}; upgrade onnx, and then pyslice"
    )
    return CannotTell(SliceError(message, "unsupported_version"))


def departures(node: NodeProto, schema: Schema) -> Iterator[str]:
    """Yield what the node has that its schema does not allow."""
    for item in node.attribute:
        if item.name not in schema.attributes:
            if not str(item.name).startswith("__"):  # which tools may add to any node
                yield f"there is no attribute {item.name!r}"
        elif item.type not in (0, schema.attributes[item.name]):  # the oldest files give no type
            yield f"the attribute {item.name!r} has the wrong type"
    if len(node.input) > schema.most_inputs:
        yield f"there are {len(node.input)} inputs, but at most {schema.most_inputs} are allowed"


def variable_at(variables: Sequence[str], place: int) -> str:
    """Return the type variable of an input or an output. The last variable covers any more."""
    return variables[min(place, len(variables) - 1)]


def output_types(schema: Schema, input_types: Sequence[int], count: int) -> list[int]:
    """Return the element types that the inputs' types or the schema settle, and 0 for others."""
    bound = {variable_at(schema.inputs, i): kind for i, kind in enumerate(input_types) if kind}
    types = []
    for place in range(count):
        allowed = schema.types[variable := variable_at(schema.outputs, place)]
        types.append(next(iter(allowed)) if len(allowed) == 1 else bound.get(variable, 0))
    return types

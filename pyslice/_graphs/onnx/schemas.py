"""Which version of an op a node is, and whether it keeps to that version's schema.

Every rule about an op of ONNX is applied through `schema_of`, so none meets a later version.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pyslice._errors import SliceError
from pyslice._graphs.onnx.protos import import_onnx

# The rules were checked against every version of their ops up to this opset. Before you raise it,
# read what ONNX's changelog says of each op that has a new version.
NEWEST_OPSET = 29


class Schema(NamedTuple):
    """What the onnx package says of one version of an op. A variable, such as "T", is a type."""

    attributes: Mapping[str, int]  # the type of each, as in AttributeProto
    most_inputs: int
    inputs: Sequence[str]  # the variable of each; the last one may repeat
    outputs: Sequence[str]
    types: Mapping[str, frozenset[int]]  # the element types that a variable may stand for


@functools.lru_cache(maxsize=64)
def type_name(element_type: int) -> str:
    names = {number: name for name, number in import_onnx().TensorProto.DataType.items()}
    return str(names.get(element_type, element_type)).lower()


def _element_types(texts: Sequence[str]) -> frozenset[int]:
    """A type that is no tensor, such as a sequence, is 0."""
    numbers = {f"tensor({k.lower()})": v for k, v in import_onnx().TensorProto.DataType.items()}
    return frozenset(numbers.get(text, 0) for text in texts)


@functools.lru_cache(maxsize=1024)
def schema_of(op_type: str, opset: int) -> Schema | None:
    """Return None if the op is unknown, or may have changed since the rules were written."""
    defs = import_onnx().defs
    is_dated = 1 <= opset <= max(NEWEST_OPSET, defs.onnx_opset_version())
    if not is_dated or not isinstance(op_type, str) or not defs.has(op_type, opset, ""):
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


def check_version(op_type: str, opset: int) -> None:
    if opset > NEWEST_OPSET and schema_of(op_type, opset) is None:
        raise SliceError(
            f"onnx.{op_type}: its meaning at opset {opset} is not known, since pyslice knows the "
            f"opsets up to {NEWEST_OPSET}; upgrade onnx, and then pyslice",
            "unsupported_version",
        )


def departures(node: Any, schema: Schema) -> Iterator[str]:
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
    return variables[min(place, len(variables) - 1)]


def output_types(schema: Schema, input_types: Sequence[int], count: int) -> list[int]:
    """Return the element types that the inputs' types or the schema settle, and 0 for others."""
    bound = {variable_at(schema.inputs, i): kind for i, kind in enumerate(input_types) if kind}
    types = []
    for place in range(count):
        allowed = schema.types[variable := variable_at(schema.outputs, place)]
        types.append(next(iter(allowed)) if len(allowed) == 1 else bound.get(variable, 0))
    return types

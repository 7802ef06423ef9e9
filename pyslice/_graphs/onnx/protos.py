"""Small readers of ONNX's protocol buffers. None of them opens a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, TensorProto

# A number, bytes, a proto or a list of those. In a damaged file any attribute may be any of them.
Attribute: TypeAlias = Any

STANDARD_DOMAINS = ("", "ai.onnx")


def import_onnx() -> ModuleType:
    try:
        import onnx
    except ImportError as error:
        raise ImportError("this needs the onnx package: pip install onnx") from error
    module: ModuleType = onnx
    return module


def check_proto(value: object, label: str, kind: str) -> None:
    """Raise TypeError unless the value is of the onnx package's class `kind`."""
    if not isinstance(value, getattr(import_onnx(), kind)):
        raise TypeError(f"{label} must be an onnx.{kind}, not {type(value).__name__}")


def opsets_of(owner: ModelProto | FunctionProto) -> dict[str, int]:
    """Return the version of each imported domain. ONNX's own domain is called ""."""
    return {
        "" if entry.domain in STANDARD_DOMAINS else entry.domain: entry.version
        for entry in owner.opset_import
    }


def attributes_of(node: NodeProto) -> dict[str, Attribute]:
    """Return a node's attributes by name. One that refers to a function's attribute is None."""
    helper = import_onnx().helper
    return {
        item.name: None if item.ref_attr_name else helper.get_attribute_value(item)
        for item in node.attribute
    }


def graphs_among(attributes: Iterable[AttributeProto]) -> Iterator[tuple[str, GraphProto]]:
    """Yield each graph that the attributes hold, after the name of its attribute."""
    for item in attributes:
        if item.HasField("g"):
            yield item.name, item.g
        for graph in item.graphs:
            yield item.name, graph


def nodes_within(node: NodeProto) -> Iterator[NodeProto]:
    """Yield the node, and then every node in its subgraphs, at any depth."""
    yield node
    for _, graph in graphs_among(node.attribute):
        for inner in graph.node:
            yield from nodes_within(inner)


def array_of(tensor: TensorProto) -> np.ndarray | None:
    """Return a tensor's elements, or None if they lie in another file."""
    onnx = import_onnx()
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        return None
    array: np.ndarray = onnx.numpy_helper.to_array(tensor)
    return array

"""Small readers of ONNX's protocol buffers. None of them opens a file."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

STANDARD_DOMAINS = ("", "ai.onnx")


def import_onnx() -> ModuleType:
    try:
        import onnx
    except ImportError as error:
        raise ImportError("this needs the onnx package: pip install onnx") from error
    module: ModuleType = onnx
    return module


def opsets_of(owner: Any) -> dict[str, int]:
    """The versions that a model or a function imports, with "" for the standard domain."""
    return {
        "" if entry.domain in STANDARD_DOMAINS else entry.domain: entry.version
        for entry in owner.opset_import
    }


def label_of(node: Any) -> str:
    """Return what a report calls a node: its name, or else that of its first output."""
    return str(node.name or next(iter(node.output), ""))


def attributes_of(node: Any) -> dict[str, Any]:
    """By name. One that a function takes from its caller has the value None."""
    helper = import_onnx().helper
    return {
        item.name: None if item.ref_attr_name else helper.get_attribute_value(item)
        for item in node.attribute
    }


def subgraphs_of(node: Any) -> Iterator[tuple[str, Any]]:
    for item in node.attribute:
        if item.HasField("g"):
            yield item.name, item.g
        for graph in item.graphs:
            yield item.name, graph


def callee_of(node: Any) -> tuple[str, str, str]:
    """The key of the function that a node may call. Before onnx 1.16 there are no overloads."""
    return node.domain, node.op_type, getattr(node, "overload", "")


def functions_of(model: Any) -> dict[tuple[str, str, str], Any]:
    return {(f.domain, f.name, getattr(f, "overload", "")): f for f in model.functions}


def constant_tensor(node: Any) -> Any:
    """The TensorProto of a Constant node's dense numbers, or None."""
    onnx = import_onnx()
    for name, value in attributes_of(node).items():
        if name == "value" and isinstance(value, onnx.TensorProto):
            return value
        if name in ("value_int", "value_ints") and value is not None:
            return onnx.numpy_helper.from_array(np.array(value, np.int64))
        if name in ("value_float", "value_floats") and value is not None:
            return onnx.numpy_helper.from_array(np.array(value, np.float32))
    return None


def tensor_values(tensor: Any) -> NDArray[Any] | None:
    """None if the values lie in another file."""
    onnx = import_onnx()
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        return None
    values: NDArray[Any] = onnx.numpy_helper.to_array(tensor)
    return values


def fixed_initializers(graph: Any, ir_version: int) -> list[Any]:
    """From IR version 4, an initializer that is also an input is only that input's default."""
    inputs = {item.name for item in graph.input} if ir_version >= 4 else set()
    return [tensor for tensor in graph.initializer if tensor.name not in inputs]

"""What a node of an FX graph calls, and what kind of value it gives.

`torch.fx.symbolic_trace` records no sample values, so its `x[0]` may index a tensor or a tuple.
"""

import functools
import operator
import re
import sys
from typing import Any

from pyslice._loaded import is_instance

_MOST_DEPTH = 16
# In an annotation, which may be text.
_CONTAINER = re.compile(r"\b(list|tuple|dict|sequence|mapping|size)\b", re.IGNORECASE)


def is_node(value: object) -> bool:
    return is_instance(value, "torch.fx", "Node")


def sample_of(node: Any) -> Any:
    return node.meta.get("val", node.meta.get("example_value"))


def aten_name(node: Any) -> str | None:
    """The name of a method, or of a function that is PyTorch's own, without its overload."""
    if node.op != "call_function":
        return str(node.target) if node.op == "call_method" else None
    torch = sys.modules["torch"]
    target = getattr(node.target, "overloadpacket", node.target)
    name = str(getattr(target, "__name__", ""))
    homes = (torch, torch.Tensor, torch.nn.functional, torch.ops.aten)
    return name if any(getattr(home, name, None) is target for home in homes) else None


def _is_shape(node: Any) -> bool:
    """Whether it is a tensor's shape, or a slice of that."""
    while is_node(node) and node.target is operator.getitem and isinstance(node.args[1], slice):
        node = node.args[0]
    if not is_node(node):
        return False
    if node.op == "call_method" and node.target == "size":
        return not _dim_is_given(node)
    return node.target is getattr and node.args[1] == "shape"


def _dim_is_given(size: Any) -> bool:
    return any(each is not None for each in (*size.args[1:], *size.kwargs.values()))


def is_length(node: Any) -> bool:
    """Whether it is the length of one of a tensor's axes."""
    if node.target is operator.getitem:
        return _is_shape(node.args[0]) and not isinstance(node.args[1], slice)
    return node.op == "call_method" and node.target == "size" and _dim_is_given(node)


def is_tensor(node: Any, depth: int = 0) -> bool | None:
    """None if the graph does not tell. An input is a tensor unless something says otherwise."""
    if not is_node(node) or _is_shape(node) or is_length(node):
        return False
    tensor = sys.modules["torch"].Tensor
    if (sample := sample_of(node)) is not None:
        return isinstance(sample, tensor)
    if isinstance(kind := node.meta.get("type"), type):  # as ShapeProp records it
        return issubclass(kind, tensor)
    if node.op == "placeholder":
        return None if node.target.startswith("*") or _CONTAINER.search(str(node.type)) else True
    return True if depth < _MOST_DEPTH and _gives_tensor(node, depth + 1) else None


def _gives_tensor(node: Any, depth: int) -> bool:
    tensor = sys.modules["torch"].Tensor
    if node.op in ("get_attr", "call_module"):
        held = functools.reduce(
            lambda owner, name: getattr(owner, name, None),
            node.target.split("."),
            node.graph.owning_module,
        )
        if node.op == "get_attr":
            return isinstance(held, tensor)
        hints = getattr(getattr(held, "forward", None), "__annotations__", {})
        return hints.get("return") is tensor and not getattr(held, "return_indices", False)
    if node.target is operator.getitem:
        subject, given = node.args
        is_piece = isinstance(given, int) and _results(subject) == {"List[Tensor]"}
        return is_piece or isinstance(given, tuple) or bool(is_tensor(subject, depth))
    if getattr(node.target, "__module__", None) == "_operator":
        return any(is_tensor(each, depth) for each in node.args)
    return _results(node) == {"Tensor"} and not node.kwargs.get("as_tuple")


def _results(node: Any) -> set[str]:
    """The types that the overloads of its ATen op give."""
    name = aten_name(node) if is_node(node) else None
    packet: Any = getattr(sys.modules["torch"].ops.aten, name, None) if name else None
    if not hasattr(packet, "overloads"):
        return set()
    schemas = [getattr(packet, each)._schema for each in packet.overloads()]
    return {
        ", ".join(str(result.type) for result in schema.returns)
        for schema in schemas
        # TorchScript has overloads of the same names for numbers, lists and text.
        if any("Tensor" in str(argument.type) for argument in schema.arguments[:1])
    }

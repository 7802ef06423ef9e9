"""Writing out the calls of a model's functions, and how large and deep that may make it."""

import contextlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from pyslice._errors import SliceError
from pyslice._graphs.onnx import protos

# A model of 100 layers that share one function grows 100-fold. Only nesting gets past both.
_MOST_GROWTH = 500
_ALWAYS_ALLOWED = 10_000
_MOST_DEPTH = 100


class _Size(NamedTuple):
    nodes: int
    depth: int


def _check_depth(depth: int) -> None:
    if depth > _MOST_DEPTH:
        raise SliceError(
            f"the model's functions and subgraphs are nested more than {_MOST_DEPTH} deep",
            "limit_exceeded",
        )


def check_expansion(model: Any, functions: Mapping[tuple[str, str, str], Any]) -> None:
    called: dict[tuple[str, str, str], _Size | None] = {}  # None while the call is open

    def size(graph: Any, level: int, expands: bool) -> _Size:
        _check_depth(level)
        parts = []
        for node in graph.node:
            parts += [size(inner, level + 1, expands) for _, inner in protos.subgraphs_of(node)]
            if expands and (key := protos.callee_of(node)) in functions:
                parts.append(call(key, level + 1))
        depth = max((part.depth + 1 for part in parts), default=0)
        _check_depth(level + depth)
        return _Size(len(graph.node) + sum(part.nodes for part in parts), depth)

    def call(key: tuple[str, str, str], level: int) -> _Size:
        if key not in called:
            called[key] = None
            called[key] = size(functions[key], level, True)
        if (found := called[key]) is None:
            raise SliceError(
                f"the model's function {key[1]!r} calls itself, which ONNX forbids",
                "invalid_argument",
            )
        return found

    written = sum(size(graph, 0, False).nodes for graph in (model.graph, *functions.values()))
    most = max(_ALWAYS_ALLOWED, _MOST_GROWTH * written)
    if (expanded := size(model.graph, 0, True).nodes) > most:
        shown = f"{expanded:,}" if expanded < 2**64 else "over 2**64"
        raise SliceError(
            f"the model's {written:,} nodes become {shown} when its functions are called; at most "
            f"{most:,} are allowed",
            "limit_exceeded",
        )


def specialized(function: Any, caller: Any) -> Any:
    """A copy of a function with its caller's attributes, and without the inputs it omits."""
    given = {item.name: item for item in (*function.attribute_proto, *caller.attribute)}
    passed = {own for own, name in zip(function.input, caller.input, strict=False) if name}
    omitted = set(function.input) - passed

    def fill(graph: Any) -> None:
        for node in graph.node:
            for _, subgraph in protos.subgraphs_of(node):
                fill(subgraph)
            for index, name in enumerate(node.input):
                if name in omitted:
                    node.input[index] = ""
            for index, item in reversed(list(enumerate(node.attribute))):
                if item.ref_attr_name in given:
                    name = item.name
                    item.CopyFrom(given[item.ref_attr_name])
                    item.name = name
                elif item.ref_attr_name:
                    del node.attribute[index]

    body = protos.import_onnx().FunctionProto()
    body.CopyFrom(function)
    with contextlib.suppress(ValueError):  # a name that is not UTF-8
        fill(body)
    return body

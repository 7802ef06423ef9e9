"""How many nodes a model has once each call of a function is written out."""

import functools
from collections.abc import Mapping
from typing import Any

from pyslice._errors import SliceError
from pyslice._graphs import onnx_protos as protos

# A model of 100 layers that share one function grows 100-fold. Only nesting gets past both.
_MOST_GROWTH = 500
_ALWAYS_ALLOWED = 10_000


def check_expansion(model: Any, functions: Mapping[tuple[str, str, str], Any]) -> None:
    open_calls: set[tuple[str, str, str]] = set()

    def size(graph: Any, expands: bool) -> int:
        total = len(graph.node)
        for node in graph.node:
            total += sum(size(inner, expands) for _, inner in protos.subgraphs_of(node))
            key = protos.callee_of(node)
            if expands and key in functions and key not in open_calls:
                total += called(key)
        return total

    @functools.cache
    def called(key: tuple[str, str, str]) -> int:
        open_calls.add(key)
        total = size(functions[key], True)
        open_calls.remove(key)
        return total

    written = sum(size(graph, False) for graph in (model.graph, *functions.values()))
    most = max(_ALWAYS_ALLOWED, _MOST_GROWTH * written)
    if (expanded := size(model.graph, True)) > most:
        shown = f"{expanded:,}" if expanded < 2**64 else "over 2**64"
        raise SliceError(
            f"the model's {written:,} nodes become {shown} when its functions are called; at most "
            f"{most:,} are allowed",
            "limit_exceeded",
        )

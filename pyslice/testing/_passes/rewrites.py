"""What a pass did to a model, apart from names, the nodes' order and how constants are held."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from pyslice._graphs.onnx.protos import array_of
from pyslice._graphs.onnx.resolver import constant_of

if TYPE_CHECKING:
    from onnx import ModelProto, TensorProto


class Rewrite(NamedTuple):
    """The ops that a pass changed. Only `counts` is filled in if it gave no model."""

    counts: Counter[str]  # This is the number of nodes of each op before the pass.
    removed: frozenset[str] = frozenset()  # The pass left fewer nodes of these ops.
    added: frozenset[str] = frozenset()
    edited: frozenset[str] = frozenset()  # The first nodes that it changed have these ops.
    is_change: bool = False


class _Call(NamedTuple):
    """A node. Each input is a constant's value, a call and a place in its results, or a name."""

    op: str
    attributes: frozenset[bytes]
    inputs: tuple[Hashable, ...]


def rewrite_of(before: ModelProto, after: ModelProto | None) -> Rewrite:
    old = _calls(before)
    counts = Counter(call.op for call in old.elements())
    if after is None:
        return Rewrite(counts)
    new = _calls(after)
    left, lost = Counter(call.op for call in new.elements()), old - new
    first = (
        call.op
        for call in lost
        if not any(isinstance(each, tuple) and each[0] in lost for each in call.inputs)
    )
    added = frozenset(left - counts) - {"Identity"}
    return Rewrite(counts, frozenset(counts - left), added, frozenset(first), old != new)


def _calls(model: ModelProto) -> Counter[_Call]:
    values = {tensor.name: _content(tensor) for tensor in model.graph.initializer}
    found = Counter[_Call]()
    for node in model.graph.node:
        if (tensor := constant_of(node)) is not None:
            values |= dict.fromkeys(node.output, _content(tensor))
            continue
        attributes = frozenset(item.SerializeToString() for item in node.attribute)
        call = _Call(node.op_type, attributes, tuple(values.get(name, name) for name in node.input))
        values |= {name: (call, place) for place, name in enumerate(node.output)}
        found[call] += 1
    return found


def _content(tensor: TensorProto) -> Hashable:
    with contextlib.suppress(LookupError, TypeError, ValueError):  # The pass may have damaged it.
        if (array := array_of(tensor)) is not None:
            return str((array.dtype, array.shape, array.tolist()))
    return None

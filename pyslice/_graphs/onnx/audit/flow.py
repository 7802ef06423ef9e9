"""Where a node's data comes from and where it goes, which tells a mistake from an idiom."""

from __future__ import annotations

import re
from collections import defaultdict

from pyslice._graphs.onnx.interpret.walk import Visit, Walk
from pyslice._graphs.onnx.resolver import Node, Value

_BODIES = (":then_branch", ":else_branch", ":body")
_LAYER = re.compile("Attention|Conv|Einsum|Gemm|GRU|LSTM|MatMul|Pad|Resize|RNN")


def is_never_taken(path: tuple[str, ...]) -> bool:
    return any(step.endswith(" (never taken)") for step in path)


def may_not_run(path: tuple[str, ...]) -> bool:
    """Return whether a node lies in a branch or a loop, and so may be guarded by a test."""
    return any(step.endswith(_BODIES) for step in path)


def _key(node: Node) -> tuple[str, ...]:
    """Return what finds a node of another walk, which has its own copies of the bodies."""
    return node.label, *node.proto.output


class Flow:
    """The nodes of a walk in their order, with the readers of each tensor."""

    def __init__(self, walk: Walk) -> None:
        self.visits = walk.visits
        self._places: dict[object, int] = {
            key: place
            for place, visit in enumerate(walk.visits)
            for key in (visit.node, _key(visit.node))
        }
        self._makers: dict[Value, Visit] = {}
        self._readers: defaultdict[Value, list[Visit]] = defaultdict(list)
        graphs = {id(visit.node.graph): visit.node.graph for visit in walk.visits}
        self._outputs = {value for graph in graphs.values() for value in graph.outputs}
        self._worked_on: set[Value] = set()
        self._from_data: set[Value] = set()
        for visit in walk.visits:
            node, inputs = visit.node, [value for value in visit.node.inputs if value is not None]
            self._makers.update(dict.fromkeys(node.outputs, visit))
            for value in inputs:
                self._readers[value].append(visit)
            if node.op_type in ("Shape", "Size", "Constant"):
                continue
            if node.subgraphs or any(map(self.holds_data, inputs)):
                self._from_data.update(node.outputs)
            is_layer = node.function is not None or _LAYER.search(str(node.op_type))
            if is_layer or not self._worked_on.isdisjoint(inputs):
                self._worked_on.update(node.outputs)

    def holds_data(self, value: Value) -> bool:
        """Return whether a tensor depends on an input's elements, and not only on its shape."""
        return value in self._from_data or (value not in self._makers and not value.initializer)

    def place_of(self, node: Node) -> int:
        return self._places.get(node, self._places.get(_key(node), len(self.visits)))

    def maker_of(self, value: Value | None) -> Visit | None:
        return None if value is None else self._makers.get(value)

    def readers_of(self, value: Value | None) -> list[Visit]:
        """Return the nodes that read a tensor's elements."""
        readers = [] if value is None else self._readers.get(value, [])
        return [visit for visit in readers if visit.node.op_type not in ("Shape", "Size")]

    def is_only_joined(self, value: Value) -> bool:
        """Return whether a tensor is at most joined to others, so that it may well be empty."""
        readers = self.readers_of(value)
        if len(readers) == 1 and readers[0].node.op_type in ("Cast", "Transpose"):
            (value, *_) = (*readers[0].node.outputs, value)
            readers = self.readers_of(value)
        joiners = ("Concat", "Loop")  # a loop may start from an empty tensor, and add to it
        return value not in self._outputs and all(v.node.op_type in joiners for v in readers)

    def reads_a_shape(self, visit: Visit) -> bool:
        """Return whether a node's first input is a short list of lengths, and not data."""
        source, fact = next(zip(visit.node.inputs, visit.inputs, strict=True), (None, None))
        if source is None or fact is None or fact.element_type not in (0, 6, 7):
            return False
        is_short = fact.shape is not None and len(fact.shape) == 1 and fact.values is not None
        maker = self._makers.get(source)
        if maker is not None and maker.node.op_type == "Shape":
            return True
        return is_short and not self.holds_data(source)

    def is_worked_on(self, value: Value | None) -> bool:
        """Return whether a layer has made this tensor, or one that it comes from."""
        return value in self._worked_on

    def sources_of(self, node: Node) -> set[int]:
        """Return the places of the node and of those on whose results it depends."""
        places = {self.place_of(node)}
        waiting = [self.visits[place] for place in places if place < len(self.visits)]
        while waiting:
            reader = waiting.pop().node
            inner = [value for _, graph in reader.subgraphs for value in graph.reads()]
            for value in (*reader.inputs, *inner):
                maker = None if value is None else self._makers.get(value)
                if maker is not None and (place := self.place_of(maker.node)) not in places:
                    places.add(place)
                    waiting.append(maker)
        return places

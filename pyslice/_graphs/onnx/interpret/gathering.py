"""A `Known` that keeps what each node needs, for the pass that finds where a model runs."""

from __future__ import annotations

from typing import NamedTuple

from pyslice._graphs.onnx.interpret.facts import NodeFacts
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.resolver import Node
from pyslice._terms.algebra import Condition, Ranges


class Need(NamedTuple):
    condition: Condition
    node: Node


class Gatherer(Known):
    def __init__(self, limits: Ranges) -> None:
        super().__init__(limits)
        self.needs: list[Need] = []

    def meet(self, node: Node, call: NodeFacts) -> None:
        self._node = node

    def need(self, condition: Condition) -> None:
        if not self.holds(condition):
            self.needs.append(Need(condition, self._node))
        self.learn(condition)

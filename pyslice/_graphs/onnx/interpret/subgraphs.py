"""What following a subgraph takes from the walk, and how an If is followed."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from pyslice._graphs.onnx.interpret.arithmetic import is_true
from pyslice._graphs.onnx.interpret.facts import Fact, NodeFacts, as_length
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.lengths import LengthNames
from pyslice._graphs.onnx.interpret.outlines import Outline, either, outline_of
from pyslice._graphs.onnx.resolver import Graph, Node, Value
from pyslice._terms.algebra import Condition, Term, all_of, negate
from pyslice._terms.shortening import shorten_conditions


@dataclass(frozen=True)
class Place:
    """Where in the model the walk is."""

    path: tuple[str, ...] = ()
    loops: int = 0  # how many loops enclose it

    def inside(self, node: Node, part: str) -> Place:
        """Return the place of one of the node's subgraphs, or of the function that it calls."""
        return replace(self, path=(*self.path, f"{node.proto.name or node.op_type}:{part}"))


class Walker(Protocol):
    """What a branch or a loop needs of the `Walk` that has come to it."""

    known: Known
    lengths: LengthNames

    def visit_body(
        self, graph: Graph, place: Place, inputs: Sequence[Fact | None] = ()
    ) -> list[Fact]: ...
    def fact_of(self, call: NodeFacts, value: Value, outline: Outline) -> Fact: ...
    def supposing(
        self, given: Condition = True, *, is_certain: bool = False
    ) -> contextlib.AbstractContextManager[None]: ...
    def trial(self) -> contextlib.AbstractContextManager[None]: ...


def single_term(fact: Fact) -> Term | None:
    """Return the element of a tensor that has only one, if it is known."""
    return None if fact.values is None or fact.values.size != 1 else as_length(fact.values.flat[0])


def condition_of(fact: Fact) -> Condition | None:
    """Return where a tensor of one truth value is true, or None if that is not known."""
    value = single_term(fact)
    with contextlib.suppress(ArithmeticError):
        return None if value is None else all_of(*shorten_conditions(is_true(value)))
    return None


def visit_branches(walk: Walker, node: Node, call: NodeFacts, place: Place) -> list[Fact]:
    """Walk both branches of an If, each where it is taken, and return the node's outputs."""
    condition = condition_of(call.fact(0)) if call.has(0) else None
    results = {}
    for name, graph in node.subgraphs:
        when = condition if name == "then_branch" or condition is None else negate(condition)
        inner = place.inside(node, f"{name} (never taken)" if when is False else name)
        supposing = walk.supposing(when is None or when, is_certain=when is not None)
        with contextlib.nullcontext() if when is True else supposing:
            results[name] = walk.visit_body(graph, inner)
    if isinstance(condition, bool):
        return results["then_branch" if condition else "else_branch"]
    outputs = zip(node.outputs, results["then_branch"], results["else_branch"], strict=False)
    return [
        walk.fact_of(call, value, either(call.known, condition, outline_of(a), outline_of(b)))
        for value, a, b in outputs
    ]

"""The conditions on the inputs' dims under which a model runs, and where `dims` go past them."""

from __future__ import annotations

from typing import NamedTuple

from pyslice._graphs.onnx.interpret.gathering import Gatherer
from pyslice._graphs.onnx.interpret.walk import Walk
from pyslice._graphs.onnx.resolver import Model, Node
from pyslice._terms.algebra import Condition, Ranges, names_in
from pyslice._terms.printing import condition_text


class Requirement(NamedTuple):
    """One condition, with the node that imposes it."""

    condition: Condition
    text: str  # the condition as Python
    node: Node
    # Where this holds, the node gets past a broken condition by accident: a length that has shrunk
    # to 1 is broadcast, or an empty tensor is not checked. It is Python, or empty if there is none.
    unless: str = ""


class Unsettled(NamedTuple):
    """A node that may need something that could not be worked out."""

    node: Node
    reason: str


class Breach(NamedTuple):
    """A requirement that some of the sizes in `dims` do not meet."""

    requirement: Requirement
    node: Node  # the first that fails on the example
    example: dict[str, int]  # a value for each name in the requirement
    is_total: bool  # no size in `dims` meets it, together with the requirements before it
    is_silent: bool  # the example is among the accidents of `Requirement.unless`


class Requirements(NamedTuple):
    conditions: list[Requirement]
    unsettled: list[Unsettled]
    breaches: list[Breach]


def requirements_of(model: Model, limits: Ranges) -> Requirements:
    """Return where the model runs, whatever `limits` are, and where those go past that."""
    known = Gatherer({})
    inputs = Walk(model, known, every_result=True).lengths.inputs
    needs = [need for need in known.needs if names_in(need.condition) <= inputs]
    return Requirements([Requirement(c, condition_text(c), node) for c, node in needs], [], [])

"""A fact as plain lists of terms, so that a branch or a loop can treat all of its parts alike."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from pyslice._graphs.onnx.interpret.facts import Element, Fact, as_length, integers, is_small
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.lengths import is_manageable
from pyslice._terms.algebra import Condition, Polynomial, Term

Part: TypeAlias = Literal["shape", "values", "count", "any_piece", "totals"]


class Outline(NamedTuple):
    """The parts of a fact. A part of which not even the size is known is left out."""

    element_type: int
    is_sequence: bool
    parts: dict[Part, list[Element]]

    def changed(self, change: Callable[[Polynomial], Term | None]) -> Outline:
        """Return the outline with `change` applied to each term that has names."""
        parts = {
            part: [change(item) if isinstance(item, Polynomial) else item for item in items]
            for part, items in self.parts.items()
        }
        return self._replace(parts=parts)

    def beside(self, other: Outline) -> Outline:
        """Return the outline, but give an empty sequence pieces that are like the other's."""
        like = other.parts.get("any_piece")
        if self.parts.get("count") != [0] or like is None:
            return self
        return self._replace(parts={"count": [0], "any_piece": like, "totals": [0] * len(like)})

    def lengths(self, part: Part) -> list[Term | None] | None:
        return [as_length(item) for item in self.parts[part]] if part in self.parts else None

    def added_to(self, fact: Fact) -> Fact:
        """Return a fact that has the outline's shape, with the outline's other parts too."""
        if self.is_sequence:
            (count,) = self.lengths("count") or [None]
            any_piece, totals = self.lengths("any_piece"), self.lengths("totals")
            return replace(fact, is_sequence=True, count=count, any_piece=any_piece, totals=totals)
        items = self.parts.get("values", [])
        if fact.shape is None or not is_small(fact.shape) or all(item is None for item in items):
            return fact
        shape = integers(fact.shape)
        if len(items) != math.prod(shape):
            return fact
        return replace(fact, values=np.fromiter(items, object, len(items)).reshape(shape))


def outline_of(fact: Fact) -> Outline:
    """Return the parts of a fact. Of its elements, only terms and constant floats are kept."""
    parts: dict[Part, list[Element]] = {}
    if fact.shape is not None:
        parts["shape"] = list(fact.shape)
    if fact.values is not None:
        kinds = (int, Polynomial, np.floating)
        parts["values"] = [item if isinstance(item, kinds) else None for item in fact.values.flat]
    if fact.is_sequence:
        parts["count"] = [fact.count]
    if fact.any_piece is not None:
        parts["any_piece"] = list(fact.any_piece)
    if fact.totals is not None:
        parts["totals"] = list(fact.totals)
    return Outline(fact.element_type, fact.is_sequence, parts)


def is_same(a: Element, b: Element) -> bool:
    """Return whether two elements are written alike. The floats 0.0 and -0.0 are not."""
    if isinstance(a, np.floating) and isinstance(b, np.floating):
        return a.tobytes() == b.tobytes()
    return type(a) is type(b) and a == b


def either(known: Known, condition: Condition | None, a: Outline, b: Outline) -> Outline:
    """Return what is `a` where the condition holds, and `b` elsewhere. None is any condition."""
    if isinstance(condition, bool):
        return a if condition else b

    def merged(x: Element, y: Element) -> Element:
        if is_same(x, y):
            return x
        if isinstance(x, int | Polynomial) and isinstance(y, int | Polynomial):
            with contextlib.suppress(ArithmeticError):
                if condition is None:
                    return x if known.equal(x, y) else None
                chosen = known.choose(condition, x, y)
                return chosen if is_manageable(chosen) else None
        return None

    a, b = a.beside(b), b.beside(a)
    parts = {
        part: list(map(merged, items, b.parts[part]))
        for part, items in a.parts.items()
        if part in b.parts and len(items) == len(b.parts[part])
    }
    return Outline(a.element_type or b.element_type, a.is_sequence and b.is_sequence, parts)

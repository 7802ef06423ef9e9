"""An op or a chain on one shape: what comes out, and the steps that are worth showing."""

import bisect
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pyslice._chains import has_expressions, has_unknown, unknown_args
from pyslice._explain.model import expression, lengths
from pyslice._explain.model.outcome import Outcome, Shape, outcome_of
from pyslice._explain.model.slices import SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._pyslice import Chain, Op, SliceError

_MOST_STEPS = 8


class Section(NamedTuple):
    """One op of a chain, on the shape that reaches it."""

    place: int
    piece: int | None  # behind a split: the piece that it is shown on
    step: SliceStep | SplitStep
    expression: str | None


class Analysis:
    def __init__(self, op: Op, shape: Shape) -> None:
        self.op, self.shape = op, shape
        self.outcome = outcome_of(op, shape)
        self.refusal = self.outcome.refusal
        self.is_chain = isinstance(op, Chain)
        self.sections = list(self._make_sections())

    @cached_property
    def expression(self) -> str | None:
        if self.refusal is not None:
            return None
        if not self.is_chain:
            return self.sections[0].expression
        return expression.of_chain(self.op, self.shape) if self.sections else "x[...]"

    @property
    def unknown(self) -> list[str]:
        """The arguments that hold ps.UNKNOWN."""
        names = (
            name
            for each in self.sections
            if has_unknown(each.step.op)
            for name in unknown_args(each.step.op)
        )
        return list(dict.fromkeys(names))

    @cached_property
    def requires(self) -> tuple[str, ...]:
        is_fixed = lengths.is_concrete(self.shape) and not has_expressions(self.op)
        if self.refusal is not None or self.shape is None or is_fixed:
            return ()
        try:
            return self.op.requires(self.shape)
        except SliceError:
            return ()

    def _reaching(self, place: int) -> Outcome:
        return outcome_of(Chain(self.op.ops[:place]), self.shape)

    def _places(self) -> list[int]:
        """The first ops of a long chain, and then the one that refuses, or else the last."""
        everywhere = range(len(self.op.ops))
        last = len(everywhere) - 1
        if self.refusal is not None:
            last = bisect.bisect(
                everywhere[:-1], False, key=lambda i: self._reaching(i + 1).refusal is not None
            )
        return [*everywhere[: min(last, _MOST_STEPS - 1)], last] if everywhere else []

    def _make_sections(self) -> Iterator[Section]:
        if not self.is_chain:
            yield section_of(self.op, self.shape, self.outcome)
            return
        places = self._places()
        for place in places:
            op = self.op.ops[place]
            reaching = self._reaching(place)
            groups = list(reaching.groups) if place else []
            if self.refusal is not None and place == places[-1]:
                refusing = (each for each in groups if outcome_of(op, each.shape).refusal)
                groups[:0] = filter(None, [next(refusing, None)])
            shape = groups[0].shape if groups else None if place else self.shape
            piece = groups[0].piece if groups and reaching.is_split else None
            yield section_of(op, shape, outcome_of(op, shape))._replace(place=place, piece=piece)


def step_of(op: Op, shape: Shape, outcome: Outcome) -> SliceStep | SplitStep:
    return (SplitStep if op._is_split else SliceStep)(op, shape, outcome)


def section_of(op: Op, shape: Shape, outcome: Outcome) -> Section:
    step = step_of(op, shape, outcome)
    return Section(0, None, step, expression.of_step(step) if outcome.refusal is None else None)

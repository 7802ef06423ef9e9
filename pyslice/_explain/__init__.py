"""`op.explain`."""

from __future__ import annotations

import bisect
import operator
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from pyslice._errors import SliceError
from pyslice._explain.model import expression, lengths, words
from pyslice._explain.model.outcome import Outcome, Shape, outcome_of
from pyslice._explain.model.slices import SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.render import tables
from pyslice._explain.warnings import common
from pyslice._explain.warnings.common import Trap
from pyslice._pyslice import Chain, Op
from pyslice._shapes.dims import read_shape
from pyslice._unknown import UNKNOWN

_MOST_STEPS = 8


class Section(NamedTuple):
    """One op of a chain, on the shape that reaches it."""

    place: int
    piece: int | None  # behind a split: the piece that it is shown on
    step: SliceStep | SplitStep
    expression: str | None
    table: tables.Table
    traps: list[Trap]


class Explanation:
    """How an op reads its arguments on a shape. It prints as text, and displays as a picture."""

    def __init__(self, op: Op, shape: Any) -> None:
        self._op = op
        self._shape: Shape = read_shape(shape).dims
        self._outcome = outcome_of(op, self._shape)
        self._is_chain = isinstance(op, Chain)
        self._sections = list(self._make_sections())

    @cached_property
    def expression(self) -> str | None:
        """The same result in NumPy, from an array `x`. None if it is refused, or has no equal."""
        if self.refusal is not None:
            return None
        if not self._is_chain:
            return self._sections[0].expression
        return expression.of_chain(self._op, self._shape) if self._sections else "x[...]"

    @property
    def refusal(self) -> SliceError | None:
        """The error that the op raises on this shape, or on every shape that fits."""
        return self._outcome.refusal

    @property
    def warnings(self) -> tuple[Trap, ...]:
        """The traps that apply, each with a stable `code` and a `message`."""
        return (*self._input_traps, *(trap for each in self._sections for trap in each.traps))

    def to_dict(self) -> dict[str, Any]:
        """The explanation as plain, versioned JSON data."""
        from pyslice._explain.render.record import record_of

        return record_of(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds only the question, whose parts have stored forms of their own."""
        return operator.methodcaller("explain", self._shape), (self._op,)

    def __repr__(self) -> str:
        from pyslice._explain.render.text import text_of

        return text_of(self)

    def _repr_html_(self) -> str:
        from pyslice._explain.render.report import explanation_html

        return explanation_html(self)

    @property
    def _input_traps(self) -> list[Trap]:
        return common.of_input(self._shape)

    @property
    def _headline(self) -> str:
        if self.refusal is not None:
            return "Refused"
        return self.expression or "No single NumPy expression"

    @property
    def _summary(self) -> str:
        return summary_of(self._shape, self._outcome)

    @property
    def _unknown(self) -> list[str]:
        """The arguments that hold ps.UNKNOWN."""
        args = (pair for each in self._sections for pair in each.step.op.args.items())
        return list(dict.fromkeys(name for name, value in args if _holds_unknown(value)))

    @cached_property
    def _requires(self) -> tuple[str, ...]:
        if self.refusal is not None or self._shape is None or lengths.is_concrete(self._shape):
            return ()
        try:
            return tuple(map(words.printable, self._op.requires(self._shape)))
        except SliceError:
            return ()

    def _reaching(self, place: int) -> Outcome:
        return outcome_of(Chain(self._op.ops[:place]), self._shape)

    def _places(self) -> list[int]:
        """The first ops of a long chain, and then the one that refuses, or else the last."""
        everywhere = range(len(self._op.ops))
        last = len(everywhere) - 1
        if self.refusal is not None:
            last = bisect.bisect(
                everywhere[:-1], False, key=lambda i: self._reaching(i + 1).refusal is not None
            )
        return [*everywhere[: min(last, _MOST_STEPS - 1)], last] if everywhere else []

    def _make_sections(self) -> Iterator[Section]:
        if not self._is_chain:
            yield section_of(self._op, self._shape, self._outcome)
            return
        places = self._places()
        for place in places:
            op = self._op.ops[place]
            reaching = self._reaching(place)
            groups = list(reaching.groups) if place else []
            if self.refusal is not None and place == places[-1]:
                refusing = (each for each in groups if outcome_of(op, each.shape).refusal)
                groups[:0] = filter(None, [next(refusing, None)])
            shape = groups[0].shape if groups else None if place else self._shape
            piece = groups[0].piece if groups and reaching.is_split else None
            yield section_of(op, shape, outcome_of(op, shape))._replace(place=place, piece=piece)


def _holds_unknown(value: object) -> bool:
    if isinstance(value, str):
        return "?" in value
    return UNKNOWN in value if isinstance(value, tuple) else value is UNKNOWN


def step_of(op: Op, shape: Shape, outcome: Outcome) -> SliceStep | SplitStep:
    return (SplitStep if op._is_split else SliceStep)(op, shape, outcome)


def section_of(op: Op, shape: Shape, outcome: Outcome) -> Section:
    step = step_of(op, shape, outcome)
    text = expression.of_step(step) if outcome.refusal is None else None
    return Section(0, None, step, text, tables.table_of(step), common.of_step(step))


def summary_of(shape: Shape, outcome: Outcome) -> str:
    return f"{words.shape(shape)} -> {outcome.text()}"

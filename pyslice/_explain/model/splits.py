"""One split op on one shape: how it cuts, and enough of its pieces to see the pattern."""

import bisect
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyslice._dialects import spelling_of
from pyslice._enums import SplitKind
from pyslice._explain.model import lengths
from pyslice._explain.model.computed import shown
from pyslice._explain.model.lengths import Ruler
from pyslice._explain.model.outcome import Outcome, Shape, split_axis
from pyslice._notation import words
from pyslice._notation.shapes import dim_text
from pyslice._pyslice import ANY_RANK, Op, trace_pieces, trace_split
from pyslice._shapes.binding import term_args
from pyslice._terms.algebra import Polynomial

_ALL_SHOWN = 8
_FIRST_SHOWN = 3
_LAST_SHOWN = 2


class Piece(NamedTuple):
    number: int
    span: tuple[int, int] | None  # its start and stop on the step's ruler
    size: Any  # a dim
    shape: Shape
    has_shape: bool


class SplitStep:
    def __init__(self, op: Op, shape: Shape, outcome: Outcome) -> None:
        self.op, self.shape, self.outcome = op, shape, outcome
        self.spelling = spelling_of(op)
        self.rank = ANY_RANK if shape is None else len(shape)
        self.split = trace_split(op, self.rank)
        self.axis = split_axis(self.split, shape)
        self.dim = None if shape is None or self.axis is None else shape[self.axis]
        self.is_listed = self.split.kind in (SplitKind.SIZES, SplitKind.INDICES)
        given = term_args(op).get(self.split.name, ())
        self.values: Sequence[Any] = given if self.is_listed else ()
        self.size = given if isinstance(given, Polynomial) else None  # of each piece
        self.ruler = self._ruler()
        has_spans = outcome.refusal is None and (self.is_listed or isinstance(self.dim, int))
        self.runs = trace_pieces(op, self.rank, self.ruler.length) if has_spans else None
        self.count = self._count()
        self.pieces = [self._piece(number) for number in _shown(self.count or 0)]

    @property
    def title(self) -> str:
        return f"axis {words.number(self.split.axis)}"

    def _ruler(self) -> Ruler:
        if self.split.kind != SplitKind.SIZES:
            known = [value for value in self.values if isinstance(value, int)]
            return lengths.ruler_for(self.dim, (min(known, default=0), max(known, default=0)))
        total = sum(value for value in self.values if isinstance(value, int) and value > 0)
        if self.split.rest < 0 and not self.split.may_drop_tail and not isinstance(self.dim, int):
            return Ruler(total)
        ruler = lengths.ruler_for(self.dim, (total,))
        return ruler if ruler.length >= total else Ruler(lengths.extremes(self.dim)[1])

    def _count(self) -> int | None:
        if self.runs is not None:
            return self.runs[-1].piece + self.runs[-1].repeats if self.runs else 0
        if self.outcome.groups:
            return self.outcome.pieces
        if self.is_listed or (
            self.split.kind == SplitKind.BALANCED and self.outcome.refusal is None
        ):
            return self.split.number + (self.split.kind == SplitKind.INDICES)
        return None

    def _piece(self, number: int) -> Piece:
        span = size = shape = None
        if self.runs is not None:
            run = self.runs[bisect.bisect(self.runs, number, key=lambda run: run.piece) - 1]
            start = run.start + (number - run.piece) * run.size
            span = (start, start + run.size)
        if groups := self.outcome.groups:
            shape = groups[bisect.bisect(groups, number, key=lambda group: group.piece) - 1].shape
        if self.split.drop_axis:
            size = 1
        elif shape is not None and self.axis is not None:
            size = shape[self.axis]
        elif span is not None and self.ruler.is_far(span[0]) == self.ruler.is_far(span[1]):
            size = span[1] - span[0]
        return Piece(number, span, size, shape, bool(groups))

    def rule(self) -> str:
        """How the op cuts, as a sentence."""
        split, number = self.split, f"{self.split.number:,}"
        length = dim_text(self.dim) if isinstance(self.dim, int) else lengths.name_of(self.dim)
        share = f"ceil({length} / {split.number})"
        pieces = words.count(split.number, "piece")
        every = "into single elements" if split.number == 1 else f"every {number} elements"
        remainder = ", where -1 is the remainder" if split.rest >= 0 else ""
        ways: dict[int | None, str] = {
            None: "in a way that is only known at run time",
            SplitKind.SIZES: f"into the sizes in {split.name}{remainder}",
            SplitKind.INDICES: f"at the positions in {split.name}",
            SplitKind.EQUAL: f"into {words.count(split.number, 'equal piece')}",
            SplitKind.BALANCED: f"into {pieces}, the longer ones first",
            SplitKind.CEILING: f"into {pieces}: {share} each, and the last has what is left",
            SplitKind.EVERY: every,
            SplitKind.CHUNKS: f"every {share} elements, so into at most {pieces}",
        }
        how = ways[split.kind] if self.size is None else f"every {shown(self.size)} elements"
        return f"Cuts {self.title} {how}{', and drops the axis' if split.drop_axis else ''}."


def _shown(count: int) -> list[int]:
    if count <= _ALL_SHOWN:
        return list(range(count))
    return [*range(_FIRST_SHOWN), *range(count - _LAST_SHOWN, count)]

"""One split op on one shape: how it cuts, and enough of its pieces to see the pattern."""

import bisect
from typing import NamedTuple

from pyslice._dialects import spelling_of
from pyslice._enums import SplitKind
from pyslice._explain.model import rulers
from pyslice._explain.model.rulers import Ruler
from pyslice._notation import words
from pyslice._notation.numpy_text import shown
from pyslice._notation.tracing import Outcome, SplitTrace, extremes
from pyslice._notation.writing import dim_text
from pyslice._pyslice import Op
from pyslice._shapes.dims import AnyDim, Dims

_ALL_SHOWN = 8
_FIRST_SHOWN = 3
_LAST_SHOWN = 2


class ShownPiece(NamedTuple):
    """One piece that is shown."""

    number: int
    span: tuple[int, int] | None  # This is its start and its stop on the step's ruler.
    size: AnyDim
    shape: Dims | None
    has_shape: bool  # If this is true, a shape of None means an unknown rank.


class SplitStep(SplitTrace):
    """The trace of a split op, with the pieces that are shown.

    `runs` says where the pieces lie on `ruler`, or is None if that depends on the length. `count`
    is the number of all the pieces, or None if that is not known.
    """

    def __init__(self, op: Op, shape: Dims | None, outcome: Outcome) -> None:
        super().__init__(op, shape, outcome)
        self.spelling = spelling_of(op)
        self.ruler = self._ruler()
        has_spans = outcome.refusal is None and (self.is_listed or isinstance(self.dim, int))
        self.runs = self.runs_on(self.ruler.length) if has_spans else None
        self.count = self._count()
        self.pieces = [self._piece(number) for number in _numbers_shown(self.count or 0)]

    @property
    def title(self) -> str:
        return f"axis {words.number(self.split.axis)}"

    def _ruler(self) -> Ruler:
        if self.split.kind != SplitKind.SIZES:
            known = [value for value in self.values if isinstance(value, int)]
            return rulers.ruler_for(self.dim, (min(known, default=0), max(known, default=0)))
        total = sum(value for value in self.values if isinstance(value, int) and value > 0)
        if self.split.rest < 0 and not self.split.may_drop_tail and not isinstance(self.dim, int):
            return Ruler(total)  # The sizes must cover the axis, so it has no other length.
        ruler = rulers.ruler_for(self.dim, (total,))
        return ruler if ruler.length >= total else Ruler(extremes(self.dim)[1])

    def _count(self) -> int | None:
        if self.runs is not None:
            return self.runs[-1].piece + self.runs[-1].repeats if self.runs else 0
        if self.outcome.groups:
            return self.outcome.pieces
        if self.split.kind == SplitKind.INDICES:
            return self.split.number + 1
        is_balanced = self.split.kind == SplitKind.BALANCED and self.outcome.refusal is None
        if self.is_listed or is_balanced:
            return self.split.number
        return None

    def _piece(self, number: int) -> ShownPiece:
        span = shape = None
        size: AnyDim = None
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
        return ShownPiece(number, span, size, shape, bool(groups))

    def rule(self) -> str:
        """Return a sentence that says how the op cuts."""
        split, number = self.split, f"{self.split.number:,}"
        length = dim_text(self.dim) if isinstance(self.dim, int) else rulers.name_of(self.dim)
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


def _numbers_shown(count: int) -> list[int]:
    """Return the numbers of the pieces to show: all of a few, or else the first and the last."""
    if count <= _ALL_SHOWN:
        return list(range(count))
    return [*range(_FIRST_SHOWN), *range(count - _LAST_SHOWN, count)]

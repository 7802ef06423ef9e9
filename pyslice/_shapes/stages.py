"""A length in the core's own form, and the term that says the same.

To the core a length is one variable in a range, to which a series of stages is applied. A stage is
what one op does to one axis. The core can give such a length as a graph: a floor line on each of a
few intervals of the variable. This module reads the shortest term off that graph.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from pyslice._pyslice import (
    Chain,
    PeriodicRange,
    SliceError,
    dims_equal,
    encode_dims,
    find_validity,
    graph_dim,
    read_stage,
)
from pyslice._terms.algebra import (
    LONGEST,
    Condition,
    Span,
    Term,
    TooComplexError,
    all_of,
    any_of,
    at_least,
    floor_divide,
    remainder,
)
from pyslice._terms.lattice import shortest_form
from pyslice._terms.readable import HUGE

# Each stage is a tuple of integers, whose fields `read_stage` names.
Stages: TypeAlias = tuple[tuple[int, ...], ...]

_MAX_PARTS = 12


class Staged(NamedTuple):
    """A variable and the stages that are applied to it. Without stages it is a plain range."""

    name: str | None
    low: int
    high: int | None  # None if the variable is unbounded
    optimals: tuple[int, ...] = ()  # of the variable
    stages: Stages = ()

    @property
    def span(self) -> Span:
        return self.low, LONGEST if self.high is None else self.high

    def encoded(self, variable: int) -> tuple[int, int, int, Stages]:
        """Return the length as `encode_dims` takes it, with this number for its variable."""
        return variable, self.low, LONGEST if self.high is None else self.high, self.stages

    def at(self, x: int) -> int | None:
        """Return the length where the variable is `x`, or None if a stage refuses that."""
        parts = graph_dim(encode_dims(((0, x, x, self.stages),)))
        return parts[0].value if parts else None

    def accepts_some_length(self) -> bool:
        return bool(graph_dim(encode_dims((self.encoded(0),))))

    def is_same_function(self, other: "Staged") -> bool:
        """Return whether both accept the same values of their variable, and agree on them."""
        return dims_equal(encode_dims((self.encoded(0), other.encoded(0))))

    def condition(self, x: Term) -> Condition:
        """Return where the stages accept `x` as the variable, given that it is in the range."""
        (fitting,) = find_validity(encode_dims((self.encoded(0),)), Chain([])).fitting
        return is_among(x, fitting, self.span)

    def term(self, x: Term) -> Term:
        """Return the length in terms of `x`, which is right wherever the stages accept `x`."""
        return _shortest_term(x, *self.span, self.stages)


def reaches(lengths: PeriodicRange, end: int) -> bool:
    """Return whether the range's pattern alone keeps out every length from it to `end`."""
    first, last = lengths.first, lengths.last
    nearest, distance = (first - 1, first - end) if end < first else (last + 1, end - last)
    is_a_gap = (nearest - lengths.phase) % lengths.period >= lengths.width
    is_kept_out = is_a_gap and distance <= lengths.period - lengths.width
    return distance <= 0 or is_kept_out


def is_among(x: Term, lengths: Sequence[PeriodicRange], span: Span) -> Condition:
    """Return the condition that `x`, which lies in `span`, is one of these lengths."""
    return any_of(
        *[
            all_of(
                reaches(each, span[0]) or at_least(x, each.first),
                reaches(each, span[1]) or at_least(each.last, x),
                at_least(each.width - 1, remainder(x - each.phase, each.period)),
            )
            for each in lengths
        ]
    )


class _FloorLine(NamedTuple):
    """The function `(sign * x + offset) // period`."""

    sign: int
    offset: int
    period: int

    def at(self, x: int) -> int:
        return (self.sign * x + self.offset) // self.period

    def term(self, x: Term) -> Term:
        return floor_divide(x * self.sign + self.offset, self.period)


class _Part(NamedTuple):
    """The lengths from `first` to `last`, and the floor line that the function follows there."""

    first: int
    last: int
    line: _FloorLine

    def ends(self) -> tuple[int, int]:
        return self.line.at(self.first), self.line.at(self.last)


def _level(value: int) -> _FloorLine:
    return _FloorLine(0, value, 1)


def _line_through(value: int, jump: int, period: int, sign: int) -> _FloorLine:
    """Return the floor line that has `value` just below `jump`, and changes by `sign` there."""
    if sign > 0:
        return _FloorLine(1, (value + 1) * period - jump, period)
    return _FloorLine(-1, value * period + jump - 1, period) if sign else _level(value)


def _graph(low: int, high: int, stages: Stages) -> list[_Part]:
    return sorted(
        _Part(part.first, part.last, _line_through(part.value, part.jump, part.period, part.sign))
        for part in graph_dim(encode_dims(((0, low, high, stages),)))
    )


def _signs(line: _FloorLine, part: _Part) -> set[int]:
    """Return the signs that `line` minus the part's own line may have on the part."""
    own = part.line
    if line.sign == 0 or line.sign != own.sign:
        gaps = [line.at(x) - own.at(x) for x in (part.first, part.last)]
    else:
        gaps = [line.offset - own.offset] if line.period == own.period else [-1, 1]
    return {1 if gap > 0 else -1 for gap in gaps if gap}


def _without_short_lines(parts: list[_Part]) -> Iterator[_Part]:
    """Replace each floor line of a single step, which could have any period, by two levels."""
    for part in parts:
        before, after = part.ends()
        sign, offset, period = part.line
        if abs(after - before) != 1:
            yield part
            continue
        jump = after * period - offset if sign > 0 else offset - before * period + 1
        yield _Part(part.first, jump - 1, _level(before))
        yield _Part(jump, part.last, _level(after))


def _joined(parts: list[_Part]) -> list[_Part]:
    """Join neighbours wherever the line of one is right on the other too."""
    kept: list[_Part] = []
    for part in parts:
        while kept:
            previous = kept[-1]
            if not _signs(part.line, previous):
                line = part.line
            elif not _signs(previous.line, part):
                line = previous.line
            else:
                break
            part = _Part(kept.pop().first, max(previous.last, part.last), line)
        kept.append(part)
    return kept


class _ByIntervals:
    """A graph, as `shortest_form` wants it.

    The candidates are its own lines, the values at their ends, and lines of the given periods
    through each step from one part to the next.
    """

    def __init__(self, x: Term, parts: list[_Part], periods: frozenset[int]) -> None:
        found = {part.line for part in parts}
        found |= {_level(value) for part in parts for value in part.ends() if value < LONGEST}
        for left, right in pairwise(parts):
            before, after = left.ends()[1], right.ends()[0]
            if before != after:
                sign = 1 if after > before else -1
                for period in periods:
                    found.add(_line_through(after - sign, right.first, period, sign))
                    found.add(_line_through(before, left.last + 1, period, sign))
        lines = sorted(found, key=lambda line: (line.period, abs(line.offset), line))
        self.candidates = [line.term(x) for line in lines]
        self.case_count = len(parts)
        # For each sign and line, a bit for each part on which the line is never off that way.
        signs = [[_signs(line, part) for part in parts] for line in lines]
        self._clear = {
            sign: [sum(1 << i for i, each in enumerate(row) if sign not in each) for row in signs]
            for sign in (1, -1)
        }

    def cases_reached(self, candidate: int, sign: int) -> int:
        return self._clear[-sign][candidate]

    def is_never_passed(self, chosen: Sequence[int], sign: int) -> bool:
        clear = 0
        for candidate in chosen:
            clear |= self._clear[sign][candidate]
        return clear.bit_count() == self.case_count


def _flat_term(x: Term, graph: list[_Part]) -> Term | None:
    """Return the graph as `min` and `max` of floor lines, or None if it has no such form."""
    if any(left.last >= right.first and left.line != right.line for left, right in pairwise(graph)):
        return None
    parts = _joined(list(_without_short_lines(_joined(graph))))
    if len(parts) == 1:
        return parts[0].line.term(x)
    if len(parts) > _MAX_PARTS:
        return None
    periods = {1, *(part.line.period for part in graph if part.line.period < LONGEST)}
    if len(parts) > 2:  # a level between two others may be one step of a line
        periods.add(parts[1].last - parts[1].first + 1)
    # A huge period can save an argument, but no reader would see what it is for.
    modest = frozenset(period for period in periods if period < HUGE)
    term = shortest_form(_ByIntervals(x, parts, modest))
    if term is None and modest != periods:
        return shortest_form(_ByIntervals(x, parts, frozenset(periods)))
    return term


def _leading_term(x: Term, low: int, high: int, stages: Stages) -> tuple[Term, int] | None:
    """Return a flat term for as many of the first stages as one can hold, and their number."""
    best = None
    for count in range(1, len(stages) + 1):
        term = _flat_term(x, _graph(low, high, stages[:count]))
        if term is None:
            break
        best = (term, count)
    return best


def _nested_term(x: Term, low: int, high: int, stages: Stages) -> Term:
    """Write a few stages at a time, each time with the term so far as the variable."""
    # This is rarely needed, and as slow to load as all else that printing a dim takes.
    from pyslice._enums import StageKind

    guards = (StageKind.WITHIN, StageKind.NOT_ONE, StageKind.LEAVES, StageKind.CHUNKS)
    stages = tuple(stage for stage in stages if read_stage(stage).kind not in guards)
    while stages:
        first = read_stage(stages[0])
        if leading := _leading_term(x, low, high, stages):
            x, count = leading
        elif first.kind == StageKind.REST:
            x, count = x - floor_divide(x + first.number - 1, first.number) * first.piece, 1
        else:
            raise TooComplexError
        ends = [end for part in _graph(low, high, stages[:count]) for end in part.ends()]
        low, high, stages = min(ends), max(ends), stages[count:]
    return x


@lru_cache(maxsize=256)
def _shortest_term(x: Term, low: int, high: int, stages: Stages) -> Term:
    try:
        term = _flat_term(x, _graph(low, high, stages))
        return _nested_term(x, low, high, stages) if term is None else term
    except TooComplexError:
        raise SliceError("undecidable: the length has no expression", "undecidable") from None

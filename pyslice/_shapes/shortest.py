"""The search for the shortest expression of a length that is a function of a name.

The core gives the function as floor lines on intervals. A function without leaps is a max of mins,
or a min of maxes, of its own floor lines; this looks for the one with the fewest of them. What has
no such form is written as one expression inside another.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from pyslice._pyslice import SliceError, read_stage
from pyslice._shapes.stages import Stages, graph_of
from pyslice._terms.algebra import LONGEST
from pyslice._terms.expression import Expression, binary, extreme, leaf, operand, plus
from pyslice._terms.readable import HUGE, with_exception

_MAX_PARTS = 12
_MAX_ARGUMENTS = 3


class _FloorLine(NamedTuple):
    """(sign * x + offset) // period."""

    sign: int
    offset: int
    period: int

    def at(self, x: int) -> int:
        return (self.sign * x + self.offset) // self.period

    def of(self, x: Expression) -> Expression:
        if self.sign == 0:
            return leaf(self.offset)
        top = binary(leaf(self.offset), "-", x) if self.sign < 0 else plus(x, self.offset)
        return top if self.period == 1 else binary(top, "//", leaf(self.period))


class _Part(NamedTuple):
    first: int
    last: int
    line: _FloorLine

    def ends(self) -> tuple[int, int]:
        return self.line.at(self.first), self.line.at(self.last)


def _level(value: int) -> _FloorLine:
    return _FloorLine(0, value, 1)


def _line_through(value: int, jump: int, period: int, sign: int) -> _FloorLine:
    """The floor line that leaves `value` at `jump`."""
    if sign > 0:
        return _FloorLine(1, (value + 1) * period - jump, period)
    return _FloorLine(-1, value * period + jump - 1, period) if sign else _level(value)


def _graph(low: int, high: int, stages: Stages) -> list[_Part]:
    return sorted(
        _Part(part.first, part.last, _line_through(part.value, part.jump, part.period, part.sign))
        for part in graph_of(stages, low, high)
    )


def _signs(line: _FloorLine, part: _Part) -> set[int]:
    """The signs that line - part may have."""
    own = part.line
    if line.sign == 0 or line.sign != own.sign:
        gaps = [line.at(x) - own.at(x) for x in (part.first, part.last)]
    else:
        gaps = [line.offset - own.offset] if line.period == own.period else [-1, 1]
    return {1 if gap > 0 else -1 for gap in gaps if gap}


def _without_short_lines(parts: list[_Part]) -> Iterator[_Part]:
    """A floor line of one step could have any period, so it counts as two levels."""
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


def _candidates(parts: list[_Part], periods: frozenset[int]) -> list[_FloorLine]:
    lines = {part.line for part in parts}
    lines |= {_level(value) for part in parts for value in part.ends() if value < LONGEST}
    for left, right in pairwise(parts):
        before, after = left.ends()[1], right.ends()[0]
        if before != after:
            sign = 1 if after > before else -1
            for period in periods:
                lines.add(_line_through(after - sign, right.first, period, sign))
                lines.add(_line_through(before, left.last + 1, period, sign))
    return sorted(lines, key=lambda line: (line.sign == 0, -line.sign, line))


def _lattice(
    x: Expression, parts: list[_Part], lines: list[_FloorLine], outer: str
) -> tuple[int, int, Expression] | None:
    """The cheapest `outer` call of the opposite calls, after its cost."""
    inner, beyond = ("min", 1) if outer == "max" else ("max", -1)
    everywhere = (1 << len(parts)) - 1

    def parts_without(sign: int, line: _FloorLine) -> int:
        return sum(1 << i for i, part in enumerate(parts) if sign not in _signs(line, part))

    # An inner call must pass the function nowhere, and between them they must reach it everywhere.
    known = [(s.of(x), parts_without(beyond, s), parts_without(-beyond, s)) for s in lines]
    terms: dict[int, tuple[int, int, Expression]] = {}
    for size in range(1, _MAX_ARGUMENTS + 1):
        shorter = set(terms)
        for chosen in combinations(known, size):
            within, reached = 0, everywhere
            for _, stays_within, reaches in chosen:
                within, reached = within | stays_within, reached & reaches
            if within == everywhere and reached and reached not in shorter:
                call = extreme(inner, [argument for argument, _, _ in chosen])
                term = (size, len(call.text), call)
                terms[reached] = min(terms.get(reached, term), term)
    covers: dict[int, tuple[int, int, list[Expression]]] = {0: (0, 0, [])}
    for reached, (size, length, call) in terms.items():
        for covered, (sizes, lengths, calls) in list(covers.items()):
            cover = (sizes + size, lengths + length, [*calls, call])
            covers[covered | reached] = min(covers.get(covered | reached, cover), cover)
    if everywhere not in covers:
        return None
    size, _, calls = covers[everywhere]
    whole = extreme(outer, sorted(calls, key=lambda call: (call.text.isdigit(), call.text)))
    return size, len(whole.text), whole


def _direct(x: Expression, graph: list[_Part]) -> Expression | None:
    if any(left.last >= right.first and left.line != right.line for left, right in pairwise(graph)):
        return None
    parts = _joined(list(_without_short_lines(_joined(graph))))
    if len(parts) == 1:
        return parts[0].line.of(x)
    if len(parts) > _MAX_PARTS:
        return None
    periods = {part.line.period for part in graph if part.line.period < LONGEST}
    periods |= {1, *(part.last - part.first + 1 for part in parts[1:-1][:1])}
    # A huge period can save an argument, but no reader would see what it is for.
    for allowed in dict.fromkeys([frozenset(p for p in periods if p < HUGE), frozenset(periods)]):
        lines = _candidates(parts, allowed)
        forms = [form for outer in ("min", "max") if (form := _lattice(x, parts, lines, outer))]
        if forms:
            return min(forms, key=lambda form: form[:2])[2]
    return None


def _leading(x: Expression, low: int, high: int, stages: Stages) -> tuple[Expression, int] | None:
    """As many leading stages as one expression can hold, and their number."""
    best = None
    for count in range(1, len(stages) + 1):
        found = _direct(x, _graph(low, high, stages[:count]))
        if found is None:
            break
        best = (found, count)
    return best


def _nested(x: Expression, low: int, high: int, stages: Stages) -> Expression:
    # Rarely needed, and as slow to load as all else that printing a dim takes.
    from pyslice._enums import StageKind

    guards = (StageKind.WITHIN, StageKind.NOT_ONE, StageKind.LEAVES, StageKind.CHUNKS)
    stages = tuple(stage for stage in stages if read_stage(stage).kind not in guards)
    while stages:
        first = read_stage(stages[0])
        if leading := _leading(x, low, high, stages):
            x, count = leading
        elif first.kind == StageKind.REST:
            size = binary(binary(x, "+", leaf(first.number - 1)), "//", leaf(first.number))
            x, count = binary(x, "-", binary(leaf(first.piece), "*", size)), 1
        else:
            raise SliceError("undecidable: the length has no expression", "undecidable")
        ends = [end for part in _graph(low, high, stages[:count]) for end in part.ends()]
        low, high, stages = min(ends), max(ends), stages[count:]
        if stages and not x.text.isidentifier() and not x.text.startswith(("min(", "max(")):
            x = x.bracketed()  # needed or not, so that a reader sees the inner one as a whole
    return x


@lru_cache(maxsize=256)
def shortest_expression(name: str, low: int, high: int, stages: Stages) -> Expression:
    """What the stages leave of a length in [low, high], wherever they accept it."""
    x = leaf(name)
    return _direct(x, _graph(low, high, stages)) or _nested(x, low, high, stages)


def shortest_text(name: str, low: int, high: int, stages: Stages) -> str:
    """The same for a reader. Unlike the expression, it may hold a conditional."""

    def write(first: int, last: int | None) -> Expression:
        last = high if last is None else last
        if (first, last) != (low, high) and not graph_of(stages, first, last):
            return write(low, high)  # the stages accept none of these lengths
        return shortest_expression(name, first, last, stages)

    return with_exception(write, operand(name), low, high) or write(low, high).text

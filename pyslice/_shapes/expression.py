"""The shortest Python expression for a length that is a function of a name.

The core gives the function as stairs on intervals. A function without leaps is a max of mins, or a
min of maxes, of its own stairs; this looks for the one with the fewest of them. What has no such
form is written as one expression inside another.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from pyslice import _pyslice
from pyslice._errors import SliceError
from pyslice._shapes.dims import LONGEST, Stages

_MAX_PIECES = 12
_MAX_ARGUMENTS = 3

# From pyslice_stage_kind.
_REST = 6
_GUARDS = (1, 2, 7, 8)


class _Stair(NamedTuple):
    """(sign * x + offset) // period."""

    sign: int
    offset: int
    period: int

    def at(self, x: int) -> int:
        return (self.sign * x + self.offset) // self.period

    def text(self, x: str) -> str:
        if self.sign == 0:
            return str(self.offset)
        line = f"{self.offset} - {x}" if self.sign < 0 else shifted(x, self.offset)
        if self.period == 1:
            return line
        return f"{line if line == x else f'({line})'} // {self.period}"


class _Piece(NamedTuple):
    first: int
    last: int
    stair: _Stair

    def ends(self) -> tuple[int, int]:
        return self.stair.at(self.first), self.stair.at(self.last)


def shifted(x: str, offset: int) -> str:
    return f"{x} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else x


def operand(name: str) -> str:
    """Names from models can be anything, such as "past + 1"."""
    return name if name.isidentifier() else f"({name})"


def _level(value: int) -> _Stair:
    return _Stair(0, value, 1)


def _stair_through(value: int, jump: int, period: int, sign: int) -> _Stair:
    """The stair that leaves `value` at `jump`."""
    if sign > 0:
        return _Stair(1, (value + 1) * period - jump, period)
    return _Stair(-1, value * period + jump - 1, period) if sign else _level(value)


def _graph(low: int, high: int, stages: Stages) -> list[_Piece]:
    parts = _pyslice.graph_dim(_pyslice.encode_dims(((0, low, high, stages),)))
    return sorted(_Piece(first, last, _stair_through(*stair)) for first, last, *stair in parts)


def _signs(stair: _Stair, piece: _Piece) -> set[int]:
    """The signs that stair - piece may have."""
    own = piece.stair
    if stair.sign == 0 or stair.sign != own.sign:
        gaps = [stair.at(x) - own.at(x) for x in (piece.first, piece.last)]
    else:
        gaps = [stair.offset - own.offset] if stair.period == own.period else [-1, 1]
    return {1 if gap > 0 else -1 for gap in gaps if gap}


def _without_short_stairs(pieces: list[_Piece]) -> Iterator[_Piece]:
    """A stair of one step could have any period, so it counts as two levels."""
    for piece in pieces:
        before, after = piece.ends()
        sign, offset, period = piece.stair
        if abs(after - before) != 1:
            yield piece
            continue
        jump = after * period - offset if sign > 0 else offset - before * period + 1
        yield _Piece(piece.first, jump - 1, _level(before))
        yield _Piece(jump, piece.last, _level(after))


def _joined(pieces: list[_Piece]) -> list[_Piece]:
    kept: list[_Piece] = []
    for piece in pieces:
        while kept:
            previous = kept[-1]
            if not _signs(piece.stair, previous):
                stair = piece.stair
            elif not _signs(previous.stair, piece):
                stair = previous.stair
            else:
                break
            piece = _Piece(kept.pop().first, max(previous.last, piece.last), stair)
        kept.append(piece)
    return kept


def _candidates(pieces: list[_Piece], periods: set[int]) -> list[_Stair]:
    stairs = {piece.stair for piece in pieces}
    stairs |= {_level(value) for piece in pieces for value in piece.ends() if value < LONGEST}
    for left, right in pairwise(pieces):
        before, after = left.ends()[1], right.ends()[0]
        if before != after:
            sign = 1 if after > before else -1
            for period in periods:
                stairs.add(_stair_through(after - sign, right.first, period, sign))
                stairs.add(_stair_through(before, left.last + 1, period, sign))
    return sorted(stairs, key=lambda stair: (stair.sign == 0, -stair.sign, stair))


def _call(function: str, arguments: list[str]) -> str:
    return arguments[0] if len(arguments) == 1 else f"{function}({', '.join(arguments)})"


def _lattice(
    x: str, pieces: list[_Piece], stairs: list[_Stair], outer: str
) -> tuple[int, int, str] | None:
    """The cheapest `outer` call of the opposite calls, after its cost."""
    inner, beyond = ("min", 1) if outer == "max" else ("max", -1)
    everywhere = (1 << len(pieces)) - 1

    def pieces_without(sign: int, stair: _Stair) -> int:
        return sum(1 << i for i, piece in enumerate(pieces) if sign not in _signs(stair, piece))

    # An inner call must pass the function nowhere, and between them they must reach it everywhere.
    known = [(s.text(x), pieces_without(beyond, s), pieces_without(-beyond, s)) for s in stairs]
    terms: dict[int, tuple[int, int, str]] = {}
    for size in range(1, _MAX_ARGUMENTS + 1):
        for chosen in combinations(known, size):
            within, reached = 0, everywhere
            for _, stays_within, reaches in chosen:
                within, reached = within | stays_within, reached & reaches
            if within == everywhere and reached:
                text = _call(inner, [text for text, _, _ in chosen])
                term = (size, len(text), text)
                terms[reached] = min(terms.get(reached, term), term)
    covers: dict[int, tuple[int, int, list[str]]] = {0: (0, 0, [])}
    for reached, (size, length, text) in terms.items():
        for covered, (sizes, lengths, texts) in list(covers.items()):
            cover = (sizes + size, lengths + length, [*texts, text])
            covers[covered | reached] = min(covers.get(covered | reached, cover), cover)
    if everywhere not in covers:
        return None
    size, _, texts = covers[everywhere]
    text = _call(outer, sorted(texts, key=lambda text: (text.isdigit(), text)))
    return size, len(text), text


def _direct(x: str, graph: list[_Piece]) -> str | None:
    if any(
        left.last >= right.first and left.stair != right.stair for left, right in pairwise(graph)
    ):
        return None
    pieces = _joined(list(_without_short_stairs(_joined(graph))))
    if len(pieces) == 1:
        return pieces[0].stair.text(x)
    if len(pieces) > _MAX_PIECES:
        return None
    periods = {piece.stair.period for piece in graph if piece.stair.period < LONGEST}
    periods |= {1, *(piece.last - piece.first + 1 for piece in pieces[1:-1][:1])}
    stairs = _candidates(pieces, periods)
    forms = [form for outer in ("min", "max") if (form := _lattice(x, pieces, stairs, outer))]
    return min(forms, key=lambda form: form[:2])[2] if forms else None


def _leading_text(x: str, low: int, high: int, stages: Stages) -> tuple[str, int]:
    """The text of as many leading stages as one expression can hold, and their number."""
    kind, number, index = stages[0][:3]
    best = (f"{x} - {index} * (({x} + {number - 1}) // {number})", 1) if kind == _REST else None
    for count in range(1, len(stages) + 1):
        text = _direct(x, _graph(low, high, stages[:count]))
        if text is None:
            break
        best = (text, count)
    if best is None:
        raise SliceError("undecidable: the length has no expression", "undecidable")
    return best


@lru_cache(maxsize=256)
def expression_text(name: str, low: int, high: int, stages: Stages) -> str:
    """What the stages leave of a length in [low, high], wherever they accept it."""
    text = operand(name)
    whole = _direct(text, _graph(low, high, stages))
    if whole is not None:
        return whole
    stages = tuple(stage for stage in stages if stage[0] not in _GUARDS)
    while stages:
        text, count = _leading_text(text, low, high, stages)
        ends = [end for piece in _graph(low, high, stages[:count]) for end in piece.ends()]
        low, high, stages = min(ends), max(ends), stages[count:]
        if stages and not text.isidentifier() and not text.startswith(("min(", "max(")):
            text = f"({text})"
    return text

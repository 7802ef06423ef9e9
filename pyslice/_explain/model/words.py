"""Numbers, dims and positions as text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyslice._explain.model.lengths import Ruler, last_of
from pyslice._pyslice import (
    Chain,
    Op,
    Taken,
)
from pyslice._shapes.dims import Dim, variable_of
from pyslice._unknown import UNKNOWN

_LIMITS = {
    2**31 - 1: "2**31-1",
    -(2**31): "-2**31",
    2**63 - 1: "2**63-1",
    -(2**63) + 1: "-2**63+1",
    -(2**63): "-2**63",
}
_LONGEST_LIST = 16
_LONGEST_CALL = 600
_LONGEST_LABEL = 26


def number(value: Any) -> str:
    return "?" if value is UNKNOWN else _LIMITS.get(value) or str(value)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def printable(text: str) -> str:
    """A name from a model must not move a terminal's cursor."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def dim(value: Any) -> str:
    """As `--shape` reads it, unless it is an expression."""
    if value is None:
        return "?"
    if not isinstance(value, Dim) or variable_of(value) is not value:
        return printable(str(value))
    span = f"{value.min}..{'' if value.max is None else value.max}"
    return printable(f"{value.name}={span}") if value.name else span


def length(value: Any) -> str:
    """A dim for a picture."""
    return f"{value:,}" if isinstance(value, int) else shorten(dim(value), _LONGEST_LABEL)


def shape(dims: Sequence[Any] | None) -> str:
    if dims is None:
        return "unknown rank"
    return f"({', '.join(map(dim, dims))}{',' if len(dims) == 1 else ''})"


def listing(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def brackets(values: Sequence[Any]) -> str:
    if len(values) > _LONGEST_LIST:
        values = [*values[:6], "...", *values[-2:]]
    return f"[{', '.join(map(str, values))}]"


def call(op: Op) -> str:
    """The op's repr, with the middle of each long list left out."""
    if isinstance(op, Chain):
        return shorten(f"ps.Chain([{', '.join(map(call, op.ops[:40]))}])", _LONGEST_CALL)
    if not any(isinstance(each, tuple) and len(each) > _LONGEST_LIST for each in op.args.values()):
        return shorten(repr(op), _LONGEST_CALL)
    args = (f"{k}={brackets(v) if isinstance(v, tuple) else v}" for k, v in op.args.items())
    return shorten(f"ps.{op.dialect}.{op.name}({', '.join(args)})", _LONGEST_CALL)


def positions(taken: Taken, ruler: Ruler) -> str:
    if taken.size == 0:
        return "nothing"
    labels = [ruler.label(taken.first + i * taken.step) for i in range(min(taken.size, 3))]
    if taken.size <= 3:
        return ", ".join(labels)
    if abs(taken.step) > 1 and ruler.is_far(taken.first) != ruler.is_far(last_of(taken)):
        return f"{', '.join(labels)}, ..."  # the last one depends on the length's remainder
    middle = labels[2] if taken.size == 4 else "..."
    return f"{labels[0]}, {labels[1]}, {middle}, {ruler.label(last_of(taken))}"


def elements(taken: Taken, ruler: Ruler) -> str:
    noun = {0: "", 1: "element "}.get(taken.size, "elements ")
    return noun + positions(taken, ruler)

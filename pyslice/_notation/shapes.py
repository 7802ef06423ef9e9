"""Dims and shapes as text."""

from collections.abc import Sequence
from typing import Any

from pyslice._notation.words import printable, shorten
from pyslice._shapes.dims import Dim, bounds, is_expression

_LONGEST_LABEL = 26


def dim_text(value: Any) -> str:
    """As `--shape` reads it, unless it is an expression."""
    if value is None:
        return "?"
    if (
        not isinstance(value, Dim)
        or is_expression(value)
        or (value.name and bounds(value) == (0, None))
    ):
        return printable(str(value))
    span = f"{value.min}..{'' if value.max is None else value.max}"
    return printable(f"{value.name}={span}") if value.name else span


def dim_label(value: Any) -> str:
    """A dim for a picture."""
    return f"{value:,}" if isinstance(value, int) else shorten(dim_text(value), _LONGEST_LABEL)


def shape_text(dims: Sequence[Any] | None) -> str:
    if dims is None:
        return "unknown rank"
    return f"({', '.join(map(dim_text, dims))}{',' if len(dims) == 1 else ''})"

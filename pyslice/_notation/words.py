"""Numbers, lists and names in a sentence."""

from collections.abc import Sequence
from typing import Any

from pyslice._terms.expression import printable as printable
from pyslice._unknown import UNKNOWN

_LIMITS = {
    2**31 - 1: "2**31-1",
    -(2**31): "-2**31",
    2**63 - 1: "2**63-1",
    -(2**63) + 1: "-2**63+1",
    -(2**63): "-2**63",
}
LONGEST_LIST = 16


def number(value: Any) -> str:
    return "?" if value is UNKNOWN else _LIMITS.get(value) or str(value)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def listing(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def brackets(values: Sequence[Any]) -> str:
    if len(values) > LONGEST_LIST:
        values = [*values[:6], "...", *values[-2:]]
    return f"[{', '.join(map(str, values))}]"

"""These helpers write numbers, lists and names for a sentence."""

from collections.abc import Sequence

from pyslice._terms.expression import printable as printable
from pyslice._unknown import UNKNOWN

_LIMITS: dict[object, str] = {
    2**31 - 1: "2**31-1",
    -(2**31): "-2**31",
    2**63 - 1: "2**63-1",
    -(2**63) + 1: "-2**63+1",
    -(2**63): "-2**63",
}
LONGEST_LIST = 16


def number(value: object) -> str:
    """Return a bound as text. One at the limit of 32 or 64 bits is written as `2**31-1` is."""
    return "?" if value is UNKNOWN else _LIMITS.get(value) or str(value)


def count(amount: int, noun: str) -> str:
    """Return text such as "1 piece" or "4,096 pieces"."""
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def shorten(text: str, limit: int) -> str:
    """Return at most `limit` characters, which end in "..." if the text was cut."""
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def listing(items: Sequence[str]) -> str:
    """Return the items as in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def brackets(values: Sequence[object]) -> str:
    """Return the values as a list in square brackets, without the middle of a long one."""
    if len(values) > LONGEST_LIST:
        values = [*values[:6], "...", *values[-2:]]
    return f"[{', '.join(map(str, values))}]"

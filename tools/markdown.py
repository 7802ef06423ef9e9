"""Pieces of the manual's pages."""

import re
from collections.abc import Iterable, Sequence

_LIMITS = {
    2**31 - 1: "2**31-1",
    2**31: "2**31",
    -(2**31): "-2**31",
    2**63 - 1: "2**63-1",
    -(2**63): "-2**63",
}


def code(text: str) -> str:
    """Inline code, with the limits of 32 and 64 bits written as powers."""
    return "`" + re.sub(r"-?\d+", lambda match: _LIMITS.get(int(match[0]), match[0]), text) + "`"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])

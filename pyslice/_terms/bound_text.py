"""A term as the text of an op's bound, such as `past + seq; seq=1:8`, and that text's limits.

`pyslice._notation.reading` reads what is written here.
"""

from __future__ import annotations

import functools
import re
import reprlib
import unicodedata
from collections.abc import Iterable

from pyslice._errors import SliceError
from pyslice._terms.algebra import (
    ANY_INTEGER,
    ANY_LENGTH,
    LONGEST,
    Ranges,
    Span,
    Term,
    atoms_within,
    terms_in,
)
from pyslice._terms.expression import operand
from pyslice._terms.printing import text_of

MAX_TEXT = 2000
MAX_NESTING = 32
_MAX_FACTORS = 8

QUOTED_NAME = r"`(?:[^`]|``)+`"  # A backtick in the name is doubled.

NAMED_NUMBERS = {
    "INT_MAX": 2**31 - 1,
    "INT_MIN": -(2**31),
    "INT32_MAX": 2**31 - 1,
    "INT32_MIN": -(2**31),
    "INT64_MAX": 2**63 - 1,
    "INT64_MIN": -(2**63),
    "sys.maxsize": 2**63 - 1,
}
_CONSTANTS = ("none", "null", "nil", "nullptr", "undefined", "true", "false", "newaxis", "ellipsis")

_ONE_TOKEN = re.compile(r"\w+|\S")
_NESTING_MARK = re.compile(rf"{QUOTED_NAME}|-?(?:min|max)?\(|\)|-(?! )")


def is_constant_word(word: str) -> bool:
    """Return whether some language has this word for a constant, so that it is hardly a name."""
    return unicodedata.normalize("NFKC", word).casefold() in _CONSTANTS


@functools.lru_cache(maxsize=4096)
def quoted(name: str) -> str:
    """Return a name as the reader takes it, which is in backticks unless it is a plain word.

    A name from a model can be anything, such as "past + 1" or "max".
    """
    is_reserved = name in NAMED_NUMBERS or is_constant_word(name)
    if operand(name) == name and _ONE_TOKEN.fullmatch(name) and not is_reserved:
        return name
    return f"`{name.replace('`', '``')}`"


def bound_text(term: Term) -> str:
    """Return the text that is read as this term."""
    return text_of(term, quoted)


def check_limits(term: Term, label: str) -> None:
    """Refuse a term whose text the reader would refuse, since an op that is stored must load."""
    text = bound_text(term)
    inner = [each for atom in atoms_within(term) for each in (atom.condition, *atom.operands)]
    products = [each.parts[0][0] for item in (term, *inner) for each in terms_in(item)]
    if len(text) > MAX_TEXT or any(len(factors) > _MAX_FACTORS for factors in products):
        raise too_complex(label)
    if _nesting_of(text) > MAX_NESTING:
        raise too_deep(label)


def _nesting_of(text: str) -> int:
    """Return how deeply a bound's text is nested. Each bracket and each sign is one level."""
    levels, deepest = [0], 0
    for mark in _NESTING_MARK.findall(text):
        if mark == ")":
            levels.pop()
        elif not mark.startswith("`"):
            level = levels[-1] + mark.count("-") + mark.count("(")
            deepest = max(deepest, level)
            if mark.endswith("("):
                levels.append(level)
    return deepest


def too_complex(label: str) -> SliceError:
    return SliceError(
        f"{label} is too large once it is multiplied out; {MAX_TEXT:,} characters and products of "
        f"{_MAX_FACTORS} factors are allowed",
        "limit_exceeded",
    )


def too_deep(label: str) -> SliceError:
    return SliceError(
        f"{label} is nested too deeply; {MAX_NESTING} levels are allowed", "limit_exceeded"
    )


def range_text(span: Span) -> str:
    return f"{span[0]}:{'' if span[1] == LONGEST else span[1]}"


def with_ranges(text: str, ranges: Ranges, names: Iterable[str]) -> str:
    """Return the text followed by the ranges of those names that have a limit."""
    limited = sorted(name for name in names if ranges.get(name, ANY_LENGTH) != ANY_LENGTH)
    clauses = ", ".join(f"{quoted(name)}={range_text(ranges[name])}" for name in limited)
    return f"{text}; {clauses}" if clauses else text


def narrow(ranges: dict[str, Span], more: Ranges, label: str) -> None:
    """Add `more` to `ranges`. A name that is in both keeps only the values that both allow."""
    for name, (low, high) in more.items():
        known = ranges.get(name, ANY_INTEGER)
        if max(low, known[0]) > min(high, known[1]):
            raise SliceError(
                f"{label}: {reprlib.repr(name)} has the ranges {range_text(known)} and "
                f"{range_text((low, high))}, which share no value",
                "invalid_shape",
            )
        ranges[name] = max(low, known[0]), min(high, known[1])

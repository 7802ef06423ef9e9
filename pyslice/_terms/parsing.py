"""Bounds as text, both ways. Text is parsed, and never evaluated.

bound    sum [";" name "=" range ("," name "=" range)*]
sum      product (("+" | "-") product)*
product  factor (("*" | "//" | "%") factor)*
factor   ("+" | "-") factor | integer | name | "(" sum ")" | ("min" | "max") "(" sum, ... ")"
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterable
from typing import NoReturn

from pyslice._errors import SliceError
from pyslice._terms.algebra import (
    ANY_LENGTH,
    LONGEST,
    OPERATIONS,
    Ranges,
    Span,
    Term,
    TooComplexError,
    named,
)
from pyslice._terms.expression import operand, printable
from pyslice._terms.printing import text_of
from pyslice._terms.typed import QUOTED_NAME, is_constant_word, odd_character, unwrapped

MAX_TEXT = 2000
MAX_NESTING = 32

_TOKEN = re.compile(rf"{QUOTED_NAME}|[\w.]+|//|\*\*|\S")
_INTEGER = re.compile(r"[0-9]+(?:_[0-9]+)*")
_RANGE = re.compile(r"\s*([0-9]{1,19})?\s*(:|\.\.)?\s*([0-9]{1,19})?\s*")
_RANGE_CLAUSE = re.compile(rf"\s*({QUOTED_NAME}|\w+)\s*=([^,]*)(?:,|$)")
_INDEX_WORDS = ("None", "True", "False", "newaxis", "Ellipsis")
_HINTS = {
    "/": "; write // to divide",
    "**": "; write a power as a product",
    "`": "; a backtick is not closed",
}
_ALLOWED = "integers, names, +, -, *, //, %, min and max are allowed"


def quoted(name: str) -> str:
    """A name as the parser reads it. Those in models can be anything, such as "past + 1"."""
    is_plain = operand(name) == name and not is_constant_word(name) and _TOKEN.fullmatch(name)
    return name if is_plain else f"`{name.replace('`', '``')}`"


def requoted(stored: str) -> str:
    """Stored text with backticks around each name, such as `none`, that typed text must quote."""

    def requote(found: re.Match[str]) -> str:
        is_name = is_constant_word(found[0]) and found[0] not in _INDEX_WORDS
        return quoted(found[0]) if is_name else found[0]

    return _TOKEN.sub(requote, stored)


def _hint(token: str) -> str:
    if is_constant_word(token):
        return (
            f"; write None for a new axis or an open end in an index, or `{token}` in backticks "
            "for a name"
        )
    return _HINTS.get(token) or ("" if _name_of(token) else odd_character(token))


def _name_of(token: str) -> str | None:
    if len(token) > 2 and token[0] == "`":
        return token[1:-1].replace("``", "`")
    return token if quoted(token) == token else None


class _Parser:
    def __init__(self, text: str, label: str) -> None:
        self._text, self._label = text, label
        self._tokens = [(match.group(), match.start()) for match in _TOKEN.finditer(text)]
        self._tokens.append(("", len(text)))
        self._place = 0

    def parse(self) -> Term:
        term = self._sum(0)
        self._expect("")
        return term

    def _take(self, *wanted: str) -> str | None:
        token = self._tokens[self._place][0]
        if token not in wanted:
            return None
        self._place += 1
        return token

    def _expect(self, token: str) -> None:
        if self._take(token) is None:
            self._refuse()

    def _refuse(self) -> NoReturn:
        token, start = self._tokens[self._place]
        rest = self._text[start : start + 24]
        where = f"at {rest!r}" if token else f"as {reprlib.repr(self._text)} ends too early"
        raise SliceError(
            f"{self._label} is not understood, {where}{_hint(token)}; {_ALLOWED}",
            "invalid_argument",
        )

    def _sum(self, depth: int) -> Term:
        term = self._product(depth)
        while operator := self._take("+", "-"):
            term = OPERATIONS[operator](term, self._product(depth))
        return term

    def _product(self, depth: int) -> Term:
        term = self._factor(depth)
        while operator := self._take("*", "//", "%"):
            term = OPERATIONS[operator](term, self._factor(depth))
        return term

    def _factor(self, depth: int) -> Term:
        if depth > MAX_NESTING:
            raise SliceError(
                f"{self._label} is nested too deeply; {MAX_NESTING} levels are allowed",
                "limit_exceeded",
            )
        if sign := self._take("+", "-"):
            return OPERATIONS[sign](0, self._factor(depth + 1))
        function = self._take("min", "max")
        if function or self._tokens[self._place][0] == "(":
            self._expect("(")
            terms = [self._sum(depth + 1)]
            while function and self._take(","):
                terms.append(self._sum(depth + 1))
            if function and len(terms) == 1:
                self._refuse()
            self._expect(")")
            return OPERATIONS[function](*terms) if function else terms[0]
        token = self._tokens[self._place][0]
        name = _name_of(token) if token else None
        if name is None and not _INTEGER.fullmatch(token):
            self._refuse()
        self._place += 1
        return int(token) if name is None else named(name)


def parse_term(text: str, label: str) -> Term:
    if len(text) > MAX_TEXT:
        raise SliceError(
            f"{label} has {len(text):,} characters; {MAX_TEXT:,} are allowed", "limit_exceeded"
        )
    try:
        return _Parser(text, label).parse()
    except ZeroDivisionError:
        raise SliceError(f"{label} = {reprlib.repr(text)} divides by 0") from None
    except TooComplexError:
        raise too_complex(label) from None


def too_complex(label: str) -> SliceError:
    return SliceError(
        f"{label} is too large once it is multiplied out; {MAX_TEXT:,} characters and products of "
        "8 factors are allowed",
        "limit_exceeded",
    )


def bound_text(term: Term, label: str) -> str:
    """The text that `parse_term` reads as this term."""
    text = text_of(term, quoted)
    if len(text) > MAX_TEXT:
        raise too_complex(label)
    if text.count("(") > MAX_NESTING // 2:
        parse_term(text, label)  # what is stored must load
    return text


def parse_range(text: str, label: str) -> Span:
    """`5`, `1:8`, `1:` or `:8`, with both ends included."""
    text = unwrapped(text)
    match = _RANGE.fullmatch(text) if len(text) <= MAX_TEXT else None
    if match and (match[2] or (match[1] and not match[3])):
        low = int(match[1] or 0)
        high = int(match[3] or LONGEST) if match[2] else low
        if low <= high <= LONGEST:
            return low, high
    raise SliceError(
        f"{label} = {reprlib.repr(text)} is no range{odd_character(text)}; a length such as 5, or "
        "a least and a most such as 0:4096 or 1:, is allowed"
    )


def split_ranges(text: str, label: str) -> tuple[str, dict[str, Span]]:
    """The text in front of a semicolon, and the ranges after it."""
    marks = re.finditer(f"{QUOTED_NAME}|;", text) if ";" in text else ()
    place = next((mark.end() for mark in marks if mark.group() == ";"), None)
    if place is None:
        return text, {}
    head = text[: place - 1]
    ranges: dict[str, Span] = {}
    while place < len(text) or not ranges:
        clause = _RANGE_CLAUSE.match(text, place)
        if clause is None or (name := _name_of(clause[1])) is None:
            raise SliceError(
                f"{label} is not understood, at {text[len(head) :][:24]!r}; after a semicolon, "
                "only ranges such as past=0:4096 are allowed"
            )
        span = parse_range(clause[2], f"{label}: {printable(clause[1])}")
        narrow(ranges, {name: span}, label)
        place = clause.end()
    return head, ranges


def range_text(span: Span) -> str:
    return f"{span[0]}:{'' if span[1] == LONGEST else span[1]}"


def with_ranges(text: str, ranges: Ranges, names: Iterable[str]) -> str:
    limited = sorted(name for name in names if ranges.get(name, ANY_LENGTH) != ANY_LENGTH)
    clauses = ", ".join(f"{quoted(name)}={range_text(ranges[name])}" for name in limited)
    return f"{text}; {clauses}" if clauses else text


def narrow(ranges: dict[str, Span], more: Ranges, label: str) -> None:
    """A name that is given several ranges lies in them all."""
    for name, (low, high) in more.items():
        known = ranges.get(name, ANY_LENGTH)
        if max(low, known[0]) > min(high, known[1]):
            raise SliceError(
                f"{label}: {reprlib.repr(name)} has the ranges {range_text(known)} and "
                f"{range_text((low, high))}, which share no value",
                "invalid_shape",
            )
        ranges[name] = max(low, known[0]), min(high, known[1])

"""Ops and shapes from text, which is parsed by the grammar here, never evaluated."""

import codecs
import contextlib
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

from pyslice._index import index
from pyslice._pyslice import MAX_RANK, UNKNOWN, Chain, Op, SliceError, constructors
from pyslice._shapes.dims import Dim, dim_of_term
from pyslice._terms.parsing import parse_term
from pyslice._terms.typed import (
    QUOTED_NAME,
    STRING,
    is_constant_word,
    odd_character,
    plain_index,
    unmistakable,
    unwrapped,
)

_T = TypeVar("_T")

_MAX_DEPTH = 32
_MAX_DIGITS = 600  # under the least limit that Python may set on int()

_SPACE = re.compile(r"\s*")
_NAME = re.compile(r"[^\W\d]\w*")
_KEYWORD = re.compile(r"([^\W\d]\w*)\s*=")
_NUMBER = re.compile(r"[-+]?\s*[0-9]\w*", re.ASCII)
_STRING = re.compile(STRING)
_ESCAPES_OF_REPR = re.compile(r"(?:[^\\]|\\[\\'\"nrtxuU])*")
_PACKAGE = re.compile(r"(?:ps|pyslice)\s*\.")
_SUBSCRIPTED = re.compile(r"(?:[^\W\d][\w.]*\s*)?(?=\[)")
_INSIDE_BRACKETS = re.compile(rf"(?:{QUOTED_NAME}|[^\]])*")
_BARE_INDEX = re.compile(r"(?:None|Ellipsis|True|False)\b|[^\w\[]|\d|\w+\s*[-+*/%:,;]|m(?:in|ax)\(")
_DIM_END = re.compile(r"[](),]|$")
_ARITHMETIC = re.compile(r"[\w)]\s*[-+*/%]|\bm(?:in|ax)\(")
_NOT_ARITHMETIC = re.compile(r"[=.'\"]|\w-[^\W\d]")  # `batch-size` may be meant as one name
_TUPLE = re.compile(r"\s*\(([^()]+)\)\s*")
_SHAPE_CLASS = re.compile(r"(?:shape\s*=\s*)?(?:(?:\w+\.)*(?:Size|TensorShape|Shape)\s*(?=\())?")
_TIMES = re.compile(r"\s*[x\u00d7]\s*")
_PRODUCT = re.compile(r"(?:[0-9]+|\?|-1)(?:\s*[x\u00d7]\s*(?:[0-9]+|\?|-1|[A-Z]))+")
_NAMED_PRODUCT = re.compile(r"[^\W\d]\w*?(?:x[0-9]+){2,}|[A-Z](?:x(?:[A-Z]|[0-9]+))+")

_LIMITS = {"INT32_MAX": 2**31 - 1, "INT32_MIN": -(2**31), "INT64_MAX": 2**63 - 1}
_LIMITS |= {"INT64_MIN": -(2**63), "INT_MAX": 2**31 - 1, "INT_MIN": -(2**31)}
_LIMITS |= {"sys.maxsize": 2**63 - 1}
_LIMIT = re.compile(rf"(-\s*)?\b({'|'.join(map(re.escape, _LIMITS))})\b")
_NAME_OR_LIMIT = re.compile(rf"{QUOTED_NAME}|{_LIMIT.pattern}")
_CONSTANTS = {"None": None, "True": True, "False": False, "UNKNOWN": UNKNOWN}


class _Bracketed(list[object]):
    """One value in round brackets with no comma, which to Python is the value itself."""


def parse_op(text: str) -> Op:
    """The op that `text` writes. Raises ValueError, or TypeError for an argument's wrong type."""
    reader = _Reader("the op", plain_index(text, "the op"))
    if _BARE_INDEX.match(bare := _bare_index(reader.text)):
        return index[bare]
    op = _read_op(reader)
    reader.finish()
    return op


def parse_shape(text: str, subject: str = "the shape") -> tuple[Any, ...]:
    """The dims that `text` lists. Raises ValueError."""
    reader = _Reader(subject, unwrapped(text))
    if _NAMED_PRODUCT.fullmatch(reader.text) or re.fullmatch(r"0x[0-9]+", reader.text):
        reader.fail("this may be one dim or several; part dims by commas, or quote a name")
    if _PRODUCT.fullmatch(reader.text):
        reader.text = _TIMES.sub(",", reader.text)
    is_call = "(" in reader.text and not (reader.match(_SHAPE_CLASS) or "=").strip().endswith("=")
    closer = reader.open_list()
    inner = reader.open_list() if is_call else ""
    dims = reader.items(inner or closer, lambda: _read_dim(reader), limit=MAX_RANK)
    if inner:
        reader.expect(closer)
    reader.finish()
    return tuple(dims)


def _limit_value(found: re.Match[str]) -> int:
    return -_LIMITS[found[2]] if found[1] else _LIMITS[found[2]]


def _bare_index(text: str) -> str:
    """The index with numbers for the limits' names, and without a tuple's brackets."""
    text = _NAME_OR_LIMIT.sub(lambda at: str(_limit_value(at)) if at[2] else at[0], text)
    return found[1] if (found := _TUPLE.fullmatch(text)) and found[1].strip() else text


class _Reader:
    def __init__(self, subject: str, text: str) -> None:
        self.subject = subject
        self.text = text
        self.at = 0
        self.depth = 0
        self.ended_with_comma = False  # the last list that was read

    def advance(self, end: int) -> None:
        space = _SPACE.match(self.text, end)
        self.at = space.end() if space else end

    def accept(self, word: str) -> bool:
        found = self.text.startswith(word, self.at)
        if found:
            self.advance(self.at + len(word))
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            self.fail(f"expected {word!r}")

    def match(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.text, self.at)
        if found is None:
            return None
        self.advance(found.end())
        return found[found.lastindex or 0]

    def fail(self, problem: str) -> NoReturn:
        ahead = self.text[self.at : self.at + 20]
        place = f"character {self.at + 1} ({ahead!r})" if ahead else "its end"
        cause = odd_character(ahead[:1])
        raise SliceError(f"cannot read {self.subject} at {place}: {problem}{cause}", "syntax")

    def finish(self) -> None:
        if self.at < len(self.text):
            self.fail("expected nothing more")

    def choose(self, what: str, choices: Mapping[str, _T]) -> _T:
        before = self.at
        name = self.match(_NAME)
        if name is None or name not in choices:
            self.at = before
            self.fail(f"expected {what}: {', '.join(choices)}")
        return choices[name]

    def open_list(self) -> str:
        """Takes an opening bracket, if there is one, and gives the one that will close it."""
        return next((closer for opener, closer in ("[]", "()") if self.accept(opener)), "")

    def closes(self, closer: str) -> bool:
        return self.accept(closer) if closer else self.at == len(self.text)

    def items(self, closer: str, read: Callable[[], _T], limit: int | None = None) -> list[_T]:
        """Items between commas, up to `closer`, or up to the end if that is empty."""
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            self.fail(f"brackets may be nested at most {_MAX_DEPTH} deep")
        found: list[_T] = []
        has_comma = False
        while not self.closes(closer):
            if len(found) == limit:
                self.fail(f"at most {limit} items are allowed")
            found.append(read())
            has_comma = not self.closes(closer)
            if not has_comma:
                break
            if not self.accept(","):
                self.fail(f"expected ',' or {closer!r}" if closer else "expected ','")
        self.depth -= 1
        self.ended_with_comma = has_comma
        return found

    def string(self) -> str | None:
        before = self.at
        written = self.match(_STRING)
        if written is None:
            return None
        if _ESCAPES_OF_REPR.fullmatch(written):
            with contextlib.suppress(UnicodeError):
                escaped = written[1:-1].encode("ascii", "backslashreplace")
                return codecs.decode(escaped, "unicode_escape")
        self.at = before
        self.fail(r"a backslash must start an escape such as \\, \n or \x1b")

    def number(self) -> int | None:
        before = self.at
        if limit := _LIMIT.match(self.text, self.at):
            self.advance(limit.end())
            return _limit_value(limit)
        written = self.match(_NUMBER)
        if written is None:
            return None
        if len(written) <= _MAX_DIGITS:
            try:
                return int("".join(written.split()), 0)
            except ValueError:
                pass
        self.at = before
        self.fail(f"expected an integer, with no leading 0 and at most {_MAX_DIGITS} digits")


def _read_op(reader: _Reader) -> Op:
    ops = [_read_call(reader)]
    while True:
        if reader.accept("["):
            ops.append(_read_subscript(reader))
        elif reader.accept("."):
            reader.expect("then")
            reader.expect("(")
            following = reader.items(")", lambda: _read_op(reader), limit=1)
            ops += following or reader.fail("expected an op in then()")
        else:
            return ops[0] if len(ops) == 1 else Chain(ops)


def _read_subscript(reader: _Reader) -> Op:
    op = index[unmistakable(_bare_index(reader.match(_INSIDE_BRACKETS) or ""))]
    reader.expect("]")
    return op


def _read_call(reader: _Reader) -> Op:
    reader.match(_PACKAGE)
    if reader.match(_SUBSCRIPTED) is not None:  # index[...], x[...] or [...]
        reader.expect("[")
        return _read_subscript(reader)
    if reader.accept("Chain"):
        reader.expect("(")
        if reader.accept("ops"):
            reader.expect("=")
        ops = reader.items(
            reader.open_list() or reader.fail("expected a list of ops"), lambda: _read_op(reader)
        )
        reader.accept(",")
        reader.expect(")")
        return Chain(ops)
    dialect = reader.choose("a NumPy index, Chain or a dialect", constructors)
    reader.expect(".")
    constructor = reader.choose("one of the dialect's ops", dialect)
    reader.expect("(")
    positional: list[object] = []
    named: dict[str, object] = {}

    def read_argument() -> None:
        before = reader.at
        name = reader.match(_KEYWORD)
        if name in named or (name is None and named):
            reader.at = before
            reader.fail("expected a keyword that has not been given yet")
        if name is None:
            positional.append(_read_value(reader))
        else:
            named[name] = _read_value(reader)

    reader.items(")", read_argument)
    try:
        op: Op = constructor(*map(_bare, positional), **{k: _bare(v) for k, v in named.items()})
    except TypeError:  # where only a list will do, (1) can mean nothing else
        op = constructor(*positional, **named)
    return op


def _bare(value: object) -> object:
    if isinstance(value, _Bracketed):
        return _bare(value[0])
    return [*map(_bare, value)] if isinstance(value, list) else value


def _read_value(reader: _Reader) -> object:
    if (number := reader.number()) is not None:
        return number
    if closer := reader.open_list():
        items = reader.items(closer, lambda: _read_value(reader))
        is_grouping = closer == ")" and len(items) == 1 and not reader.ended_with_comma
        return _Bracketed(items) if is_grouping else items
    if (quoted := reader.string()) is not None:
        return quoted
    if reader.accept("?"):
        return UNKNOWN
    reader.match(_PACKAGE)
    return reader.choose("an integer, a list, an index in quotes or a constant", _CONSTANTS)


def _read_computed_dim(reader: _Reader) -> int | Dim | None:
    """As in `past + seq`. In quotes, that would be one name."""
    depth, end = 0, reader.at
    for mark in _DIM_END.finditer(reader.text, reader.at):
        depth += (mark[0] == "(") - (mark[0] == ")")
        end = mark.start()
        if depth < 0 or (depth == 0 and mark[0] not in ("(", ")")):
            break
    text = reader.text[reader.at : end]
    if not (_NAME.search(text) and _ARITHMETIC.search(text)) or _NOT_ARITHMETIC.search(text):
        return None
    term = parse_term(text, f"a dim of {reader.subject}")
    reader.advance(end)
    return term if isinstance(term, int) else dim_of_term(term, {})


def _read_dim(reader: _Reader) -> object:
    if reader.accept("?"):
        return None
    if (computed := _read_computed_dim(reader)) is not None:
        return computed
    before = reader.at
    name = reader.string()
    if name is None and (name := reader.match(_NAME)) and is_constant_word(name):
        if name.lower() in ("none", "null") and not reader.accept("="):
            return None
        reader.at = before
        reader.fail(f"write ? for an unknown length, or {name!r} in quotes for a name")
    if name is not None and not reader.accept("="):
        return name
    least = reader.number()
    if reader.accept(".."):
        return Dim(least or 0, reader.number(), name=name)
    if least is None:
        reader.fail("expected a length, a name, ? or a range such as 1..4096")
    if name is not None:
        return Dim(least, least, name=name)
    return None if least == -1 else least

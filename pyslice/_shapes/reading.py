"""Making an op whose bounds are expressions. The binding comes here once it has found no number."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from pyslice._enums import ParamType, Role
from pyslice._pyslice import (
    MAX_ENTRIES,
    MAX_NAMES,
    UNKNOWN,
    Op,
    SliceError,
    list_params,
    with_expressions,
)
from pyslice._shapes.dims import Dim, definition_of
from pyslice._terms.algebra import ANY_LENGTH, Polynomial, Ranges, Span, Term, names_in
from pyslice._terms.parsing import (
    MAX_TEXT,
    bound_text,
    narrow,
    parse_term,
    quoted,
    requoted,
    split_ranges,
    with_ranges,
)
from pyslice._terms.rewriting import without_conditionals
from pyslice._terms.typed import QUOTED_NAME, plain_index, plain_text, unmistakable

_LISTED_BOUNDS = Role.START | Role.STOP | Role.SIZE | Role.PIECE_SIZES | Role.POSITIONS
_SINGLE_BOUNDS = Role.START | Role.STOP | Role.SIZE | Role.PIECE_SIZE
PACKED_MASKS = 5  # then come the begins, the ends and the strides

_MAX_EXPRESSIONS = 4096
_MAX_INDEX_TEXT = 2 * MAX_ENTRIES * MAX_TEXT
_MARKS = re.compile(rf"{QUOTED_NAME}|[][(),:]")
_CORE_READS = re.compile(r"\s*(None|Ellipsis|\.\.\.|\?|True|False|[-+]?\s*[0-9_]+)?\s*", re.ASCII)
_BEYOND_THE_CORE = re.compile(r"[^\W\d]|`|[^ -~]")

# An argument's name and a place in it: -1 for a scalar; in an index, twice the entry's place, and
# one more for its stop.
Place: TypeAlias = tuple[str, int]


class Bounds(NamedTuple):
    """What an op with expressions holds beside their text."""

    terms: Mapping[Place, Polynomial]
    ranges: Ranges  # of every name
    plain: Op  # with UNKNOWN for each expression
    has_unknown: bool  # whether there is an UNKNOWN of the user's own too


class _Reader:
    def __init__(self, constructor: Any, ranges: Ranges) -> None:
        self._constructor = constructor
        self._prefix = f"{constructor.dialect}.{constructor.name}: "
        self._ranges: dict[str, Span] = dict(ranges)
        self._terms: dict[Place, Polynomial] = {}
        self._names: set[str] = set()
        self._found = False

    def read(self, given: Mapping[str, Any], *, or_else: bool) -> Op | None:
        args = dict(given)
        for param in _params_of(self._constructor):
            if param.name in args:
                args[param.name] = self._argument(param, args[param.name])
        if not self._found and not or_else:
            return None
        plain: Op = self._constructor(**args)
        return self._with_terms(plain) if self._terms else plain

    def _argument(self, param: Any, value: Any) -> Any:
        name = param.name
        if param.type == ParamType.INDEX:
            return self._index_text(value) if isinstance(value, str) else self._index(value)
        if type(value) in (list, tuple) and param.type != ParamType.INT:
            places = range(len(value) if param.roles & _LISTED_BOUNDS else 0)
            if param.roles & Role.PACKED_MASKS:
                places = range(PACKED_MASKS, len(value) - (len(value) - PACKED_MASKS) // 3)
            return [
                self._bound(item, (name, i), f"{name}[{i}]") if i in places else _constant(item)
                for i, item in enumerate(value)
            ]
        is_single = param.roles & _SINGLE_BOUNDS and param.type != ParamType.INTS
        return self._bound(value, (name, -1), name) if is_single else _constant(value)

    def _bound(self, value: Any, place: Place, label: str) -> Any:
        if not isinstance(value, str | Dim | Polynomial):
            return value
        self._found = True
        term = without_conditionals(self._term(value, self._prefix + label))
        if isinstance(term, int):
            return term
        self._terms[place] = term
        self._names |= term.names
        if len(self._names) > MAX_NAMES:
            raise SliceError(
                f"{self._prefix}with {label}, its bounds have {len(self._names):,} names; "
                f"{MAX_NAMES} are allowed",
                "limit_exceeded",
            )
        return UNKNOWN

    def _term(self, value: str | Dim | Polynomial, label: str) -> Term:
        if isinstance(value, Polynomial):
            return value
        if isinstance(value, Dim):
            definition = definition_of(value, label)
            narrow(self._ranges, definition.ranges, label)
            return definition.term
        text, ranges = split_ranges(plain_text(value), label)
        narrow(self._ranges, ranges, label)
        return parse_term(text, label)

    def _index(self, index: Any) -> Any:
        entries: list[Any] = []
        given = index if isinstance(index, tuple) else (index,)
        for i, entry in enumerate(given[: MAX_ENTRIES + 1]):
            start, stop, label = ("index", 2 * i), ("index", 2 * i + 1), f"index[{i}]"
            if isinstance(entry, slice):
                self._check_step(isinstance(entry.step, str | Dim), label)
                bounds = (
                    self._bound(entry.start, start, label),
                    self._bound(entry.stop, stop, label),
                )
                entries.append(slice(*bounds, entry.step))
            else:  # a string by itself would be a field's name to NumPy
                entries.append(entry if type(entry) is str else self._bound(entry, start, label))
        return tuple(entries)

    def _check_step(self, is_expression: bool, label: str) -> None:
        if is_expression:
            raise SliceError(
                f"{self._prefix}{label} has a step that is no integer; a step is constant"
            )

    def _index_text(self, given: str) -> str:
        if len(given) > _MAX_INDEX_TEXT:
            return given  # the core's own refusal stands
        text = plain_index(given, f"{self._prefix}index")
        self._found = text != given
        if not _BEYOND_THE_CORE.search(text):
            return text
        text, ranges = split_ranges(text, f"{self._prefix}index")
        narrow(self._ranges, ranges, f"{self._prefix}index")
        self._found |= bool(ranges)
        pieces = []
        for entry, part, piece, mark in index_pieces(text):
            label, kept = f"index[{entry}]", piece
            if not _CORE_READS.fullmatch(piece) and not piece.lstrip().startswith("["):
                bound = self._bound(piece, ("index", 2 * entry + part), label)
                self._check_step(part > 1, label)
                kept = "?" if bound is UNKNOWN else str(max(min(bound, 2**63), -(2**63)))
            pieces += [kept, mark]
            if entry > MAX_ENTRIES:
                break
        return "".join(pieces)

    def _with_terms(self, plain: Op) -> Op:
        ranges = {name: self._ranges.get(name, ANY_LENGTH) for name in sorted(self._names)}
        args, unknowns = plain.args, 0

        def text(argument: str, place: int, value: Any) -> Any:
            nonlocal unknowns
            if (term := self._terms.get((argument, place))) is None:
                unknowns += value is UNKNOWN or value == "?"
                return value
            written = bound_text(term, self._prefix + argument)
            if isinstance(args[argument], str):  # an index has its ranges at its end
                return written
            return with_ranges(written, ranges, names_in(term))

        def spelled(name: str, value: Any) -> Any:
            if isinstance(value, str):
                pieces = (
                    piece[: piece.startswith(" ")]
                    + text(name, 2 * entry + part if part < 2 else -1, piece.strip())
                    + mark
                    for entry, part, piece, mark in index_pieces(value)
                )
                return unmistakable(with_ranges("".join(pieces), ranges, self._names))
            if isinstance(value, tuple):
                return tuple([text(name, place, item) for place, item in enumerate(value)])
            return text(name, -1, value)

        values = tuple([spelled(name, value) for name, value in args.items()])
        shown = ", ".join(ascii(quoted(name))[1:-1] for name in list(ranges)[:6])[:80]
        bounds = Bounds(self._terms, ranges, plain, unknowns > 0)
        return with_expressions(plain, values, bounds, shown.encode())


def _constant(value: Any) -> Any:
    return UNKNOWN if isinstance(value, Polynomial) else value


_params_of = functools.cache(list_params)


def index_pieces(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Each start, stop or step of an index: its entry, which it is, its text and the next mark."""
    entry = part = depth = start = 0
    for match in _MARKS.finditer(text):
        mark = match.group()
        depth += (mark in "([") - (mark in ")]")
        if depth == 0 and mark in ",:":
            yield entry, part, text[start : match.start()], mark
            entry, part, start = entry + (mark == ","), 0 if mark == "," else part + 1, match.end()
    yield entry, part, text[start:], ""


def read_expressions(constructor: Any, given: Mapping[str, Any]) -> Op | None:
    """None if no bound is an expression, and no text needs to be made plain."""
    for name, value in given.items():
        if type(value) in (list, tuple) and len(value) > _MAX_EXPRESSIONS:
            count = sum(isinstance(item, str | Dim) for item in value)
            if count > _MAX_EXPRESSIONS:
                raise SliceError(
                    f"{constructor.dialect}.{constructor.name}: {name} has {count:,} expressions; "
                    f"{_MAX_EXPRESSIONS:,} are allowed",
                    "limit_exceeded",
                )
    return _Reader(constructor, {}).read(given, or_else=False)


def read_stored(constructor: Any, stored: Mapping[str, Any]) -> Op:
    """The op that held these arguments, in which every word and backtick belongs to a name.

    Unlike typed text, they may have any number of expressions.
    """

    def typed(value: Any) -> Any:
        if isinstance(value, list):
            return [requoted(item) if isinstance(item, str) else item for item in value]
        return requoted(value) if isinstance(value, str) else value

    args = {name: typed(value) for name, value in stored.items()}
    for param in _params_of(constructor):
        if param.type == ParamType.INDEX and isinstance(args.get(param.name), str):
            args[param.name] = unmistakable(args[param.name])
    return make_op(constructor, args, {})


def read_packed_expressions(constructor: Any, given: Mapping[str, Any]) -> Op | None:
    (values,) = given.values()
    if type(values) not in (list, tuple) or len(values) % 2:
        return None
    halves = values[: len(values) // 2], values[len(values) // 2 :]
    names = [param.name for param in _params_of(constructor)]
    return read_expressions(constructor, dict(zip(names, halves, strict=True)))


def make_op(constructor: Any, args: Mapping[str, Any], ranges: Ranges) -> Op:
    """The op of arguments that may be terms. Its names have these ranges.

    A term that is no bound, such as a step, is unknown.
    """
    op = _Reader(constructor, ranges).read(args, or_else=True)
    assert op is not None
    return op

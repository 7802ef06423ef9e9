"""The structure of a text, as Python's own parser finds it. Nothing is evaluated.

Not all that users write is Python: `?`, a name in backticks, `seq=1..8`. And Python would change
some of it, since it reserves words such as `in` and normalizes the letters of a name. So `ast` is
shown only a stand-in for each token, and the reader looks up what a node really says.

    any name, number or string, and `?`             a
    `=` and `..`                                    :
    a bracket of either kind                        a subscript, which may hold colons
    two operands with nothing between them          a and a

So `x[1:n + 2]` is parsed as `a[_, a : a + a]`. The `_` makes every subscript a tuple, even an
empty one, and also stands in front of a bracket that follows no name.

Only in a condition are the comparisons and the words of `LOGIC` operators.
"""

from __future__ import annotations

import ast
import bisect
import re
from dataclasses import dataclass
from typing import NamedTuple

from pyslice._notation.pasted import STRING
from pyslice._terms.bound_text import MAX_NESTING, MAX_TEXT, QUOTED_NAME

_WORD = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"{QUOTED_NAME}|{STRING}|\.\.\.?|//|\*\*|<<"
    rf"|(?:\.\s*)?{_WORD}(?:\s*\.\s*{_WORD})*"  # A dotted name, or a method such as `.then`.
    rf"|;(?:{QUOTED_NAME}|[^]])*"  # The ranges of an index, which are read by themselves.
    r"|\w+|\S"
)
_CONDITION_TOKEN = re.compile(rf"[<>=!]=+|=[<>]|<>|->|&&|\|\||{_TOKEN.pattern}")
_OPERAND = re.compile(r"[\w?;]|..", re.DOTALL)  # Any other token is one stray character.
_OPERATORS = {"+": "+", "-": "-", "*": "*", "//": "//", "%": "%", "<<": "<<", "**": "**", "^": "**"}
# Each way to write an operator of a condition, and Python's own.
LOGIC = {
    spelling: spellings[0]
    for spellings in (
        ("<",),
        (">",),
        ("<=", "\u2264", "\u2a7d", "\u2266"),
        (">=", "\u2265", "\u2a7e", "\u2267"),
        ("==", "="),
        ("!=", "\u2260"),
        ("and", "&&", "&", "\u2227"),
        ("or", "||", "|", "\u2228"),
        ("not",),
        ("if",),
        ("else",),
    )
    for spelling in spellings
}
_SEPARATORS = {",": ",", ":": ":", "=": ":", "..": ":"}
_CLOSERS = {"(": ")", "[": "]"}
_MAX_BRACKETS = 2 * MAX_NESTING  # An op may be nested that deeply, and so may a bound in it.
_EXPECTED_OPERAND = "expected a number, a name or a bracket"


class UnexpectedError(Exception):
    """The text cannot be read from `position` on. The reader words this for the user."""

    def __init__(self, position: int, problem: str = "", token: str = "") -> None:
        self.position, self.problem, self.token = position, problem, token


class TooDeepError(UnexpectedError):
    """The text has more levels of brackets, signs or operators than are allowed."""

    def __init__(self, position: int) -> None:
        super().__init__(position, f"brackets may be nested at most {MAX_NESTING} deep")


class Bracket(NamedTuple):
    """A pair of brackets, with the name in front of it and the items between its commas."""

    name: str  # It is empty if no name stands in front.
    opener: str
    closer: str
    items: list[ast.expr]
    inside: slice  # The part of the text that lies between the brackets.
    is_grouping: bool  # Whether it is like `(a)`, which to Python is just `a`.


@dataclass
class _Open:
    """A bracket that is not closed yet. The counts of operators bound the height of the tree."""

    closer: str
    operators_before: int
    most_operators: int = 0


class Syntax:
    """A text, parsed as items between commas. Raises UnexpectedError if it has no such structure.

    The nodes are `Name` for one token, `Subscript` for a bracket, `Slice`, `BinOp`, `UnaryOp`, and
    `BoolOp` for operands that stand side by side. A condition also has `Compare` and `IfExp`, and
    `BoolOp` for `and` and `or`. Use the methods here to see what they say.
    """

    def __init__(self, text: str, *, is_condition: bool = False) -> None:
        self.text = text
        self._tokens: list[str] = []
        self._positions: list[int] = []  # of each token in the text
        self._columns: list[int] = []  # of each token's stand-in
        source = self._stand_in(is_condition)
        try:
            tree = ast.parse(source, mode="eval").body
        except SyntaxError as error:
            place = self._token_at(error.offset - 1) if error.offset else -1
            raise self._unexpected(place, _EXPECTED_OPERAND) from None
        except (RecursionError, MemoryError):
            raise TooDeepError(0) from None
        self.items = _items_of(tree)

    def _stand_in(self, is_condition: bool) -> str:
        """Find the tokens, check the brackets, and return the Python that stands for the text."""
        source = ["_[_,"]
        column = len(source[0])
        brackets = [_Open("", 0)]
        operators = 0
        known = _OPERATORS | LOGIC if is_condition else _OPERATORS
        for found in (_CONDITION_TOKEN if is_condition else _TOKEN).finditer(self.text):
            token, inner = found[0], brackets[-1]
            self._add(token, found.start(), column)
            after_name, after_bracket = source[-1].endswith("a"), source[-1] == "]"
            if token in known:
                piece = f" {known[token]} "
                operators += 1
            elif token in _SEPARATORS:
                piece = _SEPARATORS[token]
                inner.most_operators = max(inner.most_operators, operators)
                operators = inner.operators_before
            elif token in _CLOSERS:
                piece = "[_," if after_name else " and _[_," if after_bracket else "_[_,"
                brackets.append(_Open(_CLOSERS[token], operators))
            elif token == inner.closer:
                piece = "]"
                operators = max(operators, brackets.pop().most_operators)
            elif not _OPERAND.match(token) and not token.isidentifier():
                is_complete = after_name or after_bracket
                problem = expected_after_item(inner.closer) if is_complete else _EXPECTED_OPERAND
                raise self._unexpected(-1, problem)
            else:
                piece = " and a" if after_name or after_bracket else "a"
            if len(brackets) > _MAX_BRACKETS or operators > MAX_TEXT:
                raise TooDeepError(found.start())
            source.append(piece)
            column += len(piece)
        self._add("", len(self.text), column)
        if len(brackets) > 1:
            raise self._unexpected(-1, expected_after_item(brackets[-1].closer))
        return "".join([*source, "]"])

    def _add(self, token: str, position: int, column: int) -> None:
        self._tokens.append(token)
        self._positions.append(position)
        self._columns.append(column)

    def _token_at(self, column: int) -> int:
        return max(bisect.bisect_right(self._columns, column) - 1, 0)

    def _first(self, node: ast.expr) -> int:
        return self._token_at(node.col_offset)

    def _next(self, node: ast.expr) -> int:
        return bisect.bisect_left(self._columns, node.end_col_offset or 0)

    def _unexpected(self, place: int, problem: str) -> UnexpectedError:
        return UnexpectedError(self._positions[place], problem, self._tokens[place])

    def unexpected(self, node: ast.expr, problem: str = "") -> UnexpectedError:
        """Return the error for the node's first token."""
        return self._unexpected(self._first(node), problem)

    def unexpected_after(self, node: ast.expr, problem: str = "") -> UnexpectedError:
        """Return the error for the token that follows the node."""
        return self._unexpected(self._next(node), problem)

    def position_of(self, node: ast.expr) -> int:
        return self._positions[self._first(node)]

    def text_of(self, node: ast.expr) -> str:
        return self.text[self.position_of(node) : self._positions[self._next(node)]].rstrip()

    def token_of(self, node: ast.expr) -> str:
        """Return the token that the node is, or "" if it is more than one."""
        return self._tokens[self._first(node)] if isinstance(node, ast.Name) else ""

    def token_after(self, node: ast.expr) -> str:
        return self._tokens[self._next(node)]

    def operator_of(self, node: ast.BinOp | ast.UnaryOp) -> str:
        if isinstance(node, ast.BinOp):
            return self.token_after(node.left)
        return self._tokens[self._first(node)]

    def bracket_of(self, node: ast.expr) -> Bracket | None:
        if not isinstance(node, ast.Subscript):
            return None
        first, last = self._first(node), self._next(node) - 1
        name = "" if self._tokens[first] in _CLOSERS else self._tokens[first]
        start = first + 1 if name else first
        opener, items = self._tokens[start], _items_of(node)
        is_grouping = not name and opener == "(" and len(items) == 1
        return Bracket(
            name,
            opener,
            _CLOSERS[opener],
            items,
            slice(self._positions[start] + 1, self._positions[last]),
            is_grouping and self._tokens[last - 1] != ",",
        )

    def split(self, node: ast.expr, *patterns: str) -> tuple[str, list[ast.expr | None]]:
        """Return the separators in an item, and the operands around them, with None for a gap.

        For `seq=..8` that is "= .." and the nodes of `seq`, None and `8`. An item whose separators
        match none of `patterns` is refused. One that has none is always allowed.
        """
        if not isinstance(node, ast.Slice):
            return "", [node]
        places = [self._next(node.lower) if node.lower else self._first(node)]
        second = self._next(node.upper) if node.upper else places[0] + 1
        if second < self._next(node):
            places.append(second)
        separators = ""
        for place in places:
            separators = f"{separators} {self._tokens[place]}".lstrip()
            if separators not in patterns:
                raise self._unexpected(place, "expected a comma or a bracket")
        return separators, [node.lower, node.upper, node.step][: len(places) + 1]


def _items_of(node: ast.expr) -> list[ast.expr]:
    assert isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple)
    return node.slice.elts[1:]


def first_operand(node: ast.expr) -> ast.expr:
    """Return the operand that a node starts with, such as `-a` for `-a * b + c`."""
    while True:
        if isinstance(node, ast.BinOp):
            node = node.left
        elif isinstance(node, ast.BoolOp):
            node = node.values[0]
        elif isinstance(node, ast.Slice) and node.lower:
            node = node.lower
        else:
            return node


def expected_after_item(closer: str) -> str:
    return f"expected ',' or {closer!r}" if closer else "expected ','"


def commas_before(text: str, position: int) -> int:
    """Return how many commas outside all brackets come before this position."""
    commas = depth = 0
    for token in _TOKEN.findall(text, 0, position):
        if token in _CLOSERS:
            depth += 1
        elif token in _CLOSERS.values():
            depth -= 1
        elif token == "," and depth == 0:
            commas += 1
    return commas
